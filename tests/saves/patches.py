"""A designer's level as plain data, random updates of it, and a game's random changes to it."""

import copy
import dataclasses
import itertools
import warnings

import numpy as np

import navdemo
from navdemo.grid.access import edges_of, geometry_of, walls_of
from navdemo.grid.grid import layers_of
from tests.tiled.maps import FLOOR, WALL, document, objects, props, tiles, tileset, write
from tests.worlds.building import TILE, at, cell_in

MUD, REEDS = 3, 4
GROUND = [FLOOR] * 9 + [WALL, MUD, REEDS]
TILESETS = [
    tileset(
        {"id": 2, "properties": props(cost=3.0, terrain="mud")}, {"id": 3, "properties": props(opaque=True)}
    )
]
EDITS = {
    "wall": (True, False),
    "cost": (1.0, 3.0, 7.0),
    "terrain": (None, "mud", "ice"),
    "opacity": (True, False),
    "fence": (True,),
}


@dataclasses.dataclass
class Plan:
    """One map. `things` are by Tiled's id, in the order of the file."""

    gids: np.ndarray
    things: dict


class Designer:
    def __init__(self, rng, folder, is_world):
        self.rng, self.folder, self.is_world = rng, folder, is_world
        self._numbers = itertools.count(1)
        self.plans = {}
        for _ in range(rng.integers(2, 5) if is_world else 1):
            self._add_map()
        for _ in range(5 * len(self.plans)):
            self._add_thing()

    def pick(self, choices):
        choices = list(choices)
        return choices[self.rng.integers(len(choices))]

    def cell_of(self, name):
        height, width = self.plans[name].gids.shape
        return int(self.rng.integers(width)), int(self.rng.integers(height))

    def update(self):
        steps = [
            self._paint,
            self._paint,
            self._add_thing,
            self._add_thing,
            self._edit_thing,
            self._edit_thing,
        ]
        steps += [self._reorder, self._resize] + [self._add_map, self._remove_map] * self.is_world
        self.plans = copy.deepcopy(self.plans)
        for _ in range(self.rng.integers(1, 7)):
            self.pick(steps)()

    def load(self):
        files = [
            write(self.folder / f"{name}.tmj", self._document(plan)) for name, plan in self.plans.items()
        ]
        with warnings.catch_warnings(action="ignore"):
            return navdemo.load_world(files) if self.is_world else navdemo.load_level(*files)

    def _document(self, plan):
        entries = []
        for number, thing in plan.things.items():
            kind, name, (x, y) = thing["kind"], thing["name"], thing["cell"]
            if kind == "post":
                entry = {"x": x * TILE + 5, "y": y * TILE + 5, "width": 6, "height": 6, "type": "wall"}
            elif kind == "exit":
                entry = at(x, y, name, map=thing["map"], to_x=thing["to"][0], to_y=thing["to"][1])
            elif kind == "link":
                entries.append(at(*thing["to"], f"end {number}") | {"id": number + 10_000})
                entry = at(
                    x, y, name, kind=kind, target=f"end {number}", duration=thing["duration"], capacity=1
                )
            else:
                entry = at(x, y, name, kind=kind, open=thing["is_open"])
            entries.append(entry | {"id": number})
        return document(tiles(plan.gids), objects(*entries), tilesets=TILESETS)

    def _add_map(self):
        self.plans[f"map{next(self._numbers)}"] = Plan(
            self.rng.choice(GROUND, self.rng.integers(7, 13, 2)), {}
        )

    def _remove_map(self):
        if len(self.plans) > 1:
            del self.plans[self.pick(list(self.plans)[1:])]

    def _paint(self):
        for _ in range(6):
            name = self.pick(self.plans)
            self.plans[name].gids[self.cell_of(name)[::-1]] = self.pick([FLOOR, WALL, MUD, REEDS])

    def _resize(self):
        plan = self.plans[self.pick(self.plans)]
        height, width = self.rng.integers(7, 13, 2)
        plan.gids = np.pad(plan.gids, (0, 6), constant_values=FLOOR)[:height, :width]
        plan.things = {
            number: thing
            for number, thing in plan.things.items()
            if all(x < width and y < height for x, y in (thing["cell"], thing["to"]))
        }

    def _add_thing(self):
        name, number, other = self.pick(self.plans), next(self._numbers), self.pick(self.plans)
        kind = self.pick(["door", "zone", "link", "post"] + ["exit", "exit"] * self.is_world)
        thing = {"kind": kind, "name": self.pick([f"thing {number}"] * 3 + [""]), "map": other}
        thing |= {"cell": self.cell_of(name), "to": self.cell_of(other if kind == "exit" else name)}
        thing |= {"is_open": self.pick([False, True]), "duration": self.pick([0.0, 0.5])}
        if thing["cell"] != thing["to"]:
            self.plans[name].things = {number: thing} | self.plans[name].things

    def _edit_thing(self):
        name = self.pick(self.plans)
        if not (things := self.plans[name].things):
            return
        thing = things[number := self.pick(things)]
        change = self.pick(["remove", "move", "rename", "switch"])
        if change == "remove":
            del things[number]
        elif change == "move" and (cell := self.cell_of(name)) != thing["to"]:
            thing["cell"] = cell
        elif change == "rename":
            thing["name"] = f"thing {next(self._numbers)}"
        else:
            thing["is_open"], thing["duration"] = not thing["is_open"], 0.5 - thing["duration"]

    def _reorder(self):
        names = list(self.plans)
        self.plans = {
            name: self.plans[name] for name in [names[0], *self.rng.permutation(names[1:]).tolist()]
        }
        for plan in self.plans.values():
            plan.things = {
                number: plan.things[number] for number in self.rng.permutation(list(plan.things)).tolist()
            }


def handles_in(level, plans):
    """By map and Tiled's id."""
    found = {}
    for name, plan in plans.items():
        own = level.maps[name]
        for number, thing in plan.things.items():
            if handle := (own.doors | own.links | own.zones).get(thing["name"] or f"#{number}"):
                found[name, number] = handle
    return found


def has_cell(plans, name, *cells):
    return name in plans and all(
        x < plans[name].gids.shape[1] and y < plans[name].gids.shape[0] for x, y in cells
    )


def edit(level, kind, name, cell, value):
    grid, (x, y) = level.grid, cell_in(level, name, cell)
    if kind == "wall":
        (grid.block if value else grid.unblock)((x, y))
    elif kind == "fence":
        grid.block_edge((x, y), (x + 1, y))
    else:
        {"cost": grid.set_cost, "terrain": grid.set_terrain, "opacity": grid.set_opaque}[kind]((x, y), value)


def reading(level, kind, name, cell):
    """All that tells whether an edit of this kind has changed the cell."""
    grid, (x, y) = level.grid, cell_in(level, name, cell)
    if kind == "wall":
        return walls_of(grid)[y, x], np.broadcast_to(layers_of(grid).shaped_cells(), grid.blocked.shape)[y, x]
    stated = layers_of(grid).opacity().settings[y * grid.width + x]
    return {"cost": grid.costs[y, x], "opacity": stated, "terrain": grid.terrain_at((x, y))}.get(kind)


def contents(level):
    """What a game can see of a grid, apart from its switches."""
    grid = level.grid
    cells = list(np.ndindex(grid.width, grid.height))
    return {
        "blocked": grid.blocked.tolist(),
        "costs": grid.costs.tolist(),
        "opaque": grid.opaque.tolist(),
        "terrain": list(map(grid.terrain_at, cells)),
        "edges": geometry_of(grid).as_map(edges_of(grid)).tolist() if edges_of(grid).any() else None,
        "room": [grid.is_free(np.add(grid.center_of(cell), aside)) for cell in cells for aside in (0, 6)],
    }
