"""Stage: each kind of order turns its arguments, and how its last target went, into the agent's target.

A kind is a module with `order(...)`, which checks the game's arguments, the kernel `update`, the `RELATION`
of its targets, and what its orders refer to in `REFERS_TO`: "points", "leader", "formation" or None.
"""

import numpy as np

from navdemo._kernel import Ints
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.orders import flee, follow, go_to, go_to_nearest, move_group, patrol, stop, wander
from navdemo.crowd.orders.target import Ordered, look_up_points

# Saves hold a kind's place here, so a new one goes last.
KINDS = (stop, go_to, go_to_nearest, flee, patrol, follow, wander, move_group)
KIND_NUMBERS = {kind.__name__: number for number, kind in enumerate(KINDS)}


def update(agents: Agents[Ordered], slots: Ints, points: dict[int, bytes]) -> None:
    """`points` holds those of each order that has any, by slot."""
    kinds = agents.order["kind"][slots]
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        KINDS[kind].update(agents, slots[kinds == kind])
    if points:
        look_up_points(agents, slots, points)
