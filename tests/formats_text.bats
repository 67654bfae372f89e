#!/usr/bin/env bats
# Text tables as they really come, and keys files.

load helpers

# Runs the Python on stdin, with the checks and one small table at hand.
check() {
    python -c "
from format_checks import *
KEYS = [b'the', b'cat', b'sat']
VALUES = [[0.5, -1.25, 3e-5], [0.125, 2.5, -0.75], [-7.5, 0.1, 0.2]]
CLEAN = b'the 0.5 -1.25 3e-05\ncat 0.125 2.5 -0.75\nsat -7.5 0.1 0.2\n'
CSV, TSV = CLEAN.replace(b' ', b','), CLEAN.replace(b' ', b'\t')
BARE = re.sub(rb'(?m)^[a-z]+\t', b'', TSV)
BOM = b'\xef\xbb\xbf'
def keyed(keys, separator=b' '):
    return b''.join(key + separator + line + b'\n'
                    for key, line in zip(keys, BARE.replace(b'\t', separator).splitlines()))
$(cat)"
}

@test "each text format is known by its content" {
    check <<'EOF'
for text, name in [(CLEAN, "glove-text"), (b"3 3\n" + CLEAN, "word2vec-text"), (CSV, "csv"), (TSV, "tsv")]:
    assert reads_as(as_file(text, "lying.fvecs"), KEYS, VALUES)["format"] == name
    reads_as(text, KEYS, VALUES, "--format", name)
assert reads_as(BARE, None, VALUES)["format"] == "projector-tsv"
EOF
}

@test "keys keep their spaces, on the first line too" {
    check <<'EOF'
for keys in [[b". . .", b"at name@example.com", b"route 66"], [b"route 66", b"version 2.0 beta", b"infinity"]]:
    reads_as(keyed(keys), keys, VALUES)
    reads_as(b"3 3\n" + keyed(keys), keys, VALUES)
keys = [b"web 2.0", b"ends in a space ", b"c"]
reads_as(keyed(keys, b"\t"), keys, VALUES)
EOF
}

@test "keys are kept byte for byte" {
    check <<'EOF'
for keys in [[b".\xc2\xa0.", b"a\xc2\x85b", b"\xff\x80"], [b"", b"x" * 999, b'"a"'], [b'"', b"", b"a\rb\x0b\x00"]]:
    reads_as(keyed(keys), keys, VALUES)
    reads_as(b"3 3\n" + keyed(keys), keys, VALUES)
EOF
}

@test "a tab at the end of a rare key is kept, as gensim keeps it" {
    check <<'EOF'
from gensim.models import KeyedVectors
keys = ["a\t", "a", "\t", "\t\t", "b\tc", *"defgh"]
table = KeyedVectors(3)
table.add_vectors(keys, numpy.arange(30).reshape(10, 3) / 4)
table.save_word2vec_format("gensim.vec")
reads_as(Path("gensim.vec"), [key.encode() for key in keys], table.vectors)
reads_as(re.sub(rb"([a-z]) ", rb"\1\t ", CLEAN), KEYS, VALUES)
EOF
}

@test "keys that are numbers are neither a header nor values" {
    check <<'EOF'
for keys in [[b"3", b"1", b"2"], [b"0.5", b"nan", b"cat"], [b"0", b"2.5", b"1e3"]]:
    reads_as(keyed(keys), keys, VALUES)
reads_as(b"3 3\n" + keyed([b"0.1", b"0.2", b"0.3"]), [b"0.1", b"0.2", b"0.3"], VALUES)
reads_as(b"5 3\n7 2\n", [b"5", b"7"], [[3], [2]])
reads_as(b"5 1\n7 2\n", [b"5", b"7"], [[1], [2]])
reads_as(b"2 1\n7 2\n8 3\n", [b"7", b"8"], [[2], [3]])
reads_as(b"1 1\n7 2\n", [b"1", b"7"], [[1], [2]], "--format", "glove-text")
EOF
}

@test "marks, line ends and spacing change nothing" {
    check <<'EOF'
for clean in [CLEAN, b"3 3\n" + CLEAN]:
    for text in [BOM + clean, clean.replace(b"\n", b"\r\n"), clean.replace(b"\n", b"  \n"), clean[:-1],
                 clean.replace(b" ", b"  "), clean.replace(b" ", b"\t"), clean.replace(b" ", b" \t "),
                 b"\n" + clean.replace(b"\n", b"\n \r\n\n"), re.sub(rb"([a-z]) ", rb"\1\t", clean),
                 re.sub(rb"(\d) ", rb"\1\t", clean), re.sub(rb"(?m)^(.)", rb"  \1", clean)]:
        assert reads_as(text, KEYS, VALUES)["warnings"] == [], text
EOF
}

@test "a header with the wrong row count gives the rows that are there, and a warning" {
    check <<'EOF'
for count in [2, 400000]:
    warnings = reads_as(b"%d 3\n" % count + CLEAN, KEYS, VALUES)["warnings"]
    assert warnings == [f"the header claims {count} rows, but the file holds 3"], warnings
is_refused(b"4 3\n" + CLEAN[:-1], "line 4: the row is cut off")
is_refused(b"3 4\n" + CLEAN, "line 2: the row is too short")
is_refused(b"3 2\n" + CLEAN, "line 2: the row is too long")
is_refused(b"3 99999999999\n" + CLEAN, "99999999999 values")
EOF
}

@test "a short or long row is refused with its line" {
    check <<'EOF'
for clean, separator in [(CLEAN, b" "), (CSV, b","), (TSV, b"\t")]:
    for row, fault in [(b"dog 0.1 0.2", "short"), (b"12 0.1 0.2", "short"), (b"dog 0.1 0.2 0.3 0.4", "long"),
                       (b"dog 0.1 0.2 0.3 rat 0.4 0.5 0.6", "long")]:
        row = row.replace(b" ", separator) + b"\n"
        is_refused(clean + b"\n" + row + clean, f"line 5: the row is too {fault}")
        is_refused(row + clean, f"line 1: .*too {fault}")
is_refused(TSV + b"route 66\t0.1\t0.2\n", "line 4: the row is too short")
is_refused(TSV + b"dog\tabout 0.1\t0.2\t0.3\n", "line 4: the row is too long")
is_refused(BARE + b"0.1\t0.2\n", "line 4: the row is too short")
EOF
}

@test "a row that is not numeric fails alone, with its line" {
    check <<'EOF'
for text in [CLEAN + b"\ndog 0.1 0.2x 0.3\n", CLEAN + b"\ndog bone 0.1 0.2\n", CSV + b"\ndog,0.1,,0.3\n"]:
    with mounted(text):
        fails_to_read("by-key/dog.bin", "line 5: '.*' is not a number")
        fails_to_read("vectors@3,0", "line 5")
        assert (MOUNT / "by-key/cat.txt").read_text() == "0.125 2.5 -0.75\n"
EOF
}

@test "CSV and TSV read as pandas, R and spreadsheets save them" {
    check <<'EOF'
for text in [b"word,x,y,z\n" + CSV, b",0,1,2\n" + CSV, b"word,1,2,3\n" + CSV, b'"x","y","z"\n' + CSV,
             b"key\tx\ty\tz\n" + TSV, BOM + b"word,x,y,z\r\n" + CSV.replace(b"\n", b"\r\n") + b",,,\r\n",
             CSV.replace(b"\n", b",,\n"), CSV.replace(b",", b", "), CSV.replace(b",", b";"),
             CSV.replace(b"e-05", b".00E-05"), re.sub(rb"([^,\n]+)", rb'"\1"', CSV)]:
    reads_as(text, KEYS, VALUES)
for separator in [b",", b"\t"]:
    reads_as(keyed([b'"a,\tb"', b'"say ""hi"""', b'"'], separator), [b"a,\tb", b'say "hi"', b'"'], VALUES)
    reads_as(keyed([b'"two\nlines"', b'"\r\n"', b""], separator), [b"two\nlines", b"\r\n", b""], VALUES)
reads_as(b"0,1,2\n" + BARE.replace(b"\t", b","), None, VALUES)
reads_as(b"a,1,2\nb,0.5,4\n", [b"a", b"b"], [[1, 2], [0.5, 4]])
is_refused(b"gene,0,1,2\n" + CSV, "line 1: .*column names or values")
is_refused(b"dog,NA,NA,NA\n" + CSV, "line 1: .*'NA' is not a number")
EOF
}

@test "one carriage return alone between two rows is refused by name" {
    check <<'EOF'
for separator in [b" ", b"\t", b","]:
    for values in [[b"0.5"], [b"0.5", b"1.5"], [b"1", b"nan"], [b"0.5", b"1.5", b"2.5"]]:
        rows = [separator.join([b"k%d" % i, *values]) for i in range(60)]
        for cut in [1, 2, 59]:
            for end in [b"\r", b" \r"]:
                text = b"\n".join(rows[:cut]) + end + b"\n".join(rows[cut:])
                is_refused(text, f"line {cut}: .*carriage return")
is_refused(CLEAN.replace(b"\n", b"\n\r"), "line 2: .*carriage return")
reads_as(keyed([b"a", b"\r", b"c"]), [b"a", b"\r", b"c"], VALUES)
for header, rows in [(b"3 3", CLEAN), (b"word x y z", CLEAN), (b"word,x,y,z", CSV), (b"word\tx\ty\tz", TSV)]:
    is_refused(header + b"\r" + rows, "line 1: .*carriage return")
EOF
}

@test "decimal commas, UTF-16, old Mac line ends and titles are refused by name" {
    check <<'EOF'
for separator in [b";", b"\t", b" "]:
    is_refused(CLEAN.replace(b" ", separator).replace(b".", b","), "decimal commas")
is_refused(re.sub(rb"(-?\d+)\.(\d+)", rb'"\1,\2"', CSV), "decimal commas")
for encoding in ["utf-16", "utf-16-le", "utf-16-be"]:
    is_refused(TSV.decode().encode(encoding), "UTF-16")
is_refused(CLEAN.replace(b"\n", b"\r"), "carriage return")
for text in [b"My vectors\n" + CLEAN, b"Word vectors of 2014\n" + CLEAN, b"Title,,,\nword,x,y,z\n" + CSV]:
    is_refused(text, "line 1: .*title")
EOF
}

@test "prose and other files are not taken for a table" {
    check <<'EOF'
for text in [b"hello\n", b"\n\n", b"The answer is 42\n", b"It was late.\nWe left at 10\nNobody saw us.\n",
             b"The first chapter 1\nThe second chapter 17\n", b'{"a": 1, "b": 2}\n', b"name,town\nAda,London\n",
             b"1\n2\n3\n", bytes(5000), numpy.random.default_rng(0).bytes(5000)]:
    is_refused(text, "neither HDF5 nor an embedding table")
is_refused(b"", "empty")
is_refused(b"3 3\n", "no rows")
is_refused(CLEAN, "first line", "--format", "word2vec-text")
EOF
}

@test "a first column of fractions is values, and a doubtful one is refused" {
    check <<'EOF'
reads_as(b"0\t0\t0\n" + BARE, None, [[0, 0, 0]] + VALUES)
reads_as(b"3 3\n" + BARE, None, VALUES)
reads_as(b"1\t2\n3\t4\n", None, [[1, 2], [3, 4]], "--format", "projector-tsv")
is_refused(BARE * 3 + b"7\t0.5\t0.5\n", "line 10: .*--format")
is_refused(BARE * 30 + b"cat\t0.5\t0.5\n", "line 91: .*--format")
EOF
}

@test "a keys file reads as Windows and spreadsheets save it, and must match the rows" {
    check <<'EOF'
for text in [b"the\ncat\nsat\n", b"the\ncat\nsat", b"the\ncat\nsat\n\n \n", BOM + b"the\r\ncat\r\nsat\r\n"]:
    reads_as(BARE, KEYS, VALUES, "--keys", as_file(text, "keys.txt"))
reads_as(BARE, [b'"', b"", b'"a\\n" '], VALUES, "--keys", as_file(b'"\n\n"a\\n" \n', "keys.txt"))
reads_as(BARE, [b"a,b", b'"', b"c"], VALUES, "--keys", as_file(b'"a,b"\n""""\nc\n', "keys.txt"))
reads_as(BARE, [b"a,b", b"b", b"c"], VALUES, "--keys", as_file(b'"a,b"\r\nb\r\nc\r\n', "keys.csv"))
reads_as(b"1 2 3\n4 5 6\n7 8 9\n", KEYS, [[1, 2, 3], [4, 5, 6], [7, 8, 9]], "--keys", as_file(b"the\ncat\nsat", "k"))
is_refused(BARE, "2 keys for 3 rows", "--keys", as_file(b"the\ncat\n", "keys.txt"))
is_refused(BARE, "4 keys for 3 rows", "--keys", as_file(b"word\nthe\ncat\nsat\n", "keys.txt"))
is_refused(BARE, "UTF-16", "--keys", as_file("the\ncat\nsat\n".encode("utf-16"), "keys.txt"))
is_refused(BARE, "missing.txt", "--keys", "missing.txt")
is_refused(CLEAN, "leave out --keys", "--keys", "k")
EOF
}

# bats test_tags=concurrent
@test "a file of many segments has every row once, whatever the threads and the slice" {
    check <<'EOF'
import csv, io
random = numpy.random.default_rng(0)
values = random.integers(-99999, 99999, (3000, 40)) / 1000
keys = [f"k{row}" + "\nx,1" * 900 * (row > 50 and row % 2) for row in range(len(values))]
stream = io.StringIO()
csv.writer(stream).writerows([key, *row] for key, row in zip(keys, values.tolist()))
text, values = stream.getvalue().encode(), values.astype("f4")
for threads in ["1", "5"]:
    with mounted(text, "--threads", threads):
        compare([key.encode() for key in keys], values)
        assert (MOUNT / "vectors@5::7,3:30:4").read_bytes() == values[5::7, 3:30:4].tobytes()
is_refused(text + b"last,1\n", "line %d: " % (text.count(b"\n") + 1))
EOF
}

@test "a line of a gigabyte is refused at the limit" {
    printf 'a 0.5 0.25\n%.0s' {1..100} >late.txt
    truncate --size 1G first.txt late.txt
    run -1 mount_source first.txt
    contains "$output" "line 1: it is longer than the limit of 32 MiB"
    run -1 mount_source late.txt
    contains "$output" "line 101: it is longer than the limit of 32 MiB"
}

@test "a first value after another separator does not become part of the key" {
    check <<'EOF'
for first, other in ["\t,", " ,", ", ", ": ", "\t;"]:
    text = f"a{first}0.5{other}1.5{other}2.5\nb{first}0{other}3.5{other}4.5\n"
    is_refused(text.encode(), "every key would end in a number")
reads_as(b"v 0.5,1.5\nv 0.6,2.5\n", [b"v 0.5", b"v 0.6"], [[1.5], [2.5]], "--format", "csv")
reads_as(b"v 0.5,1.5,1\nw,2.5,1\n", [b"v 0.5", b"w"], [[1.5, 1], [2.5, 1]])
EOF
}

@test "the numbers of some of a frame's columns never pass for a row" {
    check <<'EOF'
import pandas
keys = [b"k%d" % row for row in range(6)]
frame = pandas.DataFrame(numpy.arange(84, dtype="f4").reshape(6, 14) * 7 % 31 + 0.5, map(bytes.decode, keys))
ambiguous = "line 1: .*column names or values"
def saved(part, **how):
    return part.to_csv(**how).encode()
for part in [frame.iloc[:, 2:], frame[[0, 1]], frame[[9, 10]], frame.iloc[:, ::2], frame[[7, 3, 11]]]:
    for separator in ",\t":
        reads_as(saved(part, sep=separator), keys, part.values)
for labels in [numpy.arange(14.0), 400.5 + numpy.arange(14) / 4]:
    reads_as(saved(frame.set_axis(labels, axis=1)), keys, frame.values)
reads_as(b",0.5,1,2,3,4\na,1.5,2,3,4,5\n", [b"", b"a"], [[0.5, 1, 2, 3, 4], [1.5, 2, 3, 4, 5]])
part = frame.iloc[:, 2:]
for how in [{"index_label": "gene"}, {"index_label": "word", "sep": " "}]:
    reads_as(saved(part, **how), keys, part.values)
for separator in ",\t ":
    reads_as(saved(part, index=False, sep=separator), None, part.values)
    reads_as(saved(frame[[0, 1]], index=False, sep=separator), None, frame.values[:, :2])
    is_refused(saved(frame.iloc[:, :6:2], index=False, sep=separator), ambiguous)
is_refused(saved(frame.iloc[:, ::2], index_label="gene"), ambiguous)
is_refused(saved(frame.iloc[:, 2:5], index=False), ambiguous)

longer = pandas.concat([frame, frame.rename(str.upper)])
for separator in ",\t ":
    is_refused(saved(longer[[3, 1]], index_label="gene", sep=separator), ambiguous)

reads_as(b",0,1,0\na,0.5,0.25,1.5\n", [b"", b"a"], [[0, 1, 0], [0.5, 0.25, 1.5]])
doubtful = b"a 3 1 4 2 5\nb 3.5 1 4 2.5 5\n"
is_refused(doubtful, ambiguous)
reads_as(doubtful, [b"a", b"b"], [[3, 1, 4, 2, 5], [3.5, 1, 4, 2.5, 5]], "--format", "glove-text")
reads_as(b"0 1\na 0.5\nb 0.25\n", [b"a", b"b"], [[0.5], [0.25]])

padded = frame.copy()
padded.iloc[0] = 0
reads_as(saved(padded, index_label="gene", float_format="%g"), keys, padded.values)
reads_as(saved(padded.iloc[:, :3], index=False, float_format="%g"), None, padded.values[:, :3])
reads_as(saved(padded, header=False, float_format="%g"), keys, padded.values)
counts = frame.astype(int)
reads_as(saved(counts.iloc[:, 2:]), keys, counts.values[:, 2:].tolist())
reads_as(saved(counts, header=False), keys, counts.values.tolist())
is_refused(saved(counts, index_label="gene"), ambiguous)
reads_as(b"a,0,1,2,3,4\nb,5,6,7,8,9\n", [b"a", b"b"], [range(5), range(5, 10)])
is_refused(saved(frame.reset_index(names="id")), "line 1: .*any column but one of keys")
EOF
}

@test "a first column of numbers that no keys would be is not taken for keys" {
    check <<'EOF'
def saved(values):
    return "".join("\t".join(map("{:g}".format, row)) + "\n" for row in values).encode()
random = numpy.random.default_rng(0)
rectified = numpy.maximum(random.integers(-40, 40, (100, 20)) / 8 + 1 / 16, 0, dtype="f4")
reads_as(b"0\t1\t2\n" + saved(rectified[:, :3]), None, rectified[:, :3])
rectified[:60, 0] = 0
is_refused(saved(rectified), "numbers that repeat")
for keys in [[b"0"] * 4, [b"-11", b"-22", b"-33", b"44"]]:
    for header, value in [(b",0,1\n", 30), (b"id,a,b\n", 30), (b"", 0.5)]:
        reads_as(header + b"".join(b"%s,%g,1.5\n" % (key, value) for key in keys), keys, [[value, 1.5]] * 4)
reads_as(saved(rectified[:, 2:4]), None, rectified[:, 2:4])
for values in [random.integers(-128, 128, (100, 8)), random.integers(0, 10, (100, 8))]:
    values = values.astype("f4")
    is_refused(saved(values), "numbers that repeat or are negative: give --format")
    reads_as(saved(values), None, values, "--format", "projector-tsv")
    reads_as(saved(values), [b"%d" % key for key in values[:, 0]], values[:, 1:], "--format", "tsv")
EOF
}

@test "pandas' column numbers and row labels are not values" {
    check <<'EOF'
import pandas
values = [[0.5, 1.5, 2.5], [3.5, 4.5, 5.5]]
frame = pandas.DataFrame(values, index=["a", "b"])
reads_as(frame.to_csv(sep=" ").encode(), [b"a", b"b"], values)
reads_as(frame.to_csv(sep=" ", index_label="word").encode(), [b"a", b"b"], values)
reads_as(frame.to_csv(sep=" ", index=False).encode(), None, values)
reads_as(b"the 0 1 2\nof 0.5 1 2\n", [b"the", b"of"], [[0, 1, 2], [0.5, 1, 2]])
is_refused(pandas.DataFrame(values).to_csv().encode(), "labels the rows", "--keys", as_file(b"a\nb\n", "keys"))
EOF
}

@test "a keys file with several columns, or that is no text, is refused" {
    check <<'EOF'
table = b"0.5 1.5\n2.5 3.5\n"
for name, keys in [("keys.csv", b"a,\nb,\n"), ("KEYS.CSV", b"0,a\n1,b\n"), ("keys.tsv", b"a\t7\nb\t3\n")]:
    is_refused(table, "line 1 has several columns", "--keys", as_file(keys, name))
reads_as(table, [b"a,", b"b\t3"], [[0.5, 1.5], [2.5, 3.5]], "--keys", as_file(b"a,\nb\t3\n", "keys.txt"))
numpy.save("keys.npy", ["a", "b"])
is_refused(table, "NumPy array", "--keys", "keys.npy")
import gzip
is_refused(table, "it is compressed", "--keys", as_file(gzip.compress(b"a\nb\n"), "keys.txt.gz"))
is_refused(table, "line 1 ends inside quotes", "--keys", as_file(b'"a\nb"\n', "keys.csv"))
EOF
}

@test "files that are taken for HDF5 or a table are named, with the remedy" {
    check <<'EOF'
is_refused(b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "git lfs pull")
import pickle, scipy.io
scipy.io.savemat("old.mat", {"a": numpy.eye(3)})
is_refused(Path("old.mat"), "-v7.3")
with scipy.io.netcdf_file("old.nc", "w") as file:
    file.createDimension("x", 3)
is_refused(Path("old.nc"), "nccopy")
is_refused(pickle.dumps({"a": numpy.eye(3)}), "Python pickle")
reads_as(b"\x80\x04 0.5 1.5\n", [b"\x80\x04"], [[0.5, 1.5]])
EOF
}
