"""Doors, links and zones: the objects that become switchable parts of the grid."""

import collections
import math
from typing import NamedTuple

import numpy as np

from navdemo._checks import LARGEST
from navdemo._kernel import Bools, Longs
from navdemo._names import normalized
from navdemo.grid import Grid, Link, Obstacle, Zone
from navdemo.grid.access import geometry_of, walls_of
from navdemo.grid.blueprint import Identity
from navdemo.grid.grid import add_door, layers_of
from navdemo.grid.realms import Area
from navdemo.tiled.cover import Places, Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import LevelError, inside, listed, quoted
from navdemo.tiled.ground import Costs, as_number
from navdemo.tiled.layers import MapObject
from navdemo.tiled.opacity import stated_opacity
from navdemo.tiled.passages import Passages
from navdemo.tiled.properties import is_true, lookup, name_in


class Fixture(NamedTuple):
    entry: MapObject  # The first, of a door or a zone that has several.
    handle: Obstacle | Link | Zone


def identity_of(area: Area, kind: str, entry: MapObject) -> Identity:
    x, y = (
        min(max(own + first, -(2**31)), 2**31 - 1)
        for own, first in zip(entry.cell, area.first_cell, strict=True)
    )
    return Identity(area.name, kind, normalized(entry.name), entry.source.id, (x, y))


def name_of(entry: MapObject) -> str:
    """What a game finds a door, link or zone by."""
    return normalized(entry.name) or f"#{entry.source.id}"


def add_doors(document: Document, grid: Grid, tracer: Tracer, passages: Passages) -> list[Fixture]:
    """Doors that share a name are the leaves of one door."""
    doors = []
    walls = walls_of(grid).copy()
    for name, entries in _by_name(document, "door").items():
        doorways = [passages.doorways[entry] for entry in entries]
        own = tuple(np.hstack(doorways))
        before = walls[own]
        walls[own] = True  # It needs more cells only where those under it leave a way past.
        cells = _as_cells([*doorways, *(_closing(entry, walls, tracer) for entry in entries)])
        walls[own] = before
        keys = list(dict.fromkeys(filter(None, map(key_of, entries))))
        if len(keys) > 1:
            choices = listed(list(map(quoted, keys)))
            document.warnings.append(
                f"door {quoted(name)} has the keys {choices}, and only the first opens it"
            )
        is_opaque = False not in map(stated_opacity, entries)
        shapes = [shape for entry in entries for shape in entry.footprint()] if layers_of(grid).shapes else []
        try:
            door = add_door(
                grid, cells, tuple(tracer.outlines_of(shapes)), keys[0] if keys else None, is_opaque, name
            )
        except ValueError as error:
            raise LevelError(f"door {quoted(name)}: {error}") from None
        door.enabled = not _starts_open(entries, passages)
        doors.append(Fixture(entries[0], door))
    return doors


def add_links(document: Document, grid: Grid, passages: Passages, costs: Costs) -> list[Fixture]:
    links = []
    walled = []
    for entry, end in passages.link_ends.items():
        with inside(entry):
            links.append(Fixture(entry, _add_link(entry, end, grid, costs)))
        walled += [f"{entry} at cell ({x}, {y})" for x, y in (entry.cell, end.cell) if walls_of(grid)[y, x]]
    if walled:
        document.warnings.append(f"a link ends in a wall, where no walker can use it: {listed(walled)}")
    return links


def add_zones(document: Document, grid: Grid, tracer: Tracer) -> list[Fixture]:
    """Zones that share a name are the parts of one zone."""
    zones = []
    for name, entries in _by_name(document, "zone").items():
        cells = _as_cells([_closing(entry, walls_of(grid), tracer) for entry in entries])
        zones.append(Fixture(entries[0], grid.add_zone(cells, name=name)))
    return zones


def _starts_open(leaves: list[MapObject], passages: Passages) -> bool:
    """A door that leads to another map is there to be walked into, unless it says that it is shut."""
    stated = [lookup(leaf.properties, "open", "") for leaf in leaves]
    if any(value != "" for value in stated):
        return any(map(is_true, stated))
    is_locked = any(key_of(leaf) or is_true(lookup(leaf.properties, "locked")) for leaf in leaves)
    return not is_locked and any(map(passages.is_exit, leaves))


def _by_name(document: Document, kind: str) -> dict[str, list[MapObject]]:
    found = collections.defaultdict(list)
    for entry in document.objects:
        if entry.is_a(kind):
            found[name_of(entry)].append(entry)
    return found


def key_of(entry: MapObject) -> str | None:
    return name_in(entry.properties, "key")


def _amount(link: MapObject, name: str, most: float, *, is_whole: bool) -> float:
    """0 if it is not given."""
    value = lookup(link.properties, name, "")
    amount = 0.0 if value == "" else as_number(value)
    if amount is None or not 0 <= amount <= most or (is_whole and amount != math.floor(amount)):
        raise LevelError(
            f"{name} must be a {'whole ' * is_whole}number from 0 to {most:g}, not {quoted(value)}"
        )
    return amount


def _add_link(start: MapObject, end: MapObject, grid: Grid, costs: Costs) -> Link:
    cells = start.cell, end.cell
    if not all(map(geometry_of(grid).contains, cells)):
        raise LevelError(f"the link from cell {cells[0]} to cell {cells[1]} is off the map")
    if cells[0] == cells[1]:
        raise LevelError(f"the link begins and ends in cell {cells[0]}")
    return grid.add_link(
        *cells,
        cost=costs.of_link(start) or 1.0,
        both_ways=is_true(lookup(start.properties, "both_ways", True)),
        duration=_amount(start, "duration", LARGEST, is_whole=False),
        capacity=int(_amount(start, "capacity", 1e9, is_whole=True)) or None,
        key=key_of(start),
        name=name_of(start),
    )


def _closing(entry: MapObject, walls: Bools, tracer: Tracer) -> Places:
    with inside(entry):
        return tracer.closing(entry.footprint(), entry.cell, walls)


def _as_cells(parts: list[Places]) -> Longs:
    y, x = np.hstack(parts)
    return np.stack([x, y], axis=-1)
