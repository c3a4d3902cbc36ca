"""Where scenery stands: the screen's y at which an NPC passes from behind a piece to in front of it."""

import numpy as np
from numpy.typing import NDArray

from navdemo._kernel import Floats, Longs
from navdemo.render.level_atlas import Atlas
from navdemo.tiled.affine import turn
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.level import document_of
from navdemo.tiled.level_map import LevelMap, own_walls
from navdemo.tiled.shapes import Shape
from navdemo.tiled.tiles import Placed

FLOOR = -np.inf  # The foot of what lies flat: behind everyone.
_TALL = 1.25  # Cells. Floor tiles often have a fringe of grass, or an edge, a little over their cell.


class Feet:
    """Ask it for the tile layers that are sorted together from the bottom up."""

    def __init__(self, level_map: LevelMap, atlas: Atlas) -> None:
        self._document = document_of(level_map)
        self._atlas = atlas
        self._walls = own_walls(level_map)
        self._projection = self._document.projection
        self._cell_width, self._cell_height = self._projection.tile_size
        # A square cell shows its front edge. A diamond or a hexagon is passed on either side of its middle.
        self._is_square = self._projection.is_square
        self._fronts: Floats | None = None  # The nearest foot so far in each cell.

    def of_object(self, entry: MapObject) -> float:
        """Its collision shapes, or else the bottom of its box. A tileset's offset only aligns the art."""
        if shapes := entry.tile_shapes():
            return self._of_footprint(shapes)
        assert entry.placed
        tile = entry.placed.tile
        source = entry.source
        offset = tile.tileset.source.tileoffset
        scale = np.divide((source.width or tile.size[0], source.height or tile.size[1]), tile.size)
        shift = turn(source.rotation).of_array(scale * (offset.x, offset.y))
        *_, bottom = entry.shape.bounds
        return float(bottom - shift[1])

    def of_tiles(self, layer: Layer, x: Longs, y: Longs) -> Floats:
        """For a layer's tiles in these cells. None is behind a tile that it was laid on."""
        assert layer.indices is not None
        drops = np.array([self._from_anchor(placed) if placed else 0 for placed in layer.palette])
        feet = self._projection.anchors(x, y)[:, 1] + layer.offset[1] + drops[layer.indices[y, x]]
        if self._is_square:
            feet = feet[self._lowest_slices(layer, x, y)]
        feet[self.floor(layer)[y, x]] = FLOOR
        if self._fronts is None:
            self._fronts = np.full(self._walls.shape, FLOOR)
        self._fronts[y, x] = feet = np.maximum(feet, self._fronts[y, x])
        return np.asarray(feet)

    def floor(self, layer: Layer) -> NDArray[np.bool_]:
        """The free cells in which a tile layer has nothing tall, and no tile lies under it."""
        assert layer.indices is not None
        is_floor = ~self._walls & ~self.tall_tiles(layer)[layer.indices]
        for lower in self._document.layers[: self._document.layers.index(layer)]:
            if lower.is_visible and lower.indices is not None:
                is_floor &= ~cells_with_tiles(lower)
        return np.asarray(is_floor)

    def tall_tiles(self, layer: Layer) -> NDArray[np.bool_]:
        """For each of a layer's palette, whether its ink rises well over its cell."""
        return np.array([bool(placed and self._is_tall(placed)) for placed in layer.palette])

    def _is_tall(self, placed: Placed) -> bool:
        picture = self._atlas.of_tile(placed.tile)
        if not picture:
            return False
        inked = placed.in_cell(self._projection, picture.size).of_array(picture.inked.reshape(2, 2))
        return bool(-inked[:, 1].min() >= _TALL * self._cell_height)

    def _from_anchor(self, placed: Placed) -> float:
        """A tile's foot below the bottom of its cell's box: its collision shapes, or else the cell."""
        if not placed.tile.shapes:
            return 0 if self._is_square else -self._cell_height / 2
        matrix = placed.in_cell(self._projection, placed.tile.size)
        foot = self._of_footprint([shape.moved(matrix) for shape in placed.tile.shapes])
        return min(max(foot, -self._cell_height), 0)

    def _of_footprint(self, shapes: list[Shape]) -> float:
        vertices = np.concatenate([shape.vertices for shape in shapes])
        width, height = np.ptp(vertices, axis=0)
        # A shape that is deeper than a cell of its width traces the whole picture, and not its base.
        depth = 0 if self._is_square else min(height, width * self._cell_height / self._cell_width)
        return float(vertices[:, 1].max() - depth / 2)

    def _lowest_slices(self, layer: Layer, x: Longs, y: Longs) -> Longs:
        """Tiles that lie one above another, as they do in their sheet, are slices of one picture.

        For each of the cells, the place among them of its lowest slice.
        """
        assert layer.indices is not None
        numbers = {placed: number for number, placed in enumerate(layer.palette) if placed}
        continuations = np.full(len(layer.palette), -1)
        for placed, number in numbers.items():
            if below := self._atlas.tile_below(placed.tile):
                continuations[number] = numbers.get(Placed(below, placed.flags), -1)
        is_continued = np.zeros(layer.indices.shape, bool)
        is_continued[:-1] = continuations[layer.indices[:-1]] == layer.indices[1:]
        by_column = np.lexsort((y, x))
        ends = np.flatnonzero(~is_continued[y, x][by_column])
        lowest = np.empty_like(by_column)
        lowest[by_column] = by_column[ends[np.searchsorted(ends, np.arange(len(x)))]]
        return lowest


def cells_with_tiles(layer: Layer) -> NDArray[np.bool_]:
    """The cells in which a tile layer has a tile."""
    return np.asarray(np.array([placed is not None for placed in layer.palette])[layer.indices])
