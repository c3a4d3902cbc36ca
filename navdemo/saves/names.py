"""The names in a save from a build that kept them as they were typed. Some may now coincide."""

import numpy as np

from navdemo._archive import below
from navdemo._names import normalized
from navdemo.saves import schema


def normalize_names(save: schema.Save) -> None:
    _merge_terrains(save.map)
    switches: list[schema.Obstacle | schema.Link] = [*save.map.obstacles, *save.map.links]
    for switch in switches:
        switch.key = switch.key and _key(switch.key)
    for profile in save.profiles:
        profile.keys = list(map(_key, profile.keys))
        profile.terrain = _merged(profile.terrain)
        profile.speeds = _merged(profile.speeds)


def _merge_terrains(saved: schema.Map) -> None:
    names = list(map(normalized, saved.terrain_names))
    if names != saved.terrain_names:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names), start=1)}
        terrain = schema.array_of(saved.terrain, "<i4", below(len(names) + 1), "terrain")
        saved.terrain = np.array([0, *map(numbers.get, names)], "<i4")[terrain].tobytes()
        saved.terrain_names = list(numbers)


def _merged(by_terrain: dict[str, float]) -> dict[str, float]:
    """Of several spellings, the tidy one decides."""
    tidy_last = sorted(by_terrain, key=lambda name: name == normalized(name))
    return {normalized(name): by_terrain[name] for name in tidy_last}


def _key(key: str) -> str:
    """One of nothing but spaces is spelled out, so that it still locks and opens."""
    return normalized(key) or ascii(key)
