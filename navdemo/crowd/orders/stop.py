"""Have no target."""

from navdemo.crowd.arrays import Query
from navdemo.crowd.orders.target import Order, emit_once

ORDER, update = Order(__name__, Query.NONE, 0j), emit_once
