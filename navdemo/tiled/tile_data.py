"""A tile layer's data, from any of its encodings to arrays."""

import base64
import sys
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navdemo.tiled import schema
from navdemo.tiled.errors import LevelError, inside

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS
_FLAG_BITS = 4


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


def assemble(chunks: list[schema.Chunk], compression: str | None, extent: Extent) -> NDArray[np.uint32]:
    """The [y, x] global ids of `extent`. What lies outside it is dropped."""
    gids = np.zeros((extent.height, extent.width), np.uint32)
    for chunk in chunks:
        with inside(f"chunk at ({chunk.x}, {chunk.y})" if len(chunks) > 1 else "data"):
            block = _decoded(chunk, compression)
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
    return _rotated(used, 32 - _FLAG_BITS), index_of[keys]


def _rotated(words: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    return (words << np.uint32(bits)) | (words >> np.uint32(32 - bits))


def _decoded(chunk: schema.Chunk, compression: str | None) -> NDArray[np.uint32]:
    count = chunk.width * chunk.height
    if isinstance(chunk.data, str):
        content = _unpacked(chunk.data, compression, 4 * count)
    else:
        content = np.array(chunk.data, np.int64).astype("<u4").tobytes()
    if len(content) != 4 * count:
        found = "more" if compression and len(content) > 4 * count else f"{len(content) / 4:.12g}"
        raise LevelError(
            f"wrong length: {chunk.width} x {chunk.height} needs {count} tiles, and it has {found}"
        )
    return np.frombuffer(content, "<u4").reshape(chunk.height, chunk.width)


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
