"""An obstacle's shape on the map, and the whole cells that stand for it where only those count."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, Ints, Longs, Table, kernel, subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.grid.edges import is_side
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import ALONG_U, ALONG_V, Plane, ground_of, node_after
from navdemo.grid.shapes.cutting import cut
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.walls.convex import ANY_DISC, Convex, bulge_of, span_on_line
from navdemo.grid.walls.ground import Box, Fragment, nodes_of_fragments

_HAIR = 1e-6  # Tiles.


class Placement(NamedTuple):
    """Cells are sorted indices into a flattened [y, x] array."""

    fragments: Table[Fragment]
    filled: Longs
    rounded: Longs  # Those, and enough others that no straight step crosses it.


UNPLACED = Placement(Fragment.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64))


def filling(geometry: Geometry, cells: Longs, outlines: Sequence[Outline] = ()) -> Placement:
    """That of an obstacle that fills some cells, and has shapes that may stick out of those."""
    if not outlines:
        return Placement(UNPLACED.fragments, cells, cells)
    return Placement(placement_of(geometry, outlines).fragments, cells, cells)


def placement_of(geometry: Geometry, outlines: Sequence[Outline]) -> Placement:
    plane = geometry.plane
    fragments, whole = cut(geometry, outlines, Box(0, 0, plane.stride, plane.rows))
    nodes = nodes_of_fragments(plane, fragments)
    cells = geometry.indices_of(nodes)
    filled = geometry.indices_of((whole[:, 1] * plane.stride + whole[:, 0]).astype(np.int32))
    filled = np.unique(filled[filled >= 0]) if len(filled) else filled
    on_map = np.flatnonzero(cells >= 0)
    on_map = on_map[nodes[on_map].argsort(kind="stable")]
    fragments = fragments[on_map]
    is_rounded = np.zeros(len(fragments), bool)
    _round(plane, fragments, nodes[on_map], geometry.nodes_at(filled), is_rounded)
    return Placement(fragments, filled, np.union1d(filled, cells[on_map[is_rounded]]))


@subkernel
def _span_towards(fragment: Fragment, way: Vector) -> tuple[float, float]:
    """Of the line from its cell's centre."""
    return span_on_line(ANY_DISC, Convex(fragment.ring[:], 0, fragment.size + 0), 0j, way, _HAIR)


@subkernel
def _covers_centre(fragments: Table[Fragment], nodes: Ints, index: int, node: int) -> bool:
    """Of a node, which lies near to that of `index` in the order."""
    onward = 1 if node > nodes[index] else -1
    while 0 <= index < len(nodes) and (node - nodes[index]) * onward >= 0:
        low, high = _span_towards(fragments[index], 1 + 0j) if nodes[index] == node else (1.0, 1.0)
        if low <= 0 <= high:
            return True
        index += onward
    return False


@kernel
def _round(plane: Plane, fragments: Table[Fragment], nodes: Ints, filled: Ints, is_rounded: Bools) -> None:
    """A cell blocks if a fragment covers its centre, or cuts a step to a cell whose centre is free."""
    for index in range(len(nodes)):
        for step in range(8):
            if not is_side(plane, step):
                continue
            run = complex(*ground_of(plane, ALONG_U[step], ALONG_V[step]))
            low, high = _span_towards(fragments[index], unit(run))
            if low <= 0 <= high:
                is_rounded[index] = True
            elif 0 < low < norm(run) / 2:
                beyond = node_after(plane, nodes[index], step)
                is_shared = (
                    low > norm(run) / 2 - 2 * _HAIR and step & 2
                )  # A line along a side is in both cells.
                is_rounded[index] |= not (
                    is_shared or beyond in filled or _covers_centre(fragments, nodes, index, beyond)
                )


def find_homes(geometry: Geometry, fragments: Table[Fragment], walls: Bools) -> None:
    """A fringe in a free cell belongs to the wall that it adjoins, as the rim of a pond does."""
    if len(fragments):
        _find_homes(geometry.plane, fragments, geometry.as_lattice(walls, False))


@kernel
def _find_homes(plane: Plane, fragments: Table[Fragment], walls: Bools) -> None:
    for fragment in fragments:
        node = fragment.v * plane.stride + fragment.u
        for step in range(7, -1 if not walls[node] else 7, -1):
            run = complex(*ground_of(plane, ALONG_U[step], ALONG_V[step]))
            reach = bulge_of(Convex(fragment.ring[:], 0, fragment.size + 0), run)
            if walls[node_after(plane, node, step)] and reach > dot(run, run) / 2 - _HAIR:
                fragment.home = node_after(plane, node, step) - node
