"""Each embedding format at three widths: opening it and getting the whole matrix."""

from contextlib import ExitStack
from pathlib import Path

from . import table_inputs, whole
from .harness import Bench, Contest, Sample, Timer
from .sweep import declare, read_whole
from .table_formats import FORMATS, Table, value_type

VALUES = 6_000_000


def matrix_of(bench: Bench, extension: str, dimensions: int, through_mount: bool) -> Contest:
    kind = FORMATS[extension]
    rows = max(3, bench.scaled(VALUES) // dimensions)

    def generate(path: Path, _: Bench) -> None:
        matrix = (0.4 * bench.random().standard_normal((rows, dimensions))).round(5).astype("f4")
        kind.write(path, Table(table_inputs.keys(rows), matrix, bench))

    source = bench.input(f"sweep-{dimensions}.{extension}", generate) / kind.member

    def with_cat() -> Sample:
        bench.clear_cache()
        command: list[str | Path] = [bench.slabfs, "cat", *kind.options, source, "vectors"]
        return Sample(bench.command(*command, check=False).cost, bench.command(*command).digest)

    def with_mount() -> Sample:
        bench.clear_cache()
        timer = Timer()
        with bench.mount(source, *kind.options, timer=timer) as mount:
            sample = bench.python(read_whole, mount / "vectors")
        return Sample(timer.seconds + sample.cost, sample.digest)

    def limit() -> Sample:
        size, timer = rows * dimensions * int(value_type(source)[1]), Timer()
        with ExitStack() as mounts:
            with timer:
                path = mounts.enter_context(whole.null_mount(bench, size))
            sample = bench.python(read_whole, path)
        return Sample(timer.seconds + sample.cost, None)

    is_slow = kind.package == "gensim"
    peers = bench.python_peers(kind.package, kind.load, source, fastest=True, once=is_slow)
    return Contest(with_mount, peers, limit) if through_mount else Contest(with_cat, peers)


def declare_rows() -> None:
    for extension, kind in FORMATS.items():
        for dimensions in (50, 300, 4096):
            for key, interface in [("mount", "mount"), ("cat", "`slabfs cat`")]:
                declare(
                    f"{extension.replace('.', '_')}_{dimensions}_{key}",
                    f"{kind.about}, {dimensions} wide: {interface}",
                    matrix_of,
                    extension,
                    dimensions,
                    key == "mount",
                )


declare_rows()
