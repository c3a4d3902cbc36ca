"""The cost and terrain of each cell. The topmost tile or shape that states one decides."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from navdemo._checks import LARGEST
from navdemo._kernel import Ints
from navdemo.tiled import vocabulary
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import LevelError, inside, listed, quoted
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.properties import lookup, name_in
from navdemo.tiled.tiles import Tile
from navdemo.tiled.vocabulary import folded

T = TypeVar("T")
Owner: TypeAlias = Layer | Tile | MapObject

_COST_RANGE = 1 / LARGEST, LARGEST  # What a Grid accepts.
_OTHER_MEANING = "If the property means something else, pass Rules(cost_property=None) or another name"
_ITEM_SIZE = 1.5  # In cells. An area larger than this is no item.


class Painting(NamedTuple, Generic[T]):
    """`numbers` gives by [y, x] each cell's place in `values` and `owners`, from 1. 0 is none."""

    values: list[T]
    owners: list[Owner]
    numbers: NDArray[Any]

    def per_cell(self, default: T) -> NDArray[Any]:
        return np.asarray(np.array([default, *self.values])[self.numbers])

    def distinct(self) -> tuple[list[T], Ints]:
        """The values without repeats, and each cell's place among those."""
        places = {value: place for place, value in enumerate(dict.fromkeys(self.values), start=1)}
        return list(places), np.array([0, *map(places.get, self.values)], np.int32)[self.numbers]

    def cells_by_owner(self) -> list[tuple[str, T, int]]:
        """Who decided how many cells, with what value."""
        counts = np.bincount(self.numbers.ravel(), minlength=len(self.values) + 1)[1:].tolist()
        rows = zip(self.owners, self.values, counts, strict=True)
        return [(str(owner), value, count) for owner, value, count in rows if count]


class Costs:
    """Reads walking costs. The same word is often a price, so not every bad one refuses the level."""

    def __init__(self, document: Document, name: str | None) -> None:
        self._project = document.project
        self._name = None if name is None else folded(name)
        self._to_lattice = document.projection.screen_to_lattice
        self._ignored: dict[str, None] = {}
        self._unclear: list[str] = []

    def of(self, owner: Owner, layer: Layer) -> float | None:
        """Under any name but the usual one, the caller has said that it is a walking cost."""
        if self._name is None or lookup(owner.properties, self._name, ...) is ...:
            return None
        is_price = self._name == "cost" and self._is_price(owner, layer)
        if is_price:
            return None
        cost = self._read(owner, self._name)
        if cost is not None and is_price is None:
            self._unclear.append(f"cost {cost:g} of {owner}")
            return None
        return cost

    def of_link(self, link: MapObject) -> float | None:
        """A link's `cost` can mean nothing else."""
        return self._read(link, self._name or "cost") or self._read(link, "cost")

    def warnings(self) -> Iterator[str]:
        if ignored := listed(list(self._ignored)):
            yield f"a walking cost must be above 0, so this is ignored: {ignored}. {_OTHER_MEANING}"
        if self._unclear:
            yield (
                f"this may be a price, and is not taken for a walking cost: {listed(self._unclear)}. "
                "Give the object the class `terrain` or `item`"
            )

    def _is_price(self, owner: Owner, layer: Layer) -> bool | None:
        """None for a small object or a picture that does not say what it is."""
        if isinstance(owner, Layer) or terrain_in(owner):
            return False
        if isinstance(owner, Tile):
            return vocabulary.is_item(owner.kind or layer.name)
        for label in owner.kind, owner.name, layer.name:
            if vocabulary.is_for_sale(label):
                return True
            if vocabulary.is_terrain(label):
                return False
        is_small = owner.shape.moved(self._to_lattice).area <= _ITEM_SIZE
        return None if owner.placed or (is_small and (owner.name or owner.kind)) else False

    def _read(self, owner: Owner, name: str) -> float | None:
        value = lookup(owner.properties, name, ...)
        if value is ...:
            return None
        cost = as_number(value)
        if cost is not None and _COST_RANGE[0] <= cost <= _COST_RANGE[1]:
            return cost
        if _may_be_for_sale(owner, cost) or self._project.has_default(name, value):
            self._ignored[f"{name} {quoted(value)} of {owner}"] = None
            return None
        raise LevelError(f"{name} must be a finite number above 0, not {quoted(value)}. {_OTHER_MEANING}")


def as_number(value: Any) -> float | None:
    try:
        return None if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _may_be_for_sale(owner: Owner, cost: float | None) -> bool:
    """Any object may have a price. One with a class or a picture may even have it in words."""
    if not isinstance(owner, MapObject) or owner.is_a("link"):
        return False
    return cost is not None or bool(owner.kind or owner.placed)


def terrain_in(owner: Owner) -> str | None:
    return name_in(owner.properties, "terrain")


def paint(document: Document, tracer: Tracer, value_of: Callable[[Owner, Layer], T | None]) -> Painting[T]:
    extent = document.projection.extent
    painted = np.zeros((extent.height, extent.width), np.int32)
    values: list[T] = []
    numbers: dict[Owner, int] = {}  # Only of those that state a value.

    def number_of(owner: Owner, layer: Layer, otherwise: int) -> int:
        if owner.properties and owner not in numbers:
            with inside(owner):
                value = value_of(owner, layer)
            if value is not None:
                values.append(value)
                numbers[owner] = len(values)
        return numbers.get(owner, otherwise)

    for layer in document.layers_on_the_ground:
        of_layer = number_of(layer, layer, 0)
        with inside(layer):
            of_tiles = [number_of(use.tile, layer, of_layer) if use else 0 for use in layer.palette]
            if any(of_tiles):
                coat = layer.per_cell(np.array(of_tiles, np.int32), document.projection)
                np.copyto(painted, coat, where=coat > 0)
            for entry in layer.objects:
                is_area = entry.is_area and not entry.is_a("link")
                if is_area and (number := number_of(entry, layer, of_layer)):
                    painted[tracer.covered(tracer.trace([entry.shape]))] = number
    return Painting(values, list(numbers), painted.astype(np.min_scalar_type(len(values))))
