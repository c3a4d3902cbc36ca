"""Who holds each cell. An entry counts only while its agent's own record agrees, so none is ever cleared."""

from typing import Annotated, NamedTuple

from navdemo._kernel import Ints, Record, Table, subkernel
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.filters import are_opposed
from navdemo.crowd.agents.profile_data import stand_at
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.ranges import goal_of
from navdemo.crowd.following.records import Footing, Trip
from navdemo.crowd.movers.passages import can_step
from navdemo.crowd.movers.tiles import tuning
from navdemo.crowd.movers.tiles.records import Tile, TileWalker
from navdemo.grid.walls.ground import cell_under
from navdemo.search import local_search as local

NOBODY = -1


class Square(Record):
    holder: Annotated[int, "i4"]  # The slot of who stands in the cell or is stepping into it...
    leaver: Annotated[int, "i4"]  # ...and of who is stepping out.


class Board(NamedTuple):
    squares: Table[Square]  # By node.
    search: local.LocalSearch  # Scratch, like the rest.
    found: Ints
    deciders: Ints
    stack: Ints


@subkernel
def holder_of(board: Board, agents: Agents[TileWalker], node: int) -> int:
    slot = board.squares[node].holder
    return int(slot) if agents[slot].tile.node == node else NOBODY


@subkernel
def leaver_of(board: Board, agents: Agents[TileWalker], node: int) -> int:
    slot = board.squares[node].leaver
    return int(slot) if agents[slot].tile.origin == node and agents[slot].tile.node != node else NOBODY


@subkernel
def is_standing(tile: Tile) -> bool:
    return bool(tile.progress == 1)


@subkernel
def is_fixed(agent: TileWalker) -> bool:
    return bool(agent.traits.speed == 0 or agent.intent.footing == Footing.HELD)


@subkernel
def is_firm(agents: Agents[TileWalker], slot: int, other: int) -> bool:
    """Whether `other` will not make way for this agent."""
    traits = agents[other].traits
    is_unyielding = is_fixed(agents[other]) or traits.mass == IMMOVABLE or agents[other].intent.conduct != 0
    return is_unyielding or are_opposed(agents[slot].traits.team, traits.team)


@subkernel
def follows(agent: TileWalker, other: TileWalker) -> bool:
    destination = agent.destination
    return destination.moving and cell_under(agent.profile.ground, destination.centre) == other.tile.node


@subkernel
def is_leader_of(agent: TileWalker, other: TileWalker) -> bool:
    """Whether `other` is the one that it follows, and is on no errand."""
    return not other.tile.path and follows(agent, other)


@subkernel
def is_spared_by(agent: TileWalker, other: TileWalker) -> bool:
    """Whether `other` is its leader, the first of its chain, or an idler on its goal. None is pushed."""
    is_quarry = (
        not other.tile.path and norm(agent.destination.quarry - other.tile.position) < tuning.SAME_GOAL
    )
    is_tracked = agent.destination.moving or not other.destination.exists
    return (is_quarry and is_tracked) or is_leader_of(agent, other)


@subkernel
def keeps_file(agent: TileWalker) -> bool:
    """Whether it is close behind a leader on the move. To overtake or push its fellows would be to weave."""
    return bool(agent.destination.is_in_motion and remaining_of(agent) < tuning.FILE)


@subkernel
def trails_with(agent: TileWalker, other: TileWalker) -> bool:
    """Whether `other` is the one before it in a chain, or a fellow in its file."""
    if other.destination.moving and follows(agent, other):
        return True
    is_fellow = other.destination.is_in_motion and other.destination.centre == agent.destination.centre
    return is_fellow and keeps_file(agent) and other.tile.next != agent.tile.node


@subkernel
def is_in_cluster_of(agent: TileWalker, other: TileWalker) -> bool:
    """Whether `other` has stopped for the same goal."""
    has_stopped = other.intent.state >= Trip.ARRIVED and not other.tile.path
    return has_stopped and norm(goal_of(other) - goal_of(agent)) < tuning.SAME_GOAL


@subkernel
def moves_up(root: TileWalker, agent: TileWalker) -> bool:
    """Those between one who seeks a hollow and that hollow each move a cell towards it, and stay there."""
    return root.tile.is_settling and is_in_cluster_of(root, agent)


@subkernel
def is_rested_on(board: Board, agents: Agents[TileWalker], node: int) -> bool:
    holder = holder_of(board, agents, node)
    return holder != NOBODY and not agents[holder].tile.path


@subkernel
def is_barred(board: Board, agents: Agents[TileWalker], slot: int, node: int) -> bool:
    """Whether one who will not make way stands there, and is not just passing."""
    other = holder_of(board, agents, node)
    if other in (NOBODY, slot) or not is_standing(agents[other].tile):
        return False
    return is_firm(agents, slot, other) or is_spared_by(agents[slot], agents[other])


@subkernel
def clips_body(board: Board, agents: Agents[TileWalker], node: int, end: int) -> bool:
    """Whether a step is over a corner on which someone has been left, as by a pause in mid-step."""
    stride = agents.profile.moves.stride
    beside = node // stride * stride + end % stride
    if beside in (node, end) or agents.profile.ground.plane.hexagonal:
        return False
    corner = (stand_at(agents.profile, node) + stand_at(agents.profile, end)) * 0.5
    for other in holder_of(board, agents, beside), holder_of(board, agents, node + end - beside):
        is_left = other != NOBODY and (is_fixed(agents[other]) or is_standing(agents[other].tile))
        if is_left and norm(agents[other].tile.position - corner) < tuning.CORNER_ROOM:
            return True
    return False


@subkernel
def can_get_over(board: Board, agents: Agents[TileWalker], node: int, end: int) -> bool:
    return can_step(agents.profile.moves, node, end) and not clips_body(board, agents, node, end)


@subkernel
def is_shunned(board: Board, agents: Agents[TileWalker], slot: int, node: int) -> bool:
    """Whether it goes round a cell: one that is barred or, once pushing has long failed, not being left."""
    agent = agents[slot]
    holder = holder_of(board, agents, node)
    if holder in (NOBODY, slot):
        return False
    has_failed = agent.intent.futile_time > tuning.PUSH_PATIENCE or agent.tile.shoves >= tuning.FEW_SHOVES
    stays = not agents[holder].tile.path or agents[holder].intent.stuck_time > tuning.PUSH_PATIENCE
    return (has_failed and stays) or is_barred(board, agents, slot, node)
