"""Coordinates inside kernels.

Every map is a regular **lattice** of columns u and rows v, with a closed border. Lattice cell (u, v) spans
u to u + 1 and v to v + 1, and is **node** `v * stride + u`. The **ground** is the same plane with true
distances, in tiles; agents move on it. The **world** is the game's own view of it.
"""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector

OFF_MAP = 0  # A border node: closed on every map...
NO_NODE = OFF_MAP  # ...so it also stands for none.

# Step d is a move by (STEP_U[d], STEP_V[d]). Step d + 4 lies between d and d + 1, and d ^ 2 is the reverse
# of d.
STEP_U = (1, 0, -1, 0, 1, -1, -1, 1)
STEP_V = (0, 1, 0, -1, 1, 1, -1, -1)
# As arrays, because indexing a tuple with a variable compiles to a branch.
ALONG_U = np.array(STEP_U)
ALONG_V = np.array(STEP_V)


class Plane(NamedTuple):
    """The maps between world, lattice and ground."""

    stride: int
    rows: int
    hexagonal: bool
    is_square: bool  # Whether the ground is the lattice, as on most maps.
    # One step in u is (cell_width, 0) on the ground, and one in v is (shear, cell_height).
    cell_width: float
    cell_height: float
    shear: float
    # One step in u and one in v, in the world.
    u_x: float
    u_y: float
    v_x: float
    v_y: float
    # The world point at lattice (origin_u, origin_v).
    origin_x: float
    origin_y: float
    origin_u: float
    origin_v: float


@subkernel
def ground_of(plane: Plane, u: float, v: float) -> tuple[float, float]:
    return u * plane.cell_width + v * plane.shear, v * plane.cell_height


@subkernel
def lattice_of(plane: Plane, x: float, y: float) -> tuple[float, float]:
    if plane.is_square:
        return x, y
    v = y / plane.cell_height
    return (x - v * plane.shear) / plane.cell_width, v


@subkernel
def world_of(plane: Plane, x: float, y: float) -> tuple[float, float]:
    """A ground point as a world point."""
    return world_of_lattice(plane, *lattice_of(plane, x, y))


@subkernel
def world_of_lattice(plane: Plane, u: float, v: float) -> tuple[float, float]:
    u, v = u - plane.origin_u, v - plane.origin_v
    return plane.origin_x + u * plane.u_x + v * plane.v_x, plane.origin_y + u * plane.u_y + v * plane.v_y


@subkernel
def lattice_offset(plane: Plane, x: float, y: float) -> tuple[float, float]:
    """A world vector as a lattice vector. It divides last, so that points on cell edges floor exactly."""
    if plane.u_y == 0 and plane.v_x == 0:
        return x / plane.u_x, y / plane.v_y
    area = plane.u_x * plane.v_y - plane.u_y * plane.v_x
    return (x * plane.v_y - y * plane.v_x) / area, (y * plane.u_x - x * plane.u_y) / area


@subkernel
def ground_offset(plane: Plane, offset: Vector) -> Vector:
    """A world vector as a ground vector."""
    return complex(*ground_of(plane, *lattice_offset(plane, offset.real, offset.imag)))


@subkernel
def world_offset(plane: Plane, offset: Vector) -> Vector:
    """A ground vector as a world vector."""
    u, v = lattice_of(plane, offset.real, offset.imag)
    return complex(u * plane.u_x + v * plane.v_x, u * plane.u_y + v * plane.v_y)


@subkernel
def ground_at(plane: Plane, world_x: float, world_y: float) -> tuple[float, float]:
    """A world point as a ground point."""
    u, v = lattice_offset(plane, world_x - plane.origin_x, world_y - plane.origin_y)
    return ground_of(plane, u + plane.origin_u, v + plane.origin_v)


@subkernel
def centre_of(plane: Plane, node: int) -> tuple[float, float]:
    """The ground point in the middle of a node."""
    v = node // plane.stride
    return ground_of(plane, node - v * plane.stride + 0.5, v + 0.5)


@subkernel
def node_after(plane: Plane, node: int, step: int) -> int:
    return int(node + ALONG_V[step] * plane.stride + ALONG_U[step])


@subkernel
def node_at(plane: Plane, x: float, y: float) -> int:
    """The node under a ground point, or `OFF_MAP` beyond the lattice."""
    u, v = lattice_of(plane, x, y)
    return _node_in(plane, u, v, 0.0, 0.0)


@subkernel
def node_at_world(plane: Plane, world_x: float, world_y: float, inset: float) -> int:
    """The node under a world point moved back by `inset` cells on both axes, or `OFF_MAP`."""
    u, v = lattice_offset(plane, world_x - plane.origin_x, world_y - plane.origin_y)
    return _node_in(plane, u - inset, v - inset, plane.origin_u, plane.origin_v)


@subkernel
def _node_in(plane: Plane, u: float, v: float, origin_u: float, origin_v: float) -> int:
    if not (0 <= u + origin_u < plane.stride and 0 <= v + origin_v < plane.rows):
        return OFF_MAP
    column, row = math.floor(u), math.floor(v)
    if plane.hexagonal:
        step_u, step_v = nearest_hexagon(plane, u - column - 0.5, v - row - 0.5)
        column, row = column + step_u, row + step_v
    column, row = column + int(origin_u), row + int(origin_v)
    return row * plane.stride + column if 0 <= column < plane.stride and 0 <= row < plane.rows else OFF_MAP


@subroutine
def nearest_hexagon(plane: Plane, u: float, v: float) -> tuple[int, int]:
    """The step to the centre nearest a point that lies (u, v) from one centre, each within a half."""
    best = math.inf
    best_u = 0
    best_v = 0
    for step_v in range(-1, 2):
        for step_u in range(-1, 2):
            x = (u - step_u) * plane.cell_width + (v - step_v) * plane.shear
            y = (v - step_v) * plane.cell_height
            if x * x + y * y < best:
                best = x * x + y * y
                best_u = step_u
                best_v = step_v
    return best_u, best_v
