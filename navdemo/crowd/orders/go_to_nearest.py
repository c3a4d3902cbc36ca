"""Walk to whichever point is cheapest to reach, or to within a distance of it."""

from navdemo import _checks
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders.target import Order, emit_once, order_of_points

RELATION = Relation.ANY_OF
REFERS_TO = "points"
GUIDES = False
update = emit_once


def order(points: bytes, within: float, claim: bool) -> Order:
    within = _checks.number(within, "within", least=0)
    return order_of_points(__name__, RELATION, points, within, bool(claim))
