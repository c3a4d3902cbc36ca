"""How each member of a marching group keeps station, with no search of its own.

Its lane is the group's route, moved by its offset. Where a wall crosses that it edges in towards the route,
and if it sees neither it finds its own way until it does.
"""

import math
from typing import NamedTuple

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents, Guidance, Move
from navdemo.crowd.orders.target import Ending, ending_of
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.route import Route, index_at, nearest_on, point_at
from navdemo.crowd.vectors import NOWHERE, Vector, dot, span
from navdemo.crowd.walls import can_pass
from navdemo.search.intrinsics import records_at


class Orders(NamedTuple):
    """What a march asks of its members in one frame."""

    route: Route  # Empty if they must find their own ways.
    serial: int  # Of the route, or 0 while there is none yet.
    middle: float  # How far along it the middle of the formation is...
    speed: float  # ...how fast that goes...
    slowest: float  # ...and how fast it could. Infinite if they need not keep together.
    facing: tuple[float, float]
    clock: float
    dt: float


@kernel
def keep_members(agents: Agents, slots: Ints, march: int) -> tuple[int, float]:
    """Move to the front those still on the march. Returns how many, and the least speed of any that moves."""
    count, slowest = 0, math.inf
    for slot in slots:
        agent = records_at(agents, slot)
        has_ended = ending_of(agent) != Ending.NONE
        if agent.given.march == march and (agent.move.awake or not has_ended or agent.target.guidance):
            slots[count], count = slot, count + 1
            slowest = min(slowest, agent.params.speed) if agent.params.speed and not has_ended else slowest
    return count, slowest


@subroutine
def _can_walk(agent: Agent, start: Vector, end: Vector, cost: float) -> bool:
    return can_pass(agent.profile.ground, start, end, 0.95 * agent.params.clearance, cost)


@subkernel
def _way_ahead(agent: Agent, route: Route, near: float, far: float) -> tuple[Vector, float, bool]:
    """The point to make for, how far along the route that is, and whether it is out of its lane."""
    station, ground, here, place = (
        agent.station,
        agent.profile.ground,
        agent.body.position,
        agent.target.point,
    )
    vertex, total, offset = (
        route[index_at(route, station.abreast)],
        route[len(route) - 1].at,
        agent.given.offset,
    )
    ahead = min(station.abreast + far, vertex.last)
    guide, underfoot = point_at(route, ahead), ground.floor[cell_under(ground, here)]
    cost = max(underfoot, vertex.cost, 1.0) * tuning.DEAR_GROUND
    is_last = vertex.last == total and station.lane + far >= total
    wide = place if is_last else point_at(route, min(station.lane + far, vertex.last)) + offset
    if ahead == vertex.last < total:  # A search takes it over the link.
        return NOWHERE, 0.0, True
    if _can_walk(agent, here, wide, cost):
        close = (
            place
            if is_last and station.lane + near >= total
            else point_at(route, station.lane + near) + offset
        )
        # A lane may run on the wrong side of a long wall. A tree does not hide it from both of these.
        further = point_at(route, min(ahead + tuning.WAY_ROUND, vertex.last))
        if is_last or can_pass(ground, guide, wide) or can_pass(ground, further, wide):
            is_straight = _can_walk(agent, here, close, cost)
            return close if is_straight else wide, station.lane + (near if is_straight else far), False
    if ahead == total and is_last and not can_pass(ground, guide, place, agent.params.clearance / 2, cost):
        return NOWHERE, 0.0, True
    for quarters in range(3, -1, -1):
        point = guide + (wide - guide) * (quarters / 4)
        if _can_walk(agent, here, point, cost) and _can_walk(agent, guide, point, cost):
            return point, station.lane + far, True
    radius = agent.params.clearance * tuning.SIGHT_CLEARANCE
    while agent.target.guidance and far > tuning.DEFAULT_RADIUS:  # A stray needs more than this to rejoin.
        ahead = min(station.abreast + far, vertex.last)
        dearest = max(cost, route[index_at(route, ahead)].cost if far < 2 else 0.0)
        if can_pass(ground, here, point_at(route, ahead), radius, dearest):
            return point_at(route, ahead), station.lane + far, True
        far *= 0.6
    return NOWHERE, 0.0, True


@subkernel
def _is_barred(agents: Agents, agent: Agent) -> bool:
    """Whether it is stuck, and not merely in a queue."""
    walkers = 0
    for slot in agent.neighbours.slots[: agent.neighbours.contacts]:
        walkers += agents.presence[slot].walking
    return bool(agent.move.stuck_time > tuning.LONG_PATIENCE * (1 + walkers * tuning.QUEUE_PATIENCE))


@subkernel
def _find_route(agent: Agent, orders: Orders) -> bool:
    """Take up the route at the nearest place in sight."""
    station, route, here = agent.station, orders.route, agent.body.position
    first = station.abreast if station.route == orders.serial else 0.0
    at = nearest_on(route, here, first, math.inf, agent.profile, True)
    if at >= 0:
        vertex, reach = route[index_at(route, at)], span(agent.given.offset) + 1
        ends = max(at - reach, vertex.first), min(at + reach, vertex.last)
        station.lane = nearest_on(route, here - agent.given.offset, ends[0], ends[1], agent.profile, False)
        station.route, station.abreast, station.sighted = orders.serial, at, at
    return bool(at >= 0)


@subkernel
def _look(agents: Agents, agent: Agent, orders: Orders, is_on_route: bool) -> None:
    station, target, route, here = agent.station, agent.target, orders.route, agent.body.position
    is_barred = target.guidance == Guidance.STRAIGHT and _is_barred(agents, agent)
    point, at, wait = NOWHERE, 0.0, tuning.LONG_PATIENCE if is_barred else tuning.REJOIN_EVERY
    if not is_barred and (is_on_route or _find_route(agent, orders)):
        offset, way = agent.given.offset, route[index_at(route, station.abreast)].way
        near = max(tuning.LEAD, 2 * agent.params.speed * (tuning.STATION_EVERY + orders.dt))
        near += span(here - offset - point_at(route, station.lane)) / 2
        far = near + abs(dot(offset, way * 1j)) + 1
        point, at, station.in_file = _way_ahead(agent, route, near, far)
        middle = point_at(route, orders.middle)
        station.squeezed = station.in_file and not can_pass(agent.profile.ground, middle, middle + offset)
        station.sighted = station.abreast + far
    target.guidance = Guidance.SEARCH if math.isnan(point.real) else Guidance.STRAIGHT
    if target.guidance:
        left = max(route[len(route) - 1].at - at, span(target.point - point))
        target.via, target.beyond, wait = point, 0.0 if point == target.point else left, tuning.STATION_EVERY
    station.look_at = orders.clock + wait * (0.5 + agent.given.number * 633 % 1024 / 1024)


@subkernel
def _keep_pace(agent: Agent, orders: Orders) -> float:
    """Returns how far it is from its place, unless it is ahead or need not be waited for."""
    station, target, route = agent.station, agent.target, orders.route
    way = route[index_at(route, station.lane)].way
    off = agent.body.position - agent.given.offset - point_at(route, station.lane)
    behind, aside = (
        orders.middle - station.lane - dot(off, way),
        0.0 if station.in_file else abs(dot(off, way * 1j)),
    )
    speed = orders.speed + (behind + aside) / max(tuning.CATCH_UP_TIME, 2 * orders.dt)
    is_final = target.via == target.point
    speed = max(speed, orders.slowest) if is_final else speed
    target.pace = min(max(speed / (agent.params.speed + 1e-9), tuning.LEAST_PACE), 1.0)
    is_missed = agent.params.speed > 0 and agent.move.stuck_time < tuning.BLOCKED_TIME and not is_final
    return float(behind + aside) if is_missed else 0.0


@subkernel
def _follow_route(agent: Agent, route: Route) -> None:
    station, here = agent.station, agent.body.position
    vertex = route[index_at(route, station.abreast)]
    last, reach = min(station.sighted, vertex.last), station.sighted - station.abreast
    station.abreast = nearest_on(
        route, here, max(station.abreast - 1, vertex.first), last, agent.profile, False
    )
    # In file, its lane may be nowhere near. It is then as far along that as its rank says.
    rank = station.abreast - dot(agent.given.offset, vertex.way)
    first = min(max(rank if station.in_file else station.lane - 1, vertex.first), vertex.last)
    last = first if station.in_file else min(max(station.lane + reach, first), vertex.last)
    station.lane = nearest_on(route, here - agent.given.offset, first, last, agent.profile, False)


@kernel
def keep_stations(agents: Agents, slots: Ints, group: int, orders: Orders) -> tuple[float, bool, int]:
    """Guide the members of one profile. Returns the worst lag, whether any is squeezed, and the looks."""
    lag, is_squeezed, looks = 0.0, False, 0
    for slot in slots:
        agent = records_at(agents, slot)
        station, target = agent.station, agent.target
        if agent.given.group != group:
            continue
        target.facing, target.pace = (
            complex(*orders.facing),
            min(orders.slowest / (agent.params.speed + 1e-9), 1.0),
        )
        if (
            ending_of(agent) != Ending.NONE
            or target.satisfied
            or agents.profile.tile_by_tile
            or agent.validity.held
        ):
            is_going_back = (
                agent.move.state == Move.RETURNING and agent.path.straight and not agent.goal.backs_off
            )
            is_near = is_going_back and _can_walk(agent, agent.body.position, target.point, math.inf)
            target.guidance = Guidance.STRAIGHT if is_near else Guidance.SEARCH
            target.via, target.beyond = target.point, 0.0
        elif not len(orders.route):
            target.guidance = Guidance.SEARCH if orders.serial else Guidance.WAIT
        elif not agent.move.squeezing:
            is_on_route = target.guidance == Guidance.STRAIGHT and station.route == orders.serial
            is_on_route = is_on_route and not agent.body.teleported
            if is_on_route:
                _follow_route(agent, orders.route)
            if orders.clock >= station.look_at or (
                target.guidance and not (is_on_route and agent.move.routed)
            ):
                _look(agents, agent, orders, is_on_route)
                looks += 1
            if not target.guidance:
                target.pace = 1.0
            elif orders.slowest < math.inf:
                lag, is_squeezed = max(lag, _keep_pace(agent, orders)), is_squeezed or station.squeezed
    return lag, is_squeezed, looks
