"""How each agent that stands ranks its next steps. This is all that PIBT needs to know of its map."""

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents, Move
from navdemo.crowd.corridor import LINK, remaining_of, way_between
from navdemo.crowd.jitter import jitter_of
from navdemo.crowd.orders.target import Ending, ending_of
from navdemo.crowd.profile_data import stand_at
from navdemo.crowd.ranges import centre_of_range, has_range, is_in_range
from navdemo.crowd.tiles import way
from navdemo.crowd.tiles.board import NOBODY, Board, holder_of, is_barred, is_firm, is_standing
from navdemo.crowd.tiles.detours import go_nearer, go_round
from navdemo.crowd.tiles.passages import is_passage, meets_oncoming, must_swap
from navdemo.crowd.tiles.way import NO_NODE, ahead, can_step, end_of
from navdemo.crowd.vectors import span
from navdemo.crowd.walls import dearest_from
from navdemo.crowd.zones import zones_at
from navdemo.search.intrinsics import lowest_bit, records_at
from navdemo.search.successors import offset_of


@subkernel
def _rank_steps(agent: Agent) -> None:
    """Nobody is pushed into lava or over a ledge."""
    tile, moves, next_node = agent.tile, agent.profile.moves, ahead(agent, 0)
    version = agent.profile.raises.version
    is_current = (tile.ranked, tile.next, tile.version) == (tile.node, next_node, version)
    if is_current and not agent.params.is_regrouped:
        return
    tile.ranked, tile.version = tile.node, version
    steps, tile.allowed, tile.onward = int(moves.neighbour_mask[tile.node]), 0, 0
    dearest = dearest_from(moves.cost[tile.node])
    while steps:
        step, steps = lowest_bit(steps), steps & steps - 1
        node = tile.node + offset_of(moves.stride, step)
        is_safe = moves.cost[node] <= dearest and moves.neighbour_mask[node] >> (step ^ 2) & 1
        if (is_safe or node == next_node) and can_step(moves, tile.node, node):
            tile.allowed |= 1 << step
            is_onward = node == next_node or (
                node == ahead(agent, 1) or can_step(moves, node, ahead(agent, 1))
            )
            tile.onward |= (is_onward and moves.cost[node] <= moves.cost[next_node]) << step
    tile.next, tile.in_passage = next_node, is_passage(moves, tile.node)
    tile.takes_link = next_node != NO_NODE and way_between(moves, tile.node, next_node) == LINK


@subkernel
def _meets_cluster(board: Board, agents: Agents, agent: Agent, slot: int, holder: int) -> bool:
    """Whether the one in its way has its goal for a home, or has stopped as near to that as it could."""
    other, end = records_at(agents, holder), end_of(agent)
    if other.tile.path or (other.target.query and ending_of(other) == Ending.NONE):
        return False
    if other.tile.home == end or not agent.tile.path:
        return bool(other.tile.home == end)
    if not (agent.corners.final and other.move.state >= Move.ARRIVED):
        return False
    if has_range(agent):
        return bool(
            centre_of_range(other) == centre_of_range(agent)
            and remaining_of(agent) < 2 * agent.target.radius + 3
        )
    return bool(span(other.goal.point - agent.corners.end) < 0.5)


@subroutine
def _find_way_on(board: Board, agents: Agents, slot: int, clock: float) -> int:
    """Settle, or mend its way, if it cannot simply take the next step. Returns the nodes tried."""
    agent, moves = records_at(agents, slot), agents.profile.moves
    tile, next_node = agent.tile, ahead(agent, 0)
    holder = holder_of(board, agents, next_node)
    seeks_hollow = tile.is_settling and (
        not tile.trail_length or holder_of(board, agents, tile.trail[0]) != NOBODY
    )
    if seeks_hollow or (holder != NOBODY and _meets_cluster(board, agents, agent, slot, holder)):
        point = (
            centre_of_range(agent)
            if has_range(agent) and tile.path
            else stand_at(agent.profile, end_of(agent))
        )
        tile.is_settling = tile.path != 0 and not is_in_range(agent) and go_nearer(board, agents, slot, point)
        tile.settles = not tile.is_settling
        return tuning.HOLLOW_NODES
    is_open = can_step(moves, tile.node, next_node) or way_between(moves, tile.node, next_node) == LINK
    if clock < tile.look_at or (is_open and not is_barred(board, agents, slot, next_node)):
        return 0
    is_found, tried = go_round(board, agents, slot)
    if not is_found:
        tile.look_at = clock + tuning.DETOUR_EVERY / 4 + tuning.DETOUR_BACK_OFF * tried
        tile.is_lost = tile.path != 0 and not is_open
        tile.settles = not (tile.path or is_open)
    return tried


@kernel
def prefer(board: Board, agents: Agents, slots: Ints, clock: float, count: int, most: int) -> tuple[int, int]:
    """Add those who want a step to `count` deciders, trying about `most` nodes. Returns what both become."""
    for slot in slots:
        agent = records_at(agents, slot)
        tile = agent.tile
        if tile.node == NO_NODE:
            continue
        way.follow_step(agent)
        way.take_up_path(agent)
        if agent.goal.target != tile.target or ahead(agent, 0) == NO_NODE:
            # The oldest errand has right of way, so nobody waits for ever.
            tile.target, tile.since = agent.goal.target, clock + 1e-6 * jitter_of(agent)
        # It stays for the rest of the frame in a zone that it has just entered.
        tile.is_ready = is_standing(tile) and zones_at(agent.profile, tile.position) == agent.reported.zones
        # So it does at the end of its path, or it could be pushed off again before it has arrived.
        tile.is_ready &= not (tile.path and ahead(agent, 0) == NO_NODE)
        if not tile.is_ready:
            continue
        wants = ahead(agent, 0) != NO_NODE and tile.time > 0 and not tile.settles
        wants = wants and (
            tile.path != 0 or clock >= tile.pushed_at + tuning.RETURN_TIME + 1 / agent.move.speed
        )
        if wants and most > 0:
            most -= _find_way_on(board, agents, slot, clock)
        is_moved_up = tile.node != tile.home and tile.position == agent.body.position and is_in_range(agent)
        if (tile.settles or is_moved_up) and not tile.path:
            tile.home, tile.via, tile.trail_length, tile.settles, wants = tile.node, 1, 0, False, False
        _rank_steps(agent)
        holder = holder_of(board, agents, tile.next) if wants and tile.next != NO_NODE else NOBODY
        is_met = holder != NOBODY and is_standing(agents.tile[holder]) and not is_firm(agents, slot, holder)
        tile.swaps = is_met and not tile.takes_link and must_swap(agent, records_at(agents, holder))
        wants = wants and not tile.settles and tile.next != NO_NODE
        if wants and (tile.in_passage or tile.swaps or not meets_oncoming(board, agents, agent)):
            board.deciders[count], count = slot, count + 1
    return count, most
