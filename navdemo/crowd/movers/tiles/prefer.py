"""How each agent that stands ranks its next steps. This is all that PIBT needs to know of its map."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.filters import jitter_of
from navdemo.crowd.agents.profile_data import dearest_from, stand_at, zones_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import DETOUR_BACK_OFF
from navdemo.crowd.following.corridor import LINK, remaining_of, way_between
from navdemo.crowd.following.ranges import cells_from_goal, goal_of, would_do
from navdemo.crowd.following.records import Trip
from navdemo.crowd.following.tuning import RETURN_TIME
from navdemo.crowd.movers.passages import can_step, is_passage
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.board import (
    NOBODY,
    Board,
    can_get_over,
    follows,
    holder_of,
    is_firm,
    is_in_cluster_of,
    is_leader_of,
    is_rested_on,
    is_shunned,
    is_standing,
    keeps_file,
    moves_up,
)
from navdemo.crowd.movers.tiles.detours import go_nearer, go_round
from navdemo.crowd.movers.tiles.passages import meets_oncoming, must_swap
from navdemo.crowd.movers.tiles.records import TileWalker, gives_way
from navdemo.crowd.movers.tiles.seat import land_beside_exit
from navdemo.crowd.movers.tiles.way import ahead, end_of, follow_step, make_home, place_on_way, take_up_path
from navdemo.grid.plane import NO_NODE
from navdemo.grid.walls.ground import are_apart, cell_under
from navdemo.search.successors import offset_of


@subkernel
def _rank_steps(agent: TileWalker) -> None:
    """Nobody is pushed into lava or over a ledge."""
    tile = agent.tile
    moves = agent.profile.moves
    next_node = ahead(agent, 0)
    version = agent.profile.increases.version
    is_current = (tile.ranked, tile.next, tile.version) == (tile.node, next_node, version)
    if is_current and not (agent.traits.is_regrouped or agent.intent.conduct):
        return
    tile.ranked = tile.node
    tile.version = version
    steps = int(moves.neighbour_mask[tile.node])
    tile.allowed = 0
    tile.onward = 0
    dearest = dearest_from(moves.cost[tile.node])
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        node = tile.node + offset_of(moves.stride, step)
        is_safe = moves.cost[node] <= dearest and moves.neighbour_mask[node] >> (step ^ 2) & 1
        if (is_safe or node == next_node) and can_step(moves, tile.node, node):
            tile.allowed |= 1 << step
            is_beside = node == ahead(agent, 1) or can_step(moves, node, ahead(agent, 1))
            is_onward = node == next_node or (is_beside and not (keeps_file(agent) or agent.intent.conduct))
            tile.onward |= (is_onward and moves.cost[node] <= moves.cost[next_node]) << step
    tile.in_passage = is_passage(moves, tile.node)
    tile.next = next_node
    tile.takes_link = next_node != NO_NODE and way_between(moves, tile.node, next_node) == LINK


@subkernel
def _has_ended(agent: TileWalker) -> bool:
    return agent.intent.state >= Trip.ARRIVED or agent.destination.has_no_path


@subkernel
def _is_shut_out(board: Board, agents: Agents[TileWalker], agent: TileWalker) -> bool:
    """Whether it has long got no nearer to a goal that is close by, and is another's home."""
    holder = holder_of(board, agents, end_of(agent))
    if not (agent.tile.path and agent.corridor.final and is_rested_on(board, agents, end_of(agent))):
        return False
    is_futile = (
        agent.intent.futile_time > tuning.PUSH_PATIENCE and remaining_of(agent) < tuning.SHUT_OUT_REACH
    )
    return bool(is_futile and agents[holder].tile.home == end_of(agent))


@subkernel
def _is_short_of_another_goal(other: TileWalker, agent: TileWalker) -> bool:
    """Whether `other` has only settled where it is. Two on each other's goals would never change places."""
    there = other.tile.position
    is_short = not would_do(other, there) and cells_from_goal(other, there) > tuning.ON_GOAL
    return other.intent.state == Trip.ARRIVED and is_short and not is_in_cluster_of(agent, other)


@subkernel
def _meets_cluster(
    board: Board, agents: Agents[TileWalker], agent: TileWalker, slot: int, holder: int
) -> bool:
    """Whether the one in its way has its goal for a home, or has stopped as near to that as it could."""
    other = agents[holder]
    is_at_link = way_between(agent.profile.moves, agent.tile.node, other.tile.node) == LINK
    may_rest = is_leader_of(agent, other)  # It tries again when that moves.
    if is_at_link and agent.tile.path and agent.tile.shoves < tuning.MOST_SHOVES and not may_rest:
        return False  # This end of a link is no place near its goal.
    if agent.tile.path and are_apart(agent.profile.ground, agent.tile.position, goal_of(agent)):
        return is_at_link and may_rest  # Nor is another map.
    end = end_of(agent)
    is_at_home = not other.tile.path and other.tile.home == other.tile.node
    if is_leader_of(agent, other) or (is_at_home and would_do(agent, other.tile.position)):
        return True
    if other.intent.conduct and ahead(other, 0) == NO_NODE:  # A wall holds it up.
        return bool(other.tile.node == end)
    has_given_up = agent.tile.shoves >= (
        tuning.MOST_SHOVES if agent.destination.exists else tuning.FEW_SHOVES
    )
    is_shut_out = not is_firm(agents, slot, holder) and _is_shut_out(board, agents, agent)
    if not other.tile.path and (has_given_up or is_shut_out):
        return True
    if other.tile.path or (other.destination.exists and not _has_ended(other)):
        return False
    is_anywhere = other.destination.moving and not agent.destination.moving  # A follower has no place.
    is_anywhere |= agent.tile.path != 0 and _is_short_of_another_goal(other, agent)
    if is_anywhere and not is_firm(agents, slot, holder):
        return False
    if other.tile.home == end or not agent.tile.path:
        return bool(other.tile.home == end)
    reach = 2 * agent.destination.radius + tuning.CLUSTER_REACH if agent.intent.has_range else math.inf
    return bool(agent.corridor.final and is_in_cluster_of(agent, other) and remaining_of(agent) < reach)


@subkernel
def _move_up(board: Board, agents: Agents[TileWalker], slot: int, clock: float) -> int:
    """Having settled short of its goal, look for a better cell that is free. Returns the nodes tried."""
    agent = agents[slot]
    tile = agent.tile
    if agent.destination.is_in_motion or agent.destination.satisfied:
        return 0
    tile.looked_at = clock
    if would_do(agent, tile.position) or cells_from_goal(agent, tile.position) < tuning.ON_GOAL:
        return 0
    tile.is_settling, tried = go_nearer(board, agents, slot)
    tile.pushed_at = min(tile.pushed_at, clock - RETURN_TIME - 1 / agent.intent.speed - 1e-6)
    return tried


@subkernel
def _must_go_round(board: Board, agents: Agents[TileWalker], slot: int, holder: int) -> bool:
    """Of two walkers who will not make way, one waits a little. If both went round they would meet again."""
    if holder == NOBODY or not is_shunned(board, agents, slot, agents[holder].tile.node):
        return False
    agent = agents[slot]
    other = agents[holder]
    has_way = other.tile.path != 0 and other.intent.speed > 0 and agent.traits.number < other.traits.number
    return not has_way or agent.intent.stuck_time > tuning.LOOK_AGAIN + 1 / other.intent.speed


@subroutine
def _find_way_on(board: Board, agents: Agents[TileWalker], slot: int, clock: float) -> int:
    """Settle, or mend its way, if it cannot simply take the next step. Returns the nodes tried."""
    agent = agents[slot]
    moves = agents.profile.moves
    tile = agent.tile
    next_node = ahead(agent, 0)
    holder = holder_of(board, agents, next_node)
    seeks_hollow = tile.is_settling and (
        not tile.trail_length or holder_of(board, agents, tile.trail[0]) != NOBODY
    )
    if seeks_hollow or (holder != NOBODY and _meets_cluster(board, agents, agent, slot, holder)):
        tried = 0
        if tile.path or tile.is_settling:
            tile.is_settling, tried = go_nearer(board, agents, slot)
        tile.settles = not tile.is_settling
        return tried
    is_open = (
        can_get_over(board, agents, tile.node, next_node) or way_between(moves, tile.node, next_node) == LINK
    )
    if clock < tile.look_at or (is_open and not _must_go_round(board, agents, slot, holder)):
        return 0
    is_found, tried = go_round(board, agents, slot)
    if not is_found:
        tile.look_at = clock + tuning.LOOK_AGAIN + DETOUR_BACK_OFF * tried if tried else 0.0
        tile.is_lost = tile.path != 0 and not is_open
        tile.settles = not (tile.path or is_open)
    return tried


@subkernel
def _chooses_to_swap(board: Board, agents: Agents[TileWalker], slot: int, holder: int) -> bool:
    """If backing out keeps failing, as when two do it at once, it pushes for a while instead."""
    agent = agents[slot]
    if agent.tile.takes_link or agent.intent.conduct or moves_up(agent, agents[holder]):
        return False
    if agents[holder].tile.swaps and gives_way(agents[holder].tile):  # It is being drawn out already.
        return False
    is_pushing = int(agent.intent.futile_time / tuning.SWAP_PATIENCE) % 2 == 1
    return not is_pushing and must_swap(board, agents, slot, agents[holder])


@subkernel
def _meets_leader(agent: TileWalker, other: TileWalker) -> bool:
    """Head on. It then waits to be pushed aside, or it would drive its leader before it."""
    return follows(agent, other) and other.tile.path != 0 and ahead(other, 0) == agent.tile.node


@subkernel
def _lets_chaser_through(board: Board, agents: Agents[TileWalker], agent: TileWalker) -> bool:
    """Of two who make for each other through a door, one waits. They would change sides for ever."""
    tile = agent.tile
    quarry = complex(agent.destination.centre)
    if not norm(quarry - stand_at(agent.profile, tile.next + 0)) < tuning.AT_DOOR:
        return False
    node = cell_under(agent.profile.ground, quarry)
    for slot in board.squares[node].holder, board.squares[node].leaver:
        other = agents[slot]
        is_coming = other.tile.path != 0 and norm(other.destination.centre - tile.position) < tuning.AT_DOOR
        has_crossed = other.tile.has_jumped and cell_under(agent.profile.ground, other.tile.start) == node
        is_there = has_crossed or node in (other.tile.node, other.tile.origin)
        if is_coming and is_there and place_on_way(other, tile.node, tuning.WAY_AHEAD) < 0:
            goes_first = other.tile.node == tile.next or other.traits.number < agent.traits.number
            return (goes_first or has_crossed) and agent.intent.futile_time < tuning.PUSH_PATIENCE
    return False


@kernel
def prefer(
    board: Board, agents: Agents[TileWalker], slots: Ints, times: tuple[float, float], count: int, most: int
) -> tuple[int, int]:
    """Add those who want a step to `count` deciders, trying about `most` nodes. Returns what both become.

    `times` are the clock, and when anyone last moved or left.
    """
    clock, stirred_at = times
    for slot in slots:
        agent = agents[slot]
        tile = agent.tile
        if tile.node == NO_NODE:
            continue
        follow_step(agent)
        take_up_path(agent)
        if agent.destination.target != tile.target or ahead(agent, 0) == NO_NODE:
            # The oldest errand has right of way, so nobody waits for ever.
            tile.since = clock + 1e-6 * jitter_of(agent)
            tile.shoves *= agent.destination.target == tile.target
            tile.target = agent.destination.target
        tile.shoves *= not agent.destination.is_in_motion or tile.shoves < tuning.MOST_SHOVES
        # It stays for the rest of the frame in a zone that it has just entered.
        tile.is_ready = is_standing(tile) and zones_at(agent.profile, tile.position) == agent.announced.zones
        # So it does on getting to the end of its path, or it could be pushed off again before it has arrived.
        has_moved = tile.walked > 0 or tile.has_jumped
        tile.is_ready &= not (has_moved and tile.path and ahead(agent, 0) == NO_NODE)
        if not tile.is_ready:
            tile.pushed_at = (
                clock if gives_way(tile) and not tile.swaps else tile.pushed_at
            )  # It waits from the end of the step.
            continue
        has_news = tile.looked_at <= min(clock - tuning.LOOK_AGAIN, stirred_at) and tile.time > 0 and most > 0
        if has_news and agent.intent.state == Trip.ARRIVED and ahead(agent, 0) == NO_NODE:
            most -= _move_up(board, agents, slot, clock)
        wants = ahead(agent, 0) != NO_NODE and tile.time > 0 and not tile.settles
        wants = wants and (tile.path != 0 or clock >= tile.pushed_at + RETURN_TIME + 1 / agent.intent.speed)
        if wants and agents.profile.has_links and land_beside_exit(board, agents, slot):
            tile.is_ready = False
            continue
        if wants and most > 0 and not agent.intent.conduct:
            most -= _find_way_on(board, agents, slot, clock)
        is_rested = tile.position == agent.body.position or agent.destination.moving
        is_moved_up = tile.node != tile.home and is_rested and would_do(agent, tile.position)
        if (tile.settles or is_moved_up) and not tile.path:
            make_home(tile, tile.node)
            wants = False
        _rank_steps(agent)
        holder = holder_of(board, agents, tile.next) if wants and tile.next != NO_NODE else NOBODY
        is_met = holder != NOBODY and is_standing(agents[holder].tile) and not is_firm(agents, slot, holder)
        tile.swaps = is_met and _chooses_to_swap(board, agents, slot, holder)
        wants = wants and not tile.settles and tile.next != NO_NODE
        wants = wants and not (is_met and _meets_leader(agent, agents[holder]))
        wants = wants and not (tile.takes_link and _lets_chaser_through(board, agents, agent))
        if wants and (
            tile.in_passage
            or tile.swaps
            or agent.intent.conduct != 0
            or not meets_oncoming(board, agents, agent)
        ):
            board.deciders[count] = slot
            count += 1
    return count, most
