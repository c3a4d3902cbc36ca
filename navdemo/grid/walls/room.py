"""Whether a body has room at a point, and the nearest point at which it has.

Where no move table has the ground, both read a window of the map, priced on the spot.
"""

import math

from navdemo._checks import Point
from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, left_of, norm, unit
from navdemo.grid.contents import Contents
from navdemo.grid.edges import edges_of_column
from navdemo.grid.plane import (
    Plane,
    centre_of,
    ground_at,
    ground_of,
    lattice_of,
    node_after,
    node_at_world,
    world_of,
)
from navdemo.grid.profile import PROFILE_PLAY, Profile, checked_profile
from navdemo.grid.walls.convex import (
    ANY_DISC,
    Hull,
    corner_at,
    face_at,
    is_box,
    normal_at,
    reach_of,
    span_on_line,
)
from navdemo.grid.walls.ground import (
    BEFORE_CELL,
    Ground,
    are_apart,
    box_round,
    cell_under,
    convex_of,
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
_LINE_REACH = 3.0  # Tiles along a line that are tried.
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
    is_better = square < best[0] and not are_apart(ground, origin, place)
    return (square, to_x, to_y) if is_better and _has_room(ground, radius, size, to_x, to_y) else best


@subkernel
def _way_out(ground: Ground, point: Vector, way: Vector, radius: float) -> float:
    """How far a body must go that way to be clear of the walls that it now meets."""
    furthest = 0.0
    left, top, right, bottom = box_round(ground.plane, point, reach_of(ground.hull, radius))
    for row in range(top, bottom):
        for node in range(row * ground.plane.stride + left, row * ground.plane.stride + right):
            wall = wall_after(ground, node, BEFORE_CELL)
            while wall:
                low, high = span_on_line(
                    ground.hull, convex_of(ground, wall), point - middle_of(ground, node), way, radius
                )
                furthest = max(furthest, high) if low < 0 else furthest
                wall = wall_after(ground, node, wall)
    return furthest


@subroutine
def _best_on_line(
    ground: Ground, radius: float, size: int, origin: Vector, start: Vector, best: _Best
) -> _Best:
    """That through `start` and square to the way there. It tries the first free place to each side."""
    normal = unit(start - origin)
    for way in left_of(normal), -left_of(normal):
        place = start
        for _ in range(_MOST_PUSHES):
            if dot(place - origin, place - origin) >= min(
                best[0], dot(start - origin, start - origin) + _LINE_REACH**2
            ):
                break
            distance = _way_out(ground, place, way, max(radius, _HAIR / 2))
            best = best if distance else _nearer(ground, radius, size, origin, place, best)
            place += way * (distance + _HAIR if distance else _LINE_REACH)
    return best


@subkernel
def _best_by_walls(ground: Ground, radius: float, size: int, origin: Vector, node: int, best: _Best) -> _Best:
    """The nearest free place lies on a line along which a body touches a wall, or round a disc's corner."""
    hull = ground.hull
    centre = middle_of(ground, node)
    wall = wall_after(ground, node, BEFORE_CELL)
    while wall:
        convex = convex_of(ground, wall)
        for index in range(convex.size + 4 * is_box(hull)):
            normal, height = face_at(hull, convex, index, radius)
            start = origin + normal * (height + _HAIR - dot(origin - centre, normal))
            best = _best_on_line(ground, radius, size, origin, start, best)
        for index in range(0 if is_box(hull) else convex.size):
            corner = centre + corner_at(convex, index)
            for way in (
                unit(origin - corner),
                normal_at(convex, index),
                normal_at(convex, (index or convex.size) - 1),
            ):
                if norm(corner + way * radius - origin) < math.sqrt(best[0]) + radius:
                    best = _nearer(
                        ground,
                        radius,
                        size,
                        origin,
                        _pushed_clear(ground, corner + way * radius, radius),
                        best,
                    )
        wall = wall_after(ground, node, wall)
    return best


@subroutine
def _best_by_true_walls(
    ground: Ground, radius: float, size: int, origin: Vector, reach: float, best: _Best
) -> _Best:
    plane = ground.plane
    extent = reach_of(ground.hull, radius)
    left, top, right, bottom = box_round(plane, origin, min(math.sqrt(best[0]), reach) + extent)
    for row in range(top, bottom):
        for node in range(row * plane.stride + left, row * plane.stride + right):
            offset = origin - middle_of(ground, node)
            gap = norm(complex(*offset_from_cell(ground, offset.real, offset.imag)))
            if gap < math.sqrt(best[0]) + extent and not _is_buried(ground, node):
                best = _best_by_walls(ground, radius, size, origin, node, best)
    return best


@subkernel
def _is_buried(ground: Ground, node: int) -> bool:
    for step in range(8):
        beside = node_after(ground.plane, node, step)
        if 0 <= beside < len(ground.floor) and ground.floor[beside] < math.inf:
            return False
    return bool(ground.floor[node] == math.inf)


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
        if gap_x * gap_x + gap_y * gap_y >= best[0] or not _footprint_fits(ground, size, node):
            continue
        if core > 0 and not is_clear(ground, centre_x, centre_y, centre_x, centre_y, core, ANY_COST):
            continue
        pushed = _pushed_clear(ground, complex(x - gap_x * _INSIDE, y - gap_y * _INSIDE), radius)
        for at in pushed, complex(centre_x, centre_y):
            best = _nearer(ground, radius, size, origin, at, best)
    if is_exact(ground):
        best = _best_by_true_walls(ground, radius, size, origin, reach, best)
    return math.sqrt(best[0]), best[1], best[2]
