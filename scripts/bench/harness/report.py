"""Results as Markdown."""

import statistics
from collections import Counter

from . import machine
from .contest import Result


def amount(cost: float, unit: str) -> str:
    if unit == "s" and cost < 1:
        cost, unit = (cost * 1e3, "ms") if cost >= 1e-3 else (cost * 1e6, "µs")
    return f"{figure(cost)} {unit}"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def verdict(result: Result) -> str:
    if result.ratio >= result.row.target:
        return "met"
    if result.limit and result.limit > result.theirs and result.ours <= 1.25 * result.limit:
        return "at FUSE's limit"
    own_work = result.ours - (result.startup or result.limit or 0)
    if result.row.family and max(result.theirs, own_work) < 0.01:
        return "under 10 ms"
    return "**missed**"


def summary(result: Result) -> str:
    row = result.row
    costs = " beside ".join(amount(cost, row.unit) for cost in (result.ours, result.theirs))
    return f"{row.name}: {costs}, {figure(result.ratio)}x of {row.target:g}x, {verdict(result)}"


def lines(result: Result) -> list[list[str]]:
    """The peer that the target is set against, then the others under it."""
    row = result.row
    ranked = sorted(result.peers, key=lambda entry: (not entry[0].judged, entry[1]))
    peers = [(peer.name, cost) for peer, cost in ranked]
    if result.limit:
        peers.append(("a do-nothing daemon", result.limit))
    first, *others = (
        [name, amount(cost, row.unit), f"{figure(cost / result.ours)}×"] for name, cost in peers
    )
    work = row.work if result.compared else f"{row.work} †"
    head = [work, amount(result.ours, row.unit), *first, f"{row.target:g}×", verdict(result)]
    return [head, *(["", "", *other, "", ""] for other in others)]


def markdown(cells: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def means(family: str, results: list[Result]) -> list[str]:
    ratios = [result.ratio for result in results]
    of_processes = statistics.geometric_mean(result.ratio_of_processes for result in results)
    figures = [min(ratios), max(ratios), statistics.geometric_mean(ratios), of_processes]
    return [family, str(len(results)), *(f"{figure(value)}×" for value in figures)]


def is_beside_h5py_or_gensim(result: Result) -> bool:
    return result.peers[0][0].name.startswith(("h5py", "gensim"))


def sweep_summary(results: list[Result]) -> list[str]:
    cells = [["The sweep", "Rows", "Worst", "Best", "Geometric mean", "With Python's start ‡"]]
    cells.append(["---", *["--:"] * 5])
    for family in sorted({str(result.row.family) for result in results}):
        cells.append(means(family, [result for result in results if result.row.family == family]))
    if promised := list(filter(is_beside_h5py_or_gensim, results)):
        cells.append(means("All beside h5py or gensim", promised))
    cells.append(means("All", results))
    note = (
        "‡ The geometric mean if, beside `slabfs cat`, the peer too is charged for starting: that"
        " is, for Python and for importing its library. No verdict uses it."
    )
    return [markdown(cells), note]


def table(results: list[Result], skipped: list[str], scale: float, runs: int) -> str:
    cells = [["Work", "slabfs", "Beside", "Peer", "Ratio", "Target", ""]]
    cells.append(["---", "--:", "---", "--:", "--:", "--:", "---"])
    cells += [line for result in results for line in lines(result)]
    notes = [f"Best of {runs}, inputs at scale {scale:g}, on {machine.describe()}."]
    if not all(result.compared for result in results):
        notes.append("† The two sides return nothing that could be compared byte for byte.")
    notes += [f"Skipped {reason}." for reason in skipped]
    counts = Counter(map(verdict, results)).most_common()
    notes.append(f"Verdicts: {', '.join(f'{count} {name}' for name, count in counts)}.")
    sweep = [result for result in results if result.row.family]
    parts = [markdown(cells), "\n".join(notes)]
    return "\n\n".join(parts + sweep_summary(sweep) if sweep else parts)
