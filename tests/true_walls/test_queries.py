"""Rays, sight and room among shapes, against shapely."""

import math

import numpy as np
import pytest
import shapely

from navdemo import Grid, NavigationSystem, Profile
from tests.game import open_grid
from tests.true_walls.test_trips import rectangle
from tests.true_walls.yards import Yard, area_of

seeds = pytest.mark.parametrize("seed", range(25))


def points_of(yard, count):
    return yard.points_in(yard.floor.buffer(-0.01), count)


def world(yard, point):
    return tuple(yard.in_world(point).tolist())


@seeds
def test_a_ray_stops_at_the_first_wall(seed):
    yard = Yard(seed)
    grid, free = yard.new_grid(), yard.free()
    for start, end in yard.points_in(free.buffer(-1e-3), 120).reshape(-1, 2, 2):
        crossings = shapely.LineString([start, end]).intersection(free.boundary)
        expected = None if crossings.is_empty else crossings.distance(shapely.Point(start)) * yard.tile
        ends = world(yard, start), world(yard, end)
        assert grid.line_of_sight(*ends) == (expected is None)
        for hit in grid.raycast(*ends), grid.raycast(*ends, profile=Profile(keys=["none"])):
            assert (hit and hit.distance) == pytest.approx(expected, abs=1e-3)
            assert not hit or np.dot(hit.normal, np.subtract(ends[1], ends[0])) <= 0


@seeds
def test_a_field_of_view_has_the_centres_that_are_in_sight(seed):
    yard = Yard(seed)
    grid = yard.new_grid()
    cells = [(x, y) for y in range(grid.height) for x in range(grid.width) if not grid.opaque[y, x]]
    for eye in yard.points_in(yard.free().buffer(-1e-3), 6):
        view = grid.field_of_view(eye := world(yard, eye), math.inf)
        assert [view[y, x] for x, y in cells] == [
            grid.line_of_sight(eye, grid.center_of(each)) for each in cells
        ]


@seeds
def test_is_free_and_nearest_free_go_by_the_true_room(seed):
    yard = Yard(seed)
    grid, body = yard.new_grid(), yard.body()
    sure, possible = yard.room(body, 2e-3), yard.room(body, -2e-3)
    errors = []
    for point in points_of(yard, 40):
        for profile in None, Profile(keys=["none"]):
            is_free = grid.is_free(world(yard, point), profile=profile, **body)
            assert shapely.contains_xy(sure, *point) <= is_free <= shapely.intersects_xy(possible, *point)
        if not sure.is_empty:
            nearest = grid.nearest_free(world(yard, point), **body)
            assert grid.is_free(nearest, **body)
            errors.append(math.dist(yard.on_ground(nearest), point) - sure.distance(shapely.Point(point)))
    assert max(errors, default=0) < 0.05


@seeds
def test_whole_tiles_stand_for_a_shape_and_no_step_between_them_crosses_it(seed):
    yard = Yard(seed)
    grid = yard.new_grid("never")
    shapes = shapely.union_all([area_of(each) for each in yard.outlines])
    free = np.argwhere(~grid.blocked)[:, ::-1]
    centres = yard.on_ground([grid.center_of(tuple(cell)) for cell in free.tolist()])
    assert not shapely.intersects_xy(shapes, centres).any()
    navigation = NavigationSystem(grid)
    for start, goal in yard.rng.choice(free, (10, 2)).tolist():
        points = yard.on_ground(navigation.find_path(tuple(start), tuple(goal), closest=True).waypoints)
        assert len(points) < 2 or not shapely.LineString(points).intersects(shapes)
    for obstacle, outline in zip(grid.obstacles, yard.outlines, strict=True):
        for cell in obstacle.cells:
            assert area_of(outline).distance(shapely.Point(yard.on_ground(grid.center_of(cell)))) < 0.76


def test_a_shape_that_is_not_opaque_stops_only_walking():
    grid = open_grid(5, 3)
    bars = grid.add_shape(rectangle(2.2, 0, 2.6, 3), opaque=False)
    assert grid.line_of_sight((1, 1), (4, 1))
    assert not grid.opaque.any()
    assert grid.blocked[:, 2].all()
    assert grid.raycast((1, 1.5), (4, 1.5), profile=Profile())[:4] == (
        (2.2, 1.5),
        (-1, 0),
        pytest.approx(1.2),
        (2, 1),
    )
    bars.remove()
    assert grid.raycast((1, 1.5), (4, 1.5), profile=Profile()) is None
    assert not grid.blocked.any()


@pytest.mark.parametrize(
    ("outline", "error", "message"),
    [
        ([(1, 1)], ValueError, "two different points"),
        ([(1, 1), (1, 1), (1, 1)], ValueError, "two different points"),
        ([(1, 1), (2, math.nan)], ValueError, "finite"),
        ("square", TypeError, "outline"),
        (
            [(math.cos(i), math.sin(i)) for i in range(5000)],
            ValueError,
            "5,000 vertices, over the limit of 4,096",
        ),
        (np.random.default_rng(0).random((4000, 2)), ValueError, "winds to and fro"),
        (
            np.random.default_rng(0).random((90, 2)),
            ValueError,
            r"in cell \(0, 0\) have .* over the limit of 512",
        ),
    ],
)
def test_a_bad_outline_is_refused_and_changes_nothing(outline, error, message):
    grid = Grid([[0, 0], [0, 0]])
    with pytest.raises(error, match=message):
        grid.add_shape(outline)
    assert not grid.obstacles
    assert not grid.blocked.any()
