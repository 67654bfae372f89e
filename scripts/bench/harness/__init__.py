"""What a module of rows imports. shell.py is a short example, docs/development.md the guide."""

from .bench import Bench
from .contest import Contest, Measure, Peer, row
from .interpreter import Work
from .sample import Sample, Timer, digest, digest_file

__all__ = [
    "Bench", "Contest", "Measure", "Peer", "Sample", "Timer", "Work", "digest", "digest_file", "row"
]
