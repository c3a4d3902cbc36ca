"""A small level in two flat colours, so that tests can tell what is drawn where."""

import json

from PIL import Image

GRASS, WALL = (40, 120, 40), (200, 200, 200)
TILE = 16
YARD = """
    ..........#.........
    ..........#.........
    ..#####...#.........
    ......#...#.........
    ......#...D.........
    ......#...#.........
    ..#####...#.........
    ..........#.........
    ..........#.........
    ..........#.........
    ..........#.........
    ..........#.........
"""


def write_yard(folder, text=YARD):
    """Save a Tiled map of this drawing, in which 'D' is a door. Returns its path."""
    tiles = Image.new("RGB", (2 * TILE, TILE), GRASS)
    tiles.paste(WALL, (TILE, 0, 2 * TILE, TILE))
    tiles.save(folder / "tiles.png")
    rows = text.split()
    size, tile = {"width": len(rows[0]), "height": len(rows)}, {"tilewidth": TILE, "tileheight": TILE}
    marks = [(x, y, mark) for y, row in enumerate(rows) for x, mark in enumerate(row)]
    doors = [
        {"id": 1, "name": "gate", "type": "door", "x": x * TILE, "y": y * TILE, "width": TILE, "height": TILE}
        | {"properties": [{"name": "open", "type": "bool", "value": True}]}
        for x, y, mark in marks
        if mark == "D"
    ]
    tileset = {"firstgid": 1, "name": "tiles", "image": "tiles.png", "columns": 2, "tilecount": 2, **tile}
    tileset |= {"imagewidth": 2 * TILE, "imageheight": TILE}
    tileset["tiles"] = [{"id": 1, "properties": [{"name": "collides", "type": "bool", "value": True}]}]
    layers = [
        {"type": "tilelayer", "name": "ground", "data": [1 + (mark == "#") for *_, mark in marks], **size},
        {"type": "objectgroup", "name": "things", "objects": doors},
    ]
    level = {
        "type": "map",
        "orientation": "orthogonal",
        "tilesets": [tileset],
        "layers": layers,
        **size,
        **tile,
    }
    (folder / "yard.tmj").write_text(json.dumps(level))
    return folder / "yard.tmj"
