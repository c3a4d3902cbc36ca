"""An independent account of the rules, in cells and world points, solved by SciPy's Dijkstra."""

import itertools
import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import navdemo


class Oracle:
    """The true costs on one state of a map.

    `floor` is the [y, x] cost of each cell, inf where blocked, and `links` are (from_cell, to_cell, cost),
    one way each. `neighbours` replaces the square grid's steps with (cell, cell, length) triples, and the two
    cells beside each diagonal after them. `barred` is a set of (from_cell, to_cell) for edges, one way each.
    """

    def __init__(self, floor, *, diagonals="both_free", links=(), size=1, neighbours=None, barred=()):
        self.cost = _fitted(np.asarray(floor, float), size)
        barred = _for_footprints(barred, size, self.cost)
        self.height, self.width = self.cost.shape
        steps = _square_steps(self.cost < math.inf, diagonals) if neighbours is None else neighbours
        self.edges = {}
        for a, b, length, *beside in steps:
            if not any(
                side in barred for side in [(a, b), *((a, c) for c in beside), *((c, b) for c in beside)]
            ):
                self._join(a, b, length * (self.cost[a[::-1]] + self.cost[b[::-1]]) / 2)
        for link in links:
            self._join(*link)
        ends = np.array([(self._index(a), self._index(b)) for a, b in self.edges], np.int32).reshape(-1, 2)
        self._graph = csr_array((list(self.edges.values()), tuple(ends.T)), shape=(self.cost.size,) * 2)

    @classmethod
    def of(cls, grid, **options):
        """The oracle for a grid's blocked cells and costs as they are now."""
        return cls(np.where(grid.blocked, math.inf, grid.costs), **options)

    def is_open(self, cell):
        return self._contains(cell) and self.cost[cell[1], cell[0]] < math.inf

    def costs_from(self, *cells):
        """The [y, x] cost from the nearest of `cells`."""
        origins = [self._index(cell) for cell in cells if self.is_open(cell)]
        if not origins:
            return np.full(self.cost.shape, math.inf)
        return dijkstra(self._graph, indices=origins, min_only=True).reshape(self.cost.shape)

    def cost_between(self, start, goal):
        return self.costs_from(start)[goal[1], goal[0]] if self.is_open(goal) else math.inf

    def price(self, cells):
        """The cost of walking `cells`; inf if some step is not allowed."""
        cells = [tuple(cell) for cell in np.asarray(cells).tolist()]
        return sum(self.edges.get(step, math.inf) for step in itertools.pairwise(cells))

    def outcome(self, start, goal):
        if not (self._contains(start) and self._contains(goal)):
            return navdemo.Outcome.OFF_MAP
        if not self.is_open(start):
            return navdemo.Outcome.START_BLOCKED
        if not self.is_open(goal):
            return navdemo.Outcome.GOAL_BLOCKED
        return (
            navdemo.Outcome.FOUND
            if self.cost_between(start, goal) < math.inf
            else navdemo.Outcome.UNREACHABLE
        )

    def check(self, path, start, goal):
        """Assert that `path` has the right outcome and, if found, is walkable, priced right and cheapest."""
        assert path.outcome is self.outcome(start, goal), (start, goal, path)
        if not path:
            assert path.cost == math.inf
            return
        assert (tuple(path.cells[0]), tuple(path.cells[-1])) == (tuple(start), tuple(goal))
        assert path.cost == pytest.approx(self.cost_between(start, goal), rel=1e-9), (start, goal)
        assert path.cost == pytest.approx(self.price(path.cells), rel=1e-9), (start, goal)

    def _contains(self, cell):
        return 0 <= cell[0] < self.width and 0 <= cell[1] < self.height

    def _index(self, cell):
        return cell[1] * self.width + cell[0]

    def _join(self, source, target, cost):
        if self.is_open(source) and self.is_open(target):
            self.edges[source, target] = min(cost, self.edges.get((source, target), math.inf))


def touching_cells(grid, diagonals=None, blocked=None):
    """The steps of a hexagonal grid, or with a diagonal rule of a staggered one, from where its centres lie.

    The cells must be regular: true hexagons, or squares turned by 45 degrees.
    """
    cells = list(itertools.product(range(grid.width), range(grid.height)))
    centres = np.array([grid.center_of(cell) for cell in cells])
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    gaps /= gaps[gaps > 0].min()
    blocked = grid.blocked if blocked is None else blocked
    is_free = np.array([not blocked[y, x] for x, y in cells])
    is_beside = np.isclose(gaps, 1)
    steps = [(cells[a], cells[b], 1.0) for a, b in np.argwhere(is_beside)]
    if diagonals:
        for a, b in np.argwhere(np.isclose(gaps, math.sqrt(2))):
            if (is_beside[a] & is_beside[b] & is_free).sum() >= _FREE_SIDES[diagonals]:
                beside = [cells[c] for c in np.flatnonzero(is_beside[a] & is_beside[b])]
                steps.append((cells[a], cells[b], math.sqrt(2), *beside))
    return steps


_FREE_SIDES = {"always": 0, "one_free": 1, "both_free": 2, "never": 3}


def _square_steps(is_open, diagonals):
    height, width = is_open.shape
    for y, x in np.argwhere(is_open).tolist():
        for to_x, to_y in itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1)):
            if not (0 <= to_x < width and 0 <= to_y < height) or (to_x, to_y) == (x, y):
                continue
            if to_x == x or to_y == y:
                yield (x, y), (to_x, to_y), 1.0
            elif int(is_open[y, to_x]) + int(is_open[to_y, x]) >= _FREE_SIDES[diagonals]:
                yield (x, y), (to_x, to_y), math.sqrt(2), (to_x, y), (x, to_y)


def _for_footprints(barred, size, cost):
    """The steps that take any cell of a footprint over a barred side. It closes those astride a thin wall."""
    reach = list(itertools.product(range(-((size - 1) // 2), size // 2 + 1), repeat=2))
    steps = set()
    for a, b in barred:
        for dx, dy in reach:
            x, y = a[0] - dx, a[1] - dy
            steps.add(((x, y), (b[0] - dx, b[1] - dy)))
            is_astride = (b, a) in barred and (b[0] - x, b[1] - y) in reach
            if is_astride and 0 <= x < cost.shape[1] and 0 <= y < cost.shape[0]:
                cost[y, x] = math.inf
    return steps


def _fitted(floor, size):
    """`floor`, closed wherever an agent of `size` would overlap a blocked cell or the edge."""
    padded = np.pad(floor, ((size - 1) // 2, size // 2), constant_values=math.inf)
    worst = np.lib.stride_tricks.sliding_window_view(padded, (size, size)).max(axis=(2, 3))
    return np.where(worst < math.inf, floor, math.inf)
