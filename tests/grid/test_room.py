"""`is_free` and `nearest_free`, against distances measured to every wall."""

import itertools
import math

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.grid.access import geometry_of
from navdemo.navigation.system import pathfinder_of
from tests.fences import Fences, draw_edges
from tests.navigation.scenes import Scene


def room_test(scene, radius):
    """With each side of a blocked cell as one more fence, a disc need only keep off fences."""
    grid, oracle, barred = scene.grid, scene.oracle(), set(scene.barred)
    for cell in itertools.product(range(grid.width), range(grid.height)):
        for x, y in scene.beside(cell, on_map=False):
            if not (0 <= x < grid.width and 0 <= y < grid.height) or grid.blocked[y, x]:
                barred |= {(cell, (x, y)), ((x, y), cell)}
    fences, inset = Fences(grid, barred, hexagonal=scene.shape == "hexagonal"), 0.5 * (scene.size % 2 == 0)
    return lambda point: bool(
        oracle.is_open(grid.cell_at(np.subtract(point, inset))) and fences.clearance(point) >= radius - 1e-8
    )


@pytest.mark.parametrize("seed", range(40))
def test_the_answer_is_free_and_no_sample_is_much_nearer(seed):
    scene = Scene(seed, largest=12)
    for _ in range(4):
        scene.edit()
    grid, random, tile = scene.grid, scene.random, geometry_of(scene.grid).tile
    radius = tile * random.choice([0, 0.2, 0.45, 0.8])
    has_room, options = room_test(scene, radius), {"radius": radius, "profile": scene.profile}
    samples = [grid.center_of(scene.cell(1)) + random.uniform(-0.7, 0.7, 2) for _ in range(400)]
    free = [sample for sample in samples if has_room(sample)]
    for point in [*samples[:40], (-30, 100)]:
        assert grid.is_free(point, **options) == has_room(point)
        found = grid.nearest_free(point, **options)
        if found is None:
            assert not free
            continue
        assert has_room(found)
        assert grid.is_free(found, **options)
        assert (found == tuple(point)) == has_room(point)
        least = min((math.dist(point, sample) for sample in free), default=math.inf)
        assert math.dist(point, found) <= least + (1e-5 if radius < tile / 4 else 0.1 * tile)


@pytest.mark.parametrize(
    ("point", "radius", "expected"),
    [
        ((0.1, 0.2), 0.3, (0.3, 0.3)),
        ((2.1, 0.6), 0.25, (2.25, 0.6)),
        ((1.9, 0.9), 1, (1, 1)),
        ((3, 3), 1.1, None),
    ],
)
def test_a_disc_is_moved_just_clear_even_where_it_only_just_fits(point, radius, expected):
    grid, *_ = draw_edges(". .|.\n\n. . #")
    assert grid.nearest_free(point, radius=radius) == (expected and pytest.approx(expected))


def test_a_point_on_a_wall_is_in_the_cell_that_cell_at_gives():
    grid = Grid([[0, 1, 0]], tile_size=0.1, origin=(0.7, 0))
    for x in 0.7, 0.7 + 0.1, 0.8, 0.7 + 0.2, 0.9, 1.0:
        assert grid.is_free((x, 0.05)) == (grid.cell_at((x, 0.05)) in ((0, 0), (2, 0)))


def test_what_is_free_depends_on_the_profile():
    grid = Grid([[1, 0, 0]])
    grid.set_terrain((0, 0), "water")
    grid.add_obstacle((1, 0), key="red")
    kinds = (
        None,
        Profile(terrain={"water": 1}, elsewhere=math.inf),
        Profile(keys=["red"]),
        Profile(flies=True),
    )
    free = [[x for x in range(-1, 4) if grid.is_free((x + 0.5, 0.5), profile=kind)] for kind in kinds]
    assert free == [[2], [0], [1, 2], [0, 1, 2]]


def test_the_only_free_cell_is_found_from_afar_and_no_table_is_built_for_it():
    blocked, profile = np.ones((300, 300)), Profile(elsewhere=2)
    blocked[290, 7] = 0
    navigation = NavigationSystem(Grid(blocked))
    table = pathfinder_of(navigation, profile).table
    assert navigation.grid.nearest_free((299, 0), radius=0.5, profile=profile) == pytest.approx((7.5, 290.5))
    assert not table.is_built
