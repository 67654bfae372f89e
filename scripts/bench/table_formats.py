"""The embedding formats: how to write a table in each, and how its users would read the matrix.

ivecs, ibin and i8bin are left out, since they are read byte for byte as fvecs, fbin and u8bin are.
"""

import gzip
import json
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy

from .harness import Bench, Timer
from .readers import from_file

SEPARATORS = {".csv": ",", ".tsv": "\t", ".projector": "\t"}
FASTTEXT_MAGIC = 793712314


@dataclass(frozen=True)
class Table:
    keys: list[str]
    matrix: Any
    bench: Bench


def value_type(path: Path) -> str:
    return "u1" if path.suffix in (".bvecs", ".u8bin") else "f4"


def stored_values(path: Path, table: Table) -> Any:
    return table.matrix if value_type(path) == "f4" else (128 + 50 * table.matrix).astype("u1")


def write_text(path: Path, table: Table) -> None:
    first = 1 if path.suffix == ".projector" else 0
    with gzip.open(path, "wt", 6) if path.suffix == ".gz" else open(path, "w") as file:
        file.write("%d %d\n" % table.matrix.shape if ".vec" in path.suffixes else "")
        for key, vector in zip(table.keys, table.matrix.astype("f8").round(5).tolist()):
            fields = [key, *map(str, vector)][first:]
            file.write(SEPARATORS.get(path.suffix, " ").join(fields) + "\n")


def write_word2vec(path: Path, table: Table) -> None:
    rows = (b"%s %s\n" % (key.encode(), row.data) for key, row in zip(table.keys, table.matrix))
    path.write_bytes(b"%d %d\n" % table.matrix.shape + b"".join(rows))


def write_fasttext(path: Path, table: Table) -> None:
    """A skip-gram model with the default n-grams, of 3 to 6 characters, and a bucket a word."""
    rows, dimensions = table.matrix.shape
    with open(path, "wb") as file:
        file.write(struct.pack("<2i", FASTTEXT_MAGIC, 12))
        file.write(struct.pack("<12id", dimensions, 5, 5, 1, 5, 1, 2, 2, rows, 3, 6, 100, 1e-4))
        file.write(struct.pack("<3i2q", rows, rows, 0, 10 * rows, -1))
        file.writelines(key.encode() + struct.pack("<xqb", 10, 0) for key in table.keys)
        for matrix in numpy.vstack([table.matrix, table.matrix[::-1]]), table.matrix:
            file.write(struct.pack("<x2q", *matrix.shape) + matrix.tobytes())


def write_npy(path: Path, table: Table) -> None:
    numpy.save(path, table.matrix)


def write_vecs(path: Path, table: Table) -> None:
    count = struct.pack("<i", table.matrix.shape[1])
    path.write_bytes(b"".join(count + row.tobytes() for row in stored_values(path, table)))


def write_diskann(path: Path, table: Table) -> None:
    path.write_bytes(struct.pack("<2i", *table.matrix.shape) + stored_values(path, table).tobytes())


def write_tensors(path: Path, **tensors: Any) -> None:
    header, data = {}, b""
    for name, array in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        dtype = f"{array.dtype.kind.upper()}32"
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode().ljust(256)
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def write_safetensors(path: Path, table: Table) -> None:
    write_tensors(path, vectors=table.matrix)


def write_model2vec(folder: Path, table: Table) -> None:
    rows, random = len(table.keys), Bench.random(3)
    folder.mkdir()
    write_tensors(
        folder / "model.safetensors",
        embeddings=table.matrix,
        mapping=random.integers(rows, size=rows, dtype="i4"),
        weights=random.random(rows, "f4"),
    )
    vocabulary = {key: row for row, key in enumerate(table.keys)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))


def write_hdf5(path: Path, table: Table) -> None:
    with h5py.File(path, "w") as file:
        file["train"] = table.matrix


def write_packed(path: Path, table: Table) -> None:
    source = path.with_suffix(".bin")
    write_word2vec(source, table)
    subprocess.run([table.bench.slabfs, "pack", source, path], check=True)


def load_word2vec(timer: Timer, path: Path) -> object:
    from gensim.models import KeyedVectors

    with timer:
        return KeyedVectors.load_word2vec_format(
            str(path), binary=path.suffix == ".bin", no_header=path.suffix == ".txt"
        ).vectors


def load_fasttext(timer: Timer, path: Path) -> None:
    """Nothing to compare: gensim divides each sum, where fastText multiplies by the reciprocal."""
    from gensim.models.fasttext import load_facebook_vectors

    with timer:
        load_facebook_vectors(str(path))


def load_columns(timer: Timer, path: Path) -> object:
    """Faster than pandas.read_csv."""
    separator = SEPARATORS[path.suffix]
    keys = [] if path.suffix == ".projector" else [("key", "O")]
    with timer, open(path) as file:
        dimensions = file.readline().count(separator) + 1 - len(keys)
        row = numpy.dtype([*keys, ("vector", "f4", dimensions)])
        return numpy.loadtxt(path, row, delimiter=separator, comments=None)["vector"]


def load_npy(timer: Timer, path: Path) -> object:
    with timer:
        return numpy.load(path)


def load_vecs(timer: Timer, path: Path) -> object:
    with timer:
        stored = from_file(path).view(value_type(path))
        skipped, dimensions = 4 // stored.itemsize, int(stored[:4].view("i4")[0])
        return numpy.ascontiguousarray(stored.reshape(-1, skipped + dimensions)[:, skipped:])


def load_diskann(timer: Timer, path: Path) -> object:
    with timer:
        return from_file(path, 8).view(value_type(path))


def read_tensors(path: Path) -> Any:
    """All of them, back to back."""
    with open(path, "rb") as file:
        return numpy.fromfile(file, "f4", offset=struct.unpack("<Q", file.read(8))[0])


def load_safetensors(timer: Timer, path: Path) -> object:
    with timer:
        return read_tensors(path)


def load_model2vec(timer: Timer, path: Path) -> object:
    with timer:
        rows = len(json.loads(path.with_name("tokenizer.json").read_bytes())["model"]["vocab"])
        embeddings, mapping, weights = numpy.split(read_tensors(path), [-2 * rows, -rows])
        vectors = embeddings.reshape(rows, -1).take(mapping.view("i4"), axis=0)
        vectors *= weights[:, None]
        return vectors


def load_hdf5(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        return file["vectors" if path.suffix == ".packed" else "train"][:]


@dataclass(frozen=True)
class Format:
    about: str
    write: Callable[[Path, Table], None]
    package: str
    load: Callable[[Timer, Path], object]
    member: str = ""  # the source, where `write` makes a folder
    options: tuple[str, ...] = ()


# By the extension of the input.
FORMATS = {
    "txt": Format("GloVe text", write_text, "gensim", load_word2vec),
    "vec": Format("word2vec text", write_text, "gensim", load_word2vec),
    "vec.gz": Format("word2vec text in gzip", write_text, "gensim", load_word2vec),
    "bin": Format("word2vec binary", write_word2vec, "gensim", load_word2vec),
    "fasttext": Format("fastText binary", write_fasttext, "gensim", load_fasttext),
    "csv": Format("CSV", write_text, "numpy", load_columns),
    "tsv": Format("TSV", write_text, "numpy", load_columns),
    "projector": Format("projector TSV", write_text, "numpy", load_columns),
    "npy": Format("npy", write_npy, "numpy", load_npy),
    "fvecs": Format("fvecs", write_vecs, "numpy", load_vecs),
    "bvecs": Format("bvecs", write_vecs, "numpy", load_vecs),
    "fbin": Format("DiskANN fbin", write_diskann, "numpy", load_diskann),
    "u8bin": Format("DiskANN u8bin", write_diskann, "numpy", load_diskann),
    "safetensors": Format("safetensors", write_safetensors, "numpy", load_safetensors),
    "model2vec": Format("Model2Vec", write_model2vec, "numpy", load_model2vec, "model.safetensors"),
    "h5": Format("HDF5 table", write_hdf5, "h5py", load_hdf5, options=("--vectors", "train")),
    "packed": Format("packed", write_packed, "h5py", load_hdf5),
}
