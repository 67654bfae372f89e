"""Profiles the headline jobs with 32 threads, and prints the speed-up that 32 cores could give."""

import argparse
import fnmatch
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .. import measurements, packed, table_inputs, text
from ..harness import Bench, report
from . import locks, samples
from .samples import ALONE, ANSWERING, CONSUMING, PARALLEL, READERS, RECEIVING, WORKER

CORES = 32
SERIAL_PARTS = [ALONE, CONSUMING, RECEIVING, ANSWERING, WORKER, READERS]

# Each of $2 readers takes its share of the file $1.
READ_SHARES = """
share=$(($(stat -c %s "$SLABFS_MOUNT/$1") / $2))
for reader in $(seq 0 $(($2 - 1))); do
    dd if="$SLABFS_MOUNT/$1" bs=1M iflag=skip_bytes,count_bytes status=none \\
        skip=$((reader * share)) count=$share &
done
wait"""


@dataclass(frozen=True)
class Job:
    arguments: Callable[[Bench], list[str | Path]]
    readers: int = 1


def whole_file(name: str, source: Callable[[Bench], Path], file: str) -> dict[str, Job]:
    def mounted(readers: int) -> Job:
        shell = ["sh", "-c", READ_SHARES, "sh", file, str(readers)]
        return Job(lambda bench: ["run", source(bench), *shell], readers)

    cat = Job(lambda bench: ["cat", source(bench), file])
    return {f"{name}_cat": cat, f"{name}_1_reader": mounted(1), f"{name}_16_readers": mounted(16)}


def keys(bench: Bench) -> list[str]:
    return table_inputs.keys(bench.scaled(table_inputs.ROWS))


def index(bench: Bench) -> list[str | Path]:
    return ["cat", table_inputs.text(bench), f"by-key/{keys(bench)[-1]}.bin"]


def search_batch(bench: Bench) -> list[str | Path]:
    return ["nearest", "-k", "10", packed.packed(bench, table_inputs.ROWS), *keys(bench)[:1000]]


def search_singly(bench: Bench) -> list[str | Path]:
    names = [f"nearest/{key}.tsv" for key in keys(bench)[:100]]
    return ["cat", packed.packed(bench, table_inputs.ROWS), *names]


JOBS = {
    **whole_file("gzip_rows", measurements.gzip_rows, "data"),
    **whole_file("gzip_auto", measurements.gzip_automatic, "data"),
    **whole_file("tiny", measurements.tiny_chunks, "data"),
    **whole_file("zstd", measurements.zstd_rows, "data"),
    **whole_file("csv", text.noise, "data.csv"),
    "index": Job(index),
    "search_batch": Job(search_batch),
    "search_singly": Job(search_singly),
}


def bound(shares: dict[str, float], lock: float, readers: int) -> tuple[float, str]:
    """Amdahl's law, for parts that overlap each other. Returns the part that binds, too."""
    rest = 1 - shares[ALONE]
    times = {part: shares[part] for part in (CONSUMING, RECEIVING, WORKER)}
    times |= {part: shares[part] / readers for part in (ANSWERING, READERS)}
    times |= {"Busiest lock": lock, "Cores": rest / CORES}
    slowest = max(times, key=times.__getitem__)
    alone, overlapped = shares[ALONE], times[slowest]
    return 1 / (alone + overlapped), ALONE if alone > overlapped else slowest


def profile(bench: Bench, name: str, job: Job) -> tuple[list[str], list[str]]:
    """A line of the table, and notes that name the functions."""
    subcommand, *operands = job.arguments(bench)
    command = [bench.slabfs, subcommand, "--threads", str(CORES), *operands]
    ticks = samples.record(bench, command)
    bench.clear_cache()
    held = locks.measure(bench, command, most=3)

    seconds, counts = len(ticks) / samples.HERTZ, Counter(tick.part for tick in ticks)
    if not counts[PARALLEL]:
        raise RuntimeError("no stack shows a parallel step: is slabfs built without -g?")
    shares = {part: counts[part] / len(ticks) for part in SERIAL_PARTS}
    workers = Counter(tick.thread for tick in ticks if tick.part == WORKER)
    shares[WORKER] = max(workers.values(), default=0) / len(ticks)
    lock, futex = held[0].seconds / seconds, sum(tick.in_futex for tick in ticks) / len(ticks)
    speed_up, cause = bound(shares, lock, job.readers)
    cells = [f"{share:.1%}" for share in (*shares.values(), lock, futex)]
    line = [name, report.amount(seconds, "s"), *cells, f"{speed_up:.1f}×", cause]

    notes = []
    for part in (part for part in (ALONE, CONSUMING, RECEIVING, ANSWERING) if shares[part] >= 0.01):
        top = Counter(tick.function for tick in ticks if tick.part == part).most_common(4)
        notes.append(f"{part}: " + ", ".join(f"`{at}` {n / len(ticks):.1%}" for at, n in top))
    notes.append("locks: " + ", ".join(
        f"`{lock.name}` {lock.seconds / seconds:.2%} ({lock.contended} waits in {lock.taken})"
        for lock in held
    ))
    return line, [f"- {name}", *(f"  - {note}" for note in notes)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.scaling", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="JOB", default=["*"], help="a name or glob")
    Bench.add_options(parser)
    arguments = parser.parse_args()
    head = ["Job", "CPU time", *SERIAL_PARTS]
    head += ["Busiest lock", "In futex", "Bound", "Set by"]
    cells, notes = [head, ["---", *["--:"] * (len(head) - 2), "---"]], []
    for name, job in JOBS.items():
        if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.patterns):
            with Bench.open(arguments) as bench:
                line, its_notes = profile(bench, name, job)
            cells.append(line)
            notes += its_notes
    print(report.markdown(cells), "", *notes, sep="\n")


if __name__ == "__main__":
    main()
