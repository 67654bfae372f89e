"""Runs a command under perf, and tells by each sample's stack how many threads could share it."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..harness import Bench

HERTZ = 1000

PARALLEL = "Parallel"
ALONE = "Main thread"  # before, between and after the parallel steps
CONSUMING = "Consumer"
RECEIVING = "FUSE receiver"
ANSWERING = "FUSE answers"
WORKER = "Busiest libhdf5 worker"
READERS = "Readers"
UNMOUNTING = "Unmounting"  # no part of the job

# The innermost of these functions on a stack of slabfs says what the sample is part of.
PARTS = {
    "run_steps": PARALLEL,
    "run_a_task": PARALLEL,
    "consume_ready": CONSUMING,
    "receive": RECEIVING,
    "process": ANSWERING,
    "fuse_session_unmount": UNMOUNTING,
}


@dataclass(frozen=True)
class Tick:
    thread: str
    part: str
    function: str  # the innermost of slabfs's own, or else the program's name
    in_futex: bool


def part_of(names: list[str], before: str) -> str:
    """A stack that perf could not follow is taken to go on with its thread's sample before."""
    for name in names:
        if name in PARTS:
            return PARTS[name]
    if "start_thread" in names:
        return PARALLEL if "serve" in names else ALONE  # between two steps it holds up no other
    return before if names[-1:] == ["[unknown]"] else ALONE


def parse(script: str) -> Iterator[Tick]:
    latest: dict[str, str] = {}
    for sample in script.strip().split("\n\n"):
        head, *lines = sample.strip().splitlines()
        program, thread = head.rsplit(maxsplit=1)
        frames = [line.split(maxsplit=1)[1].rpartition(" (")[::2] for line in lines]
        names = [name for name, _ in frames]
        own = (name for name, where in frames if where.endswith(("/slabfs)", "inlined)")))
        function = next((name for name in own if not name.startswith("_")), program)
        if program == "slabfs":
            latest[thread] = part_of(names, latest.get(thread, ALONE))
        else:
            latest[thread] = WORKER if program == "slabfs-hdf5" else READERS
        yield Tick(thread, latest[thread], function, "do_futex" in names)


def record(bench: Bench, command: list[str | Path]) -> list[Tick]:
    data = bench.scratch / "perf.data"
    options = ["--quiet", "--no-buildid", "--event", "cpu-clock", "--freq", str(HERTZ)]
    options += ["--call-graph", "dwarf,32768", "--mmap-pages", "64M", "--output", str(data)]
    subprocess.run(["perf", "record", *options, *command], stdout=subprocess.DEVNULL, check=True)
    script = ["perf", "script", "--inline", "--fields", "comm,tid,ip,sym,dso", "-i", str(data)]
    ticks = parse(subprocess.check_output(script, text=True))
    return [tick for tick in ticks if tick.part != UNMOUNTING]
