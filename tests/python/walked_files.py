"""Directories of many small HDF5 files, and readers who walk them through ./mnt."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time

import h5py
import numpy

PATHS = ["entry/data/plain", "entry/data/packed", "scaled", "words"]


def write_alike(count):
    os.mkdir("data")
    for number in range(int(count)):
        with h5py.File(f"data/{number:04}.h5", "w") as file:
            file["x"] = [number]


def write_with_notes(count):
    write_alike(count)
    for number in range(int(count)):
        with open(f"data/{number:04}.txt", "w") as notes:
            print(number, file=notes)


def write_varied(count):
    """The same names at other addresses and in other layouts, among files that lack them."""
    os.mkdir("data")
    for number in range(int(count)):
        path, values = f"data/run{number}.h5", numpy.arange(100) + number
        with h5py.File(path, "w", userblock_size=512 * (number % 2)) as file:
            file[f"padding{number}"] = numpy.zeros(number % 7 * 100)
            file["entry/data/plain"] = values[: 1 + number % 5]
            file["entry/data/plain"].attrs["number"] = number
            chunks = (100,) if number % 41 == 40 else (25,)
            file.create_dataset("entry/data/packed", data=values, chunks=chunks, compression="gzip")
            file.create_dataset("scaled", data=values, scaleoffset=0)
            if number % 37 != 36:
                file["words"] = ["run", str(number)]
        if number % 53 == 52:
            os.truncate(path, 700)
        if number % 3 == 0:
            with open(f"data/run{number}.json", "w") as notes:
                json.dump(number, notes)


def through_mount(name, path):
    try:
        with open(f"mnt/{name}/{path}.json") as stream:
            return json.load(stream)
    except FileNotFoundError:
        return "missing"
    except OSError:
        return "damaged"


def through_h5py(name, path):
    try:
        with h5py.File(f"data/{name}") as file:
            if path not in file:
                return "missing"
            return (file[path].asstr() if path == "words" else file[path])[()].tolist()
    except OSError:
        return "damaged"


def compare(order):
    names = [name for name in os.listdir("mnt") if name.endswith(".h5")]
    if order != "listed":
        names.sort(key=lambda name: name if order == "sorted" else int(re.findall(r"\d+", name)[0]))
    for name in names:
        for path in PATHS:
            assert through_mount(name, path) == through_h5py(name, path), (name, path)


def read_alike(first, end):
    for number in range(int(first), int(end)):
        assert through_mount(f"{number:04}.h5", "x") == [number]


def read_with_notes(first, end):
    for number in range(int(first), int(end)):
        read_alike(number, number + 1)
        with open(f"mnt/{number:04}.txt") as notes:
            assert int(notes.read()) == number


def forget_group(count):
    """Returns a descriptor of a group, and its inode number, after many other files were read."""
    group = os.open("mnt/grouped.h5/group", os.O_PATH)
    inode = os.fstat(group).st_ino
    read_alike(0, count)
    time.sleep(0.6)  # the kernel keeps a directory's attributes for half a second
    return group, inode


def stat_after_removal(count):
    group, inode = forget_group(count)
    os.remove("data/grouped.h5")
    with contextlib.suppress(FileNotFoundError):
        assert os.fstat(group).st_ino == inode


def stat_while_workers_stand(daemon, count):
    group, inode = forget_group(count)
    workers = [int(pid) for pid in subprocess.check_output(["pgrep", "-P", daemon]).split()]
    for worker in workers:
        os.kill(worker, signal.SIGSTOP)
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with contextlib.suppress(InterruptedError):
            assert os.fstat(group).st_ino == inode
    finally:
        for worker in workers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGCONT)
    assert os.fstat(group).st_ino == inode


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
