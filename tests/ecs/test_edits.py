"""Agents on a map that changes, and in a queue that is busy."""

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Status
from navdemo.navigation.system import path_queue_of
from tests.game import Game, length_of, open_grid, wall_depth
from tests.support import draw

TWO_WAYS = """
    a....d....b
    .#########.
    .#########.
    ...........
"""


def asked(game):
    return game.navigation.stats.searches + game.navigation.stats.cache_hits


def slow_game(**options):
    """A map and a budget on which a search from corner to corner takes many frames."""
    costs = np.random.default_rng(0).uniform(1, 9, (200, 200))
    grid = navdemo.Grid(np.zeros((200, 200)), costs=costs)
    return Game(grid, navigation=navdemo.NavigationSystem(grid, budget_ms=0.5, memory_mb=4), **options)


@pytest.mark.parametrize("seconds", [0.1, 0.95, 1.1])
def test_a_cell_blocked_ahead_is_never_entered(avoidance, seconds):
    grid, at = draw(TWO_WAYS)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    game.run(seconds)
    grid.block(at["d"])
    assert wall_depth(grid.blocked, game.trail(agent, 6)[1:], 0.3) < 1e-6
    assert (agent.status, game.failed) == (Status.ARRIVED, [])


def test_a_wall_beside_the_cells_but_across_the_smoothed_line_is_walked_round(avoidance):
    grid = open_grid(40, 20)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn((0, 0), goal=(39, 19))
    game.step()
    on_path = set(map(tuple, agent.path.cells.tolist()))
    line = [(x, int(0.5 + x * 19 / 39)) for x in range(10, 30)]
    grid.block(max(line, key=lambda cell: min(np.hypot(*np.subtract(cell, step)) for step in on_path)))
    assert wall_depth(grid.blocked, game.trail(agent, 13), 0.3) < 1e-6
    assert agent.status == Status.ARRIVED


def test_an_opened_wall_shortens_detours_and_frees_the_stranded(avoidance):
    grid, at = draw("a...d...b .#######. .#######. ......... ####e#### ....s....")
    doors = grid.add_obstacle([at["d"], at["e"]])
    game = Game(grid, avoidance=avoidance)
    detouring, stranded = game.spawn(at["a"], goal=at["b"]), game.spawn(at["s"], goal=(4, 3))
    game.run(0.25)
    assert stranded.status == Status.NO_PATH
    doors.enabled = False
    assert length_of(game.trail(detouring, 3)) < 9.1
    assert (detouring.status, stranded.status) == (Status.ARRIVED, Status.ARRIVED)
    assert (game.failed, len(game.arrived)) == ([game.entity[stranded]], 2)


def test_ground_that_gets_dearer_is_avoided(avoidance):
    grid, at = draw(TWO_WAYS)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    game.run(0.2)
    grid.set_cost(at["d"], 50)
    assert game.trail(agent, 6)[:, 1].max() > 3


def test_a_link_switched_off_is_not_taken_and_one_switched_on_is(avoidance):
    grid, at = draw("a..i..............o.b")
    link = grid.add_link(at["i"], at["o"], cost=1)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    game.run(0.2)
    link.enabled = False
    game.run(0.8)
    assert agent.position[0] == pytest.approx(4.5)
    link.enabled = True
    game.run(1)
    assert agent.status == Status.ARRIVED


def test_an_edit_replans_only_the_agents_that_it_affects():
    grid = open_grid(40, 40)
    game = Game(grid, avoidance=False)
    for y in range(0, 40, 4):
        game.spawn((0, y), goal=(39, y))
    game.run(0.1)
    door = grid.add_obstacle((20, 8))
    game.run(0.1)
    assert asked(game) == 11
    door.enabled = False
    game.run(0.1)
    assert asked(game) == 12


def test_those_about_to_meet_an_edit_are_replanned_first_and_the_rest_keep_walking():
    grid = open_grid(60, 9)
    game = Game(grid, navigation=navdemo.NavigationSystem(grid, max_queries=1, cache_size=0), avoidance=False)
    far, near = game.spawn((0, 2), goal=(59, 2)), game.spawn((45, 4), goal=(59, 4))
    game.run(0.1)
    grid.block([(50, y) for y in range(8)])
    before = far.position
    game.step()
    assert (near.path.cells[:, 1].max(), far.path.cells[:, 1].max()) == (8, 2)
    assert far.position[0] == pytest.approx(before[0] + 4 / 60)


@pytest.mark.parametrize("goal", [None, (6.5, 0.5)])
def test_an_agent_under_a_new_tower_leaves_by_the_nearest_free_cell(avoidance, goal):
    grid = open_grid(7, 7)
    game = Game(grid, avoidance=avoidance)
    agent, statue = game.spawn((2.2, 3.5)), game.spawn((4.5, 4.5), speed=0)
    game.step()
    grid.add_obstacle([(x, y) for x in range(2, 5) for y in range(2, 5)])
    if goal:
        agent.go_to(goal)
    cells = [agent.cell for _ in game.frames(3)]
    assert next(cell for cell in cells if not grid.blocked[cell[::-1]]) == (1, 3)
    assert (agent.position, statue.position) == (goal or (1.5, 3.5), (4.5, 4.5))


def test_an_agent_spawned_in_a_wall_walks_out(avoidance):
    grid, at = draw("####.b")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn((1, 0), goal=at["b"])
    game.run(1.1)
    assert (agent.status, game.failed) == (Status.ARRIVED, [])


def test_a_sealed_goal_is_not_searched_again_until_the_map_changes():
    grid = open_grid(512, 512)
    grid.block([(x, y) for x in (9, 10, 11) for y in (9, 10, 11) if (x, y) != (10, 10)])
    game = Game(grid)
    agents = [game.spawn((300 + i, 400), goal=(10, 10)) for i in range(100)]
    game.run(0.5)
    before = asked(game)
    game.run(1)
    assert (asked(game), len(game.failed)) == (before, 100)
    grid.unblock((11, 10))
    game.run(1)
    assert {agent.status for agent in agents} == {Status.MOVING}


def test_a_deleted_or_retargeted_requester_stops_its_search():
    game = slow_game()
    doomed, fickle = game.spawn((0, 0), goal=(199, 199)), game.spawn((0, 199), goal=(199, 0))
    game.run(2 / 60)
    assert (game.navigation.stats.pending, fickle.status) == (2, Status.WAITING)
    esper.delete_entity(game.entity[doomed])
    fickle.go_to((0.5, 197.5))
    trail = game.trail(fickle, 2)
    assert (game.navigation.stats.pending, fickle.position) == (0, (0.5, 197.5))
    assert trail[:, 0].max() < 2


def test_a_chaser_with_a_new_goal_every_frame_still_arrives():
    game = slow_game(avoidance=False)
    chaser = game.spawn((0, 0), speed=60)
    for frame in game.frames(12):
        chaser.go_to((190.5 + frame % 5, 190.5))
    assert np.hypot(*np.subtract(chaser.position, (192.5, 190.5))) < 4


def test_a_door_that_flips_every_frame_starves_nobody():
    game = slow_game(avoidance=False)
    door = game.grid.add_obstacle([(100, y) for y in range(95, 105)])
    agent = game.spawn((0, 0), goal=(199, 199), speed=40)
    for _ in game.frames(20):
        door.enabled = not door.enabled
    assert agent.status == Status.ARRIVED


@pytest.mark.slow
def test_ten_thousand_different_goals_are_served_within_the_budget():
    rng = np.random.default_rng(0)
    grid = navdemo.Grid(np.kron(rng.random((32, 32)) < 0.15, np.ones((8, 8))))
    game = Game(grid, avoidance=False)
    game.navigation.prepare()
    free = np.argwhere(~grid.blocked)[:, ::-1] + 0.5
    for start, goal in rng.choice(free, (10_000, 2)):
        game.spawn(tuple(start), goal=tuple(goal))
    desk = path_queue_of(game.navigation)
    assert max(desk.spent for _ in game.frames(400 / 60)) < 1.25 * desk.frame_budget
    assert Status.WAITING not in game.crowd.statuses


@pytest.mark.slow
def test_ten_thousand_agents_share_one_field():
    rng = np.random.default_rng(0)
    grid = navdemo.Grid(np.kron(rng.random((64, 64)) < 0.15, np.ones((8, 8))))
    grid.unblock((256, 256))
    game = Game(grid, avoidance=False)
    game.navigation.prepare()
    free = np.argwhere(~grid.blocked)[:, ::-1] + 0.5
    goal = tuple(free[len(free) // 2])
    for start in rng.choice(free, 10_000):
        game.spawn(tuple(start), goal=goal)
    game.run(30 / 60)
    assert Status.WAITING not in game.crowd.statuses
    assert game.navigation.stats.searches < 10


@pytest.mark.parametrize("microseconds", range(10, 40, 2))
def test_a_popular_goal_is_served_wherever_the_budget_runs_out(microseconds):
    grid = open_grid(14, 3)
    navigation = navdemo.NavigationSystem(grid, budget_ms=microseconds / 1000)
    game = Game(grid, navigation=navigation, avoidance=False)
    for x in range(14):
        game.spawn((x, 1), goal=(0, 1))  # The first stands on the goal.
    game.run(6)
    assert len(game.arrived) == 14


@pytest.mark.parametrize("wall", [(1, 2), (2, 1), (1, 1)])
def test_a_wall_built_with_its_edge_on_an_agents_centre_does_not_hold_it(avoidance, wall):
    game = Game(open_grid(6, 6), avoidance=avoidance)
    agent = game.spawn((2.0, 2.0))
    game.step()
    game.grid.block(wall)
    agent.go_to((5.5, 5.5))
    game.run(2)
    assert agent.status == Status.ARRIVED


@pytest.mark.parametrize("mover", [True, False, "tiles"])
def test_one_whose_goal_is_built_over_says_so_and_goes_back_when_it_can(mover):
    game = Game(open_grid(16, 11), avoidance=mover)
    agent = game.spawn((2, 5), goal=(10, 5))
    game.run(3)
    house = game.grid.add_obstacle([(x, y) for x in range(8, 13) for y in range(3, 8)])
    game.run(4)
    assert agent.status == Status.NO_PATH
    house.remove()
    game.run(3)
    assert (agent.position, agent.status) == ((10.5, 5.5), Status.ARRIVED)
    assert (game.arrived, game.failed) == ([game.entity[agent]], [])
