"""A row of the benchmark: our side and its peers, run in turns and checked against each other."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from . import machine
from .sample import Sample, Unavailable

Measure = Callable[[], Sample]

CLEAR_LEAD = 1.5  # after the first run, what is this far from mattering is not run again
# What a side may touch: its result both in the page cache and in its reader, and slabfs's cache.
FOOTPRINT = (2 * 512 + 256) << 20
SWEEP_FOOTPRINT = (2 * 128 + 256) << 20


@dataclass(frozen=True)
class Peer:
    name: str  # with its version
    measure: Measure
    judged: bool = True  # False: printed, but the target is not set against it
    startup: Callable[[], float] = lambda: 0  # seconds to start it, which `measure` leaves out


@dataclass(frozen=True)
class Contest:
    ours: Measure
    peers: list[Peer]
    limit: Measure | None = None  # the same reads from a FUSE daemon that does no work
    startup: Measure | None = None  # where `ours` is a whole process: the same, given no work


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    target: float
    unit: str
    prepare: Callable[..., Contest]
    family: str | None = None  # of a row of the sweep, whose means are taken by family
    job: str | None = None  # neighbours with one job take turns together, and share their peers


@dataclass(frozen=True)
class Result:
    row: Row
    ours: float
    peers: list[tuple[Peer, float]]
    limit: float | None
    startup: float | None
    compared: bool

    @property
    def theirs(self) -> float:
        return min(cost for peer, cost in self.peers if peer.judged)

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def ratio_of_processes(self) -> float:
        """The ratio if the peer pays for its start wherever we pay for ours."""
        if self.startup is None:
            return self.ratio
        return min(cost + peer.startup() for peer, cost in self.peers if peer.judged) / self.ours


ROWS: list[Row] = []


def row(
    work: str, target: float, unit: str = "s", name: str | None = None, job: str | None = None
) -> Callable[[Callable[..., Contest]], Callable[..., Contest]]:
    """Declares a function from a Bench to a Contest as the row MODULE.FUNCTION (or MODULE.name).

    `target` is the least ratio of the best judged peer's cost to ours: "within 2x" is 0.5.
    """

    def declare(prepare: Callable[..., Contest]) -> Callable[..., Contest]:
        module = getattr(prepare, "func", prepare).__module__.rpartition(".")[2]
        full_name = f"{module}.{name or prepare.__name__}"
        ROWS.append(Row(full_name, work, target, unit, prepare, job=job))
        return prepare

    return declare


class Samples(defaultdict[Measure, list[Sample]]):
    """What each side has measured so far."""

    def best(self, side: Measure) -> float:
        return min(sample.cost for sample in self[side])

    def digests(self, side: Measure) -> set[str]:
        return {sample.digest for sample in self[side] if sample.digest}


def judge(row: Row, contest: Contest, peers: list[Peer], samples: Samples) -> Result:
    ours = samples.digests(contest.ours)
    theirs = {peer.name: samples.digests(peer.measure) for peer in peers}
    if len(ours.union(*theirs.values())) > 1:
        raise RuntimeError(f"{row.name} returned other bytes than its peers: {ours}, {theirs}")
    return Result(
        row,
        samples.best(contest.ours),
        [(peer, samples.best(peer.measure)) for peer in peers],
        samples.best(contest.limit) if contest.limit else None,
        samples.best(contest.startup) if contest.startup else None,
        compared=bool(ours) and any(theirs.values()),
    )


def compete(contests: dict[Row, Contest], runs: int) -> list[Result]:
    """Takes each side's best of `runs`, in turns so that a busy spell slows all sides alike.

    The rows do one job, so the peers of the first stand for all.
    """
    first = next(iter(contests))
    peers = contests[first].peers
    judged = [peer.measure for peer in peers if peer.judged]
    if not judged:
        raise Unavailable("its peer is not installed; BENCH_CONDA_PYTHON may name one")
    samples = Samples(list)

    def take(side: Measure) -> None:
        machine.refresh_free_pages(SWEEP_FOOTPRINT if first.family else FOOTPRINT)
        samples[side].append(side())

    def lag(side: Measure) -> float:
        return samples.best(side) / min(map(samples.best, judged))

    for run in range(runs):
        for contest in contests.values():
            take(contest.ours)
        for peer in peers:
            if run == 0 or not peer.judged or lag(peer.measure) < CLEAR_LEAD:
                take(peer.measure)
        for contest in contests.values():
            if run == 0 or lag(contest.ours) > 1 / CLEAR_LEAD:
                for excuse in filter(None, [contest.limit, contest.startup]):
                    take(excuse)
    return [judge(row, contest, peers, samples) for row, contest in contests.items()]
