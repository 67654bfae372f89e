"""Numbers as text: a whole matrix as CSV, and the last line of a huge one."""

import subprocess
from pathlib import Path

import h5py
import numpy

from . import measurements
from .harness import Bench, Contest, Peer, Sample, Timer, digest, row

CSV_ROWS = 32768  # 32 Mi values


def write_noise(path: Path, bench: Bench) -> None:
    """Values that need all their digits, which is the most work for slabfs."""
    shape = (bench.scaled(CSV_ROWS), measurements.COLUMNS)
    with h5py.File(path, "w") as file:
        file["data"] = bench.random().standard_normal(shape, "f4")


def noise(bench: Bench) -> Path:
    return bench.input("noise.h5", write_noise)


def savetxt(timer: Timer, source: Path) -> object:
    """Nine digits are the fewest that always read back, and quicker than NumPy's default."""
    with timer, h5py.File(source) as file:
        values = file["data"][()]
        numpy.savetxt("/dev/null", values, fmt="%.9g", delimiter=",")
    return values


def piped(*command: str | Path) -> float:
    """The seconds that a command takes with another process reading its output."""
    timer = Timer()
    with timer, subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as sink:
        subprocess.run(command, stdout=sink.stdin, check=True)
    return timer.seconds


def parsed(*command: str | Path) -> str | None:
    """The two sides spell their digits differently, so the values are what is compared."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        return digest(numpy.loadtxt(process.stdout, "f4", delimiter=","))


@row("32 million floats as CSV, through the mount, measuring included", target=5)
def csv_mounted(bench: Bench) -> Contest:
    source = noise(bench)
    with bench.mount(source) as mount:
        values = parsed("cat", mount / "data.csv")

    def ours() -> Sample:
        with bench.mount(source) as mount:
            return Sample(bench.command("cat", mount / "data.csv", check=False).cost, values)

    return Contest(ours, bench.python_peers("h5py numpy", savetxt, source, once=True))


@row("32 million floats as CSV, with `slabfs cat` into a pipe", target=10)
def csv_streamed(bench: Bench) -> Contest:
    source = noise(bench)
    command = (bench.slabfs, "cat", source, "data.csv")
    values = parsed(*command)
    return Contest(
        lambda: Sample(piped(*command), values),
        bench.python_peers("h5py numpy", savetxt, source, once=True),
    )


@row("`tail -1` of the `.txt` of 5 GiB", target=0.5)
def tail(bench: Bench) -> Contest:
    small, large = measurements.small_and_huge(bench)

    def last_line(source: Path) -> Sample:
        with bench.mount(source) as mount, h5py.File(source) as file:
            cost = bench.command("tail", "-1", mount / "data.txt", check=False).cost
            line = subprocess.check_output(["tail", "-1", mount / "data.txt"])
            if not numpy.array_equal(numpy.array(line.split(), "f4"), file["data"][-1]):
                raise RuntimeError(f"the last line of {source.name} is not its last row")
        return Sample(cost, None)

    return Contest(lambda: last_line(large), [Peer("slabfs on 50 MiB", lambda: last_line(small))])
