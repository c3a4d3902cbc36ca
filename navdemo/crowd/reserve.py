"""Stage: give out the free places on links that have a capacity, to those who have waited longest."""

import collections

import numpy as np

from navdemo._kernel import Ints, kernel
from navdemo.crowd.arrays import Agents
from navdemo.grid import Grid
from navdemo.grid.grid import handle_of


def reserve(agents: Agents, slots: Ints, grid: Grid, frame: int, scratch: Ints) -> None:
    users = scratch[: _list_users(agents, slots, frame, scratch)]
    if not (wanted := agents.transit["wants"][users]).any():
        return
    taken, waiting = collections.Counter(agents.transit["link"][users].tolist()), users[wanted != 0]
    waiting = waiting[np.lexsort((agents.given["number"][waiting], agents.permit["since"][waiting]))]
    for slot, link_id in zip(waiting.tolist(), agents.transit["wants"][waiting].tolist(), strict=True):
        if (link := handle_of(grid, link_id)) and taken[link_id] < link.capacity:
            agents.permit["link"][slot], taken[link_id] = link_id, taken[link_id] + 1


@kernel
def _list_users(agents: Agents, slots: Ints, frame: int, users: Ints) -> int:
    """Void last frame's permits, and list those who are on a link or wait for one. Returns how many."""
    count = 0
    for slot in slots:
        transit, permit = agents.transit[slot], agents.permit[slot]
        permit.link, permit.since = 0, (permit.since or frame) if transit.wants else 0
        users[count], count = slot, count + (transit.link != 0 or transit.wants != 0)
    return count
