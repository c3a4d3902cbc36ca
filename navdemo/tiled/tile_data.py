"""A tile layer's data, from any of its encodings to arrays."""

import base64
import re
import sys
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navdemo.tiled import schema
from navdemo.tiled.errors import LevelError, inside, printable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS
_FLAG_BITS = 4
_CSV_PIECE = re.compile(r".{0,65536}[^,]*,", re.DOTALL)  # numpy parses a long row slowly, and in much memory.


class Extent(NamedTuple):
    """A block of cells, in Tiled's own columns and rows."""

    column: int
    row: int
    width: int
    height: int


def chunks_of(layer: schema.Layer, header: schema.Map) -> list[schema.Chunk]:
    """A layer's data as chunks, however it was saved."""
    if layer.chunks is not None or (layer.data is None and header.infinite):
        return [chunk for chunk in layer.chunks or [] if chunk.width and chunk.height]
    if layer.data is None:
        raise LevelError("a tile layer needs `data` or `chunks`")
    width = header.width if layer.width is None else layer.width
    height = header.height if layer.height is None else layer.height
    return [schema.Chunk(layer.startx, layer.starty, width, height, layer.data)]


def extent_around(chunks: list[schema.Chunk]) -> Extent:
    left, top = min(chunk.x for chunk in chunks), min(chunk.y for chunk in chunks)
    right = max(chunk.x + chunk.width for chunk in chunks)
    bottom = max(chunk.y + chunk.height for chunk in chunks)
    return Extent(left, top, right - left, bottom - top)


def assemble(chunks: list[schema.Chunk], layer: schema.Layer, extent: Extent) -> NDArray[np.uint32]:
    """The [y, x] global ids of `extent`. What lies outside it is dropped."""
    gids = np.zeros((extent.height, extent.width), np.uint32)
    for chunk in chunks:
        with inside(f"chunk at ({chunk.x}, {chunk.y})" if len(chunks) > 1 else "data"):
            block = _decoded(chunk, layer)
        x, y = chunk.x - extent.column, chunk.y - extent.row
        block = block[max(-y, 0) :, max(-x, 0) :]
        window = gids[max(y, 0) :, max(x, 0) :][: block.shape[0], : block.shape[1]]
        window[:] = block[: window.shape[0], : window.shape[1]]
    return gids


def with_palette(gids: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The distinct global ids, and each cell's index among them. Rules then run once for each tile."""
    # With the flags rotated to the low end, ids are small, and a table is faster than a sort.
    keys = _rotated(gids, _FLAG_BITS)
    if keys.max() > keys.size:
        palette, indices = np.unique(gids, return_inverse=True)
        return palette, indices.astype(np.min_scalar_type(len(palette)))
    is_used = np.zeros(int(keys.max()) + 1, bool)
    is_used[keys] = True
    used = np.flatnonzero(is_used).astype(np.uint32)
    index_of = np.zeros(len(is_used), np.min_scalar_type(len(used)))
    index_of[used] = np.arange(len(used))
    return _rotated(used, 32 - _FLAG_BITS), index_of.take(keys)


def _rotated(words: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    return (words << np.uint32(bits)) | (words >> np.uint32(32 - bits))


def _decoded(chunk: schema.Chunk, layer: schema.Layer) -> NDArray[np.uint32]:
    if not isinstance(chunk.data, str):
        _check_length(chunk, len(chunk.data))
        gids = np.array(chunk.data, np.int64).astype(np.uint32)
    elif layer.encoding == "csv":
        text = chunk.data.rstrip().removesuffix(",")
        _check_length(chunk, text.count(",") + bool(text))
        gids = _from_csv(text)
    else:
        content = _unpacked(chunk.data, layer.compression, 4 * chunk.width * chunk.height)
        _check_length(chunk, len(content) / 4, is_cut_off=bool(layer.compression))
        gids = np.frombuffer(content, "<u4")
    return gids.reshape(chunk.height, chunk.width)


def _check_length(chunk: schema.Chunk, length: float, *, is_cut_off: bool = False) -> None:
    count = chunk.width * chunk.height
    if length != count:
        found = "more" if is_cut_off and length > count else f"{length:.12g}"
        raise LevelError(
            f"wrong length: {chunk.width} x {chunk.height} needs {count} tiles, and it has {found}"
        )


def _from_csv(text: str) -> NDArray[np.uint32]:
    for mark in ".eEnN":  # Older releases of numpy would round a float, "inf" or "nan" to an integer.
        if (at := text.find(mark)) >= 0:
            field = text[max(at - 20, 0) : at].rpartition(",")[2] + text[at : at + 20].partition(",")[0]
            raise LevelError(f"not valid CSV: {field.strip()!r} is not an integer")
    pieces = []
    for piece in _CSV_PIECE.findall(text.replace("\n", " ") + ","):
        try:
            pieces.append(np.loadtxt([piece[:-1] or " "], np.int64, comments=None, delimiter=",", ndmin=1))
        except ValueError as error:
            raise LevelError(f"not valid CSV: {printable(error).partition(' at row')[0]}") from None
    gids = np.concatenate(pieces)
    for extreme in gids.min(), gids.max():
        if not -(2**31) <= extreme < 2**32:
            raise LevelError(f"{extreme} is not a tile id")
    return gids.astype(np.uint32)


def _unpacked(text: str, compression: str | None, size: int) -> bytes:
    """Decompression stops one byte past `size`, which is enough to tell that there is too much."""
    try:
        content = base64.b64decode(text)
        if not compression:
            return content
        stream = zstd.ZstdDecompressor() if compression == "zstd" else zlib.decompressobj(_ZLIB_OR_GZIP)
        return stream.decompress(content, size + 1)
    except (ValueError, zlib.error, zstd.ZstdError) as error:
        raise LevelError(f"not valid {compression or 'base64'}: {error}") from None
