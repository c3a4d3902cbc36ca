"""Small worlds, written as text, and the cost of routes through them worked out map by map."""

import itertools
import warnings

import esper
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

import navdemo
from tests.tiled.maps import document, objects, props, tiles, write

TILE = 16


def room(width, height):
    """With no walls, so that agents get as near to the next map as they can."""
    return "|".join(["." * width] * height)


def at(x, y, name="", width=1, height=1, kind="", **properties):
    """An object on whole cells."""
    box = {"x": x * TILE, "y": y * TILE, "width": width * TILE, "height": height * TILE}
    return box | {"name": name, "type": kind, "properties": props(**properties)}


def door(x, y, to_map, to_x, to_y, name="", **more):
    return at(x, y, name, map=to_map, to_x=to_x, to_y=to_y, **more)


def save_map(folder, name, rows, *entries, **header):
    return write(folder / f"{name}.tmj", document(tiles(rows), objects(*entries), **header))


def save_world(folder, name="all", **offsets):
    """Offsets are in pixels."""
    maps = [{"fileName": f"{each}.tmj", "x": x, "y": y} for each, (x, y) in offsets.items()]
    return write(folder / f"{name}.world", {"type": "world", "maps": maps})


def quietly(load, *arguments, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(nothing|no cell|may mean)")
        return load(*arguments, **options)


def world_of(folder, options=None, **maps):
    """Each map is its rows, and then its objects."""
    files = [save_map(folder, name, *parts) for name, parts in maps.items()]
    return quietly(navdemo.load_world, files, **options or {})


def cell_in(level, name, cell):
    return level.grid.cell_at(level.maps[name].center_of(cell))


def own_cell(level, cell):
    """The name of the map that has a cell of the grid, and that map's own number for it."""
    name = level.map_at(level.grid.center_of(cell)).name
    left, top = cell_in(level, name, (0, 0))
    return name, (cell[0] - left, cell[1] - top)


def spawn(point, speed=4 * TILE, **traits):
    agent = navdemo.Agent(point, speed=speed, **traits)
    return esper.create_entity(agent), agent


def play(seconds, hz=30, until=lambda: False):
    for _ in range(round(seconds * hz)):
        esper.process(1 / hz)
        if until():
            return


class Oracle:
    """Dijkstra over orthogonal grids that were loaded singly, with the default rule for diagonals.

    `offsets` puts some of them in one plane, in cells. Each of `exits` is a map and a cell, twice.
    """

    def __init__(self, grids, offsets, exits):
        self._numbers = {}
        planes = {}
        for name, grid in grids.items():
            left, top = offsets.get(name, (0, 0))
            for y, x in np.argwhere(~grid.blocked).tolist():
                number = self._numbers[name, (x, y)] = len(self._numbers)
                planes[name in offsets or name, left + x, top + y] = number, grid.costs[y, x]
        steps = {}
        for (plane, x, y), (number, cost) in planes.items():
            for across, down in itertools.product((-1, 0, 1), repeat=2):
                passed = [(plane, x + across, y + down), (plane, x + across, y), (plane, x, y + down)]
                if (across or down) and all(each in planes for each in passed):
                    other, other_cost = planes[passed[0]]
                    steps[number, other] = np.hypot(across, down) * (cost + other_cost) / 2
        for start, end in exits:
            if start in self._numbers and end in self._numbers:
                pair = self._numbers[start], self._numbers[end]
                steps[pair] = min(steps.get(pair, 1.0), 1.0)
        self.places = list(self._numbers)
        self._graph = sparse.csr_array(
            (list(steps.values()), np.array(list(steps)).T), (len(self.places),) * 2
        )

    def costs_from(self, place):
        """In the order of `places`."""
        return csgraph.dijkstra(self._graph, indices=self._numbers[place])
