"""Walk to whichever point is cheapest to reach, or to within a distance of it."""

from navdemo import _checks
from navdemo.crowd.arrays import Query
from navdemo.crowd.orders.target import Order, emit_once, order_of_points

update = emit_once


def order(points: bytes, within: float, claim: bool) -> Order:
    within = _checks.number(within, "within", least=0)
    return order_of_points(__name__, Query.ANY_OF, points, within, bool(claim))
