# Shared by every bats file: `load helpers`. Each test runs in a scratch directory of its own.
# shellcheck shell=bash

bats_require_minimum_version 1.5.0

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PROJECT
export SLABFS=${SLABFS:-$PROJECT/build/slabfs}
export CORPUS=${CORPUS:-$PROJECT/../shared/corpus}
export PYTHONPATH=$PROJECT/tests/python PYTHONDONTWRITEBYTECODE=1

setup() {
    enter_scratch_directory
}

enter_scratch_directory() {
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cd / && unmount_below "$BATS_TEST_TMPDIR"
}

# Fails if a daemon does not end cleanly.
unmount_below() {
    local target result=0
    while read -r target; do
        target=$(printf '%b' "$target")
        if [[ $target == "$1"/* ]] && ! "$SLABFS" unmount "$target"; then
            fusermount3 -uz "$target"
            result=1
        fi
    done < <(findmnt --raw --noheadings --types fuse.slabfs --output TARGET)
    return "$result"
}

slabfs() {
    "$SLABFS" "$@"
}

# Debian's Python, which has h5py, NumPy and the other reference readers.
python() {
    /usr/bin/python3 "$@"
}

# mount_source [OPTION...] SOURCE mounts at ./mnt. bats waits for whoever holds its descriptor 3.
mount_source() {
    "$SLABFS" "$@" mnt 3>&-
}

# mount_file KIND [OPTION...] mounts one of the files of namespace_files.py.
mount_file() {
    python -m namespace_files "$1" source.h5
    mount_source "${@:2}" source.h5
}

# compile_library OUTPUT SOURCE [FLAG...]
compile_library() {
    # shellcheck disable=SC2086 # the compiler comes with its flags
    ${COMPILER:-cc} -D_GNU_SOURCE -shared -fPIC -o "$@"
}

# lines_of [FILE] joins lines with spaces.
lines_of() {
    paste -sd' ' "$@"
}

# statistic .cache.hits prints one value of the statistics of ./mnt.
statistic() {
    jq -r "$1" mnt/.slabfs/stats.json
}

needs_corpus() {
    [[ -d $CORPUS ]] || skip "the corpus of real files is not here"
}

# eventually COMMAND... retries for up to ten seconds.
eventually() {
    local attempt
    for ((attempt = 0; attempt < 100; attempt++)); do
        "$@" && return
        sleep 0.1
    done
    "$@"
}

# same ACTUAL EXPECTED shows both when they differ.
same() {
    [[ $1 == "$2" ]] || {
        printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
        return 1
    }
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
        return 1
    }
}

# daemon_of MOUNTPOINT prints the process id.
daemon_of() {
    python -Sc 'import os, sys
print(int.from_bytes(os.getxattr(sys.argv[1], "system.slabfs.pid"), "little"))' "$1"
}

# True for a zombie too: reaping an orphan is up to init.
has_exited() {
    [[ $(ps -o state= -p "$1") != [RSDT] ]]
}
