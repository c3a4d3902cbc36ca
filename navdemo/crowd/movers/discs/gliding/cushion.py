"""What near bodies do to an agent before they touch it. All here works in lanes, and nothing writes."""

from typing import NamedTuple

from navdemo._kernel import subkernel
from navdemo._kernel.lanes import any_lane, clamp, where
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.gliding.dodge import share_of
from navdemo.crowd.movers.discs.records import FAR, Avoider, Presence, is_enemy, is_opposed, marches_with

_ONE_POINT = 1e-6  # Tiles.


class Contact(NamedTuple):
    other: Presence
    normal: Vector  # Towards this agent.
    gap: float  # Or `FAR`, in a lane that has no more.
    slack: float  # The gap, and the overlap that is allowed.
    share: float  # Of keeping apart.
    is_enemy: bool
    is_opposed: bool
    is_heedless: bool  # The other may walk into this agent: it ignores it, or cannot be moved.


@subkernel
def _way_apart(slot: int, other_slot: int) -> Vector:
    """Each pair that is spawned on one point parts in a direction of its own."""
    pair = (slot & 1023) * (other_slot & 1023) + slot + other_slot
    return unit(complex((37 * pair & 63) - 31.5, (23 * pair & 127) / 2 - 31.75) * (slot - other_slot))


@subkernel
def contact_with(agents: Agents[Avoider], slot: int, index: int) -> Contact:
    agent = agents[slot]
    me = agent.presence
    other_slot = agent.neighbours.slots[index]
    other = agents[other_slot].presence
    is_there = (index < agent.neighbours.contacts) & (not other.is_absent)
    offset = me.position - other.position
    distance = norm(offset)
    normal = offset * (1 / max(distance, _ONE_POINT))
    if any_lane(is_there & (distance < _ONE_POINT)):
        normal = where(distance < _ONE_POINT, _way_apart(slot, other_slot), normal)
    gap = where(is_there, distance - me.radius - other.radius, FAR)
    share = share_of(agent, other, index)
    opposed = is_opposed(agent.neighbours, index)
    is_heedless = (share == 1) & (not opposed)
    allowed = (me.radius + other.radius) * where(is_heedless, tuning.MOST_OVERLAP / 2, tuning.MOST_OVERLAP)
    enemy = is_enemy(agent.neighbours, index)
    return Contact(other, normal, gap, gap + allowed, share, enemy, opposed, is_heedless)


@subkernel
def _comfort(agent: Avoider, contact: Contact, to_stop: float) -> float:
    """The gap that it likes to keep. It keeps none from an enemy, who could herd it about by that."""
    other = contact.other
    size = min(agent.presence.radius, other.radius)
    sizes = where(marches_with(agent, other), tuning.RANK_COMFORT, tuning.COMFORT)
    is_squeezing = (agent.glide.stuck_time > tuning.SQUEEZE_TIME) & (not (other.movable | other.is_driven))
    return where(is_squeezing | contact.is_enemy, 0.0, sizes * min(size, to_stop * tuning.COMFORT_FADE))


@subkernel
def cushion(agent: Avoider, contact: Contact, to_stop: float) -> tuple[float, float]:
    """A spring and a damper. Returns the speed at which they would have it part, and the weight of that."""
    me = agent.presence
    other = contact.other
    is_active = me.walking | me.gives_way
    # One that waits for its leader to get ahead would be carried along by the rest of its party.
    is_pushed = other.walking & (not (contact.is_opposed | agent.glide.is_chasing))
    is_pushed &= (not other.is_driven) | (dot(other.direction, contact.normal) > 0)
    # At rest it gives no ground to another team, and bears a little from its own, so that clusters settle.
    borne = (me.radius + other.radius) * where(contact.is_opposed, tuning.STACKED, tuning.TOLERATED_OVERLAP)
    depth = where(is_active | is_pushed, _comfort(agent, contact, to_stop), -borne) - contact.gap
    closing = dot(where(contact.is_opposed, 0j, other.velocity) - me.velocity, contact.normal)
    parting = closing + depth * tuning.SPRING * agent.glide.top_speed / min(me.radius, other.radius)
    lead = clamp(dot(me.direction + other.direction, contact.normal) * tuning.FILE_SHARPNESS, -1.0, 1.0)
    weight = where(contact.is_heedless, tuning.UNYIELDING, 2 * contact.share)
    weight *= 1 - lead * agent.glide.patience * other.walking
    return parting, where((parting > 0) & (is_active | (depth > 0)), weight, 0.0)


@subkernel
def queued(agent: Avoider, contact: Contact, wish: Vector, to_stop: float) -> Vector:
    """It hardly wishes to press on a walker in front. Pressure freezes a crowd, and arches it over a door.

    On one that will not yield it does not press at all: that cushion is so firm that it would bounce.
    """
    me = agent.presence
    other = contact.other
    is_unyielding = (contact.share == 1) & (not contact.is_enemy)
    gap = contact.gap - where(is_unyielding, _comfort(agent, contact, to_stop), 0.0)
    sizes = max(gap, 0.0) / min(me.radius, other.radius)
    receding = -min(dot(other.velocity, contact.normal), 0.0)
    allowed = sizes * agent.glide.top_speed * tuning.QUEUE_CLOSING + receding
    excess = max(-dot(wish, contact.normal) - allowed, 0.0)
    is_oncoming = dot(me.direction, other.direction) < 0
    is_ahead = (dot(me.direction + other.direction, contact.normal) < 0) | is_oncoming
    heed = where(is_ahead & other.walking & (not me.gives_way), min(2 * contact.share, 1.0), 0.0)
    return wish + contact.normal * (excess * where(is_unyielding, 1.0, heed * tuning.RESTRAINT))
