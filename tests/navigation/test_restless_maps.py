"""Answers on maps that are edited in every frame: each comes, and is true when it does."""

import math

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome
from navdemo.grid.access import geometry_of
from navdemo.navigation.queries import Goal, Purpose
from navdemo.navigation.system import path_queue_of
from tests.navigation.asking import Flee, Wander, collect, nearest_of, node, submit, submit_query
from tests.navigation.scenes import Scene
from tests.oracles import Oracle

SIDE = 96
WEST, EAST = (0, SIDE // 2), (SIDE - 1, SIDE // 2)


def ask_everything(scene, navigation):
    """Each key's start, goals and `closest`. A flight or a stroll has no goals."""
    random, asked = scene.random, []

    def ask(start, query, goals=(), closest=False):
        purpose = Purpose(random.integers(3))
        submit_query(navigation, len(asked), node(navigation, start), query, 0, scene.profile, purpose)
        asked.append((start, goals, closest))

    for closest in False, True:
        popular, starts = scene.cell(), [scene.cell() for _ in range(30)]
        goals = [popular] * 24 + [scene.cell() for _ in range(6)]
        options = {"closest": closest, "profile": scene.profile, "purpose": Purpose(random.integers(3))}
        submit(navigation, starts, goals, keys=range(len(asked), len(asked) + 30), **options)
        asked += [(start, [goal], closest) for start, goal in zip(starts, goals, strict=True)]
        # Twins share a search, and those with only the goal in common earn a field.
        for start in starts[:1] * 40 + starts[:10]:
            ask(start, Goal(node(navigation, goals[-1]), closest), goals[-1:], closest)
        for start in starts[:4]:
            ask(
                start,
                nearest_of([node(navigation, goal) for goal in goals[-3:]], closest),
                goals[-3:],
                closest,
            )
            ask(start, Flee(node(navigation, scene.cell()), 25.0))
            ask(start, Wander(node(navigation, scene.cell()), 4.0, 0))
    return dict(enumerate(asked))


def check_answer(oracle, question, outcome, cells, cost, is_stale):
    start, goals, closest = question
    assert len(cells) > 0 if outcome in (Outcome.FOUND, Outcome.PARTIAL) else not (len(cells) or is_stale)
    assert (outcome is Outcome.START_BLOCKED) == (not oracle.is_open(start))
    if len(cells):
        assert tuple(cells[0]) == start
        assert oracle.price(cells) == pytest.approx(cost)
        assert cost < math.inf
    if not goals or outcome is Outcome.START_BLOCKED:
        return
    least = min(oracle.costs_from(start)[y, x] for x, y in goals)
    if least < math.inf:
        assert outcome is Outcome.FOUND
        assert tuple(cells[-1]) in goals
        assert is_stale or cost == pytest.approx(least)
    elif closest:
        assert outcome is Outcome.PARTIAL
    else:
        assert outcome is (Outcome.UNREACHABLE if any(map(oracle.is_open, goals)) else Outcome.GOAL_BLOCKED)


@pytest.mark.parametrize("budget_ms", [0.02, 0.15])
@pytest.mark.parametrize("seed", range(60))
def test_every_kind_of_answer_is_true_when_it_is_delivered(seed, budget_ms):
    scene = Scene(seed, largest=20)
    navigation = NavigationSystem(scene.grid, budget_ms=budget_ms, memory_mb=(256, 0.6)[seed % 7 == 0])
    geometry, waiting = geometry_of(scene.grid), ask_everything(scene, navigation)
    crates = [scene.grid.add_obstacle(scene.cell()) for _ in range(3)]
    for _ in range(5000):
        crates.pop(0).remove()
        crates.append(scene.grid.add_obstacle(scene.cell()))
        if scene.random.random() < 0.1:
            scene.edit()
        if scene.random.random() < 0.2:  # This repairs the tables under a paused search.
            navigation.reachable(scene.cell(), scene.cell(), profile=scene.profile)
        navigation.update()
        answers = path_queue_of(navigation).collect()
        oracle = scene.oracle() if len(answers.keys) else None
        routes = np.split(geometry.cells_of(answers.nodes), answers.offsets[1:-1])
        for i, key in enumerate(answers.keys.tolist()):
            answer = Outcome(answers.outcomes[i]), routes[i], answers.costs[i], answers.stale[i]
            check_answer(oracle, waiting.pop(key), *answer)
        if not waiting:
            break
    assert not waiting


def slow_system():
    """A search across it takes many updates."""
    costs = np.random.default_rng(1).uniform(1, 9, (SIDE, SIDE))
    return NavigationSystem(Grid(np.zeros((SIDE, SIDE)), costs=costs), budget_ms=0.2)


def serve(navigation, starts, wall_in):
    """Ask the way east, and raise `wall_in(frame)` for each frame. Returns the dearest update, in budgets."""
    queue, dearest = path_queue_of(navigation), 0
    submit(navigation, starts, EAST)
    for frame in range(150):
        wall = navigation.grid.add_obstacle(wall_in(frame))
        navigation.update()
        dearest = max(dearest, queue.spent / queue.frame_budget)
        if paths := collect(navigation):
            oracle = Oracle.of(navigation.grid)
            for key, path in paths.items():
                assert (tuple(path.cells[0]), tuple(path.cells[-1])) == (starts[key], EAST)
                assert oracle.price(path.cells) == pytest.approx(path.cost)
                assert path.cost < math.inf
        if not navigation.stats.pending:
            return dearest
        wall.remove()
    raise AssertionError("a request starved")


ALONE_OR_SHARING_A_FIELD = pytest.mark.parametrize("starts", [[WEST], [(0, y) for y in range(40, 56)]])


@ALONE_OR_SHARING_A_FIELD
def test_crates_that_keep_falling_on_the_route_are_gone_round_within_the_budget(starts):
    navigation = slow_system()
    route = navigation.find_path(WEST, EAST).cells
    assert serve(navigation, starts, lambda frame: route[5 + frame % 20 : -5 : 30]) < 1.5
    assert navigation.stats.searches <= 4


@ALONE_OR_SHARING_A_FIELD
def test_a_long_wall_that_goes_up_behind_a_search_makes_it_search_again_within_the_budget(starts):
    def wall_in(frame):
        return [(frame % 2, 0)] + [(SIDE - 4, y) for y in range(SIDE - 1) if frame > 4]

    assert serve(slow_system(), starts, wall_in) < 1.5


@ALONE_OR_SHARING_A_FIELD
def test_a_request_ends_although_the_only_gap_is_never_where_it_was(starts):
    def wall_in(frame):
        x, gap = 10 + frame % 70, (0, SIDE - 1)[frame % 2]
        return [(x, y) for y in range(SIDE) if y != gap]

    navigation = slow_system()
    serve(navigation, starts, wall_in)
    assert navigation.stats.searches <= 6


def test_a_refusal_is_not_delivered_once_the_way_has_opened():
    for opening_frame in range(1, 14):
        navigation = slow_system()
        gate = navigation.grid.add_obstacle([(SIDE // 2, y) for y in range(SIDE)])
        request = navigation.request(WEST, EAST, closest=opening_frame % 2 == 0)
        for frame in range(200):
            navigation.grid.set_cost((0, 0), 2 + frame)
            gate.enabled = frame < opening_frame
            navigation.update()
            if request.done:
                break
        assert (request.path.outcome is Outcome.FOUND) == (not gate.enabled)
