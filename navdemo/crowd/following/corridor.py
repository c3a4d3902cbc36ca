"""A path corridor: the nodes of a path, and what a disc can see along them. Nothing here writes."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm
from navdemo.crowd.agents.edits import BLOCK, is_dearer_near
from navdemo.crowd.agents.profile_data import is_fitted, point_in_pool
from navdemo.crowd.following.records import Routed, Walker
from navdemo.crowd.following.tuning import HELD_OFF, LINK_REACH, SHUT_OUT, SIGHT_CLEARANCE
from navdemo.grid.fitting.chart import settled
from navdemo.grid.links import DERIVED
from navdemo.grid.moves import ONE_FREE, Moves
from navdemo.grid.walls.slide import off_edge
from navdemo.grid.walls.sweep import PLAY, can_get_by, can_pass, crosses_edge

# How a node leads on to the next. A squeeze passes between two walls that touch at a corner. Nodes are
# added to go round a corner and along a lane, so of the last two only a leap is ever stored.
WALK, LINK, SQUEEZE, CLOSED, CUTS_CORNER, BY_DERIVED_LINK = range(6)
NO_LINK = -1
LONGEST_SEGMENT = 255  # Nodes; it fits a byte.
_BESIDE = 1.5  # Tiles, within which a node can be nearer than those on the agent's own side of an edge.
_REACH_TRIES = 6
_STEP_BIT = (64, 8, 128, 4, 0, 1, 32, 2, 16)  # By (dv + 1) * 3 + du + 1.


@subkernel
def point_of(agent: Routed, index: int) -> Vector:
    is_end = index == agent.corridor.last
    return complex(agent.corridor.end) if is_end else point_in_pool(agent.profile, index)


@subkernel
def waypoint_of(agent: Routed, index: int) -> Vector:
    """One of its detour's, counted back from the last."""
    return complex(agent.detour.waypoints[2 * index], agent.detour.waypoints[2 * index + 1])


@subkernel
def leg_after(agent: Routed, index: int, left: int) -> tuple[Vector, int, int]:
    """Where it walks next, from a node or with `left` waypoints before it. Index 0 is a link or the end."""
    intent = agent.intent
    profile = agent.profile
    if left:
        return waypoint_of(agent, left - 2) if left > 1 else point_of(agent, index), index, left - 1
    if index >= agent.corridor.smoothed or profile.nodes[index].onward != WALK:
        return 0j, 0, 0
    index = intent.corner if index < intent.corner else index + profile.segment_nodes[index]
    return point_of(agent, index), index, 0


@subkernel
def cost_of(agent: Routed, index: int) -> float:
    return float(agent.profile.ground.floor[agent.profile.nodes[index].node])


@subkernel
def remaining_of(agent: Routed) -> float:
    """The distance left for a routed agent to walk."""
    intent = agent.intent
    corridor = agent.corridor
    return float(
        intent.to_corner
        + (max(corridor.length - intent.along, 0.0) if intent.corner < corridor.last else 0.0)
    )


@subkernel
def way_between(moves: Moves, node: int, next_node: int) -> int:
    """How the map now lets an agent go from one node of a path to the next."""
    rise = int(next_node - node > 1) - int(next_node - node < -1)
    shift = next_node - node - rise * moves.stride
    walks = abs(shift) <= 1 and moves.neighbour_mask[node] & _STEP_BIT[rise * 3 + shift + 4] != 0
    if len(moves.link_source) and moves.cost[node] + moves.cost[next_node] < math.inf:
        length = moves.diagonal_length if rise and shift else 1.0
        on_foot = length * (moves.cost[node] + moves.cost[next_node]) / 2 if walks else math.inf
        link = link_between(moves, node, next_node)
        if link != NO_LINK and moves.link_cost[link] < on_foot:
            return BY_DERIVED_LINK if moves.link_traits[link].id == DERIVED else LINK
    if not walks:
        return WALK if node == next_node and moves.cost[node] < math.inf else CLOSED
    if moves.rule < ONE_FREE or moves.diagonal_length == 1 or not (rise and shift):
        return WALK
    walls = int(moves.cost[node + shift] == math.inf) + int(moves.cost[next_node - shift] == math.inf)
    return (WALK, CUTS_CORNER, SQUEEZE)[walls]


@subkernel
def node_beside(moves: Moves, node: int, next_node: int) -> int:
    """The open one by which to go round a corner that a diagonal step cuts."""
    rise = moves.stride if next_node > node else -moves.stride
    return node + rise if moves.cost[node + rise] < math.inf else next_node - rise


@subroutine
def link_between(moves: Moves, source: int, target: int) -> int:
    """The index of the link step that a path takes: the cheapest and then the oldest. Or `NO_LINK`."""
    sources = moves.link_source
    targets = moves.link_target
    low = 0
    high = len(moves.link_source) - 1
    while low < high:
        middle = (low + high) // 2
        is_before = (sources[middle], targets[middle]) < (source, target)
        low, high = (middle + 1, high) if is_before else (low, middle)
    return low if high >= 0 and sources[low] == source and targets[low] == target else NO_LINK


@subroutine
def nearest_node(agent: Routed, first: int, last: int) -> int:
    """The index nearest to the agent, up to the first link, or 0 if a wall hides it."""
    profile = agent.profile
    best = math.inf
    nearest = first
    here = off_edge(profile.ground, agent.body.position)
    if is_fitted(profile):
        return _nearest_in_reach(agent, settled(profile.ground, here)[0], first, last)
    for index in range(first, last + 1):
        point = point_in_pool(profile, index)
        square = dot(point - here, point - here)
        # A path may come back along the other side of an edge.
        if square < best and not (square < _BESIDE**2 and crosses_edge(profile.ground, here, point)):
            best = square
            nearest = index
        if profile.nodes[index].onward == LINK:
            break
    return nearest if can_pass(profile.ground, here, point_in_pool(profile, nearest)) else 0


@subkernel
def _nearest_in_reach(agent: Routed, here: Vector, first: int, last: int) -> int:
    """Among true walls, it may see a node through too narrow a gap. So it tries the nearest few."""
    profile = agent.profile
    tried = -1.0, 0
    for _ in range(_REACH_TRIES):
        best = math.inf, 0
        for index in range(first, last + 1):
            rank = norm(point_in_pool(profile, index) - here), -index
            best = rank if tried < rank < best else best
            if profile.nodes[index].onward == LINK:
                break
        tried = best
        point = point_in_pool(profile, -best[1])
        is_on_it = best[0] < PLAY  # Rounding may put it further under a ledge that the agent overlaps.
        radius = agent.traits.clearance * SIGHT_CLEARANCE
        if best[1] and (is_on_it or can_get_by(profile.ground, here, point, radius)):
            return -best[1]
    return 0


@subkernel
def makes_for_link(agent: Routed) -> bool:
    return bool(
        agent.intent.corner < agent.corridor.last and agent.profile.nodes[agent.intent.corner].onward == LINK
    )


@subkernel
def is_unchecked(agent: Walker, point: Vector, distance: float) -> bool:
    """Whether an edit that it has not been checked against may lie within a walk from a point."""
    increases = agent.profile.increases
    if increases.latest <= increases.oldest or increases.latest <= agent.checked.version:
        return False
    is_long = distance > BLOCK / 4
    return is_long or is_dearer_near(increases, agent.profile.ground.plane, point, agent.checked.version)


@subkernel
def covers_steer_target(agent: Walker) -> bool:
    """In a press nobody gets to stand exactly on a link or a goal, so covering it has to do."""
    intent = agent.intent
    is_hindered = agent.surroundings.jostled or (
        agent.surroundings.contacts > 0 and intent.stuck_time > HELD_OFF
    )
    is_shut_out = intent.stuck_time > SHUT_OUT and makes_for_link(agent)  # One may rest on the entry.
    reach = agent.traits.radius + (LINK_REACH if is_shut_out else 0.0)
    if not is_hindered or norm(intent.steer_target - agent.body.position) > reach:
        return False
    is_walk = intent.corner < agent.corridor.last and agent.profile.nodes[intent.corner].onward == WALK
    return bool(intent.waypoint == intent.corner and not (is_walk or intent.detour_left))


@subkernel
def held_node(agent: Walker) -> int:
    """The open node that its mover holds for it, unless the game has moved it since. Or 0."""
    node = agent.surroundings.node
    is_there = agent.surroundings.left_at == agent.body.position
    return node if is_there and agent.profile.moves.cost[node] < math.inf else 0
