"""The shape of the map round a node: where it is one tile wide, and where that ends."""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.following.corridor import SQUEEZE, WALK, way_between
from navdemo.grid.moves import Moves
from navdemo.grid.plane import NO_NODE
from navdemo.search.successors import offset_of


@subroutine
def can_step(moves: Moves, node: int, end: int) -> bool:
    way = way_between(moves, node, end) if end != NO_NODE and end != node else -1
    return way in (WALK, SQUEEZE)


@subkernel
def is_safe_step(moves: Moves, node: int, end: int) -> bool:
    return can_step(moves, node, end) and moves.cost[end] <= dearest_from(moves.cost[node])


@subroutine
def safe_steps(moves: Moves, node: int) -> int:
    """A bit for each step out of a node that leads onto no hazard."""
    steps = untried = int(moves.neighbour_mask[node])
    while untried:
        step = lowest_bit(untried)
        untried &= untried - 1
        if not is_safe_step(moves, node, node + offset_of(moves.stride, step)):
            steps &= ~(1 << step)
    return steps


@subkernel
def count_exits(moves: Moves, node: int, steps: int, before: int) -> tuple[int, int]:
    """How many `steps` there are, counting to three, and the end of one that does not lead to `before`."""
    count = 0
    onward = NO_NODE
    while steps and count < 3:
        end = node + offset_of(moves.stride, lowest_bit(steps))
        steps &= steps - 1
        count += 1
        onward = onward if end == before else end
    return count, onward


@subroutine
def exits_of(moves: Moves, node: int, before: int) -> tuple[int, int]:
    return count_exits(moves, node, safe_steps(moves, node), before)


@subkernel
def is_passage(moves: Moves, node: int) -> bool:
    """The corner of a room is none."""
    count, one = exits_of(moves, node, NO_NODE)
    if count != 2:
        return count < 2
    other = exits_of(moves, node, one)[1]
    across = one + other - node
    return across == node or not (is_safe_step(moves, one, across) and is_safe_step(moves, other, across))
