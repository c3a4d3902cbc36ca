"""Carrying out the granted steps.

One who follows another into a cell is never the further through its step, so the two cross their borders in
the right order, whatever their speeds.
"""

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd import transit
from navdemo.crowd.arrays import Agent, Agents
from navdemo.crowd.corridor import LINK, way_between
from navdemo.crowd.profile_data import stand_at
from navdemo.crowd.tiles.board import NOBODY, Board, holder_of, is_standing, leaver_of
from navdemo.crowd.tiles.way import NO_NODE
from navdemo.crowd.vectors import span, unit
from navdemo.search.intrinsics import records_at

_MIDWAY = 1e-6  # Nobody stops this near to a border, where rounding would choose its cell.


@subkernel
def _take_link(board: Board, agents: Agents, agent: Agent, slot: int) -> None:
    """It keeps both ends until it is across. If the link has gone it stays."""
    tile = agent.tile
    if not agent.transit.link:
        if way_between(agent.profile.moves, tile.origin, tile.node) != LINK:
            tile.node, tile.progress, tile.by_link = tile.origin, 1.0, False
            board.squares[tile.node].holder = slot
            return
        if leaver_of(board, agents, tile.node) != NOBODY or not transit.may_enter(
            agent, tile.origin, tile.node
        ):
            return
        transit.enter(agent, tile.origin, tile.node, tile.position)
        tile.position, tile.has_jumped = stand_at(agent.profile, tile.node), True
    left = transit.glide(agent, tile.time)
    tile.time = max(left, 0.0)
    if left >= 0:
        tile.origin, tile.progress, tile.by_link = tile.node, 1.0, False


@kernel
def cross_links(board: Board, agents: Agents, slots: Ints) -> bool:
    """For agents of one profile. Returns whether any is across with time to spare."""
    has_time = False
    for slot in slots:
        agent = records_at(agents, slot)
        if agent.tile.by_link and agent.tile.node != NO_NODE and agent.tile.time > 0:
            _take_link(board, agents, agent, slot)
            has_time |= is_standing(agent.tile) and agent.tile.time > 0
    return has_time


@kernel
def stride(board: Board, agents: Agents, slots: Ints) -> bool:
    """Returns whether anyone has ended a step with time to spare."""
    count, has_time, movers = 0, False, board.stack
    for slot in slots:
        tile = agents.tile[slot]
        tile.reach = tile.progress
        if not (is_standing(tile) or tile.by_link or tile.node == NO_NODE):
            tile.run, movers[count], count = stand_at(agents.profile, tile.node) - tile.start, slot, count + 1
            reach = min(tile.progress + tile.time * agents.move[slot].speed / (span(tile.run) + 1e-18), 1.0)
            tile.reach = 0.5 - _MIDWAY if abs(reach - 0.5) < _MIDWAY else 1.0 if reach > 1 - 1e-9 else reach
    for slot in movers[:count]:
        leader = agents.tile[slot]
        while leader.origin != leader.node and holder_of(board, agents, leader.origin) != NOBODY:
            tile = agents.tile[holder_of(board, agents, leader.origin)]
            if tile.origin == tile.node or tile.reach <= max(leader.reach, tile.progress):
                break
            tile.reach, leader = max(leader.reach, tile.progress), tile
    for slot in movers[:count]:
        tile, speed = agents.tile[slot], agents.move[slot].speed
        if tile.reach > tile.progress:
            walked = (tile.reach - tile.progress) * span(tile.run)
            tile.time = max(tile.time - walked / speed, 0.0)
            tile.progress = tile.reach
            tile.walked += walked
            tile.position, tile.heading = tile.start + tile.run * tile.reach, unit(tile.run)
        if is_standing(tile):
            tile.position, tile.origin = stand_at(agents.profile, tile.node), tile.node
            has_time |= tile.time > 1e-9
    return has_time
