"""Inputs that several modules share: float32 matrices that compress as measurements do."""

import itertools
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy

from .harness import Bench

COLUMNS = 1024
ROWS = 131072  # 512 MiB
HUGE_ROWS = 10 * ROWS  # 5 GiB
BAND = 2048
ZSTD = 32015  # the registered number of the filter


def write(path: Path, rows: int, **storage: Any) -> None:
    """Writes the dataset `data`: a slow wave under noise, as a 16-bit converter would give it."""
    random = Bench.random()
    wave = 2000 * numpy.sin(numpy.arange(COLUMNS, dtype="f4") / 40)
    with h5py.File(path, "w") as file:
        data = file.create_dataset("data", (rows, COLUMNS), "f4", **storage)
        for first in range(0, rows, BAND):
            noise = random.standard_normal((min(BAND, rows - first), COLUMNS), "f4")
            data[first:first + BAND] = numpy.rint(wave + 300 * noise) / 16


def gzip_rows(bench: Bench, rows: int = ROWS) -> Path:
    """With gzip and shuffle, in chunks of 256 whole rows."""
    rows = bench.scaled(rows)
    storage = {"chunks": (min(rows, 256), COLUMNS), "compression": "gzip", "shuffle": True}
    return bench.input(f"gzip-{rows}-rows.h5", lambda path, _: write(path, rows, **storage))


def matrix(bench: Bench, name: str, **storage: Any) -> Path:
    return bench.input(f"{name}.h5", lambda path, _: write(path, bench.scaled(ROWS), **storage))


def gzip_automatic(bench: Bench) -> Path:
    """In the chunks that h5py picks, which cut across the rows."""
    return matrix(bench, "gzip-automatic", compression="gzip", shuffle=True)


def tiny_chunks(bench: Bench) -> Path:
    return matrix(bench, "tiny-chunks", chunks=(1, COLUMNS))


def contiguous(bench: Bench) -> Path:
    return matrix(bench, "contiguous")


def copy_chunks(path: Path, rows: int, chunks: list[bytes], **storage: Any) -> None:
    """Writes `data` from encoded chunks of 256 rows, repeating them as often as needed."""
    with h5py.File(path, "w") as file:
        data = file.create_dataset("data", (rows, COLUMNS), "f4", chunks=(256, COLUMNS), **storage)
        for first, chunk in zip(range(0, rows, 256), itertools.cycle(chunks)):
            data.id.write_direct_chunk((first, 0), chunk)


def zstd_rows(bench: Bench) -> Path:
    """With shuffle. Debian has no zstd filter, so the chunks are encoded by the zstd program."""

    def generate(path: Path, _: Bench) -> None:
        rows = -(-bench.scaled(ROWS) // 256) * 256
        write(path, rows, chunks=(256, COLUMNS), shuffle=True)
        chunks = [
            subprocess.check_output(["zstd", "-3", f"--stream-size={len(chunk)}", "--no-check"],
                                    input=chunk)
            for chunk in stored_chunks(path)
        ]
        copy_chunks(path, rows, chunks, shuffle=True, compression=ZSTD, allow_unknown_filter=True)

    return bench.input("zstd-rows.h5", generate)


def stored_chunks(path: Path) -> list[bytes]:
    with h5py.File(path) as file:
        data = file["data"]
        return [data.id.read_direct_chunk((first, 0))[1] for first in range(0, len(data), 256)]


def gzip_repeated(bench: Bench, rows: int) -> Path:
    """As gzip_rows, but quick to make at any size."""

    def generate(path: Path, _: Bench) -> None:
        chunks = stored_chunks(gzip_rows(bench))
        copy_chunks(path, bench.scaled(rows), chunks, compression="gzip", shuffle=True)

    return bench.input(f"gzip-repeated-{rows}.h5", generate)


def small_and_huge(bench: Bench) -> tuple[Path, Path]:
    """50 MiB and 5 GiB, alike but for their size."""
    return gzip_repeated(bench, HUGE_ROWS // 100), gzip_repeated(bench, HUGE_ROWS)
