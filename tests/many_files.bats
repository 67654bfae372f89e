#!/usr/bin/env bats
# Walks over a directory of many HDF5 files.
# bats file_tags=concurrent

load helpers

@test "a walk in any usual order gets each file's own values, with few requests to workers" {
    python -m walked_files write_varied 300
    for order in sorted numbered listed; do
        mount_source data
        python -m walked_files compare "$order"
        # Asked alone, each file takes more than ten.
        (($(statistic .workers.requests) < 3 * 300))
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
    (($(statistic .workers.requests) < 200))
}

# Before Linux 6.18 the bare id of each directory stays.
remembers_few_of() {
    local most=700
    printf '%s\n' 6.18 "$(uname -r)" | sort -CV || ((most += $1))
    (($(statistic .memory.nodes) <= most))
}

@test "only the latest files are remembered, yet a shell and an open file keep their place" {
    python -m walked_files write_alike 1500
    mount_source --cache-size 64M data
    exec {held}<mnt/0000.h5/x.txt
    cd mnt/0001.h5
    (
        cd "$BATS_TEST_TMPDIR"
        python -m walked_files read_alike 2 1500
        eventually remembers_few_of 1500
        (($(statistic .handles.open_files) <= 64))
    )
    same "$(env pwd -P)" "$BATS_TEST_TMPDIR/mnt/0001.h5"
    same "$(cat x.txt)" 1
    same "$(cat <&"$held")" 0
    exec {held}<&-
    cd "$BATS_TEST_TMPDIR"
    python -m walked_files read_alike 0 10
}

@test "a worker that has met a thousand errors is retired, and each error keeps its cause" {
    python -m walked_files write_alike 1
    python -c '
for number in range(1, 1002):
    open(f"data/{number:04}.h5", "wb").write(open("data/0000.h5", "rb").read(200))'
    # With so few handles nothing is opened ahead, and one worker meets all the errors.
    mount_source --max-open-files 4 data
    run ! ls mnt/{0001..0999}.h5
    same "$(statistic '.workers.started - .workers.running')" 0
    run ! ls mnt/{1000,1001}.h5
    same "$(statistic '.workers.started - .workers.running')" 1
    same "$(statistic .workers.replaced)" 0
    contains "$(grep 1000.h5 mnt/.slabfs/errors)" "the file is truncated"
    python -m walked_files read_alike 0 1
}
