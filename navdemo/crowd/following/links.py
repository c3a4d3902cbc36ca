"""Crossing links, for any mover.

On one that takes time an agent is already at the exit, for all that plans and steers. It waits there unseen,
while `report` shows it gliding.
"""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector
from navdemo.crowd.following.corridor import link_between
from navdemo.crowd.following.records import MOST_CROSSINGS, Crossing, LinkState, Walker
from navdemo.crowd.following.zones import has_changed_zones
from navdemo.grid.links import ANY_NUMBER


@subkernel
def is_on_link(agent: Walker) -> bool:
    return agent.profile.has_links and agent.crossing.state == LinkState.ON_LINK


@subkernel
def is_queued(agent: Walker) -> bool:
    return agent.profile.has_links and agent.crossing.state == LinkState.QUEUED


@subkernel
def link_of(crossing: Crossing) -> int:
    """The id of the one that it is on, or 0."""
    return crossing.link if crossing.state == LinkState.ON_LINK else 0


@subkernel
def has_permit(agent: Walker, source: int, target: int) -> bool:
    """Whether there is a place for it on a link. If it must wait for one, it joins the queue."""
    moves = agent.profile.moves
    link = moves.link_traits[link_between(moves, source, target)]
    if link.duration == 0 or link.capacity == ANY_NUMBER:
        return True
    agent.crossing.state = LinkState.QUEUED
    agent.crossing.link = link.id
    return agent.permit.link == link.id


@subkernel
def leave_queue(agent: Walker) -> None:
    if is_queued(agent):
        agent.crossing.state = LinkState.OFF_LINK


@subkernel
def may_enter(agent: Walker, here: Vector) -> bool:
    """Nothing may pass unreported in one frame."""
    is_ring_full = agent.crossing.count - agent.announced.crossings >= MOST_CROSSINGS
    return not (is_ring_full or has_changed_zones(agent, here))


@subkernel
def enter(agent: Walker, source: int, target: int, start: Vector) -> None:
    moves = agent.profile.moves
    crossing = agent.crossing
    link = moves.link_traits[link_between(moves, source, target)]
    crossing.state = LinkState.ON_LINK
    crossing.link = link.id
    crossing.start = start
    crossing.time_left = crossing.duration = link.duration


@subkernel
def glide(agent: Walker, time: float) -> float:
    """Returns the time that is left when it is across, or -1."""
    crossing = agent.crossing
    crossing.time_left -= time
    if crossing.time_left > 1e-9:
        return -1.0
    leave_link(crossing)
    return max(-crossing.time_left, 0.0)


@subkernel
def leave_link(crossing: Crossing) -> None:
    crossing.crossed[crossing.count % MOST_CROSSINGS] = crossing.link
    crossing.count += 1
    crossing.state = LinkState.OFF_LINK
