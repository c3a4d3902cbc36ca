"""Which tiles and objects are walls, and by which rule. `blocking` turns them into cells."""

import itertools
from typing import Any

from navdemo._names import ByName
from navdemo.tiled import vocabulary
from navdemo.tiled.document import Document
from navdemo.tiled.errors import quoted
from navdemo.tiled.items import Basis, Item, Mark, can_be_wall, items_of, layer_mark
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.properties import Properties, is_true, lookup, say_free
from navdemo.tiled.rules import Rules, is_automatic
from navdemo.tiled.side_view import SideMarker
from navdemo.tiled.side_words import ROLES
from navdemo.tiled.vocabulary import folded

_DECIDED = Mark("decide", Basis.DECIDED)
_FRAME_SHARE = 0.9  # Of the map. An object that fills this much is its frame, whatever it calls itself.


def marked_items(
    document: Document, rules: Rules, is_side_view: bool
) -> tuple[dict[Layer, list[Item]], list[str]]:
    """Every layer's items, with a `mark` on those that block; and what had to be guessed."""
    items = {layer: items_of(layer) for layer in document.layers}
    marker = _Automatic(document, items) if is_automatic(rules) else _Named(rules)
    for layer, of_layer in items.items():
        if layer.has_parallax and not layer.is_among(rules.layers or ()):
            for item in of_layer:
                item.is_ruled_out = True
        else:
            marker.mark(layer, list(filter(can_be_wall, of_layer)))
    guesses = SideMarker(document, items, is_automatic(rules)).guesses if is_side_view else []
    for item in itertools.chain(*items.values()) if rules.decide else ():
        _decide(item, rules, is_side_view)
    return items, [] if rules.decide else [f"{guess}. Settle it with Rules(decide=...)" for guess in guesses]


def _decide(item: Item, rules: Rules, is_side_view: bool) -> None:
    assert rules.decide
    answer = rules.decide(item.thing._replace(properties=ByName(item.thing.properties)))
    if isinstance(answer, str) and answer in ROLES:
        if not is_side_view:
            raise ValueError(f'decide may return {answer!r} only with view="side"')
        item.take_role(answer)
    elif answer is not None and can_be_wall(item):
        item.role = None
        item.is_ruled_out = not is_true(answer)
        item.is_doubtful = False
        item.mark = None if item.is_ruled_out else _DECIDED


def _property_mark(name: str, basis: Basis = Basis.STATED) -> Mark:
    return Mark(f"property {quoted(folded(name))}", basis, "properties", folded(name))


def _class_mark(kind: str, basis: Basis) -> Mark:
    return Mark(f"class {quoted(folded(kind))}", basis, "classes", folded(kind))


def _name_mark(name: str, basis: Basis) -> Mark:
    return Mark(f"objects named {quoted(folded(name))}", basis, "objects", folded(name))


def _inherited(layer: Layer, mark: Mark) -> Mark:
    return mark._replace(label=f"{layer}, by its {mark.label}")


class _Named:
    """The markup that the caller named, taken at its word."""

    def __init__(self, rules: Rules) -> None:
        self._layers = rules.layers or ()
        self._properties, self._classes, self._objects = (
            set(map(folded, names or ())) - {""} for names in (rules.properties, rules.classes, rules.objects)
        )

    def mark(self, layer: Layer, items: list[Item]) -> None:
        of_layer = self._of_layer(layer)
        for item in items:
            item.mark = (of_layer if item.thing.is_tile else None) or self._of_item(item) or of_layer

    def _of_layer(self, layer: Layer) -> Mark | None:
        if mark := self._of_properties(layer.properties):
            return _inherited(layer, mark)
        is_named = layer.is_among(self._layers) or any(
            folded(part.class_) in self._classes for part in layer.lineage
        )
        return layer_mark(layer, Basis.STATED) if is_named else None

    def _of_item(self, item: Item) -> Mark | None:
        thing = item.thing
        if mark := self._of_properties(thing.properties):
            return mark
        if folded(thing.kind) in self._classes:
            return _class_mark(thing.kind, Basis.STATED)
        return _name_mark(thing.name, Basis.STATED) if folded(thing.name) in self._objects else None

    def _of_properties(self, properties: Properties) -> Mark | None:
        for name, value in properties.items():
            if folded(name) in self._properties and (value == "" or is_true(value)):
                return _property_mark(name)
        return None


class _Automatic:
    """The conventions that games use."""

    def __init__(self, document: Document, items: dict[Layer, list[Item]]) -> None:
        left, bottom, right, top = document.projection.bounds
        self._frame_area = _FRAME_SHARE * (right - left) * (top - bottom)
        owners = [layer.properties for layer in items]
        owners += [item.thing.properties for of_layer in items.values() for item in of_layer]
        # A property with no value is a tag. But where others give it one, the empty ones are unset.
        self._valued = {folded(name) for owner in owners for name, value in owner.items() if value != ""}

    def mark(self, layer: Layer, items: list[Item]) -> None:
        name_blocks = _name_blocks(layer)
        for item in items:
            item.mark = self._of_properties(item.thing.properties)
            if item.mark and item.mark.basis is Basis.IMPLIED and _calls_itself_a_place(item):
                item.mark = None  # An NPC whose `can_walk` is false is still no wall.
            elif not item.mark and name_blocks is not False:
                item.mark = self._of_labels(item)
        if of_layer := self._of_layer(layer, name_blocks):
            walls = _walls_among_tiles(layer, items) if layer.palette else _walls_among_objects(items)
            if len(walls) < len(items):
                of_layer = of_layer._replace(argument="")  # Naming the layer would block all of it.
            for item in walls:
                item.mark = _combined(item, of_layer)
        else:
            for item in items:
                item.is_prop = bool(item.mark or (item.tile and item.tile.shapes)) and _is_prop(item)

    def _of_layer(self, layer: Layer, name_blocks: bool | None) -> Mark | None:
        if mark := self._of_properties(layer.properties):
            return _inherited(layer, mark)
        if name_blocks is not None:
            return layer_mark(layer, Basis.STATED) if name_blocks else None
        own_names = layer.source.name, layer.source.class_
        if any(map(vocabulary.is_barrier, own_names)):
            return layer_mark(layer, Basis.IMPLIED)
        return layer_mark(layer, Basis.PICTURED) if any(map(vocabulary.is_wall_layer, own_names)) else None

    def _of_properties(self, properties: Properties) -> Mark | None:
        marks = filter(None, itertools.starmap(self._of_property, properties.items()))
        return min(marks, key=lambda mark: mark.basis, default=None)

    def _of_property(self, name: str, value: Any) -> Mark | None:
        if not vocabulary.property_blocks(name):
            is_denied = vocabulary.is_floor_property(name) and value != "" and not is_true(value)
            return Mark(f"property {quoted(folded(name))} being false", Basis.IMPLIED) if is_denied else None
        if value == "":
            return None if folded(name) in self._valued else _property_mark(name, Basis.IMPLIED)
        if vocabulary.is_wall(name) or vocabulary.is_barrier(name):  # Any other value says which one.
            return _property_mark(name, Basis.IMPLIED) if folded(str(value)) in ("true", "1", "yes") else None
        return _property_mark(name) if is_true(value) else None

    def _of_labels(self, item: Item) -> Mark | None:
        """By what it calls itself. Tiles once had no class, and old maps use a property `type` instead."""
        thing = item.thing
        kind = thing.kind or str(lookup(thing.properties, "type", ""))
        by_kind, by_name = (
            vocabulary.is_blocker(label) or vocabulary.is_wall(label) for label in (kind, thing.name)
        )
        if (
            not (by_kind or by_name)
            or vocabulary.is_place(kind)
            or say_free(item.thing.properties)
            or self._is_exempt(item)
        ):
            return None
        basis = Basis.PICTURED if thing.is_tile and vocabulary.is_wall(kind) else Basis.IMPLIED
        if not by_kind:
            return _name_mark(thing.name, basis)
        if not thing.kind:
            return Mark(f"property 'type' being {quoted(kind)}", basis)
        return _class_mark(kind, basis)

    def _is_exempt(self, item: Item) -> bool:
        """A tile's own shapes say more than its class does, and a frame around the map would fill it."""
        if isinstance(item.source, MapObject):
            return item.source.shape.area >= self._frame_area
        return bool(item.source.shapes)


def _name_blocks(layer: Layer) -> bool | None:
    """The innermost name or class that says anything decides."""
    names = (name for part in reversed(layer.lineage) for name in (part.name, part.class_))
    return next((blocks for blocks in map(vocabulary.layer_blocks, names) if blocks is not None), None)


def _walls_among_tiles(layer: Layer, items: list[Item]) -> list[Item]:
    """A layer that is filled to its edges has a tile that stands for nothing."""
    is_filled = None not in layer.palette
    walls = [
        item
        for item in items
        if item.mark
        or not (say_free(item.thing.properties) or (is_filled and vocabulary.is_empty(item.thing.kind)))
    ]
    return walls or items  # A layer painted in one tile means the same whichever it is.


def _walls_among_objects(items: list[Item]) -> list[Item]:
    """A layer of walls often holds the spawns, items and portals too.

    An unknown name is taken for one of those where walls call themselves walls, and otherwise for a wall.
    The guess is doubtful unless known places confirm the first case, or their absence the second.
    """
    has_named_walls = any(item.mark for item in items)
    places = {
        item for item in items if not item.mark and (_calls_itself_a_place(item) or _is_named_point(item))
    }
    walls = []
    for item in items:
        if not item.mark and (item in places or say_free(item.thing.properties)):
            continue
        labels = list(filter(None, (item.thing.name, item.thing.kind)))
        is_unknown = not item.mark and bool(labels) and not any(map(vocabulary.is_scenery, labels))
        item.is_doubtful = is_unknown and has_named_walls != bool(places)
        if not (is_unknown and has_named_walls):
            walls.append(item)
    return walls


def _calls_itself_a_place(item: Item) -> bool:
    return not item.thing.is_tile and any(map(vocabulary.is_place, (item.thing.name, item.thing.kind)))


def _is_named_point(item: Item) -> bool:
    return isinstance(item.source, MapObject) and item.source.is_named_point


def _is_prop(item: Item) -> bool:
    """An object with a picture or a name of its own, or a tile that calls itself an item."""
    thing = item.thing
    if thing.is_tile:
        return vocabulary.is_item(thing.kind)
    labels = thing.name, thing.kind
    is_wall = any(vocabulary.is_wall(label) or vocabulary.is_blocker(label) for label in labels)
    return bool(item.tile or any(labels)) and not is_wall


def _combined(item: Item, of_layer: Mark) -> Mark:
    """The mark of a wall on a marked layer."""
    if of_layer.basis is Basis.PICTURED and not item.tile:
        of_layer = of_layer._replace(basis=Basis.IMPLIED)  # A shape is no picture.
    if not item.mark or (item.thing.is_tile and of_layer.basis is Basis.STATED):
        return of_layer
    return item.mark._replace(basis=min(item.mark.basis, of_layer.basis))
