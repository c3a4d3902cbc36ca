"""Cells, points and sight lines on every shape of map, against brute force."""

import math

import numpy as np
import pytest

from navdemo import NavigationSystem, Profile
from navdemo.grid.access import geometry_of
from tests.navigation.scenes import Scene
from tests.support import draw

SHAPES = ["square", "hexagonal", "staggered"]


def all_cells(grid):
    return list(np.ndindex(grid.width, grid.height))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(6))
def test_cells_survive_the_trip_through_nodes_and_points(seed, shape):
    grid = Scene(seed, shape=shape).grid
    geometry, cells = geometry_of(grid), all_cells(grid)
    nodes = geometry.nodes_of(np.array(cells))
    assert nodes.tolist() == [geometry.node_of(cell) for cell in cells]
    assert np.array_equal(geometry.cells_of(nodes), cells)
    assert [grid.cell_at(grid.center_of(cell)) for cell in cells] == cells
    v, u = np.divmod(nodes, geometry.plane.stride)
    assert min(u.min(), v.min(), geometry.plane.stride - 1 - u.max(), geometry.plane.rows - 1 - v.max()) >= 1


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(6))
def test_a_point_belongs_to_the_nearest_centre(seed, shape):
    scene = Scene(seed, shape=shape)
    cells = [(x - 4, y - 4) for x, y in np.ndindex(scene.width + 8, scene.height + 8)]
    centres = np.array([scene.grid.center_of(cell) for cell in cells])
    for _ in range(100):
        point = scene.grid.center_of(scene.cell()) + scene.random.uniform(-1.5, 1.5, 2)
        assert scene.grid.cell_at(point) == cells[np.linalg.norm(centres - point, axis=1).argmin()]


@pytest.mark.parametrize("axis_seed", range(4))
def test_every_other_line_of_hexagons_is_shifted_by_half_a_cell(axis_seed):
    grid = Scene(axis_seed, shape="hexagonal").grid
    centre = grid.center_of((2, 2))
    distances = sorted(math.dist(centre, grid.center_of(cell)) for cell in all_cells(grid))
    assert distances[1:7] == pytest.approx([2] * 6)
    with pytest.raises(ValueError, match="hexagons"):
        NavigationSystem(grid).find_path((0, 0), (1, 1), profile=Profile(size=2))


def is_clear_by_clipping(grid, start, end):
    """Clip the segment against the outline of each blocked cell."""
    corners = geometry_of(grid).outline()
    normals = corners + np.roll(
        corners, -1, axis=0
    )  # The cells are regular, so these point out of each edge.
    reach = (normals * corners).sum(axis=1)
    for y, x in np.argwhere(grid.blocked).tolist():
        gaps, closing = reach - normals @ (start - grid.center_of((x, y))), normals @ (end - start)
        times = gaps / closing
        if max(0, *times[closing < 0]) < min(1, *times[closing > 0]):
            return False
    return True


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(8))
def test_line_of_sight_agrees_with_clipping(seed, shape):
    scene = Scene(seed, shape=shape, edges=False)
    grid = scene.grid
    for turn in range(60):
        if turn % 20 == 0:
            grid.add_obstacle(scene.cell())
        # The rim of a staggered map is jagged, so keep off it.
        cells = scene.random.integers((1, 1), (scene.width - 1, scene.height - 1), (2, 2))
        start, end = (grid.center_of(cell) + scene.random.uniform(-0.4, 0.4, 2) for cell in cells)
        assert grid.line_of_sight(start, end) == is_clear_by_clipping(grid, start, end)


def test_nobody_sees_between_walls_that_touch_or_from_off_the_map():
    grid, _ = draw(".#. #..")
    assert not grid.line_of_sight((0.5, 0.5), (1.5, 1.5))
    assert not grid.line_of_sight((2.5, 0.5), (3.5, 0.5))
    assert grid.line_of_sight((2.0, 0.5), (2.5, 1.5))
