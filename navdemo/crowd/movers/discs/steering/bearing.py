"""How a walker bears off its line: right of oncoming traffic, wide round a corner, past a slower body.

Nothing here writes.
"""

import math

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector, dot, left_of, norm, unit
from navdemo.crowd.agents.bins import bin_at
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.agents.tuning import BIN, DEFAULT_RADIUS, LEAST_TURN, SLOWER
from navdemo.crowd.following.corridor import WALK, leg_after, point_of, remaining_of
from navdemo.crowd.following.records import Trip
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.boundary import dearest_ground
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import Avoider, Presence, is_firm, marches_with
from navdemo.grid.walls.sweep import can_pass


@subkernel
def _tangent(offset: Vector, radius: float) -> Vector:
    """The direction that just misses a circle at `offset`. The sign of `radius` is the side."""
    sine = max(min(radius / norm(offset), 1.0), -1.0)
    return unit(offset) * complex(math.sqrt(1 - sine * sine), sine)


@subkernel
def _oncoming(grid: ProximityGrid, agent: Avoider) -> float:
    """How many come the other way along its own way, round the corners too.

    A few are soon passed, so some go uncounted for each tile that they are off.
    """
    start = complex(agent.body.position)
    end = complex(agent.intent.steer_target)
    index = int(agent.intent.waypoint)
    left = int(agent.intent.detour_left)
    oncoming = most = 0.0
    gone = 0.0
    next_look = BIN
    while True:
        way = unit(end - start)
        length = norm(end - start)
        while next_look < gone + length and next_look <= tuning.TRAFFIC_SIGHT:
            there = grid.traffic[bin_at(grid.bins, start + way * (next_look - gone))]
            against = -dot(there.directions, way)
            in_line = dot(there.axes, way * way)  # This sees a mixed bin.
            oncoming += max(against, (against + in_line) / 2, 0.0) * (there.layers & agent.traits.avoids != 0)
            most = max(most, oncoming - tuning.UNCOUNTED * (next_look - BIN))
            next_look += BIN
        if next_look > tuning.TRAFFIC_SIGHT:
            return most
        start = end
        gone += length
        end, index, left = leg_after(agent, index, left)
        if not index:
            return most


@subkernel
def bias_from_traffic(grid: ProximityGrid, agent: Avoider, direction: Vector) -> float:
    """Bear right of a stream that comes the other way, as far as walls allow. Neighbours come too late."""
    here = agent.body.position
    ground = agent.profile.ground
    radius = agent.traits.clearance / 2
    bias = min(max(_oncoming(grid, agent) - tuning.STREAM, 0.0) * tuning.BIAS_EACH, tuning.MOST_BIAS)
    has_left_room = bias > 0 and can_pass(ground, here, here - left_of(direction) * tuning.LANE_ROOM)
    room = tuning.WIDE_BIAS_ROOM if has_left_room else tuning.BIAS_ROOM  # Then it need not hug its wall.
    look = direction * min(norm(agent.intent.steer_target - here) + 1, room)
    while bias > 0 and not can_pass(ground, here, here + look * unit(complex(1, bias)), radius):
        bias = bias / 2 if bias > tuning.LEAST_BIAS else 0.0
    return bias


@subkernel
def _goes_along(other: Presence, direction: Vector) -> bool:
    return bool(other.walking and dot(other.direction, direction) > tuning.ALONGSIDE)


@subkernel
def has_company(agents: Agents[Avoider], agent: Avoider, direction: Vector) -> bool:
    count = 0
    for slot in agent.neighbours.slots[: agent.neighbours.count]:
        count += _goes_along(agents[slot].presence, direction)
    return count > 0


@subkernel
def room_round_corner(agent: Avoider) -> float:
    """How wide it may swing round the corner that it makes for: half the open ground, signed by the side."""
    intent = agent.intent
    profile = agent.profile
    corner = intent.steer_target
    is_corner = (
        intent.waypoint == intent.corner < agent.corridor.smoothed
        and profile.nodes[intent.corner].onward == WALK
    )
    if intent.detour_left or not is_corner:
        return 0.0
    way = unit(corner - agent.body.position)
    onward = unit(point_of(agent, intent.corner + profile.segment_nodes[intent.corner]) - corner)
    turn = dot(onward, way * 1j)
    side = -1.0 if turn > 0 else 1.0
    room = 2 * tuning.WIDEST_SWING * (abs(turn) >= LEAST_TURN)
    outward = unit(way + onward) * 1j * side
    radius = agent.traits.clearance
    while room > DEFAULT_RADIUS:
        if can_pass(profile.ground, corner, corner + outward * room, radius, dearest_ground(agent)):
            return side * room / 2
        room *= tuning.SWING_BACK_OFF
    return 0.0


@subkernel
def swing_of(agents: Agents[Avoider], agent: Avoider, direction: Vector) -> float:
    """How wide it will round its corner: one lane outside whoever walks abreast on the inside."""
    room = agent.steering.room
    swing = 0.0
    side = 1.0 if room > 0 else -1.0
    for slot in agent.neighbours.slots[: agent.neighbours.count]:
        other = agents[slot].presence
        apart = other.position - agent.body.position
        inward = -side * dot(apart, direction * 1j)
        is_abreast = inward > tuning.ABREAST and abs(dot(apart, direction)) < 2 * inward
        if is_abreast and _goes_along(other, direction):
            swing = max(swing, agents[slot].signal.swing * side + tuning.LANE_WIDTH)
    return float(min(swing, abs(room)) * side)


@subkernel
def swinging_direction(agent: Avoider, direction: Vector) -> Vector:
    offset = agent.steering.pivot - agent.body.position
    swing = agent.steering.swing
    if swing == 0 or dot(offset, direction) <= 0:
        return direction
    tangent = _tangent(offset, swing)
    return tangent if swing * dot(tangent, direction * 1j) > 0 else direction


@subkernel
def _must_pass(agent: Avoider, other: Avoider, direction: Vector, stands_firm: bool) -> bool:
    """Whether `other` is slower by choice, or will not make way."""
    seen = other.presence
    if not seen.walking:
        is_owner = (
            agent.intent.state == Trip.RETURNING and other.destination.keeps_place
        )  # It would push back.
        return bool(
            stands_firm
            or is_owner
            or seen.speed == 0
            or other.traits.mass >= tuning.HEAVIER * agent.traits.mass
        )
    # Those who follow one leader slow down and speed up all the time.
    is_leader = norm(agent.destination.centre - seen.position) < seen.radius
    is_in_train = agent.destination.is_in_motion and (other.destination.moving or is_leader)
    keeps_line = is_in_train or agent.traits.mass == IMMOVABLE or marches_with(agent, seen)
    is_slower = seen.speed < SLOWER * agent.presence.speed
    return bool(is_slower and dot(seen.direction, direction) > tuning.SAME_WAY and not keeps_line)


@subkernel
def passing_direction(agents: Agents[Avoider], agent: Avoider, direction: Vector) -> Vector:
    """Turn just enough to pass the nearest body ahead that it must, on a side that has room."""
    me = agent.presence
    ground = agent.profile.ground
    here = agent.body.position
    for i in range(agent.neighbours.count):
        other = agents[agent.neighbours.slots[i]].presence
        if not _must_pass(agent, agents[agent.neighbours.slots[i]], direction, is_firm(agent.neighbours, i)):
            continue
        offset = other.position - here
        radii = me.radius + other.radius + tuning.BERTH
        room = radii / 2 if agent.intent.state == Trip.RETURNING else radii  # Beyond the body.
        ahead = dot(offset, direction)
        beside = dot(offset, direction * 1j)
        if not (
            0 < ahead < min(remaining_of(agent) - room, tuning.PASSING_SIGHT * radii) and abs(beside) < radii
        ):
            continue
        near = -1.0 if beside >= 0 else 1.0
        for width in near * radii, near * (radii - tuning.BERTH), -near * radii:
            abreast = other.position + direction * 1j * width
            past = abreast + direction * radii
            radius = me.radius / 2
            dearest = dearest_ground(agent)
            fits = can_pass(ground, here, abreast, agent.traits.clearance * tuning.PASSING_CLEARANCE, dearest)
            if fits and can_pass(ground, abreast, past, min(radius, agent.traits.clearance), dearest):
                return _tangent(offset, width)
        break
    return direction


@subkernel
def orbiting_direction(agents: Agents[Avoider], agent: Avoider, way: Vector, side: int) -> Vector:
    """Round the range that it was sent into, and in at the first place where nobody stands."""
    here = agent.body.position
    neighbours = agent.neighbours
    for i in range(2 * neighbours.count):  # Twice, since turning from one may face it to a nearer one.
        other = agents[neighbours.slots[i % neighbours.count]].presence
        offset = other.position - here
        radii = agent.traits.radius + other.radius
        if not other.walking and 0 < dot(offset, way) < 2 * radii and abs(dot(offset, way * 1j)) < radii:
            way = _tangent(offset, side * (radii + tuning.BERTH))
    return way
