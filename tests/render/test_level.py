"""What LevelRenderer does beyond Tiled's own picture."""

import numpy as np
import pyglet
import pytest
from PIL import Image
from pyglet import gl
from pyglet.math import Mat4, Vec3

import navdemo
from navdemo.render import LevelRenderer, level_atlas
from navdemo.tiled.level import document_of
from tests.render.gl_objects import living_objects
from tests.render.pixels import capture
from tests.tiled.maps import BRICK, ORIENTATIONS, WALL, box, floor, group, loader, objects, tiles, tileset

pytestmark = pytest.mark.filterwarnings("ignore:.*nothing is marked")

BLACK, GREEN, RED, BLUE, WHITE = (0, 0, 0), (0, 255, 0), (255, 0, 0), (0, 0, 255), (255, 255, 255)


@pytest.fixture
def load(tmp_path):
    """Loads maps, y up, whose floor is green, wall red and brick blue."""
    Image.fromarray(np.array([[GREEN, RED, BLUE]], np.uint8).repeat(16, 0).repeat(16, 1)).save(
        tmp_path / "art.png"
    )

    def load(*layers, tilesets=None, **fields):
        return loader(tmp_path)(*layers, y_up=True, tilesets=tilesets or [tileset(image="art.png")], **fields)

    return load


def colours(window, *draws, cells=3):
    """The colour in the middle of each cell of the bottom row."""
    window.clear()
    for draw in draws:
        draw()
    return [tuple(pixel) for pixel in capture(window)[-8, 8 : 16 * cells : 16, :3].tolist()]


def test_there_are_no_seams_at_any_zoom(window, load):
    renderer = LevelRenderer(load(tiles([[BRICK, *[1] * 299], *[[1] * 300] * 298, [2] * 300])))
    random = np.random.default_rng(4)
    for zoom in [0.1, 0.25, 0.5, 1, 1.5, 2, *np.exp(random.uniform(-2.3, 2.5, 25))]:
        x, y = 100 + random.choice([0, 0.5, random.random()], 2)
        window.view = Mat4.from_scale(Vec3(zoom, zoom, 1)) @ Mat4.from_translation(Vec3(-x, -y, 0))
        window.clear()
        renderer.draw()
        assert (capture(window)[..., :3] == GREEN).all(), zoom


def test_a_game_draws_between_layers(window, load):
    level = load(tiles("..."), tiles("#  ", "rocks"), group(tiles("  b"), name="Above Player"))
    npcs, renderer = pyglet.shapes.Rectangle(0, 0, 48, 16, WHITE), LevelRenderer(level)
    assert colours(window, renderer.draw_below, npcs.draw, renderer.draw_above) == [WHITE, WHITE, BLUE]
    renderer = LevelRenderer(level, above="rocks")
    assert colours(window, renderer.draw_below, npcs.draw, renderer.draw_above) == [RED, WHITE, BLUE]
    with pytest.raises(ValueError, match=r"'rocks'.*not 'roks'"):
        LevelRenderer(level, above="roks")


def test_with_no_layer_above_all_are_below(window, load):
    renderer = LevelRenderer(load(tiles(".#b")))
    assert colours(window, renderer.draw_below) == [GREEN, RED, BLUE]
    assert colours(window, renderer.draw_above) == [BLACK] * 3


def test_a_door_shows_only_while_it_is_closed(window, load):
    level = load(floor(3, 1), objects(box(16, 16, 16, 16, gid=BRICK, name="gate", type="door")))
    renderer = LevelRenderer(level)
    for is_closed in True, False, True:
        level.doors["gate"].enabled = is_closed
        assert colours(window, renderer.draw) == [GREEN, BLUE if is_closed else GREEN, GREEN]


def test_tiles_animate_by_the_clock(window, load):
    frames = [{"tileid": 1, "duration": 100}, {"tileid": 2, "duration": 300}]
    level = load(tiles(". ."), tilesets=[tileset({"id": 0, "animation": frames}, image="art.png")])
    renderer = LevelRenderer(level, clock=iter([0.05, 0.15, 0.45]).__next__)
    assert [colours(window, renderer.draw)[2] for _ in range(3)] == [RED, BLUE, RED]


def test_isometric_objects_lower_on_the_screen_are_in_front(window, load):
    """Here Tiled's editor and its rasterizer differ: the nearer object has the smaller y of its own."""
    near, far = box(40, 24, 64, 64, gid=WALL), box(28, 28, 64, 64, gid=BRICK)
    level = load(tiles(np.zeros((4, 4), int)), objects(near, far), **ORIENTATIONS["isometric"])
    LevelRenderer(level).draw()
    assert capture(window)[::-1][60, [40, 70], :3].tolist() == [list(BLUE), list(RED)]


def test_a_layer_with_no_parallax_stays_with_the_view(window, load):
    level = load(tiles(".#b", parallaxx=0), parallaxoriginx=window.width / 2)
    renderer = LevelRenderer(level)
    window.view = Mat4.from_translation(Vec3(-5000, 0, 0))
    assert colours(window, renderer.draw) == [GREEN, RED, BLUE]


def test_an_image_layer_repeats_across_the_map(window, load):
    level = load(
        {"type": "imagelayer", "image": "art.png", "repeatx": True, "offsetx": -4784}, width=6, height=1
    )
    assert colours(window, LevelRenderer(level).draw, cells=6) == [BLUE, GREEN, RED] * 2


def test_part_of_an_image_can_be_a_tile_and_be_fitted_to_the_grid(window, load):
    part = {"id": 0, "image": "art.png", "x": 32, "width": 8, "height": 8}
    level = load(tiles(" . "), tilesets=[tileset(tiles=[part], tilerendersize="grid")])
    colours(window, LevelRenderer(level).draw)
    assert (capture(window)[..., :3] == BLUE).all(axis=-1).sum() == 16 * 16


def test_a_missing_image_warns_and_gives_flat_colours_with_walls_darker(window, load):
    level = load(tiles(".# "), tilesets=[tileset(image="..\\gone\\art.png")])
    with pytest.warns(UserWarning, match=r"map\.tmj: cannot use the image .*art\.png"):
        ground, wall, nothing = map(sum, colours(window, LevelRenderer(level).draw))
    assert ground > wall > nothing
    found = LevelRenderer(level, images=document_of(level).files[0].parent)
    assert colours(window, found.draw) == [GREEN, RED, BLACK]


def test_a_broken_image_warns(window, load, tmp_path):
    (tmp_path / "art.png").write_bytes((tmp_path / "art.png").read_bytes()[:50])
    with pytest.warns(UserWarning, match="cannot use the image"):
        LevelRenderer(load(tiles(".#")))


def test_a_level_with_nothing_to_draw_draws_nothing(window, load):
    assert colours(window, LevelRenderer(load(objects(box(0, 0, 64, 64)))).draw) == [BLACK] * 3


def test_images_too_large_for_one_texture_are_shrunk(load, tmp_path):
    atlas = level_atlas.Atlas(None)
    atlas.whole(tmp_path / "map.tmj", "art.png", "")
    pixels, boxes = atlas.packed(longest_side=32)
    assert (pixels.shape, boxes.tolist(), len(atlas.warnings)) == ((8, 24, 4), [[0, 0, 24, 8]], 1)


def test_it_draws_under_a_perspective_camera(window, load):
    window.projection = Mat4.perspective_projection(4 / 3, 1, 1000, fov=90)
    window.view = Mat4.from_translation(Vec3(-160, -120, -120))
    assert colours(window, LevelRenderer(load(tiles(".#b"))).draw) == [GREEN, RED, BLUE]


def test_pyglet_draws_as_before_afterwards(window, load):
    sprite = pyglet.sprite.Sprite(pyglet.image.SolidColorImagePattern((255, 0, 0, 128)).create_image(16, 16))
    renderer = LevelRenderer(load(tiles(" .b")))
    assert colours(window, renderer.draw, sprite.draw) == [*colours(window, sprite.draw)[:1], GREEN, BLUE]
    renderer.draw()
    assert not gl.glIsEnabled(gl.GL_BLEND)


def test_delete_frees_every_texture(window):
    def textures():
        return living_objects([gl.glIsTexture])

    before = textures()
    renderer = LevelRenderer(navdemo.load_level("dungeon"))
    made = textures() - before
    assert made
    renderer.delete()
    renderer.delete()
    assert not made & textures()
    with pytest.raises(ValueError, match="deleted"):
        renderer.draw()


def test_many_missing_images_give_a_few_warnings(window, load):
    parts = [{"id": number, "image": f"gone{number}.png"} for number in range(6)]
    layer = tiles("......") | {"data": list(range(1, 7))}
    with pytest.warns(UserWarning, match="cannot use the image|nor can it use 3 more") as warned:
        LevelRenderer(load(layer, tilesets=[tileset(tiles=parts)]))
    assert len([each for each in warned if "use" in str(each.message)]) == 4
