"""Orders that wait their turn, and giving many at once."""

import collections
import itertools

import numpy as np

from navdemo._kernel.vectors import NOWHERE, Vector, dot, unit
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders.target import Formation, Order
from navdemo.crowd.state import CrowdState
from navdemo.ecs.handle import Handle, give_to_group, shown

_MOST_AHEAD = 32  # Queued orders that a vehicle looks along...
_IN_LINE = 0.99  # ...and the cosine within which it takes them for one straight run.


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


def note_onward(state: CrowdState, handles: dict[int, Handle]) -> None:
    """Tell vehicles where their queues lead, so that they need not brake for each point."""
    for slot in state.queueing & state.written:
        handle = handles[slot]
        if handle.queue and handle.inbox["acceleration"] > 0:
            handle.inbox["onward"] = _end_of_run(complex(handle.inbox["point"]), handle.queue)


def _end_of_run(start: Vector, queue: collections.deque[Order]) -> Vector:
    end = NOWHERE
    way = 0j
    for order in itertools.islice(queue, _MOST_AHEAD):
        if order.relation != Relation.POINT or order.point is None or order.points:
            break
        way = way or unit(order.point - start)
        if not dot(unit(order.point - start), way) >= _IN_LINE:
            break
        start = end = order.point
    return end
