"""Files that netCDF, AnnData and MATLAB encode, beside the libraries that decode them."""

import json
from pathlib import Path

import h5py
import numpy

from . import convention_inputs, readers
from .convention_inputs import CELLS
from .harness import Bench, Contest, Sample, Timer, Work, row

SLICE_ROWS = 1000


def within_cache(bench: Bench, source: Path, name: str, packages: str, peer: Work) -> Contest:
    """Loads a whole `.npy`, and fails if decoding it took more than the cache size."""

    def ours() -> Sample:
        with bench.mount(source) as mount:
            sample = bench.python(readers.load, mount / name)
            cache = json.loads((mount / ".slabfs/stats.json").read_text())["cache"]
        if cache["peak_bytes"] > cache["limit"]:
            raise RuntimeError(f"reading {name} took more than the cache size")
        return sample

    return Contest(ours, bench.python_peers(packages, peer, source))


def unpack_xarray(timer: Timer, path: Path) -> object:
    import xarray

    xarray.backends.list_engines()
    with timer:
        return xarray.open_dataset(path, decode_times=False)["air"].values


@row("A packed, gzip-compressed netCDF variable of 512 MiB, decoded", target=2.5)
def packed_variable(bench: Bench) -> Contest:
    source = convention_inputs.packed(bench, 131072)
    return within_cache(bench, source, "air.npy", "xarray netCDF4", unpack_xarray)


def slice_backed(timer: Timer, path: Path, first: int, end: int) -> object:
    import anndata

    with timer:
        return anndata.read_h5ad(path, backed="r").X[first:end].toarray()


@row("1,000 rows of a sparse 500,000 × 20,000 matrix as `.npy`, from opening the file", target=3)
def sparse_rows(bench: Bench) -> Contest:
    source = convention_inputs.sparse(bench)
    first = bench.scaled(CELLS) // 2
    end = min(first + SLICE_ROWS, bench.scaled(CELLS))

    def ours() -> Sample:
        mounting = Timer()
        with bench.mount(source, timer=mounting) as mount:
            sample = bench.python(readers.load, mount / f"X@{first}:{end}.npy")
        return Sample(mounting.seconds + sample.cost, sample.digest)

    return Contest(ours, bench.python_peers("anndata", slice_backed, source, first, end))


def export_cells(timer: Timer, path: Path) -> object:
    import anndata

    with timer:
        return anndata.read_h5ad(path).obs.to_csv(index_label="_index").encode()


@row("`obs.csv` for 1,000,000 cells and 20 columns", target=5)
def cell_table(bench: Bench) -> Contest:
    source = convention_inputs.cells(bench, 1_000_000)
    ours = bench.in_mount(source, readers.read_bytes, "obs.csv")
    return Contest(ours, bench.python_peers("anndata", export_cells, source, once=True))


def transpose_h5py(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        return numpy.ascontiguousarray(file["a"][:].T)


@row("A gzip-compressed MATLAB matrix of 512 MiB, in C order", target=2)
def matlab_matrix(bench: Bench) -> Contest:
    source = convention_inputs.matlab(bench, 8192)
    return within_cache(bench, source, "a.npy", "h5py", transpose_h5py)
