"""Maps made by other people, against counts made without this loader; and the levels that we ship."""

import csv
import json
import subprocess
import sys

import esper
import numpy as np
import pytest
from PIL import Image

import navdemo
from navdemo import Rules
from navdemo.grid.access import geometry_of
from navdemo.navigation.system import region_map_of
from navdemo.tiled.blocking import THIN_SHAPES, VOID
from navdemo.tiled.bundled import bundled_levels
from navdemo.tiled.candidates import Candidates
from tests.support import ROOT, shared
from tests.tiled.maps import exported, surveyed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Where the index counts other markup than the automatic rules do.
OWN_RULES = {
    "minimap_client.json": Rules(properties=["c"]),
    "dungeon_1.json": Rules(layers=["collision"]),  # It also has a layer for enemies only.
}
OBJECTS_BLOCK_TOO = "skyoffice"  # The index counts its tile layers only.


@pytest.fixture(scope="module")
def index():
    with shared("tiled/index.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 54
    return [row | {"file": shared("tiled") / row["path"]} for row in rows]


def test_every_map_loads_at_its_true_size(index):
    for row in index:
        chunks = row["chunk_bounds_x0,y0,x1,y1_exclusive"] or f"0,0,{row['width']},{row['height']}"
        left, top, right, bottom = map(int, chunks.split(","))
        assert navdemo.load_level(row["file"]).grid.blocked.shape == (bottom - top, right - left), row["path"]


def test_properties_and_layers_block_the_cells_that_the_index_counts(index):
    counted = [row for row in index if row["blocked_cells"] and OBJECTS_BLOCK_TOO not in row["path"]]
    assert len(counted) == 22
    for row in counted:
        walls = surveyed(row["file"], OWN_RULES.get(row["file"].name, Rules(tile_shapes=False))).walls
        marked = sum(cells for rule, cells in walls.counts.items() if rule != VOID)
        assert marked == int(row["blocked_cells"]), row["path"]


def test_the_void_is_the_cells_that_the_index_counts_as_empty(index):
    """The index counts hidden tiles, and takes no notice of what stands on an empty cell."""
    differing = {}
    for row in index:
        survey = surveyed(row["file"], Rules(layers=[]))
        empty = int(row["empty_cells"]) % survey.walls.blocked.size  # A map with no tiles is all floor.
        has_offsets = any(any(layer.offset) for layer in survey.document.layers if layer.palette)
        if not has_offsets and survey.walls.counts[VOID] != empty:
            differing[row["file"].name] = survey.walls.counts[VOID] - empty
    assert differing == {
        "main_1.json": 4,  # Only its hidden collision layer has tiles there.
        "map-override-object-bug.tmj": -1,  # These three have a point or an exit beside the floor.
        "map-with-many-layers.tmj": -1,
        "map.json": -1,
        "map2.json": -1567,  # These two are seen from the side, and their players start in the air.
        "ultimate_test_v1.9.json": -306,
    }


@pytest.mark.parametrize(("folder", "count"), [("worlds", 91), ("sideview", 11)])
def test_every_map_of_whole_games_loads(folder, count):
    files = [*shared(folder).rglob("*.tmx")]
    files += [file for file in shared(folder).rglob("*.json") if "layers" in json.loads(file.read_bytes())]
    assert len(files) == count
    for file in files:
        assert not navdemo.load_level(file).grid.blocked.all(), file


@pytest.mark.parametrize(
    ("game", "start", "count"), [("stolen-crown", "portal", 46), ("pydew-uzh", "to ", 8)]
)
def test_a_games_exits_are_on_free_cells(game, start, count):
    """That is all of them, but for two of the second game's, whose middles are in its own walls."""
    levels = list(map(navdemo.load_level, shared(f"worlds/{game}").rglob("*.tmx")))
    exits = [(level, entry) for level in levels for entry in level.objects if entry.name.startswith(start)]
    assert sum(level.grid.is_free(entry.center) for level, entry in exits) == count


def stops_a_walker(thing):
    return thing.properties.get("enter_from") == "" or thing.properties.get("surfable") == "0" or None


# Each game's own way of marking walls, by its folder.
GAME_RULES = {
    "pyscroll": Rules(layers=["walls"]),
    "kidscancode": Rules(objects=["wall"]),
    "tuxemon": Rules(classes=["collision"], decide=stops_a_walker),
    "pydew": Rules(layers=["Collisions", "Collidable objects"]),
    "pydew-uzh": Rules(layers=["Border", "Collisions"], tile_shapes=True),
    "stolen-crown": Rules(objects=["blocker"]),
    "tactical-fantasy": Rules(decide=lambda thing: thing.layer == "obstacles" and thing.kind != "void"),
    "pyllettown": Rules(properties=["solid"]),
    "community-rpg": Rules(decide=lambda thing: "_blocking" in thing.layer),
}


@pytest.fixture(scope="module")
def games():
    with shared("tmx/index.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["blocked_cells"]]
    assert len(rows) == 13
    return [
        (shared("tmx") / row["path"], GAME_RULES[row["path"].split("/")[0]], int(row["blocked_cells"]))
        for row in rows
    ]


def test_a_line_of_rules_gives_each_game_its_own_walls(games):
    for path, rules, expected in games:
        counts = surveyed(path, rules).walls.counts
        if (
            path.name == "forest.tmx"
        ):  # Its tree trunks cover two cells by about half, so count with the rest.
            assert counts.total() - counts[VOID] == 1267
        else:
            assert counts.total() - counts[VOID] - counts[THIN_SHAPES] == expected, path


def test_most_games_need_no_rules_and_none_loses_a_wall_in_silence(games):
    differing = {}
    for path, rules, _ in games:
        right, unaided = surveyed(path, rules).walls.blocked, surveyed(path)
        if (right != unaided.walls.blocked).any():
            differing[path.parent.name, path.stem] = int((unaided.walls.blocked & ~right).sum())
        assert unaided.warnings() or not (right & ~unaided.walls.blocked).any(), path
    # The one cell too many is an altar that says `walkable: false`, which the index leaves out as spawned.
    assert differing == {("maps", "taba_town"): 0, ("level_2", "map"): 1}


@pytest.mark.slow
def test_every_suggestion_keeps_the_walls_and_adds_to_them(games):
    for path, _, _ in games:
        survey = surveyed(path, Rules(void_blocks=False))
        candidates = Candidates(survey.walls, survey.document.projection, survey.rules).found(
            only_likely=False
        )
        for candidate in candidates[:4]:
            counts = surveyed(path, eval(candidate.rules)).walls.counts
            assert counts.total() > survey.walls.counts.total(), (path, candidate)


def run_crowd(level):
    """Send a few agents across the largest region. Returns how many there were, and how many arrived."""
    grid, navigation = level.grid, navdemo.NavigationSystem(level.grid)
    regions = region_map_of(navigation)
    cells = np.argwhere(regions == np.bincount(regions[regions >= 0]).argmax())[:, ::-1]
    count, tile = min(len(cells) // 12 + 1, 12), geometry_of(grid).tile
    trips = np.random.default_rng(1).choice(cells, (count, 2), replace=len(cells) < 2)
    crowd, waiting = navdemo.install(navigation), set()
    for start, goal in trips:
        waiting.add(
            esper.create_entity(
                navdemo.Agent(grid.center_of(start), speed=6 * tile, goal=grid.center_of(goal))
            )
        )
    for _ in range(6000):
        esper.process(1 / 20)
        assert all(map(grid.is_free, crowd.positions.tolist()))  # A cell that holds a shape has room too.
        for entity in crowd.arrived:
            waiting.remove(entity)
            esper.delete_entity(entity)
        if not waiting:
            break
    crowd.uninstall()
    esper.clear_database()
    return count, count - len(waiting)


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_world")
def test_a_crowd_crosses_every_map(index):
    for file in [row["file"] for row in index] + list(bundled_levels().values()):
        sent, arrived = run_crowd(navdemo.load_level(file))
        assert arrived == sent, file


@pytest.mark.parametrize("name", ["town", "dungeon", "isometric", "hexagonal", "field"])
@pytest.mark.filterwarnings("error")
def test_all_of_a_bundled_level_and_its_marked_places_can_be_reached(name):
    level = navdemo.load_level(name)
    places = [point for entry in level.objects if entry.kind != "door" for point in entry.outline]
    distances = navdemo.NavigationSystem(level.grid).distance_map([level.grid.cell_at(places[0])])
    assert np.array_equal(np.isinf(distances), level.grid.blocked)
    assert all(np.isfinite(distances[level.grid.cell_at(point)[::-1]]) for point in places)


@pytest.mark.parametrize(("name", "is_bare"), [("twon", True), ("town.tmx", False), ("maps/town", False)])
def test_an_unknown_name_lists_the_bundled_levels_and_a_missing_path_does_not(name, is_bare):
    with pytest.raises(navdemo.LevelError) as refusal:
        navdemo.load_level(name)
    assert ("dungeon" in str(refusal.value)) == is_bare


def test_a_file_wins_over_a_bundled_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "town").write_text('{"width": 2, "height": 1, "tilewidth": 8, "tileheight": 8, "layers": []}')
    assert navdemo.load_level("town").grid.width == 2


@pytest.mark.parametrize("name", ["town", "dungeon", "isometric", "hexagonal", "field"])
@pytest.mark.parametrize("suffix", [".tmj", ".tmx"])
def test_a_bundled_level_is_the_same_after_tiled_saves_it(tmp_path, name, suffix):
    file = exported(bundled_levels()[name], tmp_path / f"saved{suffix}", "--embed-tilesets")
    ours, saved = navdemo.load_level(name), navdemo.load_level(file)
    assert np.array_equal(ours.grid.blocked, saved.grid.blocked)
    assert np.array_equal(ours.grid.costs, saved.grid.costs)
    assert (ours.objects, list(ours.links)) == (saved.objects, list(saved.links))


@pytest.mark.slow
def test_the_script_makes_levels_like_those_that_we_ship(tmp_path):
    """Not byte for byte, which would tie the test to one version of Pillow and of zlib."""
    subprocess.run([sys.executable, ROOT / "tools/make_levels.py", tmp_path], check=True)
    assert {file.name for file in tmp_path.iterdir()} == {file.name for file in (ROOT / "levels").iterdir()}
    for name, file in bundled_levels().items():
        made = navdemo.load_level(tmp_path / file.name)
        assert (made.grid.blocked == navdemo.load_level(name).grid.blocked).mean() > 0.9
    for tileset in tmp_path.glob("*.tsj"):
        with Image.open(tileset.with_suffix(".png")) as image:
            assert image.height == json.loads(tileset.read_text())["imageheight"]
