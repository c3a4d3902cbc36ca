"""The velocities open to an agent with an `acceleration` or a `turn_rate`. Nothing here writes.

It is a unicycle: it moves along its heading, and turning takes a share of its acceleration.
"""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, unit
from navdemo.crowd.agents.profile_data import dearest_from, is_fitted
from navdemo.crowd.agents.records import UNLIMITED, Traits
from navdemo.crowd.following.corridor import WALK, leg_after, remaining_of
from navdemo.crowd.following.records import Conduct, Walker
from navdemo.crowd.following.tuning import SIGHT_CLEARANCE
from navdemo.crowd.movers.turning import turned
from navdemo.crowd.movers.walking import tuning
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import can_get_by, can_pass, crosses_edge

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
def _stops_at(agent: Walker, index: int, bend: float) -> bool:
    """Links, gaps between two corners and tile centres leave no room to swing."""
    profile = agent.profile
    must_turn = bend > (STRAIGHT if profile.tile_by_tile else tuning.SHARPEST_BEND)
    if index == agent.corridor.last:
        is_end = agent.intent.waypoint_to_corner == 0 or index != agent.intent.waypoint
        return bool(is_end and (must_turn or not agent.destination.run_on))
    return bool(profile.nodes[index].onward != WALK or (profile.tile_by_tile and must_turn))


@subkernel
def sees_on(agent: Walker, point: Vector) -> bool:
    """Whether it could leave its steer target out from a point. Among true walls, near is not enough."""
    if not is_fitted(agent.profile):
        return True
    after, index, _ = leg_after(agent, int(agent.intent.waypoint), int(agent.intent.detour_left))
    radius = agent.traits.clearance * SIGHT_CLEARANCE
    return not index or can_get_by(agent.profile.ground, point, after, radius)


@subkernel
def _left_to_go(agent: Walker) -> float:
    """A follower stops just inside the range of a leader that stands, unless it must go on to see that."""
    destination = agent.destination
    if not destination.moving or destination.is_in_motion:
        return remaining_of(agent)
    excess = norm(destination.centre - agent.body.position) - destination.radius
    is_straight = remaining_of(agent) < excess + destination.radius + tuning.PASSING
    return (
        min(excess + tuning.DOCKING, remaining_of(agent))
        if excess > 0 and is_straight
        else remaining_of(agent)
    )


@subroutine
def speed_limit(agent: Walker, dt: float) -> tuple[float, bool]:
    """The most from which it can brake for what lies ahead, and whether it must stop at its next point."""
    traits = agent.traits
    intent = agent.intent
    start = complex(agent.body.position)
    end = complex(intent.steer_target)
    index = int(intent.waypoint)
    left = int(intent.detour_left)
    gone = 0.0
    run_on = agent.destination.run_on * 1.0
    limit = _approach_speed(traits, _left_to_go(agent) + norm(run_on), 0.0, dt)
    must_stop = False
    way = unit(end - start) if norm(end - start) > tuning.DOCKING else complex(agent.body.heading)
    for leg in range(tuning.BRAKING_LEGS):
        gone += norm(end - start)
        after, next_index, next_left = leg_after(agent, index, left)
        onward = unit(after - end) if next_index and norm(after - end) > 1e-9 else way
        is_end = index == agent.corridor.last and not left
        onward = unit(run_on) if is_end and run_on else onward
        bend = norm(onward - way)
        stops = not left and (intent.squeezing or _stops_at(agent, index, bend))
        stops |= leg == 0 and gone <= tuning.PASSING + 1e-6 and not sees_on(agent, start)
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
def _turned_at_speed(traits: Traits, heading: Vector, speed: float, way: Vector, dt: float) -> Vector:
    sideways = tuning.GRIP * traits.acceleration / (speed + 1e-12)
    return turned(heading, way, min(traits.turn_rate, sideways) * dt)


@subkernel
def next_speed(traits: Traits, speed: float, wanted: float, bend: float, dt: float) -> float:
    """The nearest to `wanted` with the acceleration that turning through `bend` has left."""
    # Solves: change**2 + speed * (speed + change) * bend**2 = (acceleration * dt)**2.
    middle = -speed * bend * bend / 2
    spread = math.sqrt(max((traits.acceleration * dt) ** 2 - (speed * bend) ** 2 + middle * middle, 0.0))
    return max(min(wanted, speed + middle + spread), speed + middle - spread, 0.0)


@subkernel
def has_room_to_brake(agent: Walker, heading: Vector, speed: float, radius: float) -> bool:
    """Whether it could stop on that heading short of walls, ledges and dear ground."""
    ground = agent.profile.ground
    here = agent.body.position
    end = here + heading * (speed * speed / (2 * tuning.BRAKING * agent.traits.acceleration) + tuning.DRIFT)
    dearest = dearest_from(max(ground.floor[cell_under(ground, here)], agent.intent.path_cost))
    is_clear = can_pass(ground, here, end, radius, dearest)
    return is_clear and not crosses_edge(ground, end, here)


@subkernel
def swings_out_of_sight(agent: Walker, heading: Vector, speed: float, dt: float) -> bool:
    """Among true walls, whether a step at that speed, and braking from it, would hide its steer target."""
    if not (is_fitted(agent.profile) and agent.intent.walking) or agent.intent.conduct == Conduct.STEERED:
        return False
    traits = agent.traits
    end = agent.body.position + heading * (speed * (dt + speed / (2 * traits.acceleration)))
    radius = traits.clearance * SIGHT_CLEARANCE
    return not can_get_by(agent.profile.ground, end, agent.intent.steer_target, radius)


@subkernel
def heading_for(agent: Walker, before: Vector, speed: float, way: Vector, dt: float) -> Vector:
    """One that is too fast for a turn keeps straight while it brakes, unless it has room to swing."""
    traits = agent.traits
    heading = _turned_at_speed(traits, before, speed, way, dt)
    bend = norm(way - before)
    if speed > 0 and bend > tuning.REVERSAL and traits.turn_rate == UNLIMITED:
        return before
    radius = traits.clearance * SIGHT_CLEARANCE
    is_too_fast = speed > tuning.OVERSPEED * cornering_speed(traits, bend, math.inf)
    if not is_too_fast or has_room_to_brake(agent, heading, speed, radius):
        return heading
    return (
        before if bend > tuning.SHARPEST_BEND or has_room_to_brake(agent, before, speed, radius) else heading
    )
