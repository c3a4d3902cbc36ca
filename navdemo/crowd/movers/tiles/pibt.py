"""Granting steps by priority inheritance with backtracking (Okumura, Machida, Défago and Tamura, 2022).

Two in a dead end change places by the swap of Okumura, 2023. Steps overlap in time here, so only those who
stand decide or are pushed.
"""

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import PASSAGE_PRIORITY, SLOWER, UNYIELDING
from navdemo.crowd.following.records import RightOfWay
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.board import (
    NOBODY,
    Board,
    clips_body,
    holder_of,
    is_firm,
    is_fixed,
    is_spared_by,
    is_standing,
    keeps_file,
    leaver_of,
    moves_up,
    trails_with,
)
from navdemo.crowd.movers.tiles.records import TileWalker, gives_way
from navdemo.crowd.movers.tiles.way import ahead, end_of, make_home, place_on_way
from navdemo.grid.plane import ALONG_U, NO_NODE
from navdemo.search.local_search import step_between
from navdemo.search.successors import offset_of

_LAST = 1e9  # As a priority.
_BY_LINK = 8  # As a step.
_OPEN, _BUSY, _SHUT = range(3)  # A busy cell will open by itself.
# What counts against a step, in rising order. A pushed agent must above all get off its pusher's way.
_SHOVES_WALKER = 8
_NOT_NEXT = 16
_HOLDS_UP = 24
_NOT_ONWARD = 64
_IN_THE_WAY = 256


@subkernel
def _crossing(board: Board, agents: Agents[TileWalker], one: int, other: int) -> int:
    """The access to a diagonal, given who steps or is about to between the two nodes beside it."""
    for node, end in (one, other), (other, one):
        leaver = leaver_of(board, agents, node)
        holder = holder_of(board, agents, node)
        if leaver != NOBODY and agents[leaver].tile.node == end:
            return _BUSY
        if holder != NOBODY and agents[holder].tile.choice == end:  # In this very push, so waiting is no use.
            return _SHUT
    return _OPEN


@subkernel
def _waits_at_bar(board: Board, agents: Agents[TileWalker], slot: int) -> bool:
    """Whether one who will not make way has long barred its way. Those who wait there need not take turns."""
    agent = agents[slot]
    for count in range(tuning.WAY_AHEAD if agent.intent.futile_time > tuning.PUSH_PATIENCE else 0):
        holder = holder_of(board, agents, ahead(agent, count))
        if holder == NOBODY:
            continue
        if is_fixed(agents[holder]) or (is_firm(agents, slot, holder) and not agents[holder].tile.path):
            return True
    return False


@subkernel
def _access(board: Board, agents: Agents[TileWalker], depth: int, step: int, node: int, turn: int) -> int:
    slot = board.stack[depth]
    tile = agents[slot].tile
    holder = holder_of(board, agents, node)
    leaver = leaver_of(board, agents, node)
    is_diagonal = 4 <= step < _BY_LINK and not agents.profile.ground.plane.hexagonal
    if is_diagonal:
        if clips_body(board, agents, tile.node, node):
            return _SHUT
        access = _crossing(board, agents, tile.node + ALONG_U[step], node - ALONG_U[step])
        if access != _OPEN:
            return access
    if holder == NOBODY:
        return _BUSY if leaver != NOBODY and agents[leaver].tile.by_link else _OPEN
    if holder == board.stack[0]:  # A ring of three or more can turn.
        root = agents[holder].tile
        return _OPEN if depth > 1 and not (root.swaps or root.takes_link) else _SHUT
    other = agents[holder].tile
    stays = is_firm(agents, slot, holder) or is_spared_by(agents[board.stack[0]], agents[holder])
    if stays and is_standing(other):
        return _SHUT
    queues = depth == 0 and (
        trails_with(agents[slot], agents[holder]) or (other.path != 0 and _waits_at_bar(board, agents, slot))
    )
    if queues or not other.is_ready:
        return _BUSY
    return _OPEN if other.turn != turn else _BUSY if other.waits else _SHUT


@subkernel
def _dislike(board: Board, agents: Agents[TileWalker], depth: int, step: int, node: int, turn: int) -> int:
    slot = board.stack[depth]
    agent = agents[slot]
    root = agents[board.stack[0]]
    tile = agent.tile
    holder = holder_of(board, agents, node)
    leaver = leaver_of(board, agents, node)
    is_onward = (step == _BY_LINK or tile.onward >> step & 1) and not (depth == 0 and tile.swaps)
    dislike = (node != tile.next) * _NOT_NEXT + (not is_onward) * _NOT_ONWARD
    if holder != NOBODY:
        other = agents[holder].tile
        dislike += _SHOVES_WALKER if other.path and other.next != tile.node else _HOLDS_UP
    elif leaver != NOBODY and agents[leaver].intent.speed < SLOWER * agent.intent.speed:
        dislike += _HOLDS_UP
    if depth and moves_up(root, agent):
        dislike = _IN_THE_WAY * (node != ahead(root, depth))
    elif depth and place_on_way(root, node, tuning.WAY_AHEAD) >= 0:
        stops_on_way = not tile.path or place_on_way(root, end_of(agent), tuning.PASSAGE_SIGHT) >= 0
        dislike += _IN_THE_WAY * (stops_on_way or not is_onward)
    return int(dislike + ((agent.traits.number * 31 + node * 17 + turn * 7 + step) * 40503 >> 7 & 7))


@subroutine
def _choose(board: Board, agents: Agents[TileWalker], depth: int, turn: int) -> tuple[int, bool]:
    """The best node that the agent at this depth has not tried, or `NO_NODE`; and whether any was busy."""
    tile = agents[board.stack[depth]].tile
    stride = agents.profile.moves.stride
    steps = int(tile.allowed if depth or tile.swaps else 1 << _BY_LINK if tile.takes_link else tile.onward)
    steps &= ~int(tile.tried)
    best = NO_NODE
    least = 1 << 30
    best_step = 0
    is_busy = False
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        node = tile.next if step == _BY_LINK else tile.node + offset_of(stride, step)
        access = _access(board, agents, depth, step, node, turn)
        is_busy |= access == _BUSY
        if access == _OPEN and _dislike(board, agents, depth, step, node, turn) < least:
            best = node
            least = _dislike(board, agents, depth, step, node, turn)
            best_step = step
    tile.tried |= 1 << best_step
    return best, is_busy


@subkernel
def _begin_step(board: Board, agents: Agents[TileWalker], slot: int, node: int) -> None:
    tile = agents[slot].tile
    leaver = leaver_of(board, agents, node)
    if (
        leaver != NOBODY
        and tile.path
        and agents[leaver].tile.in_passage
        and node == tile.next
        and not gives_way(agents[leaver].tile)
    ):
        tile.since = min(tile.since, agents[leaver].tile.since + 1e-7)  # A convoy keeps its right of way.
    board.squares[tile.node].leaver = slot
    board.squares[node].holder = slot
    tile.by_link = tile.takes_link and node == tile.next and slot == board.stack[0]
    tile.right_of_way = RightOfWay.KEEPING_WAY if node == tile.next else RightOfWay.GIVING_WAY
    tile.origin = tile.node
    tile.node = node
    tile.start = tile.position
    tile.choice = NO_NODE
    tile.progress = 0.0
    tile.is_ready = False


@subkernel
def _count_shove(root: TileWalker, agent: TileWalker, level: int) -> None:
    if root.tile.path and not root.destination.moving:
        agent.tile.shoves = 0
    elif level == 1 and not moves_up(root, agent):
        root.tile.shoves = min(root.tile.shoves + 1, tuning.MOST_SHOVES)


@subkernel
def _push(board: Board, agents: Agents[TileWalker], root: int, turn: int, clock: float) -> tuple[bool, bool]:
    """Move an agent, and as many as it takes to clear its cell. Returns whether it did, or may soon."""
    depth = 0
    board.stack[0] = root
    is_busy = False
    agents[root].tile.turn = turn
    agents[root].tile.tried = 0
    agents[root].tile.waits = False
    while depth >= 0:
        tile = agents[board.stack[depth]].tile
        tile.choice, was_busy = _choose(board, agents, depth, turn)
        is_busy = is_busy or was_busy
        holder = holder_of(board, agents, tile.choice)
        if tile.choice == NO_NODE:
            tile.waits = is_busy
            depth -= 1
        elif holder in (NOBODY, root):
            for level in range(depth, -1, -1):
                moved = agents[board.stack[level]].tile
                moved.pushed_at = clock if level and moved.choice != moved.next else moved.pushed_at
                if level and not moved.path:  # Going home can wait for anyone who has an errand.
                    moved.since = clock
                    _count_shove(agents[root], agents[board.stack[level]], level)
                elif level and moved.choice == moved.next and moved.in_passage:
                    moved.since = min(moved.since, agents[root].tile.since + 1e-7)
                if level and moves_up(agents[root], agents[board.stack[level]]):
                    make_home(moved, moved.choice)
                _begin_step(board, agents, board.stack[level], moved.choice)
            return True, False
        else:
            depth += 1
            board.stack[depth] = holder
            other = agents[holder].tile
            other.turn = turn
            other.tried = 0
            other.waits = False
    return False, is_busy


@subkernel
def _swap(board: Board, agents: Agents[TileWalker], root: int, turn: int, clock: float) -> tuple[bool, bool]:
    """Back away, and draw the one in front after it, towards a junction where that can be pushed aside."""
    tile = agents[root].tile
    origin = tile.node
    partner = holder_of(board, agents, tile.next)
    if partner == NOBODY or not agents[partner].tile.is_ready or agents[partner].tile.turn == turn:
        return False, True
    other = agents[partner].tile
    if not other.allowed >> step_between(agents.profile.moves, other.node, origin) & 1:
        return False, False
    other.turn = turn
    other.waits = False
    has_moved, is_busy = _push(board, agents, root, turn, clock)
    if has_moved:
        _begin_step(board, agents, partner, origin)
        other.pushed_at = clock
    return has_moved, is_busy


@subkernel
def _priority_of(agents: Agents[TileWalker], slot: int) -> tuple[float, int]:
    """The least goes first. Those who are getting on in a passage are let out before others come in."""
    tile = agents[slot].tile
    is_leaving = tile.in_passage and tile.path != 0 and not gives_way(tile)
    if keeps_file(agents[slot]) and not is_leaving:  # From the front, so that a whole file sets off at once.
        return _LAST + norm(agents[slot].destination.centre - tile.position), agents[slot].traits.number
    rank = tile.since - PASSAGE_PRIORITY * is_leaving - UNYIELDING * agents[slot].intent.conduct
    return rank, agents[slot].traits.number


@subkernel
def _sort_by_priority(agents: Agents[TileWalker], slots: Ints) -> None:
    """Shell's sort."""
    gap = len(slots)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for i in range(gap, len(slots)):
            slot = slots[i]
            key = _priority_of(agents, slots[i])
            while i >= gap and _priority_of(agents, slots[i - gap]) > key:
                slots[i] = slots[i - gap]
                i -= gap
            slots[i] = slot


@subkernel
def _is_stalled_in_file(board: Board, agents: Agents[TileWalker], slot: int) -> bool:
    """Whether it has long waited for the one before it. The head of a chain may be waiting for its tail."""
    agent = agents[slot]
    holder = holder_of(board, agents, agent.tile.next)
    is_stalled = holder != NOBODY and agent.intent.futile_time > tuning.PUSH_PATIENCE
    return is_stalled and trails_with(agent, agents[holder])


@kernel
def grant_steps(board: Board, agents: Agents[TileWalker], count: int, turn: int, clock: float) -> None:
    """For the first `count` deciders. `turn` is a number that this round alone has."""
    _sort_by_priority(agents, board.deciders[:count])
    for rank in range(count):
        slot = board.deciders[rank]
        tile = agents[slot].tile
        if tile.turn != turn or (tile.takes_link and tile.is_ready):  # No push has tried its link.
            has_moved, is_busy = (
                _swap(board, agents, slot, turn, clock)
                if tile.swaps
                else _push(board, agents, slot, turn, clock)
            )
            if not (has_moved or is_busy):  # Nothing can be done for it, so it is the others' turn.
                tile.since = clock + 1e-6 * (2 - rank / count)  # Of two who fail together, it goes last.
                tile.shoves = tile.shoves if tile.path else min(tile.shoves + 1, tuning.MOST_SHOVES)
                tile.right_of_way = RightOfWay.GIVING_WAY
            elif not has_moved and _is_stalled_in_file(board, agents, slot):
                tile.turn = 0  # So that it can still be pushed.
