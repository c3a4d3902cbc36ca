"""A still copy of all that a grid holds. Worlds are pasted together from these, and so is a restored game."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navdemo._checks import Cell, Point
from navdemo._kernel import Bytes, Ints, Longs, Table
from navdemo.grid.contents import Contents
from navdemo.grid.geometry import Geometry
from navdemo.grid.realms import Area, areas_by_cell
from navdemo.grid.shift import LOST, Shift
from navdemo.grid.switch_data import SwitchData
from navdemo.grid.walls.ground import Fragment, nodes_of_fragments

# What differs in a cell. The eight bits below these are for its sides, as in `edges.py`.
WALL, COST, OPACITY, TERRAIN = (1 << bit for bit in range(8, 12))
EVERYTHING = 2 * TERRAIN - 1


class Identity(NamedTuple):
    """The object in Tiled that a door, a link or a zone was made from."""

    map: str
    kind: str
    name: str
    id: int
    cell: Cell


@dataclasses.dataclass
class Blueprint:
    """Arrays are by cell, flattened. One that holds a single value may take no memory, and is read-only."""

    geometry: Geometry
    rule: int
    areas: tuple[Area, ...]
    walls: NDArray[np.bool_]
    filled: NDArray[np.bool_]  # The walls that are no mere rounding of shapes.
    costs: NDArray[np.float64]
    opacity: Bytes
    terrain: Ints
    edges: Bytes
    terrain_names: list[str]
    fragments: Table[Fragment] | None  # The level's own. None on a map that has never had a shape.
    switches: dict[int, SwitchData] = dataclasses.field(default_factory=dict)  # By id, oldest first.
    last_id: int = 0
    removed: frozenset[int] = frozenset()  # Switches that are gone, though someone has yet to leave them.
    identities: dict[int, Identity] = dataclasses.field(default_factory=dict)  # Of those that are a level's.
    marks: Sequence[Point] = ()  # Of a level: the middles and vertices of its objects.
    digest: bytes = b""  # Of a level, once a save has needed it.

    @classmethod
    def of(cls, contents: Contents) -> "Blueprint":
        """It shares the grid's arrays and switches, so it holds only until the next edit."""
        geometry = contents.geometry
        nothing = np.broadcast_to(np.uint8(0), contents.walls.size)
        edges = contents.edges[False]
        store = contents.shapes
        return cls(
            geometry,
            contents.rule,
            contents.areas,
            contents.walls.ravel(),
            contents.exact.walls.ravel(),
            contents.costs.ravel(),
            contents.opacity().settings if contents.has_opacity else nothing,
            contents.terrain.ravel(),
            geometry.as_map(edges).ravel() if len(edges) else nothing,
            [name for name in contents.terrain_ids if name is not None],
            store.fragments[store.of_level(np.flatnonzero(store.first).astype(np.int32))] if store else None,
            dict(sorted((contents.obstacles | contents.links | contents.zones).items())),
            contents.last_id,
        )

    @classmethod
    def void(cls, geometry: Geometry, rule: int, areas: tuple[Area, ...]) -> "Blueprint":
        values = True, True, 1.0, np.uint8(0), np.int32(0), np.uint8(0)
        arrays: Any = (np.full(geometry.width * geometry.height, value) for value in values)
        return cls(geometry, rule, areas, *arrays, terrain_names=[], fragments=None)  # type: ignore[misc]

    def kept(self) -> "Blueprint":
        """A small copy, to be read."""
        return self._with_arrays(
            lambda array: np.broadcast_to(array[0], len(array)) if is_uniform(array) else array.copy()
        )

    def copy(self) -> "Blueprint":
        """One to paste into."""
        return self._with_arrays(np.array)

    def add(self, data: SwitchData, identity: Identity) -> int:
        """Returns its id."""
        self.last_id = data.id = self.last_id + 1
        self.switches[data.id] = data
        self.identities[data.id] = identity
        return data.id

    def differences(self, other: "Blueprint") -> NDArray[np.uint16]:
        """By cell, from one of the same geometry."""
        differs = (self.edges ^ other.edges).astype(np.uint16)
        differs[(self.walls != other.walls) | (self.filled != other.filled)] |= WALL
        differs[np.setxor1d(self._cells_of_fragments(), other._cells_of_fragments())] |= WALL
        differs[self.costs != other.costs] |= COST
        differs[self.opacity != other.opacity] |= OPACITY
        if self.terrain_names or other.terrain_names:
            numbers = {name: number for number, name in enumerate(self.terrain_names, start=1)}
            own = np.array([0, *(numbers.get(name, -1) for name in other.terrain_names)], np.int32)
            differs[self.terrain != own[other.terrain]] |= TERRAIN
        return differs

    def paste(self, pieces: Iterable[tuple["Blueprint", Shift, NDArray[np.uint16]]]) -> None:
        """Each is another blueprint, where that goes, and by cell which parts of it to take."""
        is_replaced = np.zeros(len(self.walls), bool)
        fragments = []
        for source, shift, parts in pieces:
            cells = np.flatnonzero(parts)
            to_cells = shift.cells(cells)
            cells, to_cells = cells[to_cells != LOST], to_cells[to_cells != LOST]
            self._take_cells(source, cells, to_cells, parts[cells])
            is_replaced[to_cells] = parts[cells] & WALL
            if source.fragments is not None:
                fragments.append(source._moved_fragments(self.geometry, shift, parts))
        if self.fragments is not None:
            fragments.append(self.fragments[~is_replaced[self._cells_of_fragments()]])
        self.fragments = Fragment.table(np.concatenate(fragments)) if fragments else None

    def barred_sides(self) -> tuple[Ints, Ints]:
        """The node and the step of each that leads to another cell."""
        cells = np.flatnonzero(self.edges)
        places, steps = np.nonzero(self.edges[cells, None] >> np.arange(8) & 1)
        nodes = self.geometry.nodes_at(cells[places])
        beyond = self.geometry.indices_of(nodes + self.geometry.step_offsets()[steps])
        stays = beyond >= 0
        if len(nodes) and len(numbers := areas_by_cell(self.geometry, self.areas)):
            stays &= numbers[beyond] >= 0
        return nodes[stays], steps[stays].astype(np.int32)

    def _take_cells(
        self, source: "Blueprint", cells: Longs, to_cells: Longs, parts: NDArray[np.uint16]
    ) -> None:
        self.terrain_names += [name for name in source.terrain_names if name not in self.terrain_names]
        numbers = np.array([0, *(self.terrain_names.index(name) + 1 for name in source.terrain_names)])
        for part, own, values in (
            (WALL, self.walls, source.walls[cells]),
            (WALL, self.filled, source.filled[cells]),
            (COST, self.costs, source.costs[cells]),
            (OPACITY, self.opacity, source.opacity[cells]),
            (TERRAIN, self.terrain, numbers[source.terrain[cells]]),
        ):
            own[to_cells] = np.where(parts & part, values, own[to_cells])
        sides = parts.astype(np.uint8)
        self.edges[to_cells] = self.edges[to_cells] & ~sides | source.edges[cells] & sides

    def _moved_fragments(
        self, geometry: Geometry, shift: Shift, parts: NDArray[np.uint16]
    ) -> Table[Fragment]:
        assert self.fragments is not None
        cells = self._cells_of_fragments()
        to_cells = shift.cells(cells)
        is_moved = (parts[cells] & WALL != 0) & (to_cells != LOST)
        fragments: Table[Fragment] = self.fragments[is_moved]
        stride = geometry.plane.stride
        fragments["v"], fragments["u"] = np.divmod(geometry.nodes_at(to_cells[is_moved]), stride)
        rows_to_home = (fragments["home"] + 1) // self.geometry.plane.stride
        fragments["home"] += rows_to_home * (stride - self.geometry.plane.stride)
        return fragments

    def _cells_of_fragments(self) -> Longs:
        fragments = Fragment.zeros(0) if self.fragments is None else self.fragments
        return self.geometry.indices_of(nodes_of_fragments(self.geometry.plane, fragments))

    def _with_arrays(self, copy_of: Any) -> "Blueprint":
        names = "walls", "filled", "costs", "opacity", "terrain", "edges"
        return dataclasses.replace(
            self,
            **{name: copy_of(getattr(self, name)) for name in names},
            terrain_names=list(self.terrain_names),
            switches={each: dataclasses.replace(data) for each, data in self.switches.items()},
            identities=dict(self.identities),
            digest=b"",
        )


def is_uniform(array: NDArray[Any]) -> bool:
    return array.strides == (0,) or bool((array == array[0]).all())
