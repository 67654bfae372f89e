"""Each embedding format at three widths: opening it and getting the whole matrix."""

from pathlib import Path

from . import table_inputs
from .harness import Bench
from .sweep_job import GENSIM_TABLES, OTHER_TABLES, Job, declare
from .table_formats import FORMATS, Table

VALUES = 6_000_000


def matrix_of(bench: Bench, extension: str, dimensions: int) -> Job:
    kind = FORMATS[extension]
    rows = max(3, bench.scaled(VALUES) // dimensions)

    def generate(path: Path, _: Bench) -> None:
        matrix = (0.4 * bench.random().standard_normal((rows, dimensions))).round(5).astype("f4")
        kind.write(path, Table(table_inputs.keys(rows), matrix, bench))

    source = bench.input(f"sweep-{dimensions}.{extension}", generate) / kind.member
    peers = bench.python_peers(kind.package, kind.load, source, fastest=True, once=True)
    return Job(source, ["vectors"], peers, times_mounting=True, options=kind.options)


def declare_rows() -> None:
    for extension, kind in FORMATS.items():
        family = GENSIM_TABLES if kind.package == "gensim" else OTHER_TABLES
        for dimensions in (50, 300, 4096):
            name = f"{extension.replace('.', '_')}_{dimensions}"
            work = f"{kind.about}, {dimensions} wide"
            declare(name, work, family, matrix_of, extension, dimensions)


declare_rows()
