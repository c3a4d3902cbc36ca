import itertools
import math

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from navdemo import Grid, Outcome
from navdemo.grid.geometry import StaggeredGeometry
from navdemo.grid.grid import shaped_grid
from navdemo.textbook import explore
from tests.support import draw

SIDE = 9
CELLS = [(x, y) for y in range(SIDE) for x in range(SIDE)]
FREE_SIDES_NEEDED = {"always": 0, "one_free": 1, "both_free": 2, "never": 3}
TRAP = """
    .......
    ..###..
    s...#.g
    ..###..
"""


def step_length(grid, rule, a, b):
    if rule == "hexagons":
        return float(math.isclose(math.dist(grid.center_of(a), grid.center_of(b)), 1))
    length = math.dist(a, b)
    free_sides = 2 - int(grid.blocked[a[1], b[0]]) - int(grid.blocked[b[1], a[0]])
    return length if length == 1 or (length < 2 and free_sides >= FREE_SIDES_NEEDED[rule]) else 0


def random_map(seed, rule):
    """A grid with costs on both sides of 1 and some links, and each step's cost, worked out independently."""
    random = np.random.default_rng(seed)
    blocked, costs = random.random((SIDE, SIDE)) < 0.25, random.choice([0.5, 1, 4], (SIDE, SIDE))
    if rule == "hexagons":
        lie = StaggeredGeometry(
            SIDE, SIDE, (0, 0), (1, 0.75**0.5), axis="y", first_shifted=False, hexagonal=True
        )
        grid = shaped_grid(lie, blocked, costs, "both_free")
    else:
        grid = Grid(blocked, costs=costs, diagonals=rule)
    steps = np.full((len(CELLS),) * 2, np.inf)
    for (i, a), (j, b) in itertools.permutations(enumerate(CELLS), 2):
        steps[i, j] = step_length(grid, rule, a, b) * (costs.flat[i] + costs.flat[j]) / 2 or np.inf
    for i, j in random.choice(len(CELLS), (seed % 3 * 2, 2), replace=False):
        grid.add_link(CELLS[i], CELLS[j], cost=0.25, both_ways=False)
        steps[i, j] = 0.25
    steps[blocked.ravel()] = steps[:, blocked.ravel()] = np.inf
    return grid, steps, random.choice(np.flatnonzero(~blocked), (6, 2))


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("rule", [*FREE_SIDES_NEEDED, "hexagons"])
@pytest.mark.parametrize("seed", range(6))
def test_every_search_keeps_its_promise_against_scipy(seed, rule):
    grid, steps, pairs = random_map(seed, rule)
    cheapest, fewest = dijkstra(steps), dijkstra(np.isfinite(steps))
    strategies = "depth_first", "breadth_first", "hill_climb", "best_first", "dijkstra", "astar"
    heuristics = "octile", "manhattan", "euclidean", "squared"
    for (i, j), strategy, heuristic, reopen in itertools.product(
        pairs, strategies, heuristics, (True, False)
    ):
        path = explore(grid, CELLS[i], CELLS[j], strategy=strategy, heuristic=heuristic, reopen=reopen).path
        if not path:
            assert path.outcome is Outcome.UNREACHABLE
            assert strategy == "hill_climb" or cheapest[i, j] == math.inf
            continue
        route = path.cells @ (1, SIDE)
        assert (route[0], route[-1]) == (i, j)
        assert path.cost == pytest.approx(steps[route[:-1], route[1:]].sum())
        if strategy == "dijkstra" or (strategy == "astar" and heuristic in ("octile", "euclidean")):
            assert path.cost == pytest.approx(cheapest[i, j])
        if strategy == "breadth_first":
            assert len(route) - 1 == fewest[i, j]


def test_hill_climbing_dies_in_a_dead_end_that_best_first_backs_out_of():
    grid, at = draw(TRAP)
    climb = explore(grid, at["s"], at["g"], strategy="hill_climb")
    assert (bool(climb.path), climb.expanded) == (False, [(0, 2), (1, 2), (2, 2), (3, 2)])
    assert explore(grid, at["s"], at["g"], strategy="best_first").path


def test_squared_distance_wades_through_mud_that_octile_walks_round():
    grid, at = draw("........... .2222222... s2222222..g")
    squared, octile = (explore(grid, at["s"], at["g"], heuristic=name).path for name in ("squared", "octile"))
    assert set(squared.cells[:, 1]) == {2}
    assert octile.cost < squared.cost


def test_on_open_ground_astar_expands_only_its_path():
    exploration = explore(Grid(np.zeros((60, 60))), (1, 2), (57, 31))
    assert exploration.expanded == [tuple(cell) for cell in exploration.path.cells.tolist()]


def test_the_lists_replay_with_g_h_and_f():
    grid, at = draw("s.. .#g", diagonals="never")
    exploration = explore(grid, at["s"], at["g"], heuristic="manhattan")

    def scores(step_count):
        lists = exploration.lists_after(step_count)
        return [{cell: (node.g, node.h, node.f) for cell, node in nodes.items()} for nodes in lists]

    assert scores(0) == [{(0, 0): (0, 3, 3)}, {}]
    assert scores(1) == [{(1, 0): (1, 2, 3), (0, 1): (1, 2, 3)}, {(0, 0): (0, 3, 3)}]
    assert scores(len(exploration.steps))[1][at["g"]] == (3, 0, 3)


def test_a_reopened_cell_leaves_the_closed_list():
    grid = Grid(np.zeros((20, 20)), costs=np.random.default_rng(3).choice([1, 30], (20, 20)))
    once, again = (explore(grid, (0, 0), (19, 19), heuristic="squared", reopen=r) for r in (False, True))
    assert len(set(once.expanded)) == len(once.expanded)
    assert len(set(again.expanded)) < len(again.expanded)
    for step_count in range(len(again.steps)):
        open_list, closed_list = again.lists_after(step_count)
        assert not open_list.keys() & closed_list.keys()


@pytest.mark.parametrize(
    ("start", "goal", "outcome"),
    [
        ((-1, 0), (0, 0), Outcome.OFF_MAP),
        ((1, 0), (0, 0), Outcome.START_BLOCKED),
        ((0, 0), (1, 0), Outcome.GOAL_BLOCKED),
    ],
)
def test_unusable_ends_are_outcomes(start, goal, outcome):
    exploration = explore(Grid([[0, 1]]), start, goal)
    assert (exploration.path.outcome, exploration.expanded) == (outcome, [])
    assert exploration.lists_after(0) == ({}, {})


@pytest.mark.parametrize("option", ["strategy", "heuristic"])
def test_an_unknown_name_is_refused_even_where_no_search_is_needed(option):
    with pytest.raises(ValueError, match=f"{option} must be one of"):
        explore(Grid([[1]]), (0, 0), (0, 0), **{option: "best"})
