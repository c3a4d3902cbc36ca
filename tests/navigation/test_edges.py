"""Thin walls and ledges. Every third `Scene` has them too, so the other property tests cover them as well."""

import itertools
import math
import pickle

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome, Profile
from navdemo.grid.access import edges_of, geometry_of, move_table_of
from navdemo.navigation.system import pathfinder_of, query_context_of
from navdemo.poses import Pose, Shape, plan_drop
from navdemo.search.regions import Regions
from navdemo.search.work import Meter
from navdemo.textbook import explore
from tests.fences import Fences, draw_edges
from tests.navigation.scenes import RULES, SHAPES, Scene
from tests.search.test_tables import caught_up

CLIFF = """
    A . . .
    v v v -
    B . . .
"""


@pytest.mark.parametrize("diagonals", RULES)
def test_no_diagonal_passes_the_end_of_a_thin_wall(diagonals):
    grid, at, _ = draw_edges("A|B\n\n. .", diagonals=diagonals)
    assert NavigationSystem(grid).find_path(at["A"], at["B"]).cells.tolist() == [
        [0, 0],
        [0, 1],
        [1, 1],
        [1, 0],
    ]


def test_a_ledge_is_crossed_one_way_straight_or_diagonally():
    grid, at, _ = draw_edges(CLIFF)
    navigation = NavigationSystem(grid)
    assert navigation.find_path(at["A"], (1, 1)).cost == math.sqrt(2)
    assert navigation.find_path(at["B"], at["A"]).outcome is Outcome.UNREACHABLE
    assert navigation.find_path(at["B"], (2, 0), closest=True).cells.tolist()[-1] == [2, 1]
    assert navigation.distance_map(at["A"])[1, 0] == 1
    assert navigation.distance_map(at["B"])[0, 0] == math.inf


def test_two_ledges_are_a_thin_wall_and_half_of_that_can_be_opened():
    grid, a, b = Grid([[0, 0]]), (0, 0), (1, 0)
    navigation = NavigationSystem(grid)

    def ways():
        return (
            navigation.reachable(a, b),
            navigation.reachable(b, a),
            grid.line_of_sight((0.5, 0.5), (1.5, 0.5)),
        )

    grid.block_edge(a, b, both_ways=False)
    assert ways() == (False, True, True)
    grid.block_edge(b, a, both_ways=False)
    assert ways() == (False, False, False)
    grid.unblock_edge(a, b, both_ways=False)
    assert ways() == (True, False, True)
    grid.unblock_edge(a, b)
    assert ways() == (True, True, True)


@pytest.mark.parametrize(
    ("other", "complaint"),
    [((1, 1), "share a side"), ((0, 0), "share a side"), ((2, 0), "share a side"), ((0, -1), "off the")],
)
def test_an_edge_needs_two_cells_of_the_map_that_share_a_side(other, complaint):
    grid = Grid(np.zeros((3, 3)))
    for edit in grid.block_edge, grid.unblock_edge:
        with pytest.raises(ValueError, match=complaint):
            edit((0, 0), other)
    assert not len(edges_of(grid))


def test_a_wide_agent_stands_astride_a_ledge_but_not_a_thin_wall():
    grid, *_ = draw_edges(CLIFF)
    navigation = NavigationSystem(grid)
    outcomes = [navigation.find_path((0, 0), (x, 0), profile=Profile(size=2)).outcome for x in (1, 2)]
    assert outcomes == [Outcome.FOUND, Outcome.GOAL_BLOCKED]


def test_a_flyer_ignores_edges_whenever_they_were_made():
    grid, at, _ = draw_edges(CLIFF)
    navigation = NavigationSystem(grid)
    for _ in range(2):
        assert navigation.find_path(at["B"], (1, 0), profile=Profile(flies=True)).cost == math.sqrt(2)
        grid.block_edge((0, 1), (1, 1))


def test_a_ledge_leaves_the_landmarks_alone():
    navigation = NavigationSystem(Grid(np.zeros((40, 40))))
    navigation.prepare()
    landmarks = pathfinder_of(navigation).landmarks
    for edit in navigation.grid.block_edge, navigation.grid.unblock_edge:
        edit((5, 5), (5, 6), both_ways=False)
        landmarks.review()
        assert landmarks.distances.ready


def test_a_copy_has_edges_of_its_own():
    grid, at, _ = draw_edges(CLIFF)
    navigation = NavigationSystem(grid)
    twin = pickle.loads(pickle.dumps(navigation))
    twin.grid.unblock_edge(at["A"], at["B"])
    assert [each.reachable(at["B"], at["A"]) for each in (navigation, twin)] == [False, True]


@pytest.mark.parametrize("seed", range(1000, 1060))
def test_paths_and_distances_are_dijkstras_as_edges_come_and_go(seed):
    scene = Scene(seed, edges=True, largest=20)
    navigation, profile = NavigationSystem(scene.grid), scene.profile
    trips = [(scene.cell(), scene.cell()) for _ in range(6)]
    for turn in range(8):
        if turn == seed % 7:
            navigation.prepare(profile=profile)
        oracle = scene.oracle()
        for trip in trips:
            oracle.check(navigation.find_path(*trip, profile=profile), *trip)
        if scene.size == 1:
            oracle.check(explore(scene.grid, *trips[0]).path, *trips[0])
        distances = navigation.distance_map(origin := scene.cell(), profile=profile)
        np.testing.assert_allclose(distances, oracle.costs_from(origin), rtol=1e-9)
        for _ in range(6):
            scene.edit()


@pytest.mark.parametrize("seed", range(1100, 1140))
def test_regions_repaired_in_slices_say_what_dijkstra_reaches(seed):
    scene = Scene(seed, edges=True, largest=16)
    regions, geometry = Regions(move_table_of(scene.grid, scene.profile)), geometry_of(scene.grid)
    for _ in range(6):
        for _ in range(12):
            scene.edit()
            regions.catch_up(Meter(int(scene.random.choice([1, 15_000, 10**9]))))
        of_cell, oracle = geometry.as_map(caught_up(regions).regions_of(slice(None))), scene.oracle()
        for x, y in filter(oracle.is_open, (scene.cell() for _ in range(8))):
            reached = np.isin(of_cell, list(regions.reach_of(int(of_cell[y, x]))))
            assert np.array_equal(reached, oracle.costs_from((x, y)) < math.inf)


@pytest.mark.parametrize("shape", sorted(set(SHAPES)))
@pytest.mark.parametrize("seed", range(4))
def test_sight_is_stopped_by_just_the_thin_walls_that_it_crosses(seed, shape):
    scene = Scene(seed, shape=shape, edges=True, largest=14)
    grid, answers = scene.grid, set()
    grid.unblock(list(itertools.product(range(scene.width), range(scene.height))))
    for _ in range(15):
        scene.edit_edges()
        fences = Fences(grid, scene.barred, hexagonal=shape == "hexagonal")
        for cells in scene.random.integers((1, 1), (scene.width - 1, scene.height - 1), (15, 2, 2)):
            start, end = (grid.center_of(cell) + scene.random.uniform(-0.45, 0.45, 2) for cell in cells)
            answers.add(is_seen := grid.line_of_sight(start, end))
            assert is_seen != (fences.crossed(start, end) & fences.is_thin).any()
    assert answers == {True, False}


def test_a_point_on_a_thin_wall_sees_into_its_own_cell_only():
    grid, *_ = draw_edges(".|.")
    assert grid.cell_at((1.0, 0.5)) == (1, 0)
    assert [grid.line_of_sight((1.0, 0.5), (x, 0.5)) for x in (0.5, 1.5)] == [False, True]


DOMINO = Shape([[(0, 0), (1, 0)], [(0, 0), (0, 1)]])


@pytest.mark.parametrize(
    ("floor", "can_fall"),
    [("- - -", False), ("^ ^ ^", False), ("v v v", True), ("- - +", True), ("- + -", True)],
)
def test_a_falling_piece_passes_only_the_edges_that_let_it(floor, can_fall):
    grid, *_ = draw_edges(f". . .\n\n. . .\n{floor}\n. . .\n\n. . .")
    column = floor.find("+") // 2 if "+" in floor else 0
    assert bool(plan_drop(grid, DOMINO, Pose(0, 0, 0), Pose(column, 2, 1))) == can_fall


def test_a_piece_neither_lies_across_a_thin_wall_nor_turns_through_one():
    grid, *_ = draw_edges(". .\n\n.|.")
    assert not plan_drop(grid, DOMINO, Pose(0, 0, 0), Pose(0, 1, 0))
    assert not plan_drop(grid, DOMINO, Pose(0, 0, 0), Pose(0, 0, 1))
    grid.unblock_edge((0, 1), (1, 1))
    assert plan_drop(grid, DOMINO, Pose(0, 0, 0), Pose(0, 0, 1)).cost == 15


def test_searches_from_either_end_respect_ledges():
    directions = set()
    for seed in range(2000, 2030):
        scene = Scene(seed, edges=True, largest=20)
        navigation, oracle = NavigationSystem(scene.grid, cache_size=0), scene.oracle()
        navigation.prepare(profile=scene.profile)
        for start, goal in [(scene.cell(), scene.cell()) for _ in range(10)]:
            for trip in (start, goal), (goal, start):
                oracle.check(navigation.find_path(*trip, profile=scene.profile), *trip)
                directions.add(query_context_of(navigation).searcher.state.progress["is_forward"].item())
    assert directions == {False, True}
