"""Lower bounds on the cost between two nodes: the straight walk, the links, and the landmarks."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import kernel, subkernel
from navdemo.grid.moves import Box
from navdemo.search.intrinsics import LANES, Shorts, widest_gap
from navdemo.search.jumps import Jumps

_MOST_EXITS = 16  # With more shortcuts than this, visiting each for every node costs more than it saves.


class Beacons(NamedTuple):
    """Distances from landmarks, rounded down to whole `unit`s. Node n has `ready`, from `n * pitch`."""

    distances: Shorts
    pitch: int
    ready: int
    unit: float


NO_BEACONS = Beacons(np.zeros(LANES, np.uint16), 0, 0, 0.0)


@subkernel
def walk_bound(jumps: Jumps, du: int, dv: int) -> float:
    """The cost of going (du, dv) over open ground of the least cost."""
    bend = jumps.rising_bend if du * dv > 0 else jumps.falling_bend
    return (max(abs(du), abs(dv)) + bend * min(abs(du), abs(dv))) * jumps.least_cost


@subkernel
def toll_from(jumps: Jumps, u: int, v: int) -> float:
    """The least that it costs to get from (u, v) to any shortcut and through it."""
    toll = math.inf
    for way in jumps.shortcuts:
        toll = min(toll, walk_bound(jumps, way.source_u - u, way.source_v - v) + way.cost)
    return toll


@subkernel
def open_bound(jumps: Jumps, from_u: int, from_v: int, toll: float, u: int, v: int) -> float:
    """A bound that ignores walls: walk all the way, or pay the `toll` and walk from the nearest exit."""
    bound = walk_bound(jumps, u - from_u, v - from_v)
    if toll < bound:
        if len(jumps.shortcuts) > _MOST_EXITS:
            return toll
        for way in jumps.shortcuts:
            bound = min(bound, toll + walk_bound(jumps, u - way.u, v - way.v))
    return bound


@subkernel
def beacon_bound(beacons: Beacons, node: int, other: int) -> float:
    """The triangle inequality over all landmarks at once, less one unit for rounding."""
    gap = widest_gap(beacons.distances, node * beacons.pitch, other * beacons.pitch, beacons.ready)
    return (gap - 1) * beacons.unit


@kernel
def bound_through(jumps: Jumps, start: int, box: Box, goal: int) -> float:
    """A lower bound on the cost of any path from `start` to `goal` that touches a box of the lattice."""
    start_v, start_u = divmod(start, jumps.stride)
    goal_v, goal_u = divmod(goal, jumps.stride)
    toll_in, toll_out = toll_from(jumps, start_u, start_v), math.inf
    for way in jumps.shortcuts:
        toll_out = min(toll_out, way.cost + walk_bound(jumps, goal_u - way.u, goal_v - way.v))
    way_in = min(_bound_to_box(jumps, start_u, start_v, box), toll_in)
    return way_in + min(_bound_to_box(jumps, goal_u, goal_v, box), toll_out)


@subkernel
def _bound_to_box(jumps: Jumps, u: int, v: int, box: Box) -> float:
    du, dv = max(box[0] - u, u - box[2], 0), max(box[1] - v, v - box[3], 0)
    return walk_bound(jumps, du, -dv)  # A falling diagonal is never the dearer.
