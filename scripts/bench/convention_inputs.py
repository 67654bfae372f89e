"""Seeded files as netCDF, AnnData, 10x Genomics, pandas and MATLAB write them."""

from pathlib import Path
from typing import Any

import h5py
import numpy

from . import measurements
from .harness import Bench

CELLS = 500_000
GENES = 20_000
GENES_PER_CELL = 100


def packed(bench: Bench, rows: int) -> Path:
    """The variable `air`: int16 that decodes to 4 KiB of float32 a row."""
    rows, columns, band = bench.scaled(rows), measurements.COLUMNS, measurements.BAND

    def generate(path: Path, _: Bench) -> None:
        import netCDF4

        random = bench.random()
        wave = 2000 * numpy.sin(numpy.arange(columns) / 40)
        with netCDF4.Dataset(path, "w") as file:
            file.createDimension("time", rows)
            file.createDimension("place", columns)
            air = file.createVariable(
                "air", "i2", ("time", "place"), zlib=True, fill_value=-32767,
                chunksizes=(min(rows, 512), columns))
            air.setncatts({"scale_factor": 0.01, "add_offset": 273.15})
            air.set_auto_maskandscale(False)
            for first in range(0, rows, band):
                values = random.normal(wave, 300, (min(band, rows - first), columns)).astype("i2")
                values[:, ::97] = -32767
                air[first:first + len(values)] = values

    return bench.input(f"packed-{rows}-rows.nc", generate)


def counts(cells: int) -> Any:
    """A CSR matrix with a row for each cell."""
    import scipy.sparse

    random, spacing = Bench.random(), GENES // GENES_PER_CELL
    indices = random.integers(0, spacing, (cells, GENES_PER_CELL), "i4")
    indices += numpy.arange(0, GENES, spacing, dtype="i4")
    values = random.integers(1, 50, indices.size, "i1").astype("f4")
    starts = numpy.arange(cells + 1) * GENES_PER_CELL
    return scipy.sparse.csr_matrix((values, indices.ravel(), starts), (cells, GENES))


def sparse(bench: Bench, cells: int = CELLS) -> Path:
    """AnnData with nothing but `X`."""
    cells = bench.scaled(cells)

    def generate(path: Path, _: Bench) -> None:
        import anndata

        anndata.AnnData(counts(cells)).write_h5ad(path)

    return bench.input(f"sparse-{cells}-cells.h5ad", generate)


def tenx(bench: Bench, cells: int) -> Path:
    """The group `matrix`, with a column for each cell, compressed as Cell Ranger does."""
    cells = bench.scaled(cells)

    def generate(path: Path, _: Bench) -> None:
        matrix = counts(cells)
        members = {
            "barcodes": numpy.array(barcodes(cells), "S"),
            "data": matrix.data.astype("i4"),
            "indices": matrix.indices.astype("i8"),
            "indptr": matrix.indptr.astype("i8"),
            "shape": numpy.array([GENES, cells], "i4"),
        }
        with h5py.File(path, "w") as file:
            for name, values in members.items():
                chunks = (min(len(values), 80_000),)
                file.create_dataset(
                    f"matrix/{name}", data=values, chunks=chunks, compression=4, shuffle=True)

    return bench.input(f"10x-{cells}-cells.h5", generate)


def barcodes(count: int) -> list[str]:
    return [f"AAACCTGAGC{cell:08}-1" for cell in range(count)]


def cells(bench: Bench, count: int) -> Path:
    """AnnData with nothing but `obs`, of 20 columns."""
    count = bench.scaled(count)

    def generate(path: Path, _: Bench) -> None:
        import anndata
        import pandas

        random = bench.random()
        columns: dict[str, object] = {}
        for index in range(6):
            labels = [f"type {number}" for number in range(5 + 10 * index)]
            codes = random.integers(0, len(labels), count)
            columns[f"cluster{index}"] = pandas.Categorical.from_codes(codes, labels)
        for index in range(7):
            columns[f"count{index}"] = random.integers(0, 30000, count, "i4")
            columns[f"score{index}"] = random.random(count, "f4") + 1
        anndata.AnnData(obs=pandas.DataFrame(columns, barcodes(count))).write_h5ad(path)

    return bench.input(f"obs-{count}-cells.h5ad", generate)


def frame(bench: Bench, rows: int) -> Path:
    """The frame `df` in the fixed layout: eight columns of floats, then four of integers."""
    rows = bench.scaled(rows)

    def generate(path: Path, _: Bench) -> None:
        import pandas

        random = bench.random()
        floats: Any = {f"price{index}": random.random(rows) for index in range(8)}
        integers = {f"count{index}": random.integers(0, 30000, rows, "i4") for index in range(4)}
        pandas.DataFrame({**floats, **integers}).to_hdf(path, key="df")

    return bench.input(f"frame-{rows}-rows.h5", generate)


def matlab(bench: Bench, side: int) -> Path:
    """The square matrix `a` of doubles, in gzip chunks that cut across both rows and columns."""
    side = round(side * bench.scale**0.5)

    def generate(path: Path, _: Bench) -> None:
        random = bench.random()
        with h5py.File(path, "w", userblock_size=512) as file:
            matrix = file.create_dataset("a", (side, side), "f8", chunks=True, compression=3)
            matrix.attrs["MATLAB_class"] = numpy.bytes_("double")
            for first in range(0, side, 1024):
                values = random.normal(0, 300, (side, min(1024, side - first)))
                matrix[:, first:first + 1024] = numpy.rint(values) / 16
        with open(path, "r+b") as stream:
            stream.write(b"MATLAB 7.3 MAT-file")

    return bench.input(f"matrix-{side}.mat", generate)
