"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Each neighbour and wall forbids half of the plane of velocities. A limit is three numbers: velocity v is
allowed when `v . (x, y) >= least`.
"""

import math

from navdemo._kernel import Floats, Record, subkernel
from navdemo.motion.route import span


@subkernel
def put_limit(limits: Floats, index: int, x: float, y: float, least: float) -> None:
    limits[3 * index], limits[3 * index + 1], limits[3 * index + 2] = x, y, least


@subkernel
def limit_from(agent: Record, other: Record, share: float, horizon: float) -> tuple[float, float, float]:
    """The limit by which `agent` does its `share` of not touching `other` within `horizon` seconds."""
    to_x, to_y = other.x - agent.x, other.y - agent.y
    closing_x, closing_y = agent.vx - other.vx, agent.vy - other.vy
    square, radii = to_x * to_x + to_y * to_y + 1e-18, agent.radius + other.radius
    # The closing velocities that collide form a cone, whose tip is cut off by a circle.
    off_x, off_y = closing_x - to_x / horizon, closing_y - to_y / horizon
    along, off_square = off_x * to_x + off_y * to_y, off_x * off_x + off_y * off_y
    if square <= radii * radii:
        distance = math.sqrt(square)
        x, y = -to_x / distance, -to_y / distance
        shortfall = -(closing_x * x + closing_y * y)
    elif along < 0 and along * along > radii * radii * off_square:
        off = math.sqrt(off_square)
        x, y, shortfall = off_x / off, off_y / off, radii / horizon - off
    else:
        side = math.sqrt(square - radii * radii) * (1.0 if to_x * off_y > to_y * off_x else -1.0)
        x, y = (-to_y * side - to_x * radii) / square, (to_x * side - to_y * radii) / square
        shortfall = -(closing_x * x + closing_y * y)
    return x, y, agent.vx * x + agent.vy * y + share * shortfall


@subkernel
def best_velocity(
    limits: Floats, count: int, wish_x: float, wish_y: float, speed: float
) -> tuple[float, float]:
    """The allowed velocity nearest to the wish. Where limits conflict the earlier ones win."""
    vx, vy = wish_x, wish_y
    for i in range(count):
        x, y, least = limits[3 * i], limits[3 * i + 1], limits[3 * i + 2]
        if vx * x + vy * y >= least or least > speed:
            continue
        # The answer now lies on this limit's edge, at least * (x, y) + t * (-y, x).
        high = math.sqrt(max(speed * speed - least * least, 0.0))
        low = -high
        for j in range(i):
            rate = limits[3 * j + 1] * x - limits[3 * j] * y
            lack = limits[3 * j + 2] - least * (limits[3 * j] * x + limits[3 * j + 1] * y)
            if rate > 1e-9:
                low = max(low, lack / rate)
            elif rate < -1e-9:
                high = min(high, lack / rate)
            elif lack > 0:
                low = math.inf
        if low <= high:
            t = min(max(wish_y * x - wish_x * y, low), high)
            vx, vy = least * x - t * y, least * y + t * x
    return vx, vy


@subkernel
def unit(x: float, y: float) -> tuple[float, float]:
    length = span(x, y) + 1e-18
    return x / length, y / length
