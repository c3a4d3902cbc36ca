"""A map under construction, and how it is saved. A tileset is whatever distinct tiles its maps use."""

import base64
import functools
import itertools
import json
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

COLUMNS = 24
FRAME_MS = 280


class Tile(NamedTuple):
    size: tuple[int, int]
    frames: tuple[bytes, ...]
    properties: tuple = ()
    shape: tuple = ()  # The items of its collision object.

    @classmethod
    def of(cls, *frames, **properties):
        return cls(frames[0].size, tuple(frame.tobytes() for frame in frames), tuple(properties.items()))

    def image(self, frame=0):
        return Image.frombytes("RGBA", self.size, self.frames[frame % len(self.frames)])


@functools.cache
def stacked(under, over):
    frames = range(max(len(under.frames), len(over.frames)))
    images = (Image.alpha_composite(under.image(frame), over.image(frame)) for frame in frames)
    tile = Tile.of(*images, **dict(under.properties) | dict(over.properties))
    return tile._replace(shape=over.shape or under.shape)


class Map:
    def __init__(self, width, height, tile_size, layers, **header):
        """`layers` are named from the bottom up. One named "objects" holds objects, and the rest tiles."""
        self.width, self.height, self.tile_size, self.header = width, height, tile_size, header
        self.layers = {name: {} for name in layers}
        self.objects = []
        self.y, self.x = np.indices((height, width))

    def put(self, layer, x, y, tile):
        """Draw a tile over whatever the layer has in that cell."""
        if 0 <= x < self.width and 0 <= y < self.height:
            cells = self.layers[layer]
            cells[x, y] = stacked(cells[x, y], tile) if (x, y) in cells else tile

    def box(self, left, top, width, height):
        """A mask of a rectangle of cells."""
        return (self.x >= left) & (self.x < left + width) & (self.y >= top) & (self.y < top + height)

    def disc(self, x, y, radius):
        return np.hypot(self.x - x, self.y - y) <= radius

    def blocked(self):
        mask = np.zeros((self.height, self.width), bool)
        for cells in self.layers.values():
            for (x, y), tile in cells.items():
                mask[y, x] |= ("collides", True) in tile.properties or bool(tile.shape)
        return mask

    def add_object(self, name, kind, x, y, **fields):
        """Add an object at a place given in cells, and return its id."""
        x, y = self._in_object_space(x, y)
        common = {"id": len(self.objects) + 1, "name": name, "type": kind, "x": x, "y": y}
        self.objects.append(common | {"width": 0, "height": 0, "rotation": 0, "visible": True} | fields)
        return len(self.objects)

    def add_point(self, name, x, y, kind="", **fields):
        """Add a point in the middle of a cell."""
        return self.add_object(name, kind, x + 0.5, y + 0.5, point=True, **fields)

    def _in_object_space(self, x, y):
        width, height = self.tile_size
        if self.header.get("orientation") == "hexagonal":
            pitch = (height + self.header["hexsidelength"]) / 2
            return (x + int(y) % 2 / 2) * width, (y - 0.5) * pitch + height / 2
        return x * (height if self.header.get("orientation") == "isometric" else width), y * height


def cells_of(mask):
    return [(x, y) for y, x in np.argwhere(mask).tolist()]


def listed(properties):
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    return [{"name": name, "type": types[type(value)], "value": value} for name, value in sorted(properties)]


def save(folder, tileset, maps):
    """Tiles of the first one's size go in the tileset of that name, and taller ones in a second."""
    sheets = {}
    for level in maps.values():
        objects = [entry["gid"] for entry in level.objects if "gid" in entry]
        for tile in itertools.chain(*(cells.values() for cells in level.layers.values()), objects):
            _number(tile, sheets.setdefault(tile.size, {}))
    gids, references, first = {}, [], 1
    offset = next(iter(maps.values())).header.get("tileoffset")
    for name, numbers in zip((tileset, f"{tileset}_tall"), sheets.values(), strict=False):
        count = _save_tileset(folder, name, numbers, offset)
        gids |= {tile: first + number for tile, number in numbers.items()}
        references.append({"firstgid": first, "source": f"{name}.tsj"})
        first += count
    for name, level in maps.items():
        _write(folder / f"{name}.tmj", _map_json(level, references, gids))


def save_world(path, maps):
    """In a row, with gaps between them."""
    entries, x = [], 0
    for name, level in maps.items():
        width, height = level.width * level.tile_size[0], level.height * level.tile_size[1]
        entries.append({"fileName": f"{name}.tmj", "x": x, "y": 0, "width": width, "height": height})
        x += width + 4 * level.tile_size[0]
    _write(path, {"type": "world", "onlyShowAdjacentMaps": False, "maps": entries})


def _save_tileset(folder, tileset, numbers, offset):
    """Returns how many tiles it has room for."""
    entries = [_tile_json(tile, numbers) for tile in list(numbers)]
    columns = min(len(numbers), COLUMNS)
    (width, height), rows = next(iter(numbers)).size, -(-len(numbers) // columns)
    sheet = Image.new("RGBA", (columns * width, rows * height))
    for tile, number in numbers.items():
        sheet.paste(tile.image(), (number % columns * width, number // columns * height))
    sheet.save(folder / f"{tileset}.png", optimize=True)
    content = {"type": "tileset", "version": "1.8", "name": tileset, "tilewidth": width, "tileheight": height}
    content |= {"image": f"{tileset}.png", "imagewidth": sheet.width, "imageheight": sheet.height}
    content |= {"columns": columns, "tilecount": columns * rows, "margin": 0, "spacing": 0}
    if offset:
        content["tileoffset"] = offset
    _write(folder / f"{tileset}.tsj", content | {"tiles": [entry for entry in entries if len(entry) > 1]})
    return content["tilecount"]


def _number(tile, numbers):
    return numbers.setdefault(tile, len(numbers))


def _tile_json(tile, numbers):
    entry = {"id": numbers[tile]}
    if tile.properties:
        entry["properties"] = listed(tile.properties)
    if tile.shape:
        shape = {"id": 1, "name": "", "type": "", "rotation": 0, "visible": True} | dict(tile.shape)
        shape |= {"polygon": list(map(dict, shape["polygon"]))} if "polygon" in shape else {}
        entry["objectgroup"] = {"type": "objectgroup", "name": "", "draworder": "index", "objects": [shape]}
    if len(set(tile.frames)) > 1:
        frames = [tile, *(Tile(tile.size, (frame,), tile.properties) for frame in tile.frames[1:])]
        entry["animation"] = [{"tileid": _number(frame, numbers), "duration": FRAME_MS} for frame in frames]
    return entry


def _map_json(level, tilesets, gids):
    layers = [
        {"id": number, "name": name, "x": 0, "y": 0, "opacity": 1, "visible": True}
        | (_objects_json(level, gids) if name == "objects" else _cells_json(level, cells, gids))
        for number, (name, cells) in enumerate(level.layers.items(), start=1)
    ]
    content = {"type": "map", "version": "1.8", "orientation": "orthogonal", "renderorder": "right-down"}
    content |= {"width": level.width, "height": level.height, "infinite": False}
    content |= {"tilewidth": level.tile_size[0], "tileheight": level.tile_size[1]}
    content |= {key: value for key, value in level.header.items() if key != "tileoffset"}
    content |= {"nextlayerid": len(layers) + 1, "nextobjectid": len(level.objects) + 1}
    return content | {"tilesets": tilesets, "layers": layers}


def _objects_json(level, gids):
    objects = [entry | ({"gid": gids[entry["gid"]]} if "gid" in entry else {}) for entry in level.objects]
    return {"type": "objectgroup", "draworder": "topdown", "objects": objects}


def _cells_json(level, cells, gids):
    layer = np.zeros((level.height, level.width), "<u4")
    for (x, y), tile in cells.items():
        layer[y, x] = gids[tile]
    data = base64.b64encode(zlib.compress(layer.tobytes(), 9)).decode()
    size = {"width": level.width, "height": level.height}
    return {"type": "tilelayer", **size, "encoding": "base64", "compression": "zlib", "data": data}


def _write(path, content):
    """One line for each layer and tile keeps files short and their differences readable."""

    def spelled(value):
        if isinstance(value, list) and value:
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    lines = (f' "{key}": {spelled(value)}' for key, value in content.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", newline="\n")
