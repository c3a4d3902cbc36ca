"""The velocity that an agent wishes for: on its way, and widening each miss that it foresees.

All here works in lanes, and nothing writes.
"""

import math

from navdemo._kernel import subkernel
from navdemo._kernel.lanes import clamp, highest_lane, where
from navdemo._kernel.vectors import Vector, dot, left_of, norm, unit
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.boundary import along_wall
from navdemo.crowd.movers.discs.records import FAR, Avoider, Presence, is_firm, marches_with


@subkernel
def distance_to_stop(agent: Avoider) -> float:
    return max(norm(agent.glide.target - agent.presence.position) + agent.glide.beyond, 0.0)


@subkernel
def share_of(agent: Avoider, other: Presence, index: int) -> float:
    """How much of keeping apart falls to this agent. The lighter does more."""
    return where(is_firm(agent.neighbours, index), 1.0, other.mass / (other.mass + agent.presence.mass))


@subkernel
def _urge(me: Presence, other: Presence, meant: Vector, to_stop: float) -> Vector:
    """Sideways, by the overlap to come over the time until then, and on the side where it already is."""
    offset = other.position - me.position
    distance = norm(offset)
    radii = me.radius + other.radius
    size = min(me.radius, other.radius)
    closing = meant - other.velocity
    slowness = 1 / math.sqrt(dot(closing, closing) + tuning.CALM * me.speed * me.speed)
    way = closing * slowness  # Short between two who hardly close.
    miss = dot(offset, left_of(way))
    overlap = max(radii + tuning.CLEARANCE * size - abs(miss), 0.0)
    time = max(distance - radii, 0.0) * slowness + tuning.SOON * size / me.speed
    per_size = 1 / size
    is_ahead = clamp(dot(offset, way) * per_size, 0.0, 1.0)
    is_before_stop = clamp((to_stop - distance) * per_size / 2, 0.0, 1.0)
    miss = miss * per_size - tuning.KEEP * max(-dot(me.direction, other.direction), 0.0)
    miss = where(abs(miss) > tuning.DEAD_ON, miss, -tuning.DEAD_ON)  # Both keep right.
    side = clamp(miss * -tuning.SHARPNESS, -1.0, 1.0)
    return left_of(way) * (side * is_ahead * is_before_stop * overlap / time)


@subkernel
def dodge(agents: Agents[Avoider], agent: Avoider, count: int) -> Vector:
    """The velocity to add, for the first `count` of its neighbours."""
    glide = agent.glide
    me = agent.presence
    count = where(glide.dodges, count, 0)
    meant = me.velocity + (me.direction * glide.pace - me.velocity) * tuning.MEANT
    to_stop = distance_to_stop(agent)
    sideways = 0j
    for i in range(highest_lane(count)):
        other = agents[agent.neighbours.slots[i]].presence
        is_futile = (glide.stuck_time > tuning.GIVE_UP) & (not other.walking)
        agreement = dot(me.direction, other.direction)
        duty = where(other.walking, tuning.DODGE * (1 - agreement), tuning.DODGE_RESTING)
        urge = _urge(me, other, meant, to_stop) * (2 * duty * share_of(agent, other, i))
        sideways += where((i < count) & (not (is_futile | marches_with(agent, other))), urge, 0j)
    return where(norm(sideways) > tuning.LEAST_URGE * me.speed, sideways, 0j)


@subkernel
def wish_of(agent: Avoider) -> tuple[Vector, float]:
    """Also returns how far it has to go until it must stop. It lands there softly."""
    glide = agent.glide
    ahead = glide.target - agent.presence.position
    to_stop = where(glide.must_stop, distance_to_stop(agent), FAR)
    landing = max(to_stop * tuning.LANDING / agent.presence.radius, tuning.LEAST_LANDING)
    pace = min(glide.pace, glide.top_speed * landing)
    crawl = (
        glide.top_speed * tuning.CRAWL + max(dot(agent.presence.velocity, unit(ahead)), 0.0) * tuning.PICK_UP
    )
    pace = where(glide.crawls, min(pace, crawl), pace)
    sideways = agent.neighbours.sideways
    swerve = min(pace * tuning.SWERVE / (norm(sideways) + 1e-9), 1.0) * glide.dodges
    wish = unit(ahead) * pace + sideways * swerve
    return along_wall(agent.boundary, unit(wish)) * min(norm(wish), pace), to_stop
