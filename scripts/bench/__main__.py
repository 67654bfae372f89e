"""Runs the chosen rows of the benchmark and prints their ratios as a Markdown table."""

import argparse
import fnmatch
import importlib
import itertools
import os
import pkgutil
import signal
import sys
import traceback
from pathlib import Path

from .harness import Bench, report
from .harness.contest import ROWS, Row, compete
from .harness.sample import Unavailable


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="ROW", help="a module, row or glob")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument("--runs", type=int, default=3, help="best of so many (3); 0 makes inputs")
    parser.add_argument("--sort", action="store_true", help="print the worst ratio first")
    Bench.add_options(parser)
    return parser.parse_args()


def discover(patterns: list[str]) -> list[Row]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__package__}.{module.name}")
    return [
        row
        for row in ROWS
        for names in [(row.name, *row.name.split(".", 1))]
        if any(fnmatch.filter(names, pattern) for pattern in patterns or ["*"])
    ]


def main() -> int:
    arguments = parse_arguments()
    rows = discover(arguments.patterns)
    if not rows:
        sys.exit("bench: no such row; --list names them")
    if arguments.list:
        print("\n".join(f"{row.name:36} {row.work}" for row in rows))
        return 0

    # Unwind on SIGTERM as on Ctrl-C, so that nothing stays mounted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # These pin OpenBLAS to slower kernels, which would flatter us.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)

    results, skipped, failed = [], [], False
    for _, neighbours in itertools.groupby(rows, lambda row: row.job or row.name):
        group = list(neighbours)
        try:
            with Bench.open(arguments) as bench:
                contests = {row: row.prepare(bench) for row in group}
                for result in compete(contests, arguments.runs) if arguments.runs else []:
                    results.append(result)
                    print(report.summary(result), file=sys.stderr)
        except Unavailable as reason:
            skipped += [f"{row.name}: {reason}" for row in group]
        except Exception:
            print(f"{group[0].name} failed:\n{traceback.format_exc()}", file=sys.stderr)
            failed = True
    if not arguments.runs:
        return failed
    if arguments.sort:
        results.sort(key=lambda result: result.ratio)
    print(report.table(results, skipped, arguments.scale, arguments.runs))
    return failed


if __name__ == "__main__":
    sys.exit(main())
