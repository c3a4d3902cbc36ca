"""Keeping discs out of walls."""

import math

from navdemo._kernel import Floats, Record, subkernel, subroutine
from navdemo.grid.plane import OFF_MAP, centre_of, ground_of, lattice_of, node_at
from navdemo.grid.sight import ANY_COST, Ground, is_clear, lattice_reach, offset_from_cell

_SLACK = 1e-7  # Tiles of overlap that count as touching.
_FEELERS = 0.45  # Tiles beyond its disc at which an agent notices a wall: both sides of a one-tile gap.
_FURTHEST_ESCAPE = 128  # Cells. It bounds the work for an agent lost deep in solid rock.


@subkernel
def in_wall(ground: Ground, x: float, y: float) -> bool:
    return bool(ground.floor[node_at(ground.plane, x, y)] == math.inf)


@subroutine
def nearest_wall(
    ground: Ground, x: float, y: float, reach: float, skip: tuple[float, float, float]
) -> tuple[float, float, float]:
    """The unit normal of the nearest wall within `reach`, and its distance; inf if there is none.

    Walls behind the face `skip`, an earlier result, are passed over.
    """
    plane = ground.plane
    u, v = lattice_of(plane, x, y)
    reach_u, reach_v = lattice_reach(plane, reach)
    best, best_x, best_y = reach * reach, 0.0, 0.0
    for row in range(max(int(v - reach_v), 0), min(int(v + reach_v) + 1, plane.rows)):
        for column in range(max(int(u - reach_u), 0), min(int(u + reach_u) + 1, plane.stride)):
            if ground.floor[row * plane.stride + column] == math.inf:
                centre_x, centre_y = ground_of(plane, column + 0.5, row + 0.5)
                away_x, away_y = offset_from_cell(ground, x - centre_x, y - centre_y)
                square = away_x * away_x + away_y * away_y
                if 0 < square < best and away_x * skip[0] + away_y * skip[1] < skip[2] - _SLACK:
                    best, best_x, best_y = square, away_x, away_y
    if best_x == 0 and best_y == 0:
        return 0.0, 0.0, math.inf
    distance = math.sqrt(best)
    return best_x / distance, best_y / distance, distance


_NO_WALL = (0.0, 0.0, math.inf)


@subkernel
def off_edge(ground: Ground, x: float, y: float) -> tuple[float, float]:
    """A point on the very edge of a wall has no normal and sees nothing, so move it a hair into its cell."""
    if in_wall(ground, x, y) or is_clear(ground, x, y, x, y, _SLACK, ANY_COST):
        return x, y
    centre_x, centre_y = centre_of(ground.plane, node_at(ground.plane, x, y))
    return x + (centre_x - x) * 10 * _SLACK, y + (centre_y - y) * 10 * _SLACK


@subroutine
def clear_of_walls(ground: Ground, x: float, y: float, radius: float) -> tuple[float, float, bool]:
    """The nearest place at which a disc centred in a free cell touches no wall, and whether there is one."""
    for _ in range(5):
        normal_x, normal_y, distance = nearest_wall(ground, x, y, radius - _SLACK, _NO_WALL)
        if distance == math.inf:
            return x, y, not in_wall(ground, x, y)
        x, y = x + normal_x * (radius - distance), y + normal_y * (radius - distance)
    return x, y, False


@subroutine
def slide(ground: Ground, agent: Record, by_x: float, by_y: float) -> None:
    """Move an agent, along walls where it meets them, in strides too short to carry it through one."""
    length = math.sqrt(by_x * by_x + by_y * by_y)
    if 0 < length < agent.room:
        agent.x, agent.y, agent.room = agent.x + by_x, agent.y + by_y, agent.room - length
        return
    agent.room = 0.0
    strides = int(length / (0.9 * min(agent.clearance, 0.5))) + 1
    by_x, by_y = by_x / strides, by_y / strides
    for _ in range(strides):
        x, y, fits = clear_of_walls(ground, agent.x + by_x, agent.y + by_y, agent.clearance)
        if not fits:
            return
        gain = (x - agent.x) * by_x + (y - agent.y) * by_y
        agent.x, agent.y = x, y
        if gain < 0.01 * (by_x * by_x + by_y * by_y):
            return


@subkernel
def feel_walls(ground: Ground, agent: Record) -> None:
    """Note the two nearest faces, so that avoidance can respect walls without reading the map."""
    reach = agent.clearance + _FEELERS
    first = nearest_wall(ground, agent.x, agent.y, reach, _NO_WALL)
    second = _NO_WALL if first[2] == math.inf else nearest_wall(ground, agent.x, agent.y, reach, first)
    agent.wall_x, agent.wall_y, agent.wall_gap = first[0], first[1], first[2] - agent.clearance
    agent.other_wall_x, agent.other_wall_y = second[0], second[1]
    agent.other_wall_gap = second[2] - agent.clearance
    agent.room = min(agent.wall_gap, _FEELERS) - _SLACK * 10
    facing = first[0] * second[0] + first[1] * second[1] < -0.5
    agent.narrow = facing and first[2] + second[2] < 4 * agent.radius


@subroutine
def nearest_open_node(ground: Ground, cost: Floats, x: float, y: float) -> int:
    """The node with a finite `cost` whose centre is nearest to a ground point, or `OFF_MAP`."""
    plane = ground.plane
    here = node_at(plane, x, y)
    column, row = here % plane.stride, here // plane.stride
    best, best_node = math.inf, OFF_MAP
    for ring in range(_FURTHEST_ESCAPE):
        if (ring - 1) * 0.7 > best:  # Hexagons lean, so a ring's nearest cell is closer than its number.
            break
        for v in range(max(row - ring, 0), min(row + ring + 1, plane.rows)):
            for u in range(column - ring, column + ring + 1, 1 if abs(v - row) == ring else 2 * ring):
                if 0 <= u < plane.stride and cost[v * plane.stride + u] < math.inf:
                    centre_x, centre_y = centre_of(plane, v * plane.stride + u)
                    distance = math.sqrt((centre_x - x) ** 2 + (centre_y - y) ** 2)
                    if distance < best:
                        best, best_node = distance, v * plane.stride + u
    return best_node
