"""What the layers above may ask of a `Grid`, and a game may not."""

from typing import Any

from navdemo._kernel import Bools, Bytes, Ints
from navdemo.grid.arrays import read_only
from navdemo.grid.geometry import Geometry
from navdemo.grid.grid import Grid, handles_of, layers_of
from navdemo.grid.move_table import MoveTable
from navdemo.grid.profile import DEFAULT_PROFILE, Profile
from navdemo.grid.zones import ZoneSets


def geometry_of(grid: Grid) -> Geometry:
    """Where the cells of `grid` lie."""
    return layers_of(grid).geometry


def move_table_of(grid: Grid, profile: Profile = DEFAULT_PROFILE, *, relaxed: bool = False) -> MoveTable:
    """The move table of `profile`, kept up to date for as long as someone holds it.

    A `relaxed` table has obstacles lifted and every link on and two-way, so no switch ever changes it.
    """
    table = begin_move_table(grid, profile, relaxed=relaxed)
    table.build()
    return table


def begin_move_table(grid: Grid, profile: Profile, *, relaxed: bool = False) -> MoveTable:
    """Like `move_table_of`, but it leaves the building to the caller."""
    return layers_of(grid).tables.hold(profile, relaxed)


def handle_of(grid: Grid, switch_id: int) -> Any:
    """The handle that the game was given for an id, or None once that is removed."""
    return handles_of(grid)[switch_id] if layers_of(grid).find_switch(switch_id) else None


def zone_sets_of(grid: Grid) -> ZoneSets:
    """Which zones cover each node. It is live, and only for reading."""
    return layers_of(grid).zone_sets


def walls_of(grid: Grid) -> Bools:
    """A live, read-only [y, x] view of what is blocked, obstacles apart."""
    return read_only(layers_of(grid).walls)


def bar_sides(grid: Grid, nodes: Ints, steps: Ints) -> None:
    """`block_edge`, one way, for many steps that are known to cross a side into another cell of the map."""
    layers_of(grid).write_edges(nodes, steps, True)


def edges_of(grid: Grid) -> Bytes:
    """A read-only view of the barred sides of each node, as `edges.py` has them."""
    return read_only(layers_of(grid).edges[False])


def terrain_of(grid: Grid) -> tuple[list[str], Ints]:
    """The terrains' names, and a live, read-only [y, x] view of each cell's: from 1, or 0 for none."""
    layers = layers_of(grid)
    return [name for name in layers.terrain_ids if name is not None], read_only(layers.terrain)
