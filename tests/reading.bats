#!/usr/bin/env bats
# The read path: byte ranges, routes, the cache and reading ahead.

load helpers

# write_matrix STORAGE makes the 24 MiB dataset `x` in x.h5, and its bytes in x.bin.
write_matrix() {
    python - <<END
import h5py, numpy
values = numpy.random.default_rng(1).integers(0, 99, (6144, 1024)).astype("f4")
values.tofile("x.bin")
with h5py.File("x.h5", "w") as file:
    file.create_dataset("x", data=values, compression="gzip", compression_opts=1, $1)
END
}

routes() {
    jq -r 'select(.size > 0).plan.route' "$1"/d{0..59}.info | sort -u | xargs
}

@test "random shapes, chunkings, types, slices and byte ranges equal NumPy's by every route" {
    for seed in 1 2; do
        python -m random_reads write "$seed.h5" "$seed"
        slabfs "$seed.h5" usual 3>&-
        slabfs --cache-size 256K --threads 3 "$seed.h5" cramped 3>&-
        SLABFS_ROUTE=library slabfs "$seed.h5" library 3>&-
        python -m random_reads check "$seed.h5" "$seed" usual cramped library
        same "$(routes usual)" "chunks direct"
        same "$(routes library)" library
        unmount_below "$PWD"
    done
}

@test "cat, dd, cmp, cp -r, numpy.load and slabfs cat all get the same bytes" {
    write_matrix 'chunks=(500, 300), shuffle=True'
    mount_source x.h5
    dd if=mnt/x bs=1M skip=5 count=2 status=none | cmp - <(dd if=x.bin bs=1M skip=5 count=2 status=none)
    cmp mnt/x.bin x.bin
    cp -r mnt copy
    same "$(ls -A copy)" x
    cmp copy/x x.bin
    slabfs cat x.h5 x | cmp - x.bin
    python - <<'END'
import numpy
expected = numpy.fromfile("x.bin", "f4").reshape(6144, 1024)
assert (numpy.load("mnt/x.npy", mmap_mode="r")[::-97, 5] == expected[::-97, 5]).all()
assert (numpy.load("mnt/x.npy") == expected).all()
END
}

@test "a random reader decodes only the chunks that it touches" {
    write_matrix 'chunks=(256, 1024)'
    mount_source x.h5
    for row in 5000 300 5001; do
        dd if=mnt/x bs=4k skip="$row" count=1 status=none |
            cmp - <(dd if=x.bin bs=4k skip="$row" count=1 status=none)
    done
    same "$(statistic .bytes.decoded)" $((2 << 20))
}

# bats test_tags=concurrent
@test "a sequential reader has each chunk decoded once, also where chunks cut across rows" {
    write_matrix 'chunks=(1024, 16)'
    mount_source x.h5
    cmp mnt/x x.bin
    same "$(statistic .bytes.decoded)" $((24 << 20))
}

# bats test_tags=concurrent
@test "chunks are decoded ahead of a sequential reader" {
    write_matrix 'chunks=(256, 1024)'
    mount_source x.h5
    head -c 4M mnt/x >/dev/null
    has_run_ahead() { (($(statistic .bytes.decoded) >= 7 << 20)); }
    eventually has_run_ahead
}

# bats test_tags=concurrent
@test "once a reader has stopped, every thread may run on all the cores that it was given" {
    write_matrix 'chunks=(256, 1024)'
    mount_source x.h5
    # Slowly, so that one thread keeps up.
    python - <<'END'
import time
with open("mnt/x", "rb", buffering=0) as file:
    for _ in range(96):
        file.read(128 << 10)
        time.sleep(0.001)
END
    daemon=$(daemon_of mnt)
    are_free() {
        same "$(grep -h Cpus_allowed_list "/proc/$daemon"/task/*/status | sort -u)" \
            "$(grep Cpus_allowed_list /proc/self/status)"
    }
    eventually are_free
}

@test "a reader that takes each block from its end, as memcpy does, has each chunk decoded once" {
    write_matrix 'chunks=(64, 1024)'
    mount_source x.h5
    python - <<'END'
import os
expected, file = open("x.bin", "rb").read(), os.open("mnt/x", os.O_RDONLY | os.O_DIRECT)
for block in range(24):
    for start in range((block + 1) * 16 - 1, block * 16 - 1, -1):
        assert os.pread(file, 1 << 16, start << 16) == expected[start << 16:(start + 1) << 16]
END
    same "$(statistic .bytes.decoded)" $((24 << 20))
}

@test "nothing is decoded ahead of a reader that shuffles large batches" {
    write_matrix 'chunks=(256, 1024)'
    mount_source x.h5
    for batch in 9 2 20 14; do
        dd if=mnt/x iflag=direct bs=1M skip="$batch" count=1 status=none |
            cmp - <(dd if=x.bin bs=1M skip="$batch" count=1 status=none)
    done
    same "$(statistic .bytes.decoded)" $((4 << 20))
}

@test "chunks a quarter the size of the cache are each decoded once" {
    write_matrix 'chunks=(1024, 1024), shuffle=True'
    mount_source --cache-size 16M x.h5
    cmp mnt/x x.bin
    same "$(statistic .bytes.decoded)" $((24 << 20))
}

@test "an element of a huge chunk that was never written is the fill value, and costs no chunk" {
    python -c "
import h5py
h5py.File('x.h5', 'w').create_dataset('x', (3, 1 << 28), 'i4', chunks=(1, 1 << 28), compression=1, fillvalue=-7)"
    mount_source x.h5
    same "$(xargs <mnt/x@:,5:7.txt)" "-7 -7 -7 -7 -7 -7"
    (($(statistic .cache.peak_bytes) < 1 << 20))
}

@test "narrow chunks and thin slices of contiguous data equal NumPy's" {
    python - <<'END'
import h5py, numpy, os, subprocess
random = numpy.random.default_rng(2)
layouts = {
    "columns": ("u2", (3000, 301), (700, 1)), "pairs": ("f4", (40, 50, 203), (7, 50, 2)),
    "line": ("u1", (5003,), (3,)), "plain": ("f8", (3000, 401), None),
    "frames": ("u1", (5, 2000, 900), None), "colours": ("u1", (9, 150, 203, 3), (2, 70, 67, 1)),
}
values = {}
with h5py.File("x.h5", "w") as file:
    for name, (dtype, shape, chunks) in layouts.items():
        values[name] = random.integers(0, 255, shape).astype(dtype)
        file.create_dataset(name, data=values[name], chunks=chunks, compression=chunks and 1)
for name, array in values.items():
    for last in [":", "1:", "5:-2", "::3", "7" if array.shape[-1] > 7 else "1", "-1", "3:6"]:
        for first in [":", "2::2"]:
            index = ",".join([*[first] * (array.ndim - 1), last])
            got = subprocess.check_output([os.environ["SLABFS"], "cat", "x.h5", f"{name}@{index}"])
            assert got == eval(f"array[{index}]").tobytes(), (name, index)
END
}

# bats test_tags=concurrent
@test "many readers of one chunk decode it once" {
    write_matrix 'chunks=(6144, 1024)'
    mount_source x.h5
    seq 0 15 | xargs -P 16 -I{} cp mnt/x@{} row{}
    cat row{0..15} | cmp - <(head -c 64K x.bin)
    same "$(statistic .bytes.decoded)" $((24 << 20))
}

# fits_the_cache COMMAND... runs it on a fresh mount. Try this more than once: a thread that the
# scheduler stops just after its answer holds its piece meanwhile.
fits_the_cache() {
    unmount_below "$PWD"
    mount_source --cache-size 8M x.h5
    "$@" >got.bin
    (($(statistic .cache.peak_bytes) <= 8 << 20))
}

@test "a band of chunks larger than the cache is decoded once for each cache-full" {
    write_matrix 'chunks=(6144, 8)'
    eventually fits_the_cache cat mnt/x
    cmp got.bin x.bin
    (($(statistic .bytes.decoded) <= 4 * (24 << 20)))
}

@test "a request that spans two large pieces does not hold both" {
    write_matrix 'chunks=(1536, 8)'
    # The header shifts each piece off the edges of the requests, and these come one at a time.
    eventually fits_the_cache dd if=mnt/x.npy bs=128K iflag=direct status=none
    tail -c $((24 << 20)) got.bin | cmp - x.bin
}

@test "a single chunk larger than the cache is decoded once" {
    write_matrix 'chunks=(6144, 1024)'
    mount_source --cache-size 2M x.h5
    cmp mnt/x x.bin
    same "$(statistic .bytes.decoded)" $((24 << 20))
}

# bats test_tags=concurrent
@test "readers going forwards, backwards and at random share a small cache" {
    write_matrix 'chunks=(128, 100), shuffle=True'
    mount_source --cache-size 4M --threads 4 x.h5
    python - <<'END'
import concurrent.futures, os, random
expected = open("x.bin", "rb").read()

def read(number):
    offsets = list(range(0, len(expected) // 2, 1 << 16))
    if number % 3 == 1:
        offsets.reverse()
    if number % 3 == 2:
        offsets = random.Random(number).sample(offsets, 40)
    with open(f"mnt/x@{number}:", "rb") as file:
        for offset in offsets:
            start = 4096 * number + offset
            assert os.pread(file.fileno(), 1 << 16, offset) == expected[start:start + (1 << 16)]

list(concurrent.futures.ThreadPoolExecutor(9).map(read, range(9)))
END
}

reads_for_free() {
    local before
    before=$(statistic '.cache.hits + .cache.misses')
    ((before > 0)) && cmp mnt/x x.bin && same "$(statistic '.cache.hits + .cache.misses')" "$before"
}

@test "a second read is served by the kernel's page cache" {
    write_matrix 'chunks=(256, 1024)'
    mount_source x.h5
    cmp mnt/x x.bin
    # The kernel may reclaim any number of pages at any time, so one free read is the proof.
    eventually reads_for_free
}

cat_quietly() {
    slabfs cat x.h5 x >/dev/null
}

@test "a damaged chunk is EIO for its own pages only" {
    for storage in 'compression="gzip"' 'fletcher32=True'; do
        python - <<END
import h5py, numpy
with h5py.File("x.h5", "w") as file:
    dataset = file.create_dataset("x", data=numpy.arange(1 << 20, dtype="u4"), chunks=(3000,), $storage)
    chunk = dataset.id.get_chunk_info(200)
with open("x.h5", "r+b") as file:
    file.seek(chunk.byte_offset + chunk.size // 2)
    file.write(b"damage")
END
        mount_source x.h5
        python - <<'END'
import errno, os, numpy
expected = numpy.arange(1 << 20, dtype="u4").tobytes()
file, failed = os.open("mnt/x", os.O_RDONLY), []
for page in range(1024):
    try:
        assert os.pread(file, 4096, page * 4096) == expected[page * 4096:(page + 1) * 4096]
    except OSError as error:
        assert error.errno == errno.EIO
        failed.append(page)
assert failed == list(range(200 * 12000 // 4096, (201 * 12000 - 1) // 4096 + 1)), failed
END
        contains "$(<mnt/.slabfs/errors)" "x.h5: /x: "
        run -1 cat_quietly
        slabfs unmount mnt
    done
}

@test "sendfile stops at the end of a view that nobody has asked the size of" {
    python -c "
import h5py, numpy
h5py.File('x.h5', 'w').create_dataset('x', data=numpy.arange(200000), chunks=(100,), compression=1)"
    # Slow reads are overtaken by the read-ahead beyond them.
    mount_source --cache-size 64K x.h5
    python -c "
import os
for count in range(1, 200000, 4999):
    source, copy = os.open(f'mnt/x@:{count}.csv', os.O_RDONLY), os.memfd_create('copy')
    while os.sendfile(copy, source, None, 1 << 24):
        pass
    expected = b'%d\\n' * count % tuple(range(count))
    assert os.pread(copy, 1 << 24, 0) == expected, count
    assert os.read(os.open(f'mnt/x@:{count}.tsv', os.O_DIRECT), 1 << 24) == expected, count"
    same "$(cat mnt/.slabfs/errors)" ""
}
