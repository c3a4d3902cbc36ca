"""The viewer's guess at the layers that NPCs walk among. It would sooner miss a tree than bury the crowd."""

import math

import numpy as np

from navdemo import Level, LevelMap
from navdemo.render.level_atlas import Atlas
from navdemo.render.level_feet import Feet, cells_with_tiles
from navdemo.render.level_layers import first_overhead, layers_named
from navdemo.tiled.layers import Layer
from navdemo.tiled.level import document_of
from navdemo.tiled.level_map import own_blocked
from navdemo.tiled.vocabulary import words_in

_SCENERY_WORDS = frozenset(["fringe", "tree", "trees"])  # Only a name tells sliced trees from a bridge.
_GROUND_SHARE = 1 / 3  # Of the free cells. A layer that covers more is taken for ground, however tall.


def scenery_layers(level: Level) -> list[str]:
    """The names that suit every map that has a layer of that name."""
    atlas = Atlas(None)
    by_map = [(document_of(each).layers, _scenery_in(each, atlas)) for each in level.maps.values()]
    names = dict.fromkeys(layer.source.name for _, chosen in by_map for layer in chosen)
    return [
        name
        for name in names
        if all(
            layer in chosen or (not chosen and _is_empty(layer))
            for layers, chosen in by_map
            for layer in layers_named(layers, name)
        )
    ]


def _is_empty(layer: Layer) -> bool:
    return not (
        layer.has_parallax
        or layer.source.image
        or any(layer.palette)
        or any(each.placed for each in layer.objects)
    )


def _scenery_in(level_map: LevelMap, atlas: Atlas) -> list[Layer]:
    """The layers of tile objects or tall tiles that lie over all the ground."""
    layers = document_of(level_map).layers
    feet = Feet(level_map, atlas)
    overhead = layers[first_overhead(layers) :]
    chosen: list[Layer] = []
    passed: list[Layer] = []
    for layer in layers:
        if not layer.is_visible or layer.has_parallax:
            continue
        if layer not in overhead and _is_ground(layer, level_map, feet):
            chosen = []
            passed = []
        elif _has_scenery(layer, feet, is_overhead=layer in overhead):
            # What was passed over goes under all that is chosen, so it must not have been laid on any of it.
            chosen = [kept for kept in chosen if not any(_overlap(kept, flat) for flat in passed)]
            chosen = [*chosen, layer]
            passed = []
        elif layer not in overhead:
            passed.append(layer)
    if chosen:  # Left out, the layers after the last would go over NPCs, and walls would hide their heads.
        chosen += [layer for layer in passed if layer.indices is not None]
    return chosen


def _has_scenery(layer: Layer, feet: Feet, *, is_overhead: bool) -> bool:
    if layer.indices is None:
        return any(entry.placed for entry in layer.objects)
    is_tall = feet.tall_tiles(layer)[[placed is not None for placed in layer.palette]]
    if is_overhead:  # Sorted, a flat roof would let heads through.
        return bool(is_tall.any() and is_tall.all())
    return bool(is_tall.any() or words_in(layer.source.name) & _SCENERY_WORDS)


def _overlap(lower: Layer, upper: Layer) -> bool:
    if lower.indices is None or upper.indices is None:
        return False
    return bool((cells_with_tiles(lower) & cells_with_tiles(upper)).any())


def _is_ground(layer: Layer, level_map: LevelMap, feet: Feet) -> bool:
    """Whether sorting NPCs into it would hide them nearly everywhere."""
    is_free = ~own_blocked(level_map)
    if layer.indices is not None:
        cells = (cells_with_tiles(layer) & ~feet.floor(layer) & is_free).sum()
    else:
        areas = (math.prod(entry.shape.size) for entry in layer.objects if entry.placed)
        cells = max(areas, default=0) / np.prod(document_of(level_map).projection.tile_size)
    return bool(layer.source.image or cells > _GROUND_SHARE * is_free.sum())
