"""Timed ways to read a whole file or dataset, which several modules share."""

import mmap
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy

from .harness import Sample, Timer, digest_file


def read_h5py(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        return file["data"][:]


def load(timer: Timer, path: Path) -> object:
    with timer:
        return numpy.load(path)


def from_file(path: Path, offset: int = 0, size: int | None = None) -> Any:
    """numpy.fromfile, with each byte as far into its page as it is in the file.

    AMD's Zen 3 copies several times slower to just past the source's place in its page. That is
    where numpy.fromfile puts a file without a header, whereas numpy.load is not affected.
    """
    size = path.stat().st_size - offset if size is None else size
    room = numpy.empty(size + mmap.PAGESIZE, "u1")
    start = (offset - room.ctypes.data) % mmap.PAGESIZE
    with open(path, "rb") as file:
        file.seek(offset)
        return room[start:start + file.readinto(room[start:start + size].data)]


def from_files(timer: Timer, *paths: Path) -> object:
    with timer:
        return [from_file(path) for path in paths]


def read_bytes(timer: Timer, *paths: Path) -> object:
    with timer:
        return [path.read_bytes() for path in paths]


def with_dd(block: str, path: Path) -> Sample:
    command = ["dd", f"if={path}", "of=/dev/null", f"bs={block}", "status=none"]
    timer = Timer()
    with timer:
        subprocess.run(command, check=True)
    return Sample(timer.seconds, digest_file(path))  # the page cache holds just what dd was given
