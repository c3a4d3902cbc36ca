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


def stacked(maps: list[list[Layer]], above: str | None, among: list[str]) -> Stack:
    """Of each map's layers. A name need not be in all of them."""
    stacks = [_stacked(layers, above, among) for layers in maps]
    return Stack._make([layer for layers in part for layer in layers] for part in zip(*stacks, strict=True))


def _stacked(layers: list[Layer], above: str | None, among: list[str]) -> Stack:
    """Unless `above` says otherwise, the layers after those named in `among` stay over them, as in Tiled."""
    named = {layer for name in among for layer in layers_named(layers, name)}
    walked = [layer for layer in layers if layer in named]
    for layer in walked:
        if layer.has_parallax:
            raise ValueError(f"among cannot take {layer}: with parallax, it has no place on the ground")
    if above is not None and (found := layers_named(layers, above)):
        first_over = layers.index(found[0])
    else:
        first_over = min(first_overhead(layers), layers.index(walked[-1]) + 1 if walked else len(layers))
    under = layers[:first_over]
    over = layers[first_over:]
    return Stack(
        [layer for layer in under if layer not in named],
        walked,
        [layer for layer in over if layer not in named],
    )


def listed_names(among: str | Iterable[str] | None) -> list[str]:
    if among is None:
        return []
    names = list(among) if isinstance(among, Iterable) and not isinstance(among, str) else [among]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"among must be the name of a layer or a list of names, not {reprlib.repr(among)}")
    return names


def layers_named(layers: list[Layer], name: str) -> list[Layer]:
    """The layers of that name, and those in groups of that name."""
    return [
        layer for layer in layers if any(normalized(part.name) == normalized(name) for part in layer.lineage)
    ]


def check_names(layers: list[Layer], names: Iterable[str], argument: str) -> None:
    known = list(dict.fromkeys(part.name for layer in layers for part in layer.lineage))
    for name in names:
        if normalized(name) not in map(normalized, known):
            raise ValueError(f"{argument} must name one of {known}, not {name!r}")


def first_overhead(layers: list[Layer]) -> int:
    is_overhead = [any(words_in(part.name) & _ABOVE_WORDS for part in layer.lineage) for layer in layers]
    return [*is_overhead, True].index(True)
