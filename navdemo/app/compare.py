"""`navdemo compare`: the textbook searches and the production one, on the same pairs of cells."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navdemo import Grid, NavigationSystem, warm_up
from navdemo._checks import Cell
from navdemo.app.simulation import mainland
from navdemo.navigation.system import query_context_of
from navdemo.textbook import explore

_MOST_PAIRS = 50
_LEAST_PAIRS = 5
_CELLS_PER_SEARCH = 400_000  # Over all pairs. Large maps get fewer pairs, as plain Python is slow.
_ROW = "{:36}{:>7}{:>11}{:>12}{:>12}{:>10}"

# Strategy, heuristic if it uses one, and whether it reopens.
_SEARCHES = [
    ("depth_first", None, False),
    ("breadth_first", None, False),
    ("hill_climb", "octile", False),
    ("best_first", "octile", False),
    ("dijkstra", None, False),
    ("astar", "euclidean", False),
    ("astar", "octile", False),
    ("astar", "manhattan", False),
    ("astar", "manhattan", True),
    ("astar", "squared", False),
    ("astar", "squared", True),
]


class _Trial(NamedTuple):
    cost: float
    expanded: int
    seconds: float


def print_comparison(grid: Grid) -> None:
    """Print a row for each search as soon as it is measured."""
    warm_up()
    navigation = NavigationSystem(grid, cache_size=0)
    navigation.prepare()
    pairs = _seeded_pairs(navigation)
    best = [_production(navigation, *pair) for pair in pairs]
    print(f"{len(pairs)} seeded pairs of cells on a {grid.width} x {grid.height} map")
    print(_ROW.format("search", "found", "expanded", "mean extra", "worst extra", "ms"))
    for strategy, heuristic, reopen in _SEARCHES:
        name = ", ".join(filter(None, [strategy, heuristic, "reopening" * reopen]))
        trials = [_textbook(grid, strategy, heuristic or "octile", reopen, *pair) for pair in pairs]
        print(_row(name, trials, best), flush=True)
    print(_row("NavigationSystem.find_path", best, best))


def _seeded_pairs(navigation: NavigationSystem) -> list[tuple[Cell, Cell]]:
    cells = mainland(navigation)
    count = np.clip(_CELLS_PER_SEARCH // len(cells), _LEAST_PAIRS, _MOST_PAIRS)
    return [
        (tuple(start), tuple(goal))
        for start, goal in np.random.default_rng(0).choice(cells, (count, 2)).tolist()
    ]


def _textbook(grid: Grid, strategy: str, heuristic: str, reopen: bool, start: Cell, goal: Cell) -> _Trial:
    began = time.perf_counter()
    exploration = explore(grid, start, goal, strategy=strategy, heuristic=heuristic, reopen=reopen)
    return _Trial(exploration.path.cost, len(exploration.steps), time.perf_counter() - began)


def _production(navigation: NavigationSystem, start: Cell, goal: Cell) -> _Trial:
    """The kernel keeps no count, but it stamps each cell that it opens."""
    stamps = query_context_of(navigation).searcher.state.visits["stamp"]
    before = stamps.copy()
    began = time.perf_counter()
    path = navigation.find_path(start, goal)
    seconds = time.perf_counter() - began
    return _Trial(path.cost, int((stamps != before).sum()), seconds)


def _row(name: str, trials: Sequence[_Trial], best: Sequence[_Trial]) -> str:
    costs, expanded, seconds = np.transpose(trials)
    optima = np.transpose(best)[0]
    extras = np.divide(abs(costs - optima), optima, out=np.zeros(len(costs)), where=optima > 0)
    extras = extras[np.isfinite(costs)]
    spread = [f"{pick(extras):.1%}" if len(extras) else "-" for pick in (np.mean, np.max)]
    found = f"{len(extras) / len(trials):.0%}"
    return _ROW.format(name, found, f"{expanded.mean():,.0f}", *spread, f"{seconds.mean() * 1000:.2f}")
