"""Timed ways to read a whole file or dataset, which several modules share."""

import subprocess
from pathlib import Path

import h5py
import numpy

from .harness import Sample, Timer, digest_file


def read_h5py(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        return file["data"][:]


def load(timer: Timer, path: Path) -> object:
    with timer:
        return numpy.load(path)


def from_files(timer: Timer, *paths: Path) -> object:
    """What numpy.load does once it has read a header."""
    with timer:
        return [numpy.fromfile(path, "u1") for path in paths]


def read_bytes(timer: Timer, *paths: Path) -> object:
    with timer:
        return [path.read_bytes() for path in paths]


def with_dd(block: str, path: Path) -> Sample:
    command = ["dd", f"if={path}", "of=/dev/null", f"bs={block}", "status=none"]
    timer = Timer()
    with timer:
        subprocess.run(command, check=True)
    return Sample(timer.seconds, digest_file(path))  # the page cache holds just what dd was given
