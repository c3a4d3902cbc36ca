"""Opaque zones, and rays that pass them."""

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Profile, Status
from tests.game import Game, open_grid
from tests.modes import MOVERS
from tests.saves.forging import durable_only


@pytest.mark.parametrize("has_looked", [True, False])
def test_clouds_overlap_and_leave_the_levels_sight_as_it_was(has_looked):
    before, grid = (navdemo.load_level("town").grid for _ in range(2))
    cells = np.argwhere(np.ones_like(grid.blocked))[:, ::-1]
    assert not has_looked or not grid.opaque.all()
    everywhere, west = (grid.add_zone(each, opaque=True) for each in (cells, cells[cells[:, 0] < 20]))
    assert grid.opaque.all()
    everywhere.enabled = False
    assert grid.opaque[:, :20].all()
    assert np.array_equal(grid.opaque[:, 20:], before.opaque[:, 20:])

    west.remove()
    assert np.array_equal(grid.blocked, before.blocked)
    for x, y in cells[::97].tolist():
        eye = grid.center_of((x, y))
        assert np.array_equal(grid.field_of_view(eye, 200), before.field_of_view(eye, 200))


def test_smoke_still_hides_once_the_map_gets_its_first_shape():
    grid = open_grid(5, 3)
    smoke = grid.add_zone((2, 1), opaque=True)
    assert not grid.line_of_sight((0.5, 1.5), (4.5, 1.5))
    grid.add_shape([(0, 0), (0.3, 0), (0, 0.3)])
    assert not grid.line_of_sight((0.5, 1.5), (4.5, 1.5))
    smoke.remove()
    assert grid.line_of_sight((0.5, 1.5), (4.5, 1.5))


@MOVERS
def test_one_that_needs_sight_goes_round_smoke_that_comes_on_its_way(mover):
    game = Game(open_grid(16, 9), avoidance=mover)
    gunman = game.spawn((0, 4))
    gunman.go_to((14.5, 4.5), within=7, in_sight=True)
    game.run(0.5)
    game.grid.add_zone([(11, y) for y in range(3, 6)], opaque=True)
    game.run(6)
    assert (gunman.status, gunman.sees((14.5, 4.5))) == (Status.ARRIVED, True)


@pytest.mark.parametrize("kept", [bytes, durable_only], ids=["exact", "durable"])
def test_a_save_keeps_smoke(kept):
    game = Game(open_grid(5, 1))
    game.grid.add_zone((2, 0), opaque=True, name="smoke")
    data = kept(game.crowd.save())
    esper.switch_world("restored")
    grid = navdemo.restore(data).navigation.grid
    assert grid.opaque.tolist() == [[False, False, True, False, False]]
    grid.zones[0].remove()
    assert not grid.opaque.any()


def test_a_ray_with_a_profile_passes_smoke_and_stops_at_a_body_or_a_wall():
    game = Game(navdemo.Grid([[0, 0, 0, 0, 1, 0, 0]]))
    near, far = (game.entity[game.spawn((x, 0))] for x in (3, 6))
    game.grid.add_zone([(0, 0), (1, 0)], opaque=True)
    game.step()
    line = (0.5, 0.5), (6.9, 0.5)
    assert game.crowd.raycast(*line).distance == 0
    assert game.crowd.raycast(*line, profile=Profile()).entity == near
    assert game.crowd.raycast(*line, profile=Profile(), ignore=[near]).cell == (4, 0)
    assert game.crowd.raycast(*line, profile=Profile(flies=True), ignore=[near]).entity == far
