"""Landmarks are built under a backlog that would repay them, and under no other."""

import copy

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.navigation.queries import Purpose
from navdemo.navigation.system import path_queue_of, pathfinder_of
from tests.navigation.asking import Wander, collect, node, submit, submit_query
from tests.oracles import Oracle

SIDE = 128


def weighted_system(**options):
    costs = np.kron(np.random.default_rng(3).choice([1, 2, 5], (SIDE // 4, SIDE // 4)), np.ones((4, 4)))
    return NavigationSystem(Grid(np.zeros((SIDE, SIDE)), costs=costs), budget_ms=1, cache_size=0, **options)


def trips(count, seed=0):
    return np.random.default_rng(seed).integers(0, SIDE - 1, (2, count, 2))


def answers_by_update(navigation):
    answers = []
    while navigation.stats.pending:
        navigation.update()
        answers.append(sorted(collect(navigation)))
        assert path_queue_of(navigation).spent <= 1.2 * path_queue_of(navigation).frame_budget
    return answers


@pytest.mark.parametrize("purpose", [Purpose.FIRST, Purpose.REPAIR])
@pytest.mark.parametrize("profile", [None, Profile(size=2)])
def test_a_long_backlog_takes_little_longer_than_idling_for_the_landmarks_first(purpose, profile):
    def updates_after_idling(navigation, idles):
        count = 0
        while idles and not pathfinder_of(navigation, profile).landmarks.is_complete:
            navigation.update()
            count += 1
        submit(navigation, *trips(1000), purpose=purpose, profile=profile)
        return count + len(answers_by_update(navigation))

    at_once = updates_after_idling(weighted_system(), False)
    assert at_once < 1.25 * updates_after_idling(weighted_system(), True)
    assert at_once < 0.5 * updates_after_idling(weighted_system(memory_mb=0), False)


@pytest.mark.parametrize("count", [1, 10, 30])
def test_a_few_long_requests_wait_no_longer_than_with_no_landmarks_to_build(count):
    def answers(navigation):
        starts, goals = trips(count) // 8
        submit(navigation, starts, SIDE - 1 - goals)
        return answers_by_update(navigation)

    assert answers(weighted_system()) == answers(weighted_system(memory_mb=0))


@pytest.mark.parametrize("kind", ["one goal", "strolls"])
def test_a_backlog_that_landmarks_would_not_help_gives_them_nothing(kind):
    navigation, (starts, _) = weighted_system(), trips(4000)
    if kind == "one goal":
        submit(navigation, starts, (5, 5))
    for key, start in enumerate(starts.tolist() if kind == "strolls" else []):
        submit_query(navigation, key, here := node(navigation, start), Wander(here, 20, key), 0, None)
    while navigation.stats.pending > 1000:
        navigation.update()
    assert not pathfinder_of(navigation).landmarks.has_workspace


def test_a_stream_that_never_lets_the_queue_empty_gets_its_landmarks_and_cheapest_paths_throughout():
    navigation, waiting, served = weighted_system(), {}, []
    oracle, supply = Oracle.of(navigation.grid), zip(*trips(20_000).tolist(), strict=True)
    while not pathfinder_of(navigation).landmarks.is_complete:
        assert len(served) < 200
        while len(waiting) < 30:
            trip = next(supply)
            waiting[navigation.request(*trip)] = trip
        navigation.update()
        done = [(request.path, *waiting.pop(request)) for request in list(waiting) if request.done]
        served.append(len(done))
        if done:  # The first is the one that was paused while the landmarks grew.
            oracle.check(*done[0])
    assert sum(served[-10:]) > 2 * sum(served[:10])


def test_a_copy_made_under_a_backlog_goes_on_identically():
    navigation = weighted_system()
    submit(navigation, *trips(500))
    for _ in range(25):
        navigation.update()
    assert pathfinder_of(navigation).landmarks.has_workspace
    assert answers_by_update(copy.deepcopy(navigation)) == answers_by_update(navigation)
