"""Packs bytes into each kind of container, with Python's own writers."""

import bz2
import gzip
import io
import lzma
import subprocess
import tarfile
import zipfile
import zlib


def table(rows, seed=0):
    return b"".join(b"k%d %d.5 %d.25\n" % (row, seed, row * 7919 % 1009) for row in range(rows))


def zstd(data):
    return subprocess.check_output(["zstd", "-q"], input=data)


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return packed.getvalue()


def tar_of(members):
    """A member whose data is a string is a symlink."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members:
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def in_two_streams(compress):
    """Cut at the end of a line, so that losing the second would leave a valid table."""
    def pack(data):
        middle = data.index(b"\n", len(data) // 2) + 1
        return compress(data[:middle]) + compress(data[middle:])
    return pack


def gzip_with_every_field(data):
    """The header has an extra field, a name, a comment and a checksum of its own."""
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x06\0BC\x02\0xy" + b"name\0" + b"note\0"
    return header + zlib.crc32(header).to_bytes(4, "little")[:2] + gzip.compress(data)[10:]


COMPRESSORS = {"gz": gzip.compress, "zst": zstd, "bz2": bz2.compress, "xz": lzma.compress}
CHECKED = {
    **COMPRESSORS,
    **{f"two.{suffix}": in_two_streams(compress) for suffix, compress in COMPRESSORS.items()},
    "zip": lambda data: zip_of([("t.txt", data)]),
    "stored.zip": lambda data: zip_of([("t.txt", data)], zipfile.ZIP_STORED),
    "bzip2.zip": lambda data: zip_of([("t.txt", data)], zipfile.ZIP_BZIP2),
    "lzma.zip": lambda data: zip_of([("t.txt", data)], zipfile.ZIP_LZMA),
    "tar.gz": lambda data: gzip.compress(tar_of([("t.txt", data)]), 0),
}
ALL = {
    **CHECKED,
    "tar": lambda data: tar_of([("t.txt", data)]),
    "padded.gz": lambda data: gzip.compress(data) + bytes(700),
    "gz.zip": lambda data: zip_of([("t.txt.gz", gzip.compress(data))]),
}
