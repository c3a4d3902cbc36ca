"""Stroll between random places near where the order was order."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.orders.target import Order, Ordered, emit, is_new

RELATION = Relation.NEAR
REFERS_TO = None


def order(distance: float) -> Order:
    return Order(__name__, RELATION, distance=_checks.number(distance, "distance", least=0))


@kernel
def update(agents: Agents[Ordered], slots: Ints) -> None:
    for slot in slots:
        agent = agents[slot]
        is_shut_in = agent.path.last - agent.path.first <= 1 and not agent.validity.opened
        if is_new(agent) or (ending_of(agent) == Ending.ARRIVAL and not is_shut_in):
            emit(agent, agent.order.point, False)
            agent.target.goes_on = True
