"""Walk to each point in turn, and round again, skipping those with no path."""

from navdemo._kernel import Ints, kernel
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.orders.target import Order, Ordered, emit, is_new, order_of_points

RELATION = Relation.POINT
REFERS_TO = "points"


def order(points: bytes) -> Order:
    return order_of_points(__name__, RELATION, points)


@kernel
def update(agents: Agents[Ordered], slots: Ints) -> None:
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        ending = ending_of(agent)
        count = agent.order.point_count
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
        target.goes_on = count > 1
        target.reports_failure = target.failures < count
