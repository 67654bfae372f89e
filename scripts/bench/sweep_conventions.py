"""Each convention, beside h5py with NumPy or SciPy where a few lines do the same decoding."""

from pathlib import Path
from typing import Any

import h5py
import numpy

from . import convention_inputs, conventions, sweep_inputs
from .harness import Bench, Timer, Work
from .sweep_job import CONVENTIONS, Job, declare

DENSE_CELLS = 2000  # 160 MB


def unpack_with_h5py(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        air = file["air"]
        stored = air[:]
        values = stored.astype("f4")
        values[stored == air.attrs["_FillValue"].item()] = numpy.nan
        values *= air.attrs["scale_factor"].item()
        values += air.attrs["add_offset"].item()
        return values


def netcdf(bench: Bench) -> Job:
    source = convention_inputs.packed(bench, 32768)
    return Job(source, ["air"], bench.python_peers("h5py", unpack_with_h5py, source, fastest=True))


def matlab(bench: Bench) -> Job:
    source = convention_inputs.matlab(bench, 4000)
    peers = bench.python_peers("h5py", conventions.transpose_h5py, source, fastest=True)
    return Job(source, ["a"], peers)


def read_cells(group: Any, first: int, end: int) -> Any:
    """Reads only the entries of those cells, and gives a row for each."""
    import scipy.sparse

    starts = group["indptr"][first:end + 1]
    entries = numpy.s_[starts[0]:starts[-1]]
    parts = (group["data"][entries], group["indices"][entries], starts - starts[0])
    return scipy.sparse.csr_matrix(parts, (end - first, convention_inputs.GENES))


def rows_with_scipy(timer: Timer, path: Path, first: int, end: int) -> object:
    with timer, h5py.File(path) as file:
        return read_cells(file["X"], first, end).toarray()


def columns_with_scipy(timer: Timer, path: Path, first: int, end: int) -> object:
    with timer, h5py.File(path) as file:
        return read_cells(file["matrix"], first, end).T.toarray(order="C")


def gene_with_scipy(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        return read_cells(file["X"], 0, file["X"].attrs["shape"][0])[:, 7].toarray()


def sparse_job(bench: Bench, source: Path, name: str, work: Work, *arguments: int) -> Job:
    peers = bench.python_peers("h5py scipy.sparse", work, source, *arguments, fastest=True)
    return Job(source, [name], peers)


def anndata_rows(bench: Bench) -> Job:
    first, end = bench.scaled(DENSE_CELLS), bench.scaled(2 * DENSE_CELLS)
    source = convention_inputs.sparse(bench)
    return sparse_job(bench, source, f"X@{first}:{end}", rows_with_scipy, first, end)


def anndata_gene(bench: Bench) -> Job:
    return sparse_job(bench, convention_inputs.sparse(bench), "X@:,7", gene_with_scipy)


def tenx_columns(bench: Bench) -> Job:
    first, end = bench.scaled(DENSE_CELLS), bench.scaled(2 * DENSE_CELLS)
    source = convention_inputs.tenx(bench, 10_000)
    return sparse_job(bench, source, f"matrix@:,{first}:{end}", columns_with_scipy, first, end)


def anndata_obs(bench: Bench) -> Job:
    source = convention_inputs.cells(bench, 100_000)
    return Job(source, ["obs.csv"], bench.python_peers("anndata", conventions.export_cells, source))


def frame_with_h5py(timer: Timer, path: Path) -> object:
    """A block of columns at a time, which is quicker than read_hdf and to_records."""
    with timer, h5py.File(path) as file:
        blocks = [file["df"][name][:] for name in ("axis1", "block0_values", "block1_values")]
        return numpy.rec.fromarrays(
            blocks, [("", block.dtype, block.shape[1:]) for block in blocks], len(blocks[0])
        )


def pandas_frame(bench: Bench) -> Job:
    source = convention_inputs.frame(bench, 1_500_000)
    peers = bench.python_peers("h5py", frame_with_h5py, source, fastest=True)
    return Job(source, ["df.bin"], peers)


def columns_with_h5py(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        return numpy.rec.fromarrays([column[:] for column in file["events"].values()])


def column_group(bench: Bench) -> Job:
    def generate(path: Path, _: Bench) -> None:
        events = sweep_inputs.values(sweep_inputs.EVENT, (bench.scaled(4_000_000),))
        with h5py.File(path, "w") as file:
            for name, _type in sweep_inputs.EVENT:
                file.create_dataset(f"events/{name}", data=events[name], **sweep_inputs.GZIP)

    source = bench.input("sweep-column-group.h5", generate)
    peers = bench.python_peers("h5py", columns_with_h5py, source, fastest=True)
    return Job(source, ["events.bin"], peers)


declare("netcdf", "netCDF, packed and masked, gzip", CONVENTIONS, netcdf)
declare("matlab", "MATLAB, 4000 × 4000, gzip, in C order", CONVENTIONS, matlab)
declare("anndata_rows", "AnnData, 2,000 rows of sparse `X`", CONVENTIONS, anndata_rows)
declare("anndata_gene", "AnnData, one column of sparse `X`", CONVENTIONS, anndata_gene)
declare("anndata_obs", "AnnData, `obs.csv` of 100,000 cells", CONVENTIONS, anndata_obs)
declare("tenx", "10x, 2,000 columns, gzip", CONVENTIONS, tenx_columns)
declare("pandas", "pandas, a frame as records", CONVENTIONS, pandas_frame)
declare("column_group", "A group of gzip columns as records", CONVENTIONS, column_group)
