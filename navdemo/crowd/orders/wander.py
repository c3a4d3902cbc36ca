"""Stroll between random places near where the order was given."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel
from navdemo.crowd.arrays import Agents, Query
from navdemo.crowd.orders.target import Ending, Order, emit, ending_of, is_new
from navdemo.search.intrinsics import records_at


def order(distance: float) -> Order:
    return Order(__name__, Query.NEAR, distance=_checks.number(distance, "distance", least=0))


@kernel
def update(agents: Agents, slots: Ints) -> None:
    for slot in slots:
        agent = records_at(agents, slot)
        is_shut_in = agent.path.last - agent.path.first <= 1 and not agent.validity.opened
        if is_new(agent) or (ending_of(agent) == Ending.ARRIVAL and not is_shut_in):
            emit(agent, agent.given.point, False)
            agent.target.goes_on = True
