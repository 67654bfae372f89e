"""Runs a command under perf, and tells by each sample's stack how many threads could share it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..harness import Bench

HERTZ = 1000

PARALLEL = "Parallel"
ALONE = "Main thread"  # before, between and after the parallel steps
CONSUMING = "Consumer"
RECEIVING = "FUSE receiver"
ANSWERING = "FUSE answers"
WORKER = "libhdf5 workers"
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
    part: str
    function: str  # the innermost of slabfs's own, or the name of another program
    in_futex: bool


def parse(record: str) -> Tick:
    program, *lines = (line.strip() for line in record.splitlines())
    frames = [line.split(maxsplit=1)[1].rpartition(" (")[::2] for line in lines]
    names = [name for name, _ in frames]
    in_futex = "do_futex" in names
    if program != "slabfs":
        return Tick(WORKER if program == "slabfs-hdf5" else READERS, program, in_futex)
    own = (name for name, where in frames if where.endswith(("/slabfs)", "inlined)")))
    function = next((name for name in own if not name.startswith("_")), names[0] if names else "?")
    # A broken stack counts against us. A pool's thread between two steps holds up no other.
    otherwise = PARALLEL if {"serve", "start_thread"} <= set(names) else ALONE
    part = next((PARTS[name] for name in names if name in PARTS), otherwise)
    return Tick(part, function, in_futex)


def record(bench: Bench, command: list[str | Path]) -> list[Tick]:
    data = bench.scratch / "perf.data"
    options = ["--quiet", "--no-buildid", "--event", "cpu-clock", "--freq", str(HERTZ)]
    options += ["--call-graph", "dwarf,32768", "--mmap-pages", "64M", "--output", str(data)]
    subprocess.run(["perf", "record", *options, *command], stdout=subprocess.DEVNULL, check=True)
    script = ["perf", "script", "--inline", "--fields", "comm,ip,sym,dso", "--input", str(data)]
    records = subprocess.check_output(script, text=True).strip().split("\n\n")
    return [tick for text in records if (tick := parse(text.strip())).part != UNMOUNTING]
