"""Custom properties, from each of the layouts that Tiled has had to one dictionary."""

from collections.abc import Callable
from typing import Any, TypeAlias

from navdemo._names import normalized
from navdemo.tiled import schema, vocabulary
from navdemo.tiled.errors import inside, quoted
from navdemo.tiled.files import checked
from navdemo.tiled.vocabulary import folded

Properties: TypeAlias = dict[str, Any]

_SCALARS: dict[str, type] = {"int": int, "float": float, "bool": bool}


class ObjectId(int):
    """The value of a property that refers to an object. 0 refers to none."""


def properties_of(node: schema.Node, locate: Callable[[str], str] = str) -> Properties:
    """`locate` respells the paths of a node that is not in the map's own file."""
    entries = node.properties or []
    if isinstance(entries, dict):
        types = node.propertytypes
        entries = [schema.Property(name, types.get(name, "string"), value) for name, value in entries.items()]
    return {normalized(entry.name): _value_of(entry, locate) for entry in entries}


def _value_of(entry: schema.Property, locate: Callable[[str], str]) -> Any:
    if entry.type == "file" and isinstance(entry.value, str):
        return locate(entry.value)
    if entry.type == "object":
        with inside(f"property {quoted(entry.name)}"):
            return ObjectId(checked(entry.value or 0, int))
    if entry.type in _SCALARS and isinstance(entry.value, str):
        with inside(f"property {quoted(entry.name)}"):
            return checked(entry.value or 0, _SCALARS[entry.type])
    if entry.type in ("list", "class") and isinstance(entry.value, list):
        with inside(f"property {quoted(entry.name)}"):
            parts = checked(entry.value, list[schema.Property])
            if entry.type == "list":
                return [_value_of(part, locate) for part in parts]
            return {part.name: _value_of(part, locate) for part in parts}
    return entry.value


def lookup(properties: Properties, name: str, default: Any = None) -> Any:
    """The property called `name` in any letter case."""
    for key, value in properties.items():
        if folded(key) == name:
            return value
    return default


def name_in(properties: Properties, name: str) -> str | None:
    """Text, or an enum saved as its number. A flag, or a reference to an object, is the game's own."""
    value = lookup(properties, name, "")
    return (normalized(str(value)) or None) if type(value) in (str, int) else None


def class_of(node: schema.Node) -> str:
    """Of a tile or an object. Tiled has kept it in two fields."""
    return normalized(node.class_, "NFC") or normalized(node.type, "NFC")


def say_free(properties: Properties) -> bool:
    """Whether one of them is such as `collides: false` or `walkable: true`."""
    return _say(properties, blocks=False)


def say_solid(properties: Properties) -> bool:
    """Whether one of them is such as `collides: true` or `walkable: false`."""
    return _say(properties, blocks=True)


def _say(properties: Properties, *, blocks: bool) -> bool:
    return any(
        value != "" and vocabulary.property_blocks(name) == (is_true(value) == blocks)
        for name, value in properties.items()
    )


def is_true(value: Any) -> bool:
    """Untyped properties are text, in which "false" is not true."""
    if isinstance(value, str):
        return folded(value) not in ("", "false", "0", "no", "off", "none")
    return bool(value)
