"""The public `Grid`, its switches and `Profile`."""

import math

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from tests.support import draw


def test_arrays_are_indexed_by_row_and_cells_by_column():
    grid, _ = draw("......# ....... .2.....")
    assert (grid.width, grid.height, grid.blocked[0, 6], grid.costs[2, 1]) == (7, 3, True, 2)


def test_any_non_zero_blocks_and_the_source_is_copied():
    source = np.array([[0, -1, 0.5, 0]] * 2).T
    grid = Grid(source, costs=np.ones((2, 4), np.int8).T)
    source[:] = 0
    assert grid.blocked[:, 0].tolist() == [False, True, True, False]


def test_blocked_and_costs_are_live_and_read_only():
    grid = Grid([[0, 0]])
    blocked, costs = grid.blocked, grid.costs
    grid.block((1, 0))
    grid.set_cost([(0, 0)], 2.5)
    assert (blocked.tolist(), costs.tolist()) == ([[False, True]], [[2.5, 1]])
    for array in blocked, costs:
        with pytest.raises(ValueError, match="read-only"):
            array[0, 0] = 1


def test_points_floor_to_cells_and_never_wrap():
    grid = Grid(np.zeros((3, 7)), tile_size=(16, 8), origin=(100, -50))
    assert grid.center_of((6, 2)) == (204, -30)
    points = (100, -50), (99, -50), (116, -42.001), (212, -26)
    assert [grid.cell_at(point) for point in points] == [(0, 0), (-1, 0), (1, 0), (7, 3)]


def test_overlapping_obstacles_are_counted_and_unblock_lifts_none():
    grid = Grid([[0, 0, 1]])
    first, second = grid.add_obstacle([(0, 0), (1, 0), (1, 0)]), grid.add_obstacle([(1, 0), (2, 0)])
    grid.unblock((1, 0))
    first.enabled = False
    assert grid.blocked.tolist() == [[False, True, True]]
    second.remove()
    second.remove()
    assert grid.blocked.tolist() == [[False, False, True]]
    with pytest.raises(ValueError, match="removed"):
        second.enabled = True


def test_a_link_can_be_switched_and_removed_and_its_twin_stays():
    grid, at = draw("a#b")
    navigation = NavigationSystem(grid)
    cheap, dear = (grid.add_link(at["a"], at["b"], cost=cost) for cost in (1, 7))
    costs = []
    for change in lambda: None, lambda: setattr(cheap, "enabled", False), dear.remove:
        change()
        costs.append(navigation.find_path(at["b"], at["a"]).cost)
    assert costs == [1, 7, math.inf]


def test_terrain_opens_walls_but_never_obstacles():
    grid, at = draw("a#b")
    navigation, ghost = NavigationSystem(grid), Profile(terrain={"wall": 3})
    assert not navigation.reachable(at["a"], at["b"], profile=ghost)
    grid.set_terrain((1, 0), "wall")
    assert navigation.find_path(at["a"], at["b"], profile=ghost).cost == 4
    grid.add_obstacle((1, 0))
    assert not navigation.reachable(at["a"], at["b"], profile=ghost)


def test_profiles_are_equal_by_value_and_immutable():
    terrain = {"water": 1, "lava": math.inf}
    profile = Profile(size=2, terrain=terrain)
    terrain["water"] = 9
    assert {profile} == {Profile(size=2, terrain={"lava": math.inf, "water": 1.0})} != {Profile(size=2)}
    with pytest.raises(AttributeError):
        profile.size = 3


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda grid: Grid([]), ValueError, "blocked"),
        (lambda grid: Grid([[0], [0, 0]]), ValueError, "equal length"),
        (lambda grid: Grid([["a"]]), TypeError, "numbers"),
        (lambda grid: Grid([[math.nan]]), ValueError, "NaN"),
        (lambda grid: Grid([[0]], costs=[[0]]), ValueError, "costs"),
        (lambda grid: Grid([[0]], costs=[[1, 1]]), ValueError, "shape"),
        (lambda grid: Grid([[0]], tile_size=-1), ValueError, "tile_size"),
        (lambda grid: Grid([[0]], diagonals="sometimes"), ValueError, "diagonals"),
        (lambda grid: grid.block([(0, 0), (-1, 0)]), ValueError, "off the 2 x 2 map"),
        (lambda grid: grid.block([(0.5, 0)]), TypeError, "integers"),
        (lambda grid: grid.set_cost((0, 0), math.inf), ValueError, "cost"),
        (lambda grid: grid.set_terrain((0, 0), 3), TypeError, "name"),
        (lambda grid: grid.add_obstacle([(0, 0), (2, 0)]), ValueError, "off the"),
        (lambda grid: grid.add_link((0, 0), (0, 0), cost=1), ValueError, "different"),
        (lambda grid: grid.add_link((0, 0), (1, 1), cost=0), ValueError, "cost"),
        (lambda grid: grid.cell_at((math.nan, 0)), ValueError, "point"),
        (lambda grid: Profile(size=0), ValueError, "size"),
        (lambda grid: Profile(terrain={"mud": -1}), ValueError, "mud"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, error, words):
    grid = Grid(np.zeros((2, 2)))
    with pytest.raises(error, match=words):
        call(grid)
    assert not grid.blocked.any()
    assert (grid.costs == 1).all()


def test_tile_size_and_terrain_can_be_read_back():
    grid = Grid(np.zeros((2, 3)), tile_size=(16, 24))
    grid.set_terrain((2, 1), "mud")
    grid.set_terrain((0, 0), "ice")
    assert grid.tile_size == (16, 24)
    assert [grid.terrain_at(cell) for cell in [(2, 1), (0, 0), (1, 1), (-1, 1)]] == ["mud", "ice", None, None]


def test_set_costs_takes_a_whole_map_or_changes_nothing():
    grid = Grid(np.zeros((2, 3)))
    grid.set_costs([[1, 2, 3], [4, 5, 6]])
    for bad in [[1, 2, 3], [4, 5, 0]], [[1, 2, 3]], [[1, 2, 3], [4, 5, math.nan]]:
        with pytest.raises(ValueError, match="costs"):
            grid.set_costs(bad)
    assert grid.costs.tolist() == [[1, 2, 3], [4, 5, 6]]
