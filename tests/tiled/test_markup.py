"""Keys, timed links, zones, and the sides of tiles."""

import itertools
import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

import navdemo
from navdemo import LevelError, NavigationSystem, Profile
from tests.tiled.maps import (
    ORIENTATIONS,
    box,
    document,
    line,
    objects,
    picture,
    props,
    run_tiled,
    tiles,
    tileset,
    write,
)

pytestmark = pytest.mark.filterwarnings("error")

ROOM = tiles("....#|.....|.....")


def sided(**properties):
    """Tile 4 has the properties."""
    return [tileset({"id": 3, "properties": props(**properties)})]


def barred_in(grid):
    """The steps between neighbours that a search does not take, found through the public names."""
    navigation, cells = NavigationSystem(grid), list(itertools.product(range(grid.width), range(grid.height)))
    gaps = {(a, b): math.dist(grid.center_of(a), grid.center_of(b)) for a in cells for b in cells if a != b}
    return {
        (a, b)
        for (a, b), gap in gaps.items()
        if gap == min(gaps.values()) and navigation.find_path(a, b).cost > 1
    }


def link(**properties):
    target = {"name": "to", "type": "object", "value": 2}
    start = {"name": "ladder", "type": "link", "x": 8, "y": 8, "properties": [*props(**properties), target]}
    return objects(start, {"x": 40, "y": 40})


@pytest.mark.parametrize(("value", "key"), [("brass", "brass"), (3, "3"), ("", None), (True, None)])
def test_a_door_and_a_link_take_their_key(load, value, key):
    door = box(16, 0, 16, 16, name="gate", type="door", properties=props(Key=value))
    assert load(ROOM, objects(door)).doors["gate"].key == key
    assert load(ROOM, link(key=value)).links["ladder"].key == key


def test_one_leafs_key_locks_the_door_and_two_keys_are_doubted(load):
    def leaves(*keys):
        return objects(
            *(
                box(16, 16 * y, 16, 16, name="gate", type="door", properties=props(key=key))
                for y, key in enumerate(keys)
            )
        )

    navigation = NavigationSystem(load(ROOM, leaves("", "brass", "")).grid)
    assert [navigation.reachable((0, 0), (2, 0), profile=Profile(keys=keys)) for keys in ([], ["brass"])] == [
        False,
        True,
    ]
    with pytest.warns(UserWarning, match="'gate' has the keys 'brass'.*'iron'"):
        assert load(ROOM, leaves("brass", "iron")).doors["gate"].key == "brass"


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({}, (0, None)),
        ({"duration": 1.5, "capacity": 2}, (1.5, 2)),
        ({"duration": "2", "capacity": 0}, (2, None)),
    ],
)
def test_a_link_takes_its_duration_and_capacity(load, properties, expected):
    ladder = load(ROOM, link(**properties)).links["ladder"]
    assert (ladder.duration, ladder.capacity) == expected


@pytest.mark.parametrize(
    "bad", [{"duration": -1}, {"duration": "slow"}, {"duration": "nan"}, {"capacity": 1.5}]
)
def test_a_bad_duration_or_capacity_names_the_link(load, bad):
    with pytest.raises(LevelError, match=f"object 1 'ladder': {next(iter(bad))} must be"):
        load(ROOM, link(**bad))


def test_zones_of_any_shape_are_found_by_name_and_block_nothing(load):
    zones = objects(
        box(0, 0, 32, 16, name="trap", type="zone"),
        {"name": "trap", "type": "Zone", "x": 70, "y": 40, "point": True},
        line((50, 0), (50, 48), type="zone"),
        box(64, 0, 16, 16),
        name="collisions",
    )
    level = load(ROOM, zones)
    cells = {name: zone.cells for name, zone in level.zones.items()}
    assert cells == {"trap": ((0, 0), (1, 0), (4, 2)), "#3": ((3, 0), (3, 1), (3, 2))}
    assert level.grid.zones == tuple(level.zones.values())
    assert picture(level) == "....#|.....|....."


@pytest.mark.parametrize("value", ["top,right", "Right, TOP", "top right"])
def test_a_blocked_side_is_a_thin_wall_and_a_one_way_side_only_lets_out(load, value):
    ground, inwards = tiles("...|.4.|..4"), {((1, 0), (1, 1)), ((2, 1), (1, 1)), ((2, 1), (2, 2))}
    assert barred_in(load(ground, tilesets=sided(one_way_sides=value)).grid) == inwards
    walls = inwards | {(b, a) for a, b in inwards}
    assert barred_in(load(ground, tilesets=sided(blocked_sides=value), y_up=True).grid) == walls


def test_the_sides_of_all_layers_count_where_their_offsets_put_them(load):
    layers = tiles("4..."), tiles("4   ", "fences", offsetx=32)
    grid = load(*layers, tilesets=sided(one_way_sides="right")).grid
    assert barred_in(grid) == {((1, 0), (0, 0)), ((3, 0), (2, 0))}


@pytest.mark.parametrize(
    ("orientation", "value", "choices"),
    [
        ("orthogonal", "north", "top, right"),
        ("orthogonal", 5, "top, right"),
        ("isometric", "top", "top_right, bottom_right"),
    ],
)
def test_a_side_that_the_cells_lack_is_refused_with_those_that_they_have(load, orientation, value, choices):
    with pytest.raises(
        LevelError, match=f"layer 'ground': tile 3 .*blocked_sides must list sides among {choices}"
    ):
        load(tiles("4."), tilesets=sided(blocked_sides=value), **ORIENTATIONS[orientation])


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("name", [name for name in ORIENTATIONS if name != "oblique"])
def test_a_side_goes_where_tiled_draws_it_however_the_tile_is_flipped_or_turned(tmp_path, name, y_up):
    header = {"tilewidth": 16, "tileheight": 16} | ORIENTATIONS[name]
    width, height = header["tilewidth"], header["tileheight"]
    side, (run_x, run_y) = ("top", (0, -5)) if name == "orthogonal" else ("top_right", (5, -5))
    image = Image.new("RGBA", (width, height))
    for colour, x, y in ("blue", width // 2, height // 2), ("red", width // 2 + run_x, height // 2 + run_y):
        ImageDraw.Draw(image).rectangle((x - 1, y - 1, x, y), colour)
    image.save(tmp_path / "dots.png")
    flags = [each << 28 for each in range(0, 16, 1 if "hexagonal" in name else 2)]
    gids, cells = (
        np.zeros((22, 22), np.int64),
        [(3 + 5 * (i % 4), 3 + 5 * (i // 4)) for i in range(len(flags))],
    )
    gids[tuple(np.transpose(cells))[::-1]] = np.add(flags, 1)
    art = {"firstgid": 1, "name": "dots", "image": "dots.png", "imagewidth": width, "imageheight": height}
    art |= {
        "tilewidth": width,
        "tileheight": height,
        "tiles": [{"id": 0, "properties": props(one_way_sides=side)}],
    }
    path = write(tmp_path / "map.tmj", document(tiles(gids), **header, tilesets=[art]))

    drawn = np.asarray(
        Image.open(run_tiled("tmxrasterizer", path, tmp_path / "map.png")).convert("RGBA")
    ).astype(int)
    red, blue = (np.argwhere((drawn[..., part] > 100) & (drawn[..., 3] > 60))[:, ::-1] for part in (0, 2))
    on_screen, grid = (
        navdemo.load_level(path, y_up=up, rules=navdemo.Rules(void_blocks=False)).grid for up in (False, y_up)
    )
    navigation = NavigationSystem(grid)
    for x, y in cells:
        centre = np.array(on_screen.center_of((x, y)))
        tip, middle = (dots[np.linalg.norm(dots - centre, axis=1) < 20].mean(axis=0) for dots in (red, blue))
        around = [(x + dx, y + dy) for dx, dy in itertools.product((-1, 0, 1), repeat=2)]
        beside = [cell for cell in around if navigation.find_path((x, y), cell).cost == 1]
        offsets = np.array([on_screen.center_of(cell) for cell in beside]) - centre
        faced = beside[(offsets @ (tip - middle) / np.linalg.norm(offsets, axis=1)).argmax()]
        assert [cell for cell in beside if navigation.find_path(cell, (x, y)).cost > 1] == [faced]


def test_the_dungeon_has_one_of_each():
    level = navdemo.load_level("dungeon")
    navigation, ladder = NavigationSystem(level.grid), level.links["ladder"]
    floor, loft = ladder.from_cell, ladder.to_cell
    assert (ladder.duration, ladder.capacity, len(level.zones["trap"].cells)) == (1, 1, 6)
    assert not level.grid.line_of_sight(level.grid.center_of(floor), level.grid.center_of(loft))
    ladder.enabled = False
    assert (navigation.reachable(loft, floor), navigation.reachable(floor, loft)) == (True, False)
    for start, goal in ((9, 30), (9, 32)), (level.links["hatch"].from_cell, level.links["hatch"].to_cell):
        assert (
            navigation.find_path(start, goal, profile=Profile(keys=["iron"])).cost
            <= 10
            < navigation.find_path(start, goal).cost
        )
