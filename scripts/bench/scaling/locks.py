"""Runs a command under lock_times.c, and names the locks that it held longest."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..harness import Bench


@dataclass(frozen=True)
class Lock:
    name: str  # of the function that first took it
    seconds: float
    taken: int
    contended: int


def read_lock(program: str, offset: str, nanoseconds: str, taken: str, contended: str) -> Lock:
    function = subprocess.check_output(["addr2line", "-f", "-e", program, offset], text=True)
    name = function.split()[0].replace("??", Path(program).name)
    return Lock(name, int(nanoseconds) / 1e9, int(taken), int(contended))


def measure(bench: Bench, command: list[str | Path], most: int) -> list[Lock]:
    times = bench.scratch / "lock-times"
    times.unlink(missing_ok=True)
    preload = {"LD_PRELOAD": str(bench.program("lock_times.so")), "LOCK_TIMES": str(times)}
    subprocess.run(command, stdout=subprocess.DEVNULL, env=os.environ | preload, check=True)
    lines = [line.rsplit(maxsplit=4) for line in times.read_text().splitlines()]
    lines.sort(key=lambda fields: -int(fields[2]))
    return [read_lock(*fields) for fields in lines[:most]]
