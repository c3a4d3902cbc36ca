"""Lower bounds on the cost between two nodes: the straight walk, the links, and the landmarks (ALT)."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import kernel, subkernel
from navdemo.grid.moves import Box
from navdemo.search import tuning
from navdemo.search.intrinsics import LANES, Shorts, widest_gap
from navdemo.search.jumps import Jumps

FARTHEST = 2**16 - 1  # Units. Greater distances are cut down to this, which keeps the bounds true.


class LandmarkDistances(NamedTuple):
    """Distances from landmarks, rounded down to whole `unit`s. Node n has `ready`, from `n * pitch`."""

    values: Shorts
    pitch: int
    ready: int
    unit: float


NO_LANDMARKS = LandmarkDistances(np.zeros(LANES, np.uint16), 0, 0, 0.0)


@subkernel
def walk_bound(jumps: Jumps, du: int, dv: int) -> float:
    """The cost of going (du, dv) over open ground of the least cost."""
    extra = jumps.rising_extra if du * dv > 0 else jumps.falling_extra
    return (max(abs(du), abs(dv)) + extra * min(abs(du), abs(dv))) * jumps.least_cost


@subkernel
def shortcut_bound_from(jumps: Jumps, u: int, v: int) -> float:
    """The least that it costs to get from (u, v) to any shortcut and through it."""
    bound = math.inf
    for link in jumps.shortcuts:
        bound = min(bound, walk_bound(jumps, link.source_u - u, link.source_v - v) + link.cost)
    return bound


@subkernel
def open_bound(jumps: Jumps, from_u: int, from_v: int, shortcut_bound: float, u: int, v: int) -> float:
    """A bound that ignores walls: walk it all, or pay `shortcut_bound` and walk from the nearest exit."""
    bound = walk_bound(jumps, u - from_u, v - from_v)
    if shortcut_bound < bound:
        if len(jumps.shortcuts) > tuning.MOST_SHORTCUTS:
            return shortcut_bound
        for link in jumps.shortcuts:
            bound = min(bound, shortcut_bound + walk_bound(jumps, u - link.u, v - link.v))
    return bound


@subkernel
def landmark_bound(landmarks: LandmarkDistances, node: int, other: int) -> float:
    """The triangle inequality over all landmarks at once, less one unit for rounding."""
    gap = widest_gap(landmarks.values, node * landmarks.pitch, other * landmarks.pitch, landmarks.ready)
    return (gap - 1) * landmarks.unit


@kernel
def bound_through(jumps: Jumps, start: int, box: Box, goal: int) -> float:
    """A lower bound on the cost of any path from `start` to `goal` that touches a box of the lattice."""
    start_v, start_u = divmod(start, jumps.stride)
    goal_v, goal_u = divmod(goal, jumps.stride)
    shortcut_in, shortcut_out = shortcut_bound_from(jumps, start_u, start_v), math.inf
    for link in jumps.shortcuts:
        shortcut_out = min(shortcut_out, link.cost + walk_bound(jumps, goal_u - link.u, goal_v - link.v))
    way_in = min(_bound_to_box(jumps, start_u, start_v, box), shortcut_in)
    return way_in + min(_bound_to_box(jumps, goal_u, goal_v, box), shortcut_out)


@subkernel
def _bound_to_box(jumps: Jumps, u: int, v: int, box: Box) -> float:
    du, dv = max(box[0] - u, u - box[2], 0), max(box[1] - v, v - box[3], 0)
    return walk_bound(jumps, du, -dv)  # A falling diagonal is never the dearer.
