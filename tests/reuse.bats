#!/usr/bin/env bats
# Work that is done once, or ahead of its reader, and what is kept of it.
# bats file_tags=concurrent

load helpers

# Writes 12 groups of 40 small datasets, with a dataset, a link and a cycle among the groups.
write_scans() {
    python - <<'END'
import h5py, numpy
with h5py.File("x.h5", "w") as file:
    for scan, curve in numpy.ndindex(12, 40):
        file[f"s{scan:02}/c{curve:02}"] = [scan, curve]
        file[f"s{scan:02}/c{curve:02}"].attrs["label"] = f"{scan} {curve}"
    file["s06a"], file["s06b"], file["s06c"] = 1, h5py.SoftLink("/s00"), file
END
}

@test "small text views and .info files are measured by their lookup" {
    write_scans
    mount_source x.h5
    same "$(cat mnt/s00/c{00..39}.csv | lines_of)" "$(seq -f '0 %g' 0 39 | lines_of)"
    same "$(cat mnt/s{00..11}/c{00..39}.info | jq -r .attributes.label)" \
        "$(printf '%s\n' {0..11}' '{0..39})"
    # Attributes come in batches only once a walk has shown that they are wanted.
    (($(statistic .operations.getattr.count) < 200))
}

@test "a lookup reads no values that are many, scattered, compressed or in other datasets" {
    python - <<'END'
import h5py, numpy
from convention_files import sparse_group
with h5py.File("x.h5", "w") as file:
    entries = numpy.arange(200_000)
    sparse_group(file, "sparse", (10, 20_000), entries, entries % 20_000, range(0, 200_001, 20_000))
    file["large"] = numpy.zeros((2000, 1000), "u1")
    file["strings"] = numpy.full(500, b"x" * 4000)
    file.create_dataset("packed", data=numpy.arange(10), compression="gzip")
    layout = h5py.VirtualLayout((200,), "i8")
    for number in range(200):
        layout[number] = h5py.VirtualSource(file.create_dataset(f"parts/{number}", data=[number]))
    file.create_virtual_dataset("virtual", layout)
END
    mount_source x.h5
    python -c 'import os, sys; [os.open(name, os.O_PATH) for name in sys.argv[1:]]' \
        mnt/{large,large@:\,5,packed,virtual,sparse@:\,5}.csv mnt/{strings,virtual}.info
    same "$(statistic .bytes.decoded)" 0
    (($(statistic .bytes.read_from_source) < 200000 && $(statistic .workers.requests) < 30))
}

@test "the plan of a virtual dataset is whole in every file of a walk" {
    mkdir -p files/raw
    python - <<'END'
import h5py, numpy
for name in map("{:02}.h5".format, range(40)):
    with h5py.File(f"files/raw/{name}", "w") as raw, h5py.File(f"files/{name}", "w") as file:
        raw.create_dataset("x", data=numpy.arange(1000), chunks=(10,))
        layout = h5py.VirtualLayout((1000,), "i8")
        layout[:] = h5py.VirtualSource(f"raw/{name}", "x", (1000,))
        file.create_virtual_dataset("x", layout)
END
    mount_source files
    same "$(cat mnt/{00..39}.h5/x.info | jq .plan.chunks | sort -u)" 100
}

@test "a walk over groups has the next ones described ahead, and each member stays itself" {
    write_scans
    mount_source x.h5
    cat mnt/s{00..11}/c{00..39}.json >values
    same "$(jq -r 'join(" ")' values)" "$(printf '%s\n' {0..11}' '{0..39})"
    # A group that nobody expected takes 18 requests.
    (($(statistic .workers.requests) < 12 * 14))
    same "$(cat mnt/s06c/s06c/s11/c39.json mnt/s06b/c07.json | jq -c . | lines_of)" "[11,39] [0,7]"
}

@test "strings are decoded once to be measured and read, and read the same with no room for that" {
    python - <<'END'
import h5py, numpy
words = numpy.array([b"w%d" % (number * 7919 % 10**(number % 9)) for number in range(2000000)], "S12")
with h5py.File("x.h5", "w") as file:
    file.create_dataset("x", data=words, chunks=(5000,), compression=1)
open("expected", "wb").write(b"\n".join(words) + b"\n")
END
    mount_source x.h5
    cmp mnt/x expected
    same "$(statistic .bytes.decoded)" 24000000
    slabfs unmount mnt
    mount_source --cache-size 4M x.h5
    cmp <(tail -c +3000001 mnt/x) <(tail -c +3000001 expected)
    cmp mnt/x expected
    (($(statistic .cache.peak_bytes) <= 4 << 20))
}

@test "a scan of a virtual dataset does not keep the chunks of its many small sources" {
    python - <<'END'
import h5py, numpy
values = numpy.arange(24 << 20, dtype="i4").reshape(96, 512, 512) % 1000
layout = h5py.VirtualLayout(values.shape, values.dtype)
with h5py.File("x.h5", "w") as file:
    for first in range(0, 512, 32):
        module = file.create_dataset(f"m{first}", data=values[:, first:first + 32],
                                     chunks=(1, 32, 512), compression=1)
        layout[:, first:first + 32] = h5py.VirtualSource(module)
    file.create_virtual_dataset("x", layout)
values.tofile("x.bin")
END
    mount_source --threads 2 x.h5
    cmp mnt/x x.bin
    (($(statistic .cache.peak_bytes) < 72 << 20))
}

@test "a virtual dataset over deep chunks decodes them once for each cache-full" {
    python - <<'END'
import h5py, numpy
values = numpy.arange(8 << 20, dtype="i4").reshape(64, 512, 256) % 1000
layout = h5py.VirtualLayout(values.shape, values.dtype)
with h5py.File("x.h5", "w") as file:
    source = file.create_dataset("source", data=values, chunks=(64, 32, 32), compression=1)
    layout[:] = h5py.VirtualSource(source)
    file.create_virtual_dataset("x", layout)
values.tofile("x.bin")
END
    for cache in 128M 24M; do
        same "$(slabfs cat --cache-size $cache x.h5 x | cksum)" "$(cksum <x.bin)"
        mount_source --cache-size $cache x.h5
        cmp mnt/x x.bin
        (($(statistic .bytes.decoded) <= 6 * (32 << 20)))
        slabfs unmount mnt
    done
}

@test "the start of a virtual dataset's long column costs only its own chunks" {
    python - <<'END'
import h5py
layout = h5py.VirtualLayout((1 << 21, 256), "i4")
with h5py.File("x.h5", "w") as file:
    source = file.create_dataset("source", layout.shape, "i4", chunks=(1024, 256), compression=1)
    source[:3, 7] = [1, 2, 3]
    layout[:] = h5py.VirtualSource(source)
    file.create_virtual_dataset("x", layout)
END
    mount_source --cache-size 16M x.h5
    same "$(dd if=mnt/x@:,7 bs=128k count=1 status=none | od -An -td4 -N12 | xargs)" "1 2 3"
    (($(statistic .bytes.decoded) < 1 << 30))
}

@test "a path of very many steps through a cycle holds on to none of them" {
    python - <<'END'
import h5py
with h5py.File("x.h5", "w") as file:
    file["a"], file["x"] = file, [1, 2]
    layout = h5py.VirtualLayout((2,), "i8")
    layout[:] = h5py.VirtualSource(".", "a/" * 20000 + "x", (2,))
    file.create_virtual_dataset("v", layout)
END
    same "$(ulimit -s 512 && slabfs cat x.h5 v.csv | lines_of)" "1 2"
}
