"""Thin walls and ledges, as a byte for each node: bit d says that step d out of it crosses a barred side.

A side that is barred from both cells is a thin wall, and one that is barred from one is a ledge. Until a map
has either, its array is empty, so that kernels tell by `len` that there is nothing to look at.
"""

import numpy as np

from navdemo._kernel import Bytes, subkernel
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import ALONG_U, ALONG_V, Plane

NO_EDGES: Bytes = np.zeros(0, np.uint8)
# The steps that cross one.
SQUARE_SIDES = (0, 1, 2, 3)
HEXAGON_SIDES = (0, 1, 2, 3, 5, 7)


@subkernel
def is_side(plane: Plane, step: int) -> bool:
    return step < 4 or (plane.hexagonal and step & 1 == 1)


@subkernel
def bit_beyond(edges: Bytes, stride: int, node: int, step: int, bit: int) -> int:
    """One bit of the node that a step leads to."""
    return int(np.int64(edges[node + ALONG_V[step] * stride + ALONG_U[step]]) >> bit & 1)


@subkernel
def is_thin_wall(edges: Bytes, stride: int, node: int, step: int) -> bool:
    return bool(edges[node] >> step & 1) and bit_beyond(edges, stride, node, step, step ^ 2) != 0


@subkernel
def barred_steps(edges: Bytes, stride: int, hexagonal: bool, node: int) -> int:
    """A bit for each step out of an inner node that crosses a barred side, or passes the end of one."""
    own = steps = np.int64(edges[node])
    for side in range(0 if hexagonal else 4):
        after = (side + 1) & 3
        onward = bit_beyond(edges, stride, node, side, after) | bit_beyond(edges, stride, node, after, side)
        steps |= ((own >> side | own >> after | onward) & 1) << 4 + side
    return int(steps)


@subkernel
def is_beside_ledge(edges: Bytes, stride: int, node: int) -> bool:
    """Whether an inner node is at the top or the foot of one."""
    differences = 0
    for step in range(8):
        differences |= int(edges[node] >> step & 1) ^ bit_beyond(edges, stride, node, step, step ^ 2)
    return differences != 0


@subkernel
def edges_of_column(edges: Bytes, stride: int, size: int, node: int) -> tuple[int, bool, bool]:
    """For a column of a footprint: all its bits, and whether a thin wall is within it or before it."""
    top = node - (size - 1) // 2 * stride
    sides = 0
    is_split = False
    is_fenced = False
    for row in range(size):
        cell = top + row * stride
        if 0 <= cell < len(edges) and edges[cell]:
            sides |= int(np.int64(edges[cell]))
            is_split |= row > 0 and is_thin_wall(edges, stride, cell, 3)
            is_fenced |= is_thin_wall(edges, stride, cell, 2)
    return sides, is_split, is_fenced


def sides_of(geometry: Geometry) -> tuple[int, ...]:
    """The steps that cross a side of a cell."""
    return HEXAGON_SIDES if geometry.plane.hexagonal else SQUARE_SIDES
