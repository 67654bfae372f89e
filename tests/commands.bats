#!/usr/bin/env bats
# Mounting, unmounting and slabfs run: options, exit statuses and messages.
# shellcheck disable=SC2016 # single quotes keep expansions for the command that is run

load helpers

setup_file() {
    export SAMPLE=$BATS_FILE_TMPDIR/sample.h5
    python -c 'import h5py, sys; h5py.File(sys.argv[1], "w")["x"] = range(5000)' "$SAMPLE"
}

# fails_with STATUS CAUSE COMMAND... expects one line that names the cause.
fails_with() {
    run "-$1" "${@:3}" 3>&-
    same "${#lines[@]}" 1
    contains "$output" "slabfs: "
    contains "$output" "$2"
}

is_mounted() {
    findmnt --mountpoint "$1" >/dev/null
}

@test "--help and --version succeed, wherever they stand" {
    run -0 slabfs --help
    contains "$output" "--cache-size SIZE"
    run -0 slabfs cat -h
    contains "$output" "slabfs unmount MOUNTPOINT"
    [[ $(slabfs --version) =~ ^slabfs\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "wrong usage is status 2, with the cause" {
    fails_with 2 "a SOURCE and a MOUNTPOINT" slabfs
    fails_with 2 "usage: slabfs mount" slabfs "$SAMPLE"
    fails_with 2 "usage: slabfs cat" slabfs cat "$SAMPLE"
    fails_with 2 "no option --fast" slabfs --fast "$SAMPLE" mnt
    fails_with 2 "no option -x" slabfs -x "$SAMPLE" mnt
    fails_with 2 "--threads needs a value" slabfs "$SAMPLE" mnt --threads
    fails_with 2 '--threads: "0"' slabfs --threads 0 "$SAMPLE" mnt
    fails_with 2 '--cache-size: "lots"' slabfs --cache-size lots "$SAMPLE" mnt
    fails_with 2 "less than the least" slabfs --cache-size 256 "$SAMPLE" mnt
    fails_with 2 '--idle-close: "-1"' slabfs --idle-close -1 "$SAMPLE" mnt
    fails_with 2 "not one of bin, npy" slabfs --view xls "$SAMPLE" mnt
    fails_with 2 "--allow-outside: nowhere" slabfs --allow-outside nowhere "$SAMPLE" mnt
    fails_with 2 "cat does not take -l" slabfs cat -l "$SAMPLE" x
    fails_with 2 "unmount does not take --raw" slabfs unmount --raw mnt
    fails_with 2 "threads needs a value" slabfs -o threads "$SAMPLE" mnt
    fails_with 2 "no_such_option" slabfs -o no_such_option "$SAMPLE" mnt
    [[ ! -e mnt ]]
}

@test "a missing, empty, truncated or foreign source is one line, and leaves nothing behind" {
    : >empty.h5
    head -c 20000 "$SAMPLE" >truncated.h5
    echo "Dear reader, this is a letter." >letter.h5
    mkfifo pipe.h5
    fails_with 1 "missing.h5: No such file" slabfs missing.h5 mnt
    fails_with 1 "empty" slabfs empty.h5 mnt
    fails_with 1 "truncated" slabfs truncated.h5 mnt
    fails_with 1 "HDF5" slabfs letter.h5 mnt
    fails_with 1 "neither a regular file" slabfs pipe.h5 mnt
    fails_with 1 "neither a regular file" slabfs cat <(:) x
    [[ ! -e mnt ]]
}

@test "a mount point that is in use, not empty or no directory is refused" {
    mount_source "$SAMPLE"
    fails_with 1 "mnt is in use" slabfs "$SAMPLE" mnt
    same "$(<mnt/x@7.txt)" 7
    mkdir full && touch full/thesis file
    fails_with 1 "full is not empty" slabfs "$SAMPLE" full
    fails_with 1 "Not a directory" slabfs "$SAMPLE" file
    fails_with 1 "cannot create the mount point" slabfs "$SAMPLE" no/such/place
}

@test "without /dev/fuse mounting says so, and cat still works" {
    unshare --mount true 2>/dev/null || skip "hiding /dev/fuse needs a mount namespace"
    without_fuse() {
        unshare --mount sh -c 'mount -t tmpfs none /dev && touch /dev/null && exec "$@"' - "$@"
    }
    fails_with 1 "/dev/fuse: No such file" without_fuse "$SLABFS" "$SAMPLE" mnt
    [[ ! -e mnt ]]
    same "$(without_fuse "$SLABFS" cat "$SAMPLE" x@3.txt)" 3
}

@test "the mount is read-only, and takes long options through -o" {
    slabfs mount -o rw,noatime,cache_size=1.5M,view=csv "$SAMPLE" mnt 3>&-
    same "$(ls mnt)" x.csv
    same "$(statistic .cache.limit)" 1572864
    run ! touch mnt/new
    contains "$output" "Read-only file system"
    [[ -r mnt/x.csv && ! -w mnt/x.csv && ! -x mnt/x.csv ]]
}

@test "odd characters in the source and the mount point stay text" {
    cp "$SAMPLE" 'a,allow_other b\c.h5'
    slabfs 'a,allow_other b\c.h5' 'my mnt,x' 3>&-
    same "$(findmnt -J -o SOURCE 'my mnt,x' | jq -r '.filesystems[0].source')" "$PWD/a,allow_other b\\c.h5"
    [[ $(findmnt -no OPTIONS 'my mnt,x') != *allow_other* ]]
    slabfs umount 'my mnt,x/'
}

@test "unmount refuses what is not ours, and a mount that is in use" {
    mkdir plain
    fails_with 1 "plain is not a slabfs mount" slabfs unmount plain
    mount_source "$SAMPLE"
    fails_with 1 "is busy" slabfs unmount mnt <mnt/x
    same "$(<mnt/x@1.txt)" 1
}

@test "fusermount3 -u ends the daemon as well" {
    mount_source "$SAMPLE"
    daemon=$(daemon_of mnt)
    fusermount3 -u mnt
    eventually has_exited "$daemon"
}

@test "a killed daemon leaves no worker, and its mount can be unmounted or mounted over" {
    for remedy in unmount mount; do
        mount_source "$SAMPLE"
        daemon=$(daemon_of mnt)
        worker=$(pgrep -o -P "$daemon")
        kill -KILL "$daemon"
        eventually has_exited "$daemon"
        eventually has_exited "$worker"
        if [[ $remedy == mount ]]; then
            mount_source "$SAMPLE"
            same "$(<mnt/x@9.txt)" 9
        fi
        slabfs unmount mnt
        run ! is_mounted mnt
    done
}

@test "-f stays in the foreground, logs to stderr and unmounts at SIGTERM" {
    "$SLABFS" -f "$SAMPLE" mnt 2>log 3>&- &
    eventually test -e mnt/x
    [[ ! -e mnt/x@5000 ]]
    kill -TERM $!
    wait $!
    run ! is_mounted mnt
    contains "$(<log)" "/x@5000: "
}

@test "run gives the command a private mount, and its status to the caller" {
    same "$(slabfs run "$SAMPLE" cat '{}/x@4.txt' '{}/x@-1.txt')" $'4\n4999'
    same "$(slabfs run --view txt "$SAMPLE" -- ls -1 '{}/')" x.txt
    run -7 slabfs run "$SAMPLE" sh -c 'echo "$SLABFS_MOUNT"; exit 7'
    [[ $output == /* && ! -e $output ]]
    fails_with 127 "cannot run no-such-program" slabfs run "$SAMPLE" no-such-program
    fails_with 1 "missing.h5" slabfs run missing.h5 true
}

@test "run unmounts at every signal, also with a file still open" {
    export TMPDIR=$PWD/tmp
    mkdir tmp
    has_tidied() { [[ -z $(ls tmp) ]]; }
    for signal in TERM HUP KILL; do
        rm -f child
        env --default-signal "$SLABFS" run "$SAMPLE" \
            sh -c 'exec <"$SLABFS_MOUNT/x"; echo $$ >child; exec sleep 60' 3>&- &
        eventually test -s child
        kill "-$signal" $!
        outcome=0
        wait $! || outcome=$?
        same "$outcome" $((128 + $(kill -l "$signal")))
        eventually has_tidied
        [[ $signal != KILL ]] || kill "$(<child)"
        eventually has_exited "$(<child)"
    done
}

@test "a limit on the size of files is an error that names it, and run's command keeps its signal" {
    fails_with 1 "ulimit -f" bash -c 'ulimit -f 64; "$SLABFS" cat "$SAMPLE" x >/dev/null'
    python -c 'import numpy; numpy.save("x.npy", numpy.ones((1000, 100)))'
    fails_with 1 "File too large" bash -c 'ulimit -f 64; "$SLABFS" cat x.npy vectors >x.bin'
    run slabfs run "$SAMPLE" sh -c 'kill -XFSZ $$' 3>&-
    same "$status" $((128 + $(kill -l XFSZ)))
}

@test "cat reports a full disk, and ends quietly when its reader leaves" {
    fails_with 1 "No space left" bash -c '"$SLABFS" cat "$SAMPLE" x >/dev/full'
    run -0 bash -c '"$SLABFS" cat "$SAMPLE" x.txt x.txt x.txt x.txt | head -1'
    same "${output// /}" 0
}
