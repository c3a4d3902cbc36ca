"""Stage: give out the free places on links that have a capacity, to those who have waited longest."""

import collections

import numpy as np

from navdemo._kernel import Ints, kernel
from navdemo.crowd.agents.population import Population
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.records import LinkState, Walker
from navdemo.grid.grid import handle_of
from navdemo.grid.links import ANY_NUMBER


def give_permits(population: Population) -> None:
    groups = population.active
    if not any((group.table.moves.link_traits["capacity"] != ANY_NUMBER).any() for group in groups):
        return
    agents = population.rows(Walker, groups[0])
    scratch = population.lists[0]
    users = scratch[: _list_users(agents, population.slots, population.frame, scratch)]
    is_queued = agents.crossing["state"][users] == LinkState.QUEUED
    if not is_queued.any():
        return
    taken = collections.Counter(agents.crossing["link"][users[~is_queued]].tolist())
    queue = users[is_queued]
    queue = queue[np.lexsort((agents.traits["number"][queue], agents.permit["since"][queue]))]
    for slot, link_id in zip(queue.tolist(), agents.crossing["link"][queue].tolist(), strict=True):
        if (link := handle_of(population.navigation.grid, link_id)) and taken[link_id] < link.capacity:
            agents.permit["link"][slot] = link_id
            taken[link_id] += 1


@kernel
def _list_users(agents: Agents[Walker], slots: Ints, frame: int, users: Ints) -> int:
    """Void last frame's permits, and list those who are on a link or wait for one. Returns how many."""
    count = 0
    for slot in slots:
        state = agents[slot].crossing.state
        permit = agents[slot].permit
        permit.link = 0
        permit.since = (permit.since or frame) if state == LinkState.QUEUED else 0
        users[count] = slot
        count += state != LinkState.OFF_LINK
    return count
