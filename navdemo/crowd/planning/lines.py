"""Stage: the paths of those who are guided, which no search makes."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.profile_data import ProfileData, node_of, node_under, stand_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.corridor import SQUEEZE, WALK, way_between
from navdemo.crowd.following.ranges import goes_straight
from navdemo.crowd.following.records import Trip
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.deliver import put_node
from navdemo.crowd.planning.pool import take_block
from navdemo.crowd.planning.records import FOUND, INTACT
from navdemo.crowd.planning.requests import Planned, start_node_of
from navdemo.grid.plane import OFF_MAP
from navdemo.search.successors import offset_of


@subkernel
def _begin_path(agent: Planned, free: Ints, size: int) -> None:
    path = agent.path
    target = agent.target
    path.serial += 1
    path.target = target.serial
    path.version = agent.profile.increases.version
    path.outcome = FOUND
    path.cost = 0.0
    path.broken_at = 0
    path.world_goal = target.world
    path.goal = target.point
    path.first, path.power = take_block(free, path.first, path.power, size)


@subkernel
def _give_straight_path(agent: Planned, free: Ints) -> None:
    """It is only its goal."""
    path = agent.path
    nodes = agent.profile.nodes
    _begin_path(agent, free, 2)
    path.straight = path.final = True
    path.end = agent.target.point
    node = node_of(agent.profile, agent.target.world)
    path.last = put_node(nodes, put_node(nodes, path.first, node, WALK, False), node, WALK, True) - 1


@subroutine
def _step_along(
    profile: ProfileData, node: int, start: Vector, end: Vector, least_gain: float
) -> tuple[int, float]:
    """The open step towards `end` that stays nearest to the line, or `OFF_MAP`; and how near."""
    here = stand_at(profile, node)
    across = unit(end - start) * 1j
    best = OFF_MAP
    least = math.inf
    steps = int(profile.moves.neighbour_mask[node])
    while steps:
        beside = node + offset_of(profile.moves.stride, lowest_bit(steps))
        steps &= steps - 1
        there = stand_at(profile, beside)
        gain = (norm(end - here) - norm(end - there)) / norm(there - here)
        error = abs(dot(there - start, across)) - 1e-6 * gain
        if (
            gain > least_gain
            and error < least
            and way_between(profile.moves, node, beside) in (WALK, SQUEEZE)
        ):
            best = beside
            least = error
    return best, least


@subkernel
def _give_steps(agent: Planned, free: Ints) -> None:
    """The next few cells of its line. One that is steered goes along a wall, and one on rails stops at it."""
    profile = agent.profile
    path = agent.path
    target = agent.target
    plane = profile.ground.plane
    node = start_node_of(agent)
    is_on_rails = target.guidance == Guidance.ON_RAILS
    goal = node_of(profile, target.world)
    start = stand_at(profile, node_under(profile, target.origin) if is_on_rails else node)
    run = target.guide_point - agent.body.position
    _begin_path(agent, free, tuning.LINE_NODES + 2)
    index = path.first
    while node != goal and index < path.first + tuning.LINE_NODES:
        end = stand_at(profile, goal) if goal else target.point if is_on_rails else start + run
        onward, error = _step_along(profile, node, start, end, 0.0 if is_on_rails else tuning.LEAST_GAIN)
        has_strayed = error > tuning.OFF_LINE * max(plane.cell_width, plane.cell_height)
        if not onward or (has_strayed and is_on_rails):
            break
        index = put_node(profile.nodes, index, node, way_between(profile.moves, node, onward), False)
        start = stand_at(profile, onward) if has_strayed else start
        node = onward
    path.last = (
        put_node(profile.nodes, put_node(profile.nodes, index, node, WALK, False), node, WALK, True) - 1
    )
    path.straight = False
    path.final = is_on_rails and node == goal
    path.end = stand_at(profile, node)


@subkernel
def _needs_steps(agent: Planned) -> bool:
    path = agent.path
    intent = agent.intent
    if path.target != agent.target.serial:
        return True
    is_spoilt = agent.validity.void or agent.validity.broken_at != INTACT or intent.lost or not intent.routed
    is_cut_short = (
        path.last - path.first > tuning.LINE_NODES and path.last - intent.waypoint < tuning.LINE_NODES // 2
    )
    may_go_further = not path.final and (is_cut_short or path.version != agent.profile.increases.version)
    return intent.state < Trip.ARRIVED and (is_spoilt or may_go_further)


@kernel
def deliver_lines(agents: Agents[Planned], slots: Ints, free: Ints) -> None:
    for slot in slots:
        agent = agents[slot]
        if goes_straight(agent):
            if not (agent.path.straight and agent.path.target == agent.target.serial):
                _give_straight_path(agent, free)
        elif agent.target.guidance > Guidance.STRAIGHT and _needs_steps(agent):
            _give_steps(agent, free)
