"""Grids, their switches, profiles and paths can be copied and pickled, and a copy is independent."""

import copy
import gc
import math
import os
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.grid.access import move_table_of
from tests.navigation.scenes import Scene
from tests.support import ROOT, draw

DEEP_COPIERS = [
    copy.deepcopy,
    *(
        lambda value, protocol=protocol: pickle.loads(pickle.dumps(value, protocol))
        for protocol in (0, pickle.DEFAULT_PROTOCOL, pickle.HIGHEST_PROTOCOL)
    ),
]
COPIERS = [copy.copy, *DEEP_COPIERS]


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("copier", DEEP_COPIERS)
@pytest.mark.parametrize("seed", range(10))
def test_a_grid_in_use_and_its_copy_are_edited_apart(seed, copier):
    scene = Scene(seed)
    navigation = NavigationSystem(scene.grid)
    navigation.prepare(profile=scene.profile)
    for _ in range(12):
        scene.edit()
    twin = copier(scene)
    assert twin.grid.center_of((1, 2)) == scene.grid.center_of((1, 2))
    twin.random = np.random.default_rng(seed)
    pairs = (scene, navigation), (twin, NavigationSystem(twin.grid))
    for _ in range(8):
        for one, _ in pairs:
            one.edit()
        for one, system in pairs:
            start, goal = one.cell(), one.cell()
            one.oracle().check(system.find_path(start, goal, profile=one.profile), start, goal)


@pytest.mark.parametrize("copier", COPIERS)
def test_editing_a_copy_leaves_the_original_alone(copier):
    grid, at = draw("a.w.b")
    grid.set_terrain(at["w"], "water")
    navigation, ends = NavigationSystem(grid), (grid.center_of(at["a"]), grid.center_of(at["b"]))
    assert grid.line_of_sight(*ends)
    twin, wader = copier(grid), Profile(terrain={"water": 3})
    assert NavigationSystem(twin).find_path(at["a"], at["b"], profile=wader).cost == 6
    twin.block((1, 0))
    twin.set_cost((3, 0), 9)
    twin.set_terrain(at["w"], None)
    twin.add_link(at["a"], at["b"], cost=1)
    assert (grid.line_of_sight(*ends), twin.line_of_sight(*ends)) == (True, False)
    assert navigation.find_path(at["a"], at["b"], profile=wader).cost == 6


@pytest.mark.parametrize("copier", DEEP_COPIERS)
def test_switches_copied_with_their_grid_belong_to_the_copy(copier):
    grid, at = draw("adb")
    gone, door = grid.add_obstacle(at["a"]), grid.add_obstacle(at["d"])
    link = grid.add_link(at["a"], at["b"], cost=5)
    gone.remove()
    twin_door, twin_link, twin_gone, twin = copier((door, link, gone, grid))
    systems = NavigationSystem(grid), NavigationSystem(twin)

    def costs():
        return [system.find_path(at["a"], at["b"]).cost for system in systems]

    twin_link.remove()
    assert costs() == [5, math.inf]
    twin_door.enabled = False
    assert (costs(), door.enabled, link.enabled) == ([5, 2], True, True)
    newer = twin.add_obstacle(at["a"])
    twin_gone.remove()
    assert (newer.enabled, twin_gone.enabled) == (True, False)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_door_copied_alone_no_longer_acts_on_the_grid(copier):
    grid = Grid([[0]])
    door = grid.add_obstacle((0, 0))
    copier(door).remove()
    assert (door.enabled, grid.blocked[0, 0]) == (True, True)


def test_a_grid_neither_pickles_nor_keeps_the_tables_of_its_readers():
    grid = Grid(np.zeros((50, 50)))
    size, table = len(pickle.dumps(grid)), move_table_of(grid)
    assert len(pickle.dumps(grid)) == size
    table = weakref.ref(table)
    gc.collect()
    assert table() is None


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("shape", ["square", "hexagonal", "staggered"])
def test_a_copied_path_is_equal_and_immutable(copier, shape):
    scene = Scene(3, shape=shape)
    free = np.argwhere(~scene.grid.blocked)[:, ::-1]
    path = NavigationSystem(scene.grid).find_path(free[0], free[-1], closest=True)
    waypoints, twin = path.waypoints, copier(path)
    assert (twin.outcome, twin.cost) == (path.outcome, path.cost)
    for array, expected in (twin.cells, path.cells), (twin.waypoints, waypoints):
        assert len(array) > 1
        assert np.array_equal(array, expected)
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copied_profile_is_equal(copier):
    profile = Profile(size=2, terrain={"water": 1}, elsewhere=math.inf)
    assert {copier(profile)} == {profile}


def test_a_profile_hashes_alike_in_another_process():
    profiles = [Profile(), Profile(size=2, terrain={"water": 1, "lava": math.inf}, elsewhere=3)]
    script = f"from math import inf; from navdemo import Profile; print(*map(hash, {profiles}))"
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)
    assert list(map(int, output.split())) == list(map(hash, profiles))
