"""Each order, and what it reports."""

import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Profile, Status
from tests.game import Game, length_of, open_grid, wall_depth
from tests.support import draw


def gap(agent, point):
    return math.dist(agent.position, point)


def test_repeating_an_order_does_nothing_until_the_game_moves_or_stops_the_agent(avoidance):
    game = Game(open_grid(9, 9), avoidance=avoidance)
    agent = game.spawn((0, 0))
    for count, disturb in enumerate([lambda: None, agent.stop, lambda: agent.push((1, 0))], start=1):
        disturb()
        for _ in game.frames(2):
            agent.go_to((3.5, 3.5))
        assert (len(game.arrived), agent.position) == (count, (3.5, 3.5))


def test_a_replaced_or_stopped_order_reports_nothing(avoidance):
    game = Game(open_grid(9, 9), avoidance=avoidance)
    replaced, stopped = game.spawn((0, 0), goal=(2, 0)), game.spawn((0, 8), goal=(2, 8))
    game.run(0.45)
    replaced.go_to((8.5, 0.5))
    stopped.stop()
    where = stopped.position
    game.run(1)
    assert (game.arrived, game.failed, stopped.position) == ([], [], where)
    assert (stopped.status, stopped.goal, stopped.remaining, len(stopped.waypoints)) == (
        Status.IDLE,
        None,
        math.inf,
        0,
    )


def test_within_walks_up_to_a_building_from_any_side(avoidance):
    grid = open_grid(21, 21)
    grid.block([(x, y) for x in range(9, 12) for y in range(9, 12)])
    game = Game(grid, avoidance=avoidance)
    agents = [game.spawn(cell) for cell in [(0, 10), (20, 10), (10, 0), (10, 20), (8.6, 9.2)]]
    for agent in agents:
        agent.go_to((10.5, 10.5), within=2.5)
    game.run(3)
    assert [agent.position for agent in agents] == [
        (8.5, 10.5),
        (12.5, 10.5),
        (10.5, 8.5),
        (10.5, 12.5),
        (8.6, 9.2),
    ]
    assert len(game.arrived) == 5


def test_nearest_is_by_path_cost_in_one_search(avoidance):
    grid, at = draw("n#a....f .#...... .#...... .#...... ........")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"])
    agent.go_to_nearest([(0.5, 0.5), (1.5, 1.5), (-5, 0), (7.4, 0.6)])
    game.run(2)
    assert (agent.goal, agent.position, game.navigation.stats.searches) == ((7.4, 0.6), (7.4, 0.6), 1)
    assert game.arrived == [game.entity[agent]]


def test_flight_is_by_walking_distance_and_not_into_a_dead_end(avoidance):
    grid, at = draw("####.############ ####.############ t...a............")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"])
    agent.flee(grid.center_of(at["t"]), distance=10)
    game.run(3)
    assert (agent.status, agent.cell[1], agent.goal) == (Status.ARRIVED, 2, agent.position)
    assert agent.cell[0] >= 10


def test_a_cornered_agent_fails_once(avoidance):
    grid, at = draw("t.a..e")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"])
    for _ in game.frames(2):
        agent.flee(grid.center_of(at["t"]), distance=10)
    assert (agent.cell, game.failed, game.arrived) == (at["e"], [game.entity[agent]], [])


def test_a_patrol_reports_each_leg_and_skips_those_with_no_route(avoidance):
    grid, at = draw("a...b#c")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"])
    agent.patrol([grid.center_of(at[name]) for name in "bca"])
    stops = [agent.cell for _ in game.frames(4.5) if game.crowd.arrived]
    assert (stops, len(game.failed)) == ([at[name] for name in "baba"], 2)


def test_a_patrol_with_no_open_leg_waits_for_the_map_to_change():
    grid, at = draw("a#b.c")
    game = Game(grid)
    agent = game.spawn(at["a"])
    agent.patrol([grid.center_of(at[name]) for name in "bc"])
    game.run(1)
    assert (len(game.failed), agent.status) == (2, Status.NO_PATH)
    grid.unblock((1, 0))
    game.run(3)
    assert len(game.arrived) >= 3


def test_a_follower_keeps_up_replans_sparingly_and_ends_with_its_target(avoidance):
    game = Game(open_grid(60, 30), avoidance=avoidance)
    leader, follower = game.spawn((10, 5), goal=(50, 25), speed=3), game.spawn((0, 25), speed=5)
    for _ in game.frames(17):
        follower.follow(game.entity[leader], distance=2)
    assert (follower.status, follower.goal) == (Status.ARRIVED, leader.position)
    assert 1 < gap(follower, leader.position) <= 2
    assert game.navigation.stats.searches < 50
    assert (game.arrived, game.failed) == ([game.entity[leader]], [])
    esper.delete_entity(game.entity[leader])
    game.run(0.5)
    assert (follower.status, game.failed) == (Status.IDLE, [game.entity[follower]])


def test_a_follower_in_range_but_out_of_sight_comes_round(avoidance):
    grid, at = draw("a#t .#. .#. ...")
    game = Game(grid, avoidance=avoidance)
    target, follower = game.spawn(at["t"], speed=0), game.spawn(at["a"])
    follower.follow(game.entity[target], distance=3)
    game.run(3)
    assert follower.status == Status.ARRIVED
    assert grid.line_of_sight(follower.position, target.position)


@pytest.mark.slow
def test_a_thousand_followers_share_their_work_and_come_to_rest():
    rng = np.random.default_rng(0)
    game = Game(open_grid(80, 80))
    player = game.spawn((30, 40), speed=0)
    for cell in rng.permutation(np.argwhere(np.ones((80, 80))))[:1000].tolist():
        game.spawn(tuple(cell)).follow(game.entity[player], distance=2)
    for frame in game.frames(5):
        player.position = (30.5 + frame / 30, 40.5)
    assert game.navigation.stats.searches < 500
    game.run(20)
    distances = np.linalg.norm(game.crowd.positions - player.position, axis=1)[1:]
    assert np.array_equal(game.crowd.statuses[1:], np.where(distances <= 2, Status.ARRIVED, Status.BLOCKED))
    assert not game.crowd.velocities.any()
    assert distances.max() < 17


def test_wandering_stays_around_where_it_was_ordered_and_reports_nothing(avoidance):
    game = Game(open_grid(40, 40), avoidance=avoidance)
    agent = game.spawn((20, 20))
    agent.wander(distance=5, pause=0)
    trail = game.trail(agent, 30)
    assert 4 < np.linalg.norm(trail - 20.5, axis=1).max() <= 5
    assert length_of(trail) > 100
    assert (game.arrived, game.failed) == ([], [])


DOORS = """
    ....#....
    .a..n..b.
    ....#....
    ....#....
    ....#....
    ....f....
    .........
"""


@pytest.mark.parametrize("wide", [{"profile": Profile(size=2)}, {"radius": 0.8}])
def test_a_wide_agent_takes_only_the_gap_that_it_fits(avoidance, wide):
    grid, at = draw(DOORS)
    game = Game(grid, avoidance=avoidance)
    small = game.spawn(at["a"], goal=at["b"])
    assert game.trail(small, 2)[:, 1].max() < 2
    esper.delete_entity(game.entity[small])
    large = game.spawn(at["a"], goal=at["b"], **wide)
    trail = game.trail(large, 5)
    assert (large.position, trail[:, 1].max() > 5.5) == ((7.5, 1.5), True)
    assert wall_depth(grid.blocked, trail, large.radius) < 1e-6


def test_a_profile_changed_on_the_way_replans(avoidance):
    grid, at = draw(DOORS)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    game.run(0.1)
    agent.profile = Profile(size=2)
    assert game.trail(agent, 5)[:, 1].max() > 5.5
    assert game.arrived == [game.entity[agent]]


def test_a_boat_a_knight_and_a_ghost_take_three_routes():
    grid, at = draw("......... .#######. a#######b .#######. #########")
    water = [at["a"], at["b"], (0, 3), (8, 3), *((x, 4) for x in range(9))]
    grid.set_terrain(water, "water")
    grid.set_terrain([(x, y) for x in range(1, 8) for y in (1, 2, 3)], "stone")
    game = Game(grid, avoidance=False)
    kinds = [Profile(terrain={"water": 1}, elsewhere=math.inf), None, Profile(terrain={"stone": 1})]
    agents = [game.spawn(at["a"], goal=at["b"], profile=kind) for kind in kinds]
    game.run(1.2)
    assert [agent.cell[1] for agent in agents] == [4, 0, 2]
    game.run(2)
    assert len(game.arrived) == 3


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (lambda agent: agent.go_to((math.nan, 0)), "point"),
        (lambda agent: agent.go_to((1, 2, 3)), "point"),
        (lambda agent: agent.go_to((1, 1), within=-1), "within"),
        (lambda agent: agent.go_to_nearest([]), "points"),
        (lambda agent: agent.patrol([(1, math.inf)]), "points"),
        (lambda agent: agent.flee("here", distance=1), "point"),
        (lambda agent: agent.follow(1.5, distance=1), "entity"),
        (lambda agent: agent.follow(1, distance=1), "itself"),
        (lambda agent: agent.wander(distance=None), "distance"),
        (lambda agent: agent.push((1e300, 0)), "offset"),
        (lambda agent: setattr(agent, "speed", -1), "speed"),
        (lambda agent: setattr(agent, "radius", 1e9), "radius"),
        (lambda agent: setattr(agent, "profile", "boat"), "profile"),
        (lambda agent: setattr(agent, "priority", 0.5), "priority"),
        (lambda agent: esper.process(-1), "dt"),
        (lambda agent: navdemo.install(None), "navigation"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, named):
    game = Game(open_grid(5, 5))
    agent = game.spawn((0, 0), goal=(4, 0))
    game.run(0.5)
    with pytest.raises((TypeError, ValueError), match=named):
        mistake(agent)
    game.run(0.6)
    assert (agent.position, agent.radius, len(game.arrived)) == ((4.5, 0.5), 0.3, 1)


@pytest.mark.parametrize("distance", [0.3, 0.95])
@pytest.mark.parametrize("home", [(2.4, 2.4), (0.35, 0.35)], ids=["in the open", "in a corner"])
def test_it_strolls_within_less_than_a_tile(home, distance, avoidance):
    game = Game(open_grid(5, 5), avoidance=avoidance)
    sheep = game.spawn(home)
    sheep.wander(distance=distance, pause=0.5)
    trail = game.trail(sheep, 20, 0.05)
    assert length_of(trail[200:]) > 3 * distance
    assert np.linalg.norm(trail - home, axis=1).max() <= distance + 0.22
    assert wall_depth(game.grid.blocked, trail, sheep.radius) < 1e-6
    assert game.arrived == game.failed == []
