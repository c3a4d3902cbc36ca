"""Stage: each agent chooses its step.

Most coast: they keep to their line or glide, and nothing reads their route. The rest are attended, and take a
whole step, from steering to following's `advance`.
"""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.intrinsics import prefetch_record
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.corridor import SQUEEZE, makes_for_link, remaining_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Conduct
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.boundary import find_boundary
from navdemo.crowd.movers.discs.course import aim, avoidance_of, gives_way, hold_of
from navdemo.crowd.movers.discs.gliding.glide import glide_all
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import Avoider
from navdemo.crowd.movers.discs.steering.junctions import waits_at_junction
from navdemo.crowd.movers.discs.steering.landing import landing_of
from navdemo.crowd.movers.discs.steering.steer import steer
from navdemo.crowd.movers.walking.cruise import only_walks
from navdemo.crowd.movers.walking.walk import integrate
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import can_pass

BLOCK = 256  # Slots. What the first loop fetches must still be in the cache for the last.


class Scratch(NamedTuple):
    """One thread's lists of the slots of a block. Sorted first, their branches are easier to foresee."""

    attended: Ints
    others: Ints
    crowded: Ints


def new_scratch() -> Scratch:
    return Scratch(*np.zeros((3, BLOCK), np.int32))


@subkernel
def _prefetch_records(agent: Avoider) -> None:
    """Those of a whole step. The processor would wait for each in turn, since it cannot guess who is next."""
    prefetch_record(agent.traits)
    prefetch_record(agent.body)
    prefetch_record(agent.corridor)
    prefetch_record(agent.destination)
    prefetch_record(agent.boundary)
    prefetch_record(agent.steering)
    prefetch_record(agent.predicted)
    prefetch_record(agent.intent)
    prefetch_record(agent.surroundings)


@subkernel
def _is_disturbed(agent: Avoider) -> bool:
    return agent.glide.is_pressed | (agent.glide.dodges & (agent.neighbours.sideways != 0))


@subkernel
def _has_clear_line(agent: Avoider) -> bool:
    """Whether it could walk straight to its corner as if that were a segment of its corridor."""
    intent = agent.intent
    ground = agent.profile.ground
    here = agent.body.position
    if intent.detour_left or intent.waypoint != intent.corner or intent.is_guided:
        return False
    cost = max(intent.path_cost, ground.floor[cell_under(ground, here)])
    is_walk = agent.profile.nodes[intent.passed].onward != SQUEEZE
    return is_walk and can_pass(ground, here, intent.steer_target, agent.traits.clearance, cost)


@subkernel
def _choose_gait(agent: Avoider) -> bool:
    """It glides from being disturbed until it has settled. Returns whether it has just found a clear line."""
    glide = agent.glide
    is_chasing = agent.destination.is_in_motion and agent.intent.walking
    is_stuck = agent.intent.walking and agent.intent.stuck_time > tuning.SQUEEZE_TIME
    if agent.intent.conduct:  # Nothing eases its step, but the guard may turn it or cut it short.
        glide.is_gliding = agent.intent.conduct == Conduct.STEERED
    elif is_stuck and not agent.surroundings.contacts:  # Dear ground is a wall only to a glider.
        glide.is_gliding = False
    elif _is_disturbed(agent) or agent.steering.bearing or gives_way(agent) or is_chasing:
        glide.is_gliding = True
    elif agent.destination.is_tracking and remaining_of(agent) < agent.traits.radius:
        glide.is_gliding = False  # Easing would overshoot.
    elif glide.is_gliding:
        velocity = agent.steering.direction * glide.pace
        is_settled = norm(velocity - agent.presence.velocity) <= tuning.SETTLED * glide.top_speed
        if is_settled and only_walks(agent):  # Off a clear line, each step would have to be a whole one.
            glide.is_gliding = not _has_clear_line(agent)
            return not glide.is_gliding
        glide.is_gliding = not (is_settled or agent.traits.is_vehicle)
    return False


@subkernel
def _attend(grid: ProximityGrid, agents: Agents[Avoider], slot: int, dt: float) -> None:
    agent = agents[slot]
    glide = agent.glide
    intent = agent.intent
    predicted = agent.predicted
    steering = agent.steering
    age = steering.age + agent.course.coasted
    is_due = (
        intent.has_changed or age + dt > hold_of(agent) or (_is_disturbed(agent) and not glide.is_gliding)
    )
    is_on_line = False
    if is_due and not is_on_link(agent):
        find_boundary(agent)
        steer(grid, agents, agent, age, dt)
        steering.age = -agent.course.coasted
        aim(agent)
        is_on_line = _choose_gait(agent)
    if agent.profile.has_links:
        steering.landing = landing_of(grid, agents, slot, dt)
    is_docking = glide.must_stop and intent.to_corner <= agent.traits.radius and makes_for_link(agent)
    swerves = glide.is_gliding and agent.presence.movable and not (is_docking or intent.conduct)
    waits = intent.conduct == Conduct.ON_RAILS and waits_at_junction(agents, agent, dt)
    integrate(agent, avoidance_of(agent, swerves), 0.0 if waits else dt)
    predicted.on_segment |= is_on_line and not predicted.reached
    glide.is_free = predicted.swerves
    glide.is_guarded = agent.presence.movable and not (predicted.jumped or predicted.squeezing)
    glide.planned = (predicted.position - predicted.start) * (1 / dt)


@kernel
def predict(slots: Ints, agents: Agents[Avoider], grid: ProximityGrid, dt: float, scratch: Scratch) -> None:
    """Choose each agent's step."""
    for first in range(0, len(slots), BLOCK):
        block = slots[first : first + BLOCK]
        attended = lone = crowded = 0
        for slot in block:
            agent = agents[slot]
            glide = agent.glide
            course = agent.course
            is_held_up = glide.is_held_up & (course.coasted + dt > tuning.PRESSED_HOLD)
            is_due = (course.time_left <= dt) | is_held_up | (_is_disturbed(agent) & (not glide.is_gliding))
            glide.is_attended = agent.presence.awake & is_due
            glide.is_deflected = False
            scratch.attended[attended] = slot
            attended += glide.is_attended
        for slot in scratch.attended[:attended]:
            _prefetch_records(agents[slot])
        for slot in scratch.attended[:attended]:
            _attend(grid, agents, slot, dt)
        for slot in block:  # Lanes take as long as their slowest, so like goes with like.
            glide = agents[slot].glide
            contacts = agents[slot].neighbours.contacts * glide.is_guarded
            glide.is_pressed &= contacts > 0
            glide.is_held_up &= contacts > 0
            scratch.others[lone] = scratch.crowded[crowded] = slot
            lone += (contacts == 1) | ((contacts == 0) & glide.is_free & glide.is_guarded)
            crowded += contacts > 1
            prefetch_record(agents[slot].boundary)
            for i in range(tuning.PREFETCHED):
                prefetch_record(agents[agents[slot].neighbours.slots[i]].presence)
        glide_all(agents, scratch.others[:lone], dt)
        glide_all(agents, scratch.crowded[:crowded], dt)
