"""Small reads, where the cost of a request counts, and large files, where its size must not."""

import functools
import os
import time
from pathlib import Path

import h5py

from . import measurements
from .harness import Bench, Contest, Peer, Sample, Timer, digest, row
from .harness.machine import peak_mebibytes
from .measurements import HUGE_ROWS

ROW_BYTES = measurements.COLUMNS * 4
DISTINCT = 100_000


def rows_from_mount(timer: Timer, path: Path, rows: list[int]) -> object:
    with open(path, "rb", buffering=0) as file, timer:
        return [os.pread(file.fileno(), ROW_BYTES, index * ROW_BYTES) for index in rows]


def rows_from_h5py(timer: Timer, path: Path, rows: list[int]) -> object:
    with h5py.File(path) as file:
        data = file["data"]
        with timer:
            return [data[index] for index in rows]


@row("1,000 random rows of the gzip dataset", target=2)
def random_rows(bench: Bench) -> Contest:
    source = measurements.gzip_rows(bench)
    rows = bench.random().integers(bench.scaled(measurements.ROWS), size=1000).tolist()
    ours = bench.in_mount(source, rows_from_mount, "data", rows)
    return Contest(ours, bench.python_peers("h5py", rows_from_h5py, source, rows))


def read_file(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    data = os.read(descriptor, 1 << 12)
    os.close(descriptor)
    return data


def slices_from_mount(timer: Timer, dataset: Path, rows: list[int]) -> object:
    paths = [f"{dataset}@{index},:16" for index in rows]
    with timer:
        return [read_file(path) for path in paths]


def slices_from_h5py(timer: Timer, source: Path, rows: list[int]) -> object:
    def read(index: int) -> object:
        with h5py.File(source) as file:
            return file["data"][index, :16]

    with timer:
        return [read(index) for index in rows]


def open_read_close(bench: Bench, rows: list[int], reopen: bool = False) -> Contest:
    source = measurements.contiguous(bench)

    def ours() -> Sample:
        with bench.mount(source, *(["--idle-close", "0"] if reopen else [])) as mount:
            return bench.python(slices_from_mount, mount / "data", rows)

    return Contest(
        ours, bench.python_peers("h5py", slices_from_h5py, source, tuple(rows), once=True)
    )


def distinct_rows(bench: Bench) -> list[int]:
    rows: list[int] = bench.random().permutation(bench.scaled(measurements.ROWS)).tolist()
    return rows[:bench.scaled(DISTINCT)]


@row("Open, read and close one small slice, 20,000 times", target=20)
def same_slice(bench: Bench) -> Contest:
    return open_read_close(bench, [7] * bench.scaled(20_000))


@row("The same with 100,000 distinct slices", target=2)
def distinct_slices(bench: Bench) -> Contest:
    return open_read_close(bench, distinct_rows(bench))


@row("The same, with the source closed and reopened for each", target=2)
def distinct_reopened(bench: Bench) -> Contest:
    return open_read_close(bench, distinct_rows(bench), reopen=True)


def last_tenth(*options: str, bench: Bench) -> Contest:
    """Both tenths come from one pass, whose median times are compared."""
    source = measurements.contiguous(bench)
    first_tenths: list[float] = []

    def ours() -> Sample:
        with bench.mount(source, *options) as mount:
            times = []
            for index in distinct_rows(bench):
                start = time.perf_counter()
                read_file(f"{mount}/data@{index},:16")
                times.append(time.perf_counter() - start)
        tenth = len(times) // 10
        first_tenths.append(sum(times[:tenth]))
        return Sample(sum(times[-tenth:]), None)

    return Contest(ours, [Peer("the first tenth", lambda: Sample(first_tenths[-1], None))])


@row("The last tenth of the distinct slices", target=0.95)
def last_tenth_held(bench: Bench) -> Contest:
    return last_tenth(bench=bench)


@row("The same, with the source closed and reopened for each", target=0.95)
def last_tenth_reopened(bench: Bench) -> Contest:
    return last_tenth("--idle-close", "0", bench=bench)


@row("Mount, then the first 4 KiB of a 5 GiB compressed dataset", target=0.5)
def first_page(bench: Bench) -> Contest:
    def measure(source: Path) -> Sample:
        timer = Timer()
        with bench.mount(source, timer=timer) as mount, timer:
            page = read_file(f"{mount}/data")
        return Sample(timer.seconds, digest(page))

    small, huge = measurements.small_and_huge(bench)
    return Contest(lambda: measure(huge), [Peer("the same on 50 MiB", lambda: measure(small))])


@row("Peak memory of all processes: 2,000 random rows of 5 GiB, then all of it", 1, unit="MiB")
def peak_memory(bench: Bench) -> Contest:
    source = measurements.gzip_repeated(bench, HUGE_ROWS)
    rows = bench.random().integers(bench.scaled(HUGE_ROWS), size=2000).tolist()

    @functools.cache
    def ours() -> Sample:
        with bench.mount(source) as mount:
            rows_from_mount(Timer(), mount / "data", rows)
            bench.command("cat", mount / "data", check=False)
            return Sample(peak_mebibytes(bench.daemon(mount)), None)

    return Contest(ours, [Peer("`--cache-size` + 96 MiB", lambda: Sample(256 + 96, None))])
