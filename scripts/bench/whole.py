"""A whole dataset of 512 MiB, for each way to store it and each way to read it."""

import dataclasses
import math
import os
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py

from . import measurements, readers
from .harness import Bench, Contest, Peer, Sample, row

Reader = Callable[[Path], Sample]


def with_numpy(path: Path) -> Sample:
    if path.name == "zeros":
        return Bench.python(readers.from_files, path)
    return Bench.python(readers.load, path.with_suffix(".npy"))


READERS: dict[str, tuple[str, Reader]] = {
    "dd128k": ("`dd bs=128k`", partial(readers.with_dd, "128k")),
    "dd1m": ("`dd bs=1M`", partial(readers.with_dd, "1M")),
    "numpy": ("`numpy.load`", with_numpy),
}

# What the row is called, how the input is made, the peer's packages and the target.
LAYOUTS: dict[str, tuple[str, Callable[[Bench], Path], str, float]] = {
    "gzip_rows": ("gzip + shuffle, row chunks", measurements.gzip_rows, "h5py", 3),
    "gzip_auto": ("gzip + shuffle, automatic chunks", measurements.gzip_automatic, "h5py", 3),
    "tiny": ("4 KiB chunks", measurements.tiny_chunks, "h5py", 2),
    "zstd": ("zstd", measurements.zstd_rows, "h5py hdf5plugin", 1.2),
}


def through_mount(bench: Bench, source: Path, read: Reader) -> Sample:
    with bench.mount(source) as mount:
        return read(mount / "data")


def chunked(layout: str, read: Reader, bench: Bench) -> Contest:
    _, make_input, packages, _ = LAYOUTS[layout]
    source = make_input(bench)
    peers = bench.python_peers(packages, readers.read_h5py, source)
    return Contest(partial(through_mount, bench, source, read), peers)


def streamed(layout: str, bench: Bench) -> Contest:
    _, make_input, packages, _ = LAYOUTS[layout]
    source = make_input(bench)
    peers = bench.python_peers(packages, readers.read_h5py, source)
    return Contest(bench.cat(source, "data"), peers)


def contiguous(read: Reader, bench: Bench) -> Contest:
    source = measurements.contiguous(bench)

    def idle() -> Sample:
        with bench.idle_mount(bench.scaled(measurements.ROWS) * measurements.COLUMNS * 4) as mount:
            return Sample(read(mount / "zeros").cost, None)

    others = bench.python_peers("h5py", readers.read_h5py, source)
    peers = [dataclasses.replace(peer, judged=False) for peer in others]
    return Contest(
        partial(through_mount, bench, source, read), [Peer("a do-nothing daemon", idle), *peers]
    )


def declare_rows() -> None:
    for layout, (stored, _, _, target) in LAYOUTS.items():
        for name, (tool, read) in READERS.items():
            work = f"Whole dataset, {stored}: {tool}"
            row(work, target, name=f"{layout}_{name}", job=layout)(partial(chunked, layout, read))
        work = f"Whole dataset, {stored}: `slabfs cat`"
        row(work, max(target, 2), name=f"{layout}_cat", job=layout)(partial(streamed, layout))
    for name, (tool, read) in READERS.items():
        work = f"Whole dataset, contiguous: {tool}"
        row(work, 0.85, name=f"contiguous_{name}")(partial(contiguous, read))


declare_rows()


@row("Whole dataset, gzip + shuffle, row chunks: `slabfs cat`, beside inflating alone", target=0.8)
def gzip_limit(bench: Bench) -> Contest:
    """The peer is given the chunks in memory, and neither unshuffles nor delivers them."""
    source, chunks = measurements.gzip_rows(bench), bench.scratch / "chunks"
    stored = measurements.stored_chunks(source)
    chunks.write_bytes(b"".join(len(chunk).to_bytes(8, "little") + chunk for chunk in stored))
    with h5py.File(source) as file:
        size = math.prod(file["data"].chunks) * file["data"].dtype.itemsize
    os.sync()

    def inflate() -> Sample:
        seconds = subprocess.check_output([bench.program("inflate"), chunks, str(size)])
        return Sample(float(seconds), None)

    return Contest(bench.cat(source, "data"), [Peer("libdeflate on all cores", inflate)])
