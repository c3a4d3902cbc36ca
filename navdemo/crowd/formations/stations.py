"""How each member of a marching group keeps station, with no search of its own.

Its lane is the group's route, moved by its offset. Where a wall crosses that it edges in towards the route,
and if it sees neither it finds its own way until it does.
"""

import math
from typing import NamedTuple

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, Vector, dot, norm, unit
from navdemo.crowd.agents.filters import jitter_of
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import DEFAULT_RADIUS, LEAST_PACE, LONG_PATIENCE, MOST_RESTARTS
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.intents import speed_on_terrain
from navdemo.crowd.following.records import Trip
from navdemo.crowd.following.tuning import BLOCKED_TIME, HEADWAY, SIGHT_CLEARANCE
from navdemo.crowd.formations import tuning
from navdemo.crowd.formations.records import Marcher
from navdemo.crowd.formations.route import Route, index_at, nearest_on, point_at
from navdemo.crowd.orders.records import Guidance
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import can_get_by, can_pass, crosses_edge


class MarchStep(NamedTuple):
    """What a march asks of its members in one frame."""

    route: Route  # Empty if they must find their own ways.
    serial: int  # Of the route, or 0 while there is none yet.
    middle: float  # How far along it the middle of the formation is...
    speed: float  # ...how fast that goes...
    slowest: float  # ...and how fast it could. Infinite if they need not keep together.
    facing: tuple[float, float]
    turn: tuple[float, float]  # Of the shape, from how it will stand in the end.
    clock: float
    dt: float


@subkernel
def _left_for(agent: Marcher) -> float:
    return remaining_of(agent) if agent.intent.routed else norm(agent.target.point - agent.body.position)


@kernel
def keep_members(agents: Agents[Marcher], slots: Ints, march: int, left: float) -> tuple[int, float]:
    """Move to the front those still on the march, whose middle has `left` to go.

    Returns how many, and the speed at which it outruns none that moves. It may gain on those who are ahead.
    """
    count = 0
    slowest = math.inf
    for slot in slots:
        agent = agents[slot]
        if agent.order.march == march and agent.traits.speed and ending_of(agent) == Ending.NONE:
            head_start = max(left - _left_for(agent) - tuning.HEAD_START, 0.0)
            top_speed = agent.station.top_speed or agent.traits.speed
            slowest = min(slowest, top_speed + head_start / tuning.HEAD_START_TIME)
    for slot in slots:  # Those in their places stay while others come, who may shove them off.
        agent = agents[slot]
        is_done = ending_of(agent) != Ending.NONE and not (agent.intent.awake or agent.target.guidance)
        if agent.order.march == march and (slowest < math.inf or not is_done):
            slots[count] = slot
            count += 1
    return count, slowest


@subroutine
def _can_walk(agent: Marcher, start: Vector, end: Vector, cost: float) -> bool:
    return can_get_by(agent.profile.ground, start, end, tuning.LANE_CLEARANCE * agent.traits.clearance, cost)


@subroutine
def _is_beside_route(agent: Marcher, route: Route, point: Vector, at: float, last: float) -> bool:
    """A lane may run on the wrong side of a wall. Trees hide it from some of the route ahead, but not all."""
    sights = 0
    end = min(at + tuning.LANE_SIGHT, last)
    ways = route[index_at(route, agent.station.lane)].way, route[index_at(route, end)].way
    # The tip of a sharp turn sees both sides of its wall.
    needed = 1 if dot(ways[0], ways[1]) > tuning.GENTLE_TURN else tuning.LANE_LOOKS
    for i in range(tuning.LANE_LOOKS):
        sights += can_pass(
            agent.profile.ground, point, point_at(route, at + (end - at) * i / (tuning.LANE_LOOKS - 1))
        )
        if sights == needed:
            return True
    return False


@subroutine
def _way_round(
    agent: Marcher, route: Route, wide: Vector, at: float, last: float, cost: float, must_close_in: bool
) -> Vector:
    """The point `wide` of its lane or, in this order, one a little to either side or nearer to the route."""
    inward = point_at(route, at) - wide
    aside = route[index_at(route, at)].way * 1j
    aside *= (1 if dot(aside, inward) >= 0 else -1) * (agent.traits.clearance + tuning.SIDESTEP)
    shifts = 0j, aside, -aside, 2 * aside, inward / 2, inward * tuning.MOSTLY_IN, inward
    for i in range(4 * must_close_in, len(shifts)):
        point = wide + shifts[i]
        has_way = _can_walk(agent, agent.body.position, point, cost)
        if has_way and _is_beside_route(agent, route, point, at, last):
            return point
    return NOWHERE


@subkernel
def _way_ahead(agent: Marcher, route: Route, near: float, far: float) -> tuple[Vector, float, bool]:
    """The point to make for, how far along its lane that is, and whether it is out of that lane."""
    station = agent.station
    ground = agent.profile.ground
    offset = agent.station.offset
    here = agent.body.position
    place = agent.target.point
    vertex = route[index_at(route, station.abreast)]
    total = route[len(route) - 1].at
    cost = dearest_from(max(ground.floor[cell_under(ground, here)], vertex.cost))
    if vertex.last < total and station.abreast + far >= vertex.last:  # A search takes it over the link.
        return NOWHERE, 0.0, True
    close = place if station.lane + near >= total else point_at(route, station.lane + near) + offset
    if station.lane + far >= total and _can_walk(agent, here, place, cost):
        leads_there = norm(place - close) <= max(total - station.lane, 0.0)  # Walls may have moved its place.
        is_in_lane = (
            leads_there and _can_walk(agent, here, close, cost) and not crosses_edge(ground, close, place)
        )
        return close if is_in_lane else place, station.lane + near, False
    if station.lane + near >= total and norm(place - here) < far:  # A short search finds the rest.
        return NOWHERE, 0.0, True
    if (
        station.abreast + near >= total
        and station.lane + far >= total
        and not _can_walk(agent, point_at(route, total), place, cost)
    ):
        return NOWHERE, 0.0, True
    for lead in far, near:
        lane = min(station.lane + lead, vertex.last)
        abreast = min(station.abreast + lead, vertex.last)
        wide = point_at(route, abreast) if lane == vertex.last else point_at(route, lane) + offset
        # A lane that is clear only close by leads into a pocket, and it would dither there.
        must_close_in = station.in_file and lead == near
        point = _way_round(agent, route, wide, abreast, vertex.last, cost, must_close_in)
        is_in_lane = point == wide and lane < vertex.last and not crosses_edge(ground, close, wide)
        if is_in_lane and _can_walk(agent, here, close, cost):
            return close, station.lane + near, False
        if norm(point - here) > DEFAULT_RADIUS:
            return point, lane, True
    radius = agent.traits.clearance * SIGHT_CLEARANCE
    for share in tuning.HIDDEN_LEADS:
        ahead = min(max(station.abreast + near * share, vertex.first), vertex.last)
        point = point_at(route, ahead)
        dearest = max(cost, route[index_at(route, ahead)].cost)
        is_in_sight = norm(point - here) > DEFAULT_RADIUS and can_get_by(ground, here, point, radius, dearest)
        # The route itself may be shut to it, and a stray needs more than this to rejoin.
        leads_on = share > 0 or can_pass(ground, point, point_at(route, min(station.abreast + near, total)))
        if is_in_sight and leads_on and agent.target.guidance:
            return point, station.lane + near * share, True
    return NOWHERE, 0.0, True


@subkernel
def _left_from(agent: Marcher, route: Route, point: Vector, at: float) -> float:
    """To its place, from a point that is so far along. A link that is still ahead may be a short cut."""
    total = route[len(route) - 1].at
    is_last_stretch = route[index_at(route, agent.station.abreast)].last >= total
    return max(total - at, norm(agent.target.point - point) * is_last_stretch)


@subkernel
def _gets_nowhere(agent: Marcher, step: MarchStep) -> bool:
    """Whether it has long been no nearer to its place, and is neither waiting for the rest nor in a queue."""
    station = agent.station
    gone = (station.abreast + station.lane) / 2  # Each stands still at one end of the route.
    left = _left_from(agent, step.route, agent.body.position, gone)
    is_ahead = step.slowest < math.inf and station.lane > step.middle + tuning.SLACK_IN_RANK
    if left < station.least_left - HEADWAY * min(agent.intent.speed, 1.0) or is_ahead:
        station.least_left = min(left, station.least_left)
        station.gained_at = step.clock
    patience = LONG_PATIENCE * (1 + agent.surroundings.walkers * tuning.QUEUE_PATIENCE) + step.dt
    return bool(step.clock - station.gained_at > patience)


@subkernel
def _find_route(agent: Marcher, route: Route) -> bool:
    """Take up the route at the nearest place in sight."""
    station = agent.station
    here = agent.body.position
    reach = norm(agent.station.offset) + 1
    at = nearest_on(route, here, station.abreast, math.inf, agent.profile, reach + tuning.JOINING)
    if at >= 0:
        vertex = route[index_at(route, at)]
        ends = max(at - reach, vertex.first), min(at + reach, vertex.last)
        station.lane = nearest_on(route, here - agent.station.offset, ends[0], ends[1], agent.profile, 0.0)
        station.abreast = station.sighted = at
    return bool(at >= 0)


@subkernel
def _look(agent: Marcher, step: MarchStep, is_on_route: bool) -> None:
    station = agent.station
    target = agent.target
    route = step.route
    here = agent.body.position
    point = NOWHERE
    at = 0.0
    wait = tuning.REJOIN_EVERY
    if station.route != step.serial:
        station.route = step.serial
        station.abreast = 0.0
        station.least_left = math.inf
    is_on_route = is_on_route or _find_route(agent, route)
    if is_on_route and _gets_nowhere(agent, step):  # Searches always get there in the end.
        wait = station.absence
        station.absence = 2 * station.absence
    elif is_on_route:
        offset = agent.station.offset
        way = route[index_at(route, station.abreast)].way
        near = max(tuning.LEAD, 2 * agent.traits.speed * (tuning.STATION_EVERY + step.dt))
        near += norm(here - offset - point_at(route, station.lane)) / 2
        far = near + abs(dot(offset, way * 1j)) + 1
        point, at, station.in_file = _way_ahead(agent, route, near, far)
        middle = point_at(route, step.middle)
        station.squeezed = station.in_file and not can_pass(agent.profile.ground, middle, middle + offset)
        station.sighted = station.abreast + far
    target.guidance = Guidance.SEARCH if math.isnan(point.real) else Guidance.STRAIGHT
    if target.guidance:
        left = _left_from(agent, route, point, at)
        target.guide_point = point
        target.beyond = 0.0 if point == target.point else left
        # It would never get under way, if it were sent another way each time that it had turned.
        bend = norm(unit(point - here) - agent.body.heading) if not agent.body.velocity else 0.0
        turn_time = bend / agent.traits.turn_rate if bend > tuning.TURN_ON_THE_SPOT else 0.0
        wait = tuning.STATION_EVERY + min(turn_time, LONG_PATIENCE)
    station.look_at = step.clock + wait * (0.5 + jitter_of(agent))


@subkernel
def _keep_pace(agent: Marcher, step: MarchStep) -> float:
    """Returns how far it is from its place, unless it is ahead or need not be waited for."""
    station = agent.station
    target = agent.target
    route = step.route
    way = route[index_at(route, station.lane)].way
    off = agent.body.position - agent.station.offset - point_at(route, station.lane)
    behind = step.middle - station.lane - dot(off, way)
    aside = 0.0 if station.in_file else dot(off, way * 1j)
    # Two that must cross would walk side by side for ever, if they hurried alike.
    haste = aside if aside > 0 else -aside * tuning.LESSER_HASTE
    aside = abs(aside)
    haste += max(behind, 0.0) if aside > tuning.OUT_OF_LANE else behind
    speed = step.speed + haste / max(tuning.CATCH_UP_TIME, 2 * step.dt)
    is_final = target.guide_point == target.point
    speed = max(speed, step.slowest) if is_final else speed
    # Waiting would gain nothing, if it is nearer to its place than to the rest or would hold them back.
    if -behind > tuning.HEAD_START and (_left_for(agent) < -behind or station.top_speed < step.slowest):
        speed = math.inf
    # Inside a corner its place along its lane leaps to and fro.
    change = station.top_speed * step.dt / tuning.PACE_TIME
    speed = min(max(speed, agent.intent.speed - change), agent.intent.speed + change)
    target.pace = min(max(speed / (station.top_speed + 1e-9), LEAST_PACE), 1.0)
    is_missed = agent.traits.speed > 0 and agent.intent.stuck_time < BLOCKED_TIME and not is_final
    return float(max(behind + aside / 2, 0.0)) if is_missed else 0.0


@subkernel
def _follow_route(agent: Marcher, route: Route) -> None:
    station = agent.station
    here = agent.body.position
    offset = agent.station.offset
    profile = agent.profile
    vertex = route[index_at(route, station.abreast)]
    first = max(station.abreast - 1, vertex.first)
    last = min(station.sighted, vertex.last)
    at = nearest_on(route, here, first, last, profile, 0.0)
    if at > station.abreast + 1:  # It has cut a corner, or the route comes back on the far side of a wall.
        at = max(
            nearest_on(route, here, first, last, profile, norm(offset) + tuning.JOINING), station.abreast
        )
    # In file its lane may be nowhere near, so it is as far along that as its rank says.
    rank = at + dot(here - point_at(route, at) - offset, route[index_at(route, at)].way)
    station.abreast = at
    play = 0.0 if station.in_file else norm(offset)
    first = min(max(rank - play, vertex.first), vertex.last)
    station.lane = nearest_on(
        route, here - offset, first, min(max(rank + play, first), vertex.last), profile, 0.0
    )


@subkernel
def _guide_back(agent: Marcher) -> None:
    """One that is shoved off its place needs no search to go back. All others here are left to searches."""
    target = agent.target
    is_elsewhere = agent.destination.vacancy != 0
    is_going_back = agent.intent.state == Trip.RETURNING and agent.path.straight and not is_elsewhere
    is_near = is_going_back and _can_walk(agent, agent.body.position, target.point, math.inf)
    target.guidance = Guidance.STRAIGHT if is_near else Guidance.SEARCH
    target.guide_point = target.point
    target.beyond = 0.0


@subkernel
def _fall_in(agent: Marcher) -> None:
    """Begin a new group's order."""
    station = agent.station
    was_waiting = 0 < station.target == agent.target.serial - 1 and not station.route
    station.restarts = min(station.restarts + 1, MOST_RESTARTS) if was_waiting else 0
    station.target = agent.target.serial
    station.route = 0
    station.look_at = 0.0
    station.absence = LONG_PATIENCE
    station.in_file = station.squeezed = False
    agent.target.guidance = Guidance.WAIT


@kernel
def keep_stations(
    agents: Agents[Marcher], slots: Ints, group: int, step: MarchStep
) -> tuple[float, bool, int]:
    """Guide the members of one profile. Returns the worst lag, whether any is squeezed, and the looks."""
    lag = 0.0
    is_squeezed = False
    looks = 0
    for slot in slots:
        agent = agents[slot]
        station = agent.station
        target = agent.target
        if agent.traits.group != group:
            continue
        if station.target != target.serial:
            _fall_in(agent)
        station.offset = agent.order.offset * complex(*step.turn)
        target.facing = complex(*step.facing)
        station.top_speed = speed_on_terrain(agent)
        target.pace = min(step.slowest / (station.top_speed + 1e-9), 1.0)
        has_ended = ending_of(agent) != Ending.NONE or target.satisfied
        if has_ended or agents.profile.tile_by_tile or agent.validity.is_held:
            _guide_back(agent)
        elif not len(step.route):
            # A group whose point moves in every frame never gets its route.
            may_wait = not step.serial and station.restarts < MOST_RESTARTS
            target.guidance = Guidance.WAIT if may_wait else Guidance.SEARCH
        elif not agent.intent.squeezing:
            is_on_route = target.guidance == Guidance.STRAIGHT and station.route == step.serial
            is_on_route = is_on_route and not agent.body.teleported
            if is_on_route:
                _follow_route(agent, step.route)
            if step.clock >= station.look_at or (
                target.guidance and not (is_on_route and agent.intent.routed)
            ):
                _look(agent, step, is_on_route)
                looks += 1
            if not target.guidance:
                target.pace = 1.0
            elif step.slowest < math.inf:
                lag = max(lag, _keep_pace(agent, step))
                is_squeezed = is_squeezed or station.squeezed
    return lag, is_squeezed, looks
