"""Stage: give out the free places on links that have a capacity, to those who have waited longest."""

import collections

import numpy as np

from navdemo._kernel import Ints, kernel
from navdemo.crowd.agents.population import Population
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following import tuning
from navdemo.crowd.following.records import LinkState, Walker
from navdemo.grid import Link
from navdemo.grid.access import handle_of


def give_permits(population: Population) -> None:
    groups = population.active
    if not any(group.has_capacities for group in groups):
        return
    agents = population.rows(Walker, groups[0])
    scratch = population.lists[0]
    keeps_turns = population.clock < tuning.KEPT_TURN_TIME
    users = scratch[: _list_users(agents, population.slots, population.frame, keeps_turns, scratch)]
    is_on_link = agents.crossing["state"][users] == LinkState.ON_LINK
    if is_on_link.all():
        return
    taken = collections.Counter(agents.crossing["link"][users[is_on_link]].tolist())
    queue = _in_turn(population, users[~is_on_link])
    for slot, link_id in zip(queue.tolist(), agents.crossing["link"][queue].tolist(), strict=True):
        link = handle_of(population.navigation.grid, link_id)
        if isinstance(link, Link) and taken[link_id] < (link.capacity or 0):
            agents.permit["link"][slot] = link_id
            taken[link_id] += 1


def turns_in_queues(population: Population, slots: Ints) -> tuple[Ints, Ints]:
    """For each, the id of the link that it waits for and its turn among all who wait, from 1. Or zeros."""
    agents = population.agents
    is_waiting = (agents.crossing["state"] == LinkState.QUEUED) | (agents.permit["since"] < 0)
    is_waiting &= agents.crossing["state"] != LinkState.ON_LINK
    queue = _in_turn(population, slots[(slots >= 0) & is_waiting[slots]])
    turns = np.zeros(len(is_waiting), np.int32)
    turns[queue] = np.arange(len(queue)) + 1
    own = np.where(slots >= 0, turns[slots], np.int32(0))
    return np.where(own, agents.crossing["link"][slots], 0).astype(np.int32), own


def keep_turns(population: Population, slots: Ints, links: Ints, turns: Ints) -> None:
    """In a new crowd, put them ahead of all others, even while they wait for their routes."""
    is_waiting = links > 0
    population.agents.crossing["link"][slots[is_waiting]] = links[is_waiting]
    population.agents.permit["since"][slots[is_waiting]] = turns[is_waiting].astype(np.int64) - 2**31


def _in_turn(population: Population, queue: Ints) -> Ints:
    since = population.agents.permit["since"][queue]
    return queue.take(np.lexsort((population.agents.traits["number"][queue], since, since == 0)))


@kernel
def _list_users(agents: Agents[Walker], slots: Ints, frame: int, keeps_turns: bool, users: Ints) -> int:
    """Void last frame's permits, and list those who are on a link or wait for one. Returns how many."""
    count = 0
    for slot in slots:
        state = agents[slot].crossing.state
        permit = agents[slot].permit
        is_kept = keeps_turns and permit.since < 0 and state == LinkState.OFF_LINK
        permit.link = 0
        permit.since = (permit.since or frame) if state == LinkState.QUEUED or is_kept else 0
        users[count] = slot
        count += state != LinkState.OFF_LINK or is_kept
    return count
