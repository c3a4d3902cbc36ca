import itertools
import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from navdemo import Grid
from navdemo.poses import Pose, Shape, plan_drop
from tests.support import draw

DOT = Shape([[(0, 0)]])
BAR = Shape([[(-1, 0), (0, 0), (1, 0)], [(0, -1), (0, 0), (0, 1)]])
HOOK = Shape(
    [
        [(-1, 0), (0, 0), (1, 0), (1, 1)],
        [(0, -1), (0, 0), (0, 1), (-1, 1)],
        [(1, 0), (0, 0), (-1, 0), (-1, -1)],
        [(0, 1), (0, 0), (0, -1), (1, -1)],
    ]
)
OFF_CENTRE = Shape([[(1, 1), (2, 1)], [(1, 1), (1, 2)]])
DEFAULT_COSTS = {"down_cost": 10, "turn_cost": 15, "side_cost": 10, "run_cost": 5}


def legal_poses(blocked, shape):
    free = {(x, y) for y, x in np.argwhere(~blocked).tolist()}
    rows, columns = (range(-3, side + 3) for side in blocked.shape)
    poses = itertools.starmap(Pose, itertools.product(columns, rows, range(len(shape.rotations))))
    return [p for p in poses if all((p.x + dx, p.y + dy) in free for dx, dy in shape.rotations[p.turn])]


def rule_book(shape, pose, run, costs):
    """Each next pose, legal or not, with its run and its cost."""
    x, y, turn = pose
    height = np.ptp([dy for _, dy in shape.rotations[turn]]) + 1
    sideways = run + 1, costs["side_cost"] + costs["run_cost"] * height * (run + 1)
    turns = {(x, y, (turn + way) % len(shape.rotations)): (run, costs["turn_cost"]) for way in (1, -1)}
    return {
        (x, y + 1, turn): (0, costs["down_cost"]),
        (x - 1, y, turn): sideways,
        (x + 1, y, turn): sideways,
    } | turns


def cheapest_by_exhaustion(poses, shape, start, costs):
    longest_run = max(
        sum(pose.y == other.y for other in poses) for pose in poses
    )  # No pose is visited twice.
    index = {state: i for i, state in enumerate(itertools.product(poses, range(longest_run)))}
    edges = [
        (cost, i, index[to, next_run])
        for (pose, run), i in index.items()
        for to, (next_run, cost) in rule_book(shape, pose, run, costs).items()
        if (to, next_run) in index
    ]
    weights, *ends = zip(*edges, strict=True)
    distances = dijkstra(csr_array((weights, ends), shape=(len(index),) * 2), indices=index[start, 0])
    return dict(zip(poses, distances.reshape(len(poses), -1).min(axis=1), strict=True))


@pytest.mark.parametrize("seed", range(24))
def test_plans_are_legal_and_as_cheap_as_an_exhaustive_dijkstra(seed):
    random = np.random.default_rng(seed)
    blocked = random.random((7, 7)) < 0.14
    shape = [DOT, BAR, HOOK, OFF_CENTRE][seed % 4]
    costs = DEFAULT_COSTS if seed < 12 else {name: random.uniform(0.1, 20) for name in DEFAULT_COSTS}
    poses = legal_poses(blocked, shape)
    start = min(poses, key=lambda pose: pose.y)
    for goal, cheapest in cheapest_by_exhaustion(poses, shape, start, costs).items():
        plan = plan_drop(Grid(blocked), shape, start, goal, **(costs if seed >= 12 else {}))
        assert plan.cost == pytest.approx(cheapest)
        assert bool(plan) == (cheapest < math.inf)
        if plan:
            assert (plan.poses[0], plan.poses[-1]) == (start, goal)
            assert set(plan.poses) <= set(poses)
            run = paid = 0
            for pose, following in itertools.pairwise(plan.poses):
                run, cost = rule_book(shape, pose, run, costs)[following]
                paid += cost
            assert paid == pytest.approx(plan.cost)


def test_a_piece_tucks_under_an_overhang():
    board, _ = draw(".... ###. .... ####")
    plan = plan_drop(board, DOT, Pose(3, 0, 0), Pose(1, 2, 0))
    assert plan.waypoints == [(2, 2, 0), (1, 2, 0)]
    assert plan.cost == 10 + 10 + 15 + 20


def test_a_piece_turns_to_pass_a_gap_and_turns_back_into_its_slot():
    board, _ = draw("... ... #.# #.# #.# ... #.#")
    plan = plan_drop(board, BAR, Pose(1, 1, 0), Pose(1, 5, 0))
    assert plan.waypoints == [(1, 1, 1), (1, 5, 0)]


def test_sideways_steps_are_spread_over_the_fall():
    plan = plan_drop(Grid(np.zeros((8, 6))), BAR, Pose(0, 1, 1), Pose(3, 6, 1))
    assert plan.waypoints == [(1, 1, 1), (2, 2, 1), (3, 3, 1), (3, 6, 1)]


def test_a_piece_at_its_goal_has_a_plan_of_one_pose():
    plan = plan_drop(Grid([[0]]), DOT, Pose(0, 0, 0), Pose(0, 0, 0))
    assert (plan.poses, plan.waypoints, plan.cost) == ([(0, 0, 0)], [(0, 0, 0)], 0)


@pytest.mark.parametrize(
    ("start", "goal"),
    [((0, 1), (0, 0)), ((0, 0), (0, 3)), ((0, 0), (0, 2)), ((0, 2), (0, 3)), ((-1, 0), (0, 0))],
    ids=["upwards", "sealed off", "goal in a wall", "start in a wall", "off the board"],
)
def test_no_route_is_a_false_plan(start, goal):
    plan = plan_drop(draw(".. .. ## ..")[0], DOT, Pose(*start, 0), Pose(*goal, 0))
    assert (bool(plan), plan.poses, plan.waypoints, plan.cost) == (False, [], [], math.inf)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Shape([[(0, 0)]] * 3), "1, 2 or 4 rotations, not 3"),
        (lambda: Shape([[(0, 0)], []]), "rotation 1 has no cells"),
        (lambda: Shape([(0, 0)]), "offset"),
        (lambda: plan_drop(Grid([[0]]), DOT, Pose(0, 0, 1), Pose(0, 0, 0)), "start.turn"),
        (lambda: plan_drop(Grid([[0]]), DOT, Pose(0, 0, 0), (0, 0)), "goal must be a Pose"),
        (lambda: plan_drop(Grid([[0]]), DOT, Pose(0, 0, 0), Pose(0, 0, 0), turn_cost=-1), "turn_cost"),
        (lambda: plan_drop([[0]], DOT, Pose(0, 0, 0), Pose(0, 0, 0)), "grid must be a Grid"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()
