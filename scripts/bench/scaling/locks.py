"""Runs a command under lock_times.c, and watches how many of its threads want a core."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from ..harness import Bench, machine

POLL_SECONDS = 0.02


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


def runnable_threads(process: "subprocess.Popen[bytes]") -> float:
    """The mean number that were running or waiting for a core, until the process ended."""
    nanoseconds: dict[Path, int] = {}
    start = time.perf_counter()
    while process.poll() is None:
        time.sleep(POLL_SECONDS)
        for path, text in machine.read_tree(process.pid, "task/*/schedstat").items():
            nanoseconds[path] = sum(map(int, text.split()[:2]))
    return sum(nanoseconds.values()) / 1e9 / (time.perf_counter() - start)


def measure(bench: Bench, command: list[str | Path], most: int) -> tuple[list[Lock], float]:
    """The locks that were held longest, and the mean number of runnable threads."""
    times = bench.scratch / "lock-times"
    times.unlink(missing_ok=True)
    preload = {"LD_PRELOAD": str(bench.program("lock_times.so")), "LOCK_TIMES": str(times)}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | preload) as process:
        runnable = runnable_threads(process)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    lines = [line.rsplit(maxsplit=4) for line in times.read_text().splitlines()]
    lines.sort(key=lambda fields: -int(fields[2]))
    return [read_lock(*fields) for fields in lines[:most]], runnable
