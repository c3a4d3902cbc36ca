"""An agent's way, node by node: its trail, which is a stack, and then the rest of its path or else its home.

Being pushed puts the cell that it left on the trail, so it finds its way back with no search.
"""

from navdemo._kernel import subkernel
from navdemo.crowd.movers.passages import can_step
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.records import LONGEST_TRAIL, Tile, TileWalker
from navdemo.grid.plane import NO_NODE


@subkernel
def ahead(agent: TileWalker, count: int) -> int:
    """The node that many after its next, or `NO_NODE` past the end."""
    tile = agent.tile
    if count < tile.trail_length:
        return int(tile.trail[tile.trail_length - 1 - count])
    index = tile.next_index + count - tile.trail_length
    if tile.path:
        return int(agent.profile.nodes[index].node) if index <= tile.last else NO_NODE
    return int(tile.home) if index == 0 else NO_NODE


@subkernel
def end_of(agent: TileWalker) -> int:
    return int(agent.profile.nodes[agent.tile.last].node if agent.tile.path else agent.tile.home)


@subkernel
def make_home(tile: Tile, node: int) -> None:
    """For one with no path."""
    tile.home = tile.followed = node
    tile.next_index = 1
    tile.trail_length = 0
    tile.settles = tile.is_settling = False


@subkernel
def pass_nodes(agent: TileWalker, count: int) -> None:
    tile = agent.tile
    tile.next_index += max(count - tile.trail_length, 0)
    tile.trail_length = max(tile.trail_length - count, 0)


@subkernel
def put_first(agent: TileWalker, node: int) -> None:
    """A trail that overflows loses its far end, and a local search mends the gap."""
    tile = agent.tile
    if tile.trail_length == LONGEST_TRAIL:
        tile.trail_length -= 1
        for i in range(tile.trail_length):
            tile.trail[i] = tile.trail[i + 1]
    tile.trail[tile.trail_length] = node
    tile.trail_length += 1


@subkernel
def place_on_way(agent: TileWalker, node: int, horizon: int) -> int:
    """How many come before a node on its way, or -1 if it is not that near."""
    for count in range(horizon):
        there = ahead(agent, count)
        if there in (node, NO_NODE):
            return count if there == node else -1
    return -1


@subkernel
def take_up_path(agent: TileWalker) -> None:
    """Follow a new path, or on losing one make this cell its home."""
    tile = agent.tile
    corridor = agent.corridor
    path = corridor.path if agent.intent.walking else 0
    if path:
        tile.last = corridor.last_node
    if path != tile.path:
        tile.path = path
        tile.next_index = min(agent.intent.waypoint, tile.last)
        tile.trail_length = 0
        tile.home = tile.node
        tile.followed = tile.node
        tile.look_at = 0.0
        tile.is_settling = False
        tile.settles = False
        tile.next_index = (
            tile.next_index + place_on_way(agent, tile.node, tuning.WAY_AHEAD - 1) + 1 if path else 1
        )


@subkernel
def follow_step(agent: TileWalker) -> None:
    """Bring its way up to date with a step that it has begun."""
    tile = agent.tile
    moves = agent.profile.moves
    if tile.followed == tile.node:
        return
    before = tile.followed
    tile.followed = tile.node
    if tile.node == end_of(agent):  # By whatever way it was pushed there.
        tile.trail_length = 0
        tile.next_index = tile.last + 1 if tile.path else 1
        return
    if ahead(agent, 0) == NO_NODE and before == end_of(agent):  # It is pushed off its end.
        tile.next_index = tile.last if tile.path else 0
    else:
        put_first(agent, before)
    count = place_on_way(agent, tile.node, tuning.WAY_AHEAD)
    if count >= 0:
        pass_nodes(agent, count + 1)
        return
    for count in range(tuning.WAY_AHEAD - 1, 0, -1):
        if can_step(moves, tile.node, ahead(agent, count)):
            pass_nodes(agent, count)
            return
