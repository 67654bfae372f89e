"""Runs a module's function in a fresh Python process, which times and fingerprints it there."""

import functools
import importlib
import os
import pickle
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

from . import machine
from .sample import Sample, Timer, Unavailable, digest

# Called as work(timer, *arguments). Returns what `digest` takes, or a Sample of its own making.
Work = Callable[..., object]

DEBIAN = "/usr/bin/python3"
SLOW_SECONDS = 3


class Interpreters(dict[str, str]):
    """Maps the name of each distribution at hand to its interpreter."""

    def __missing__(self, name: str) -> str:
        raise Unavailable(f"it needs the Python of {name}; set BENCH_CONDA_PYTHON")


def available() -> Interpreters:
    conda = os.environ.get("BENCH_CONDA_PYTHON")
    return Interpreters({"Debian": DEBIAN, **({"conda-forge": conda} if conda else {})})


def call(python: str, function: Callable[..., object], *arguments: object) -> object:
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [python, "-B", "-c", f"import {__name__} as interpreter; interpreter.serve()"]
    request = pickle.dumps((function, arguments))
    reply = subprocess.check_output(command, input=request, env=environment)
    return pickle.loads(reply)


def serve() -> None:
    """The other end of `call`. Whatever the function prints goes to stderr."""
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), reply)


def timed(packages: str, work: Work, *arguments: object) -> Sample:
    for package in packages.split():
        importlib.import_module(package)
    machine.await_other_threads()
    timer = Timer()
    returned = work(timer, *arguments)
    return returned if isinstance(returned, Sample) else Sample(timer.seconds, digest(returned))


def measure(python: str, packages: str, work: Work, *arguments: object) -> Sample:
    sample = call(python, timed, packages, work, *arguments)
    assert isinstance(sample, Sample)
    return sample


slow_samples: dict[tuple[object, ...], Sample] = {}


def measure_once(python: str, packages: str, work: Work, *arguments: object) -> Sample:
    """Only slow work is spared its later runs: one run of quick work is far from its best."""
    key = (python, packages, work, *arguments)
    timer = Timer()
    with timer:
        sample = slow_samples.get(key) or measure(python, packages, work, *arguments)
    if timer.seconds > SLOW_SECONDS:
        slow_samples[key] = sample
    return sample


@functools.cache
def startup(python: str, packages: str) -> float:
    """The seconds of a process that only imports the packages, at best."""
    command = [python, "-c", f"import {', '.join(packages.split())}"]
    return min(timeit.repeat(lambda: subprocess.run(command, check=True), repeat=3, number=1))


def describe(packages: str) -> str | None:
    names = [module.partition(".")[0] for module in packages.split()]
    try:
        return " + ".join(f"{name} {version(name)}" for name in names)
    except ModuleNotFoundError:
        return None


def version(package: str) -> str:
    from importlib import metadata  # slow to import, and few processes need it

    module = importlib.import_module(package)
    return getattr(module, "__version__", None) or metadata.version(package)


@functools.cache
def versions(python: str, packages: str) -> object:
    """Gives "h5py 3.7.0 + numpy 1.24.2" for "h5py numpy", or None if one is not installed."""
    return call(python, describe, packages)
