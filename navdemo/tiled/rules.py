"""What in a level's markup means "this blocks"."""

import dataclasses
import re
from collections.abc import Iterable

from navdemo import _checks
from navdemo.tiled.layers import Layer
from navdemo.tiled.properties import Properties, is_true

PROPERTIES = frozenset(["collides", "collide", "ge_collide", "collision", "solid", "blocked"])
LAYER_WORDS = frozenset(
    ["blocking", "blocked", "solid", "boundaries"]
    + [word + ending for word in ("collision", "collide", "collider", "obstacle") for ending in ("", "s")]
)
NEGATIONS = frozenset(["no", "non", "not"])
LAST_RESORT_LAYERS = "wall", "walls"


@dataclasses.dataclass(frozen=True)
class Rules:
    """What blocks in a level. By default, the usual property and layer names and tiles' own collision shapes.

    Naming `layers`, `properties` or `classes`, in any letter case, replaces all of those; `tile_shapes=True`
    keeps the shapes. With `void_blocks`, so does a cell that has no tile, unless that would leave no floor.
    A shape blocks the cells of which it covers at least the share `coverage`, and enough others that no step
    crosses it.
    """

    layers: Iterable[str] | None = None
    properties: Iterable[str] | None = None
    void_blocks: bool = True
    _: dataclasses.KW_ONLY
    classes: Iterable[str] | None = None
    tile_shapes: bool | None = None
    coverage: float = 0.5

    def __post_init__(self) -> None:
        for field in "layers", "properties", "classes":
            object.__setattr__(self, field, _names(getattr(self, field), field))
        if _checks.positive(self.coverage, "coverage") > 1:
            raise ValueError(f"coverage must be above 0 and at most 1, not {self.coverage}")


class Matcher:
    """Answers, for each thing in a level, which rule makes it block, if any."""

    def __init__(self, rules: Rules) -> None:
        self.is_automatic = rules.layers is None and rules.properties is None and rules.classes is None
        self.uses_tile_shapes = self.is_automatic if rules.tile_shapes is None else rules.tile_shapes
        self._properties = PROPERTIES if self.is_automatic else _all_folded(rules.properties)
        self._layers, self._classes = _all_folded(rules.layers), _all_folded(rules.classes)

    def of_thing(self, properties: Properties, kind: str) -> str | None:
        """The rule for a tile, an object or a layer, by its properties and its class."""
        for name, value in properties.items():
            # A property that the caller named may be a bare tag, with no value.
            is_set = is_true(value) or (value == "" and not self.is_automatic)
            if is_set and folded(name) in self._properties:
                return f"property {folded(name)!r}"
        return f"class {folded(kind)!r}" if folded(kind) in self._classes else None

    def of_layer(self, layer: Layer) -> str | None:
        """The rule for all that is on a layer. The innermost name that says anything decides."""
        if rule := self.of_thing(layer.properties, ""):
            return f"{layer}, by its {rule}"
        for part in reversed(layer.lineage):
            if folded(part.name) in self._layers or folded(part.class_) in self._classes:
                return str(layer)
            for words in words_in(part.name), words_in(part.class_):
                if self.is_automatic and words & LAYER_WORDS:
                    return None if words & NEGATIONS else str(layer)
        return None


def words_in(name: str) -> set[str]:
    """The words of a name, whether spaces, punctuation, digits or capitals part them.

    >>> sorted(words_in("NPCCollision_2 non-solid"))
    ['collision', 'non', 'npc', 'solid']
    """
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return set(re.findall(r"[^\W\d_]+", parted.casefold()))


def _names(names: Iterable[str] | None, field: str) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(f"{field} must be a name or several, not {names!r}")
    return listed


def folded(name: str) -> str:
    return name.strip().casefold()


def _all_folded(names: Iterable[str] | None) -> frozenset[str]:
    return frozenset(map(folded, names or ())) - {""}
