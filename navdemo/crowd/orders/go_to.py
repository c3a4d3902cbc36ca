"""Walk to a point, or to anywhere within a distance of it."""

from navdemo import _checks
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders.target import Order, emit_once, relation_for

RELATION = Relation.WITHIN
REFERS_TO = None
update = emit_once


def order(point: _checks.Point, within: float, closest: bool, in_sight: bool) -> Order:
    goal = complex(*_checks.point(point, "point"))
    within = _checks.number(within, "within", least=0)
    in_sight = bool(in_sight) and within > 0
    return Order(__name__, relation_for(RELATION, within), goal, within, bool(closest), in_sight=in_sight)
