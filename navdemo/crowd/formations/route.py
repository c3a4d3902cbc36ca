"""The one line that a group marches along. Places on it are given by their distance from its start.

Links cut it into sections, and nobody walks from one section to the next in a straight line.
"""

import math
from typing import TypeAlias

import numpy as np

from navdemo._kernel import Ints, Record, Table, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm, pair, unit
from navdemo.crowd.agents.fields import Size, SizeOrInf
from navdemo.crowd.agents.profile_data import PathNode, ProfileData, ShortVectors, is_fitted
from navdemo.crowd.agents.tuning import DEFAULT_RADIUS, LEAST_TURN
from navdemo.crowd.following.corridor import CLOSED, LINK, way_between
from navdemo.crowd.following.pulling import Polyline, Sweep, point_on, segment_end
from navdemo.crowd.formations import tuning
from navdemo.crowd.planning.true_ways import landing_for, thread
from navdemo.grid.geometry import centres_on_ground
from navdemo.grid.moves import Moves
from navdemo.grid.walls.sweep import can_pass


class Vertex(Record):
    point: complex
    way: complex  # Of the segment that follows, like `cost`.
    at: Size
    cost: SizeOrInf
    first: Size  # The ends of its section.
    last: Size
    is_link: bool


Route: TypeAlias = Table[Vertex]


def route_along(
    profile: ProfileData, nodes: Ints, start: Vector, end: Vector, radii: tuple[float, float]
) -> Route:
    """`radii` are the clearance that it must have, and that which it would like."""
    ends = (*pair(start), *pair(end))
    offsets = profile.offsets[:0]
    if is_fitted(profile) and len(way := profile.finder.way[: _thread(profile, nodes, ends)]):
        nodes = way["node"]
        offsets = (way["point"] - centres_on_ground(profile.ground.plane, nodes)).astype(np.complex64)
    elif is_fitted(profile):
        offsets = profile.finder.fitting.stands["offset"][nodes]
    route = Vertex.zeros(len(nodes) + 1)
    steps = PathNode.zeros(len(nodes))
    steps["node"] = nodes
    route = route[: _pull_string(profile, steps, offsets, ends, radii[0], route)]
    route = route[: _drop_needless(profile, route, radii[0])]
    _widen(profile, route, *radii)
    route = route[: _drop_needless(profile, route, radii[1])].copy()
    _measure(route)
    return route


@kernel
def _thread(profile: ProfileData, nodes: Ints, ends: tuple[float, float, float, float]) -> int:
    """Returns how many waypoints it has, or 0 if they stop short."""
    start = landing_for(profile, complex(ends[0], ends[1]))[0]
    count, passed = thread(profile, nodes, start, landing_for(profile, complex(ends[2], ends[3]))[0])
    return count if passed >= len(nodes) else 0


@kernel
def is_broken(moves: Moves, nodes: Ints) -> bool:
    count = 0
    for i in range(len(nodes) - 1):
        count += way_between(moves, nodes[i], nodes[i + 1]) == CLOSED
    return count > 0


@kernel
def _drop_needless(profile: ProfileData, route: Route, radius: float) -> int:
    """Take out each corner that its neighbours can do without. Returns how many vertices are left."""
    count = 1
    for i in range(1, len(route)):
        before = route[count - 1]
        corner = route[i]
        is_plain = (
            i < len(route) - 1 and before.cost == corner.cost and not (before.is_link or corner.is_link)
        )
        if not (is_plain and can_pass(profile.ground, before.point, route[i + 1].point, radius, corner.cost)):
            route[count] = corner
            count += 1
    return count


@kernel
def _pull_string(
    profile: ProfileData,
    nodes: Table[PathNode],
    offsets: ShortVectors,
    ends: tuple[float, float, float, float],
    radius: float,
    route: Route,
) -> int:
    """Returns how many vertices it has: at least two."""
    moves = profile.moves
    line = Polyline(nodes, offsets, -1, 0j)
    index = 0
    count = 0
    run = 0
    route[0].point = complex(ends[0], ends[1])
    while index < len(nodes) - 1:
        vertex = route[count]
        cost = profile.ground.floor[nodes[index + 1].node]
        vertex.is_link = way_between(moves, nodes[index].node, nodes[index + 1].node) == LINK
        vertex.cost = max(cost, profile.ground.floor[nodes[index].node])
        run = max(run, index + 1)
        while (
            not vertex.is_link and run < len(nodes) - 1 and profile.ground.floor[nodes[run + 1].node] == cost
        ):
            if way_between(moves, nodes[run].node, nodes[run + 1].node) == LINK:
                break
            run += 1
        index = segment_end(profile, line, Sweep(vertex.point, radius, vertex.cost), index + 1, run)
        count += 1
        route[count].point = point_on(profile, line, index)
    count = max(count, 1)
    route[count].point = complex(ends[2], ends[3])
    return count + 1


@kernel
def _widen(profile: ProfileData, route: Route, radius: float, wanted: float) -> None:
    """Move each corner out from its wall, by half of the open ground at most."""
    for i in range(1, len(route) - 1):
        before = route[i - 1].point
        corner = route[i].point
        after = route[i + 1].point
        outward = unit(corner - before) - unit(after - corner)
        cost = max(route[i - 1].cost, route[i].cost)
        shift = (
            wanted if norm(outward) > LEAST_TURN and not (route[i - 1].is_link or route[i].is_link) else 0.0
        )
        shift = min(shift, norm(corner - before) / 2, norm(after - corner) / 2)
        while shift > DEFAULT_RADIUS:
            moved = corner + unit(outward) * shift
            is_clear = can_pass(profile.ground, corner, 2 * moved - corner, radius, cost)
            is_clear = is_clear and can_pass(profile.ground, before, moved, radius, cost)
            if is_clear and can_pass(profile.ground, moved, after, radius, cost):
                route[i].point = moved
                break
            shift *= tuning.WIDENING_BACK_OFF


@kernel
def _measure(route: Route) -> None:
    for i in range(1, len(route)):
        before = route[i - 1]
        vertex = route[i]
        before.way = vertex.way = unit(vertex.point - before.point)
        vertex.at = before.at + (1.0 if before.is_link else norm(vertex.point - before.point))
        vertex.first = vertex.at if before.is_link else before.first
        vertex.cost = vertex.cost or before.cost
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
    least = sight or math.inf
    nearest = -1.0
    for i in range(index_at(route, first), index_at(route, last) + 1):
        vertex = route[i]
        end = min(route[min(i + 1, len(route) - 1)].at, vertex.last, last)
        at = min(max(vertex.at + dot(point - vertex.point, vertex.way), vertex.at, first), end)
        place = vertex.point + vertex.way * (at - vertex.at)
        if norm(place - point) < least and (not sight or can_pass(profile.ground, point, place)):
            least = norm(place - point)
            nearest = at
    return nearest


@kernel
def turn_at(route: Route, at: float, extent: float) -> tuple[float, float]:
    """How a shape of that radius has wheeled there. It begins and ends unturned."""
    total = route[len(route) - 1].at
    span = max(extent, tuning.LEAST_WHEELING)
    overall = unit(route[len(route) - 1].point - route[0].point)
    way = unit(point_at(route, at + span) - point_at(route, at - span))
    share = min(max(min(at, total - at) / (2 * span), 0.0), 1.0)
    # By halves, so that it comes round steadily where the route doubles back.
    whole = way * overall.conjugate() if way and overall else 1 + 0j
    half = unit(1 + whole) if whole != -1 else 1j
    half = unit(1 + (half - 1) * share)
    return pair(half * half)
