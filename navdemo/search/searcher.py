"""A search's memory, and the calls that drive it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from navdemo._archive import ANY, SIZE, SIZE_OR_INF, Archive, Range, below
from navdemo._kernel import Floats, Ints
from navdemo.grid.move_table import MoveTable
from navdemo.grid.plane import ALONG_U, ALONG_V, NO_NODE
from navdemo.search import astar, prices, tuning
from navdemo.search.astar import FINISHED, OPEN_LIST_FULL, PAUSED, NodeVisit, Progress, SearchState
from navdemo.search.heuristics import NO_LANDMARKS, LandmarkDistances
from navdemo.search.jumps import NO_STEP, Jumps
from navdemo.search.mending import mend, path_cost
from navdemo.search.open_list import doubled, new_open_list, serialize_entries, with_room
from navdemo.search.plain import find_plainly
from navdemo.search.tracing import find, trace
from navdemo.search.work import Meter

RESUME: Ints = np.empty(0, np.int32)
_OPEN_LIST_BYTES = sum(array.nbytes for array in new_open_list())


def bytes_for(node_count: int) -> int:
    """The memory that a new `Searcher` reserves."""
    return node_count * (NodeVisit.dtype.itemsize + 4) + _OPEN_LIST_BYTES


class Searcher:
    """Runs one search at a time on any map of `node_count` nodes. Beginning the next clears nothing."""

    def __init__(self, node_count: int, zeros: Callable[[int, Any], Any] = np.zeros) -> None:
        """numpy's huge pages are quicker to search, but one made during play needs `untouched_zeros`."""
        self.state = SearchState(Progress.zeros(1), zeros(node_count, NodeVisit.dtype), new_open_list())
        self.path_buffer: Ints = zeros(node_count, np.int32)  # Only touched as far as the longest path.
        self.search_work = 0  # A running total for A*, the work that landmarks cut.
        self._touched = 0
        self._fault_ns = node_count * prices.FIRST_FLOOD_NODE_NS  # Not yet paid for.
        self._other_goals = RESUME  # Those that the search has not yet set out from.

    def touch(self, meter: Meter) -> bool:
        """Take the page faults of new memory, which no search pays for. Returns whether all are taken."""
        stamps = self.state.visits["stamp"]
        price = NodeVisit.dtype.itemsize // prices.TOUCHED_BYTES_PER_NS
        fresh = stamps[self._touched :][: max(meter.left, 0) // price + 1]
        fresh[:] = 0
        self._touched += len(fresh)
        meter.left -= len(fresh) * price
        self._fault_ns = 0
        return self._touched == len(stamps)

    def find(
        self, jumps: Jumps, landmarks: LandmarkDistances, goals: Ints, start: int, meter: Meter
    ) -> tuple[Ints, float] | None:
        """The nodes and cost of a cheapest path from `start` to any of `goals`, which are open.

        Returns None if `meter` runs out first. Call again with `RESUME` as the goals.
        """
        if len(goals) == 1:
            self._other_goals = RESUME
        else:
            if goals is not RESUME:
                self._begin(jumps, goals, start, meter)
            if not self._add_goals(jumps, landmarks, meter):
                return None
            goals = RESUME
        while True:
            status, spent, length, cost = find(
                self.state, jumps, landmarks, goals, start, self.path_buffer, meter.left
            )
            meter.left -= spent + prices.CALL_NS
            self.search_work += spent
            if status == FINISHED:
                return self.path_buffer[:length].copy(), cost
            if status == PAUSED:
                return None
            self.make_room(meter)
            goals = RESUME

    def find_plainly(self, table: MoveTable, goals: Ints, start: int, meter: Meter) -> tuple[Ints, float]:
        """Like `find`, on the move table alone. There are no nodes if `meter` runs out or there is no way."""
        self._other_goals = RESUME
        length, cost, spent = find_plainly(
            self.state, table.moves, table.least_cost, start, goals.copy(), self.path_buffer, meter.left
        )
        meter.left -= spent + prices.CALL_NS
        return self.path_buffer[:length].copy(), cost

    def mend(self, table: MoveTable, nodes: Ints, allowance: int, meter: Meter) -> tuple[Ints, float]:
        """A path and its cost, led round its breaks. There are no nodes if that takes over `allowance`."""
        meter.left -= prices.CHECK_NODE_NS * len(nodes)
        if (cost := path_cost(table.moves, nodes)) < math.inf:
            return nodes, cost
        length, spent = mend(self.state, table.moves, table.least_cost, nodes, self.path_buffer, allowance)
        meter.left -= spent + 2 * prices.CALL_NS + prices.CHECK_NODE_NS * length
        nodes = self.path_buffer[:length].copy()
        return nodes, path_cost(table.moves, nodes) if length else math.inf

    def begin_flood(self, jumps: Jumps, goals: Ints, meter: Meter) -> None:
        """Set out in all directions from `goals`, which are open."""
        self._begin(jumps, goals, NO_NODE, meter)

    def flood(self, jumps: Jumps, limit: float, meter: Meter) -> bool:
        """Go on until all costs up to `limit` are final, which returns True, or `meter` is empty."""
        while self._add_goals(jumps, NO_LANDMARKS, meter) and meter.left > 0:
            allowance = meter.left - min(meter.left // (prices.FIRST_FLOOD_SHARE + 1), self._fault_ns)
            status, spent = astar.flood(self.state, jumps, NO_LANDMARKS, limit, allowance)
            faults = min(spent // prices.FIRST_FLOOD_SHARE, self._fault_ns)
            self._fault_ns -= faults
            meter.left -= spent + faults + prices.CALL_NS
            if status == FINISHED:
                return True
            if status == OPEN_LIST_FULL:
                self.make_room(meter)
        return False

    def path_from(self, start: int, stride: int, meter: Meter) -> tuple[Ints, float]:
        """The nodes from `start` to its goal, and their cost. There are none if it was not reached."""
        length, cost, spent = trace(self.state, stride, start, self.path_buffer)
        meter.left -= spent + prices.CALL_NS
        return self.path_buffer[:length].copy(), cost

    def cost_at(self, node: int) -> float:
        """The least cost found for `node`, or inf."""
        cost, _, stamp = self.state.visits.item(node)
        return float(cost) if stamp >= self._generation() else math.inf

    def costs(self) -> Floats:
        """The least costs found, by node, with inf where there is none."""
        visits = self.state.visits
        return np.where(visits["stamp"] >= self._generation(), visits["cost"], math.inf)

    def make_room(self, meter: Meter) -> None:
        """Double the open list."""
        self.state = self.state._replace(open_list=doubled(self.state.open_list))
        meter.left -= self.state.open_list.entries.nbytes // prices.TOUCHED_BYTES_PER_NS

    def serialize(self, archive: Archive) -> None:
        """What its memory has cost so far."""
        open_list = self.state.open_list
        count = len(self.path_buffer)
        room = archive.integer(len(open_list.entries), Range(tuning.OPEN_LIST_CAPACITY, 32 * count + 2**22))
        if room != len(open_list.entries):
            self.state = self.state._replace(open_list=with_room(open_list, room))
        self._touched = archive.integer(self._touched, Range(0, count))
        self._fault_ns = archive.integer(self._fault_ns)

    def serialize_search(self, archive: Archive, stride: int) -> None:
        """The search under way, after `serialize`."""
        progress, visits, open_list = self.state
        nodes = below(len(self.path_buffer))
        archive.require(not self._generation(), "two searches in one workspace")
        searches = Range(1, astar.LAST_GENERATION // astar.GENERATION)
        generation = archive.integer(self._generation() // astar.GENERATION, searches) * astar.GENERATION
        estimate = {"rate discount": SIZE, "shortcut_bound": SIZE_OR_INF, "settled": ANY}
        archive.fill(
            progress,
            {"generation": Range(generation, generation), "start start_u start_v": nodes, **estimate},
        )
        stamps = Range(generation, generation + NO_STEP)
        seen = archive.sparse(
            visits, visits["stamp"] >= generation, {"cost": SIZE, "parent": nodes, "stamp": stamps}
        )
        waiting = serialize_entries(archive, open_list, len(visits))
        room = len(open_list.entries) - len(waiting) if len(waiting) else 0
        self._other_goals = archive.array(self._other_goals, nodes, Range(0, room))
        if archive.is_loading:
            parents = visits["parent"][seen]
            steps = visits["stamp"][seen] % astar.GENERATION
            lengths, rest = np.divmod(seen - parents, (ALONG_V * stride + ALONG_U)[steps % NO_STEP])
            archive.require((((lengths > 0) & (rest == 0)) | (steps == NO_STEP)).all(), "a crooked segment")
            archive.require(
                visits["stamp"][np.append(parents, waiting)].all(), "a node that was never reached"
            )

    def _begin(self, jumps: Jumps, goals: Ints, start: int, meter: Meter) -> None:
        if (size := 2 * len(goals)) > len(self.state.open_list.entries):  # Now, while nothing need be copied.
            self.state = self.state._replace(open_list=with_room(self.state.open_list, size))
        astar.begin(self.state, jumps, goals.item(0) if len(goals) else NO_NODE, start, jumps.is_reversed)
        self._other_goals = goals[1:]
        meter.left -= prices.CALL_NS

    def _add_goals(self, jumps: Jumps, landmarks: LandmarkDistances, meter: Meter) -> bool:
        """Returns whether all are in the open list."""
        while len(self._other_goals) and meter.left > 0:
            count = meter.left // prices.PUSH_GOAL_NS + tuning.SLICE_LEAST
            goals = self._other_goals[:count]
            self._other_goals = self._other_goals[count:]
            astar.add_goals(self.state, jumps, landmarks, goals)
            meter.left -= prices.CALL_NS + prices.PUSH_GOAL_NS * len(goals)
        return not len(self._other_goals)

    def _generation(self) -> int:
        return int(self.state.progress["generation"].item())
