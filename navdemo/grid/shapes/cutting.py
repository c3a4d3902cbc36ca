"""Cutting outlines along the sides of cells."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Longs, Table, kernel, subkernel
from navdemo._kernel.vectors import Vector, dot, left_of, norm
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import ground_of, lattice_of
from navdemo.grid.shapes.outlines import Outline, convex_parts
from navdemo.grid.walls.convex import Convex, bulge_of, corner_at, normal_at
from navdemo.grid.walls.ground import (
    MOST_CORNERS,
    WHOLE_CELL,
    Box,
    Fragment,
    Ground,
    convex_of,
    lattice_reach,
)

MOST_FRAGMENTS = 2_000_000  # From one call.
_THIN = 1e-7  # Tiles. A sliver or a gap this thin is rounding error.


class Cuts(NamedTuple):
    """What some outlines come to on the lattice."""

    fragments: Table[Fragment]
    whole: Longs  # n x 2: the columns and rows of the cells that one of them fills. They may repeat.


class _Parts(NamedTuple):
    points: Floats
    ends: Ints  # By part: where its points end...
    outlines: Ints  # ...and the number of its outline.


class _Output(NamedTuple):
    fragments: Table[Fragment]  # `owner` is the number of the outline.
    areas: Floats  # Of each, in cells.
    runs: Ints  # The row, first column and length of each run of whole cells.
    rings: Floats  # Scratch, for two.


def cut(geometry: Geometry, outlines: Sequence[Outline], within: Box) -> Cuts:
    """Raises `ValueError` past a limit."""
    numbered = [(number, part) for number, each in enumerate(outlines) for part in convex_parts(each)]
    sizes = [2 * len(part) for _, part in numbered]
    parts = _Parts(
        np.array([point for _, part in numbered for point in part], np.complex128).view(np.float64),
        np.cumsum(sizes, dtype=np.int32),
        np.array([number for number, _ in numbered], np.int32),
    )
    ground = Ground(geometry.plane, geometry.corners().ravel(), np.zeros(0))
    rings = np.empty(4 * max(sizes, default=0) + 64)
    room = 16 * len(numbered)
    while True:
        output = _Output(Fragment.zeros(room), np.empty(room), np.empty(3 * room, np.int32), rings)
        count, run_count = _cut(ground, parts, within, output)
        if max(count, run_count) <= room:
            break
        if (room := max(count, run_count)) > MOST_FRAGMENTS:
            raise ValueError(f"the shapes fall into more than the limit of {MOST_FRAGMENTS:,} parts")
    find_bounds(output.fragments[:count])
    v, u, lengths = output.runs[: 3 * run_count].reshape(-1, 3).T
    u = np.repeat(u - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    cuts = Cuts(output.fragments[:count], np.stack([u, np.repeat(v, lengths)], axis=-1))
    return _with_cells_joined(cuts, output.areas[:count]) if len(numbered) > len(outlines) else cuts


def _with_cells_joined(cuts: Cuts, areas: Floats) -> Cuts:
    """The parts of one concave outline may fill a cell together."""
    places = np.stack([cuts.fragments[name] for name in ("u", "v", "owner")], axis=-1)
    distinct, which = np.unique(places, axis=0, return_inverse=True)
    is_whole = np.bincount(which, areas, len(distinct)) > 1 - _THIN
    return Cuts(cuts.fragments[~is_whole[which]], np.concatenate([cuts.whole, distinct[is_whole, :2]]))


@subkernel
def _put(ring: Floats, size: int, point: Vector) -> int:
    """Unless it repeats the last. Returns the new size."""
    if size and norm(point - complex(ring[2 * size - 2], ring[2 * size - 1])) < _THIN:
        return size
    ring[2 * size] = point.real
    ring[2 * size + 1] = point.imag
    return size + 1


@subkernel
def _clip(convex: Convex, normal: Vector, height: float, ring: Floats) -> int:
    """Write the part that lies behind a line, and return its size."""
    size = 0
    for index in range(convex.size):
        one = corner_at(convex, index)
        other = corner_at(convex, index + 1)
        above = dot(one, normal) - height
        other_above = dot(other, normal) - height
        if above <= _THIN / 16:
            size = _put(ring, size, one)
        if min(above, other_above) < -_THIN / 16 and max(above, other_above) > _THIN / 16:
            size = _put(ring, size, one + (other - one) * (above / (above - other_above)))
    is_closed = size > 1 and norm(complex(ring[0] - ring[2 * size - 2], ring[1] - ring[2 * size - 1])) < _THIN
    return size - is_closed


@subkernel
def _area_of(convex: Convex) -> float:
    first = corner_at(convex, 0)
    area = 0.0
    for index in range(1, convex.size - 1):
        area += dot(left_of(corner_at(convex, index) - first), corner_at(convex, index + 1) - first) / 2
    return area


@subkernel
def _within_cell(ground: Ground, part: Convex, centre: Vector, rings: Floats) -> Convex:
    """From the cell's centre."""
    cell = convex_of(ground, WHOLE_CELL)
    ring = rings[: len(rings) // 2]
    other = rings[len(rings) // 2 :]
    size = 0
    for index in range(part.size):
        size = _put(ring, size, corner_at(part, index) - centre)
    for side in range(cell.size):
        normal = normal_at(cell, side)
        size = _clip(Convex(ring, 0, size), normal, dot(corner_at(cell, side), normal), other)
        ring, other = other, ring
    return Convex(ring, 0, size)


@subkernel
def _extent_in_u(ground: Ground, part: Convex, row: int, rings: Floats) -> tuple[float, float]:
    """Of as much of it as a row of cells can hold."""
    plane = ground.plane
    margin = lattice_reach(plane, _THIN)[1]
    half = len(rings) // 2
    size = _clip(part, 1j, (row + 1 + margin) * plane.cell_height, rings[:half])
    size = _clip(Convex(rings, 0, size), -1j, (margin - row) * plane.cell_height, rings[half:])
    low = math.inf
    high = -math.inf
    for index in range(size):
        u = lattice_of(plane, rings[half + 2 * index], rings[half + 2 * index + 1])[0]
        low, high = min(low, u), max(high, u)
    return low, high


@subkernel
def _write_fragment(fragment: Fragment, convex: Convex, first: int, last: int) -> None:
    """From its corner 0, and those from `first` to `last`."""
    fragment.size = last - first + 2
    for index in range(last - first + 2):
        corner = corner_at(convex, first + index - 1 if index else 0)
        fragment.ring[2 * index] = corner.real
        fragment.ring[2 * index + 1] = corner.imag


@kernel
def find_bounds(fragments: Table[Fragment]) -> bool:
    """Fill in their bounding boxes. Returns whether every side has some length."""
    is_sound = True
    for fragment in fragments:
        convex = Convex(fragment.ring[:], 0, fragment.size + 0)
        high = complex(bulge_of(convex, 1 + 0j), bulge_of(convex, 1j))
        low = -complex(bulge_of(convex, -1 + 0j), bulge_of(convex, -1j))
        fragment.middle = (low + high) * 0.5
        fragment.half = (high - low) * 0.5
        for index in range(convex.size):
            is_sound &= norm(corner_at(convex, index + 1) - corner_at(convex, index)) > _THIN / 16
    return is_sound


@subkernel
def _add_fragments(
    output: _Output, count: int, convex: Convex, place: tuple[int, int, int], area: float
) -> int:
    """One with many corners is a fan of several. Returns the new count, whether or not there is room."""
    for first in range(1, max(convex.size - 1, 2), MOST_CORNERS - 2):
        if count < len(output.fragments):
            fragment = output.fragments[count]
            _write_fragment(fragment, convex, first, min(first + MOST_CORNERS - 2, convex.size - 1))
            fragment.u, fragment.v, fragment.owner = place
            output.areas[count] = area if first == 1 else 0.0
        count += 1
    return count


@kernel
def _cut(ground: Ground, parts: _Parts, within: Box, output: _Output) -> tuple[int, int]:
    """Returns how many fragments and runs there are. It writes as many as it has room for."""
    plane = ground.plane
    reach_u, reach_v = lattice_reach(plane, _THIN)
    count = runs = 0
    for number in range(len(parts.ends)):
        start = int(np.int64(parts.ends[number - 1])) if number else 0
        part = Convex(parts.points, start, (parts.ends[number] - start) // 2)
        top = min(max(-bulge_of(part, -1j) / plane.cell_height - reach_v, within.top), within.bottom)
        bottom = max(min(bulge_of(part, 1j) / plane.cell_height + reach_v + 1, within.bottom), within.top)
        for row in range(math.floor(top), math.floor(bottom)):
            low, high = _extent_in_u(ground, part, row, output.rings)
            first = math.floor(min(max(low - reach_u, within.left), within.right))
            length = 0
            for column in range(first, math.floor(max(min(high + reach_u + 1, within.right), within.left))):
                centre = complex(*ground_of(plane, column + 0.5, row + 0.5))
                convex = _within_cell(ground, part, centre, output.rings)
                area = _area_of(convex) / (plane.cell_width * plane.cell_height)
                if area > 1 - _THIN:  # It is convex, so those of a row adjoin.
                    first = first if length else column
                    length += 1
                elif convex.size == 2 == part.size or area > _THIN / 16:
                    count = _add_fragments(
                        output, count, convex, (column, row, parts.outlines[number] + 0), area
                    )
            if length and 3 * runs < len(output.runs):
                output.runs[3 * runs], output.runs[3 * runs + 1], output.runs[3 * runs + 2] = (
                    row,
                    first,
                    length,
                )
            runs += length > 0
            if count > MOST_FRAGMENTS:
                return count, runs
    return count, runs
