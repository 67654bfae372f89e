#!/usr/bin/env bats
# Compressed tables, and archives of tables.

load helpers

# write FILE EXPRESSION saves the bytes that an expression over containers.py gives.
write() {
    python -c "from containers import *; open('$1', 'wb').write($2)"
}

cached_files() {
    find cache -type f | wc -l
}

@test "a table reads the same from every container, whatever the file is called" {
    write plain.txt 'table(30000)'
    python -c "
from containers import *
for index, pack in enumerate(ALL.values()):
    open(f'packed{index}', 'wb').write(pack(table(30000)))"
    pzstd -q plain.txt -o packed-in-parallel
    tar --format=gnu -cJf packed-by-tar plain.txt
    slabfs cat plain.txt keys vectors >expected
    for file in packed*; do
        slabfs cat "$file" keys vectors | cmp - expected
    done
}

@test "gzip streams may be cut anywhere by the blocks in which a file is read" {
    python - <<'EOF'
import gzip
from containers import gzip_with_every_field, table
lines = table(3000).splitlines(keepends=True)
packed = gzip.compress(b"")
for shift in range(300):
    stream = gzip_with_every_field(b"".join(lines[10 * shift:10 * shift + 10]))
    assert len(stream) < 300
    packed += bytes(-(len(packed) + shift) % 65536) + stream
assert gzip.decompress(packed) == table(3000)
open("t.gz", "wb").write(packed)
EOF
    write plain.txt 'table(3000)'
    cmp <(slabfs cat t.gz keys vectors) <(slabfs cat plain.txt keys vectors)
}

@test "a gzip file is refused if it ends early or goes on with something else" {
    python - <<'EOF'
import os, subprocess
from containers import gzip_with_every_field, table
stream = gzip_with_every_field(table(3))
for data in [*(stream + stream[:size] for size in range(1, len(stream))), stream + b"text" * 9]:
    open("source", "wb").write(data)
    result = subprocess.run([os.environ["SLABFS"], "ls", "source"], capture_output=True)
    assert result.returncode == 1 and b"cannot unpack this gzip" in result.stderr, (data, result)
assert b"something other than gzip" in result.stderr
EOF
}

@test "only a container loads libarchive, and a broken one is named" {
    write plain.txt 'table(3)'
    xz -k plain.txt
    python -c "import h5py; h5py.File('plain.h5', 'w')['x'] = 2"
    mkdir lib
    touch lib/libarchive.so.13
    local program=(env "LD_LIBRARY_PATH=$PWD/lib:${LD_LIBRARY_PATH-}" "$SLABFS")
    same "$("${program[@]}" lookup plain.txt k0)" "0.5 0.25"
    same "$("${program[@]}" cat plain.h5 x.csv)" 2
    readelf -d "$SLABFS" | grep -q RPATH && skip "the program has its own path to libraries"
    run -1 "${program[@]}" lookup plain.txt.xz k0
    contains "$output" "needs libarchive"
}

@test "an archive of one table is that table, for the commands too" {
    write one.zip 'zip_of([("d/", b""), ("d/README", b"Hi"),
        ("d/t.txt", table(3)), ("d/._t", b"x")])'
    same "$(slabfs lookup one.zip k0)" "0.5 0.25"
    mount_source one.zip
    same "$(cat mnt/by-key/k0.txt)" "0.5 0.25"
}

@test "the name inside a container gives a format without a signature" {
    printf '\2\0\0\0\7\11' | gzip >t.bvecs.gz
    tar -cf t.tar t.bvecs.gz
    same "$(slabfs cat t.tar vectors.csv)" 7,9
}

@test "several tables are a directory, and each is unpacked on first use, once" {
    write all.zip 'zip_of([("v/é.txt", table(3, 2)), ("v/a.txt", table(3, 1)), ("v/bad", b"Hi")])'
    mount_source all.zip
    same "$(cd mnt && echo ./*/)" "./a.txt/ ./bad/ ./é.txt/"
    [[ ! -e cache/slabfs && ! -e mnt/c.txt ]]
    same "$(cat mnt/{a,é}.txt/by-key/k0.txt)" $'1.5 0.25\n2.5 0.25'
    run ! ls mnt/bad
    contains "$output" "Input/output error"
    local before
    before=$(ls -i cache/slabfs)
    same "$(slabfs cat all.zip é.txt/by-key/k0.txt)" "2.5 0.25"
    same "$(ls -i cache/slabfs)" "$before"
}

@test "--vectors chooses a member for the commands and for a mount" {
    write all.zip 'zip_of([("v/a.txt", table(3, 1)), ("v/a.txt2", table(3, 2))])'
    same "$(slabfs lookup all.zip --vectors a.txt k0)" "1.5 0.25"
    same "$(slabfs lookup all.zip --vectors v/a.txt2 k0)" "2.5 0.25"
    contains "$(slabfs nearest all.zip --vectors a.txt k0)" k1
    slabfs pack --vectors a.txt2 all.zip packed.h5
    same "$(slabfs lookup packed.h5 k0)" "2.5 0.25"
    run -1 slabfs lookup all.zip k0
    contains "$output" "2 members with --vectors MEMBER: a.txt, a.txt2"
    run -1 slabfs lookup all.zip --vectors a k0
    contains "$output" "no member 'a': choose one"
    mount_source --vectors a.txt2 all.zip
    same "$(cat mnt/by-key/k0.txt)" "2.5 0.25"
}

@test "--vectors goes on inside a member" {
    python -c 'import h5py; h5py.File("t.h5", "w")["g/v"] = [[1, 2]]'
    write all.zip 'zip_of([("a.txt", table(3, 1)), ("b.txt", table(3, 2))])'
    tar -czf both.tgz t.h5 all.zip
    tar -cf one.tar t.h5
    same "$(slabfs lookup both.tgz --vectors t.h5/g/v 0)" "1 2"
    same "$(slabfs lookup both.tgz --vectors all.zip/b.txt k0)" "2.5 0.25"
    same "$(slabfs lookup one.tar --vectors g/v 0)" "1 2"
    same "$(slabfs lookup one.tar --vectors t.h5/g/v 0)" "1 2"
}

@test "a tar archive from before POSIX reads" {
    mkdir d
    write d/t.txt 'table(3)'
    tar --format=v7 -cf old d
    same "$(slabfs lookup old k0)" "0.5 0.25"
}

@test "a flipped bit is refused or harmless in every container that has checksums" {
    python - <<'EOF'
import os, random, subprocess
from containers import CHECKED, table

def read(data):
    open("source", "wb").write(data)
    command = [os.environ["SLABFS"], "cat", "source", "keys", "vectors"]
    return subprocess.run(command, capture_output=True)

random.seed(1)
expected = read(table(300)).stdout
for name, pack in CHECKED.items():
    packed = pack(table(300))
    second_stream = packed.find(packed[:3], 1)
    places = [-3, -6, second_stream, *random.sample(range(len(packed)), 14)]
    refusals = 0
    for place in places:
        damaged = bytearray(packed)
        damaged[place] ^= 1
        result = read(damaged)
        assert (result.returncode, result.stdout) in [(0, expected), (1, b"")], (name, place)
        refusals += b"source: " in result.stderr and b"cannot unpack" in result.stderr
    assert refusals >= 10, name
    for size in len(packed) // 3, len(packed) - 5:
        assert read(packed[:size]).returncode == 1, (name, size)
EOF
}

@test "a wrong checksum alone is enough to refuse a file" {
    python - <<'EOF'
import os, subprocess, zlib
from containers import CHECKED, table
data = table(300)
crc = zlib.crc32(data).to_bytes(4, "little")
for name, pack in CHECKED.items():
    packed = bytearray(pack(data))
    if name.endswith("zip"):
        packed = packed.replace(crc, crc[::-1])
    elif name.endswith("xz"):  # the block's check lies before the index and the footer
        packed[-13 - 4 * (int.from_bytes(packed[-8:-4], "little") + 1)] ^= 1
    else:
        packed[{"gz": -8, "zst": -1, "bz2": 10}[name.split(".")[-1]]] ^= 1
    open("source", "wb").write(packed)
    result = subprocess.run([os.environ["SLABFS"], "ls", "source"], capture_output=True)
    assert result.returncode == 1 and b"cannot unpack" in result.stderr, (name, result)
EOF
    same "$(cached_files)" 0
}

@test "a tar archive that is cut off, or has a damaged header, is refused" {
    write cut.tar 'tar_of([("a", table(300)), ("b", table(300))])[:9000]'
    run -1 slabfs ls cut.tar
    contains "$output" "cut.tar: cannot unpack this tar file"
    write bad.tar 'tar_of([("a", table(3)), ("name", table(3))]).replace(b"name", b"nome")'
    run -1 slabfs ls bad.tar
}

@test "a sparse tar member keeps its holes, the last one too" {
    python -c "
import numpy
numpy.lib.format.open_memmap('t.npy', 'w+', 'f4', (9000, 8))[[0, 4000]] = 1"
    tar --sparse -cf t.tar t.npy
    cmp <(slabfs cat t.tar vectors) <(tail -c 288000 t.npy)
}

@test "hostile names and symlinks show nothing from outside, and write nothing there" {
    echo "secret 1 2" >secret
    mkdir inner && cd inner
    write evil.tar "tar_of([('link', '$BATS_TEST_TMPDIR/secret'), ('../secret', table(2)),
        ('/abs/olute', table(2)), ('twice', table(2, 1)), ('twice', table(2, 2))])"
    mount_source evil.tar
    same "$(LC_ALL=C ls -A mnt)" $'%2Fabs%2Folute\n..%2Fsecret\ntwice'
    same "$(cat mnt/..%2Fsecret/keys)" $'k0\nk1'
    same "$(cat mnt/twice/by-key/k0.txt)" "2.5 0.25"
    same "$(cat ../secret)" "secret 1 2"
    write links.tar "tar_of([('link', '../secret')])"
    run -1 slabfs ls links.tar
    contains "$output" "holds no table"
}

@test "bombs are refused at the stated limits, and leave nothing large behind" {
    write bomb.zst 'zstd(bytes(1 << 24)) * 60000'
    write bomb.gz 'gzip.compress(bytes(1 << 24)) * 600'
    truncate -s 1T hole && tar --sparse -cf bomb.tar hole && rm hole
    for file in bomb.*; do
        run -1 slabfs ls "$file"
        contains "$output" "inflates past the limit of 256 MiB plus 200 times its size"
    done
    same "$(cached_files)" 0
    echo "a 1 2" | gzip | gzip | gzip | gzip | gzip >nested.gz
    run -1 slabfs ls nested.gz
    contains "$output" "packed more than 4 times over"
    write many.tar 'tar_of([("empty", b"")])[:512] * 100001'
    run -1 slabfs ls many.tar
    contains "$output" "over 100000 members"
}

@test "an unwritable cache costs only time" {
    write t.gz 'gzip.compress(table(3))'
    touch file
    same "$(XDG_CACHE_HOME=$PWD/file slabfs lookup t.gz k0)" "0.5 0.25"
}

@test "a replaced archive is unpacked anew" {
    write t.gz 'gzip.compress(table(3, 1))'
    mount_source t.gz
    same "$(cat mnt/by-key/k0.txt)" "1.5 0.25"
    write t.gz 'gzip.compress(table(3, 2))'
    eventually grep -q '^2.5' mnt/by-key/k0.txt
}

@test "a compressed HDF5 file opens, and is followed when it changes" {
    python -c "
import h5py
for value in 1, 2:
    with h5py.File(f'{value}.h5', 'w') as file:
        file['x'], file['beside'] = [value], h5py.ExternalLink('2.h5', 'x')"
    gzip <1.h5 >run.h5.gz
    chmod 640 run.h5.gz 2.h5
    mount_source run.h5.gz
    same "$(cat mnt/x.csv mnt/beside.csv)" $'1\n2'
    same "$(stat -c '%a %Y' mnt/x)" "440 $(stat -c %Y run.h5.gz)"
    gzip <2.h5 >run.h5.gz
    eventually grep -q 2 mnt/x.csv
    tar -cf both.tar 1.h5 2.h5
    same "$(slabfs cat both.tar 2.h5/x.csv)" 2
}

@test "Ctrl-C frees a reader from unpacking, and other reads go on meanwhile" {
    mkdir src
    write src/slow.bz2 'bz2.compress(table(40000)) * 400'
    echo other >src/other
    mount_source src
    python - "$(statistic .pid)" <<'EOF'
import sys, waiting
waiting.interrupt(["ls", "mnt/slow.bz2.table"], lambda: waiting.holds_unnamed_file(sys.argv[1]),
                  lambda: open("mnt/other").read())
EOF
    same "$(cached_files)" 0
}

@test "GloVe's archive holds what unzip finds in it" {
    needs_corpus
    local archive=$CORPUS/embeddings/torchtext/glove.6B.zip name
    same "$(slabfs ls "$archive" | sort)" "$(zipinfo -1 "$archive" | sort)"
    for name in $(slabfs ls "$archive"); do
        same "$(slabfs cat "$archive" "$name/keys")" \
            "$(unzip -p "$archive" "$name" | cut -d' ' -f1)"
    done
}
