"""Tiles: what a global id stands for, and where its image goes."""

import bisect
import dataclasses
import pathlib
from typing import NamedTuple

from navdemo._checks import Point
from navdemo.tiled import schema
from navdemo.tiled.affine import Affine, compose, scale, shift, turn
from navdemo.tiled.errors import LevelError, quoted
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import Properties, class_of
from navdemo.tiled.shapes import Shape

MIRROR_X = 1 << 31
MIRROR_Y = 1 << 30
SWAP_AXES = 1 << 29
TURN_120 = 1 << 28
ID_BITS = TURN_120 - 1


@dataclasses.dataclass(eq=False)
class Tileset:
    source: schema.Tileset
    file: pathlib.Path  # What its images are relative to.
    cell_size: tuple[int, int]  # The map's, for images whose size nothing states.
    tiles: dict[int, "Tile"] = dataclasses.field(default_factory=dict)

    def tile(self, number: int) -> "Tile":
        """A tileset lists only the tiles that have something to say; the others are made when first used."""
        if number not in self.tiles:
            self.tiles[number] = Tile(self, schema.Tile(id=number))
        return self.tiles[number]


@dataclasses.dataclass(eq=False, kw_only=True)
class MissingTileset(Tileset):
    """Stands in for a file that is not there, which matters only if one of its tiles is used."""

    complaint: str

    def tile(self, number: int) -> "Tile":
        raise LevelError(self.complaint)


@dataclasses.dataclass(eq=False)
class Tile:
    tileset: Tileset
    source: schema.Tile
    stated: Properties = dataclasses.field(default_factory=dict)
    properties: Properties = dataclasses.field(default_factory=dict)  # Those, over its class's defaults.
    shapes: list[Shape] = dataclasses.field(default_factory=list)  # In the unit square of the image.

    def __str__(self) -> str:
        return f"tile {self.source.id} of tileset {quoted(self.tileset.source.name)}"

    @property
    def kind(self) -> str:
        return class_of(self.source)

    @property
    def size(self) -> tuple[int, int]:
        """The size of its image, as far as the files state it."""
        width, height = self.stated_size
        cell = self.tileset.cell_size
        return width or cell[0], height or cell[1]

    @property
    def stated_size(self) -> tuple[int, int]:
        tile = self.source
        tileset = self.tileset.source
        return (
            tile.width or tile.imagewidth or tileset.tilewidth,
            tile.height or tile.imageheight or tileset.tileheight,
        )


class Placed(NamedTuple):
    """A tile with the flags of its global id.

    Its matrices take the unit square of its image to the screen.
    """

    tile: Tile
    flags: int

    def in_cell(self, projection: Projection, image_size: Point, frame_size: Point | None = None) -> Affine:
        """The matrix in a tile layer, from the cell's anchor. An animation's frame fills the tile's box."""
        fills_cell = self.tile.tileset.source.tilerendersize == "grid"
        size = projection.tile_size if fills_cell else image_size
        return self.in_box(size, frame_size or image_size, hexagonal=projection.orientation == "hexagonal")

    def in_box(self, size: Point, image_size: Point, *, hexagonal: bool = False) -> Affine:
        """The matrix in a box of `size`, from the box's bottom-left corner."""
        tileset = self.tile.tileset.source
        width, height = size
        scale_x, scale_y = width / image_size[0], height / image_size[1]
        if tileset.fillmode == "preserve-aspect-fit":
            scale_x = scale_y = min(scale_x, scale_y)
        wide, high = image_size[0] * scale_x, image_size[1] * scale_y
        image = Affine(wide, 0.0, 0.0, high, -wide / 2, -high / 2)
        flips = scale(-1.0 if self.flags & MIRROR_X else 1.0, -1.0 if self.flags & MIRROR_Y else 1.0)
        if hexagonal:
            degrees = 60 * bool(self.flags & SWAP_AXES) + 120 * bool(self.flags & TURN_120)
            flips = compose(turn(degrees), flips)
        elif self.flags & SWAP_AXES:
            flips = compose(flips, Affine(0, 1, 1, 0))
            width, height = (height, width)
        centre = width / 2 + tileset.tileoffset.x * scale_x, tileset.tileoffset.y * scale_y - height / 2
        return compose(shift(*centre), flips, image)


class GlobalIds:
    """The tilesets of one map or template, by their first global ids."""

    def __init__(self, tilesets: dict[int, Tileset], stray: Tileset) -> None:
        """`stray` stands in for ids that come before every tileset."""
        tilesets = {0: stray} | tilesets
        self._firsts = sorted(tilesets)
        self._tilesets = [tilesets[first] for first in self._firsts]

    def placed(self, gid: int) -> Placed | None:
        number = gid & ID_BITS
        if not number:
            return None
        owner = bisect.bisect_right(self._firsts, number) - 1
        return Placed(self._tilesets[owner].tile(number - self._firsts[owner]), gid & ~ID_BITS)
