"""A level's collision shapes as they are drawn."""

import numpy as np

from navdemo._kernel import Bools, Longs, Table
from navdemo.grid.edges import sides_of
from navdemo.grid.geometry import centres_on_ground
from navdemo.grid.shapes.cutting import Cuts, cut
from navdemo.grid.shapes.rounding import find_homes
from navdemo.grid.shapes.store import LEVEL, check_room
from navdemo.grid.walls.ground import Box, Fragment
from navdemo.tiled.cover import Places, Tracer
from navdemo.tiled.errors import Allowance, LevelError
from navdemo.tiled.layers import MapObject
from navdemo.tiled.projection import Projection
from navdemo.tiled.shapes import Shape

_JAMB = 0.05  # Tiles by which a shape may overlap the end of a door, and still be beside it.


class TrueWalls:
    """`filled` by [y, x] is the cells that are all wall. After `finish`, `fragments` is the rest."""

    def __init__(self, projection: Projection, tracer: Tracer, allowance: Allowance) -> None:
        self._geometry = geometry = projection.geometry
        self._tracer = tracer
        self._allowance = allowance
        self.filled: Bools = np.zeros((geometry.height, geometry.width), bool)
        self.fragments = Fragment.zeros(0)
        self._parts = [self.fragments]
        self._shapes = 0  # So far. Until the end, each fragment has its shape's number as its owner.

    def add(self, shapes: list[Shape]) -> None:
        plane = self._geometry.plane
        self._keep(self._cut(shapes, Box(0, 0, plane.stride, plane.rows)), np.zeros((1, 2), np.int64))

    def stamp(self, shapes: list[Shape], cells: Places) -> None:
        """Add a tile's, given as they lie for cell (0, 0), at each of `cells`."""
        plane = self._geometry.plane
        cuts = self._cut(shapes, Box(-plane.stride, -plane.rows, 2 * plane.stride, 2 * plane.rows))
        lattice = np.stack(self._geometry.lattice_of(cells[1], cells[0]), axis=-1)
        moves = lattice - self._geometry.lattice_of(0, 0)
        self._keep(cuts, moves)

    def finish(self, walls: Bools, doors: dict[MapObject, Places]) -> None:
        """`walls` are the cells that block in whole tiles. No shape lies across a door."""
        fragments = Fragment.table(np.concatenate(self._parts))
        self._parts = []
        cells = self._cells_at(fragments["u"], fragments["v"])
        for door, (y, x) in doors.items():
            self.filled[y, x] = False
            is_across = self._lie_across(door, fragments, y * self._geometry.width + x, cells, walls)
            cells[is_across] = -1
        self.filled &= walls
        self.fragments = fragments[(cells >= 0) & ~self.filled.ravel()[cells]]
        self.fragments["owner"] = LEVEL
        try:
            check_room(self._geometry, self.fragments, None, LEVEL)
        except ValueError as error:
            raise LevelError(str(error)) from None
        find_homes(self._geometry, self.fragments, walls)

    def _cut(self, shapes: list[Shape], within: Box) -> Cuts:
        try:
            cuts = cut(self._geometry, self._tracer.outlines_of(shapes), within)
        except ValueError as error:
            raise LevelError(str(error)) from None
        cuts.fragments["owner"] += self._shapes
        self._shapes += len(shapes)
        return cuts

    def _keep(self, cuts: Cuts, moves: Longs) -> None:
        self._allowance.spend(len(cuts.fragments) * len(moves), "parts of shapes, counted per cell")
        if len(cuts.whole):
            cells = self._cells_at(*(moves[:, None] + cuts.whole).reshape(-1, 2).T)
            self.filled.ravel()[cells[cells >= 0]] = True
        if len(cuts.fragments):
            copies = Fragment.table(np.tile(cuts.fragments, len(moves)))
            copies["u"] += moves[:, 0].repeat(len(cuts.fragments))
            copies["v"] += moves[:, 1].repeat(len(cuts.fragments))
            self._parts.append(copies)

    def _cells_at(self, u: Longs, v: Longs) -> Longs:
        """As indices into a flattened [y, x] array, or -1."""
        x, y = self._geometry.cell_of(u.astype(np.int64), v.astype(np.int64))
        is_on_map = self._geometry.are_on_map(x, y)
        return np.where(is_on_map, y * self._geometry.width + x, -1)

    def _lie_across(
        self, door: MapObject, fragments: Table[Fragment], own: Longs, cells: Longs, walls: Bools
    ) -> Longs:
        """Those in its cells that are not past its ends, and the fringes of their shapes in free cells."""
        geometry = self._geometry
        nodes = geometry.nodes_at(own)
        beside = geometry.indices_of(
            (nodes[:, None] + geometry.step_offsets()[list(sides_of(geometry))]).ravel()
        )
        beside = beside[(beside >= 0) & ~walls.ravel()[beside]]
        near = np.flatnonzero(np.isin(cells, np.append(own, beside)))
        points = np.concatenate([each.points for each in self._tracer.outlines_of(door.footprint())])
        along = np.real if np.ptp(points.real) >= np.ptp(points.imag) else np.imag
        middles = (
            centres_on_ground(geometry.plane, geometry.nodes_at(cells[near])) + fragments["middle"][near]
        )
        reach = along(fragments["half"][near]) - _JAMB
        near = near[
            (along(middles) + reach > along(points).min()) & (along(middles) - reach < along(points).max())
        ]
        owners = fragments["owner"][near]
        return np.compress(np.isin(owners, owners[np.isin(cells[near], own)]), near)
