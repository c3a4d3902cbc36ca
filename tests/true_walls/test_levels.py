"""Shapes from Tiled, against where its rules put them."""

import numpy as np
import pytest
import shapely
from shapely import affinity

import navdemo
from navdemo import Profile, Status
from navdemo.grid.grid import layers_of
from navdemo.grid.strokes import shape_strokes
from tests.tiled.maps import (
    BRICK,
    FLIPS,
    ORIENTATIONS,
    box,
    brick,
    floor,
    line,
    loader,
    objects,
    props,
    tiles,
)
from tests.true_walls.test_trips import status_after

WEDGE = (1, 2), (13, 4), (5, 11)


@pytest.fixture
def load(tmp_path):
    return loader(tmp_path)


def assert_solid_just_in(grid, area, count=1500):
    """Apart from a hair's breadth along its outline."""
    left, top, right, bottom = area.buffer(6).bounds
    points = np.random.default_rng(0).uniform((left, top), (right, bottom), (count, 2))
    points = points[shapely.distance(area.boundary, shapely.points(points)) > 0.2]
    is_inside = shapely.contains_xy(area, points)
    assert 20 < is_inside.sum() < len(points) - 20
    assert [not grid.is_free(point) for point in points] == is_inside.tolist()


@pytest.mark.parametrize("rotation", [0, 90, -33])
@pytest.mark.parametrize("kind", ["rectangle", "ellipse", "polygon"])
def test_an_object_is_solid_where_it_is_drawn(load, kind, rotation):
    entry, area = {
        "rectangle": (box(0, 0, 37, 11), shapely.box(0, 0, 37, 11)),
        "ellipse": (box(0, 0, 38, 12, ellipse=True), affinity.scale(shapely.Point(19, 6).buffer(1), 19, 6)),
        "polygon": (line(*WEDGE, kind="polygon"), shapely.Polygon(WEDGE)),
    }[kind]
    grid = load(floor(10, 10), objects(entry | {"x": 70, "y": 75, "rotation": rotation}, name="walls")).grid
    assert_solid_just_in(grid, affinity.translate(affinity.rotate(area, rotation, (0, 0)), 70, 75))


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_every_orientation_keeps_polygons_and_polylines(load, orientation, y_up):
    shapes = line(*np.multiply(WEDGE, 2).tolist(), kind="polygon"), line((0, 45), (17, 50), (30, 44))
    placed = [each | {"x": 90, "y": 90} for each in shapes]
    level = load(floor(16, 24), objects(*placed, name="walls"), y_up=y_up, **ORIENTATIONS[orientation])
    wedge, fence = (each.outline for each in level.objects)
    assert_solid_just_in(level.grid, shapely.Polygon(wedge))
    middle = np.mean(fence[:2], axis=0)
    hit = level.grid.raycast(np.add(middle, (0, 2)), np.add(middle, (0, -2)))
    assert hit.point == pytest.approx(middle, abs=1e-6)


@pytest.mark.parametrize("flips", FLIPS)
def test_a_tiles_shape_follows_its_flips(load, flips):
    gids = np.ones((3, 3), np.int64)
    gids[1, 1] = BRICK | flips
    grid = load(tiles(gids), tilesets=brick(objectgroup=objects(line(*WEDGE, kind="polygon")))).grid
    points = np.array(WEDGE)[:, ::-1] if flips >> 29 & 1 else np.array(WEDGE)
    points = np.where([flips >> 31 & 1, flips >> 30 & 1], 16 - points, points)
    assert_solid_just_in(grid, shapely.Polygon(points + 16))


def test_shapes_that_follow_the_tiles_leave_a_map_of_whole_tiles(load):
    walls = objects(box(16, 16, 32, 16), name="walls")
    grid = load(tiles("....|....|b..."), walls, tilesets=brick(objectgroup=objects(box(0, 0, 16, 16)))).grid
    assert grid.blocked.sum() == 3
    assert layers_of(grid).shapes is None


def test_an_open_door_leaves_its_jambs(load):
    wall = objects(box(0, 36, 52, 6), box(52, 36, 10, 6), box(62, 36, 50, 6), name="walls")
    level = load(floor(7, 5), wall, objects(box(52, 36, 10, 6, name="way in", type="door")))
    ends = (20.0, 10.0), (90.0, 70.0)
    assert status_after(level.grid, *ends, seconds=30, radius=4) == Status.NO_PATH
    level.doors["way in"].enabled = False
    assert status_after(level.grid, *ends, seconds=30, radius=5) == Status.ARRIVED
    assert status_after(level.grid, *ends, seconds=30, radius=5.5) == Status.NO_PATH


def test_the_rim_of_a_pond_is_water_too(load):
    pond = box(20, 20, 60, 44, ellipse=True, properties=props(terrain="water", collides=True))
    grid = load(floor(7, 6), objects(pond)).grid
    rim = 50, 62
    assert not grid.is_free(rim)
    assert grid.is_free(rim, profile=Profile(terrain={"water": 2}))
    assert grid.line_of_sight((5, 62), (100, 62))


def test_block_fills_a_cell_and_unblock_clears_it(load):
    grid = load(floor(4, 3), objects(box(10, 18, 40, 3), name="walls")).grid
    grid.unblock((1, 1))
    grid.block((2, 1))
    points = (12, 19), (24, 19), (40, 30), (49, 19), (49, 30)
    assert list(map(grid.is_free, points)) == [False, True, False, False, True]


def test_the_overlays_outline_has_no_seams(load):
    grid = load(floor(6, 6), objects(box(40, 10, 50, 20, rotation=50), name="walls")).grid
    ((segments, _),) = shape_strokes(grid)
    assert shapely.length(shapely.linestrings(segments)).sum() == pytest.approx(140)


def test_the_towns_gate_lets_only_the_slim_through():
    grid = navdemo.load_level("town").grid
    x, y = grid.center_of((33, 81))
    assert [grid.is_free((x + 8, y), radius=radius) for radius in (7, 7.5)] == [True, False]
