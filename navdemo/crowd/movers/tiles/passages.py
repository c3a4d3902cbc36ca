"""Passages one tile wide: when to wait at the mouth, and when two must change places. Nothing here writes."""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit, signed
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import PASSAGE_PRIORITY
from navdemo.crowd.movers.passages import count_exits, exits_of, is_passage, is_safe_step, safe_steps
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.board import NOBODY, Board, holder_of, is_barred, is_rested_on
from navdemo.crowd.movers.tiles.records import TileWalker, gives_way
from navdemo.crowd.movers.tiles.way import ahead, end_of, place_on_way
from navdemo.grid.plane import NO_NODE
from navdemo.search.successors import offset_of


@subroutine
def _free_exits(
    board: Board, agents: Agents[TileWalker], slot: int, node: int, before: int
) -> tuple[int, int]:
    """Like `exits_of`, without those that nobody could be pushed into: one is barred, or a full dead end."""
    moves = agents.profile.moves
    steps = untried = int(moves.neighbour_mask[node])
    safe = safe_steps(moves, node)
    while untried:
        step = lowest_bit(untried)
        untried &= untried - 1
        end = node + offset_of(moves.stride, step)
        if end != before and (not safe >> step & 1 or _is_full(board, agents, slot, end, node)):
            steps &= ~(1 << step)
    return count_exits(moves, node, steps, before)


@subkernel
def _is_full(board: Board, agents: Agents[TileWalker], slot: int, node: int, before: int) -> bool:
    for _ in range(tuning.PASSAGE_SIGHT):
        if is_barred(board, agents, slot, node):
            return True
        count, onward = exits_of(agents.profile.moves, node, before)
        if count != 2 or not is_rested_on(board, agents, node):
            return count < 2 and is_rested_on(board, agents, node)
        before = node
        node = onward
    return False


@subkernel
def _has_junction_behind(board: Board, agents: Agents[TileWalker], slot: int) -> bool:
    node = signed(agents[slot].tile.node)
    before = ahead(agents[slot], 0)
    for _ in range(tuning.PASSAGE_SIGHT):
        count, onward = _free_exits(board, agents, slot, node, before)
        if count != 2:
            return count > 2
        before = node
        node = onward
    return True


@subkernel
def must_swap(board: Board, agents: Agents[TileWalker], slot: int, other: TileWalker) -> bool:
    """Whether a push would only drive `other` past its goal, with no side exit, and backing out helps."""
    agent = agents[slot]
    count = 0
    before = signed(agent.tile.node)
    other_next = ahead(other, 0)
    while ahead(agent, count) != NO_NODE:
        node = ahead(agent, count)
        if count and not is_safe_step(agent.profile.moves, before, node):  # Nobody is pushed on from there.
            break
        if count == tuning.PASSAGE_SIGHT or _free_exits(board, agents, slot, node, before)[0] > 2:
            return False
        before = node
        count += 1
    if other.destination.moving and _free_exits(board, agents, slot, before, NO_NODE)[0] == 2:
        return False  # A follower need not come back.
    goes_in = other_next not in (NO_NODE, signed(agent.tile.node))
    goes_further = goes_in and place_on_way(agent, end_of(other), count) < 0
    return not goes_further and _has_junction_behind(board, agents, slot)


@subkernel
def meets_oncoming(board: Board, agents: Agents[TileWalker], agent: TileWalker) -> bool:
    """Whether someone is on the way out of the passage before it, and it has not yet waited too long."""
    before = signed(agent.tile.node)
    for count in range(tuning.PASSAGE_SIGHT if agent.intent.futile_time < PASSAGE_PRIORITY else 0):
        node = ahead(agent, count)
        is_inside = node != NO_NODE and is_passage(agent.profile.moves, node)
        if node == NO_NODE or not (is_inside or count == 0):  # It keeps off the doorstep too.
            return False
        holder = holder_of(board, agents, node) if is_inside else NOBODY
        if holder != NOBODY:
            other = agents[holder].tile
            is_coming = other.next == before if other.origin == node else other.origin != before
            return bool(other.path != 0 and is_coming and not gives_way(other))
        before = node
    return False
