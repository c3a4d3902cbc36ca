"""No disc gets through a thin wall or up a ledge, whatever moves it."""

import itertools
import math
from types import SimpleNamespace

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Status
from navdemo.crowd.agents.edits import new_increases
from navdemo.crowd.movers.walking.records import Room
from navdemo.crowd.movers.walking.walk import slid
from navdemo.grid.access import move_table_of
from tests.fences import Fences, draw_edges
from tests.game import Game, length_of, open_grid
from tests.navigation.scenes import Scene
from tests.selection import kept

HAIRPIN = """
    A . . . .
    - - - - +
    B . . . .
"""
TERRACE = """
    . . A . . . .
    +
    . . . . . . .
    v v v v v v +
    . . . . . . .
    +
    . . B . . . .
"""


def watch(game, fences, seconds, dt=1 / 60):
    """Run, asserting that nobody crosses an edge. Returns the least gap from a centre to a thin wall."""
    before, least = [agent.position for agent in game.entity], math.inf
    for _ in game.frames(seconds, dt):
        now = [agent.position for agent in game.entity]
        for start, end in zip(before, now, strict=True):
            if start != end:
                assert not fences.crossed(start, end).any(), (start, end)
                least = min(least, fences.clearance(end))
        before = now
    return least


@pytest.mark.parametrize("diagonals", ["both_free", "always", "never"])
def test_a_walker_keeps_its_radius_from_a_thin_wall_round_its_end(avoidance, diagonals):
    grid, at, barred = draw_edges(HAIRPIN, diagonals=diagonals)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["A"], goal=at["B"], radius=0.4)
    assert watch(game, Fences(grid, barred), 3) >= 0.4 - 1e-6
    assert agent.status == Status.ARRIVED


@pytest.mark.parametrize("radius", [0.3, 0.9])
def test_it_drops_straight_off_a_ledge_and_cannot_come_back_that_way(avoidance, radius):
    grid, _, barred = draw_edges(TERRACE)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn((3.0, 1.0), goal=(3.0, 3.0), radius=radius)
    trail = game.trail(agent, 1)
    assert length_of(trail) == pytest.approx(2)
    assert np.abs(np.diff(trail, axis=0)).max() < 4 / 60 + 1e-9
    agent.go_to((3.0, 1.0))
    watch(game, Fences(grid, barred), 4)
    assert agent.status == (Status.ARRIVED if radius < 0.5 else Status.NO_PATH)


def test_a_push_stops_at_a_thin_wall_and_goes_down_a_ledge_but_not_up():
    grid, *_ = draw_edges("A\nv\n.\n-\n.")
    game = Game(grid)
    agent = game.spawn((0, 0), radius=0.25)
    game.step()
    for by, y in (5, 1.75), (-5, 1.25):
        agent.push((0, by))
        assert agent.position == pytest.approx((0.5, y))


@pytest.mark.parametrize("goal", [(2.5, 2.05), (2.5, 2.0), (2.5, 1.95)])
def test_a_goal_beside_a_ledge_is_reached_on_its_own_side(avoidance, goal):
    grid, at, barred = draw_edges(TERRACE)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["B"], goal=goal)
    watch(game, Fences(grid, barred), 4)
    assert (agent.status, agent.cell) == (Status.ARRIVED, grid.cell_at(goal))


@pytest.mark.slow(cases=8)
@pytest.mark.parametrize("both_ways", [True, False])
@pytest.mark.parametrize("diagonals", ["both_free", "never"])
@pytest.mark.parametrize("frames", range(52, 76, 3))
def test_an_edge_built_ahead_of_a_walker_or_under_it_sends_it_round(avoidance, frames, diagonals, both_ways):
    game = Game(open_grid(10, 3, diagonals=diagonals), avoidance=avoidance)
    agent = game.spawn((0, 0), goal=(9, 0))
    game.run(frames / 60)
    sides = {((4, y), (5, y)) for y in (0, 1)}
    for side in sides:
        game.grid.block_edge(*side, both_ways=both_ways)
    watch(game, Fences(game.grid, sides | {(b, a) for a, b in sides if both_ways}), 4)
    assert agent.status == Status.ARRIVED


@pytest.mark.slow(cases=8)
@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("depth", [-0.3, 0, 0.3, 0.8, 1.3])
def test_a_wide_one_that_stands_astride_a_ledge_walks_on(avoidance, size, way, depth):
    game = Game(open_grid(24, 16, diagonals="both_free" if avoidance else "never"), avoidance=avoidance)
    barred = {((x, 8), (x, 7))[::way] for x in range(18)}
    for side in barred:
        game.grid.block_edge(*side, both_ways=False)
    agent = game.spawn((8.0, 8.0 + way * depth), goal=(21.0, 8.0 - way * 4), speed=10, radius=size / 2 - 0.1)
    watch(game, Fences(game.grid, barred), 3)
    assert agent.status == Status.ARRIVED


def test_one_who_is_fenced_in_sets_out_when_a_side_opens():
    grid, at, _ = draw_edges("A|. . B")
    game = Game(grid)
    agent = game.spawn(at["A"], goal=at["B"])
    game.run(0.2)
    assert agent.status == Status.NO_PATH
    grid.unblock_edge(at["A"], (1, 0), both_ways=False)
    game.run(1.5)
    assert agent.status == Status.ARRIVED


def test_nobody_arrives_by_touching_a_cluster_through_a_thin_wall():
    game = Game(open_grid(24, 16))
    for x in range(18):
        game.grid.block_edge((x, 7), (x, 8))
    agents = [game.spawn((i % 6, 1 + i // 6 % 6), goal=(12.5, 8.5)) for i in range(60)]
    game.run(40)
    assert all(agent.status == Status.ARRIVED and agent.position[1] > 8 for agent in agents)


def test_a_disc_that_has_dropped_since_it_looked_round_is_not_jostled_back_up():
    grid, *_ = draw_edges(".\nv\n.")
    table = move_table_of(grid)
    brink = 1.5 + 2j  # On the ground, which has a border.
    agent = SimpleNamespace(
        profile=SimpleNamespace(ground=table.ground, increases=new_increases(table)),
        traits=SimpleNamespace(clearance=0.1),
        intent=SimpleNamespace(conduct=0),
    )
    room = Room(brink - 0.05j, 0.4, 0)
    assert slid(agent, room, brink - 0.05j, 0.1j) == pytest.approx(brink + 0.05j)
    assert slid(agent, room, brink + 0.05j, -0.1j) == pytest.approx(brink + 0.05j)


def test_a_link_leads_over_a_thin_wall_between_its_two_ends(avoidance):
    grid, at, _ = draw_edges("A . .|. . B")
    grid.add_link((2, 0), (3, 0), cost=1)
    game = Game(grid, avoidance=avoidance)
    agent = game.spawn(at["A"], goal=at["B"])
    game.run(2)
    assert agent.status == Status.ARRIVED


def test_one_who_is_built_over_leaves_by_a_side_that_is_open():
    grid, at, barred = draw_edges(".|A .")
    game = Game(grid)
    agent = game.spawn((1.35, 0.5))
    game.run(0.1)
    grid.block(at["A"])
    watch(game, Fences(grid, barred), 1)
    assert agent.cell == (2, 0)


def test_one_who_is_leaving_a_wall_turns_from_an_edge_built_in_its_way():
    game = Game(open_grid(3, 1))
    agent = game.spawn((1.4, 0.5), speed=1)
    game.step()
    game.grid.block((1, 0))
    game.run(0.1)
    assert agent.velocity[0] < 0
    game.grid.block_edge((1, 0), (0, 0))
    game.run(2)
    assert agent.cell == (2, 0)


@pytest.mark.parametrize("seed", [*range(3020, 3032), *kept(4413)])
def test_discs_of_all_widths_keep_to_their_side_as_edges_are_built_round_them(seed):
    scene = Scene(seed, shape="square", edges=True, largest=20)
    grid, game = scene.grid, Game(scene.grid)
    for _ in range(14):
        radius = float(scene.random.choice([0.3, 0.5, 0.7, 0.95, 1.3]))
        if point := grid.nearest_free(grid.center_of(scene.cell()), radius=radius):
            game.spawn(point, radius=radius, speed=5)
    game.step()
    for _ in range(5):
        for agent in game.entity:
            agent.go_to(grid.center_of(scene.cell()), closest=True)
        scene.edit_edges()
        watch(game, Fences(grid, scene.barred), 1)


@pytest.mark.parametrize("dt", [1 / 60, 1 / 10])
def test_a_crush_gets_round_the_end_of_a_ledge_and_a_wall_with_nobody_squeezed_through(dt):
    game = Game(open_grid(16, 12))
    barred = {((x, 6), (x, 5)) for x in range(16) if x not in (7, 8)} | {((x, 5), (x, 6)) for x in range(7)}
    for side in barred:
        game.grid.block_edge(*side, both_ways=False)
    agents = [game.spawn((x, y), goal=(x, y - 7), speed=6) for x in range(2, 14) for y in range(7, 11)]
    watch(game, Fences(game.grid, barred), 20, dt)
    assert all(agent.status == Status.ARRIVED for agent in agents)


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("seed", range(20))
def test_random_orders_pushes_and_edges_never_put_anybody_through_one(seed, avoidance):
    scene = Scene(seed, edges=True, largest=14)
    grid, random, game = scene.grid, scene.random, Game(scene.grid, avoidance=avoidance)
    tile = math.dist(grid.center_of((1, 1)), grid.center_of(scene.beside((1, 1))[0]))
    free = [
        cell
        for cell in itertools.product(range(scene.width), range(scene.height))
        if not grid.blocked[cell[::-1]]
    ]
    for i in random.permutation(len(free))[:10]:
        game.spawn(free[i], speed=tile * random.uniform(2, 6), radius=tile * random.uniform(0.1, 0.28))
    game.step()
    for _ in range(8):
        for _ in range(3):
            scene.edit_edges()
        fences = Fences(grid, scene.barred, hexagonal=scene.shape == "hexagonal")
        for agent in game.entity:
            point, kind, before = grid.center_of(scene.cell()), random.integers(6), agent.position
            if kind == 0:
                agent.flee(point, distance=4 * tile)
            elif kind == 1:
                agent.wander(distance=3 * tile, pause=0)
            elif kind == 2:
                for by in [random.uniform(-0.05, 0.05, 2) * tile] * 20:
                    agent.push(by)
                    assert not fences.crossed(before, before := agent.position).any()
            else:
                agent.go_to(point + random.uniform(-0.3, 0.3, 2), closest=True)
        watch(game, fences, 0.6)


@pytest.mark.parametrize("seed", [*range(100, 130), *kept(3335, 4407)])
def test_a_lone_walker_gets_wherever_dijkstra_can(seed, avoidance):
    scene = Scene(seed, edges=True, largest=14)
    grid, oracle = scene.grid, scene.oracle()
    game, fences = (
        Game(grid, avoidance=avoidance),
        Fences(grid, scene.barred, hexagonal=scene.shape == "hexagonal"),
    )
    cells = np.argwhere(oracle.cost < math.inf)[:, ::-1].tolist()
    feet = [a for a, b in scene.barred if (b, a) not in scene.barred]
    if scene.size > 1 and (avoidance or scene.rule != "never"):  # Astride a ledge, it would slip off.
        cells = [cell for cell in cells if all(math.dist(cell, foot) > 1.5 for foot in feet)]
    inset, here = 0.5 * (scene.size % 2 == 0), tuple(cells[0])
    agent = game.spawn(tuple(np.add(grid.center_of(here), inset)), speed=15, profile=scene.profile)
    for goal in map(tuple, scene.random.permutation(cells)[:4].tolist()):
        agent.go_to(np.add(grid.center_of(goal), inset))
        is_reachable = oracle.cost_between(here, goal) < math.inf
        for _ in range(40):
            watch(game, fences, 0.25)
            if agent.status != Status.MOVING:
                break
        assert agent.status == (Status.ARRIVED if is_reachable else Status.NO_PATH)
        here = goal if is_reachable else here


def test_a_group_keeps_off_a_ledge_and_is_placed_on_its_side_of_a_fence():
    game = Game(navdemo.Grid(np.zeros((16, 40))))
    for x in range(40):
        game.grid.block_edge((x, 10), (x, 9), both_ways=False)
    for y in range(1, 16):
        game.grid.block_edge((35, y), (36, y))
    agents = [game.spawn((2 + index % 6, 4 + index // 6)) for index in range(24)]
    game.crowd.move_group(map(game.entity.get, agents), (34.5, 7.5), formation="box")
    game.run(16)
    assert len(game.arrived) == 24
    assert (game.crowd.positions < (36, 10)).all()


def test_an_archer_sees_over_a_ledge_and_not_through_a_fence():
    for both_ways, end in (False, (2, 0)), (True, (5, 2)):
        game = Game(navdemo.Grid(np.zeros((3, 8))))
        for y in range(2):
            game.grid.block_edge((4, y), (5, y), both_ways=both_ways)
        archer = game.spawn((0, 0))
        archer.go_to((5.5, 0.5), within=3, in_sight=True)
        game.run(3)
        assert (archer.status, archer.cell) == (Status.ARRIVED, end)
        game.crowd.uninstall()
        esper.clear_database()


def test_an_even_sized_agent_just_over_a_ledge_with_no_room_fails_once():
    game = Game(open_grid(6, 4))
    for y in range(4):
        game.grid.block_edge((5, y), (4, y), both_ways=False)
    agent = game.spawn((5.02, 2.0), radius=0.8, goal=(5.05, 2.0))
    game.run(3)
    assert (game.arrived, game.failed, agent.status) == ([], [game.entity[agent]], Status.NO_PATH)
