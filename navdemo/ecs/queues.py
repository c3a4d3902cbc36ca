"""Orders that wait their turn."""

import collections
import itertools

import numpy as np

from navdemo._kernel.vectors import NOWHERE, Vector, dot, unit
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders.target import Order
from navdemo.crowd.state import CrowdState
from navdemo.ecs.handle import Handle

_MOST_AHEAD = 32  # Queued orders that a vehicle looks along...
_IN_LINE = 0.99  # ...and the cosine within which it takes them for one straight run.


def begin_next_orders(state: CrowdState, handles: dict[int, Handle]) -> None:
    """Give each agent whose order is over the next in its queue."""
    slots = np.fromiter(state.queueing, np.int32, len(state.queueing))
    for slot in slots[state.agents.shown["over"][slots]].tolist():
        if queue := handles[slot].queue:
            handles[slot].give(queue.popleft())
        if not queue:
            state.queueing.remove(slot)


def note_onward(state: CrowdState, handles: dict[int, Handle]) -> None:
    """Tell vehicles where their queues lead, so that they need not brake for each point."""
    for slot in state.queueing & state.written:
        handle = handles[slot]
        if handle.queue and handle.read("acceleration") > 0:
            handle.write("onward", _end_of_run(handle.read("point"), handle.queue))


def _end_of_run(start: Vector, queue: collections.deque[Order]) -> Vector:
    end = NOWHERE
    way = 0j
    for order in itertools.islice(queue, _MOST_AHEAD):
        if order.relation != Relation.POINT or order.point is None or order.points:
            break
        point = complex(*order.point)
        way = way or unit(point - start)
        if not dot(unit(point - start), way) >= _IN_LINE:
            break
        start = end = point
    return end
