#!/usr/bin/env bats
# Damage, scarcity, signals and other users.
# shellcheck disable=SC2016 # single quotes keep expansions for the shell that is started

load helpers

setup_file() {
    export DATA=$BATS_FILE_TMPDIR/data
    mkdir "$DATA"
    python - "$DATA" <<'END'
import h5py, numpy, os, sys, zlib
os.chdir(sys.argv[1])
for index in range(100):
    with h5py.File(f"{index}.h5", "w") as file:
        file.create_dataset("x", data=numpy.arange(3000) + index, chunks=(100,), compression="gzip")
        file["x"].attrs["units"] = "m"
        file["group/names"] = ["a", "b,c"]
        file["group/ages"] = [1, 2]
        layout = h5py.VirtualLayout((3000,), "i8")
        layout[:] = h5py.VirtualSource("0.h5", "x", (3000,))
        file.create_virtual_dataset("virtual", layout)
with h5py.File("large.h5", "w") as file:
    file.create_dataset("slow", (1 << 32,), "f8", chunks=(1 << 16,), fillvalue=1 / 3)
    file.create_dataset("brief", (3 << 20,), "f8", chunks=(1 << 16,), fillvalue=1 / 3)
    file.create_dataset("exabyte", (1 << 30, 1 << 30), "u1", chunks=(256, 256), fillvalue=9)
    file["small"] = 7
open("table.txt", "w").write("cat 1 0\ndog 0.9 0.1\nsea 0 1\n")
END
}

preload_failing_allocations() {
    [[ -z ${SLABFS_SANITIZER:-} ]] || skip "a sanitizer has its own allocator"
    compile_library failing.so "$PROJECT/tests/failing_allocations.c"
    SHIM=$PWD/failing.so
    PATHS=(1.h5/{x@5:2000.npy,x.info,virtual@::7.csv,group.json,.tree}
        table.txt.table/{by-key/dog.txt,nearest/cat.tsv})
    slabfs cat "$DATA" "${PATHS[@]}" >expected
}

# bats test_tags=concurrent
@test "damaged sources neither crash nor hang the mount, and their neighbours keep reading" {
    # libhdf5 leaks on some of its error paths, which is why workers are retired.
    echo leak:libhdf5 >known-leaks
    LSAN_OPTIONS=suppressions=$PWD/known-leaks python -m damaged_sources "${DAMAGED_FILES:-300}" >&3
}

@test "whichever allocation fails, cat gives the right bytes or says why not" {
    preload_failing_allocations
    for ((nth = 1; ; nth++)); do
        rm -f allocation-failed
        if FAIL_NTH=$nth LD_PRELOAD=$SHIM "$SLABFS" cat --threads 1 "$DATA" "${PATHS[@]}" >got 2>cause; then
            cmp got expected || same "allocation $nth" "right bytes"
        else
            [[ $? == 1 && $(<cause) =~ memory|thread ]] || same "allocation $nth: $(<cause)" "out of memory"
        fi
        [[ -e allocation-failed ]] || break
    done
    ((nth > 100))
}

@test "a mount outlives failed allocations, and remembers none of them" {
    preload_failing_allocations
    FAIL_WHILE=$PWD/scarce LD_PRELOAD=$SHIM mount_source "$DATA"
    touch scarce
    failures=0
    for round in {1..40}; do
        if (cd mnt && cat "${PATHS[@]}") >got 2>/dev/null; then
            cmp got expected
        else
            failures=$((failures + 1))
        fi
        ls -l "mnt/$round.h5" >/dev/null 2>&1 || :
    done
    rm scarce
    ((failures > 0))
    (cd mnt && cat "${PATHS[@]}") | cmp - expected
    same "$(find mnt/{1..40}.h5 -name x -size 24000c | wc -l)" 40
}

# bats test_tags=concurrent
@test "64 descriptors are enough for many files and readers" {
    (ulimit -n 64 && mount_source --threads 16 "$DATA")
    seq 0 99 | xargs -P 16 -I{} sh -c 'echo $(cat mnt/{}.h5/x@0.txt mnt/{}.h5/virtual@{}.txt mnt/{}.h5/group/names@0)' >got
    same "$(sort -n got)" "$(seq 0 99 | sed 's/.*/& & a/')"
}

# bats test_tags=concurrent
@test "SIGTERM under load ends the daemon, and readers get errors rather than short files" {
    mount_source "$DATA/large.h5"
    daemon=$(daemon_of mnt)
    readers=()
    for name in slow slow@1:.txt slow@2:.csv exabyte; do
        cat "mnt/$name" >/dev/null 2>&1 3>&- &
        readers+=($!)
    done
    is_busy() { (($(statistic .bytes.served) > 1 << 22)); }
    eventually is_busy
    kill -TERM "$daemon"
    eventually has_exited "$daemon"
    for reader in "${readers[@]}"; do
        if wait "$reader"; then false; fi
    done
    run ! findmnt --mountpoint mnt
}

# bats test_tags=concurrent
@test "Ctrl-C frees a reader from measuring, also after a harmless signal, while others read on" {
    mount_source "$DATA/large.h5"
    python - <<'END'
import signal, subprocess, sys, time
program = """import os, signal
signal.signal(signal.SIGWINCH, lambda *_: None)
signal.signal(signal.SIGINT, signal.default_int_handler)
print(flush=True)
os.stat("mnt/slow.csv")"""
readers = [subprocess.Popen([sys.executable, "-c", program], stdout=-1, stderr=-1) for _ in range(2)]
for reader in readers:
    reader.stdout.readline()
time.sleep(0.3)
readers[0].send_signal(signal.SIGWINCH)
time.sleep(0.3)
assert open("mnt/small.txt").read() == "7\n"
for reader in readers:
    assert reader.poll() is None
    reader.send_signal(signal.SIGINT)
    assert reader.wait(10) == -signal.SIGINT
END
}

@test "a file that declares an exabyte is served in bounded memory, and refused where it must be" {
    (if [[ -z ${SLABFS_SANITIZER:-} ]]; then ulimit -d 1000000; fi && mount_source "$DATA/large.h5")
    same "$(stat -c %s mnt/exabyte)" $((1 << 60))
    same "$(tail -c 2 mnt/exabyte | od -An -tu1 | xargs)" "9 9"
    same "$(<mnt/exabyte@-1,::500000000.csv)" $'9\n9\n9'
    run ! stat mnt/exabyte.csv
    contains "$output" "File too large"
    contains "$(<mnt/.slabfs/errors)" "slabfs cat"
    same "$(slabfs cat "$DATA/large.h5" exabyte.csv | head -c 6)" "9,9,9,"
}

@test "the daemon's memory stays flat over distinct slice names that the kernel has forgotten" {
    [[ -z ${SLABFS_SANITIZER:-} ]] || skip "a sanitizer holds on to freed memory"
    ((EUID == 0)) || skip "only root can have the kernel forget names"
    mount_source --threads 2 "$DATA/large.h5"
    python -m forgotten_names "$(daemon_of mnt)" "${SLICE_NAMES:-100000}" >&3
}

# Makes a place that the user nobody can reach, which bats's own directories are not.
share_directory() {
    ((EUID == 0)) || skip "acting as another user needs root"
    chmod go+x "$BATS_RUN_TMPDIR"
    mkdir data
    cp "$DATA"/{1,2}.h5 data
    chmod 600 data/2.h5
}

as_nobody() {
    setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

@test "only the mounting user has access, and with allow_other the source's permissions hold" {
    share_directory
    as_nobody test -r data/1.h5
    mount_source data
    run ! as_nobody cat mnt/1.h5/x@0.txt
    contains "$output" "Permission denied"
    slabfs unmount mnt

    mount_source -o allow_other data
    same "$(as_nobody cat mnt/1.h5/x@0.txt)" 1
    same "$(<mnt/2.h5/x@0.txt)" 2
    [[ ! -e mnt/2.h5/x@5000 ]]
    for secret in 2.h5/x@0.txt 2.h5/.tree .csv/2.h5/x.csv .slabfs/errors .slabfs/stats.json; do
        run ! as_nobody cat "mnt/$secret"
        contains "$output" "Permission denied"
    done
}

@test "an ordinary user mounts, reads and unmounts" {
    share_directory
    as_nobody test -w /dev/fuse || skip "/dev/fuse is closed to ordinary users here"
    install -d -o nobody own
    cp "$SLABFS" "$SLABFS-hdf5" own
    as_nobody sh -c 'own/slabfs data own/mnt && cat own/mnt/1.h5/x@1.txt && own/slabfs unmount own/mnt' >got 3>&-
    same "$(<got)" 2
}
