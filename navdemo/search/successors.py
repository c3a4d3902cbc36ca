"""Which steps are worth taking from a node, given the step that led to it.

A step is pruned when the node behind has a way round to the same place that is cheaper, or as cheap and ends
in a step of higher rank. Of the cheapest ways into any node, the one whose last step ranks highest is thus
never pruned, so searches stay exact. On uniform ground this is the rule of jump point search; stated so, it
holds for any costs, any diagonal rule and hexagons. It takes steps to go both ways, and to depend only on
which nodes are open, so nothing is pruned where an edge lies among a node's neighbours.
"""

import math

import numpy as np

from navdemo._kernel import Longs, subkernel
from navdemo._kernel.intrinsics import lowest_bit, signed
from navdemo.grid.moves import Moves
from navdemo.grid.plane import ALONG_U, ALONG_V, STEP_U, STEP_V

ROUNDING = 1e-12  # Costs that differ by less than this share are equal.

_RANK = np.array([3, 2, 3, 2, 0, 1, 0, 1])
_STEPS = list(zip(STEP_U, STEP_V, strict=True))
# The ring is a node's eight neighbours. _RING_AFTER[8 * a + b] is where step b leads from neighbour a, or -1,
# and _RING_STEPS[a] has a bit for each b that stays on the ring.
_SUMS = [(u + du, v + dv) for u, v in _STEPS for du, dv in _STEPS]
_RING_AFTER = np.array([_STEPS.index(place) if place in _STEPS else -1 for place in _SUMS])
_RING_STEPS = (_RING_AFTER.reshape(8, 8) >= 0) @ (1 << np.arange(8))
# No cheapest path turns by more than a right angle, so a step has four turns. _TURNS[4 * a + i] is one of
# those of step a, and TURN_STEPS[16 * a + bits] has a bit for each step in a set of them.
_TURNS = np.array(
    [b for a in range(8) for b in range(8) if a != b and STEP_U[a] * STEP_U[b] + STEP_V[a] * STEP_V[b] >= 0]
)
TURN_STEPS = (
    ((1 << _TURNS.reshape(8, 4)) @ (np.arange(16) >> np.arange(4)[:, None] & 1)).astype(np.uint8).ravel()
)


@subkernel
def offset_of(stride: int, step: int) -> int:
    """The change in node that a step makes."""
    return int(ALONG_V[step] * stride + ALONG_U[step])


@subkernel
def step_cost(moves: Moves, node: int, step: int) -> float:
    """The cost of an allowed step."""
    length = moves.diagonal_length if step >= 4 else 1.0
    return float(length * (moves.cost[node] + moves.cost[node + offset_of(moves.stride, step)]) / 2)


@subkernel
def has_edge_in_ring(moves: Moves, node: int) -> bool:
    """Whether an edge bars a step between any two of an open node and its neighbours."""
    if not len(moves.edges):
        return False
    barred = signed(moves.edges[node])
    for step in range(8):
        barred |= moves.edges[node + offset_of(moves.stride, step)] & (_RING_STEPS[step] | 1 << (step ^ 2))
    return barred != 0


@subkernel
def packed(step: int, successors: int) -> int:
    """The steps that may follow `step`: its turns in its own nibble, and at bit 32 + step, itself."""
    bits = (successors & 1 << step) << 32
    for i in range(4):
        bits |= (successors >> _TURNS[4 * step + i] & 1) << 4 * step + i
    return int(bits)


@subkernel
def successors_of(moves: Moves, node: int, known: Longs) -> tuple[int, bool]:
    """The unpruned steps, `packed` for each step of arrival, and whether they had to be worked out.

    On level ground only the pattern of open neighbours matters, so `known` remembers those 256 answers.
    """
    if moves.neighbour_mask[node] == 0:
        return 0, False
    pattern = 0
    is_level = True
    for step in range(8):
        cost = moves.cost[node + offset_of(moves.stride, step)]
        pattern |= (cost < math.inf) << step
        is_level &= (cost == math.inf) | (cost == moves.cost[node])
    if is_level and known[pattern]:
        return known[pattern], False
    successors = 0
    ways_in = signed(moves.neighbour_mask[node])
    while ways_in:
        behind = lowest_bit(ways_in)
        ways_in &= ways_in - 1
        successors |= packed(behind ^ 2, moves.neighbour_mask[node] & ~_pruned(moves, node, behind))
    if is_level:
        known[pattern] = successors
    return successors, True


@subkernel
def _pruned(moves: Moves, node: int, behind: int) -> int:
    """A bit for each neighbour that neighbour `behind` should reach round the ring, not through `node`."""
    pruned = 1 << behind
    origin = node + offset_of(moves.stride, behind)
    cost_in = step_cost(moves, node, behind)
    firsts = moves.neighbour_mask[origin] & _RING_STEPS[behind]
    while firsts:
        first = lowest_bit(firsts)
        firsts &= firsts - 1
        middle = _RING_AFTER[8 * behind + first]
        first_cost = step_cost(moves, origin, first)
        pruned |= _is_better(first_cost, first, cost_in + step_cost(moves, node, middle), middle) << middle
        corner = origin + offset_of(moves.stride, first)
        seconds = moves.neighbour_mask[corner] & _RING_STEPS[middle]
        while seconds:
            second = lowest_bit(seconds)
            seconds &= seconds - 1
            end = _RING_AFTER[8 * middle + second]
            way_round = first_cost + step_cost(moves, corner, second)
            pruned |= _is_better(way_round, second, cost_in + step_cost(moves, node, end), end) << end
    return int(pruned)


@subkernel
def _is_better(cost: float, last_step: int, other_cost: float, other_last_step: int) -> bool:
    margin = ROUNDING if _RANK[last_step] > _RANK[other_last_step] else -ROUNDING
    return cost < other_cost * (1 + margin)
