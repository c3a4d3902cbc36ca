"""Where Tiled puts things.

The **screen** is Tiled's picture of the map, in pixels with y down. Objects have a space of their own, which
is the screen except on isometric and oblique maps. The **world** is the screen, with y up if the game asks.
"""

import math
import re
from typing import Any

import numpy as np

from navdemo._checks import Cell, Point
from navdemo._kernel import Floats
from navdemo.grid.arrays import MAX_CELLS as MAX_NODES
from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.tiled import schema
from navdemo.tiled.affine import Affine, compose, shift
from navdemo.tiled.errors import MAX_CELLS, LevelError, quoted
from navdemo.tiled.tile_data import Extent

ORIENTATIONS = "orthogonal", "isometric", "staggered", "hexagonal", "oblique"

# Earlier versions make a hexagon's size even whatever its side. Objects lie where their designer saw them.
_EXACT_SIDES_SINCE = 1, 10, 1


def isometric_objects(tile_width: int, tile_height: int, rows: int) -> Affine:
    """From isometric object space, where a cell is `tile_height` along both axes, to the screen."""
    across = tile_width / 2 / tile_height
    return Affine(across, 0.5, -across, 0.5, rows * tile_width / 2, 0.0)


class Projection:
    """One map's cells and objects on the screen and in the world."""

    def __init__(self, header: schema.Map, extent: Extent, y_up: bool) -> None:
        _check(header, extent)
        self.extent = extent
        self.y_up = y_up
        self.orientation = header.orientation
        self.tile_size = header.tilewidth, header.tileheight
        self.is_square = header.orientation in ("orthogonal", "oblique")
        self.is_staggered = header.orientation in ("staggered", "hexagonal")
        self._header = header
        self._side = header.hexsidelength if header.orientation == "hexagonal" else 0
        self._box = self._staggered_box() if self.is_staggered else self.tile_size
        self.objects_to_screen, self._cells_to_screen = self._matrices()
        left, top, right, bottom = self._screen_bounds()
        self.screen_to_world = Affine(v_y=-1.0, y=bottom) if y_up else Affine()
        self.bounds = (left, 0.0, right, bottom - top) if y_up else (left, top, right, bottom)
        self.geometry = self._staggered_geometry() if self.is_staggered else self._regular_geometry()
        if self.geometry.node_count > MAX_NODES:
            raise LevelError(
                f"a {self.orientation} map of {extent.width} x {extent.height} cells is too long"
            )
        plane = self.geometry.plane
        lattice_to_world = Affine(plane.u_x, plane.u_y, plane.v_x, plane.v_y, *self.geometry.world_of(0, 0))
        self.world_to_lattice = lattice_to_world.inverse()
        self.screen_to_lattice = compose(self.world_to_lattice, self.screen_to_world)

    def anchors(self, x: Any, y: Any) -> Floats:
        """Where on the screen a tile's image has its bottom-left corner, for a cell or arrays of them."""
        column, row = np.add(x, self.extent.column), np.add(y, self.extent.row)
        width, height = self._box
        if not self.is_staggered:
            drop = shift(0, height / 2 if self.orientation == "isometric" else 0)
            return compose(drop, self._cells_to_screen).of_array(np.stack([column, row + 1], axis=-1))
        pitch = self._pitch()
        if self._header.staggeraxis == "x":
            stagger = 0, self.is_shifted(column) * (height // 2)
        else:
            stagger = self.is_shifted(row) * (width // 2), 0
        corner = column * pitch[0] + stagger[0], row * pitch[1] + stagger[1] + height
        return np.asarray(np.stack(corner, axis=-1), np.float64)

    def cell_at(self, on_screen: Point) -> Cell:
        return self.geometry.cell_at(self.screen_to_world.of_point(on_screen))

    def is_shifted(self, line: Any) -> Any:
        """Whether a line of a staggered map, by Tiled's own number for it, is moved on by half a cell."""
        return line % 2 == (self._header.staggerindex == "odd")

    def _matrices(self) -> tuple[Affine, Affine]:
        header = self._header
        width, height = self.tile_size
        if self.orientation == "isometric":
            objects = isometric_objects(width, height, header.height)
            return objects, Affine(width / 2, height / 2, -width / 2, height / 2, objects.x, objects.y)
        skew_x, skew_y = (header.skewx, header.skewy) if self.orientation == "oblique" else (0, 0)
        if skew_x * skew_y == width * height:
            raise LevelError(f"a skew of ({skew_x}, {skew_y}) leaves the cells no area")
        return Affine(1, skew_y / width, skew_x / height, 1), Affine(width, skew_y, skew_x, height)

    def _staggered_box(self) -> tuple[int, int]:
        """The size of a cell. Tiled halves in whole pixels, so it may be a pixel less than a tile's."""
        version = tuple(map(int, re.findall(r"\d{1,9}", str(self._header.tiledversion))))
        side = self._side if version >= _EXACT_SIDES_SINCE else 0
        side_x, side_y = (side, 0) if self._header.staggeraxis == "x" else (0, side)
        width, height = self.tile_size
        return width - (width - side_x) % 2, height - (height - side_y) % 2

    def _pitch(self) -> tuple[int, int]:
        """From column to column and from row to row of a staggered map."""
        width, height = self._box
        if self._header.staggeraxis == "x":
            return (width + self._side) // 2, height
        return width, (height + self._side) // 2

    def _screen_bounds(self) -> tuple[float, float, float, float]:
        column, row, width, height = self.extent
        if self.is_staggered:
            # Two lines at each edge, since either may be the shifted one.
            edges = (np.clip([0, 1, side - 2, side - 1], 0, side - 1) for side in (width, height))
            x, y = np.meshgrid(*edges)
            anchors = self.anchors(x.ravel(), y.ravel())
            points = np.concatenate([anchors, anchors + np.multiply(self._box, (1, -1))])
        else:
            corners = [(x, y) for x in (column, column + width) for y in (row, row + height)]
            points = self._cells_to_screen.of_array(corners)
        left, top = points.min(axis=0).tolist()
        right, bottom = points.max(axis=0).tolist()
        return left, top, right, bottom

    def _regular_geometry(self) -> Geometry:
        column, row, width, height = self.extent
        to_world = compose(self.screen_to_world, self._cells_to_screen, shift(column, row))
        u_step, v_step, origin = to_world[:2], to_world[2:4], to_world[4:]
        # An isometric cell is a square seen from above, whose diagonal is the tile's width.
        side = self.tile_size[0] / math.sqrt(2)
        ground_size = (side, side) if self.orientation == "isometric" else self.tile_size
        return Geometry(width, height, origin, u_step, v_step, ground_size)

    def _staggered_geometry(self) -> Geometry:
        column, row, width, height = self.extent
        centre = self.anchors(0, 0) + np.multiply(self._box, (0.5, -0.5))
        across, down = self._pitch()
        return StaggeredGeometry(
            width,
            height,
            self.screen_to_world.of_point(centre.tolist()),
            (across, -down if self.y_up else down),
            axis=self._header.staggeraxis,
            first_shifted=self.is_shifted(column if self._header.staggeraxis == "x" else row),
            hexagonal=self.orientation == "hexagonal",
        )


def _check(header: schema.Map, extent: Extent) -> None:
    if header.orientation not in ORIENTATIONS:
        raise LevelError(f"unknown orientation {quoted(header.orientation)}: use {', '.join(ORIENTATIONS)}")
    size = f"{extent.width} x {extent.height}"
    if not extent.width or not extent.height:
        raise LevelError(f"the map is {size} cells, and needs at least one")
    if extent.width * extent.height > MAX_CELLS:
        raise LevelError(f"the map is {size} cells, over the limit of {MAX_CELLS:,} (4096 x 4096)")
    if header.orientation in ("staggered", "hexagonal") and min(header.tilewidth, header.tileheight) < 2:
        raise LevelError(f"the tiles of a {header.orientation} map must be at least 2 pixels each way")
