"""Stage: turn the news from orders and planning into what the mover is to do."""

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, norm, unit
from navdemo.crowd.agents.placing import is_put_elsewhere
from navdemo.crowd.agents.profile_data import dearest_from, has_gravity, to_ground
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following import tuning
from navdemo.crowd.following.corridor import SQUEEZE, remaining_of
from navdemo.crowd.following.links import is_on_link, leave_link
from navdemo.crowd.following.ranges import (
    centre_of_target,
    goes_straight,
    has_moved_on,
    has_range,
    is_in_range,
)
from navdemo.crowd.following.records import Conduct, Follower, Footing, Trip
from navdemo.crowd.following.waypoints import measure, steer_for
from navdemo.crowd.orders.records import Guidance
from navdemo.grid.speeds import speed_factor_at
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import can_pass


@subkernel
def speed_on_terrain(agent: Follower) -> float:
    """The most that it can go where it is."""
    node = cell_under(agent.profile.ground, agent.body.position)
    return agent.traits.speed * speed_factor_at(agent.profile.speeds, node)


@subkernel
def set_speed(agent: Follower) -> None:
    agent.intent.speed = speed_on_terrain(agent) * agent.target.pace


@subkernel
def wake(agent: Follower) -> None:
    agent.intent.awake = agent.intent.has_changed = True
    agent.intent.calm = min(agent.intent.calm, tuning.DOZE_TIME)


@subkernel
def _next_state(agent: Follower) -> int:
    """The transitions that planning causes. Those at the end of a corridor are in `advance.py`."""
    intent = agent.intent
    destination = agent.destination
    corridor = agent.corridor
    state = intent.state
    if agent.target.satisfied and not (agent.profile.must_finish_step and intent.routed):
        return Trip.ARRIVED.value
    if state == Trip.RETURNING:
        return Trip.RETURNING.value if destination.keeps_place or destination.vacancy else Trip.ARRIVED.value
    if state == Trip.ARRIVED and (destination.settled or not agent.target.moving):
        return Trip.ARRIVED.value
    if state == Trip.SHORT and not (corridor.laid or corridor.dropped):
        return Trip.SHORT.value
    return Trip.WALKING.value if intent.routed else Trip.RESTING.value


@subkernel
def _is_knocked_away(agent: Follower) -> bool:
    """Whether the game has undone its arrival. It sets out again, and reports nothing more."""
    has_arrived = agent.intent.state in (Trip.ARRIVED.value, Trip.RETURNING.value) and not agent.target.moving
    has_fallen = has_gravity(agent.profile) and agent.validity.void
    if not (has_arrived and (has_fallen or (agent.traits.is_placed and agent.profile.moves_bodies))):
        return False
    is_off = norm(agent.body.position - agent.destination.rest) > tuning.RETURN_DISTANCE
    return is_off and not is_in_range(agent)


@subkernel
def _take_up_target(agent: Follower, clock: float) -> None:
    intent = agent.intent
    destination = agent.destination
    target = agent.target
    if destination.target != target.serial:
        destination.target = target.serial
        destination.since = clock
        destination.evictions = 0
        destination.keeps_place = False
        intent.state = Trip.RESTING
        destination.settled = False
        destination.backs_off = False
        destination.vacancy = 0j
        intent.setback = intent.setback if target.is_tracking and intent.routed else min(intent.setback, 0.0)
        if not intent.routed:
            intent.stuck_time = intent.futile_time = 0.0
            intent.progress = intent.headway = 1.0
    has_failed = agent.corridor.dropped and not agent.path.last
    if has_failed and intent.state == Trip.RETURNING and destination.keeps_place:  # Its goal is built over.
        intent.state = Trip.RESTING
    destination.keeps_place &= not has_failed
    if has_failed or target.satisfied or target.motion_left:
        destination.vacancy = 0j
    if _is_knocked_away(agent):
        intent.state = Trip.RESTING
        intent.setback = intent.futile_time = 0.0
        destination.keeps_place = False
        destination.vacancy = 0j
    has_leader_stopped = destination.is_in_motion and not target.motion_left
    destination.settled &= not (has_leader_stopped and has_gravity(agent.profile))  # It may pass others now.
    destination.settled &= not (has_moved_on(agent) or agent.body.changed_cell)
    if target.satisfied and not destination.settled:
        destination.point = agent.body.position if target.relation == Relation.AWAY_FROM else target.point
        intent.stuck_time = intent.setback = intent.futile_time = 0.0


@subkernel
def _take_up_gaze(agent: Follower) -> None:
    """It keeps a gaze until it sets off, so that it turns back after making way."""
    intent = agent.intent
    if agent.traits.has_new_gaze:
        offset = to_ground(agent.profile, agent.settings.gaze) - agent.body.position
        intent.gaze = unit(offset) if norm(offset) > 1e-9 else intent.gaze
    has_set_off = intent.state == Trip.WALKING and intent.speed > 0 and remaining_of(agent) > 1e-9
    if has_set_off or (agent.body.driven and not agent.traits.has_new_gaze):
        intent.gaze = 0j
    if intent.conduct == Conduct.STEERED and agent.profile.tile_by_tile and not agent.body.velocity:
        intent.gaze = unit(agent.target.guide_point - agent.body.position)  # A wall leaves it no step.
    if agent.settings.look_rate:
        intent.gaze = 0j


@subkernel
def _run_on_of(agent: Follower) -> Vector:
    profile = agent.profile
    end = complex(agent.corridor.end)
    if (
        not (agent.traits.is_vehicle and agent.corridor.final)
        or agent.target.moving
        or agent.target.guidance == Guidance.ON_RAILS
    ):
        return 0j
    onward = agent.target.onward if agent.target.goes_on else to_ground(profile, agent.settings.onward)
    if not norm(onward - end) > 0:
        return 0j
    dearest = dearest_from(profile.ground.floor[cell_under(profile.ground, end)])
    return onward - end if can_pass(profile.ground, end, onward, agent.traits.clearance, dearest) else 0j


@subkernel
def _describe_target(agent: Follower) -> None:
    """In the terms that a mover knows."""
    destination = agent.destination
    target = agent.target
    destination.centre = centre_of_target(agent)
    destination.radius = target.radius
    is_after_it = Relation.NONE < target.relation <= Relation.ANY_OF and target.guidance <= Guidance.STRAIGHT
    destination.quarry = target.head_at if target.moving else destination.centre if is_after_it else NOWHERE
    destination.party = target.party
    destination.run_on = _run_on_of(agent)
    destination.exists = target.relation != Relation.NONE
    destination.is_answered = agent.path.target == target.serial
    destination.has_no_path = destination.is_answered and not agent.path.last
    destination.needs_sight = target.needs_sight
    destination.moving = target.moving
    destination.is_in_motion = target.motion_left > 0
    destination.is_tracking = target.is_tracking
    destination.satisfied = target.satisfied
    agent.intent.has_range = has_range(target)
    agent.intent.is_guided = target.guidance != Guidance.SEARCH
    agent.intent.conduct = max(target.guidance - Guidance.STRAIGHT.value, Conduct.FREE.value)


@subkernel
def _take_up_footing(agent: Follower) -> None:
    intent = agent.intent
    validity = agent.validity
    intent.escape = validity.escape
    intent.footing = (
        Footing.ESCAPING if validity.escape else Footing.HELD if validity.is_held else Footing.CLEAR
    )
    if validity.disturbed:
        intent.disturbed = True
        intent.calm = 0.0
    if agent.traits.is_placed:
        intent.on_segment = False
        intent.look_in = 0.0 if agent.profile.moves_bodies else intent.look_in


@subkernel
def _take_up_corridor(agent: Follower) -> None:
    intent = agent.intent
    corridor = agent.corridor
    was_walking = intent.walking
    to_go = norm(intent.steer_target - agent.body.position)
    unmeasured = norm(intent.steer_target - intent.measured_at) - to_go  # Ground gained on its old way.
    if corridor.laid:
        intent.passed = corridor.passed
        intent.corner = corridor.first
        intent.along = 0.0
        intent.on_segment = corridor.on_segment
        steer_for(agent, corridor.first)
    intent.routed = corridor.laid or (intent.routed and not corridor.dropped)
    intent.state = _next_state(agent)
    # A follower keeps its path for later.
    intent.routed &= intent.state != Trip.ARRIVED or agent.target.moving
    intent.walking = intent.routed and intent.state != Trip.ARRIVED
    intent.halted |= was_walking and not intent.walking
    is_on_its_way = intent.walking and intent.on_segment and intent.passed < intent.corner
    intent.squeezing = is_on_its_way and agent.profile.nodes[intent.passed].onward == SQUEEZE
    if goes_straight(agent) and intent.routed:
        ground = agent.profile.ground
        intent.steer_target = corridor.end
        intent.waypoint_to_corner = agent.target.beyond
        intent.on_segment = False
        intent.path_cost = ground.floor[cell_under(ground, corridor.end)]
    if intent.routed:
        measure(agent)
    if corridor.laid:  # One that gets a new path in every frame is not stuck.
        intent.gain *= was_walking
        is_own_gain = was_walking and not is_put_elsewhere(agent)
        intent.least_remaining = remaining_of(agent) + intent.gain + unmeasured * is_own_gain
        intent.measured_at = agent.body.position


@kernel
def take_up(agents: Agents[Follower], slots: Ints, clock: float, frame: int) -> None:
    for slot in slots:
        agent = agents[slot]
        intent = agent.intent
        corridor = agent.corridor
        was_walking = intent.walking
        # A walker with a new target goes on as it was until it has a new corridor.
        has_news = agent.destination.target != agent.target.serial and not was_walking
        has_news |= corridor.laid or agent.traits.has_new_traits
        # A save may put a newcomer on one.
        if agent.traits.is_placed and is_on_link(agent) and intent.planned_in:
            leave_link(agent.crossing)
        intent.planned_in = frame
        intent.lost = False
        _take_up_target(agent, clock)
        _describe_target(agent)
        _take_up_footing(agent)
        set_speed(agent)
        _take_up_corridor(agent)
        _take_up_gaze(agent)
        is_restless = agent.target.moving or intent.conduct != Conduct.FREE or agent.settings.look_rate > 0
        is_restless |= agent.target.is_tracking
        agent.visit.is_due = agent.validity.has_news or is_restless or intent.lost or corridor.dropped
        agent.visit.is_timed = agent.target.rests and not agent.target.is_frozen
        if has_news or intent.walking != was_walking or agent.validity.disturbed:
            wake(agent)
