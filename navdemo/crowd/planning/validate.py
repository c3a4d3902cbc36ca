"""Stage: what the game's edits and moves mean for an agent: new corners, a new path, an escape or nothing.

Agents are checked against edits in turn, within the budget, and those near to one first. Until its turn an
agent takes no line on trust: it slides along walls, so it enters none.
"""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, samples_for
from navdemo.crowd.agents.edits import BLOCK, block_of, is_dearer_near
from navdemo.crowd.agents.escape import nearest_open_node
from navdemo.crowd.agents.population import Population, ProfileGroup
from navdemo.crowd.agents.profile_data import has_gravity, is_fitted, stand_at
from navdemo.crowd.agents.records import Agents, Relation, Stance
from navdemo.crowd.agents.tuning import MOST_STRETCH
from navdemo.crowd.following.corridor import LINK, WALK, cost_of, is_unchecked, point_of, way_between
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.openings import Openings, is_stranded, may_gain
from navdemo.crowd.planning.records import INTACT, RequestState
from navdemo.crowd.planning.requests import Planned
from navdemo.grid.platforms.scene import feet_of, has_fallen_out
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.slide import clear_of_walls
from navdemo.grid.walls.sweep import can_pass, crosses_edge, in_wall
from navdemo.search import prices

RESIZED = -1  # As a version: older than any.


@subkernel
def _nodes_pass_increase(agent: Planned, index: int, end: int, version: int) -> bool:
    plane = agent.profile.ground.plane
    nodes = agent.profile.nodes
    for i in range(index + 1, end + BLOCK, BLOCK):
        v, u = divmod(nodes[min(i, end)].node, plane.stride)
        if agent.profile.increases.by_block[block_of(plane, u, v)] > version:
            return True
    return False


@subkernel
def _line_passes_increase(agent: Planned, start: Vector, end: Vector, version: int) -> bool:
    increases = agent.profile.increases
    plane = agent.profile.ground.plane
    samples = samples_for(norm(end - start) * (MOST_STRETCH / BLOCK))
    stride = (end - start) * (1 / samples)
    while samples >= 0 and not is_dearer_near(increases, plane, start + stride * samples, version):
        samples -= 1
    return samples >= 0


@subkernel
def _leads_on(agent: Planned, index: int) -> bool:
    profile = agent.profile
    nodes = profile.nodes
    if is_fitted(profile) and nodes[index].onward == WALK:
        return can_pass(
            profile.ground, point_of(agent, index), point_of(agent, index + 1), agent.traits.clearance
        )
    return bool(way_between(profile.moves, nodes[index].node, nodes[index + 1].node) == nodes[index].onward)


@subkernel
def _is_closed(agent: Planned, index: int) -> bool:
    profile = agent.profile
    if is_fitted(profile):
        return not can_pass(
            profile.ground, point_of(agent, index), point_of(agent, index), agent.traits.clearance
        )
    return bool(profile.moves.cost[profile.nodes[index].node] == math.inf)


@subkernel
def _check_nodes(agent: Planned, first: int, end: int, beside: int, version: int) -> None:
    profile = agent.profile
    nodes = profile.nodes
    validity = agent.validity
    for i in range(first, end):
        if not _leads_on(agent, i):
            validity.broken_at = i
            validity.urgency = min(validity.urgency, i - beside)
            validity.void |= _is_closed(agent, i)
            return
        if profile.increases.by_node[nodes[i + 1].node] > version:
            validity.urgency = min(validity.urgency, i - beside)


@subkernel
def _check_path(agent: Planned, version: int) -> int:
    """Check its nodes, the lines that stand in for them and its end, near increases. Returns the work."""
    profile = agent.profile
    nodes = profile.nodes
    intent = agent.intent
    corridor = agent.corridor
    validity = agent.validity
    radius = agent.traits.clearance
    count = 0
    # It has left earlier nodes.
    beside = index = max(intent.corner - int(MOST_STRETCH * intent.to_corner) - 2, intent.passed)
    while index < corridor.last and validity.broken_at == INTACT:
        end = min(index + max(nodes[index].run, 1), corridor.last)
        if nodes[index].onward == LINK or _nodes_pass_increase(agent, index, end, version):
            _check_nodes(agent, index, end, beside, version)
            count += (end - index) * (prices.TRUE_NODE_SHARE if is_fitted(profile) else 1)
        count = count + 1 + (end - index) // BLOCK
        index = end
    if has_gravity(profile):
        return prices.CROWD_VALIDATE_NODE_NS * count
    index = intent.passed
    end = intent.corner
    start = complex(agent.body.position)
    while validity.broken_at == INTACT and not validity.resmooth:
        finish = point_of(agent, end)
        count = count + 1 + (end - index) // BLOCK
        if nodes[index].onward == WALK and _line_passes_increase(agent, start, finish, version):
            cost = max(cost_of(agent, index), cost_of(agent, end))
            count = count + end - index
            validity.resmooth = not can_pass(profile.ground, start, finish, radius, cost)
        if end >= corridor.smoothed:
            break
        index = end
        end += profile.segment_nodes[end]
        start = finish
    is_near = is_dearer_near(profile.increases, profile.ground.plane, corridor.end, version)
    is_end_spoilt = is_near and not can_pass(profile.ground, corridor.end, corridor.end, radius)
    if is_end_spoilt and validity.broken_at == INTACT:
        validity.broken_at = corridor.last
        validity.urgency = min(validity.urgency, corridor.last - beside)
    return prices.CROWD_VALIDATE_NODE_NS * count


@subkernel
def _is_wedged(agent: Planned) -> bool:
    """Whether it is in a gap that is too narrow for it. Among whole tiles, only a wide disc can be."""
    radius = agent.traits.clearance
    may_be = radius > 0.5 or is_fitted(agent.profile)
    return bool(may_be and not clear_of_walls(agent.profile.ground, agent.body.position, radius)[1])


@subkernel
def _find_escape(agent: Planned) -> int:
    """Find the node by which to leave a wall or a narrow gap, if it can. Returns the work."""
    profile = agent.profile
    ground = profile.ground
    here = agent.body.position
    validity = agent.validity
    v, u = divmod(cell_under(ground, here), ground.plane.stride)
    is_walled_in = in_wall(ground, here) or validity.escape != 0
    escape = 0
    visited = 0
    is_on_map = 0 < u < ground.plane.stride - 1 and 0 < v < ground.plane.rows - 1
    if is_on_map and (is_walled_in or _is_wedged(agent)):
        built_in = profile.increases.by_node[v * ground.plane.stride + u] if in_wall(ground, here) else 0
        escape, visited = nearest_open_node(profile, here, tuning.FURTHEST_ESCAPE, built_in)
        escape = escape if in_wall(ground, here) or can_pass(ground, here, stand_at(profile, escape)) else 0
    validity.void |= escape != agent.intent.escape
    validity.escape = escape
    validity.is_held = False
    validity.disturbed = True
    return prices.CROWD_ESCAPE_NODE_NS * visited


@subkernel
def _has_lost_footing(agent: Planned) -> bool:
    """Whether an edit has closed the node of one that needs a path. Its mover has yet to find it another."""
    node = agent.surroundings.node
    return node != 0 and agent.profile.moves.cost[node] == math.inf and agent.order.relation != Relation.ALONG


@subroutine
def _check(agent: Planned, openings: Openings) -> int:
    """Bring an agent up to date with the map. Returns the work, with what it leaves for later stages."""
    profile = agent.profile
    validity = agent.validity
    intent = agent.intent
    here = agent.body.position
    version = max(agent.checked.version, agent.path.version)
    work = prices.CROWD_VALIDATE_AGENT_NS
    is_near_edit = is_dearer_near(profile.increases, profile.ground.plane, here, agent.checked.version)
    if (is_near_edit or validity.escape) and not has_gravity(profile):
        validity.disturbed |= not can_pass(profile.ground, here, here, agent.traits.clearance)
        has_way_out = validity.escape != 0 and profile.moves.cost[validity.escape] < math.inf
        has_way_out = has_way_out and not crosses_edge(
            profile.ground, here, stand_at(profile, validity.escape)
        )
        validity.is_held |= not has_way_out and (validity.escape != 0 or _is_wedged(agent))
    validity.is_held |= has_gravity(profile) and _has_lost_footing(agent)
    work += _find_escape(agent) if validity.is_held and not has_gravity(profile) else 0
    if intent.routed and not (validity.void or agent.path.straight):
        validity.resmooth |= agent.checked.version == RESIZED
        work += _check_path(agent, version) if profile.increases.latest > version else 0
    if agent.request.state != RequestState.WANTED:
        gains, tests = may_gain(agent, openings, version)
        validity.opened = validity.opened or gains
        work += prices.CROWD_EDIT_NS * tests
    if validity.resmooth or validity.broken_at != INTACT:
        work += prices.CROWD_SEGMENT_NS + prices.CROWD_SEGMENT_NODE_NS * (intent.corner - intent.passed)
    agent.checked.version = profile.increases.version
    return work


@subkernel
def _has_findings(agent: Planned) -> bool:
    validity = agent.validity
    is_path_touched = validity.void or validity.resmooth or validity.urgency != INTACT
    return bool(is_path_touched or validity.opened or validity.disturbed or validity.is_held)


@kernel
def _check_in_turn(
    agents: Agents[Planned], slots: Ints, openings: Openings, turn: int, most: int, found: Ints
) -> tuple[int, int, int, int, bool]:
    """Do about `most` work, from the slot at `turn` on, and list in `found` those who newly have news.

    Returns the work, that count, the next turn, the oldest version that any is at, and if any is held.
    """
    work = 0
    count = 0
    any_held = False
    version = oldest = agents.profile.increases.version
    for is_urgent in (True, False):  # First, with half of the work, those who are held or near to an edit.
        limit = most // 2 if is_urgent else max(most, work)
        first = turn % len(slots)
        for i in range(first, first + len(slots)):
            slot = slots[i if i < len(slots) else i - len(slots)]
            agent = agents[slot]
            validity = agent.validity
            here = agent.body.position
            is_due = is_unchecked(agent, here, 0.0) if is_urgent else agent.checked.version < version
            may_be_walled_in = is_due and is_urgent and not (validity.escape or has_gravity(agents.profile))
            if may_be_walled_in and in_wall(agents.profile.ground, here):
                validity.void = validity.void or not validity.is_held
                validity.is_held = True
            if (is_due or validity.is_held) and work <= limit:
                work += _check(agent, openings)
                turn = turn if is_urgent else i + 1
            if not validity.has_news and _has_findings(agent):
                validity.has_news = True
                found[count] = slot
                count += 1
                work += prices.CROWD_VISIT_NS
            if not is_urgent:
                oldest = min(oldest, agent.checked.version)
                any_held = any_held or validity.is_held
    return work, count, turn, oldest, any_held


@subkernel
def _validate_footing(agent: Planned, is_built: bool, has_footing: bool) -> None:
    """One with gravity leaves walls by itself. Until it is down, nobody knows where its path would begin."""
    validity = agent.validity
    is_adrift = agent.surroundings.stance == Stance.AIR and not agent.surroundings.node
    is_adrift |= _has_lost_footing(agent)
    is_out = has_fallen_out(agent.profile.scene, feet_of(agent.profile.scene, agent.body.position))
    needs_no_path = agent.order.relation == Relation.ALONG
    validity.escape = 0
    validity.is_held = not has_footing if needs_no_path else not is_built or (is_adrift and not is_out)
    validity.void |= (agent.intent.lost or (is_out and agent.intent.routed)) and not agent.intent.conduct
    validity.opened |= agent.intent.lost and is_stranded(agent)
    validity.has_news |= validity.is_held or validity.void


@kernel
def _validate(agents: Agents[Planned], slots: Ints, is_built: bool, has_footing: bool) -> tuple[bool, bool]:
    """Take in the game's moves. Returns whether any agent is held, and whether any path must be resized."""
    any_held = any_resized = False
    for slot in slots:
        agent = agents[slot]
        traits = agent.traits
        validity = agent.validity
        body = agent.body
        escape = agent.intent.escape
        validity.broken_at = validity.urgency = INTACT
        validity.void = traits.is_regrouped or body.teleported
        validity.resmooth = False
        validity.opened = (traits.is_regrouped or body.changed_cell) and is_stranded(agent)
        validity.disturbed = traits.is_placed or traits.is_resized
        validity.escape = 0 if validity.void else escape
        validity.has_news = validity.disturbed or traits.has_new_traits
        if traits.is_regrouped:
            agent.checked.version = agents.profile.increases.version
        elif traits.is_resized and agent.intent.routed:
            agent.checked.version = RESIZED
            any_resized = True
        if has_gravity(agents.profile):
            _validate_footing(agent, is_built, has_footing)
        elif validity.disturbed:
            is_walled_in = in_wall(agents.profile.ground, body.position)
            validity.is_held = not is_built or (not validity.escape if is_walled_in else _is_wedged(agent))
            validity.escape *= is_walled_in or validity.is_held
            validity.void |= validity.escape != escape or (is_walled_in and validity.is_held)
        any_held |= validity.is_held and not has_gravity(agents.profile)
    return any_held, any_resized


def validate_moves(population: Population, group: ProfileGroup) -> None:
    table = group.table
    agents = population.rows(Planned, group)
    any_held, any_resized = _validate(agents, group.listed, table.is_built, table.has_footing)
    group.has_held |= any_held
    if any_resized:
        group.increases = group.increases._replace(oldest=RESIZED)
        population.renew_views()


def validate_against_edits(population: Population) -> None:
    """Those who get news join the agents that this frame's planning visits."""
    behind = list(filter(_is_behind, population.active))
    for group in behind:
        table = group.table
        allowance = population.queue.frame_budget // (tuning.VALIDATE_SHARE * len(behind))
        changes = table.changes_since(group.increases.oldest)
        openings = Openings(changes, table.least_cost, table.base_cost, table.discount)
        agents = population.rows(Planned, group)
        found = population.lists[0]
        tally = _check_in_turn(agents, group.slots, openings, group.turn, allowance, found)
        work, count, group.turn, oldest, group.has_held = tally
        group.increases = group.increases._replace(oldest=oldest)
        population.renew_views()
        population.visit(group, found[:count])
        population.queue.spend(work)


def _is_behind(group: ProfileGroup) -> bool:
    """Whether some agent has yet to be checked against the map, and can be."""
    has_work = group.has_held or group.increases.oldest < group.increases.version
    return has_work and group.table.is_built
