"""A body as a profile names it, and as the ground has it."""

from navdemo import _checks
from navdemo._checks import Point
from navdemo._kernel.vectors import dot, left_of, pair, unit
from navdemo.grid.geometry import Geometry
from navdemo.grid.profile import MAX_SIZE, Body
from navdemo.grid.walls.convex import Hull

_LEAST_SIDE = 0.01  # Tiles.


def hull_of(geometry: Geometry, body: Body) -> Hull:
    if not body.width:
        return Hull(body.radius)
    across = complex(*geometry.ground_offsets(body.width * geometry.tile / 2, 0.0))
    down = complex(*geometry.ground_offsets(0.0, body.height * geometry.tile / 2))
    radius = min(abs(dot(across, left_of(unit(down)))), abs(dot(down, left_of(unit(across)))))
    return Hull(radius, *pair(across), *pair(down))


def checked_box(box: object) -> Point:
    width, height = (_checks.positive(side, "box") for side in _checks.point(box, "box"))
    return width, height


def box_body(geometry: Geometry, box: Point) -> Body:
    """No side is too thin for walls to tell it from a line."""
    if max(box) > MAX_SIZE * geometry.tile:
        raise ValueError(f"box must be at most {MAX_SIZE} tiles each way, not {box}")
    return Body(0.0, *(max(side / geometry.tile, _LEAST_SIDE) for side in box))
