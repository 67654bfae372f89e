"""A training loader, which visits every row once in a random order."""

from pathlib import Path

import h5py
import numpy

from . import measurements
from .harness import Bench, Contest, Timer, row

ROWS = 4096  # 16 MiB; h5py decodes a chunk for nearly every row, so more would only take longer


def epoch_mapped(timer: Timer, path: Path, order: tuple[int, ...]) -> object:
    with timer:
        data = numpy.load(path, mmap_mode="r")
        return [numpy.array(data[index]) for index in order]


def epoch_h5py(timer: Timer, path: Path, order: tuple[int, ...]) -> object:
    with timer, h5py.File(path) as file:
        data = file["data"]
        return [data[index] for index in order]


@row("One shuffled epoch of rows from a gzip dataset in 1 MiB chunks, through `.npy`", target=20)
def shuffled_epoch(bench: Bench) -> Contest:
    source = measurements.gzip_rows(bench, ROWS)
    order = tuple(bench.random().permutation(bench.scaled(ROWS)).tolist())
    ours = bench.in_mount(source, epoch_mapped, "data.npy", order)
    return Contest(ours, bench.python_peers("h5py", epoch_h5py, source, order, once=True))
