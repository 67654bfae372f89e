#!/usr/bin/env bats
# Every filter reads with no plugin installed, and a bad chunk fails alone.

load helpers

write_filters() {
    python -c '
import filter_files
filter_files.write("filters.h5", filter_files.values(), (32, 100))
filter_files.values().tofile("expected")'
}

# bats test_tags=concurrent
@test "every filter gives the values that were written, also where a chunk skips it" {
    write_filters
    HDF5_PLUGIN_PATH=$PWD/none mount_source filters.h5
    local datasets=(mnt/*)
    same "${#datasets[@]}" 16
    for dataset in "${datasets[@]}"; do
        cmp "$dataset" expected
    done
}

@test "a large chunk that skips its only filter, the checksum, reads as it is" {
    python -c '
import h5py, numpy
values = numpy.arange(3 << 18, dtype="u4").reshape(3, -1)
values.tofile("expected")
with h5py.File("x.h5", "w") as file:
    dataset = file.create_dataset("x", values.shape, "u4", chunks=(1, 1 << 18), fletcher32=True)
    dataset[0], dataset[2] = values[0], values[2]
    dataset.id.write_direct_chunk((1, 0), values[1].tobytes(), 1)'
    mount_source x.h5
    cmp mnt/x expected
}

@test "filters are decoded outside libhdf5" {
    write_filters
    mount_source filters.h5
    for name in gzip backwards lzf szip zstd bzip2 blosc lz4 bitshuffle_zstd; do
        same "$name $(jq -r .plan.route "mnt/$name.info")" "$name chunks"
    done
}

@test "a chunk that is cut short fails, and the chunks after it read" {
    write_filters
    python -c '
import h5py
with h5py.File("filters.h5", "r+") as file:
    for dataset in file.values():
        skipped, chunk = dataset.id.read_direct_chunk((0, 0))
        dataset.id.write_direct_chunk((0, 0), chunk[:len(chunk) // 2], skipped)'
    mount_source filters.h5
    for dataset in mnt/[!s]* mnt/shuffle mnt/szip; do
        run ! cat "$dataset@0"
        contains "$output" "Input/output error"
        cmp "$dataset@32:" <(tail -c +$((32 * 300 * 4 + 1)) expected)
    done
}

@test "a chunk that inflates enormously is refused in bounded memory" {
    python -c '
import h5py, zlib
with h5py.File("bomb.h5", "w") as file:
    dataset = file.create_dataset("bomb", (1000,), "u1", chunks=(1000,), compression="gzip")
    dataset.id.write_direct_chunk((0,), zlib.compress(bytes(200 << 20), 1))'
    mount_source bomb.h5
    run ! cat mnt/bomb
    contains "$(cat mnt/.slabfs/errors)" "longer than it should be"
    (($(statistic .cache.peak_bytes) < 8 << 20))
}

@test "files from the filters' own plugins hold their known values" {
    needs_corpus
    mount_source "$CORPUS/hdf5"
    python -c '
import glob, numpy
rows, columns = numpy.indices((32, 64))
for name in "lz4", "bzip2":
    got = numpy.load(f"mnt/hdf5_plugins/h5ex_d_{name}.h5/DS1.npy")
    assert numpy.array_equal(got, rows * columns - columns), name
paths = glob.glob("mnt/jhdf/bitshuffle_datasets.hdf5/*") + glob.glob("mnt/jhdf/lz4_datasets.hdf5/*")
assert len(paths) > 40
for path in paths:
    assert numpy.array_equal(numpy.load(path + ".npy"), numpy.arange(20)), path
stored = "mnt/bitshuffle/regression_0.4.0.h5"
for kind in "compressed", "compressed_zstd":
    paths = glob.glob(f"{stored}/{kind}/*")
    assert paths
    for path in paths:
        original = path.replace(f"/{kind}/", "/original/")
        assert open(path, "rb").read() == open(original, "rb").read(), path'
}

@test "integers with unused bits keep their values, whatever those bits hold" {
    python - <<'END'
import h5py, itertools, numpy, os, subprocess
from h5py import h5t, h5z
from hdf5_files import narrow_integer, write_as
random, expected = numpy.random.default_rng(3), {}

def with_nbit(creation):
    creation.set_chunk((64,))
    creation.set_filter(h5z.FILTER_NBIT)

with h5py.File("x.h5", "w") as file:
    for order, kind, size in itertools.product("<>", "iu", [1, 2, 4, 8]):
        bits = 8 * size
        for precision, offset in [(bits // 2, bits // 2), (bits - 4, 0), (bits - 1, 1), (bits - 5, 2)]:
            stored = narrow_integer(h5t.py_create(f"{order}{kind}{size}"), precision, offset)
            raw = numpy.frombuffer(random.bytes(200 * size), f"{order}u{size}")
            values = [int(item) >> offset & (1 << precision) - 1 for item in raw]
            if kind == "i":
                values = [value - (value >> precision - 1 << precision) for value in values]
            name, values = f"d{len(expected)}", numpy.array(values, f"<{kind}{size}")
            write_as(file, name, stored, raw, raw=True)
            write_as(file, f"{name}_nbit", stored, raw, with_nbit, raw=True)
            record = h5t.create(h5t.COMPOUND, 2 * size)
            record.insert(b"a", 0, stored)
            record.insert(b"b", size, stored)
            write_as(file, f"{name}_pairs", record, raw.view(f"V{2 * size}"), raw=True)
            expected |= dict.fromkeys([name, f"{name}_nbit", f"{name}_pairs"], values.tobytes())
for route in "usual", "library":
    command = ["env", f"SLABFS_ROUTE={route}", os.environ["SLABFS"], "cat", "x.h5", *expected]
    assert subprocess.check_output(command) == b"".join(expected.values()), route
END
}
