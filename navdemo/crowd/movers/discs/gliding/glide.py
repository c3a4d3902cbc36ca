"""Stage, in lanes: velocity eases towards the wish, near bodies cushion it, and the guard bounds the step."""

from typing import NamedTuple

from navdemo._kernel import Ints, subkernel, subroutine
from navdemo._kernel.lanes import WIDTH, highest_lane, in_lanes, lanes_from, new_list, where
from navdemo._kernel.vectors import Vector, dot, norm
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.gliding.cushion import Contact, contact_with, cushion, queued
from navdemo.crowd.movers.discs.gliding.dodge import wish_of
from navdemo.crowd.movers.discs.gliding.guard import (
    WALLS,
    HalfPlanes,
    bound_by_walls,
    nearest_allowed,
    room_towards,
    share_allowed,
)
from navdemo.crowd.movers.discs.records import FAR, ROUNDING, Avoider


class _Press(NamedTuple):
    """What all its contacts come to."""

    wish: Vector  # What they leave of it.
    push: Vector  # The cushions' weighted sum...
    load: float  # ...and that of their weights.
    leeway: float  # Too much overlap with one may be passed on to others, and so out of a cluster.
    is_felt: bool
    is_shoved: bool
    is_at_limit: bool  # Of overlap.


@subkernel
def tempo_of(top_speed: float) -> float:
    """How many times as quickly as usual it reacts. One that runs must, or it would overshoot every turn."""
    return max(top_speed * (1 / tuning.USUAL_SPEED), 1.0)


@subkernel
def _need_to_part(agent: Avoider, contact: Contact, dt: float) -> float:
    """How far this step must take it along the normal: out of the way of the heedless, or off another."""
    radii = agent.presence.radius + contact.other.radius
    is_stacked = contact.gap < radii * -where(contact.is_opposed, tuning.STACKED, tuning.SQUASHED)
    spread = where(is_stacked, min(-contact.slack, agent.glide.top_speed * dt), -FAR)
    return where(
        contact.is_heedless, dot(contact.other.velocity, contact.normal) * dt - contact.slack, spread
    )


@subkernel
def _meet_contacts(
    agents: Agents[Avoider], slot: int, planes: HalfPlanes, wish: Vector, to_stop: float, dt: float
) -> _Press:
    """It also fills in their half-planes."""
    agent = agents[slot]
    wanted = wish
    push = in_lanes(0j)
    load = leeway = in_lanes(0.0)
    is_shoved = is_at_limit = in_lanes(False)
    for i in range(planes.size - WALLS):
        contact = contact_with(agents, slot, i)
        wish = queued(agent, contact, wish, to_stop)
        parting, weight = cushion(agent, contact, to_stop)
        push += contact.normal * (parting * weight)
        load += weight
        need = _need_to_part(agent, contact, dt)
        leeway = max(leeway, where(contact.is_heedless, 0.0, need))
        is_shoved |= contact.is_heedless & (need > 0)
        is_at_limit |= contact.slack < -ROUNDING
        is_loose = agent.neighbours.is_piled & contact.other.movable
        planes.normals[WALLS + i] = contact.normal
        planes.rooms[WALLS + i] = where(is_loose, FAR, room_towards(agent.presence, contact, dt))
        planes.needs[WALLS + i] = where(is_loose, -FAR, need)
    is_felt = (load > tuning.LEAST_LOAD) | (norm(wish - wanted) > tuning.LEAST_URGE * agent.glide.top_speed)
    return _Press(wish, push, load, leeway, is_felt, is_shoved, is_at_limit)


@subkernel
def _eased(agent: Avoider, press: _Press, dt: float) -> Vector:
    glide = agent.glide
    me = agent.presence
    time = tempo_of(glide.top_speed) * dt
    eagerness = time / (time + tuning.EASE_TIME)
    firmness = time * tuning.STIFFNESS
    change = (press.wish - me.velocity) * eagerness + press.push * firmness
    most = (norm(me.velocity) * tuning.AGILITY + glide.top_speed * tuning.ACCELERATION) * time
    steadiness = 1 / max(eagerness + press.load * firmness, 1.0)  # Past a summed weight of 1 it would shake.
    return me.velocity + change * min(steadiness, most / (norm(change) + 1e-12))


@subkernel
def _wanted_step(agent: Avoider, planes: HalfPlanes, press: _Press, dt: float) -> Vector:
    glide = agent.glide
    is_eased = glide.is_free | (agent.presence.is_vehicle & press.is_felt)
    velocity = where(is_eased, _eased(agent, press, dt), glide.planned)
    is_idle = not (agent.presence.walking | agent.presence.gives_way)
    is_still = is_idle & (norm(velocity) < glide.top_speed * tuning.STILL)
    velocity = where(is_still, glide.planned, velocity)
    # All in a pile would leave by one way, but for a nudge from the nearest.
    flight = agent.neighbours.sideways + planes.normals[WALLS] * (glide.top_speed * tuning.SCATTER)
    step = where(agent.neighbours.is_piled, flight + press.wish, velocity) * dt
    is_steered = agent.presence.walking & (not is_eased)  # Easing would damp the shaking of one in a wedge.
    for i in range(WALLS, planes.size):
        need = where(is_steered & (planes.needs[i] <= ROUNDING), -FAR, planes.needs[i])
        step += planes.normals[i] * max(need - dot(step, planes.normals[i]), 0.0)
        planes.rooms[i] += press.leeway
    return step


@subkernel
def _glide(agents: Agents[Avoider], slot: int, dt: float) -> None:
    agent = agents[slot]
    glide = agent.glide
    me = agent.presence
    contacts = agent.neighbours.contacts
    planes = HalfPlanes(new_list(0j), new_list(0.0), new_list(0.0), WALLS + highest_lane(contacts))
    wish, to_stop = wish_of(agent)
    wish = where(me.is_vehicle, glide.planned, wish)  # Its wheels have answered its wish.
    press = _meet_contacts(agents, slot, planes, wish, to_stop, dt)
    room = bound_by_walls(agent, planes, not press.is_at_limit, dt)

    keeps_line = me.walking & (not glide.is_gliding)  # The guard only cuts its step short.
    planned = glide.planned * dt
    step = where(keeps_line, planned, _wanted_step(agent, planes, press, dt))
    longest = where(keeps_line | press.is_shoved, FAR, glide.top_speed * dt * (1 + 1e-6))
    longest = min(min(longest, room), where(contacts > 0, agent.neighbours.longest_step, FAR))
    step *= min(longest / (norm(step) + 1e-12), 1.0)
    step = where(keeps_line, step, nearest_allowed(planes, step))
    step *= share_allowed(planes, step)

    is_diverted = (not glide.is_free) & (norm(step - planned) > ROUNDING)
    is_pressed = press.is_felt | (is_diverted & (me.mass < IMMOVABLE))
    is_slow = dot(step, me.direction) <= glide.pace * dt * tuning.HELD_UP
    glide.is_deflected = glide.is_free | is_diverted
    glide.step = step
    glide.may_slip = not press.is_at_limit
    glide.is_pressed = is_pressed
    glide.is_held_up = is_pressed & is_slow


@subroutine
def glide_all(agents: Agents[Avoider], slots: Ints, dt: float) -> None:
    for first in range(0, len(slots), WIDTH):
        _glide(agents, lanes_from(slots, first), dt)
