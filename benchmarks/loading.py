"""Loading a large map to a ready grid, beside pytiled-parser and pytmx merely parsing it.

python -m benchmarks loading [ratio] [xml] [growth] [shapes]

The maps have four layers of random tiles. The other loaders open no images.
"""

import base64
import functools
import json
import pathlib
import tempfile
import zlib

import numpy as np
import pytiled_parser
import pytmx

import navdemo
from benchmarks.support.timing import peak_megabytes, run_parts, seconds

SIDE = 1024
TEN_TIMES = 3238  # The side with ten times the cells.
TILES = 256
FILLED = 1.0, 0.5, 0.2, 0.05  # The share of each layer's cells that hold a tile.


def random_layers(side, *, flipped=True):
    """Four layers of random tiles: harder to unpack than any drawn map."""
    random = np.random.default_rng(side)
    for share in FILLED:
        gids = random.integers(1, TILES + 1, side * side) | random.integers(0, 8, side * side) * flipped << 29
        gids[random.random(side * side) > share] = 0
        yield gids


def as_zlib(gids):
    return base64.b64encode(zlib.compress(gids.astype("<u4").tobytes(), 1)).decode()


def as_csv(gids):
    return ",\n".join(",".join(map(str, row)) for row in gids.reshape(SIDE, SIDE).tolist())


def write_xml_map(folder, encoding):
    """With no tile flipped, which is the faster case for pytmx."""
    attributes, encode = ENCODINGS[encoding]
    size = f'width="{SIDE}" height="{SIDE}"'
    marked = '<property name="{name}" type="{type}" value="{value}"/>'
    tiles = '<tile id="{}"><properties>' + marked + "</properties></tile>"
    lines = [
        f'<map version="1.10" orientation="orthogonal" {size} tilewidth="16" tileheight="16">',
        f'<tileset firstgid="1" name="art" tilewidth="16" tileheight="16" tilecount="{TILES}" columns="16">',
        '<image source="art.png" width="256" height="256"/>',
        *(tiles.format(tile["id"], **tile["properties"][0]) for tile in tileset(False)["tiles"]),
        "</tileset>",
        *(
            f'<layer name="layer {number}" {size}><data {attributes}>\n{encode(gids)}\n</data></layer>'
            for number, gids in enumerate(random_layers(SIDE, flipped=False))
        ),
        "</map>",
    ]
    path = folder / f"{encoding}.tmx"
    path.write_text("\n".join(lines).replace('"True"', '"true"'))
    return path


ENCODINGS = {"csv": ('encoding="csv"', as_csv), "zlib": ('encoding="base64" compression="zlib"', as_zlib)}


def write_map(folder, side, *, with_shapes=False):
    layers = []
    for number, gids in enumerate(random_layers(side)):
        layer = {
            "type": "tilelayer",
            "id": number + 1,
            "name": f"layer {number}",
            "opacity": 1,
            "visible": True,
        }
        layer |= {"x": 0, "y": 0, "width": side, "height": side}
        layers.append(layer | {"encoding": "base64", "compression": "zlib", "data": as_zlib(gids)})
    header = {"type": "map", "version": "1.10", "tiledversion": "1.10.2", "orientation": "orthogonal"}
    header |= {"renderorder": "right-down", "infinite": False, "nextlayerid": 5, "nextobjectid": 1}
    header |= {"width": side, "height": side, "tilewidth": 16, "tileheight": 16}
    path = folder / f"{side}.tmj"
    path.write_text(json.dumps(header | {"tilesets": [tileset(with_shapes)], "layers": layers}))
    return path


def tileset(with_shapes):
    """Sixteen tiles block and sixteen have a cost. `with_shapes`, sixteen more are fences."""
    tiles = [
        {"id": n, "properties": [{"name": "collides", "type": "bool", "value": True}]} for n in range(16)
    ]
    tiles += [
        {"id": n, "properties": [{"name": "cost", "type": "float", "value": n / 8}]} for n in range(16, 32)
    ]
    fence = {"objects": [{"x": 0, "y": 6, "width": 16, "height": 3}]}
    tiles += [{"id": n, "objectgroup": fence} for n in range(32, 48) if with_shapes]
    sheet = {"image": "art.png", "imagewidth": 256, "imageheight": 256, "margin": 0, "spacing": 0}
    size = {"tilewidth": 16, "tileheight": 16, "columns": 16, "tilecount": TILES}
    return {"firstgid": 1, "name": "art", "tiles": tiles} | sheet | size


def ratio(folder):
    path = write_map(folder, SIDE)
    runs = [(seconds(navdemo.load_level, path), seconds(pytiled_parser.parse_map, path)) for _ in range(3)]
    ours, theirs = np.min(runs, axis=0)
    print(f"{SIDE} x {SIDE}, four zlib layers, best of 3")
    print(f"  navdemo.load_level        {ours * 1000:8.0f} ms")
    print(f"  pytiled_parser.parse_map  {theirs * 1000:8.0f} ms   {theirs / ours:.1f} times as long")


def xml(folder):
    """`TiledMap` loads no images."""
    for encoding in ENCODINGS:
        path = write_xml_map(folder, encoding)
        runs = [(seconds(navdemo.load_level, path), seconds(pytmx.TiledMap, str(path))) for _ in range(3)]
        ours, theirs = np.min(runs, axis=0)
        print(f"{SIDE} x {SIDE} .tmx, four {encoding} layers, best of 3")
        print(f"  navdemo.load_level        {ours * 1000:8.0f} ms")
        print(f"  pytmx.TiledMap            {theirs * 1000:8.0f} ms   {theirs / ours:.1f} times as long")


def growth(folder):
    figures = []
    for side in SIDE, TEN_TIMES:
        path = write_map(folder, side)
        best = min(seconds(navdemo.load_level, path) for _ in range(3))
        figures.append((side**2, best, peak_megabytes(navdemo.load_level, path)))
        print(f"{side} x {side}: {best * 1000:.0f} ms, peak {figures[-1][2]:.0f} MB")
    print(
        "{:.1f} times the cells take {:.1f} times as long and {:.1f} times the memory".format(
            *np.divide(*figures[::-1])
        )
    )


def shapes(folder):
    path = write_map(folder, SIDE, with_shapes=True)
    best = min(seconds(navdemo.load_level, path) for _ in range(3))
    print(f"{SIDE} x {SIDE} with collision shapes on one tile in 16: {best * 1000:.0f} ms")


def main():
    with tempfile.TemporaryDirectory() as folder:
        parts = ratio, xml, growth, shapes
        run_parts(**{part.__name__: functools.partial(part, pathlib.Path(folder)) for part in parts})
