"""An agent's state does not depend on when an order comes, which world is current, or who copied it."""

import copy
import math
import pickle

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, NavigationSystem, Profile, Status
from tests.ecs.test_esper import Position
from tests.game import Game, open_grid
from tests.support import draw

BETWEEN = [101, 100, 99, 98]  # A processor of one of these priorities runs before one of the four.
ORDERS = {
    "go_to": lambda agent: agent.go_to((7.5, 1.5)),
    "within": lambda agent: agent.go_to((7.5, 1.5), within=1),
    "nearest": lambda agent: agent.go_to_nearest([(7.5, 1.5), (8.5, 8.5)]),
    "flee": lambda agent: agent.flee((0.5, 0.5), distance=6),
    "patrol": lambda agent: agent.patrol([(7.5, 1.5), (1.5, 7.5)]),
    "wander": lambda agent: agent.wander(distance=3, pause=0),
    "walk": lambda agent: agent.walk([(7.5, 1.5)]),
    "steer": lambda agent: agent.steer((1, 0)),
    "stop": lambda agent: agent.stop(),
}


class Once(esper.Processor):
    def __init__(self, action):
        self.actions = [action]

    def process(self, dt):
        while self.actions:
            self.actions.pop()()


class Counter(esper.Processor):
    frames = 0

    def process(self, dt):
        self.frames += 1


def busy_game(grid, waiting=6):
    """One search a frame, and others ahead in the queue."""
    game = Game(grid, navigation=NavigationSystem(grid, max_queries=1, cache_size=0), avoidance=False)
    for x in range(waiting):
        game.navigation.request((0, 0), (x, grid.height - 1), priority=5)
    return game


@pytest.mark.slow(cases=8)
@pytest.mark.parametrize("priority", BETWEEN[1:])
@pytest.mark.parametrize("first", ORDERS)
@pytest.mark.parametrize("second", ORDERS)
def test_an_order_given_in_mid_frame_is_the_same_as_one_given_after_it(first, second, priority):
    game = Game(open_grid(9, 9), avoidance=False)
    early, late = game.spawn((1, 1)), game.spawn((1, 1))
    for agent in early, late:
        ORDERS[first](agent)
    esper.add_processor(Once(lambda: (ORDERS[second](early), early.path, early.waypoints)), priority)
    game.step()
    ORDERS[second](late)
    game.run(2)
    assert early.status == late.status
    assert "wander" in (first, second) or early.position == late.position


def test_an_order_replaced_in_the_frame_of_its_arrival_reports_nothing():
    game = Game(open_grid(9, 9))
    agent = game.spawn((0, 0), goal=(1, 0), speed=100)
    esper.add_processor(Once(lambda: agent.go_to((8.5, 8.5))), 98)
    game.step()
    assert (game.arrived, agent.goal) == ([], (8.5, 8.5))


@pytest.mark.parametrize("priority", BETWEEN)
def test_a_frame_cut_short_by_a_change_of_world_loses_nothing(priority):
    game = Game(open_grid(12, 3))
    agent = game.spawn((0, 1), goal=(11, 1))
    game.run(0.5)
    game.grid.block([(5, 0), (5, 1)])
    esper.add_processor(Once(lambda: esper.switch_world("menu")), priority)
    before = agent.position
    game.step()
    assert (agent.position, len(game.crowd.entities)) == (before, 1)
    esper.switch_world("test")
    assert game.trail(agent, 4)[:, 1].max() > 2
    assert game.arrived == [1]


@pytest.mark.parametrize("reinstalls", [False, True])
def test_uninstalling_in_a_handler_skips_none_of_the_games_processors(reinstalls):
    game, counter = Game(open_grid(5, 5)), Counter()
    esper.add_processor(counter)

    def change_level(entity):
        game.crowd.uninstall()
        if reinstalls:
            navdemo.install(NavigationSystem(open_grid(7, 7)))

    esper.set_handler("on_arrived", change_level)
    game.spawn((0, 0), goal=(1, 0))
    game.run(1)
    assert counter.frames == 60
    assert bool(esper.get_processor(navdemo.MovementProcessor)) == reinstalls


@pytest.mark.parametrize("order", ["go_to", "within", "nearest", "flee"])
def test_a_finished_order_stays_finished_in_a_new_crowd_until_a_far_teleport(order):
    game = Game(open_grid(9, 9))
    ORDERS[order](agent := game.spawn((1, 1)))
    game.run(3)
    ended = agent.status, agent.position, agent.goal
    game.crowd.uninstall()
    game = Game(open_grid(30, 30))
    game.run(0.5)
    assert (agent.status, agent.position, agent.goal, game.arrived) == (*ended, [])
    agent.push((3, 3))
    game.run(2)
    assert (agent.status, game.arrived) == (Status.ARRIVED, [])
    assert math.dist(agent.position, agent.goal) <= max(math.dist(*ended[1:]) + 1, 1e-6)
    agent.position = (25.5, 25.5)
    game.run(0.5)
    assert (agent.status, agent.goal, agent.path, agent.position) == (Status.IDLE, None, None, (25.5, 25.5))


def test_a_far_write_to_the_position_component_drops_a_finished_order_too():
    game = Game(open_grid(9, 9), position_component=Position)
    agent = game.spawn((0, 0), body := Position(0.5, 0.5), goal=(1, 0))
    game.run(0.5)
    body.y = 8.5
    game.run(0.5)
    assert (agent.status, agent.goal, agent.position) == (Status.IDLE, None, (1.5, 8.5))


def test_a_patrol_keeps_its_leg_in_a_new_crowd():
    game = Game(open_grid(9, 9))
    ORDERS["patrol"](agent := game.spawn((6, 1)))
    game.run(0.5)
    game.crowd.uninstall()
    Game(open_grid(9, 9)).run(0.1)
    assert agent.goal == (1.5, 7.5)


@pytest.mark.parametrize("opened", "bcd")
def test_a_patrol_with_no_open_leg_resumes_whichever_opens_and_fails_no_more_meanwhile(opened):
    grid, at = draw("b.a.c .#.#. e.d..")
    doors = {name: grid.add_obstacle(at[name]) for name in "bcde"}
    game = Game(grid)
    agent = game.spawn(at["a"])
    agent.patrol([grid.center_of(at[name]) for name in "bcd"])
    for frame in game.frames(1):
        doors["e"].enabled = frame % 20 < 10
    assert (len(game.failed), game.arrived) == (3, [])
    doors[opened].enabled = False
    game.run(1)
    assert agent.cell == at[opened]


@pytest.mark.parametrize("order", ["patrol", "wander", "go_to"])
@pytest.mark.parametrize("freed_by", ["an opening", "a teleport", "a profile"])
def test_an_agent_that_is_shut_in_sets_off_when_anything_frees_it(order, freed_by):
    grid = open_grid(9, 9)
    cage = [(x, y) for x in (2, 3, 4) for y in (2, 3, 4) if (x, y) != (3, 3)]
    grid.block(cage)
    grid.set_terrain(cage, "hedge")
    game = Game(grid)
    ORDERS[order](agent := game.spawn((3, 3)))
    game.run(0.5)
    asked = game.navigation.stats
    game.run(0.5)
    assert game.navigation.stats == asked
    if freed_by == "an opening":
        grid.unblock((4, 3))
    elif freed_by == "a teleport":
        agent.position = (5.5, 3.5)
    else:
        agent.profile = Profile(terrain={"hedge": 1})
    assert np.ptp(game.trail(agent, 2), axis=0).max() > 0.9


@pytest.mark.parametrize("within", [0, 2])
@pytest.mark.parametrize("far", [(300, 4), (-40, 2), (6, 90), (-9, -30), (10**9, 3)])
def test_an_off_map_goal_ends_where_find_path_does_and_replaces_a_pending_one(far, within):
    grid, _ = draw("........ .....### .....### ...a.### #....### ##..####")
    game = busy_game(grid)
    agent = game.spawn((3, 3))
    agent.go_to((1.5, -500), closest=True)
    game.step()
    agent.go_to(grid.center_of(far), closest=True, within=within)
    game.run(4)
    assert agent.cell == tuple(game.navigation.find_path((3, 3), far, closest=True).cells[-1])


def test_a_goal_very_far_to_one_side_keeps_its_row():
    assert NavigationSystem(open_grid(5, 9)).find_path((0, 0), (10**12, 6), closest=True).cells[
        -1
    ].tolist() == [4, 6]


@pytest.mark.parametrize("order", ["go_to", "nearest", "flee"])
def test_raising_the_priority_of_a_waiting_agent_moves_it_up(order):
    game = busy_game(open_grid(30, 30), waiting=30)
    ORDERS[order](agent := game.spawn((1, 1)))
    game.run(2 / 60)
    assert agent.status == Status.WAITING
    agent.priority = 99
    game.run(2 / 60)
    assert agent.status == Status.MOVING


def test_replans_after_an_opening_never_fill_the_queue_and_all_get_their_turn():
    grid = open_grid(61, 60)
    grid.block([(30, y) for y in range(59)])
    game = Game(grid, navigation=NavigationSystem(grid, max_queries=4, cache_size=0), avoidance=False)
    walkers = [game.spawn((i % 20, i // 20), goal=(40 + i % 20, i // 20), speed=0.01) for i in range(200)]
    game.run(1)
    grid.unblock((30, 5))
    game.run(10 / 60)
    newcomer = game.spawn((0, 50), goal=(5, 50))
    game.step()
    assert newcomer.status == Status.MOVING
    game.run(1)
    assert max(walker.path.cost for walker in walkers) < 50


class Guard(Agent):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.name = "Ann"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
@pytest.mark.parametrize("frames", [0, 20])
def test_a_copy_of_an_agent_shows_the_same_and_then_goes_its_own_way(duplicate, frames):
    game = Game(open_grid(12, 12, tile_size=2), avoidance=False)
    esper.create_entity(agent := Guard((1, 1), speed=8, goal=(21, 9), priority=3))
    game.run(frames / 60)
    twin, names = (
        duplicate(agent),
        "name position speed radius priority status goal velocity heading remaining cell",
    )
    assert [getattr(twin, name) for name in names.split()] == [getattr(agent, name) for name in names.split()]
    assert (repr(twin.path), twin.waypoints.tolist()) == (repr(agent.path), agent.waypoints.tolist())
    twin.speed = 16
    twin.go_to((1, 21))
    esper.create_entity(twin)
    game.run(3)
    assert (agent.speed, agent.position, twin.position) == (8, (21, 9), (1, 21))
