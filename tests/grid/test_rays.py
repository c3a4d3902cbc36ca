"""Rays and views, against every side of every cell."""

import itertools
import math

import numpy as np
import pytest

from navdemo import Grid, Hit, Profile
from navdemo.grid.access import geometry_of
from navdemo.grid.geometry import Geometry
from navdemo.grid.grid import shaped_grid
from tests.navigation.scenes import Scene


def edited_scene(seed):
    """With its opaque cells, as the edits should have left them."""
    scene = Scene(seed, largest=14, edges=seed % 2)
    if seed % 3 == 0:
        assert scene.grid.opaque.any() == scene.grid.blocked.any()  # From now on it must follow edits.
    for _ in range(4):
        scene.edit()
    grid = scene.grid
    opaque, on_obstacle = (
        grid.blocked.copy(),
        {cell for each in grid.obstacles if each.enabled for cell in each.cells},
    )
    for value in True, False, False:
        grid.set_opaque(cell := scene.cell(), value)
        opaque[cell[::-1]] = value or cell in on_obstacle
    return scene, opaque


def first_crossing(scene, solid, barred, start, end):
    """The share of the line, the normal and the cell, by trying all sides."""
    grid, hits = scene.grid, []
    run = complex(*end) - complex(*start)
    for cell in itertools.product(range(grid.width), range(grid.height)):
        for x, y in scene.beside(cell, on_map=False):
            if (
                0 <= x < grid.width
                and 0 <= y < grid.height
                and not solid[y, x]
                and (cell, (x, y)) not in barred
            ):
                continue
            here, there = complex(*grid.center_of(cell)), complex(*grid.center_of((x, y)))
            across = (there - here) / abs(there - here)
            a, b = (complex(*start) - (here + there) / 2) / across, run / across
            half = abs(there - here) / (2 * math.sqrt(3) if scene.shape == "hexagonal" else 2)
            if a.real < 0 < a.real + b.real and abs(a.imag - b.imag * a.real / b.real) < half:
                hits.append((-a.real / b.real, (-across.real, -across.imag), (x, y)))
    return min(hits, default=None)


def random_point(scene, margin=0):
    return tuple(scene.grid.center_of(scene.cell(margin)) + scene.random.uniform(-0.3, 0.3, 2))


@pytest.mark.parametrize("seed", range(30))
def test_a_ray_stops_at_the_first_side_that_it_may_not_cross(seed):
    scene, opaque = edited_scene(seed)
    grid = scene.grid
    assert (grid.opaque == opaque).all()
    thin = {(a, b) for a, b in scene.barred if (b, a) in scene.barred}
    for profile, solid, barred in [(None, opaque, thin), (Profile(), grid.blocked, scene.barred)] * 3:
        start, end = random_point(scene), random_point(scene, 2)
        hit = grid.raycast(start, end, profile=profile)
        x, y = cell = grid.cell_at(start)
        if not (0 <= x < grid.width and 0 <= y < grid.height) or solid[y, x]:
            assert (hit.point, hit.distance, hit.cell) == (start, 0, cell)
        elif expected := first_crossing(scene, solid, barred, start, end):
            share, normal, cell = expected
            assert hit.point == pytest.approx(start + share * np.subtract(end, start), abs=1e-6)
            assert hit.normal == pytest.approx(normal, abs=1e-6)
            assert (hit.cell, hit.entity) == (cell, None)
        else:
            assert hit is None
        assert profile or grid.line_of_sight(start, end) == grid.line_of_sight(end, start) == (hit is None)


@pytest.mark.parametrize("seed", range(60))
def test_a_view_is_the_centres_in_sight_and_the_walls_beside_them(seed):
    scene, opaque = edited_scene(seed)
    grid, geometry = scene.grid, geometry_of(scene.grid)
    centre, other = (np.array(grid.center_of(cell)) for cell in (scene.cell(), scene.cell()))
    for eye in map(tuple, [random_point(scene), centre, (centre + other) / 2]):
        distance = scene.random.choice([2.5, 6, math.inf])
        view, expected = grid.field_of_view(eye, distance), np.zeros_like(opaque)
        is_near = expected.copy()
        for y, x in np.ndindex(opaque.shape):
            offset = np.subtract(grid.center_of((x, y)), eye)
            is_near[y, x] = math.hypot(*geometry.ground_offsets(*offset)) * geometry.tile <= distance + 1e-9
            expected[y, x] = is_near[y, x] and grid.line_of_sight(eye, grid.center_of((x, y)))
        assert ((view & ~opaque) == expected).all()
        assert not (view & ~is_near).any()
        for y, x in np.argwhere(expected):
            for wall in scene.beside((x, y)):
                is_fenced = {((x, y), wall), (wall, (x, y))} <= scene.barred
                assert view[wall[::-1]] or is_fenced or not (opaque & is_near)[wall[::-1]]


@pytest.mark.parametrize("seed", range(12))
def test_a_far_view_among_many_pillars_agrees_with_its_rays(seed):
    random = np.random.default_rng(seed)
    size = np.array([(1, 1), (16, 24), (7, 3)][seed % 3])
    grid = Grid(random.random((50, 60)) < 0.03, tile_size=tuple(size))
    for eye in (random.uniform(20, 30, 2), (25.5, 25.5), (25, 25), (25, 25.25)) * size:
        distance = 24 * size.max()
        view = grid.field_of_view(eye, distance) & ~grid.opaque
        centres = [grid.center_of((x, y)) for y, x in np.ndindex(view.shape)]
        expected = [math.dist(eye, each) <= distance and grid.line_of_sight(eye, each) for each in centres]
        assert view.ravel().tolist() == expected


def test_a_view_lights_a_room_s_corners_and_nothing_behind_them():
    grid = Grid(np.pad(np.zeros((3, 3)), 2, constant_values=1))
    assert (grid.field_of_view((3.5, 3.5), 9) == np.pad(np.ones((5, 5)), 1)).all()
    assert not grid.field_of_view((0.5, 0.5), 9).any()
    assert not grid.field_of_view((-9, 3), 99).any()


def test_a_hit_on_an_isometric_map_is_square_to_the_face_as_drawn():
    geometry = Geometry(3, 1, (0, 0), (32, -16), (-32, -16), (32, 32))
    grid = shaped_grid(geometry, [[0, 0, 1]], None, "both_free")
    hit = grid.raycast(grid.center_of((0, 0)), grid.center_of((2, 0)))
    assert hit.point == pytest.approx((48, -40))
    assert hit.normal == pytest.approx(np.array([-1, 2]) / math.sqrt(5))
    assert hit.distance == pytest.approx(48)


def test_no_ray_passes_between_corners_that_touch_or_leaves_the_map():
    grid = Grid([[0, 1], [1, 0]])
    assert grid.raycast((0.5, 0.5), (1.5, 1.5)).point == pytest.approx((1, 1))
    assert grid.raycast((0.5, 0.5), (0.5, -1e12))[1:] == ((0, 1), pytest.approx(0.5), (0, -1), None)
    assert grid.raycast((0.5, 0.5), (0.5, 0.5)) is None
    assert grid.raycast((0.5, 0.5), (1, 0.5)) == Hit((1, 0.5), (-1, 0), 0.5, (1, 0), None)


def test_sight_is_apart_from_walking():
    grid = Grid([[0, 1, 0, 0, 0]])
    ends, walker = ((0.5, 0.5), (4.5, 0.5)), Profile()
    grid.set_opaque((1, 0), False)
    portcullis = grid.add_obstacle((2, 0), opaque=False)
    assert grid.line_of_sight(*ends)
    assert not portcullis.opaque
    assert grid.raycast(*ends, profile=walker).cell == (1, 0)
    assert grid.raycast(*ends, profile=Profile(flies=True)) is None
    grid.set_opaque((3, 0), True)
    assert grid.raycast(*ends).cell == (3, 0)
    grid.set_opaque([(1, 0), (3, 0)], None)
    assert grid.opaque.tolist() == [[False, True, False, False, False]]
    with pytest.raises(TypeError, match="opaque"):
        grid.set_opaque((0, 0), "yes")
    with pytest.raises(ValueError, match="read-only"):
        grid.opaque[0, 0] = True
