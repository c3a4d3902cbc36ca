"""Which tiles and objects are walls, and by which rule. `blocking` turns them into cells."""

from typing import Any

from navdemo.tiled import vocabulary
from navdemo.tiled.document import Document
from navdemo.tiled.errors import quoted
from navdemo.tiled.items import Basis, Item, Mark, items_of
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.properties import Properties, is_true, lookup
from navdemo.tiled.rules import Rules, is_automatic
from navdemo.tiled.vocabulary import folded

_DECIDED = Mark("decide", Basis.DECIDED)
_FRAME_SHARE = 0.9  # Of the map. An object that fills this much is its frame, whatever it calls itself.


def marked_items(document: Document, rules: Rules) -> dict[Layer, list[Item]]:
    """Every layer's items, with a `mark` on those that block."""
    items = {layer: items_of(layer) for layer in document.layers}
    marker = _Automatic(document, items) if is_automatic(rules) else _Named(rules)
    for layer, of_layer in items.items():
        marker.mark(layer, list(filter(can_be_wall, of_layer)))
        for item in of_layer if rules.decide else ():
            _decide(item, rules)
    return items


def can_be_wall(item: Item) -> bool:
    """Doors and links are switchable, and a stray click leaves a rectangle of no size."""
    entry = item.source
    if not isinstance(entry, MapObject):
        return True
    is_stray_click = len(entry.shape.vertices) == 1 and not entry.source.point
    return not (is_stray_click or entry.is_a("door") or entry.is_a("link"))


def says_it_is_free(item: Item) -> bool:
    """Whether it has a property such as `collides: false` or `walkable: true`."""
    return any(
        value != "" and vocabulary.property_blocks(name) == (not is_true(value))
        for name, value in item.thing.properties.items()
    )


def _decide(item: Item, rules: Rules) -> None:
    assert rules.decide
    answer = rules.decide(item.thing._replace(properties=dict(item.thing.properties)))
    if answer is not None and can_be_wall(item):
        item.mark, item.is_ruled_out = _DECIDED if is_true(answer) else None, not is_true(answer)


def _layer_mark(layer: Layer, basis: Basis) -> Mark:
    return Mark(str(layer), basis, "layers", layer.source.name)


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
        self._layers, self._properties, self._classes, self._objects = (
            set(map(folded, names or ())) - {""}
            for names in (rules.layers, rules.properties, rules.classes, rules.objects)
        )

    def mark(self, layer: Layer, items: list[Item]) -> None:
        of_layer = self._of_layer(layer)
        for item in items:
            item.mark = (of_layer if item.thing.is_tile else None) or self._of_item(item) or of_layer

    def _of_layer(self, layer: Layer) -> Mark | None:
        if mark := self._of_properties(layer.properties):
            return _inherited(layer, mark)
        is_named = any(
            folded(part.name) in self._layers or folded(part.class_) in self._classes
            for part in layer.lineage
        )
        return _layer_mark(layer, Basis.STATED) if is_named else None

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
        self._projection = document.projection
        owners = [layer.properties for layer in items]
        owners += [item.thing.properties for of_layer in items.values() for item in of_layer]
        # A property with no value is a tag. But where others give it one, the empty ones are unset.
        self._valued = {folded(name) for owner in owners for name, value in owner.items() if value != ""}

    def mark(self, layer: Layer, items: list[Item]) -> None:
        for item in items:
            item.mark = self._of_properties(item.thing.properties) or self._of_labels(item)
        if of_layer := self._of_layer(layer):
            walls = self._walls_among_tiles(layer, items) if layer.palette else _walls_among_objects(items)
            if len(walls) < len(items):
                of_layer = of_layer._replace(argument="")  # Naming the layer would block all of it.
            for item in walls:
                item.mark = _combined(item, of_layer)

    def _of_layer(self, layer: Layer) -> Mark | None:
        """The innermost name that says anything decides."""
        if mark := self._of_properties(layer.properties):
            return _inherited(layer, mark)
        names = [name for part in reversed(layer.lineage) for name in (part.name, part.class_)]
        for blocks in map(vocabulary.layer_blocks, names):
            if blocks is not None:
                return _layer_mark(layer, Basis.STATED) if blocks else None
        own_names = layer.source.name, layer.source.class_
        if any(map(vocabulary.is_barrier, own_names)):
            return _layer_mark(layer, Basis.IMPLIED)
        return _layer_mark(layer, Basis.PICTURED) if any(map(vocabulary.is_wall, own_names)) else None

    def _of_properties(self, properties: Properties) -> Mark | None:
        for name, value in properties.items():
            blocks = vocabulary.property_blocks(name)
            if blocks is None:
                continue
            if value == "":
                if blocks and folded(name) not in self._valued:
                    return _property_mark(name, Basis.IMPLIED)
            elif not blocks:
                if vocabulary.is_walkable(name) and not is_true(value):
                    return Mark(f"property {quoted(folded(name))} being false", Basis.IMPLIED)
            elif vocabulary.layer_blocks(name):
                if is_true(value):
                    return _property_mark(name)
            elif _is_ticked(value):  # A `wall` or a `block` that holds anything else says which one.
                return _property_mark(name, Basis.IMPLIED)
        return None

    def _of_labels(self, item: Item) -> Mark | None:
        """By what it calls itself."""
        thing = item.thing
        # Tiles once had no class, and maps of that time give them a property instead.
        kind = thing.kind or str(lookup(thing.properties, "type", ""))
        labels = [
            label for label in (kind, thing.name) if vocabulary.is_blocker(label) or vocabulary.is_wall(label)
        ]
        if not labels or vocabulary.is_place(kind) or says_it_is_free(item) or self._is_exempt(item):
            return None
        basis = Basis.PICTURED if thing.is_tile and vocabulary.is_wall(kind) else Basis.IMPLIED
        if labels[0] != kind:
            return _name_mark(thing.name, basis)
        return (
            _class_mark(kind, basis) if thing.kind else Mark(f"property 'type' being {quoted(kind)}", basis)
        )

    def _is_exempt(self, item: Item) -> bool:
        """A tile's own shapes say more than its class does, and a frame around the map would fill it."""
        if not isinstance(item.source, MapObject):
            return bool(item.source.shapes)
        left, bottom, right, top = self._projection.bounds
        return item.source.shape.area >= _FRAME_SHARE * (right - left) * (top - bottom)

    def _walls_among_tiles(self, layer: Layer, items: list[Item]) -> list[Item]:
        """A layer that is filled to its edges has a tile that stands for nothing."""
        is_filled = None not in layer.palette
        walls = [
            item
            for item in items
            if item.mark
            or not (says_it_is_free(item) or (is_filled and vocabulary.is_empty(item.thing.kind)))
        ]
        return walls or items  # A layer painted in one tile means the same whichever it is.


def _walls_among_objects(items: list[Item]) -> list[Item]:
    """A layer of walls often holds the spawns, items and portals too."""
    has_named_walls = any(item.mark for item in items)
    places = {item for item in items if not item.mark and _is_place(item)}
    walls = []
    for item in items:
        labels = list(filter(None, (item.thing.name, item.thing.kind)))
        if item.mark:
            walls.append(item)
        elif item in places or says_it_is_free(item):
            continue
        elif has_named_walls and labels and not any(map(vocabulary.is_scenery, labels)):
            item.is_doubtful = not places
        else:
            walls.append(item)
    return walls


def _is_place(item: Item) -> bool:
    assert isinstance(item.source, MapObject)
    name, kind = item.thing.name, item.thing.kind
    return (
        vocabulary.is_place(name)
        or vocabulary.is_place(kind)
        or bool(item.source.source.point and (name or kind))
    )


def _combined(item: Item, of_layer: Mark) -> Mark:
    """The mark of a wall on a marked layer."""
    if of_layer.basis is Basis.PICTURED and not item.tile:
        of_layer = of_layer._replace(basis=Basis.IMPLIED)  # A shape is no picture.
    if not item.mark or (item.thing.is_tile and of_layer.basis is Basis.STATED):
        return of_layer
    return item.mark._replace(basis=min(item.mark.basis, of_layer.basis))


def _is_ticked(value: Any) -> bool:
    return folded(str(value)) in ("true", "1", "yes")
