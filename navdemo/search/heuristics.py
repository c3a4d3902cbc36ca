"""Lower bounds on the cost between two nodes: the straight walk, the links, and the landmarks (ALT)."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import subkernel
from navdemo._kernel.intrinsics import LANES, Shorts, signed, widest_gap
from navdemo.search import tuning
from navdemo.search.jumps import Jumps
from navdemo.search.octile import octile

FARTHEST = 2**16 - 1  # Units. Greater distances are cut down to this, which keeps the bounds true.


class LandmarkDistances(NamedTuple):
    """Distances from landmarks, rounded down to whole `unit`s. Node n has `ready`, from `n * pitch`."""

    values: Shorts
    pitch: int
    ready: int
    unit: float


NO_LANDMARKS = LandmarkDistances(np.zeros(LANES, np.uint16), 0, 0, 0.0)


@subkernel
def walk_length(jumps: Jumps, du: int, dv: int) -> float:
    """The length of going (du, dv) over open ground."""
    extra = jumps.rising_extra if du * dv > 0 else jumps.falling_extra
    return octile(du, dv, 1, extra)


@subkernel
def shortcut_bound_from(jumps: Jumps, rate: float, u: int, v: int) -> float:
    """The cost of getting from (u, v) to any shortcut and through it, over open ground that costs `rate`."""
    bound = math.inf
    for link in jumps.shortcuts:
        bound = min(bound, walk_length(jumps, link.source_u - u, link.source_v - v) * rate + link.cost)
    return bound


@subkernel
def open_bound(
    jumps: Jumps, rate: float, from_u: int, from_v: int, shortcut_bound: float, u: int, v: int
) -> float:
    """The cost over such ground: walk it all, or pay `shortcut_bound` and walk from the nearest exit."""
    bound = walk_length(jumps, u - from_u, v - from_v) * rate
    if shortcut_bound < bound:
        if len(jumps.shortcuts) > tuning.MOST_SHORTCUTS:
            return shortcut_bound
        for link in jumps.shortcuts:
            bound = min(bound, shortcut_bound + walk_length(jumps, u - link.u, v - link.v) * rate)
    return bound


@subkernel
def landmark_bound(landmarks: LandmarkDistances, node: int, other: int) -> float:
    """The triangle inequality over all landmarks at once, less one unit for rounding."""
    gap = widest_gap(landmarks.values, node * landmarks.pitch, other * landmarks.pitch, landmarks.ready)
    return (gap - 1) * landmarks.unit


@subkernel
def is_best_landmark_beyond(landmarks: LandmarkDistances, node: int, other: int) -> bool:
    """Whether the one that gives `landmark_bound` lies beyond `node`, as seen from `other`."""
    beyond = behind = 0
    for i in range(landmarks.ready):
        here = landmarks.values[node * landmarks.pitch + i]
        there = landmarks.values[other * landmarks.pitch + i]
        beyond = max(beyond, signed(there) - signed(here))
        behind = max(behind, signed(here) - signed(there))
    return beyond > behind
