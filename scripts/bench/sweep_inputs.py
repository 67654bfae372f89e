"""The seeded datasets of the sweep. Each is the dataset `data` of a file of its own."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy
from numpy.typing import NDArray

from .harness import Bench, Timer, interpreter

GZIP = {"compression": "gzip", "compression_opts": 2, "shuffle": True}
EVENT = [("time", "<f8"), ("energy", "<f4"), ("channel", "<u2"), ("flag", "u1"), ("name", "S9")]


def values(dtype: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """A wave under noise, in any type."""
    if dtype == "string":
        return numpy.char.mod("cell-%d", values("i4", shape)).astype(object)
    count, dtype = math.prod(shape), numpy.dtype(dtype)
    if dtype.names:
        records = numpy.empty(shape, dtype)
        for name in dtype.names:
            records[name] = values(dtype[name], shape)
        return records
    wave = numpy.sin(numpy.arange(count, dtype="f4") / 70)
    wave += 0.1 * Bench.random(count).standard_normal(count, "f4")
    levels = numpy.rint(wave * 60 + 120 if dtype.itemsize == 1 else wave * 3000)
    scaled: NDArray[Any] = levels / 8 if dtype.kind == "f" else levels.astype("i4")
    return scaled.astype(dtype).reshape(shape)


def fill(timer: Timer, path: Path, dtype: Any, shape: tuple[int, ...], storage: Any) -> None:
    if "plugin" in storage:
        import hdf5plugin

        storage = {**storage, **getattr(hdf5plugin, storage["plugin"])()}
        del storage["plugin"]
    stored = h5py.string_dtype() if dtype == "string" else dtype
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=values(dtype, shape), dtype=stored, **storage)


def write_plain(path: Path, dtype: Any, shape: tuple[int, ...], storage: Any) -> None:
    python = interpreter.available()["conda-forge" if "plugin" in storage else "Debian"]
    interpreter.measure(python, "", fill, path, dtype, shape, storage)


def write_mostly_unwritten(path: Path, dtype: Any, shape: tuple[int, ...], storage: Any) -> None:
    with h5py.File(path, "w") as file:
        data = file.create_dataset("data", shape, dtype, fillvalue=-1, **storage)
        for first in range(0, shape[0] - 64, 2048):
            data[first:first + 64] = values(dtype, (64, shape[1]))


def write_virtual(path: Path, dtype: Any, shape: tuple[int, ...], storage: Any) -> None:
    """Sixteen modules of a detector, each in a dataset of its own."""
    layout = h5py.VirtualLayout(shape, dtype)
    width = shape[1] // 16
    with h5py.File(path, "w") as file:
        for first in range(0, shape[1], width):
            module = values(dtype, (shape[0], width, *shape[2:]))
            file.create_dataset(f"module{first}", data=module, **storage)
            layout[:, first:first + width] = h5py.VirtualSource(
                ".", f"module{first}", module.shape
            )
        file.create_virtual_dataset("data", layout)


def write_nbit(path: Path, dtype: Any, shape: tuple[int, ...], storage: Any) -> None:
    """Fourteen bits of each sixteen, as a converter gives them."""
    narrow = h5py.h5t.py_create(numpy.dtype(dtype)).copy()
    narrow.set_precision(14)
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk(storage["chunks"])
    creation.set_filter(h5py.h5z.FILTER_NBIT)
    with h5py.File(path, "w") as file:
        data = h5py.h5d.create(file.id, b"data", narrow, h5py.h5s.create_simple(shape), creation)
        h5py.Dataset(data)[...] = values(dtype, shape)


def write_external(path: Path, dtype: Any, shape: tuple[int, ...], storage: Any) -> None:
    """The values are an input of their own."""
    with h5py.File(path, "w") as file:
        file.create_dataset("data", shape, dtype, **storage)


@dataclass(frozen=True)
class Dataset:
    about: str
    dtype: Any
    shape: tuple[int, ...]
    storage: dict[str, Any] = field(default_factory=dict)
    write: Callable[[Path, Any, tuple[int, ...], Any], None] = write_plain

    @property
    def is_compressed(self) -> bool:
        compressors = {"compression", "plugin", "scaleoffset"}
        return self.write is write_nbit or not compressors.isdisjoint(self.storage)

    @property
    def packages(self) -> str:
        return "h5py hdf5plugin" if "plugin" in self.storage else "h5py"


def filtered(about: str, **storage: Any) -> Dataset:
    return Dataset(about, "i2", (256, 512, 512), {"chunks": (1, 512, 512), **storage})


DATASETS = {
    "uint8": Dataset("uint8, rank 4, gzip", "u1", (180, 480, 512, 3), GZIP),
    "int16": Dataset("int16, rank 5, gzip", "i2", (20, 6, 35, 120, 130), GZIP),
    "float64": Dataset("float64, rank 1, gzip", "f8", (16_000_000,), GZIP),
    "matrix": Dataset("float32, rank 2, gzip", "f4", (32768, 1024), {**GZIP, "chunks": (64, 1024)}),
    "contiguous": Dataset("float32, contiguous", "f4", (32768, 1024)),
    "big_endian": Dataset("big-endian float64, contiguous", ">f8", (16000, 1000)),
    "compound": Dataset("compound, gzip", EVENT, (4_000_000,), GZIP),
    "strings": Dataset("variable-length strings", "string", (1_000_000,)),
    "chars": Dataset("fixed-length strings, gzip", "S12", (4_000_000,), GZIP),
    "kibibyte": Dataset("1 KiB", "f4", (256,)),
    "mebibyte": Dataset("1 MiB, gzip", "f4", (512, 512), GZIP),
    "text": Dataset("4 million floats, gzip", "f4", (40_000, 100), GZIP),
    "picture": Dataset("2048 × 2048 RGB, gzip", "u1", (2048, 2048, 3), GZIP),
    "tiny_chunks": Dataset(
        "400-byte chunks, gzip", "f4", (8000, 1000), {**GZIP, "chunks": (10, 10)}
    ),
    "huge_chunks": Dataset(
        "64 MiB chunks, gzip", "f4", (65536, 1024), {**GZIP, "chunks": (16384, 1024)}
    ),
    "columns": Dataset("column chunks, gzip", "f4", (32768, 1024), {**GZIP, "chunks": (32768, 1)}),
    "unwritten": Dataset(
        "mostly unwritten",
        "f4",
        (32768, 1024),
        {**GZIP, "chunks": (64, 64)},
        write_mostly_unwritten,
    ),
    "virtual": Dataset(
        "virtual, gzip", "i2", (256, 512, 512), {**GZIP, "chunks": (1, 32, 512)}, write_virtual
    ),
    "external": Dataset(
        "external storage", "f4", (32768, 1024), {"external": "sweep-external.raw"}, write_external
    ),
    "unfiltered": filtered("unfiltered chunks"),
    "fletcher32": filtered("fletcher32", fletcher32=True),
    "lzf": filtered("LZF", compression="lzf", shuffle=True),
    "szip": filtered("szip", compression="szip"),
    "scaleoffset": filtered("scale-offset", scaleoffset=0),
    "nbit": Dataset("n-bit", "i2", (128, 512, 512), {"chunks": (1, 512, 512)}, write_nbit),
    "zstd": filtered("zstd", plugin="Zstd"),
    "lz4": filtered("LZ4", plugin="LZ4", shuffle=True),
    "blosc": filtered("Blosc", plugin="Blosc"),
    "bitshuffle": filtered("bitshuffle", plugin="Bitshuffle"),
    "bzip2": Dataset("bzip2", "i2", (32, 512, 512), {"chunks": (1, 512, 512), "plugin": "BZip2"}),
}


def source(bench: Bench, name: str, times: int = 1) -> Path:
    """With `times` as many rows."""
    dataset = DATASETS[name]
    shortest = dataset.storage.get("chunks", (1,))[0]
    shape = (max(shortest, bench.scaled(times * dataset.shape[0])), *dataset.shape[1:])
    if external := dataset.storage.get("external"):
        bench.input(external, lambda path, _: values(dataset.dtype, shape).tofile(path))
    return bench.input(
        f"sweep-{name}.h5" if times == 1 else f"sweep-{name}-times-{times}.h5",
        lambda path, _: dataset.write(path, dataset.dtype, shape, dataset.storage),
    )
