"""Carrying out the granted steps.

One who follows another into a cell is never the further through its step, so the two cross their borders in
the right order, whatever their speeds.
"""

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import norm, unit
from navdemo.crowd.agents.profile_data import stand_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.advance import advance
from navdemo.crowd.following.corridor import LINK, held_node, way_between
from navdemo.crowd.following.links import enter, glide, is_on_link, may_enter
from navdemo.crowd.following.records import Follower, Footing, Motion
from navdemo.crowd.movers.tiles.board import NOBODY, Board, holder_of, is_standing, leaver_of
from navdemo.crowd.movers.tiles.records import TileWalker
from navdemo.crowd.movers.tiles.way import ahead
from navdemo.crowd.movers.turning import turn_body
from navdemo.grid.plane import NO_NODE

_INSTANT = 1e-9  # Seconds.
_FROM_A_CORNER = 0.75  # Tiles. One that goes no further is only settling in its cell, and does not turn.
_MIDWAY = 1e-6  # Nobody stops this near to a border, where rounding would choose its cell.


@subkernel
def _take_link(board: Board, agents: Agents[TileWalker], agent: TileWalker, slot: int) -> None:
    """It keeps both ends until it is across. If the link has gone it stays."""
    tile = agent.tile
    if not is_on_link(agent):
        if way_between(agent.profile.moves, tile.origin, tile.node) != LINK:
            tile.node = tile.origin
            tile.progress = 1.0
            tile.by_link = False
            board.squares[tile.node].holder = slot
            return
        if leaver_of(board, agents, tile.node) != NOBODY or not may_enter(agent, tile.position):
            return
        enter(agent, tile.origin, tile.node, tile.position)
        tile.position = stand_at(agent.profile, tile.node)
        tile.has_jumped = True
    left = glide(agent, tile.time)
    tile.time = max(left, 0.0)
    if left >= 0:
        tile.origin = tile.node
        tile.progress = 1.0
        tile.by_link = False


@kernel
def cross_links(board: Board, agents: Agents[TileWalker], slots: Ints) -> bool:
    """For agents of one profile. Returns whether any is across with time to spare."""
    has_time = False
    for slot in slots:
        agent = agents[slot]
        if agent.tile.by_link and agent.tile.node != NO_NODE and agent.tile.time > 0:
            _take_link(board, agents, agent, slot)
            has_time |= is_standing(agent.tile) and agent.tile.time > 0
    return has_time


@kernel
def stride(board: Board, agents: Agents[TileWalker], slots: Ints) -> bool:
    """Returns whether anyone has ended a step with time to spare."""
    count = 0
    has_time = False
    movers = board.stack
    for slot in slots:
        tile = agents[slot].tile
        tile.reach = tile.progress
        if not (is_standing(tile) or tile.by_link or tile.node == NO_NODE):
            tile.run = stand_at(agents.profile, tile.node) - tile.start
            movers[count] = slot
            count += 1
            reach = min(tile.progress + tile.time * agents[slot].intent.speed / (norm(tile.run) + 1e-18), 1.0)
            tile.reach = 0.5 - _MIDWAY if abs(reach - 0.5) < _MIDWAY else 1.0 if reach > 1 - 1e-9 else reach
    for slot in movers[:count]:
        leader = agents[slot].tile
        while leader.origin != leader.node and holder_of(board, agents, leader.origin) != NOBODY:
            tile = agents[holder_of(board, agents, leader.origin)].tile
            if tile.origin == tile.node or tile.reach <= max(leader.reach, tile.progress):
                break
            tile.reach = max(leader.reach, tile.progress)
            leader = tile
    for slot in movers[:count]:
        tile = agents[slot].tile
        speed = agents[slot].intent.speed
        if tile.reach > tile.progress:
            walked = (tile.reach - tile.progress) * norm(tile.run)
            tile.time = max(tile.time - walked / speed, 0.0)
            tile.progress = tile.reach
            tile.walked += walked
            tile.position = tile.start + tile.run * tile.reach
            tile.heading = unit(tile.run)
        if is_standing(tile):
            tile.position = stand_at(agents.profile, tile.node)
            tile.origin = tile.node
            has_time |= tile.time > 1e-9
    return has_time


@subkernel
def _commit(agent: TileWalker, dt: float) -> None:
    body = agent.body
    tile = agent.tile
    body.step = tile.position - body.position
    body.position = tile.position
    body.velocity = tile.heading * (tile.walked / dt)
    if is_on_link(agent):
        turn_body(agent, unit(tile.position - agent.crossing.start), dt)
    elif tile.walked and (tile.path or norm(tile.run) > _FROM_A_CORNER):
        turn_body(agent, tile.heading, dt)
    elif agent.intent.gaze:
        turn_body(agent, agent.intent.gaze, dt)


@subkernel
def _motion_of(agent: TileWalker) -> Motion:
    tile = agent.tile
    is_on_way = tile.path == agent.corridor.path and tile.node != NO_NODE
    is_standing_on_way = is_on_way and is_standing(tile)
    is_at_end = is_standing_on_way and tile.followed == tile.node and ahead(agent, 0) == NO_NODE
    is_frozen = agent.traits.is_paused and tile.position != stand_at(agent.profile, tile.node + 0)
    reached = agent.corridor.last if is_at_end and not is_frozen else 0
    rejoins = max(tile.next_index, 1) if is_on_way else 0
    return Motion(
        reached,
        tile.time,
        on_segment=True,
        may_stop=False,
        has_settled=is_on_way and tile.settles,
        has_escaped=agent.intent.footing == Footing.ESCAPING and held_node(agent) != NO_NODE,
        rejoins=rejoins,
        steps_away=tile.trail_length,
        is_lost=tile.is_lost,
        made_good=1.0,
        headway=1.0,
        vacancy=0j,
        squeezing=False,
        is_manoeuvring=False,
        is_evicted=False,
    )


@kernel
def conclude(
    agents: Agents[TileWalker], followers: Agents[Follower], slots: Ints, frame: int, dt: float
) -> bool:
    """Returns whether anyone has moved, or been given something to do."""
    is_stirred = False
    for slot in slots:
        agent = agents[slot]
        tile = agent.tile
        agent.surroundings.node = tile.node
        agent.surroundings.left_at = tile.position
        if (agent.intent.awake and dt > 0) or tile.walked or tile.has_jumped:
            time = dt or (tile.walked / agent.intent.speed if tile.walked else _INSTANT)
            _commit(agent, time)
            advance(followers[slot], _motion_of(agent), frame, time, 0.0)
            is_stirred = True
    return is_stirred
