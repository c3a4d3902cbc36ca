"""`find_path` on a new or edited map, where it does without the tables until they would have paid."""

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem
from navdemo.navigation.system import pathfinder_of
from tests.oracles import Oracle


@pytest.mark.parametrize("diagonals", ["both_free", "one_free", "always", "never"])
@pytest.mark.parametrize("seed", range(10))
def test_paths_are_cheapest_under_ever_new_costs(seed, diagonals):
    random = np.random.default_rng(seed)
    grid = Grid(random.random((20, 30)) < 0.2, diagonals=diagonals)
    navigation = NavigationSystem(grid)
    for _ in range(6):
        grid.set_costs(random.choice([0.5, 1, 1, 4], (20, 30)))
        oracle = Oracle.of(grid, diagonals=diagonals)
        for start, goal in random.integers((30, 20), size=(random.integers(1, 30), 2, 2)).tolist():
            oracle.check(navigation.find_path(start, goal), start, goal)


def test_a_few_paths_build_no_tables_and_many_do():
    navigation = NavigationSystem(Grid(np.zeros((50, 80)), costs=np.tile([1, 3], (50, 40))))
    navigation.find_path((0, 0), (30, 20))
    assert pathfinder_of(navigation).version < 0
    for y in range(50):
        navigation.find_path((0, y), (79, 49 - y))
    assert pathfinder_of(navigation).version == 0


def test_over_open_ground_a_first_path_turns_once():
    for goal in (30, 11), (7, 19), (39, 2):
        assert len(NavigationSystem(Grid(np.zeros((20, 40)))).find_path((1, 1), goal).waypoints) == 3
