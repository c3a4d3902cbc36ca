"""Where each agent would end this step if it touched nobody. Left alone, it walks its segments."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.edits import is_dearer_near
from navdemo.crowd.agents.profile_data import is_fitted, stand_at
from navdemo.crowd.following.corridor import (
    CLOSED,
    LINK,
    SQUEEZE,
    WALK,
    covers_steer_target,
    is_unchecked,
    makes_for_link,
    point_of,
    way_between,
)
from navdemo.crowd.following.links import enter, glide, has_permit, is_on_link, leave_queue, may_enter
from navdemo.crowd.following.records import Conduct, Footing
from navdemo.crowd.following.tuning import ON_POINT, STALLED, STOPPED
from navdemo.crowd.following.zones import has_changed_zones, share_before_second_change
from navdemo.crowd.movers.walking import tuning
from navdemo.crowd.movers.walking.records import Avoidance, Room, Walking
from navdemo.crowd.movers.walking.vehicle import (
    STRAIGHT,
    cornering_speed,
    has_room_to_brake,
    heading_for,
    next_speed,
    sees_on,
    speed_limit,
    swings_out_of_sight,
)
from navdemo.grid.walls.slide import off_edge, slide
from navdemo.grid.walls.slip import slip, stop_short
from navdemo.grid.walls.sweep import PLAY, can_pass, crosses_edge, in_wall, may_cross_edge


@subkernel
def _stride(agent: Walking, avoidance: Avoidance, point: Vector, distance: float, is_clear: bool) -> float:
    """Walk towards `point`. Returns what is left of `distance` on getting there, or else -1."""
    predicted = agent.predicted
    offset = point - predicted.position
    stride = min(norm(offset), distance)
    if len(agent.profile.zones):
        stride *= share_before_second_change(agent, predicted.position, unit(offset) * stride)
    if norm(offset) > 1e-12:
        predicted.velocity = unit(offset) * agent.intent.speed
        step = unit(offset) * stride
        predicted.position = (
            predicted.position + step if is_clear else slid(agent, avoidance.room, predicted.position, step)
        )
    if dot(point - predicted.position, point - predicted.position) > 1e-18:
        return -1.0
    predicted.position = point
    return distance - stride


@subkernel
def _way_on(agent: Walking, index: int) -> int:
    """From a node of its path to the next, on the map as it is now."""
    nodes = agent.profile.nodes
    return way_between(agent.profile.moves, nodes[index].node, nodes[index + 1].node)


@subkernel
def _cross(agent: Walking, avoidance: Avoidance, exit_index: int, time: float) -> float:
    """Go on along its link. Returns the time that is left to walk on from the exit, or -1."""
    predicted = agent.predicted
    left = glide(agent, time)
    predicted.jumped = True
    predicted.velocity = predicted.velocity if left >= 0 else 0j
    if left >= 0 and avoidance.landing:  # It has passed the exit, if it knows a corner beyond.
        predicted.position = predicted.start = predicted.position + avoidance.landing
        predicted.reached = exit_index if 0 < exit_index < agent.corridor.smoothed else predicted.reached
        predicted.on_segment = False
        return -1.0
    return left


@subroutine
def _walk(agent: Walking, avoidance: Avoidance, distance: float) -> None:
    """Go along the corridor, carrying what is left of `distance` round each corner."""
    profile = agent.profile
    predicted = agent.predicted
    corridor = agent.corridor
    waypoint = agent.intent.waypoint
    corner = agent.intent.corner
    point = agent.intent.steer_target
    while True:
        is_clear = predicted.on_segment
        if is_clear and is_unchecked(agent, predicted.position, distance):
            is_clear = predicted.squeezing and _way_on(agent, corner - 1) < CLOSED
        distance = _stride(agent, avoidance, point, distance, is_clear)
        if distance < 0 or agent.intent.detour_left or waypoint == corridor.smoothed < corridor.last:
            return
        way = (
            _way_on(agent, waypoint)
            if waypoint == corner and profile.nodes[waypoint].onward == LINK
            else WALK
        )
        is_link = way == LINK
        # Under the game's physics a step is only a forecast, and nothing final may rest on it.
        is_forecast = not profile.moves_bodies and norm(point - predicted.start) > ON_POINT
        is_forecast = is_forecast and not (
            is_link and waypoint == agent.intent.waypoint and covers_steer_target(agent)
        )
        if way >= CLOSED or (is_forecast and (is_link or waypoint == corridor.last)):
            return
        if (
            is_fitted(profile)
            and not profile.moves_bodies
            and norm(point - predicted.start) > PLAY
            and waypoint < corridor.last
            and not is_link
        ):
            return  # Physics would cut the corner, and there is no room for that.
        if is_link and not (
            has_permit(agent, profile.nodes[waypoint].node, profile.nodes[waypoint + 1].node)
            and may_enter(agent, predicted.position)
            and not math.isnan(avoidance.landing.real)
        ):
            predicted.velocity = 0j
            return
        if profile.tile_by_tile and waypoint < corridor.last and has_changed_zones(agent, predicted.position):
            return  # It would finish its next step too, if a handler stopped it.
        predicted.reached = waypoint
        if waypoint == corridor.last:
            predicted.time_left = distance / agent.intent.speed
            return
        if waypoint == corner:
            predicted.on_segment = profile.segment_nodes[corner] > 1 or _way_on(agent, corner) < CLOSED
            predicted.squeezing = predicted.on_segment and profile.nodes[corner].onward == SQUEEZE
            corner += profile.segment_nodes[corner]
            waypoint = corner
        else:
            waypoint += 1
        point = point_of(agent, waypoint)
        if is_link:
            enter(agent, profile.nodes[waypoint - 1].node, profile.nodes[waypoint].node, predicted.position)
            predicted.position = predicted.start = point
            distance = (
                _cross(agent, avoidance, waypoint, distance * profile.moves_bodies / agent.intent.speed)
                * agent.intent.speed
            )
            if distance < 0:
                return


@subkernel
def _desired_way(
    agent: Walking, avoidance: Avoidance, heading: Vector, dt: float
) -> tuple[Vector, float, bool]:
    """The way and speed that a vehicle would like, and whether it must stop at its next point."""
    intent = agent.intent
    offset = intent.steer_target - agent.predicted.position
    limit, must_stop = speed_limit(agent, dt) if intent.walking else (math.inf, False)
    if intent.walking and norm(offset) <= tuning.DOCKING:  # From so near, the way to it swings wildly.
        return heading, min(limit, intent.speed, max(dot(offset, heading), 0.0) / dt), must_stop
    if avoidance.swerves and not intent.squeezing:
        speed = norm(avoidance.velocity)
        limit = math.inf if avoidance.gives_way else limit
        is_idling = speed < STOPPED * intent.speed  # Held up, it faces the way that it means to go.
        way = complex(avoidance.direction if is_idling else avoidance.velocity)
        return unit(way) if way else heading, min(speed, limit), must_stop
    return (unit(offset), min(intent.speed, limit), must_stop) if intent.walking else (heading, 0.0, False)


@subkernel
def _along_wall(agent: Walking, way: Vector, speed: float) -> tuple[Vector, float]:
    """One that is steered at a slant to a wall turns along it. Driving on into it would cost its speed."""
    here = agent.predicted.position
    end = slide(agent.profile.ground, here, way * tuning.FEELER, agent.traits.clearance)
    along = (end - here) * (1 / tuning.FEELER)
    return (unit(along), speed * min(norm(along), 1.0)) if norm(along) > tuning.SLANT else (way, speed)


@subroutine
def _drive(agent: Walking, avoidance: Avoidance, dt: float) -> None:
    """A vehicle's step. It keeps to no line exactly, so it slides along walls and looks for its way."""
    profile = agent.profile
    traits = agent.traits
    predicted = agent.predicted
    intent = agent.intent
    here = predicted.position
    before = unit(agent.body.heading)
    speed = max(dot(agent.body.velocity, before), 0.0)
    distance = norm(intent.steer_target - here)
    way, wanted, must_stop = _desired_way(agent, avoidance, before, dt)
    if intent.conduct == Conduct.STEERED and intent.walking:
        way, wanted = _along_wall(agent, way, wanted)
    docks = profile.moves_bodies or not sees_on(agent, here)
    is_on_point = distance <= (tuning.DOCKING if docks else ON_POINT)
    takes_link = covers_steer_target(agent) and makes_for_link(agent)
    if must_stop and ((is_on_point and speed <= traits.acceleration * dt) or takes_link):
        _walk(agent, avoidance, distance + 1e-12)
        predicted.velocity = 0j
        predicted.position = predicted.position if docks or predicted.jumped else here
        return
    # It stops before it turns.
    keeps_to_line = intent.squeezing or profile.tile_by_tile or intent.conduct == Conduct.ON_RAILS
    is_off_line = keeps_to_line and speed > 0 and norm(way - before) > STRAIGHT
    heading = before if is_off_line else heading_for(agent, before, speed, way, dt)
    bend = norm(way - heading)
    wanted = min(wanted, cornering_speed(traits, bend, distance if intent.walking else math.inf))
    is_at_brink = (
        wanted > 0 and bend > tuning.SLIGHT_BEND and not has_room_to_brake(agent, heading, speed, 0.0)
    )
    if wanted > 0 and bend > STRAIGHT and not avoidance.swerves:
        is_at_brink |= swings_out_of_sight(agent, heading, next_speed(traits, speed, wanted, 0.0, dt), dt)
    wanted = 0.0 if is_at_brink or (keeps_to_line and bend > STRAIGHT) else wanted
    speed = next_speed(traits, speed, wanted, norm(heading - before), dt)
    predicted.velocity = heading * speed
    step = heading * (speed * dt)
    predicted.heading = heading if speed or intent.walking or avoidance.gives_way else 0j
    predicted.on_segment = predicted.squeezing = intent.squeezing and (speed == 0 or bend <= STRAIGHT)
    predicted.position = (
        here + step if predicted.squeezing or not speed else slid(agent, avoidance.room, here, step)
    )
    if falls_unbidden(agent, here, predicted.position):
        predicted.position = here
        predicted.velocity = 0j
    rolls_on = agent.destination.run_on != 0 and intent.steer_target == agent.corridor.end
    has_next = intent.waypoint < agent.corridor.smoothed or (
        rolls_on and intent.waypoint == agent.corridor.last
    )
    is_passing = intent.walking and has_next and not (must_stop or intent.detour_left)
    if is_passing and norm(intent.steer_target - predicted.position) <= tuning.PASSING + 1e-6:
        predicted.reached = intent.waypoint if sees_on(agent, predicted.position) else 0


@subkernel
def integrate(agent: Walking, avoidance: Avoidance, dt: float) -> None:
    profile = agent.profile
    predicted = agent.predicted
    intent = agent.intent
    last = agent.corridor.last
    predicted.position = predicted.start = agent.body.position
    predicted.velocity = 0j
    predicted.heading = 0j
    predicted.reached = 0
    predicted.time_left = 0.0
    predicted.swerves = predicted.jumped = predicted.escaped = False
    predicted.on_segment = intent.on_segment
    predicted.squeezing = intent.squeezing
    distance = intent.speed * dt
    leave_queue(agent)
    if is_on_link(agent):
        is_on_exit = intent.walking and intent.steer_target == predicted.position
        time = _cross(agent, avoidance, intent.waypoint if is_on_exit else 0, dt * (distance > 0))
        if time < 0 or agent.traits.is_vehicle or not profile.moves_bodies:
            return
        distance = intent.speed * time
    if distance == 0:
        predicted.reached = last if intent.waypoint == last and intent.to_corner == 0 else 0
        if intent.disturbed and agent.traits.is_paused and is_fitted(profile):  # A shape may be shoving it.
            predicted.position = slide(profile.ground, predicted.position, 0j, agent.traits.clearance)
        return
    destination = agent.destination
    if (
        intent.corner == last
        and destination.moving
        and destination.radius > 0
        and not destination.is_in_motion
    ):
        # Stop just inside the range of a leader that stands.
        excess = norm(destination.centre - agent.body.position) - destination.radius
        distance = min(distance, excess + 1e-6) if excess > 0 else distance
    if intent.footing == Footing.ESCAPING:
        distance = _stride(agent, avoidance, stand_at(profile, intent.escape), distance, True)
        predicted.escaped = distance >= 0
        if distance < 0 and is_fitted(profile):  # It is out as soon as it has room.
            predicted.escaped = can_pass(
                profile.ground, predicted.position, predicted.position, agent.traits.clearance
            )
            predicted.on_segment &= not predicted.escaped
        if agent.traits.is_vehicle:  # It is lifted out, as if pushed.
            predicted.velocity = 0j
        if distance < 0 or agent.traits.is_vehicle:
            return
    if intent.disturbed and not intent.squeezing and not in_wall(profile.ground, predicted.position):
        here = off_edge(profile.ground, predicted.position)
        predicted.position = slide(profile.ground, here, 0j, agent.traits.clearance)
    if agent.traits.is_vehicle:
        _drive(agent, avoidance, dt)
        return
    swerves = avoidance.swerves and not intent.squeezing
    if swerves and intent.walking:
        is_near = norm(intent.steer_target - predicted.position) <= distance and not intent.detour_left
        swerves = avoidance.gives_way or not (
            is_near or (intent.waypoint != last and covers_steer_target(agent))
        )
    if swerves:
        predicted.swerves = True
        predicted.on_segment = False
    elif intent.walking:
        if intent.progress < STALLED and covers_steer_target(agent) and makes_for_link(agent):
            distance = max(distance, intent.to_corner)
        _walk(agent, avoidance, distance)


@subkernel
def is_in_room(agent: Walking, room: Room, point: Vector, by: Vector) -> bool:
    """Whether a step is known to meet no wall."""
    profile = agent.profile
    start = point - room.centre
    is_inside = (max(dot(start, start), dot(start + by, start + by)) < room.radius**2) & (room.radius > 0)
    is_inside &= not may_cross_edge(profile.ground, point, point + by)  # From above, a ledge is no room.
    return is_inside and not is_dearer_near(profile.increases, profile.ground.plane, point, room.version)


@subkernel
def slid(agent: Walking, room: Room, point: Vector, by: Vector) -> Vector:
    """Where walls let a step end. It does not read the map where `room` shows that none is near."""
    if is_in_room(agent, room, point, by):
        return point + by
    if agent.intent.conduct == Conduct.STEERED:
        return slip(agent.profile.ground, point, by, agent.traits.clearance)
    if agent.intent.conduct == Conduct.ON_RAILS:
        return stop_short(agent.profile.ground, point, by, agent.traits.clearance)
    return slide(agent.profile.ground, point, by, agent.traits.clearance)


@subkernel
def falls_unbidden(agent: Walking, start: Vector, end: Vector) -> bool:
    """Whether a step takes it over a ledge that is not on its way."""
    ground = agent.profile.ground
    if not (may_cross_edge(ground, start, end) and crosses_edge(ground, end, start)):
        return False
    return not (agent.intent.walking and crosses_edge(ground, agent.intent.steer_target, start))
