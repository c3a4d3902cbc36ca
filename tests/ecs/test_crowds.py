"""Agents among agents."""

import itertools
import math

import esper
import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks import random_scenes
from benchmarks.support import scenes
from navdemo import Status
from navdemo.crowd.movers.discs.records import MOST_NEIGHBOURS
from tests.game import Game, length_of, open_grid, wall_depth
from tests.selection import kept
from tests.support import draw

UNEVEN = (1 / 200, 1 / 24, 1 / 60, 0, 1 / 90, 1 / 15)


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    ("name", "size", "seconds"),
    [
        ("doorway", {"n": 100}, 30),
        ("counterflow", {"n": 60}, 32),
        ("narrow", {}, 30),
        ("circle", {"n": 80}, 22),
        ("gather", {"n": 200}, 16),
        ("open_map", {"n": 300, "size": 44}, 35),
    ],
)
@pytest.mark.parametrize("dts", [(1 / 30,), (1 / 60,), (1 / 144,), UNEVEN], ids=["30", "60", "144", "uneven"])
def test_everyone_gets_home_without_overlapping(name, size, seconds, dts):
    scene = getattr(scenes, name)(seed=len(dts), **size)
    result = scenes.play(scene, seconds, dts=dts)
    assert result.home_at <= seconds
    assert result.overlap <= 0.05


@pytest.mark.slow
def test_whoever_overlaps_an_agent_with_room_round_it_is_among_its_contacts():
    noticed = []

    def watch(crowd):
        agents, slots = crowd._state.agents, crowd._state.slots
        points = agents.body["position"][slots]
        pairs = KDTree(np.c_[points.real, points.imag]).query_pairs(2 * scenes.RADIUS, output_type="ndarray")
        one, other = slots[np.r_[pairs, pairs[:, ::-1]]].T
        seen = agents.neighbours[one]
        is_contact = np.arange(MOST_NEIGHBOURS) < seen["contacts"][:, None]
        has_room = agents.presence["awake"][one] & (seen["count"] < MOST_NEIGHBOURS)
        noticed.extend((is_contact & (seen["slots"] == other[:, None])).any(axis=1)[has_room].tolist())

    scenes.play(scenes.open_map(seed=1, n=2000, size=80), 20, watch=watch)
    assert len(noticed) > 10_000
    assert noticed.count(False) == 0


@pytest.mark.parametrize("make", [scenes.crossroads, scenes.dogleg, scenes.two_way_door])
def test_the_rules_hold_on_other_shapes_with_mixed_radii_and_speeds(make):
    scene, depths = make(seed=1, n=12), []

    def watch(crowd):
        depths.append(wall_depth(scene.wall, crowd.positions, crowd.radii) if len(depths) % 20 == 0 else 0)

    scene.radii, scene.speeds = [0.2, 0.3, 0.34], [3, 4, 5, 6]
    result = scenes.play(scene, 60, dts=(1 / 30,), watch=watch)
    assert result.home_at <= 60
    assert result.overlap <= 0.05
    assert max(depths) < 1e-6


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("seed", range(12))
def test_two_files_that_meet_in_a_passage_always_settle_who_backs_out(seed):
    assert scenes.play(scenes.narrow(seed), 30).home_at < 30


@pytest.mark.slow
@pytest.mark.parametrize("kind", random_scenes.KINDS)
def test_everyone_gets_home_in_random_scenes(kind):
    times, overlaps = np.array([random_scenes.play(random_scenes.KINDS[kind](seed)) for seed in range(10)]).T
    assert times.max() < random_scenes.SECONDS
    assert overlaps.max() < 0.1


@pytest.mark.parametrize("seed", kept(20001, 20091, 20243, 20275))
def test_discs_as_wide_as_a_tile_do_not_lock_each_other_into_dead_ends(seed):
    assert random_scenes.play(random_scenes.forty(seed, 0.5))[0] < random_scenes.SECONDS


@pytest.mark.parametrize("seed", kept(20052, 20382))
def test_a_wall_does_not_slide_fast_discs_back_into_each_other(seed):
    assert random_scenes.play(random_scenes.forty(seed, 0.3, 40))[1] < 0.05


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("radius", [0.9, 1.1, 4])
def test_a_giant_and_a_crowd_walk_through_each_other_without_overlapping(radius):
    game = Game(open_grid(60, 30))
    giant, overlap = game.spawn((8, 15), goal=(52, 15), radius=radius, speed=3), 0
    for x, y in np.ndindex(8, 12):
        game.spawn((50 + x, 9 + y), goal=(2 + x, 9 + y))
    for _ in game.frames(40, 1 / 30):
        overlap = max(overlap, scenes.worst_overlap(game.crowd.positions, game.crowd.radii))
        near = np.linalg.norm(game.crowd.positions - giant.position, axis=1) <= 6
        assert sorted(game.crowd.near(giant.position, 6)) == sorted(game.crowd.entities[near])
    assert overlap <= 0.05
    assert len(game.arrived) == 97


def test_two_hundred_sent_to_one_point_all_finish_and_then_stand_exactly_still():
    game = Game(open_grid(40, 40))
    for i in range(200):
        game.spawn((i % 20 * 2, i // 20 * 4), goal=(20, 20))
    game.run(14)
    before = game.crowd.positions.copy()
    game.run(2)
    assert sorted(game.arrived) == list(range(1, 201))
    assert np.array_equal(game.crowd.positions, before)
    assert not game.crowd.velocities.any()
    assert not game.crowd._state.agents.intent["awake"].any()


@pytest.mark.parametrize("dt", [1 / 60, 0.5])
def test_a_press_against_a_thin_wall_neither_overlaps_it_nor_tunnels(dt):
    grid = open_grid(24, 20)
    grid.block([(12, y) for y in range(20)])
    game = Game(grid)
    for i in range(100):
        game.spawn((i % 10, 5 + i // 10), speed=9).go_to((13.5, 10.5), closest=True)
    for _ in game.frames(5, dt):
        assert wall_depth(grid.blocked, game.crowd.positions, 0.3) < 1e-6
    assert 11.4 < game.crowd.positions[:, 0].max() <= 11.7 + 1e-6


DOORWAY = """
    ....#....
    a...d...b
    ....#....
"""


def test_an_idle_agent_steps_out_of_a_doorway():
    grid, at = draw(DOORWAY)
    game = Game(grid)
    idler, walker = game.spawn(at["d"]), game.spawn(at["a"], goal=at["b"])
    game.run(4)
    assert (walker.status, idler.status) == (Status.ARRIVED, Status.IDLE)
    assert idler.cell != at["d"]


def test_an_agent_that_made_way_goes_back_to_its_goal_and_reports_nothing_more():
    grid, at = draw(DOORWAY)
    game = Game(grid)
    keeper, walker = game.spawn(at["d"], goal=at["d"]), game.spawn(at["a"], goal=at["b"])
    assert length_of(game.trail(keeper, 6)) > 1
    assert (keeper.position, walker.position, game.arrived) == ((4.5, 1.5), (8.5, 1.5), [1, 2])


def test_an_agent_of_speed_zero_is_never_pushed_and_blocks_until_it_leaves():
    grid, at = draw(DOORWAY)
    game = Game(grid)
    player, walker = game.spawn(at["d"], speed=0), game.spawn(at["a"], goal=at["b"])
    game.run(4)
    assert (player.position, walker.status) == ((4.5, 1.5), Status.BLOCKED)
    player.position = (0.5, 0.5)
    game.run(2)
    assert walker.status == Status.ARRIVED


@pytest.mark.parametrize("y", [0.5, 0.6, 1.0, 1.5])
def test_npcs_walk_round_the_player_even_beside_a_wall(y):
    game = Game(open_grid(12, 3))
    player, walker = game.spawn((6.0, y), speed=0), game.spawn((0.5, y), goal=(11.5, y))
    trail = game.trail(walker, 6)
    assert walker.status == Status.ARRIVED
    assert np.linalg.norm(trail - player.position, axis=1).min() > 0.57


def test_two_who_meet_head_on_pass_without_a_detour_or_jitter():
    game = Game(open_grid(20, 9))
    one, other = game.spawn((0, 4), goal=(19, 4)), game.spawn((19, 4), goal=(0, 4))
    trail = game.trail(one, 5.2)
    assert (one.status, other.status) == (Status.ARRIVED, Status.ARRIVED)
    steps = np.diff(trail, axis=0)
    angles = np.arctan2(*steps[steps.any(axis=1)].T[::-1])
    assert length_of(trail) < 19.3
    assert np.abs(np.diff(angles)).sum() < math.pi


def test_a_crowd_queues_at_a_bridge_and_does_not_go_the_long_way():
    grid = open_grid(21, 100)
    grid.block([(10, y) for y in range(99) if y != 5])
    game = Game(grid)
    for i in range(30):
        game.spawn((i % 5, i // 5 + 2), goal=(15 + i % 5, i // 5 * 2))
    assert max(game.crowd.positions[:, 1].max() for _ in game.frames(20)) < 13
    assert len(game.arrived) == 30


def test_fifty_spawned_on_one_point_spread_out_the_same_way_each_time():
    spreads = []
    for _ in range(2):
        game = Game(open_grid(20, 20))
        for _ in range(50):
            game.spawn((10, 10))
        game.run(3)
        spreads.append(game.crowd.positions)
        game.crowd.uninstall()
        esper.clear_database()
    assert np.array_equal(*spreads)
    assert scenes.worst_overlap(spreads[0], np.full(50, 0.3)) < 0.05
    assert np.abs(spreads[0] - 10.5).max() < 5


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[1::2], ids=str)
def test_an_arch_of_walkers_at_a_door_comes_apart(order):
    grid, _ = draw("......... ......... ...#.#... .....#... .#.#..#.. ......... .........")
    game = Game(grid, seed=2)
    for x, y in [*((x, 6) for x in range(9)), (0, 5)]:
        game.spawn((x, y))
    starts = (4.16, 3.25), (4.3, 3.95), (4.7, 3.47), (3.09, 3.51)
    goals = (4.5, 0.5), (1.5, 0.5), (6.5, 0.5), (4.5, 3.4)
    walkers = [game.spawn(starts[index], goal=goals[index]) for index in order]
    game.run(8)
    assert {walker.status for walker in walkers} == {Status.ARRIVED}
