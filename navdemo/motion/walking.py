"""Moving each agent along its route, or where avoidance has sent it, and saying how it went."""

import math

from navdemo._kernel import Ints, Record, kernel, subkernel, subroutine
from navdemo.grid.plane import node_at, world_of
from navdemo.grid.sight import ANY_COST
from navdemo.motion import rows
from navdemo.motion.delivery import FOUND
from navdemo.motion.route import (
    JUMP,
    SQUEEZE,
    WALK,
    Track,
    drop_route,
    furthest_in_sight,
    measure_remaining,
    nearest_step,
    point_of,
    smooth_leg,
    span,
    stand_at,
    steer_via,
)
from navdemo.motion.rows import Rows
from navdemo.motion.walls import in_wall, slide

BLOCKED_AFTER = 2.0  # Seconds without progress.
_LOOK_EVERY = 0.25  # Seconds between an off-route agent's checks of what it can see.
_CORNER = 1.5  # Tiles from a waypoint within which an off-route agent looks round it.
_SQUINT = 0.6  # The share of its clearance that must fit along a line of sight; sliding finds the rest.
_BACKTRACK = 8  # Steps behind its last waypoint at which a pushed agent can still pick its route up.
_THERE = 0.1  # Tiles from a point at which a body that the game's physics moves counts as on it.
_FOLLOW_MARGIN = 1e-6  # Tiles. A follower stops this far inside its range.


@subroutine
def _next_waypoint(track: Track, agent: Record) -> int:
    if agent.smoothed == agent.aim:
        smooth_leg(track, agent)
    return int(agent.aim + track.steps[agent.aim].leap)


@subkernel
def _pass_waypoint(track: Track, agent: Record, waypoint: int) -> None:
    if track.steps[agent.aim].onward != JUMP:
        x, y = point_of(track, agent, agent.aim)
        next_x, next_y = point_of(track, agent, waypoint)
        agent.beyond -= span(next_x - x, next_y - y)
    agent.passed, agent.aim = agent.aim, waypoint


@subroutine
def _look_ahead(track: Track, agent: Record) -> None:
    """Off its leg, an agent makes for the latest step that it can see. If it sees none it asks again."""
    agent.look_in = _LOOK_EVERY
    steps, floor, x, y = track.steps, track.ground.floor, agent.x, agent.y
    radius, horizon = agent.clearance * _SQUINT, agent.aim
    near = span(agent.aim_x - x, agent.aim_y - y) < _CORNER + agent.radius
    if agent.via == agent.aim < agent.last and steps[agent.aim].onward == WALK and (near or agent.jostled):
        horizon = _next_waypoint(track, agent)
    dearest = max(floor[node_at(track.ground.plane, x, y)], floor[steps[agent.via].node])
    dearest = min(max(dearest, floor[steps[min(agent.via + 1, horizon)].node]), ANY_COST)
    via = furthest_in_sight(track, agent, x, y, agent.via, horizon, radius, dearest)
    if via == agent.via and furthest_in_sight(track, agent, x, y, via - 1, via, radius, ANY_COST) < via:
        first = agent.passed + (steps[agent.passed].onward != WALK and agent.passed < agent.aim)
        while first > max(agent.block, agent.passed - _BACKTRACK) and steps[first - 1].onward == WALK:
            first -= 1
        via = nearest_step(track, agent, min(first, agent.via), agent.via)
        if via < 0:
            agent.wants_route, agent.urgency = True, 0
            return
        via = furthest_in_sight(track, agent, x, y, via, agent.via, radius, ANY_COST)
        agent.passed = min(agent.passed, via)
    if via > agent.aim:
        _pass_waypoint(track, agent, horizon)
    steer_via(track, agent, via)


@subkernel
def _finish(agent: Record, on_end: bool) -> None:
    """The route is over: the agent is on its end, or as near as others let it come."""
    final = agent.final or not on_end
    drop_route(agent)
    agent.vx = agent.vy = agent.held = agent.veer = agent.think_in = 0.0
    agent.yielding = agent.drive_x = agent.drive_y = 0.0
    agent.settles = False
    if not final:
        agent.wants_route = agent.status == rows.WAITING or agent.wants_route
        return
    agent.deferred = False
    agent.wants_route, agent.spot_x, agent.spot_y = False, agent.x, agent.y
    if agent.outcome != FOUND:
        agent.status, agent.remaining = rows.STOPPED_SHORT, 0.0
        if not agent.told_failure:
            agent.event, agent.told_failure = rows.FAILURE, True
    elif agent.order == rows.FOLLOW:
        if not on_end:
            agent.asked_x, agent.asked_y = agent.goal_x, agent.goal_y
        if span(agent.goal_x - agent.asked_x, agent.goal_y - agent.asked_y) < _THERE:
            agent.status, agent.remaining, agent.settled = rows.ARRIVED, 0.0, True
    else:
        agent.status, agent.remaining = rows.ARRIVED, 0.0
        agent.owns_goal = on_end and agent.order != rows.FLEE and agent.reach == 0
        if not agent.told_arrival:
            agent.event, agent.told_arrival = rows.ARRIVAL, True


@subkernel
def _face(agent: Record, x: float, y: float, speed: float) -> None:
    """Walk along the unit vector (x, y)."""
    agent.vx, agent.vy, agent.heading_x, agent.heading_y = x * speed, y * speed, x, y


@subkernel
def _is_really_at_aim(track: Track, agent: Record) -> bool:
    """Under the game's physics a step is only a forecast, and nothing final may rest on it."""
    return track.moves_bodies or span(agent.aim_x - agent.from_x, agent.aim_y - agent.from_y) <= _THERE


@subkernel
def _turn_at_aim(track: Track, agent: Record) -> bool:
    """Take up the next leg from the step that the agent has reached. Returns whether it walks on."""
    if agent.via < agent.aim:
        steer_via(track, agent, agent.via + 1)
        agent.look_in = 0.0
        return True
    onward = track.steps[agent.aim].onward
    if (agent.aim == agent.last or onward == JUMP) and not _is_really_at_aim(track, agent):
        return False
    if agent.aim == agent.last:
        _finish(agent, True)
        return False
    _pass_waypoint(track, agent, _next_waypoint(track, agent))
    steer_via(track, agent, agent.aim)
    agent.on_leg, agent.think_in = True, 0.0
    if onward == JUMP:
        agent.x = agent.from_x = agent.aim_x
        agent.y = agent.from_y = agent.aim_y
        agent.jumped, agent.room = True, 0.0
    return track.moves_bodies or not agent.jumped


@subkernel
def _walk(track: Track, agent: Record, distance: float) -> None:
    """Go `distance` along the route, carrying what is left of it round each corner."""
    while True:
        agent.room *= not agent.on_leg
        to_x, to_y = agent.aim_x - agent.x, agent.aim_y - agent.y
        length = span(to_x, to_y)
        stride = min(length, distance)
        if length > 1e-12:
            _face(agent, to_x / length, to_y / length, agent.speed)
            if agent.on_leg:
                agent.x, agent.y = agent.x + to_x * stride / length, agent.y + to_y * stride / length
            else:
                slide(track.ground, agent, to_x * stride / length, to_y * stride / length)
        if span(agent.aim_x - agent.x, agent.aim_y - agent.y) > 1e-9:
            return
        agent.x, agent.y, distance = agent.aim_x, agent.aim_y, distance - stride
        if not _turn_at_aim(track, agent):
            return


@subkernel
def _leave_wall(track: Track, agent: Record, distance: float) -> float:
    """Walk straight out. Returns what is left of `distance`."""
    x, y = stand_at(track, agent.escape)
    length = span(x - agent.x, y - agent.y)
    if length > 0:
        _face(agent, (x - agent.x) / length, (y - agent.y) / length, agent.speed)
    if length > distance:
        agent.x, agent.y = (
            agent.x + (x - agent.x) * distance / length,
            agent.y + (y - agent.y) * distance / length,
        )
        return 0.0
    agent.x, agent.y, agent.escape = x, y, 0
    return distance - length


@subkernel
def is_squeezing(track: Track, agent: Record) -> bool:
    return bool(
        agent.walking
        and agent.on_leg
        and track.steps[agent.passed].onward == SQUEEZE
        and agent.passed < agent.aim
    )


@subkernel
def _swerve(track: Track, agent: Record, dt: float) -> None:
    agent.vx, agent.vy, agent.on_leg = agent.next_vx, agent.next_vy, False
    # Its neighbours were only looked at so far ahead, however long the frame was.
    share = min(dt, 1 / (span(agent.vx, agent.vy) + 1e-9))
    agent.shove_x, agent.shove_y = agent.vx * share, agent.vy * share


@subkernel
def _stride_of(agent: Record, dt: float) -> float:
    distance = agent.speed * dt
    if agent.order == rows.FOLLOW and agent.reach > 0 and agent.status != rows.ARRIVED:
        excess = span(agent.goal_x - agent.x, agent.goal_y - agent.y) - agent.reach
        if excess > 0 and agent.aim == agent.last:
            distance = min(distance, excess + _FOLLOW_MARGIN)
    return float(distance)


@subkernel
def _is_jostled_at_aim(track: Track, agent: Record) -> bool:
    """In a press nobody gets to stand exactly on a point, so covering it has to do."""
    if not agent.jostled or span(agent.aim_x - agent.x, agent.aim_y - agent.y) > agent.radius:
        return False
    return bool(agent.aim == agent.via and (agent.aim == agent.last or track.steps[agent.aim].onward != WALK))


@kernel
def advance(track: Track, agents: Rows, slots: Ints, dt: float) -> None:
    """Move every waking agent by `dt` seconds. A swerve is left in `shove`, for walls to check."""
    for slot in slots:
        agent = agents[slot]
        if not agent.awake:
            continue
        agent.from_x, agent.from_y, agent.vx, agent.vy = agent.x, agent.y, 0.0, 0.0
        if agent.speed == 0:
            if agent.walking and agent.remaining == 0 and agent.aim == agent.last:
                _finish(agent, True)
            continue
        distance, agent.stirred = _stride_of(agent, dt), True
        if agent.escape:
            distance, agent.swerves = _leave_wall(track, agent, distance), False
            if agent.escape:
                continue
        if agent.disturbed and not is_squeezing(track, agent) and not in_wall(track.ground, agent.x, agent.y):
            slide(track.ground, agent, 0.0, 0.0)
        agent.disturbed = False
        if agent.walking:
            agent.look_in -= dt
            if not agent.on_leg and not track.tile_by_tile and agent.look_in <= 0:
                _look_ahead(track, agent)
            if agent.settles or (
                agent.via == agent.last and agent.flow < 0.5 and _is_jostled_at_aim(track, agent)
            ):
                on_end = not agent.settles
                _finish(agent, on_end)
                continue
            is_last_stride = agent.via == agent.last and agent.remaining <= distance
            if is_last_stride or (agent.via < agent.last and _is_jostled_at_aim(track, agent)):
                agent.swerves = False
        if agent.swerves and not is_squeezing(track, agent):
            _swerve(track, agent, dt)
        elif agent.walking:
            _walk(track, agent, distance)


@subkernel
def _watch_progress(track: Track, agent: Record, dt: float) -> None:
    measure_remaining(track, agent)
    if agent.remaining < agent.least_remaining - 0.25 * min(agent.speed, 1.0):
        agent.least_remaining, agent.held = agent.remaining, 0.0
    else:
        agent.least_remaining = max(agent.least_remaining, agent.remaining - 0.5)
        agent.held += dt
    if agent.status == rows.MOVING or agent.status == rows.BLOCKED:
        agent.status = rows.BLOCKED if agent.held >= BLOCKED_AFTER else rows.MOVING


@kernel
def publish(track: Track, agents: Rows, slots: Ints, dt: float, avoidance: bool, events: Ints) -> int:
    """Write world positions and statuses. Lists the slots that have an event; returns how many."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        if agent.stirred and not track.moves_bodies and not agent.jumped:
            agent.vx, agent.vy = (agent.x - agent.from_x) / dt, (agent.y - agent.from_y) / dt
            agent.x, agent.y, agent.on_leg = agent.from_x, agent.from_y, is_squeezing(track, agent)
        elif agent.stirred:
            _write_world_position(track, agent)
        agent.stirred = agent.jumped = False
        if agent.walking:
            _watch_progress(track, agent, dt)
        elif not avoidance and dt > 0:
            agent.awake = agent.escape != 0 or agent.vx != 0 or agent.vy != 0
        if agent.event:
            events[count] = slot
            count += 1
    return count


@subkernel
def _write_world_position(track: Track, agent: Record) -> None:
    """The trip to the ground and back rounds, so the game's own numbers are kept wherever they still hold."""
    x, y = world_of(track.ground.plane, agent.x, agent.y)
    if agent.x == agent.goal_x and agent.y == agent.goal_y and agent.order < rows.FLEE:
        x, y = agent.world_goal_x, agent.world_goal_y
    elif math.fabs(x - agent.world_x) + math.fabs(y - agent.world_y) < 1e-11 * track.tile:
        return
    agent.world_x, agent.world_y = x, y
