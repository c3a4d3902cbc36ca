"""Stage: pull each path's string, which leaves straight segments between corners."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm
from navdemo.crowd.agents.escape import has_dropped_from, is_cut_off
from navdemo.crowd.agents.profile_data import has_gravity, is_fitted, node_under, point_in_pool, stand_at
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following import tuning
from navdemo.crowd.following.corridor import (
    CLOSED,
    LINK,
    LONGEST_SEGMENT,
    WALK,
    held_node,
    nearest_node,
    point_of,
)
from navdemo.crowd.following.pulling import furthest_in_sight, next_corner, taut_corner
from navdemo.crowd.following.ranges import goes_straight
from navdemo.crowd.following.records import Follower
from navdemo.crowd.planning.records import INTACT
from navdemo.grid.fitting.chart import settled
from navdemo.grid.walls.ground import has_edges, middle_of
from navdemo.grid.walls.sweep import can_pass
from navdemo.search import prices


@subroutine
def _length_by_nodes(agent: Follower, first: int, last: int) -> float:
    plane = agent.profile.ground.plane
    nodes = agent.profile.nodes
    total = 0.0
    width = plane.cell_width
    down = complex(plane.shear, plane.cell_height)
    across_rows = norm(down - width), norm(down), norm(down + width)
    for index in range(first, last):
        difference = abs(nodes[index + 1].node - nodes[index].node)
        if nodes[index].onward == LINK or nodes[index].onward == CLOSED:
            continue
        if index + 1 == agent.corridor.last or is_fitted(agent.profile) or has_gravity(agent.profile):
            total += norm(point_of(agent, index + 1) - point_of(agent, index))
        else:
            total += width if difference == 1 else across_rows[min(max(difference - plane.stride + 1, 0), 2)]
    return total


@subkernel
def _pull_taut(agent: Follower, start: Vector, after: int, index: int) -> None:
    profile = agent.profile
    if is_fitted(profile) and index < agent.corridor.last:
        centre = middle_of(profile.ground, profile.nodes[index].node)
        profile.offsets[index] = taut_corner(agent, start, after, index) - centre


@subkernel
def _join(agent: Follower, first: int, last: int) -> bool:
    """Lay the first segment from where the agent stands, which is somewhere beside `first` to `last`."""
    profile = agent.profile
    corridor = agent.corridor
    start = agent.body.position
    index = last
    if agent.validity.escape:
        start = stand_at(profile, agent.validity.escape)
        index = first
    elif not profile.tile_by_tile:
        index = nearest_node(agent, first, last)
        start = settled(profile.ground, start)[0] if is_fitted(profile) else start
    elif is_cut_off(profile, start, point_of(agent, index)):
        index = 0  # An edge has come between it and the middle of the tile.
    if not index:
        return False
    corner = next_corner(agent, start, index)
    stays_in_cell = profile.nodes[corner].node == profile.nodes[index].node and corner < corridor.last
    if stays_in_cell and profile.nodes[corner].onward == WALK and not profile.tile_by_tile:
        # Clipping the corner of a dearer cell is better than turning back to the middle of this one.
        corner = furthest_in_sight(agent, start, corner, corner + 1, agent.traits.clearance, math.inf)
    _pull_taut(agent, start, index, corner)
    corridor.passed = max(index - 1, first) if profile.tile_by_tile else index
    corridor.first = corridor.smoothed = corner
    corridor.on_segment = corner > index or profile.tile_by_tile
    if (
        profile.tile_by_tile and profile.size > 1 and not has_edges(profile.ground)
    ):  # It may begin where its footprint does not fit.
        corridor.on_segment = can_pass(profile.ground, start, point_of(agent, corner), agent.traits.clearance)
    corridor.length = _length_by_nodes(agent, corner, corridor.last)
    corridor.smoothed_length = 0.0
    if profile.tile_by_tile:  # A mover may skip nodes, so all are corners from the start.
        for node in range(corner, corridor.last):
            profile.segment_nodes[node] = 1
        corridor.smoothed = corridor.last
        corridor.smoothed_length = corridor.length
    return True


@subkernel
def _join_on_floors(agent: Follower) -> bool:
    """All nodes are corners. It goes on from the one that it holds, which in a leap is where it will land."""
    profile = agent.profile
    corridor = agent.corridor
    index = agent.path.first + 0
    while index <= corridor.last and profile.nodes[index].node != agent.surroundings.node:
        index += 1
    if index > corridor.last:
        return False
    corridor.passed = index
    corridor.first = min(index + 1, corridor.last)
    corridor.smoothed = corridor.last
    corridor.length = corridor.smoothed_length = _length_by_nodes(agent, corridor.first, corridor.last)
    for node in range(index, corridor.last):
        profile.segment_nodes[node] = 1
    return True


@subkernel
def _furthest_place(agent: Follower) -> int:
    """How far along its new path an agent may be, since it walked on while it waited; 0 if it is off it."""
    profile = agent.profile
    path = agent.path
    is_stepping = agent.intent.walking and not agent.validity.void
    here = node_under(profile, agent.body.position)
    if not profile.tile_by_tile:
        has_moved = here != profile.nodes[path.first].node
        return int(min(path.first + LONGEST_SEGMENT * has_moved, path.last))
    is_open = profile.moves.cost[here] < math.inf and not has_dropped_from(profile, agent.body.position, here)
    here = here if is_open else profile.nodes[path.first].node
    node = node_under(profile, agent.intent.steer_target) if is_stepping else here
    node = held_node(agent) or node
    for index in range(path.first, path.last + 1):
        if profile.nodes[index].node == node:
            return index
    return 0


@subkernel
def _lay_straight(agent: Follower) -> None:
    """The one corner is where guidance points. It moves without being laid again."""
    corridor = agent.corridor
    path = agent.path
    target = agent.target
    corridor.laid = corridor.path != path.serial or not agent.intent.routed
    corridor.dropped = False
    corridor.path = path.serial
    corridor.end = target.guide_point
    corridor.final = target.guide_point == target.point
    corridor.passed = corridor.first = corridor.smoothed = corridor.last = path.last
    corridor.length = 0.0
    corridor.smoothed_length = 0.0
    corridor.on_segment = False


@kernel
def lay(agents: Agents[Follower], slots: Ints) -> None:
    """Give each new, shortened or spoilt corridor its first corner, or drop it."""
    by_tiles = agents.profile.must_finish_step
    for slot in slots:
        agent = agents[slot]
        corridor = agent.corridor
        path = agent.path
        intent = agent.intent
        validity = agent.validity
        if goes_straight(agent):
            _lay_straight(agent)
            continue
        first = intent.passed
        last = intent.corner
        end = validity.broken_at
        corridor.laid = corridor.dropped = False
        is_over = agent.target.satisfied or agent.destination.target != agent.target.serial
        if by_tiles and is_over and last < corridor.last:
            end = min(end, last)  # It finishes its step, and no more.
        if corridor.path != path.serial:
            corridor.path = path.serial
            corridor.final = path.final
            corridor.last = path.last
            corridor.end = path.end
            first = path.first
            last = _furthest_place(agent) if path.last else 0
            end = path.broken_at or INTACT
        elif intent.routed and (validity.void or (agent.target.relation == Relation.NONE and not by_tiles)):
            last = 0
        elif not (intent.routed and (end != INTACT or validity.resmooth)):
            continue
        if last and end != INTACT:
            corridor.last = end
            corridor.final = False
            corridor.end = point_in_pool(agents.profile, end)
        corridor.last_node = max(min(corridor.last, path.last - 1), 0)
        if has_gravity(agents.profile):
            corridor.laid = last != 0 and _join_on_floors(agent)
        else:
            corridor.laid = last != 0 and _join(agent, min(first, end), min(last, end))
        corridor.dropped = not corridor.laid


@subkernel
def _top_speed(agent: Follower) -> float:
    factor = 1.0
    for each in agent.profile.speeds.factors:
        factor = max(factor, each)
    return float(agent.traits.speed * factor)


@subkernel
def _needs_corner(agent: Follower, dt: float) -> bool:
    """Whether this frame can take it past its last corner, or make it look round that."""
    intent = agent.intent
    corridor = agent.corridor
    ahead = intent.to_corner + corridor.smoothed_length - intent.along - _top_speed(agent) * dt
    if intent.on_segment or corridor.smoothed > intent.corner:
        return bool(ahead < 1e-6)
    return bool(ahead < tuning.CORNER_DISTANCE + agent.traits.radius or agent.surroundings.jostled)


@kernel
def smooth(agents: Agents[Follower], slots: Ints, dt: float, allowance: int) -> tuple[int, bool]:
    """Find the corners that are needed now, and others while `allowance` lasts.

    Returns the work on those, and whether none are left.
    """
    work = 0
    is_done = True
    for slot in slots:
        agent = agents[slot]
        corridor = agent.corridor
        while corridor.smoothed < corridor.last and agent.intent.routed:
            index = corridor.smoothed
            is_needed = _needs_corner(agent, dt)
            if not is_needed and work >= allowance:
                is_done = False
                break
            end = max(next_corner(agent, point_of(agent, index), index), index + 1)
            by_nodes = _length_by_nodes(agent, index, end)
            length = norm(point_of(agent, end) - point_of(agent, index)) if end > index + 1 else by_nodes
            if (
                is_fitted(agents.profile)
                and end < corridor.last
                and agents.profile.nodes[index].onward == WALK
            ):
                by_nodes += _length_by_nodes(agent, end, end + 1)
                _pull_taut(agent, point_of(agent, index), index, end)
                by_nodes -= _length_by_nodes(agent, end, end + 1)
                length = norm(point_of(agent, end) - point_of(agent, index))
            corridor.length += length - by_nodes
            corridor.smoothed_length += length
            agent.intent.least_remaining += length - by_nodes  # That is no ground gained.
            agents.profile.segment_nodes[index] = end - index
            corridor.smoothed = end
            price = prices.CROWD_SEGMENT_NS + prices.CROWD_SEGMENT_NODE_NS * (end - index)
            work += (
                0 if is_needed else price * (prices.TAUT_SEGMENT_SHARE if is_fitted(agents.profile) else 1)
            )
    return work, is_done
