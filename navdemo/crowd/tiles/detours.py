"""Local searches that fill an agent's trail: round those who will not move, and into a cluster's hollows."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import LONGEST_TRAIL, Agent, Agents
from navdemo.crowd.profile_data import stand_at
from navdemo.crowd.tiles.board import NOBODY, Board, holder_of, is_barred, is_rested_on
from navdemo.crowd.tiles.way import NO_NODE, ahead, can_step, pass_nodes, put_first
from navdemo.crowd.vectors import Vector, span
from navdemo.crowd.walls import can_pass
from navdemo.search import local_search as local
from navdemo.search.intrinsics import lowest_bit, records_at
from navdemo.search.successors import ALONG_U, ALONG_V, offset_of


@subroutine
def _expand(board: Board, agents: Agents, slot: int, node: int, goal: int) -> None:
    """With no `goal` it floods the cells on which nobody rests."""
    moves, search, own = agents.profile.moves, board.search, agents.tile[slot].node
    u, v = local.place_of(moves, node)
    own_u, own_v = local.place_of(moves, own)
    goal_u, goal_v = local.place_of(moves, goal)
    is_inside = max(abs(u - own_u), abs(v - own_v)) < tuning.DETOUR_REACH
    steps = local.steps_to_try(search, moves, u, v) if is_inside else 0
    while steps:
        step, steps = lowest_bit(steps), steps & steps - 1
        end, end_u, end_v = node + offset_of(moves.stride, step), u + ALONG_U[step], v + ALONG_V[step]
        is_closed = is_barred(board, agents, slot, end) if goal else is_rested_on(board, agents, end)
        if is_closed or not can_step(moves, node, end):
            continue
        cost = local.cell_at(search, u, v).cost + local.step_price(
            moves, end, step, max(moves.cost[own], 1.0)
        )
        cell = local.cell_at(search, end_u, end_v)
        rest = local.open_length(moves, goal_u - end_u, goal_v - end_v)
        if local.improves(search, cell, cost):
            local.reach_cell(
                search, cell, end, step, cost, cost + (int(tuning.DETOUR_GREED * rest) if goal else 0)
            )


@subkernel
def _lay_trail(board: Board, agent: Agent, end: int) -> None:
    count = local.write_path(board.search, agent.profile.moves, end, board.found)
    for index in range(min(count - 1, LONGEST_TRAIL), 0, -1):
        put_first(agent, board.found[index])


@subroutine
def go_round(board: Board, agents: Agents, slot: int) -> tuple[bool, int]:
    """Find a way to the first node of its own that is open to it. Returns if it did, and the nodes tried."""
    agent, moves, skipped = records_at(agents, slot), agents.profile.moves, 0
    while ahead(agent, skipped) != NO_NODE and (
        is_barred(board, agents, slot, ahead(agent, skipped)) or moves.cost[ahead(agent, skipped)] == math.inf
    ):
        skipped += 1
    goal = ahead(agent, skipped)
    local.set_out(board.search, moves, agent.tile.node, agent.tile.node, tuning.DETOUR_REACH)
    for tried in range(tuning.DETOUR_NODES if goal != NO_NODE else 0):
        node = local.pop(board.search, moves)
        if node == local.NO_NODE:
            return False, tried
        if node == goal:
            # It keeps the goal on its way, in case the trail is too short to reach that.
            pass_nodes(agent, skipped)
            count = local.write_path(board.search, moves, goal, board.found)
            _lay_trail(board, agent, board.found[max(count - 2, 0)])
            pass_nodes(agent, count == 1)
            return True, tried
        _expand(board, agents, slot, node, goal)
    return False, tuning.DETOUR_NODES * (goal != NO_NODE)


@subroutine
def go_nearer(board: Board, agents: Agents, slot: int, point: Vector) -> bool:
    """Make for the free cell nearest to a point that it can soon reach, if that is nearer than its own."""
    agent, profile = records_at(agents, slot), agents.profile
    best, least = agent.tile.node, span(stand_at(profile, agent.tile.node) - point) - tuning.TOUCHING
    local.set_out(board.search, profile.moves, best, best, tuning.DETOUR_REACH)
    for _ in range(tuning.HOLLOW_NODES):
        node = local.pop(board.search, profile.moves)
        if node == local.NO_NODE:
            break
        there = stand_at(profile, node)
        is_free = holder_of(board, agents, node) == NOBODY
        if (
            is_free
            and span(there - point) < least
            and can_pass(
                profile.ground, there, there + (point - there) * min(1.5 / (span(there - point) + 1e-9), 1.0)
            )
        ):
            best, least = node, span(there - point)
        _expand(board, agents, slot, node, NO_NODE)
    if best != agent.tile.node:
        pass_nodes(agent, max(agent.tile.trail_length + agent.tile.last - agent.tile.via, 0))
        _lay_trail(board, agent, best)
    return bool(best != agent.tile.node)
