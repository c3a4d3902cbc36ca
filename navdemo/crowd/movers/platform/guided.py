"""With no path: steered, on rails, or pacing."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, unit
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.records import Conduct
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.footing import begin_fall
from navdemo.crowd.movers.platform.records import Company, Jumper, Phase, Stride
from navdemo.crowd.movers.platform.strides import climb_to, sidle_to, step_off, walk_to
from navdemo.grid.platforms.contact import legroom, slid_along
from navdemo.grid.platforms.scene import HAIR, column_at, feet_of, feet_row, lattice_cell, turned_over
from navdemo.grid.platforms.walking import AT_BRINK, WALKED, brink_within, has_ladder, is_at_ladder
from navdemo.grid.walls.slip import SLIP_REACH


@subkernel
def stick_of(agent: Jumper) -> Vector:
    """Which way it is steered, in the scene. Pushed diagonally, it runs and climbs at its full speed."""
    if not (agent.intent.walking and agent.intent.conduct == Conduct.STEERED and agent.intent.speed > 0):
        return 0j
    way = turned_over(agent.profile.scene, unit(agent.intent.steer_target - agent.body.position))
    way = complex(
        way.real * (abs(way.real) > tuning.DEAD_ZONE), way.imag * (abs(way.imag) > tuning.DEAD_ZONE)
    )
    return way * (1 / max(abs(way.real), abs(way.imag), tuning.DEAD_ZONE))


@subkernel
def finds_ladder(agent: Jumper, stick: Vector) -> bool:
    scene = agent.profile.scene
    feet = agent.jumping.feet
    if abs(stick.imag) < tuning.CLIMBING_STICK or not has_ladder(
        scene, feet, feet.imag + math.copysign(10 * HAIR, stick.imag)
    ):
        return False
    return stick.imag < 0 or legroom(scene, feet, 1.0) > HAIR


@subkernel
def _middle_of_column(agent: Jumper) -> Vector:
    scene = agent.profile.scene
    feet = agent.jumping.feet
    return complex((column_at(scene, feet.real) + 0.5) * scene.cell_width, feet.imag)


@subkernel
def _is_beside_shaft(agent: Jumper, stick: Vector) -> bool:
    """Whether it means to climb down, and only the lip of the shaft holds it up."""
    scene = agent.profile.scene
    middle = _middle_of_column(agent)
    is_meant = stick.imag >= tuning.CLIMBING_STICK and not stick.real
    return (
        is_meant and has_ladder(scene, middle, middle.imag + 10 * HAIR) and legroom(scene, middle, 1.0) > HAIR
    )


@subkernel
def _height_to_climb_to(agent: Jumper, stick: Vector, reach: float) -> float:
    """Pushed against a wall, it slips into a tunnel that it would just miss."""
    scene = agent.profile.scene
    feet = complex(agent.jumping.feet)
    x = feet.real + math.copysign(scene.cell_width / 2, stick.real)
    floor = math.floor(feet.imag / scene.cell_height + 0.5) * scene.cell_height
    is_near = abs(floor - feet.imag) <= SLIP_REACH and (floor - feet.imag) * stick.imag >= 0
    is_at_wall = stick.real != 0 and is_near and slid_along(scene, feet, x, False) != x
    if is_at_wall and slid_along(scene, complex(feet.real, floor), x, False) == x:
        return floor
    return feet.imag + stick.imag * reach


@subkernel
def _climb_freely(agent: Jumper, stick: Vector, time: float) -> None:
    """With no push to a side, it draws in to the ladder's middle."""
    scene = agent.profile.scene
    jumping = agent.jumping
    reach = agent.intent.speed * time
    climb_to(agent, _height_to_climb_to(agent, stick, reach), time)
    x = jumping.feet.real + stick.real * reach if stick.real else _middle_of_column(agent).real
    sidle_to(agent, x, time)
    if jumping.phase == Phase.CLIMBING and not is_at_ladder(scene, jumping.feet):
        begin_fall(agent, 0.0)


@subroutine
def steer(agents: Agents[Jumper], company: Company, slot: int, time: float) -> float:
    """Returns the time that is left, which is none unless it has begun to fall."""
    agent = agents[slot]
    scene = agent.profile.scene
    jumping = agent.jumping
    stick = stick_of(agent)
    feet = complex(jumping.feet)
    if jumping.phase == Phase.CLIMBING or finds_ladder(agent, stick):
        _climb_freely(agent, stick, time)
        return 0.0
    if _is_beside_shaft(agent, stick):
        walk_to(agents, company, slot, _middle_of_column(agent).real, time)
        return 0.0
    if (
        stick.imag >= tuning.CLIMBING_STICK
        and scene.physics.drops_through
        and legroom(scene, feet, 1.0) > HAIR
    ):
        begin_fall(agent, 0.0)
        jumping.dropped_from = feet.imag
        return time
    stride, outcome = walk_to(agents, company, slot, feet.real + stick.real * agent.intent.speed * time, time)
    if outcome != AT_BRINK:
        return 0.0
    step_off(agent)
    return stride.time_left


@subroutine
def ride_rails(agents: Agents[Jumper], company: Company, slot: int, time: float) -> Stride:
    """To the x of its point, and then up or down any ladder there. It waits at a wall or a brink."""
    agent = agents[slot]
    end = feet_of(agent.profile.scene, agent.intent.steer_target)
    if agent.jumping.phase == Phase.STANDING:
        stride = walk_to(agents, company, slot, end.real, time)[0]
    else:
        stride = sidle_to(agent, end.real, time)
        if agent.jumping.phase == Phase.CLIMBING and not is_at_ladder(
            agent.profile.scene, agent.jumping.feet
        ):
            begin_fall(agent, 0.0)
            return Stride(0.0, False)
    if not stride.is_there:
        return Stride(0.0, False)
    before = agent.jumping.feet.imag
    if not finds_ladder(agent, complex(0.0, math.copysign(abs(end.imag - before) > HAIR, end.imag - before))):
        return stride
    return climb_to(agent, end.imag, stride.time_left)


@subkernel
def turning_point(agent: Jumper, way: int, reach: float) -> float:
    """Where its leading foot would be at a brink or on dear ground, if that is within `reach`. Or inf."""
    scene = agent.profile.scene
    feet = complex(agent.jumping.feet)
    limit = brink_within(scene, feet, way, reach)
    floor = agent.profile.ground.floor
    row = feet_row(scene, feet.imag)
    column = column_at(scene, feet.real + way * (scene.half_width - tuning.THERE))
    dearest = dearest_from(floor[lattice_cell(scene, column, row)])
    for each in range(column, column_at(scene, feet.real + way * (scene.half_width + reach)) + way, way):
        if dearest < floor[lattice_cell(scene, each, row)] < math.inf:
            side = (each + (way < 0)) * scene.cell_width - way * scene.half_width
            return side if side * way < limit * way else limit
    return limit


@subroutine
def pace(agents: Agents[Jumper], company: Company, slot: int, time: float) -> Stride:
    """It is there as soon as anything stops it."""
    agent = agents[slot]
    x = agent.jumping.feet.real
    end = agent.intent.steer_target.real
    if agent.jumping.phase == Phase.CLIMBING:
        climb_to(agent, math.inf, time)
        if agent.jumping.feet.imag == feet_of(agent.profile.scene, agent.body.position).imag:
            begin_fall(agent, 0.0)
        return Stride(0.0, False)
    way = 1 if end > x else -1
    limit = turning_point(agent, way, agent.intent.speed * time)
    end = min(end, max(limit, x)) if way > 0 else max(end, min(limit, x))
    stride, outcome = walk_to(agents, company, slot, end, time)
    return Stride(stride.time_left, stride.is_there or outcome != WALKED)
