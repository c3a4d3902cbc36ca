"""The textbook loop on a `Grid`, by the same move table as the kernels."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from navdemo import _checks
from navdemo._checks import Cell
from navdemo.grid import Grid
from navdemo.grid.access import geometry_of, move_table_of
from navdemo.grid.moves import HEXAGONS
from navdemo.grid.plane import STEP_U, STEP_V
from navdemo.paths import NO_CELLS, Outcome, Path
from navdemo.textbook.loop import STRATEGIES, Node, Step, choose, search

Distance: TypeAlias = Callable[[int, int], float]  # In cells, of an offset on the lattice.

HEURISTICS: dict[str, Distance] = {
    "octile": lambda u, v: max(abs(u), abs(v)) + (math.sqrt(2) - 1) * min(abs(u), abs(v)),
    "manhattan": lambda u, v: abs(u) + abs(v),
    "euclidean": math.hypot,
    "squared": lambda u, v: u * u + v * v,
}
# The same four where the lattice's axes are 60 degrees apart.
_HEXAGON_HEURISTICS: dict[str, Distance] = {
    "octile": lambda u, v: max(abs(u), abs(v), abs(u + v)),
    "manhattan": lambda u, v: abs(u) + abs(v),
    "euclidean": lambda u, v: math.sqrt(u * u + u * v + v * v),
    "squared": lambda u, v: u * u + u * v + v * v,
}


@dataclass(frozen=True)
class Exploration:
    """A search's path, and a record of every step that it took."""

    path: Path
    steps: list[Step[Cell]] = field(repr=False)

    @property
    def expanded(self) -> list[Cell]:
        """The cells taken from the open list, in order. A reopened cell is listed again."""
        return [step.closed.state for step in self.steps]

    def lists_after(self, step_count: int) -> tuple[dict[Cell, Node[Cell]], dict[Cell, Node[Cell]]]:
        """The open and the closed list after that many steps, each as cell to `Node`."""
        step_count = _checks.integer(step_count, "step_count", least=0, most=len(self.steps))
        open_list = {first.closed.state: first.closed for first in self.steps[:1]}
        closed_list = {}
        for step in self.steps[:step_count]:
            closed_list[step.closed.state] = open_list.pop(step.closed.state)
            for node in step.opened:
                open_list[node.state] = node
                closed_list.pop(node.state, None)
        return open_list, closed_list


def explore(
    grid: Grid,
    start_cell: Cell,
    goal_cell: Cell,
    *,
    strategy: str = "astar",
    heuristic: str = "octile",
    reopen: bool = True,
) -> Exploration:
    """Run one of `search`'s strategies on a grid, and record it.

    `heuristic` is "octile", "manhattan", "euclidean" or "squared". A search that gives up reports
    `UNREACHABLE`, which "hill_climb" may do although there is a route.

    >>> grid = Grid([[0, 0, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0]], diagonals="never")
    >>> explore(grid, (0, 2), (3, 2)).path
    <Path FOUND, 8 cells, cost 7>
    >>> explore(grid, (0, 2), (3, 2), strategy="breadth_first").expanded[:3]
    [(0, 2), (1, 2), (0, 1)]
    """
    if not isinstance(grid, Grid):
        raise TypeError(f"grid must be a Grid, not {grid!r}")
    start = _checks.cell(start_cell, "start_cell")
    goal = _checks.cell(goal_cell, "goal_cell")
    choose(STRATEGIES, strategy, "strategy")
    graph = _Graph(grid, heuristic)
    if refusal := _refusal(grid, start, goal):
        return Exploration(Path(refusal, NO_CELLS, math.inf, geometry_of(grid), 0.0), [])
    estimate = graph.estimate_to(goal)
    result = search(
        start, graph.successors, goal.__eq__, strategy=strategy, heuristic=estimate, reopen=reopen
    )
    outcome = Outcome.FOUND if result else Outcome.UNREACHABLE
    cells = np.array(result.states, np.int32).reshape(-1, 2)
    return Exploration(Path(outcome, cells, result.cost, geometry_of(grid), 0.0), result.steps)


def _refusal(grid: Grid, start: Cell, goal: Cell) -> Outcome | None:
    if not (geometry_of(grid).contains(start) and geometry_of(grid).contains(goal)):
        return Outcome.OFF_MAP
    if grid.blocked[start[::-1]]:
        return Outcome.START_BLOCKED
    return Outcome.GOAL_BLOCKED if grid.blocked[goal[::-1]] else None


class _Graph:
    """A grid's move table, read one cell at a time."""

    def __init__(self, grid: Grid, heuristic: str) -> None:
        self._geometry = geometry_of(grid)
        self._moves = moves = move_table_of(grid).moves
        distances = _HEXAGON_HEURISTICS if moves.rule == HEXAGONS else HEURISTICS
        self._distance = choose(distances, heuristic, "heuristic")
        self._links: dict[Cell, list[tuple[Cell, float]]] = defaultdict(list)
        for source, target, cost in zip(moves.link_source, moves.link_target, moves.link_cost, strict=True):
            if moves.cost[target] < math.inf:
                self._links[self._cell_of(source)].append((self._cell_of(target), float(cost)))

    def successors(self, cell: Cell) -> Iterator[tuple[Cell, float]]:
        moves = self._moves
        u, v = self._geometry.lattice_of(*cell)
        node = v * moves.stride + u
        allowed = moves.neighbour_mask.item(node)
        cost_here = moves.cost.item(node)
        for step, (step_u, step_v) in enumerate(zip(STEP_U, STEP_V, strict=True)):
            if allowed >> step & 1:
                length = moves.diagonal_length if step_u and step_v else 1.0
                cost_there = moves.cost.item(node + step_v * moves.stride + step_u)
                yield self._geometry.cell_of(u + step_u, v + step_v), length * (cost_here + cost_there) / 2
        yield from self._links.get(cell, ())

    def estimate_to(self, goal: Cell) -> Callable[[Cell], float]:
        """The heuristic, such that neither cheap ground nor links make a lower bound overestimate."""
        least_cost = float(self._moves.cost.min())

        def walk(cell: Cell, other: Cell) -> float:
            u, v = self._geometry.lattice_of(*cell)
            other_u, other_v = self._geometry.lattice_of(*other)
            return least_cost * self._distance(other_u - u, other_v - v)

        if not self._links:
            return lambda cell: walk(cell, goal)
        # A route by links walks to the first of them, pays for the last, and walks on from that.
        last_leg = min(cost + walk(target, goal) for links in self._links.values() for target, cost in links)
        return lambda cell: min(walk(cell, goal), min(walk(cell, end) for end in self._links) + last_leg)

    def _cell_of(self, node: int) -> Cell:
        return self._geometry.cell_of(*self._geometry.lattice_of_node(int(node)))
