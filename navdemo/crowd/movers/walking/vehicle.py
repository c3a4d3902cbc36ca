"""The velocities open to an agent with an `acceleration` or a `turn_rate`. Nothing here writes.

It is a unicycle: it moves along its heading, and turning takes a share of its acceleration.
"""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, unit
from navdemo.crowd.agents.records import Traits
from navdemo.crowd.following.corridor import WALK, leg_after, remaining_of
from navdemo.crowd.following.records import Routed
from navdemo.crowd.movers.turning import turned
from navdemo.crowd.movers.walking import tuning

STRAIGHT = 1e-4  # As a bend, which is the distance between two unit vectors.


@subkernel
def cornering_speed(traits: Traits, bend: float, distance: float) -> float:
    """The most at which it turns through a bend, neither drifting wide nor circling a point that far off."""
    if bend > tuning.SHARPEST_BEND:
        return 0.0
    radius = min(2 * tuning.DRIFT / (bend + 1e-9), distance / tuning.NO_CIRCLING) / (bend + 1e-9)
    return float(min(traits.turn_rate * radius, math.sqrt(tuning.GRIP * traits.acceleration * radius)))


@subkernel
def _approach_speed(traits: Traits, distance: float, final: float, dt: float) -> float:
    """The most from which braking in steps of `dt` leaves it `final` after `distance`."""
    braking = tuning.BRAKING * traits.acceleration
    square = 2 * braking * distance + final * final
    half_step = braking * dt / 2
    return max(square / (half_step + math.sqrt(half_step * half_step + square)), final)


@subkernel
def _stops_at(agent: Routed, index: int, bend: float) -> bool:
    """Links, gaps between two corners and tile centres leave no room to swing."""
    profile = agent.profile
    if index == agent.corridor.last:
        return bool(agent.intent.waypoint_to_corner == 0 or index != agent.intent.waypoint)
    return bool(profile.nodes[index].onward != WALK or (profile.tile_by_tile and bend > STRAIGHT))


@subroutine
def speed_limit(agent: Routed, dt: float) -> tuple[float, bool]:
    """The most from which it can brake for what lies ahead, and whether it must stop at its next point."""
    traits = agent.traits
    intent = agent.intent
    start = complex(agent.body.position)
    end = complex(intent.steer_target)
    index = int(intent.waypoint)
    left = int(intent.detour_left)
    gone = 0.0
    limit = _approach_speed(traits, remaining_of(agent), 0.0, dt)
    must_stop = False
    way = unit(end - start) if norm(end - start) > tuning.DOCKING else complex(agent.body.heading)
    for leg in range(tuning.BRAKING_LEGS):
        gone += norm(end - start)
        after, next_index, next_left = leg_after(agent, index, left)
        onward = unit(after - end) if next_index and norm(after - end) > 1e-9 else way
        bend = norm(onward - way)
        stops = not left and (intent.squeezing or _stops_at(agent, index, bend))
        final = 0.0 if stops else cornering_speed(traits, bend, math.inf)
        limit = min(limit, _approach_speed(traits, gone, final, dt))
        if leg == 0:
            limit = min(limit, (gone + (0.0 if stops else tuning.PASSING)) / dt)
            must_stop = stops
        if stops or not next_index or _approach_speed(traits, gone, 0.0, dt) > traits.speed:
            break
        start = end
        end = after
        way = onward
        index = next_index
        left = next_left
    return limit, must_stop


@subkernel
def turned_at_speed(traits: Traits, heading: Vector, speed: float, way: Vector, dt: float) -> Vector:
    sideways = tuning.GRIP * traits.acceleration / (speed + 1e-12)
    return turned(heading, way, min(traits.turn_rate, sideways) * dt)


@subkernel
def next_speed(traits: Traits, speed: float, wanted: float, bend: float, dt: float) -> float:
    """The nearest to `wanted` with the acceleration that turning through `bend` has left."""
    # Solves: change**2 + speed * (speed + change) * bend**2 = (acceleration * dt)**2.
    middle = -speed * bend * bend / 2
    spread = math.sqrt(max((traits.acceleration * dt) ** 2 - (speed * bend) ** 2 + middle * middle, 0.0))
    return max(min(wanted, speed + middle + spread), speed + middle - spread, 0.0)
