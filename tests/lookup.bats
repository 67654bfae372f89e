#!/usr/bin/env bats
# slabfs lookup.

load helpers

small_table() {
    printf '%s\n' 'king 1 2.5' 'queen 4 5' 'a\tb 7 8' >small.txt
}

@test "lookup prints a row for each key, in order, as by-key spells it" {
    small_table
    same "$(slabfs lookup small.txt queen king queen)" $'4.0 5.0\n1.0 2.5\n4.0 5.0'
    for view in txt csv tsv json bin; do
        slabfs lookup --view "$view" small.txt queen king >got
        slabfs cat small.txt "by-key/queen.$view" "by-key/king.$view" | cmp - got
    done
}

@test "lookup takes arguments as they are, and undoes the escapes of its input" {
    small_table
    same "$(slabfs lookup small.txt 'a\tb')" "7.0 8.0"
    same "$(printf 'king\r\na\\\\tb' | slabfs lookup small.txt)" $'1.0 2.5\n7.0 8.0'
    same "$(slabfs lookup small.txt </dev/null)" ""
}

@test "an unknown key stops lookup after the rows before it, and is named" {
    small_table
    run -1 --separate-stderr slabfs lookup small.txt king prince queen
    same "$output" "1.0 2.5"
    # shellcheck disable=SC2154 # set by run
    contains "$stderr" 'unknown key "prince"'
    run -1 --separate-stderr slabfs lookup --view npy small.txt king prince
    same "$output" ""
}

# bats test_tags=concurrent
@test "many keys, known and unknown, give NumPy's rows from every kind of source" {
    python - <<'PYTHON'
from table_files import *
vectors = matrix(3000, 7)
write_text("t.txt", vectors)
picks = numpy.random.default_rng(1).integers(3100, size=150000)
open("keys", "w").writelines(f"w{pick}\n" for pick in picks)
expected = numpy.vstack([vectors, numpy.zeros((100, 7), "float32")])[picks]
expected.tofile("expected")
PYTHON
    slabfs pack t.txt plain.h5
    slabfs pack --zstd t.txt zstd.h5
    for source in t.txt plain.h5 zstd.h5; do
        slabfs lookup --unknown zero --view bin "$source" <keys | cmp - expected
    done
    slabfs lookup --unknown zero --view npy plain.h5 <keys >got.npy
    slabfs lookup --unknown zero plain.h5 <keys >got.txt
    slabfs lookup --view npy plain.h5 </dev/null >none.npy
    python - <<'PYTHON'
import numpy
expected = numpy.fromfile("expected", "float32").reshape(-1, 7)
assert numpy.array_equal(numpy.load("got.npy"), expected)
assert numpy.array_equal(numpy.loadtxt("got.txt", "float32"), expected)
assert numpy.load("none.npy").shape == (0, 7)
PYTHON
}

@test "lookup answers each line before it reads on, and fails once its source has changed" {
    small_table
    slabfs pack small.txt small.h5
    timeout 60 /usr/bin/python3 - <<'PYTHON'
import os
from subprocess import PIPE, Popen
lookup = Popen([os.environ["SLABFS"], "lookup", "small.h5"], stdin=PIPE, stdout=PIPE, stderr=PIPE,
               bufsize=0)
for sent, answer in [(b"king\nque", b"1.0 2.5\n"), (b"en\n", b"4.0 5.0\n")]:
    lookup.stdin.write(sent)
    assert lookup.stdout.readline() == answer
os.truncate("small.h5", 0)
output, errors = lookup.communicate(b"king\n" * 10)
assert (lookup.returncode, output) == (1, b"") and b"changed" in errors, errors
PYTHON
}

@test "lookup refuses an endless line, a full output and a source that is not a table" {
    small_table
    run -1 slabfs lookup small.txt </dev/zero
    contains "$output" "past the limit of 64 MiB"
    # shellcheck disable=SC2016 # for the inner shell
    run -1 bash -c '"$SLABFS" lookup small.txt king >/dev/full'
    contains "$output" "No space left"
    python -c 'from table_files import *; write_hdf5("t.h5", words(2), matrix(2))'
    run -1 slabfs lookup t.h5 w0
    contains "$output" "--vectors"
}

@test "lookup prints a table's warnings on stderr" {
    printf '%s\n' '5 2' 'a 1 2' 'b 3 4' >cut.vec
    same "$(slabfs lookup cut.vec b 2>errors)" "3.0 4.0"
    contains "$(cat errors)" "cut.vec: warning: "
}

@test "keys as Windows saves them are read, or refused" {
    small_table
    same "$(printf '\xef\xbb\xbfking\r\nqueen\r\n' | slabfs lookup --unknown zero small.txt)" \
        $'1.0 2.5\n4.0 5.0'
    printf '\xef\xbb\xbfking 8 9\n' >>small.txt
    same "$(printf '\xef\xbb\xbfking\n' | slabfs lookup small.txt)" "8.0 9.0"
    printf '\xff\xfek\0\r\0\n\0' >wide
    run -1 slabfs lookup --unknown zero small.txt <wide
    contains "$output" UTF-16
}

@test "rows and stand-ins too wide for one piece of output come out whole" {
    python - <<'PYTHON'
from table_files import *
vectors = matrix(2, 300001, "int32")
write_hdf5("t.h5", [], vectors)
lookup = "lookup --vectors v --unknown key:1 t.h5 0 absent 1 --view "
assert slabfs(lookup + "bin") == vectors[[0, 1, 1]].tobytes()
lines = [",".join(map(str, row)) + "\n" for row in vectors[[0, 1, 1]].tolist()]
assert slabfs(lookup + "csv").decode() == "".join(lines)
PYTHON
}

@test "a table too large to map under ulimit -v is read instead" {
    [[ -z ${SLABFS_SANITIZER:-} ]] || skip "a sanitizer's memory cannot be capped"
    python - <<'END'
import numpy
table = numpy.lib.format.open_memmap("sparse.npy", "w+", "f4", (1 << 25, 64))
rows = [7, 30000000, 3, 20000000, 9]
table[rows] = numpy.random.default_rng(1).random((5, 64))
table[rows].tofile("expected.bin")
END
    (ulimit -v $((4 << 20)) && slabfs lookup --threads 2 --view bin sparse.npy 7 30000000 3 20000000 9) >got.bin
    cmp got.bin expected.bin
}
