"""Walk one way until the next order, with no search."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel
from navdemo._kernel.vectors import NOWHERE, dot, norm, unit
from navdemo.crowd.agents.placing import is_put_elsewhere
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.orders import stop, tuning
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.orders.target import Moment, Order, Ordered, emit, is_new
from navdemo.grid.plane import ground_offset

RELATION = Relation.ALONG
REFERS_TO = None
GUIDES = True


def order(direction: _checks.Point) -> Order:
    x, y = way = _checks.point(direction, "direction")
    return Order(__name__, RELATION, offset=way) if abs(x) + abs(y) > tuning.AT_REST else stop.ORDER


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    """It makes for a far line across its way, so that sliding along a wall does not turn it."""
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        here = agent.body.position
        way = unit(ground_offset(agents.profile.ground.plane, agent.order.offset))
        if is_new(agent) or is_put_elsewhere(agent) or dot(here - target.origin, way) > tuning.HORIZON / 2:
            emit(agent, NOWHERE, False)
            target.point = here + way * (2 * tuning.HORIZON)
        target.pace = min(norm(agent.order.offset), 1.0)
        target.guide_point = here + way * (tuning.HORIZON - dot(here - target.origin, way))
        target.guidance = Guidance.WAIT if agent.validity.is_held else Guidance.STEERED
