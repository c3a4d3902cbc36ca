"""Stage: pull each path's string, which leaves straight segments between corners."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import corridor, tuning
from navdemo.crowd.arrays import NEVER, Agent, Agents, Guidance, Query
from navdemo.crowd.corridor import CLOSED, LINK, WALK, next_corner, point_of
from navdemo.crowd.escape import has_dropped_from, is_cut_off
from navdemo.crowd.profile_data import node_under, stand_at
from navdemo.crowd.vectors import span
from navdemo.search import prices
from navdemo.search.intrinsics import records_at


@subroutine
def _length_by_nodes(agent: Agent, first: int, last: int) -> float:
    plane, nodes, total = agent.profile.ground.plane, agent.profile.nodes, 0.0
    width, down = plane.cell_width, complex(plane.shear, plane.cell_height)
    across_rows = span(down - width), span(down), span(down + width)
    for index in range(first, last):
        difference = abs(nodes[index + 1].node - nodes[index].node)
        if nodes[index].onward == LINK or nodes[index].onward == CLOSED:
            continue
        if index + 1 == agent.corners.last:
            total += span(agent.corners.end - point_of(agent, index))
        else:
            total += width if difference == 1 else across_rows[min(max(difference - plane.stride + 1, 0), 2)]
    return total


@subkernel
def _join(agent: Agent, first: int, last: int) -> bool:
    """Lay the first segment from where the agent stands, which is somewhere beside `first` to `last`."""
    profile, corners, start, index = agent.profile, agent.corners, agent.body.position, last
    if agent.validity.escape:
        start, index = stand_at(profile, agent.validity.escape), first
    elif not profile.tile_by_tile:
        index = corridor.nearest_node(agent, first, last)
    elif is_cut_off(profile, start, point_of(agent, index)):
        index = 0  # An edge has come between it and the middle of the tile.
    if not index:
        return False
    corner = next_corner(agent, start, index)
    if corner == index < corners.last and profile.nodes[index].onward == WALK and not profile.tile_by_tile:
        # Clipping the corner of a dearer cell is better than turning back to the middle of this one.
        corner = corridor.furthest_in_sight(agent, start, index, index + 1, agent.params.clearance, math.inf)
    corners.passed = max(index - 1, first) if profile.tile_by_tile else index
    corners.first = corners.smoothed = corner
    corners.on_segment = corner > index or profile.tile_by_tile
    corners.length, corners.smoothed_length = _length_by_nodes(agent, corner, corners.last), 0.0
    if profile.exclusive:  # It may skip nodes, so all are corners from the start.
        for node in range(corner, corners.last):
            profile.leaps[node] = 1
        corners.smoothed, corners.smoothed_length = corners.last, corners.length
    return True


@subkernel
def _furthest_place(agent: Agent) -> int:
    """How far along its new path an agent may be, since it walked on while it waited; 0 if it is off it."""
    profile, path, is_stepping = agent.profile, agent.path, agent.move.walking and not agent.validity.void
    here = node_under(profile, agent.body.position)
    if not profile.tile_by_tile:
        has_moved = here != profile.nodes[path.first].node
        return int(min(path.first + corridor.LONGEST_SEGMENT * has_moved, path.last))
    is_open = profile.moves.cost[here] < math.inf and not has_dropped_from(profile, agent.body.position, here)
    here = here if is_open else agent.request.start
    node = node_under(profile, agent.move.steer_target) if is_stepping else here
    node = corridor.held_node(agent) or node
    for index in range(path.first, path.last + 1):
        if profile.nodes[index].node == node:
            return index
    return 0


@subkernel
def _lay_straight(agent: Agent) -> None:
    """The one corner is where guidance points. It moves without being laid again."""
    corners, path, target = agent.corners, agent.path, agent.target
    corners.laid, corners.dropped = corners.path != path.serial or not agent.move.routed, False
    corners.path, corners.end, corners.final = path.serial, target.via, target.via == target.point
    corners.passed = corners.first = corners.smoothed = corners.last = path.last
    corners.length, corners.smoothed_length, corners.on_segment = 0.0, 0.0, False


@kernel
def lay(agents: Agents, slots: Ints) -> None:
    """Give each new, shortened or spoilt corridor its first corner, or drop it."""
    by_tiles = corridor.must_finish_step(agents.profile)
    for slot in slots:
        agent = records_at(agents, slot)
        corners, path, move, validity = agent.corners, agent.path, agent.move, agent.validity
        if agent.target.guidance == Guidance.STRAIGHT:
            _lay_straight(agent)
            continue
        first, last, end = move.passed, move.aim, validity.broken_at
        corners.laid = corners.dropped = False
        is_over = agent.target.satisfied or agent.goal.target != agent.target.serial
        if by_tiles and is_over and last < corners.last:
            end = min(end, last)  # It finishes its step, and no more.
        if corners.path != path.serial:
            corners.path, corners.final = path.serial, path.final
            corners.last, corners.end = path.last, path.end
            first, last, end = path.first, _furthest_place(agent) if path.last else 0, path.broken_at or NEVER
        elif move.routed and (validity.void or (agent.target.query == Query.NONE and not by_tiles)):
            last = 0
        elif not (move.routed and (end != NEVER or validity.resmooth)):
            continue
        if last and end != NEVER:
            corners.last, corners.final = end, False
            corners.end = stand_at(agents.profile, agents.profile.nodes[end].node)
        corners.laid = last != 0 and _join(agent, min(first, end), min(last, end))
        corners.dropped = not corners.laid


@subkernel
def _top_speed(agent: Agent) -> float:
    factor = 1.0
    for each in agent.profile.speeds.factors:
        factor = max(factor, each)
    return float(agent.params.speed * factor)


@subkernel
def _needs_corner(agent: Agent, dt: float) -> bool:
    """Whether this frame can take it past its last corner, or make it look round that."""
    move, corners = agent.move, agent.corners
    ahead = move.to_aim + corners.smoothed_length - move.along - _top_speed(agent) * dt
    if move.on_segment or corners.smoothed > move.aim:
        return bool(ahead < 1e-6)
    return bool(ahead < tuning.CORNER_DISTANCE + agent.params.radius or agent.neighbours.jostled)


@kernel
def smooth(agents: Agents, slots: Ints, dt: float, allowance: int) -> int:
    """Find the corners that are needed now, and others while `allowance` lasts. Returns the work on those."""
    work = 0
    for slot in slots:
        agent = records_at(agents, slot)
        corners = agent.corners
        while corners.smoothed < corners.last and agent.move.routed:
            index, is_needed = corners.smoothed, _needs_corner(agent, dt)
            if not is_needed and work >= allowance:
                break
            end = max(next_corner(agent, point_of(agent, index), index), index + 1)
            by_nodes = _length_by_nodes(agent, index, end)
            length = span(point_of(agent, end) - point_of(agent, index)) if end > index + 1 else by_nodes
            corners.length += length - by_nodes
            corners.smoothed_length += length
            agents.profile.leaps[index], corners.smoothed = end - index, end
            work += 0 if is_needed else prices.CROWD_SEGMENT_NS + prices.CROWD_SEGMENT_NODE_NS * (end - index)
    return work
