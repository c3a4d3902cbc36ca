"""Discs against walls, checked by measuring to every blocked tile."""

import math

import numpy as np
import pytest

from navdemo import Grid
from navdemo.crowd.agents.escape import nearest_open_node
from navdemo.grid.access import move_table_of
from navdemo.grid.walls.nearest import faces_round, nearest_wall
from navdemo.grid.walls.slide import clear_of_walls, slide
from navdemo.grid.walls.sweep import ANY_COST, in_wall
from tests.crowd.bench import blank_crowd
from tests.game import wall_depth
from tests.support import direction, draw

BORDER = 1 + 1j  # The ground has a closed border, one tile wide.


def ground_of(grid):
    return move_table_of(grid).ground


def depth(grid, point, radius):
    return wall_depth(grid.blocked, (point.real - 1, point.imag - 1), radius)


def scatter(seed, count=60):
    rng = np.random.default_rng(seed)
    grid = Grid(rng.random((10, 10)) < 0.25)
    return rng, grid, ground_of(grid), [complex(*point) + BORDER for point in rng.uniform(0, 10, (count, 2))]


@pytest.mark.parametrize("seed", range(4))
def test_the_nearest_wall_is_the_nearest_and_its_normal_leads_away(seed):
    _, grid, ground, points = scatter(seed)
    for point in (point for point in points if not in_wall(ground, point)):
        normal, distance = nearest_wall(ground, point, 0.8)
        truth = -depth(grid, point, 0)
        assert distance == pytest.approx(truth if truth < 0.8 else math.inf)
        assert truth >= 0.8 or depth(grid, point - normal * distance, 0) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_slide_of_any_length_ends_clear_of_walls_and_on_the_same_side(seed):
    rng, grid, _, points = scatter(seed)
    grid.block([(5, y) for y in range(10)])
    ground, slides = ground_of(grid), 0
    for point in points:
        radius, by = rng.uniform(0.05, 0.49), complex(*rng.normal(0, 4, 2))
        if depth(grid, point, radius) < 0:
            end, slides = slide(ground, point, by, radius), slides + 1
            assert depth(grid, end, radius) < 1e-6
            assert (end.real < 6) == (point.real < 6)
            assert abs(end - point) <= 1.1 * abs(by)  # Rounding a corner pushes it out a little.
    assert slides > 10


def test_a_slide_keeps_the_part_that_runs_along_a_wall():
    ground = ground_of(draw("...... ...... ######")[0])
    assert slide(ground, BORDER + 1 + 1j, 3 + 3j, 0.25) - BORDER == pytest.approx(4 + 1.75j)


def test_a_disc_fits_into_a_corner_but_not_into_a_gap_that_is_too_narrow():
    ground = ground_of(draw("...#. ...#. ...#.")[0])
    assert clear_of_walls(ground, BORDER + 0.1 + 0.2j, 0.7) == (
        pytest.approx(BORDER + 0.7 + 0.7j),
        True,
    )
    assert not clear_of_walls(ground, BORDER + 4.5 + 1.5j, 0.7)[1]


@pytest.mark.parametrize("seed", range(4))
def test_the_nearest_open_node_is_the_nearest(seed):
    _, grid, ground, points = scatter(seed)
    state, group = blank_crowd(grid)
    profile = state.profile_of(group)
    centres = np.argwhere(~grid.blocked) @ (1j, 1) + BORDER + 0.5 + 0.5j
    for point in points:
        v, u = divmod(nearest_open_node(profile, point, 99, 0)[0], ground.plane.stride)
        assert abs(complex(u + 0.5, v + 0.5) - point) == pytest.approx(np.abs(centres - point).min())


@pytest.mark.parametrize("seed", range(10))
def test_behind_its_two_faces_and_within_its_room_a_disc_touches_no_wall(seed):
    rng, grid, ground, points = scatter(seed)
    checked = 0
    for point in (point for point in points if depth(grid, point, 0.3) <= 0):
        *faces, room = faces_round(ground, point, 0.3, 0.7, (ANY_COST, 0.0))
        steps = room * np.sqrt(rng.random(200)) * direction(2 * np.pi * rng.random(200))
        for normal, distance in faces:
            steps = steps[(steps * np.conj(normal)).real >= 0.3 - distance]
        checked += len(steps)
        ends = np.append(steps, 0) + point - BORDER
        assert wall_depth(grid.blocked, np.c_[ends.real, ends.imag], 0.3) < 1e-6
    assert checked > 1000
