"""Threaded Dask, which libhdf5's lock holds to one core unless it reads through `.zarr/`."""

from pathlib import Path

import h5py

from . import measurements
from .harness import Bench, Contest, Timer, row

TASK_ROWS = 2048  # 8 MiB for each task, as the store's chunks are


def sum_zarr(timer: Timer, store: Path) -> object:
    import dask.array
    import zarr

    with timer:
        data = dask.array.from_zarr(zarr.open(str(store), mode="r"))
        return float(data.sum(dtype="f8").compute(scheduler="threads"))


def sum_h5py(timer: Timer, path: Path) -> object:
    import dask.array

    with timer, h5py.File(path) as file:
        data = dask.array.from_array(file["data"], chunks=(TASK_ROWS, -1))
        return float(data.sum(dtype="f8").compute(scheduler="threads"))


@row("Threaded Dask sum of a gzip dataset through `.zarr/`", target=2)
def threaded_sum(bench: Bench) -> Contest:
    source = measurements.gzip_rows(bench)
    ours = bench.in_mount(source, sum_zarr, ".zarr/data")
    return Contest(ours, bench.python_peers("h5py dask", sum_h5py, source))
