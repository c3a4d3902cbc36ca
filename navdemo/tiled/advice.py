"""The `Rules(...)` to try, written as Python."""

import dataclasses
from typing import Any, NamedTuple

from navdemo.tiled.items import Item
from navdemo.tiled.rules import REPLACING, Rules, is_automatic
from navdemo.tiled.vocabulary import folded

_MOST_NAMES = 6  # More than this in one call are better left to the automatic rules.


class Markup(NamedTuple):
    """Some of a level's things. `test` picks them inside `decide`, as does `name` in `argument`, if any."""

    label: str
    test: str
    argument: str = ""
    name: str = ""


class Adviser:
    """Writes rules that block all that `rules` blocked among `items`, and something more."""

    def __init__(self, rules: Rules, items: list[Item]) -> None:
        self._given = {
            field.name: list(value) if isinstance(value, tuple) else value
            for field in dataclasses.fields(rules)
            if (value := getattr(rules, field.name)) != field.default
        }
        self._names = _spelled_out(items, rules.tile_shapes) if is_automatic(rules) else self._given

    def also_blocking(self, markup: Markup) -> str:
        if self._names is None or markup.argument not in REPLACING:
            return _call(self._given | {"decide": _Code(f"lambda thing: {markup.test} or None")})
        names = [*self._names.get(markup.argument, ()), markup.name]
        return _call(self._names | {markup.argument: names} | _without_names(self._given))

    def walking_only_on(self, layer: str) -> str:
        return _call(self._given | {"walkable": [layer]})


class _Code(str):
    __repr__ = str.__str__


def _spelled_out(items: list[Item], tile_shapes: bool | None) -> dict[str, Any] | None:
    """What the automatic rules found, which naming anything would replace. None if no short lists say it."""
    arguments: dict[str, Any] = {}
    named = dict.fromkeys((item.mark.argument, item.mark.name) for item in items if item.mark)
    if tile_shapes is not False and any(item.mark and item.tile and item.tile.shapes for item in items):
        named["tile_shapes", ""] = None
    for argument, name in named:
        arguments[argument] = argument == "tile_shapes" or [*arguments.get(argument, ()), name]
    layers = set(map(folded, arguments.get("layers", ())))
    is_too_wide = any(not item.mark and folded(item.thing.layer) in layers for item in items)
    return None if "" in arguments or is_too_wide or len(named) > _MOST_NAMES else arguments


def _without_names(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in REPLACING}


def _call(arguments: dict[str, Any]) -> str:
    return f"Rules({', '.join(f'{name}={value!r}' for name, value in arguments.items())})"
