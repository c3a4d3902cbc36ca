"""Landmarks on a map that gets cheaper: their bounds stay true, and they go on saving work."""

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem
from navdemo.grid.access import geometry_of
from navdemo.navigation.system import path_queue_of, pathfinder_of
from tests.navigation.asking import wait_for
from tests.navigation.memory import array_bytes
from tests.navigation.scenes import Scene
from tests.oracles import Oracle
from tests.search.test_tables import rooms, work_of


def bounds_from(navigation, cell, profile=None):
    """The [y, x] bounds on the cost from `cell`."""
    landmarks, geometry = pathfinder_of(navigation, profile).landmarks, geometry_of(navigation.grid)
    landmarks.review()
    values, pitch, ready, unit = landmarks.distances
    rows = values[: geometry.node_count * pitch].reshape(geometry.node_count, pitch)[:, :ready].astype(int)
    return geometry.as_map((abs(rows - rows[geometry.node_of(cell)]).max(axis=1, initial=0) - 1) * unit)


@pytest.mark.parametrize("seed", range(60))
def test_bounds_and_paths_stay_true_however_edits_and_pauses_fall(seed):
    scene = Scene(seed)
    options = {"budget_ms": (0.001, 0.05, 2)[seed % 3], "memory_mb": (256, 0.02)[seed % 7 == 0]}
    navigation = NavigationSystem(scene.grid, cache_size=0, **options)
    navigation.prepare(profile=scene.profile)
    for turn in range(14):
        scene.edit()
        for _ in range(scene.random.integers(6)):
            navigation.update()
        if turn % 5 == 4:
            navigation.prepare()
        oracle, trip = scene.oracle(), (scene.cell(), scene.cell())
        assert (bounds_from(navigation, trip[0], scene.profile) <= oracle.costs_from(trip[0])).all()
        oracle.check(navigation.find_path(*trip, profile=scene.profile), *trip)
        oracle.check(
            wait_for(navigation, navigation.request(*trip[::-1], profile=scene.profile)), *trip[::-1]
        )


def test_more_edits_than_the_journal_keeps_apart_are_repaired_too():
    navigation = NavigationSystem(Grid(rooms(40)))
    navigation.prepare()
    navigation.grid.unblock([(16, y) for y in range(40)])
    for turn in range(1100):
        navigation.grid.set_cost((1, 1), 2 + turn % 2)
    navigation.prepare()
    bounds, costs = bounds_from(navigation, (15, 1)), Oracle.of(navigation.grid).costs_from((15, 1))
    assert (bounds <= costs).all()
    assert bounds[39, 39] > 0.9 * costs[39, 39]


@pytest.mark.parametrize("is_prepared", [True, False])
@pytest.mark.parametrize("costs", [[1, 2, 3, 6], [1, 1.37, 2.9, 5.01]])
def test_with_a_wall_dug_out_in_every_frame_landmarks_go_on_saving_work(costs, is_prepared):
    random, blocked = np.random.default_rng(0), rooms(129)
    grid = Grid(blocked, costs=random.choice(costs, blocked.shape))
    navigation, unaided = (NavigationSystem(grid, cache_size=0, memory_mb=room) for room in (256, 0))
    if is_prepared:
        navigation.prepare()
    for cell in random.permutation(np.argwhere(blocked))[:150]:
        grid.unblock(cell[::-1])
        navigation.update()
        assert path_queue_of(navigation).spent <= 1.05 * path_queue_of(navigation).frame_budget
    unaided.prepare()
    works = [
        work_of(each, lambda each=each: each.find_path((1, 1), (120, 110))) for each in (navigation, unaided)
    ]
    assert works[0] < works[1] / 4


def test_a_tunnel_into_a_pocket_leaves_the_bounds_as_tight_as_they_were():
    blocked = rooms(65)
    blocked[30:35, 38:43], blocked[32, 40] = True, False
    navigation = NavigationSystem(Grid(blocked))
    navigation.prepare()
    before = bounds_from(navigation, (1, 1))
    navigation.grid.unblock([(41, 32), (42, 32)])
    navigation.prepare()
    assert bounds_from(navigation, (1, 1))[63, 63] > 0.98 * before[63, 63] > 0


def test_a_danger_map_that_moves_in_every_frame_never_takes_the_landmarks_away():
    navigation = NavigationSystem(Grid(rooms(129)))
    navigation.prepare()
    square, landmarks = np.argwhere(np.ones((30, 30))), pathfinder_of(navigation).landmarks
    readies = []
    for frame in range(60):
        navigation.grid.set_cost(square + frame, 1)
        navigation.grid.set_cost(square + frame + 1, 5)
        navigation.update()
        assert path_queue_of(navigation).spent <= 1.05 * path_queue_of(navigation).frame_budget
        readies.append(landmarks.distances.ready)
    assert readies[10:] == [32] * 50


def test_bounds_that_building_left_slack_are_measured_again_and_the_workspace_is_freed():
    navigation = NavigationSystem(Grid(np.zeros((60, 60))))
    navigation.prepare()
    held = array_bytes(navigation)
    navigation.grid.block([(x, y) for x in range(29, 32) for y in range(55)])
    assert bounds_from(navigation, (28, 0))[0, 32] < 5
    for _ in range(150):
        navigation.update()
    assert bounds_from(navigation, (28, 0))[0, 32] > 100
    assert array_bytes(navigation) < 1.05 * held
