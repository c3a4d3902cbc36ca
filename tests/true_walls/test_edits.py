"""Shapes that come, go and move."""

import copy
import math
import pickle

import numpy as np
import pytest

import navdemo
from navdemo import Profile, Status
from navdemo.grid.access import begin_move_table, move_table_of
from navdemo.grid.profile import Body, with_body
from tests.game import Game, open_grid
from tests.true_walls.test_trips import rectangle, with_each_walker
from tests.true_walls.yards import Yard


def contents(table):
    moves = table.moves
    arrays = (
        moves.cost,
        moves.neighbour_mask,
        moves.edges,
        moves.link_source,
        moves.link_target,
        moves.link_cost,
    )
    return [array.tolist() for array in arrays], table.fitting.stands.tobytes()


def edit(yard, grid):
    rng = yard.rng
    cell = int(rng.integers(grid.width)), int(rng.integers(grid.height))
    shape = rng.choice(grid.obstacles)
    edits = [
        lambda: grid.add_shape(yard.in_world(yard.outline()), key=rng.choice([None, "red"])),
        *[lambda: shape.move(rng.uniform(-12, 12, 2))] * 3,
        lambda: setattr(shape, "enabled", not shape.enabled),
        lambda: grid.block(cell),
        lambda: grid.unblock(cell),
        lambda: grid.set_cost(cell, rng.choice([0.5, 3])),
    ]
    rng.choice(edits)()


@pytest.mark.parametrize("seed", range(40))
def test_a_repaired_table_is_the_one_that_would_be_built(seed):
    yard = Yard(seed, shapes=25)
    grid, radius = yard.new_grid(), yard.rng.uniform(0.05, 0.28)
    body = yard.rng.choice([Body(radius), Body(0.1), Body(0, 4 * radius, radius)])
    profile = with_body(Profile(keys=["red"] * (seed % 2)), Body(*body.tolist()))
    table = begin_move_table(grid, profile)
    for _ in range(25):
        table.build(3000)
        edit(yard, grid)
        if table.is_built:
            assert contents(table) == contents(move_table_of(copy.deepcopy(grid), profile))
    table.build()
    assert contents(table) == contents(move_table_of(pickle.loads(pickle.dumps(grid)), profile))


@with_each_walker
@pytest.mark.parametrize("stride", [0.03, 0.4])
@pytest.mark.parametrize("body", [{}, {"box": (0.6, 0.4)}], ids=str)
def test_a_crate_shoves_agents_aside(body, stride, avoidance):
    grid = open_grid(12, 7)
    crate = grid.add_shape(rectangle(1, 2.8, 2.2, 4.1))
    game = Game(grid, avoidance=avoidance)
    idle, paused = game.spawn((4.0, 3.9), **body), game.spawn((6.0, 2.9), **body)
    paused.paused = stride < 0.1
    for _ in range(round(7 / stride)):
        crate.move((stride, 0))
        game.step()
        assert stride > 0.1 or all(grid.is_free(each.position, radius=0.19) for each in (idle, paused))
    game.run(1)
    assert crate.outline[0] == pytest.approx((8, 2.8), abs=0.21)
    assert crate.cells[0] == (8, 3)
    assert all(grid.is_free(each.position, radius=each.radius, box=each.box) for each in (idle, paused))


@with_each_walker
@pytest.mark.parametrize("hz", [10, 60])
def test_walkers_get_past_a_crate_that_moves_in_every_frame(hz, avoidance):
    grid = open_grid(24, 9)
    crate = grid.add_shape(rectangle(11.2, 3, 12.4, 5))
    game = Game(grid, avoidance=avoidance)
    agents = [game.spawn((1.5, y + 0.5), goal=(22.5, 8.5 - y)) for y in range(9)]
    for frame in game.frames(9, 1 / hz):
        assert all(grid.is_free(agent.position) for agent in agents)
        crate.move((0, 2 * math.cos(frame / hz * 1.5) / hz))
    assert [agent.status for agent in agents] == [Status.ARRIVED] * 9
    assert not game.failed


@with_each_walker
def test_the_first_shape_of_a_map_is_felt_at_once_by_those_under_way(avoidance):
    grid = open_grid(16, 5)
    game = Game(grid, avoidance=avoidance)
    walker, pushed = game.spawn((1.5, 2.3), goal=(14.5, 2.3)), game.spawn((5.0, 0.5))
    game.run(0.5)
    grid.add_shape(rectangle(7.8, 0, 7.9, 2.4))
    pushed.push((5, 0))
    assert pushed.position == pytest.approx((7.5, 0.5), abs=1e-3)
    assert all(grid.is_free(tuple(point), radius=0.3) for point in game.trail(walker, 4))
    assert walker.status == Status.ARRIVED
    assert len(game.arrived) == 1


def test_one_who_is_shut_out_goes_on_when_the_crate_is_moved_off():
    grid = open_grid(9, 1)
    crate = grid.add_shape(rectangle(4.2, 0.3, 4.8, 1))
    game = Game(grid)
    agent = game.spawn((0.5, 0.5), goal=(8.5, 0.5))
    game.run(0.5)
    assert agent.status == Status.NO_PATH
    crate.move((0, 0.3))
    game.run(3)
    assert agent.status == Status.ARRIVED


def test_only_a_shape_that_is_on_the_map_moves():
    grid = open_grid(4, 4)
    door, crate = grid.add_obstacle((0, 0)), grid.add_shape(rectangle(1, 1, 2, 2))
    with pytest.raises(TypeError, match="add_shape"):
        door.move((1, 0))
    crate.enabled = False
    crate.move((1, 1))
    crate.enabled = True
    assert door.outline == ()
    assert np.argwhere(grid.blocked).tolist() == [[0, 0], [2, 2]]
    crate.remove()
    with pytest.raises(ValueError, match="removed"):
        crate.move((1, 0))


def test_a_restore_puts_a_crate_back_and_its_handle_serves_again():
    grid = open_grid(8, 4)
    crate = grid.add_shape(rectangle(1.2, 1.2, 1.9, 1.9))
    game = Game(grid)
    agent = game.spawn((6.5, 2.5), box=(0.5, 0.25))
    game.step()
    data = game.crowd.save()
    crate.move((3, 0))
    game.crowd.uninstall()
    navdemo.restore(data, grid=grid, entities={entity: entity for entity in game.entity.values()})
    assert grid.obstacles == (crate,)
    assert crate.outline[0] == pytest.approx((1.2, 1.2))
    assert not grid.is_free((1.5, 1.5))
    assert grid.is_free((4.5, 1.5))
    assert (agent.box, agent.radius) == ((0.5, 0.25), 0.125)


def test_a_box_sets_the_default_radius_and_no_other():
    game = Game(open_grid(8, 8, tile_size=10))
    agent = game.spawn((4, 4))
    game.step()
    agent.box = (8, 4)
    assert (agent.box, agent.radius) == ((8, 4), 2)
    agent.box = None
    assert (agent.box, agent.radius) == (None, 3)
    agent.radius, agent.box = 1, (8, 8)
    assert agent.radius == 1
    for box, message in ((0, 4), "box"), ((4, 700), "at most 64 tiles"):
        with pytest.raises(ValueError, match=message):
            agent.box = box
    assert agent.box == (8, 8)
