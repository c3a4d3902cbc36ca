"""What a ray has met, as a game sees it."""

import math
from typing import NamedTuple

from navdemo._checks import Cell, Point
from navdemo._kernel import kernel, subkernel
from navdemo._kernel.vectors import Vector, dot, norm, pair, unit
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import Plane, ground_offset, world_of, world_offset
from navdemo.grid.walls.rays import Solids, cast_in_world


class Hit(NamedTuple):
    """Where a ray stops. `normal` is a unit vector out of the face, and `distance` is from the ray's start.

    `cell` is the one that it cannot enter, which may be off the map, or None for a body. `entity` is None
    for a wall.
    """

    point: Point
    normal: Point
    distance: float
    cell: Cell | None
    entity: int | None


@subkernel
def describe(
    plane: Plane, start: Point, end: Point, share: float, normal: Vector
) -> tuple[Point, Point, float]:
    """The point and the normal in the world, and the tiles to there. The given `normal` is on the ground."""
    run = complex(*end) - complex(*start)
    across = unit(world_offset(plane, normal * 1j) * 1j)  # Square to the face as it is drawn.
    across = across if dot(across, world_offset(plane, normal)) > 0 else -across
    return pair(complex(*start) + run * share), pair(across + 0j), norm(ground_offset(plane, run)) * share


@kernel
def _first_wall(
    solids: Solids, start: Point, end: Point
) -> tuple[bool, float, float, float, float, float, float, float]:
    plane = solids.ground.plane
    impact = cast_in_world(solids, start, end)
    (x, y), (normal_x, normal_y), tiles = describe(plane, start, end, min(impact.share, 1.0), impact.normal)
    cell_x, cell_y = world_of(plane, impact.centre.real, impact.centre.imag)
    return impact.share < math.inf, x, y, normal_x, normal_y, tiles, cell_x, cell_y


def first_wall(solids: Solids, geometry: Geometry, start: Point, end: Point) -> Hit | None:
    is_hit, x, y, normal_x, normal_y, tiles, cell_x, cell_y = _first_wall(solids, start, end)
    if not is_hit:
        return None
    return Hit((x, y), (normal_x, normal_y), tiles * geometry.tile, geometry.cell_at((cell_x, cell_y)), None)
