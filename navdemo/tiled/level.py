"""The `Level` that a game gets, and `load_level`."""

import contextlib
import os
import pathlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from navdemo._checks import Point
from navdemo._collector import CollectorPaused
from navdemo._names import ByName, normalized
from navdemo.grid import Grid
from navdemo.grid.access import geometry_of
from navdemo.grid.blueprint import Blueprint
from navdemo.grid.grid import layers_of, shaped_grid
from navdemo.grid.realms import Area
from navdemo.grid.switches import id_of
from navdemo.tiled.bundled import bundled_levels
from navdemo.tiled.document import Document
from navdemo.tiled.errors import LevelError, inside, printable, quoted
from navdemo.tiled.files import Files
from navdemo.tiled.fixtures import Fixture, add_doors, add_links, add_zones, identity_of
from navdemo.tiled.level_map import LevelMap, Named, is_seen_from_side, own_document
from navdemo.tiled.opacity import add_opacity
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import lookup
from navdemo.tiled.rules import Rules
from navdemo.tiled.side_view import add_side_markup
from navdemo.tiled.sides import add_edges
from navdemo.tiled.survey import Survey
from navdemo.tiled.vocabulary import folded

T = TypeVar("T")


class Level(Named):
    """Tiled maps, ready to navigate. Made by `load_level` or `load_world`. A deep copy is independent of it.

    Of several maps it has all the objects, and the `properties` and `by_id` of the first. A door, link or
    zone whose name an earlier map has taken is under "map/name".
    """

    grid: Grid
    maps: Mapping[str, LevelMap]

    def __init__(self, grid: Grid, maps: list[LevelMap], projection: Projection, files: Files) -> None:
        super().__init__([entry for each in maps for entry in each.objects])
        self.grid = grid
        blueprint = layers_of(grid).as_loaded
        assert blueprint
        blueprint.marks = [point for entry in self.objects for point in (entry.center, *entry.outline)]
        self.maps = ByName((each.name, each) for each in maps)
        self._listed = maps
        self._projection = projection
        self._files = list(files)
        self.by_id = maps[0].by_id
        self.properties = maps[0].properties
        self.doors = _joined((each.name, each.doors) for each in maps)
        self.links = _joined((each.name, each.links) for each in maps)
        self.zones = _joined((each.name, each.zones) for each in maps)

    def map_at(self, point: Point) -> LevelMap | None:
        """The map under a point, if any is."""
        x, y = cell = self.grid.cell_at(point)
        if not geometry_of(self.grid).contains(cell):
            return None
        numbers = layers_of(self.grid).area_by_cell
        number = numbers.item(y * self.grid.width + x) if len(numbers) else 0
        return self._listed[number] if number >= 0 else None


def _joined(tables: Iterable[tuple[str, dict[str, T]]]) -> dict[str, T]:
    joined = ByName[T]()
    for map_name, table in tables:
        for name, handle in table.items():
            joined[f"{map_name}/{name}" if name in joined else name] = handle
    return joined


def document_of(level: Level | LevelMap) -> Document:
    """What the files of a map say, or of a level's first."""
    return own_document(level._listed[0] if isinstance(level, Level) else level)


def projection_of(level: Level) -> Projection:
    """That of its whole grid."""
    return level._projection


def files_of(level: Level) -> list[pathlib.Path]:
    """All that it came from, images included. The one that was asked for is the first."""
    return level._files


def is_side_view(level: Level) -> bool:
    return all(map(is_seen_from_side, level._listed))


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
    check_options(rules, view)
    file = map_file(path)
    with loading(files := {file: None}):
        survey, grid, fixtures = read_map(file, files, bool(y_up), diagonals, rules, view)
        only = LevelMap(grid, layers_of(grid).areas[0], survey, fixtures, None, [survey.document])
        return Level(grid, [only], survey.document.projection, files), survey


def check_options(rules: Rules, view: str | None) -> None:
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, not {quoted(rules)}")
    if not (view is None or (isinstance(view, str) and view in ("top", "side"))):
        raise ValueError(f'view must be "top", "side" or None, not {quoted(view)}')


def map_file(path: str | os.PathLike[str]) -> pathlib.Path:
    """A file of that name, or else a bundled one."""
    file = pathlib.Path(path)
    return file if os.path.isfile(file) else bundled_levels().get(str(file), file)


def name_for(file: pathlib.Path) -> str:
    return normalized(file.stem)


@contextlib.contextmanager
def loading(files: Files) -> Iterator[None]:
    try:
        with CollectorPaused():
            yield
    except LevelError as error:
        error.files = list(files)
        raise


def read_map(
    file: pathlib.Path, files: Files, y_up: bool, diagonals: str, rules: Rules, view: str | None
) -> tuple[Survey, Grid, list[Fixture]]:
    """One map, in a grid of its own."""
    with inside(file):
        if file.stem == str(file) and not os.path.exists(file):
            raise LevelError(f"no such file, nor one of the bundled levels: {', '.join(bundled_levels())}")
        try:
            document = Document(file, y_up, files)
            files |= dict.fromkeys(document.files)
            survey = Survey(document, rules, view or _stated_view(document))
            files |= dict.fromkeys(document.project.files)  # A cost may be the first to ask for them.
            return survey, *_grid_for(survey, diagonals)
        except RecursionError:
            raise LevelError("its groups or values are nested too deep") from None


def _grid_for(survey: Survey, diagonals: str) -> tuple[Grid, list[Fixture]]:
    document = survey.document
    column, row, width, height = document.projection.extent
    area = Area(name_for(document.path), 0, 0, width, height, (column, row), 0)
    costs = survey.costs.per_cell(1.0) if survey.costs.values else None
    terrain = survey.terrains.distinct() if survey.terrains.values else None
    grid = shaped_grid(document.projection.geometry, survey.walls.blocked, costs, diagonals, terrain, (area,))
    layers = layers_of(grid)
    if len((drawn := survey.walls.drawn).fragments):
        layers.write_shapes(drawn.filled, drawn.fragments)
    fixtures = [
        *add_doors(document, grid, survey.tracer, survey.passages),
        *add_links(document, grid, survey.passages, survey.cost_reader),
        *add_zones(document, grid, survey.tracer),
    ]
    add_edges(document, grid)
    add_opacity(document, grid, survey.tracer, survey.walls.items)
    if survey.is_side_view:
        add_side_markup(document, grid, survey.tracer, survey.walls.items)
    layers.as_loaded = Blueprint.of(layers).kept()
    for entry, handle in fixtures:
        layers.as_loaded.identities[id_of(handle)] = identity_of(area, type(handle).__name__.lower(), entry)
    return grid, fixtures


def _stated_view(document: Document) -> str | None:
    """A map may say it with a property."""
    view = folded(str(lookup(document.properties, "view", "")))
    return view if view in ("top", "side") else None
