"""Which layers of a level lie under NPCs, which over them, and which they walk among."""

import reprlib
from collections.abc import Iterable
from typing import NamedTuple

from navdemo._names import normalized
from navdemo.tiled.layers import Layer
from navdemo.tiled.vocabulary import words_in

_ABOVE_WORDS = frozenset(["above", "foreground", "overhead"])


class Stack(NamedTuple):
    """Each from the bottom up."""

    under: list[Layer]
    among: list[Layer]
    over: list[Layer]


def stacked(layers: list[Layer], above: str | None, among: str | Iterable[str] | None) -> Stack:
    """Unless `above` says otherwise, the layers after those named in `among` stay over them, as in Tiled."""
    named = {layer for name in _listed(among) for layer in layers_named(layers, name, "among")}
    walked = [layer for layer in layers if layer in named]
    for layer in walked:
        if layer.has_parallax:
            raise ValueError(f"among cannot take {layer}: with parallax, it has no place on the ground")
    if above is not None:
        first_over = layers.index(layers_named(layers, above, "above")[0])
    else:
        first_over = min(first_overhead(layers), layers.index(walked[-1]) + 1 if walked else len(layers))
    under = layers[:first_over]
    over = layers[first_over:]
    return Stack(
        [layer for layer in under if layer not in named],
        walked,
        [layer for layer in over if layer not in named],
    )


def _listed(among: str | Iterable[str] | None) -> list[str]:
    if among is None:
        return []
    names = list(among) if isinstance(among, Iterable) and not isinstance(among, str) else [among]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"among must be the name of a layer or a list of names, not {reprlib.repr(among)}")
    return names


def layers_named(layers: list[Layer], name: str, argument: str) -> list[Layer]:
    """The layers of that name, and those in groups of that name."""
    found = [
        layer for layer in layers if any(normalized(part.name) == normalized(name) for part in layer.lineage)
    ]
    if not found:
        names = list(dict.fromkeys(part.name for layer in layers for part in layer.lineage))
        raise ValueError(f"{argument} must name one of {names}, not {name!r}")
    return found


def first_overhead(layers: list[Layer]) -> int:
    is_overhead = [any(words_in(part.name) & _ABOVE_WORDS for part in layer.lineage) for layer in layers]
    return [*is_overhead, True].index(True)
