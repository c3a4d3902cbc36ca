"""A grid in the durable part. A cell is stored as `y * width + x`."""

import dataclasses
import hashlib
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navdemo._archive import FLAG, Range, SaveError, below
from navdemo._kernel import Bytes, Longs
from navdemo.grid import Grid, Link, Zone
from navdemo.grid.arrays import MAX_CELLS
from navdemo.grid.blueprint import Blueprint, is_uniform
from navdemo.grid.edges import sides_of
from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.grid.grid import layers_of
from navdemo.grid.moves import COSTS, DIAGONAL_RULES, HEXAGONS
from navdemo.grid.opacity import SETTINGS
from navdemo.grid.realms import Area, areas_by_cell
from navdemo.grid.switch_data import LinkData, ObstacleData, SwitchData, ZoneData
from navdemo.grid.switches import data_of
from navdemo.saves import schema
from navdemo.saves.schema import array_of, require
from navdemo.saves.shapes import entries_for_outlines, entry_for_shapes, obstacle_in, shapes_in

_MOST_STRETCH = 1e4  # Between any two lengths of a cell, in the world or on the ground.


def map_of(grid: Grid, removed: Iterable[Link | Zone]) -> schema.Map:
    layers = layers_of(grid)
    blueprint = Blueprint.of(layers)
    gone = {data.id: data for data in map(data_of, removed)}
    blueprint.switches |= gone
    blueprint.removed = frozenset(gone)
    entry = _entry_for_map(blueprint)
    if level := layers.as_loaded:
        changes = _by_cell(blueprint.differences(level))
        entry.level = schema.Level(digest_of(level), changes, _entries_for_fixtures(level))
    return entry


def digest_of(level: Blueprint) -> bytes:
    """It differs for any other level, and after any update that navigation could notice."""
    if not level.digest:
        content = schema.encode([_entry_for_map(level), _entries_for_fixtures(level)])
        level.digest = hashlib.blake2b(content, digest_size=16).digest()
    return level.digest


def _entries_for_fixtures(level: Blueprint) -> list[schema.Fixture]:
    return [
        schema.Fixture(each, level.switches[each].enabled, *identity)
        for each, identity in level.identities.items()
    ]


def _by_cell(values: NDArray[Any]) -> bytes:
    return (values[:1] if is_uniform(values) else values).tobytes()


def _entry_for_map(blueprint: Blueprint) -> schema.Map:
    geometry = blueprint.geometry
    nodes, steps = blueprint.barred_sides()
    switches: dict[type, list[Any]] = {ObstacleData: [], LinkData: [], ZoneData: []}
    for data in blueprint.switches.values():
        state = "removed" if data.id in blueprint.removed else "enabled" if data.enabled else "disabled"
        switches[type(data)].append(_entry_for_switch(data, state, geometry))
    edges = np.stack(
        [geometry.indices_of(nodes), geometry.indices_of(nodes + geometry.step_offsets()[steps])], axis=-1
    )
    return schema.Map(
        geometry.width,
        geometry.height,
        _lattice_of(geometry),
        _diagonals_of(blueprint.rule),
        [schema.Area(*area) for area in blueprint.areas],
        _by_cell(blueprint.walls),
        _by_cell(blueprint.costs),
        _by_cell(blueprint.opacity),
        _by_cell(blueprint.terrain),
        blueprint.terrain_names,
        edges.astype("<i4").tobytes(),
        entry_for_shapes(blueprint),
        switches[ObstacleData],
        switches[LinkData],
        switches[ZoneData],
        blueprint.last_id,
    )


def cell_array(data: bytes, dtype: str, bounds: Range, name: str, count: int) -> NDArray[Any]:
    """A checked, read-only array by cell. One value stands for them all."""
    is_one = len(data) == np.dtype(dtype).itemsize
    return np.broadcast_to(array_of(data, dtype, bounds, name, 1 if is_one else count), count)


def blueprint_in(saved: schema.Map) -> Blueprint:
    """It is checked."""
    geometry = _geometry_for(saved)
    count = saved.width * saved.height
    walls = cell_array(saved.walls, "?", FLAG, "walls", count)
    names = saved.terrain_names
    require(len(set(names)) == len(names), "two terrains of one name")
    filled, fragments = shapes_in(saved.shapes, geometry, walls) if saved.shapes else (walls, None)
    entries = sorted([*saved.obstacles, *saved.links, *saved.zones], key=lambda entry: entry.id)
    switches = {entry.id: _switch_in(entry, saved, geometry) for entry in entries}
    require(len(switches) == len(entries), "two switches of one id")
    require(max(switches, default=0) <= saved.last_id, "a switch from the future")
    return Blueprint(
        geometry,
        HEXAGONS if geometry.plane.hexagonal else DIAGONAL_RULES[saved.diagonals],
        _areas_in(saved, geometry, walls),
        walls,
        filled,
        cell_array(saved.costs, "<f8", COSTS, "costs", count),
        cell_array(b"\0" if saved.opacity is None else saved.opacity, "u1", SETTINGS, "opacity", count),
        cell_array(saved.terrain, "<i4", below(len(names) + 1), "terrain", count),
        _edges_in(saved, geometry),
        names,
        fragments,
        switches,
        saved.last_id,
        frozenset(entry.id for entry in entries if entry.state == "removed"),
    )


def check_cells_alike(saved: Blueprint, own: Blueprint) -> None:
    """Of any size, and wherever they lie."""
    shapes = [(each.tile, each.is_staggered, each.plane[2:11]) for each in (saved.geometry, own.geometry)]
    if shapes[0] != shapes[1]:
        raise _lies_otherwise(saved, own)
    if own.rule != saved.rule:
        raise SaveError(
            f"the save's diagonals are {_diagonals_of(saved.rule)!r}, not {_diagonals_of(own.rule)!r}"
        )


def check_fit(saved: Blueprint, own: Blueprint) -> None:
    sizes = [f"{each.geometry.width} x {each.geometry.height}" for each in (saved, own)]
    if sizes[0] != sizes[1]:
        raise SaveError(f"the save is of a {sizes[0]} map, not {sizes[1]}")
    if _lattice_of(own.geometry) != _lattice_of(saved.geometry):
        raise _lies_otherwise(saved, own)
    check_cells_alike(saved, own)
    if saved.areas != own.areas and max(len(saved.areas), len(own.areas)) > 1:
        raise SaveError(
            "the save and the grid are not of one world: restore it with its level's grid, or none"
        )


def _lies_otherwise(saved: Blueprint, own: Blueprint) -> SaveError:
    return SaveError(
        "the save's map has another tile size, origin, orientation or y_up: "
        f"its cells lie as {_lattice_of(saved.geometry)}, not as {_lattice_of(own.geometry)}"
    )


def _areas_in(saved: schema.Map, geometry: Geometry, walls: NDArray[np.bool_]) -> tuple[Area, ...]:
    areas = tuple(Area(*(getattr(entry, name) for name in Area._fields)) for entry in saved.areas)
    require(len({area.name for area in areas}) == len(areas), "two maps of one name")
    for area in areas:
        require(
            area.x + area.width <= saved.width and area.y + area.height <= saved.height, "a map off the grid"
        )
    cells = sum(area.width * area.height for area in areas)
    require(cells <= len(walls) and (len(areas) != 1 or cells == len(walls)), "maps that do not fit the grid")
    if len(numbers := areas_by_cell(geometry, areas)):
        require(np.count_nonzero(numbers >= 0) == cells, "maps that overlap")
        require(walls[numbers < 0].all(), "floor between its maps")
    return areas


def _edges_in(saved: schema.Map, geometry: Geometry) -> Bytes:
    count = saved.width * saved.height
    cells = array_of(saved.edges, "<i4", below(count), "edges")
    if not len(cells):
        return np.broadcast_to(np.uint8(0), count)
    require(len(cells) % 2 == 0, "an edge with one end")
    ends = geometry.nodes_at(cells)
    sides = np.array(sides_of(geometry), np.uint8)
    is_side = (ends[1::2] - ends[::2])[:, None] == geometry.step_offsets()[sides]
    require(is_side.any(axis=1).all(), "an edge between cells that share no side")
    np.bitwise_or.at(edges := np.zeros(count, np.uint8), cells[::2], 1 << sides[is_side.argmax(axis=1)])
    return edges


def _switch_in(entry: Any, saved: schema.Map, geometry: Geometry) -> SwitchData:
    count = saved.width * saved.height
    cells: Longs = array_of(entry.cells, "<i4", below(count), "cells").astype(np.int64)
    require((np.diff(cells) > 0).all(), "cells out of order")
    if isinstance(entry, schema.Link):
        require(
            len(cells) and entry.to_cell < count and entry.to_cell not in cells,
            "a link that does not join two cells",
        )
        *sources, target = geometry.nodes_at(np.append(cells, entry.to_cell)).tolist()
        traits = entry.cost, entry.both_ways, entry.duration, entry.capacity, entry.key
        data: SwitchData = LinkData(tuple(sources), target, *traits)
    elif isinstance(entry, schema.Zone):
        data = ZoneData(cells, entry.opaque)
    else:
        require(saved.shapes or not entry.outlines, "a shape on a map that has none")
        data = obstacle_in(entry, geometry, cells)
    return dataclasses.replace(data, id=entry.id, enabled=entry.state == "enabled", name=entry.name)


def _entry_for_switch(data: SwitchData, state: Any, geometry: Geometry) -> schema.Switch:
    if isinstance(data, LinkData):
        ends = geometry.indices_of(np.array([*data.sources, data.target], np.int32)).astype("<i4")
        traits = data.cost, data.both_ways, data.duration, data.capacity, data.key
        return schema.Link(data.id, state, ends[:-1].tobytes(), ends.item(-1), *traits, name=data.name)
    cells = data.cells.astype("<i4").tobytes()
    if isinstance(data, ZoneData):
        return schema.Zone(data.id, state, cells, data.opaque, name=data.name)
    return schema.Obstacle(
        data.id,
        state,
        cells,
        data.key,
        data.opaque,
        entries_for_outlines(data),
        data.is_shape,
        name=data.name,
    )


def _diagonals_of(rule: int) -> Any:
    """Hexagons have none."""
    return next((name for name, each in DIAGONAL_RULES.items() if each == rule), "never")


def _lattice_of(geometry: Geometry) -> schema.Lattice | schema.StaggeredLattice:
    arguments: Any = (tuple(map(float, each)) if np.ndim(each) else each for each in geometry.arguments)
    kind = schema.StaggeredLattice if isinstance(geometry, StaggeredGeometry) else schema.Lattice
    return kind(*arguments)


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
