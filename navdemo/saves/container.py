"""A save's header, and its two compressed parts."""

import io
import struct
import sys
import zlib
from typing import Any, NamedTuple

from navdemo._archive import MOST_BYTES, SaveError, damaged
from navdemo._compiler.extension import build_digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC = b"\x89NAVSAVE"
VERSION = 2
_START = struct.Struct("<8sII")  # The magic, the version, and the CRC-32 of all that follows.
_PARTS = struct.Struct("<4Q16s")  # Each part's stored and full size, and the build that wrote the exact one.


class Part(NamedTuple):
    stored: Any  # Zstandard frames.
    size: int  # Of their content.


class Compressor:
    """Makes a part from pieces, so that its content is never all in memory."""

    def __init__(self, level: int = 1) -> None:
        self._stream = zstd.ZstdCompressor(level)
        self._pieces = list[bytes]()
        self._size = 0

    def write(self, data: Any) -> None:
        self._size = _checked_size(self._size + len(data))
        self._pieces.append(self._stream.compress(data))

    def close(self) -> Part:
        return Part(b"".join([*self._pieces, self._stream.flush()]), self._size)


class Decompressor:
    """Gives a part's content piece by piece, and never more than its stated size."""

    def __init__(self, part: Part) -> None:
        self._stream = zstd.ZstdFile(io.BytesIO(part.stored))
        self._left = part.size

    def read(self, count: int) -> bytes:
        try:
            data = self._stream.read(min(count, self._left))
        except (zstd.ZstdError, EOFError) as error:
            raise damaged(error) from None
        if len(data) < count:
            raise damaged("one of its parts ends early")
        self._left -= count
        return data


def compressed(content: bytes) -> Part:
    (compressor := Compressor()).write(content)
    return compressor.close()


def content_of(part: Part) -> bytes:
    return Decompressor(part).read(part.size)


def checked_total(*pieces: Part) -> int:
    """The size of the part that they make up."""
    return _checked_size(sum(each.size for each in pieces))


def pack(durable: Part, *exact: Part) -> bytes:
    """The exact part may come in pieces, which are stored end to end."""
    stored = sum(len(each.stored) for each in exact)
    size = checked_total(*exact)
    sizes = _PARTS.pack(len(durable.stored), durable.size, stored, size, _build())
    checksum = 0
    body = [sizes, durable.stored, *(each.stored for each in exact)]
    for piece in body:
        checksum = zlib.crc32(piece, checksum)
    return b"".join([_START.pack(MAGIC, VERSION, checksum), *body])


def unpack(data: memoryview) -> tuple[Part, Part | None, int]:
    """The durable part, the exact one if this build wrote it, and the version."""
    if data[: len(MAGIC)] != MAGIC[: len(data)]:
        raise SaveError(f"this is not a navdemo save: it begins with {bytes(data[: len(MAGIC)])!r}")
    start = _START.size + _PARTS.size
    if len(data) < start:
        raise SaveError(f"the save is truncated: its {len(data)} bytes are less than a header")
    _, version, checksum = _START.unpack_from(data)
    if version > VERSION:
        raise SaveError(f"the save is from a newer navdemo: its format is version {version}, not {VERSION}")
    durable_stored, durable_size, exact_stored, exact_size, build = _PARTS.unpack_from(data, _START.size)
    _checked_size(max(durable_size, exact_size))
    middle = start + durable_stored
    end = middle + exact_stored
    if len(data) < end:
        raise SaveError(f"the save is truncated: it has {len(data)} of its {end} bytes")
    if len(data) > end or not version or zlib.crc32(data[_START.size :]) != checksum:
        raise damaged("its length, version or checksum is wrong")
    exact = Part(data[middle:], exact_size) if exact_stored and build == _build() else None
    return Part(data[start:middle], durable_size), exact, version


def _checked_size(size: int) -> int:
    if size > MOST_BYTES:
        raise SaveError(f"the save is too large: a part of {size} bytes is past the limit of {MOST_BYTES}")
    return size


def _build() -> bytes:
    return bytes.fromhex(build_digest())[:16]
