"""What rules are applied to: each object, and each distinct tile of each layer."""

import dataclasses
import enum
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, Longs
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.projection import Projection
from navdemo.tiled.rules import Thing
from navdemo.tiled.tiles import Tile


class Basis(enum.IntEnum):
    """What a mark rests on, surest first."""

    STATED = enum.auto()  # The level's own way of marking walls, so its pictures of walls are only art.
    IMPLIED = enum.auto()  # It blocks, but may be just one addition to other markup.
    PICTURED = enum.auto()  # A picture of a wall, which blocks for want of anything better.
    DECIDED = enum.auto()


class Mark(NamedTuple):
    """A rule that makes something block. `Rules(argument=[name])` would say the same, if there is one."""

    label: str
    basis: Basis
    argument: str = ""
    name: str = ""


def layer_mark(layer: Layer, basis: Basis) -> Mark:
    return Mark(str(layer), basis, "layers", layer.name)


@dataclasses.dataclass(eq=False, slots=True)
class Item:
    thing: Thing
    layer: Layer
    source: Tile | MapObject
    entries: list[int]  # For a tile, the palette entries of its flips.
    mark: Mark | None = None
    is_ruled_out: bool = False  # Not even its collision shapes block.
    is_prop: bool = False  # A chest or the like, which says nothing of how the level marks its walls.
    is_doubtful: bool = False  # It lies among walls, and whether it is one was guessed.
    role: str | None = None  # In a side view, what it is if no wall: a ladder, a hazard or a platform.

    def take_role(self, role: str | None) -> None:
        self.role = role
        self.mark = None
        self.is_ruled_out = True
        self.is_doubtful = False

    @property
    def tile(self) -> Tile | None:
        """The tile that it is or shows."""
        if isinstance(self.source, Tile):
            return self.source
        return self.source.placed.tile if self.source.placed else None


def items_of(layer: Layer) -> list[Item]:
    entries: dict[Tile, list[int]] = {}
    for number, placed in enumerate(layer.palette):
        if placed:
            entries.setdefault(placed.tile, []).append(number)
    name = layer.name
    return [
        Item(Thing("", tile.kind, tile.properties, name, True, tile.source.id), layer, tile, flips)
        for tile, flips in entries.items()
    ] + [
        Item(Thing(entry.name, entry.kind, entry.properties, name, False, entry.source.id), layer, entry, [])
        for entry in layer.objects
    ]


def can_be_wall(item: Item) -> bool:
    """Doors and links are switchable, text is a note, and a stray click leaves a rectangle of no size."""
    entry = item.source
    if not isinstance(entry, MapObject):
        return True
    is_stray_click = len(entry.shape.vertices) == 1 and not entry.source.point
    return not (is_stray_click or entry.is_text or entry.is_a("door") or entry.is_a("link"))


def in_palette(layer: Layer, items: Iterable[Item]) -> Bools:
    """Which of a layer's palette entries belong to some of its items."""
    chosen = np.zeros(len(layer.palette), bool)
    chosen[[entry for item in items for entry in item.entries]] = True
    return chosen


class Census:
    """Counts how often items occur on some cells. An object is counted by its centre."""

    def __init__(self, cells: Bools, projection: Projection) -> None:
        self._cells = cells
        self._projection = projection
        self._by_layer: dict[Layer, Longs] = {}

    def count(self, items: Iterable[Item]) -> int:
        return sum(map(self._count_of, items))

    def _count_of(self, item: Item) -> int:
        if isinstance(item.source, MapObject):
            x, y = item.source.cell
            return int(self._projection.geometry.contains((x, y)) and self._cells[y, x])
        if item.layer not in self._by_layer:
            size = len(item.layer.palette) + 1
            numbers = item.layer.per_cell(np.arange(1, size, dtype=np.int32), self._projection)
            self._by_layer[item.layer] = np.bincount(numbers[self._cells], minlength=size)[1:]
        return int(self._by_layer[item.layer][item.entries].sum())
