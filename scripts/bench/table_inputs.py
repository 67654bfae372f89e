"""The embedding tables that several modules share: clustered vectors under word-like keys."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

from .harness import Bench, Peer, Timer

ROWS = 400_000
MANY_ROWS = 2_000_000
DIMENSIONS = 300
CLUSTERS = 1000
BAND = 4096
UNIT = 100_000  # values have five decimals, as GloVe's do
LARGEST = 3 * UNIT


def keys(count: int) -> list[str]:
    """Distinct words of two to five syllables, in row order."""
    syllables = [start + vowel for start in [*"bcdfghklmnprstvw", "st", "ch"] for vowel in "aeiou"]
    random = Bench.random(1)
    words: dict[str, None] = {}
    while len(words) < count:
        picks = random.integers(len(syllables), size=(BAND, 5)).tolist()
        for pick, length in zip(picks, random.integers(2, 6, BAND).tolist()):
            words["".join([syllables[index] for index in pick[:length]])] = None
    return list(words)[:count]


def bands(count: int) -> Iterator[NDArray[numpy.int32]]:
    """The values in units of the fifth decimal, some rows at a time."""
    random = Bench.random(2)
    centres = 0.3 * random.standard_normal((CLUSTERS, DIMENSIONS), numpy.float32)
    for first in range(0, count, BAND):
        band = 0.25 * random.standard_normal((BAND, DIMENSIONS), numpy.float32)
        band += centres[random.integers(CLUSTERS, size=BAND)]
        yield (band[:count - first] * UNIT).clip(-LARGEST, LARGEST).astype(numpy.int32)


def vectors(count: int) -> NDArray[numpy.float32]:
    """The matrix that the text of `count` rows holds, without parsing it."""
    return numpy.concatenate([(band / UNIT).astype(numpy.float32) for band in bands(count)])


def write_text(path: Path, count: int) -> None:
    spellings = numpy.array([b" %g" % (value / UNIT) for value in range(-LARGEST, LARGEST + 1)])
    words = iter(keys(count))
    with open(path, "wb") as file:
        file.write(b"%d %d\n" % (count, DIMENSIONS))
        for band in bands(count):
            rows = spellings.take(band + LARGEST)
            padded = b"".join(next(words).encode() + row.tobytes() + b"\n" for row in rows)
            file.write(padded.translate(None, b"\0"))


def text(bench: Bench, rows: int = ROWS) -> Path:
    """word2vec text, which gensim loads faster than GloVe's, of bench.scaled(rows) rows."""
    count = bench.scaled(rows)
    return bench.input(f"table-{count}-rows.txt", lambda path, _: write_text(path, count))


def load_with_gensim(path: Path) -> Any:
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(str(path))


def gensim_matrix(timer: Timer, path: Path) -> object:
    with timer:
        return load_with_gensim(path).vectors


def gensim_load_peers(bench: Bench, rows: int = ROWS) -> list[Peer]:
    """gensim's load of the text, timed once a run. Its fingerprint is that of the whole matrix."""
    return bench.python_peers("gensim", gensim_matrix, text(bench, rows), once=True)


def keyed_vectors(count: int) -> Any:
    """What gensim would load from the text of `count` rows, made quickly."""
    from gensim.models import KeyedVectors

    table = KeyedVectors(DIMENSIONS)
    table.add_vectors(keys(count), vectors(count))
    return table


def save_with_gensim(timer: Timer, path: Path, count: int) -> None:
    keyed_vectors(count).save(str(path), separately=["vectors"])


def gensim_saved(bench: Bench, rows: int = ROWS) -> Path:
    """The table in gensim's own format, which every later gensim loads too."""
    count = bench.scaled(rows)

    def generate(folder: Path, _: Bench) -> None:
        folder.mkdir()
        bench.python(save_with_gensim, folder / "table.kv", count)

    return bench.input(f"table-{count}-rows-gensim", generate) / "table.kv"


def gensim_mapped_vector(timer: Timer, path: Path, key: str) -> object:
    from gensim.models import KeyedVectors

    with timer:
        return numpy.array(KeyedVectors.load(str(path), mmap="r")[key])


def gensim_mapped_peers(bench: Bench, rows: int, key: str) -> list[Peer]:
    """gensim's load(mmap="r") of its own format, and the vector of one key."""
    return bench.python_peers("gensim", gensim_mapped_vector, gensim_saved(bench, rows), key)
