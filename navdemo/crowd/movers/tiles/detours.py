"""Local searches that fill an agent's trail: round those who will not move, and into a cluster's hollows."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.profile_data import dearest_from, stand_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import DETOUR_GREED, DETOUR_NODES, DETOUR_REACH, TOUCHING
from navdemo.crowd.following.ranges import cells_from_goal, goal_of, sees_centre, would_do
from navdemo.crowd.movers.passages import can_step
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.board import (
    NOBODY,
    Board,
    can_get_over,
    holder_of,
    is_barred,
    is_in_cluster_of,
    is_rested_on,
    is_shunned,
)
from navdemo.crowd.movers.tiles.records import LONGEST_TRAIL, TileWalker
from navdemo.crowd.movers.tiles.way import ahead, end_of, pass_nodes, put_first
from navdemo.grid.plane import NO_NODE
from navdemo.grid.walls.sweep import can_pass
from navdemo.search import local_search as local


@subroutine
def _expand(board: Board, agents: Agents[TileWalker], slot: int, node: int, goal: int) -> None:
    moves = agents.profile.moves
    search = board.search
    own = agents[slot].tile.node
    steps = local.steps_within(search, moves, node, own, DETOUR_REACH)
    while steps:
        step, end, steps = local.take_step(moves, node, steps)
        is_shut = end != goal and is_shunned(board, agents, slot, end)
        if not is_shut and can_get_over(board, agents, node, end):
            price = local.step_price(moves, end, step, max(moves.cost[own], 1.0))
            estimate = int(DETOUR_GREED * local.length_between(moves, end, goal))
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
        is_shunned(board, agents, slot, ahead(agent, skipped))
        or moves.cost[ahead(agent, skipped)] == math.inf
    ):
        skipped += 1
    end = end_of(agent)
    is_held = is_rested_on(board, agents, end) or is_barred(board, agents, slot, end)
    if ahead(agent, skipped) == NO_NODE and skipped > 1 and not is_held and moves.cost[end] < math.inf:
        skipped -= 1  # Whoever is on its goal will leave.
    goal = ahead(agent, skipped)
    local.set_out(board.search, moves, agent.tile.node, agent.tile.node, DETOUR_REACH)
    for tried in range(DETOUR_NODES if goal != NO_NODE else 0):
        node = local.pop(board.search, moves)
        if node == NO_NODE:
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


@subkernel
def _rank_of(agent: TileWalker, node: int) -> float:
    """As a place to stop. The lower the better, and any in range is best."""
    there = stand_at(agent.profile, node)
    if would_do(agent, there):
        return 0.0
    ahead = goal_of(agent) - there
    ahead *= min(tuning.HOLLOW_SIGHT / (norm(ahead) + 1e-9), 1.0)
    is_in_line = can_pass(agent.profile.ground, there, there + ahead)
    is_in_sight = is_in_line or sees_centre(agent, there, goal_of(agent))
    return cells_from_goal(agent, there) + (0.0 if is_in_sight else tuning.HIDDEN_CELLS) + TOUCHING


@subkernel
def _would_oust(board: Board, agents: Agents[TileWalker], agent: TileWalker, node: int) -> bool:
    """Whether a follower would stop in a cell that another leader's follower needs. They would take turns."""
    if not (agent.destination.moving and is_rested_on(board, agents, node)):
        return False
    other = agents[holder_of(board, agents, node)]
    is_rival = other.destination.moving and not is_in_cluster_of(agent, other)
    return is_rival and would_do(agent, other.tile.position)


@subkernel
def _flood_from(board: Board, agents: Agents[TileWalker], slot: int, node: int, farthest: float) -> bool:
    """To cells within `farthest` of its goal. Returns whether any was barred."""
    agent = agents[slot]
    moves = agents.profile.moves
    own = agent.tile.node
    is_barring = False
    has_tried = agent.tile.path != 0 or agent.tile.shoves >= tuning.MOST_SHOVES
    steps = local.steps_within(board.search, moves, node, own, DETOUR_REACH)
    while steps:
        step, end, steps = local.take_step(moves, node, steps)
        is_barring |= is_barred(board, agents, slot, end)
        price = local.step_price(moves, end, step, max(moves.cost[own], 1.0))
        price += tuning.SHOVE_PRICE * local.UNIT * is_rested_on(board, agents, end)
        is_near = cells_from_goal(agent, stand_at(agents.profile, end)) <= farthest
        is_worth = local.cost_to(board.search, moves, node) + price <= tuning.DEAREST_HOLLOW * local.UNIT
        is_open = can_step(moves, node, end) and can_step(moves, end, node)
        is_shut = is_shunned(board, agents, slot, end) if has_tried else is_barred(board, agents, slot, end)
        if is_near and is_worth and is_open and not (is_shut or _would_oust(board, agents, agent, end)):
            local.relax(board.search, moves, node, step, price, 0)
    return is_barring


@subroutine
def go_nearer(board: Board, agents: Agents[TileWalker], slot: int) -> tuple[bool, int]:
    """Make for the best free cell near its goal, if that beats its own. Also returns the nodes tried."""
    agent = agents[slot]
    tile = agent.tile
    moves = agents.profile.moves
    own = best = tile.node
    least = _rank_of(agent, own) - TOUCHING
    farthest = cells_from_goal(agent, stand_at(agents.profile, own)) + tuning.HOLLOW_DETOUR
    dearest = dearest_from(max(moves.cost[own], agent.intent.path_cost))
    tried = 0
    local.set_out(board.search, moves, own, own, DETOUR_REACH)
    while least > 0 and tried < tuning.HOLLOW_NODES:
        node = local.pop(board.search, moves)
        if node == NO_NODE:
            break
        tried += 1
        is_free = holder_of(board, agents, node) == NOBODY and moves.cost[node] <= dearest
        if is_free and _rank_of(agent, node) < least:
            best = node
            least = _rank_of(agent, node) - TOUCHING
        if _flood_from(board, agents, slot, node, farthest):
            farthest = math.inf  # The way round one who will not move may be long.
    if best != own:
        tile.trail_length = 0
        tile.next_index = tile.last if tile.path else 0
        _lay_trail(board, agent, best)
    return bool(best != own), tried
