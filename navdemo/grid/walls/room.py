"""Whether a body has room at a point, and the nearest point at which it has.

Where no move table has the ground, both read a window of the map, priced on the spot.
"""

import math

from navdemo._checks import Point
from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.grid.contents import Contents
from navdemo.grid.edges import edges_of_column
from navdemo.grid.plane import Plane, centre_of, ground_at, ground_of, lattice_of, node_at_world, world_of
from navdemo.grid.profile import PROFILE_PLAY, Profile, checked_profile
from navdemo.grid.walls.convex import ANY_DISC, Hull, corner_at, extent_of, normal_at, reach_of
from navdemo.grid.walls.ground import (
    BEFORE_FRAGMENTS,
    Ground,
    cell_under,
    convex_of,
    has_fragments,
    is_exact,
    lattice_reach,
    middle_of,
    wall_after,
)
from navdemo.grid.walls.nearest import NO_WAY, SLACK
from navdemo.grid.walls.slide import next_push
from navdemo.grid.walls.sweep import ANY_COST, PLAY, TOUCH, in_shape, is_clear, offset_from_cell

_FIRST_REACH = 2.0  # Tiles. Most points are this near to open ground.
_INSIDE = 1 - 1e-6  # The share of a cell that a point is put within, so that rounding leaves it there.
_HAIR = 1e-7  # Tiles.
_MOST_PUSHES = 12  # More than a step can afford, since a game asks for one point and wants the nearest.


def has_room(
    layers: Contents, ground: Ground | None, profile: Profile | None, point: Point, body: Hull | float
) -> bool:
    """`point` is in the world. `body` is that of a box, or a radius in tiles."""
    size = profile.size if profile else 1
    if ground is None or isinstance(body, Hull):
        ground, body = _ground_round(layers, ground, profile, point, body, 0.0)
    return _has_room(ground, body, size, point[0], point[1])


def nearest_room(
    layers: Contents, ground: Ground | None, profile: Profile | None, point: Point, body: Hull | float
) -> Point | None:
    """It looks ever further, until it has seen every place that could be nearer than the best so far."""
    size = profile.size if profile else 1
    plane = layers.geometry.plane
    reach = _FIRST_REACH
    while True:
        distance, x, y = room_near(
            *_ground_round(layers, ground, profile, point, body, reach), size, point, reach
        )
        if distance <= reach:
            return x, y
        if reach > norm(complex(*ground_at(plane, *point))) + norm(complex(*ground_of(plane, *plane[:2]))):
            return None
        reach = distance if distance < math.inf else 4 * reach


def window_along(layers: Contents, profile: Profile, start: Point, end: Point) -> Ground:
    """All that a ray between two world points can touch."""
    lefts, tops, rights, bottoms = zip(
        *(_box_round(layers.geometry.plane, each, 0.0, 3) for each in (start, end)), strict=True
    )
    return layers.window(profile, range(min(lefts), max(rights)), range(min(tops), max(bottoms)))


def _ground_round(
    layers: Contents,
    whole: Ground | None,
    profile: Profile | None,
    point: Point,
    body: Hull | float,
    reach: float,
) -> tuple[Ground, float]:
    """All that a body can touch within `reach` of a point, and its radius."""
    hull, radius = (body, body.radius) if isinstance(body, Hull) else (ANY_DISC, body)
    if whole is None:
        profile = checked_profile(profile)
        reach += reach_of(hull, radius)
        left, top, right, bottom = _box_round(layers.geometry.plane, point, reach, profile.size // 2 + 3)
        whole = layers.window(profile, range(left, right), range(top, bottom))
    return whole._replace(hull=hull) if hull.radius else whole, radius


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
    if is_exact(ground):
        if size > 1 and not is_clear(ground, x, y, x, y, size / 2 - PROFILE_PLAY, math.inf):
            return False
        radius -= PLAY + 2 * SLACK  # As it is for agents.
        if radius <= TOUCH:
            return not in_shape(ground, cell_under(ground, complex(x, y)), complex(x, y))
    return radius <= TOUCH or is_clear(ground, x, y, x, y, radius, ANY_COST)


@subkernel
def _pushed_clear(ground: Ground, point: Vector, radius: float) -> Vector:
    """Nobody walks there, so unlike `clear_of_walls` it may cross an edge."""
    push = 0j
    for _ in range(_MOST_PUSHES):
        push = next_push(ground, point, radius, NO_WAY, push)
        if not push:
            break
        point += push
    return point


_Best = tuple[float, float, float]  # The square of a distance on the ground, and a world point.


@subroutine
def _nearer(ground: Ground, radius: float, size: int, origin: Vector, place: Vector, best: _Best) -> _Best:
    square = dot(place - origin, place - origin)
    to_x, to_y = world_of(ground.plane, place.real, place.imag)
    return (square, to_x, to_y) if square < best[0] and _has_room(ground, radius, size, to_x, to_y) else best


@subroutine
def _best_by_shapes(
    ground: Ground, radius: float, size: int, origin: Vector, node: int, best: _Best
) -> _Best:
    """It tries just outside each side of a cell's fragments: at its nearest point, and at its ends."""
    wall = wall_after(ground, node, BEFORE_FRAGMENTS)
    while wall:
        convex = convex_of(ground, wall)
        for index in range(convex.size):
            start = middle_of(ground, node) + corner_at(convex, index)
            side = corner_at(convex, index + 1) - corner_at(convex, index)
            normal = normal_at(convex, index)
            outward = normal * (extent_of(ground.hull, radius, normal) + _HAIR)
            for share in min(max(dot(origin - start, side) / dot(side, side), 0.0), 1.0), 0.0, 1.0:
                place = start + side * share + outward
                if norm(place - origin) < math.sqrt(best[0]) + reach_of(ground.hull, radius):
                    place = place + unit(side) * (_HAIR * (1 - 2 * share))
                    best = _nearer(ground, radius, size, origin, _pushed_clear(ground, place, radius), best)
        wall = wall_after(ground, node, wall)
    return best


@kernel
def room_near(
    ground: Ground, radius: float, size: int, point: Point, reach: float
) -> tuple[float, float, float]:
    """Returns the distance on the ground, or inf, and the world point.

    From each cell it tries the point that is nearest, pushed clear of the walls, and then the middle.
    """
    world_x, world_y = point
    if _has_room(ground, radius, size, world_x, world_y):
        return 0.0, world_x, world_y
    plane = ground.plane
    best = math.inf, 0.0, 0.0
    x, y = ground_at(plane, world_x, world_y)
    origin = complex(x, y)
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
        if has_fragments(ground, node):
            best = _best_by_shapes(ground, radius, size, origin, node, best)
        if gap_x * gap_x + gap_y * gap_y >= best[0] or not _footprint_fits(ground, size, node):
            continue
        if core > 0 and not is_clear(ground, centre_x, centre_y, centre_x, centre_y, core, ANY_COST):
            continue
        pushed = _pushed_clear(ground, complex(x - gap_x * _INSIDE, y - gap_y * _INSIDE), radius)
        for at in pushed, complex(centre_x, centre_y):
            best = _nearer(ground, radius, size, origin, at, best)
    return math.sqrt(best[0]), best[1], best[2]
