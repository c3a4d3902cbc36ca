"""Get a distance away from a point, as measured on foot."""

from navdemo import _checks
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders import tracking
from navdemo.crowd.orders.target import Order

RELATION = Relation.AWAY_FROM
REFERS_TO = None
GUIDES = True
update = tracking.update


def order(point: _checks.Point, distance: float) -> Order:
    threat = _checks.point(point, "point")
    return Order(__name__, RELATION, threat, _checks.number(distance, "distance", least=0))
