"""Walk to a point, or to anywhere within a distance of it."""

from navdemo import _checks
from navdemo.crowd.arrays import Query
from navdemo.crowd.orders.target import Order, emit_once

update = emit_once


def order(point: _checks.Point, within: float, closest: bool, in_sight: bool) -> Order:
    goal, within = complex(*_checks.point(point, "point")), _checks.number(within, "within", least=0)
    query, in_sight = Query.WITHIN if within else Query.POINT, bool(in_sight) and within > 0
    return Order(__name__, query, goal, within, bool(closest), in_sight=in_sight)
