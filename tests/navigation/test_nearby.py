"""Flights and strolls, against Dijkstra on the same walls with all costs 1."""

import math

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome
from navdemo.grid.access import geometry_of
from navdemo.navigation.system import path_queue_of
from navdemo.search.nearby import NearbyRequest
from tests.navigation.asking import collect, drain, moving_ai
from tests.navigation.scenes import Scene
from tests.support import draw


def submit(navigation, starts, places, distance, *, flees, profile=None):
    geometry, requests = geometry_of(navigation.grid), np.zeros(len(starts), NearbyRequest.dtype)
    requests["key"] = requests["seed"] = range(len(starts))
    requests["start"] = geometry.nodes_of(np.array(starts))
    requests["place"] = geometry.nodes_of(np.broadcast_to(places, (len(starts), 2)))
    requests["distance"], requests["flees"] = distance, flees
    path_queue_of(navigation).submit_nearby(requests, profile)


def ask(navigation, starts, places, distance, **options):
    submit(navigation, starts, places, distance, **options)
    return [path for _, path in sorted(drain(navigation).items())]


def with_lava(text):
    """A system for a drawing in which 9 is lava, and the cells of its letters."""
    grid, at = draw(text.replace("~", "9"))
    grid.set_cost(np.argwhere(np.array([list(row) for row in text.split()]) == "~")[:, ::-1], 500)
    return NavigationSystem(grid), at


def touches_lava(navigation, path):
    return any(navigation.grid.costs[y, x] == 500 for x, y in path.cells.tolist())


def level_scene(seed):
    scene = Scene(seed)
    scene.grid.set_cost([(x, y) for x in range(scene.width) for y in range(scene.height)], 1)
    return scene, scene.oracle()


@pytest.mark.parametrize("seed", range(40))
def test_a_flight_gives_the_threat_a_berth_and_ends_soon_after_it_is_safe_or_else_is_cornered(seed):
    scene, oracle = level_scene(seed)
    cells = [cell for cell in (scene.cell() for _ in range(40)) if oracle.is_open(cell)]
    navigation = NavigationSystem(scene.grid, budget_ms=(None, 0.02)[seed % 2])
    for threat, distance in zip(cells, (3, 6.5, 12, 1e9), strict=False):
        safeties = oracle.costs_from(threat)
        paths = ask(navigation, cells, threat, distance, flees=True, profile=scene.profile)
        for start, path in zip(cells, paths, strict=True):
            along = safeties[path.cells[:, 1], path.cells[:, 0]]
            assert (tuple(path.cells[0]), oracle.price(path.cells)) == (start, pytest.approx(path.cost))
            assert (path.outcome is Outcome.FOUND) == (along[-1] >= min(distance, 1e8) - 1e-9)
            assert along.min() >= along[0] / 2 - 0.01
            assert (along[:-1] < 1.1 * distance + 0.01).all()
            if path.outcome is Outcome.PARTIAL:  # No walk that only gains on the threat would end further.
                gains = np.isclose(safeties, along[0] + oracle.costs_from(start)) & (safeties < math.inf)
                assert along[-1] >= safeties[gains].max() - 0.01


@pytest.mark.parametrize("seed", range(40))
def test_a_stroll_is_a_walk_within_the_disc(seed):
    scene = Scene(seed, shape="square")
    oracle, homes = scene.oracle(), [scene.cell() for _ in range(30)]
    paths = ask(NavigationSystem(scene.grid), homes, homes, 4.5, flees=False, profile=scene.profile)
    for home, path in zip(homes, paths, strict=True):
        assert bool(path) == oracle.is_open(home)
        if path:
            assert (tuple(path.cells[0]), oracle.price(path.cells)) == (home, pytest.approx(path.cost))
            assert np.hypot(*(path.cells - home).T).max() <= 4.5


def test_a_group_flees_straight_away_and_not_only_along_diagonals():
    offsets = np.array([(x, y) for x in range(-4, 5) for y in range(-4, 5) if x or y])
    paths = ask(NavigationSystem(Grid(np.zeros((101, 101)))), offsets + 50, (50, 50), 30, flees=True)
    turns = [
        np.angle(complex(*path.cells[-1] - 50) / complex(*offset))
        for offset, path in zip(offsets, paths, strict=True)
    ]
    assert np.abs(turns).max() < 0.1


def test_all_in_a_corner_flee_along_its_walls():
    starts = [(x, y) for x in range(21, 24) for y in range(3)]
    for path in ask(NavigationSystem(Grid(np.zeros((24, 24)))), starts, (19, 4), 9, flees=True):
        assert path.outcome is Outcome.FOUND
        assert np.hypot(*(path.cells - (19, 4)).T).min() >= 2


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("....~.......... " * 7 + "..TS~.......... " + "....~.......... " * 7, Outcome.FOUND),
        ("T.S.~..........", Outcome.PARTIAL),
        ("T.S..~~~~~~~~~~", Outcome.PARTIAL),
    ],
    ids=["round", "not across", "not into"],
)
def test_a_flight_keeps_off_lava(text, outcome):
    navigation, at = with_lava(text)
    (path,) = ask(navigation, [at["S"]], at["T"], 6, flees=True)
    assert (path.outcome, touches_lava(navigation, path)) == (outcome, False)


def test_a_flight_crosses_a_swamp_if_it_must_and_stops_beyond_it():
    grid, at = draw("T.S.99999G......")
    (path,) = ask(NavigationSystem(grid), [at["S"]], at["T"], 6, flees=True)
    assert (path.outcome, tuple(path.cells[-1])) == (Outcome.FOUND, at["G"])


@pytest.mark.parametrize("flees", [False, True])
def test_those_who_stand_in_lava_leave_it(flees):
    navigation, _ = with_lava("............ " * 3 + "~~~~~~~~~~~~ " * 5 + "............ " * 3)
    starts = [(x, 5) for x in range(3, 9)]
    for path in ask(navigation, starts, (5, 5), 5, flees=flees):
        assert not 3 <= path.cells[-1, 1] < 8


def test_a_stroll_neither_ends_on_lava_nor_crosses_it():
    navigation, _ = with_lava("............ " * 5 + "~~~~~~~~~~~~ " + "............ " * 5)
    paths = ask(navigation, [(6, 3)] * 200, (6, 3), 5, flees=False)
    assert not any(touches_lava(navigation, path) for path in paths)
    assert len({tuple(path.cells[-1]) for path in paths}) > 35


def test_a_paused_flight_stops_when_withdrawn_and_sees_an_edit():
    navigation = NavigationSystem(Grid(np.zeros((1, 900))), budget_ms=0.05)
    submit(navigation, [(1, 0), (2, 0), (3, 0)], (0, 0), 1e9, flees=True)
    navigation.update()
    path_queue_of(navigation).withdraw(np.array([0], np.int32))
    for _ in range(3):
        navigation.update()
    navigation.grid.block((100, 0))
    ends = {key: (path.cells[0, 0], path.cells[-1, 0]) for key, path in drain(navigation).items()}
    assert ends == {1: (2, 99), 2: (3, 99)}


@pytest.mark.parametrize("name", ["Aftershock", "16room_000", "random512-20-0"])
@pytest.mark.parametrize(("count", "distance", "flees"), [(1000, 30, True), (5000, 10, False)])
def test_flights_and_strolls_on_moving_ai_maps_take_22_updates_at_most(name, count, distance, flees):
    navigation, free = moving_ai(name)
    starts, paths = np.random.default_rng(0).choice(free, count), {}
    submit(navigation, starts, np.maximum(starts - flees, 0), distance, flees=flees)
    for _ in range(22):
        navigation.update()
        paths |= collect(navigation)
        assert path_queue_of(navigation).spent <= 1.1 * path_queue_of(navigation).frame_budget
    assert len(paths) == count
    assert sum(len(path.cells) > 1 for path in paths.values()) > 0.97 * count
