"""Along a path: each of its hops is a walk, a climb, a leap or a link."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.corridor import CLOSED, LINK, WALK, way_between
from navdemo.crowd.following.links import enter, has_permit, may_enter
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.flight import take_off
from navdemo.crowd.movers.platform.footing import come_to_rest
from navdemo.crowd.movers.platform.records import Company, Jumper, Phase, Stride
from navdemo.crowd.movers.platform.strides import climb_to, sidle_to, step_off, walk_to
from navdemo.grid.platforms.contact import fits, floor_near
from navdemo.grid.platforms.leaps import plan_leap
from navdemo.grid.platforms.scene import HAIR, feet_of, middle_over
from navdemo.grid.platforms.stands import climbing_x
from navdemo.grid.platforms.walking import AT_BRINK, AT_WALL, STEEPEST, STEP_HEIGHT, WALKED


@subkernel
def _walk_or_step(
    agents: Agents[Jumper], company: Company, slot: int, x: float, time: float
) -> tuple[Stride, int]:
    """The table's strides are longer than a frame's, so a step beside a slope may have seemed less."""
    agent = agents[slot]
    scene = agent.profile.scene
    stride, outcome = walk_to(agents, company, slot, x, time)
    if outcome not in (AT_BRINK, AT_WALL) or stride.is_there:
        return stride, outcome
    ahead = agent.jumping.feet + agent.jumping.way * tuning.THERE
    most = 2 * STEP_HEIGHT * STEEPEST
    if outcome == AT_BRINK and floor_near(scene, ahead, 0.0, most)[0] < math.inf:
        step_off(agent)
        agent.jumping.aim = ahead
        return stride, WALKED
    above = complex(ahead.real, floor_near(scene, ahead, most, 0.0)[0])
    if outcome == AT_WALL and above.imag < math.inf and fits(scene, above, True):
        agent.jumping.feet = above
        return stride, WALKED
    return stride, outcome


@subkernel
def _go_to(
    agents: Agents[Jumper], company: Company, slot: int, feet: Vector, time: float
) -> tuple[Stride, int]:
    """To a place by its node: on the floor that it is on, or else by its ladder."""
    agent = agents[slot]
    jumping = agent.jumping
    scene = agent.profile.scene
    stand = scene.stands[agent.surroundings.node]
    if jumping.phase == Phase.STANDING and (
        stand.is_on_floor or abs(jumping.feet.imag - feet.imag) > tuning.THERE
    ):
        return _walk_or_step(agents, company, slot, feet.real, time)
    stride = Stride(time, True)
    if jumping.phase == Phase.CLIMBING and abs(jumping.feet.imag - feet.imag) > HAIR:
        stride = climb_to(agent, feet.imag, time)
    return sidle_to(agent, feet.real, stride.time_left) if stride.is_there else stride, WALKED


@subkernel
def _onto_ladder(
    agents: Agents[Jumper], company: Company, slot: int, x: float, time: float, walks: bool
) -> tuple[Stride, int]:
    """Or off one. If it `walks` as far as the floor goes, it waits there for others."""
    if walks:
        stride, outcome = walk_to(agents, company, slot, x, time)
        if outcome != AT_BRINK:
            return stride, outcome
        time = stride.time_left
    return sidle_to(agents[slot], x, time), WALKED


@subkernel
def _step_aside(
    agents: Agents[Jumper], company: Company, slot: int, target: int, time: float
) -> tuple[Stride, int]:
    scene = agents.profile.scene
    agent = agents[slot]
    stand = scene.stands[agent.surroundings.node]
    end = scene.stands[target]
    is_walk = stand.is_on_floor and end.is_on_floor
    is_standing = agent.jumping.phase == Phase.STANDING
    is_level = abs(agent.jumping.feet.imag - stand.feet.imag) <= (tuning.THERE if is_standing else HAIR)
    if not (is_standing if is_walk else is_level):  # The way is known to be clear only from its stand.
        stride, outcome = _go_to(agents, company, slot, stand.feet, time)
        if not stride.is_there:
            return stride, outcome
        time = stride.time_left
    if not is_walk:
        is_flat = stand.is_on_floor and stand.left.imag == stand.right.imag == stand.feet.imag
        return _onto_ladder(agents, company, slot, end.feet.real, time, is_flat and is_standing)
    x = min(max(agent.jumping.feet.real, end.left.real), end.right.real)
    return _walk_or_step(agents, company, slot, x, time)


@subkernel
def _climb(
    agents: Agents[Jumper], company: Company, slot: int, target: int, time: float
) -> tuple[Stride, int]:
    scene = agents.profile.scene
    agent = agents[slot]
    x = climbing_x(scene, agent.surroundings.node, target)
    stride = Stride(time, True)
    outcome = WALKED
    is_standing = agent.jumping.phase == Phase.STANDING and scene.stands[agent.surroundings.node].is_on_floor
    if abs(x - agent.jumping.feet.real) > (HAIR if agent.profile.moves_bodies else tuning.THERE):
        stride, outcome = _onto_ladder(agents, company, slot, x, time, is_standing)
    if stride.is_there:
        stride = climb_to(agent, scene.stands[target].feet.imag, stride.time_left)
    return stride, outcome


@subkernel
def _has_plan(agent: Jumper, target: int) -> bool:
    jumping = agent.jumping
    profile = agent.profile
    source = agent.surroundings.node
    if (jumping.source, jumping.target, jumping.planned_on) != (source, target, profile.increases.version):
        is_planned = plan_leap(profile.scene, profile.flights, source + 0, target, agent.leap)
        jumping.source = source if is_planned else 0
        jumping.target = target
        jumping.planned_on = profile.increases.version
    return bool(jumping.source != 0)


@subkernel
def _take_link(agent: Jumper, target: int) -> bool:
    source = agent.surroundings.node
    scene = agent.profile.scene
    here = middle_over(scene, agent.jumping.feet)
    if not (has_permit(agent, source, target) and may_enter(agent, here)):
        return False
    enter(agent, source, target, here)
    stand = scene.stands[target]
    come_to_rest(agent, stand.feet, Phase.STANDING.value if stand.is_on_floor else Phase.CLIMBING.value)
    agent.body.position = middle_over(scene, stand.feet)
    return True


@subroutine
def hop(agents: Agents[Jumper], company: Company, slot: int, index: int, time: float) -> tuple[Stride, int]:
    """Towards a node of its path. After a take-off it is not there, and has time left."""
    agent = agents[slot]
    profile = agents.profile
    scene = profile.scene
    node = agent.surroundings.node + 0
    target = profile.nodes[index].node + 0
    if node == target:
        if index < agent.corridor.last:
            return Stride(time, True), WALKED
        return _go_to(agents, company, slot, feet_of(scene, agent.corridor.end), time)
    onward = way_between(profile.moves, node, target)
    stand = scene.stands[node]
    if onward == LINK:
        stride, outcome = _go_to(agents, company, slot, stand.feet, time)
        stride = Stride(stride.time_left, stride.is_there and _take_link(agent, target))
    elif onward != CLOSED and (target == stand.to_left or target == stand.to_right):
        stride, outcome = _step_aside(agents, company, slot, target, time)
    elif onward == WALK:
        stride, outcome = _climb(agents, company, slot, target, time)
    elif onward != CLOSED and _has_plan(agent, target):
        stride, outcome = _go_to(agents, company, slot, agent.leap.start, time)
        if stride.is_there:
            take_off(agent)
        return Stride(stride.time_left, False), WALKED if stride.is_there else outcome
    else:
        return Stride(0.0, False), AT_WALL
    agent.surroundings.node = target if stride.is_there else node
    return stride, outcome
