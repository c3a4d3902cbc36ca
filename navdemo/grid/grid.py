"""The map that a game builds and edits."""

import copy
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navdemo import _checks
from navdemo._checks import Cell, Point
from navdemo._kernel import Bools, Floats, Ints, Longs
from navdemo._names import normalized
from navdemo.grid.arrays import checked_costs, checked_walls, read_only
from navdemo.grid.edges import sides_of
from navdemo.grid.fitting.hulls import box_body, checked_box, hull_of
from navdemo.grid.geometry import Geometry
from navdemo.grid.hits import Hit, first_wall
from navdemo.grid.layers import Layers
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import DIAGONAL_RULES
from navdemo.grid.opacity import AS_WALL, CLEAR, OPAQUE
from navdemo.grid.plane import STEP_U, STEP_V
from navdemo.grid.profile import DEFAULT_PROFILE, MAX_SIZE, Profile, checked_key, checked_profile
from navdemo.grid.realms import Area
from navdemo.grid.shapes.outlines import MOST_VERTICES, Outline, outline_on
from navdemo.grid.shapes.rounding import filling
from navdemo.grid.switch_data import LinkData, ObstacleData, SwitchData, ZoneData
from navdemo.grid.switches import Link, Obstacle, Zone
from navdemo.grid.walls.convex import Hull
from navdemo.grid.walls.ground import Ground, has_shapes
from navdemo.grid.walls.rays import Solids
from navdemo.grid.walls.room import has_room, nearest_room, window_along
from navdemo.grid.walls.shadows import mark_view, new_beams
from navdemo.grid.walls.sight import is_in_sight

Cells: TypeAlias = Cell | Iterable[Cell] | NDArray[np.integer[Any]]
_Handle = TypeVar("_Handle", Obstacle, Link, Zone)
_Data = TypeVar("_Data", bound=SwitchData)

MAX_ASPECT = 100  # Agents stride by a tile's short side.


class Grid:
    """A map of free and blocked cells, each with a cost.

    `blocked` is any 2D array-like, indexed [y, x], 0 free and non-zero blocked; it is copied. `diagonals`
    says which cells beside a diagonal step must be free: "both_free", "one_free", "always" or "never".
    A copy or a pickle is an independent map.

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
        walls = checked_walls(blocked)
        costs = np.ones(walls.shape) if costs is None else checked_costs(costs, walls.shape)
        rule = checked_rule(diagonals)
        sides = (
            _checks.point(tile_size, "tile_size") if _checks.is_many(tile_size) else (tile_size, tile_size)
        )
        wide, high = (_checks.positive(side, "tile_size") for side in sides)
        if max(wide, high) > MAX_ASPECT * min(wide, high):
            raise ValueError(f"tile_size's sides must be within {MAX_ASPECT} times each other, not {sides}")
        origin = _checks.point(origin, "origin")
        height, width = walls.shape
        geometry = Geometry(width, height, origin, (wide, 0), (0, high), (wide, high))
        self._take(Layers(geometry, walls, costs, rule))

    def _take(self, layers: Layers) -> None:
        self._layers = layers
        self._default_table: MoveTable | None = None
        self._handles: dict[int, Any] = {}  # By id. Those of removed things are swept out now and then.

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._layers.geometry.width

    @property
    def height(self) -> int:
        """The number of rows."""
        return self._layers.geometry.height

    @property
    def tile_size(self) -> tuple[float, float]:
        """The width and the height of a cell's outline, in world units."""
        width, height = np.ptp(self._layers.geometry.outline(), axis=0).tolist()
        return width, height

    @property
    def blocked(self) -> Bools:
        """A live, read-only [y, x] view of what is blocked, enabled obstacles included."""
        return read_only(self._layers.blocked)

    @property
    def opaque(self) -> Bools:
        """A live, read-only [y, x] view of what blocks sight. By default that is what is blocked."""
        return read_only(self._layers.opacity().opaque)

    @property
    def costs(self) -> Floats:
        """A live, read-only [y, x] view of the costs."""
        return read_only(self._layers.costs)

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        """Those on the map, enabled or not, oldest first."""
        return tuple(map(self._handles.__getitem__, self._layers.obstacles))

    @property
    def links(self) -> tuple[Link, ...]:
        """Those on the map, enabled or not, oldest first."""
        return tuple(map(self._handles.__getitem__, self._layers.links))

    @property
    def zones(self) -> tuple[Zone, ...]:
        """Those on the map, enabled or not, oldest first."""
        return tuple(map(self._handles.__getitem__, self._layers.zones))

    def cell_at(self, point: Point) -> Cell:
        """The cell under a world point. For a point off the map, the cell is off the map too."""
        return self._layers.geometry.cell_at(_checks.point(point, "point"))

    def center_of(self, cell: Cell) -> Point:
        """The world point in the middle of a cell."""
        u, v = self._layers.geometry.lattice_of(*_checks.cell(cell, "cell"))
        u, v = _checks.point((u, v), "cell")
        return self._layers.geometry.world_of(u + 0.5, v + 0.5)

    def terrain_at(self, cell: Cell) -> str | None:
        """The name of a cell's terrain. None if it has none, or is off the map."""
        x, y = cell = _checks.cell(cell, "cell")
        layers = self._layers
        number = layers.terrain.item(y, x) if layers.geometry.contains(cell) else 0
        return next(itertools.islice(layers.terrain_ids, number, None))

    def line_of_sight(self, from_point: Point, to_point: Point) -> bool:
        """Whether the straight line between two world points stays on the map and meets nothing opaque.

        Opaque cells and thin walls hide what is behind them. Ledges do not.
        """
        start = _checks.point(from_point, "from_point")
        return is_in_sight(self._layers.sight(), start, _checks.point(to_point, "to_point"))

    def raycast(self, from_point: Point, to_point: Point, *, profile: Profile | None = None) -> Hit | None:
        """The first thing on a line that stops sight or, with a `profile`, that stops it from walking.

        >>> Grid([[0, 0, 1]], tile_size=16).raycast((8, 8), (72, 8))
        Hit(point=(32.0, 8.0), normal=(-1.0, 0.0), distance=24.0, cell=(2, 0), entity=None)
        """
        start = _checks.point(from_point, "from_point")
        end = _checks.point(to_point, "to_point")
        layers = self._layers
        if profile is None:
            return first_wall(layers.sight(), layers.geometry, start, end)
        ground = self._ground_for(profile) or window_along(layers, profile, start, end)
        return first_wall(Solids(ground), layers.geometry, start, end)

    def field_of_view(self, point: Point, distance: float) -> Bools:
        """By [y, x]: the cells whose centres are that near and in sight, and opaque ones beside them."""
        point = _checks.point(point, "point")
        geometry = self._layers.geometry
        radius = _checks.distance(distance, "distance") / geometry.tile
        is_seen = np.zeros(geometry.node_count, bool)
        mark_view(self._layers.sight(), new_beams(), point, radius, is_seen)
        return geometry.as_map(is_seen)

    def is_free(
        self, point: Point, *, radius: float = 0, box: Point | None = None, profile: Profile | None = None
    ) -> bool:
        """Whether `profile` can stand at a world point, with no wall within `radius`. Agents do not count.

        With a `box`, it is that width and height about the point that must be clear, and not a disc.
        """
        point = _checks.point(point, "point")
        return has_room(self._layers, self._ground_for(profile), profile, point, self._body_for(radius, box))

    def nearest_free(
        self, point: Point, *, radius: float = 0, box: Point | None = None, profile: Profile | None = None
    ) -> Point | None:
        """The point nearest to `point` at which `is_free` holds, which may lie beyond a wall, or None.

        >>> x, y = Grid([[1, 0]], tile_size=16).nearest_free((10, 8), radius=4)
        >>> round(x, 6), y
        (20.0, 8.0)
        """
        point = _checks.point(point, "point")
        return nearest_room(
            self._layers, self._ground_for(profile), profile, point, self._body_for(radius, box)
        )

    def block(self, cells: Cells) -> None:
        """Make one cell or many into walls, which fill them."""
        self._layers.write_walls(self._distinct(cells), True)

    def unblock(self, cells: Cells) -> None:
        """Clear the walls from one cell or many, with the level's shapes in them. Obstacles stay."""
        self._layers.write_walls(self._distinct(cells), False)

    def block_edge(self, from_cell: Cell, to_cell: Cell, *, both_ways: bool = True) -> None:
        """Put a thin wall between two cells that share a side.

        Without `both_ways` it is a ledge, which stops only movement from `from_cell` to `to_cell`.
        """
        self._layers.write_edges(*self._sides(from_cell, to_cell, both_ways), True)

    def unblock_edge(self, from_cell: Cell, to_cell: Cell, *, both_ways: bool = True) -> None:
        """Undo `block_edge`. Without `both_ways` it opens only the way from `from_cell` to `to_cell`."""
        self._layers.write_edges(*self._sides(from_cell, to_cell, both_ways), False)

    def set_cost(self, cells: Cells, cost: float) -> None:
        """Set the cost, finite and above 0, of one cell or many."""
        self._layers.write_cost(self._distinct(cells), _checks.positive(cost, "cost"))

    def set_costs(self, costs: ArrayLike) -> None:
        """Set the cost of every cell, from a [y, x] array such as a map of danger."""
        self._layers.write_costs(checked_costs(costs, self._layers.costs.shape))

    def set_terrain(self, cells: Cells, name: str | None) -> None:
        """Name the terrain of one cell or many, for a `Profile` to price. None clears it."""
        name = None if name is None else normalized(_checks.text(name, "name"))
        self._layers.write_terrain(self._distinct(cells), name)

    def set_opaque(self, cells: Cells, opaque: bool | None) -> None:
        """Say whether cells block sight, as a bush does and water does not. None goes by their walls."""
        setting = AS_WALL if opaque is None else OPAQUE if _checks.flag(opaque, "opaque") else CLEAR
        self._layers.write_opacity(self._distinct(cells), setting)

    def add_obstacle(
        self, cells: Cells, *, key: str | None = None, opaque: bool = True, name: str | None = None
    ) -> Obstacle:
        """Block cells with something that can be switched off or removed. Overlaps are counted.

        With a `key`, it is open to the profiles that hold it. One that is not `opaque` is a portcullis.
        A `name` is for the game to know it by after a restore.
        """
        key = None if key is None else checked_key(key)
        return add_door(self, cells, (), key, _checks.flag(opaque, "opaque"), name)

    def add_shape(
        self,
        outline: Iterable[Point],
        *,
        key: str | None = None,
        opaque: bool = True,
        name: str | None = None,
    ) -> Obstacle:
        """Like `add_obstacle`, for a polygon in world units. Two points make a fence of no thickness.

        >>> grid = Grid([[0, 0]], tile_size=16)
        >>> post = grid.add_shape([(14, 6), (18, 6), (18, 10), (14, 10)])
        >>> grid.raycast((2, 8), (30, 8)).point, grid.is_free((16, 3), radius=3)
        ((14.0, 8.0), True)
        """
        geometry = self._layers.geometry
        points = _checks.points(outline, "outline")
        if len(np.unique(points[: MOST_VERTICES + 1], axis=0)) < 2:
            raise ValueError(f"outline must hold two different points or more, not {points.tolist()}")
        key = None if key is None else checked_key(key)
        outlines = (outline_on(geometry, points, is_closed=True),)
        placement = self._layers.checked_placement(outlines, self._layers.last_id + 1)
        data = ObstacleData(placement, key, _checks.flag(opaque, "opaque"), outlines, True)
        return self._add(Obstacle, data, name)

    def add_link(
        self,
        from_cell: Cell,
        to_cell: Cell,
        *,
        cost: float,
        both_ways: bool = True,
        duration: float = 0,
        capacity: int | None = None,
        key: str | None = None,
        name: str | None = None,
    ) -> Link:
        """Join two cells by a jump whose whole cost is `cost`. With a `key`, only its holders take it.

        An agent takes `duration` seconds to cross, which does not add to the cost, and at most `capacity`
        cross at once.
        """
        ends = [_checks.cell(from_cell, "from_cell"), _checks.cell(to_cell, "to_cell")]
        cost = _checks.positive(cost, "cost")
        source, target = self._nodes_of(ends)
        if source == target:
            raise ValueError(f"a link needs two different cells, not {ends[0]} twice")
        data = LinkData(
            (source,),
            target,
            cost,
            bool(both_ways),
            _checks.number(duration, "duration", least=0),
            None if capacity is None else _checks.integer(capacity, "capacity", least=1),
            None if key is None else checked_key(key),
        )
        return self._add(Link, data, name)

    def add_zone(self, cells: Cells, *, opaque: bool = False, name: str | None = None) -> Zone:
        """Mark cells whose visitors are reported. Zones may overlap. One that is `opaque` is smoke."""
        return self._add(Zone, ZoneData(self._distinct(cells), _checks.flag(opaque, "opaque")), name)

    def _add(self, kind: Callable[[Layers, _Data], _Handle], data: _Data, name: str | None) -> _Handle:
        data.name = None if name is None else _checks.text(name, "name")
        layers = self._layers
        if len(self._handles) > 2 * (len(layers.obstacles) + len(layers.links) + len(layers.zones)):
            self._handles = {each: kept for each, kept in self._handles.items() if layers.find_switch(each)}
        layers.add_switch(data)
        self._handles[data.id] = handle = kind(layers, data)
        return handle

    def _ground_for(self, profile: Profile | None) -> Ground | None:
        """It builds no table that a budget may be paying for."""
        layers = self._layers
        if profile is not None:
            return layers.tables.built_ground(layers.among_shapes(checked_profile(profile)))
        table = self._default_table
        if table is None or (layers.shapes and not has_shapes(table.ground)):
            exact = layers.among_shapes(DEFAULT_PROFILE)
            table = layers.tables.own(exact) if layers.shapes else layers.tables.hold(DEFAULT_PROFILE, False)
            table.build()
            self._default_table = table
        return table.ground

    def _body_for(self, radius: float, box: Point | None) -> Hull | float:
        """That of a box, or a radius in tiles."""
        geometry = self._layers.geometry
        tiles = _checks.number(radius, "radius", least=0) / geometry.tile
        if tiles > MAX_SIZE / 2:
            raise ValueError(f"radius must be at most {MAX_SIZE // 2} tiles, not {radius}")
        return tiles if box is None else hull_of(geometry, box_body(geometry, checked_box(box)))

    def _sides(self, from_cell: Cell, to_cell: Cell, both_ways: bool) -> tuple[Ints, Ints]:
        """The nodes and steps that lead across the side between two checked cells."""
        ends = [_checks.cell(from_cell, "from_cell"), _checks.cell(to_cell, "to_cell")]
        count = 1 + _checks.flag(both_ways, "both_ways")
        geometry = self._layers.geometry
        nodes = self._nodes_of(ends)
        (u, v), (to_u, to_v) = (geometry.lattice_of(*end) for end in ends)
        for step in sides_of(geometry):
            if (u + STEP_U[step], v + STEP_V[step]) == (to_u, to_v):
                return np.array(nodes[:count], np.int32), np.array([step, step ^ 2][:count], np.int32)
        raise ValueError(f"an edge lies between two cells that share a side, not {ends[0]} and {ends[1]}")

    def _nodes_of(self, cells: list[Cell]) -> list[int]:
        for cell in cells:
            if not len(self._distinct(cell)):
                raise ValueError(f"cell {cell} lies between the maps of a world")
        return list(map(self._layers.geometry.node_of, cells))

    def _distinct(self, cells: Cells) -> Longs:
        """Checked cells as indices into the flattened [y, x] arrays."""
        return self._layers.indices_of(_checks.cells(cells, "cells"))


def shaped_grid(
    geometry: Geometry,
    blocked: ArrayLike,
    costs: ArrayLike | None,
    diagonals: str,
    terrain: tuple[Sequence[str], Ints] | None = None,
    areas: tuple[Area, ...] = (),
) -> Grid:
    """A grid whose cells lie as `geometry` says. `terrain` is as `terrain_of` returns it."""
    walls = checked_walls(blocked)
    costs = np.ones(walls.shape) if costs is None else checked_costs(costs, walls.shape)
    layers = Layers(geometry, walls, costs, checked_rule(diagonals), areas)
    if terrain is not None:
        names, layers.terrain[:] = terrain
        layers.terrain_ids.update((name, number) for number, name in enumerate(names, start=1))
    return grid_on(layers)


def grid_on(layers: Layers) -> Grid:
    grid = Grid.__new__(Grid)
    grid._take(layers)
    return grid


def add_door(
    grid: Grid, cells: Cells, outlines: tuple[Outline, ...], key: str | None, opaque: bool, name: str | None
) -> Obstacle:
    """An obstacle that fills some cells. Its shapes close what true walls leave beside those."""
    data = ObstacleData(
        filling(grid._layers.geometry, grid._distinct(cells), outlines), key, opaque, outlines
    )
    return grid._add(Obstacle, data, name)


def layers_of(grid: Grid) -> Layers:
    return grid._layers


def handles_of(grid: Grid) -> dict[int, Any]:
    """By id, and live. It may hold some that are removed."""
    return grid._handles


def checked_rule(diagonals: str) -> int:
    if not isinstance(diagonals, str) or diagonals not in DIAGONAL_RULES:
        raise ValueError(f"diagonals must be one of {', '.join(DIAGONAL_RULES)}, not {diagonals!r}")
    return DIAGONAL_RULES[diagonals]
