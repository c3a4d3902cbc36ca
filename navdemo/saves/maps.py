"""A grid in the durable part. A cell is stored as `y * width + x`."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from navdemo._archive import FLAG, SaveError, below
from navdemo._kernel import Longs
from navdemo.grid import Grid, Link, Obstacle, Zone
from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.grid.grid import MAX_CELLS, handles_of, layers_of, shaped_grid, sides_of, terrain_of
from navdemo.grid.moves import COSTS, DIAGONAL_RULES
from navdemo.grid.opacity import SETTINGS
from navdemo.grid.switch_data import LinkData, ObstacleData, SwitchData, ZoneData
from navdemo.grid.switches import data_of
from navdemo.saves import schema
from navdemo.saves.schema import array_of, require
from navdemo.saves.shapes import entries_for_outlines, entry_for_shapes, is_moved_copy, obstacle_in, shapes_in

_HANDLES: dict[type, Any] = {ObstacleData: Obstacle, LinkData: Link, ZoneData: Zone}
_MOST_STRETCH = 1e4  # Between any two lengths of a cell, in the world or on the ground.


def map_of(grid: Grid, removed: Iterable[Link | Zone]) -> schema.Map:
    layers = layers_of(grid)
    names, terrain = terrain_of(grid)
    geometry = layers.geometry
    nodes, steps = layers.barred_sides()
    switches: dict[type, list[Any]] = {kind: [] for kind in _HANDLES}
    for data in map(data_of, (*grid.obstacles, *grid.links, *grid.zones, *removed)):
        state = "enabled" if data.enabled else "disabled" if layers.find_switch(data.id) else "removed"
        switches[type(data)].append(_entry_for(data, state, geometry))
    edges = np.stack(
        [geometry.indices_of(nodes), geometry.indices_of(nodes + geometry.step_offsets()[steps])], axis=-1
    )
    return schema.Map(
        grid.width,
        grid.height,
        _lattice_of(geometry),
        _diagonals_of(grid),
        layers.walls.tobytes(),
        layers.costs.tobytes(),
        layers.opacity().settings.tobytes(),
        terrain.tobytes(),
        names,
        edges.astype("<i4").tobytes(),
        entry_for_shapes(layers),
        switches[ObstacleData],
        switches[LinkData],
        switches[ZoneData],
        layers.last_id,
    )


class SavedMap:
    """A map that has been read and checked."""

    def __init__(self, saved: schema.Map) -> None:
        self._saved = saved
        shape = (saved.height, saved.width)
        count = saved.width * saved.height
        self.geometry = geometry = _geometry_for(saved)
        self.last_id = saved.last_id
        self._walls = array_of(saved.walls, "?", FLAG, "walls", count).reshape(shape)
        self._costs = array_of(saved.costs, "<f8", COSTS, "costs", count).reshape(shape)
        self._opacity = array_of(saved.opacity, "u1", SETTINGS, "opacity", count)
        names = saved.terrain_names
        require(len(set(names)) == len(names), "two terrains of one name")
        self._terrain = array_of(saved.terrain, "<i4", below(len(names) + 1), "terrain", count).reshape(shape)
        ends = geometry.nodes_at(array_of(saved.edges, "<i4", below(count), "edges"))
        require(len(ends) % 2 == 0, "an edge with one end")
        sides = np.array(sides_of(geometry), np.int32)
        is_side = (ends[1::2] - ends[::2])[:, None] == geometry.step_offsets()[sides]
        require(is_side.any(axis=1).all(), "an edge between cells that share no side")
        self._edges = ends[::2].copy(), sides[is_side.argmax(axis=1)]
        self._shapes = saved.shapes and shapes_in(saved.shapes, geometry, self._walls)
        entries = sorted([*saved.obstacles, *saved.links, *saved.zones], key=lambda entry: entry.id)
        self.switches = {entry.id: (self._data_for(entry), entry.state) for entry in entries}
        require(len(self.switches) == len(entries), "two switches of one id")
        require(max(self.switches, default=0) <= saved.last_id, "a switch from the future")

    def new_grid(self) -> Grid:
        """It is blank until `write_to`."""
        return shaped_grid(self.geometry, np.zeros_like(self._walls), None, self._saved.diagonals)

    def check_fit(self, grid: Grid) -> None:
        saved = self._saved
        geometry = layers_of(grid).geometry
        if (grid.width, grid.height) != (saved.width, saved.height):
            raise SaveError(
                f"the save is of a {saved.width} x {saved.height} map, not {grid.width} x {grid.height}"
            )
        if _lattice_of(geometry) != saved.lattice:
            raise SaveError(
                "the save's map has another tile size, origin, orientation or y_up: "
                f"its cells lie as {saved.lattice}, not as {_lattice_of(geometry)}"
            )
        if _diagonals_of(grid) != saved.diagonals:
            raise SaveError(f"the save's diagonals are {saved.diagonals!r}, not {_diagonals_of(grid)!r}")

    def write_to(self, grid: Grid) -> dict[int, Any]:
        """Returns the handles by id. One that the grid has had for the same thing serves again."""
        layers = layers_of(grid)
        handles = handles_of(grid)
        known = sorted({*layers.handles, *handles.values()}, key=lambda handle: data_of(handle).id)
        layers.clear()
        handles.clear()
        layers.write_all(self._walls, self._costs, self._opacity, self._terrain, self._saved.terrain_names)
        layers.write_edges(*self._edges, True)
        if self._shapes:
            layers.write_shapes(*self._shapes)
        for handle in known:
            data = data_of(handle)
            data.id = -abs(data.id)  # Its id may now be another's, and its own again in another save.
            if -data.id in self.switches and _is_same(data, self.switches[-data.id][0]):
                handles[-data.id] = handle
        for switch_id, (saved, state) in self.switches.items():
            if switch_id not in handles:
                handles[switch_id] = _HANDLES[type(saved)](layers, dataclasses.replace(saved))
            layers.last_id = switch_id - 1
            vars(data := data_of(handles[switch_id])).update(vars(saved))
            layers.add_switch(data)
            layers.set_enabled(data, state == "enabled")
            if state == "removed":
                layers.remove_switch(switch_id)
        layers.last_id = self._saved.last_id
        return dict(handles)

    def _data_for(self, entry: Any) -> SwitchData:
        count = self._walls.size
        if isinstance(entry, schema.Link):
            require(count > entry.from_cell != entry.to_cell < count, "a link that does not join two cells")
            source, target = self.geometry.nodes_at(np.array([entry.from_cell, entry.to_cell])).tolist()
            return LinkData(
                source, target, entry.cost, entry.both_ways, entry.duration, entry.capacity, entry.key
            )
        cells: Longs = array_of(entry.cells, "<i4", below(count), "cells").astype(np.int64)
        require((np.diff(cells) > 0).all(), "cells out of order")
        if isinstance(entry, schema.Zone):
            return ZoneData(cells)
        require(self._shapes or not entry.outlines, "a shape on a map that has none")
        return obstacle_in(entry, self.geometry, cells)


def _entry_for(data: SwitchData, state: Any, geometry: Geometry) -> schema.Switch:
    if isinstance(data, LinkData):
        source, target = geometry.indices_of(np.array([data.source, data.target], np.int32)).tolist()
        return schema.Link(
            data.id, state, source, target, data.cost, data.both_ways, data.duration, data.capacity, data.key
        )
    cells = data.cells.astype("<i4").tobytes()
    return (
        schema.Zone(data.id, state, cells)
        if isinstance(data, ZoneData)
        else schema.Obstacle(
            data.id, state, cells, data.key, data.opaque, entries_for_outlines(data), data.is_shape
        )
    )


def _is_same(data: SwitchData, other: SwitchData) -> bool:
    """A shape is the same wherever it has been moved to."""
    if isinstance(data, ObstacleData) and isinstance(other, ObstacleData):
        traits = [(each.key, each.opaque, each.is_shape) for each in (data, other)]
        return traits[0] == traits[1] and (
            is_moved_copy(data.outlines[0], other.outlines[0])
            if data.is_shape
            else np.array_equal(data.cells, other.cells)
        )
    names = vars(data).keys() - {"id", "enabled"}
    return type(data) is type(other) and all(
        np.array_equal(vars(data)[name], vars(other)[name]) for name in names
    )


def _diagonals_of(grid: Grid) -> Any:
    """Hexagons have none."""
    return next((name for name, rule in DIAGONAL_RULES.items() if rule == layers_of(grid).rule), "never")


def _lattice_of(geometry: Geometry) -> schema.Lattice | schema.StaggeredLattice:
    arguments: Any = (tuple(map(float, each)) if np.ndim(each) else each for each in geometry.arguments)
    return (schema.StaggeredLattice if isinstance(geometry, StaggeredGeometry) else schema.Lattice)(
        *arguments
    )


def _geometry_for(saved: schema.Map) -> Geometry:
    lattice = saved.lattice
    size = (saved.width, saved.height)
    schema.require_at_most(saved.width * saved.height, MAX_CELLS, "cells")
    if isinstance(lattice, schema.Lattice):
        geometry = Geometry(*size, lattice.origin, lattice.u_step, lattice.v_step, lattice.ground_size)
    else:
        require(min(map(abs, lattice.pitch)) >= COSTS.least, "cells of no size")
        kind: Any = {name: getattr(lattice, name) for name in ("axis", "first_shifted", "hexagonal")}
        geometry = StaggeredGeometry(*size, lattice.first_centre, lattice.pitch, **kind)
    schema.require_at_most(geometry.node_count, schema.MOST_NODES, "nodes")
    plane = geometry.plane
    side = math.sqrt(abs(plane.u_x * plane.v_y - plane.u_y * plane.v_x))
    longest = max(map(abs, (plane.u_x, plane.u_y, plane.v_x, plane.v_y)))
    lengths = 1, plane.cell_width, plane.cell_height, side / geometry.tile, longest / geometry.tile
    require(max(lengths) <= _MOST_STRETCH * min(lengths), "cells that are stretched out of shape")
    return geometry
