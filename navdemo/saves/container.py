"""A save's header, and its two compressed parts."""

import struct
import sys
import zlib
from typing import Any, NamedTuple

from navdemo._archive import MOST_BYTES, SaveError
from navdemo._compiler.extension import build_digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC, VERSION = b"\x89NAVSAVE", 1
_START = struct.Struct("<8sII")  # The magic, the version, and the CRC-32 of all that follows.
_PARTS = struct.Struct("<4Q16s")  # Each part's stored and full size, and the build that wrote the exact one.


class Part(NamedTuple):
    stored: Any  # One Zstandard frame.
    size: int

    def decompressed(self) -> bytes:
        stream = zstd.ZstdDecompressor()
        try:
            data = stream.decompress(self.stored, self.size + 1)
        except zstd.ZstdError as error:
            raise SaveError(f"the save is damaged: {error}") from None
        if len(data) != self.size or not stream.eof:
            raise SaveError(f"the save is damaged: a part is not of its stated size, {self.size} bytes")
        return data


class Compressor:
    """Makes a part from pieces, so that the whole is never in memory."""

    def __init__(self) -> None:
        self._stream, self._pieces, self._size = zstd.ZstdCompressor(1), list[bytes](), 0

    def write(self, data: Any) -> None:
        self._size += memoryview(data).nbytes
        _check_size(self._size)
        self._pieces.append(self._stream.compress(data))

    def close(self) -> Part:
        return Part(b"".join([*self._pieces, self._stream.flush()]), self._size)


def pack(durable: Part, exact: Part) -> bytes:
    parts = _PARTS.pack(len(durable.stored), durable.size, len(exact.stored), exact.size, _build())
    checksum = zlib.crc32(exact.stored, zlib.crc32(durable.stored, zlib.crc32(parts)))
    return b"".join([_START.pack(MAGIC, VERSION, checksum), parts, durable.stored, exact.stored])


def unpack(data: memoryview) -> tuple[Part, Part | None]:
    """The durable part, and the exact one if this build wrote it."""
    if data[: len(MAGIC)] != MAGIC[: len(data)]:
        raise SaveError(f"this is not a navdemo save: it begins with {bytes(data[: len(MAGIC)])!r}")
    start = _START.size + _PARTS.size
    if len(data) < start:
        raise SaveError(f"the save is truncated: its {len(data)} bytes are less than a header")
    _, version, checksum = _START.unpack_from(data)
    if version > VERSION:
        raise SaveError(f"the save is from a newer navdemo: its format is version {version}, not {VERSION}")
    durable_stored, durable_size, exact_stored, exact_size, build = _PARTS.unpack_from(data, _START.size)
    _check_size(max(durable_size, exact_size))
    middle, end = start + durable_stored, start + durable_stored + exact_stored
    if len(data) < end:
        raise SaveError(f"the save is truncated: it has {len(data)} of its {end} bytes")
    if len(data) > end or not version or zlib.crc32(data[_START.size :]) != checksum:
        raise SaveError("the save is damaged: its length, version or checksum is wrong")
    exact = Part(data[middle:], exact_size) if exact_stored and build == _build() else None
    return Part(data[start:middle], durable_size), exact


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise SaveError(f"the save is too large: a part of {size} bytes is past the limit of {MOST_BYTES}")


def _build() -> bytes:
    return bytes.fromhex(build_digest())[:16]
