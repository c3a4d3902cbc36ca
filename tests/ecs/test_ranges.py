"""Getting in sight of a point, within reach of one of many, and claiming one."""

import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Grid, Status
from tests.game import Game, count_reversals, length_of, open_grid, wall_depth
from tests.support import draw

HUT = """
    ...........
    ....#####..
    a...#.t.#..
    ....#......
    ....#####..
"""


@pytest.mark.parametrize("within", [3, 7, 50])
def test_an_archer_ends_where_it_sees_its_target(turned, avoidance, within):
    game, at, tile = turned(HUT, avoidance=avoidance)
    target = game.grid.center_of(*at["t"])
    archer, blind = (game.spawn(*at["a"], speed=4 * tile, layers=0) for _ in range(2))
    archer.go_to(target, within=within * tile, in_sight=True)
    blind.go_to(target, within=within * tile)
    game.run(6)
    assert [game.grid.line_of_sight(each.position, target) for each in (archer, blind)] == [True, False]
    assert archer.status == Status.ARRIVED
    assert 2 * tile < math.dist(archer.position, target) <= within * tile


def test_a_dozen_archers_all_find_sight():
    grid = open_grid(30, 21)
    grid.block([(15, y) for y in range(21) if not 9 <= y <= 11])
    game, target = Game(grid), (20.5, 10.5)
    archers = [game.spawn((1 + index % 3, 1 + index // 3)) for index in range(12)]
    for archer in archers:
        archer.go_to(target, within=9, in_sight=True)
    game.run(20)
    assert len(game.arrived) == 12
    assert all(
        grid.line_of_sight(each.position, target) and math.dist(each.position, target) <= 9
        for each in archers
    )


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("...#... a..#.T. ...#... .......", (4, 3)),
        (".....###.. a....#T#.. .....###..", (3, 1)),
        ("a.###T.. ..####.. ........", (6, 1)),
    ],
    ids=["a tower behind a wall", "the middle of a building", "the far face of a building"],
)
def test_the_blocked_cells_that_a_point_lies_in_do_not_hide_it(text, end):
    grid, at = draw(text)
    grid.block(at["T"])
    game = Game(grid)
    archer = game.spawn(at["a"])
    archer.go_to(grid.center_of(at["T"]), within=3, in_sight=True)
    game.run(4)
    assert (archer.status, archer.cell) == (Status.ARRIVED, end)


def test_a_wall_built_on_its_way_makes_it_look_for_sight_again(avoidance):
    game, target = Game(open_grid(20, 9), avoidance=avoidance), (17.5, 4.5)
    archer = game.spawn((1, 4))
    archer.go_to(target, within=6, in_sight=True)
    game.run(1)
    game.grid.block([(15, y) for y in range(2, 7)])
    game.run(6)
    assert len(game.arrived) == 1
    assert game.grid.line_of_sight(archer.position, target)


def forest(count, seed=0, **options):
    cells = np.random.default_rng(seed).permutation(
        [(x, y) for x in range(12, 40, 3) for y in range(1, 30, 3)]
    )
    game = Game(open_grid(42, 30), **options)
    game.grid.block(cells[:count])
    return game, [game.grid.center_of(cell) for cell in cells[:count]]


def test_within_reaches_the_nearest_of_blocked_points_or_stays_if_one_is_near(avoidance):
    game, trees = forest(30, avoidance=avoidance)
    far, near = game.spawn((1, 15)), game.spawn(start := (trees[0][0] + 0.9, trees[0][1] + 0.2))
    for agent in far, near:
        agent.go_to_nearest(trees, within=1.2)
    game.run(6)
    sides = [(int(x) + dx, int(y) + dy) for x, y in trees for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1)]]
    assert far.path.cost == pytest.approx(game.navigation.distance_map(sides)[15, 1])
    assert far.goal in trees
    assert math.dist(far.position, far.goal) == pytest.approx(1)
    assert (near.position, near.goal, len(game.arrived)) == (start, trees[0], 2)


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("budget", [2, 0.05])
def test_woodcutters_who_claim_never_waste_a_trip(budget):
    game, trees = forest(60)
    game.crowd.uninstall()
    game = Game(game.grid, navigation=navdemo.NavigationSystem(game.grid, budget_ms=budget))
    cutters = {
        game.entity[agent]: agent for agent in (game.spawn((1 + i % 5, 10 + i // 5)) for i in range(25))
    }
    for _ in game.frames(60):
        goals = [cutter.goal for cutter in cutters.values() if cutter.goal]
        assert len(set(goals)) == len(goals)
        for entity in game.crowd.arrived:
            trees.remove(cutters[entity].goal)
        if not trees:
            break
        for cutter in cutters.values():
            cutter.go_to_nearest(trees, within=1.2, claim=True)
    assert (len(game.arrived), trees) == (60, [])


def test_the_nearer_of_two_gets_a_point_and_two_points_may_share_a_cell():
    game, points = Game(open_grid(20, 3)), [(10.2, 1.5), (10.8, 1.5), (19.5, 1.5)]
    agents = [game.spawn((x, 1)) for x in (1, 7, 4)]
    for agent in agents:
        agent.go_to_nearest(points, claim=True)
    game.run(0.2)
    assert [agent.goal for agent in agents] == [points[2], points[0], points[1]]


@pytest.mark.parametrize("free", ["order", "deletion", "queue"])
def test_with_all_taken_it_fails_once_and_goes_when_one_is_freed(free):
    game, bed = Game(open_grid(9, 5)), [(7.5, 2.5)]
    first, second, third = game.spawn((5, 2)), game.spawn((2, 2)), game.spawn((0, 2))
    for agent in first, second, third:
        agent.go_to_nearest(bed, claim=True)
    game.run(2)
    assert [each.status for each in (first, second, third)] == [
        Status.ARRIVED,
        Status.NO_PATH,
        Status.NO_PATH,
    ]
    if free == "deletion":
        esper.delete_entity(game.entity[first])
    else:
        first.go_to((8, 0.5), queue=free == "queue")
    game.run(3)
    assert (second.position, third.status, len(game.failed)) == (bed[0], Status.NO_PATH, 2)


def test_one_cut_off_from_its_point_claims_another_and_reports_no_failure():
    grid, at = draw("b.......a....c")
    game, points = Game(grid), [grid.center_of(at[mark]) for mark in "bc"]
    agent = game.spawn(at["a"])
    agent.go_to_nearest(points, claim=True)
    game.run(0.2)
    grid.block((11, 0))
    game.run(4)
    assert (agent.position, game.failed) == (points[0], [])


RANGE_ORDERS = {
    "go_to": lambda agent, point, within: agent.go_to(point, within=within),
    "in_sight": lambda agent, point, within: agent.go_to(point, within=within, in_sight=True),
    "nearest": lambda agent, point, within: agent.go_to_nearest([point], within=within, claim=True),
}


@pytest.mark.parametrize("order", RANGE_ORDERS)
@pytest.mark.parametrize(("side", "within"), [(1, 0.85), (1, 0.99), (3, 1.85), (2, 1.45), (1, 0.75)])
def test_a_range_round_a_building_needs_room_for_the_body_and_no_cells_middle(side, within, order, avoidance):
    walls = np.zeros((9, 14))
    walls[4 : 4 + side, 8 : 8 + side] = 1
    game = Game(Grid(walls), avoidance=avoidance)
    agent, middle = game.spawn((1, 4), radius=0.3), (8 + side / 2, 4 + side / 2)
    RANGE_ORDERS[order](agent, middle, within)
    trail = game.trail(agent, 3)
    if within < side / 2 + 0.3:
        assert agent.status == Status.NO_PATH
    else:
        assert (agent.status, len(game.arrived)) == (Status.ARRIVED, 1)
        assert math.dist(agent.position, middle) <= within
        assert wall_depth(walls, trail, 0.3) < 1e-3


@pytest.mark.parametrize("order", RANGE_ORDERS)
@pytest.mark.parametrize("within", [0.5, 0.6, 0.9])
@pytest.mark.parametrize("start", [5.5, 11.5])
def test_a_plank_in_a_door_is_reached_from_the_near_side(start, within, order, avoidance):
    walls = np.zeros((21, 16))
    walls[:4, 8] = walls[5:19, 8] = 1
    game = Game(Grid(walls), avoidance=avoidance)
    game.grid.add_shape([(8.35, 4), (8.65, 4), (8.65, 5), (8.35, 5)])
    agent = game.spawn((start, 4.5), radius=0.3)
    RANGE_ORDERS[order](agent, (8.5, 4.5), within)
    assert 3 - within <= length_of(game.trail(agent, 2)) < 2.51
    assert agent.status == Status.ARRIVED


@pytest.mark.parametrize("has_pebble", [False, True])
def test_one_too_wide_for_a_corridor_waits_at_its_mouth(has_pebble, avoidance):
    walls = np.zeros((20, 30))
    walls[:, 10] = walls[9, 10:20] = walls[11, 10:20] = 1
    walls[10, 10] = 0
    game = Game(Grid(walls), avoidance=avoidance)
    if has_pebble:
        game.grid.add_shape([(1, 1), (1.5, 1), (1.5, 1.5)])
    boss = game.spawn((4.0, 5.0), radius=0.8)
    boss.go_to((12.5, 10.5), closest=True)
    game.run(4)
    assert boss.status == Status.STOPPED_SHORT
    assert math.dist(boss.position, (9.2, 10.5)) < 0.6


def pen(fence, top):
    grid = open_grid(9, 9)
    if fence == "shape":
        grid.add_shape([(0, top), (9, top), (9, top + 0.1), (0, top + 0.1)], opaque=False)
    else:
        for x in range(9):
            grid.block_edge((x, 3), (x, 4))
    return grid


@pytest.mark.parametrize(("fence", "top"), [("shape", 4.0), ("shape", 4.19), ("shape", 4.7), ("edge", 4.0)])
@pytest.mark.parametrize("order", ["go_to", "go_to_nearest"])
def test_a_range_is_reached_across_a_fence(order, fence, top, avoidance):
    game, point = Game(pen(fence, top), avoidance=avoidance), (4.6, top + 0.4)
    wolf = game.spawn((4.5, 0.5), radius=0.25)
    getattr(wolf, order)(point if order == "go_to" else [point], within=0.8)
    game.run(3)
    assert wolf.status == Status.ARRIVED
    assert wolf.position[1] <= top - 0.249
    assert math.dist(wolf.position, point) <= 0.8


@pytest.mark.parametrize("top", [4.19, 4.3, 4.7])
def test_one_that_stops_short_goes_right_up_to_a_fence(top, avoidance):
    game = Game(pen("shape", top), avoidance=avoidance)
    sheep = game.spawn((4.5, top + 0.4), radius=0.25)
    wolf, dog = game.spawn((4.5, 0.5), radius=0.25), game.spawn((1.5, 0.5), radius=0.25)
    wolf.follow(game.entity[sheep], distance=0.9)
    dog.go_to((1.5, 7.5), closest=True)
    game.run(3)
    assert (wolf.status, dog.status) == (Status.ARRIVED, Status.STOPPED_SHORT)
    assert top - 0.55 < dog.position[1] <= top - 0.249


@pytest.mark.parametrize("hz", [10, 30, 60])
def test_one_that_goes_round_a_range_does_not_shake_at_a_post(hz):
    game = Game(open_grid(10, 10))
    game.grid.add_shape([(3.2, 4.3), (3.52, 4.3), (3.52, 4.62), (3.2, 4.62)])
    for place in (3.79, 4.82), (4.6, 4.68):
        game.spawn(place, speed=3)
    carrier = game.spawn((4.0, 7.1) if hz == 60 else (2.1, 7.2), speed=2.7)
    carrier.go_to((4.5, 3.5), within=1.5)
    assert count_reversals(game.trail(carrier, 3.5, 1 / hz), 0.4 / hz) <= 2
    assert carrier.status == Status.ARRIVED


def test_a_heavy_one_wades_into_a_range_where_light_ones_stand():
    game = Game(open_grid(14, 7))
    bearer = game.spawn((1, 3), speed=1.4, radius=0.44, mass=20)
    for agent in bearer, *(game.spawn((x, 3), speed=3, radius=0.25) for x in (3, 4)):
        agent.go_to((11.5, 3.5), within=2.5)
    trail = game.trail(bearer, 7)
    assert np.ptp(trail[:, 1]) < 0.2
    assert math.dist(bearer.position, (11.5, 3.5)) <= 2.5


@pytest.mark.parametrize("mover", [True, "tiles"])
def test_one_new_point_changes_one_claim(mover):
    game = Game(open_grid(90, 20), avoidance=mover)
    hands, crops = [game.spawn((19 - i, 10)) for i in range(12)], [(85.5 - i, 5.5) for i in range(13)]
    goals = []
    for ripe in crops[:12], crops:
        for hand in hands:
            hand.go_to_nearest(ripe, claim=True)
        game.run(3, 0.1)
        goals.append([hand.goal for hand in hands])
    assert [after for before, after in zip(*goals, strict=True) if before != after] == [crops[12]]
