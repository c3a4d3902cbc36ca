"""The path queue, where crowds ask in batches."""

import math

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome
from navdemo.grid.access import geometry_of
from navdemo.navigation.cells import goal_query
from navdemo.navigation.system import flow_field_maps_of, path_queue_of
from tests.navigation.asking import (
    Flee,
    Wander,
    ask_all,
    ask_one,
    collect,
    drain,
    moving_ai,
    nearest_of,
    node,
    submit,
    submit_query,
)
from tests.oracles import Oracle
from tests.support import draw

BATCH_SIZES = [3, 40]  # Few are queued one by one, and many as arrays.


def open_system(side=50, **options):
    return NavigationSystem(Grid(np.zeros((side, side))), **options)


def end_of(path):
    return tuple(path.cells[-1].tolist())


@pytest.mark.parametrize("count", BATCH_SIZES)
@pytest.mark.parametrize("updates", [0, 1])
def test_an_answer_is_never_delivered_once_replaced_or_withdrawn(count, updates):
    navigation, starts = open_system(), [(x, 0) for x in range(count)]
    submit(navigation, starts, (9, 9))
    for _ in range(updates):
        navigation.update()
    submit(navigation, starts[:1], (4, 4))
    path_queue_of(navigation).withdraw(np.array([1, 1, 999], np.int32))
    assert navigation.stats.pending == (1 if updates else count - 1)
    ends = {key: end_of(path) for key, path in drain(navigation).items()}
    assert ends == {0: (4, 4)} | dict.fromkeys(range(2, count), (9, 9))


def test_priority_then_the_order_given_decides_and_twins_share_a_search():
    navigation = open_system(max_queries=1, cache_size=0)
    starts = [(x % 15, 0) for x in range(20)]
    submit(navigation, starts, [(x, 9) for x, _ in starts], priorities=[x == 7 for x in range(20)])
    order = []
    for _ in range(4):
        navigation.update()
        order.append(list(collect(navigation)))
    assert order == [[7], [0, 15], [1, 16], [2, 17]]


def test_each_popular_goal_of_a_batch_gets_a_field_and_the_rest_get_searches():
    navigation = open_system()
    goals = [[(40, 40), (0, 49), (x, 20)][x % 3] for x in range(45)]
    assert [end_of(path) for path in ask_all(navigation, [(x, 0) for x in range(45)], goals)] == goals
    assert (navigation.stats.searches, len(flow_field_maps_of(navigation))) == (2 + 15, 2)


def test_a_batch_shares_a_search_with_a_public_request():
    navigation = open_system(cache_size=0)
    request = navigation.request((0, 0), (0, 9), priority=-1)
    ask_all(navigation, [(x, 0) for x in range(20)], [(x, 9) for x in range(20)])
    assert (request.done, navigation.stats.searches) == (True, 20)


def test_one_system_serves_one_crowd_and_release_withdraws_everything():
    navigation = open_system()
    path_queue_of(navigation).claim()
    with pytest.raises(ValueError, match="already serves a crowd"):
        path_queue_of(navigation).claim()
    submit(navigation, [(x, 0) for x in range(40)], (9, 9))
    path_queue_of(navigation).release()
    path_queue_of(navigation).claim()
    assert (drain(navigation), navigation.stats.searches) == ({}, 0)


def test_work_done_elsewhere_shortens_the_next_update_but_never_stops_it():
    served = []
    for owed in 0, 1_000_000, 10**12:
        navigation = open_system()
        submit(navigation, [(x % 50, x // 50) for x in range(200)], [(x // 50, x % 50) for x in range(200)])
        path_queue_of(navigation).spend(owed)
        navigation.update()
        served.append(len(collect(navigation)))
    assert served[0] > served[1] > served[2] > 0


def test_a_flow_field_batch_sent_at_a_wall_stops_short_on_each_side_of_it():
    navigation = open_system()
    navigation.grid.block([(25, y) for y in range(50)])
    paths = ask_all(navigation, [(x, y) for x in (0, 49) for y in range(50)], (25, 10), closest=True)
    assert [(path.outcome, end_of(path)) for path in paths[49:51]] == [
        (Outcome.PARTIAL, (24, 10)),
        (Outcome.PARTIAL, (26, 10)),
    ]
    assert navigation.stats.searches == len(flow_field_maps_of(navigation)) == 2


def test_a_shared_field_follows_a_pass_that_closes_60_cells_from_its_goal():
    grid, at = draw(" ".join(["G" + "." * 59 + "p...", *["." * 60 + "#..."] * 18, "." * 64]))
    navigation, starts = NavigationSystem(grid), [(63, y) for y in range(20)]
    assert ask_all(navigation, starts, at["G"])[0].cost == 63
    grid.block(at["p"])
    oracle = Oracle.of(grid)
    for start, path in zip(starts, ask_all(navigation, starts, at["G"]), strict=True):
        oracle.check(path, start, at["G"])
    np.testing.assert_allclose(flow_field_maps_of(navigation)[0][:, 63], oracle.costs_from(at["G"])[:, 63])


def test_an_urgent_request_overtakes_a_flow_field_batch():
    navigation = open_system(200, budget_ms=0.2)
    submit(navigation, [(x, 0) for x in range(200)], (100, 199))
    navigation.update()
    request = navigation.request((0, 0), (5, 5), priority=1)
    navigation.update()
    assert (request.done, navigation.stats.pending) == (True, 200)


def test_a_flow_field_batch_is_served_although_a_door_flips_every_frame():
    navigation = open_system(200, budget_ms=0.3)
    door, stale = navigation.grid.add_obstacle((100, 100)), []
    submit(navigation, [(x, 0) for x in range(200)], (100, 199))
    for _ in range(25):
        door.enabled = not door.enabled
        navigation.update()
        stale += path_queue_of(navigation).collect().stale.tolist()
    assert (stale, navigation.stats.searches) == ([True] * 200, 3)


def test_two_flow_field_batches_take_turns_with_room_for_one_field():
    navigation = open_system(100, budget_ms=0.1, memory_mb=2)
    assert navigation._shared.fields.capacity == 1
    starts = [(x, 0) for x in range(100)]
    submit(navigation, starts, (0, 99))
    for _ in range(5):
        navigation.update()
    early = collect(navigation)
    submit(navigation, starts, (99, 99), keys=range(100, 200), priorities=9)
    paths = early | drain(navigation)
    assert [end_of(paths[key]) for key in range(200)] == [(0, 99)] * 100 + [(99, 99)] * 100


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    ("name", "goal_count", "most_updates"),
    [("den520d", 10_000, 400), ("Aftershock", 1, 24), ("random512-20-0", 1, 24)],
)
def test_ten_thousand_orders_are_served_in_time_within_the_budget(name, goal_count, most_updates):
    navigation, free = moving_ai(name)
    navigation.prepare()
    starts, goals = np.random.default_rng(0).choice(free, (2, 10_000))
    submit(navigation, starts, goals[:goal_count])
    found = 0
    for _ in range(most_updates):
        navigation.update()
        found += np.count_nonzero(path_queue_of(navigation).collect().outcomes == Outcome.FOUND.value)
        assert path_queue_of(navigation).spent <= 1.05 * path_queue_of(navigation).frame_budget
    assert found == 10_000
    assert navigation.stats.searches <= goal_count


def test_nearest_goes_by_path_cost_and_ignores_closed_goals():
    grid, at = draw("""
        a#S...b
        .#.####
        ...#c##
    """)
    navigation = NavigationSystem(grid)

    def nearest(*cells, closest=False):
        return ask_one(navigation, at["S"], nearest_of([node(navigation, cell) for cell in cells], closest))

    assert end_of(nearest(at["a"], (1, 0), (-1, -1), at["b"], at["c"])) == at["b"]
    assert navigation.stats.searches == 1
    assert nearest((1, 0), (-1, -1)).outcome is nearest().outcome is Outcome.GOAL_BLOCKED
    assert nearest(at["c"], (1, 0)).outcome is Outcome.UNREACHABLE
    path = nearest(at["c"], (1, 0), closest=True)
    assert (path.outcome, end_of(path)) == (Outcome.PARTIAL, (4, 0))


def test_many_with_the_same_thousands_of_goals_share_a_field():
    navigation = open_system(120)
    query = nearest_of([node(navigation, (x, y)) for x in range(120) for y in range(60, 120)])
    for key in range(50):
        submit_query(navigation, key, node(navigation, (key, key)), query, 0, None)
    assert [path.cost for path in drain(navigation).values()] == list(range(60, 10, -1))
    assert navigation.stats.searches == 1


def flight(text, distance, **options):
    grid, at = draw(text)
    navigation = NavigationSystem(grid, **options)
    return ask_one(navigation, at["S"], Flee(node(navigation, at["T"]), distance)), at


@pytest.mark.parametrize("budget_ms", [None, 0.001])
def test_fleeing_passes_a_nearer_dead_end_for_the_way_on(budget_ms):
    text = """
        ##.###########
        ##.###########
        ##.###########
        T.S..G........
    """
    path, at = flight(text, 5, budget_ms=budget_ms)
    assert (path.outcome, end_of(path), path.cost) == (Outcome.FOUND, at["G"], 3)


def test_fleeing_counts_walking_distance():
    path, at = flight("S#T .#. ...", 5)
    assert (path.outcome, path.cells.tolist()) == (Outcome.FOUND, [list(at["S"])])


@pytest.mark.parametrize("text", ["G.S.T" + "." * 20, "S.T" + "." * 20])
def test_the_cornered_back_away_and_never_run_past_the_threat(text):
    path, _ = flight(text, 10)
    assert (path.outcome, end_of(path)) == (Outcome.PARTIAL, (0, 0))


def test_fleeing_from_ones_own_cell_leaves_it():
    navigation = open_system()
    path = ask_one(navigation, (25, 25), Flee(node(navigation, (25, 25)), 6.0))
    assert 6 <= path.cost < 7.5


def test_a_threat_in_a_wall_counts_from_the_nearest_open_cell():
    grid, at = draw("..#.S..G..")
    navigation = NavigationSystem(grid)
    assert end_of(ask_one(navigation, at["S"], Flee(node(navigation, (2, 0)), 4.0))) == at["G"]


def test_wandering_is_seeded_stays_near_home_and_keeps_to_its_side_of_a_wall():
    navigation = open_system()
    navigation.grid.block([(27, y) for y in range(50)])

    def ends():
        home = node(navigation, (25, 25))
        return [end_of(ask_one(navigation, (24, 24), Wander(home, 5.0, seed))) for seed in range(60)]

    first = ends()
    assert first == ends()
    assert len(set(first)) > 25
    assert all(math.dist(end, (25, 25)) <= 5 and end[0] < 27 and end != (24, 24) for end in first)


def test_a_wanderer_far_from_home_heads_back_and_one_walled_in_stays():
    grid, at = draw("H" + "." * 30 + "S#P")
    navigation = NavigationSystem(grid)
    assert end_of(ask_one(navigation, at["S"], Wander(node(navigation, at["H"]), 2.0, 0))) == at["H"]
    assert end_of(ask_one(navigation, at["P"], Wander(node(navigation, at["P"]), 9.0, 0))) == at["P"]


def test_a_wander_over_any_distance_fits_one_update():
    navigation = open_system(400)
    submit_query(
        navigation, 0, node(navigation, (200, 200)), Wander(node(navigation, (0, 0)), 1e9, 1), 0, None
    )
    navigation.update()
    assert collect(navigation)[0].outcome is Outcome.FOUND


@pytest.mark.parametrize("query", [nearest_of([5]), Flee(5, 3.0), Wander(5, 3.0, 0)])
def test_a_closed_start_is_an_outcome_for_every_query(query):
    navigation = NavigationSystem(Grid([[0, 1]]))
    outcomes = [ask_one(navigation, start, query).outcome for start in ((1, 0), (7, 7))]
    assert outcomes == [Outcome.START_BLOCKED, Outcome.OFF_MAP]


def test_a_batch_that_takes_the_whole_budget_to_check_is_still_served():
    navigation = open_system(20, budget_ms=0.001)
    paths = ask_all(navigation, [(x % 20, x // 20) for x in range(400)], (9, 9))
    assert {end_of(path) for path in paths} == {(9, 9)}


@pytest.mark.parametrize(("cell", "end"), [((3, 4), (3, 4)), ((-70, 20), (0, 20)), ((10**30, 0), (49, 0))])
def test_a_goal_on_or_off_the_map_can_be_asked_as_a_query(cell, end):
    navigation = open_system()
    query = goal_query(geometry_of(navigation.grid), cell, True)
    assert end_of(ask_one(navigation, (25, 25), query)) == end
