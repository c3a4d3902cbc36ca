"""Paths over hexagons keep near the straight line, and stay walkable and cheapest."""

import numpy as np
import pytest

import navdemo


@pytest.mark.parametrize("seed", range(3))
def test_a_path_over_open_hexagons_keeps_within_a_step_of_the_line(seed):
    grid = navdemo.load_level("hexagonal").grid
    grid.unblock(everywhere := list(np.ndindex(grid.width, grid.height)))
    grid.set_cost(everywhere, 1)
    navigation = navdemo.NavigationSystem(grid)
    for start, goal in (
        np.random.default_rng(seed).integers(2, (grid.width - 2, grid.height - 2), (30, 2, 2)).tolist()
    ):
        path = navigation.find_path(start, goal)
        points = np.array([complex(*grid.center_of(cell)) for cell in path.cells.tolist()])
        points, steps = points - points[0], np.abs(np.diff(points))
        assert path.cost == pytest.approx(navigation.distance_map(start)[goal[1], goal[0]]) == len(steps)
        assert steps.max(initial=0) < 1.2 * steps.min(initial=np.inf)
        assert np.abs((points * points[-1].conjugate()).imag).max() <= abs(points[-1]) * steps.max(initial=0)
