"""The `Level` that a game gets, and `load_level`."""

import dataclasses
import os
import pathlib
import warnings
from typing import Any

import numpy as np

from navdemo._checks import Point
from navdemo.grid import Grid, Link, Obstacle
from navdemo.tiled.blocking import Walls
from navdemo.tiled.bundled import bundled_levels
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import LevelError, inside, printable, quoted
from navdemo.tiled.fixtures import add_doors, add_links
from navdemo.tiled.ground import paint
from navdemo.tiled.layers import MapObject
from navdemo.tiled.properties import cost_in, terrain_in
from navdemo.tiled.rules import Rules

_NAMES_SUGGESTED = 12


@dataclasses.dataclass(frozen=True)
class LevelObject:
    """An object drawn in Tiled, in world coordinates. `kind` is its class.

    `outline` is its vertices in order: one for a point, and the route of a polyline. `center` is the middle
    of their bounding box.
    """

    name: str
    kind: str
    properties: dict[str, Any]
    center: Point
    outline: tuple[Point, ...]


class Level:
    """A Tiled map, ready to navigate. Made by `load_level`."""

    grid: Grid
    objects: list[LevelObject]
    doors: dict[str, Obstacle]
    links: dict[str, Link]

    def __init__(self, document: Document, diagonals: str, rules: Rules) -> None:
        tracer = Tracer(document.projection, rules.coverage, document.allowance)
        walls = Walls(document, rules, tracer)
        costs, painted = paint(document, tracer, cost_in)
        cost_map = np.array([1.0, *costs])[painted] if costs else None
        self.grid = Grid._shaped(document.projection.geometry, walls.blocked, cost_map, diagonals)
        # Nothing depends on the new grid yet, so its terrain needs none of the upkeep of an edit.
        terrains, self.grid._terrain = paint(document, tracer, terrain_in)
        self.grid._terrain_ids.update((name, number) for number, name in enumerate(terrains, start=1))
        self.doors = add_doors(document, self.grid, tracer)
        self.links = add_links(document, self.grid)
        self.objects = [_in_world(entry, document) for entry in document.objects]
        self._document = document
        self._blocked_by = dict(+walls.counts)

    def point(self, name: str) -> Point:
        """The centre of the first object called `name`. Raises `KeyError` if there is none."""
        for entry in self.objects:
            if entry.name == name:
                return entry.center
        names = sorted({entry.name for entry in self.objects} - {""})[:_NAMES_SUGGESTED]
        raise KeyError(
            f"no object is named {name!r}; names include: {', '.join(map(quoted, names)) or 'none'}"
        )


def document_of(level: Level) -> Document:
    """What the level's files say: its layers, its `projection` and the `files` themselves."""
    return level._document


def blocked_by(level: Level) -> dict[str, int]:
    """How many cells each rule blocked."""
    return level._blocked_by


def load_level(
    path: str | os.PathLike[str],
    *,
    y_up: bool = True,
    diagonals: str = "both_free",
    rules: Rules = Rules(),  # noqa: B008 (it is immutable)
) -> Level:
    """Read a map in Tiled's JSON format, or a bundled level by its name. No image is opened.

    The world is in pixels, with y up as in pyglet, or down as in pygame if not `y_up`. A file that cannot be
    used raises `LevelError`; one that is merely doubtful, as when nothing in it blocks, gives a warning.

    >>> level = load_level("town")
    >>> x, y = level.grid.cell_at(level.point("gate"))
    >>> bool(level.grid.blocked[y, x])
    False
    """
    level = read_level(path, y_up, diagonals, rules)
    for doubt in level._document.warnings:
        warnings.warn(f"{printable(level._document.path)}: {doubt}", stacklevel=2)
    return level


def read_level(path: str | os.PathLike[str], y_up: bool, diagonals: str, rules: Rules) -> Level:
    """`load_level`, with the warnings left in the document."""
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, not {quoted(rules)}")
    file = pathlib.Path(path)
    if not os.path.isfile(file):
        file = bundled_levels().get(str(file), file)
    with inside(file):
        try:
            return Level(Document(file, bool(y_up)), diagonals, rules)
        except RecursionError:
            raise LevelError("its groups or values are nested too deep") from None


def _in_world(entry: MapObject, document: Document) -> LevelObject:
    shape = entry.shape.moved(document.projection.screen_to_world)
    x, y = shape.centre.tolist()
    outline = tuple(map(tuple, shape.vertices.tolist()))
    return LevelObject(entry.source.name, entry.kind, dict(entry.properties), (x, y), outline)
