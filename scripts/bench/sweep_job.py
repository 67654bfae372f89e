"""How the sweep turns a job into rows: one through a mount, and one through `slabfs cat`."""

import functools
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import readers
from .harness import Bench, Contest, Peer, Sample, Timer, digest
from .harness.contest import ROWS, Row

COMPRESSED = "Compressed HDF5"
UNCOMPRESSED = "Uncompressed HDF5"
VIEWS = "Views"
CONVENTIONS = "Conventions"
GENSIM_TABLES = "Tables that gensim reads"
OTHER_TABLES = "Other tables"


@dataclass(frozen=True)
class Job:
    """Files to read from a source, and the peers that produce the same."""

    source: Path
    names: Sequence[str]
    peers: list[Peer]
    # Times the reading of their paths in a mount.
    read: Callable[..., Sample] = functools.partial(Bench.python, readers.from_files)
    # From the files' bytes to what the peers return, where that is not the same bytes.
    parse: Callable[[bytes], object] | None = None
    # Whether mounting does part of the work, as it indexes a table, and so is timed.
    times_mounting: bool = False
    options: Sequence[str] = ()


@functools.cache
def parsed_digests(
    parse: Callable[[bytes], object], *command: str | Path
) -> tuple[str | None, str | None]:
    output = subprocess.check_output(command)
    return digest(output), digest(parse(output))


def comparable(bench: Bench, job: Job, sample: Sample) -> Sample:
    """Trades the fingerprint of the bytes for that of their values, which are parsed only once."""
    if not job.parse:
        return sample
    command = (bench.slabfs, "cat", *job.options, job.source, *job.names)
    of_bytes, of_values = parsed_digests(job.parse, *command)
    return Sample(sample.cost, of_values) if sample.digest == of_bytes else sample


def through_mount(bench: Bench, job: Job) -> Contest:
    """The idle daemon serves as many files and bytes, to the same reader."""
    sizes: list[int] = []

    def read(paths: list[Path], mounting: Timer) -> Sample:
        sample = job.read(*paths)
        return Sample(sample.cost + job.times_mounting * mounting.seconds, sample.digest)

    def ours() -> Sample:
        bench.clear_cache()
        mounting = Timer()
        with bench.mount(job.source, *job.options, timer=mounting) as mount:
            sample = read([mount / name for name in job.names], mounting)
            sizes[:] = [(mount / name).stat().st_size for name in job.names]
        return comparable(bench, job, sample)

    def limit() -> Sample:
        mounting = Timer()
        with bench.idle_mount(sum(sizes) // len(sizes), mounting) as mount:
            return read([mount / str(number) for number in range(len(sizes))], mounting)

    return Contest(ours, job.peers, limit=limit)


def through_cat(bench: Bench, job: Job) -> Contest:
    cat = bench.cat(*job.options, job.source, *job.names)
    # Opening a table is work, so its start is that of the bare program.
    startup = bench.cat("--help") if job.times_mounting else bench.cat(job.source, ".slabfs/help")
    return Contest(lambda: comparable(bench, job, cat()), job.peers, startup=startup)


def declare(
    name: str, work: str, family: str, job: Callable[..., Job], *arguments: object, cat: bool = True
) -> None:
    """Declares sweep.NAME_mount and sweep.NAME_cat, which do job(bench, *arguments)."""

    def add(suffix: str, interface: str, through: Callable[[Bench, Job], Contest]) -> None:
        def prepare(bench: Bench) -> Contest:
            return through(bench, job(bench, *arguments))

        title = f"{work}: {interface}"
        ROWS.append(Row(f"sweep.{name}_{suffix}", title, 1, "s", prepare, family, job=name))

    add("mount", "mount", through_mount)
    if cat:
        add("cat", "`slabfs cat`", through_cat)
