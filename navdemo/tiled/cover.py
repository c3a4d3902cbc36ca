"""Which of a map's cells shapes cover. It works on the lattice, where every orientation looks alike."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from navdemo._checks import Cell
from navdemo._kernel import Bools, Bytes, Longs, Words
from navdemo.grid.plane import ground_of
from navdemo.grid.shapes.cutting import cut
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.walls.ground import Box
from navdemo.tiled import raster
from navdemo.tiled.errors import Allowance
from navdemo.tiled.projection import Projection
from navdemo.tiled.raster import Edges
from navdemo.tiled.shapes import Shape

Places: TypeAlias = tuple[Longs, Longs]  # The y and the x of some cells, to index a map with.

_PEBBLE = 0.5  # In cells. A polygon smaller than this both ways is no wall, and counts by its share alone.
_BATCH = 2**20  # Cells stamped at once, which bounds the memory that stamping takes.


class Window(NamedTuple):
    """A block of lattice cells."""

    u: int
    v: int
    width: int
    height: int


class Cover(NamedTuple):
    """The samples and cuts of a window, as `raster` defines them."""

    window: Window
    samples: Words
    cuts: Bytes

    def merged(self, part: "Cover") -> "Cover":
        """Add `part` to this cover of the whole map, and return that window of the sum."""
        u, v, width, height = part.window
        samples = self.samples[v : v + height, u : u + width]
        cuts = self.cuts[v : v + height, u : u + width]
        samples |= part.samples
        cuts |= part.cuts
        return Cover(part.window, samples, cuts)


class Tracer:
    """Turns shapes on the screen into cells of one map."""

    def __init__(self, projection: Projection, coverage: float, allowance: Allowance) -> None:
        self._projection = projection
        self._geometry = projection.geometry
        self._allowance = allowance
        self._plane = plane = projection.geometry.plane
        self._whole = Window(0, 0, plane.stride, plane.rows)
        self._steps = raster.HEXAGON_STEPS if plane.hexagonal else raster.SQUARE_STEPS
        self._samples_needed = coverage * raster.SIDE**2

    def blank(self) -> Cover:
        """An empty cover of the whole map."""
        shape = self._whole.height, self._whole.width
        return Cover(self._whole, np.zeros(shape, np.uint64), np.zeros(shape, np.uint8))

    def trace(self, shapes: list[Shape], within: Window | None = None) -> Cover:
        """The cover of some shapes, in the least window that holds them. A point covers its whole cell."""
        shapes = [self._on_lattice(shape) for shape in shapes]
        u, v, width, height = window = _around(shapes, within or self._whole)
        self._allowance.spend(width * height, "cells under shapes")
        polygons = Edges.of([shape for shape in shapes if shape.closed], (u, v))
        samples = raster.samples_in(polygons, width, height, self._allowance)
        if self._plane.hexagonal:
            samples = raster.as_hexagons(samples, self._plane)
        walls = Edges.of([shape for shape in shapes if not _is_pebble(shape)], (u, v))
        return Cover(window, samples, raster.cuts_by(walls, self._steps, width, height, self._allowance))

    def stamp(self, shapes: list[Shape], cells: Places, whole: Cover) -> None:
        """Add a tile's shapes, given as they lie for cell (0, 0), at each of `cells`."""
        _, _, width, height = self._whole
        window, samples, cuts = self.trace(shapes, Window(-width, -height, 3 * width, 3 * height))
        marked = np.nonzero(samples | cuts)
        total = len(marked[0]) * len(cells[0])
        self._allowance.spend(total, "cells under shapes")
        u, v = self._geometry.lattice_of(cells[1], cells[0])
        first_u, first_v = self._geometry.lattice_of(0, 0)
        moves = np.stack([u - first_u, v - first_v])
        for moved_u, moved_v in np.array_split(moves, total // _BATCH + 1, axis=1):
            u, v = moved_u[:, None] + marked[1] + window.u, moved_v[:, None] + marked[0] + window.v
            inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
            for target, marks in (whole.samples, samples[marked]), (whole.cuts, cuts[marked]):
                np.bitwise_or.at(target, (v[inside], u[inside]), np.broadcast_to(marks, u.shape)[inside])

    def covered(self, cover: Cover) -> Places:
        """The cells of which a large enough share is covered."""
        return self._on_map(self._is_covered(cover), cover.window)[1]

    def sealed(self, cover: Cover, walls: Bools) -> Places:
        """The cells to block, besides `walls` and those covered, so that no step crosses an outline."""
        free = ~self._is_covered(cover)
        is_on_map, cells = self._on_map(free, cover.window)
        is_on_map[is_on_map] = ~walls[cells]
        free[free] = is_on_map
        return self._on_map(raster.sealing(cover.cuts, free, self._steps), cover.window)[1]

    def touched(self, cover: Cover) -> Places:
        """The cells of which any share is covered."""
        return self._on_map(cover.samples > 0, cover.window)[1]

    def closing(self, shapes: list[Shape], centre: Cell, walls: Bools) -> Places:
        """The cells of a door or a zone: however small it is, one; and however thin, no step crosses it."""
        cover = self.trace(shapes)
        y, x = np.hstack([self.covered(cover), self.sealed(cover, walls)])
        return self._or_centre(y, x, centre)

    def under(self, shapes: list[Shape], centre: Cell) -> Places:
        """As `closing` with no walls, but without the cells that only an end of the shapes reaches into."""
        vertices = np.array([vertex for shape in shapes for vertex in self._on_lattice(shape).vertices])
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        # Closing may take the cell on either side of a thin shape, though that lies within one row.
        is_in_one_row = (np.floor(low + raster.TOUCH) == np.floor(high - raster.TOUCH)).any()
        y, x = self.touched(self.trace(shapes))
        if not (is_in_one_row and len(x)):
            no_walls = np.broadcast_to(False, (self._geometry.height, self._geometry.width))
            y, x = self.closing(shapes, centre, no_walls)
        centres = np.stack(self._geometry.lattice_of(x, y), axis=-1) + 0.5
        is_spanned = (low - raster.TOUCH <= centres) & (centres <= high + raster.TOUCH)
        is_under = (is_spanned | (high - low < 1 - raster.TOUCH)).all(axis=1)
        return self._or_centre(y[is_under], x[is_under], centre)

    def parted(self, shapes: list[Shape]) -> Places:
        """The cells that they lie in, however thinly, and do not fill."""
        width, height = self._whole[2:]
        fragments = cut(self._geometry, self.outlines_of(shapes), Box(0, 0, width, height)).fragments
        x, y = self._geometry.cell_of(fragments["u"].astype(np.int64), fragments["v"].astype(np.int64))
        is_on_map = self._geometry.are_on_map(x, y)
        return y[is_on_map], x[is_on_map]

    def outlines_of(self, shapes: list[Shape]) -> list[Outline]:
        """The same shapes on the ground."""
        outlines = []
        for vertices, closed in map(self._on_lattice, shapes):
            points = [complex(*ground_of(self._plane, u, v)) for u, v in vertices]
            outlines.append(Outline(points, closed))
        return outlines

    def _or_centre(self, y: Longs, x: Longs, centre: Cell) -> Places:
        if len(x) or not self._geometry.contains(centre):
            return y, x
        return np.array([centre[1]]), np.array([centre[0]])

    def _is_covered(self, cover: Cover) -> Bools:
        return np.bitwise_count(cover.samples) >= self._samples_needed

    def _on_map(self, chosen: Bools, window: Window) -> tuple[Bools, Places]:
        """Which of the chosen lattice cells are cells of the map, and those cells."""
        v, u = np.nonzero(chosen)
        x, y = self._geometry.cell_of(u + window.u, v + window.v)
        is_on_map = self._geometry.are_on_map(x, y)
        return is_on_map, (y[is_on_map], x[is_on_map])

    def _on_lattice(self, shape: Shape) -> Shape:
        projection = self._projection
        geometry = self._geometry
        if len(shape.vertices) > 1:
            return shape.moved(projection.screen_to_lattice)
        cell = projection.cell_at(shape.vertices[0])
        outline = geometry.centres_of(np.array([cell], np.float64)) + geometry.outline()
        return Shape(projection.world_to_lattice.of_points(outline.tolist()), closed=True)


def _is_pebble(shape: Shape) -> bool:
    return shape.closed and max(shape.size) < _PEBBLE - raster.TOUCH


def _around(shapes: list[Shape], within: Window) -> Window:
    """With cells to spare, so that both ends of every cut step are in it."""
    left, top, right, bottom = Shape([vertex for shape in shapes for vertex in shape.vertices], False).bounds
    u, v, width, height = within
    left, right = (min(max(x, u), u + width) for x in (math.floor(left) - 2, math.floor(right) + 3))
    top, bottom = (min(max(y, v), v + height) for y in (math.floor(top) - 2, math.floor(bottom) + 3))
    return Window(left, top, right - left, bottom - top)
