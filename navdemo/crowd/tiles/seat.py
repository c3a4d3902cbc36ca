"""Giving a cell to each agent that is new, has been moved by the game, or has lost the one that it held."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents
from navdemo.crowd.profile_data import cell_under, stand_at
from navdemo.crowd.tiles.board import NOBODY, Board, holder_of, is_standing, leaver_of
from navdemo.crowd.tiles.way import NO_NODE, can_step
from navdemo.crowd.transit import is_on_link
from navdemo.search import local_search as local
from navdemo.search.intrinsics import lowest_bit, records_at
from navdemo.search.successors import ALONG_U, ALONG_V, offset_of


@subkernel
def _is_free_for(board: Board, agents: Agents, slot: int, node: int) -> bool:
    holder, leaver = holder_of(board, agents, node), leaver_of(board, agents, node)
    is_left = leaver in (NOBODY, slot) or agents.tile[leaver].progress > 0.5
    return holder in (NOBODY, slot) and is_left


@subroutine
def _nearest_free(board: Board, agents: Agents, slot: int, start: int) -> tuple[int, int]:
    """On foot, or `NO_NODE`. Also how many nodes it tried."""
    moves, search, tried = agents.profile.moves, board.search, 0
    start_u, start_v = local.place_of(moves, start)
    local.set_out(search, moves, start, start, tuning.DETOUR_REACH)
    while True:
        node, tried = local.pop(search, moves), tried + 1
        if node == local.NO_NODE or _is_free_for(board, agents, slot, node):
            return node, tried
        u, v = local.place_of(moves, node)
        is_inside = max(abs(u - start_u), abs(v - start_v)) < tuning.DETOUR_REACH
        steps = local.steps_to_try(search, moves, u, v) if is_inside else 0
        while steps:
            step, steps = lowest_bit(steps), steps & steps - 1
            cost = local.cell_at(search, u, v).cost + local.step_length(moves, step)
            cell = local.cell_at(search, u + ALONG_U[step], v + ALONG_V[step])
            local.reach_cell(search, cell, node + offset_of(moves.stride, step), step, cost, cost)


@subkernel
def _is_fixed(agent: Agent) -> bool:
    return bool(agent.params.speed == 0 or agent.move.held)


@subkernel
def _leave_board(agent: Agent) -> None:
    tile = agent.tile
    tile.node, tile.origin, tile.position, tile.time = NO_NODE, NO_NODE, agent.body.position, 0.0


@subkernel
def _sit(board: Board, agent: Agent, slot: int, node: int, is_there: bool) -> None:
    """One that is in the cell walks to its centre, and any other is put there."""
    tile, centre = agent.tile, stand_at(agent.profile, node)
    is_own_doing = tile.node != NO_NODE and tile.position == agent.body.position
    tile.start = tile.position = agent.body.position if is_there else centre
    tile.node, tile.origin, tile.by_link, board.squares[node].holder = node, node, False, slot
    tile.progress = 1.0 if tile.start == centre or _is_fixed(agent) else 0.0
    tile.has_jumped = tile.is_lost = not is_there
    if not (tile.path or (is_own_doing and is_there and not _is_fixed(agent))):
        tile.home, tile.followed, tile.via, tile.trail_length = node, node, 1, 0


@subkernel
def _has_lost_seat(board: Board, agents: Agents, agent: Agent, slot: int) -> bool:
    tile, moves = agent.tile, agent.profile.moves
    if (
        tile.position != agent.body.position
        or tile.node == NO_NODE
        or holder_of(board, agents, tile.node) != slot
    ):
        return True
    if is_standing(tile):
        return bool(agent.move.escape != 0 or tile.position != stand_at(agent.profile, tile.node))
    is_crossing = tile.origin != tile.node and tile.progress < 0.5 and not tile.by_link
    return bool(
        moves.cost[tile.node] == math.inf or (is_crossing and not can_step(moves, tile.origin, tile.node))
    )


@kernel
def seat_fixed(board: Board, agents: Agents, slots: Ints) -> None:
    """Those whom only the game moves take their cells first."""
    for slot in slots:
        agent = records_at(agents, slot)
        agent.tile.has_jumped, agent.tile.is_lost, agent.tile.walked = False, False, 0.0
        if _is_fixed(agent) and not is_on_link(agent):
            node = cell_under(agents.profile.ground, agent.body.position)
            if node != NO_NODE:
                _sit(board, agent, slot, node, True)
            else:
                _leave_board(agent)


@kernel
def seat_others(board: Board, agents: Agents, slots: Ints, dt: float) -> None:
    """Also hands out the frame's time. One that finds no cell, or no time to look, waits off the board."""
    profile, tries_left = agents.profile, tuning.SEATING_NODES
    for slot in slots:
        agent = records_at(agents, slot)
        agent.tile.time = 0.0 if _is_fixed(agent) else dt
        if _is_fixed(agent) or is_on_link(agent) or not _has_lost_seat(board, agents, agent, slot):
            continue
        here = cell_under(profile.ground, agent.body.position)
        node = start = agent.move.escape or here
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
            _sit(board, agent, slot, node, node == here)
