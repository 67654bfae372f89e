"""Sources whose cost is in their number of parts: datasets, strings and files."""

import os
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy

from .harness import Bench, Contest, Peer, Sample, Timer, digest_file, row
from .harness.sample import digest

DATASETS = 100_000
STRINGS = 5_000_000
FILES = 5_000
VALUES = 16  # in each small dataset


def write_group(path: Path, bench: Bench) -> None:
    values = bench.random().random((bench.scaled(DATASETS), VALUES), numpy.float32)
    with h5py.File(path, "w") as file:
        group = file.create_group("samples")
        for number, sample in enumerate(values):
            group[f"d{number:06}"] = sample


def write_strings(path: Path, bench: Bench) -> None:
    numbers = bench.random().integers(10**12, size=bench.scaled(STRINGS)).tolist()
    words = [f"read-{number >> number % 32}" for number in numbers]
    with h5py.File(path, "w") as file:
        file.create_dataset("words", data=words, dtype=h5py.string_dtype())


def write_files(path: Path, bench: Bench) -> None:
    path.mkdir()
    for number, sample in enumerate(bench.random().random((bench.scaled(FILES), VALUES))):
        with h5py.File(path / f"run{number:04}.h5", "w") as file:
            file["data"] = sample
            file["time"] = number


def read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def names_in(listing: Path, column: int) -> str | None:
    lines = listing.read_text().splitlines()
    return digest([line.split()[column] for line in lines if not line.startswith("total")])


@row("`ls -l` of a fresh group of 100,000 datasets", target=2)
def list_group(bench: Bench) -> Contest:
    source = bench.input("many-datasets.h5", write_group)
    output = bench.scratch / "output"

    def ours() -> Sample:
        with bench.mount(source) as mount:
            return Sample(bench.command("ls", "-l", mount / "samples").cost, names_in(output, -1))

    def h5ls() -> Sample:
        return Sample(bench.command("h5ls", f"{source}/samples").cost, names_in(output, 0))

    return Contest(ours, [Peer(f"h5ls {bench.version(['h5ls', '--version'])}", h5ls)])


def read_members(timer: Timer, group: Path) -> object:
    with timer:
        return [read_file(f"{group}/{name}") for name in os.listdir(group)]


def read_members_h5py(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        group = file["samples"]
        return [group[name][()] for name in group]


def reading_contest(bench: Bench, passes: int) -> Contest:
    source = bench.input("many-datasets.h5", write_group)

    def ours() -> Sample:
        with bench.mount(source) as mount:
            return [bench.python(read_members, mount / "samples") for _ in range(passes)][-1]

    return Contest(ours, bench.python_peers("h5py", read_members_h5py, source, once=True))


@row("Reading each of 100,000 datasets, the first time", target=1)
def read_group(bench: Bench) -> Contest:
    return reading_contest(bench, passes=1)


@row("Reading each of 100,000 datasets, the second time", target=5)
def reread_group(bench: Bench) -> Contest:
    return reading_contest(bench, passes=2)


def join_strings_h5py(timer: Timer, path: Path) -> object:
    with timer, h5py.File(path) as file:
        return "\n".join(file["words"].asstr()[:]) + "\n"


@row("5 million variable-length strings to lines, measuring included", target=2)
def strings(bench: Bench) -> Contest:
    source = bench.input("many-strings.h5", write_strings)

    def ours() -> Sample:
        with bench.mount(source) as mount:
            sample = bench.command("cat", mount / "words", check=False)
            return Sample(sample.cost, digest_file(mount / "words"))

    return Contest(ours, bench.python_peers("h5py", join_strings_h5py, source))


def read_each_file(timer: Timer, directory: Path) -> object:
    with timer:
        return [read_file(f"{directory}/{name}/data") for name in sorted(os.listdir(directory))]


def read_each_file_h5py(timer: Timer, directory: Path) -> object:
    def read(name: str) -> object:
        with h5py.File(f"{directory}/{name}") as file:
            return file["data"][()]

    with timer:
        return [read(name) for name in sorted(os.listdir(directory))]


@row("One dataset from each of 5,000 files in a directory", target=1.5)
def each_file(bench: Bench) -> Contest:
    source = bench.input("many-files", write_files)
    ours = bench.in_mount(source, read_each_file, "")
    return Contest(ours, bench.python_peers("h5py", read_each_file_h5py, source))


def processes_of(mount: Path) -> list[Path]:
    """The /proc directories of the daemon and its workers."""
    daemon = int.from_bytes(os.getxattr(mount, "system.slabfs.pid"), "little")
    lists = Path(f"/proc/{daemon}/task").glob("*/children")
    workers = [worker for children in lists for worker in children.read_text().split()]
    return [Path(f"/proc/{process}") for process in [daemon, *workers]]


def resident_mebibytes(process: Path) -> float:
    return int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def flatness_contest(bench: Bench, gauge: Callable[[Path], float]) -> Contest:
    source = bench.input("many-files", write_files)
    names = sorted(os.listdir(source))

    def after(count: int) -> Sample:
        with bench.mount(source) as mount:
            for name in names[:count]:
                read_file(f"{mount}/{name}/data")
            return Sample(sum(map(gauge, processes_of(mount))), None)

    fifth = Peer("slabfs after a fifth of them", lambda: after(len(names) // 5))
    return Contest(lambda: after(len(names)), [fifth])


@row("Memory of all processes after those 5,000 files", target=0.8, unit="MiB")
def each_file_memory(bench: Bench) -> Contest:
    return flatness_contest(bench, resident_mebibytes)


@row("Descriptors of all processes after those 5,000 files", target=0.8, unit="descriptors")
def each_file_descriptors(bench: Bench) -> Contest:
    return flatness_contest(bench, lambda process: len(os.listdir(process / "fd")))
