"""Outlines to cells, for many shapes at once. Coordinates are in lattice cells, and arrays are by [v, u].

Two things are recorded for each cell:

- **samples**: which of 8 x 8 points lie in a shape, as 64 bits. Overlaps are then counted once, by OR.
- **cuts**: which of its steps to a neighbour meet an outline before they leave the cell. By share alone,
  agents would walk through a thin wall. With these, no step between two free cells crosses one.
"""

import itertools
from typing import NamedTuple, TypeAlias

import numpy as np

from navdemo._kernel import Bools, Bytes, Floats, Longs, Words
from navdemo.grid.plane import Plane, nearest_hexagon
from navdemo.tiled.affine import Affine
from navdemo.tiled.errors import Allowance
from navdemo.tiled.shapes import Shape

Step: TypeAlias = tuple[int, int]

chain = itertools.chain.from_iterable

SIDE = 8  # Samples along a cell: one byte a row.
TOUCH = 1e-7  # An outline this near a centre is on it, whichever way rounding went.
SQUARE_STEPS = (1, 0), (0, 1)  # Step i has cut bit 2i, and its reverse has 2i + 1.
HEXAGON_STEPS = (*SQUARE_STEPS, (-1, 1))


class Edges(NamedTuple):
    starts: Floats
    ends: Floats
    owners: Longs  # The number of each one's shape.

    @classmethod
    def of(cls, shapes: list[Shape], corner: tuple[int, int]) -> "Edges":
        """The edges of some shapes, measured from `corner`."""
        paths = [shape.path for shape in shapes]
        points = np.fromiter(chain(chain(paths)), np.float64).reshape(-1, 2) - corner
        owners = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
        joined = owners[:-1] == owners[1:]
        return cls(points[:-1][joined], points[1:][joined], owners[1:][joined])


def samples_in(polygons: Edges, width: int, height: int, allowance: Allowance) -> Words:
    """The samples inside any polygon, by scan lines, so overlapping areas cost nothing more."""
    lines = height * SIDE
    length = width * SIDE
    edge, line, x = _crossings(polygons.starts * SIDE - 0.5, polygons.ends * SIDE - 0.5, lines, 0, allowance)
    # Lay the scan lines end to end. A polygon's crossings then pair up, in order, into the spans inside it.
    place = line * length + np.clip(np.ceil(x), 0, length).astype(np.int64)
    spans = place[np.lexsort((place, polygons.owners[edge]))].reshape(-1, 2)
    rows = _bits_in(spans, lines * width).reshape(height, SIDE, width)
    return np.ascontiguousarray(rows.transpose(0, 2, 1)).view("<u8")[..., 0]


def as_hexagons(samples: Words, plane: Plane) -> Words:
    """Hand each sample from its lattice cell to the hexagon that it lies in. No two land on one bit."""
    offsets = (np.arange(SIDE) + 0.5) / SIDE - 0.5
    masks: dict[Step, int] = {}
    for bit in range(SIDE**2):
        step = nearest_hexagon(plane, offsets[bit % SIDE], offsets[bit // SIDE])
        masks[step] = masks.get(step, 0) | 1 << bit
    handed = np.zeros_like(samples)
    for step, mask in masks.items():
        here, there = _pairs(step)
        handed[there] |= samples[here] & np.uint64(mask)
    return handed


def cuts_by(walls: Edges, steps: tuple[Step, ...], width: int, height: int, allowance: Allowance) -> Bytes:
    cuts = np.zeros((height, width), np.uint8)
    lines = width + height
    for number, step in enumerate(steps):
        # In these axes, centres lie at whole numbers and the step is one along x.
        to_cell = np.array([step, (1, 0) if step[1] else (0, 1)])
        from_cell = Affine(*to_cell.ravel().tolist()).inverse()
        starts = from_cell.of_array(walls.starts - 0.5)
        ends = from_cell.of_array(walls.ends - 0.5)
        _, line, x = _crossings(starts, ends, lines, TOUCH, allowance)
        nearest = np.ceil(np.clip(x, -lines, lines) - 0.5 - TOUCH)
        marks = (x - nearest > -TOUCH) + 2 * (x - nearest < TOUCH)
        u, v = (np.stack([nearest.astype(np.int64), line], axis=-1) @ to_cell).T
        inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        np.bitwise_or.at(cuts, (v[inside], u[inside]), (marks[inside] << 2 * number).astype(np.uint8))
    return cuts


def sealing(cuts: Bytes, free: Bools, steps: tuple[Step, ...]) -> Bools:
    """One end of every cut step between free cells: the end that the outline passes through."""
    sealed = np.zeros_like(free)
    for number, step in enumerate(steps):
        here, there = _pairs(step)
        is_open = free[here] & free[there]
        cut_here = (cuts[here] & 1 << 2 * number) > 0
        cut_there = (cuts[there] & 2 << 2 * number) > 0
        sealed[here] |= is_open & cut_here
        sealed[there] |= is_open & cut_there & ~cut_here
    return sealed


def _crossings(
    starts: Floats, ends: Floats, lines: int, slack: float, allowance: Allowance
) -> tuple[Longs, Longs, Floats]:
    """Where edges cross the lines y = 0 to `lines` - 1: the edge, the line and x.

    With no `slack` an edge includes its lower end only, so that a line crosses any polygon an even number
    of times.
    """
    low, high = np.minimum(starts[:, 1], ends[:, 1]), np.maximum(starts[:, 1], ends[:, 1])
    first = np.clip(np.ceil(low - slack), 0, lines).astype(np.int64)
    counts = np.clip(np.ceil(high + slack), 0, lines).astype(np.int64) - first
    counts[low == high] = 0
    allowance.spend(int(counts.sum()), "points along shape outlines")
    edge = np.repeat(np.arange(len(starts)), counts)
    line = np.arange(len(edge)) - (np.cumsum(counts) - counts - first)[edge]
    start = starts[edge]
    along = (ends - starts)[edge]
    return edge, line, start[:, 0] + np.clip((line - start[:, 1]) / along[:, 1], 0, 1) * along[:, 0]


def _bits_in(spans: Longs, size: int) -> Bytes:
    """`size` bytes whose bits are set inside the union of n x 2 half-open spans."""
    starts = np.sort(spans[:, 0])
    stops = np.sort(spans[:, 1])
    gap_follows = stops[:-1] < starts[1:]
    toggles = np.concatenate([starts[:1], stops[:-1][gap_follows], starts[1:][gap_follows], stops[-1:]])
    # Each end of a merged span flips every bit from there on: the rest of its own byte, then all later bytes.
    byte, bit = np.divmod(toggles, 8)
    changes = np.zeros(size + 2, np.uint8)
    np.bitwise_xor.at(changes, byte, (0xFF << bit).astype(np.uint8))
    np.bitwise_xor.at(changes, byte + 1, ((1 << bit) - 1).astype(np.uint8))
    return np.bitwise_xor.accumulate(changes[:size])


def _pairs(step: Step) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Slices of an array that pair each cell with the one `step` on."""
    tails = {-1: slice(1, None), 0: slice(None), 1: slice(None, -1)}
    return (tails[step[1]], tails[step[0]]), (tails[-step[1]], tails[-step[0]])
