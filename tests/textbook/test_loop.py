import math

import pytest

from navdemo.textbook import search

# The estimate never overestimates, but drops by more than a step costs from "a" to "c".
ROADS = {"s": {"a": 1, "b": 1}, "a": {"c": 1}, "b": {"c": 3}, "c": {"g": 5}, "g": {}}
ESTIMATES = {"s": 0, "a": 6, "b": 0, "c": 0, "g": 0}


def drive(**options):
    return search("s", lambda town: ROADS[town].items(), "g".__eq__, heuristic=ESTIMATES.get, **options)


@pytest.mark.parametrize(
    ("reopen", "route", "cost", "order"), [(True, "sacg", 7, "sbcacg"), (False, "sbcg", 9, "sbcag")]
)
def test_an_inconsistent_heuristic_needs_reopening(reopen, route, cost, order):
    result = drive(reopen=reopen)
    assert ("".join(result.states), result.cost) == (route, cost)
    assert "".join(step.closed.state for step in result.steps) == order


@pytest.mark.parametrize(
    ("strategy", "order"),
    [
        ("depth_first", "scg"),
        ("breadth_first", "sabcdg"),
        ("hill_climb", "sad"),
        ("best_first", "sadbcg"),
        ("dijkstra", "sbcadg"),
        ("astar", "sbadcg"),
    ],
)
def test_each_strategy_takes_states_in_its_own_order(strategy, order):
    forks = {"s": {"a": 3, "b": 1, "c": 2}, "a": {"d": 1}, "b": {}, "c": {"g": 4}, "d": {}, "g": {}}
    guesses = {"s": 0, "a": 1, "b": 2, "c": 4, "d": 0, "g": 0}
    result = search("s", lambda at: forks[at].items(), "g".__eq__, heuristic=guesses.get, strategy=strategy)
    assert "".join(step.closed.state for step in result.steps) == order


def test_it_solves_the_water_jug_puzzle():
    def pourings(jugs):
        small, large = jugs
        into_large, into_small = min(small, 5 - large), min(large, 3 - small)
        poured = (small - into_large, large + into_large), (small + into_small, large - into_small)
        return [(state, 1) for state in ((3, large), (small, 5), (0, large), (small, 0), *poured)]

    assert search((0, 0), pourings, lambda jugs: jugs[1] == 4).cost == 6
    assert not search((0, 0), pourings, lambda jugs: jugs == (1, 1))


@pytest.mark.parametrize("costs", [(1, 2), (2, 1)])
def test_the_cheaper_of_two_steps_to_one_state_is_taken(costs):
    assert search(0, lambda state: [(1, cost) for cost in costs], lambda state: state == 1).cost == 1


@pytest.mark.parametrize("cost", [-1, math.nan, math.inf])
def test_a_bad_step_cost_is_refused(cost):
    with pytest.raises(ValueError, match="step's cost"):
        search(0, lambda state: [(1, cost)], lambda state: False)


def test_an_unknown_strategy_lists_the_known():
    with pytest.raises(ValueError, match="depth_first, breadth_first"):
        drive(strategy="a*")
