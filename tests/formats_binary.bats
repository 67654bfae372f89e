#!/usr/bin/env bats
# The binary embedding formats, and every real table in the corpus.

load helpers

# Runs the Python on stdin, with the checks and the writers at hand.
check() {
    python -c "
from format_checks import *
from format_writers import *
import format_readers
def agrees_with_fasttext(path, model):
    with mounted(path):
        words, known = shown_keys(), numpy.load(MOUNT / 'vectors.npy')
    words += [b'unheardof', 'z\u00fcrich\u20ac'.encode(), b'x']
    queries = b'\n'.join(words) + b'\n'
    printed = subprocess.check_output(['fasttext', 'print-word-vectors', model], input=queries)
    expected = format_readers.floats(line.split()[1:] for line in printed.splitlines())
    # Without subwords fasttext prints zeros for an unknown word, which slabfs does on request.
    options = [] if expected[-3].any() else ['--unknown', 'zero']
    looked_up = subprocess.check_output([SLABFS, 'lookup', *options, '--view', 'bin', path, '--', *words])
    numpy.testing.assert_allclose(known, expected[:-3], 1e-4, 1e-7)
    numpy.testing.assert_allclose(numpy.frombuffer(looked_up, 'f4'), expected.ravel(), 1e-4, 1e-7)
$(cat)"
}

@test "every plain table in the corpus equals an independent reader's, bit for bit" {
    needs_corpus
    check <<'EOF'
companions = {"test.npy": "test.vocab", "vecs.tsv": "meta.tsv"}
broken = {"matchzoo": "line 5: the row is too short", "projector-books": "798 keys for 797 rows"}
seen = set()
for path, name in format_readers.corpus(os.environ["CORPUS"]):
    if name not in format_readers.READERS or path.suffix in [".gz", ".bz2", ".zip"]:
        continue
    print(path)
    options = ["--keys", path.with_name(companions[path.name])] if path.name in companions else []
    if path.parent.name in broken:
        is_refused(path, broken[path.parent.name], *options)
        continue
    keys, vectors = format_readers.READERS[name](path)
    keys = format_readers.lines(options[1]) if options else keys
    seen.add(reads_as(path, keys, vectors, *options)["format"])
assert seen == set(format_readers.READERS), seen
EOF
}

@test "the corpus's fastText models give known and unknown words as fasttext does" {
    needs_corpus
    check <<'EOF'
models = [path for path, name in format_readers.corpus(os.environ["CORPUS"]) if name == "fasttext-binary"]
assert models
for path in models:
    agrees_with_fasttext(path, path)
EOF
}

@test "every layout of fastText gives what fasttext does" {
    check <<'EOF'
for version, model in [(12, 2), (11, 1), (12, 3), (11, 3)]:
    path = as_file(fasttext(version, model))
    agrees_with_fasttext(path, path)
agrees_with_fasttext(as_file(fasttext(0)), as_file(fasttext(12), "current.bin"))
EOF
}

@test "a quantised fastText model is refused by name" {
    seq 300 | sed 's/.*/__label__a word&/' >train.txt
    fasttext supervised -input train.txt -output model -dim 4 -epoch 1 -thread 1 -verbose 0
    fasttext quantize -input train.txt -output model -verbose 0
    run -1 mount_source model.ftz
    contains "$output" "quantised model (.ftz)"
}

@test "word2vec binary reads with and without newlines" {
    check <<'EOF'
for end in [b"\n", b""]:
    assert reads_as(word2vec(end=end), KEYS, VECTORS)["format"] == "word2vec-binary"
    reads_as(word2vec(vectors=0 * VECTORS[:, :1], end=end), KEYS, 0 * VECTORS[:, :1])
assert reads_as(word2vec(rows=2), KEYS, VECTORS)["warnings"]
printable = numpy.frombuffer(b"abcdefgh", "f4").reshape(2, 1)
reads_as(word2vec(KEYS[:2], printable), KEYS[:2], printable, "--format", "word2vec-binary")
is_refused(word2vec([b"a", b"new york", b"c"]), "row 2 .*a key has a space")
is_refused(word2vec(), "keys of its own", "--keys", as_file(b"a\n", "keys"))
is_refused(word2vec(), "leave out --vectors", "--vectors", "x")
EOF
}

@test "a large word2vec binary has every key, wherever its scan moves on" {
    check <<'EOF'
for rows, dimensions, key_size in [(3000, 2, 6000), (40, 110000, 3)]:
    keys = [(b"%d" % row).ljust(key_size, b"k") for row in range(rows)]
    vectors = numpy.random.default_rng(0).standard_normal((rows, dimensions), "f4")
    with mounted(word2vec(keys, vectors)):
        assert shown_keys() == keys and (MOUNT / "vectors").read_bytes() == vectors.tobytes()
EOF
}

@test "word2vec binary with stray line ends is refused, but a key may be white space" {
    check <<'EOF'
is_refused(word2vec([b"a", b"b", b"\nc"], end=b""), "row 3 .*stray line end")
for end in [b"\r", b"\r\n", b"\n\n"]:
    is_refused(word2vec(end=end), "row 2 .*stray line end")
keys = [b"a", b"b\nc", b"\n\n"]
reads_as(word2vec(keys, end=b""), keys, VECTORS[:3])
EOF
}

@test "npy reads in every order, byte order and version" {
    check <<'EOF'
for dtype in ["<f2", ">f4", ">f8", "u1", ">i2", "<i8"]:
    values = (abs(VECTORS) * 50).astype(dtype)
    for stored in [values, numpy.asfortranarray(values)]:
        reads_as(npy(stored), None, values.astype(values.dtype.newbyteorder("<")))
for version in [(2, 0), (3, 0)]:
    reads_as(npy(VECTORS, version), KEYS, VECTORS, "--keys", as_file(b"\n".join(KEYS), "keys"))
is_refused(npy(VECTORS[0]), "2 axes")
is_refused(npy(VECTORS[None]), "2 axes")
is_refused(npy(VECTORS.astype("c8")), "type is '<c8'")
is_refused(npy(VECTORS.astype("O")), "integers or floats")
EOF
}

@test "formats without a signature go by extension, size or --format" {
    check <<'EOF'
for write, name, dtype in [(vecs, "fvecs", "f4"), (vecs, "ivecs", "i4"), (vecs, "bvecs", "u1"),
                           (diskann, "fbin", "f4"), (diskann, "ibin", "i4"),
                           (diskann, "u8bin", "u1"), (diskann, "i8bin", "i1")]:
    values = (abs(VECTORS) * 50).astype(dtype)
    assert reads_as(as_file(write(values), "a." + name), None, values)["format"] == name
    reads_as(write(values), None, values, "--format", name)
reads_as(as_file(diskann(VECTORS), "a.bin"), None, VECTORS)
damaged = bytearray(vecs(VECTORS))
damaged[32] = 4
with mounted(as_file(damaged, "a.fvecs")):
    fails_to_read("by-key/2.bin", "row 2 claims 4 values")
    assert (MOUNT / "by-key/1.bin").read_bytes() == VECTORS[1].tobytes()
EOF
}

@test "a header that claims more than the file holds is refused" {
    check <<'EOF'
tensors = safetensors({"embeddings": ("F32", VECTORS)})
for data, name in [(word2vec(), "a.bin"), (fasttext(), "a.bin"), (fasttext(0), "a.bin"), (npy(VECTORS), "a.npy"),
                   (vecs(VECTORS), "a.fvecs"), (diskann(VECTORS), "a.fbin"), (tensors, "a.safetensors")]:
    for size in [len(data) - 3, len(data) // 2 + 1]:
        is_refused(as_file(data[:size], name), "cut short")
is_refused(word2vec(rows=6), "claims 6 rows, but it holds 5")
is_refused(word2vec(rows=2 ** 63), "claims 9223372036854775808 x 3")
is_refused(npy(VECTORS).replace(b"(5, 3), }" + b" " * 18, b"(%d, 3), }" % 2 ** 62), "cut short")
is_refused(as_file(struct.pack("<2I", 2 ** 32 - 1, 1000) + bytes(9), "a.u8bin"), "cut short")
is_refused(tensors.replace(b"[5, 3]", b"[9, 3]"), "shape claims 108 bytes")
is_refused(tensors.replace(b"shape", b'"hape'), "JSON is damaged")
is_refused(fasttext(13), "version 13")
is_refused(fasttext().replace(struct.pack("<2q", 12, 3), struct.pack("<2q", 11, 3)), "not what its header claims")
EOF
}

@test "every tensor of a safetensors file is a dataset" {
    check <<'EOF'
halves = (VECTORS.view("u4") >> 16).astype("u2")
tensors = {"wte.weight": ("BF16", halves), "cube": ("I32", numpy.arange(8, dtype="i4").reshape(2, 2, 2)),
           "one": ("F64", numpy.array(2.5)), "tiny": ("F8_E4M3", numpy.zeros(4, "u1"))}
with mounted(safetensors(tensors, {"format": "pt"})):
    assert sorted(os.listdir(MOUNT)) == sorted(tensors)
    assert (numpy.load(MOUNT / "wte.weight.npy") == (halves.astype("u4") << 16).view("f4")).all()
    assert (MOUNT / "cube@1,1.csv").read_text() == "6\n7\n"
    assert (MOUNT / "one.txt").read_text() == "2.5\n"
    assert os.getxattr(MOUNT, "user.format") == b"pt"
    fails_to_read("tiny", "F8_E4M3")
EOF
}

@test "a vocabulary beside a safetensors file makes its token embedding a table" {
    check <<'EOF'
model = as_file(safetensors({"position_embeddings.weight": ("F32", -VECTORS),
                             "bert.word_embeddings.weight": ("F32", VECTORS)}))
as_file(b"a\nb\nc\n", "vocab.txt")
with mounted(model):
    compare([b"a", b"b", b"c"], VECTORS[:3])
    assert (MOUNT / "bert.word_embeddings.weight").read_bytes() == VECTORS.tobytes()
as_file(tokenizer({"y": 1, "x": 0}, [("<s>", 3), ("<beyond>", 5)]), "tokenizer.json")
assert len(reads_as(model, [b"x", b"y", b"<row 2>", b"<s>"], VECTORS[:4])["warnings"]) == 3
as_file(tokenizer([["p", -1.5], ["q", -2]]), "tokenizer.json")
reads_as(model, [b"p", b"q"], -VECTORS[:2], "--vectors", "position_embeddings.weight")
reads_as(model, [b"z"], VECTORS[:1], "--keys", as_file(tokenizer({"z": 0}), "other.json"))
is_refused(model, "3 keys for 5 rows", "--keys", "vocab.txt")
for vocabulary, cause in [(dict(zip("abcdef", range(6))), "6 tokens, but the embedding has 5 rows"),
                          ({"a": 0, "b": 0}, "two tokens have id 0"), ({"a": 10 ** 15}, "no row")]:
    as_file(tokenizer(vocabulary), "tokenizer.json")
    is_refused(model, cause)
EOF
}

@test "tokenizer.json reads as Python's json does, and is refused where that refuses it" {
    check <<'EOF'
model = as_file(safetensors({"embeddings": ("F32", VECTORS)}))
tokens = ["", 'a"\\/', "\u0120\U0001f600", "\n\0", "vocab"]
document = {"version": 1.5, "decoder": {"model": {"vocab": {"x": 0}}, "list": [[], {}, None, -1e3]},
            "model": {"merges": [["]", '"}']], "vocab": dict(zip(tokens[::-1], range(4, -1, -1)))}}
for style in [{}, {"ensure_ascii": False, "indent": "\t"}, {"separators": (",", ":")}]:
    as_file(json.dumps(document, **style).encode() + b"\r\n", "tokenizer.json")
    reads_as(model, [token.encode() for token in tokens], VECTORS)
sound = '{"a":[1,{"b":"c"}],"model":{"vocab":{"x":0,"y":1}}}'
damaged = [sound[:at] + sound[at + 1:] for at in range(len(sound))] + [sound + "}", sound + "\0"]
for text in damaged + [sound.replace(":1", ":01"), sound.replace("1}", "1,}"), sound.replace("x", "\t")]:
    try:
        json.loads(text)
    except ValueError:
        as_file(text.encode(), "tokenizer.json")
        is_refused(model, "tokenizer.json")
as_file(sound.replace(":1", ":1.0").encode(), "tokenizer.json")
is_refused(model, "'y' has no id")
for text, cause in [
        (b'{"model":{"vocab":{"\xff":0}}}', "damaged"), (b'{"a":"\xf0', "damaged"),
        (b'{"model":{"vocab":{"\\ud800\\u0041":0}}}', "damaged"),
        (b'{"model":{"vocab":{"x":"0"}}}', "'x' has no id"),
        (b'{"model":{"vocab":[["x",0],[0,"y"]]}}', "entry 1 of its vocabulary has no token"),
        (b'{"model":{"vocab":[{"x":"y"}]}}', "entry 0 of its vocabulary has no token"),
        (b'{"model":{"vocab":{"x":0}},"added_tokens":[{"id":1,"a":{"content":"y"}}]}', "no content")]:
    as_file(text, "tokenizer.json")
    is_refused(model, cause)
as_file(b'{"a":' + b"[" * 10 ** 6, "tokenizer.json")
is_refused(model, "nested too deeply")
EOF
}

@test "model2vec tokens share rows and scale them" {
    check <<'EOF'
as_file(b"a\nb\nc\n", "vocab.txt")
mapping, weights = numpy.array([4, 0, 4], "i4"), numpy.array([0.1, 2, -3])
tensors = {"embeddings": ("F32", VECTORS), "mapping": ("I32", mapping)}
reads_as(safetensors(tensors), [b"a", b"b", b"c"], VECTORS[mapping])
tensors["weights"] = ("F64", weights)
reads_as(safetensors(tensors), [b"a", b"b", b"c"], (VECTORS[mapping] * weights[:, None]).astype("f4"))
mapping[1] = -1
with mounted(safetensors(tensors)):
    fails_to_read("by-key/b.bin", "mapped to row -1")
tensors["weights"] = ("F64", weights[:2])
is_refused(safetensors(tensors), "one number for each of 3 tokens")
EOF
}

@test "a symlink to a file named by its hash lends its extension and its neighbours" {
    check <<'EOF'
blobs, snapshot = Path(".cache/model/blobs"), Path(".cache/model/snapshots/main")
def link(name, data):
    blob = as_file(data, blobs / str(len(list(blobs.iterdir()))))
    (snapshot / name).symlink_to(f"../../blobs/{blob.name}")
    return snapshot / name
for directory in [blobs, snapshot]:
    directory.mkdir(parents=True)
model = link("model.safetensors", safetensors({"embeddings": ("F32", VECTORS)}))
as_file(b"a\nb\n", snapshot / "vocab.txt")
reads_as(model, [b"a", b"b"], VECTORS[:2])
vocabulary = link("tokenizer.json", tokenizer({"x": 0}))
reads_as(model, [b"x"], VECTORS[:1])
numbers = numpy.arange(6, dtype="i4").reshape(2, 3)
reads_as(link("truth.ibin", diskann(numbers)), [b"a,b", b"c"], numbers,
         "--keys", link("keys.csv", b'"a,b"\nc\n'))
with mounted(blobs.parent):
    assert (MOUNT / "snapshots/main/model.safetensors.table/keys").read_text() == "x\n"
    assert (MOUNT / "snapshots/main/truth.ibin.table/by-key/1.txt").read_text() == "3 4 5\n"
vocabulary.unlink()
vocabulary.symlink_to(as_file(tokenizer({"secret": 0}), "outside.json").resolve())
is_refused(model, "tokenizer.json: it lies outside")
EOF
}

@test "a model in an archive does not take the vocabulary that lies beside the archive" {
    check <<'EOF'
import gzip, zipfile
model = safetensors({"embeddings": ("F32", VECTORS)})
as_file(b"a\nb\n", "vocab.txt")
with zipfile.ZipFile("model.zip", "w") as archive:
    archive.writestr("model.safetensors", model)
with mounted(Path("model.zip")):
    assert os.listdir(MOUNT) == ["embeddings"]
reads_as(gzip.compress(model), [b"a", b"b"], VECTORS[:2])
EOF
}

@test "a DiskANN file's type is in its name, or else is not guessed in silence" {
    check <<'EOF'
for name, code in [("base.i8bin.crop_nb_2", "i1"), ("gt.ibin.1", "i4"), ("was.i8bin.u8bin", "u1")]:
    values = numpy.array([[-2, 3], [4, 5]]).astype(code)
    assert reads_as(as_file(diskann(values), name), None, values)["warnings"] == []
assert "--format i8bin" in reads_as(as_file(diskann(values), "base.bin"), None, values)["warnings"][0]
truth = numpy.int32([[2, 3], [0, 99_000_000]])
is_refused(as_file(diskann(truth), "truth.bin"), "look like integers")
reads_as(Path("truth.bin"), None, truth, "--format", "ibin")
EOF
}

@test "an embedding that is quantised, or one of two, is not chosen in silence" {
    check <<'EOF'
as_file(b"a\nb\nc\nd\ne\n", "vocab.txt")
keys, words = b"a b c d e".split(), numpy.arange(10, dtype="u4").reshape(5, 2)
model = as_file(safetensors({"embed_tokens.weight": ("U32", words), "embed_tokens.scales": ("F32", VECTORS)}))
is_refused(model, "quantised, with its scales in 'embed_tokens.scales'")
reads_as(model, keys, words, "--vectors", "embed_tokens.weight")
model = as_file(safetensors({"a.wte.weight": ("F32", VECTORS), "b.wte.weight": ("F32", -VECTORS)}))
assert "could be 'b.wte.weight'" in reads_as(model, keys, VECTORS)["warnings"][0]
assert reads_as(model, keys, -VECTORS, "--vectors", "b.wte.weight")["warnings"] == []
EOF
}

@test "a DiskANN file of a wider type than its name says is refused" {
    check <<'EOF'
is_refused(as_file(diskann(VECTORS.astype("f8")), "a.fbin"), "60 bytes follow the 5 x 3 values")
is_refused(as_file(diskann(VECTORS.astype("f2")), "a.u8bin"), "15 bytes follow")
EOF
}
