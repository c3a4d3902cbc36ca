"""Keyed doors and links. Profiles that differ only in keys share tables, and each stays exact."""

import math
import pickle

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.navigation.system import query_context_of
from tests.navigation.asking import ask_all
from tests.navigation.memory import array_bytes
from tests.navigation.scenes import Scene
from tests.oracles import Oracle, touching_cells
from tests.search.test_tables import rooms
from tests.support import draw

KEYRINGS = (), ("a",), ("b",), ("a", "b")


class LockedScene(Scene):
    """Its own account of who may pass where. It never reads `grid.blocked` again."""

    def __init__(self, seed):
        super().__init__(seed, largest=20)
        self.walls, self.doors, self.jumps = self.grid.blocked.copy(), {}, {}
        self.profiles = [Profile(size=self.size, keys=keys) for keys in KEYRINGS]
        for _ in range(6):
            self.edit()

    def edit(self):
        grid, random, kind = self.grid, self.random, self.random.integers(9)
        key, cells, switches = (
            [None, "a", "a", "b"][random.integers(4)],
            self.cells(),
            [*self.doors, *self.jumps],
        )
        if kind == 0:
            is_wall = bool(random.integers(2))
            (grid.block if is_wall else grid.unblock)(cells)
            self.walls[tuple(np.transpose(cells))[::-1]] = is_wall
        elif kind == 1:
            grid.set_cost(cells, float(random.choice([0.25, 1, 50])))
        elif kind == 2 and self.has_edges:
            self.edit_edges()
        elif kind < 5:
            self.doors[grid.add_obstacle(cells, key=key)] = cells, key
        elif kind == 5 and (a := self.cell()) != (b := self.cell()):
            cost, both_ways = float(random.choice([0.1, 5])), bool(random.integers(2))
            link = grid.add_link(a, b, cost=cost, both_ways=both_ways, key=key)
            self.jumps[link] = [(a, b, cost), (b, a, cost)][: 1 + both_ways], key
        elif switches:
            switch = switches[random.integers(len(switches))]
            if kind == 8:
                switch.remove()
                (self.doors if switch in self.doors else self.jumps).pop(switch)
            else:
                switch.enabled = not switch.enabled

    def oracle_for(self, profile):
        blocked, held = self.walls.copy(), {None, *profile.keys}
        for door, (cells, key) in self.doors.items():
            blocked[tuple(np.transpose(cells))[::-1]] |= door.enabled and key not in profile.keys
        links = [
            step
            for link, (steps, key) in self.jumps.items()
            if link.enabled and key in held
            for step in steps
        ]
        neighbours = None
        if self.shape != "square":
            neighbours = touching_cells(self.grid, self.rule if self.shape == "staggered" else None, blocked)
        floor, options = np.where(blocked, math.inf, self.grid.costs), {"links": links, "barred": self.barred}
        return Oracle(floor, diagonals=self.rule, size=self.size, neighbours=neighbours, **options)


@pytest.mark.parametrize("seed", range(60))
def test_each_keyring_gets_dijkstras_answers_across_edits(seed):
    scene = LockedScene(seed)
    navigation = NavigationSystem(scene.grid)
    trips = [(scene.cell(), scene.cell()) for _ in range(6)]
    for turn in range(8):
        if turn == seed % 7:
            navigation.prepare()
        for profile in scene.random.permutation(scene.profiles)[:2]:  # The others fall behind.
            oracle = scene.oracle_for(profile)
            for trip in trips:
                oracle.check(navigation.find_path(*trip, profile=profile), *trip)
            distances = navigation.distance_map(origin := scene.cell(), profile=profile)
            np.testing.assert_allclose(distances, oracle.costs_from(origin), rtol=1e-9)
        for _ in range(3):
            scene.edit()


@pytest.mark.parametrize("seed", range(100, 130))
def test_requests_are_right_however_other_keyrings_repair_the_shared_tables(seed):
    scene = LockedScene(seed)
    navigation, checked = NavigationSystem(scene.grid, budget_ms=0.03), 0
    goals = [scene.cell() for _ in range(2)]
    asked = [((scene.cell(), goals[i % 2]), scene.profiles[i // 2 % 4]) for i in range(40)]
    waiting = {navigation.request(*trip, profile=profile): (trip, profile) for trip, profile in asked}
    while waiting:
        if scene.random.random() < 0.05:
            scene.edit()
        if scene.random.random() < 0.05:
            navigation.find_path(*goals, profile=scene.profiles[scene.random.integers(4)])
        navigation.update()
        for request in [request for request in waiting if request.done]:
            trip, profile = waiting.pop(request)
            if not request.stale:
                scene.oracle_for(profile).check(request.path, *trip)
                checked += 1
    assert checked > 30


@pytest.mark.parametrize("seed", range(200, 212))
def test_flow_fields_are_not_shared_between_keyrings(seed):
    scene = LockedScene(seed)
    navigation, goal = NavigationSystem(scene.grid, budget_ms=0.1), scene.cell()
    for profile in scene.profiles:
        starts, oracle = [scene.cell() for _ in range(30)], scene.oracle_for(profile)
        for start, path in zip(starts, ask_all(navigation, starts, goal, profile=profile), strict=True):
            oracle.check(path, start, goal)


def test_a_cell_under_two_locks_needs_both_keys_and_no_key_opens_a_wall():
    grid, at = draw("s.g#w")
    navigation = NavigationSystem(grid)
    for key in "aab":
        grid.add_obstacle([(1, 0), (3, 0)], key=key)

    def reach(goal):
        return [navigation.reachable(at["s"], at[goal], profile=Profile(keys=keys)) for keys in KEYRINGS]

    assert (reach("g"), reach("w")) == ([False, False, False, True], [False] * 4)
    assert grid.blocked[0, 1]


def test_twenty_keyrings_cost_a_fraction_of_twenty_sets_of_tables():
    def costs(profiles):
        grid = Grid(rooms(257))
        for number in range(20):
            grid.add_obstacle((16 + 16 * (number % 10), 12 + 16 * (number // 10)), key=str(number))
        navigation = NavigationSystem(grid, memory_mb=1024)
        navigation.prepare()
        size, meter = array_bytes(navigation), query_context_of(navigation).meter
        left = meter.left
        for profile in profiles:
            navigation.reachable((1, 1), (250, 250), profile=profile)
        navigation.prepare()
        return np.array([array_bytes(navigation) - size, left - meter.left])

    memory, work = costs(Profile(keys=[str(number)]) for number in range(20)) / costs([Profile(elsewhere=2)])
    assert memory < 3
    assert work < 8


def test_a_copy_shares_tables_within_itself_only():
    navigation, holder = NavigationSystem(Grid(np.zeros((9, 9)))), Profile(keys=["a"])
    navigation.find_path((0, 4), (8, 4), profile=holder)
    twin = pickle.loads(pickle.dumps(navigation))
    twin.grid.block([(4, y) for y in range(1, 9)])
    twin.grid.add_obstacle((4, 0), key="a")
    expected = Oracle(np.where(twin.grid.blocked & (np.arange(9) > 0)[:, None], math.inf, 1))
    expected.check(twin.find_path((0, 4), (8, 4), profile=holder), (0, 4), (8, 4))
    assert navigation.find_path((0, 4), (8, 4), profile=holder).cost == 8


def test_keys_are_a_set_of_strings():
    assert Profile(keys=["b", "a", "b"]) == Profile(keys={"a", "b"}) != Profile(keys=["a"])
    assert eval(repr(Profile(keys=["b", "a"]))).keys == {"a", "b"}
    for keys in "red", [1], None:
        with pytest.raises(TypeError, match="keys"):
            Profile(keys=keys)
    with pytest.raises(ValueError, match="key must not be empty"):
        Grid([[0]]).add_obstacle((0, 0), key="")
