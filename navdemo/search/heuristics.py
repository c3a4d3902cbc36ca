"""Lower bounds on the cost between two nodes: the straight walk, the links, and the landmarks (ALT)."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import subkernel
from navdemo._kernel.intrinsics import LANES, Shorts, signed, widest_gap
from navdemo.search import tuning
from navdemo.search.jumps import Jumps, Shortcut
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
def _walk_to_end(jumps: Jumps, link: Shortcut, u: int, v: int, is_exit: bool) -> float:
    end_u, end_v = (link.u, link.v) if is_exit else (link.source_u, link.source_v)
    return walk_length(jumps, end_u - u, end_v - v)


@subkernel
def shortcut_bound_from(jumps: Jumps, rate: float, u: int, v: int, is_turned: bool) -> float:
    """The cost from (u, v) to any shortcut and through it, over open ground that costs `rate`.

    If it `is_turned`, like the next, it is that of the way back.
    """
    bound = math.inf
    for link in jumps.shortcuts:
        bound = min(bound, _walk_to_end(jumps, link, u, v, is_turned) * rate + link.cost)
    return bound


@subkernel
def walk_from_shortcuts(jumps: Jumps, u: int, v: int, is_turned: bool) -> float:
    """The length from the nearest exit to (u, v), or 0 if there are too many to look at."""
    if len(jumps.shortcuts) > tuning.MOST_SHORTCUTS:
        return 0.0
    length = math.inf
    for link in jumps.shortcuts:
        length = min(length, _walk_to_end(jumps, link, u, v, not is_turned))
    return length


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
