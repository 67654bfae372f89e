#!/usr/bin/env bats
# Names, slices, view directories and the documents that describe a source.

load helpers

names_in() {
    find "$1/" -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort | lines_of
}

@test "a listing holds the members alone, and hard links share an inode" {
    mount_file run
    same "$(names_in mnt)" "alias detector empty events nothing same_frames scan"
    same "$(stat -c '%s %F' mnt/detector/frames)" "120 regular file"
    [ mnt/detector/frames -ef mnt/same_frames ]
    [ ! mnt/detector/frames -ef mnt/detector/frames.npy ]
    [ ! mnt/detector/frames@0 -ef mnt/detector/frames@1 ]
}

@test "times, owner and read permissions are the source's" {
    python -m namespace_files run source.h5
    chmod 640 source.h5
    touch -d 2001-02-03 source.h5
    mount_source source.h5
    same "$(stat -c '%Y %u %g' mnt/events)" "$(stat -c '%Y %u %g' source.h5)"
    same "$(stat -c %a mnt/events mnt/detector | lines_of)" "440 550"
}

@test "random slices and fields equal NumPy's, and what NumPy refuses is not there" {
    python -m slice_properties write source.h5
    mount_source source.h5
    python -m slice_properties check source.h5
}

@test "fields are picked by name, nested, escaped and in any order with a slice" {
    mount_file run
    same "$(lines_of mnt/events@:2@energy,time.csv)" "energy,time 0.5,0 1.5,10"
    same "$(cat mnt/events@energy@-1.txt)" 5.5
    same "$(cat mnt/events@pos.x@2.csv mnt/events@pos@x@2.csv | lines_of)" "-2.0 -2.0"
    same "$(lines_of mnt/events@2@pos.x,time.csv)" "pos.x,time -2.0,20"
    same "$(lines_of mnt/events@samples@1,:.csv)" "3 4 5"
    same "$(cat mnt/events@0@a%2Fb.txt)" 7
}

@test "a group of columns takes views, slices and fields" {
    mount_file run
    same "$(lines_of mnt/scan.csv)" "counts,energy 7,1.0 8,2.0 9,3.0"
    same "$(lines_of mnt/scan@1:@energy,counts.csv)" "energy,counts 2.0,8 3.0,9"
    same "$(jq -c .shape mnt/scan@energy.info)" "[3]"
    [ ! -e mnt/scan@absent.csv ]
}

@test "a bad slice is not there, and the errors say why" {
    mount_file run
    local case
    for case in "3=out of range for axis 0" "0,0,0,0=too many indexes" "::0=must be positive" \
        "::-1=must be positive" "1:2:3:4=START:STOP:STEP" "...,...=only one" "=nothing follows" \
        "1.5=not a whole number" "time=has no fields" "0,,1=not a whole number"; do
        [ ! -e "mnt/detector/frames@${case%%=*}" ]
        contains "$(tail -1 mnt/.slabfs/errors)" "${case#*=}"
    done
}

@test "a name that is simply absent is not logged" {
    mount_file run
    [ ! -e mnt/.git ]
    [ ! -e mnt/absent.csv ]
    [ ! -e mnt/events.xlsx ]
    same "$(cat mnt/.slabfs/errors)" ""
}

@test "new slices of one dataset stop asking the worker" {
    mount_file run
    cat mnt/detector/frames@0,0,0:{1..60}.csv >/dev/null
    local before
    before=$(statistic .workers.requests)
    cat mnt/detector/frames@0,0,0:{100..600}.csv >/dev/null
    (($(statistic .workers.requests) - before < 50))
}

@test "the longest real name wins, also once the directory has been listed" {
    mount_file rivals
    local _
    for _ in 1 2; do
        same "$(stat -c %s mnt/a.csv mnt/a@1 mnt/.info mnt/a@1@0.txt | lines_of)" "24 24 24 24"
        same "$(cat mnt/a.csv.csv mnt/a@1@1.csv mnt/a@2.csv | lines_of)" "10 11 12 21 2"
        slabfs unmount mnt
        mount_source source.h5
        ls mnt >/dev/null
    done
}

@test "a member called .slabfs wins over the statistics" {
    python -c "import h5py; h5py.File('source.h5', 'w')['.slabfs'] = 5"
    same "$(slabfs cat source.h5 .slabfs.txt)" 5
    same "$(slabfs cat source.h5 .slabfs | wc -c)" 8
}

@test "names that no file can have are listed and reachable" {
    mount_file names
    same "$(cat mnt/{%2E%2E,50%,a%252Fb,%252E%2E,%2525}.txt mnt/$'\xff\xfe'.txt | lines_of)" \
        "0 1 2 3 4 99"
    same "$(find mnt -type f -exec cat {} + | od -An -v -tu1 | xargs -n1 | sort -n | lines_of)" \
        "0 1 2 3 4 5 6 7 8 9 10 42 99"
    [[ $(echo mnt/y*) =~ ^mnt/y+~[0-9a-f]{16}$ ]]
    same "$(cat "$(echo mnt/y*)@0.txt" mnt/.txt/x*.txt | lines_of)" "8 7"
    same "$(od -An -tu1 mnt/far | xargs)" 42
    find mnt -name 'é*' | iconv -f UTF-8 -t UTF-8 >/dev/null
}

@test "a null dataspace is an empty file with no shape" {
    mount_file run
    same "$(stat -c %s mnt/nothing mnt/nothing.csv | lines_of)" "0 0"
    same "$(cat mnt/nothing.json) $(jq -c '[.shape, .size]' mnt/nothing.info)" "null [null,0]"
    [ ! -e mnt/nothing.npy ]
    [ ! -e mnt/nothing@0 ]
}

@test "a view directory lists every dataset in its view, or bare if it has none" {
    mount_file run
    same "$(names_in mnt/.npy)" "alias.npy detector empty.npy events.npy nothing same_frames.npy scan"
    cp -r mnt/.csv/. out
    cmp out/detector/frames.csv mnt/detector/frames.csv
    cmp out/alias.csv mnt/detector/frames.csv
    chmod -R u+w out
    same "$(cat mnt/.csv/detector/frames@0,0,1.txt)" 1
}

@test "in a view directory the listed names win, and none is listed twice" {
    mount_file rivals
    same "$(names_in mnt/.csv)" \
        ".info.csv a.csv a.csv.csv a@1.csv a@1@0.txt.csv b b.csv c c.csv c.csv.csv own"
    same "$(cat mnt/.csv/a.csv mnt/.csv/a.csv.csv | lines_of)" "0 1 2 10 11 12"
    [ -d mnt/.csv/b.csv ]
    cmp mnt/.csv/c.csv mnt/c.csv
}

@test "--view lists the whole mount in a view" {
    mount_file run --view json
    same "$(names_in mnt/detector)" "frames.json names.json rate.json"
    same "$(jq -c . mnt/detector/names.json)" '["a b","c,d"]'
    same "$(statistic .cache.limit)" 268435456
}

@test "attributes are extended attributes, and those that do not fit are only in .info" {
    mount_file attributes
    python - <<'PYTHON'
import json, os
shown = {name: os.getxattr("mnt/data", name) for name in os.listxattr("mnt/data")}
assert list(shown)[-2:] == ["user.slabfs.shape", "user.slabfs.dtype"], shown
assert json.loads(shown.pop("user.list")) == ["a", "b"]
assert shown == {"user.text": b'say "hi"\n', "user.fixed": b"abc", "user.empty": b"null",
                 "user.number": b"18446744073709551615", "user.slabfs.shape": b"[2, 3]",
                 "user.slabfs.dtype": b"float32"}, shown
whole = json.load(open("mnt/data.info"))["attributes"]
assert len(whole["large"]) == 70000 and whole["n" * 300] == 1
assert os.getxattr("mnt/data@0.npy", "user.slabfs.shape") == b"[3]"
assert os.getxattr("mnt/shadow", "user.slabfs.shape") == b"mine"
assert 300 < len(os.listxattr("mnt/crowded")) < 400
assert len(json.load(open("mnt/crowded/.info"))["attributes"]) == 400
PYTHON
    run ! getfattr -n user.absent mnt/data
    same "$(jq -c . mnt/kind.info)" '{"path":"/kind","attributes":{"note":"committed"}}'
    [ ! -e mnt/kind.csv ]
}

@test ".info describes a dataset, a slice and a group" {
    mount_file run
    same "$(jq -c '[.path, .shape, .dtype, .size, .layout, .chunks, .attributes.units]' \
        mnt/detector/frames.info)" '["/detector/frames",[3,4,5],"int16",120,"chunked",[1,2,5],"counts"]'
    same "$(jq -c '[.selection, .shape, .size, (.views | index("png") != null)]' \
        mnt/detector/frames@1.info)" '["1",[4,5],40,true]'
    same "$(jq -c '[.dtype, .size, (.views | index("png"))]' mnt/detector/names.info)" \
        '["string",8,null]'
    same "$(jq -r '.dtype[1].name' mnt/events.info)" energy
    same "$(jq -c '[.path, .members, .attributes]' mnt/detector/.info)" \
        '["/detector",["frames","names","rate"],{}]'
    same "$(jq -r .attributes.title mnt/.info)" "first light"
}

@test "the plan counts the chunks that a read decodes" {
    mount_file chunked
    local name before
    for name in d0@3 d1@:,7,7 d2@::9,15:45,::30 d3@5:9@1:,19:21 d4 d5@0:0; do
        before=$(statistic .cache.chunks_decoded)
        cat "mnt/$name" >/dev/null
        same "$(($(statistic .cache.chunks_decoded) - before))" "$(jq .plan.chunks "mnt/$name.info")"
    done
}

@test "the plan of a wasteful slice names the cheap axis" {
    mount_file chunked
    same "$(jq -c '.plan | [.route, .decoded_per_byte_returned, .cheap_axis]' mnt/d0@:,7.info)" \
        '["chunks",20,0]'
    same "$(jq -c '.plan | [.decoded_per_byte_returned, .cheap_axis]' mnt/d0@7.info)" '[1,null]'
}

@test ".tree outlines shapes, types, units, links and the values of scalars" {
    mount_file run
    same "$(cat mnt/detector/.tree)" '/detector/
  frames  int16 [3, 4, 5]  units: counts
  names  string [2]
  rate  float64 = 2.5'
    contains "$(cat mnt/.tree)" "  alias -> /detector/frames"
    contains "$(cat mnt/.tree)" "  events  {time: int64, energy: float32, pos: {x: float64, y: float64}, "
}

@test ".tree names dimensions and marks what a convention decoded" {
    python -c "
import xarray
xarray.Dataset({'air': ('time', [270.5, 280])}).to_netcdf(
    'source.nc', encoding={'air': {'dtype': 'i2', 'scale_factor': 0.5, '_FillValue': -1}})"
    contains "$(slabfs cat source.nc .tree)" 'dimensions: ["time"]  decoded: netCDF, unpacked'
}

@test "what cannot be read never looks empty, and its siblings read" {
    mount_file unreadable
    local name
    for name in bad bad.npy bad@:2.csv torn.csv; do
        [ -s "mnt/$name" ]
        run ! cat "mnt/$name"
        contains "$output" "Input/output error"
    done
    contains "$(jq -r .error mnt/bad.info)" 32999
    contains "$(cat mnt/.tree)" "error: "
    same "$(cat mnt/good.csv mnt/torn@5.csv | lines_of)" "1 2 5"
}

@test "cp, tar, rsync, find, grep, diff and du work on a mount" {
    mount_file run
    cp -r mnt/. copied
    diff -r mnt copied
    mkdir unpacked
    tar -C mnt -cSf - . | tar -C unpacked -xf -
    diff -r mnt unpacked
    rsync -aX mnt/ synced
    diff -r mnt synced
    chmod -R u+w copied unpacked synced
    same "$(getfattr --only-values -n user.units synced/detector/frames)" counts
    same "$(grep -rl 'c,d' mnt)" mnt/detector/names
    same "$(find mnt -type d | wc -l) $(find mnt -type f | wc -l) $(find mnt -type l)" "3 9 mnt/alias"
    same "$(du -B512 mnt/events | cut -f1)" 1
}

@test "slabfs ls and cat show the mount's names, sizes and bytes" {
    mount_file run --view csv
    diff <(slabfs ls -l -R --view csv source.h5 | awk '{print $1, $2, $3}' | sort) \
        <(find mnt -mindepth 1 -printf '%M %s %P\n' | sort)
    same "$(slabfs ls source.h5 detector | lines_of)" "frames names rate"
    contains "$(slabfs ls -l source.h5 alias)" "alias -> detector/frames"
    slabfs cat source.h5 /detector/../alias events.json | cmp - <(cat mnt/alias mnt/events.json)
}

@test "slabfs cat and ls name what they cannot open, and cat goes on" {
    python -m namespace_files run source.h5
    run -1 --separate-stderr slabfs cat source.h5 absent detector events/x detector/rate.txt
    same "$output" 2.5
    # shellcheck disable=SC2154 # set by run
    same "$stderr" "slabfs: source.h5: absent: no such file or directory
slabfs: source.h5: detector: is a directory
slabfs: source.h5: events/x: not a directory"
    run -1 slabfs ls source.h5 events@9
    contains "$output" "events@9: index 9 is out of range"
}

@test "any key of a table has a name in by-key, nearest and analogy" {
    local long
    long=$(printf 'k%.0s' {1..999})
    printf '%s\n' "a/b 1 0" ". 0 1" "a.txt 1 1" "a@0 2 1" "$long 1 2" "% 3 1" >table.txt
    mount_source table.txt
    same "$(cat mnt/by-key/{a%2Fb,.,a.txt,a@0,%}.txt mnt/by-key/k*.txt | lines_of)" \
        "1.0 0.0 0.0 1.0 1.0 1.0 2.0 1.0 3.0 1.0 1.0 2.0"
    local cut
    cut=$(basename mnt/by-key/k*.txt .txt)
    same "$(wc -l <"mnt/nearest/$cut.tsv") $(wc -l <"mnt/analogy/%2E/$cut/a@0.tsv")" "5 3"
    same "$(wc -l <mnt/analogy/%25/a.txt/..tsv)" 3
    same "$(jq .row mnt/by-key/a@0.info) $(jq .rows mnt/.info)" "3 6"
    same "$(names_in mnt/nearest)$(names_in mnt/analogy)" ""
    [ ! -e mnt/by-key/a@0 ]
    [ ! -e mnt/by-key/absent.txt ]
    [ ! -e mnt/analogy/absent ]
    contains "$(cat mnt/.slabfs/errors)" "unknown key 'absent'"
    same "$(slabfs ls --view npy table.txt by-key | head -1)" a%2Fb.npy
}
