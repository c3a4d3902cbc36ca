"""Orders that wait their turn, and giving many at once."""

import collections

import numpy as np

from navdemo.crowd.orders.target import Formation, Order
from navdemo.crowd.state import CrowdState
from navdemo.ecs.handle import Handle, give_to_group, shown


def give_all(state: CrowdState, orders: dict[Handle, Order]) -> None:
    groups = collections.defaultdict[Formation, dict[Handle, Order]](dict)
    for handle, order in orders.items():
        if order.formation and handle.state:
            groups[order.formation][handle] = order
        else:
            handle.give(order)
    for members in groups.values():
        give_to_group(state, list(members), list(members.values()))


def begin_next_orders(state: CrowdState, handles: dict[int, Handle]) -> None:
    """Give each agent whose order is over the next in its queue."""
    slots = np.fromiter(state.queueing, np.int32, len(state.queueing))
    orders = dict[Handle, Order]()
    for slot in np.sort(slots[shown(state, "over", slots)]).tolist():
        if queue := handles[slot].queue:
            orders[handles[slot]] = queue.popleft()
        if not queue:
            state.queueing.remove(slot)
    give_all(state, orders)
