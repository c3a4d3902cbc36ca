"""`Profile(speeds=)`: the factor on each node, and that it costs no tables."""

import itertools
import math
import pickle

import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.grid.access import geometry_of, move_table_of
from navdemo.grid.grid import layers_of
from navdemo.grid.profile import resized
from navdemo.grid.speeds import speed_factor_at
from navdemo.navigation.system import pathfinder_of
from tests.navigation.scenes import Scene

FACTORS = {"mud": 0.5, "road": 2.0}


@pytest.mark.parametrize("seed", range(10))
def test_each_node_has_the_factor_of_its_terrain_as_that_is_edited(seed):
    scene, names = Scene(seed, largest=10), {}
    grid, geometry = scene.grid, geometry_of(scene.grid)
    for _ in range(10):
        cells, name = scene.cells(), scene.random.choice([None, "mud", "road", "grass"])
        grid.set_terrain(cells, name)
        names |= dict.fromkeys(cells, name)
        grid = pickle.loads(pickle.dumps(grid))
        speeds, even = layers_of(grid).speeds(Profile(speeds=FACTORS)), layers_of(grid).speeds(Profile())
        for cell in itertools.product(range(grid.width), range(grid.height)):
            assert speed_factor_at(speeds, geometry.node_of(cell)) == FACTORS.get(names.get(cell), 1)
            assert speed_factor_at(even, geometry.node_of(cell)) == 1


def test_profiles_that_differ_only_in_speeds_share_all_tables():
    navigation = NavigationSystem(Grid([[0, 0], [0, 0]]))
    for options in {}, {"size": 2, "keys": ["red"]}:
        plain, wading = Profile(**options), Profile(**options, speeds=FACTORS)
        assert plain != wading
        assert pathfinder_of(navigation, wading) is pathfinder_of(navigation, plain)
        assert move_table_of(navigation.grid, wading) is move_table_of(navigation.grid, plain)


def test_speeds_are_checked_and_kept():
    profile = Profile(speeds=FACTORS, keys=["red"])
    assert resized(eval(repr(pickle.loads(pickle.dumps(profile)))), 2) == Profile(
        size=2, speeds=FACTORS, keys=["red"]
    )
    for factor in 0, -1, math.inf:
        with pytest.raises(ValueError, match=r"speeds\['mud'\]"):
            Profile(speeds={"mud": factor})
