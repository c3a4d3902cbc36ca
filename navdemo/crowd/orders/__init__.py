"""Stage: each kind of order turns its arguments, and how its last target went, into the agent's target."""

from navdemo.crowd.orders import flee, follow, go_to, go_to_nearest, move_group, patrol, stop, wander

KINDS = (stop, go_to, go_to_nearest, flee, patrol, follow, wander, move_group)
KIND_NUMBERS = {kind.__name__: number for number, kind in enumerate(KINDS)}
