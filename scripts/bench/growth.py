"""Ten times the input: at most twelve times the time, and no more memory but cache and indexes."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from . import convention_inputs, measurements, sweep_inputs, table_inputs
from .harness import Bench, Contest, Peer, Sample, Timer, machine, row

CACHE_MEBIBYTES = 16  # little, so that the smaller input fills it and growth cannot hide in it
SMALL_CACHE = ("--cache-size", f"{CACHE_MEBIBYTES}M")


@dataclass(frozen=True)
class Growth:
    about: str
    source: Callable[[Bench, int], Path]  # so many times the smaller input
    file: str


def swept(dataset: str) -> Callable[[Bench, int], Path]:
    return lambda bench, times: sweep_inputs.source(bench, dataset, times)


def sized(make: Callable[[Bench, int], Path], smaller: int) -> Callable[[Bench, int], Path]:
    return lambda bench, times: make(bench, times * smaller)


GROWTHS = {
    "bytes": Growth("5 GiB of gzip", sized(measurements.gzip_repeated, measurements.ROWS), "data"),
    "chunks": Growth("800,000 chunks", swept("tiny_chunks"), "data"),
    "strings": Growth("10 million strings", swept("strings"), "data"),
    "text": Growth("40 million floats as CSV", swept("text"), "data.csv"),
    "sparse": Growth(
        "A column of 50 million sparse entries", sized(convention_inputs.sparse, 50_000), "X@:,7"
    ),
    "columns": Growth(
        "A whole CSC matrix of 8 GB", sized(convention_inputs.tenx, 10_000), "matrix.bin"
    ),
    "table": Growth("A text table of 400,000 rows", sized(table_inputs.text, 40_000), "vectors"),
}

# Does the job on one source, and gives its cost.
Cost = Callable[[Bench, Path, str], float]


def seconds_of_mount(bench: Bench, source: Path, file: str) -> float:
    """The reader drops its pages, or the larger input would time a virtual machine's new memory."""
    timer = Timer()
    with bench.mount(source, timer=timer) as mount:
        command = ["dd", f"if={mount / file}", "bs=1M", "iflag=nocache", "status=none"]
        return timer.seconds + bench.command(*command, check=False).cost


def seconds_of_cat(bench: Bench, source: Path, file: str) -> float:
    return bench.command(bench.slabfs, "cat", source, file, check=False).cost


def peak_during(command: list[str | Path], daemon: int | None = None) -> float:
    """Of the daemon, or else of the command. It is watched, since processes end with their work."""
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, machine.peak_mebibytes(daemon or process.pid))
            time.sleep(0.002)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def memory_of_mount(bench: Bench, source: Path, file: str) -> float:
    with bench.mount(source, *SMALL_CACHE) as mount:
        return peak_during(["cat", mount / file], bench.daemon(mount))


def memory_of_cat(bench: Bench, source: Path, file: str) -> float:
    return peak_during([bench.slabfs, "cat", *SMALL_CACHE, source, file])


def sides(growth: Growth, cost: Cost, bench: Bench) -> list[Callable[[], float]]:
    """For the larger input and the smaller, with no index cached."""

    def afresh(source: Path) -> float:
        bench.clear_cache()
        return cost(bench, source, growth.file)

    return [partial(afresh, growth.source(bench, times)) for times in (10, 1)]


def of_time(growth: Growth, cost: Cost, bench: Bench) -> Contest:
    larger, smaller = sides(growth, cost, bench)
    allowed = Peer("12 times a tenth of it", lambda: Sample(12 * smaller(), None))
    return Contest(lambda: Sample(larger(), None), [allowed])


def of_memory(growth: Growth, cost: Cost, bench: Bench) -> Contest:
    """Each side runs once, since the least of several peaks would be no peak."""
    larger, smaller = sides(growth, cost, bench)

    def allowed() -> Sample:
        indexes = bench.cached_bytes() / 2**20  # those of the larger input, which has just run
        return Sample(smaller() + CACHE_MEBIBYTES + indexes, None)

    peer = Peer("a tenth of it, the cache and the indexes", cache(allowed))
    return Contest(cache(lambda: Sample(larger(), None)), [peer])


def declare_rows() -> None:
    for name, growth in GROWTHS.items():
        for key, interface, seconds, memory in [
            ("mount", "mount", seconds_of_mount, memory_of_mount),
            ("cat", "`slabfs cat`", seconds_of_cat, memory_of_cat),
        ]:
            work = f"{growth.about}: {interface}"
            row(work, 1, name=f"{name}_{key}_time")(partial(of_time, growth, seconds))
            row(f"{work}, peak memory of all processes", 1, "MiB", f"{name}_{key}_memory")(
                partial(of_memory, growth, memory)
            )


declare_rows()
