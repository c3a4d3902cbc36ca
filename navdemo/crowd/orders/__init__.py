"""Stage: each kind of order turns its arguments, and how its last target went, into the agent's target.

A kind is a module with `order(...)`, which checks the game's arguments, the kernel `update`, the `RELATION`
of its targets, and what its orders refer to in `REFERS_TO`: "points", "leader", "formation" or None.
It `GUIDES` if any of its targets may be reached with no search. In place of `order`, `stop` has one `ORDER`,
and `move_group` makes many `orders`.
"""

from navdemo._kernel import Ints, Table, kernel
from navdemo.crowd.agents.records import Agents, Arguments
from navdemo.crowd.orders import (
    flee,
    follow,
    go_to,
    go_to_nearest,
    move_group,
    pace,
    patrol,
    steer,
    stop,
    walk,
    wander,
)
from navdemo.crowd.orders.target import Moment, Ordered, look_up_points

# Saves hold a kind's place here, so a new one goes last.
KINDS = (stop, go_to, go_to_nearest, flee, patrol, follow, wander, move_group, steer, walk, pace)
KIND_NUMBERS = {kind.__name__: number for number, kind in enumerate(KINDS)}
_GUIDING = sum(kind.GUIDES << number for number, kind in enumerate(KINDS))


def update(agents: Agents[Ordered], slots: Ints, points: dict[int, bytes], moment: Moment) -> bool:
    """`points` holds those of each order that has any, by slot. Returns whether any of them guides."""
    kinds = _kinds_among(Arguments.table(agents.order), slots)
    is_mixed = kinds & kinds - 1
    guides = kinds & _GUIDING != 0
    while kinds:
        kind = (kinds & -kinds).bit_length() - 1
        kinds &= kinds - 1
        KINDS[kind].update(agents, slots[agents.order["kind"][slots] == kind] if is_mixed else slots, moment)
    if points:
        look_up_points(agents, slots, points)
    return guides


@kernel
def _kinds_among(orders: Table[Arguments], slots: Ints) -> int:
    """A bit for each."""
    kinds = 0
    for slot in slots:
        kinds |= 1 << int(orders[slot].kind)
    return kinds
