"""Markup that was not used and might mean walls."""

import collections
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from navdemo.tiled import vocabulary
from navdemo.tiled.advice import Adviser, Markup
from navdemo.tiled.blocking import Walls
from navdemo.tiled.errors import quoted
from navdemo.tiled.items import Census, Item, can_be_wall, in_palette
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.patches import beside
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import is_true, say_free
from navdemo.tiled.rules import Rules
from navdemo.tiled.sides import names_sides

_LEAST_SHARE = 0.01  # Of the walls that were found. Markup on fewer tiles than this is not worth a warning.
_LEAST_FLOOR_SHARE = 0.25  # Of the free cells. Fewer tiles that say `walkable` are bridges and the like.
_LEAST_BARE_SHAPES = 3  # Fewer are as likely to be left over.


class Candidate(NamedTuple):
    label: str
    on_floor: int  # How many of its tiles and objects stand on free cells.
    is_likely: bool
    rules: str  # Python for the rules in force, with this as well.


class _Sighting(NamedTuple):
    """Some markup on some items. It is a suspect if its words or its form suggest walls."""

    markup: Markup
    items: list[Item]
    is_suspect: bool


class Candidates:
    """A suspect is **likely** if it stands mostly on free cells. Otherwise it is the art of other markup."""

    def __init__(self, walls: Walls, projection: Projection, rules: Rules) -> None:
        self._walls = walls
        self._projection = projection
        self._rules = rules
        self._items = [item for item in walls.items if can_be_wall(item) and not item.layer.has_parallax]
        self._adviser = Adviser(rules, self._items)
        self._on_floor = Census(~walls.blocked, projection)
        self._on_walls = Census(walls.blocked, projection)
        self._free_cells = walls.blocked.size - walls.counts.total()
        self._ever_true = {
            name for item in self._items for name, value in item.thing.properties.items() if is_true(value)
        }

    def found(self, *, only_likely: bool) -> list[Candidate]:
        """The likely ones first, and then by how much they would change."""
        groups: dict[Markup, list[Item]] = collections.defaultdict(list)
        suspects: dict[Markup, list[Item]] = collections.defaultdict(list)
        for markup, items, is_suspect in itertools.chain(
            self._by_layer(), self._by_item(), self._by_omission()
        ):
            groups[markup] += items
            suspects[markup] += items * is_suspect
        likely = {markup for markup, items in suspects.items() if items and self._is_in_the_open(items)}
        found = [
            Candidate(
                markup.label,
                self._on_floor.count(items),
                markup in likely,
                self._adviser.also_blocking(markup),
            )
            for markup, items in groups.items()
            if markup in likely or not only_likely
        ]
        found += self._floors(only_likely)
        found.sort(key=lambda entry: (not entry.is_likely, -entry.on_floor))
        # What covers every free cell is the ground.
        return [
            entry
            for entry in found
            if entry.on_floor and (entry.is_likely or entry.on_floor != self._free_cells)
        ]

    def _by_layer(self) -> Iterator[_Sighting]:
        by_layer: dict[Layer, list[Item]] = collections.defaultdict(list)
        for item in self._items:
            by_layer[item.layer].append(item)
        for layer, items in by_layer.items():
            name = layer.name
            markup = Markup(str(layer), f"thing.layer == {name!r}", "layers" if name.strip() else "", name)
            is_suspect = (
                _looks_solid(name, items)
                and self._is_mostly_silent(items)
                and not self._is_fenced_off(layer, items)
            )
            yield _Sighting(markup, list(filter(_is_unused, items)), is_suspect)

    def _by_item(self) -> Iterator[_Sighting]:
        used_classes = {item.thing.kind for item in self._items if item.mark}
        for item in filter(_is_unused, self._items):
            name, kind, properties, _, is_tile, _ = item.thing
            if name.strip():
                markup = Markup(f"objects named {quoted(name)}", f"thing.name == {name!r}", "objects", name)
                yield _Sighting(markup, [item], item.is_doubtful)
            if kind.strip():
                markup = Markup(f"class {quoted(kind)}", f"thing.kind == {kind!r}", "classes", kind)
                is_scenery = is_tile and vocabulary.is_scenery(kind) and not say_free(item.thing.properties)
                is_suspect = (is_scenery and kind not in used_classes) or (item.is_doubtful and not name)
                yield _Sighting(markup, [item], is_suspect)
            for key, value in properties.items():
                if key.strip() and vocabulary.property_blocks(key) is not False:
                    yield from self._by_property(item, key, value)

    def _by_property(self, item: Item, name: str, value: Any) -> Iterator[_Sighting]:
        """An object's properties are mostly the game's own data. A tile's are mostly about movement."""
        label = f"property {quoted(name)}"
        read = f"thing.properties.get({name!r})"
        is_tile = item.thing.is_tile
        is_about_blocking = vocabulary.mentions_blocking(name)
        if value == "":
            argument = "" if name in self._ever_true else "properties"
            markup = Markup(f"{label} with no value", f"{read} == ''", argument, name)
            yield _Sighting(markup, [item], is_tile or is_about_blocking)
        elif is_true(value) and (is_tile or is_about_blocking):
            markup = Markup(label, f"bool({read})", "properties", name)
            yield _Sighting(markup, [item], is_about_blocking or vocabulary.is_scenery(name))
        elif is_tile and vocabulary.is_ability(name) and not is_about_blocking:
            markup = Markup(f"{label} being {quoted(value)}", f"{read} == {value!r}")
            yield _Sighting(markup, [item], name not in self._ever_true)

    def _by_omission(self) -> Iterator[_Sighting]:
        """Where much of the ground says that it is floor and none that it is not, the rest may be walls."""
        tiles = [item for item in self._items if item.thing.is_tile]
        names = (name for item in tiles for name in item.thing.properties)
        for name, _ in collections.Counter(filter(vocabulary.is_floor_property, names)).most_common(1):
            test = f"thing.is_tile and {name!r} not in thing.properties"
            floors = [item for item in tiles if name in item.thing.properties]
            others = [item for item in filter(_is_unused, tiles) if name not in item.thing.properties]
            is_much = self._on_floor.count(floors) >= _LEAST_FLOOR_SHARE * self._free_cells
            is_suspect = is_much and not any(item.mark for item in floors)
            yield _Sighting(Markup(f"tiles without the property {quoted(name)}", test), others, is_suspect)

    def _floors(self, only_likely: bool) -> Iterator[Candidate]:
        """Layers that say where agents may walk."""
        is_likely = not any(item.mark for item in self._items)
        if self._rules.walkable is None and (is_likely or not only_likely):
            for name in filter(
                vocabulary.is_walkable, dict.fromkeys(item.thing.layer for item in self._items)
            ):
                outside = int(np.count_nonzero(~self._walls.covered_by([name]) & ~self._walls.blocked))
                label = f"cells off the layer {quoted(name)}"
                yield Candidate(label, outside, is_likely, self._adviser.walking_only_on(name))

    def _is_in_the_open(self, items: list[Item]) -> bool:
        least = _LEAST_SHARE * self._walls.counts.total() if items[0].thing.is_tile else 0
        return self._on_floor.count(items) > max(self._on_walls.count(items), least)

    def _is_mostly_silent(self, items: list[Item]) -> bool:
        """Where much of a layer is marked, as wall or as free, the rest was left open on purpose."""
        silent = {
            item for item in items if not (item.mark or say_free(item.thing.properties) or _names_sides(item))
        }
        spoken = [item for item in items if item not in silent]
        return self._on_floor.count(silent) > 2 * (
            self._on_floor.count(spoken) + self._on_walls.count(spoken)
        )

    def _is_fenced_off(self, layer: Layer, items: list[Item]) -> bool:
        """A lake or a mountain needs walls only around its edge."""
        if not layer.palette:
            return False
        drawn = layer.per_cell(in_palette(layer, items), self._projection)
        free = ~self._walls.blocked
        ways_in = np.count_nonzero(drawn & free & beside(~drawn & free))
        return bool(2 * ways_in <= np.count_nonzero(drawn & beside(~drawn)))


def _is_unused(item: Item) -> bool:
    return not item.mark and not item.is_ruled_out and not _names_sides(item)


def _names_sides(item: Item) -> bool:
    return item.thing.is_tile and names_sides(item.thing.properties)


def _looks_solid(name: str, items: list[Item]) -> bool:
    if vocabulary.is_overhead(name) or vocabulary.is_place(name) or vocabulary.is_walkable(name):
        return False
    entries = [item.source for item in items if isinstance(item.source, MapObject)]
    are_props = vocabulary.is_props(name) and any(entry.placed and _is_bare(entry) for entry in entries)
    # A shape that nobody sees and that says nothing has little to do but block.
    bare_shapes = sum(entry.shape.closed and not entry.placed and _is_bare(entry) for entry in entries)
    return vocabulary.is_scenery(name) or are_props or bare_shapes >= _LEAST_BARE_SHAPES


def _is_bare(entry: MapObject) -> bool:
    return not (entry.name or entry.kind or entry.properties)
