"""LevelRenderer against Tiled's own rasterizer, pixel for pixel."""

import csv
import math
import os
import shutil
import subprocess

import numpy as np
import pyglet
import pytest
from PIL import Image

import navdemo
from navdemo.render import LevelRenderer
from navdemo.tiled.level import document_of
from tests.render.pixels import capture
from tests.support import require, shared
from tests.tiled.maps import FLIPS, ORIENTATIONS, SHOWN, box, group, loader, objects, tiles, tileset

pytestmark = pytest.mark.filterwarnings("ignore:.*nothing is marked")

BACKGROUND = 0, 0, 0, 255
MOST_PIXELS = 4_000_000
TOLERANCE = 4  # Of 255: the two round differently when they blend.


def tileds_picture(level, folder, milliseconds):
    """It draws shape objects, as an editor does, and has no parallax: take both out of the comparison."""
    require(shutil.which("tmxrasterizer"), "tmxrasterizer is not installed")
    layers = document_of(level).layers
    hidden = {layer.source.name for layer in layers if any(not entry.placed for entry in layer.objects)}
    for layer in layers:
        layer.source.visible &= layer.source.name not in hidden
        layer.source.parallaxx = layer.source.parallaxy = 1
    options = [part for name in hidden for part in ("--hide-layer", name)]
    options += ["--advance-animations", str(milliseconds)]
    command = ["tmxrasterizer", "--no-smoothing", *options, document_of(level).path, folder / "tiled.png"]
    subprocess.run(
        command, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}, check=True, capture_output=True
    )
    with Image.open(folder / "tiled.png") as image:
        return np.asarray(
            Image.alpha_composite(Image.new("RGBA", image.size, BACKGROUND), image.convert("RGBA"))
        )


def our_picture(window, level, milliseconds, height, width):
    """The same canvas, which grows to take layers' offsets, pieced together from many views of the window."""
    left, bottom, _, top = document_of(level).projection.bounds
    projection = document_of(level).projection
    if projection.orientation == "isometric":
        left = projection.extent.column * projection.tile_size[0]  # Which crops some infinite maps.
    margin_x, margin_y = np.ceil(
        -np.min([(0, 0), *(layer.offset for layer in document_of(level).layers)], axis=0)
    )
    renderer, y_up = LevelRenderer(level, clock=lambda: milliseconds / 1000), projection.y_up
    rows = [[] for _ in range(math.ceil(height / window.height))]
    for row, column in np.ndindex(len(rows), math.ceil(width / window.width)):
        x, down = left - margin_x + column * window.width, row * window.height - margin_y
        edges = (
            (top - down - window.height, top - down)
            if y_up
            else (bottom + down + window.height, bottom + down)
        )
        window.projection = pyglet.math.Mat4.orthogonal_projection(x, x + window.width, *edges, -1, 1)
        window.clear()
        renderer.draw()
        rows[row].append(capture(window))
    renderer.delete()
    return np.vstack([np.hstack(row) for row in rows])[:height, :width]


def share_differing(window, level, folder, milliseconds=0):
    theirs = tileds_picture(level, folder, milliseconds)
    ours = our_picture(window, level, milliseconds, *theirs.shape[:2])
    return (np.abs(ours[..., :3].astype(int) - theirs[..., :3]).max(axis=-1) > TOLERANCE).mean()


def art(folder, width, height, **fields):
    """Four tiles of random blocks, so that any wrong flip or shift shows."""
    blocks = np.random.default_rng(1).integers(40, 256, (height // 2 + 2, width // 2 + 2, 3), np.uint8)
    blocks[1::5, 1::3] = 255, 0, 255
    Image.fromarray(blocks.repeat(4, 0).repeat(4, 1)).save(folder / "art.png")
    sheet = {"image": "art.png", "margin": 2, "spacing": 3, "transparentcolor": "#ff00ff"}
    return [tileset(tilewidth=width, tileheight=height, **sheet, **fields)]


def assorted(flips):
    random = np.random.default_rng(2)
    return random.integers(1, 5, (6, 7)) | random.choice(flips, (6, 7))


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize(
    "name", sorted(ORIENTATIONS.keys() - {"oblique"})
)  # Debian's Tiled predates oblique maps.
def test_flipped_oversized_and_offset_tiles_match(window, tmp_path, name, y_up):
    flips = FLIPS[::2] if "hexagonal" in name else FLIPS
    tilesets = art(tmp_path, 36, 44, tileoffset={"x": -3, "y": 5})
    level = loader(tmp_path)(tiles(assorted(flips)), tilesets=tilesets, y_up=y_up, **ORIENTATIONS[name])
    assert share_differing(window, level, tmp_path) == 0


def test_hexagons_turn_by_sixths(window, tmp_path):
    gids = assorted([flags << 28 for flags in range(16)])
    level = loader(tmp_path)(tiles(gids), tilesets=art(tmp_path, 28, 32), **ORIENTATIONS["hexagonal y odd"])
    assert share_differing(window, level, tmp_path) < 0.02


@pytest.mark.parametrize("order", ["right-down", "right-up", "left-down", "left-up"])
def test_overlapping_tiles_are_painted_in_the_maps_order(window, tmp_path, order):
    level = loader(tmp_path)(tiles(assorted([0])), tilesets=art(tmp_path, 24, 24), renderorder=order)
    assert share_differing(window, level, tmp_path) == 0


def test_groups_offsets_opacity_tint_and_image_layers_match(window, tmp_path):
    backdrop = {"type": "imagelayer", "image": "art.png", "offsetx": 9, "offsety": -7} | SHOWN
    veil = tiles(assorted(FLIPS)[::-1], opacity=0.5, offsetx=-5, tintcolor="#80ff40")
    layers = tiles(assorted([0])), backdrop, group(veil, offsety=11, opacity=0.8)
    level = loader(tmp_path)(*layers, tiles(assorted(FLIPS), visible=False), tilesets=art(tmp_path, 16, 16))
    assert share_differing(window, level, tmp_path) == 0


@pytest.mark.parametrize("name", ["orthogonal", "isometric"])
@pytest.mark.parametrize("alignment", ["unspecified", "center", "topright"])
def test_tile_objects_match(window, tmp_path, name, alignment):
    entries = [
        box(40, 50, 48, 32, gid=1 | FLIPS[4], visible=True),
        box(50, 40, 24, 16, gid=2, visible=True),
        box(70, 20, 24, 32, gid=3 | FLIPS[2], rotation=90, visible=True),
        box(20, 20, 24, 16, gid=4, visible=False),
    ]
    tilesets = art(tmp_path, 24, 16, objectalignment=alignment, tileoffset={"x": 2, "y": 4})
    layers = tiles(np.zeros((8, 8), int)), objects(*entries)
    assert (
        share_differing(window, loader(tmp_path)(*layers, tilesets=tilesets, **ORIENTATIONS[name]), tmp_path)
        == 0
    )


@pytest.mark.parametrize("durations", [(125, 250, 125), (125, 0, 125), (0, 250, 125), (0, 0, 0)])
def test_animations_match_and_stop_at_a_frame_of_no_duration(window, tmp_path, durations):
    frames = [{"tileid": number, "duration": duration} for number, duration in enumerate(durations, start=1)]
    tilesets = art(tmp_path, 16, 16)
    tilesets[0]["tiles"] = [{"id": 0, "animation": frames}]
    level = loader(tmp_path)(tiles(".#"), tilesets=tilesets)
    for milliseconds in 0, 125, 250, 500, 750, 1437:
        assert share_differing(window, level, tmp_path, milliseconds) == 0, milliseconds


@pytest.mark.parametrize("frame", [(8, 16), (32, 64)])
def test_a_frame_of_another_size_is_stretched_to_its_tile(window, tmp_path, frame):
    blocks = Image.fromarray(np.random.default_rng(3).integers(40, 256, (4, 4, 3), np.uint8))
    entries = []
    for number, size in enumerate([(16, 32), frame]):
        blocks.rotate(90 * number).resize(size, Image.Resampling.NEAREST).save(tmp_path / f"{number}.png")
        entries.append(
            {"id": number, "image": f"{number}.png", "imagewidth": size[0], "imageheight": size[1]}
        )
    entries[0]["animation"] = [{"tileid": 0, "duration": 100}, {"tileid": 1, "duration": 1000}]
    things = objects(box(40, 48, 0, 0, gid=1, visible=True), box(70, 64, 32, 64, gid=1, visible=True))
    tilesets = [tileset(tiles=entries, columns=0, tileoffset={"x": 2, "y": -4})]
    level = loader(tmp_path)(tiles(np.diag([0, 0, 0, 0, 1, 0, 0])), things, tilesets=tilesets)
    assert share_differing(window, level, tmp_path, milliseconds=500) == 0


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("name", ["town", "dungeon", "isometric", "hexagonal"])
def test_bundled_levels_match(window, tmp_path, name):
    assert share_differing(window, navdemo.load_level(name), tmp_path) == 0


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*have no tile")
def test_real_maps_that_have_their_images_match(window, tmp_path):
    with shared("tiled/index.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["missing_files"] == "0"]
    levels = [navdemo.load_level(shared("tiled") / row["path"]) for row in rows]
    quick = [
        level
        for level in levels
        if np.prod(np.ptp(np.reshape(document_of(level).projection.bounds, (2, 2)), axis=0)) < MOST_PIXELS
    ]
    assert len(quick) >= 35
    for level in quick:
        # The few pixels allowed are the edges of tile objects that are turned or stretched.
        assert share_differing(window, level, tmp_path) < 0.0005, document_of(level).path
