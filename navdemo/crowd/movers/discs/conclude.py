"""Stage: each body takes the step that it has chosen, and following hears of it."""

import math

from navdemo._kernel import Floats, Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.advance import advance, coast
from navdemo.crowd.following.corridor import is_unchecked
from navdemo.crowd.following.intents import wake
from navdemo.crowd.following.records import Follower, Motion
from navdemo.crowd.following.tuning import STOPPED
from navdemo.crowd.following.waypoints import prefetch_way
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.boundary import find_boundary, is_stale, room_of
from navdemo.crowd.movers.discs.course import avoidance_of, hold_of, set_hold, show
from navdemo.crowd.movers.discs.predict import BLOCK, Scratch
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import ROUNDING, Avoider
from navdemo.crowd.movers.discs.steering.landing import landing_of
from navdemo.crowd.movers.discs.steering.lay_by import lay_by_of
from navdemo.crowd.movers.walking.commit import commit, motion_of, turn_with_swerve
from navdemo.crowd.movers.walking.cruise import cruise
from navdemo.crowd.movers.walking.walk import integrate, is_in_room, slid


@subkernel
def _motion_of(agent: Avoider, dt: float) -> Motion:
    intent = agent.intent
    predicted = agent.predicted
    steering = agent.steering
    step = agent.body.step
    # A vehicle that is gathering speed is not held up.
    possible = max(norm(predicted.velocity), STOPPED * intent.speed) if predicted.heading else intent.speed
    made_good = dot(step, steering.direction) / (possible * dt) if steering.direction else 1.0
    way = unit(intent.steer_target - predicted.start)
    headway = dot(step, way) / (intent.speed * dt) if intent.walking else 1.0
    seeks_room = agent.surroundings.jostled or steering.orbit != 0
    vacancy = 0j
    settles = steering.settles
    if intent.futile_time > tuning.SHUT_OUT_TIME or not intent.walking:
        standing = agent.standing
        vacancy = standing.vacancy * 1.0
        settles |= standing.settles
        standing.vacancy = 0j
        standing.settles = False
    if steering.hemmed_in and agent.destination.keeps_place and not intent.walking:
        vacancy = lay_by_of(agent)
    return motion_of(agent, made_good, headway, seeks_room, settles, not steering.was_passed, vacancy)


@subkernel
def _end_of_step(agent: Avoider) -> Vector:
    """For one that is deflected. It stands if a wall would turn it out of what the guard allowed."""
    start = agent.presence.position
    step = complex(agent.glide.step)
    end = slid(agent, room_of(agent.boundary, agent.glide.is_free), start, step)
    if end == start + step or not agent.neighbours.contacts or agent.intent.disturbed:
        return end
    slip = 2 * tuning.WALL_PLAY * agent.glide.may_slip + ROUNDING
    return end if norm(end - start - step) <= slip else start


@subroutine
def _take_whole_step(agent: Avoider, follower: Follower, frame: int, dt: float) -> None:
    glide = agent.glide
    predicted = agent.predicted
    steering = agent.steering
    avoidance = avoidance_of(agent, glide.is_free)
    if not glide.is_attended:  # It met something that `predict` did not foresee.
        integrate(agent, avoidance, dt)
    predicted.reached *= not glide.is_deflected
    waypoint = agent.intent.waypoint
    commit(agent, avoidance, _end_of_step(agent) if glide.is_deflected else predicted.position, dt)
    advance(follower, _motion_of(agent, dt), frame, dt, agent.course.coasted)
    steering.age += agent.course.coasted + dt
    agent.course.coasted = 0.0
    if steering.bearing and agent.intent.waypoint != waypoint:
        steering.age = max(steering.age, hold_of(agent))
    agent.presence.has_jumped |= predicted.jumped
    show(agent)
    if agent.traits.is_vehicle and glide.is_deflected:
        agent.presence.velocity = agent.body.step * (1 / dt)
    set_hold(agent)


@subkernel
def _glide_on(agent: Avoider, dt: float) -> bool:
    """Returns whether it could, like the next. A wall, an edit or a ledge takes a whole step after all."""
    body = agent.body
    step = complex(agent.glide.step)
    if not is_in_room(agent, room_of(agent.boundary, True), body.position, step):
        return False
    body.position += step
    body.step = step
    body.velocity = step * (1 / dt)
    agent.course.time_left -= dt
    turn_with_swerve(body, agent.presence.speed, dt)
    return True


@subkernel
def _keep_on(agent: Avoider, dt: float) -> bool:
    """On its line, or at rest."""
    if not agent.presence.walking:
        agent.course.time_left -= dt
        return not (agent.glide.is_deflected and agent.glide.step)
    if agent.glide.is_deflected or is_unchecked(agent, agent.body.position, agent.presence.speed * dt):
        return False
    cruise(agent, dt)
    return True


@subkernel
def _coast(agent: Avoider, follower: Follower, frame: int, dt: float) -> bool:
    presence = agent.presence
    if not (_glide_on(agent, dt) if agent.glide.is_free & presence.walking else _keep_on(agent, dt)):
        return False
    if presence.walking:
        coast(follower, frame)
    agent.course.coasted += dt
    presence.position = agent.body.position
    presence.velocity = agent.body.velocity
    return True


@subroutine
def _rouse(agent: Avoider, follower: Follower) -> None:
    agent.alarm.rings = False
    agent.presence.look_in = 0.0
    if agent.intent.calm >= tuning.WAKEFUL or not agent.intent.awake:
        wake(follower)
        show(agent)
        agent.course.time_left = 0.0


@kernel
def conclude(
    slots: Ints, agents: Agents[Avoider], followers: Agents[Follower], frame: int, dt: float, scratch: Scratch
) -> float:
    """Returns the longest step."""
    square = 0.0
    for first in range(0, len(slots), BLOCK):
        block = slots[first : first + BLOCK]
        attended = coasting = stale = 0
        for slot in block:
            presence = agents[slot].presence
            presence.look_in -= dt * presence.awake
            scratch.attended[attended] = scratch.others[coasting] = slot
            attended += agents[slot].glide.is_attended
            coasting += presence.awake & (not agents[slot].glide.is_attended)
        for slot in scratch.attended[:attended]:
            prefetch_way(agents[slot])
        for slot in scratch.others[:coasting]:
            scratch.attended[attended] = slot
            attended += not _coast(agents[slot], followers[slot], frame, dt)
        for slot in scratch.attended[:attended]:
            _take_whole_step(agents[slot], followers[slot], frame, dt)
            square = math.inf if agents[slot].predicted.jumped else square
        for slot in block:
            agent = agents[slot]
            step = agent.body.step
            square = max(square, dot(step, step))
            has_left = is_stale(agent.boundary, agent.body.position, agent.glide.top_speed * dt)
            scratch.others[stale] = slot
            stale += agent.glide.is_gliding & has_left & (dot(step, step) > 0)
            if agent.alarm.rings:
                _rouse(agent, followers[slot])
        for slot in scratch.others[:stale]:
            find_boundary(agents[slot])
    return math.sqrt(square)


@kernel
def step_alone(
    slots: Ints,
    times: Floats,
    agents: Agents[Avoider],
    followers: Agents[Follower],
    grid: ProximityGrid,
    frame: int,
) -> None:
    """For each that could touch nobody. In a press the time is lost, as it would be in any case."""
    for i in range(len(slots)):
        agent = agents[slots[i]]
        if agent.neighbours.contacts == 0:
            glide = agent.glide
            glide.is_attended = True
            glide.is_free = glide.is_deflected = False
            agent.course.coasted = 0.0
            agent.steering.landing = landing_of(grid, agents, slots[i], times[i])
            integrate(agent, avoidance_of(agent, False), times[i])
            _take_whole_step(agent, followers[slots[i]], frame, times[i])
            agent.steering.age = tuning.FREE_HOLD
            agent.course.time_left = 0.0
