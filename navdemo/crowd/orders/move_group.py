"""Walk to a place in a formation. On the way, `formations` guides it along its group's route."""

from navdemo._checks import Point
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders.target import Formation, Order, emit_once

RELATION = Relation.POINT
REFERS_TO = "formation"
GUIDES = False
update = emit_once


def orders(formation: Formation, places: list[Point], offsets: list[Point], closest: bool) -> list[Order]:
    shared = Order(__name__, RELATION, closest=closest, formation=formation)[3:-1]
    pairs = zip(places, offsets, strict=True)
    return [Order._make((__name__, RELATION, place, *shared, offset)) for place, offset in pairs]
