"""Walk to each point in turn, and round again, skipping those with no path."""

from navdemo._kernel import Ints, kernel
from navdemo.crowd.arrays import Agents, Query
from navdemo.crowd.orders.target import Ending, Order, emit, ending_of, is_new, order_of_points
from navdemo.crowd.vectors import NOWHERE
from navdemo.search.intrinsics import records_at


def order(points: bytes) -> Order:
    return order_of_points(__name__, Query.POINT, points)


@kernel
def update(agents: Agents, slots: Ints) -> None:
    for slot in slots:
        agent = records_at(agents, slot)
        target, ending, count = agent.target, ending_of(agent), agent.given.point_count
        if not is_new(agent):
            # After a whole round of failures it waits until any leg may be open, this one too.
            target.tries = -1 if agent.validity.opened else target.tries
            is_shut_in = ending == Ending.FAILURE and target.tries >= count - 1
            if ending == Ending.NONE or count == 1 or is_shut_in:
                continue
            target.failures = min(target.failures + 1, count) if ending == Ending.FAILURE else 0
            target.tries = target.tries + 1 if ending == Ending.FAILURE else 0
            target.leg = (target.leg + 1) % count
        emit(agent, NOWHERE, True)
        target.goes_on, target.reports_failure = count > 1, target.failures < count
