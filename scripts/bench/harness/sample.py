"""One measurement, and the fingerprint of the bytes that the measured work returned."""

import hashlib
import io
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy


class Unavailable(Exception):
    """A row needs something that is not installed, and is skipped."""


@dataclass(frozen=True)
class Sample:
    cost: float  # in the row's unit; less is better
    digest: str | None  # None where the work returns nothing to compare


class Timer:
    """Adds up the time spent inside `with timer:` blocks."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.perf_counter()

    def __exit__(self, *exception: object) -> None:
        self.seconds += time.perf_counter()


def digest(value: object) -> str | None:
    """Fingerprints bytes, text, an array in C order, or a list of these back to back."""
    if value is None:
        return None
    state = hashlib.sha1()
    for part in value if isinstance(value, list) else [value]:
        if isinstance(part, str):
            state.update(part.encode())
        elif isinstance(part, bytes):
            state.update(part)
        else:
            state.update(numpy.ascontiguousarray(part).reshape(-1).view(numpy.uint8).data)
    return state.hexdigest()


def digest_file(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def digest_output(command: Sequence[str | Path]) -> str:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert isinstance(process.stdout, io.BufferedReader)
        fingerprint = hashlib.file_digest(process.stdout, "sha1").hexdigest()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return fingerprint
