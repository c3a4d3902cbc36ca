"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011), with no agent state.

Each neighbour and wall forbids half of the plane of velocities: v is allowed when `dot(v, normal) >= least`.
"""

import math
from typing import TypeAlias

from navdemo._kernel import Record, Table, subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit


class HalfPlane(Record):
    normal: complex
    least: float


HalfPlanes: TypeAlias = Table[HalfPlane]


@subkernel
def way_out(offset: Vector, closing: Vector, radii: float, horizon: float) -> tuple[Vector, float]:
    """The velocity obstacle's normal nearest to a closing velocity, and how deep inside it that lies."""
    # The closing velocities that collide within the horizon form a cone, whose tip is cut off by a circle.
    square = dot(offset, offset) + 1e-18
    from_tip = closing - offset * (1 / horizon)
    along = dot(from_tip, offset)
    if square <= radii * radii:
        normal = -unit(offset)
    elif along < 0 and along * along > radii * radii * dot(from_tip, from_tip):
        return unit(from_tip), radii / horizon - norm(from_tip)
    else:
        side = math.sqrt(square - radii * radii) * (1.0 if dot(offset * 1j, from_tip) > 0 else -1.0)
        normal = offset * complex(-radii / square, side / square)
    return normal, -dot(closing, normal)


@subkernel
def new_velocity(planes: HalfPlanes, count: int, preferred: Vector, speed: float) -> Vector:
    """The allowed velocity nearest to the preferred one. Where half-planes conflict the earlier ones win."""
    velocity = preferred
    for i in range(count):
        normal = planes[i].normal
        least = planes[i].least
        if dot(velocity, normal) >= least or least > speed:
            continue
        # The answer now lies on this one's edge, between `low` and `high` from its point nearest to zero.
        edge = normal * 1j
        high = math.sqrt(max(speed * speed - least * least, 0.0))
        low = -high
        for j in range(i):
            rate = dot(planes[j].normal, edge)
            lack = planes[j].least - least * dot(planes[j].normal, normal)
            if rate > 1e-9:
                low = max(low, lack / rate)
            elif rate < -1e-9:
                high = min(high, lack / rate)
            elif lack > 0:
                low = math.inf
        if low <= high:
            velocity = normal * least + edge * min(max(dot(preferred, edge), low), high)
    return velocity
