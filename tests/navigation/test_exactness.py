"""Seeded property tests: whichever search serves a query, it agrees with Dijkstra."""

import math

import numpy as np
import pytest

import navdemo
from navdemo import Outcome
from navdemo.grid.access import geometry_of, move_table_of
from navdemo.navigation.queries import Nearest
from navdemo.search.searcher import Searcher
from navdemo.search.work import UNLIMITED, Meter
from tests.navigation.asking import ask_all, ask_one, wait_for
from tests.navigation.scenes import Scene


@pytest.mark.parametrize("seed", range(120))
def test_find_path_is_cheapest_across_edits(seed):
    scene = Scene(seed)
    navigation = navdemo.NavigationSystem(scene.grid)
    trips = [(scene.cell(), scene.cell()) for _ in range(5)]  # Asked again and again, to test the cache.
    for turn in range(10):
        if turn % 3 == seed % 4:
            navigation.prepare(profile=scene.profile)
        oracle = scene.oracle()
        for start, goal in [*trips, (scene.cell(), scene.cell()), (scene.cell(1), scene.cell(1))]:
            path = navigation.find_path(start, goal, profile=scene.profile)
            oracle.check(path, start, goal)
            assert navigation.reachable(start, goal, profile=scene.profile) == bool(path)
        for _ in range(scene.random.integers(1, 4)):
            scene.edit()


@pytest.mark.parametrize("seed", range(200, 240))
def test_requests_are_right_when_delivered_however_edits_and_pauses_fall(seed):
    scene = Scene(seed)
    navigation = navdemo.NavigationSystem(scene.grid, budget_ms=0.03)
    goals = [scene.cell() for _ in range(3)]
    trips = [(scene.cell(), goals[i % 3]) for i in range(40)]
    waiting = {navigation.request(*trip, profile=scene.profile): trip for trip in trips}
    oracle, checked = scene.oracle(), 0
    while waiting:
        if scene.random.random() < 0.08:
            scene.edit()
            oracle = scene.oracle()
        if scene.random.random() < 0.05:
            oracle.check(navigation.find_path(*trips[0], profile=scene.profile), *trips[0])
        navigation.update()
        for request in [request for request in waiting if request.done]:
            trip = waiting.pop(request)
            if not request.stale:
                oracle.check(request.path, *trip)
                checked += 1
    assert checked > 30


@pytest.mark.parametrize("seed", range(300, 340))
def test_fields_are_cheapest_across_edits(seed):
    scene = Scene(seed)
    navigation = navdemo.NavigationSystem(scene.grid, budget_ms=0.1)
    goal = scene.cell()
    for _ in range(4):
        starts, oracle = [scene.cell(1) for _ in range(40)], scene.oracle()
        for start, path in zip(starts, ask_all(navigation, starts, goal, profile=scene.profile), strict=True):
            oracle.check(path, start, goal)
        scene.edit()
        scene.edit()


@pytest.mark.parametrize("seed", range(400, 440))
def test_closest_ends_nearest_then_cheapest_then_first(seed):
    scene = Scene(seed)
    navigation = navdemo.NavigationSystem(scene.grid)
    trips = [(scene.cell(), scene.cell(3)) for _ in range(8)]
    for _ in range(4):
        oracle = scene.oracle()
        for start, goal in trips:
            if not oracle.is_open(start):
                continue
            costs, aim = oracle.costs_from(start), scene.grid.center_of(goal)
            _, cost, y, x = min(
                (round(math.dist(scene.grid.center_of((x, y)), aim), 7), float(f"{costs[y, x]:.10g}"), y, x)
                for y, x in np.argwhere(costs < math.inf).tolist()
            )
            path = navigation.find_path(start, goal, closest=True, profile=scene.profile)
            assert path.outcome is (Outcome.FOUND if (x, y) == goal else Outcome.PARTIAL)
            assert (tuple(path.cells[-1]), path.cost) == ((x, y), pytest.approx(cost))
            assert oracle.price(path.cells) == pytest.approx(cost)
        scene.edit()
        scene.edit()


@pytest.mark.parametrize("seed", range(500, 530))
def test_nearest_is_the_cheapest_of_its_goals(seed):
    scene = Scene(seed)
    navigation = navdemo.NavigationSystem(scene.grid)
    navigation.prepare(profile=scene.profile)
    goals, starts = [scene.cell(1) for _ in range(5)], [scene.cell() for _ in range(5)]
    query = Nearest(np.array([*map(geometry_of(scene.grid).node_of, goals)], np.int32).tobytes())
    for _ in range(5):
        oracle = scene.oracle()
        for start in starts:
            path = ask_one(navigation, start, query, profile=scene.profile)
            assert path.cost == pytest.approx(min(oracle.cost_between(start, goal) for goal in goals))
            if path:
                assert tuple(path.cells[-1]) in goals
                assert oracle.price(path.cells) == pytest.approx(path.cost)
        scene.edit()


@pytest.mark.parametrize("seed", range(600, 630))
def test_distance_map_matches_dijkstra(seed):
    scene = Scene(seed)
    navigation = navdemo.NavigationSystem(scene.grid)
    for max_cost in math.inf, 7.3, math.inf, 0:
        for _ in range(4):
            scene.edit()
        cells, oracle = [scene.cell(1) for _ in range(2)], scene.oracle()
        expected = oracle.costs_from(*cells)
        costs = navigation.distance_map(cells, max_cost=max_cost, profile=scene.profile)
        np.testing.assert_allclose(
            costs, np.where(expected <= max_cost + 1e-11, expected, math.inf), rtol=1e-9
        )
        oracle.check(wait_for(navigation, navigation.request(*cells, profile=scene.profile)), *cells)


@pytest.mark.parametrize("seed", range(700, 730))
def test_would_disconnect_foretells_what_blocking_does(seed):
    scene = Scene(seed)
    navigation = navdemo.NavigationSystem(scene.grid)
    for _ in range(6):
        scene.edit()
        cells, starts, goal = scene.cells() + scene.cells(), [scene.cell() for _ in range(3)], scene.cell()
        before = scene.oracle()
        foretold = navigation.would_disconnect(cells, starts, goal, profile=scene.profile)
        before.check(navigation.find_path(starts[0], goal, profile=scene.profile), starts[0], goal)
        tower = scene.grid.add_obstacle(cells)
        after = scene.oracle()
        tower.remove()
        assert foretold == any(
            before.cost_between(s, goal) < math.inf == after.cost_between(s, goal) for s in starts
        )


@pytest.mark.parametrize("seed", range(600, 640))
def test_plain_a_star_is_cheapest_with_no_table_but_the_moves(seed):
    scene = Scene(seed)
    geometry, table = geometry_of(scene.grid), move_table_of(scene.grid, scene.profile or navdemo.Profile())
    searcher = Searcher(geometry.node_count)
    for turn in range(8):
        oracle, start, goals = scene.oracle(), scene.cell(), [scene.cell() for _ in range(1 + turn % 3)]
        nodes, cost = searcher.find_plainly(
            table, geometry.nodes_of(np.array(goals)), geometry.node_of(start), Meter(UNLIMITED)
        )
        assert cost == pytest.approx(min(oracle.cost_between(start, goal) for goal in goals))
        if len(nodes):
            path = navdemo.Path(Outcome.FOUND, geometry.cells_of(nodes), cost, geometry, table.inset)
            oracle.check(path, start, tuple(path.cells[-1].tolist()))
        scene.edit()
