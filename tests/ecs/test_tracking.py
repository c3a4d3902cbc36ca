"""Orders that are given in every frame for a point that moves."""

import itertools
import math

import numpy as np
import pytest

import navdemo
from navdemo import Grid, Status
from tests.game import Game, count_reversals, length_of, open_grid
from tests.modes import RATES

ORDERS = {
    "go_to": lambda agent, point: agent.go_to(point),
    "within": lambda agent, point: agent.go_to(point, within=2),
    "flee": lambda agent, point: agent.flee(point, distance=4),
}


@RATES
@pytest.mark.parametrize("pace", [1, 2, 3])
@pytest.mark.parametrize(("order", "lead"), [("go_to", 0), ("within", -2), ("flee", 4)])
def test_it_keeps_pace_with_the_point_and_stands_when_that_does(order, lead, pace, hz, avoidance):
    game = Game(open_grid(40, 30), avoidance=avoidance)
    agent = game.spawn((7 + 0.8 * lead, 4.5 + 0.6 * lead))
    steps, speeds = [], []
    point, way = (7, 4.5), np.array([0.8, 0.6])
    for _ in range(6 * hz):
        before = agent.position
        way = np.subtract(before, point) / math.dist(before, point) if order == "flee" else way
        point = tuple(point + way * pace / hz)
        ORDERS[order](agent, point)
        game.step(1 / hz)
        steps.append(math.dist(before, agent.position) * hz)
        speeds.append(math.hypot(*agent.velocity))
    assert np.abs(np.array([steps, speeds])[:, 3 * hz :] - pace).max() < 0.1 * pace
    assert math.dist(agent.position, point) == pytest.approx(
        abs(lead), abs=0.1 + 0.01 + (order == "flee") / hz * pace
    )
    for _ in game.frames(1, 1 / hz):
        ORDERS[order](agent, point)
    assert (agent.status, agent.velocity) == (Status.ARRIVED, (0, 0))


def test_one_that_is_held_up_meanwhile_goes_on_at_its_full_speed():
    game = Game(open_grid(20, 5), avoidance=False)
    agent = game.spawn((2.5, 2.5))
    for frame in game.frames(1):
        agent.go_to((2.5 + frame / 100, 2.5))
    agent.go_to((3.11, 2.5))
    agent.paused = True
    game.step()
    agent.push((4, 0))
    agent.paused = False
    game.run(1.2)
    assert agent.position == (3.11, 2.5)


@RATES
@pytest.mark.parametrize("y", [3.6, 4.1, 4.7])
def test_it_flees_round_a_rock_from_a_drifting_threat_with_no_turning_back(y, hz):
    grid = open_grid(20, 9)
    grid.add_shape([(6.2, 3.4), (7.3, 3.1), (7.8, 4.4), (7, 5.2), (6.1, 4.6)])
    game = Game(grid)
    sheep = game.spawn((5.5, y))
    trail = []
    for frame in game.frames(4, 1 / hz):
        sheep.flee((4 + 0.05 * frame / hz, 4.2), distance=7)
        trail.append(sheep.position)
    steps = np.diff(trail, axis=0)
    assert (steps[1:] * steps[:-1]).sum(axis=1).min() >= 0
    assert math.dist(sheep.position, (4.2, 4.2)) > 6


@RATES
def test_a_cornered_flock_rests_while_the_threat_sways_and_reports_each_order(hz):
    game = Game(open_grid(4, 4))
    flock = [game.spawn((x, y)) for x in (2, 3) for y in (1, 2, 3)]
    places = []
    for frame in game.frames(15, 1 / hz):
        game.failed = []
        for sheep in flock:
            sheep.flee((0.7, 0.7 + 0.3 * math.sin(frame / hz)), distance=9)
        places.append(game.crowd.positions.copy())
    game.step(1 / hz)
    assert np.ptp(places[-4 * hz :], axis=0).max() < 0.01
    assert {sheep.status for sheep in flock} == {Status.STOPPED_SHORT}
    assert sorted(game.failed) == sorted(game.entity.values())


def test_a_flight_ends_at_its_whole_distance_from_where_the_threat_stops():
    game = Game(open_grid(20, 1))
    sheep = game.spawn((3.5, 0.5), speed=2)
    for frame in game.frames(4):
        sheep.flee((1.5 + min(frame, 18) / 20, 0.5), distance=6)
    assert (sheep.status, sheep.position[0] >= 8.4) == (Status.ARRIVED, True)


@RATES
def test_a_lone_chaser_is_never_blocked(hz, avoidance):
    game = Game(open_grid(50, 30), avoidance=avoidance)
    zombie = game.spawn((34.4, 26.6), speed=1.2)
    for frame in game.frames(6, 1 / hz):
        assert zombie.status != Status.BLOCKED
        zombie.go_to((1.6 + 3.4 * frame / hz, 27.3))


def test_one_that_is_safe_stands_can_be_saved_and_is_no_goal_to_a_chaser(avoidance):
    game = Game(open_grid(30, 3), avoidance=avoidance)
    sheep, wolf = game.spawn((10.2, 1.5)), game.spawn((20.5, 1.5))
    for frame in game.frames(0.2):
        sheep.flee((2 + frame / 100, 1.5), distance=5)
    game.step()
    assert (sheep.status, sheep.position, sheep.goal) == (Status.ARRIVED, (10.2, 1.5), (10.2, 1.5))
    assert game.crowd.save()
    wolf.go_to((2.11, 1.5))
    game.run(6)
    assert wolf.position == (2.11, 1.5)


@RATES
def test_one_that_is_held_up_is_blocked_though_its_point_moves(hz):
    walls = np.zeros((12, 12))
    walls[5, 1:] = 1
    game = Game(Grid(walls))
    game.spawn((0.5, 5.5), speed=0)
    hero = game.spawn((6.5, 8.5))
    for frame in game.frames(7, 1 / hz):
        hero.go_to((8 + 0.3 * frame / hz, 1.5))
    assert hero.status == Status.BLOCKED


@RATES
def test_under_the_games_physics_a_chaser_at_full_speed_is_never_blocked(hz):
    game = Game(open_grid(60, 5), move=False)
    wolf = game.spawn((1.5, 2.5))
    for frame in game.frames(8, 1 / hz):
        assert wolf.status != Status.BLOCKED
        wolf.position = np.add(wolf.position, np.divide(wolf.velocity, hz))
        wolf.go_to((5 + 3.8 * frame / hz, 2.5), within=1)


def test_a_chaser_in_range_makes_no_search():
    game = Game(open_grid(20, 9))
    wolf = game.spawn((5.5, 4.5))
    for frame in game.frames(1):
        wolf.go_to((7 + math.sin(frame) / 9, 4.5), within=3)
    game.step()
    assert (wolf.status, wolf.position, len(game.arrived)) == (Status.ARRIVED, (5.5, 4.5), 60)
    assert game.navigation.stats.searches + game.navigation.stats.cache_hits <= 1


@pytest.mark.parametrize(("start", "goal"), [(4.9, 5.1), (5.1, 4.9)])
def test_a_step_over_the_edge_of_dear_ground_is_no_longer_than_that(start, goal):
    game = Game(Grid(np.zeros((3, 9)), costs=np.tile([1] * 5 + [2] * 4, (3, 1))))
    agent = game.spawn((start, 1.2), goal=(goal, 1.2))
    assert length_of(game.trail(agent, 1)) == pytest.approx(0.2)


@RATES
@pytest.mark.parametrize("sway", [2, 3.5])
def test_a_flight_from_a_swaying_threat_is_reported_only_at_its_distance(sway, hz):
    game = Game(open_grid(40, 3))
    sheep = game.spawn((12.5, 1.5))
    for frame in range(8 * hz):
        sheep.flee(threat := (10 + 2 * math.sin(sway / 2 * frame / hz), 1.5), distance=5)
        game.step(1 / hz)
        assert not game.crowd.arrived or math.dist(sheep.position, threat) > 4.85
    assert game.arrived


def test_a_chaser_that_has_met_a_fellow_arrives_only_in_range():
    game = Game(open_grid(60, 9))
    wolves = [game.spawn((x, 4.5)) for x in (3.5, 5.5)]
    for frame in range(600):
        point = 6 + 4.3 * max(frame - 60, 0) / 60 + frame / 6000, 4.5
        for wolf in wolves[: 1 + (frame < 60)]:
            wolf.go_to(point, within=0.8)
        game.step()
        assert wolves[0].status != Status.ARRIVED or math.dist(wolves[0].position, point) < 1.5


def count_halts(trail):
    is_moving = np.diff(trail, axis=0).any(axis=1)
    return int((is_moving[:-1] & ~is_moving[1:]).sum())


@pytest.mark.parametrize("pace", [1, 2])
def test_it_flees_along_a_wall_without_halting(pace, avoidance):
    game = Game(open_grid(50, 8), avoidance=avoidance)
    sheep = game.spawn((6.0, 0.6))
    trail = []
    for frame in game.frames(10):
        sheep.flee((3 + pace * frame / 60, 2.5), distance=4)
        trail.append(sheep.position)
    assert count_halts(trail) == 0
    assert trail[-1][0] > 5 + 10 * pace


@pytest.mark.parametrize("pace", [1, 2])
def test_one_across_a_river_from_a_stroller_keeps_level_without_halting(pace, avoidance):
    river = np.zeros((12, 40))
    river[4:8] = 1
    game = Game(Grid(river), avoidance=avoidance)
    stroller, dog = game.spawn((2, 10), goal=(38, 10), speed=pace), game.spawn((2, 3))
    dog.follow(game.entity[stroller], distance=1)
    trail = game.trail(dog, 12)
    assert count_halts(trail[180:]) == 0
    assert stroller.position[0] - dog.position[0] == pytest.approx(1, abs=2)


@RATES
@pytest.mark.parametrize("mouse", ["ahead", "drifting"])
def test_with_the_mouse_held_over_a_wall_it_walks_up_to_that_at_full_speed(mouse, hz, avoidance):
    walls = np.zeros((10, 25))
    walls[:, 15:] = 1
    game = Game(Grid(walls), avoidance=avoidance)
    hero = game.spawn((10.0, 5.5))
    for frame in game.frames(1.3, 1 / hz):
        hero.go_to((hero.position[0] + 3 if mouse == "ahead" else 17 + 0.3 * frame / hz, 5.5), closest=True)
    assert hero.position[0] >= 14.5


@pytest.mark.parametrize("camera", ["exact", "whole pixels", "eased"])
def test_a_held_mouse_under_a_following_camera_does_not_shake_the_hero(camera):
    grid = navdemo.load_level("town").grid
    tile = grid.tile_size[0]
    game, random = Game(grid, avoidance=False), np.random.default_rng(5)
    cells = random.choice(np.argwhere(~grid.blocked)[:, ::-1], 40)
    heroes = [game.spawn(grid.center_of(cell), speed=4.5 * tile) for cell in cells]
    mice = 3 * tile * np.exp(1j * random.uniform(0, math.tau, (40, 1))).view(float)
    trails, cameras = [], np.array([hero.position for hero in heroes])
    for _ in game.frames(8):
        trails.append([hero.position for hero in heroes])
        cameras += (trails[-1] - cameras) * (0.08 if camera == "eased" else 1)
        points = (cameras.round() if camera == "whole pixels" else cameras) + mice
        for hero, point in zip(heroes, points, strict=True):
            hero.go_to(point, closest=True)
    assert max(count_reversals(trail) for trail in np.swapaxes(trails[-180:], 0, 1)) <= 4


@RATES
def test_it_turns_once_where_its_flight_meets_a_corner(hz, avoidance):
    walls = np.zeros((14, 14))
    walls[4:11, 12] = walls[10, 6:12] = 1
    game = Game(Grid(walls), avoidance=avoidance)
    sheep = game.spawn((9.69, 8.09), speed=2.35, radius=0.25)
    trail = []
    for frame in game.frames(4, 1 / hz):
        sheep.flee((7.34 + 0.31 * frame / hz, 7.31 + 0.19 * frame / hz), distance=3.75)
        trail.append(sheep.position)
    assert count_reversals(trail) <= 1


@pytest.mark.parametrize("angle", np.arange(0.1, math.tau, 0.8))
def test_it_flees_away_from_a_threat_in_its_own_cell(angle):
    game, away = Game(open_grid(21, 21)), np.array([math.cos(angle), math.sin(angle)])
    sheep = game.spawn(start := tuple(10.5 + 0.3 * away))
    sheep.flee(threat := tuple(10.5 - 0.3 * away), distance=4)
    game.run(3)
    assert np.subtract(sheep.position, start) @ away > 0.85 * math.dist(sheep.position, start)
    assert math.dist(sheep.position, threat) >= 4


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("pace", [0.2, 0.5])
@pytest.mark.parametrize("order", ["go_to", "follow"])
@pytest.mark.parametrize("traits", [{"mass": math.inf}, {"avoids": 0}, {"speed": 0}], ids=str)
def test_a_chaser_does_not_bounce_off_a_slow_quarry_that_will_not_yield(traits, order, pace, hz):
    game = Game(open_grid(30, 9))
    quarry = game.spawn((15.0, 4.5), goal=(25.0, 4.5), **{"speed": pace} | traits)
    chaser, trail = game.spawn((13.0, 4.6)), []
    for frame in game.frames(5, 1 / hz):
        if not quarry.speed:
            quarry.position = 15 + pace * frame / hz, 4.5
        if order == "follow":
            chaser.follow(game.entity[quarry], distance=0)
        else:
            chaser.go_to(quarry.position)
        trail.append(chaser.position)
    assert count_reversals(trail) <= 2
    assert math.dist(chaser.position, quarry.position) < 0.75


@pytest.mark.parametrize("seed", range(4))
def test_a_new_route_among_shapes_does_not_begin_with_a_walk_back(seed):
    grid, random = open_grid(12, 12), np.random.default_rng(seed)
    for x, y, width, height in np.c_[random.uniform(0, 11, (25, 2)), random.uniform(0.1, 1.2, (25, 2))]:
        grid.add_shape([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
    game = Game(grid, avoidance=False)
    starts = [grid.nearest_free(point, radius=0.3) for point in random.uniform(0, 12, (600, 2))]
    agents = [game.spawn(start, goal=goal, speed=1e-3) for start, goal in itertools.pairwise(starts)]
    game.run(2)
    routes = [np.array([agent.position, *agent.waypoints[:2]]) for agent in agents]
    legs = np.array([np.diff(route, axis=0) for route in routes if len(route) == 3]).view(complex)[..., 0]
    legs = legs[(abs(legs) > 0.12).all(axis=1)]  # Round a corner it goes by points up to this far apart.
    assert len(legs) > 100
    assert abs(np.angle(legs[:, 1] / legs[:, 0])).max() < math.radians(165)


@RATES
@pytest.mark.parametrize("distance", [0, 1])
def test_a_quick_follower_never_waits_or_halts_behind_a_steady_leader(distance, hz):
    game = Game(open_grid(30, 9), avoidance=False)
    leader, pet = game.spawn((3.0, 4.5), speed=0), game.spawn((2.2, 4.5), speed=5.2)
    pet.follow(game.entity[leader], distance=distance)
    for frame in game.frames(6, 1 / hz):
        leader.position = 3 + 2.3 * frame / hz, 4.5
        if frame > 2 * hz:
            assert pet.status != Status.WAITING
            assert pet.velocity[0] == pytest.approx(2.3, rel=0.3)


@pytest.mark.parametrize("hz", [10, 30, 60])
def test_one_that_must_see_a_point_that_passes_behind_a_pillar_does_not_stutter(hz):
    game = Game(open_grid(40, 30))
    game.grid.block([(x, y) for x in (12, 13) for y in (12, 13)])
    gunman, trail = game.spawn((9.4, 15.6), speed=3, radius=0.25), []
    for frame in game.frames(6, 1 / hz):
        gunman.go_to((9.4 + 1.4 * frame / hz, 10.6), within=6.25, in_sight=True)
        trail.append(gunman.position)
    speeds = np.linalg.norm(np.diff(trail, axis=0), axis=1) * hz
    rests = [len(list(run)) / hz for is_moving, run in itertools.groupby(speeds, bool) if not is_moving]
    assert max(speeds) == pytest.approx(3)
    assert sum(seconds < 0.3 for seconds in rests[:-1]) <= 2


@pytest.mark.parametrize("hz", [10, 60])
def test_it_flees_on_while_a_tree_passes_between_it_and_the_threat(hz):
    game = Game(open_grid(60, 20))
    game.grid.block([(x, y) for x in (20, 21) for y in (1, 2)])
    boar, trail = game.spawn((17.0, 0.5)), []
    for frame in game.frames(10, 1 / hz):
        boar.flee((8 + 2 * frame / hz, 3.5), distance=9)
        trail.append(boar.position)
    assert (count_halts(trail), count_reversals(trail)) == (0, 0)


@RATES
def test_it_gets_its_distance_from_a_threat_that_creeps_after_it(hz):
    game = Game(open_grid(80, 40))
    boar = game.spawn((24.0, 20.5))
    for frame in range(4 * hz):
        boar.flee(threat := (20 + 0.15 * frame / hz, 20.5), distance=9)
        game.step(1 / hz)
        assert not game.crowd.arrived or math.dist(boar.position, threat) >= 9
    assert (boar.status, len(game.arrived) > hz, boar.goal) == (Status.ARRIVED, True, boar.position)
    assert game.crowd.save()


@pytest.mark.parametrize("hz", [30, 60])
def test_it_flees_smoothly_from_one_who_comes_round_a_table(hz):
    walls = np.zeros((9, 12))
    walls[1:6, 9:11] = 1
    game = Game(Grid(walls))
    thief, cop, trail = game.spawn((11, 1), speed=3.1), game.spawn((6, 8), speed=2.8), []
    cop.follow(game.entity[thief], distance=0.9)
    for _ in game.frames(3, 1 / hz):
        thief.flee(cop.position, distance=5.6)
        trail.append(thief.position)
    assert count_halts(trail) <= 2
    assert count_reversals(trail) == 0


@pytest.mark.parametrize(("order", "lead"), [("go_to", 0), ("within", -2), ("flee", 4)])
def test_its_next_order_hides_none_of_its_pace_from_a_game_that_draws_after_that(order, lead):
    game = Game(open_grid(40, 9))
    agent = game.spawn((7.0 + lead, 4.5))
    for frame in game.frames(2):
        ORDERS[order](agent, (7 + frame / 60, 4.5))
        assert frame < 60 or (agent.status, agent.velocity[0]) == (Status.MOVING, pytest.approx(1, abs=0.1))
