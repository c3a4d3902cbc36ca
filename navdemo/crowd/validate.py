"""Stage: what the game's edits and moves mean for an agent: new corners, a new path, an escape or nothing.

Agents are checked against edits in turn, within the budget, and those near to one first. Until its turn an
agent takes no line on trust: it slides along walls, so it enters none.
"""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import NEVER, Agent, Agents, Request
from navdemo.crowd.corridor import LINK, WALK, cost_of, point_of, way_between
from navdemo.crowd.edits import BLOCK, block_of, is_raised_near
from navdemo.crowd.escape import nearest_open_node
from navdemo.crowd.openings import Openings, is_stranded, may_gain
from navdemo.crowd.profile_data import cell_under, stand_at
from navdemo.crowd.vectors import Vector, samples_for, span
from navdemo.crowd.walls import can_pass, clear_of_walls, crosses_edge, in_wall
from navdemo.search import prices
from navdemo.search.intrinsics import records_at

RESIZED = -1  # As a version: older than any.


@subkernel
def is_unchecked(agent: Agent, point: Vector, distance: float) -> bool:
    """Whether an edit that it has not been checked against may lie within a walk from a point."""
    raises, plane = agent.profile.raises, agent.profile.ground.plane
    if raises.latest <= raises.oldest or raises.latest <= agent.validity.version:
        return False
    return distance > BLOCK / 4 or is_raised_near(raises, plane, point, agent.validity.version)


@subkernel
def _nodes_pass_raise(agent: Agent, index: int, end: int, version: int) -> bool:
    plane, nodes = agent.profile.ground.plane, agent.profile.nodes
    for i in range(index + 1, end + BLOCK, BLOCK):
        v, u = divmod(nodes[min(i, end)].node, plane.stride)
        if agent.profile.raises.by_block[block_of(plane, u, v)] > version:
            return True
    return False


@subkernel
def _line_passes_raise(agent: Agent, start: Vector, end: Vector, version: int) -> bool:
    raises, plane = agent.profile.raises, agent.profile.ground.plane
    samples = samples_for(span(end - start) * (1.5 / BLOCK))  # A tile can be more than a step of the lattice.
    stride = (end - start) * (1 / samples)
    while samples >= 0 and not is_raised_near(raises, plane, start + stride * samples, version):
        samples -= 1
    return samples >= 0


@subkernel
def _check_nodes(agent: Agent, first: int, end: int, beside: int, version: int) -> None:
    profile, nodes, validity = agent.profile, agent.profile.nodes, agent.validity
    for i in range(first, end):
        if way_between(profile.moves, nodes[i].node, nodes[i + 1].node) != nodes[i].onward:
            validity.broken_at, validity.urgency = i, min(validity.urgency, i - beside)
            validity.void |= profile.moves.cost[nodes[i].node] == math.inf
            return
        if profile.raises.by_node[nodes[i + 1].node] > version:
            validity.urgency = min(validity.urgency, i - beside)


@subkernel
def _check_path(agent: Agent, version: int) -> int:
    """Check its nodes, the lines that stand in for them and its end, near raises. Returns the work."""
    profile, nodes, move, corners = agent.profile, agent.profile.nodes, agent.move, agent.corners
    validity, radius, count = agent.validity, agent.params.clearance, 0
    beside = index = max(move.aim - int(1.5 * move.to_aim) - 2, move.passed)  # It has left earlier nodes.
    while index < corners.last and validity.broken_at == NEVER:
        end = min(index + max(nodes[index].run, 1), corners.last)
        if nodes[index].onward == LINK or _nodes_pass_raise(agent, index, end, version):
            _check_nodes(agent, index, end, beside, version)
            count += end - index
        index, count = end, count + 1 + (end - index) // BLOCK
    index, end, start = move.passed, move.aim, complex(agent.body.position)
    while validity.broken_at == NEVER and not validity.resmooth:
        finish, count = point_of(agent, end), count + 1 + (end - index) // BLOCK
        if nodes[index].onward == WALK and _line_passes_raise(agent, start, finish, version):
            cost, count = max(cost_of(agent, index), cost_of(agent, end)), count + end - index
            validity.resmooth = not can_pass(profile.ground, start, finish, radius, cost)
        if end >= corners.smoothed:
            break
        index, end, start = end, end + profile.leaps[end], finish
    is_near = is_raised_near(profile.raises, profile.ground.plane, corners.end, version)
    is_end_spoilt = is_near and not can_pass(profile.ground, corners.end, corners.end, radius)
    if is_end_spoilt and validity.broken_at == NEVER:
        validity.broken_at, validity.urgency = corners.last, min(validity.urgency, corners.last - beside)
    return prices.CROWD_VALIDATE_NODE_NS * count


@subkernel
def _is_wedged(agent: Agent) -> bool:
    """Whether a wide disc is in a gap that is too narrow for it."""
    radius = agent.params.clearance
    return bool(radius > 0.5 and not clear_of_walls(agent.profile.ground, agent.body.position, radius)[1])


@subkernel
def _find_escape(agent: Agent) -> int:
    """Find the node by which to leave a wall or a narrow gap, if it can. Returns the work."""
    profile, ground, here, validity = agent.profile, agent.profile.ground, agent.body.position, agent.validity
    v, u = divmod(cell_under(ground, here), ground.plane.stride)
    is_walled_in, escape, visited = in_wall(ground, here) or validity.escape != 0, 0, 0
    is_on_map = 0 < u < ground.plane.stride - 1 and 0 < v < ground.plane.rows - 1
    if is_on_map and (is_walled_in or _is_wedged(agent)):
        built_in = profile.raises.by_node[v * ground.plane.stride + u] if in_wall(ground, here) else 0
        escape, visited = nearest_open_node(profile, here, tuning.FURTHEST_ESCAPE, built_in)
        escape = escape if in_wall(ground, here) or can_pass(ground, here, stand_at(profile, escape)) else 0
    validity.void |= escape != agent.move.escape
    validity.escape, validity.held, validity.disturbed = escape, False, True
    return prices.CROWD_ESCAPE_NODE_NS * visited


@subroutine
def _check(agent: Agent, openings: Openings) -> int:
    """Bring an agent up to date with the map. Returns the work, with what it leaves for later stages."""
    profile, validity, move, here = agent.profile, agent.validity, agent.move, agent.body.position
    version, work = max(validity.version, agent.path.version), prices.CROWD_VALIDATE_AGENT_NS
    if is_raised_near(profile.raises, profile.ground.plane, here, validity.version) or validity.escape:
        validity.disturbed |= not can_pass(profile.ground, here, here, agent.params.clearance)
        has_way_out = validity.escape != 0 and profile.moves.cost[validity.escape] < math.inf
        has_way_out = has_way_out and not crosses_edge(
            profile.ground, here, stand_at(profile, validity.escape)
        )
        validity.held |= not has_way_out and (validity.escape != 0 or _is_wedged(agent))
    work += _find_escape(agent) if validity.held else 0
    if move.routed and not (validity.void or agent.path.straight):
        validity.resmooth |= validity.version == RESIZED
        work += _check_path(agent, version) if profile.raises.latest > version else 0
    if agent.request.state != Request.WANTED:
        gains, tests = may_gain(agent, openings, version)
        validity.opened, work = validity.opened or gains, work + prices.CROWD_EDIT_NS * tests
    if validity.resmooth or validity.broken_at != NEVER:
        work += prices.CROWD_SEGMENT_NS + prices.CROWD_SEGMENT_NODE_NS * (move.aim - move.passed)
    validity.version = profile.raises.version
    return work


@subkernel
def _has_findings(agent: Agent) -> bool:
    validity = agent.validity
    is_path_touched = validity.void or validity.resmooth or validity.urgency != NEVER
    return bool(is_path_touched or validity.opened or validity.disturbed)


@kernel
def check_in_turn(
    agents: Agents, slots: Ints, openings: Openings, turn: int, most: int, found: Ints
) -> tuple[int, int, int, int, bool]:
    """Do about `most` work, from the slot at `turn` on, and list in `found` those who newly have news.

    Returns the work, that count, the next turn, the oldest version that any is at, and if any is held.
    """
    work, count, oldest, any_held, version = 0, 0, NEVER, False, agents.profile.raises.version
    for is_urgent in (True, False):  # First, with half of the work, those who are held or near to an edit.
        limit, first = most // 2 if is_urgent else max(most, work), turn % len(slots)
        for i in range(first, first + len(slots)):
            slot = slots[i if i < len(slots) else i - len(slots)]
            agent = records_at(agents, slot)
            validity, here = agent.validity, agent.body.position
            is_due = is_unchecked(agent, here, 0.0) if is_urgent else validity.version < version
            if is_due and is_urgent and not validity.escape and in_wall(agents.profile.ground, here):
                validity.void, validity.held = validity.void or not validity.held, True
            if (is_due or validity.held) and work <= limit:
                work, turn = work + _check(agent, openings), turn if is_urgent else i + 1
            if not validity.has_news and _has_findings(agent):
                validity.has_news, found[count], count = True, slot, count + 1
                work += prices.CROWD_VISIT_NS
            if not is_urgent:
                oldest, any_held = min(oldest, validity.version), any_held or validity.held
    return work, count, turn, oldest, any_held


@kernel
def validate(agents: Agents, slots: Ints, is_built: bool) -> tuple[bool, bool]:
    """Take in the game's moves. Returns whether any agent is held, and whether any path must be resized."""
    any_held = any_resized = False
    for slot in slots:
        agent = records_at(agents, slot)
        params, validity, body, escape = agent.params, agent.validity, agent.body, agent.move.escape
        validity.broken_at = validity.urgency = NEVER
        validity.void, validity.resmooth = params.is_regrouped or body.teleported, False
        validity.opened = (params.is_regrouped or body.changed_cell) and is_stranded(agent)
        validity.disturbed = params.is_placed or params.is_resized
        validity.escape = 0 if validity.void else escape
        validity.has_news = validity.disturbed or params.has_new_traits
        if params.is_regrouped:
            validity.version = agents.profile.raises.version
        elif params.is_resized and agent.move.routed:
            validity.version, any_resized = RESIZED, True
        if validity.disturbed:
            is_walled_in = in_wall(agents.profile.ground, body.position)
            validity.held = not is_built or (not validity.escape if is_walled_in else _is_wedged(agent))
            validity.escape *= is_walled_in or validity.held
            validity.void |= validity.escape != escape or (is_walled_in and validity.held)
        any_held |= validity.held
    return any_held, any_resized
