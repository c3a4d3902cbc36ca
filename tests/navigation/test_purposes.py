"""Who waits for whom: new orders, spare replans, and profiles whose tables are not ready."""

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.grid.access import geometry_of
from navdemo.navigation.queries import Nearest, Purpose
from navdemo.navigation.system import path_queue_of
from tests.navigation.asking import (
    Flee,
    Wander,
    collect,
    drain,
    nearest_of,
    node,
    submit,
    submit_query,
    wait_for,
)
from tests.navigation.scenes import Scene
from tests.oracles import Oracle

SIDE = 128
NEWCOMER = 9999  # Its key.
SHORT = [(3, 3)], (8, 3)


def rough_system(**options):
    """With no landmarks, a search across it takes about an update."""
    grid = Grid(np.zeros((SIDE, SIDE)), costs=np.random.default_rng(0).uniform(1, 3, (SIDE, SIDE)))
    return NavigationSystem(grid, **{"memory_mb": 0, "cache_size": 0} | options)


def long_trips(count, seed=0):
    starts, goals = np.random.default_rng(seed).integers(0, 40, (2, count, 2))
    return starts, SIDE - 1 - goals


def updates_until(navigation, key, each_update=lambda: None):
    for count in range(1, 1000):
        each_update()
        navigation.update()
        if key in collect(navigation):
            return count
    raise AssertionError("the request starved")


def fill(navigation, backlog, purpose):
    starts, goals = long_trips(2000)
    if backlog == "one by one":
        for key in range(2000):
            submit(navigation, starts[key : key + 1], goals[key], keys=[key], purpose=purpose)
    elif backlog == "one endless flight":
        submit_query(
            navigation, 0, node(navigation, (5, 5)), Flee(node(navigation, (4, 4)), 1e9), 0, None, purpose
        )
    else:
        submit(navigation, starts, starts + 2 if backlog == "short" else goals, purpose=purpose)


@pytest.mark.slow(cases=8)
@pytest.mark.parametrize("purpose", list(Purpose))
@pytest.mark.parametrize("backlog", ["long", "short", "one by one", "one endless flight"])
@pytest.mark.parametrize("head_start", [0, 1])
def test_a_short_new_order_is_answered_at_once_whatever_is_queued(purpose, backlog, head_start):
    navigation = rough_system(budget_ms=1)
    fill(navigation, backlog, purpose)
    for _ in range(head_start):
        navigation.update()
    submit(navigation, [(3, 3)], (4, 3), keys=[NEWCOMER], purpose=Purpose.FIRST)
    assert updates_until(navigation, NEWCOMER) == 1
    assert navigation.stats.pending


@pytest.mark.parametrize(
    "kind", ["flee", "wander", "nearest", "squad", "squad with one goal", "last of a batch"]
)
def test_every_kind_of_cheap_order_passes_a_backlog_although_the_map_keeps_changing(kind):
    navigation = rough_system(memory_mb=4)
    door, here = navigation.grid.add_obstacle((100, 3)), node(navigation, (60, 60))
    fill(navigation, "long", Purpose.FIRST)
    navigation.update()
    squad, keys = np.array([(x, y) for x in range(6) for y in range(5)]), range(NEWCOMER - 29, NEWCOMER + 1)
    if kind.startswith("squad"):
        submit(navigation, squad, squad + 3 if kind == "squad" else (9, 9), keys=keys, purpose=Purpose.FIRST)
    elif kind == "last of a batch":
        starts, goals = long_trips(30)
        submit(navigation, starts, [*goals[1:], starts[-1] + 3], keys=keys, purpose=Purpose.FIRST)
    else:
        queries = {
            "flee": Flee(here - 1, 9),
            "wander": Wander(here, 9, 0),
            "nearest": nearest_of([here + 5, 999]),
        }
        submit_query(navigation, NEWCOMER, here, queries[kind], 0, None, Purpose.FIRST)
    assert updates_until(navigation, NEWCOMER, lambda: setattr(door, "enabled", not door.enabled)) <= 4


def test_a_new_order_does_not_pass_a_higher_priority():
    navigation = rough_system()
    submit(navigation, *long_trips(20), priorities=1)
    submit(navigation, *SHORT, keys=[NEWCOMER], purpose=Purpose.FIRST)
    updates_until(navigation, NEWCOMER)
    assert navigation.stats.pending <= 1


@pytest.mark.parametrize("options", [{}, {"max_queries": 1}])
def test_endless_new_orders_leave_the_backlog_two_thirds_of_its_pace(options):
    def updates_with(newcomers):
        navigation, keys = rough_system(**options), iter(range(100, 10**6))

        def press():
            for x in range(newcomers):
                submit(navigation, [(x, 0)], (x, 5), keys=[next(keys)], purpose=Purpose.FIRST)

        submit(navigation, *long_trips(20))
        return updates_until(navigation, 19, press)

    assert updates_with(40) <= 1.6 * updates_with(0) + 1


def test_failed_trials_cost_a_burst_next_to_nothing():
    def updates_in(purpose):
        navigation, count = rough_system(), 0
        submit(navigation, *long_trips(100), purpose=purpose)
        while navigation.stats.pending:
            navigation.update()
            count += 1
        return count

    assert updates_in(Purpose.FIRST) <= updates_in(Purpose.REPAIR) + 1


@pytest.mark.parametrize("spare_count", [1, 30])
def test_spare_requests_delay_nobody_and_finish_in_the_gaps(spare_count):
    """Each search takes several updates, and the gaps between the others are shorter than that."""

    def play(spares):
        navigation, seen = rough_system(budget_ms=0.3), []
        submit(navigation, *long_trips(spares), keys=range(1000, 1000 + spares), purpose=Purpose.SPARE)
        navigation.update()
        for key in range(150):
            submit(navigation, [(key % 50, 0)], (60, 60), keys=[key], purpose=Purpose(key % 2))
            seen.append(updates_until(navigation, key))
            navigation.update()
        return seen, navigation

    seen, navigation = play(spare_count)
    assert seen == play(0)[0]
    assert (navigation.stats.pending, navigation.stats.searches) == (0, 150 + spare_count)


def test_a_spare_request_shares_no_search_that_would_hold_up_the_same_request():
    navigation = rough_system()
    submit(navigation, *long_trips(30), purpose=Purpose.SPARE)
    navigation.update()
    submit(navigation, *(ends[-1:] for ends in long_trips(30)), keys=[NEWCOMER])
    assert updates_until(navigation, NEWCOMER) <= 2


@pytest.mark.parametrize("edits", [False, True])
def test_a_profile_whose_tables_are_being_built_holds_up_no_other(edits):
    navigation, wide = NavigationSystem(Grid(np.zeros((700, 700)))), Profile(size=2)
    slow, updates = navigation.request((5, 5), (9, 9), profile=wide, priority=9), 0
    while not slow.done:
        if edits:
            navigation.grid.block((updates * 3, 100))
        quick = navigation.request((0, updates), (5, updates))
        navigation.update()
        updates += 1
        assert quick.done
    assert 10 < updates < 60
    assert (len(slow.path.cells), slow.stale) == (5, False)


@pytest.mark.parametrize("seed", range(30))
def test_answers_are_right_in_every_purpose_however_they_interrupt_each_other(seed):
    scene, trips = Scene(seed), {}
    memory_mb = (256, 0.6, 0)[seed % 3]  # Many flow fields, one or none.
    navigation = NavigationSystem(scene.grid, budget_ms=(0.04, 0.2)[seed % 2], memory_mb=memory_mb)
    geometry, oracle, checked = geometry_of(scene.grid), scene.oracle(), 0
    for update in range(3000):
        if update < 200 and update % 10 == 0:
            keys = scene.random.choice(60, scene.random.choice([1, 20]), replace=False).tolist()
            goals = [scene.cell() for _ in range(scene.random.choice([1, 20]))]
            trips |= {key: (scene.cell(), goals[key % len(goals)]) for key in keys}
            starts, ends = zip(*(trips[key] for key in keys), strict=True)
            options = {"purpose": Purpose(scene.random.integers(3)), "profile": scene.profile}
            submit(navigation, starts, ends, keys=keys, priorities=np.array(keys) % 2, **options)
        if update < 200 and scene.random.random() < 0.03:
            scene.edit()
            oracle = scene.oracle()
        navigation.update()
        answers = path_queue_of(navigation).collect()
        for index, key in enumerate(answers.keys.tolist()):
            start, goal = trips.pop(key)
            if not answers.stale[index]:
                cells = geometry.cells_of(answers.nodes[answers.offsets[index] : answers.offsets[index + 1]])
                assert answers.costs[index] == pytest.approx(oracle.cost_between(start, goal))
                assert not len(cells) or oracle.price(cells) == pytest.approx(answers.costs[index])
                checked += 1
        assert navigation.stats.pending == len(trips)
        if update > 200 and not trips:
            break
    assert (trips, checked > 30) == ({}, True)


@pytest.mark.parametrize(
    "load", ["twins", "twin requests", "cancelled twins", "withdrawn", "goals", "priorities"]
)
def test_nothing_that_is_submitted_overdraws_an_update(load):
    navigation = rough_system(budget_ms=0.5)
    queue, cells = path_queue_of(navigation), np.argwhere(np.ones((SIDE, SIDE)))
    if load == "twins":
        submit(navigation, SHORT[0] * 3000, SHORT[1])
    elif "twin" in load:
        requests = [navigation.request((0, 0), (5, 5)) for _ in range(3000)]
        for request in requests[1:] if load == "cancelled twins" else ():
            request.cancel()
    elif load == "goals":
        goals = geometry_of(navigation.grid).nodes_of(np.tile(cells[200:], (4, 1)))
        submit_query(
            navigation, 0, node(navigation, (0, 0)), Nearest(goals.tobytes()), 0, None, Purpose.FIRST
        )
    else:
        submit(navigation, cells, cells, priorities=np.arange(len(cells)) * (load == "priorities"))
        queue.withdraw(np.arange(100, len(cells), dtype=np.int32))
    updates = 0
    while navigation.stats.pending:
        navigation.update()
        updates += 1
        assert queue.spent <= 1.5 * queue.frame_budget
    assert updates > 2


def test_a_search_goes_on_when_a_new_order_takes_its_flow_field():
    navigation = rough_system(budget_ms=0.6, memory_mb=2)
    assert navigation._shared.fields.capacity == 1
    requests = [navigation.request((x, 0), (SIDE - 1, SIDE - 1)) for x in range(10)]
    navigation.update()
    submit(navigation, [(x, y) for x in range(4) for y in range(4)], (5, 5), purpose=Purpose.FIRST)
    assert {tuple(path.cells[-1]) for path in drain(navigation).values()} == {(5, 5)}
    Oracle.of(navigation.grid).check(wait_for(navigation, requests[0]), (0, 0), (SIDE - 1, SIDE - 1))
