"""Whether a path that was cheapest can have been beaten, by one that goes where the map got cheaper."""

import math
from typing import NamedTuple

from navdemo._kernel import kernel, subkernel
from navdemo.grid.journal import Change, Changes, has_new_cost
from navdemo.grid.plane import NO_NODE
from navdemo.search import prices, tuning
from navdemo.search.heuristics import LandmarkDistances, landmark_bound, shortcut_bound_from
from navdemo.search.jumps import Jumps
from navdemo.search.octile import Box, box_of, octile_to_box


class _Trip(NamedTuple):
    """The ends of a path over open ground that costs `rate`, and what any shortcut from or to them costs."""

    rate: float
    start: int
    goal: int
    shortcut_in: float
    shortcut_out: float


@kernel
def may_be_beaten(
    jumps: Jumps, landmarks: LandmarkDistances, changes: Changes, start: int, goal: int, cost: float
) -> tuple[bool, int]:
    """Whether a path by way of `changes` could cost less than `cost`, and the work of finding out.

    With `NO_NODE` as the goal it may end anywhere. When the work grows too great, the answer is yes.
    """
    trips = _trip_at(jumps, jumps.least_cost, start, goal), _trip_at(jumps, jumps.base_cost, start, goal)
    spent = 4 * prices.CACHE_CHANGE_NS * len(jumps.shortcuts)
    for change in changes:
        spent += prices.CACHE_CHANGE_NS
        box = box_of(change)
        if change.cheaper and _open_bound(jumps, trips, box) < cost:
            spent += (
                prices.CACHE_BOUND_NS * (change.right - change.left + 1) * (change.bottom - change.top + 1)
            )
            if _has_detour(jumps, landmarks, trips, change, cost):
                return True, spent
        if spent > tuning.CACHE_MOST_CHECK_NS:
            return True, spent
    return False, spent


@subkernel
def _trip_at(jumps: Jumps, rate: float, start: int, goal: int) -> _Trip:
    start_v, start_u = divmod(start, jumps.stride)
    v, u = divmod(goal, jumps.stride)
    way_in = shortcut_bound_from(jumps, rate, start_u, start_v, False)
    return _Trip(rate, start, goal, way_in, shortcut_bound_from(jumps, rate, u, v, True))


@subkernel
def _has_detour(
    jumps: Jumps, landmarks: LandmarkDistances, trips: tuple[_Trip, _Trip], change: Change, cost: float
) -> bool:
    """Try each node that a new step touches. Beside an opening there may be a new diagonal."""
    start = trips[0].start
    goal = trips[0].goal
    for v in range(change.top, change.bottom + 1):
        for u in range(change.left, change.right + 1):
            node = v * jumps.stride + u
            is_touched = change.opened or change.link or has_new_cost(change, u, v)
            if is_touched and jumps.cost[node] < math.inf:
                onward = 0.0 if goal == NO_NODE else landmark_bound(landmarks, node, goal)
                by_landmarks = landmark_bound(landmarks, start, node) + onward
                if by_landmarks < cost and _open_bound(jumps, trips, (u, v, u, v)) < cost:
                    return True
    return False


@subkernel
def _open_bound(jumps: Jumps, trips: tuple[_Trip, _Trip], box: Box) -> float:
    return max(_cost_through(jumps, trips[0], box), _cost_through(jumps, trips[1], box) - jumps.discount)


@subkernel
def _cost_through(jumps: Jumps, trip: _Trip, box: Box) -> float:
    way_in = min(_length_to(jumps, trip.start, box) * trip.rate, trip.shortcut_in)
    way_out = min(_length_to(jumps, trip.goal, box) * trip.rate, trip.shortcut_out)
    return way_in if trip.goal == NO_NODE else way_in + way_out


@subkernel
def _length_to(jumps: Jumps, node: int, box: Box) -> float:
    return octile_to_box(jumps.stride, node, box, jumps.falling_extra)  # That is never the dearer.
