"""Walk to whichever point is cheapest to reach."""

from navdemo.crowd.arrays import Query
from navdemo.crowd.orders.target import Order, emit_once, order_of_points

update = emit_once


def order(points: bytes) -> Order:
    return order_of_points(__name__, Query.ANY_OF, points)
