"""One agent among shapes."""

import itertools
import math

import esper
import numpy as np
import pytest
import shapely

import navdemo
from navdemo import Profile, Status
from tests.game import Game, length_of, open_grid
from tests.support import direction
from tests.true_walls import trips
from tests.true_walls.yards import Yard

BODIES = {"radius": 0.25}, {"box": (0.5, 0.3)}, {"radius": 0.8}
with_each_body = pytest.mark.parametrize("body", BODIES, ids=str)
with_each_walker = pytest.mark.parametrize("avoidance", [True, False])


def rectangle(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def turned(points, angle, middle):
    points = (np.array(points, float) @ [1, 1j]) * direction(angle) + complex(*middle)
    return [(point.real, point.imag) for point in points.tolist()]


def width_of(body, angle):
    """Across a way at that angle."""
    width, height = body.get("box", (0, 0))
    return 2 * body.get("radius", 0) + abs(width * math.sin(angle)) + abs(height * math.cos(angle))


def status_after(grid, start, goal, seconds=8, **options):
    game = Game(grid, avoidance=options.pop("avoidance", True))
    agent = game.spawn(start, goal=goal, speed=6, **options)
    game.run(seconds)
    esper.delete_entity(game.entity[agent], immediate=True)
    game.crowd.uninstall()
    assert agent.status != Status.ARRIVED or math.dist(agent.position, goal) < 1e-3
    return agent.status


@pytest.mark.parametrize("seed", range(30))
def test_a_trip_ends_as_the_true_room_says_and_enters_nothing(seed):
    assert [fault for each in range(6 * seed, 6 * seed + 6) for fault in trips.faults_in(each)] == []


@with_each_body
@pytest.mark.parametrize("kind", ["slot", "lane", "points", "fence ends"])
@pytest.mark.parametrize("seed", range(20))
def test_a_gap_of_its_own_width_lets_it_by_and_a_narrower_one_does_not(seed, kind, body):
    rng = np.random.default_rng(seed)
    angle = rng.choice([0, math.pi / 2, math.pi / 4, rng.uniform(0, math.tau)])
    angle = angle if "radius" in body or kind != "points" else 0  # A box can zigzag between slanted points.
    angle = 0 if "box" in body and kind == "fence ends" else angle
    middle = rng.choice([7, 7.5, rng.uniform(7, 8), rng.uniform(7, 8)], 2)
    for less, expected in (0, Status.ARRIVED), (0.002, Status.NO_PATH):
        grid, half = open_grid(15, 15), (width_of(body, angle) - less) / 2
        for side in half, -half:
            far = math.copysign(20, side)
            parts = {
                "slot": [rectangle(-1.2, side, 1.2, far)],
                "lane": [[(-3, side), (3, side)], [(0, side), (0, far)]],
                "points": [[(0, side), (3, far), (-3, far)]],
                "fence ends": [[(0, side), (0, far)]],
            }
            for part in parts[kind]:
                grid.add_shape(turned(part, angle, middle))
        start, goal = turned([(-5, 1.5), (5, -1.5)], angle, middle)
        assert status_after(grid, start, goal, avoidance=bool(seed % 2), **body) == expected


@with_each_walker
@pytest.mark.parametrize("y", [3.5, 3.3, 3.0])
def test_a_fence_through_a_tile_parts_its_two_sides(y, avoidance):
    grid = open_grid(9, 7)
    grid.add_shape([(0, y), (7, y)])
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn((1.5, y - 0.1), goal=(1.5, y + 0.1), radius=0.1)
    trail = game.trail(agent, 4)
    assert agent.status == Status.ARRIVED
    assert agent.position == pytest.approx((1.5, y + 0.1))
    assert 11 < length_of(trail) < 12.1


@pytest.mark.parametrize(
    ("start", "goal"), [((2.5, 3.1), (25.5, 3.1)), ((9.5, 3.1), (20.5, 3.1)), ((20.5, 5.5), (6.5, 3.1))]
)
def test_a_lane_behind_a_fence_is_walked_though_the_nodes_are_outside_it(start, goal):
    grid = open_grid(30, 7)
    grid.block([(x, 2) for x in range(30)])
    grid.add_shape([(4, 3.25), (27, 3.25)])
    grid.add_shape([(15, 3.25), (15, 7)])
    assert status_after(grid, start, goal, radius=0.1) == Status.ARRIVED


def test_a_pen_that_has_no_node_can_be_walked_in_and_not_left():
    grid = open_grid(8, 6)
    for side in shapely.get_coordinates(shapely.box(1.7, 2.7, 5.3, 3.3).boundary)[np.c_[0:4, 1:5]]:
        grid.add_shape(side)
    assert status_after(grid, (2.0, 3.0), (5.0, 2.9), radius=0.1) == Status.ARRIVED
    assert status_after(grid, (2.0, 3.0), (6.5, 4.5), radius=0.1) == Status.NO_PATH
    assert status_after(grid, (6.5, 4.5), (2.0, 3.0), radius=0.1) == Status.NO_PATH


@with_each_walker
def test_shapes_that_only_touch_do_not_leak(avoidance):
    grid = open_grid(6, 6)
    grid.add_shape(rectangle(0, 2.3, 2.7, 2.8))
    grid.add_shape(rectangle(2.7, 2.8, 6, 3.1))
    assert status_after(grid, (3.5, 1.0), (2.0, 4.5), radius=0, avoidance=avoidance) == Status.NO_PATH
    assert not grid.line_of_sight((3.7, 1.8), (1.7, 3.8))


@with_each_body
def test_a_speck_is_gone_round(body):
    grid = open_grid(8, 5)
    grid.add_shape(rectangle(4.2, 2.5, 4.201, 2.501))
    game = Game(grid)
    trail = game.trail(game.spawn((1.5, 2.5), goal=(6.5, 2.5), **body), 3)
    assert trail[-1] == pytest.approx((6.5, 2.5))
    assert np.abs(trail[:, 1] - 2.5).max() > width_of(body, 0) / 2 - 0.01


@with_each_body
def test_a_smaller_player_pressed_against_a_wall_is_a_goal_and_the_wall_itself_is_not(body):
    grid = open_grid(10, 8)
    grid.add_shape(rectangle(4.3, 2.2, 6.6, 5.9))
    game = Game(grid)
    chaser = game.spawn((1.5, 1.5), goal=(6.65, 4.0), **body)
    inside = game.spawn((1.5, 6.5), goal=(4.8, 4.0), **body)
    game.run(4)
    assert chaser.status == Status.ARRIVED
    assert chaser.position == pytest.approx((6.6 + width_of(body, math.pi / 2) / 2, 4), abs=1e-3)
    assert inside.status == Status.NO_PATH
    assert inside.path.outcome == navdemo.Outcome.GOAL_BLOCKED
    inside.go_to((4.8, 4.0), closest=True)
    game.run(2)
    assert inside.status == Status.STOPPED_SHORT
    assert math.dist(inside.position, (4.3, 4)) < 0.9


@with_each_body
def test_a_goal_in_a_post_is_reached_beside_it(body):
    grid = open_grid(8, 5)
    grid.add_shape(rectangle(5.27, 2.27, 5.73, 2.73))
    game = Game(grid)
    agent = game.spawn((1.5, 2.5), goal=(5.5, 2.5), **body)
    game.run(3)
    assert agent.status == Status.ARRIVED
    assert math.dist(agent.position, (5.5, 2.5)) < 0.24 + width_of(body, math.pi / 2) / 2


def test_it_gets_within_reach_of_a_trunk_that_no_node_is_near():
    grid = open_grid(8, 5)
    grid.add_shape(rectangle(4.9, 1.9, 5.1, 2.1))
    game = Game(grid)
    agent = game.spawn((1.5, 2.5))
    agent.go_to((5, 2), within=0.45)
    game.run(2)
    assert agent.status == Status.ARRIVED
    assert math.dist(agent.position, (5, 2)) <= 0.45


def test_a_box_among_whole_tiles_takes_a_gap_only_the_way_that_it_fits():
    grid = open_grid(7, 7)
    grid.block([(3, y) for y in range(7) if y != 3])
    assert status_after(grid, (1.5, 1.5), (5.5, 5.5), box=(2, 1)) == Status.ARRIVED
    assert status_after(grid, (1.5, 1.5), (5.5, 5.5), box=(1, 1.01)) == Status.NO_PATH


@pytest.mark.parametrize("seed", range(5))
def test_walks_are_nearly_the_shortest(seed):
    rng = np.random.default_rng(seed)
    grid, corners = open_grid(24, 12), []
    for x, side in zip(range(4, 21, 4), [0, 12] * 3, strict=False):
        tip = (x + rng.random(), rng.uniform(7, 9) if side == 0 else rng.uniform(3, 5))
        grid.add_shape([tip, (tip[0], side)])
        corners += [(tip[0] + dx, tip[1] + (-0.2 if side else 0.2)) for dx in (-0.2, 0.2)]
    game = Game(grid)
    agent = game.spawn((1.5, 1.5), goal=(23.0, 1.5), box=(0.4, 0.4), speed=8)
    while agent.status != Status.MOVING:
        game.step()
    announced = length_of([agent.position, *agent.waypoints])
    walked = length_of(game.trail(agent, 8))
    assert walked == pytest.approx(announced, rel=0.01)
    assert walked < 1.02 * length_of([(1.5, 1.5), *corners, (23, 1.5)])


def test_a_key_opens_a_shape():
    grid = open_grid(7, 3)
    gate = grid.add_shape(rectangle(3.2, 0, 3.4, 3), key="red")
    assert status_after(grid, (1.5, 1.5), (5.5, 1.5)) == Status.NO_PATH
    assert status_after(grid, (1.5, 1.5), (5.5, 1.5), profile=Profile(keys=["red"])) == Status.ARRIVED
    assert status_after(grid, (1.5, 1.5), (5.5, 1.5), profile=Profile(flies=True)) == Status.ARRIVED
    gate.enabled = False
    assert status_after(grid, (1.5, 1.5), (5.5, 1.5)) == Status.ARRIVED


def test_links_and_ledges_work_among_shapes():
    grid = open_grid(9, 3)
    grid.add_shape([(4.2, 0), (4.2, 3)])
    grid.add_shape(rectangle(1.4, 1.4, 1.6, 1.6))
    grid.add_link((1, 1), (5, 1), cost=1)
    for y in range(3):
        grid.block_edge((7, y), (6, y), both_ways=False)
    assert status_after(grid, (3.0, 0.5), (8.5, 2.5), radius=0.2) == Status.ARRIVED
    assert status_after(grid, (8.5, 2.5), (3.0, 0.5), radius=0.2) == Status.NO_PATH


def test_steer_and_push_slide_along_a_slanted_shape_and_rails_stop_at_it():
    grid = open_grid(12, 12)
    grid.add_shape([(3, 0), (9, 6)])
    game = Game(grid, avoidance=False)
    steered, pushed, on_rails = (game.spawn((2.0, 2.0), box=(0.6, 0.4)) for _ in range(3))
    steered.steer((1, 0))
    on_rails.walk([(9, 2)])
    game.run(1.5)
    pushed.push((5, 0))
    for agent in steered, pushed, on_rails:
        x, y = agent.position
        assert x - y == pytest.approx(3 - 0.5, abs=0.01)
    assert on_rails.position[1] == 2
    assert min(steered.position[1], pushed.position[1]) > 2.5


def test_a_steered_box_slips_into_a_gap_of_its_own_width():
    grid = open_grid(8, 6)
    grid.add_shape(rectangle(4.1, 0, 4.6, 2.37))
    grid.add_shape(rectangle(4.1, 3.07, 4.6, 6))
    game = Game(grid)
    player = game.spawn((1.5, 2.9), box=(0.5, 0.7))
    player.steer((1, 0))
    game.run(2)
    assert player.position[0] > 6


def test_radii_drawn_at_random_share_a_few_tables():
    yard = Yard(0, shapes=5)
    game = Game(yard.new_grid())
    for radius in np.random.default_rng(0).uniform(4, 8, 200):
        game.spawn(game.grid.nearest_free((60, 60), radius=8), radius=radius)
    game.step()
    assert len(navdemo.ecs.agent.handle_of(next(iter(game.entity))).state.groups) <= 16 + 9


@pytest.mark.parametrize("within", [1.25, 2.5, 3.75])
def test_a_range_may_be_met_from_a_stand_on_the_side_of_a_tile(within):
    grid = open_grid(14, 8)
    grid.add_shape(rectangle(6.25, 0, 6.5, 1.6875))
    grid.add_shape(rectangle(6.25, 2.5625, 6.5, 8))
    game = Game(grid)
    agent = game.spawn((3.75, 6.25))
    agent.go_to((7.125, 6.25), within=within, in_sight=True)
    game.run(8)
    assert agent.status == Status.ARRIVED
    assert agent.sees((7.125, 6.25), distance=within + 1e-6)


@pytest.mark.parametrize("gap", [0, 0.125])
@pytest.mark.parametrize("stride", [1 / 32, 1 / 8, 1 / 4])
def test_a_crate_pins_nobody_through_a_thin_door(stride, gap):
    grid = open_grid(14, 1)
    grid.add_shape(rectangle(6, 0, 6.25, 1), key="red")
    crate = grid.add_shape(rectangle(3.5, 0, 4.5, 1))
    game = Game(grid)
    agent = game.spawn((5.25, 0.5))
    for _ in range(int((1.5 - gap) / stride)):
        crate.move((stride, 0))
        game.step()
    game.run(2)
    assert agent.position[0] < 6
    assert grid.is_free(agent.position, radius=0.29)


@with_each_walker
def test_one_that_overlaps_a_ledge_from_its_foot_sets_out(avoidance):
    game = Game(open_grid(16, 8, tile_size=32), avoidance=avoidance)
    for x in range(8, 14):
        game.grid.block_edge((x, 5), (x, 4), both_ways=False)
    game.grid.add_shape([(0, 32), (64, 32), (0, 64)])
    places = np.random.default_rng(0).uniform((280, 161), (430, 169), (12, 2))
    bats = [game.spawn(tuple(place), goal=(100.0, 100.0), speed=150, radius=10, layers=0) for place in places]
    game.run(0.2)
    assert {bat.status for bat in bats} == {Status.MOVING}


@pytest.mark.parametrize("seed", range(20))
def test_those_who_seek_sight_of_a_point_end_where_they_have_it(seed):
    yard = Yard(seed)
    game = Game(yard.new_grid(), avoidance=False)
    radius = 0.2 * yard.tile
    places = [
        game.grid.nearest_free(each, radius=radius)
        for each in yard.in_world(yard.rng.choice(yard.centres, 24))
    ]
    seekers = {
        game.spawn(start, speed=6 * yard.tile, radius=radius): point
        for start, point in itertools.pairwise(places)
    }
    for seeker, point in seekers.items():
        seeker.go_to(point, within=5 * yard.tile, in_sight=True)
    game.run(8, 1 / 30)
    for seeker, point in seekers.items():
        assert seeker.sees(point) if seeker.status == Status.ARRIVED else game.entity[seeker] in game.failed


def test_a_thin_wall_beside_a_cells_middle_hides_a_point_from_that():
    game = Game(open_grid(14, 10, tile_size=16))
    game.grid.add_shape(rectangle(110, 0, 114, 130))
    gunman = game.spawn((200.0, 40.0), speed=50, radius=4)
    gunman.go_to((72, 40), within=90, in_sight=True)
    game.run(5)
    assert (gunman.status, gunman.sees((72, 40))) == (Status.ARRIVED, True)
