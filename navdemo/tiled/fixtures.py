"""Doors and links: the objects that become switchable parts of the grid."""

import collections

import numpy as np

from navdemo._kernel import Longs
from navdemo.grid import Grid, Link, Obstacle
from navdemo.grid.grid import geometry_of, walls_of
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import LevelError, inside
from navdemo.tiled.ground import Costs
from navdemo.tiled.layers import MapObject
from navdemo.tiled.properties import ObjectId, is_true, lookup


def key_of(entry: MapObject) -> str:
    """What a game finds a door or link by."""
    return entry.source.name or f"#{entry.source.id}"


def add_doors(document: Document, grid: Grid, tracer: Tracer) -> dict[str, Obstacle]:
    """Doors that share a name are the leaves of one door. It starts closed unless one has a true `open`."""
    leaves = collections.defaultdict(list)
    for entry in document.objects:
        if entry.is_a("door"):
            leaves[key_of(entry)].append(entry)
    doors = {}
    for name, entries in leaves.items():
        cells = np.concatenate([_door_cells(entry, grid, tracer) for entry in entries])
        doors[name] = grid.add_obstacle(cells)
        doors[name].enabled = not any(is_true(lookup(entry.properties, "open")) for entry in entries)
    return doors


def add_links(document: Document, grid: Grid, costs: Costs) -> dict[str, Link]:
    """A link leads to the object that its first object property refers to. With none it is a plain object."""
    by_id = {entry.source.id: entry for entry in document.objects}
    links: dict[str, Link] = {}
    for entry in document.objects:
        targets = [value for value in entry.properties.values() if isinstance(value, ObjectId) and value]
        if entry.is_a("link") and targets:
            with inside(entry):
                if targets[0] not in by_id:
                    raise LevelError(f"the link leads to object {targets[0]}, which does not exist")
                link = _add_link(entry, by_id[targets[0]], grid, costs)
            links[f"#{entry.source.id}" if key_of(entry) in links else key_of(entry)] = link
    return links


def _add_link(start: MapObject, end: MapObject, grid: Grid, costs: Costs) -> Link:
    cells = start.cell, end.cell
    if not all(map(geometry_of(grid).contains, cells)):
        raise LevelError(f"the link from cell {cells[0]} to cell {cells[1]} is off the map")
    if cells[0] == cells[1]:
        raise LevelError(f"the link begins and ends in cell {cells[0]}")
    both_ways = is_true(lookup(start.properties, "both_ways", True))
    return grid.add_link(*cells, cost=costs.of_link(start) or 1.0, both_ways=both_ways)


def _door_cells(door: MapObject, grid: Grid, tracer: Tracer) -> Longs:
    """However small a door is drawn, it blocks a cell."""
    with inside(door):
        cover = tracer.trace(door.footprint())
    y, x = np.hstack([tracer.covered(cover), tracer.sealed(cover, walls_of(grid))])
    if len(x) or not geometry_of(grid).contains(door.cell):
        return np.stack([x, y], axis=-1)
    return np.array([door.cell])
