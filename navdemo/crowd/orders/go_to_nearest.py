"""Walk to whichever point is cheapest to reach."""

from collections.abc import Iterable

from navdemo import _checks
from navdemo.crowd.arrays import Query
from navdemo.crowd.orders.target import Order, emit_once, order_of_points

update = emit_once


def order(points: Iterable[_checks.Point]) -> Order:
    return order_of_points(__name__, Query.ANY_OF, points)
