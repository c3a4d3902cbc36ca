"""What a body can touch: whole cells, their sides, and the fragments of shapes that lie in them."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Floats, Ints, Record, Table, subkernel
from navdemo._kernel.vectors import Vector, norm
from navdemo.grid.edges import NO_EDGES, is_thin_wall
from navdemo.grid.plane import Plane, centre_of, lattice_of, node_at
from navdemo.grid.realms import ONE_REALM, realm_of
from navdemo.grid.walls.convex import ANY_DISC, Convex, Hull, bulge_of, is_box

MOST_CORNERS = 8  # Of a fragment.
HAZARD_LABEL = 1  # That of the terrain.
SEE_THROUGH = -1  # Among `passes`: those that are not opaque.

# The walls of a cell are numbered in this order: itself, its eight sides, and its fragments by their indices.
BEFORE_CELL = -10
WHOLE_CELL = -9
BEFORE_FRAGMENTS = -1

# By step, on squares and then on hexagons: the corner at which the side that it crosses begins.
_FIRST_CORNER = np.array([1, 2, 3, 0, 0, 0, 0, 0, 5, 0, 2, 3, 0, 1, 0, 4])


class Fragment(Record):
    """A convex part of a shape, within one cell. Points are from that cell's centre."""

    middle: complex  # Of its bounding box...
    half: complex  # ...and half the size of that.
    next: Annotated[int, "i4"]  # In its cell, or 0.
    size: Annotated[int, "i4"]
    owner: Annotated[int, "i4"]  # The id of its obstacle, or 0 for the level itself.
    label: Annotated[int, "i4"]  # The number of the key or the terrain that opens it, or 0.
    u: Annotated[int, "i4"]
    v: Annotated[int, "i4"]
    home: Annotated[int, "i4"]  # For the level's own: the nodes to the cell whose terrain and opacity it has.
    is_opaque: bool
    ring: Annotated[Floats, f"{2 * MOST_CORNERS}f8"]


class Shapes(NamedTuple):
    """Until a map has any, `first` is empty."""

    first: Ints  # By node: a fragment, or 0.
    fragments: Table[Fragment]
    passes: Ints  # The labels of those that this reader goes through.


NO_SHAPES = Shapes(np.zeros(0, np.int32), Fragment.zeros(0), np.zeros(0, np.int32))


class Ground(NamedTuple):
    plane: Plane
    corners: Floats  # x, y of each corner of a cell, in order, from its centre.
    floor: Floats  # Cost by node; inf is a wall.
    edges: Bytes = NO_EDGES
    shapes: Shapes = NO_SHAPES
    hull: Hull = ANY_DISC
    realms: Ints = ONE_REALM


@subkernel
def has_edges(ground: Ground) -> bool:
    return len(ground.edges) > 0


@subkernel
def has_shapes(ground: Ground) -> bool:
    return len(ground.shapes.first) > 0


@subkernel
def has_fragments(ground: Ground, node: int) -> bool:
    return has_shapes(ground) and ground.shapes.first[node] != 0


@subkernel
def is_exact(ground: Ground) -> bool:
    """Whether there is more to it than discs among whole tiles."""
    return has_shapes(ground) or is_box(ground.hull)


@subkernel
def cell_under(ground: Ground, point: Vector) -> int:
    return node_at(ground.plane, point.real, point.imag)


@subkernel
def realm_at(ground: Ground, point: Vector) -> int:
    """That of the nearest map."""
    if not len(ground.realms):
        return 0
    plane = ground.plane
    u, v = lattice_of(plane, point.real, point.imag)
    column = int(min(u, plane.stride - 1)) if u > 0 else 0
    row = int(min(v, plane.rows - 1)) if v > 0 else 0
    return realm_of(ground.realms, row * plane.stride + column)


@subkernel
def are_apart(ground: Ground, point: Vector, other: Vector) -> bool:
    return realm_at(ground, point) != realm_at(ground, other)


@subkernel
def distance_between(ground: Ground, point: Vector, other: Vector) -> float:
    """Those in different realms are at no finite distance, however their maps lie in the grid."""
    return math.inf if are_apart(ground, point, other) else norm(point - other)


@subkernel
def middle_of(ground: Ground, node: int) -> Vector:
    return complex(*centre_of(ground.plane, node))


@subkernel
def side_of(ground: Ground, step: int) -> tuple[float, float, float, float]:
    """The start, from a cell's centre, and the run of the side that a step crosses.

    (run_y, -run_x) points out of the cell.
    """
    corners = ground.corners
    i = 2 * _FIRST_CORNER[8 * ground.plane.hexagonal + step]
    j = (i + 2) % len(corners)
    return corners[i], corners[i + 1], corners[j] - corners[i], corners[j + 1] - corners[i + 1]


@subkernel
def lattice_reach(plane: Plane, radius: float) -> tuple[float, float]:
    """How far in u and v the cells that a disc touches can lie from its centre."""
    if plane.hexagonal:  # Hexagons lean, and bulge out of their lattice cells.
        return radius * 1.5 + 0.25, radius / plane.cell_height + 0.5
    return radius / plane.cell_width, radius / plane.cell_height


@subkernel
def is_passed(shapes: Shapes, fragment: Fragment) -> bool:
    passes = False
    for label in shapes.passes:
        passes |= label == fragment.label or (label == SEE_THROUGH and not fragment.is_opaque)
    return passes


@subkernel
def wall_after(ground: Ground, node: int, wall: int) -> int:
    """The next of a cell's walls, or 0. A ledge is none."""
    if wall < WHOLE_CELL and ground.floor[node] == math.inf:
        return WHOLE_CELL
    if wall < BEFORE_FRAGMENTS and has_edges(ground) and ground.edges[node]:
        for step in range(max(wall - WHOLE_CELL, 0), 8):
            if is_thin_wall(ground.edges, ground.plane.stride, node, step):
                return step - 8
    if not has_shapes(ground):
        return 0
    shapes = ground.shapes
    index = int(np.int64(shapes.first[node] if wall < 0 else shapes.fragments[wall].next))
    while index and is_passed(shapes, shapes.fragments[index]):
        index = shapes.fragments[index].next
    return index


@subkernel
def convex_of(ground: Ground, wall: int) -> Convex:
    if wall > 0:
        fragment = ground.shapes.fragments[wall]
        return Convex(fragment.ring[:], 0, int(np.int64(fragment.size)))
    if wall == WHOLE_CELL:
        return Convex(ground.corners, 0, len(ground.corners) // 2)
    return Convex(ground.corners, 2 * _FIRST_CORNER[8 * ground.plane.hexagonal + wall + 8], 2)


class Box(NamedTuple):
    """Of the lattice. The right and the bottom are the first that are left out."""

    left: int
    top: int
    right: int
    bottom: int


@subkernel
def box_round(plane: Plane, point: Vector, radius: float) -> Box:
    """The cells that a disc on the ground may touch."""
    u, v = lattice_of(plane, point.real, point.imag)
    across, down = lattice_reach(plane, radius)
    return Box(
        int(min(max(u - across, 0), plane.stride)),
        int(min(max(v - down, 0), plane.rows)),
        int(min(max(u + across + 1, 0), plane.stride)),
        int(min(max(v + down + 1, 0), plane.rows)),
    )


@subkernel
def box_of_extents(plane: Plane, point: Vector, extents: Vector) -> Box:
    """Likewise for all that is so far from a point along x and y."""
    if plane.hexagonal:
        return box_round(plane, point, norm(extents))
    return Box(
        int(min(max((point.real - extents.real) / plane.cell_width, 0), plane.stride)),
        int(min(max((point.imag - extents.imag) / plane.cell_height, 0), plane.rows)),
        int(min(max((point.real + extents.real) / plane.cell_width + 1, 0), plane.stride)),
        int(min(max((point.imag + extents.imag) / plane.cell_height + 1, 0), plane.rows)),
    )


@subkernel
def half_cell(ground: Ground) -> Vector:
    """Of its bounding box."""
    cell = convex_of(ground, WHOLE_CELL)
    return complex(bulge_of(cell, 1 + 0j), bulge_of(cell, 1j))


@subkernel
def gap_to_bounds(fragment: Fragment, point: Vector, extents: Vector) -> float:
    """Between its bounding box and another round a point, along x or y. It is negative if they overlap."""
    gap = point - fragment.middle
    return max(
        abs(gap.real) - fragment.half.real - extents.real, abs(gap.imag) - fragment.half.imag - extents.imag
    )


def nodes_of_fragments(plane: Plane, fragments: Table[Fragment]) -> Ints:
    nodes: Ints = fragments["v"] * np.int32(plane.stride) + fragments["u"]
    return nodes
