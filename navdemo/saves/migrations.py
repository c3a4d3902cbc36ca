"""Opening the durable part of any released version.

To change `schema`, raise `container.VERSION` and add the step from the version before to `MIGRATIONS`.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec
import numpy as np

from navdemo._archive import SaveError, below, damaged
from navdemo._names import normalized
from navdemo.saves import schema
from navdemo.saves.container import VERSION

Document: TypeAlias = dict[str, Any]


def opened(data: bytes, version: int) -> schema.Save:
    if version == VERSION:
        return schema.decode(data)
    try:
        document = msgspec.msgpack.decode(data)
        for each in range(version, VERSION):
            MIGRATIONS[each](document)
        return msgspec.convert(document, schema.Save, builtin_types=(bytes,))
    except SaveError:
        raise
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(repr(error)) from None


def _from_version_1(save: Document) -> None:
    """It kept names as they were typed, so some now coincide. What it lacks is added as it then behaved."""
    _merge_terrains(save["map"])
    for switch in *save["map"]["obstacles"], *save["map"]["links"]:
        switch["key"] = switch["key"] and _key(switch["key"])
    for profile in save["profiles"]:
        profile["keys"] = list(map(_key, profile["keys"]))
        profile["terrain"] = _merged(profile["terrain"])
        profile["speeds"] = _merged(profile["speeds"])
    for formation in save["formations"]:
        formation["call"] = b""
    save["map"] |= {"opacity": None, "areas": []}
    for link in save["map"]["links"]:
        link["cells"] = link.pop("from_cell").to_bytes(4, "little", signed=True)
    for obstacle in save["map"]["obstacles"]:
        obstacle |= {"opaque": True, "outlines": [], "is_shape": False}
    save["map"]["shapes"] = None
    _add_zeros(save["agents"], schema.AGENTS, "status", "box look look_entity looks paused push_time")
    _add_zeros(save["agents"], schema.AGENTS, "status", "falling jumped landing stance awaited_link turn")
    _add_zeros(save["orders"], schema.ORDERS, "kind", "loop min_distance pause surround")


def _add_zeros(table: dict[str, bytes], columns: schema.Columns, of_bytes: str, names: str) -> None:
    """`of_bytes` names a column that has one for each row."""
    for name in names.split():
        table[name] = np.zeros(len(table[of_bytes]), columns[name][0]).tobytes()


def _merge_terrains(saved: Document) -> None:
    names = list(map(normalized, saved["terrain_names"]))
    if names != saved["terrain_names"]:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names), start=1)}
        terrain = schema.array_of(saved["terrain"], "<i4", below(len(names) + 1), "terrain")
        saved["terrain"] = np.array([0, *map(numbers.get, names)], "<i4")[terrain].tobytes()
        saved["terrain_names"] = list(numbers)


def _merged(by_terrain: dict[str, float]) -> dict[str, float]:
    """Of several spellings, the tidy one decides."""
    tidy_last = sorted(by_terrain, key=lambda name: name == normalized(name))
    return {normalized(name): by_terrain[name] for name in tidy_last}


def _key(key: str) -> str:
    """One of nothing but spaces is spelled out, so that it still locks and opens."""
    return normalized(key) or ascii(key)


MIGRATIONS: dict[int, Callable[[Document], None]] = {1: _from_version_1}  # Each brings one to the next.
