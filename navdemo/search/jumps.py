"""Reading the jump table: the steps worth taking from each node, and its jump distances (JPS+).

Costs are read from the move table, which saves a copy. A paused search that an edit has made stale still goes
on over the steps as they were, for as long as the jump table is left alone.

A *junction* is a node that the table does not speak for: one beside an edge or a lock. Every jump stops
there, as at the end of a link, and a search takes all of its steps from its own move table. Keys change
nothing elsewhere, so all profiles that differ only in them share one jump table.
"""

from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Floats, Record, Table, subkernel
from navdemo._kernel.intrinsics import prefetch, signed
from navdemo.grid.plane import ALONG_U, ALONG_V
from navdemo.search import tuning
from navdemo.search.successors import TURN_STEPS, offset_of

NO_STEP = 8  # How a search arrives at a goal, or over a link: nothing is pruned.
LINK_END = 1
JUNCTION = 2

# A jump distance is a byte: a length, and whether it ends at a wall with nowhere to turn on the way.
LONGEST_JUMP = 127  # Nodes. Also bounds how far an edit ripples.
DEAD_END = 128


class JumpNode(Record, is_packed=True):
    jump_distances: Annotated[int, "u4"]  # A byte for each of the four straight steps.
    turns: Annotated[int, "u4"]  # For each step of arrival, a nibble of the turns worth taking...
    onward: Annotated[int, "u1"]  # ...and a bit for whether to go straight on.
    stops: Annotated[int, "u1"]  # Why every jump ends here, if it does: LINK_END and JUNCTION.


class LinkStep(Record):
    source: Annotated[int, "i4"]
    target: Annotated[int, "i4"]
    cost: float


class Shortcut(Record):
    source_u: Annotated[int, "i4"]
    source_v: Annotated[int, "i4"]
    u: Annotated[int, "i4"]
    v: Annotated[int, "i4"]
    cost: float


class Jumps(NamedTuple):
    """A map as searches read it."""

    stride: int
    is_reversed: bool  # Whether a flood goes the way that agents do.
    precomputed_steps: int  # A bit for each step that follows `jump_distances`. The others scan.
    diagonal_length: float
    least_cost: float
    base_cost: float  # With `discount`, as in `MoveTable`.
    discount: float
    greatest_cost: float  # No open node cost more. A stale search crosses a node that has closed at this.
    # Going a by b cells, a >= b, takes a + extra * b of length. Hexagons tell rising from falling diagonals.
    rising_extra: float
    falling_extra: float
    cost: Floats
    neighbour_mask: Bytes
    nodes: Table[JumpNode]
    scan_through: Bytes  # A bit for each scan that goes straight through a node. Apart, to stay in cache.
    links: Table[LinkStep]  # Sorted by target.
    turned_links: Table[LinkStep]  # Likewise, with their ends exchanged, for a search that goes forwards.
    shortcuts: Table[Shortcut]  # The links that are cheaper than a walk at `base_cost`.


@subkernel
def _is_uniform(jumps: Jumps) -> bool:
    """Then no cost need be read, which saves a wait for memory at each node."""
    return jumps.least_cost == jumps.greatest_cost


@subkernel
def cost_of(jumps: Jumps, node: int) -> float:
    """The cost of a node that the table shows as open."""
    return jumps.greatest_cost if _is_uniform(jumps) else float(min(jumps.cost[node], jumps.greatest_cost))


@subkernel
def prefetch_node(jumps: Jumps, node: int) -> None:
    prefetch(jumps.nodes, node)
    if not _is_uniform(jumps):
        prefetch(jumps.cost, node)


@subkernel
def successors_after(jumps: Jumps, node: int, step: int, is_forward: bool) -> int:
    """The steps worth taking from a node that was reached by `step`."""
    here = jumps.nodes[node]
    if here.stops & JUNCTION:
        return _steps_at_junction(jumps, node, is_forward)
    if step == NO_STEP:
        return signed(jumps.neighbour_mask[node])
    return _turns_after(here, step) | signed(here.onward) & 1 << step


@subkernel
def _steps_at_junction(jumps: Jumps, node: int, is_forward: bool) -> int:
    """All the steps that a search can take from an open node."""
    if is_forward:
        return signed(jumps.neighbour_mask[node])
    steps = 0
    for step in range(8):
        steps_from_there = signed(jumps.neighbour_mask[node + offset_of(jumps.stride, step)])
        steps |= (steps_from_there >> (step ^ 2) & 1) << step
    return steps


@subkernel
def first_link_to(links: Table[LinkStep], node: int) -> int:
    """Where the links that end at `node` begin, if there are any."""
    low, high = 0, len(links)
    while low < high:
        middle = (low + high) >> 1
        if links[middle].target < node:
            low = middle + 1
        else:
            high = middle
    return low


@subkernel
def _turns_after(here: JumpNode, step: int) -> int:
    return signed(TURN_STEPS[16 * step + (signed(here.turns) >> 4 * step & 15)])


@subkernel
def jump(jumps: Jumps, node: int, step: int, to_u: int, to_v: int) -> tuple[int, int]:
    """How often to repeat `step` from `node` before there is a choice to make, or 0 if there never is.

    The search's target, (to_u, to_v) away, is never passed. All nodes before the last cost the same.
    Also returns the number of nodes read.
    """
    ahead_u, ahead_v = to_u * ALONG_U[step], to_v * ALONG_V[step]
    if jumps.precomputed_steps >> step & 1:
        # A step that the table lacks is one between two junctions: back over a ledge, or through a lock.
        distance = signed(jumps.nodes[node].jump_distances) >> 8 * step & 255
        distance = 1 if distance == DEAD_END else distance
        is_in_line = to_u * ALONG_V[step] == to_v * ALONG_U[step]
        if is_in_line & (ahead_u + ahead_v > 0) & (ahead_u + ahead_v <= distance & LONGEST_JUMP):
            return ahead_u + ahead_v, 0
        return (0 if distance & DEAD_END else distance), 0
    limit = tuning.LONGEST_SCAN
    if (ahead_u >= 0) & (ahead_v >= 0):  # Stop in line with the target, from where a jump may meet it.
        limit = min(limit, ahead_u if ahead_u else limit, ahead_v if ahead_v else limit)
    return _scan(jumps, node, step, limit)


# The straight steps that branch off each scanning step on open ground.
_SIDES = np.array([0, 0b0101, 0, 0b0101, 0b0011, 0b0110, 0b1100, 0b1001])
# For a set of straight steps, the DEAD_END bits of their jump distances.
_DEAD_ENDS = np.array(
    [sum(DEAD_END << 8 * step for step in range(4) if bits >> step & 1) for bits in range(16)]
)


@subkernel
def _scan(jumps: Jumps, node: int, step: int, limit: int) -> tuple[int, int]:
    """Step on while there is nothing to turn for."""
    offset = offset_of(jumps.stride, step)
    length = 1
    while length < limit and jumps.scan_through[node + length * offset] >> step & 1:
        length += 1
    here = jumps.nodes[node + length * offset]
    leads_on = here.onward >> step & 1
    return (length if length == limit or leads_on or has_turn(jumps, here, step) else 0), length


@subkernel
def has_turn(jumps: Jumps, here: JumpNode, step: int) -> bool:
    """Whether a scan that reaches `here` could usefully do anything but go straight on."""
    turns = _turns_after(here, step)
    is_unusual = turns & ~(_SIDES[step] & jumps.precomputed_steps) != 0
    sees_jump_point = _DEAD_ENDS[turns & 15] & ~signed(here.jump_distances) != 0
    return bool(is_unusual | sees_jump_point | (here.stops != 0))
