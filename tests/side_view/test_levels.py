"""Side-view levels: their markup, and real ones against the oracle."""

import math
import warnings

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Rules, Status
from navdemo.grid.access import edges_of, geometry_of
from navdemo.grid.grid import layers_of
from tests.side_view.caves import SPOTS, Cave, Physics
from tests.side_view.trips import Trip
from tests.support import shared
from tests.tiled.maps import ORIENTATIONS, box, brick, document, objects, props, tiles, write


def marks_of(grid, shaped="/"):
    """As a `Cave` has them."""
    rows = np.where(layers_of(grid).exact.walls, "#", ".")
    rows[np.broadcast_to(layers_of(grid).shaped_cells(), rows.shape)] = shaped
    if len(edges := edges_of(grid)):
        is_ledge = np.roll(geometry_of(grid).as_map(edges) & 2, 1, axis=0) > 0
        rows[is_ledge & (rows == ".")] = "="
    for y, x in np.ndindex(rows.shape):
        rows[y, x] = {"ladder": "H", "hazard": "^"}.get(grid.terrain_at((x, y)), rows[y, x])
    return rows


@pytest.fixture
def load(tmp_path):
    def load(*layers, rules=None, view="side", **fields):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            path = write(tmp_path / "map.tmj", document(*layers, **fields))
            level = navdemo.load_level(path, y_up=False, view=view, rules=rules or Rules())
        return "|".join(map("".join, marks_of(level.grid))), " ".join(str(each.message) for each in caught)

    return load


GROUND = tiles("   |   |...", "Terrain")


@pytest.mark.parametrize(
    ("layer", "row"),
    [
        (tiles("   |.  |   ", "Ladders"), "H.."),
        (tiles("   |.  |   ", "Don't Touch"), "^.."),
        (tiles("   |.  |   ", "One-way"), "=.."),
        (tiles("   |.  |   ", "things", properties=props(climbable=True)), "H.."),
        (tiles("   |.  |   ", "Background ground"), "..."),
        (tiles("   |.  |   ", "Moving Platforms"), "..."),
        (objects(box(0, 18, 32, 8, type="solid_top")), "==."),
        (objects(box(16, 24, 16, 8, name="spikes")), ".^."),
        (objects(box(32, 16, 16, 16, name="crate")), "..#"),
        (objects(box(0, 16, 16, 16, type="slope_topleft")), "/.."),
        (objects(box(0, 16, 16, 16, type="wall"), name="Map Hints"), "..."),
    ],
)
def test_the_usual_markup_needs_no_rules(load, layer, row):
    assert load(GROUND, layer) == (f"...|{row}|###", "")


def test_a_tile_may_say_what_it_is_and_a_coin_is_no_wall(load):
    assert load(tiles("   | b |...", "ground"), tilesets=brick(type="lava"))[0] == "...|.^.|###"
    shaped = brick(objectgroup=objects(box(2, 2, 9, 9)))
    assert load(GROUND, tiles("b  |   |   ", "Coins"), tilesets=shaped)[0] == "...|...|###"


def test_it_says_which_way_it_took_a_layer_of_platforms(load):
    planks = tiles("   |.. |   ", "Platforms")
    rows, said = load(GROUND, planks)
    assert (rows, "taken for one-way" in said) == ("...|==.|###", True)
    rows, said = load(planks)
    assert (rows, "taken for solid" in said) == ("...|##.|...", True)
    assert load(tiles("   |.. |.. ", "Platforms")) == ("...|##.|##.", "")
    settled = Rules(decide=lambda thing: thing.layer == "Platforms" or None)
    assert load(GROUND, planks, rules=settled) == ("...|##.|###", "")


@pytest.mark.parametrize(("answer", "mark"), [("one_way", "="), ("ladder", "H"), ("hazard", "^")])
def test_decide_may_give_a_role_but_only_in_a_side_view(load, answer, mark):
    rules = Rules(decide=lambda thing: answer if thing.id == 2 else None)
    assert load(tiles("   | b |...", "ground"), rules=rules)[0] == f"...|.{mark}.|###"
    with pytest.raises(ValueError, match='only with view="side"'):
        load(tiles("   | b |...", "ground"), rules=rules, view="top")


def test_with_no_view_it_says_that_it_looks_like_one_from_the_side(load):
    layers = GROUND, tiles("   |.. |   ", "Platforms")
    assert "looks like a side view" in load(*layers, view=None)[1]
    assert "side view" not in load(*layers, view="top")[1]
    assert load(GROUND, view=None, properties=props(view="side")) == ("...|...|###", "")
    with pytest.raises(navdemo.LevelError, match="must be orthogonal"):
        load(GROUND, **ORIENTATIONS["isometric"])
    with pytest.raises(ValueError, match="view must be"):
        load(GROUND, view="front")


def only_palms(thing):
    return "one_way" if thing.name in ("palm_small", "palm_large") else None


ARCADE = "arcade/arcade/resources/assets/tiled_maps/"
# In pixels: the tile, the body, gravity, the speeds of a jump and of a run; and any `decide`.
REAL_LEVELS = {
    ARCADE + "map_with_ladders.json": (128, 128, 190, 7200, 2400, 600, None),
    ARCADE + "map2_level_2.json": (128, 128, 190, 7200, 2400, 600, None),
    ARCADE + "pymunk_test_map.json": (128, 64, 96, 3000, 1800, 900, None),
    "super-pirate-world/data/levels/1.tmx": (64, 34, 60, 1300, 900, 200, only_palms),
    "super-pirate-world/data/levels/3.tmx": (64, 34, 60, 1300, 900, 200, only_palms),
    "retux/data/levels/retux-08.json": (32, 26, 30, 1254, 638, 224, None),
    "retux/data/levels/retux-12.json": (32, 26, 30, 1254, 638, 224, None),
    "hexoshi/data/rooms/0.json": (8, 14, 40, 1440, 486, 180, None),
    "hexoshi/data/rooms/30.json": (8, 14, 40, 1440, 486, 180, None),
    "inconvenient-superpowers/map.tmx": (32, 32, 35, 1200, 320, 160, None),
    "sinyachki/tiled prj/1.tmx": (16, 16, 16, 2160, 300, 300, lambda thing: thing.id < 16 or thing.id == 31),
}


@pytest.mark.slow(cases=2)
@pytest.mark.filterwarnings("ignore:.*was taken for")
@pytest.mark.parametrize("name", REAL_LEVELS)
def test_on_real_levels_it_makes_the_flights_of_the_oracle(name):
    tile, width, height, gravity, jump, run, decide = REAL_LEVELS[name]
    grid = navdemo.load_level(
        shared("sideview") / name, y_up=False, view="side", rules=Rules(decide=decide)
    ).grid
    lengths = np.divide([width, height, gravity, jump * jump / (2 * gravity), run], tile).tolist()
    physics = Physics(*lengths, math.inf, math.inf, False)
    # The oracle knows whole tiles only: these have the most and the least of each shape.
    cave, true = Cave(marks_of(grid, "#")), Cave(marks_of(grid, "."))
    floors = {
        spot
        for spot, is_held in cave.spots(physics).items()
        if is_held and true.is_held(spot[0] / SPOTS, spot[1], physics)
    }
    rng = np.random.default_rng(0)
    flights = {
        (start, (round(x * SPOTS), y))
        for start, (x, y) in cave.flights(rng.choice(sorted(floors), 80), physics)
    }
    flights = sorted((start, end) for start, end in flights if end in floors)
    navdemo.install(navdemo.NavigationSystem(grid))
    esper.process(0)
    for ends in (np.array(flights)[rng.integers(len(flights), size=150)] / (SPOTS, 1)).tolist():
        trip = Trip(cave, physics, *ends, 30, tile)
        assert (trip.agent.status, trip.x[-1], trip.y[-1]) == pytest.approx(
            (Status.ARRIVED, *ends[1]), abs=1e-3
        ), ends
        assert not true.in_solid(trip.x, trip.y, physics, 2e-4).any(), ends
