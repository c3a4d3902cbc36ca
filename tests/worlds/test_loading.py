import copy
import itertools
import pickle

import numpy as np
import pytest

import navdemo
from navdemo import LevelError, NavigationSystem, Profile
from navdemo.tiled.packing import Box, packed
from tests.tiled.maps import (
    FLOOR,
    ORIENTATIONS,
    WALL,
    box,
    document,
    line,
    objects,
    props,
    tiles,
    tileset,
    write,
)
from tests.worlds.building import at, cell_in, quietly, room, save_map, save_world, world_of

RICH_TILES = [
    tileset(
        {"id": 2, "properties": props(cost=3.0, terrain="mud")},
        {"id": 3, "properties": props(opaque=True, terrain="reeds")},
    )
]


def rich_map(folder, name, rng, header):
    width, height = rng.integers(4, 10, 2).tolist()
    gids = rng.choice([FLOOR] * 5 + [WALL, 3, 4], (height, width))
    entries = [
        box(20, 20, 12, 12, name="gate", type="door"),
        box(30, 12, 20, 20, name=f"{name} pen", type="zone"),
        line((10, 10), (50, 37), type="wall"),
    ]
    return write(
        folder / f"{name}.tmj", document(tiles(gids), objects(*entries), tilesets=RICH_TILES, **header)
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_each_map_is_as_it_would_be_alone_but_for_its_origin(tmp_path, orientation, y_up):
    rng = np.random.default_rng(len(orientation))
    headers = [ORIENTATIONS[orientation]] * 3 + [ORIENTATIONS[orientation] | {"staggerindex": "even"}]
    files = [rich_map(tmp_path, f"map{index}", rng, header) for index, header in enumerate(headers)]
    level = navdemo.load_world(files, y_up=y_up)
    grid, navigation = level.grid, NavigationSystem(level.grid)
    assert list(level.maps) == ["map0", "map1", "map2", "map3"]
    for file, part in zip(files, level.maps.values(), strict=True):
        alone = navdemo.load_level(file, y_up=y_up)
        cells = [(x, y) for y, x in np.ndindex(alone.grid.blocked.shape)]
        for cell in cells:
            point = part.center_of(cell)
            x, y = there = grid.cell_at(point)
            assert point == pytest.approx(np.add(part.origin, alone.grid.center_of(cell)))
            assert level.map_at(point) is part
            assert grid.terrain_at(there) == alone.grid.terrain_at(cell)
            for name in "blocked", "costs", "opaque":
                assert getattr(grid, name)[y, x] == getattr(alone.grid, name)[cell[::-1]]
        for own, same in zip(part.objects, alone.objects, strict=True):
            assert np.allclose(own.outline, np.add(same.outline, part.origin))
        for own, same in (part.doors["gate"], alone.doors["gate"]), (part.zone, alone.maps[part.name].zone):
            assert own.cells == tuple(cell_in(level, part.name, cell) for cell in same.cells)
        points = [
            alone.grid.center_of(cells[index]) + rng.uniform(-9, 9, 2) for index in rng.choice(len(cells), 60)
        ]
        for start, end in itertools.pairwise(points):
            assert grid.is_free(start + part.origin, radius=2) == alone.grid.is_free(start, radius=2)
            assert grid.line_of_sight(start + part.origin, end + part.origin) == alone.grid.line_of_sight(
                start, end
            )
        start = next(cell for cell in cells if not alone.grid.blocked[cell[::-1]])
        costs = navigation.distance_map(cell_in(level, part.name, start))
        expected = NavigationSystem(alone.grid).distance_map(start)
        assert sorted(costs[costs < np.inf]) == pytest.approx(sorted(expected[expected < np.inf]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_a_map_that_is_cut_into_a_world_is_whole_again(tmp_path, orientation):
    header = ORIENTATIONS[orientation]
    gids = np.random.default_rng(3).choice([FLOOR] * 4 + [WALL], (11, 13))
    gids[0, 0] = FLOOR
    whole = navdemo.load_level(
        write(tmp_path / "whole.tmj", document(tiles(gids), **header)), y_up=False
    ).grid
    parts = {"a": (0, 0, 6, 4), "b": (6, 0, 13, 4), "c": (0, 4, 13, 11)}
    offsets = {}
    for name, (left, top, right, bottom) in parts.items():
        file = write(tmp_path / f"{name}.tmj", document(tiles(gids[top:bottom, left:right]), **header))
        own = navdemo.load_level(file, y_up=False).grid.center_of((0, 0))
        offsets[name] = np.add(np.subtract(whole.center_of((left, top)), own), (-1000, 77)).tolist()
    level = navdemo.load_world(save_world(tmp_path, **offsets))
    assert np.array_equal(level.grid.blocked, whole.blocked)
    costs, expected = (NavigationSystem(each).distance_map((0, 0)) for each in (level.grid, whole))
    assert np.allclose(costs, expected)


def is_walked(level, one, other):
    return NavigationSystem(level.grid).reachable(cell_in(level, one, (0, 0)), cell_in(level, other, (0, 0)))


@pytest.mark.parametrize(
    ("offset", "is_joined"),
    [
        ((64, 0), True),
        ((64, 32), True),
        ((67, -5), True),
        ((0, -48), True),
        ((64, 48), False),
        ((80, 0), False),
        ((0, 0), False),
        ((10**9, 0), False),
    ],
)
def test_maps_are_joined_only_along_a_side(tmp_path, offset, is_joined):
    for name in "ab":
        save_map(tmp_path, name, room(4, 3))
    level = quietly(navdemo.load_world, save_world(tmp_path, a=(0, 0), b=offset), diagonals="always")
    assert is_walked(level, "a", "b") == is_joined
    assert level.grid.blocked.size <= 2 * 24


def test_maps_that_overlap_a_little_are_warned_of(tmp_path):
    for name in "ab":
        save_map(tmp_path, name, "#...|....|....|....")
    with pytest.warns(UserWarning, match="'b' and 'a' overlap|'a' and 'b' overlap"):
        navdemo.load_world(save_world(tmp_path, a=(0, 0), b=(48, 0)))


def test_two_worlds_are_not_joined_to_each_other(tmp_path):
    for name in "abc":
        save_map(tmp_path, name, room(4, 3))
    files = [
        tmp_path / "b.tmj",
        save_world(tmp_path, "one", a=(0, 0), b=(64, 0)),
        save_world(tmp_path, "two", c=(0, 48)),
    ]
    level = quietly(navdemo.load_world, files)
    assert (is_walked(level, "a", "b"), is_walked(level, "a", "c")) == (True, False)


def test_a_world_may_find_its_maps_by_a_pattern(tmp_path):
    for name in "ow-0-0", "ow-1-0", "ow--1-0", "ow-3-3", "other":
        save_map(tmp_path, name, room(4, 3))
    pattern = {"regexp": r"ow-(-?\d+)-(-?\d+)\.tmj", "multiplierX": 64, "multiplierY": 48, "offsetX": 9}
    level = quietly(navdemo.load_world, write(tmp_path / "ow.world", {"patterns": [pattern]}))
    assert set(level.maps) == {"ow-0-0", "ow-1-0", "ow--1-0", "ow-3-3"}
    assert np.subtract(level.maps["ow-1-0"].origin, level.maps["ow--1-0"].origin).tolist() == [128, 0]
    assert (is_walked(level, "ow--1-0", "ow-1-0"), is_walked(level, "ow-0-0", "ow-3-3")) == (True, False)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (
            {"tilewidth": 32},
            "b.tmj has orthogonal tiles of 32 x 16, but .*a.tmj has orthogonal tiles of 16 x 16",
        ),
        ({"orientation": "isometric"}, "b.tmj has isometric.*a.tmj has orthogonal"),
    ],
)
def test_maps_with_other_tiles_are_refused(tmp_path, header, message):
    with pytest.raises(LevelError, match=message):
        navdemo.load_world([save_map(tmp_path, "a", "#."), save_map(tmp_path, "b", "#.", **header)])


def test_two_maps_of_one_name_are_refused(tmp_path):
    with pytest.raises(LevelError, match=r"one.inn.tmj and .*two.inn.tmj are both named 'inn'"):
        navdemo.load_world([save_map(tmp_path / each, "inn", "#.") for each in ("one", "two")])


def test_a_missing_map_is_named_and_watched(tmp_path):
    save_map(tmp_path, "a", "#.")
    with pytest.raises(LevelError, match=r"lost.tmj: cannot read") as error:
        navdemo.load_world(file := save_world(tmp_path, a=(0, 0), lost=(32, 0)))
    assert {file, tmp_path / "lost.tmj"} <= set(error.value.files)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"maps": []}, "has no maps"),
        ({"maps": [{"fileName": "a.tmj", "x": "left"}]}, "x"),
        ({"patterns": [{"regexp": "("}]}, "cannot be read"),
        ({"patterns": [{"regexp": r"(\d+)"}]}, "two groups"),
        ('{"maps": [', "cut short"),
        (document(tiles("#.")), "a Tiled map, where a world is needed"),
    ],
)
def test_a_broken_world_is_refused(tmp_path, content, message):
    with pytest.raises(LevelError, match=f"bad.world: .*{message}"):
        navdemo.load_world(write(tmp_path / "bad.world", content))


@pytest.mark.parametrize(
    ("maps", "options", "error"),
    [
        ([], {}, ValueError),
        (3, {}, TypeError),
        ([b"town"], {}, TypeError),
        ("town", {"exits": {}}, TypeError),
        ("town", {"diagonals": "some"}, ValueError),
        ("town", {"exits": lambda *_: "inn"}, TypeError),
        ("town", {"exits": lambda *_: ("town", 3)}, TypeError),
    ],
)
def test_a_programmers_mistake_names_the_argument(maps, options, error):
    with pytest.raises(error, match=next(iter(options), "maps")):
        navdemo.load_world(maps, **options)


def test_a_name_that_two_maps_share_is_the_firsts(tmp_path):
    level = world_of(
        tmp_path, a=["#..", at(1, 0, "gate", kind="door")], b=["#..", at(2, 0, "gate", kind="door")]
    )
    assert level.doors == {"gate": level.maps["a"].doors["gate"], "b/gate": level.maps["b"].doors["gate"]}
    assert level.point("gate") == level.maps["a"].point("gate") != level.maps["b"].point("gate")
    assert level.objects == level.maps["a"].objects + level.maps["b"].objects


def test_a_single_level_has_one_map_and_pays_for_no_zone():
    level = navdemo.load_level("town")
    (town,) = level.maps.values()
    assert (town.name, town.origin, town.objects, level.grid.zones) == ("town", (0, 0), level.objects, ())
    assert (level.map_at((5, 5)), level.map_at((-5, 5))) == (town, None)
    assert town.zone is town.zone
    assert level.grid.zones == (town.zone,)
    assert len(town.zone.cells) == 128 * 96


def test_no_edit_opens_the_void(tmp_path):
    level = world_of(tmp_path, a=[room(4, 4)], b=[room(4, 4)])
    grid, void = level.grid, level.grid.blocked.copy()
    every_cell = np.argwhere(np.ones_like(void))[:, ::-1]
    grid.unblock(every_cell), grid.set_opaque(every_cell, False), grid.set_terrain(every_cell, "air")
    assert void.any()
    assert np.array_equal(grid.blocked, void)
    assert np.array_equal(grid.opaque, void)
    ends = [cell_in(level, name, (0, 0)) for name in "ab"]
    for profile in None, Profile(flies=True), Profile(terrain={"air": 1}):
        assert not NavigationSystem(grid).reachable(*ends, profile=profile)
    between = tuple(np.argwhere(void)[0][::-1])
    assert level.map_at(grid.center_of(between)) is None
    with pytest.raises(ValueError, match="between the maps"):
        grid.add_link(ends[0], between, cost=1)


@pytest.mark.parametrize("copy_of", [copy.deepcopy, lambda level: pickle.loads(pickle.dumps(level))])
def test_a_copy_of_a_world_is_independent(copy_of):
    twin = copy_of(level := navdemo.load_world("town.world"))
    twin.maps["town"].links["inn door"].enabled = False
    trip = [level.grid.cell_at(level.point(name)) for name in ("gate", "bar")]
    assert [NavigationSystem(each.grid).reachable(*trip) for each in (level, twin)] == [True, False]


@pytest.mark.parametrize("seed", range(10))
def test_packed_maps_keep_apart_and_waste_little(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(7, 60, (rng.integers(6, 200), 2)).tolist()
    boxes = [each for (each,) in packed([[Box(-9, 5, width - 9, height + 5)] for width, height in sizes], 1)]
    counts = np.zeros((max(each.bottom for each in boxes), max(each.right for each in boxes)), int)
    for each in boxes:
        assert min(each) >= 0
        counts[each.top : each.bottom + 2, each.left : each.right + 2] += 1
    assert counts.max() == 1
    assert counts.size < 2 * sum(width * height for width, height in sizes)
