"""Small Tiled maps, written as text."""

import json
import os
import shutil
import subprocess

import numpy as np

import navdemo
from navdemo.tiled.level import read_level
from tests.support import require

FLOOR, WALL, BRICK = 1, 2, 3  # Only WALL has a property that blocks.
GIDS = {" ": 0, ".": FLOOR, "#": WALL, "b": BRICK, "4": 4, "5": 5}
FLIPS = [flags << 29 for flags in range(8)]
SHOWN = {"visible": True, "opacity": 1}  # Tiled takes their absence to mean hidden.

ORIENTATIONS = {
    "orthogonal": {"tilewidth": 16, "tileheight": 12},
    "isometric": {"orientation": "isometric", "tilewidth": 32, "tileheight": 16},
    "oblique": {"orientation": "oblique", "skewx": 6, "skewy": -2},
    **{
        f"{orientation} {axis} {index}": {
            "orientation": orientation,
            "staggeraxis": axis,
            "staggerindex": index,
            "tilewidth": 28 if axis == "y" else 32,
            "tileheight": 32 if axis == "y" else 28,
            "hexsidelength": 16,
        }
        for orientation in ("staggered", "hexagonal")
        for axis in "xy"
        for index in ("odd", "even")
    },
}


def props(**values):
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    return [{"name": name, "type": types[type(value)], "value": value} for name, value in values.items()]


def tileset(*tiles, **fields):
    tiles = [{"id": WALL - 1, "properties": props(collides=True)}, *tiles]
    return {"firstgid": 1, "name": "art", "tilewidth": 16, "tileheight": 16, "tiles": tiles} | fields


def tiles(rows, name="ground", **fields):
    """A tile layer from rows of `GIDS` parted by '|', or from an array of ids."""
    gids = np.array(
        [[GIDS[mark] for mark in row] for row in rows.split("|")] if isinstance(rows, str) else rows
    )
    height, width = gids.shape
    layer = SHOWN | {"type": "tilelayer", "name": name, "width": width, "height": height}
    return layer | {"data": gids.ravel().tolist()} | fields


def floor(width, height):
    return tiles(np.full((height, width), FLOOR))


def objects(*entries, name="things", **fields):
    numbered = [{"id": number} | entry for number, entry in enumerate(entries, start=1)]
    return SHOWN | {"type": "objectgroup", "name": name, "objects": numbered} | fields


def group(*layers, name="group", **fields):
    return SHOWN | {"type": "group", "name": name, "layers": list(layers)} | fields


def box(x, y, width, height, **fields):
    return {"x": x, "y": y, "width": width, "height": height} | fields


def line(*points, kind="polyline", **fields):
    return {"x": 0, "y": 0, kind: [{"x": x, "y": y} for x, y in points]} | fields


def document(*layers, **fields):
    """A map of 16-pixel tiles, the size of its first layer."""
    size = {key: layers[0].get(key, 4) if layers else 4 for key in ("width", "height")}
    header = {"type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16}
    return header | size | {"tilesets": [tileset()], "layers": list(layers)} | fields


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def loader(folder):
    def load(*layers, y_up=False, rules=None, **fields):
        path = write(folder / "map.tmj", document(*layers, **fields))
        return navdemo.load_level(path, y_up=y_up, rules=rules or navdemo.Rules())

    return load


def run_tiled(program, *arguments):
    require(shutil.which(program), "Tiled is not installed")
    settings = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(arguments[-1].parent)}
    subprocess.run([program, *arguments], env=os.environ | settings, check=True, capture_output=True)
    return arguments[-1]


def exported(source, target, *options):
    """A map as Tiled itself saves it, in the format of the target's suffix."""
    kind = "tmx" if target.suffix == ".tmx" else "json"
    return run_tiled("tiled", "--export-map", kind, *options, source, target)


def surveyed(path, rules=None):
    return read_level(path, True, "both_free", rules or navdemo.Rules())[1]


def picture(level):
    """What is blocked, in the form that `tiles` takes."""
    return "|".join("".join(".#"[cell] for cell in row) for row in level.grid.blocked.tolist())


def brick(**fields):
    return [tileset({"id": 2} | fields)]
