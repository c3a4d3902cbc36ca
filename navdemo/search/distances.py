"""The cost from the nearest of some nodes to every cell, as a game reads it."""

import math

import numpy as np

from navdemo._kernel import Floats, Ints, kernel
from navdemo.grid.geometry import Geometry
from navdemo.search.astar import SearchState, cost_at
from navdemo.search.jumps import Jumps
from navdemo.search.successors import ROUNDING


def costs_of_flood(
    state: SearchState, jumps: Jumps, origins: Ints, most: float, geometry: Geometry
) -> Floats:
    """A [y, x] array, with inf beyond `most`."""
    border = int(geometry.is_staggered)  # There the cells are picked from the whole lattice afterwards.
    costs = np.full((geometry.plane.rows - 2 + 2 * border, jumps.stride - 2 + 2 * border), math.inf)
    _write_costs(state, jumps, origins, most * (1 + ROUNDING), 1 - border, costs.ravel())
    return geometry.as_map(costs) if border else costs


@kernel
def _write_costs(
    state: SearchState, jumps: Jumps, origins: Ints, most: float, inset: int, costs: Floats
) -> None:
    """It reads only the box that a walk of that cost could reach. `costs` lacks `inset` nodes all round."""
    rows = len(jumps.cost) // jumps.stride
    reach = int(min(most / jumps.least_cost, rows + jumps.stride)) + 1
    left, top, right, bottom = jumps.stride, rows, 0, 0
    for index in range(len(origins) + len(jumps.links)):
        origin = origins[index] if index < len(origins) else jumps.links[index - len(origins)].target
        if cost_at(state, origin) <= most:
            v, u = divmod(origin, jumps.stride)
            left, right = min(left, u - reach), max(right, u + reach)
            top, bottom = min(top, v - reach), max(bottom, v + reach)
    for v in range(max(top, 1), min(bottom + 1, rows - 1)):
        for u in range(max(left, 1), min(right + 1, jumps.stride - 1)):
            cost = cost_at(state, v * jumps.stride + u)
            costs[(v - inset) * (jumps.stride - 2 * inset) + u - inset] = cost if cost <= most else math.inf
