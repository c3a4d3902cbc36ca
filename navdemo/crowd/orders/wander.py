"""Stroll between random places near where the order was given."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd.agents.profile_data import to_world
from navdemo.crowd.agents.records import Agents, Relation, Stance
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.records import Trip
from navdemo.crowd.orders.rests import checked_pause, keep_time, takes_rest
from navdemo.crowd.orders.target import Moment, Order, Ordered, emit, is_new

RELATION = Relation.NEAR
REFERS_TO = None
GUIDES = False


def order(distance: float, pause: float | tuple[float, float]) -> Order:
    distance = _checks.number(distance, "distance", least=0)
    return Order(__name__, RELATION, distance=distance, pause=checked_pause(pause))


@subkernel
def _is_shut_in(agent: Ordered) -> bool:
    """Whether its last stroll found nowhere to go, and nothing has opened since."""
    has_stayed = agent.path.last - agent.path.first <= 1 and not agent.path.cost
    return has_stayed and not (agent.validity.opened or agent.target.rests)


@subkernel
def _is_shut_out(agent: Ordered) -> bool:
    """Whether it is as near to its home as it can get. It takes one stroll from there, and tries again."""
    return bool(
        agent.intent.state == Trip.SHORT
        and ending_of(agent) == Ending.FAILURE
        and agent.target.world == agent.order.point
    )


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    for slot in slots:
        agent = agents[slot]
        keep_time(agent, moment)
        has_arrived = ending_of(agent) == Ending.ARRIVAL and not _is_shut_in(agent)
        is_on_ladder = agent.surroundings.stance == Stance.LADDER  # That is no place to rest.
        if is_new(agent) or (has_arrived and (is_on_ladder or not takes_rest(agent, moment))):
            emit(agent, agent.order.point, False)
            agent.target.goes_on = True
        elif _is_shut_out(agent):
            emit(agent, to_world(agents.profile, agent.body.position), False)
            agent.target.goes_on = True
