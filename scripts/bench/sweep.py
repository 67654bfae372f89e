"""Types, shapes, chunkings, filters and ways of reading, each beside the fastest h5py at hand."""

import functools
import hashlib
import mmap
import multiprocessing
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy

from . import measurements, readers, sweep_inputs
from .harness import Bench, Sample, Timer, digest
from .sweep_inputs import DATASETS
from .sweep_job import COMPRESSED, UNCOMPRESSED, Job, declare

ROW_BYTES = 4096  # of "matrix" and "contiguous"


def select_with_h5py(timer: Timer, path: Path, index: Any) -> object:
    os.chdir(path.parent)  # where libhdf5 looks for external storage
    with timer, h5py.File(path) as file:
        data = file["data"]
        if h5py.check_string_dtype(data.dtype):
            return b"\n".join(data[index].tolist()) + b"\n"
        values = data[index]
        return values.astype(values.dtype.newbyteorder("<"), copy=False)


def selection(bench: Bench, dataset: str, clause: str = "", index: Any = ...) -> Job:
    source, packages = sweep_inputs.source(bench, dataset), DATASETS[dataset].packages
    peers = bench.python_peers(packages, select_with_h5py, source, index, fastest=True)
    return Job(source, [f"data{clause}"], peers)


def stream_with_h5py(timer: Timer, path: Path) -> Sample:
    """Whole chunks into one buffer, again and again, as for anything larger than memory."""
    state = hashlib.sha1()
    with h5py.File(path) as file:
        data = file["data"]
        band = numpy.empty((measurements.BAND, data.shape[1]), data.dtype)
        for first in range(0, len(data), len(band)):
            rows = band[:len(data) - first]
            with timer:
                data.read_direct(rows, numpy.s_[first:first + len(rows)])
            state.update(rows.data)
    return Sample(timer.seconds, state.hexdigest())


def huge(bench: Bench) -> Job:
    source = measurements.gzip_repeated(bench, measurements.HUGE_ROWS)
    peers = bench.python_peers("h5py", stream_with_h5py, source, fastest=True, once=True)
    return Job(source, ["data"], peers, functools.partial(readers.with_dd, "1M"))


def offsets(size: int, step: int, order: str) -> list[int]:
    forwards = list(range(0, size, step))
    if order == "random":
        return [int(offset) for offset in Bench.random().choice(forwards, 2000)]
    return forwards[::-1] if order == "backwards" else forwards


def blocks_from_file(timer: Timer, path: Path, step: int, order: str) -> object:
    places = offsets(path.stat().st_size, step, order)
    with open(path, "rb", buffering=0) as file, timer:
        if order != "mapped":
            return [os.pread(file.fileno(), step, offset) for offset in places]
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            return [mapped[offset:offset + step] for offset in places]


def blocks_from_h5py(timer: Timer, path: Path, step: int, order: str) -> object:
    """Reads that return to a chunk get a cache as large as slabfs's. It would slow the others."""
    cache = {"rdcc_nbytes": 256 << 20, "rdcc_nslots": 100_003} if order == "random" else {}
    with h5py.File(path, **cache) as file:
        data = file["data"]
        rows = [offset // ROW_BYTES for offset in offsets(data.nbytes, step, order)]
        with timer:
            return [data[first:first + step // ROW_BYTES] for first in rows]


def blocks(bench: Bench, dataset: str, step: int, order: str) -> Job:
    source = sweep_inputs.source(bench, dataset)
    peers = bench.python_peers("h5py", blocks_from_h5py, source, step, order, fastest=True)
    return Job(
        source, ["data"], peers, lambda path: bench.python(blocks_from_file, path, step, order)
    )


def share_from_h5py(path: Path, number: int, count: int) -> object:
    with h5py.File(path) as file:
        data = file["data"]
        share = len(data) // count
        return data[number * share:(number + 1) * share]


def share_from_file(path: Path, number: int, count: int) -> object:
    share = path.stat().st_size // ROW_BYTES // count * ROW_BYTES
    return readers.from_file(path, number * share, share)


def read_together(
    timer: Timer, read_share: Callable[[Path, int, int], object], path: Path, count: int
) -> object:
    """Processes, since h5py's threads take turns. Only their reading is timed."""
    context = multiprocessing.get_context("fork")
    ready, begun, read, stopped = (context.Barrier(count + 1, timeout=600) for _ in range(4))
    digests = context.SimpleQueue()

    def reader(number: int) -> None:
        ready.wait()
        begun.wait()
        share = read_share(path, number, count)
        read.wait()
        stopped.wait()
        digests.put((number, digest(share)))

    for number in range(count):
        context.Process(target=reader, args=[number]).start()
    ready.wait()
    with timer:
        begun.wait()
        read.wait()
    stopped.wait()
    return [fingerprint for _, fingerprint in sorted(digests.get() for _ in range(count))]


def together(bench: Bench, dataset: str, count: int) -> Job:
    source = sweep_inputs.source(bench, dataset)
    peers = bench.python_peers("h5py", read_together, share_from_h5py, source, count, fastest=True)
    read = functools.partial(bench.python, read_together, share_from_file)
    return Job(source, ["data"], peers, lambda path: read(path, count))


def declare_on(
    dataset: str, name: str, how: str, job: Callable[..., Job], *arguments: object, cat: bool = True
) -> None:
    family = COMPRESSED if DATASETS[dataset].is_compressed else UNCOMPRESSED
    declare(name, DATASETS[dataset].about + how, family, job, dataset, *arguments, cat=cat)


def declare_rows() -> None:
    for dataset in DATASETS:
        if dataset not in ("text", "picture"):
            declare_on(dataset, dataset, "", selection)
    for dataset, name, clause, index in [
        ("matrix", "matrix_column", "@:,7", numpy.s_[:, 7]),
        ("contiguous", "contiguous_column", "@:,7", numpy.s_[:, 7]),
        ("columns", "columns_column", "@:,7", numpy.s_[:, 7]),
        ("matrix", "matrix_strides", "@::3,::2", numpy.s_[::3, ::2]),
        ("contiguous", "contiguous_strides", "@::3,::2", numpy.s_[::3, ::2]),
        ("int16", "box", "@3:9,:,5,10:90", numpy.s_[3:9, :, 5, 10:90]),
        ("compound", "field", "@energy", "energy"),
    ]:
        declare_on(dataset, name, f", `{clause}`", selection, clause, index)
    for dataset in ("matrix", "contiguous"):
        for kibibytes, order in [
            (4, "forwards"),
            (1024, "forwards"),
            (4, "backwards"),
            (1024, "backwards"),
            (4, "random"),
            (1024, "mapped"),
        ]:
            name, how = f"{dataset}_{order}_{kibibytes}k", f", {kibibytes} KiB reads, {order}"
            declare_on(dataset, name, how, blocks, kibibytes << 10, order, cat=False)
        for count in (2, 16):
            name, how = f"{dataset}_{count}_readers", f", {count} readers"
            declare_on(dataset, name, how, together, count, cat=False)
    declare("huge", "5 GiB, gzip", COMPRESSED, huge)


declare_rows()
