"""The tables that searches read: repaired or new they are the same, and they save the work they should."""

import math

import numpy as np
import pytest
from scipy import ndimage

from navdemo import Grid, NavigationSystem
from navdemo.grid.access import geometry_of, move_table_of
from navdemo.navigation.system import pathfinder_of, query_context_of
from navdemo.search import searcher
from navdemo.search.astar import GENERATION, LAST_GENERATION
from navdemo.search.jump_table import JumpTable
from navdemo.search.regions import Regions
from navdemo.search.work import Meter
from tests.navigation.scenes import Scene
from tests.oracles import Oracle


def caught_up(derived, allowance=10**9):
    while derived.version < derived.table.version:
        derived.catch_up(Meter(allowance))
    return derived


def work_of(navigation, action):
    before = query_context_of(navigation).meter.left
    action()
    return before - query_context_of(navigation).meter.left


def rooms(side):
    y, x = np.indices((side, side))
    return ((x % 16 == 0) & (y % 8 != 4)) | ((y % 16 == 0) & (x % 8 != 4))


@pytest.mark.parametrize("seed", range(40))
def test_a_jump_table_repaired_in_slices_equals_a_new_one(seed):
    scene = Scene(seed, largest=60)
    table = move_table_of(scene.grid, scene.profile)
    repaired = JumpTable(table)
    for _ in range(40):
        scene.edit()
        repaired.catch_up(Meter(int(scene.random.choice([1, 30_000, 10**9]))))
    repaired, new = caught_up(repaired).jumps, caught_up(JumpTable(table)).jumps
    assert np.array_equal(repaired.nodes, new.nodes)
    assert np.array_equal(repaired.scan_through, new.scan_through)


@pytest.mark.parametrize("seed", range(20))
def test_regions_repaired_in_slices_are_scipys_components(seed):
    random, diagonals = np.random.default_rng(seed), ("both_free", "always")[seed % 2]
    grid = Grid(random.random((30, 30)) < (0.4, 0.55)[seed % 2], diagonals=diagonals)
    regions = Regions(move_table_of(grid))
    for _ in range(30):
        for _ in range(4):
            (grid.block, grid.unblock)[random.integers(2)](random.integers(30, size=(3, 2)))
            regions.catch_up(Meter(9_000))
        ours = geometry_of(grid).as_map(caught_up(regions, 500).regions_of(slice(None)))
        theirs, _ = ndimage.label(~grid.blocked, np.ones((3, 3)) if diagonals == "always" else None)
        assert len(np.unique(ours)) == len(np.unique(theirs)) == len(np.unique(ours * 10_000 + theirs))


def test_a_door_that_splits_a_region_for_ever_never_runs_out_of_labels():
    navigation = NavigationSystem(Grid([[0, 0, 0]]))
    door = navigation.grid.add_obstacle((1, 0))
    for _ in range(400):
        door.enabled = not door.enabled
        assert navigation.reachable((0, 0), (2, 0)) != door.enabled


def test_a_door_with_a_short_way_round_costs_the_same_on_any_size_of_map():
    def toggling(side):
        navigation = NavigationSystem(Grid(rooms(side)))
        navigation.grid.add_obstacle([(128, 132)])
        return work_of(navigation, lambda: navigation.reachable((1, 1), (2, 2)))

    assert 0 < toggling(256) == toggling(1024) < 100_000


@pytest.mark.parametrize("seed", range(20))
def test_landmark_bounds_never_exceed_true_costs(seed):
    scene = Scene(seed)
    for _ in range(6):
        scene.edit()
    navigation = NavigationSystem(scene.grid)
    navigation.prepare(profile=scene.profile)
    landmarks, geometry = (
        pathfinder_of(navigation, scene.profile).landmarks.distances,
        geometry_of(scene.grid),
    )
    if landmarks.ready:
        distances = (
            landmarks.values[: geometry.node_count * landmarks.pitch].reshape(-1, landmarks.pitch).astype(int)
        )
        gaps = abs(distances - distances[geometry.node_of(start := scene.cell())]).max(axis=1)
        assert (geometry.as_map((gaps - 1) * landmarks.unit) <= scene.oracle().costs_from(start)).all()
    else:
        assert np.isinf(scene.oracle().cost).all()


def test_landmarks_help_on_every_island_outlive_doors_and_are_repaired_after_digging():
    blocked = rooms(129)
    blocked[:, 64] = True
    navigation = NavigationSystem(
        Grid(blocked, costs=np.random.default_rng(0).uniform(1, 3, (129, 129))), cache_size=0
    )

    def works():
        navigation.reachable((1, 1), (1, 1))
        trips = ((1, 1), (60, 120)), ((70, 1), (120, 120))
        return np.array(
            [work_of(navigation, lambda trip=trip: navigation.find_path(*trip)) for trip in trips]
        )

    unaided = works()
    navigation.prepare()
    assert (works() < unaided / 4).all()
    navigation.grid.add_obstacle((16, 4)).remove()
    assert (works() < unaided / 4).all()
    navigation.grid.unblock((16, 5))
    for _ in range(100):  # Searches pay for the repair, a little each.
        assert (works() < 2 * unaided).all()
    assert (works() < unaided / 4).all()


def test_one_swamp_leaves_a_map_near_uniform_speed():
    def work(costs):
        navigation = NavigationSystem(Grid(rooms(200), costs=costs))
        assert navigation.reachable((1, 1), (190, 150))  # That builds the tables.
        return work_of(navigation, lambda: navigation.find_path((1, 1), (190, 150)))

    swamp = np.ones((200, 200))
    swamp[70:90, 90:110] = 3
    weighted = np.random.default_rng(0).uniform(1, 1.1, (200, 200))
    assert work(swamp) < 1.5 * work(None) < work(weighted) / 4


def test_one_cheap_cell_slows_searches_little():
    navigation = NavigationSystem(Grid(rooms(200)), cache_size=0, memory_mb=0)
    works = []
    for cost in 1, 0.1:
        navigation.grid.set_cost((5, 190), cost)
        navigation.reachable((1, 1), (1, 1))
        works.append(work_of(navigation, lambda: navigation.find_path((1, 1), (190, 50))))
    assert works[1] < 1.5 * works[0]


def test_painting_one_area_again_and_again_costs_one_repair():
    def repair_after(times):
        navigation = NavigationSystem(Grid(rooms(256)))
        for turn in range(times):
            navigation.grid.set_cost(np.argwhere(np.ones((50, 50))) + 100, 2 + turn)
        return work_of(navigation, lambda: navigation.reachable((1, 1), (2, 2)))

    assert repair_after(50) < 1.2 * repair_after(1) < 1_000_000


@pytest.mark.parametrize("costs", [None, np.random.default_rng(0).uniform(1, 3, (64, 64))])
def test_a_flood_that_a_new_wall_has_made_stale_still_reaches_every_node(costs):
    grid = Grid(np.zeros((64, 64)), costs=costs)
    jumps, geometry = caught_up(JumpTable(move_table_of(grid))).jumps, geometry_of(grid)
    flood = searcher.Searcher(geometry.node_count)
    flood.begin_flood(jumps, geometry.nodes_of(np.array([(1, 1)])), Meter())
    grid.block([(10, 10), (20, 1), (5, 30)])
    flood.flood(jumps, math.inf, Meter())
    assert np.isfinite(geometry.as_map(flood.costs())).all()


def test_stamps_survive_wrapping_round():
    grid = Grid(rooms(40))
    navigation, oracle = NavigationSystem(grid, cache_size=0), Oracle.of(grid)
    worker = query_context_of(navigation).searcher
    worker.state.progress["generation"] = LAST_GENERATION - 2 * GENERATION
    for x in range(1, 6):
        oracle.check(navigation.find_path((x, 1), (39, 39 - x)), (x, 1), (39, 39 - x))
    assert worker.state.progress["generation"] == 3 * GENERATION


def test_an_open_list_grows_and_overflows_without_losing_anything():
    random = np.random.default_rng(0)
    grid = Grid(np.zeros((110, 110)), costs=10 ** random.uniform(-3, 3, (110, 110)))
    origins = [tuple(cell) for cell in random.integers(110, size=(5000, 2)).tolist()]
    navigation = NavigationSystem(grid)
    costs = navigation.distance_map(origins, max_cost=math.inf)
    np.testing.assert_allclose(costs, Oracle.of(grid).costs_from(*origins), rtol=1e-9)
    assert len(query_context_of(navigation).searcher.state.open_list.entries) > 4096
