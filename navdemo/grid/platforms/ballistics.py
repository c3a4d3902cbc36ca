"""Height against time in flight. Planning and moving both use just these. A velocity is downwards."""

import math

from navdemo._kernel import subkernel
from navdemo.grid.platforms.scene import Physics


@subkernel
def launch_velocity(physics: Physics, apex: float) -> float:
    """That with which feet rise by `apex`."""
    return -math.sqrt(2 * physics.gravity * apex)


@subkernel
def velocity_after(physics: Physics, velocity: float, time: float) -> float:
    return min(velocity + physics.gravity * time, physics.fall_speed)


@subkernel
def drop_after(physics: Physics, velocity: float, time: float) -> float:
    final = velocity_after(physics, velocity, time)
    gaining = min(max((final - velocity) / physics.gravity, 0.0), time)
    return (velocity + final) / 2 * gaining + final * (time - gaining)


@subkernel
def time_to_rise(physics: Physics, velocity: float, rise: float) -> float:
    return (
        -velocity - math.sqrt(max(velocity * velocity - 2 * physics.gravity * rise, 0.0))
    ) / physics.gravity


@subkernel
def time_to_drop(physics: Physics, velocity: float, drop: float) -> float:
    """Until it is so much lower on its way down. That may be higher, if it sets out upwards."""
    final = math.sqrt(max(velocity * velocity + 2 * physics.gravity * drop, 0.0))
    if final <= physics.fall_speed:
        return (final - velocity) / physics.gravity
    gaining = (physics.fall_speed - velocity) / physics.gravity
    return gaining + (drop - (velocity + physics.fall_speed) / 2 * gaining) / physics.fall_speed
