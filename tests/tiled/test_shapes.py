"""Shapes block by the share that they cover, and never leak."""

import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw

import navdemo
from navdemo import Rules
from navdemo.tiled.level import document_of
from tests.tiled.maps import BRICK, FLIPS, ORIENTATIONS, box, floor, line, objects, picture, tiles, tileset


def shaped(*shapes, **fields):
    return [tileset({"id": BRICK - 1, "objectgroup": {"objects": list(shapes)}}, **fields)]


def collision(*entries):
    return objects(*entries, name="collision")


def test_the_share_that_blocks_is_adjustable(load):
    layers = floor(3, 1), collision(box(0, 0, 20, 16))
    assert picture(load(*layers)) == "#.."
    assert picture(load(*layers, rules=Rules(coverage=0.25))) == "##."


@pytest.mark.filterwarnings("ignore:.*no floor is left")
def test_overlapping_shapes_count_once_and_separate_ones_add_up(load):
    rules = Rules(coverage=0.4)
    assert picture(load(floor(1, 1), collision(*[box(0, 0, 4, 16)] * 3), rules=rules)) == "."
    assert picture(load(floor(1, 1), collision(box(0, 0, 4, 16), box(12, 0, 4, 16)), rules=rules)) == "#"


def test_a_pebble_and_a_stray_click_block_nothing_but_a_point_does(load):
    entries = box(6, 6, 4, 4), box(24, 8, 0, 0), {"x": 33, "y": 1, "point": True}
    assert picture(load(floor(4, 1), collision(*entries))) == "..#."


def test_a_concave_polygon_leaves_its_hollow_free(load):
    cup = line((0, 0), (16, 0), (16, 32), (32, 32), (32, 0), (48, 0), (48, 48), (0, 48), kind="polygon")
    assert picture(load(floor(4, 3), collision(cup))) == "#.#.|#.#.|###."


@pytest.mark.parametrize("wall", [box(31, 0, 2, 48), box(32, 0, 0, 48), line((32, -999), (32, 999))])
def test_a_thin_wall_between_two_columns_takes_only_one(load, wall):
    assert picture(load(floor(4, 3), collision(wall))) == ".#..|.#..|.#.."


def test_a_ledge_beside_a_wall_or_the_void_takes_no_floor(load):
    assert picture(load(tiles("# |bb"), tilesets=shaped(box(0, 0, 16, 3)))) == "##|.."


def test_a_tiles_shapes_follow_its_flips(load):
    """The shape is the right-hand quarter of the top row of a tile that spans 4 x 2 cells."""
    art = shaped(box(48, 0, 16, 16), tilewidth=64, tileheight=32)
    expected = [(3, 2), (0, 3), (3, 3), (0, 0), (0, 2), (1, 3), (0, 3), (1, 0)]
    for flip, (x, y) in zip(FLIPS, expected, strict=True):
        gids = np.ones((4, 4), np.int64)
        gids[3, 0] = BRICK | flip
        assert np.argwhere(load(tiles(gids), tilesets=art).grid.blocked).tolist() == [[y, x]]


def test_a_tile_objects_shapes_are_scaled_and_offset_with_it(load):
    art = shaped(box(0, 8, 8, 8), tileoffset={"x": 8, "y": 0})
    assert picture(load(floor(3, 2), objects(box(0, 32, 32, 32, gid=BRICK)), tilesets=art)) == "...|.#."


def test_shapes_of_an_isometric_tileset_lie_on_its_footprint(load):
    grid = {"orientation": "isometric", "width": 32, "height": 16}
    art = shaped(box(0, 0, 16, 16), tilewidth=32, tileheight=64, grid=grid)
    assert picture(load(tiles("...|..b|..."), tilesets=art, **ORIENTATIONS["isometric"])) == "...|..#|..."


def test_an_isometric_footprint_is_at_the_bottom_left_of_a_wider_image(load):
    grid = {"orientation": "isometric", "width": 32, "height": 16}
    art = shaped(box(0, 0, 16, 16), tilewidth=96, tileheight=64, grid=grid)
    assert picture(load(tiles("...|.b.|..."), tilesets=art, **ORIENTATIONS["isometric"])) == "...|.#.|..."
    art[0]["tileoffset"] = {"x": -32, "y": 0}
    assert picture(load(tiles("...|.b.|..."), tilesets=art, **ORIENTATIONS["isometric"])) == "...|...|#.."


@pytest.mark.parametrize("orientation", ["orthogonal", "isometric"])
def test_a_tilesets_grid_of_no_size_is_its_tile(load, orientation):
    grid = {"orientation": orientation, "width": 0, "height": 0}
    art = shaped(box(0, 0, 16, 16), grid=grid)
    assert picture(load(tiles("#..|.b."), tilesets=art, orientation=orientation)) == "#..|.#."


def test_an_image_of_unknown_size_is_taken_to_fill_its_cell(load):
    art = shaped(box(0, 0, 16, 16), tilewidth=0, tileheight=0)
    with pytest.warns(UserWarning, match="tile 2 of tileset 'art' has collision shapes and no image size"):
        assert picture(load(tiles("...|.b.|..."), tilesets=art)) == "...|.#.|..."


@pytest.mark.parametrize("name", sorted(ORIENTATIONS.keys() - {"oblique"}))
def test_a_tile_with_a_shape_blocks_its_own_cell_wherever_images_fit_cells(load, name):
    width, height = (ORIENTATIONS[name].get(key, 16) for key in ("tilewidth", "tileheight"))
    art = shaped(
        box(width / 8, height / 8, 0.75 * width, 0.75 * height, ellipse=True),
        tilewidth=width,
        tileheight=height,
    )
    level = load(tiles(".....|.b...|...b.|....."), tilesets=art, **ORIENTATIONS[name])
    assert picture(level) == ".....|.#...|...#.|....."


def crosses(start, end, outline):
    def side(a, b, point):
        return (b[0] - a[0]) * (point[1] - a[1]) > (b[1] - a[1]) * (point[0] - a[0])

    edges = itertools.pairwise(outline)
    return any(
        side(a, b, start) != side(a, b, end) and side(start, end, a) != side(start, end, b) for a, b in edges
    )


@pytest.mark.parametrize("name", ORIENTATIONS)
def test_no_route_crosses_a_polyline_or_a_sliver(load, name):
    random, steps_checked = np.random.default_rng(5), 0
    for trial in range(8):
        points = random.uniform(-40, 260, (3, 2))
        wall = line(*points) if trial % 2 else line(*points[:2], points[1] + 1.5, kind="polygon")
        level = load(floor(14, 14), collision(wall), y_up=trial < 4, **ORIENTATIONS[name])
        navigation, free = navdemo.NavigationSystem(level.grid), np.argwhere(~level.grid.blocked)[:, ::-1]
        assert len(free) > 14 * 14 / 2
        for start, goal in random.choice(free, (25, 2)):
            route = [level.grid.center_of(cell) for cell in navigation.find_path(start, goal).cells]
            for step in itertools.pairwise(route):
                # A diagonal step may clip the free end of a line, which it could as well walk round.
                is_near_an_end = np.hypot(*np.subtract(level.objects[0].outline, step[0]).T).min() < 32
                assert is_near_an_end or not crosses(*step, level.objects[0].outline)
                steps_checked += 1
    assert steps_checked > 300


@pytest.mark.parametrize("name", ORIENTATIONS)
def test_shares_agree_with_a_painted_polygon(load, name):
    """Pillow paints the polygon, and each of its pixels votes in the cell that holds it."""
    corners = np.random.default_rng(3).uniform(0, 150, (6, 2))
    area = objects(line(*corners, kind="polygon", properties=[{"name": "cost", "value": "2"}]))
    level = load(floor(8, 8), area, **ORIENTATIONS[name])
    left, top, right, bottom = map(int, document_of(level).projection.bounds)
    image = Image.new("1", (4 * (right - left), 4 * (bottom - top)))
    ImageDraw.Draw(image).polygon(
        (4 * np.subtract(level.objects[0].outline, (left, top))).ravel().tolist(), 1
    )
    votes = np.zeros((8, 8, 2))
    for x, y in itertools.product(range(3, image.width, 7), range(3, image.height, 7)):
        column, row = level.grid.cell_at((left + (x + 0.5) / 4, top + (y + 0.5) / 4))
        if 0 <= column < 8 and 0 <= row < 8:
            votes[row, column, bool(image.getpixel((x, y))) * 1] += 1
    share = votes[..., 1] / votes.sum(axis=-1)
    is_clear = np.abs(share - 0.5) > 0.1
    assert (share > 0.6).any()
    assert np.array_equal((level.grid.costs == 2)[is_clear], (share > 0.5)[is_clear])
