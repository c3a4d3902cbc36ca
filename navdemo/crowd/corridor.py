"""A path corridor: the nodes of a path, and what a disc can see along them. Nothing here writes."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent
from navdemo.crowd.profile_data import ProfileData, stand_at
from navdemo.crowd.vectors import Vector, dot, span
from navdemo.crowd.walls import can_pass, crosses_edge, off_edge
from navdemo.grid.moves import ONE_FREE, Moves

# How a node leads on to the next. A squeeze passes between two walls that touch at a corner. A cut corner
# is never stored: a node is added to go round it.
WALK, LINK, SQUEEZE, CLOSED, CUTS_CORNER = range(5)
NO_LINK = -1
LONGEST_SEGMENT = 255  # Nodes; it fits a byte.
_BESIDE = 1.5  # Tiles, within which a node can be nearer than those on the agent's own side of an edge.
_STEP_BIT = (64, 8, 128, 4, 0, 1, 32, 2, 16)  # By (dv + 1) * 3 + du + 1.


@subkernel
def point_of(agent: Agent, index: int) -> Vector:
    is_end = index == agent.corners.last
    return complex(agent.corners.end) if is_end else stand_at(agent.profile, agent.profile.nodes[index].node)


@subkernel
def waypoint_of(agent: Agent, index: int) -> Vector:
    """One of its detour's, counted back from the last."""
    return complex(agent.detour.waypoints[2 * index], agent.detour.waypoints[2 * index + 1])


@subkernel
def leg_after(agent: Agent, index: int, left: int) -> tuple[Vector, int, int]:
    """Where it walks next, from a node or with `left` waypoints before it. Index 0 is a link or the end."""
    move, profile = agent.move, agent.profile
    if left:
        return waypoint_of(agent, left - 2) if left > 1 else point_of(agent, index), index, left - 1
    if index >= agent.corners.smoothed or profile.nodes[index].onward != WALK:
        return 0j, 0, 0
    index = move.aim if index < move.aim else index + profile.leaps[index]
    return point_of(agent, index), index, 0


@subkernel
def cost_of(agent: Agent, index: int) -> float:
    return float(agent.profile.ground.floor[agent.profile.nodes[index].node])


@subkernel
def remaining_of(agent: Agent) -> float:
    """The distance left for a routed agent to walk."""
    move, corners = agent.move, agent.corners
    return float(move.to_aim + (max(corners.length - move.along, 0.0) if move.aim < corners.last else 0.0))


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
            return LINK
    if not walks:
        return WALK if node == next_node and moves.cost[node] < math.inf else CLOSED
    if moves.rule < ONE_FREE or moves.diagonal_length == 1 or not (rise and shift):
        return WALK
    walls = int(moves.cost[node + shift] == math.inf) + int(moves.cost[next_node - shift] == math.inf)
    return (WALK, CUTS_CORNER, SQUEEZE)[walls]


@subroutine
def link_between(moves: Moves, source: int, target: int) -> int:
    """The index of the link step that a path takes: the cheapest and then the oldest. Or `NO_LINK`."""
    sources, targets, low, high = moves.link_source, moves.link_target, 0, len(moves.link_source) - 1
    while low < high:
        middle = (low + high) // 2
        is_before = (sources[middle], targets[middle]) < (source, target)
        low, high = (middle + 1, high) if is_before else (low, middle)
    return low if high >= 0 and sources[low] == source and targets[low] == target else NO_LINK


@subroutine
def furthest_in_sight(agent: Agent, start: Vector, seen: int, limit: int, radius: float, cost: float) -> int:
    """A late index up to `limit` that a disc reaches from `start` over no more than `cost`, or `seen`."""
    first, probe, hidden = seen, min(limit, seen + tuning.FIRST_PROBE), limit + 1
    while hidden - seen > 1:
        is_seen = can_pass(agent.profile.ground, start, point_of(agent, probe), radius, cost)
        seen, hidden = (probe, hidden) if is_seen else (seen, probe)
        # Double while all is in sight, so that no test is much longer than the segment, and then bisect.
        probe = min(2 * seen - first, limit) if hidden > limit else (seen + hidden) // 2
    return seen


@subroutine
def next_corner(agent: Agent, start: Vector, index: int) -> int:
    """String pulling: where a segment from `start`, beside `index`, can end, crossing no dearer ground."""
    here, radius = agent.profile.nodes[index], agent.params.clearance
    if agent.profile.tile_by_tile or here.onward != WALK or index == agent.corners.last:
        return index
    limit = min(index + max(here.run, 1), agent.corners.last)
    cost = max(cost_of(agent, index), cost_of(agent, limit))
    end = furthest_in_sight(agent, start, index, limit, radius, cost)
    if not index + 3 < end < limit:
        return end
    # The furthest node in sight can lie far past the wall that hides the next. Turn at that wall.
    hidden, blind, turn = point_of(agent, end + 1), max(index, end - tuning.PULL_BACK), end
    while turn - blind > 1:
        middle = (blind + turn) // 2
        sees = can_pass(agent.profile.ground, point_of(agent, middle), hidden, radius, cost)
        blind, turn = (blind, middle) if sees else (middle, turn)
    early, late = point_of(agent, turn), point_of(agent, end)
    is_shorter = span(early - start) + span(hidden - early) < span(late - start) + span(hidden - late) - 1e-9
    return turn if is_shorter and can_pass(agent.profile.ground, start, early, radius, cost) else end


@subroutine
def nearest_node(agent: Agent, first: int, last: int) -> int:
    """The index nearest to the agent, up to the first link, or 0 if a wall hides it."""
    profile, best, nearest = agent.profile, math.inf, first
    here = off_edge(profile.ground, agent.body.position)
    for index in range(first, last + 1):
        point = stand_at(profile, profile.nodes[index].node)
        square = dot(point - here, point - here)
        # A path may come back along the other side of an edge.
        if square < best and not (square < _BESIDE**2 and crosses_edge(profile.ground, here, point)):
            best, nearest = square, index
        if profile.nodes[index].onward == LINK:
            break
    return nearest if can_pass(profile.ground, here, stand_at(profile, profile.nodes[nearest].node)) else 0


@subkernel
def must_finish_step(profile: ProfileData) -> bool:
    """Whether a corridor must last to the next centre. With one agent to a tile, `tiles` sees to that."""
    return profile.tile_by_tile and not profile.exclusive


@subkernel
def held_node(agent: Agent) -> int:
    """With one agent to a tile, the open node that it holds, unless the game has moved it. Or 0."""
    is_seated = agent.profile.exclusive and agent.tile.position == agent.body.position
    return int(agent.tile.node) if is_seated and agent.profile.moves.cost[agent.tile.node] < math.inf else 0


@subkernel
def makes_for_link(agent: Agent) -> bool:
    return bool(agent.move.aim < agent.corners.last and agent.profile.nodes[agent.move.aim].onward == LINK)
