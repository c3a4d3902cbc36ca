"""`navdemo compare`: the textbook searches and the production one, on the same pairs of cells."""

import functools
import time
from collections.abc import Callable, Sequence

import numpy as np

from navdemo import Grid, NavigationSystem, Path
from navdemo._checks import Cell
from navdemo._kernel import Floats
from navdemo.app.headless import warm_up_aloud
from navdemo.app.simulation import mainland
from navdemo.textbook import explore

_MOST_PAIRS, _LEAST_PAIRS = 50, 5
_CELLS_PER_SEARCH = 400_000  # Over all pairs. Large maps get fewer pairs, as plain Python is slow.
_ROW = "{:36}{:>7}{:>11}{:>12}{:>12}{:>10}"

# Strategy, heuristic, and whether it reopens. The first two and Dijkstra use neither.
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


def print_comparison(grid: Grid) -> None:
    """Print a row for each search as soon as it is measured."""
    warm_up_aloud()
    navigation = NavigationSystem(grid, cache_size=0)
    navigation.prepare()
    pairs = _seeded_pairs(navigation)
    optima = np.array([navigation.find_path(*pair).cost for pair in pairs])
    print(f"{len(pairs)} seeded pairs of cells on a {grid.width} x {grid.height} map")
    print(_ROW.format("search", "found", "expanded", "mean extra", "worst extra", "ms"))
    for strategy, heuristic, reopen in _SEARCHES:
        name = ", ".join(filter(None, [strategy, heuristic, "reopening" * reopen]))
        find = functools.partial(_textbook, grid, strategy, heuristic or "octile", reopen)
        print(_measure(name, find, pairs, optima), flush=True)
    print(_measure("NavigationSystem.find_path", functools.partial(_production, navigation), pairs, optima))
    print("expanded: cells, mean. extra: cost over the optimum, of paths found. ms: mean time a search.")


def _seeded_pairs(navigation: NavigationSystem) -> list[tuple[Cell, Cell]]:
    cells = mainland(navigation)
    count = np.clip(_CELLS_PER_SEARCH // len(cells), _LEAST_PAIRS, _MOST_PAIRS)
    return [
        (tuple(start), tuple(goal))
        for start, goal in np.random.default_rng(0).choice(cells, (count, 2)).tolist()
    ]


def _textbook(
    grid: Grid, strategy: str, heuristic: str, reopen: bool, start: Cell, goal: Cell
) -> tuple[Path, int]:
    exploration = explore(grid, start, goal, strategy=strategy, heuristic=heuristic, reopen=reopen)
    return exploration.path, len(exploration.steps)


def _production(navigation: NavigationSystem, start: Cell, goal: Cell) -> tuple[Path, int]:
    before = navigation.stats.expanded
    return navigation.find_path(start, goal), navigation.stats.expanded - before


def _measure(
    name: str,
    find: Callable[[Cell, Cell], tuple[Path, int]],
    pairs: Sequence[tuple[Cell, Cell]],
    optima: Floats,
) -> str:
    began = time.perf_counter()
    paths, expanded = zip(*(find(*pair) for pair in pairs), strict=True)
    milliseconds = (time.perf_counter() - began) / len(pairs) * 1000
    ratios = [
        path.cost / optimum if optimum else 1 for path, optimum in zip(paths, optima, strict=True) if path
    ]
    extras = [f"{abs(pick(ratios) - 1):.1%}" if ratios else "-" for pick in (np.mean, np.max)]
    found = f"{len(ratios) / len(pairs):.0%}"
    return _ROW.format(name, found, f"{np.mean(expanded):,.0f}", *extras, f"{milliseconds:.2f}")
