#!/usr/bin/env bats
# The processes that run libhdf5: plugins, and workers that crash, hang, or are killed or stopped.
# bats file_tags=concurrent

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    python -m hdf5_files moody moody.h5
    mkdir plugins
    # shellcheck disable=SC2046 # the flags are several words
    compile_library plugins/libmoody.so "$PROJECT/tests/plugins/moody_filter.c" \
        $(pkg-config --cflags hdf5)
}

mount_moody() {
    HDF5_PLUGIN_PATH=$BATS_FILE_TMPDIR/plugins MOODY_ONCE=$PWD/once \
        mount_source "$BATS_FILE_TMPDIR/moody.h5"
}

# holds NAME SIZE: the dataset is its first letter, so many times.
holds() {
    same "$(cat "mnt/$1")" "$(printf "%$2s" | tr ' ' "${1:0:1}")"
}

@test "any other filter goes through its plugin, and a missing one is named" {
    mount_moody
    holds fine 1024
    run -1 slabfs cat "$BATS_FILE_TMPDIR/moody.h5" fine
    contains "$output" "(number 400), which is not installed"
    same "$(slabfs cat "$BATS_FILE_TMPDIR/moody.h5" fine.info | jq -c '[.shape, .dtype, .chunks]')" \
        '[[1024],"uint8",[512]]'
}

@test "a plugin that brings the shared libhdf5 with it works too" {
    mkdir linked
    # shellcheck disable=SC2046 # the flags are several words
    compile_library linked/libmoody.so "$PROJECT/tests/plugins/moody_filter.c" \
        $(pkg-config --cflags --libs hdf5)
    HDF5_PLUGIN_PATH=$PWD/linked mount_source "$BATS_FILE_TMPDIR/moody.h5"
    holds fine 1024
}

@test "a dataset that crashes libhdf5 fails alone, and is not tried again" {
    mount_moody
    run ! cat mnt/crash
    run ! cat mnt/crash@-1
    contains "$(cat mnt/.slabfs/errors)" "it crashes libhdf5"
    same "$(statistic .workers.replaced)" 2
    holds fine 1024
}

@test "a file that crashes libhdf5 while it is opened ahead fails alone" {
    python - <<'END'
import h5py, os
os.mkdir("data")
for number in range(10, 70):
    with h5py.File(f"data/{number}.h5", "w") as file:
        x = file.create_dataset("x", (2,), "u1", compression=400, allow_unknown_filter=True)
        x.id.write_direct_chunk((0,), b"cc" if number == 50 else b"%d" % number)
END
    HDF5_PLUGIN_PATH=$BATS_FILE_TMPDIR/plugins mount_source data
    run -1 --separate-stderr cat mnt/{10..69}.h5/x
    same "$output" "$(printf %s {10..49} {51..69})"
    same "$(statistic .workers.replaced)" 3
}

@test "groups that hang libhdf5 while they are described ahead leave the reader a worker" {
    python - <<'END'
import h5py, numpy
with h5py.File("x.h5", "w") as file:
    for scan, curve in numpy.ndindex(12, 40):
        moody = {"compression": 400, "allow_unknown_filter": True} if scan > 4 else {}
        file.create_dataset(f"s{scan:02}/c{curve:02}", (1,), "u1", fillvalue=65 + scan, **moody)
END
    HDF5_PLUGIN_PATH=$BATS_FILE_TMPDIR/plugins MOODY_LOADED=$PWD/loaded mount_source --threads 2 x.h5
    cat mnt/s0{0..2}/c{00..39} >values
    eventually test -e loaded
    cat mnt/s0{3,4}/c{00..39} >>values
    same "$(tr -s "[:upper:]" <values) $(wc -c <values)" "ABCDE 200"
    # A reader without a worker would have waited until a hung one was given up.
    same "$(statistic .workers.replaced)" 0
}

@test "a read whose worker is killed or stopped midway is tried again" {
    mount_moody
    local name
    for name in kill stop; do
        touch once
        holds "$name" 512
        [[ ! -e once ]]
    done
    same "$(statistic .workers.replaced)" 2
    holds fine 1024
}

@test "a dataset that hangs libhdf5 fails alone, while others read" {
    mount_moody
    cat mnt/hang 3>&- &
    local reader=$! result=0
    holds fine 1024
    kill -0 "$reader"
    wait "$reader" || result=$?
    same "$result" 1
    contains "$(cat mnt/.slabfs/errors)" "loop without end"
}

@test "a slow read that gets on is not taken for a hang" {
    SLABFS_ROUTE=library mount_moody
    holds work 2560
    same "$(statistic .workers.replaced)" 0
}
