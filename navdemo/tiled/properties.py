"""Custom properties, from each of the layouts that Tiled has had to one dictionary."""

import math
from typing import Any, TypeAlias

from navdemo.tiled import schema
from navdemo.tiled.errors import LevelError, inside, quoted
from navdemo.tiled.files import checked

Properties: TypeAlias = dict[str, Any]

_SCALARS: dict[str, type] = {"int": int, "float": float, "bool": bool}
_ABSENT = object()
_COST_RANGE = 1e-15, 1e15  # What a Grid accepts.


class ObjectId(int):
    """The value of a property that refers to an object. 0 refers to none."""


def properties_of(node: schema.Node) -> Properties:
    entries = node.properties or []
    if isinstance(entries, dict):
        types = node.propertytypes
        entries = [schema.Property(name, types.get(name, "string"), value) for name, value in entries.items()]
    return {entry.name: _value_of(entry) for entry in entries}


def _value_of(entry: schema.Property) -> Any:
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
                return [_value_of(part) for part in parts]
            return {part.name: _value_of(part) for part in parts}
    return entry.value


def lookup(properties: Properties, name: str, default: Any = None) -> Any:
    """The property called `name` in any letter case."""
    return next((value for key, value in properties.items() if key.strip().casefold() == name), default)


def is_true(value: Any) -> bool:
    """Untyped properties are text, in which "false" is not true."""
    if isinstance(value, str):
        return value.strip().casefold() not in ("", "false", "0", "no", "off", "none")
    return bool(value)


def cost_in(properties: Properties) -> float | None:
    """The `cost` property, if there is one."""
    value = lookup(properties, "cost", _ABSENT)
    if value is _ABSENT:
        return None
    try:
        cost = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        cost = math.nan
    if not _COST_RANGE[0] <= cost <= _COST_RANGE[1]:
        raise LevelError(f"cost must be a finite number above 0, not {quoted(value)}")
    return cost


def terrain_in(properties: Properties) -> str | None:
    """The `terrain` property, if there is one. An enum may be saved as its number."""
    value = lookup(properties, "terrain", "")
    return str(value) if isinstance(value, str | int) and value != "" else None
