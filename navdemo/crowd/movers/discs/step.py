"""One step of agents that are discs: the stages from `sense` to following's `advance`, in order.

An agent writes only its own records, and reads of others only what that kernel does not write. So the slots
may be taken in any order, or split between threads. Each kernel takes them a block at a time, and sorts out
those that cruise first, so that the processor can foresee the branches of each loop.
"""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.intrinsics import prefetch_record
from navdemo._kernel.vectors import dot, norm, unit
from navdemo.crowd.agents.edits import is_dearer_near
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.following.advance import advance, coast
from navdemo.crowd.following.intents import wake
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Follower, Footing, Motion, RightOfWay
from navdemo.crowd.following.tuning import STOPPED
from navdemo.crowd.following.waypoints import prefetch_way
from navdemo.crowd.movers.discs.avoid import avoid
from navdemo.crowd.movers.discs.collide import place_disc, place_on_course
from navdemo.crowd.movers.discs.orca import HalfPlane, HalfPlanes
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import MOST_NEIGHBOURS, NO_PRIORITY, ON_LINK, Avoider, room_of
from navdemo.crowd.movers.discs.sense import (
    find_boundary,
    find_contacts,
    grow_older,
    look_round,
    prefetch_surroundings,
    silence_alarm,
)
from navdemo.crowd.movers.discs.steer import age_priority, choose_landing, steer
from navdemo.crowd.movers.walking.commit import commit, motion_of, turn_with_swerve
from navdemo.crowd.movers.walking.cruise import cruise, only_walks
from navdemo.crowd.movers.walking.records import Avoidance
from navdemo.crowd.movers.walking.walk import integrate
from navdemo.grid.walls.sweep import has_edges, may_cross_edge

_BLOCK = 128  # Slots. What the first loop fetches must still be in the cache for the last.


class Scratch(NamedTuple):
    """One thread's."""

    planes: HalfPlanes
    busy: Ints  # The slots of a block that take a whole step...
    picked: Ints  # ...and those that look round, or those that cruise.


def new_scratch() -> Scratch:
    return Scratch(HalfPlane.zeros(MOST_NEIGHBOURS + 2), *np.zeros((2, _BLOCK), np.int32))


@subkernel
def _prefetch_records(agents: Agents[Avoider], slot: int) -> None:
    """Those of a whole step. The processor would wait for each in turn, since it cannot guess who is next."""
    prefetch_record(agents[slot].traits)
    prefetch_record(agents[slot].body)
    prefetch_record(agents[slot].corridor)
    prefetch_record(agents[slot].boundary)
    prefetch_record(agents[slot].steering)
    prefetch_record(agents[slot].predicted)
    prefetch_record(agents[slot].intent)
    prefetch_record(agents[slot].surroundings)


@subkernel
def _avoidance_of(agent: Avoider) -> Avoidance:
    chosen = agent.chosen
    steering = agent.steering
    return Avoidance(
        is_among_others=True,
        swerves=chosen.swerves,
        velocity=1.0 * chosen.velocity,
        direction=1.0 * steering.direction,
        gives_way=steering.yield_time != 0,
        landing=1.0 * steering.landing,
        room=room_of(agent.boundary),
    )


@subkernel
def _set_course(agent: Avoider) -> None:
    """It holds until a wall or a corner may need its attention."""
    course = agent.course
    course.velocity = 0j
    course.time_left = course.coasted = 0.0
    if only_walks(agent):
        intent = agent.intent
        boundary = agent.boundary
        here = agent.body.position
        ahead = intent.steer_target - here
        room = min(boundary.room - norm(here - boundary.centre), norm(ahead) - agent.traits.radius)
        course.velocity = agent.chosen.velocity if agent.chosen.swerves else unit(ahead) * intent.speed
        course.time_left = (
            0.0 if agent.chosen.swerves and intent.on_segment else max(room, 0.0) / intent.speed
        )


@subkernel
def _is_cruising(agent: Avoider, dt: float) -> bool:
    profile = agent.profile
    is_on_course = (agent.course.time_left > dt) & (not agent.neighbours.fresh)
    if not (profile.increases.latest or has_edges(profile.ground)) or not is_on_course:
        return is_on_course
    here = agent.body.position
    is_edited = is_dearer_near(profile.increases, profile.ground.plane, here, agent.boundary.version)
    return not (is_edited or may_cross_edge(profile.ground, here, here + agent.course.velocity * dt))


@subkernel
def _show(agent: Avoider) -> None:
    presence = agent.presence
    intent = agent.intent
    steering = agent.steering
    speed = intent.speed
    presence.position = agent.body.position
    presence.radius = agent.traits.radius
    presence.speed = speed
    presence.state = intent.state
    presence.walking = intent.walking
    presence.progress = intent.progress
    is_fixed = (
        speed == 0
        or intent.footing != Footing.CLEAR
        or (agent.traits.mass == IMMOVABLE and not intent.walking)
    )
    presence.awake = intent.awake
    presence.movable = intent.awake and not is_fixed
    presence.mass = agent.traits.mass
    is_driven = intent.walking == steering.walking  # If not, it has started or stopped since it last steered.
    presence.right_of_way = (
        RightOfWay.GIVING_WAY if is_driven and steering.yield_time > 0 else RightOfWay.KEEPING_WAY
    )
    presence.narrow = agent.boundary.narrow
    presence.velocity = agent.body.velocity * is_driven
    presence.direction = steering.direction * is_driven
    presence.priority = steering.priority if is_driven else NO_PRIORITY
    agent.signal.priority_left = steering.priority_left
    agent.signal.swing = steering.swing
    presence.has_changed = intent.has_changed
    presence.calm = intent.calm > 0
    if is_on_link(agent):
        presence.state = ON_LINK
        presence.movable = False


@subkernel
def _choose_velocity(
    grid: ProximityGrid, agents: Agents[Avoider], slot: int, planes: HalfPlanes, dt: float
) -> None:
    agent = agents[slot]
    age_priority(agent, agent.neighbours.age)
    find_contacts(grid, agents, slot, dt)
    find_boundary(agent)
    steer(grid, agents, agent, dt)
    avoid(agents, agent, planes, dt)


@kernel
def predict(slots: Ints, agents: Agents[Avoider], grid: ProximityGrid, dt: float, scratch: Scratch) -> None:
    """Place each disc where it would end the step if it touched nobody."""
    for first in range(0, len(slots), _BLOCK):
        busy = looking = 0
        for slot in slots[first : first + _BLOCK]:
            agent = agents[slot]
            place_on_course(agent, dt)
            if agent.presence.awake:
                grow_older(agent, dt)
                scratch.busy[busy] = slot
                busy += not _is_cruising(agent, dt)
                scratch.picked[looking] = slot
                looking += agent.neighbours.fresh
        for slot in scratch.picked[:looking]:
            prefetch_surroundings(grid, agents, slot)
        for slot in scratch.picked[:looking]:
            _prefetch_records(agents, slot)
            look_round(grid, agents, slot, dt)
        for slot in scratch.picked[:looking]:
            _choose_velocity(grid, agents, slot, scratch.planes, dt)
        for slot in scratch.busy[:busy]:
            if agents.profile.has_links:
                choose_landing(grid, agents, slot, dt)
            integrate(agents[slot], _avoidance_of(agents[slot]), dt)
            place_disc(agents[slot], dt)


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
    return motion_of(
        agent, made_good, headway, seeks_room, steering.settles, steering.evicted, steering.hemmed_in
    )


@subkernel
def _take_whole_step(agent: Avoider, follower: Follower, frame: int, dt: float) -> float:
    """Returns the square of its length."""
    square = 0.0
    if agent.intent.awake:
        predicted = agent.predicted
        avoidance = _avoidance_of(agent)
        if _is_cruising(agent, dt):  # `predict` has not.
            integrate(agent, avoidance, dt)
        has_disc = agent.disc.radius > 0 and not predicted.squeezing
        commit(agent, avoidance, agent.disc.position if has_disc else predicted.position, dt)
        advance(follower, _motion_of(agent, dt), frame, dt, agent.course.coasted)
        _set_course(agent)
        _show(agent)
        square = math.inf if predicted.jumped else dot(agent.body.step, agent.body.step)
    if agent.alarm.rings:
        silence_alarm(agent)
        wake(follower)
        _show(agent)
    return square


@kernel
def conclude(
    slots: Ints, agents: Agents[Avoider], followers: Agents[Follower], frame: int, dt: float, scratch: Scratch
) -> float:
    """Move each body. Returns the longest step."""
    square = 0.0
    for first in range(0, len(slots), _BLOCK):
        busy = cruising = 0
        for slot in slots[first : first + _BLOCK]:
            agent = agents[slot]
            rings = agent.alarm.rings
            cruises = _is_cruising(agent, dt) & (not rings)
            cruises &= agent.disc.position == agent.disc.start + agent.course.velocity * dt
            scratch.picked[cruising] = slot
            cruising += cruises
            scratch.busy[busy] = slot
            busy += (agent.intent.awake | rings) & (not cruises)
        for i in range(max(busy, cruising)):
            if i < busy:
                _prefetch_records(agents, scratch.busy[i])
                prefetch_way(agents[scratch.busy[i]])
            if i < cruising:
                agent = agents[scratch.picked[i]]
                cruise(agent, dt)
                turn_with_swerve(agent.body, agent.intent.speed, dt)
                coast(followers[scratch.picked[i]], frame)
                agent.course.coasted += dt
                agent.presence.position = agent.body.position
                square = max(square, dot(agent.body.step, agent.body.step))
        for slot in scratch.busy[:busy]:
            square = max(square, _take_whole_step(agents[slot], followers[slot], frame, dt))
    return math.sqrt(square)


@kernel
def show_intents(agents: Agents[Avoider], slots: Ints) -> None:
    for slot in slots:
        agents[slot].course.time_left = 0.0
        _show(agents[slot])
