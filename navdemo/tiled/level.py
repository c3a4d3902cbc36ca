"""The `Level` that a game gets, and `load_level`."""

import dataclasses
import os
import pathlib
import warnings
from collections.abc import Mapping
from typing import Any

from navdemo._checks import Point
from navdemo._collector import CollectorPaused
from navdemo._names import ByName
from navdemo.grid import Grid, Link, Obstacle, Zone
from navdemo.grid.grid import layers_of, shaped_grid
from navdemo.tiled.bundled import bundled_levels
from navdemo.tiled.document import Document
from navdemo.tiled.errors import LevelError, inside, printable, quoted
from navdemo.tiled.files import Files
from navdemo.tiled.fixtures import add_doors, add_links, add_zones, name_of
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.opacity import add_opacity
from navdemo.tiled.properties import lookup
from navdemo.tiled.rules import Rules
from navdemo.tiled.side_view import add_side_markup
from navdemo.tiled.sides import add_edges
from navdemo.tiled.survey import Survey
from navdemo.tiled.vocabulary import folded

_NAMES_SUGGESTED = 12


@dataclasses.dataclass(frozen=True)
class LevelObject:
    """An object drawn in Tiled, in world coordinates. `kind` is its class.

    `outline` is its vertices in order: one for a point, and the route of a polyline. `center` is the middle
    of their bounding box. `id` is Tiled's, or 0 in a file too old to have any. `layer` is a name.
    """

    name: str
    kind: str
    properties: dict[str, Any]
    center: Point
    outline: tuple[Point, ...]
    id: int
    layer: str


class Level:
    """A Tiled map, ready to navigate. Made by `load_level`. A deep copy or a pickle is independent of it."""

    grid: Grid
    objects: list[LevelObject]
    by_id: Mapping[int, LevelObject]
    properties: dict[str, Any]
    doors: dict[str, Obstacle]
    links: dict[str, Link]
    zones: dict[str, Zone]

    def __init__(self, survey: Survey, diagonals: str) -> None:
        self._document = document = survey.document
        self._is_side_view = survey.is_side_view
        costs = survey.costs.per_cell(1.0) if survey.costs.values else None
        terrain = survey.terrains.distinct() if survey.terrains.values else None
        self.grid = shaped_grid(document.projection.geometry, survey.walls.blocked, costs, diagonals, terrain)
        if len((drawn := survey.walls.drawn).fragments):
            layers_of(self.grid).write_shapes(drawn.filled, drawn.fragments)
        self.doors = ByName(add_doors(document, self.grid, survey.tracer, survey.passages))
        exits = map(name_of, filter(survey.passages.is_exit, survey.passages.doorways))
        self._open_exits = {name for name in exits if not self.doors[name].enabled}
        self.links = ByName(add_links(document, self.grid, survey.passages, survey.cost_reader))
        self.zones = ByName(add_zones(document, self.grid, survey.tracer))
        add_edges(document, self.grid)
        add_opacity(document, self.grid, survey.tracer, survey.walls.items)
        if survey.is_side_view:
            add_side_markup(document, self.grid, survey.tracer, survey.walls.items)
        self.properties = ByName(document.properties)
        self.objects = [
            _in_world(entry, layer, document) for layer in document.layers for entry in layer.objects
        ]
        self.by_id = {entry.id: entry for entry in self.objects if entry.id}
        self._points = ByName((entry.name, entry.center) for entry in reversed(self.objects))

    def point(self, name: str) -> Point:
        """The centre of the first object called `name`. Raises `KeyError` if there is none."""
        if name in self._points:
            return self._points[name]
        names = sorted({entry.name for entry in self.objects} - {""})[:_NAMES_SUGGESTED]
        raise KeyError(
            f"no object is named {name!r}; names include: {', '.join(map(quoted, names)) or 'none'}"
        )


def document_of(level: Level) -> Document:
    """What the level's files say: its layers, its `projection` and the `files` themselves."""
    return level._document


def is_side_view(level: Level) -> bool:
    return level._is_side_view


def swinging_door(level: Level, entry: MapObject) -> Obstacle | None:
    """The door whose opening hides an object's picture. One that leads away is open from the start."""
    name = name_of(entry)
    return level.doors.get(name) if entry.is_a("door") and name not in level._open_exits else None


def load_level(
    path: str | os.PathLike[str],
    *,
    y_up: bool = True,
    diagonals: str = "both_free",
    rules: Rules = Rules(),  # noqa: B008 (it is immutable)
    view: str | None = None,
) -> Level:
    """Read a Tiled map, `.tmx` or JSON, or a bundled level by its name. No image is opened.

    The world is in pixels, with y up as in pyglet, or down as in pygame if not `y_up`. A file that cannot be
    used raises `LevelError`; one that is merely doubtful, as when nothing in it blocks, gives a warning.
    `view` is "top" or "side". With neither it is the first, and warns of a level that looks like the second.

    >>> level = load_level("town")
    >>> x, y = level.grid.cell_at(level.point("gate"))
    >>> bool(level.grid.blocked[y, x])
    False
    """
    level, survey = read_level(path, y_up, diagonals, rules, view)
    for doubt in survey.warnings():
        warnings.warn(printable(f"{survey.document.path}: {doubt}"), stacklevel=2)
    return level


def read_level(
    path: str | os.PathLike[str], y_up: bool, diagonals: str, rules: Rules, view: str | None = None
) -> tuple[Level, Survey]:
    """`load_level`, with the warnings left in the survey."""
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, not {quoted(rules)}")
    if not (view is None or (isinstance(view, str) and view in ("top", "side"))):
        raise ValueError(f'view must be "top", "side" or None, not {quoted(view)}')
    file = pathlib.Path(path)
    if not os.path.isfile(file):
        file = bundled_levels().get(str(file), file)
    files = {file: None}
    try:
        with inside(file), CollectorPaused():
            return _read(file, files, bool(y_up), diagonals, rules, view)
    except LevelError as error:
        error.files = list(files)
        raise


def _read(
    file: pathlib.Path, files: Files, y_up: bool, diagonals: str, rules: Rules, view: str | None
) -> tuple[Level, Survey]:
    if file.stem == str(file) and not os.path.exists(file):
        raise LevelError(f"no such file, nor one of the bundled levels: {', '.join(bundled_levels())}")
    try:
        document = Document(file, y_up, files)
        survey = Survey(document, rules, view or _stated_view(document))
        return Level(survey, diagonals), survey
    except RecursionError:
        raise LevelError("its groups or values are nested too deep") from None


def _stated_view(document: Document) -> str | None:
    """A map may say it with a property."""
    view = folded(str(lookup(document.properties, "view", "")))
    return view if view in ("top", "side") else None


def _in_world(entry: MapObject, layer: Layer, document: Document) -> LevelObject:
    shape = entry.shape.moved(document.projection.screen_to_world)
    x, y = shape.centre.tolist()
    outline = tuple(map(tuple, shape.vertices.tolist()))
    return LevelObject(
        entry.name, entry.kind, ByName(entry.properties), (x, y), outline, entry.source.id, layer.name
    )
