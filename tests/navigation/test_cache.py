"""The cache serves only true answers, keeps those that an edit cannot touch, and stays within its bounds."""

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome, Profile
from tests.navigation.asking import ask_all
from tests.navigation.memory import array_bytes
from tests.oracles import Oracle
from tests.support import draw

YARD = """
    S#G................
    .d.................
    .#...............w.
    .#...............#.
    .a...............x.
"""


@pytest.fixture
def yard():
    """A trip from S to G that goes round by `a`, because `d` is a wall, and is cached."""
    grid, at = draw(YARD)
    grid.block([at["d"], at["w"]])
    navigation = NavigationSystem(grid)
    assert navigation.find_path(at["S"], at["G"]).cost == 10
    return navigation, at


@pytest.mark.parametrize(
    "edit",
    [
        lambda grid, at: None,
        lambda grid, at: grid.block(at["x"]),
        lambda grid, at: grid.unblock(at["w"]),
        lambda grid, at: grid.set_cost(at["x"], 5),
        lambda grid, at: grid.add_link(at["x"], (18, 0), cost=1),
        lambda grid, at: [grid.add_obstacle(at["x"]).remove() for _ in range(100)],
    ],
)
def test_an_edit_far_from_a_cached_path_keeps_it(yard, edit):
    navigation, at = yard
    edit(navigation.grid, at)
    assert navigation.find_path(at["S"], at["G"]).cost == 10
    assert (navigation.stats.searches, navigation.stats.cache_hits) == (1, 1)


@pytest.mark.parametrize(
    ("edit", "cost"),
    [
        (lambda grid, at: grid.unblock(at["d"]), 4),
        (lambda grid, at: grid.set_cost(at["a"], 3), 12),
        (lambda grid, at: grid.add_link((0, 1), (3, 0), cost=1), 3),
        (lambda grid, at: grid.block(at["a"]), np.inf),
    ],
)
def test_an_edit_that_could_change_a_cached_path_drops_it(yard, edit, cost):
    navigation, at = yard
    edit(navigation.grid, at)
    assert navigation.find_path(at["S"], at["G"]).cost == cost


@pytest.mark.parametrize("later_edits", [40, 1100])
def test_an_opening_is_not_lost_among_later_edits(later_edits):
    grid, at = draw(" ".join(row + "." * 60 for row in YARD.split()))
    grid.block(at["d"])
    navigation = NavigationSystem(grid)
    navigation.find_path(at["S"], at["G"])
    grid.unblock(at["d"])
    for turn in range(later_edits):
        grid.add_obstacle((25 + turn % 50, 0)).remove()
    assert navigation.find_path(at["S"], at["G"]).cost == 4


def test_cached_failures_and_partial_paths_refresh_when_a_wall_opens():
    grid, at = draw("S.#.G")
    navigation = NavigationSystem(grid)

    def outcomes():
        return [navigation.find_path(at["S"], at["G"], closest=closest).outcome for closest in (False, True)]

    assert outcomes() == outcomes() == [Outcome.UNREACHABLE, Outcome.PARTIAL]
    assert navigation.stats.cache_hits == 2
    grid.unblock((2, 0))
    assert outcomes() == [Outcome.FOUND, Outcome.FOUND]


def test_the_least_recently_used_path_goes_first():
    navigation = NavigationSystem(Grid(np.zeros((1, 9))), cache_size=2)
    for x in 1, 2, 1, 3, 1, 2:
        navigation.find_path((0, 0), (x, 0))
    assert (navigation.stats.searches, navigation.stats.cache_hits) == (4, 2)


def test_size_zero_turns_the_cache_off():
    navigation = NavigationSystem(Grid(np.zeros((1, 9))), cache_size=0)
    for _ in range(3):
        navigation.find_path((0, 0), (8, 0))
    assert (navigation.stats.searches, navigation.stats.cache_hits) == (3, 0)


def test_one_cheap_cell_drops_only_the_paths_that_could_use_it():
    navigation = NavigationSystem(Grid(np.zeros((60, 100))))
    trips = [((0, y), (99, y)) for y in range(0, 60, 6)]
    for trip in trips:
        navigation.find_path(*trip)
    navigation.grid.set_cost((50, 30), 0.5)
    assert [navigation.find_path(*trip).cost for trip in trips] == [99] * 5 + [98.5] + [99] * 4
    assert navigation.stats.cache_hits == 9


def test_with_landmarks_a_dug_wall_drops_only_the_paths_that_it_shortens():
    grid, at = draw("""
        S#G#T#H
        .d.#.#.
        .#.#.#.
        .#.#.#.
        .#.#.#.
        .......
    """)
    grid.block(at["d"])
    navigation = NavigationSystem(grid)
    navigation.prepare()
    trips = [(at["S"], at["G"]), (at["T"], at["H"])]
    assert [navigation.find_path(*trip).cost for trip in trips] == [12, 12]
    grid.unblock(at["d"])
    navigation.prepare()
    assert [navigation.find_path(*trip).cost for trip in trips] == [4, 12]
    assert navigation.stats.cache_hits == 1


@pytest.mark.parametrize("memory_mb", [0, 0.2, 0.4, 2])
def test_landmarks_fields_and_cache_fit_the_cap_and_answers_stay_right(memory_mb):
    random = np.random.default_rng(0)
    grid = Grid(random.random((60, 60)) < 0.1)
    navigation, oracle = NavigationSystem(grid, memory_mb=memory_mb), Oracle.of(grid)
    bare = NavigationSystem(Grid(grid.blocked), memory_mb=0)
    for system in navigation, bare:
        system.prepare(profile=Profile(size=2))
    for goal, *starts in random.integers(60, size=(12, 21, 2)).tolist():
        for start, path in zip(starts[:3], ask_all(navigation, starts, goal), strict=False):
            oracle.check(path, start, goal)
            oracle.check(navigation.find_path(goal, start), goal, start)
    held = (array_bytes(navigation) - array_bytes(bare)) // 1024  # The two differ in a few small leftovers.
    assert memory_mb * 1024 / 4 <= held <= memory_mb * 1024
