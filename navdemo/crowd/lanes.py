"""How a walker bears off its line: right of oncoming traffic, wide round a corner, past a slower body.

Nothing here writes.
"""

import math

from navdemo._kernel import Record, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents
from navdemo.crowd.corridor import WALK, leg_after, point_of, remaining_of
from navdemo.crowd.filters import is_firm
from navdemo.crowd.proximity import ProximityGrid, bin_at
from navdemo.crowd.sense import dearest_ground
from navdemo.crowd.vectors import Vector, dot, span, unit
from navdemo.crowd.walls import can_pass


@subkernel
def _tangent(offset: Vector, radius: float) -> Vector:
    """The direction that just misses a circle at `offset`. The sign of `radius` is the side."""
    sine = max(min(radius / span(offset), 1.0), -1.0)
    return unit(offset) * complex(math.sqrt(1 - sine * sine), sine)


@subkernel
def _oncoming(grid: ProximityGrid, agent: Agent) -> float:
    """How many come the other way along its own way, round the corners too."""
    start, end = complex(agent.body.position), complex(agent.move.steer_target)
    index, left = int(agent.move.via), int(agent.move.detour_left)
    oncoming, gone, next_look = 0.0, 0.0, tuning.BIN
    while True:
        way, length = unit(end - start), span(end - start)
        while next_look < gone + length and next_look <= tuning.TRAFFIC_SIGHT:
            there = grid.traffic[bin_at(grid, start + way * (next_look - gone))]
            against, in_line = -dot(there.directions, way), dot(there.axes, way * way)
            if not agent.profile.has_filters or there.layers & agent.params.avoids:
                oncoming += max(against, (against + in_line) / 2, 0.0)  # The second sees a mixed bin.
            next_look += tuning.BIN
        if next_look > tuning.TRAFFIC_SIGHT:
            return oncoming
        start, gone, (end, index, left) = end, gone + length, leg_after(agent, index, left)
        if not index:
            return oncoming


@subkernel
def bias_from_traffic(grid: ProximityGrid, agent: Agent, direction: Vector) -> float:
    """Bear right of a stream that comes the other way, as far as walls allow. Neighbours come too late."""
    here, ground, radius = agent.body.position, agent.profile.ground, agent.params.clearance / 2
    bias = min(max(_oncoming(grid, agent) - tuning.STREAM, 0.0) * tuning.BIAS_EACH, tuning.MOST_BIAS)
    look = direction * min(span(agent.move.steer_target - here) + 1, tuning.BIAS_ROOM)
    while bias > 0 and not can_pass(ground, here, here + look * unit(complex(1, bias)), radius):
        bias = bias / 2 if bias > tuning.LEAST_BIAS else 0.0
    return bias


@subkernel
def _goes_along(other: Record, direction: Vector) -> bool:
    return bool(other.walking and dot(other.direction, direction) > 0.7)


@subkernel
def has_company(agents: Agents, agent: Agent, direction: Vector) -> bool:
    count = 0
    for slot in agent.neighbours.slots[: agent.neighbours.count]:
        count += _goes_along(agents.presence[slot], direction)
    return count > 0


@subkernel
def room_round_corner(agent: Agent) -> float:
    """How wide it may swing round the corner that it makes for: half the open ground, signed by the side."""
    move, profile, corner = agent.move, agent.profile, agent.move.steer_target
    is_corner = move.via == move.aim < agent.corners.smoothed and profile.nodes[move.aim].onward == WALK
    if move.detour_left or not is_corner:
        return 0.0
    way = unit(corner - agent.body.position)
    onward = unit(point_of(agent, move.aim + profile.leaps[move.aim]) - corner)
    turn = dot(onward, way * 1j)
    side, room = -1.0 if turn > 0 else 1.0, 2 * tuning.WIDEST_SWING * (abs(turn) >= tuning.LEAST_TURN)
    outward, radius = unit(way + onward) * 1j * side, agent.params.clearance
    while room > tuning.DEFAULT_RADIUS:
        if can_pass(profile.ground, corner, corner + outward * room, radius, dearest_ground(agent)):
            return side * room / 2
        room *= 0.6
    return 0.0


@subkernel
def swing_of(agents: Agents, agent: Agent, direction: Vector) -> float:
    """How wide it will round its corner: one lane outside whoever walks abreast on the inside."""
    room, swing = agent.steering.room, 0.0
    side = 1.0 if room > 0 else -1.0
    for slot in agent.neighbours.slots[: agent.neighbours.count]:
        other = agents.presence[slot]
        apart = other.position - agent.body.position
        inward = -side * dot(apart, direction * 1j)
        is_abreast = inward > tuning.ABREAST and abs(dot(apart, direction)) < 2 * inward
        if is_abreast and _goes_along(other, direction):
            swing = max(swing, agents.intent[slot].swing * side + tuning.LANE)
    return float(min(swing, abs(room)) * side)


@subkernel
def swinging_direction(agent: Agent, direction: Vector) -> Vector:
    offset, swing = agent.steering.pivot - agent.body.position, agent.steering.swing
    if swing == 0 or dot(offset, direction) <= 0:
        return direction
    tangent = _tangent(offset, swing)
    return tangent if swing * dot(tangent, direction * 1j) > 0 else direction


@subkernel
def _must_pass(me: Record, other: Record, direction: Vector, stands_firm: bool) -> bool:
    """Whether `other` is slower by choice, or will not make way."""
    if other.walking:
        return bool(other.speed < tuning.SLOWER * me.speed and dot(other.direction, direction) > 0.5)
    return bool(stands_firm or other.speed == 0 or other.mass >= tuning.HEAVIER * me.mass)


@subkernel
def shoulders_past(agents: Agents, agent: Agent, slot: int) -> bool:
    """Among the moving ranks of its own group, a straggler that tried to go round would only dither."""
    if not agent.move.is_guided:
        return False
    me, other = agent.presence, agents.presence[slot]
    can_shift = (
        other.walking and other.speed < tuning.SLOWER * me.speed and other.mass < tuning.HEAVIER * me.mass
    )
    return bool(can_shift and agents.given[slot].march == agent.given.march)


@subkernel
def passing_direction(agents: Agents, agent: Agent, direction: Vector) -> Vector:
    """Turn just enough to pass the nearest body ahead that it must, on a side that has room."""
    me, ground, here = agent.presence, agent.profile.ground, agent.body.position
    for i in range(agent.neighbours.count):
        other = agents.presence[agent.neighbours.slots[i]]
        if not _must_pass(me, other, direction, is_firm(agent.neighbours, i)):
            continue
        if shoulders_past(agents, agent, agent.neighbours.slots[i]):
            continue
        offset, radii = other.position - here, me.radius + other.radius + tuning.BERTH
        ahead, beside = dot(offset, direction), dot(offset, direction * 1j)
        if not (0 < ahead < remaining_of(agent) - radii and abs(beside) < radii):
            continue
        near = -1.0 if beside >= 0 else 1.0
        for width in near * radii, near * (radii - tuning.BERTH), -near * radii:
            abreast = other.position + direction * 1j * width
            past, radius, dearest = abreast + direction * radii, me.radius / 2, dearest_ground(agent)
            fits = can_pass(ground, here, abreast, agent.params.clearance * 0.9, dearest)
            if fits and can_pass(ground, abreast, past, min(radius, agent.params.clearance), dearest):
                return _tangent(offset, width)
        break
    return direction


@subkernel
def orbiting_direction(agents: Agents, agent: Agent, way: Vector) -> Vector:
    """Round the range that it was sent into, and in at the first place where nobody stands."""
    here, neighbours = agent.body.position, agent.neighbours
    for i in range(2 * neighbours.count):  # Twice, since turning from one may face it to a nearer one.
        other = agents.presence[neighbours.slots[i % neighbours.count]]
        offset, radii = other.position - here, agent.params.radius + other.radius
        if not other.walking and 0 < dot(offset, way) < 2 * radii and abs(dot(offset, way * 1j)) < radii:
            way = _tangent(offset, agent.steering.orbit * (radii + tuning.BERTH))
    return way


@subkernel
def along_wall(boundary: Record, direction: Vector) -> Vector:
    """Where an agent really goes when it heads in `direction` while touching a wall."""
    into = dot(direction, boundary.normal)
    slides = boundary.gap <= tuning.AGAINST_WALL and -0.98 < into < 0
    return unit(direction - boundary.normal * into) if slides else direction
