"""Stage: what the game's edits and moves mean for an agent: new corners, a new path, an escape or nothing."""

import math

from navdemo._kernel import Ints, Longs, Record, Records, kernel, subkernel
from navdemo.crowd.arrays import FOUND, NEVER, Agent, Agents, Move, Query
from navdemo.crowd.corridor import LINK, WALK, cost_of, point_of, way_between
from navdemo.crowd.edits import PendingEdits, gap_to, least_walk, least_walk_to
from navdemo.crowd.profile_data import cell_under, inset_of, stand_at
from navdemo.crowd.walls import can_pass, clear_of_walls, in_wall, nearest_open_node
from navdemo.search import prices
from navdemo.search.intrinsics import records_at

_Tally = tuple[int, int, int]


@subkernel
def _is_stranded(agent: Agent) -> bool:
    """Whether it has stopped with more to do, so that any new chance is worth a search."""
    return not agent.move.routed and (agent.move.state != Move.ARRIVED or agent.target.goes_on)


@subkernel
def _may_gain(agent: Agent, edit: Record, least_cost: float) -> bool:
    """Whether an opening could give the agent a cheaper path, or a whole one."""
    path, query, nodes, moves = agent.path, agent.target.query, agent.profile.nodes, agent.profile.moves
    if not agent.move.routed or query == Query.AWAY_FROM or query == Query.NEAR:
        return _is_stranded(agent)
    here, end = nodes[agent.move.passed].node, nodes[agent.corners.last].node
    by_edit = least_walk_to(moves, here, edit) + least_walk_to(moves, end, edit) * (query == Query.POINT)
    walked = 0.0 if len(moves.link_source) else least_walk(moves, nodes[path.first].node, here)
    return bool(path.outcome != FOUND or (by_edit + walked) * least_cost < path.cost - 1e-9)


@subkernel
def _check_segment(agent: Agent, index: int, end: int, raised_in: Longs) -> None:
    """Check the path's own nodes, and then the straight line that stands in for them."""
    profile, nodes, validity, passed = agent.profile, agent.profile.nodes, agent.validity, agent.move.passed
    for i in range(index, end):
        if way_between(profile.moves, nodes[i].node, nodes[i + 1].node) != nodes[i].onward:
            validity.broken_at = i
            return
        if raised_in[nodes[i + 1].node] > max(validity.version, agent.path.version):
            validity.urgency = min(validity.urgency, i - passed)
    start = agent.body.position if index == passed else point_of(agent, index)
    radius, cost = agent.params.clearance, max(cost_of(agent, index), cost_of(agent, end))
    is_walked = nodes[index].onward == WALK
    if is_walked and not can_pass(profile.ground, start, point_of(agent, end), radius, cost):
        validity.resmooth = True
        if end == agent.corners.last:  # Its very end may be too near the new wall.
            validity.broken_at = min(validity.broken_at, end)


@subkernel
def _check_path(agent: Agent, edit: Record, raised_in: Longs) -> int:
    """Check the segments that come near an edit. Returns how many nodes it checked or passed over."""
    nodes, moves, move, validity = agent.profile.nodes, agent.profile.moves, agent.move, agent.validity
    index, count, margin = move.passed, 0, 2 * int(agent.params.clearance) + 3
    while index < min(agent.corners.last, validity.broken_at):
        leap = agent.profile.leaps[index] if index < agent.corners.smoothed else 1
        end = move.aim if index < move.aim else index + leap
        by_edit = max(gap_to(moves, nodes[index].node, edit)) + max(gap_to(moves, nodes[end].node, edit))
        if by_edit <= end - index + margin or index == move.passed or nodes[index].onward == LINK:
            _check_segment(agent, index, end, raised_in)
            count += end - index
        index, count = end, count + 1
    if validity.broken_at != NEVER:
        validity.urgency = min(validity.urgency, validity.broken_at - move.passed)
        validity.void |= moves.cost[nodes[validity.broken_at].node] == math.inf
    return count


@subkernel
def _cells_to_edits(agent: Agent, edits: Records, reach: float) -> int:
    """How far off the nearest new edit is. A link within `reach` could take the agent beside any of them."""
    profile, aim, nearest = agent.profile, agent.move.aim, NEVER
    here = cell_under(profile.ground, agent.body.position)
    for edit in edits:
        if edit.version > agent.validity.version:
            nearest = min(nearest, max(gap_to(profile.moves, here, edit)))
    if len(profile.moves.link_source) and agent.move.routed:
        for index in range(aim, min(aim + int(min(reach, 1e6)), agent.corners.last)):
            nearest = 0 if profile.nodes[index].onward == LINK else nearest
    return nearest


@subkernel
def _check_edits(agent: Agent, pending: PendingEdits, dt: float, has_budget: bool) -> int:
    """Without budget, only an agent close to an edit is checked. Returns the work."""
    validity, reach, count = agent.validity, agent.params.clearance + 2 * agent.params.speed * dt + 2, 0
    nearest = _cells_to_edits(agent, pending.edits, reach)
    if nearest > reach and not has_budget:
        return 0
    for edit in pending.edits:
        if edit.version > max(validity.version, agent.path.version):
            count += _check_path(agent, edit, pending.raised_in) if edit.dearer and agent.move.routed else 0
            validity.opened |= edit.cheaper and _may_gain(agent, edit, pending.least_cost)
    validity.disturbed |= nearest <= agent.params.clearance + 1
    validity.version = pending.version
    return prices.CROWD_VALIDATE_AGENT_NS + prices.CROWD_VALIDATE_NODE_NS * count


@subkernel
def _escape_of(agent: Agent) -> int:
    """The node by which to leave a wall, or a gap that is too narrow for a wide disc; or else 0."""
    profile, ground, here = agent.profile, agent.profile.ground, agent.body.position
    v, u = divmod(cell_under(ground, here), ground.plane.stride)
    is_walled_in = in_wall(ground, here) or (agent.move.escape != 0 and not agent.body.teleported)
    is_wedged = agent.params.clearance > 0.5 and not clear_of_walls(ground, here, agent.params.clearance)[1]
    is_on_map = 0 < u < ground.plane.stride - 1 and 0 < v < ground.plane.rows - 1
    if not (is_on_map and (is_walled_in or is_wedged)):
        return 0
    escape = nearest_open_node(ground, profile.moves.cost, here - inset_of(profile))
    return escape if is_walled_in or can_pass(ground, here, stand_at(profile, escape)) else 0


@kernel
def validate(agents: Agents, slots: Ints, pending: PendingEdits, dt: float, most: int) -> _Tally:
    """Returns the work, how many slots `most` work covered, and the oldest version that one is left at."""
    work, covered, oldest = 0, 0, pending.version
    for slot in slots:
        agent = records_at(agents, slot)
        params, validity, covered = agent.params, agent.validity, covered + (work < most)
        validity.broken_at = validity.urgency = NEVER
        validity.void, validity.resmooth = params.is_regrouped or agent.body.teleported, params.is_resized
        validity.opened = (params.is_regrouped or agent.body.changed_cell) and _is_stranded(agent)
        validity.disturbed = params.is_placed or params.is_resized
        if params.is_regrouped or not len(pending.edits):
            validity.version = pending.version
        elif validity.version < pending.version:
            work += _check_edits(agent, pending, dt, work < most)
        validity.escape = _escape_of(agent) if validity.disturbed else agent.move.escape
        validity.void |= validity.escape != agent.move.escape
        oldest = min(oldest, validity.version)
    return work, covered, oldest
