"""The machine: what it is, its free memory, and what /proc says of a process."""

import mmap
import os
import re
import time
from contextlib import suppress
from pathlib import Path


def describe() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else os.uname().machine
    return f"{len(os.sched_getaffinity(0))} cores of {processor}, Linux {os.uname().release}"


def refresh_free_pages(size: int) -> None:
    """Touches and frees the pages that the kernel will hand out next.

    A virtual machine may give pages that have been free for a few seconds back to its host. Their
    first touch then costs several times as much, and falls on whichever side comes next.
    """
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as pages:
        pages.madvise(mmap.MADV_HUGEPAGE)
        pages[::mmap.PAGESIZE] = bytes(size // mmap.PAGESIZE)


def await_other_threads() -> None:
    """Returns once this process's other threads are asleep, or after a second.

    OpenBLAS's spin for a tenth of a second after NumPy is imported, and so take a core.
    """
    for _ in range(200):
        others, until = time.process_time() - time.thread_time(), time.perf_counter() + 0.005
        while time.perf_counter() < until:  # to sleep would let the core go cold
            pass
        if time.process_time() - time.thread_time() - others < 0.0001:
            return


def read_all(process: int, pattern: str) -> dict[Path, str]:
    """Files of /proc/PROCESS, less those of threads that end meanwhile."""
    texts = {}
    with suppress(FileNotFoundError, ProcessLookupError):
        for path in Path(f"/proc/{process}").glob(pattern):
            with suppress(FileNotFoundError, ProcessLookupError):
                texts[path] = path.read_text()
    return texts


def read_tree(process: int, pattern: str) -> dict[Path, str]:
    """The same, for a process and all its descendants."""
    texts = read_all(process, pattern)
    for child in " ".join(read_all(process, "task/*/children").values()).split():
        texts |= read_tree(int(child), pattern)
    return texts


def peak_mebibytes(process: int) -> float:
    """The peaks of a process and of its descendants, added up as if they had come at once."""
    statuses = "".join(read_tree(process, "status").values())
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) / 1024
