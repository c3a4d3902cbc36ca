"""A navigation system is plain data: copied at any update, it goes on exactly as the original does."""

import collections
import copy
import enum
import gc
import pickle
import weakref

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.grid.access import geometry_of
from navdemo.navigation.cells import goal_query
from navdemo.navigation.path_tasks import PathSearch
from navdemo.navigation.queries import Purpose
from navdemo.navigation.system import path_queue_of, pathfinder_of
from navdemo.search.jump_table import JumpTable
from navdemo.search.work import DONE, SlicedTask
from tests.navigation.asking import Flee, Wander, nearest_of, submit, submit_query
from tests.navigation.scenes import Scene

PLAIN = type(None), int, float, str, bytes, enum.Enum, np.ndarray
CONTAINERS = tuple, list, set, frozenset, collections.deque, weakref.WeakSet


def leaf_classes(base):
    return {leaf for child in base.__subclasses__() for leaf in leaf_classes(child)} or {base}


def pickled(value):
    return pickle.loads(pickle.dumps(value))


class Game:
    """Random edits and requests of every kind under a tiny budget. Its random generator is copied with it."""

    def __init__(self, seed):
        self.scene, self.requests = Scene(seed, largest=20), []
        budget_ms = (0.012, 0.03)[seed % 2]
        self.navigation = NavigationSystem(self.scene.grid, budget_ms=budget_ms, cache_size=8)

    def play(self, is_busy):
        """One update. Returns all that can be seen of it."""
        navigation, random = self.navigation, self.scene.random
        if is_busy and random.random() < 0.04:
            self.scene.edit()
        if is_busy and random.random() < 0.005:
            self.scene.obstacles.append(navigation.grid.add_obstacle(self.scene.cell(), key="red"))
        if is_busy and random.random() < 0.3 / (1 + navigation.stats.pending):
            self.ask()
        navigation.update()
        queue = path_queue_of(navigation)
        paths = [
            (each.stale, each.path.cost, each.path.cells.tolist()) for each in self.requests if each.done
        ]
        self.requests = [request for request in self.requests if not request.done]
        return paths, [column.tolist() for column in queue.collect()], queue.spent, navigation.stats

    def ask(self):
        scene, navigation, random = self.scene, self.navigation, self.scene.random
        profile = (None, scene.profile, Profile(elsewhere=2), Profile(keys=["red"]))[random.integers(4)]
        options = {"profile": profile, "closest": bool(random.integers(2))}
        kind, start, goal = random.integers(10), scene.cell(), scene.cell(margin=2)
        purpose = Purpose(random.integers(3))
        if kind < 2:
            for _ in range((1, 9)[kind]):
                self.requests.append(navigation.request(scene.cell(), goal, priority=int(kind), **options))
        elif kind < 4:
            goals = goal if kind == 2 else [scene.cell() for _ in range(14)]
            submit(navigation, [scene.cell() for _ in range(14)], goals, purpose=purpose, **options)
        elif kind == 4:
            navigation.find_path(start, goal, **options)
            path_queue_of(navigation).withdraw(random.integers(20, size=2, dtype=np.int32))
            for request in self.requests[:1]:
                request.cancel()
        else:
            geometry = geometry_of(scene.grid)
            here, there, other = map(geometry.node_of, (start, scene.cell(), scene.cell()))
            query = (
                goal_query(geometry, goal, options["closest"]),
                nearest_of([there, other], options["closest"]),
                Flee(there, 9.0),
                Flee(geometry.node_of(goal), 4.0),
                Wander(there, 4.0, int(random.integers(99))),
            )[kind - 5]
            submit_query(navigation, int(random.integers(20)), here, query, 0, profile, purpose)


def plain_objects_in(root):
    """The objects that `root` reaches. Fails on anything that is not plain data."""
    found, waiting = {}, [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, PLAIN) or id(value) in found:
            continue
        found[id(value)] = value
        if isinstance(value, dict | weakref.WeakValueDictionary):
            waiting += [*value, *value.values()]
        elif isinstance(value, CONTAINERS):
            waiting += value
        else:
            assert type(value).__module__.startswith("navdemo."), value
            waiting += [part for part in gc.get_referents(value) if part is not type(value)]
    return found.values()


@pytest.mark.slow
def test_a_copy_made_at_any_update_goes_on_identically():
    paused, answers = set(), 0
    for seed in range(10):
        game, random = Game(seed), np.random.default_rng(seed)
        twin = pickled(game)
        for update in range(600):
            if random.random() < 0.1:
                twin = (copy.deepcopy, pickled)[random.integers(2)]((game, twin)[random.integers(2)])
                for task in plain_objects_in(twin.navigation):
                    if isinstance(task, SlicedTask) and task.phase != DONE:
                        paused.add((type(task), task.phase))
            is_busy = 100 < update < 450 or seed % 3 == 0  # Landmarks are built when nobody asks.
            seen = game.play(is_busy)
            assert twin.play(is_busy) == seen, (seed, update)
            answers += len(seen[0]) + len(seen[1][0])
    assert answers > 1000
    assert {kind for kind, _ in paused} == leaf_classes(SlicedTask) | {PathSearch, JumpTable}
    assert len(paused) >= 30  # Nearly every phase of each.


@pytest.mark.parametrize("copier", [copy.deepcopy, pickled])
def test_a_copy_follows_its_own_grid_and_keeps_its_landmarks_on_cache_lines(copier):
    navigation = NavigationSystem(Grid(np.zeros((1, 40))))
    navigation.prepare()
    twin = copier(navigation)
    distances = pathfinder_of(twin).landmarks.distances
    assert (distances.ready, distances.values.ctypes.data % 64) == (32, 0)
    twin.grid.block((1, 0))
    assert (navigation.reachable((0, 0), (2, 0)), twin.reachable((0, 0), (2, 0))) == (True, False)
