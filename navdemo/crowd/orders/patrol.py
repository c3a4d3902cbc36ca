"""Walk to each point in turn, and round again, skipping those with no path."""

from navdemo._kernel import Ints, kernel
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.orders.rests import checked_pause, keep_time, takes_rest
from navdemo.crowd.orders.target import Moment, Order, Ordered, emit, is_new, is_told, order_of_points

RELATION = Relation.POINT
REFERS_TO = "points"
GUIDES = False


def order(points: bytes, pause: float | tuple[float, float]) -> Order:
    return order_of_points(__name__, RELATION, points)._replace(pause=checked_pause(pause))


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    for slot in slots:
        agent = agents[slot]
        keep_time(agent, moment)
        target = agent.target
        ending = ending_of(agent)
        count = agent.order.point_count
        if not is_new(agent):
            # After a whole round that has got it nowhere, it waits until any leg may be open, this one too.
            target.tries = -1 if agent.validity.opened else target.tries
            was_there = agent.corridor.end == target.origin == agent.body.position
            is_futile = ending == Ending.FAILURE or was_there
            if ending == Ending.NONE or count == 1 or not is_told(agent):
                continue
            if ending == Ending.ARRIVAL and takes_rest(agent, moment):
                continue
            if is_futile and target.tries >= count - 1:
                target.failures = count  # So that trying again reports nothing, until it gets somewhere.
                continue
            target.failures = min(target.failures + (ending == Ending.FAILURE), count) if is_futile else 0
            target.tries = target.tries + 1 if is_futile else 1  # The stop that it is at needs no try.
            target.leg = (target.leg + 1) % count
        emit(agent, NOWHERE, True)
        target.goes_on = count > 1
        target.reports_failure = target.failures < count
