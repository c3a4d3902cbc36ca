"""Random maps that can be edited at random, each with its oracle."""

import math

import numpy as np

import navdemo
from navdemo.grid.geometry import StaggeredGeometry
from navdemo.grid.grid import shaped_grid
from tests.oracles import Oracle, touching_cells

RULES = ("both_free", "one_free", "always", "never")
SHAPES = ("square", "square", "square", "hexagonal", "staggered")


class Scene:
    """A seed picks the shape, the diagonal rule, the walls, the costs and the agent's size.

    Every third seed has thin walls and ledges too, unless `edges` says otherwise.
    """

    def __init__(self, seed, *, shape=None, largest=28, edges=None):
        self.random = random = np.random.default_rng(seed)
        self.rule, self.shape = RULES[seed % 4], shape or SHAPES[seed % 5]
        self.size = int(random.choice([1, 1, 1, 2, 3])) if self.shape == "square" else 1
        self.profile = navdemo.Profile(size=self.size)
        self.width, self.height = random.integers(4, largest if self.shape == "square" else 14, 2).tolist()
        density = random.choice([0, 0.05, 0.2, 0.35]) / self.size**2
        blocked, costs = random.random((self.height, self.width)) < density, self._costs()
        if self.shape == "square":
            self.grid = navdemo.Grid(blocked, costs=costs, diagonals=self.rule)
        else:
            self.grid = shaped_grid(self._geometry(), blocked, costs, self.rule)
        self.obstacles, self.links, self.barred = [], {}, set()
        self.has_edges = seed % 3 == 2 if edges is None else edges
        density = random.choice([0, 0.02, 0.1, 0.5]) / self.size**2 if self.has_edges else 0
        for _ in range(int(density * self.width * self.height)):
            self.edit_edges()

    def cell(self, margin=0):
        x = self.random.integers(-margin, self.width + margin)
        return int(x), int(self.random.integers(-margin, self.height + margin))

    def cells(self):
        """A lone cell, a few scattered ones, or a straight wall."""
        kind, (x, y) = self.random.integers(4), self.cell()
        if kind < 2:
            return [self.cell() for _ in range(1 + 3 * kind)]
        return [(i, y) for i in range(x, self.width)] if kind == 2 else [(x, i) for i in range(y + 1)]

    def beside(self, cell, on_map=True):
        """The cells that share a side with one: the nearest of all, by where their centres lie."""
        (x, y), centre = cell, self.grid.center_of(cell)
        around = [(x + dx, y + dy) for dx in range(-2, 3) for dy in range(-2, 3) if dx or dy]
        gaps = [math.dist(centre, self.grid.center_of(other)) for other in around]
        nearest = [other for other, gap in zip(around, gaps, strict=True) if gap < min(gaps) * 1.01]
        return [(x, y) for x, y in nearest if not on_map or (0 <= x < self.width and 0 <= y < self.height)]

    def edit_edges(self):
        """Clear an edge, or bar one side of a cell, or all sides from some cells into those round them."""
        random, kind, both_ways = self.random, self.random.random(), bool(self.random.integers(2))
        if is_clearing := kind < 0.3 and bool(self.barred):
            sides = [sorted(self.barred)[random.integers(len(self.barred))]]
        elif kind < 0.9:
            beside = self.beside(cell := self.cell())
            sides = [(cell, beside[random.integers(len(beside))])]
        else:
            cells, way = self.cells(), random.choice([1, -1])
            sides = [(a, b)[::way] for a in cells for b in self.beside(a) if b not in cells]
        for a, b in sides:
            (self.grid.unblock_edge if is_clearing else self.grid.block_edge)(a, b, both_ways=both_ways)
            steps = {(a, b), (b, a)} if both_ways else {(a, b)}
            self.barred = self.barred - steps if is_clearing else self.barred | steps

    def edit(self):
        if self.has_edges and self.random.random() < 0.5:
            self.edit_edges()
            return
        grid, random, kind = self.grid, self.random, self.random.integers(8)
        if kind == 0:
            grid.block(self.cells())
        elif kind == 1:
            grid.unblock(self.cells())
        elif kind == 2:
            grid.set_cost(self.cells(), float(random.choice([0.25, 1, 1, 4])))
        elif kind == 3:
            self.obstacles.append(grid.add_obstacle(self.cells()))
        elif kind == 4 and (source := self.cell()) != (target := self.cell()):
            cost, both_ways = float(random.choice([0.1, 1, 5, 40])), bool(random.integers(2))
            link = grid.add_link(source, target, cost=cost, both_ways=both_ways)
            self.links[link] = [(source, target, cost), (target, source, cost)][: 1 + both_ways]
        elif switches := [*self.obstacles, *self.links]:
            switch = switches[random.integers(len(switches))]
            switch.enabled = not switch.enabled

    def oracle(self):
        links = [step for link, steps in self.links.items() if link.enabled for step in steps]
        neighbours = None
        if self.shape != "square":
            neighbours = touching_cells(self.grid, self.rule if self.shape == "staggered" else None)
        return Oracle.of(
            self.grid,
            diagonals=self.rule,
            links=links,
            size=self.size,
            neighbours=neighbours,
            barred=self.barred,
        )

    def _costs(self):
        random, shape = self.random, (self.height, self.width)
        kind = random.integers(6)
        if kind < 2:
            return np.full(shape, 1.0 + kind)
        if kind == 2:
            return random.uniform(0.5, 3, shape)
        if kind == 3:
            return random.choice([1e-3, 1, 1e4], shape, p=[0.05, 0.85, 0.1])
        costs = np.ones(shape)
        for _ in range(3):
            x, y = self.cell()
            costs[y : y + 5, x : x + 7] = random.choice([0.5, 2, 3])
        return costs

    def _geometry(self):
        axis, is_hexagonal = "xy"[self.random.integers(2)], self.shape == "hexagonal"
        pitch = (2.0, math.sqrt(3) if is_hexagonal else 1.0)[:: 1 if axis == "y" else -1]
        options = {"axis": axis, "first_shifted": bool(self.random.integers(2)), "hexagonal": is_hexagonal}
        return StaggeredGeometry(self.width, self.height, (0, 0), pitch, **options)
