"""One agent and its route."""

import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Outcome, Profile, Status
from tests.game import Game, length_of, open_grid, wall_depth
from tests.support import draw

BENDS = """
    a....#....
    ####.#.##.
    ####...##b
"""


def test_each_stage_of_the_frame_can_be_read_on_the_agent(avoidance):
    grid, at = draw(BENDS, tile_size=16, origin=(100, -50))
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"], speed=32)
    assert (agent.status, agent.remaining, agent.path) == (Status.WAITING, math.inf, None)
    game.step(0)
    assert (agent.status, agent.cell, agent.radius) == (Status.MOVING, at["a"], pytest.approx(4.8))
    assert agent.position == grid.center_of(at["a"])
    assert (agent.path.outcome, agent.path.cost, len(agent.path.cells)) == (Outcome.FOUND, 15, 16)
    turns = [(4, 0), (4, 2), (6, 2), (6, 0), (9, 0), (9, 2)]
    assert agent.waypoints.tolist() == [list(grid.center_of(cell)) for cell in turns]
    assert agent.remaining == pytest.approx(15 * 16)
    game.step(2.5)
    assert agent.position == pytest.approx(grid.center_of((4, 1)))
    assert (agent.velocity, agent.heading) == ((0, 32), (0, 1))
    assert (len(agent.waypoints), agent.remaining) == (5, pytest.approx(10 * 16))


def test_leftover_distance_carries_round_corners_and_it_stops_exactly_on_its_goal(avoidance):
    grid, at = draw(BENDS)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=(9.6, 2.4), speed=50)
    game.step(0.25)
    assert agent.position == pytest.approx((9.0, 0.5))
    game.step(0.25)
    assert (agent.position, agent.status, agent.velocity) == ((9.6, 2.4), Status.ARRIVED, (0, 0))
    game.run(1)
    assert (game.arrived, agent.remaining, agent.position) == ([game.entity[agent]], 0, (9.6, 2.4))
    assert agent.heading[1] > 0.9


def test_without_avoidance_the_frame_rate_does_not_change_where_it_is():
    rng = np.random.default_rng(0)
    grid = navdemo.Grid(rng.random((40, 40)) < 0.2)
    trips = rng.permutation(np.argwhere(~grid.blocked))[:60, ::-1].reshape(30, 2, 2) + 0.5
    places = []
    for dt in (1 / 144, 1 / 30, 0.75):
        game = Game(grid, navigation=navdemo.NavigationSystem(grid, budget_ms=None), avoidance=False)
        agents = [game.spawn(tuple(start), goal=tuple(goal)) for start, goal in trips]
        game.run(3, dt)
        places.append([agent.position for agent in agents])
        game.crowd.uninstall()
        esper.clear_database()
    assert np.abs(np.diff(places, axis=0)).max() < 1e-9
    assert np.linalg.norm(places[0] - trips[:, 0], axis=1).mean() > 8


def test_a_long_hitch_puts_nobody_in_or_through_a_wall(avoidance):
    grid, at = draw(BENDS)
    game = Game(grid, avoidance=avoidance)
    agents = [game.spawn((x, 0), goal=at["b"], speed=1 + x / 4) for x in range(4)]
    game.step(5)
    assert wall_depth(grid.blocked, game.crowd.positions, 0.3) < 1e-6
    assert all(15 - x - 5 * agent.speed - 1 < agent.remaining < 15 - x for x, agent in enumerate(agents))


def test_open_ground_is_crossed_in_one_straight_line(avoidance):
    game = Game(open_grid(100, 40), avoidance=avoidance)
    agent = game.spawn((0, 0), goal=(93.2, 31.7))
    game.step(0)
    assert agent.waypoints.tolist() == [[93.2, 31.7]]


def test_a_route_turns_at_the_corner_and_not_out_in_the_open(avoidance):
    grid = open_grid(24, 11)
    grid.block([(10, y) for y in range(1, 11)])
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn((0, 5), goal=(23, 5))
    game.step(0)
    assert np.abs(agent.waypoints[:-1] - (10.5, 0.5)).max() <= 2


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("diagonals", ["both_free", "one_free", "never"])
def test_a_disc_never_touches_a_wall(avoidance, diagonals):
    rng = np.random.default_rng(1)
    grid = navdemo.Grid(rng.random((20, 20)) < 0.25, diagonals=diagonals)
    game = Game(grid, avoidance=avoidance)
    free = np.argwhere(~grid.blocked)[:, ::-1] + 0.5
    agent = game.spawn(tuple(free[len(free) // 2]), radius=0.4, speed=12)
    for goal in rng.choice(free, 12):
        agent.go_to(goal + rng.uniform(-0.45, 0.45, 2))
        assert wall_depth(grid.blocked, game.trail(agent, 4), 0.4) < 1e-6
        assert agent.status in (Status.ARRIVED, Status.NO_PATH)
    assert len(game.arrived) > 8


def test_the_always_rule_squeezes_between_touching_corners(avoidance):
    grid, at = draw("a.## ..## ##.. ##.b", diagonals="always")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    game.run(1.5)
    assert agent.status == Status.ARRIVED


def test_smoothing_never_cuts_across_dearer_ground(avoidance):
    grid, at = draw("a99999 .99999 .99999 .99999 .....b")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    x, y = game.trail(agent, 3).astype(int).T
    assert (grid.costs[y, x].max(), agent.status) == (1, Status.ARRIVED)


def test_a_late_path_is_joined_without_turning_back(avoidance):
    grid = open_grid(60, 9)
    game = Game(
        grid, navigation=navdemo.NavigationSystem(grid, max_queries=1, cache_size=0), avoidance=avoidance
    )
    agent = game.spawn((0, 4), goal=(50, 4), speed=20)
    game.run(0.2)
    queue = [game.navigation.request((0, 0), (x, 8), priority=99) for x in range(5, 11)]
    agent.go_to((55.5, 2.5))
    trail = game.trail(agent, 3)
    assert all(request.done for request in queue)
    assert (np.diff(trail[:100, 0]) > 0.3).all()
    assert agent.position == (55.5, 2.5)


def test_replanning_every_frame_beside_a_symmetric_pillar_does_not_dither(avoidance):
    grid, at = draw("......... ......... a...#...b ......... .........")
    game = Game(grid, navigation=navdemo.NavigationSystem(grid, cache_size=0), avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    trail = []
    for frame in game.frames(2):
        agent.go_to((8.5, 2.5 + (-1) ** frame * 1e-3))
        trail.append(agent.position)
    sideways = np.sign(np.round(np.diff(np.array(trail)[:, 1]), 4))
    assert np.count_nonzero(np.diff(sideways[sideways != 0])) == 1
    assert trail[-1][0] > 7.5


def test_a_nudge_keeps_the_route_and_a_teleport_replans(avoidance):
    game = Game(open_grid(60, 60), avoidance=avoidance)
    agent = game.spawn((0, 0), goal=(50, 5))
    game.run(0.5)
    agent.position = np.add(agent.position, (0, 0.1))
    game.run(0.5)
    assert (game.navigation.stats.searches, tuple(agent.path.cells[0])) == (1, (0, 0))
    agent.position = (4.5, 35.5)
    game.step()
    assert (game.navigation.stats.searches, tuple(agent.path.cells[0])) == (2, (4, 35))


def test_the_end_of_a_partial_path_is_stopped_short_and_reported_once(avoidance):
    grid, at = draw("a..n#b")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"])
    for _ in game.frames(2):
        agent.go_to(grid.center_of(at["b"]), closest=True)
    assert (agent.status, agent.cell, agent.path.outcome) == (Status.STOPPED_SHORT, at["n"], Outcome.PARTIAL)
    assert (game.failed, game.arrived) == ([game.entity[agent]], [])


def test_a_click_off_the_map_is_an_outcome():
    game = Game(open_grid(5, 5))
    lost, eager, outside = (
        game.spawn((0, 0), goal=(-0.01, 3.0)),
        game.spawn((1, 1)),
        game.spawn((-9.0, 2.0), goal=(1, 1)),
    )
    eager.go_to((1e9, 2.5), closest=True)
    game.run(2)
    assert (lost.status, lost.path.outcome) == (Status.NO_PATH, Outcome.OFF_MAP)
    assert (outside.status, outside.position) == (Status.NO_PATH, (-9, 2))
    assert (eager.status, eager.cell) == (Status.STOPPED_SHORT, (4, 2))


def test_a_change_of_speed_neither_replans_nor_drops_the_order(avoidance):
    game = Game(open_grid(20, 3), avoidance=avoidance)
    agent = game.spawn((0, 1), goal=(19, 1))
    game.run(1)
    agent.speed = 0
    game.run(1)
    assert agent.position == pytest.approx((4.5, 1.5))
    agent.speed = 15
    game.run(1.1)
    assert (agent.status, game.navigation.stats.searches + game.navigation.stats.cache_hits) == (
        Status.ARRIVED,
        1,
    )


def test_walls_stop_a_push_and_the_agent_finds_its_way_on(avoidance):
    grid, at = draw("a.......b ....###.. ......#.. ......#.. #########")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn((3, 0), goal=at["b"])
    game.step(0)
    agent.push((0, 1e9))
    assert agent.position == pytest.approx((3.5, 3.7))
    agent.push((50, 0))
    assert agent.position == pytest.approx((5.7, 3.7))
    assert wall_depth(grid.blocked, game.trail(agent, 4), 0.3) < 1e-6
    assert agent.status == Status.ARRIVED


def test_four_direction_agents_finish_their_step_and_keep_to_centre_lines():
    game = Game(open_grid(9, 9, diagonals="never"), avoidance=False)
    agent = game.spawn((0, 4), goal=(8, 4), speed=1)
    game.run(1.25)
    agent.go_to((0.1, 0.2))
    trail = game.trail(agent, 8)
    assert trail[:, 0].max() == pytest.approx(2.5)
    assert np.isclose(trail % 1, 0.5).any(axis=1).all()
    assert (agent.position, length_of(trail)) == ((0.5, 0.5), pytest.approx(6.75, abs=0.03))
    agent.go_to((8.5, 0.5))
    game.run(0.3)
    agent.stop()
    game.run(2)
    assert (agent.position, agent.status, len(game.arrived)) == ((1.5, 0.5), Status.IDLE, 1)


def test_a_link_is_taken_in_one_jump(avoidance):
    grid, at = draw("a.i#........o.b")
    grid.add_link(at["i"], at["o"], cost=1)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["a"], goal=at["b"])
    game.step(0)
    assert agent.remaining == pytest.approx(4)
    x = game.trail(agent, 1.1)[:, 0]
    assert not ((x > 2.51) & (x < 12.49)).any()
    assert agent.status == Status.ARRIVED


def test_speed_is_in_world_units_on_oblong_tiles(avoidance):
    game = Game(open_grid(20, 20, tile_size=(32, 12)), avoidance=avoidance)
    agent = game.spawn((1, 1), goal=(15, 18), speed=50)
    assert length_of(game.trail(agent, 2)) == pytest.approx(100)


@pytest.mark.parametrize("edge", [(0.0, 0.0), (0.0, 1.7), (2.2, 0.0), (2.0, 1.0), (2.0, 1.5), (1.5, 2.0)])
def test_the_edge_of_a_wall_or_of_the_map_can_be_left_and_reached(avoidance, edge):
    grid, at = draw(".... .#.. .... ...b")
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(edge, goal=at["b"])
    game.run(2)
    assert agent.cell == at["b"]
    agent.go_to(edge)
    game.run(2)
    assert len(game.arrived) == 2
    assert math.dist(agent.position, edge) < 0.43
    assert wall_depth(grid.blocked, agent.position, 0.3) < 1e-6


def test_a_follower_in_range_and_sight_across_forbidden_ground_has_arrived():
    grid, at = draw("a....w.b")
    grid.set_terrain(at["w"], "lava")
    game = Game(grid)
    leader, dog = game.spawn(at["b"]), game.spawn(at["a"], profile=Profile(terrain={"lava": math.inf}))
    dog.follow(game.entity[leader], distance=5)
    game.run(4)
    assert dog.status == Status.ARRIVED


def test_one_who_flees_a_moving_threat_in_every_frame_is_not_blocked():
    game = Game(open_grid(80, 9))
    hare = game.spawn((10, 4))
    for frame in game.frames(5):
        assert hare.status != Status.BLOCKED
        hare.flee((8 + frame * 0.06, 4.5), distance=6)
    assert hare.position[0] > 25
