"""Have no target."""

from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders.target import Order, emit_once

RELATION = Relation.NONE
REFERS_TO = None
GUIDES = False
ORDER = Order(__name__, RELATION, (0.0, 0.0))
update = emit_once
