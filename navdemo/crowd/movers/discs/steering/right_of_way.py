"""Which of two agents must make way, and by which side. Nothing here writes."""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.profile_data import node_under, stand_at
from navdemo.crowd.agents.records import IMMOVABLE
from navdemo.crowd.agents.tuning import HEAVY, LONG_PATIENCE, TOUCHING
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.ranges import is_in_range, would_do
from navdemo.crowd.following.records import Trip
from navdemo.crowd.following.tuning import STALLED, STOPPED
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.boundary import along_wall
from navdemo.crowd.movers.discs.records import NO_PRIORITY, Avoider, Presence, is_opposed
from navdemo.crowd.movers.discs.steering.lay_by import step_towards
from navdemo.crowd.movers.passages import is_passage
from navdemo.grid.walls.sweep import can_pass


@subkernel
def wedges(agent: Avoider, other: Avoider) -> bool:
    """Two who enter a gap abreast can pinch each other against its sides."""
    intent = other.intent
    is_narrow = other.presence.narrow or agent.presence.narrow
    is_stuck = is_narrow and intent.progress < tuning.PINCHED and intent.stuck_time > tuning.STUCK_PATIENCE
    bearing = dot(unit(agent.body.position - other.presence.position), other.presence.direction)
    return bool(is_stuck and abs(bearing) < tuning.BESIDE)


@subkernel
def must_change_places(other: Avoider, agent: Avoider) -> bool:
    """Whether `other` is bound for a place beyond that of `agent`, which rests in its way."""
    place = other.destination.point if other.destination.backs_off else other.corridor.end
    return dot(other.body.position - agent.body.position, place - agent.destination.point) < 0


@subkernel
def _is_after(follower: Avoider, agent: Avoider) -> bool:
    """Whether `agent` is its leader, and it is not itself backing away before someone's errand."""
    is_leader = norm(follower.destination.centre - agent.body.position) < agent.traits.radius
    return is_leader and norm(follower.signal.quarry - follower.destination.quarry) < agent.traits.radius


@subkernel
def _has_no_errand(other: Avoider, agent: Avoider) -> bool:
    """Whether `other` only follows `agent`, or is going back to its place and may yet squeeze by.

    If each that went back drove others off theirs, a packed formation would never come to rest.
    """
    if other.destination.moving and _is_after(other, agent):
        return True
    return bool(other.intent.state == Trip.RETURNING and other.intent.stuck_time < tuning.SQUEEZE_TIME)


@subkernel
def barred_by(agent: Avoider, other: Avoider, index: int) -> float:
    """Above 0 if it is held up by a body that will not move, or waits behind one who is.

    To give way to it would then be of no use. The value shrinks along a queue, so no ring keeps it up.
    """
    seen = other.presence
    way = unit(agent.intent.steer_target - agent.body.position) * agent.intent.walking
    bearing = dot(unit(seen.position - agent.body.position), way)
    if seen.mass == IMMOVABLE or is_opposed(agent.neighbours, index):
        is_quarry = norm(agent.destination.quarry - seen.position) < seen.radius
        is_held = bearing > tuning.BEARING and agent.intent.stuck_time > tuning.SQUEEZE_TIME
        return 1.0 * (is_held and not is_quarry)
    is_behind = bearing > 0 and dot(way, seen.direction) > tuning.ONCOMING
    return (other.signal.barred - tuning.BARRED_STEP) * is_behind


@subkernel
def outranks(other: Avoider, agent: Avoider) -> bool:
    """The lighter gives way, until one of them is blocked. Then, as between equals, priority decides."""
    mass = agent.traits.mass
    other_mass = other.traits.mass
    if mass == IMMOVABLE or other.signal.priority == NO_PRIORITY or other.signal.barred > 0:
        return False
    if not agent.intent.walking and _has_no_errand(other, agent):
        return False
    holds_ground = agent.intent.walking or mass >= HEAVY  # Nobody plans round a lighter one at rest.
    is_unequal = max(mass, other_mass) >= tuning.HEAVIER * min(mass, other_mass)
    if is_unequal and other.presence.walking and holds_ground:
        is_blocked = max(other.intent.stuck_time, agent.intent.stuck_time) > LONG_PATIENCE
        if other_mass == IMMOVABLE or not is_blocked:
            return bool(other_mass > mass)
    if other.signal.priority == agent.steering.priority:  # They are one convoy.
        return wedges(agent, other) and other.traits.number < agent.traits.number
    return bool(other.signal.priority > agent.steering.priority)


@subkernel
def outweighs(agent: Avoider, other: Avoider) -> bool:
    """By so much that it wades into the cluster that `other` is in, and does not stop at the rim."""
    return bool(agent.traits.mass > HEAVY * other.traits.mass)


@subkernel
def fills_goal_of(other: Avoider, agent: Avoider) -> bool:
    """Whether `other`, at rest, is on the goal of the walking `agent`, or in a cluster that covers it."""
    theirs = other.destination
    own = agent.destination
    end = agent.corridor.end
    state = other.intent.state
    is_waiting = state == Trip.RESTING and theirs.exists and not theirs.is_answered
    is_final = own.moving or (agent.corridor.final and own.is_answered)
    is_anywhere = theirs.moving and not own.moving  # A follower has no place of its own.
    if other.intent.walking or is_waiting or is_anywhere or not is_final:
        return False
    # Not where it has stepped aside to, nor where it was left when it could not get back.
    home = theirs.point if theirs.keeps_place or theirs.evictions else other.body.position
    radii = agent.traits.radius + other.traits.radius
    if outweighs(agent, other):
        return bool(norm(home - end) < other.traits.radius)
    if norm(home - end) < radii or state < Trip.ARRIVED or own.vacancy:
        return norm(home - end) < radii
    if own.moving and theirs.moving:
        return own.centre == theirs.centre and norm(home - own.centre) < remaining_of(agent)
    return norm(theirs.point - end) < radii + norm(home - theirs.point) / 2


@subkernel
def holds_goal_of(agent: Avoider, other: Avoider) -> bool:
    """Whether `agent` may keep the place that `other` walks to. In a range it can move up instead."""
    can_move_up = is_in_range(agent) or (agent.destination.satisfied and not agent.destination.is_in_motion)
    return bool(other.presence.walking and fills_goal_of(agent, other) and not can_move_up)


@subkernel
def shares_range(other: Avoider, agent: Avoider) -> bool:
    """Whether `other` has stopped for the same range, and `agent` has no long way round to that."""
    centre = agent.destination.centre
    if not agent.intent.has_range or other.intent.state != Trip.ARRIVED or other.destination.centre != centre:
        return False
    if other.destination.radius > agent.destination.radius and not would_do(agent, other.body.position):
        return False  # It has stopped at a wider one.
    wades_in = agent.destination.vacancy != 0 or outweighs(agent, other)
    return remaining_of(agent) < norm(centre - agent.body.position) and not wades_in


@subkernel
def _ends_before(other: Avoider, agent: Avoider, gap: float) -> bool:
    """Whether `other` will have stopped before it needs the place of `agent`."""
    beyond = agent.body.position - other.corridor.end
    radii = agent.traits.radius + other.traits.radius
    is_clear = norm(beyond) > radii - TOUCHING and dot(beyond, other.presence.direction) > 0
    return bool(remaining_of(other) < gap or (is_clear and remaining_of(other) < gap + radii))


@subkernel
def is_in_way_of(agent: Avoider, other: Avoider, gap: float, bearing: float, agreement: float) -> bool:
    """Whether `other` cannot get on unless `agent` moves. `bearing` is 1 if it heads straight at it."""
    seen = other.presence
    narrow = agent.boundary.narrow
    walking = agent.intent.walking
    is_in_open = not (narrow or seen.narrow)
    is_patient = other.intent.stuck_time < LONG_PATIENCE
    if walking and is_in_open:
        if agent.intent.headway < tuning.SWEPT and is_patient:
            return False
        if agent.intent.progress < tuning.HELD and agreement < tuning.AGAINST and bearing > tuning.BEARING:
            return True
        if other.intent.stuck_time < tuning.INSIST_TIME:  # Dodging may yet part them.
            return False
    if other.intent.progress >= STALLED and is_in_open:
        return False
    is_fresh = walking and not narrow and other.intent.stuck_time < tuning.STUCK_PATIENCE
    is_crossing = is_fresh and agreement > tuning.ONCOMING
    if not seen.gives_way and (is_crossing or (is_patient and _ends_before(other, agent, gap))):
        return False
    # One that has come to a dead stop may be wedged by those beside it, and not only by those ahead.
    wedging = tuning.WEDGING if walking else tuning.WEDGING_AT_REST
    least = tuning.DEAD_AHEAD if other.intent.progress >= STOPPED else wedging
    return bearing > least or wedges(agent, other)


@subkernel
def has_way(agent: Avoider, direction: Vector) -> bool:
    here = agent.body.position
    radius = agent.traits.clearance
    return can_pass(agent.profile.ground, here, here + direction * (2 * radius), radius / 2)


@subkernel
def way_aside(agent: Avoider, other: Presence, away: Vector) -> tuple[Vector, bool]:
    """Out of the other's way or, where there is no room, back before it. Also whether that is walled off."""
    boundary = agent.boundary
    walking = agent.intent.walking
    profile = agent.profile
    node = node_under(profile, agent.body.position)
    is_single_file = 4 * max(agent.traits.radius, other.radius) > 1
    if is_single_file and is_passage(profile.moves, node):
        onward = step_towards(agent, node, away)
        if onward:
            return unit(stand_at(profile, onward) - agent.body.position), False
    aside = other.direction * 1j
    keeps_right = walking and agent.intent.futile_time < tuning.INSIST_TIME  # That may lead across the other.
    side = 1.0 if dot(aside, away) >= tuning.OWN_SIDE * keeps_right else -1.0
    if agent.destination.evictions > 1:  # The natural side has not helped so far.
        side = 1.0 if agent.destination.evictions % 2 else -1.0
    flip = -1.0 if agent.steering.cornered > tuning.DEAD_END_TIME / 2 else 1.0  # Its first choice is blocked.
    way = away * (1.0 if boundary.narrow or walking else tuning.RESTING_RETREAT) + aside * side * flip
    back = away + other.direction - boundary.normal * dot(away + other.direction, boundary.normal)
    # A file of them backs out faster down the middle.
    if boundary.narrow and walking and norm(back) > tuning.LEAST_RETREAT:
        way = back
    way = along_wall(boundary, unit(way))
    if boundary.gap > tuning.BACK_TO_WALL:
        return way, False
    for turn in 1 + 0j, 1j * flip, -1j * flip:  # It may have backed into a bend.
        if has_way(agent, way * turn):
            return way * turn, False
    return way, True
