"""A grid and a profile reduced to a byte of allowed steps and a cost for each node."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._archive import Range
from navdemo._checks import LARGEST
from navdemo._kernel import Bytes, Floats, Ints, Table, kernel
from navdemo.grid.edges import barred_steps
from navdemo.grid.links import DERIVED, LinkTraits
from navdemo.grid.plane import STEP_U, STEP_V
from navdemo.grid.realms import ONE_REALM

NEVER, BOTH_FREE, ONE_FREE, ALWAYS, HEXAGONS = range(5)
DIAGONAL_RULES = {"never": NEVER, "both_free": BOTH_FREE, "one_free": ONE_FREE, "always": ALWAYS}

COSTS = Range(1 / LARGEST, LARGEST)


class Moves(NamedTuple):
    """What a search needs of a map. Arrays are indexed by node, and change in place."""

    stride: int
    rule: int
    diagonal_length: float  # Of steps 4 to 7: the square root of 2, or 1 on hexagons.
    neighbour_mask: Bytes  # Bit d allows step d out of the node. Only a ledge makes a step one-way.
    cost: Floats  # inf where this profile cannot stand.
    edges: Bytes  # As `edges.py` has them, for the whole footprint. The masks allow for them already.
    # The links that are switched on, as `LinkSteps` holds them. Their ends may be closed.
    link_source: Ints
    link_target: Ints
    link_cost: Floats
    link_traits: Table[LinkTraits]
    realms: Ints = ONE_REALM


@kernel
def has_jumps(moves: Moves) -> bool:
    """Whether any of its links is one of the map's."""
    index = 0
    while index < len(moves.link_traits) and moves.link_traits[index].id == DERIVED:
        index += 1
    return index < len(moves.link_traits)


def _steps_by_pattern() -> Bytes:
    """The allowed steps, by rule and then by which of 3 x 3 nodes are open: a bit each, column by column."""
    patterns = np.arange(512)
    places = [3 * (u + 1) + v + 1 for u, v in zip(STEP_U, STEP_V, strict=True)]
    free = sum((patterns >> place & 1) << step for step, place in enumerate(places)) * (patterns >> 4 & 1)
    sides = free & 0b1111
    next_sides = (sides >> 1 | sides << 3) & 0b1111
    by_rule = {
        NEVER: sides,
        BOTH_FREE: sides | free & (sides & next_sides) << 4,
        ONE_FREE: sides | free & (sides | next_sides) << 4,
        ALWAYS: free,
        HEXAGONS: free & 0b1010_1111,
    }
    return np.concatenate([by_rule[rule] for rule in sorted(by_rule)]).astype(np.uint8)


_STEPS_BY_PATTERN = _steps_by_pattern()


@kernel
def find_steps(moves: Moves, first: int, last: int) -> None:
    """Work out the steps of the nodes from `first` up to `last`."""
    first = max(first, moves.stride + 1)
    last = min(last, len(moves.cost) - moves.stride - 1)
    pattern = 0
    for node in range(first - 2, last if first < last else 0):
        pattern >>= 3
        for row in range(3):
            pattern |= (moves.cost[node + 1 + (row - 1) * moves.stride] < math.inf) << 6 + row
        if node >= first:
            moves.neighbour_mask[node] = _STEPS_BY_PATTERN[512 * moves.rule + pattern]
    for node in range(first, last if len(moves.edges) else 0):
        if moves.neighbour_mask[node]:
            moves.neighbour_mask[node] &= ~barred_steps(
                moves.edges, moves.stride, moves.rule == HEXAGONS, node
            )
