"""Giving a cell to each agent that is new, has been moved by the game, or has lost the one that it held."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import dot, unit
from navdemo.crowd.agents.filters import are_opposed
from navdemo.crowd.agents.profile_data import stand_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import DETOUR_REACH
from navdemo.crowd.following.corridor import LINK, link_between, way_between
from navdemo.crowd.following.links import enter, is_on_link, leave_link, may_enter
from navdemo.crowd.following.ranges import would_do
from navdemo.crowd.movers.passages import can_step, is_passage, is_safe_step
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.board import (
    NOBODY,
    Board,
    holder_of,
    is_barred,
    is_fixed,
    is_rested_on,
    is_spared_by,
    is_standing,
    leaver_of,
)
from navdemo.crowd.movers.tiles.records import TileWalker
from navdemo.crowd.movers.tiles.way import ahead, make_home
from navdemo.grid.plane import NO_NODE
from navdemo.grid.walls.ground import cell_under
from navdemo.search import local_search as local


@subkernel
def _is_free_for(board: Board, agents: Agents[TileWalker], slot: int, node: int) -> bool:
    holder = holder_of(board, agents, node)
    leaver = leaver_of(board, agents, node)
    is_left = leaver in (NOBODY, slot) or agents[leaver].tile.progress > 0.5
    return holder in (NOBODY, slot) and is_left


@subroutine
def _nearest_free(board: Board, agents: Agents[TileWalker], slot: int, start: int) -> tuple[int, int]:
    """On foot, or `NO_NODE`; of equals, none in a nook. Also how many nodes it tried."""
    moves = agents.profile.moves
    search = board.search
    tried = 0
    local.set_out(search, moves, start, start, DETOUR_REACH)
    while True:
        node = local.pop(search, moves)
        tried += 1
        if node == NO_NODE or _is_free_for(board, agents, slot, node):
            return node, tried
        steps = local.steps_within(search, moves, node, start, DETOUR_REACH)
        while steps:
            step, end, steps = local.take_step(moves, node, steps)
            local.relax(search, moves, node, step, local.step_length(moves, step), is_passage(moves, end) + 0)


@subkernel
def _leave_board(agent: TileWalker) -> None:
    tile = agent.tile
    tile.node = NO_NODE
    tile.origin = NO_NODE
    tile.position = agent.body.position
    tile.time = 0.0


@subkernel
def _sit(board: Board, agent: TileWalker, slot: int, node: int, is_there: bool) -> None:
    """One that is in the cell walks to its centre, and any other is put there."""
    tile = agent.tile
    centre = stand_at(agent.profile, node)
    is_own_doing = tile.node != NO_NODE and tile.position == agent.body.position
    tile.start = tile.position = agent.body.position if is_there else centre
    tile.node = node
    tile.origin = node
    tile.by_link = False
    board.squares[node].holder = slot
    tile.progress = 1.0 if tile.start == centre or is_fixed(agent) else 0.0
    tile.has_jumped = tile.is_lost = not is_there
    if not (tile.path or (is_own_doing and is_there and not is_fixed(agent))):
        make_home(tile, node)


@subkernel
def _has_lost_seat(board: Board, agents: Agents[TileWalker], agent: TileWalker, slot: int) -> bool:
    tile = agent.tile
    moves = agent.profile.moves
    if (
        tile.position != agent.body.position
        or tile.node == NO_NODE
        or holder_of(board, agents, tile.node) != slot
    ):
        return True
    if is_standing(tile):
        return bool(agent.intent.escape != 0 or tile.position != stand_at(agent.profile, tile.node))
    is_crossing = tile.origin != tile.node and tile.progress < 0.5 and not tile.by_link
    return bool(
        moves.cost[tile.node] == math.inf or (is_crossing and not can_step(moves, tile.origin, tile.node))
    )


@subkernel
def _is_leaving(agent: TileWalker) -> bool:
    """Whether it has begun a step out of a cell, and is still in that."""
    tile = agent.tile
    is_in_step = tile.origin != tile.node and tile.position == agent.body.position
    return bool(is_in_step and cell_under(agent.profile.ground, tile.position) == tile.origin)


@subkernel
def _can_turn_back(board: Board, agents: Agents[TileWalker], slot: int) -> bool:
    """Whether the cell that it is leaving has nobody else in it yet."""
    node = agents[slot].tile.origin
    behind = holder_of(board, agents, node)
    is_empty = behind == NOBODY or _is_leaving(agents[behind])
    return _is_leaving(agents[slot]) and is_empty and agents.profile.moves.cost[node] < math.inf


@subkernel
def _turn_back(board: Board, agents: Agents[TileWalker], slot: int) -> None:
    """Take back the cell that it is leaving, and so on down the file behind it."""
    while slot != NOBODY and _can_turn_back(board, agents, slot):
        node = agents[slot].tile.origin
        behind = holder_of(board, agents, node)
        _sit(board, agents[slot], slot, node, True)
        slot = behind


@subkernel
def _can_go_on(board: Board, agents: Agents[TileWalker], agent: TileWalker) -> bool:
    """Whether a pause has left it on its way to an empty cell, so that it need not go back to its own."""
    tile = agent.tile
    node = ahead(agent, 0)
    if not (tile.path and agent.intent.walking and can_step(agent.profile.moves, tile.node, node)):
        return False
    centre = stand_at(agent.profile, tile.node + 0)
    is_on_way = (
        dot(unit(tile.position - centre), unit(stand_at(agent.profile, node) - centre)) > tuning.ON_LINE
    )
    return is_on_way and holder_of(board, agents, node) == leaver_of(board, agents, node) == NOBODY


@kernel
def seat_fixed(board: Board, agents: Agents[TileWalker], slots: Ints) -> None:
    """Those whom only the game moves take their cells first."""
    for slot in slots:
        agent = agents[slot]
        agent.tile.has_jumped = False
        agent.tile.is_lost = False
        agent.tile.walked = 0.0
        if is_fixed(agent) and not is_on_link(agent):
            node = cell_under(agents.profile.ground, agent.body.position)
            if node != NO_NODE:
                _sit(board, agent, slot, node, True)
            else:
                _leave_board(agent)


@kernel
def seat_others(board: Board, agents: Agents[TileWalker], slots: Ints, dt: float) -> None:
    """Also hands out the frame's time. One that finds no cell, or no time to look, waits off the board."""
    profile = agents.profile
    tries_left = tuning.SEATING_NODES
    for slot in slots:
        agent = agents[slot]
        agent.tile.time = 0.0 if is_fixed(agent) else dt
        if is_fixed(agent) or is_on_link(agent) or not _has_lost_seat(board, agents, agent, slot):
            continue
        if _can_turn_back(board, agents, slot) and not agent.intent.escape:
            _turn_back(board, agents, slot)
            continue
        here = cell_under(profile.ground, agent.body.position)
        node = start = agent.intent.escape or here
        if profile.moves.cost[start] == math.inf or not (
            tries_left > 0 or _is_free_for(board, agents, slot, start)
        ):
            node = NO_NODE
        elif not _is_free_for(board, agents, slot, start):
            node, tried = _nearest_free(board, agents, slot, start)
            tries_left -= tried
        if node == NO_NODE:
            _leave_board(agent)
        else:
            is_resuming = node == here == agent.tile.node and agent.tile.position == agent.body.position
            _sit(board, agent, slot, node, node == here)
            agent.tile.progress = max(agent.tile.progress, is_resuming and _can_go_on(board, agents, agent))


@subkernel
def _guards(other: TileWalker, agent: TileWalker) -> bool:
    """Whether `other` is an enemy, and not the one that the agent is after."""
    return are_opposed(agent.traits.team, other.traits.team) and not is_spared_by(agent, other)


@subroutine
def _nearest_landing(board: Board, agents: Agents[TileWalker], slot: int, exit: int) -> int:
    """An empty cell, or `NO_NODE`. It may lie beyond those who rest, though not beyond an enemy.

    Of equals it takes the one on its way, or it could be shut in behind whoever has the exit.
    """
    moves = agents.profile.moves
    onward = ahead(agents[slot], 1)
    search = board.search
    local.set_out(search, moves, exit, exit, tuning.LANDING_REACH)
    while True:
        node = local.pop(search, moves)
        holder = holder_of(board, agents, node)
        if node == NO_NODE or (holder == NOBODY and leaver_of(board, agents, node) == NOBODY):
            return node
        if node == exit or (is_rested_on(board, agents, node) and not _guards(agents[holder], agents[slot])):
            steps = local.steps_within(search, moves, node, exit, tuning.LANDING_REACH)
            while steps:
                step, end, steps = local.take_step(moves, node, steps)
                if is_safe_step(moves, node, end) and can_step(moves, end, node):
                    dislike = 2 * (end != onward) + is_passage(moves, end)
                    local.relax(search, moves, node, step, local.step_length(moves, step), dislike)


@subroutine
def land_beside_exit(board: Board, agents: Agents[TileWalker], slot: int) -> bool:
    """Take a link that takes no time, though one who will stay is on its far end. Returns whether it did."""
    agent = agents[slot]
    tile = agent.tile
    moves = agents.profile.moves
    end = ahead(agent, 0)
    holder = holder_of(board, agents, end)
    if end == NO_NODE or holder == NOBODY or way_between(moves, tile.node, end) != LINK:
        return False
    is_taken = is_barred(board, agents, slot, end) and not _guards(agents[holder], agent)
    is_instant = moves.link_traits[link_between(moves, tile.node, end)].duration == 0
    is_due = (
        is_taken and is_instant and not would_do(agent, tile.position) and may_enter(agent, tile.position)
    )
    landing = _nearest_landing(board, agents, slot, end) if is_due else NO_NODE
    if landing != NO_NODE:
        enter(agent, tile.node, end, tile.position)
        leave_link(agent.crossing)
        _sit(board, agent, slot, landing, False)
        tile.time = 0.0
    return landing != NO_NODE
