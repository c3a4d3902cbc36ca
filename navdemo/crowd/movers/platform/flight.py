"""In the air: along a planned leap, or freely."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, samples_for, unit
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.footing import begin_fall, come_to_rest, hold_or_stand
from navdemo.crowd.movers.platform.records import Jumper, Phase, Stride
from navdemo.grid.platforms.ballistics import drop_after, time_to_drop, time_to_rise, velocity_after
from navdemo.grid.platforms.contact import fits, floor_near, headroom, slid_along
from navdemo.grid.platforms.leaps import MOST_TURNS, feet_in_leap
from navdemo.grid.platforms.scene import HAIR, Scene, has_fallen_out, turned_over
from navdemo.grid.platforms.walking import STEEPEST, is_at_ladder, is_on_floor


@subkernel
def take_off(agent: Jumper) -> None:
    jumping = agent.jumping
    jumping.phase = Phase.LEAPING
    jumping.time = 0.0
    jumping.feet = agent.leap.start
    jumping.aim = agent.leap.end
    jumping.dropped_from = agent.leap.start.imag if agent.leap.velocity == 0 else -math.inf
    agent.surroundings.node = jumping.target


@subroutine
def leap_on(agent: Jumper, time: float, version: int) -> Stride:
    """Only on a map that has changed since the plan does it look where it is going."""
    scene = agent.profile.scene
    jumping = agent.jumping
    leap = agent.leap
    spent = min(time, max(leap.duration - jumping.time, 0.0))
    is_doubtful = jumping.planned_on != version or leap.turn_count == MOST_TURNS
    speed = scene.physics.air_speed + abs(leap.velocity) + scene.physics.gravity * leap.duration
    steps = samples_for(spent * speed / tuning.LONGEST_FALL) if is_doubtful else 1
    began = jumping.time
    for step in range(steps):
        now = began + spent * (step + 1) / steps
        feet = feet_in_leap(scene, leap, leap.duration if step == steps - 1 and spent < time else now)
        if is_doubtful and not fits(scene, feet, False):
            begin_fall(agent, velocity_after(scene.physics, leap.velocity, jumping.time))
            return Stride(time - (jumping.time - began), False)
        jumping.feet = feet
        jumping.time = now
    jumping.velocity = velocity_after(scene.physics, leap.velocity, jumping.time)
    if spent == time:
        return Stride(0.0, False)
    if not (is_on_floor(scene, leap.end) or is_at_ladder(scene, leap.end)):
        begin_fall(agent, jumping.velocity)
        return Stride(time - spent, False)
    hold_or_stand(agent, leap.end)
    return Stride(time - spent, True)


@subkernel
def _rise(agent: Jumper, time: float) -> float:
    """Returns the time that it took, like the next. A ceiling takes its speed."""
    scene = agent.profile.scene
    jumping = agent.jumping
    time = min(time, -jumping.velocity / scene.physics.gravity)
    rise = -drop_after(scene.physics, jumping.velocity, time)
    room = headroom(scene, jumping.feet, rise, False)
    jumping.feet -= complex(0.0, room)
    time = time_to_rise(scene.physics, jumping.velocity, room) if room < rise else time
    velocity = velocity_after(scene.physics, jumping.velocity, time)
    jumping.velocity = 0.0 if room < rise or velocity > -HAIR else velocity
    return time


@subkernel
def _fall(agent: Jumper, time: float) -> float:
    """It slides down a slope that is too steep to stand on."""
    scene = agent.profile.scene
    jumping = agent.jumping
    feet = complex(jumping.feet)
    drop = drop_after(scene.physics, jumping.velocity, time)
    past = 100 * HAIR * (abs(feet.imag - jumping.dropped_from) < HAIR)
    floor, slope = floor_near(scene, feet + complex(0.0, past), 100 * HAIR, drop)
    if floor == math.inf:
        jumping.feet = feet + complex(0.0, drop)
        jumping.velocity = velocity_after(scene.physics, jumping.velocity, time)
        return time
    feet = complex(feet.real, floor)
    x = slid_along(scene, feet, feet.real + drop / slope, False) if abs(slope) > STEEPEST else feet.real
    if abs(x - feet.real) > HAIR:
        jumping.feet = complex(x, floor)
        jumping.velocity = velocity_after(scene.physics, jumping.velocity, time)
        return time
    time = min(time_to_drop(scene.physics, jumping.velocity, max(floor - jumping.feet.imag, 0.0)), time)
    come_to_rest(agent, feet, Phase.STANDING.value)
    return time


@subroutine
def fly(agent: Jumper, time: float, across: float, is_steered: bool) -> Stride:
    """At a share of its air speed, or else towards where it meant to land. It is there once it has landed."""
    scene = agent.profile.scene
    jumping = agent.jumping
    physics = scene.physics
    for _ in range(tuning.MOST_FALLS):
        if time <= 0 or has_fallen_out(scene, jumping.feet):
            break
        speed = abs(jumping.velocity) + physics.air_speed + math.sqrt(physics.gravity)
        most = min(time, tuning.LONGEST_FALL / speed)
        spent = _rise(agent, most) if jumping.velocity < 0 else _fall(agent, most)
        time -= spent
        if jumping.phase == Phase.STANDING:
            return Stride(time, True)
        reach = min(physics.air_speed, agent.intent.speed if jumping.is_hopping else math.inf) * spent
        reach *= not (agent.traits.is_paused and agent.settings.is_pushed)
        wanted = (
            across * reach
            if is_steered or math.isnan(jumping.aim.real)
            else jumping.aim.real - jumping.feet.real
        )
        x = slid_along(scene, jumping.feet, jumping.feet.real + min(max(wanted, -reach), reach), False)
        jumping.feet = complex(x, jumping.feet.imag)
    jumping.velocity *= not has_fallen_out(scene, jumping.feet)
    return Stride(0.0, False)


@subkernel
def off_corner(scene: Scene, feet: Vector, step: Vector) -> Vector:
    """A step on the ground, made to clear a corner just beside it. Physics may find that in its way."""
    drop = turned_over(scene, step).imag
    margin = tuning.CORNER_MARGIN
    if drop <= 0:
        rise = tuning.CORNER_SIGHT - 2 * drop
        left = headroom(scene, feet + step.real - margin, rise, False)
        right = headroom(scene, feet + step.real + margin, rise, False)
        is_beside = abs(left - right) > tuning.PHYSICS_SNAP
        return step + math.copysign(margin, right - left) if is_beside else step
    snap = tuning.PHYSICS_SNAP
    is_left = floor_near(scene, feet - 2 * margin, snap, snap)[0] < math.inf
    is_right = floor_near(scene, feet + 2 * margin, snap, snap)[0] < math.inf
    if is_left == is_right:
        return step
    return complex(max(step.real, margin) if is_left else min(step.real, -margin), step.imag)


@subkernel
def leave_wall(agent: Jumper, time: float) -> Stride:
    jumping = agent.jumping
    offset = jumping.aim - jumping.feet
    speed = max(agent.traits.speed, tuning.ESCAPE_SPEED)
    if norm(offset) <= speed * time:
        jumping.feet = jumping.aim
        return Stride(time - norm(offset) / speed, True)
    jumping.feet += unit(offset) * (speed * time) if norm(offset) < math.inf else 0j
    return Stride(0.0, False)
