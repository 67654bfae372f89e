"""Each view, beside h5py and the usual writer of that format. Values are compared, not spelling."""

import functools
import io
import json
import math
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy

from . import readers, sweep_inputs
from .harness import Bench, Timer
from .sweep_inputs import DATASETS
from .sweep_job import VIEWS, Job, declare

DELIMITERS = {"txt": " ", "csv": ",", "tsv": "\t"}
SCANS = 20
CURVES = 100  # in each scan

read_small_files = functools.partial(Bench.python, readers.read_bytes)


def spell(values: Any, view: str) -> None:
    if view == "json":
        json.dumps(values.tolist())
    else:
        numpy.savetxt(io.BytesIO(), values, "%.9g", DELIMITERS[view])


def text_with_h5py(timer: Timer, path: Path, view: str) -> object:
    with timer, h5py.File(path) as file:
        values = file["data"][:]
        spell(values, view)
    return values


def parse_columns(text: bytes) -> object:
    return numpy.loadtxt(io.BytesIO(text.replace(b",", b" ")), "f4")


def parse_json(text: bytes) -> object:
    return numpy.array(json.loads(text), "f4")


def text(bench: Bench, view: str) -> Job:
    source = sweep_inputs.source(bench, "text")
    peers = bench.python_peers("h5py", text_with_h5py, source, view, fastest=True)
    parse = parse_json if view == "json" else parse_columns
    return Job(source, [f"data.{view}"], peers, parse=parse)


def parse_npy(data: bytes) -> object:
    return numpy.load(io.BytesIO(data))


def npy(bench: Bench) -> Job:
    """The peer has only to hold the array, as a reader of the view then does."""
    source = sweep_inputs.source(bench, "matrix")
    peers = bench.python_peers("h5py", readers.read_h5py, source, fastest=True)
    return Job(source, ["data.npy"], peers, parse=parse_npy)


def zarr(bench: Bench) -> Job:
    """The store's chunks are bands of whole rows, and the last is padded."""
    source = sweep_inputs.source(bench, "matrix")
    with h5py.File(source) as file:
        rows, size = len(file["data"]), file["data"].nbytes
    description = subprocess.check_output([bench.slabfs, "cat", source, ".zarr/data/.zarray"])
    bands = math.ceil(rows / json.loads(description)["chunks"][0])
    peers = bench.python_peers("h5py", readers.read_h5py, source, fastest=True)
    names = [f".zarr/data/{band}.0" for band in range(bands)]
    return Job(source, names, peers, parse=lambda chunks: chunks[:size])


def png_with_h5py(timer: Timer, path: Path) -> object:
    """At the quickest level that compresses."""
    from PIL import Image

    Image.preinit()
    with timer, h5py.File(path) as file:
        pixels = file["data"][:]
        Image.fromarray(pixels).save(io.BytesIO(), "png", compress_level=1)
    return pixels


def parse_png(data: bytes) -> object:
    from PIL import Image

    return numpy.asarray(Image.open(io.BytesIO(data)))


def png(bench: Bench) -> Job:
    source = sweep_inputs.source(bench, "picture")
    peers = bench.python_peers("h5py PIL.Image", png_with_h5py, source, fastest=True)
    return Job(source, ["data.png"], peers, parse=parse_png)


def scans(bench: Bench) -> Path:
    """Groups of small datasets, each with one attribute."""

    def generate(path: Path, _: Bench) -> None:
        curves = sweep_inputs.values("f4", (bench.scaled(SCANS), CURVES, 50, 20))
        with h5py.File(path, "w") as file:
            for scan, curve in numpy.ndindex(curves.shape[:2]):
                name = f"scan{scan:02}/curve{curve:02}"
                file.create_dataset(name, data=curves[scan, curve]).attrs["units"] = "counts"

    return bench.input("sweep-scans.h5", generate)


def curve_names(count: int) -> list[str]:
    return [f"scan{scan:02}/curve{curve:02}" for scan, curve in numpy.ndindex(count, CURVES)]


def tree_with_h5py(timer: Timer, path: Path) -> object:
    lines = ["/\n"]

    def describe(name: str, member: Any) -> None:
        line = "  " * (1 + name.count("/")) + name.rpartition("/")[2]
        is_group = isinstance(member, h5py.Group)
        line += "/" if is_group else f"  {member.dtype} {list(member.shape)}"
        units = member.attrs.get("units")
        lines.append(f"{line}  units: {units}\n" if units else f"{line}\n")

    with timer, h5py.File(path) as file:
        file.visititems(describe)
    return lines


def tree(bench: Bench) -> Job:
    source = scans(bench)
    return Job(source, [".tree"], bench.python_peers("h5py", tree_with_h5py, source, fastest=True))


def info_with_h5py(timer: Timer, path: Path, names: list[str]) -> object:
    def describe(data: Any) -> str:
        return json.dumps([data.name, data.shape, data.dtype.name, dict(data.attrs)])

    with timer, h5py.File(path) as file:
        return [describe(file[name]) for name in names]


def parse_infos(text: bytes) -> object:
    """Only what the peer gathers, which is less than `.info` has."""
    infos = json.loads(b"[%s]" % text.replace(b"}\n{", b"},{"))
    keys = ("path", "shape", "dtype", "attributes")
    return [json.dumps([info[key] for key in keys]) for info in infos]


def infos(bench: Bench) -> Job:
    source, names = scans(bench), curve_names(bench.scaled(SCANS))
    peers = bench.python_peers("h5py", info_with_h5py, source, names, fastest=True)
    return Job(source, [f"{name}.info" for name in names], peers, read_small_files, parse_infos)


def export_with_h5py(timer: Timer, path: Path, names: list[str]) -> object:
    with timer, h5py.File(path) as file:
        curves = [file[name][:] for name in names]
        for curve in curves:
            spell(curve, "csv")
    return curves


def export(bench: Bench) -> Job:
    source, names = scans(bench), curve_names(bench.scaled(SCANS))
    peers = bench.python_peers("h5py", export_with_h5py, source, names, fastest=True)
    files = [f".csv/{name}.csv" for name in names]
    return Job(source, files, peers, read_small_files, parse_columns)


for view in (*DELIMITERS, "json"):
    declare(view, f"{DATASETS['text'].about}, `.{view}`", VIEWS, text, view)
declare("npy", f"{DATASETS['matrix'].about}, `.npy`", VIEWS, npy)
declare("zarr", f"{DATASETS['matrix'].about}, the chunks of `.zarr/`", VIEWS, zarr)
declare("png", f"{DATASETS['picture'].about}, `.png`", VIEWS, png)
declare("tree", "2,000 datasets, `.tree`", VIEWS, tree)
declare("info", "2,000 datasets, each `.info`", VIEWS, infos)
declare("export", "2,000 datasets, each file of `.csv/`", VIEWS, export)
