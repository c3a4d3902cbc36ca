"""One step of agents that are discs: the stages from `sense` to `advance`, in order.

An agent writes only its own records, and reads of others only what that kernel does not write. So the slots
may be taken in any order, or split between threads. Each kernel takes them a block at a time, and sorts out
those that cruise first, so that the processor can foresee the branches of each loop.
"""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd import advance, collide, locate, sense
from navdemo.crowd.arrays import MOST_NEIGHBOURS, Agents
from navdemo.crowd.avoid import avoid
from navdemo.crowd.cruise import is_cruising
from navdemo.crowd.integrate import integrate
from navdemo.crowd.orca import HALF_PLANE, HalfPlanes
from navdemo.crowd.proximity import ProximityGrid
from navdemo.crowd.steer import age_priority, choose_landing, steer
from navdemo.crowd.vectors import dot
from navdemo.search.intrinsics import prefetch, records_at

_BLOCK = 128  # Slots. What the first loop fetches must still be in the cache for the last.


class Scratch(NamedTuple):
    """One thread's."""

    planes: HalfPlanes
    busy: Ints  # The slots of a block that take a whole step...
    picked: Ints  # ...and those that look round, or those that cruise.


def new_scratch() -> Scratch:
    return Scratch(np.zeros(MOST_NEIGHBOURS + 2, HALF_PLANE), *np.zeros((2, _BLOCK), np.int32))


@subkernel
def _prefetch_records(agents: Agents, slot: int) -> None:
    """Those of a whole step. The processor would wait for each in turn, since it cannot guess who is next."""
    prefetch(agents.params, slot)
    prefetch(agents.body, slot)
    prefetch(agents.corners, slot)
    prefetch(agents.boundary, slot)
    prefetch(agents.steering, slot)
    prefetch(agents.predicted, slot)
    prefetch(agents.move, slot)


@subkernel
def _choose_velocity(grid: ProximityGrid, agents: Agents, slot: int, planes: HalfPlanes, dt: float) -> None:
    agent = records_at(agents, slot)
    age_priority(agent, agent.neighbours.age)
    sense.find_contacts(grid, agents, slot, dt)
    sense.find_boundary(agent)
    steer(grid, agents, agent, dt)
    avoid(agents, agent, planes, dt)


@kernel
def predict(agents: Agents, slots: Ints, scratch: Scratch, grid: ProximityGrid, dt: float) -> None:
    """Place each disc where it would end the step if it touched nobody."""
    for first in range(0, len(slots), _BLOCK):
        busy = looking = 0
        for slot in slots[first : first + _BLOCK]:
            agent = records_at(agents, slot)
            collide.place_on_course(agent, dt)
            if agent.presence.awake:
                sense.grow_older(agent, dt)
                scratch.busy[busy], busy = slot, busy + (not is_cruising(agent, dt))
                scratch.picked[looking], looking = slot, looking + agent.neighbours.fresh
        for slot in scratch.picked[:looking]:
            sense.prefetch_surroundings(grid, agents, slot)
        for slot in scratch.picked[:looking]:
            _prefetch_records(agents, slot)
            sense.look_round(grid, agents, slot, dt)
        for slot in scratch.picked[:looking]:
            _choose_velocity(grid, agents, slot, scratch.planes, dt)
        for slot in scratch.busy[:busy]:
            if agents.profile.has_links:
                choose_landing(grid, agents, slot, dt)
            integrate(records_at(agents, slot), dt)
            collide.place_disc(records_at(agents, slot), dt)


@subkernel
def _take_whole_step(agents: Agents, slot: int, frame: int, dt: float) -> float:
    """Returns the square of its length."""
    agent, square = records_at(agents, slot), 0.0
    if agent.move.awake:
        if not agents.profile.avoidance or is_cruising(agent, dt):  # `predict` has not.
            integrate(agent, dt)
        locate.commit(agent, dt)
        advance.advance(agent, frame, dt)
        square = math.inf if agent.predicted.jumped else dot(agent.body.step, agent.body.step)
    if agent.alarm.rings:
        sense.silence_alarm(agent)
        advance.wake(agent)
    return square


@kernel
def conclude(agents: Agents, slots: Ints, scratch: Scratch, frame: int, dt: float) -> float:
    """Move each body. Returns the longest step."""
    square = 0.0
    for first in range(0, len(slots), _BLOCK):
        busy = cruising = 0
        for slot in slots[first : first + _BLOCK]:
            agent, rings = records_at(agents, slot), agents.alarm[slot].rings
            cruises = is_cruising(agent, dt) & (not rings)
            if agents.profile.avoidance:
                cruises &= agent.disc.position == agent.disc.start + agent.course.velocity * dt
            scratch.picked[cruising], cruising = slot, cruising + cruises
            scratch.busy[busy], busy = slot, busy + ((agent.move.awake | rings) & (not cruises))
        for i in range(max(busy, cruising)):
            if i < busy:
                _prefetch_records(agents, scratch.busy[i])
                advance.prefetch_way(records_at(agents, scratch.busy[i]))
            if i < cruising:
                agent = records_at(agents, scratch.picked[i])
                locate.cruise(agent, dt)
                advance.cruise(agent, frame, dt)
                square = max(square, dot(agent.body.step, agent.body.step))
        for slot in scratch.busy[:busy]:
            square = max(square, _take_whole_step(agents, slot, frame, dt))
    return math.sqrt(square)
