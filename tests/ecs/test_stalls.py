"""Whatever a game does, a frame's work stays near its budget, and a new order soon has its route."""

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Profile, Status
from navdemo.navigation.system import path_queue_of
from tests.game import Game, open_grid, wall_depth

SIDE = 160


class Town(Game):
    """A crowd crossing rooms, on a budget that is as tight for it as the default is for thousands."""

    def __init__(
        self, count=400, budget_ms=0.5, seed=0, speed=4, diagonals="both_free", side=SIDE, **options
    ):
        self.random = np.random.default_rng(seed)
        y, x = np.indices((side, side))
        walls = ((x % 16 == 15) | (y % 16 == 15)) & (self.random.random((side, side)) > 0.3)
        grid = navdemo.Grid(walls, diagonals=diagonals)
        super().__init__(grid, navigation=navdemo.NavigationSystem(grid, budget_ms=budget_ms), **options)
        self.navigation.prepare()
        self.free = np.argwhere(~walls & (x + y > 30))[:, ::-1]
        trips = self.points(2 * count).reshape(-1, 2, 2)
        self.agents = [self.spawn(start, goal=tuple(goal), speed=speed) for start, goal in trips]
        self.step(0)
        while Status.WAITING in self.crowd.statuses:
            self.step(0)

    def cells(self, count):
        return self.free[self.random.integers(len(self.free), size=count)]

    def points(self, count):
        return self.cells(count) + 0.5

    def order_all(self, order):
        for agent, point in zip(self.agents, self.points(len(self.agents)), strict=True):
            order(agent, point)


def box(x, y, side):
    return np.mgrid[x : x + side, y : y + side].reshape(2, -1).T


ONCE = {
    "two far cells": lambda town: town.grid.block([(20, 20), (150, 150)]),
    "scattered edits": lambda town: [town.grid.block(cell) for cell in town.cells(17)],
    "a huge obstacle": lambda town: town.grid.add_obstacle(box(40, 40, 90)),
    "walls ahead of all": lambda town: town.grid.block(
        (town.crowd.positions + town.crowd.headings)[:-1].astype(int)
    ),
    "a cheap cell": lambda town: town.grid.set_cost((80, 80), 0.5),
    "an opening": lambda town: town.grid.unblock(box(79, 70, 12)),
    "wide ranges": lambda town: town.order_all(lambda agent, point: agent.go_to(point, within=50)),
    "many points": lambda town: town.order_all(lambda agent, _: agent.go_to_nearest(town.points(300))),
    "long patrols": lambda town: town.order_all(lambda agent, _: agent.patrol(town.points(300))),
    "flight": lambda town: town.order_all(lambda agent, _: agent.flee(agent.position, distance=30)),
    "strolls": lambda town: town.order_all(lambda agent, _: agent.wander(distance=8, pause=0)),
    "new radii": lambda town: town.order_all(lambda agent, _: setattr(agent, "radius", 0.4)),
    "a new size": lambda town: setattr(town.agents[0], "radius", 0.9),
    "a new profile": lambda town: setattr(town.agents[0], "profile", Profile(elsewhere=2)),
}
EACH_FRAME = {
    "building": lambda town: town.grid.block(town.cells(1)),
    "digging": lambda town: town.grid.unblock((town.random.integers(2, 10) * 16 - 1, town.cells(1)[0, 1])),
    "painting": lambda town: town.grid.set_cost(box(*town.random.integers(20, 140, 2), 12), 3),
}


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize("name", [*ONCE, *EACH_FRAME])
def test_work_keeps_to_the_budget_and_a_new_order_does_not_wait(name, monkeypatch):
    town, work = Town(), []
    probe, queue = town.spawn((2, 2)), path_queue_of(town.navigation)
    town.step()
    spend = queue.spend
    monkeypatch.setattr(queue, "spend", lambda amount: (work.append(amount), spend(amount)))
    ONCE.get(name, id)(town)
    for frame in range(14):
        EACH_FRAME.get(name, id)(town)
        if frame == 3:
            probe.go_to((7.5, 2.5))
        work.clear()
        town.step()
        assert sum(work) + queue.spent < 2 * queue.frame_budget
    assert probe.status == Status.MOVING


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    ("diagonals", "speed"), [("both_free", 4), ("both_free", 150), ("never", 10), ("one_free", 30)]
)
def test_agents_that_wait_their_turn_to_be_checked_enter_no_wall(avoidance, diagonals, speed):
    town = Town(60, budget_ms=0.002, speed=speed, diagonals=diagonals, side=32, avoidance=avoidance)
    for pair in town.cells(6).reshape(3, 2, 2).tolist():
        town.grid.add_link(*map(tuple, pair), cost=1)
    for _ in range(40):
        ahead = town.crowd.positions + town.crowd.headings * town.random.uniform(0.9, 3)
        town.grid.block(town.random.choice(ahead, 4).astype(int).clip(0, 31))
        was_clear = [wall_depth(town.grid.blocked, point, 0.3) < 1e-6 for point in town.crowd.positions]
        town.step()
        assert wall_depth(town.grid.blocked, town.crowd.positions[was_clear], 0.3) < 1e-6


def test_everyone_under_a_huge_obstacle_gets_out_and_nobody_fails_for_having_been_in_it():
    game = Game(open_grid(100, 100))
    agents = [game.spawn((x, y), goal=(x, 2), speed=30) for x in range(20, 80, 3) for y in range(20, 80, 3)]
    game.step()
    game.grid.add_obstacle(box(15, 15, 70))
    game.run(2)
    assert not any(game.grid.blocked[agent.cell[::-1]] for agent in agents)
    assert game.failed == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda grid: grid.block([(3, 3), (196, 196)]),
        lambda grid: grid.set_cost((100, 40), 0.5),
        lambda grid: grid.set_cost([(100, 40), (100, 160)], 9),
        lambda grid: grid.unblock((100, 60)),
        lambda grid: grid.block((5, 100)),  # On the route of one, behind it.
    ],
)
def test_an_edit_that_neither_touches_nor_could_shorten_a_route_disturbs_nobody(edit):
    def play(edit):
        grid = open_grid(200, 200)
        grid.block((100, 60))
        game = Game(grid)
        for y in range(90, 110, 2):
            game.spawn((0, y), goal=(60, y), speed=40)
        game.run(0.8)
        edit(grid)
        game.run(0.3)
        game.crowd.uninstall()
        esper.clear_database()
        return [agent.position for agent in game.entity], game.navigation.stats

    assert play(edit) == play(id)


def test_a_thousand_flee_within_half_a_second_and_thousands_all_stroll():
    game = Game(open_grid(512, 512))
    game.navigation.prepare()
    agents = [game.spawn((x, y)) for x in range(60, 460, 4) for y in range(60, 460, 8)]
    game.step()
    for agent in agents[:1000]:
        agent.flee(np.add(agent.position, 1), distance=30)
    game.run(0.5)
    assert np.count_nonzero(game.crowd.statuses == Status.MOVING) == 1000
    for agent in agents:
        agent.wander(distance=8, pause=0)
    game.run(1.5)
    assert np.mean(game.crowd.statuses == Status.MOVING) > 0.97


@pytest.mark.parametrize(
    "order",
    [
        lambda agent, shift: agent.go_to_nearest([(190.5 + shift, 190.5), (150.5, 199.5 - shift)]),
        lambda agent, shift: agent.flee((shift + 0.5, 0.5), distance=150),
    ],
    ids=["go_to_nearest", "flee"],
)
def test_a_new_point_in_every_frame_still_gets_a_route(order):
    grid = navdemo.Grid(np.zeros((200, 200)), costs=np.random.default_rng(0).uniform(1, 9, (200, 200)))
    game = Game(grid, navigation=navdemo.NavigationSystem(grid, budget_ms=0.5, memory_mb=4))
    agent = game.spawn((9, 9), speed=40)
    for frame in game.frames(4):
        order(agent, frame % 7)
    assert np.hypot(*agent.position) > 80


@pytest.mark.slow
def test_an_agent_waits_for_its_profiles_table_and_holds_up_nobody():
    grid = open_grid(700, 700)
    grid.block([(20, y) for y in range(699) if y != 5])
    game = Game(grid)
    small = game.spawn((2, 2))
    game.navigation.prepare()
    game.step()
    large = game.spawn((10, 5), goal=(30, 5), radius=0.9)
    small.go_to((7.5, 2.5))
    game.run(3 / 60)
    assert (small.status, large.status, large.position) == (Status.MOVING, Status.WAITING, (10.5, 5.5))
    game.run(3)
    assert game.failed == [game.entity[large]]


def test_a_pile_spreads():
    game = Game(open_grid(40, 40))
    for _ in range(400):
        game.spawn((20, 20))
    game.run(3)
    offsets = game.crowd.positions[:, None] - game.crowd.positions
    assert np.sort(np.linalg.norm(offsets, axis=2))[:, 1].min() > 0.57


def test_deleted_agents_keep_their_paths_while_others_take_their_slots():
    town = Town(600, budget_ms=2, side=64)
    town.agents[7].profile = Profile(elsewhere=2)
    town.agents[8].stop()
    town.run(0.2)

    def paths():
        return [(agent.path and agent.path.cells.tolist(), agent.waypoints.tolist()) for agent in leavers]

    leavers = town.agents
    before = paths()
    for agent in leavers:
        esper.delete_entity(town.entity[agent])
    for count in (0, 10, 300, 900):
        for start, goal in zip(town.points(count), town.points(count), strict=True):
            town.spawn(start, goal=tuple(goal))
        town.run(0.1)
        assert paths() == before


@pytest.mark.parametrize("form", [tuple, list, np.array])
@pytest.mark.parametrize("container", [list, np.array])
def test_points_that_the_game_changes_in_place_are_a_new_order(form, container):
    game = Game(open_grid(9, 9))
    agent, points = game.spawn((0, 0)), container([form((8.5, 0.5)), form((8.5, 8.5))])
    for _ in game.frames(0.2):
        agent.go_to_nearest(points)
    assert (agent.goal, game.navigation.stats.searches + game.navigation.stats.cache_hits) == ((8.5, 0.5), 1)
    if isinstance(points[1], tuple):
        points[1] = 2.5, 0.5
    else:
        points[1][:] = 2.5, 0.5
    agent.go_to_nearest(points)
    game.step()
    assert agent.goal == (2.5, 0.5)
