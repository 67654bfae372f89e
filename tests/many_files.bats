#!/usr/bin/env bats
# Walks over a directory of many HDF5 files.
# bats file_tags=concurrent

load helpers

@test "a walk in any usual order gets each file's own values, with few requests to workers" {
    python -m walked_files write_varied 300
    for order in sorted numbered listed; do
        mount_source data
        python -m walked_files compare "$order"
        # Asked alone, each file takes about ten.
        (($(statistic .workers.requests) < 5 * 300))
        slabfs unmount mnt
    done
}

@test "opening files ahead keeps to --max-open-files" {
    python -m walked_files write_alike 200
    mount_source --max-open-files 16 --idle-close 100 data
    for first in {0..180..20}; do
        python -m walked_files read_alike "$first" $((first + 20))
        (($(statistic .handles.open_files) <= 16))
    done
    # Asked alone, each file takes two.
    (($(statistic .workers.requests) < 300))
}

remembers_at_most() {
    (($(statistic .memory.nodes) <= $1))
}

# walk_past_a_shell MOST_NODES reads 1,500 HDF5 files, and as many others between them.
walk_past_a_shell() {
    exec {held}<mnt/0000.h5/x.txt {plain}<mnt/0000.txt
    cd mnt/0001.h5 || return
    (
        cd "$BATS_TEST_TMPDIR" || exit
        python -m walked_files read_with_notes 2 1500
        eventually remembers_at_most "$1"
        (($(statistic .handles.open_files) <= 64))
    )
    same "$(env pwd -P)" "$BATS_TEST_TMPDIR/mnt/0001.h5"
    same "$(cat x.txt)" 1
    same "$(cat <&"$held")" 0
    same "$(cat <&"$plain")" 0
    exec {held}<&- {plain}<&-
    cd "$BATS_TEST_TMPDIR" || return
    python -m walked_files read_with_notes 0 10
}

@test "only the latest files are remembered, yet a shell and an open file keep their place" {
    printf '%s\n' 6.18 "$(uname -r)" | sort -CV || skip "this kernel cannot prune inodes"
    python -m walked_files write_with_notes 1500
    mount_source --cache-size 64M data
    walk_past_a_shell 700
}

@test "a kernel that cannot prune keeps only the bare id of each directory" {
    compile_library older.so "$PROJECT/tests/older_kernel.c"
    python -m walked_files write_with_notes 1500
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 LD_PRELOAD=$PWD/older.so \
        REFUSED=$PWD/refused mount_source --cache-size 64M data
    walk_past_a_shell $((1500 + 700))
    [[ -d refused ]]
}

@test "an interrupted stat of a forgotten directory does not describe another" {
    python -m walked_files write_alike 600
    python -c 'import h5py; h5py.File("data/grouped.h5", "w").create_group("group")'
    mount_source --cache-size 64M data
    python -m walked_files stat_while_workers_stand "$(daemon_of mnt)" 600
}

@test "a forgotten directory whose source is gone does not describe another" {
    python -m walked_files write_alike 600
    python -c 'import h5py; h5py.File("data/grouped.h5", "w").create_group("group")'
    mount_source --cache-size 64M data
    python -m walked_files stat_after_removal 600
    run -1 grep -v "data: /grouped.h5/group: " mnt/.slabfs/errors
}

retired_workers() {
    statistic '.workers.started - .workers.running'
}

@test "a worker that has met a thousand errors is retired, and each error keeps its cause" {
    python -m walked_files write_alike 1
    python -c '
for number in range(1, 2000):
    open(f"data/{number:04}.h5", "wb").write(open("data/0000.h5", "rb").read(200))'
    # With so few handles nothing is opened ahead, so each file is one error of either worker.
    mount_source --max-open-files 4 --threads 2 data
    run ! ls mnt/{0001..0999}.h5
    same "$(retired_workers)" 0
    for tens in {100..199}; do
        run ! ls mnt/"$tens"{0..9}.h5
        (($(retired_workers) == 0)) || break
    done
    same "$(retired_workers)" 1
    same "$(statistic .workers.replaced)" 0
    same "$(grep -c "the file is truncated" mnt/.slabfs/errors)" 100
    python -m walked_files read_alike 0 1
}
