"""What games expect of `find_path` and its kin."""

import math

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome, Profile
from tests.oracles import Oracle
from tests.support import draw, shared


def cells(path):
    return [tuple(cell) for cell in path.cells.tolist()]


@pytest.mark.parametrize(
    ("diagonals", "outcome"),
    [("both_free", Outcome.UNREACHABLE), ("one_free", Outcome.UNREACHABLE), ("always", Outcome.FOUND)],
)
def test_no_path_squeezes_between_walls_that_touch_at_a_corner(diagonals, outcome):
    grid, at = draw("S# #G", diagonals=diagonals)
    assert NavigationSystem(grid).find_path(at["S"], at["G"]).outcome is outcome


def test_a_gap_200_cells_away_is_found_and_without_it_nothing_is_searched():
    grid, at = draw("S#G " + ".#. " * 199 + "...")
    navigation = NavigationSystem(grid)
    assert navigation.find_path(at["S"], at["G"]).cost == 402
    grid.block((1, 200))
    assert navigation.find_path(at["S"], at["G"]).outcome is Outcome.UNREACHABLE
    assert navigation.stats.searches == 1


def test_a_goal_on_a_wall_is_blocked_and_closest_breaks_ties_by_cost():
    grid, at = draw("""
        ..a..
        .###.
        ..b..
        ....S
    """)
    navigation = NavigationSystem(grid)
    assert navigation.find_path(at["S"], (2, 1)).outcome is Outcome.GOAL_BLOCKED
    path = navigation.find_path(at["S"], (2, 1), closest=True)
    assert (path.outcome, cells(path)[-1]) == (Outcome.PARTIAL, at["b"])


@pytest.mark.parametrize(("goal", "end"), [((-3, 1), (0, 1)), ((1, 10**30), (1, 2)), ((9, -9), (2, 0))])
def test_a_goal_off_the_map_is_an_outcome_and_closest_goes_to_the_edge(goal, end):
    navigation = NavigationSystem(Grid(np.zeros((3, 3))))
    assert navigation.find_path((1, 1), goal).outcome is Outcome.OFF_MAP
    assert navigation.find_path(goal, (1, 1), closest=True).outcome is Outcome.OFF_MAP
    path = navigation.find_path((1, 1), goal, closest=True)
    assert path.outcome is Outcome.PARTIAL
    assert cells(path)[-1][1] == end[1]
    assert abs(goal[1]) > 1e9 or cells(path)[-1] == end


def test_a_road_painted_in_play_three_rows_off_the_line_is_taken():
    grid = Grid(np.zeros((9, 40)))
    navigation = NavigationSystem(grid)
    navigation.prepare()
    assert navigation.find_path((0, 4), (39, 4)).cost == 39
    grid.set_cost([(x, 7) for x in range(40)], 0.25)
    path = navigation.find_path((0, 4), (39, 4))
    Oracle.of(grid).check(path, (0, 4), (39, 4))
    assert (20, 7) in cells(path)


@pytest.mark.parametrize("swamp", [(x, y) for x in (1, 4, 7) for y in (1, 3, 4)])
def test_one_swamp_cell_on_a_uniform_map_leaves_paths_cheapest(swamp):
    grid = Grid(np.zeros((7, 10)))
    navigation = NavigationSystem(grid)
    navigation.prepare()
    grid.set_cost(swamp, 9)
    oracle = Oracle.of(grid)
    for goal in np.ndindex(10, 7):
        oracle.check(navigation.find_path((0, 0), goal), (0, 0), goal)


@pytest.mark.parametrize("diagonals", ["both_free", "never"])
def test_runs_longer_than_a_table_entry_follow_edits(diagonals):
    grid = Grid(np.zeros((4, 400)), diagonals=diagonals)
    navigation = NavigationSystem(grid, cache_size=0)
    for x in 390, 130, 127, 128, 254, 3:
        grid.block((x, x % 3))
        oracle = Oracle.of(grid, diagonals=diagonals)
        for trip in ((0, 0), (399, 1)), ((399, 2), (1, 2)), ((126, 3), (255, 0)):
            oracle.check(navigation.find_path(*trip), *trip)


def test_a_teleporter_two_cells_behind_is_used():
    grid, at = draw("a.S" + "." * 60 + "Gb")
    navigation = NavigationSystem(grid)
    navigation.prepare()
    grid.add_link(at["a"], at["b"], cost=1)
    path = navigation.find_path(at["S"], at["G"])
    assert (cells(path), path.cost) == ([at["S"], (1, 0), at["a"], at["b"], at["G"]], 4)


def test_a_one_way_link_makes_reachability_one_way():
    grid, at = draw("a#b#c")
    grid.add_link(at["a"], at["b"], cost=2, both_ways=False)
    grid.add_link(at["b"], at["c"], cost=3, both_ways=False)
    navigation = NavigationSystem(grid)
    assert (navigation.reachable(at["a"], at["c"]), navigation.reachable(at["c"], at["a"])) == (True, False)
    assert navigation.distance_map(at["b"]).tolist() == [[math.inf, math.inf, 0, math.inf, 3]]


def test_many_teleporters_leave_paths_cheapest():
    grid, random = Grid(np.zeros((30, 30))), np.random.default_rng(0)
    ends = [divmod(int(index), 30) for index in random.choice(900, 80, replace=False)]
    links = [(source, target, 2.0) for source, target in zip(ends[::2], ends[1::2], strict=True)]
    for source, target, cost in links:
        grid.add_link(source, target, cost=cost, both_ways=False)
    navigation, oracle = NavigationSystem(grid), Oracle.of(grid, links=links)
    for start, goal in random.integers(30, size=(40, 2, 2)).tolist():
        oracle.check(navigation.find_path(start, goal), start, goal)


def test_a_wide_agent_takes_the_far_door_even_after_a_small_one_filled_the_cache():
    grid, at = draw("""
        S.#G.
        ..n..
        ..#..
        ..f..
        .....
    """)
    navigation = NavigationSystem(grid)
    assert at["n"] in cells(navigation.find_path(at["S"], at["G"]))
    assert at["f"] in cells(navigation.find_path(at["S"], at["G"], profile=Profile(size=2)))


def test_a_boat_a_knight_and_a_ghost_take_three_routes():
    grid, at = draw("""
        #####
        S###G
        .###.
        .....
    """)
    grid.set_terrain([(x, 0) for x in range(5)] + [at["S"], at["G"]], "water")
    grid.set_terrain([(1, 1), (2, 1), (3, 1)], "wall")
    navigation = NavigationSystem(grid)
    profiles = Profile(terrain={"water": 1}, elsewhere=math.inf), None, Profile(terrain={"wall": 1})
    middles = [dict(cells(navigation.find_path(at["S"], at["G"], profile=kind)))[2] for kind in profiles]
    assert middles == [0, 3, 1]


def test_changing_the_source_list_or_a_returned_path_changes_nothing():
    rows = [[0, 0, 0]]
    navigation = NavigationSystem(Grid(rows))
    rows[0][1] = 1
    path = navigation.find_path((0, 0), (2, 0))
    for array in path.cells, path.waypoints:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 9
    assert cells(navigation.find_path((0, 0), (2, 0))) == [(0, 0), (1, 0), (2, 0)]


def test_waypoints_are_the_world_points_of_ends_turns_and_links():
    grid, at = draw("S..a#b.G", tile_size=10)
    grid.add_link(at["a"], at["b"], cost=1)
    assert NavigationSystem(grid).find_path(at["S"], at["G"]).waypoints[:, 0].tolist() == [5, 35, 55, 75]


def test_being_there_already_is_a_path_of_one_cell():
    path = NavigationSystem(Grid([[0]])).find_path((0, 0), (0, 0))
    assert (path.outcome, cells(path), path.cost) == (Outcome.FOUND, [(0, 0)], 0)


def test_a_fully_blocked_map_answers_everything():
    navigation = NavigationSystem(Grid(np.ones((3, 3))))
    navigation.prepare()
    assert navigation.find_path((0, 0), (1, 1), closest=True).outcome is Outcome.START_BLOCKED
    assert np.isinf(navigation.distance_map([(0, 0)])).all()
    assert not navigation.would_disconnect([], [], (0, 0))


@pytest.mark.parametrize("extreme", [1e-15, 1e15])
def test_extreme_costs_leave_paths_cheapest(extreme):
    random = np.random.default_rng(1)
    grid = Grid(random.random((30, 30)) < 0.1, costs=random.choice([extreme, 1, 2], (30, 30)))
    navigation, oracle = NavigationSystem(grid), Oracle.of(grid)
    navigation.prepare()
    for start, goal in random.integers(30, size=(40, 2, 2)).tolist():
        oracle.check(navigation.find_path(start, goal), start, goal)


def test_a_tower_that_would_seal_a_creep_in_is_foretold():
    grid, at = draw("""
        S.a.G
        .###.
        ..b..
        #c###
        #C###
    """)
    navigation = NavigationSystem(grid)
    assert not navigation.would_disconnect([at["a"]], [at["S"], at["C"]], at["G"])
    assert navigation.would_disconnect([at["a"], at["b"]], [at["S"]], at["G"])
    assert navigation.would_disconnect(at["c"], [at["S"], at["C"]], at["G"])
    assert navigation.reachable(at["C"], at["G"])


@pytest.mark.parametrize("name", ["arena", "den520d", "brc202d", "maze512-8-0", "random512-20-0"])
def test_moving_ai_scenarios_have_their_published_lengths(name):
    rows = shared(f"movingai/{name}.map").read_text().splitlines()[4:]
    scenarios = np.loadtxt(shared(f"movingai/{name}.map.scen"), skiprows=1, usecols=range(4, 9))
    sample = scenarios[:: len(scenarios) // 100]
    navigation = NavigationSystem(Grid([[mark not in ".GS" for mark in row] for row in rows]), cache_size=0)
    for _ in "before preparing", "after":
        costs = [navigation.find_path(*trip).cost for trip in sample[:, :4].astype(int).reshape(-1, 2, 2)]
        assert costs == pytest.approx(sample[:, 4], rel=1e-5)
        navigation.prepare()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda n: NavigationSystem([[0]]), TypeError, "grid"),
        (lambda n: NavigationSystem(n.grid, budget_ms=0), ValueError, "budget_ms"),
        (lambda n: NavigationSystem(n.grid, budget_ms=math.nan), ValueError, "budget_ms"),
        (lambda n: NavigationSystem(n.grid, max_queries=0), ValueError, "max_queries"),
        (lambda n: NavigationSystem(n.grid, cache_size=-1), ValueError, "cache_size"),
        (lambda n: NavigationSystem(n.grid, memory_mb="a lot"), TypeError, "memory_mb"),
        (lambda n: n.find_path((0.5, 0), (1, 1)), TypeError, "start_cell"),
        (lambda n: n.find_path((0, 0), (1, 1, 1)), ValueError, "goal_cell"),
        (lambda n: n.find_path((0, 0), (1, 1), closest="yes"), TypeError, "closest"),
        (lambda n: n.request((0, 0), (1, 1), profile=2), TypeError, "profile"),
        (lambda n: n.request((0, 0), (1, 1), priority=0.5), TypeError, "priority"),
        (lambda n: n.request((0, 0), None), TypeError, "goal_cell"),
        (lambda n: n.distance_map((0, 0), max_cost=math.nan), ValueError, "max_cost"),
        (lambda n: n.distance_map((0, 0), max_cost=-1), ValueError, "max_cost"),
        (lambda n: n.would_disconnect(np.zeros((2, 3), int), [], (0, 0)), ValueError, "cells"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, error, words):
    navigation = NavigationSystem(Grid(np.zeros((2, 2))))
    with pytest.raises(error, match=words):
        call(navigation)
    assert (navigation.stats.pending, navigation.stats.searches) == (0, 0)
