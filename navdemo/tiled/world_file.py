"""Tiled's `.world` file: which maps it has, and where it puts them."""

import os
import pathlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from navdemo._checks import Point
from navdemo.tiled import schema
from navdemo.tiled.errors import LevelError, inside, quoted
from navdemo.tiled.files import beside, checked, read

SUFFIX = ".world"


class Listed(NamedTuple):
    file: pathlib.Path
    world: pathlib.Path | None = None  # The file that places it...
    offset: Point = 0.0, 0.0  # ...so far along the screen.


def is_world(path: str | os.PathLike[str]) -> bool:
    return pathlib.Path(path).suffix.lower() == SUFFIX


def maps_in(file: pathlib.Path) -> list[Listed]:
    with inside(file):
        world = checked(read(file, "world"), schema.World)
        maps = [Listed(beside(file, entry.file_name), file, (entry.x, entry.y)) for entry in world.maps]
        maps += (each for pattern in world.patterns for each in _matching(file, pattern))
        if not maps:
            raise LevelError("this world has no maps")
        return maps


def _matching(file: pathlib.Path, pattern: schema.WorldPattern) -> Iterator[Listed]:
    """Among the files beside it. The pattern's two groups are a map's column and row."""
    try:
        expression = re.compile(pattern.regexp)
    except (re.error, OverflowError, RecursionError) as error:
        raise LevelError(f"the pattern {quoted(pattern.regexp)} cannot be read: {error}") from None
    if expression.groups != 2:
        raise LevelError(f"the pattern {quoted(pattern.regexp)} must have two groups, for x and y")
    for other in sorted(file.parent.iterdir(), key=str):
        if match := expression.search(other.name):
            with inside(other.name):
                column, row = (checked(group, schema.Whole) for group in map(_number, match.groups()))
            x = column * pattern.multiplier_x + pattern.offset_x
            yield Listed(other, file, (x, row * pattern.multiplier_y + pattern.offset_y))


def _number(text: str | None) -> int:
    """Like Tiled, it takes what is no number for 0."""
    return int(text) if text and re.fullmatch(r"[+-]?\d+", text) else 0
