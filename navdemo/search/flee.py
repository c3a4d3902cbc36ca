"""The search for a place at some walking distance from a threat."""

import numpy as np

from navdemo._kernel import Ints
from navdemo.search import tuning
from navdemo.search.jumps import Jumps
from navdemo.search.length_flood import SLACK, advance_length_flood, begin_length_flood
from navdemo.search.searcher import Searcher
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

_FLOOD_FROM_THREAT, _FIND_REFUGE, _TRACE = range(1, 4)


class FleeSearch(SlicedTask):
    """Finds `nodes`: a path to `distance` cells' walk from `threat`, or else to the best place short of that.

    `is_safe` tells which. The path keeps to the nodes that the agent would reach no later than the threat,
    so it never runs past it.
    """

    def __init__(
        self, searchers: tuple[Searcher, Searcher], jumps: Jumps, start: int, threat: int, distance: float
    ) -> None:
        self.nodes: Ints = np.array([start], np.int32)
        self.is_safe = True
        self._from_start, self._from_threat = searchers
        self._jumps, self._start, self._threat, self._distance = jumps, start, threat, distance
        look_ahead = min(max(distance, tuning.FLEE_LEAST_LOOK_AHEAD), tuning.FLEE_MOST_LOOK_AHEAD)
        self._horizon = distance + look_ahead
        self._refuge, self._safety = start, 0.0  # The best node so far, and its distance from the threat.

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            begin_length_flood(self._from_threat, self._jumps, self._threat, meter)
            self.phase = _FLOOD_FROM_THREAT
        elif self.phase == _FLOOD_FROM_THREAT:
            self._flood_from_threat(meter)
        elif self.phase == _FIND_REFUGE:
            self._find_refuge(meter)
        elif self.phase == _TRACE:
            self._trace(meter)

    def _flood_from_threat(self, meter: Meter) -> None:
        _, is_finished = advance_length_flood(self._from_threat, self._jumps, self._horizon, meter)
        if not is_finished:
            return
        self._safety = self._from_threat.cost_at(self._start)
        if self._safety >= self._distance - SLACK:
            self.phase = DONE
        else:
            begin_length_flood(self._from_start, self._jumps, self._start, meter)
            self.phase = _FIND_REFUGE

    def _find_refuge(self, meter: Meter) -> None:
        nodes, is_finished = advance_length_flood(
            self._from_start, self._jumps, self._horizon, meter, rival=self._from_threat
        )
        safeties = np.minimum(self._from_threat.costs(nodes), self._horizon)
        if safeties.max(initial=0) > self._safety + SLACK:
            self._refuge, self._safety = int(nodes[safeties.argmax()]), float(safeties.max())
        if is_finished or self._safety >= self._horizon:
            self.phase = _TRACE

    def _trace(self, meter: Meter) -> None:
        """Go towards the refuge, but only as far as was asked."""
        path = self._from_start.path_from(self._refuge, self._jumps.stride, meter)[0][::-1]
        are_safe = self._from_threat.costs(path) >= self._distance - SLACK
        self.is_safe = bool(are_safe.any())
        self.nodes = path[: are_safe.argmax() + 1 if self.is_safe else None].copy()
        self.phase = DONE
