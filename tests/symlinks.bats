#!/usr/bin/env bats
# Links as symlinks, and walks that end.

load helpers

targets() {
    readlink "$@" | lines_of
}

@test "a soft link is a relative symlink, through which views and slices are regular files" {
    mount_file links
    same "$(targets mnt/a/b/{absolute,sibling,group} mnt/a/relative)" \
        "../../other/data data ../../other b/data"
    cmp mnt/a/b/absolute mnt/other/data
    same "$(cat mnt/a/b/absolute@1.txt) $(stat -c %F mnt/a/b/absolute.npy)" "5 regular file"
    same "$(head -1 mnt/a/b/group.csv)" data
}

@test "a link that leads nowhere dangles inside the mount" {
    mount_file links
    local name
    for name in climbs dangles like_a_view lost ping; do
        [ -L "mnt/$name" ]
        [ ! -e "mnt/$name" ]
        [ ! -e "mnt/$name.csv" ]
        run -1 slabfs cat source.h5 "$name"
    done
    same "$(targets mnt/climbs mnt/dangles)" "%2E%2E/%2E%2E/etc/passwd nowhere"
    contains "$(cat mnt/.slabfs/errors)" absent.h5
}

@test "a group that is its own ancestor is a symlink, also through another file" {
    mount_file links
    same "$(targets mnt/a/b/{top,up,self} mnt/inside/back)" "../.. .. . .."
    same "$(find mnt | wc -l)" "$(($(slabfs ls -R source.h5 | wc -l) + 1))"
}

@test "a link whose file's root is not in the mount is followed in place" {
    mount_file links
    same "$(stat -c %F mnt/inside/link) $(cat mnt/inside/link@0.txt)" "regular file 6"
}

@test "links in a view directory lead to the same view" {
    mount_file links
    same "$(targets mnt/.csv/a/b/{group,top} mnt/a/.csv/b/{group,top,up})" \
        "../../other ../.. ../../../other/.csv ../../../.csv .."
    same "$(ls mnt/a/.csv/b/group/)" data.csv
    cmp mnt/a/.csv/b/absolute.csv mnt/other/data.csv
}

@test "a mirrored directory keeps its names, symlinks and loops" {
    mkdir -p top/sub 'top/a%2Fb'
    (cd top && python -m namespace_files links links.h5)
    echo text >'top/a%2Fb/note'
    ln -s '../a%2Fb' top/sub/across
    mount_source top
    same "$(targets mnt/sub/across mnt/links.h5/a/b/{top,absolute})" "../a%2Fb ../.. ../../other/data"
    same "$(cat mnt/sub/across/note mnt/sub/.csv/across/note | lines_of)" "text text"
    same "$(ls mnt/.csv/links.h5/other)" data.csv
    [ ! -e mnt/sub/across/note.csv ]
    [ ! -e mnt/sub.csv ]
    [ ! -e mnt/.zarr ]
}

@test "the outline of a directory does not tell what a more private file holds" {
    mkdir -m 755 top
    python -m namespace_files run top/open.h5
    python -m namespace_files chunked top/secret.h5
    chmod 644 top/open.h5
    chmod 600 top/secret.h5
    mount_source top
    contains "$(cat mnt/.tree)" frames
    run ! grep d0 mnt/.tree
    grep d0 mnt/secret.h5/.tree
}

@test "10,000 nested groups stop at the depth limit" {
    mount_file deep
    run -1 --separate-stderr slabfs ls -R source.h5
    same "${#lines[@]}" 1025
    # shellcheck disable=SC2154 # set by run
    contains "$stderr" "nested more than 1024 deep"
    run ! --separate-stderr find mnt -name absent
    contains "$(cat mnt/.tree)" "(deeper: see its own .tree)"
    run ! cat mnt/.zarr/.zmetadata
}

@test "a bomb of links is outlined once, and refused by Zarr" {
    mount_file bomb
    (($(wc -l <mnt/.tree) < 200))
    run -1 slabfs cat source.h5 .zarr/.zmetadata
    contains "$output" "linked too often"
}
