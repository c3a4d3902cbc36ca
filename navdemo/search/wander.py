"""The search for a random place nearby."""

import numpy as np

from navdemo._kernel import Ints
from navdemo.grid.plane import Plane
from navdemo.search import prices, tuning
from navdemo.search.jumps import Jumps
from navdemo.search.length_flood import SLACK, advance_length_flood, begin_length_flood
from navdemo.search.searcher import Searcher
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

_FLOOD, _CHOOSE = range(1, 3)


class WanderSearch(SlicedTask):
    """Finds `goal`: a random node a short walk from `start`, in the `disc` (home, radius), or else None."""

    def __init__(
        self, searcher: Searcher, jumps: Jumps, plane: Plane, start: int, disc: tuple[int, float], seed: int
    ) -> None:
        self.goal: int | None = None
        self._searcher, self._jumps, self._plane = searcher, jumps, plane
        self._start, (self._home, self._radius), self._seed = start, disc, seed
        self._reached: Ints = np.zeros(0, np.int32)

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            begin_length_flood(self._searcher, self._jumps, self._start, meter)
            self.phase = _FLOOD
        elif self.phase == _FLOOD:
            limit, most = 2 * self._radius + 1, tuning.WANDER_NODES - len(self._reached)
            nodes, is_finished = advance_length_flood(self._searcher, self._jumps, limit, meter, most=most)
            self._reached = np.concatenate([self._reached, nodes])
            if is_finished or len(nodes) == most:
                self.phase = _CHOOSE
        elif self.phase == _CHOOSE:
            meter.left -= prices.WANDER_CHOICE_NS + prices.WANDER_NODE_NS * len(self._reached)
            self.goal, self.phase = self._choose(), DONE

    def _choose(self) -> int | None:
        plane = self._plane
        v, u = np.divmod(self._reached.astype(np.int64), plane.stride)
        du, dv = u - self._home % plane.stride, v - self._home // plane.stride
        squares = du * du + dv * dv + du * dv * plane.hexagonal
        inside = self._reached[squares <= self._radius * self._radius + SLACK]
        if not len(inside):
            return None
        others = inside[inside != self._start]
        return int(others[_scrambled(self._seed) % len(others)]) if len(others) else self._start


def _scrambled(seed: int) -> int:
    """SplitMix64's mixer: neighbouring seeds give unrelated numbers."""
    for multiplier in 0xBF58476D1CE4E5B9, 0x94D049BB133111EB:
        seed = (seed + 0x9E3779B97F4A7C15 ^ seed >> 30) * multiplier % 2**64
    return seed ^ seed >> 31
