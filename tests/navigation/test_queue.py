"""Requests: their order, their limits, and edits that land while they wait."""

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome, Profile
from navdemo.navigation.system import path_queue_of, pathfinder_of
from tests.navigation.asking import wait_for
from tests.oracles import Oracle

SIDE = 100
ACROSS = (0, 0), (SIDE - 1, SIDE - 1)


def rough_grid():
    """Ground so uneven that a search across it takes many updates of `slow_system`."""
    return Grid(np.zeros((SIDE, SIDE)), costs=np.random.default_rng(0).uniform(1, 9, (SIDE, SIDE)))


def slow_system(**options):
    return NavigationSystem(rough_grid(), budget_ms=0.1, **options)


def updates_until_done(navigation, request, each_frame=lambda frame: None):
    for frame in range(2000):
        if request.done:
            return frame
        each_frame(frame)
        navigation.update()
    raise AssertionError("the request starved")


def test_a_request_waits_for_update():
    navigation = NavigationSystem(Grid([[0, 0]]))
    request = navigation.request((0, 0), (1, 0))
    assert (request.done, request.path, navigation.stats.pending) == (False, None, 1)
    navigation.update()
    assert (request.done, request.stale, request.path.cost, navigation.stats.pending) == (True, False, 1, 0)


def test_max_queries_searches_begin_in_an_update_by_priority_then_arrival():
    navigation = NavigationSystem(Grid(np.zeros((1, 9))), max_queries=2)
    priorities = [0, -5, 1, 0, 2**31 - 1, 0]
    requests = [navigation.request((0, 0), (x + 1, 0), priority=rank) for x, rank in enumerate(priorities)]
    for expected in [2, 4], [0, 2, 3, 4], [0, 1, 2, 3, 4, 5]:
        navigation.update()
        assert [index for index, request in enumerate(requests) if request.done] == expected


def test_with_no_limits_one_update_serves_everything():
    navigation = NavigationSystem(rough_grid(), budget_ms=None, max_queries=None)
    requests = [navigation.request((x, y), (y, x + 1)) for x in range(20) for y in range(20)]
    navigation.update()
    assert all(request.done for request in requests)


def test_identical_requests_share_one_search_at_the_best_priority():
    navigation = NavigationSystem(rough_grid(), budget_ms=None, max_queries=1, cache_size=0)
    other = navigation.request((0, 0), (5, 5))
    twins = [navigation.request(*ACROSS, priority=priority) for priority in (0, 0, 3)]
    twins[0].cancel()
    navigation.update()
    assert [request.done for request in [other, *twins]] == [False, False, True, True]
    wait_for(navigation, other)
    assert navigation.stats.searches == 2


def test_cancelling_stops_a_paused_search():
    navigation = slow_system()
    doomed, short = navigation.request(*ACROSS), navigation.request((0, 0), (2, 0))
    navigation.update()
    doomed.cancel()
    doomed.cancel()
    navigation.update()
    assert (doomed.done, doomed.path, short.done, navigation.stats.pending) == (False, None, True, 0)


def test_a_long_search_resumes_and_each_update_keeps_to_the_budget():
    navigation = slow_system()
    request, spent = navigation.request(*ACROSS), []
    assert (
        updates_until_done(navigation, request, lambda _: spent.append(path_queue_of(navigation).spent)) > 5
    )
    assert max(spent) <= 1.1 * path_queue_of(navigation).frame_budget
    assert navigation.stats.searches == 1
    Oracle.of(navigation.grid).check(request.path, *ACROSS)


def test_find_path_does_not_disturb_a_paused_search():
    navigation = slow_system(cache_size=0)
    request = navigation.request(*ACROSS)
    updates_until_done(navigation, request, lambda frame: navigation.find_path((frame, 3), (50, 50)))
    Oracle.of(navigation.grid).check(request.path, *ACROSS)


def test_the_tiniest_budget_still_makes_progress():
    navigation = NavigationSystem(Grid(np.eye(12, k=3)), budget_ms=1e-9)
    request = navigation.request((0, 0), (8, 0), closest=True, profile=Profile(size=2))
    assert wait_for(navigation, request).outcome is Outcome.PARTIAL


def test_an_edit_during_a_paused_search_is_in_the_answer():
    navigation = slow_system()
    request = navigation.request(*ACROSS)
    navigation.update()
    navigation.grid.block([(x, 95) for x in range(1, SIDE)])
    Oracle.of(navigation.grid).check(wait_for(navigation, request), *ACROSS)
    assert not request.stale


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("edit", ["door", "dragged wall"])
def test_an_edit_every_frame_starves_nobody_and_a_stale_answer_is_not_cached(edit):
    navigation = slow_system()
    walls = [navigation.grid.add_obstacle((50, 50))]

    def change(frame):
        if edit == "door":
            walls[0].enabled = not walls[0].enabled
        else:
            walls.pop().remove()
            walls.append(navigation.grid.add_obstacle([(10 + frame % 80, y) for y in range(20, 80)]))

    request = navigation.request(*ACROSS)
    assert updates_until_done(navigation, request, change) < 100
    assert (request.stale, request.path.outcome) == (True, Outcome.FOUND)
    assert navigation.stats.searches <= 3
    Oracle.of(navigation.grid).check(navigation.find_path(*ACROSS), *ACROSS)
    assert navigation.stats.cache_hits == 0


def test_every_request_has_a_bounded_wait_under_endless_urgent_load():
    navigation = slow_system(cache_size=0)
    long_ones = [navigation.request((0, y), (SIDE - 1, SIDE - 1)) for y in range(5)]
    short = navigation.request((0, 0), (2, 0))

    def press(frame):
        for y in range(3):
            navigation.request((frame % 80, y), (frame % 80 + 8, 9 + frame % 7), priority=10**6)

    assert updates_until_done(navigation, short, press) < 600
    assert all(request.done for request in long_ones)
    assert navigation.stats.pending > 100


def test_a_sealed_in_goal_costs_no_search_and_keeps_to_the_budget():
    blocked = np.zeros((512, 512))
    blocked[299:302, 299:302] = [[1, 1, 1], [1, 0, 1], [1, 1, 1]]
    navigation = NavigationSystem(Grid(blocked))
    requests = [navigation.request((x, 0), (300, 300)) for x in range(100)]
    for _ in range(2):
        navigation.update()
        assert path_queue_of(navigation).spent <= 1.05 * path_queue_of(navigation).frame_budget
    assert {request.path.outcome for request in requests} == {Outcome.UNREACHABLE}
    assert navigation.stats.searches == 0


def test_many_requests_for_one_goal_share_a_field():
    navigation = NavigationSystem(rough_grid())
    requests = [navigation.request((x, 0), (50, 99)) for x in range(SIDE)]
    oracle = Oracle.of(navigation.grid)
    for x in range(0, SIDE, 9):
        oracle.check(wait_for(navigation, requests[x]), (x, 0), (50, 99))
    assert navigation.stats.searches == 1


def test_spare_budget_does_what_prepare_does_within_the_budget():
    idle, prepared = NavigationSystem(rough_grid(), budget_ms=0.5), NavigationSystem(rough_grid())
    prepared.prepare()
    for _ in range(200):
        idle.update()
        assert path_queue_of(idle).spent <= 1.2 * path_queue_of(idle).frame_budget
    assert path_queue_of(idle).spent == 0
    landmarks = [pathfinder_of(navigation).landmarks.distances for navigation in (idle, prepared)]
    assert landmarks[0].ready == 32
    assert np.array_equal(landmarks[0].values, landmarks[1].values)


def test_a_stale_search_from_either_end_takes_no_new_link_backwards():
    grid = Grid(np.zeros((SIDE, SIDE)), costs=np.random.default_rng(0).uniform(1, 9, (SIDE, SIDE)))
    navigation, door = NavigationSystem(grid, budget_ms=0.05), grid.add_obstacle((50, 3))
    navigation.prepare()
    for start, goal in ACROSS, ACROSS[::-1]:
        request = navigation.request(start, goal)
        for _ in range(3):
            door.enabled = not door.enabled
            navigation.reachable(start, goal)  # It brings the tables up to date under the search.
            navigation.update()
        links = [grid.add_link(goal, (x, 50), cost=1, both_ways=False) for x in range(40, 60)]
        navigation.reachable(start, goal)
        assert np.abs(np.diff(wait_for(navigation, request).cells, axis=0)).max() == 1
        for link in links:
            link.remove()
        navigation.prepare()
