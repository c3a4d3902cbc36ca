"""Stage: crossing links.

On one that takes time an agent is already at the exit, for all that plans and steers. It waits there unseen,
while `report` shows it gliding.
"""

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd.arrays import MOST_CROSSINGS, Agent, Agents
from navdemo.crowd.corridor import link_between
from navdemo.crowd.vectors import Vector
from navdemo.crowd.zones import has_changed_zones
from navdemo.grid.links import ANY_NUMBER
from navdemo.search.intrinsics import records_at


@subkernel
def is_on_link(agent: Agent) -> bool:
    return bool(agent.profile.has_links and agent.transit.link)


@subkernel
def may_enter(agent: Agent, source: int, target: int) -> bool:
    """If it must wait for a place, it asks for one. Nothing may pass unreported in one frame."""
    moves, transit = agent.profile.moves, agent.transit
    link = moves.link_traits[link_between(moves, source, target)]
    if link.duration > 0 and link.capacity != ANY_NUMBER and not agent.profile.exclusive:
        transit.wants = link.id
        if agent.permit.link != link.id:
            return False
    return bool(transit.count - agent.reported.crossings < MOST_CROSSINGS and not has_changed_zones(agent))


@subkernel
def enter(agent: Agent, source: int, target: int, start: Vector) -> None:
    moves, transit = agent.profile.moves, agent.transit
    link = moves.link_traits[link_between(moves, source, target)]
    transit.link, transit.wants, transit.start = link.id, 0, start
    transit.time_left = transit.duration = link.duration


@subkernel
def glide(agent: Agent, time: float) -> float:
    """Returns the time that is left when it is across, or -1."""
    transit = agent.transit
    transit.time_left -= time
    if transit.time_left > 1e-9:
        return -1.0
    _leave(agent)
    return float(max(-transit.time_left, 0.0))


@subkernel
def _leave(agent: Agent) -> None:
    transit = agent.transit
    transit.crossed[transit.count % MOST_CROSSINGS], transit.link = transit.link, 0
    transit.count += 1


@subkernel
def stop_waiting(agent: Agent) -> None:
    if agent.profile.has_links:
        agent.transit.wants = 0


@kernel
def drop_placed(agents: Agents, slots: Ints) -> None:
    """A teleport takes an agent off its link. A save may put a newcomer on one."""
    for slot in slots:
        agent = records_at(agents, slot)
        if agent.params.is_placed and agent.transit.link and agent.result.ordered:
            _leave(agent)
