"""Local searches that fill an agent's trail: round those who will not move, and into a cluster's hollows."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm
from navdemo.crowd.agents.profile_data import stand_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import DETOUR_GREED, DETOUR_NODES, DETOUR_REACH, TOUCHING
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.board import NOBODY, Board, holder_of, is_barred, is_rested_on
from navdemo.crowd.movers.tiles.records import LONGEST_TRAIL, TileWalker
from navdemo.crowd.movers.tiles.way import NO_NODE, ahead, can_step, pass_nodes, put_first
from navdemo.grid.walls.sweep import can_pass
from navdemo.search import local_search as local


@subroutine
def _expand(board: Board, agents: Agents[TileWalker], slot: int, node: int, goal: int) -> None:
    """With no `goal` it floods the cells on which nobody rests."""
    moves = agents.profile.moves
    search = board.search
    own = agents[slot].tile.node
    steps = local.steps_within(search, moves, node, own, DETOUR_REACH)
    while steps:
        step, end, steps = local.take_step(moves, node, steps)
        is_closed = is_barred(board, agents, slot, end) if goal else is_rested_on(board, agents, end)
        if not is_closed and can_step(moves, node, end):
            price = local.step_price(moves, end, step, max(moves.cost[own], 1.0))
            estimate = int(DETOUR_GREED * local.length_between(moves, end, goal)) if goal else 0
            local.relax(search, moves, node, step, price, estimate)


@subkernel
def _lay_trail(board: Board, agent: TileWalker, end: int) -> None:
    count = local.write_path(board.search, agent.profile.moves, end, board.found)
    for index in range(min(count - 1, LONGEST_TRAIL), 0, -1):
        put_first(agent, board.found[index])


@subroutine
def go_round(board: Board, agents: Agents[TileWalker], slot: int) -> tuple[bool, int]:
    """Find a way to the first node of its own that is open to it. Returns if it did, and the nodes tried."""
    agent = agents[slot]
    moves = agents.profile.moves
    skipped = 0
    while ahead(agent, skipped) != NO_NODE and (
        is_barred(board, agents, slot, ahead(agent, skipped)) or moves.cost[ahead(agent, skipped)] == math.inf
    ):
        skipped += 1
    goal = ahead(agent, skipped)
    local.set_out(board.search, moves, agent.tile.node, agent.tile.node, DETOUR_REACH)
    for tried in range(DETOUR_NODES if goal != NO_NODE else 0):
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
    return False, DETOUR_NODES * (goal != NO_NODE)


@subroutine
def go_nearer(board: Board, agents: Agents[TileWalker], slot: int, point: Vector) -> bool:
    """Make for the free cell nearest to a point that it can soon reach, if that is nearer than its own."""
    agent = agents[slot]
    profile = agents.profile
    best = agent.tile.node
    least = norm(stand_at(profile, agent.tile.node) - point) - TOUCHING
    local.set_out(board.search, profile.moves, best, best, DETOUR_REACH)
    for _ in range(tuning.HOLLOW_NODES):
        node = local.pop(board.search, profile.moves)
        if node == local.NO_NODE:
            break
        there = stand_at(profile, node)
        is_free = holder_of(board, agents, node) == NOBODY
        if (
            is_free
            and norm(there - point) < least
            and can_pass(
                profile.ground,
                there,
                there + (point - there) * min(tuning.HOLLOW_SIGHT / (norm(there - point) + 1e-9), 1.0),
            )
        ):
            best = node
            least = norm(there - point)
        _expand(board, agents, slot, node, NO_NODE)
    if best != agent.tile.node:
        pass_nodes(agent, max(agent.tile.trail_length + agent.tile.last - agent.tile.next_index, 0))
        _lay_trail(board, agent, best)
    return bool(best != agent.tile.node)
