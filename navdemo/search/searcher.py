"""A search's memory, and the calls that drive it."""

import math

import numpy as np

from navdemo._kernel import Floats, Ints
from navdemo.search import astar, prices
from navdemo.search.astar import FINISHED, NO_NODE, OPEN_LIST_FULL, PAUSED, PROGRESS, VISIT, SearchState
from navdemo.search.heuristics import NO_LANDMARKS, LandmarkDistances
from navdemo.search.jumps import Jumps
from navdemo.search.open_list import doubled, new_open_list
from navdemo.search.tracing import find, trace
from navdemo.search.work import Meter

RESUME: Ints = np.empty(0, np.int32)

_SEARCHES_PER_WIPE = 2**32 // astar.GENERATION - 2  # After this many the stamps would wrap round.


def bytes_for(node_count: int) -> int:
    """The memory that a new `Searcher` reserves."""
    return node_count * (VISIT.itemsize + 4) + sum(array.nbytes for array in new_open_list())


class Searcher:
    """Runs one search at a time on any map of `node_count` nodes. Beginning the next clears nothing."""

    def __init__(self, node_count: int) -> None:
        self.state = SearchState(np.zeros(1, PROGRESS), np.zeros(node_count, VISIT), new_open_list())
        self.path_buffer = np.zeros(node_count, np.int32)  # Only touched as far as the longest path.
        self._searches = 0

    def find(
        self, jumps: Jumps, landmarks: LandmarkDistances, goals: Ints, start: int, meter: Meter
    ) -> tuple[Ints, float] | None:
        """The nodes and cost of a cheapest path from `start` to any of `goals`, which are distinct and open.

        Returns None if `meter` runs out first. Call again with `RESUME` as the goals.
        """
        if goals is not RESUME:
            self._reserve(len(goals), meter)
        while True:
            status, spent, length, cost = find(
                self.state, jumps, landmarks, goals, start, self.path_buffer, meter.left
            )
            meter.left -= spent + prices.CALL_NS
            if status == FINISHED:
                return self.path_buffer[:length].copy(), cost
            if status == PAUSED:
                return None
            self.make_room()
            goals = RESUME

    def begin_flood(self, jumps: Jumps, goals: Ints, meter: Meter) -> None:
        """Set out in all directions from `goals`, which are distinct and open."""
        self._reserve(len(goals), meter)
        astar.begin(self.state, jumps, goals, NO_NODE)
        meter.left -= prices.CALL_NS

    def flood(self, jumps: Jumps, limit: float, meter: Meter) -> bool:
        """Go on until all costs up to `limit` are final, which returns True, or `meter` is empty."""
        while meter.left > 0:
            status, spent = astar.flood(self.state, jumps, NO_LANDMARKS, limit, meter.left)
            meter.left -= spent + prices.CALL_NS
            if status == FINISHED:
                return True
            if status == OPEN_LIST_FULL:
                self.make_room()
        return False

    def path_from(self, start: int, stride: int, meter: Meter) -> tuple[Ints, float]:
        """The nodes from `start` to its goal, and their cost. There are none if it was not reached."""
        length, cost, spent = trace(self.state, stride, start, self.path_buffer)
        meter.left -= spent + prices.CALL_NS
        return self.path_buffer[:length].copy(), cost

    def cost_at(self, node: int) -> float:
        """The least cost found for `node`, or inf."""
        cost, _, stamp = self.state.visits.item(node)
        return float(cost) if stamp >= self._searches * astar.GENERATION else math.inf

    def costs(self, nodes: Ints | slice = slice(None)) -> Floats:
        """The least costs found for `nodes`, with inf where there is none."""
        visits = self.state.visits[nodes]
        return np.where(visits["stamp"] >= self._searches * astar.GENERATION, visits["cost"], math.inf)

    def make_room(self) -> None:
        """Double the open list."""
        self.state = self.state._replace(open_list=doubled(self.state.open_list))

    def _reserve(self, goal_count: int, meter: Meter) -> None:
        if self._searches == _SEARCHES_PER_WIPE:
            self.state.visits["stamp"] = self.state.progress["generation"] = self._searches = 0
        self._searches += 1
        if goal_count > 1:
            meter.left -= prices.PUSH_GOAL_NS * goal_count
            while goal_count > len(self.state.open_list.entries):
                self.make_room()
