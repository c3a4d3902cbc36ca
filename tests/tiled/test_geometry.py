"""Cells and objects lie where Tiled shows them."""

import itertools
import math

import esper
import numpy as np
import pytest
from PIL import Image

import navdemo
from navdemo.tiled.level import document_of
from tests.tiled.maps import (
    BRICK,
    ORIENTATIONS,
    box,
    exported,
    floor,
    group,
    line,
    objects,
    picture,
    run_tiled,
    tiles,
    tileset,
)


def test_an_asymmetric_map_comes_out_the_right_way_round(load):
    rows = "##.....|.......|......#"
    up, down = load(tiles(rows), y_up=True), load(tiles(rows), y_up=False)
    assert picture(up) == picture(down) == rows
    assert (up.grid.center_of((1, 0)), down.grid.center_of((1, 0))) == ((24, 40), (24, 8))
    assert document_of(up).projection.bounds == document_of(down).projection.bounds == (0, 0, 112, 48)


def test_a_point_one_pixel_left_of_the_map_is_off_it(load):
    assert load(floor(3, 3)).grid.cell_at((-1, 8)) == (-1, 0)


def test_a_point_on_a_cells_edge_floors_as_in_tiled_with_y_up(load):
    level = load(floor(3, 3), objects({"name": "corner", "x": 16, "y": 16, "point": True}), y_up=True)
    assert level.grid.cell_at(level.point("corner")) == (1, 1)


@pytest.mark.parametrize("y_up", [True, False])
def test_a_rectangle_and_a_tile_object_in_an_offset_layer_land_on_one_cell(load, y_up):
    for entry in box(16, 0, 16, 16, name="it"), box(16, 16, 16, 16, name="it", gid=BRICK):
        layer = group(objects(entry, name="collision", offsetx=16), offsety=32)
        level = load(floor(4, 4), layer, y_up=y_up)
        assert np.argwhere(level.grid.blocked).tolist() == [[2, 2]]
        assert level.point("it") == level.grid.center_of((2, 2))


def test_outlines_turn_clockwise_about_the_anchor(load):
    entries = box(32, 16, 20, 10, rotation=90), line((0, 0), (10, 0), (10, 5), x=8, y=8, rotation=180)
    rectangle, route = load(floor(4, 4), objects(*entries)).objects
    assert rectangle.outline == ((32, 16), (32, 36), (22, 36), (22, 16))
    assert route.outline == ((8, 8), (-2, 8), (-2, 3))


def test_ellipses_and_capsules_are_round(load):
    entries = box(0, 0, 40, 20, ellipse=True), box(0, 0, 40, 20, capsule=True)
    ellipse, capsule = (np.array(entry.outline) for entry in load(floor(4, 4), objects(*entries)).objects)
    assert np.allclose(np.hypot(*((ellipse - (20, 10)) / (20, 10)).T), 1)
    assert np.allclose(np.hypot(capsule[:, 0] - np.clip(capsule[:, 0], 10, 30), capsule[:, 1] - 10), 10)


@pytest.mark.parametrize(
    ("alignment", "centre"), [("unspecified", (42, 22)), ("center", (32, 32)), ("topright", (22, 42))]
)
def test_a_tilesets_alignment_anchors_its_objects(load, alignment, centre):
    art = [tileset(objectalignment=alignment)]
    assert load(floor(4, 4), objects(box(32, 32, 20, 20, gid=1)), tilesets=art).objects[0].center == centre


def test_isometric_objects_run_along_the_tile_axes(load):
    level = load(floor(5, 3), objects(box(48, 16, 32, 16), name="collision"), **ORIENTATIONS["isometric"])
    assert picture(level) == ".....|...##|....."
    assert level.grid.center_of((0, 0)) == (48, 8)


def test_a_missing_name_lists_the_names_that_exist(load):
    with pytest.raises(KeyError, match=r"'gat'.*'gate'"):
        load(floor(1, 1), objects({"name": "gate"})).point("gat")


@pytest.mark.parametrize("origin", [(0, 0), (-3, -1)])
@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize("name", ORIENTATIONS)
def test_each_cells_centre_is_in_the_middle_of_its_tile(load, name, y_up, origin):
    layer = {"type": "tilelayer", "chunks": [box(*origin, 5, 4, data=[1] * 20)]}
    level = load(layer, infinite=True, y_up=y_up, **ORIENTATIONS[name])
    projection = document_of(level).projection
    (width, height), skew = projection.tile_size, (6, -2) if name == "oblique" else (0, 0)
    for cell in itertools.product(range(5), range(4)):
        left, bottom = projection.anchors(*cell)  # The drawing tests hold these to tmxrasterizer.
        middle = projection.screen_to_world.of_point(
            (left + (width - skew[0]) / 2, bottom - (height - skew[1]) / 2)
        )
        assert level.grid.center_of(cell) == pytest.approx(middle)
        assert level.grid.cell_at(middle) == cell


# With axis x and an odd side, Tiled 1.8 draws tiles off its own grid, by an amount that depends on the view.
ODD_SIZES = [
    *itertools.product(["hexagonal x odd", "hexagonal y even"], [(29, 33, 16), (29, 32, 14)]),
    *itertools.product(["hexagonal y odd"], [(28, 32, 15), (29, 33, 15)]),
    *itertools.product(["staggered x even", "staggered y odd"], [(29, 33, 0)]),
]


@pytest.mark.parametrize(("name", "size"), ODD_SIZES)
def test_tiles_of_odd_sizes_lie_where_tiled_draws_them(load, tmp_path, name, size):
    Image.new("RGB", (2, 2), "white").save(tmp_path / "dot.png")
    art = [tileset(tilewidth=2, tileheight=2, image="dot.png") | {"tiles": []}]
    fields = ORIENTATIONS[name] | dict(zip(("tilewidth", "tileheight", "hexsidelength"), size, strict=True))
    load(floor(5, 4), tilesets=art, **fields)
    saved = exported(tmp_path / "map.tmj", tmp_path / "saved.tmj")  # Which stamps it with Tiled's version.
    projection = document_of(navdemo.load_level(saved, y_up=False)).projection
    with Image.open(run_tiled("tmxrasterizer", saved, tmp_path / "tiled.png")) as image:
        drawn = {(x, y) for y, x in np.argwhere(np.asarray(image)[..., 3]).tolist()}
    corners = projection.anchors(*np.indices((5, 4)).reshape(2, -1)).tolist()
    dots = {(x + right, y - up) for x, y in corners for right in (0, 1) for up in (1, 2)}
    assert drawn == {(x, y) for x, y in dots if y < image.height}


@pytest.mark.parametrize(
    ("version", "centre"), [("1.10.0", (14, 62)), ("1.10.1", (14, 64.5)), ("1.12", (14, 64.5))]
)
def test_an_odd_side_is_kept_as_the_version_that_saved_the_map_kept_it(load, version, centre):
    fields = ORIENTATIONS["hexagonal y odd"] | {"tileheight": 33, "hexsidelength": 15}
    assert load(floor(1, 3), tiledversion=version, **fields).grid.center_of((0, 2)) == pytest.approx(centre)


@pytest.mark.parametrize("name", [name for name in ORIENTATIONS if " " in name])
def test_staggered_and_hexagonal_cells_have_their_true_neighbours(load, name):
    orientation, axis, index = name.split()
    level = load(floor(7, 7), **ORIENTATIONS[name])
    navigation = navdemo.NavigationSystem(level.grid)
    for line_number in 2, 3:
        is_shifted = line_number % 2 == (index == "odd")
        steps = {(along - (not is_shifted), across): 1 for along in (0, 1) for across in (-1, 1)}
        if orientation == "hexagonal":
            steps |= {(-1, 0): 1, (1, 0): 1}
        else:
            steps |= dict.fromkeys([(-1, 0), (1, 0), (0, -2), (0, 2)], math.sqrt(2))
        order = 1 if axis == "y" else -1
        distances = navigation.distance_map([(3, line_number)[::order]])
        near = {
            (x, y)[::order]: distances[y, x]
            for y, x in np.argwhere((distances > 0) & (distances < 1.5)).tolist()
        }
        assert near == pytest.approx(
            {(3 + along, line_number + across): n for (along, across), n in steps.items()}
        )


@pytest.mark.parametrize("orientation", ["isometric", "staggered"])
@pytest.mark.usefixtures("fresh_world")
def test_speed_is_true_across_an_isometric_screen_and_foreshortened_up_it(load, orientation):
    level = load(floor(20, 40), y_up=True, orientation=orientation, tilewidth=64, tileheight=32)
    crowd = navdemo.install(navdemo.NavigationSystem(level.grid), avoidance=False)
    start = np.array(level.grid.center_of((10, 20)))
    agents = [navdemo.Agent(start, speed=100, goal=start + trip) for trip in np.diag([256, 128])]
    for agent in agents:
        esper.create_entity(agent)
    for dt in 0, 0, 1:
        esper.process(dt)
    walked = [agent.position for agent in agents] - start
    crowd.uninstall()
    esper.clear_database()
    assert walked == pytest.approx(np.diag([100, 50]))
