"""Exact search for the nearest keys, one query at a time and in a batch."""

import subprocess
from pathlib import Path
from typing import Any

from . import table_inputs
from .harness import Bench, Contest, Sample, Timer, row

NEIGHBOURS = 100  # what nearest/KEY.tsv holds
BATCH_NEIGHBOURS = 10
SINGLE_QUERIES = 20
BATCH_QUERIES = 1000


def pick_rows(count: int, queries: int) -> list[int]:
    return [int(index) for index in Bench.random(3).choice(count, min(queries, count), False)]


def fingerprint(results: list[list[str]]) -> object:
    """Each query's best key: further down, the peers' float32 may swap near ties."""
    return "\n".join(keys[0] for keys in results).encode()


def flat_index(count: int) -> tuple[Any, Any]:
    import faiss

    vectors = table_inputs.vectors(count)
    faiss.normalize_L2(vectors)
    index = faiss.IndexFlatIP(table_inputs.DIMENSIONS)
    index.add(vectors)
    return index, vectors


def singly_mounted(timer: Timer, mount: Path, count: int) -> object:
    keys = table_inputs.keys(count)
    first, *rest = [keys[index] for index in pick_rows(count, 1 + SINGLE_QUERIES)]
    (mount / "nearest" / f"{first}.tsv").read_text()
    with timer:
        texts = [(mount / "nearest" / f"{key}.tsv").read_text() for key in rest]
    return fingerprint([text.split()[::2] for text in texts])


def singly_gensim(timer: Timer, count: int) -> object:
    table = table_inputs.keyed_vectors(count)
    first, *rest = [table.index_to_key[index] for index in pick_rows(count, 1 + SINGLE_QUERIES)]
    table.most_similar(first, topn=NEIGHBOURS)
    with timer:
        results = [table.most_similar(key, topn=NEIGHBOURS) for key in rest]
    return fingerprint([[key for key, _ in result] for result in results])


def singly_faiss(timer: Timer, count: int) -> object:
    keys, (index, vectors) = table_inputs.keys(count), flat_index(count)
    first, *rest = pick_rows(count, 1 + SINGLE_QUERIES)
    index.search(vectors[[first]], 1 + NEIGHBOURS)
    with timer:
        results = [index.search(vectors[[query]], 1 + NEIGHBOURS)[1][0] for query in rest]
    return fingerprint([[keys[found] for found in result[1:]] for result in results])


def batch_command(timer: Timer, slabfs: Path, source: Path, queries: Path) -> object:
    command = [str(slabfs), "nearest", "-k", str(BATCH_NEIGHBOURS), str(source)]
    with open(queries, "rb") as stdin, timer:
        output = subprocess.check_output(command, stdin=stdin)
    found, step = output.decode().split()[1::3], BATCH_NEIGHBOURS
    return fingerprint([found[first:first + step] for first in range(0, len(found), step)])


def batch_faiss(timer: Timer, count: int) -> object:
    keys, (index, vectors) = table_inputs.keys(count), flat_index(count)
    queries = vectors[pick_rows(count, BATCH_QUERIES)]
    with timer:
        results = index.search(queries, 1 + BATCH_NEIGHBOURS)[1]
    return fingerprint([[keys[found] for found in result[1:]] for result in results])


@row(f"`nearest/KEY.tsv` of a text table for {SINGLE_QUERIES} new keys, after the first", target=3)
def nearest_singly(bench: Bench) -> Contest:
    source, count = table_inputs.text(bench), bench.scaled(table_inputs.ROWS)
    ours = bench.in_mount(source, singly_mounted, "", count)
    peers = bench.python_peers("gensim", singly_gensim, count, fastest=True)
    return Contest(ours, peers + bench.python_peers("faiss", singly_faiss, count, fastest=True))


@row("`slabfs nearest -k 10` of a packed table with 1,000 queries, whole process", target=1.5)
def nearest_batch(bench: Bench) -> Contest:
    count = bench.scaled(table_inputs.ROWS)
    source, queries = bench.scratch / "packed.h5", bench.scratch / "queries"
    subprocess.run([bench.slabfs, "pack", table_inputs.text(bench), source], check=True)
    keys = table_inputs.keys(count)
    queries.write_text("".join(keys[index] + "\n" for index in pick_rows(count, BATCH_QUERIES)))

    def ours() -> Sample:
        return bench.python(batch_command, bench.slabfs, source, queries)

    return Contest(ours, bench.python_peers("faiss", batch_faiss, count, fastest=True))
