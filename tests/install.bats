# slabfs as installed from a clone and from its package, each used once the clone is gone.

load helpers

# Debian's bats cannot skip from setup_file.
setup() {
    [[ -z ${SLABFS_SANITIZER:-} ]] || skip "this builds a program of its own, with no sanitizer"
    [[ -e $PROJECT/.git ]] || skip "the project is not a git checkout"
    enter_scratch_directory
}

setup_file() {
    [[ -z ${SLABFS_SANITIZER:-} && -e $PROJECT/.git ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    export PREFIX="$PWD/my prefix" PACKAGE=$PWD/slabfs.deb SAMPLE=$PWD/run.h5

    # The package is of Debian's libraries, whichever the other tests use.
    unset PKG_CONFIG_PATH LDFLAGS
    git clone --quiet --depth 1 "file://$PROJECT" clone
    make -C clone --silent -j"$(nproc)" deb
    mv clone/build/slabfs_*.deb "$PACKAGE"
    # The package's objects serve again, which halves the time.
    make -C clone --silent BUILD=build/deb install
    clone/examples/make_sample.py .
    rm -rf clone
}

does_its_main_job() {
    SLABFS=$1 mount_source "$SAMPLE"
    python -c "import h5py; h5py.File('$SAMPLE')['detector/frames'][10:20].tofile('expected')"
    cmp mnt/detector/frames@10:20 expected
    "$1" unmount mnt
}

needs_root() {
    ((EUID == 0)) || skip "only root may call mount(8)"
}

@test "the program installed from a clone reads a slice" {
    does_its_main_job "$PREFIX/bin/slabfs"
}

@test "the installed program finds its worker through a symlink" {
    ln -s "$PREFIX/bin/slabfs" link
    does_its_main_job "$PWD/link"
}

@test "the packaged program reads a slice" {
    dpkg-deb --extract "$PACKAGE" root
    does_its_main_job "$PWD/root/usr/bin/slabfs"
}

@test "lintian accepts the package" {
    lintian --allow-root --fail-on error,warning "$PACKAGE"
}

@test "the package depends on fusermount3 and on its libraries" {
    run -0 dpkg-deb --field "$PACKAGE" Depends
    for name in "fuse3," libfuse3- libhdf5- libzstd1 libarchive; do
        contains "$output" "$name"
    done
}

@test "install keeps to DESTDIR, and uninstall removes every file" {
    local make=(make -C "$PROJECT" --silent BUILD="${SLABFS%/*}" DESTDIR="$PWD/stage" PREFIX=/opt/x)
    "${make[@]}" install
    same "$(find stage -type f -printf '%m %P\n' | LC_ALL=C sort)" "\
644 opt/x/share/bash-completion/completions/slabfs
644 opt/x/share/fish/vendor_completions.d/slabfs.fish
644 opt/x/share/man/man1/slabfs.1
644 opt/x/share/man/man7/slabfs.7
644 opt/x/share/zsh/site-functions/_slabfs
755 opt/x/bin/slabfs
755 opt/x/libexec/slabfs/slabfs-hdf5"
    "${make[@]}" uninstall
    same "$(find stage -type f -o -name slabfs)" ""
}

# as_system SCRIPT runs it in a mount namespace where the installed program is in /usr/local.
as_system() {
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount bash -euc 'mount --bind "$PREFIX" /usr/local
        trap "! mountpoint -q mnt || umount --no-mtab mnt" EXIT
        '"$1" 3>&-
}

@test "mount -t fuse.slabfs mounts, and findmnt and df show the source" {
    needs_root
    mkdir mnt
    run -0 as_system "mount --no-mtab -t fuse.slabfs '$SAMPLE' mnt
        findmnt --noheadings --raw --output SOURCE,FSTYPE mnt
        df --output=source mnt | tail -n 1
        cat mnt/scan/energy@1.txt"
    same "$output" "$SAMPLE fuse.slabfs
$SAMPLE
7000.5"
}

@test "an fstab line mounts read-only, with slabfs's options beside mount's own" {
    needs_root
    mkdir mnt
    echo "$SAMPLE $PWD/mnt fuse.slabfs defaults,allow_other,nofail,view=csv,cache-size=8M 0 0" >fstab
    run -0 as_system "mount --no-mtab --fstab fstab --all
        findmnt --noheadings --output OPTIONS mnt | cut -d, -f1
        jq .cache.limit mnt/.slabfs/stats.json
        ls mnt/scan"
    same "$(xargs <<<"$output")" "ro 8388608 counts.csv energy.csv"
}
