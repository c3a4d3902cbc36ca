"""How each member of a marching group keeps station, with no search of its own.

Its lane is the group's route, moved by its offset. Where a wall crosses that it edges in towards the route,
and if it sees neither it finds its own way until it does.
"""

import math
from typing import NamedTuple

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents, Guidance, Move
from navdemo.crowd.jitter import jitter_of
from navdemo.crowd.orders.target import Ending, ending_of
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.route import Route, index_at, nearest_on, point_at
from navdemo.crowd.vectors import NOWHERE, Vector, dot, span
from navdemo.crowd.walls import can_pass, crosses_edge, dearest_from
from navdemo.search.intrinsics import records_at


class MarchStep(NamedTuple):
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


@subroutine
def _is_beside_route(agent: Agent, route: Route, point: Vector, at: float, last: float) -> bool:
    """A lane may run on the wrong side of a wall. Trees hide it from some of the route ahead, but not all."""
    sights, end = 0, min(at + 4.5, last)
    ways = route[index_at(route, agent.station.lane)].way, route[index_at(route, end)].way
    needed = 1 if dot(ways[0], ways[1]) > 0.5 else 4  # The tip of a sharp turn sees both sides of its wall.
    for i in range(4):
        sights += can_pass(agent.profile.ground, point, point_at(route, at + (end - at) * i / 3))
        if sights == needed:
            return True
    return False


@subroutine
def _way_round(agent: Agent, route: Route, wide: Vector, at: float, last: float, cost: float) -> Vector:
    """The point `wide` of its lane or, in this order, one a little to either side or nearer to the route."""
    inward = point_at(route, at) - wide
    aside = route[index_at(route, at)].way * 1j
    aside *= (1 if dot(aside, inward) >= 0 else -1) * (agent.params.clearance + 0.6)
    for shift in 0j, aside, -aside, 2 * aside, inward / 2, inward * 0.75, inward:
        point = wide + shift
        if _can_walk(agent, agent.body.position, point, cost) and _is_beside_route(
            agent, route, point, at, last
        ):
            return point
    return NOWHERE


@subkernel
def _way_ahead(agent: Agent, route: Route, near: float, far: float) -> tuple[Vector, float, bool]:
    """The point to make for, how far along its lane that is, and whether it is out of that lane."""
    station, ground, offset = agent.station, agent.profile.ground, agent.given.offset
    here, place = agent.body.position, agent.target.point
    vertex, total = route[index_at(route, station.abreast)], route[len(route) - 1].at
    cost = dearest_from(max(ground.floor[cell_under(ground, here)], vertex.cost))
    if vertex.last < total and station.abreast + far >= vertex.last:  # A search takes it over the link.
        return NOWHERE, 0.0, True
    close = place if station.lane + near >= total else point_at(route, station.lane + near) + offset
    if station.lane + far >= total and _can_walk(agent, here, place, cost):
        is_in_lane = _can_walk(agent, here, close, cost) and not crosses_edge(ground, close, place)
        return close if is_in_lane else place, station.lane + near, False
    if station.lane + near >= total and span(place - here) < far:  # A short search finds the rest.
        return NOWHERE, 0.0, True
    if (
        station.abreast + near >= total
        and station.lane + far >= total
        and not _can_walk(agent, point_at(route, total), place, cost)
    ):
        return NOWHERE, 0.0, True
    for lead in far, near:
        lane, abreast = min(station.lane + lead, vertex.last), min(station.abreast + lead, vertex.last)
        wide = point_at(route, abreast) if lane == total else point_at(route, lane) + offset
        point = _way_round(agent, route, wide, abreast, vertex.last, cost)
        is_in_lane = point == wide and lane < total and not crosses_edge(ground, close, wide)
        if is_in_lane and _can_walk(agent, here, close, cost):
            return close, station.lane + near, False
        if span(point - here) > tuning.DEFAULT_RADIUS:
            return point, lane, True
    radius = agent.params.clearance * tuning.SIGHT_CLEARANCE
    while agent.target.guidance and near > tuning.DEFAULT_RADIUS:  # A stray needs more than this to rejoin.
        ahead = min(station.abreast + near, vertex.last)
        point, dearest = point_at(route, ahead), max(cost, route[index_at(route, ahead)].cost)
        if span(point - here) > tuning.DEFAULT_RADIUS and can_pass(ground, here, point, radius, dearest):
            return point, station.lane + near, True
        near *= 0.6
    return NOWHERE, 0.0, True


@subkernel
def _gets_nowhere(agents: Agents, agent: Agent, step: MarchStep) -> bool:
    """Whether it has long been no nearer to its place, and is neither waiting for the rest nor in a queue."""
    station, walkers = agent.station, 0
    gone = (station.abreast + station.lane) / 2  # Each stands still at one end of the route.
    left = max(
        step.route[len(step.route) - 1].at - gone,
        span(agent.target.point - agent.body.position),
    )
    is_ahead = step.slowest < math.inf and station.lane > step.middle + tuning.SLACK_IN_RANK
    if left < station.least_left - tuning.HEADWAY * min(agent.move.speed, 1.0) or is_ahead:
        station.least_left, station.gained_at = min(left, station.least_left), step.clock
    for slot in agent.neighbours.slots[: agent.neighbours.contacts]:
        walkers += agents.presence[slot].walking
    patience = tuning.LONG_PATIENCE * (1 + walkers * tuning.QUEUE_PATIENCE) + step.dt
    return bool(step.clock - station.gained_at > patience)


@subkernel
def _find_route(agent: Agent, route: Route) -> bool:
    """Take up the route at the nearest place in sight."""
    station, here, reach = agent.station, agent.body.position, span(agent.given.offset) + 1
    at = nearest_on(route, here, station.abreast, math.inf, agent.profile, reach + tuning.JOINING)
    if at >= 0:
        vertex = route[index_at(route, at)]
        ends = max(at - reach, vertex.first), min(at + reach, vertex.last)
        station.lane = nearest_on(route, here - agent.given.offset, ends[0], ends[1], agent.profile, 0.0)
        station.abreast = station.sighted = at
    return bool(at >= 0)


@subkernel
def _look(agents: Agents, agent: Agent, step: MarchStep, is_on_route: bool) -> None:
    station, target, route, here = agent.station, agent.target, step.route, agent.body.position
    point, at, wait = NOWHERE, 0.0, tuning.REJOIN_EVERY
    if station.route != step.serial:
        station.route, station.abreast, station.least_left = step.serial, 0.0, math.inf
    is_on_route = is_on_route or _find_route(agent, route)
    if is_on_route and _gets_nowhere(agents, agent, step):  # Searches always get there in the end.
        wait, station.absence = station.absence, 2 * station.absence
    elif is_on_route:
        offset, way = agent.given.offset, route[index_at(route, station.abreast)].way
        near = max(tuning.LEAD, 2 * agent.params.speed * (tuning.STATION_EVERY + step.dt))
        near += span(here - offset - point_at(route, station.lane)) / 2
        far = near + abs(dot(offset, way * 1j)) + 1
        point, at, station.in_file = _way_ahead(agent, route, near, far)
        middle = point_at(route, step.middle)
        station.squeezed = station.in_file and not can_pass(agent.profile.ground, middle, middle + offset)
        station.sighted = station.abreast + far
    target.guidance = Guidance.SEARCH if math.isnan(point.real) else Guidance.STRAIGHT
    if target.guidance:
        left = max(route[len(route) - 1].at - at, span(target.point - point))
        target.via, target.beyond, wait = point, 0.0 if point == target.point else left, tuning.STATION_EVERY
    station.look_at = step.clock + wait * (0.5 + jitter_of(agent))


@subkernel
def _keep_pace(agent: Agent, step: MarchStep) -> float:
    """Returns how far it is from its place, unless it is ahead or need not be waited for."""
    station, target, route = agent.station, agent.target, step.route
    way = route[index_at(route, station.lane)].way
    off = agent.body.position - agent.given.offset - point_at(route, station.lane)
    behind = step.middle - station.lane - dot(off, way)
    aside = 0.0 if station.in_file else dot(off, way * 1j)
    # Two that must cross would walk side by side for ever, if they hurried alike.
    haste, aside = behind + (aside if aside > 0 else -aside * tuning.LESSER_HASTE), abs(aside)
    speed = step.speed + haste / max(tuning.CATCH_UP_TIME, 2 * step.dt)
    is_final = target.via == target.point
    speed = max(speed, step.slowest) if is_final else speed
    target.pace = min(max(speed / (agent.params.speed + 1e-9), tuning.LEAST_PACE), 1.0)
    is_missed = agent.params.speed > 0 and agent.move.stuck_time < tuning.BLOCKED_TIME and not is_final
    return float(max(behind, 0.0) + aside / 2) if is_missed and behind + aside > -1 else 0.0


@subkernel
def _follow_route(agent: Agent, route: Route) -> None:
    station, here, offset, profile = agent.station, agent.body.position, agent.given.offset, agent.profile
    vertex = route[index_at(route, station.abreast)]
    first, last = max(station.abreast - 1, vertex.first), min(station.sighted, vertex.last)
    at = nearest_on(route, here, first, last, profile, 0.0)
    if at > station.abreast + 1:  # It has cut a corner, or the route comes back on the far side of a wall.
        at = max(
            nearest_on(route, here, first, last, profile, span(offset) + tuning.JOINING), station.abreast
        )
    # In file its lane may be nowhere near, so it is as far along that as its rank says.
    rank = at + dot(here - point_at(route, at) - offset, route[index_at(route, at)].way)
    station.abreast, play = at, 0.0 if station.in_file else span(offset)
    first = min(max(rank - play, vertex.first), vertex.last)
    station.lane = nearest_on(
        route, here - offset, first, min(max(rank + play, first), vertex.last), profile, 0.0
    )


@subkernel
def _guide_back(agent: Agent) -> None:
    """One that is shoved off its place needs no search to go back. All others here are left to searches."""
    target = agent.target
    is_going_back = agent.move.state == Move.RETURNING and agent.path.straight and not agent.goal.backs_off
    is_near = is_going_back and _can_walk(agent, agent.body.position, target.point, math.inf)
    target.guidance = Guidance.STRAIGHT if is_near else Guidance.SEARCH
    target.via, target.beyond = target.point, 0.0


@kernel
def keep_stations(agents: Agents, slots: Ints, group: int, step: MarchStep) -> tuple[float, bool, int]:
    """Guide the members of one profile. Returns the worst lag, whether any is squeezed, and the looks."""
    lag, is_squeezed, looks = 0.0, False, 0
    for slot in slots:
        agent = records_at(agents, slot)
        station, target = agent.station, agent.target
        if agent.given.group != group:
            continue
        target.facing = complex(*step.facing)
        target.pace = min(step.slowest / (agent.params.speed + 1e-9), 1.0)
        has_ended = ending_of(agent) != Ending.NONE or target.satisfied
        if has_ended or agents.profile.tile_by_tile or agent.validity.held:
            _guide_back(agent)
        elif not len(step.route):
            # A group whose point moves in every frame never gets its route.
            may_wait = not step.serial and station.restarts < tuning.MOST_RESTARTS
            target.guidance = Guidance.WAIT if may_wait else Guidance.SEARCH
        elif not agent.move.squeezing:
            is_on_route = target.guidance == Guidance.STRAIGHT and station.route == step.serial
            is_on_route = is_on_route and not agent.body.teleported
            if is_on_route:
                _follow_route(agent, step.route)
            if step.clock >= station.look_at or (target.guidance and not (is_on_route and agent.move.routed)):
                _look(agents, agent, step, is_on_route)
                looks += 1
            if not target.guidance:
                target.pace = 1.0
            elif step.slowest < math.inf:
                lag, is_squeezed = max(lag, _keep_pace(agent, step)), is_squeezed or station.squeezed
    return lag, is_squeezed, looks
