"""Walk to a point, or to anywhere within a distance of it."""

from navdemo import _checks
from navdemo.crowd.arrays import Query
from navdemo.crowd.orders.target import Order, emit_once

update = emit_once


def order(point: _checks.Point, within: float, closest: bool) -> Order:
    goal, within = complex(*_checks.point(point, "point")), _checks.number(within, "within", least=0)
    return Order(__name__, Query.WITHIN if within else Query.POINT, goal, within, bool(closest))
