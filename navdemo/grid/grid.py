"""The map that a game builds and edits."""

import itertools
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navdemo import _checks
from navdemo._checks import Cell, Point
from navdemo._kernel import Bools, Floats, Ints, Longs
from navdemo.grid.geometry import Geometry
from navdemo.grid.moves import DIAGONAL_RULES, HEXAGONS, MoveTable
from navdemo.grid.profile import DEFAULT_PROFILE, Profile
from navdemo.grid.sight import Ground, is_in_sight
from navdemo.grid.switches import Link, Obstacle

Cells: TypeAlias = Cell | Iterable[Cell] | NDArray[np.integer[Any]]

MAX_CELLS = 8192 * 8192  # Nodes must fit 32 bits, border included.
MAX_ASPECT = 100  # Agents stride by a tile's short side.


class Grid:
    """A map of free and blocked cells, each with a cost.

    `blocked` is any 2D array-like, indexed [y, x], 0 free and non-zero blocked; it is copied. `diagonals`
    says which cells beside a diagonal step must be free: "both_free", "one_free", "always" or "never".

    >>> grid = Grid([[0, 1, 0], [0, 0, 0]], tile_size=16)
    >>> grid.cell_at((20, 5)), grid.center_of((2, 1))
    ((1, 0), (40.0, 24.0))
    >>> grid.line_of_sight((8, 8), (40, 8))
    False
    """

    def __init__(
        self,
        blocked: ArrayLike,
        *,
        costs: ArrayLike | None = None,
        tile_size: float | tuple[float, float] = 1.0,
        origin: Point = (0, 0),
        diagonals: str = "both_free",
    ) -> None:
        self._walls = _checked_walls(blocked)
        self._costs = _checked_costs(costs, self._walls.shape)
        if not isinstance(diagonals, str) or diagonals not in DIAGONAL_RULES:
            raise ValueError(f"diagonals must be one of {', '.join(DIAGONAL_RULES)}, not {diagonals!r}")
        self._rule = DIAGONAL_RULES[diagonals]
        sides = _checks.point(tile_size, "tile_size") if np.ndim(tile_size) else (tile_size, tile_size)
        wide, high = (_checks.positive(side, "tile_size") for side in sides)
        if max(wide, high) > MAX_ASPECT * min(wide, high):
            raise ValueError(f"tile_size's sides must be within {MAX_ASPECT} times each other, not {sides}")
        origin = _checks.point(origin, "origin")
        self._geometry = Geometry(self.width, self.height, origin, (wide, 0), (0, high), (wide, high))
        self._blocked = self._walls.copy()
        self._obstacle_count = np.zeros(self._walls.shape, np.int32)
        self._terrain = np.zeros(self._walls.shape, np.int32)
        self._terrain_ids: dict[str | None, int] = {None: 0}
        self._links: dict[Link, tuple[int, int, float, bool]] = {}
        self._tables: weakref.WeakValueDictionary[tuple[Profile, bool], MoveTable]
        self._tables = weakref.WeakValueDictionary()
        self._sight: tuple[MoveTable, Ground] | None = None

    @classmethod
    def _shaped(
        cls, geometry: Geometry, blocked: ArrayLike, costs: ArrayLike | None, diagonals: str
    ) -> "Grid":
        """A grid whose cells lie as `geometry` says."""
        grid = cls(blocked, costs=costs, diagonals=diagonals)
        grid._geometry = geometry
        if geometry.plane.hexagonal:
            grid._rule = HEXAGONS
        return grid

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self._walls.shape[1])

    @property
    def height(self) -> int:
        """The number of rows."""
        return int(self._walls.shape[0])

    @property
    def blocked(self) -> Bools:
        """A live, read-only [y, x] view of what is blocked, enabled obstacles included."""
        return read_only(self._blocked)

    @property
    def costs(self) -> Floats:
        """A live, read-only [y, x] view of the costs."""
        return read_only(self._costs)

    def cell_at(self, point: Point) -> Cell:
        """The cell under a world point. For a point off the map, the cell is off the map too."""
        return self._geometry.cell_at(_checks.point(point, "point"))

    def center_of(self, cell: Cell) -> Point:
        """The world point in the middle of a cell."""
        u, v = self._geometry.lattice_of(*_checks.cell(cell, "cell"))
        u, v = _checks.point((u, v), "cell")
        return self._geometry.world_of(u + 0.5, v + 0.5)

    def line_of_sight(self, from_point: Point, to_point: Point) -> bool:
        """Whether the straight line between two world points stays on the map and touches no blocked cell."""
        start, end = _checks.point(from_point, "from_point"), _checks.point(to_point, "to_point")
        if self._sight is None:
            table = self._table(DEFAULT_PROFILE)
            self._sight = table, Ground(self._geometry.plane, self._geometry.corners().ravel(), table.floor)
        ends = self._geometry.cell_at(start), self._geometry.cell_at(end)
        if not all(self._geometry.contains(cell) and not self._blocked[cell[::-1]] for cell in ends):
            return False
        return is_in_sight(self._sight[1], *start, *end)

    def block(self, cells: Cells) -> None:
        """Make one cell or many into walls."""
        self._write(self._walls, cells, True)

    def unblock(self, cells: Cells) -> None:
        """Clear the walls from one cell or many. Obstacles stay."""
        self._write(self._walls, cells, False)

    def set_cost(self, cells: Cells, cost: float) -> None:
        """Set the cost, finite and above 0, of one cell or many."""
        self._write(self._costs, cells, _checks.positive(cost, "cost"))

    def set_terrain(self, cells: Cells, name: str | None) -> None:
        """Name the terrain of one cell or many, for a `Profile` to price. None clears it."""
        if name is not None and not isinstance(name, str):
            raise TypeError(f"name must be a string or None, not {name!r}")
        self._write(self._terrain, cells, self._terrain_ids.setdefault(name, len(self._terrain_ids)))

    def add_obstacle(self, cells: Cells) -> Obstacle:
        """Block cells with something that can be switched off or removed. Overlaps are counted."""
        where = self._distinct(cells)

        def switch(enabled: bool) -> None:
            self._obstacle_count.ravel()[where] += 1 if enabled else -1
            self._refresh(where)

        switch(True)
        return Obstacle(switch)

    def add_link(self, from_cell: Cell, to_cell: Cell, *, cost: float, both_ways: bool = True) -> Link:
        """Join two cells by a jump whose whole cost is `cost`."""
        ends = [_checks.cell(from_cell, "from_cell"), _checks.cell(to_cell, "to_cell")]
        cost = _checks.positive(cost, "cost")
        if len(self._distinct(ends)) == 1:
            raise ValueError(f"a link needs two different cells, not {ends[0]} twice")

        def forget() -> None:
            del self._links[link]
            self._refresh_links()

        link = Link(lambda enabled: self._refresh_links(), forget)
        source, target = map(self._geometry.node_of, ends)
        self._links[link] = source, target, cost, bool(both_ways)
        self._refresh_links()
        return link

    def _table(self, profile: Profile, *, relaxed: bool = False) -> MoveTable:
        """The move table of `profile`, kept up to date for as long as someone holds it.

        A `relaxed` table has obstacles lifted and every link on and two-way, so no switch ever changes it.
        """
        table = self._tables.get((profile, relaxed))
        if table is None:
            if profile.size > 1 and self._rule == HEXAGONS:
                raise ValueError(f"agents on hexagons must be one cell wide, not size {profile.size}")
            floor = self._floor(profile, relaxed, slice(None)).reshape(self._walls.shape)
            table = MoveTable(
                self._geometry, self._geometry.as_lattice(floor, np.inf), profile.size, self._rule
            )
            table.set_links(self._link_steps(relaxed))
            self._tables[profile, relaxed] = table
        return table

    def _floor(self, profile: Profile, relaxed: bool, where: Longs | slice) -> Floats:
        free_cost = self._costs.ravel()[where] if profile.elsewhere is None else profile.elsewhere
        floor = np.where(self._walls.ravel()[where], np.inf, free_cost)
        for name, cost in profile.terrain.items():
            floor[self._terrain.ravel()[where] == self._terrain_ids.get(name, -1)] = cost
        if not relaxed:
            floor[self._obstacle_count.ravel()[where] > 0] = np.inf
        return floor

    def _link_steps(self, relaxed: bool) -> list[tuple[int, int, float]]:
        links = [ends for link, ends in self._links.items() if relaxed or link.enabled]
        forward = ((source, target, cost) for source, target, cost, _ in links)
        back = ((target, source, cost) for source, target, cost, both_ways in links if relaxed or both_ways)
        return list(itertools.chain(forward, back))

    def _distinct(self, cells: Cells) -> Longs:
        """Checked cells as indices into the flattened [y, x] arrays."""
        x, y = _checks.cells(cells, "cells").T
        outside = (x < 0) | (x >= self.width) | (y < 0) | (y >= self.height)
        if outside.any():
            first = outside.argmax()
            raise ValueError(f"cell ({x[first]}, {y[first]}) is off the {self.width} x {self.height} map")
        return np.unique(y * self.width + x)

    def _write(self, layer: NDArray[Any], cells: Cells, value: float) -> None:
        where = self._distinct(cells)
        layer.ravel()[where] = value
        self._refresh(where)

    def _refresh(self, where: Longs) -> None:
        self._blocked.ravel()[where] = self._walls.ravel()[where] | (self._obstacle_count.ravel()[where] > 0)
        if self._tables:
            y, x = np.divmod(where, self.width)
            u, v = self._geometry.lattice_of(x, y)
            nodes = (v * self._geometry.plane.stride + u).astype(np.int32)
            for (profile, relaxed), table in list(self._tables.items()):
                table.set_floor(nodes, self._floor(profile, relaxed, where))

    def _refresh_links(self) -> None:
        for (_, relaxed), table in list(self._tables.items()):
            table.set_links(self._link_steps(relaxed))


def shaped_grid(
    geometry: Geometry,
    blocked: ArrayLike,
    costs: ArrayLike | None,
    diagonals: str,
    terrain: tuple[Sequence[str], Ints] | None = None,
) -> Grid:
    """A grid whose cells lie as `geometry` says. `terrain` is as `terrain_of` returns it."""
    grid = Grid._shaped(geometry, blocked, costs, diagonals)
    if terrain is not None:
        names, grid._terrain[:] = terrain
        grid._terrain_ids.update((name, number) for number, name in enumerate(names, start=1))
    return grid


def geometry_of(grid: Grid) -> Geometry:
    """Where the cells of `grid` lie."""
    return grid._geometry


def move_table_of(grid: Grid, profile: Profile = DEFAULT_PROFILE, *, relaxed: bool = False) -> MoveTable:
    """The move table of `profile`, kept up to date for as long as someone holds it.

    A `relaxed` table has obstacles lifted and every link on and two-way, so no switch ever changes it.
    """
    return grid._table(profile, relaxed=relaxed)


def walls_of(grid: Grid) -> Bools:
    """A live, read-only [y, x] view of what is blocked, obstacles apart."""
    return read_only(grid._walls)


def terrain_of(grid: Grid) -> tuple[list[str], Ints]:
    """The terrains' names, and a live, read-only [y, x] view of each cell's: from 1, or 0 for none."""
    return [name for name in grid._terrain_ids if name is not None], read_only(grid._terrain)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view of `array` that refuses writes."""
    view = array.view()
    view.flags.writeable = False
    return view


def _numeric_map(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    if array.ndim != 2 or not 0 < array.size <= MAX_CELLS:
        raise ValueError(f"{name} must be a 2D array of 1 to {MAX_CELLS} cells, not shape {array.shape}")
    return array


def _checked_walls(blocked: ArrayLike) -> Bools:
    array = _numeric_map(blocked, "blocked")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ValueError("blocked must not hold NaN")
    return np.ascontiguousarray(array != 0)


def _checked_costs(costs: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    if costs is None:
        return np.ones(shape)
    array = np.array(_numeric_map(costs, "costs"), np.float64, order="C")
    if array.shape != shape:
        raise ValueError(f"costs must have the shape of blocked, {shape}, not {array.shape}")
    for extreme in array.min(), array.max():
        _checks.positive(float(extreme), "costs")
    return array
