"""Which cells shapes block.

All of this happens on the lattice, where every orientation looks alike. Two things are recorded for each cell:

- **samples**: which of 8 x 8 points lie in a shape, as 64 bits. Overlaps are then counted once, by OR.
- **cuts**: which of its steps to a neighbour meet an outline before they leave the cell. Share alone would let
  agents through a thin wall; with these, no step between two free cells crosses one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navdemo._kernel import Bools, Floats, Longs
from navdemo.grid.plane import Plane, nearest_hexagon
from navdemo.tiled.errors import Allowance
from navdemo.tiled.projection import Projection
from navdemo.tiled.shapes import Shape

_SIDE = 8  # Samples along a cell: one byte a row.
_TOUCH = 1e-7  # In cells. Outlines this near a centre are on it, whichever way rounding went.
_PEBBLE = 0.5  # In cells. A polygon smaller than this both ways is no wall, and counts by its share alone.
_STEPS = (1, 0), (0, 1), (-1, 1)  # The last is for hexagons. Step i has cut bit 2i, and its reverse 2i + 1.


class Window(NamedTuple):
    """A block of lattice cells."""

    u: int
    v: int
    width: int
    height: int


class Cover(NamedTuple):
    """Samples and cuts, by [v, u] in a window."""

    window: Window
    samples: NDArray[np.uint64]
    cuts: NDArray[np.uint8]


class Tracer:
    """Turns shapes on the screen into cells of one map."""

    def __init__(self, projection: Projection, coverage: float, allowance: Allowance) -> None:
        self._projection, self._geometry, self._allowance = projection, projection.geometry, allowance
        self._plane = plane = projection.geometry.plane
        self._whole = Window(0, 0, plane.stride, plane.rows)
        self._steps = _STEPS if plane.hexagonal else _STEPS[:2]
        self._samples_needed = coverage * _SIDE**2

    def blank(self) -> Cover:
        """An empty cover of the whole map."""
        shape = self._whole.height, self._whole.width
        return Cover(self._whole, np.zeros(shape, np.uint64), np.zeros(shape, np.uint8))

    def trace(self, shapes: list[Shape], within: Window | None = None) -> Cover:
        """The cover of some shapes, in the least window that holds them. A point covers its whole cell."""
        shapes = [self._on_lattice(shape) for shape in shapes]
        window = _around(shapes, within or self._whole)
        self._allowance.spend(window.width * window.height, "cells under shapes")
        polygons = [shape for shape in shapes if shape.closed]
        walls = [shape for shape in shapes if not shape.closed or _is_wall(shape)]
        samples = _fill(*_edges(polygons, window), window, self._allowance)
        if self._plane.hexagonal:
            samples = _as_hexagons(samples, self._plane)
        starts, ends, _ = _edges(walls, window)
        return Cover(window, samples, _cuts(starts, ends, self._steps, window, self._allowance))

    def stamp(self, shapes: list[Shape], cells: tuple[Longs, Longs], onto: Cover) -> None:
        """Add the shapes of a tile, as they lie for cell (0, 0), to a whole cover at each of the (y, x) cells."""
        _, _, width, height = self._whole
        window, samples, cuts = self.trace(shapes, Window(-width, -height, 3 * width, 3 * height))
        rows, columns = np.nonzero(samples | cuts)
        self._allowance.spend(len(rows) * len(cells[0]), "cells under shapes")
        u, v = self._geometry.lattice_of(cells[1], cells[0])
        first_u, first_v = self._geometry.lattice_of(0, 0)
        u, v = u[:, None] + (columns + window.u - first_u), v[:, None] + (rows + window.v - first_v)
        inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        for target, values in (onto.samples, samples), (onto.cuts, cuts):
            marks = np.broadcast_to(values[rows, columns], u.shape)
            np.bitwise_or.at(target, (v[inside], u[inside]), marks[inside])

    def cells(self, cover: Cover, walls: Bools | None = None, *, seal: bool = True) -> tuple[Longs, Longs]:
        """The (y, x) cells that a cover blocks. A cut needs no sealing where one of `walls` already stops it."""
        window = cover.window
        v, u = np.ogrid[window.v : window.v + window.height, window.u : window.u + window.width]
        x, y = np.broadcast_arrays(*self._geometry.cell_of(u, v))
        on_map = (x >= 0) & (x < self._geometry.width) & (y >= 0) & (y < self._geometry.height)
        blocked = on_map & (np.bitwise_count(cover.samples) >= self._samples_needed)
        if seal:
            free = on_map & ~blocked
            if walls is not None:
                free[on_map] &= ~walls[y[on_map], x[on_map]]
            blocked |= _sealed(cover.cuts, free, self._steps)
        return y[blocked], x[blocked]

    def _on_lattice(self, shape: Shape) -> Shape:
        if len(shape.vertices) > 1:
            return shape.moved(self._projection.screen_to_lattice)
        # A dot on its cell's centre would be sealed only between free cells, so draw the cell itself.
        to_world = self._projection.screen_to_world
        cell = self._geometry.cell_at(tuple(shape.moved(to_world).vertices[0]))
        outline = Shape(self._geometry.centres_of(np.array([cell], float)) + self._geometry.outline(), True)
        return outline.moved(self._projection.screen_to_lattice @ np.linalg.inv(to_world))


def _is_wall(polygon: Shape) -> bool:
    return bool(np.ptp(polygon.vertices, axis=0).max() >= _PEBBLE - _TOUCH)


def _around(shapes: list[Shape], within: Window) -> Window:
    """With a cell to spare, so that both ends of every cut step are in it."""
    vertices = np.concatenate([shape.vertices for shape in shapes])
    least, most = (within.u, within.v), (within.u + within.width, within.v + within.height)
    low = np.clip(np.floor(vertices.min(axis=0)) - 2, least, most).astype(np.int64)
    high = np.clip(np.floor(vertices.max(axis=0)) + 3, least, most).astype(np.int64)
    return Window(*low.tolist(), *(high - low).tolist())


def _edges(shapes: list[Shape], window: Window) -> tuple[Floats, Floats, Longs]:
    """Each edge's start and end from the window's corner, and the number of its shape."""
    paths = [np.vstack([vertices, vertices[:1]]) if closed else vertices for vertices, closed in shapes]
    points = np.concatenate([np.empty((0, 2)), *paths]) - (window.u, window.v)
    owners = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    joined = owners[:-1] == owners[1:]
    return points[:-1][joined], points[1:][joined], owners[1:][joined]


def _crossings(
    starts: Floats, ends: Floats, lines: int, slack: tuple[float, float], spend: Any
) -> tuple[Longs, Longs, Floats]:
    """Where edges cross the lines y = 0 to `lines` - 1: the edge, the line and x.

    An edge reaches from `slack[0]` before its least y to just short of `slack[1]` past its greatest.
    """
    low, high = np.minimum(starts[:, 1], ends[:, 1]), np.maximum(starts[:, 1], ends[:, 1])
    first = np.clip(np.ceil(low - slack[0]), 0, lines).astype(np.int64)
    counts = np.clip(np.ceil(high + slack[1]), 0, lines).astype(np.int64) - first
    counts[low == high] = 0
    spend(int(counts.sum()))
    edge = np.repeat(np.arange(len(starts)), counts)
    line = np.arange(len(edge)) - (np.cumsum(counts) - counts - first)[edge]
    start, along = starts[edge], (ends - starts)[edge]
    return edge, line, start[:, 0] + np.clip((line - start[:, 1]) / along[:, 1], 0, 1) * along[:, 0]


def _fill(
    starts: Floats, ends: Floats, owners: Longs, window: Window, allowance: Allowance
) -> NDArray[np.uint64]:
    """The samples inside any polygon, by scan lines. Work goes with the outlines and the window, not the area."""

    def spend(crossings: int) -> None:
        allowance.spend(crossings // _SIDE, "cells of shape outline")

    lines, length = window.height * _SIDE, window.width * _SIDE
    edge, line, x = _crossings(starts * _SIDE - 0.5, ends * _SIDE - 0.5, lines, (0, 0), spend)
    # Lay the scan lines end to end. A polygon's crossings then pair up, in order, into the spans inside it.
    place = line * length + np.clip(np.ceil(x), 0, length).astype(np.int64)
    spans = place[np.lexsort((place, owners[edge]))].reshape(-1, 2)
    rows = _bits_in(spans, lines * window.width).reshape(window.height, _SIDE, window.width)
    return np.ascontiguousarray(rows.transpose(0, 2, 1)).view("<u8")[..., 0]


def _bits_in(spans: Longs, size: int) -> NDArray[np.uint8]:
    """`size` bytes whose bits are set inside the union of n x 2 half-open spans."""
    starts, stops = np.sort(spans[:, 0]), np.sort(spans[:, 1])
    gap_follows = stops[:-1] < starts[1:]
    toggles = np.concatenate([starts[:1], stops[:-1][gap_follows], starts[1:][gap_follows], stops[-1:]])
    # Each end of a merged span flips every bit from there on: the rest of its own byte, then all later bytes.
    byte, bit = np.divmod(toggles, 8)
    changes = np.zeros(size + 2, np.uint8)
    np.bitwise_xor.at(changes, byte, (0xFF << bit).astype(np.uint8))
    np.bitwise_xor.at(changes, byte + 1, ((1 << bit) - 1).astype(np.uint8))
    return np.bitwise_xor.accumulate(changes[:size])


def _as_hexagons(samples: NDArray[np.uint64], plane: Plane) -> NDArray[np.uint64]:
    """Hand each sample from its lattice cell to the hexagon that it lies in. No two land on one bit."""
    offsets = (np.arange(_SIDE) + 0.5) / _SIDE - 0.5
    masks: dict[tuple[int, int], int] = {}
    for bit in range(_SIDE**2):
        step = nearest_hexagon.py_func(plane, offsets[bit % _SIDE], offsets[bit // _SIDE])  # type: ignore[attr-defined]
        masks[step] = masks.get(step, 0) | 1 << bit
    handed = np.zeros_like(samples)
    for step, mask in masks.items():
        here, there = _pairs(step)
        handed[there] |= samples[here] & np.uint64(mask)
    return handed


def _cuts(
    starts: Floats, ends: Floats, steps: tuple[tuple[int, int], ...], window: Window, allowance: Allowance
) -> NDArray[np.uint8]:
    def spend(crossings: int) -> None:
        allowance.spend(crossings // len(steps), "cells of shape outline")

    cuts = np.zeros((window.height, window.width), np.uint8)
    for number, step in enumerate(steps):
        # In these axes the centres are whole numbers, and the step is one along x.
        to_cell = np.array([step, (1, 0) if step[1] else (0, 1)])
        from_cell = np.linalg.inv(to_cell).round()
        lines = window.width + window.height
        _, line, x = _crossings(
            (starts - 0.5) @ from_cell, (ends - 0.5) @ from_cell, lines, (_TOUCH, _TOUCH), spend
        )
        nearest = np.ceil(np.clip(x, -lines, lines) - 0.5 - _TOUCH)
        marks = (x - nearest > -_TOUCH) + 2 * (x - nearest < _TOUCH)
        u, v = (np.stack([nearest.astype(np.int64), line], axis=-1) @ to_cell).T
        inside = (u >= 0) & (u < window.width) & (v >= 0) & (v < window.height)
        np.bitwise_or.at(cuts, (v[inside], u[inside]), (marks[inside] << 2 * number).astype(np.uint8))
    return cuts


def _sealed(cuts: NDArray[np.uint8], free: Bools, steps: tuple[tuple[int, int], ...]) -> Bools:
    """One end of every cut step between free cells: the end that the outline passes through."""
    sealed = np.zeros_like(free)
    for number, step in enumerate(steps):
        here, there = _pairs(step)
        is_open = free[here] & free[there]
        cut_here, cut_there = (cuts[here] & 1 << 2 * number) > 0, (cuts[there] & 2 << 2 * number) > 0
        sealed[here] |= is_open & cut_here
        sealed[there] |= is_open & cut_there & ~cut_here
    return sealed


def _pairs(step: tuple[int, int]) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Slices of a [v, u] array that pair each cell with the one `step` on."""
    tails = {-1: slice(1, None), 0: slice(None), 1: slice(None, -1)}
    return (tails[step[1]], tails[step[0]]), (tails[-step[1]], tails[-step[0]])
