"""NPCs behind scenery and in front of it."""

import sys
from unittest import mock

import esper
import numpy as np
import pyglet
import pytest
from PIL import Image
from pyglet import gl
from pyglet.math import Mat4, Vec3

import navdemo
from navdemo.app.scenery import scenery_layers
from navdemo.render import CrowdRenderer, LevelRenderer, RenderProcessor
from navdemo.tiled.level import document_of
from tests.render.pixels import capture
from tests.tiled.maps import ORIENTATIONS, SHOWN, box, floor, group, loader, objects, tiles, tileset

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("fresh_world")]

GRASS, STONE, LEAF, NPC = (0, 90, 0), (120, 120, 120), (0, 0, 255), (255, 0, 0)
TREE, TOP, BOTTOM = 10, 3, 5  # Global ids: a tall tile, and two slices that lie so in their sheet.
DRAW_CALLS = "glDrawArrays", "glMultiDrawArrays", "glDrawArraysInstanced"
TREE_SIZE, NPC_SIZE = (32, 64), (12, 20)


@pytest.fixture
def load(tmp_path):
    """Loads maps whose floor is GRASS, wall STONE, and every other tile LEAF."""

    def load(*layers, art=None, tree=(), tall=(), **fields):
        width, height = fields.get("tilewidth", 16), fields.get("tileheight", 16)
        sheet = np.array([[GRASS, STONE], [LEAF, LEAF], [LEAF, LEAF]], np.uint8)
        Image.fromarray(sheet.repeat(height, 0).repeat(width, 1)).save(tmp_path / "art.png")
        (art or Image.new("RGB", TREE_SIZE, LEAF)).save(tmp_path / "tree.png")
        entry = {"id": 0, "image": "tree.png", "imagewidth": 32, "imageheight": 64} | dict(tree)
        tilesets = [
            tileset(image="art.png", tilewidth=width, tileheight=height),
            tileset(firstgid=TREE, tiles=[entry]) | dict(tall),
        ]
        return loader(tmp_path)(*layers, tilesets=tilesets, **fields)

    return load


def planted(*cells, gid=TREE, name="trees", size=8, **fields):
    gids = np.zeros((size, size), int)
    for x, y in cells:
        gids[y, x] = gid
    return tiles(gids, name, **fields)


def npcs(level, *points, art=None, **options):
    """A renderer of agents that stand on these world points."""
    crowd = navdemo.install(navdemo.NavigationSystem(level.grid), avoidance=False, move=False)
    for point in points:
        esper.create_entity(navdemo.Agent(tuple(point), speed=1))
    esper.process(0)
    art = (art or Image.new("RGB", NPC_SIZE, NPC)).convert("RGBA")
    image = pyglet.image.ImageData(*art.size, "RGBA", art.tobytes(), pitch=-4 * art.width)
    texture = pyglet.image.Texture.create(*art.size, min_filter=gl.GL_NEAREST, mag_filter=gl.GL_NEAREST)
    texture.blit_into(image, 0, 0, 0)
    return CrowdRenderer(crowd, texture, anchor=(0.5, 0), **options)


def look_at(window, point, y_up=False):
    """Put a world point in the middle of the window, the right way up."""
    x, y = point
    half = 120 if y_up else -120
    window.projection = Mat4.orthogonal_projection(x - 160, x + 160, y - half, y + half, -1, 1)


def picture(window, renderer, people=None):
    window.clear()
    renderer.draw(people)
    return capture(window)[..., :3]


def chests(window, level, among, *points, y_up=False, **options):
    """The colour that shows over the chest of one NPC, standing on each point in turn."""
    renderer, people = LevelRenderer(level, among=among, **options), npcs(level, points[0])
    [(_, agent)] = esper.get_component(navdemo.Agent)
    seen = []
    for point in points:
        agent.position = tuple(point)
        esper.process(0)
        look_at(window, point, y_up)
        seen.append(tuple(picture(window, renderer, people)[110, 160].tolist()))
    return seen


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize("name", ORIENTATIONS)
def test_an_npc_passes_a_tall_tile_at_its_foot(window, load, name, y_up):
    level = load(floor(8, 8), planted((3, 4)), y_up=y_up, **ORIENTATIONS[name])
    drop = {"orthogonal": 6, "oblique": 9}.get(name, 0)  # From the centre to a square's bottom-left corner.
    down = np.array([0, -1 if y_up else 1])
    foot = level.grid.center_of((3, 4)) + drop * down
    places = (foot + step * down for step in (-20, -1, 0, 1, 8))
    assert chests(window, level, ["trees"], *places, y_up=y_up) == [LEAF, LEAF, NPC, NPC, NPC]


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize("name", ORIENTATIONS)
def test_an_npc_passes_a_tile_object_at_its_bottom(window, load, name, y_up):
    trees = objects(box(64, 72, 32, 64, gid=TREE), offsety=5)
    level = load(floor(8, 8), trees, y_up=y_up, **ORIENTATIONS[name])
    [tree], down = level.objects, np.array([0, -1 if y_up else 1])
    places = (tree.center + (32 + step) * down for step in (-20, -1, 1, 8))
    assert chests(window, level, "things", *places, y_up=y_up) == [LEAF, LEAF, NPC, NPC]


@pytest.mark.parametrize(
    ("tall", "fields", "x", "foot"),
    [
        ({"objectalignment": "center"}, {}, 64, 102),
        ({"objectalignment": "topleft"}, {"height": 40}, 70, 110),
        ({"tileoffset": {"x": 0, "y": 12}}, {}, 70, 70),
        ({}, {"rotation": 90}, 80, 102),
    ],
)
def test_an_objects_foot_follows_its_box_and_not_its_tilesets_offset(window, load, tall, fields, x, foot):
    level = load(floor(8, 8), objects(box(64, 70, 32, 64, gid=TREE) | fields), tall=tall)
    assert chests(window, level, "things", (x, foot - 1), (x, foot + 1)) == [LEAF, NPC]


@pytest.mark.parametrize("layer", [planted((4, 4)), objects(box(64, 80, 32, 64, gid=TREE), name="trees")])
def test_a_collision_shape_is_where_a_tile_stands(window, load, layer):
    level = load(floor(8, 8), layer, tree={"objectgroup": objects(box(2, 50, 4, 4))})
    assert chests(window, level, "trees", (90, 69), (90, 71)) == [LEAF, NPC]


def test_an_isometric_object_is_passed_at_the_middle_of_its_base(window, load):
    base = {"objectgroup": objects(box(0, 48, 32, 16))}
    things = objects(box(64, 64, 32, 64, gid=TREE))
    rules = navdemo.Rules(tile_shapes=False)
    level = load(floor(8, 8), things, tree=base, rules=rules, **ORIENTATIONS["isometric"])
    assert chests(window, level, "things", (140, 55), (140, 57)) == [LEAF, NPC]


def test_slices_of_one_picture_stand_on_the_lowest(window, load):
    gids = np.zeros((8, 8), int)
    gids[2:4, 2], gids[2:4, 5] = (TOP, BOTTOM), (BOTTOM, TOP)
    level = load(floor(8, 8), tiles(gids, "trees"))
    assert chests(window, level, "trees", (40, 52), (40, 65), (88, 52)) == [LEAF, NPC, NPC]


@pytest.mark.parametrize("name", ["orthogonal", "isometric"])
def test_floor_tiles_on_the_same_layer_hide_nobody(window, load, name):
    gids = np.ones((8, 8), int)
    gids[6, 6] = TREE
    level = load(tiles(gids), **ORIENTATIONS[name])
    renderer = LevelRenderer(level, among="ground")
    point = np.subtract(level.grid.center_of((2, 2)), (0, 3))
    look_at(window, point)
    assert (picture(window, renderer, npcs(level, point))[100:120, 154:166] == NPC).all()


def test_a_tile_stays_on_the_tile_that_it_was_laid_on(window, load):
    level = load(floor(8, 8), planted((4, 4)), planted((4, 4), gid=2, name="nests", offsety=-32))
    look_at(window, (72, 40))
    seen = picture(window, LevelRenderer(level, among=["trees", "nests"]), npcs(level))
    assert tuple(seen[120, 160]) == STONE


@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize("sort_by_y", [True, False])
def test_translucent_art_is_blended_from_back_to_front(window, load, y_up, sort_by_y):
    """Against Pillow, pasting a random wood and a random crowd in order."""
    random = np.random.default_rng(5)
    tree, person = (
        Image.fromarray(random.integers(0, 256, (h, w, 4), np.uint8)) for w, h in (TREE_SIZE, NPC_SIZE)
    )
    points = np.stack(
        [random.integers(10, 280, 150), random.permutation(np.arange(70, 220))], axis=1
    ).tolist()
    oaks, elms, people = points[:15], points[15:30], points[30:]
    level = load(
        floor(20, 15),
        objects(*(box(x, y, 32, 64, gid=TREE) for x, y in oaks), name="oaks", draworder="index"),
        objects(
            *(box(x, y, 32, 64, gid=TREE) for x, y in elms), name="elms", opacity=0.5, tintcolor="#ff8000"
        ),
        art=tree,
        y_up=y_up,
    )
    faded = Image.fromarray((np.array(tree) * (1, 128 / 255, 0, 0.5)).round().astype(np.uint8))
    pieces = [(y, x, tree) for x, y in oaks] + [(y, x, faded) for x, y in elms]
    expected = Image.new("RGBA", (320, 240), GRASS)
    for y, x, image in sorted(pieces + [(y, x - 6, person) for x, y in people]):
        expected.alpha_composite(image, (x, y - image.height))
    crowd = npcs(level, *((x, 240 - y if y_up else y) for x, y in people), art=person, sort_by_y=sort_by_y)
    esper.add_processor(RenderProcessor(crowd))
    renderer = LevelRenderer(level, among=["elms", "oaks"])
    look_at(window, (160, 120), y_up)
    for _ in range(2):
        esper.process(0)
        assert np.abs(picture(window, renderer, crowd) - np.array(expected, int)[..., :3]).max() <= 4


def test_characters_are_upright_and_face_the_same_way_with_y_down(window, load):
    def portrait(y_up):
        level = load(floor(8, 8), y_up=y_up)
        crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
        esper.create_entity(navdemo.Agent((72, 64), speed=16, goal=(72, 120 if y_up else 8)))
        for _ in range(4):
            esper.process(0.25)
        look_at(window, crowd.positions[0], y_up)
        seen = picture(window, LevelRenderer(level), CrowdRenderer(crowd))
        crowd.uninstall()
        esper.clear_database()
        return seen[100:130, 150:170]

    up = portrait(y_up=True)
    assert (up[:16] != GRASS).any()
    assert (up == portrait(y_up=False)).all()


def test_other_layers_keep_their_side(window, load):
    layers = (planted((x, 3), gid=BOTTOM, name=name) for x, name in enumerate(["a", "b", "c", "d", "e"]))
    level = load(floor(8, 8), *layers)
    just_in_front = [(16 * x + 8, 65) for x in range(5)]
    assert chests(window, level, ["b", "d"], *just_in_front) == [NPC, NPC, NPC, NPC, LEAF]


@pytest.mark.parametrize(
    ("among", "above", "expected"),
    [
        (None, None, [NPC, NPC, LEAF]),
        ([], None, [NPC, NPC, LEAF]),
        ("wood", None, [LEAF, LEAF, LEAF]),
        ("wood", "Foreground", [LEAF, NPC, LEAF]),
        (("trees", "Foreground"), None, [LEAF, NPC, NPC]),
    ],
)
def test_among_and_above_together(window, load, among, above, expected):
    wood = group(planted((0, 4)), name="wood")
    level = load(floor(8, 8), wood, planted((3, 3), name="signs"), planted((6, 3), name="Foreground"))
    places = (8, 65), (56, 65), (104, 65)
    assert chests(window, level, among, *places, above=above) == expected


def test_doors_and_animations_work_among_npcs(window, load):
    door = objects(box(64, 80, 32, 64, gid=TREE, type="door", name="gate"))
    frames = [{"tileid": 0, "duration": 100}, {"tileid": 1, "duration": 100}]
    second = {"id": 1, "image": "art.png", "x": 16, "width": 16, "height": 16}
    first = {"id": 0, "image": "tree.png", "animation": frames}
    level = load(floor(8, 8), door, tall={"tiles": [first, second]})
    level.doors["gate"].enabled = False
    renderer = LevelRenderer(level, among="things", clock=iter([0.05, 0.05, 0.15]).__next__)
    people, seen = npcs(level, (80, 60)), []
    look_at(window, (80, 60))
    for is_closed in False, True, True:
        level.doors["gate"].enabled = is_closed
        seen.append(tuple(picture(window, renderer, people)[110, 160]))
    assert seen == [NPC, LEAF, STONE]


def test_an_image_layer_stands_on_its_bottom_edge(window, load):
    arch = SHOWN | {"type": "imagelayer", "name": "arch", "image": "tree.png", "offsetx": 20, "offsety": 10}
    level = load(floor(8, 8), arch, y_up=True)
    assert chests(window, level, "arch", (30, 55), (30, 53), y_up=True) == [LEAF, NPC]


@pytest.mark.parametrize("name", ["town", "dungeon", "isometric", "hexagonal"])
def test_sorting_leaves_a_bundled_level_as_it_was_in_any_view(window, name):
    level = navdemo.load_level(name)
    renderer, nobody = LevelRenderer(level, among=["things", "objects"], clock=lambda: 0), npcs(level)
    random = np.random.default_rng(6)
    for zoom in 0.25, 1, 1, 1, 4:
        x, y = random.integers(200, 600, 2) + 0.01  # So that no pixel lies exactly between two texels.
        window.view = Mat4.from_scale(Vec3(zoom, zoom, 1)) @ Mat4.from_translation(Vec3(-x, -y, 0))
        plain = picture(window, renderer)
        assert plain.any()
        assert (picture(window, renderer, nobody) == plain).all()


@pytest.mark.parametrize("name", ["town", "isometric"])
def test_a_bundled_tree_hides_who_is_behind_it_and_not_who_is_in_front(window, name):
    level = navdemo.load_level(name)
    blocked = level.grid.blocked
    crowns = next(layer for layer in document_of(level).layers if layer.source.name == "above")
    shift = int(name == "town")  # The town's crowns start a cell to the left of their trunks.
    x, y = next(
        (x + shift, y)
        for y, x in np.argwhere(crowns.indices)[::-1].tolist()
        if blocked[y - 2 : y + 3, x + shift - 2 : x + shift + 3].sum() == 1
    )
    behind, in_front = (np.add(level.grid.center_of((x, y)), (0, step)) for step in (14, -14))
    renderer = LevelRenderer(level, among=scenery_layers(level))
    people = npcs(level, behind, in_front, art=Image.new("RGB", (6, 48), NPC))
    people.set_look([1, 2], color=[(128, 0, 0), NPC])
    look_at(window, in_front, y_up=True)
    assert (picture(window, renderer, people)[72:120, 157:163] == NPC).all()
    people.set_look(2, size=0)
    is_seen = (picture(window, renderer, people)[44:92, 160] == (128, 0, 0)).all(axis=1)
    assert is_seen[0]
    assert not is_seen[-10:].any()


def test_ten_thousand_npcs_in_a_wood_take_one_call_more_than_the_other_layers(window, load, monkeypatch):
    random = np.random.default_rng(7)
    level = load(floor(20, 20), planted(*random.integers(0, 20, (100, 2)), size=20), y_up=True)
    renderer, people = LevelRenderer(level, among="trees"), npcs(level, *random.uniform(8, 310, (10_000, 2)))
    spies = {name: mock.Mock(wraps=getattr(gl, name)) for name in DRAW_CALLS}
    for name, spy in spies.items():
        monkeypatch.setitem(vars(sys.modules["pyglet.gl"]), name, spy)
    assert {NPC, LEAF} <= set(map(tuple, picture(window, renderer, people).reshape(-1, 3).tolist()))
    assert [spy.call_count for spy in spies.values()] == [0, 1, 1]


def test_mistakes_are_named(window, load):
    level = load(
        floor(8, 8), planted((1, 1)), planted(name="clouds", parallaxx=2), planted(name="off", visible=False)
    )
    with pytest.raises(ValueError, match=r"among must name one of .*'trees'.*not 'tress'"):
        LevelRenderer(level, among=["trees", "tress"])
    with pytest.raises(ValueError, match=r"among cannot take layer .clouds.: with parallax"):
        LevelRenderer(level, among="clouds")
    for wrong in 2, [1], b"trees":
        with pytest.raises(TypeError, match="among must be"):
            LevelRenderer(level, among=wrong)
    renderer, people = LevelRenderer(level, among="off"), npcs(level)
    with pytest.raises(TypeError, match="crowd_renderer must be a CrowdRenderer, not 'people'"):
        renderer.draw("people")
    people.delete()
    window.clear()
    with pytest.raises(ValueError, match="CrowdRenderer was deleted"):
        renderer.draw(people)
    assert not capture(window)[..., :3].any()


WOOD, CHEST = planted((3, 4)), objects(box(16, 32, 16, 16, gid=TOP))


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([planted((1, 1), gid=TOP, name="flowers")], []),
        ([planted((1, 1), gid=TOP, name="Fringe")], ["Fringe"]),
        ([planted((1, 1), name="statues")], ["statues"]),
        ([planted((1, 1), name="above"), tiles(np.diag([TREE, TOP] * 4), "trees above")], ["above"]),
        ([planted((1, 1), gid=TOP, name="flowers"), WOOD, CHEST], ["trees", "things"]),
        ([WOOD, planted((3, 4), gid=TOP, name="nests"), CHEST], ["things"]),
        ([WOOD, planted((3, 4), gid=TOP, name="roofs"), planted(name="above")], ["trees", "roofs"]),
        ([WOOD, planted((1, 1), gid=TOP, name="bridges"), CHEST], ["trees", "things"]),
        ([CHEST, tiles(np.ones((8, 8), int), "paving"), WOOD], ["trees"]),
        ([tiles(np.full((8, 8), TREE), "raised ground"), CHEST], ["things"]),
        ([objects(box(0, 128, 128, 128, gid=TREE), name="backdrop"), WOOD], ["trees"]),
        ([planted((3, 4), name="ground"), CHEST], ["things"]),
        ([planted((3, 4), parallaxy=0.5), CHEST | {"visible": False}], []),
    ],
)
def test_the_viewers_guess_finds_scenery_and_leaves_ground(load, layers, expected):
    assert scenery_layers(load(floor(8, 8), *layers)) == expected


@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize("name", ["orthogonal", "isometric", "hexagonal y odd"])
def test_a_map_of_a_world_is_drawn_as_it_is_alone_with_only_its_own_npcs(window, load, tmp_path, name, y_up):
    files = []
    for stem, layers in ("wood", [floor(8, 8), planted((3, 4))]), ("plain", [floor(9, 9)]):
        load(*layers, **ORIENTATIONS[name])
        files.append((tmp_path / "map.tmj").rename(tmp_path / f"{stem}.tmj"))
    alone, level = navdemo.load_level(files[0], y_up=y_up), navdemo.load_world(files, y_up=y_up)
    wood, plain = level.maps.values()
    cells = (3, 3), (3, 5), (0, 0)
    look_at(window, alone.grid.center_of((1, 1)), y_up)
    expected = picture(
        window, LevelRenderer(alone, among="trees"), npcs(alone, *map(alone.grid.center_of, cells))
    )
    esper.switch_world("other")
    people = npcs(
        level,
        *map(wood.center_of, cells),
        *(plain.center_of((8, y)) for y in range(9)),
        *(plain.center_of((x, 8)) for x in range(8)),
    )
    look_at(window, wood.center_of((1, 1)), y_up)
    own = picture(window, LevelRenderer(wood, among="trees"), people)
    look_at(window, plain.center_of((8, 4)), y_up)
    beside, everything = (
        picture(window, LevelRenderer(each, among="trees"), people) for each in (wood, level)
    )
    assert LevelRenderer(plain, among="trees")
    esper.switch_world("one test"), esper.delete_world("other")
    assert np.array_equal(own, expected)
    assert (own == NPC).all(axis=2).any()
    assert [tuple(each[115, 160]) == NPC for each in (beside, everything)] == [False, True]
    assert (everything == GRASS).all(axis=2).sum() > (beside == GRASS).all(axis=2).sum()
