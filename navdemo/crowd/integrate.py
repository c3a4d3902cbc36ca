"""Stage: where each agent would end this step if it touched nobody. Left alone, it walks its segments."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import corridor, transit, tuning, vehicle
from navdemo.crowd.arrays import Agent
from navdemo.crowd.corridor import CLOSED, LINK, SQUEEZE, WALK, point_of, remaining_of, way_between
from navdemo.crowd.locate import slid
from navdemo.crowd.profile_data import stand_at
from navdemo.crowd.validate import is_unchecked
from navdemo.crowd.vectors import Vector, dot, span, unit
from navdemo.crowd.walls import in_wall, off_edge, slide
from navdemo.crowd.zones import has_changed_zones, share_before_second_change


@subkernel
def _stride(agent: Agent, point: Vector, distance: float, is_clear: bool) -> float:
    """Walk towards `point`. Returns what is left of `distance` on getting there, or else -1."""
    predicted, offset = agent.predicted, point - agent.predicted.position
    stride = min(span(offset), distance)
    if len(agent.profile.zones):
        stride *= share_before_second_change(agent, predicted.position, unit(offset) * stride)
    if span(offset) > 1e-12:
        predicted.velocity, step = unit(offset) * agent.move.speed, unit(offset) * stride
        predicted.position = predicted.position + step if is_clear else slid(agent, predicted.position, step)
    if dot(point - predicted.position, point - predicted.position) > 1e-18:
        return -1.0
    predicted.position = point
    return distance - stride


@subkernel
def _way_on(agent: Agent, index: int) -> int:
    """From a node of its path to the next, on the map as it is now."""
    nodes = agent.profile.nodes
    return way_between(agent.profile.moves, nodes[index].node, nodes[index + 1].node)


@subkernel
def _cross(agent: Agent, exit_index: int, time: float) -> float:
    """Go on along its link. Returns the time that is left to walk on from the exit, or -1."""
    predicted, left = agent.predicted, transit.glide(agent, time)
    predicted.jumped, predicted.velocity = True, predicted.velocity if left >= 0 else 0j
    if left >= 0 and agent.steering.landing:  # It has passed the exit, if it knows a corner beyond.
        predicted.position = predicted.start = predicted.position + agent.steering.landing
        predicted.reached = exit_index if 0 < exit_index < agent.corners.smoothed else predicted.reached
        predicted.on_segment = False
        return -1.0
    return left


@subroutine
def _walk(agent: Agent, distance: float) -> None:
    """Go along the corridor, carrying what is left of `distance` round each corner."""
    profile, predicted, corners = agent.profile, agent.predicted, agent.corners
    via, aim, point = agent.move.via, agent.move.aim, agent.move.steer_target
    while True:
        is_clear = predicted.on_segment
        if is_clear and is_unchecked(agent, predicted.position, distance):
            is_clear = predicted.squeezing and _way_on(agent, aim - 1) < CLOSED
        distance = _stride(agent, point, distance, is_clear)
        if distance < 0 or agent.move.detour_left or via == corners.smoothed < corners.last:
            return
        way = _way_on(agent, via) if via == aim and profile.nodes[via].onward == LINK else WALK
        is_link = way == LINK
        # Under the game's physics a step is only a forecast, and nothing final may rest on it.
        is_forecast = not profile.moves_bodies and span(point - predicted.start) > tuning.ON_POINT
        is_forecast = is_forecast and not (is_link and via == agent.move.via and covers_steer_target(agent))
        if way >= CLOSED or (is_forecast and (is_link or via == corners.last)):
            return
        if is_link and not transit.may_enter(agent, profile.nodes[via].node, profile.nodes[via + 1].node):
            predicted.velocity = 0j
            return
        if profile.tile_by_tile and via < corners.last and has_changed_zones(agent):
            return  # It would finish its next step too, if a handler stopped it.
        predicted.reached = via
        if via == corners.last:
            return
        if via == aim:
            predicted.on_segment = profile.leaps[aim] > 1 or _way_on(agent, aim) < CLOSED
            predicted.squeezing = predicted.on_segment and profile.nodes[aim].onward == SQUEEZE
        via, aim = (aim + profile.leaps[aim], aim + profile.leaps[aim]) if via == aim else (via + 1, aim)
        point = point_of(agent, via)
        if is_link:
            transit.enter(agent, profile.nodes[via - 1].node, profile.nodes[via].node, predicted.position)
            predicted.position = predicted.start = point
            distance = (
                _cross(agent, via, distance * profile.moves_bodies / agent.move.speed) * agent.move.speed
            )
            if distance < 0:
                return


@subkernel
def covers_steer_target(agent: Agent) -> bool:
    """In a press nobody gets to stand exactly on a link or a goal, so covering it has to do."""
    move = agent.move
    if not agent.neighbours.jostled or span(move.steer_target - agent.body.position) > agent.params.radius:
        return False
    is_walk = move.aim < agent.corners.last and agent.profile.nodes[move.aim].onward == WALK
    return bool(move.via == move.aim and not (is_walk or move.detour_left))


@subkernel
def _wish_of(agent: Agent, heading: Vector, dt: float) -> tuple[Vector, float, bool]:
    """The way and speed that a vehicle would like, and whether it must stop at its next point."""
    move, offset = agent.move, agent.move.steer_target - agent.predicted.position
    limit, must_stop = vehicle.speed_limit(agent, dt) if move.walking else (math.inf, False)
    if move.walking and span(offset) <= tuning.DOCKING:  # From so near, the way to it swings wildly.
        return heading, min(limit, move.speed, max(dot(offset, heading), 0.0) / dt), must_stop
    if agent.profile.avoidance and agent.chosen.swerves and not move.squeezing:
        speed, limit = span(agent.chosen.velocity), math.inf if agent.steering.yielding else limit
        is_idling = speed < tuning.STOPPED * move.speed  # Held up, it faces the way that it means to go.
        way = complex(agent.steering.direction if is_idling else agent.chosen.velocity)
        return unit(way) if way else heading, min(speed, limit), must_stop
    return (unit(offset), min(move.speed, limit), must_stop) if move.walking else (heading, 0.0, False)


@subroutine
def _drive(agent: Agent, dt: float) -> None:
    """A vehicle's step. It keeps to no line exactly, so it slides along walls and looks for its way."""
    profile, params, predicted, move = agent.profile, agent.params, agent.predicted, agent.move
    here, before = predicted.position, unit(agent.body.heading)
    speed, distance = max(dot(agent.body.velocity, before), 0.0), span(move.steer_target - here)
    way, wanted, must_stop = _wish_of(agent, before, dt)
    is_on_point = distance <= (tuning.DOCKING if profile.moves_bodies else tuning.ON_POINT)
    takes_link = covers_steer_target(agent) and corridor.makes_for_link(agent)
    if must_stop and ((is_on_point and speed <= params.acceleration * dt) or takes_link):
        _walk(agent, distance + 1e-12)
        predicted.velocity = 0j
        predicted.position = predicted.position if profile.moves_bodies or predicted.jumped else here
        return
    keeps_to_line = move.squeezing or profile.tile_by_tile  # It stops before it turns.
    is_off_line = keeps_to_line and speed > 0 and span(way - before) > vehicle.STRAIGHT
    heading = before if is_off_line else vehicle.turned_at_speed(params, before, speed, way, dt)
    bend = span(way - heading)
    wanted = min(wanted, vehicle.cornering_speed(params, bend, distance if move.walking else math.inf))
    wanted = 0.0 if keeps_to_line and bend > vehicle.STRAIGHT else wanted
    speed = vehicle.next_speed(params, speed, wanted, span(heading - before), dt)
    predicted.velocity, step = heading * speed, heading * (speed * dt)
    predicted.heading = heading if speed or move.walking or agent.steering.yielding else 0j
    predicted.on_segment = predicted.squeezing = move.squeezing and (speed == 0 or bend <= vehicle.STRAIGHT)
    predicted.position = here + step if predicted.squeezing or not speed else slid(agent, here, step)
    has_next = move.walking and not (must_stop or move.detour_left) and move.via < agent.corners.smoothed
    if has_next and span(move.steer_target - predicted.position) <= tuning.PASSING + 1e-6:
        predicted.reached = move.via


@subkernel
def integrate(agent: Agent, dt: float) -> None:
    profile, predicted, move, last = agent.profile, agent.predicted, agent.move, agent.corners.last
    predicted.position = predicted.start = agent.body.position
    predicted.velocity, predicted.heading, predicted.reached = 0j, 0j, 0
    predicted.swerves = predicted.jumped = predicted.escaped = False
    predicted.on_segment, predicted.squeezing = move.on_segment, move.squeezing
    distance = move.speed * dt
    transit.stop_waiting(agent)
    if transit.is_on_link(agent):
        is_on_exit = move.walking and move.steer_target == predicted.position
        time = _cross(agent, move.via if is_on_exit else 0, dt * (distance > 0))
        if time < 0 or agent.move.is_vehicle or profile.avoidance or not profile.moves_bodies:
            return
        distance = move.speed * time
    if distance == 0:
        predicted.reached = last if move.via == last and move.to_aim == 0 else 0
        return
    if move.aim == last and agent.target.moving and agent.target.radius > 0 and not agent.target.motion_left:
        # Stop just inside the range of a leader that stands.
        excess = span(agent.target.point - agent.body.position) - agent.target.radius
        distance = min(distance, excess + 1e-6) if excess > 0 else distance
    if move.escape:
        distance = _stride(agent, stand_at(profile, move.escape), distance, True)
        predicted.escaped = distance >= 0
        if agent.move.is_vehicle:  # It is lifted out, as if pushed.
            predicted.velocity = 0j
        if not predicted.escaped or agent.move.is_vehicle:
            return
    if move.disturbed and not move.squeezing and not in_wall(profile.ground, predicted.position):
        here = off_edge(profile.ground, predicted.position)
        predicted.position = slide(profile.ground, here, 0j, agent.params.clearance)
    if agent.move.is_vehicle:
        _drive(agent, dt)
        return
    swerves = profile.avoidance and agent.chosen.swerves and not move.squeezing
    if swerves and move.walking:
        swerves = remaining_of(agent) > distance if move.via == last else not covers_steer_target(agent)
    if swerves:
        predicted.velocity, predicted.swerves, predicted.on_segment = agent.chosen.velocity, True, False
    elif move.walking:
        if move.progress < tuning.STALLED and covers_steer_target(agent) and corridor.makes_for_link(agent):
            distance = max(distance, move.to_aim)
        _walk(agent, distance)
