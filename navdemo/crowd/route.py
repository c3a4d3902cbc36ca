"""The one line that a group marches along. Places on it are given by their distance from its start.

Links cut it into sections, and nobody walks from one section to the next in a straight line.
"""

import math
from typing import Annotated, TypeAlias

import numpy as np

from navdemo._kernel import Ints, Record, Records, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import record
from navdemo.crowd.corridor import CLOSED, LINK, way_between
from navdemo.crowd.profile_data import ProfileData, stand_at
from navdemo.crowd.vectors import Vector, dot, pair, span, unit
from navdemo.crowd.walls import can_pass
from navdemo.grid.moves import Moves

# `way` and `cost` are of the segment that follows; `first` and `last` are the ends of the section.
VERTEX = record("c16 point way", "f8 at cost first last", "? is_link")
Route: TypeAlias = Annotated[Records, VERTEX]


def route_along(
    profile: ProfileData, nodes: Ints, start: Vector, end: Vector, radii: tuple[float, float]
) -> Route:
    """`radii` are the clearance that it must have, and that which it would like."""
    route = np.zeros(len(nodes) + 1, VERTEX)
    route = route[: _pull_string(profile, nodes, (*pair(start), *pair(end)), radii[0], route)]
    route = route[: _drop_needless(profile, route, radii[0])]
    _widen(profile, route, *radii)
    route = route[: _drop_needless(profile, route, radii[1])].copy()
    _measure(route)
    return route


@kernel
def is_broken(moves: Moves, nodes: Ints) -> bool:
    count = 0
    for i in range(len(nodes) - 1):
        count += way_between(moves, nodes[i], nodes[i + 1]) == CLOSED
    return count > 0


@subkernel
def _last_in_sight(
    profile: ProfileData, nodes: Ints, eye: Vector, seen: int, limit: int, sight: tuple[float, float]
) -> int:
    """A node as far from `seen` towards `limit` as a disc gets from `eye`, by doubling and then halving."""
    way, stride, grows = 1 if limit > seen else -1, 1, True
    while stride and seen != limit:
        probe = seen + way * min(stride, abs(limit - seen))
        is_seen = can_pass(profile.ground, eye, stand_at(profile, nodes[probe]), sight[0], sight[1])
        seen, grows = probe if is_seen else seen, grows and is_seen
        stride = 2 * stride if grows else stride // 2
    return seen


@subkernel
def _earlier_turn(
    profile: ProfileData, nodes: Ints, vertex: Record, first: int, end: int, radius: float
) -> int:
    """The last node in sight can lie far past the wall that hides the next. Turn at that wall."""
    start, late, hidden = vertex.point, stand_at(profile, nodes[end]), stand_at(profile, nodes[end + 1])
    turn = _last_in_sight(profile, nodes, hidden, end, first, (radius, vertex.cost))
    early = stand_at(profile, nodes[turn])
    is_shorter = span(early - start) + span(hidden - early) < span(late - start) + span(hidden - late) - 1e-9
    return turn if is_shorter and can_pass(profile.ground, start, early, radius, vertex.cost) else end


@kernel
def _drop_needless(profile: ProfileData, route: Route, radius: float) -> int:
    """Take out each corner that its neighbours can do without. Returns how many vertices are left."""
    count = 1
    for i in range(1, len(route)):
        before, corner = route[count - 1], route[i]
        is_plain = (
            i < len(route) - 1 and before.cost == corner.cost and not (before.is_link or corner.is_link)
        )
        if not (is_plain and can_pass(profile.ground, before.point, route[i + 1].point, radius, corner.cost)):
            route[count], count = corner, count + 1
    return count


@kernel
def _pull_string(
    profile: ProfileData, nodes: Ints, ends: tuple[float, float, float, float], radius: float, route: Route
) -> int:
    """Returns how many vertices it has: at least two."""
    moves, index, count, run = profile.moves, 0, 0, 0
    route[0].point = complex(ends[0], ends[1])
    while index < len(nodes) - 1:
        vertex, cost = route[count], moves.cost[nodes[index + 1]]
        vertex.is_link = way_between(moves, nodes[index], nodes[index + 1]) == LINK
        vertex.cost, run = max(cost, moves.cost[nodes[index]]), max(run, index + 1)
        while not vertex.is_link and run < len(nodes) - 1 and moves.cost[nodes[run + 1]] == cost:
            if way_between(moves, nodes[run], nodes[run + 1]) == LINK:
                break
            run += 1
        sight = radius, vertex.cost
        end = _last_in_sight(profile, nodes, vertex.point, index + 1, run, sight)
        end = _earlier_turn(profile, nodes, vertex, index + 1, end, radius) if end < run else end
        index, count = end, count + 1
        route[count].point = stand_at(profile, nodes[index])
    count = max(count, 1)
    route[count].point = complex(ends[2], ends[3])
    return count + 1


@kernel
def _widen(profile: ProfileData, route: Route, radius: float, wanted: float) -> None:
    """Move each corner out from its wall, by half of the open ground at most."""
    for i in range(1, len(route) - 1):
        before, corner, after = route[i - 1].point, route[i].point, route[i + 1].point
        outward, cost = unit(corner - before) - unit(after - corner), max(route[i - 1].cost, route[i].cost)
        shift = (
            wanted
            if span(outward) > tuning.LEAST_TURN and not (route[i - 1].is_link or route[i].is_link)
            else 0.0
        )
        shift = min(shift, span(corner - before) / 2, span(after - corner) / 2)
        while shift > tuning.DEFAULT_RADIUS:
            moved = corner + unit(outward) * shift
            is_clear = can_pass(profile.ground, corner, 2 * moved - corner, radius, cost)
            is_clear = is_clear and can_pass(profile.ground, before, moved, radius, cost)
            if is_clear and can_pass(profile.ground, moved, after, radius, cost):
                route[i].point = moved
                break
            shift *= 0.7


@kernel
def _measure(route: Route) -> None:
    for i in range(1, len(route)):
        before, vertex = route[i - 1], route[i]
        before.way = vertex.way = unit(vertex.point - before.point)
        vertex.at = before.at + (1.0 if before.is_link else span(vertex.point - before.point))
        vertex.first, vertex.cost = vertex.at if before.is_link else before.first, vertex.cost or before.cost
    for i in range(len(route) - 1, -1, -1):
        route[i].last = route[i].at if i == len(route) - 1 or route[i].is_link else route[i + 1].last


@subkernel
def index_at(route: Route, at: float) -> int:
    """Of the last vertex that is no further along."""
    low, high = 0, len(route)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if route[middle].at <= at else (low, middle)
    return low


@subkernel
def point_at(route: Route, at: float) -> Vector:
    vertex = route[index_at(route, at)]
    return complex(vertex.point + vertex.way * (min(max(at, 0.0), vertex.last) - vertex.at))


@subroutine
def nearest_on(
    route: Route, point: Vector, first: float, last: float, profile: ProfileData, sight: float
) -> float:
    """How far along it the nearest place to a point lies, between two distances.

    With a `sight`, only places that near and in view count, and -1 says that there is none.
    """
    least, nearest = sight or math.inf, -1.0
    for i in range(index_at(route, first), index_at(route, last) + 1):
        vertex = route[i]
        end = min(route[min(i + 1, len(route) - 1)].at, vertex.last, last)
        at = min(max(vertex.at + dot(point - vertex.point, vertex.way), vertex.at, first), end)
        place = vertex.point + vertex.way * (at - vertex.at)
        if span(place - point) < least and (not sight or can_pass(profile.ground, point, place)):
            least, nearest = span(place - point), at
    return nearest
