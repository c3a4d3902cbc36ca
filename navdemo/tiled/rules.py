"""How a game says what blocks in its levels."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import NamedTuple

from navdemo import _checks
from navdemo.tiled.properties import Properties

REPLACING = "layers", "properties", "classes", "objects"  # Lists of names that replace the automatic rules.
NAME_LISTS = (*REPLACING, "walkable")


class Thing(NamedTuple):
    """An object, or a distinct tile of a layer, as `decide` sees it. A tile's `name` is empty."""

    name: str
    kind: str
    properties: Properties
    layer: str
    is_tile: bool
    id: int = 0  # Tiled's. A tile's is within its tileset.


@dataclasses.dataclass(frozen=True)
class Rules:
    """What blocks in a level. By default, the usual names and properties and tiles' own collision shapes.

    Naming `layers`, `properties`, `classes` or `objects`, in any letter case, replaces all of those;
    `tile_shapes=True` keeps the shapes. `decide` is asked first about each object and each distinct tile of
    each layer: True blocks, False does not, and None leaves it to the other rules. In a side view it may also
    return "one_way", "ladder" or "hazard".

    A cell also blocks if nothing on the `walkable` layers covers it, or with `void_blocks` if it has no tile
    and nothing says that it is walked on. A shape blocks the cells of which it covers at least the share
    `coverage`, and enough others that no step crosses it. `cost_property` holds walking costs.
    """

    layers: Iterable[str] | None = None
    properties: Iterable[str] | None = None
    void_blocks: bool = True
    _: dataclasses.KW_ONLY
    classes: Iterable[str] | None = None
    objects: Iterable[str] | None = None
    walkable: Iterable[str] | None = None
    decide: Callable[[Thing], bool | str | None] | None = None
    tile_shapes: bool | None = None
    coverage: float = 0.5
    cost_property: str | None = "cost"

    def __post_init__(self) -> None:
        for field in NAME_LISTS:
            object.__setattr__(self, field, _names(getattr(self, field), field))
        if _checks.positive(self.coverage, "coverage") > 1:
            raise ValueError(f"coverage must be above 0 and at most 1, not {self.coverage}")
        if self.decide is not None and not callable(self.decide):
            raise TypeError(f"decide must be a function or None, not {self.decide!r}")
        if not isinstance(self.cost_property, str | None):
            raise TypeError(f"cost_property must be a name or None, not {self.cost_property!r}")


def is_automatic(rules: Rules) -> bool:
    return all(getattr(rules, field) is None for field in REPLACING)


def _names(names: Iterable[str] | None, field: str) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(f"{field} must be a name or several, not {names!r}")
    return listed
