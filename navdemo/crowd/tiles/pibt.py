"""Granting steps by priority inheritance with backtracking (Okumura, Machida, Défago and Tamura, 2022).

Two in a dead end change places by the swap of Okumura, 2023. Steps overlap in time here, so only those who
stand decide or are pushed.
"""

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents
from navdemo.crowd.tiles.board import NOBODY, Board, holder_of, is_firm, is_standing, leaver_of
from navdemo.crowd.tiles.way import NO_NODE, end_of, place_on_way
from navdemo.search.intrinsics import lowest_bit, records_at
from navdemo.search.local_search import step_between
from navdemo.search.successors import ALONG_U, offset_of

_BY_LINK = 8  # As a step.
_OPEN, _BUSY, _SHUT = range(3)  # A busy cell will open by itself.
# What counts against a step, in rising order. A pushed agent must above all get off its pusher's way.
_SHOVES_WALKER, _NOT_NEXT, _HOLDS_UP, _NOT_ONWARD, _IN_THE_WAY = 8, 16, 24, 64, 256


@subkernel
def _crosses(board: Board, agents: Agents, one: int, other: int) -> bool:
    """Whether someone steps, or is about to, from either of two nodes to the other."""
    for node, end in (one, other), (other, one):
        leaver, holder = leaver_of(board, agents, node), holder_of(board, agents, node)
        if (leaver != NOBODY and agents.tile[leaver].node == end) or (
            holder != NOBODY and agents.tile[holder].choice == end
        ):
            return True
    return False


@subkernel
def _access(board: Board, agents: Agents, depth: int, step: int, node: int, turn: int) -> int:
    slot = board.stack[depth]
    tile, holder, leaver = agents.tile[slot], holder_of(board, agents, node), leaver_of(board, agents, node)
    is_diagonal = 4 <= step < _BY_LINK and not agents.profile.ground.plane.hexagonal
    if is_diagonal and _crosses(board, agents, tile.node + ALONG_U[step], node - ALONG_U[step]):
        return _BUSY
    if holder == NOBODY:
        return _BUSY if leaver != NOBODY and agents.tile[leaver].by_link else _OPEN
    if holder == board.stack[0]:  # A ring of three or more can turn.
        root = agents.tile[holder]
        return _OPEN if depth > 1 and not (root.swaps or root.takes_link) else _SHUT
    other = agents.tile[holder]
    if is_firm(agents, slot, holder) and is_standing(other):
        return _SHUT
    if not other.is_ready:
        return _BUSY
    return _OPEN if other.turn != turn else _BUSY if other.waits else _SHUT


@subkernel
def _dislike(board: Board, agents: Agents, depth: int, step: int, node: int, turn: int) -> int:
    slot = board.stack[depth]
    agent, root = records_at(agents, slot), records_at(agents, board.stack[0])
    tile, holder, leaver = agent.tile, holder_of(board, agents, node), leaver_of(board, agents, node)
    is_onward = (step == _BY_LINK or tile.onward >> step & 1) and not (depth == 0 and tile.swaps)
    dislike = (node != tile.next) * _NOT_NEXT + (not is_onward) * _NOT_ONWARD
    if holder != NOBODY:
        other = agents.tile[holder]
        dislike += _SHOVES_WALKER if other.path and other.next != tile.node else _HOLDS_UP
    elif leaver != NOBODY and agents.move[leaver].speed < tuning.SLOWER * agent.move.speed:
        dislike += _HOLDS_UP
    if depth and place_on_way(root, node, 4) >= 0:
        stops_on_way = not tile.path or place_on_way(root, end_of(agent), tuning.PASSAGE_SIGHT) >= 0
        dislike += _IN_THE_WAY * (stops_on_way or not is_onward)
    return int(dislike + ((agent.given.number * 31 + node * 17 + turn * 7 + step) * 40503 >> 7 & 7))


@subroutine
def _choose(board: Board, agents: Agents, depth: int, turn: int) -> tuple[int, bool]:
    """The best node that the agent at this depth has not tried, or `NO_NODE`; and whether any was busy."""
    tile, stride = agents.tile[board.stack[depth]], agents.profile.moves.stride
    steps = int(tile.allowed if depth or tile.swaps else 1 << _BY_LINK if tile.takes_link else tile.onward)
    steps, best, least, best_step, is_busy = steps & ~int(tile.tried), NO_NODE, 1 << 30, 0, False
    while steps:
        step, steps = lowest_bit(steps), steps & steps - 1
        node = tile.next if step == _BY_LINK else tile.node + offset_of(stride, step)
        access = _access(board, agents, depth, step, node, turn)
        is_busy |= access == _BUSY
        if access == _OPEN and _dislike(board, agents, depth, step, node, turn) < least:
            best, least, best_step = node, _dislike(board, agents, depth, step, node, turn), step
    tile.tried |= 1 << best_step
    return best, is_busy


@subkernel
def _begin_step(board: Board, agents: Agents, slot: int, node: int) -> None:
    tile, leaver = agents.tile[slot], leaver_of(board, agents, node)
    if (
        leaver != NOBODY
        and agents.tile[leaver].in_passage
        and node == tile.next
        and not agents.tile[leaver].gives_way
    ):
        tile.since = min(tile.since, agents.tile[leaver].since + 1e-7)  # A convoy keeps its right of way.
    board.squares[tile.node].leaver, board.squares[node].holder = slot, slot
    tile.by_link = tile.takes_link and node == tile.next and slot == board.stack[0]
    tile.gives_way = node != tile.next
    tile.origin, tile.node, tile.start, tile.choice = tile.node, node, tile.position, NO_NODE
    tile.progress, tile.is_ready = 0.0, False


@subkernel
def _push(board: Board, agents: Agents, root: int, turn: int, clock: float) -> tuple[bool, bool]:
    """Move an agent, and as many as it takes to clear its cell. Returns whether it did, or may soon."""
    depth, board.stack[0], is_busy = 0, root, False
    agents.tile[root].turn, agents.tile[root].tried, agents.tile[root].waits = turn, 0, False
    while depth >= 0:
        tile = agents.tile[board.stack[depth]]
        tile.choice, was_busy = _choose(board, agents, depth, turn)
        is_busy, holder = is_busy or was_busy, holder_of(board, agents, tile.choice)
        if tile.choice == NO_NODE:
            tile.waits, depth = is_busy, depth - 1
        elif holder in (NOBODY, root):
            for level in range(depth, -1, -1):
                moved = agents.tile[board.stack[level]]
                moved.pushed_at = clock if level and moved.choice != moved.next else moved.pushed_at
                if level and moved.choice == moved.next and moved.in_passage:
                    moved.since = min(moved.since, agents.tile[root].since + 1e-7)
                _begin_step(board, agents, board.stack[level], moved.choice)
            return True, False
        else:
            depth += 1
            board.stack[depth], other = holder, agents.tile[holder]
            other.turn, other.tried, other.waits = turn, 0, False
    return False, is_busy


@subkernel
def _swap(board: Board, agents: Agents, root: int, turn: int, clock: float) -> tuple[bool, bool]:
    """Back away, and draw the one in front after it, towards a junction where that can be pushed aside."""
    tile = agents.tile[root]
    origin, partner = tile.node, holder_of(board, agents, tile.next)
    if partner == NOBODY or not agents.tile[partner].is_ready or agents.tile[partner].turn == turn:
        return False, True
    other = agents.tile[partner]
    if not other.allowed >> step_between(agents.profile.moves, other.node, origin) & 1:
        return False, False
    other.turn, other.waits = turn, False
    has_moved, is_busy = _push(board, agents, root, turn, clock)
    if has_moved:
        _begin_step(board, agents, partner, origin)
        other.pushed_at = clock
    return has_moved, is_busy


@subkernel
def _priority_of(agents: Agents, slot: int) -> tuple[float, int]:
    """The least goes first. Those who are getting on in a passage are let out before others come in."""
    tile = agents.tile[slot]
    is_leaving = tile.in_passage and tile.path != 0 and not tile.gives_way
    return tile.since - tuning.PASSAGE_PRIORITY * is_leaving, agents.given[slot].number


@subkernel
def _sort_by_priority(agents: Agents, slots: Ints) -> None:
    """Shell's sort."""
    gap = len(slots)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for i in range(gap, len(slots)):
            slot, key = slots[i], _priority_of(agents, slots[i])
            while i >= gap and _priority_of(agents, slots[i - gap]) > key:
                slots[i], i = slots[i - gap], i - gap
            slots[i] = slot


@kernel
def grant_steps(board: Board, agents: Agents, count: int, turn: int, clock: float) -> None:
    """For the first `count` deciders. `turn` is a number that this round alone has."""
    _sort_by_priority(agents, board.deciders[:count])
    for slot in board.deciders[:count]:
        tile = agents.tile[slot]
        if tile.turn != turn:
            has_moved, is_busy = (
                _swap(board, agents, slot, turn, clock)
                if tile.swaps
                else _push(board, agents, slot, turn, clock)
            )
            if not (has_moved or is_busy):  # Nothing can be done for it, so it is the others' turn.
                tile.since, tile.gives_way = clock + 1e-6, True
