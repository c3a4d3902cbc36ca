"""Whether a disc has room at a point, and the nearest point at which it has.

Where no move table has the ground, both read a window of the map, priced on the spot.
"""

import math

from navdemo._checks import Point
from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, pair
from navdemo.grid.edges import edges_of_column
from navdemo.grid.layers import Layers
from navdemo.grid.plane import Plane, centre_of, ground_at, ground_of, lattice_of, node_at_world, world_of
from navdemo.grid.profile import Profile, checked_profile
from navdemo.grid.walls.nearest import NO_WAY
from navdemo.grid.walls.slide import push_from_wall
from navdemo.grid.walls.sweep import (
    ANY_COST,
    TOUCH,
    Ground,
    is_clear,
    lattice_reach,
    offset_from_cell,
)

_FIRST_REACH = 2.0  # Tiles. Most points are this near to open ground.
_INSIDE = 1 - 1e-6  # The share of a cell that a point is put within, so that rounding leaves it there.
_MOST_PUSHES = 12  # More than a step can afford, since a game asks for one point and wants the nearest.


def has_room(
    layers: Layers, ground: Ground | None, profile: Profile | None, point: Point, radius: float
) -> bool:
    """`point` is in the world, and `radius` in tiles."""
    size = profile.size if profile else 1
    return _has_room(ground or _window(layers, profile, point, radius), radius, size, point[0], point[1])


def nearest_room(
    layers: Layers, ground: Ground | None, profile: Profile | None, point: Point, radius: float
) -> Point | None:
    """It looks ever further, until it has seen every place that could be nearer than the best so far."""
    size = profile.size if profile else 1
    plane = layers.geometry.plane
    reach = _FIRST_REACH
    while True:
        seen = ground or _window(layers, profile, point, radius + reach)
        distance, x, y = _nearest_room(seen, radius, size, point, reach)
        if distance <= reach:
            return x, y
        if reach > norm(complex(*ground_at(plane, *point))) + norm(complex(*ground_of(plane, *plane[:2]))):
            return None
        reach = distance if distance < math.inf else 4 * reach


def window_along(layers: Layers, profile: Profile, start: Point, end: Point) -> Ground:
    """All that a ray between two world points can touch."""
    lefts, tops, rights, bottoms = zip(
        *(_box_round(layers.geometry.plane, each, 0.0, 3) for each in (start, end)), strict=True
    )
    return layers.window(profile, range(min(lefts), max(rights)), range(min(tops), max(bottoms)))


def _window(layers: Layers, profile: Profile | None, point: Point, reach: float) -> Ground:
    """All that a body can touch within `reach` of a point."""
    profile = checked_profile(profile)
    left, top, right, bottom = _box_round(layers.geometry.plane, point, reach, profile.size // 2 + 3)
    return layers.window(profile, range(left, right), range(top, bottom))


@subkernel
def _box_round(plane: Plane, point: Point, reach: float, margin: int) -> tuple[int, int, int, int]:
    """The first column and row of the lattice that are so near to a world point, and those after the last."""
    u, v = lattice_of(plane, *ground_at(plane, point[0], point[1]))
    across, down = lattice_reach(plane, reach)
    left = int(min(max(u - across - margin, 0), plane.stride - 1))
    top = int(min(max(v - down - margin, 0), plane.rows - 1))
    right = int(min(max(u + across + margin, left), plane.stride - 1))
    return left, top, right + 1, int(min(max(v + down + margin, top), plane.rows - 1)) + 1


@subkernel
def _inset_of(size: int) -> float:
    """Cells from a node's centre to its footprint's, on both axes."""
    return 0.0 if size % 2 else 0.5


@subroutine
def _footprint_fits(ground: Ground, size: int, node: int) -> bool:
    stride = ground.plane.stride
    v, u = divmod(node, ground.plane.stride)
    left, top = u - (size - 1) // 2, v - (size - 1) // 2
    if min(left, top) < 0 or left + size > stride or top + size > ground.plane.rows:
        return False
    for column in range(left, left + size):
        for row in range(top, top + size):
            if ground.floor[row * stride + column] == math.inf:
                return False
        _, is_split, is_fenced = edges_of_column(ground.edges, stride, size, v * stride + column)
        if is_split or (is_fenced and column > left):
            return False
    return True


@kernel
def _has_room(ground: Ground, radius: float, size: int, world_x: float, world_y: float) -> bool:
    if not _footprint_fits(ground, size, node_at_world(ground.plane, world_x, world_y, _inset_of(size))):
        return False
    x, y = ground_at(ground.plane, world_x, world_y)
    return radius <= TOUCH or is_clear(ground, x, y, x, y, radius, ANY_COST)


@subkernel
def _pushed_clear(ground: Ground, point: Vector, radius: float) -> Vector:
    """Nobody walks there, so unlike `clear_of_walls` it may cross an edge."""
    for _ in range(_MOST_PUSHES):
        push = push_from_wall(ground, point, radius, NO_WAY)
        if not push:
            break
        point += push
    return point


@kernel
def _nearest_room(
    ground: Ground, radius: float, size: int, point: Point, reach: float
) -> tuple[float, float, float]:
    """Returns the distance on the ground, or inf, and the world point.

    From each cell it tries the point that is nearest, pushed clear of the walls, and then the middle.
    """
    world_x, world_y = point
    if _has_room(ground, radius, size, world_x, world_y):
        return 0.0, world_x, world_y
    plane = ground.plane
    best = math.inf
    best_x = 0.0
    best_y = 0.0
    x, y = ground_at(plane, world_x, world_y)
    inset_x, inset_y = ground_of(plane, _inset_of(size), _inset_of(size))
    # This fits at the middle if the disc fits at all.
    core = radius - plane.cell_width - plane.cell_height
    left, top, right, bottom = _box_round(plane, point, reach, 1)
    for place in range((right - left) * (bottom - top)):
        row, column = divmod(place, right - left)
        node = (top + row) * plane.stride + left + column
        centre_x, centre_y = centre_of(plane, node)
        centre_x, centre_y = centre_x + inset_x, centre_y + inset_y
        gap_x, gap_y = offset_from_cell(ground, (x - centre_x) / _INSIDE, (y - centre_y) / _INSIDE)
        if gap_x * gap_x + gap_y * gap_y >= best or not _footprint_fits(ground, size, node):
            continue
        if core > 0 and not is_clear(ground, centre_x, centre_y, centre_x, centre_y, core, ANY_COST):
            continue
        pushed = _pushed_clear(ground, complex(x - gap_x * _INSIDE, y - gap_y * _INSIDE), radius)
        for at_x, at_y in (pair(pushed), (centre_x, centre_y)):
            square = (at_x - x) ** 2 + (at_y - y) ** 2
            to_x, to_y = world_of(plane, at_x, at_y)
            if square < best and _has_room(ground, radius, size, to_x, to_y):
                best = square
                best_x = to_x
                best_y = to_y
    return math.sqrt(best), best_x, best_y
