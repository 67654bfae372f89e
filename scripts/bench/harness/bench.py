"""What a row works with: its inputs, fresh mounts, and ways to time commands and Python."""

import argparse
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy

from . import interpreter
from .contest import Measure, Peer
from .sample import Sample, Timer, digest_file, digest_output

Argument = str | Path
Generate = Callable[[Path, "Bench"], None]


@dataclass(frozen=True)
class Bench:
    build: Path
    inputs: Path
    scratch: Path  # this row's own, removed after it
    scale: float

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--scale", type=float, default=1.0, help="size of the inputs (1)")
        parser.add_argument("--build", type=Path, default=Path("build"), help="holds slabfs")
        parser.add_argument("--inputs", type=Path, help="keeps the inputs (BUILD/bench/inputs)")

    @staticmethod
    @contextmanager
    def open(options: argparse.Namespace) -> Iterator["Bench"]:
        build = options.build.resolve()
        inputs = (options.inputs or build / "bench/inputs").resolve() / f"scale-{options.scale:g}"
        inputs.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=inputs) as scratch:
            os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
            yield Bench(build, inputs, Path(scratch), options.scale)

    @property
    def slabfs(self) -> Path:
        return self.build / "slabfs"

    def program(self, name: str) -> Path:
        """The program built from scripts/bench/NAME.c."""
        return self.build / "bench" / name

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    @staticmethod
    def random(seed: int = 0) -> numpy.random.Generator:
        return numpy.random.default_rng(seed)

    def input(self, name: str, generate: Generate) -> Path:
        """A file or directory, made once by generate(path, bench) and read into the page cache."""
        path = self.inputs / name
        if not path.exists():
            print(f"generating {name}", file=sys.stderr)
            generate(self.scratch / name, self)
            (self.scratch / name).rename(path)
            os.sync()  # or the write-back would run during the timing
        for file in filter(Path.is_file, [path, *path.rglob("*")]):
            shutil.copyfile(file, os.devnull)
        return path

    def clear_cache(self) -> None:
        """Forgets the indexes that slabfs has cached on disk during this row."""
        shutil.rmtree(self.scratch / "cache", ignore_errors=True)

    def cached_bytes(self) -> int:
        """The size of those indexes."""
        return sum(path.stat().st_size for path in self.scratch.glob("cache/**/*"))

    @contextmanager
    def mount(self, source: Path, *options: Argument, timer: Timer | None = None) -> Iterator[Path]:
        """A fresh mount, with nothing decoded yet. The time to mount is added to `timer`."""
        target = Path(tempfile.mkdtemp(prefix="mount-", dir=self.scratch))
        with timer or Timer():
            subprocess.run([self.slabfs, *options, source, target], check=True)
        try:
            yield target
        finally:
            subprocess.run([self.slabfs, "unmount", target], check=True)

    @contextmanager
    def idle_mount(self, size: int, timer: Timer | None = None) -> Iterator[Path]:
        """A daemon that does no work, and serves `size` zeros under any name."""
        target = Path(tempfile.mkdtemp(prefix="idle-", dir=self.scratch))
        with timer or Timer():
            subprocess.run([self.program("null_daemon"), str(size), target], check=True)
        try:
            yield target
        finally:
            subprocess.run(["fusermount3", "-u", target], check=True)

    @staticmethod
    def daemon(mount: Path) -> int:
        """The id of the process that serves a mount."""
        return int.from_bytes(os.getxattr(mount, "system.slabfs.pid"), "little")

    def command(
        self, *command: Argument, stdin: Path | None = None, check: bool = True
    ) -> Sample:
        """Times a whole process. With `check` its output is kept and fingerprinted."""
        output = self.scratch / "output" if check else Path(os.devnull)
        timer = Timer()
        with open(stdin or os.devnull, "rb") as source, open(output, "wb") as sink, timer:
            subprocess.run(command, stdin=source, stdout=sink, check=True)
        return Sample(timer.seconds, digest_file(output) if check else None)

    def in_mount(
        self, source: Path, work: interpreter.Work, name: str, *arguments: object
    ) -> Measure:
        """As `python`, of work(timer, MOUNT/name, *arguments) on a fresh mount each time."""

        def measure() -> Sample:
            with self.mount(source) as mount:
                return self.python(work, mount / name, *arguments)

        return measure

    def cat(self, *arguments: Argument) -> Measure:
        """`slabfs cat` into /dev/null, as peers write nothing either, with no index cached.

        Its bytes are those of one more run, which is not timed.
        """
        command: list[Argument] = [self.slabfs, "cat", *arguments]
        fingerprint = digest_output(command)

        def measure() -> Sample:
            self.clear_cache()
            return Sample(self.command(*command, check=False).cost, fingerprint)

        return measure

    @staticmethod
    def python(work: interpreter.Work, *arguments: object) -> Sample:
        """Runs work(timer, *arguments), a module's top-level function, in Debian's Python."""
        return interpreter.measure(interpreter.DEBIAN, "", work, *arguments)

    @staticmethod
    def python_peers(
        packages: str,
        work: interpreter.Work,
        *arguments: object,
        fastest: bool = False,
        once: bool = False,
    ) -> list[Peer]:
        """As `python`, in each distribution that has all of `packages`, such as "h5py numpy".

        The packages are imported before `work` is called.
        The target is set against the first of them, or with `fastest` against the best. With
        `once`, slow work is timed one time only, and shared by the rows that ask for it.
        """
        measure: Callable[..., Sample] = interpreter.measure
        if once:
            measure = interpreter.measure_once
        peers: list[Peer] = []
        for distribution, python in interpreter.available().items():
            if versions := interpreter.versions(python, packages):
                run = functools.partial(measure, python, packages, work, *arguments)
                start = functools.partial(interpreter.startup, python, packages)
                peers.append(Peer(f"{versions} ({distribution})", run, fastest or not peers, start))
        return peers

    @staticmethod
    def version(command: Sequence[Argument]) -> str:
        """The last word of the first line that a command prints."""
        return subprocess.check_output(command, text=True).splitlines()[0].split()[-1]
