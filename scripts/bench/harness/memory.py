"""The machine's memory: putting it in one state for every side, and seeing how much is used."""

import mmap
import re
from pathlib import Path


def refresh_free_pages(size: int) -> None:
    """Touches and frees the pages that the kernel will hand out next.

    A virtual machine may give pages that have been free for a few seconds back to its host. Their
    first touch then costs several times as much, and falls on whichever side comes next.
    """
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as pages:
        pages.madvise(mmap.MADV_HUGEPAGE)
        pages[::mmap.PAGESIZE] = bytes(size // mmap.PAGESIZE)


def peak_mebibytes(process: int) -> float:
    """The peaks of a process and of its children, added up as if they had come at once."""
    folder = Path(f"/proc/{process}")
    try:
        peak = re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())
        children = " ".join(path.read_text() for path in folder.glob("task/*/children")).split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return int(peak[1] if peak else 0) / 1024 + sum(map(peak_mebibytes, map(int, children)))
