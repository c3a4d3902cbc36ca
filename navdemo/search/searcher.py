"""A search's memory, and the calls that drive it."""

import math

import numpy as np

from navdemo._kernel import Floats, Ints
from navdemo.search import astar
from navdemo.search.astar import CRAMPED, FINISHED, NOWHERE, PAUSED, PROGRESS, VISIT, Scratch
from navdemo.search.bounds import NO_BEACONS, Beacons
from navdemo.search.direct import direct
from navdemo.search.frontier import doubled, new_frontier
from navdemo.search.jumps import Jumps
from navdemo.search.trails import find, trace
from navdemo.search.work import CALL_NS, Meter

GO_ON: Ints = np.empty(0, np.int32)

_GOAL_NS = 60
_SEARCHES_PER_WIPE = 2**32 // astar.GENERATION - 2  # After this many the stamps would wrap round.


def bytes_for(node_count: int) -> int:
    """The memory that a new `Searcher` reserves."""
    return node_count * (VISIT.itemsize + 4) + sum(array.nbytes for array in new_frontier())


class Searcher:
    """Runs one search at a time on any map of `node_count` nodes. Beginning the next clears nothing."""

    def __init__(self, node_count: int) -> None:
        self.scratch = Scratch(np.zeros(1, PROGRESS), np.zeros(node_count, VISIT), new_frontier())
        self.trail = np.empty(node_count, np.int32)  # Memory is only touched as far as the longest path.
        self._searches = 0

    def find(
        self, jumps: Jumps, beacons: Beacons, goals: Ints, start: int, meter: Meter
    ) -> tuple[Ints, float] | None:
        """The nodes and cost of a cheapest path from `start` to any of `goals`, which are distinct and open.

        Returns None if `meter` runs out first. Call again with `GO_ON` as the goals.
        """
        if goals is not GO_ON:
            self._reserve(len(goals), meter)
        while True:
            status, spent, length, cost = direct(find)(
                self.scratch, jumps, beacons, goals, start, self.trail, meter.left
            )
            meter.left -= spent + CALL_NS
            if status == FINISHED:
                return self.trail[:length].copy(), cost
            if status == PAUSED:
                return None
            self.make_room()
            goals = GO_ON

    def begin_flood(self, jumps: Jumps, goals: Ints, meter: Meter) -> None:
        """Set out in all directions from `goals`, which are distinct and open."""
        self._reserve(len(goals), meter)
        direct(astar.begin)(self.scratch, jumps, goals, NOWHERE)
        meter.left -= CALL_NS

    def flood(self, jumps: Jumps, limit: float, meter: Meter) -> bool:
        """Go on until all costs up to `limit` are final, which returns True, or `meter` is empty."""
        while meter.left > 0:
            status, spent = direct(astar.flood)(self.scratch, jumps, NO_BEACONS, limit, meter.left)
            meter.left -= spent + CALL_NS
            if status == FINISHED:
                return True
            if status == CRAMPED:
                self.make_room()
        return False

    def path_from(self, start: int, stride: int, meter: Meter) -> tuple[Ints, float]:
        """The nodes from `start` to its goal, and their cost. There are none if it was not reached."""
        length, cost, spent = direct(trace)(self.scratch, stride, start, self.trail)
        meter.left -= spent + CALL_NS
        return self.trail[:length].copy(), cost

    def cost_at(self, node: int) -> float:
        """The least cost found for `node`, or inf."""
        cost, _, stamp = self.scratch.visits.item(node)
        return float(cost) if stamp >= self._searches * astar.GENERATION else math.inf

    def costs(self, nodes: Ints | slice = slice(None)) -> Floats:
        """The least costs found for `nodes`, with inf where there is none."""
        visits = self.scratch.visits[nodes]
        return np.where(visits["stamp"] >= self._searches * astar.GENERATION, visits["cost"], math.inf)

    def make_room(self) -> None:
        """Double the frontier."""
        self.scratch = self.scratch._replace(frontier=doubled(self.scratch.frontier))

    def _reserve(self, goal_count: int, meter: Meter) -> None:
        if self._searches == _SEARCHES_PER_WIPE:
            self.scratch.visits["stamp"] = self.scratch.progress["generation"] = self._searches = 0
        self._searches += 1
        if goal_count > 1:
            meter.left -= _GOAL_NS * goal_count
            while goal_count > len(self.scratch.frontier.entries):
                self.make_room()
