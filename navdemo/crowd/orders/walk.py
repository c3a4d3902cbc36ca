"""Walk exactly along the lines from point to point, with no search."""

from navdemo._kernel import Ints, kernel
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.orders.target import Moment, Order, Ordered, emit, is_new, is_told, order_of_points

RELATION = Relation.POINT
REFERS_TO = "points"
GUIDES = True


def order(points: bytes, loop: bool) -> Order:
    return order_of_points(__name__, RELATION, points)._replace(loop=bool(loop))


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        order = agent.order
        if is_new(agent) or (target.goes_on and ending_of(agent) == Ending.ARRIVAL and is_told(agent)):
            target.leg = (target.leg + 1) % max(order.point_count, 1)
            emit(agent, NOWHERE, True)
            target.goes_on = target.leg + 1 < order.point_count or (order.loop and order.point_count > 1)
            target.reports_arrival &= not (target.goes_on or order.loop)
        if agent.traits.is_placed:  # Its line is now from there.
            target.origin = agent.body.position
        if is_told(agent) and not target.goes_on:  # If it is shoved off the end, it finds its own way back.
            target.guidance = Guidance.SEARCH
        else:
            target.guidance = Guidance.WAIT if agent.validity.is_held else Guidance.ON_RAILS
