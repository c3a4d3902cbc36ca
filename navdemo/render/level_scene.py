"""A level as quads, with no GL in it.

A **stamp** is a picture with a transform: one for each distinct tile of a layer, and one for each tile
object. A **quad** is a stamp at a point. An animation or a door therefore changes one stamp and no quads.
"""

import bisect
import colorsys
import functools
import itertools
import math
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navdemo import Obstacle
from navdemo._checks import Point
from navdemo._kernel import Floats, Singles
from navdemo.render.level_atlas import Atlas, Flat, Picture, rgba_of
from navdemo.render.level_feet import Feet
from navdemo.tiled.affine import Affine, compose, scale, shift
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.level import document_of
from navdemo.tiled.level_map import LevelMap, own_walls, screen_to_level, swinging_door
from navdemo.tiled.shapes import UNIT_SQUARE
from navdemo.tiled.tiles import Tile

_MAX_REPEATS = 1024  # Copies of a repeating image along one axis.
_GOLDEN_TURN = 0.618034  # Steps of this share of the colour wheel keep neighbouring ids far apart.


class Stamp(NamedTuple):
    """The world offsets of a picture's top-left corner and of its sides."""

    across_x: float
    across_y: float
    down_x: float
    down_y: float
    corner_x: float
    corner_y: float
    opacity: float
    picture: float


class Animation(NamedTuple):
    stamp: int
    frames: list[Stamp]
    ends: list[float]  # The last millisecond of each frame.

    def frame_at(self, seconds: float) -> Stamp:
        elapsed = max(int(seconds * 1000) - 1, 0) % self.ends[-1]
        return self.frames[bisect.bisect_right(self.ends, elapsed)]


class Sheet(NamedTuple):
    """One layer, ready to draw."""

    quads: Singles  # In the order of painting: world x and y, the stamp, and its depth if it is sorted.
    offset: Floats
    parallax: Floats
    parallax_origin: Floats
    tint: Floats
    period: Floats  # The world distance at which it repeats along each axis, or 0.


class Stamps:
    """Those of all the maps that are drawn together."""

    def __init__(self) -> None:
        self.listed: list[Stamp] = [Stamp(0, 0, 0, 0, 0, 0, 0, 0)]
        self.animations: list[Animation] = []
        self.doors: dict[int, Obstacle] = {}  # By stamp.

    def add(self, stamp: Stamp) -> int:
        self.listed.append(stamp)
        return len(self.listed) - 1

    def reaches(self) -> Floats:
        """For each, a bound on how far from its point it draws, in any frame."""
        reaches = np.abs(np.array(self.listed)[:, :6]).reshape(-1, 3, 2).sum(axis=1).max(axis=1)
        for animation in self.animations:
            reaches[animation.stamp] = np.abs(np.array(animation.frames)[:, :6]).sum(axis=1).max()
        return np.asarray(reaches)


class Scene:
    """One map. A quad of a layer in `among` has a depth: the world's y at its foot, down the screen."""

    def __init__(self, level_map: LevelMap, atlas: Atlas, stamps: Stamps, among: Collection[Layer]) -> None:
        self._map = level_map
        self._atlas = atlas
        self._stamps = stamps
        self._among = among
        self._feet = Feet(level_map, atlas)
        self._document = document_of(level_map)
        self._projection = self._document.projection
        self._to_world = screen_to_level(level_map)
        self._turned = self._to_world.linear()  # The same, for offsets.
        cell_on_screen = self._turned.of_array(self._projection.geometry.outline())
        self._cell_outline = cell_on_screen / self._projection.tile_size + 0.5
        self.sheets = {layer: self._sheet(layer) for layer in self._document.layers if layer.is_visible}

    def _sheet(self, layer: Layer) -> Sheet:
        offset = self._turned.of_array(layer.offset)
        period = np.zeros(2)
        if layer.indices is not None:
            quads = self._tile_quads(layer)
        elif layer.source.type == "imagelayer":
            quads, period = self._image_quads(layer)
        else:
            # Objects already include the offset.
            quads = self._object_quads(layer)
            offset = np.zeros(2)
        parallax = np.prod([(part.parallaxx, part.parallaxy) for part in layer.lineage], axis=0)
        tint = np.prod([np.divide(rgba_of(part.tintcolor), 255) for part in layer.lineage], axis=0)
        alpha = tint[3] * math.prod(min(max(part.opacity, 0), 1) for part in layer.lineage)
        header = self._document.header
        origin = self._to_world.of_array((header.parallaxoriginx, header.parallaxoriginy))
        return Sheet(quads, offset, parallax, origin, np.append(tint[:3], alpha), period)

    def _tile_quads(self, layer: Layer) -> Singles:
        assert layer.indices is not None
        count = len(layer.palette)
        projection = self._projection
        on_walls = np.bincount(layer.indices[own_walls(self._map)], minlength=count)
        is_wall = 2 * on_walls > np.bincount(layer.indices.ravel(), minlength=count)
        stamps = np.zeros(count, np.int32)
        for number, placed in enumerate(layer.palette):
            if placed:
                flat = Flat(
                    _flat_colour(placed.tile, is_wall[number]), self._cell_outline, projection.tile_size
                )
                stamps[number] = self._add(placed.tile, functools.partial(placed.in_cell, projection), flat)
        y, x = np.nonzero(stamps[layer.indices])
        anchors = np.ceil(projection.anchors(x, y))  # Odd isometric tiles would fall between pixels.
        if projection.is_square:
            across, down = self._document.header.renderorder.split("-")
            order = np.lexsort((x if across == "right" else -x, y if down == "down" else -y))
        else:
            order = np.lexsort(anchors.T)
        depths = self._depths(self._feet.of_tiles(layer, x, y)) if layer in self._among else 0
        return _quads(self._to_world.of_array(anchors), stamps[layer.indices[y, x]], depths)[order]

    def _object_quads(self, layer: Layer) -> Singles:
        shown = [entry for entry in layer.objects if entry.placed and entry.source.visible is not False]
        if layer.source.draworder != "index":
            # By the screen's y, as in Tiled's editor. Ties go by the object's y, as in its rasterizer.
            shown.sort(key=lambda entry: (entry.anchor[1], entry.source.y))
        anchors = np.array([entry.anchor for entry in shown]).reshape(-1, 2)
        stamps = [self._object_stamp(entry) for entry in shown]
        depths = self._depths([self._feet.of_object(entry) for entry in shown]) if layer in self._among else 0
        return _quads(self._to_world.of_array(anchors), stamps, depths)

    def _object_stamp(self, entry: MapObject) -> int:
        def matrix_for(size: Point, frame_size: Point) -> Affine:
            return compose(shift(*entry.anchor).inverse(), entry.image_matrix(size, frame_size))

        assert entry.placed
        tile = entry.placed.tile
        flat = Flat(_flat_colour(tile, is_wall=True), np.array(UNIT_SQUARE), tile.size)
        stamp = self._add(tile, matrix_for, flat, entry.source.opacity)
        if door := swinging_door(self._map, entry):
            self._stamps.doors[stamp] = door
        return stamp

    def _image_quads(self, layer: Layer) -> tuple[Singles, Floats]:
        source = layer.source
        file = self._document.path
        picture = source.image and self._atlas.whole(file, source.image, source.transparentcolor)
        if not picture:
            return np.empty((0, 4), np.float32), np.zeros(2)
        stamp = self._stamps.add(self._stamp(scale(*picture.size), picture, 1))
        period = np.multiply(picture.size, (source.repeatx, source.repeaty)).astype(np.float64)
        # Enough copies to cover the map, with the layer's shift brought to within one period.
        bounds = np.reshape(self._projection.bounds, (2, 2)) + self._map.origin
        corner = self._to_world.of_array((0, 0))
        places = [_copies(corner[axis], period[axis], *bounds[:, axis]) for axis in (0, 1)]
        points = np.stack(np.meshgrid(*places), axis=-1).reshape(-1, 2)
        feet = self._to_world.inverse().of_array(points)[:, 1] + layer.offset[1] + picture.size[1]
        return _quads(points, stamp, self._depths(feet)), period

    def _depths(self, feet: ArrayLike) -> Floats:
        return np.asarray(np.add(feet, self._to_world.v_y * self._to_world.y))

    def _add(
        self, tile: Tile, matrix_for: Callable[[Point, Point], Affine], flat: Flat, opacity: float = 1
    ) -> int:
        """A new stamp of a tile, and its number. `matrix_for` takes the tile's size and a frame's."""
        steps = tile.source.animation
        tiles = [tile, *(tile.tileset.tile(step.tileid) for step in steps)]
        own, *pictures = (self._atlas.of_tile(shown) or self._atlas.flat(flat) for shown in tiles)
        frames = [
            self._stamp(matrix_for(own.size, shown.size), shown, opacity) for shown in pictures or [own]
        ]
        stamp = self._stamps.add(frames[0])
        if len(frames) > 1:
            # Tiled stops for good at a frame of no duration.
            ends = list(itertools.accumulate(step.duration or math.inf for step in steps))
            self._stamps.animations.append(Animation(stamp, frames, ends))
        return stamp

    def _stamp(self, matrix: Affine, picture: Picture, opacity: float) -> Stamp:
        left, top, right, bottom = picture.inked.tolist()
        inked = compose(self._turned, matrix, Affine(right - left, 0, 0, bottom - top, left, top))
        return Stamp._make([*inked, min(max(opacity, 0), 1), picture.number])


def _quads(points: Floats, stamps: ArrayLike, depths: ArrayLike) -> Singles:
    quads = np.zeros((len(points), 4), np.float32)
    quads[:, :2] = points
    quads[:, 2] = stamps
    quads[:, 3] = depths
    return quads


def _copies(start: float, period: float, low: float, high: float) -> Floats:
    if not period:
        return np.array([start])
    first = math.floor((low - start) / period) - 1
    count = min(math.ceil((high - low) / period) + 3, _MAX_REPEATS)
    return start + period * np.arange(first, first + count, dtype=np.float64)


def _flat_colour(tile: Tile, is_wall: bool) -> tuple[int, int, int]:
    """Walls dark and floors pale, so that a level with no art can still be read."""
    hue = round(tile.source.id * _GOLDEN_TURN % 1, 2)
    red, green, blue = colorsys.hsv_to_rgb(hue, 0.18, 85 if is_wall else 200)
    return round(red), round(green), round(blue)
