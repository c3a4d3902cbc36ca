"""The velocities open to an agent with an `acceleration` or a `turn_rate`. Nothing here writes.

It is a unicycle: it moves along its heading, and turning takes a share of its acceleration.
"""

import math

from navdemo._kernel import Record, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import UNLIMITED, Agent
from navdemo.crowd.corridor import WALK, leg_after, remaining_of
from navdemo.crowd.vectors import Vector, dot, span, unit

STRAIGHT = 1e-4  # As a bend, which is the distance between two unit vectors.
_HALF_TURN = 3.3  # Radians asked of `turned` for which it gives just under pi.


@subkernel
def is_vehicle(params: Record) -> bool:
    return bool(min(params.acceleration, params.turn_rate) < UNLIMITED)


@subkernel
def turned(heading: Vector, towards: Vector, angle: float) -> Vector:
    """Turn a unit vector by at most `angle`. `sin` and `cos` differ between platforms."""
    tangent = min(angle, _HALF_TURN) / 8
    turn = complex(1 - tangent * tangent, 2 * tangent) * (1 / (1 + tangent * tangent))
    turn = turn * turn * turn * turn
    if angle >= _HALF_TURN or span(towards - heading) <= span(turn - 1):
        return towards
    return unit(heading * (turn if dot(heading * 1j, towards) >= 0 else turn.conjugate()))


@subkernel
def cornering_speed(params: Record, bend: float, distance: float) -> float:
    """The most at which it turns through a bend, neither drifting wide nor circling a point that far off."""
    if bend > tuning.SHARPEST_BEND:
        return 0.0
    radius = min(2 * tuning.DRIFT / (bend + 1e-9), distance / 3) / (bend + 1e-9)
    return float(min(params.turn_rate * radius, math.sqrt(tuning.GRIP * params.acceleration * radius)))


@subkernel
def _approach_speed(params: Record, distance: float, final: float, dt: float) -> float:
    """The most from which braking in steps of `dt` leaves it `final` after `distance`."""
    braking = tuning.BRAKING * params.acceleration
    square, half_step = 2 * braking * distance + final * final, braking * dt / 2
    return max(square / (half_step + math.sqrt(half_step * half_step + square)), final)


@subkernel
def _stops_at(agent: Agent, index: int, bend: float) -> bool:
    """Links, gaps between two corners and tile centres leave no room to swing."""
    profile = agent.profile
    if index == agent.corners.last:
        return bool(agent.move.via_to_aim == 0 or index != agent.move.via)
    return bool(profile.nodes[index].onward != WALK or (profile.tile_by_tile and bend > STRAIGHT))


@subroutine
def speed_limit(agent: Agent, dt: float) -> tuple[float, bool]:
    """The most from which it can brake for what lies ahead, and whether it must stop at its next point."""
    params, move = agent.params, agent.move
    start, end = complex(agent.body.position), complex(move.steer_target)
    index, left, gone = int(move.via), int(move.detour_left), 0.0
    limit, must_stop = _approach_speed(params, remaining_of(agent), 0.0, dt), False
    way = unit(end - start) if span(end - start) > tuning.DOCKING else complex(agent.body.heading)
    for leg in range(tuning.BRAKING_LEGS):
        gone += span(end - start)
        after, next_index, next_left = leg_after(agent, index, left)
        onward = unit(after - end) if next_index and span(after - end) > 1e-9 else way
        bend = span(onward - way)
        stops = not left and (move.squeezing or _stops_at(agent, index, bend))
        final = 0.0 if stops else cornering_speed(params, bend, math.inf)
        limit = min(limit, _approach_speed(params, gone, final, dt))
        if leg == 0:
            limit, must_stop = min(limit, (gone + (0.0 if stops else tuning.PASSING)) / dt), stops
        if stops or not next_index or _approach_speed(params, gone, 0.0, dt) > params.speed:
            break
        start, end, way, index, left = end, after, onward, next_index, next_left
    return limit, must_stop


@subkernel
def turned_at_speed(params: Record, heading: Vector, speed: float, way: Vector, dt: float) -> Vector:
    sideways = tuning.GRIP * params.acceleration / (speed + 1e-12)
    return turned(heading, way, min(params.turn_rate, sideways) * dt)


@subkernel
def next_speed(params: Record, speed: float, wanted: float, bend: float, dt: float) -> float:
    """The nearest to `wanted` with the acceleration that turning through `bend` has left."""
    # Solves: change**2 + speed * (speed + change) * bend**2 = (acceleration * dt)**2.
    middle = -speed * bend * bend / 2
    spread = math.sqrt(max((params.acceleration * dt) ** 2 - (speed * bend) ** 2 + middle * middle, 0.0))
    return max(min(wanted, speed + middle + spread), speed + middle - spread, 0.0)
