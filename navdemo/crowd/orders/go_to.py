"""Walk to a point, or to anywhere within a distance of it."""

from navdemo import _checks
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders import tracking
from navdemo.crowd.orders.target import Order, relation_for

RELATION = Relation.WITHIN
REFERS_TO = None
GUIDES = True
_AT_POINT = relation_for(RELATION, 0)
update = tracking.update


def order(point: _checks.Point, within: float, closest: bool, in_sight: bool) -> Order:
    goal = _checks.point(point, "point")
    if not (within := _checks.number(within, "within", least=0)):
        return Order(__name__, _AT_POINT, goal, within, bool(closest))
    return Order(__name__, RELATION, goal, within, bool(closest), in_sight=bool(in_sight))
