"""Which objects lead to other maps, and between which cells."""

import pathlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from navdemo import _checks
from navdemo._checks import Cell
from navdemo._names import ByName, normalized
from navdemo.grid.edges import sides_of
from navdemo.grid.plane import STEP_U, STEP_V
from navdemo.tiled import vocabulary
from navdemo.tiled.errors import inside, quoted
from navdemo.tiled.ground import as_number
from navdemo.tiled.layers import MapObject
from navdemo.tiled.level_map import LevelObject, objects_in
from navdemo.tiled.passages import map_named_by
from navdemo.tiled.survey import Survey
from navdemo.tiled.vocabulary import folded, words_in

Place: TypeAlias = str | Cell
ExitRule: TypeAlias = Callable[[str, LevelObject], tuple[str, Place | None] | None]

_FILE_AND_CELL = re.compile(r"([^\s,;:]+\.(?:tmx|tmj|json))(?:[\s,;:]+(\d{1,9})[\s,;:]+(\d{1,9}))?", re.I)
_TO = re.compile(r"^(?:.*[\s_-])?(?:go)?to[\s_-]+", re.I)  # As in "to forest" and "door_to_inn".
_THICKEST_WALL = 2  # Cells, through which an exit or a landing finds the floor.


class Exit(NamedTuple):
    """Its cells are those of its two maps."""

    map: str
    entry: MapObject
    cells: list[Cell]
    to_map: str
    to_cell: Cell


class DeadEnd(NamedTuple):
    map: str
    exit: str
    reason: str


class _LeadsNowhereError(Exception):
    pass


class Exits:
    """Those `found` in some maps, and the `dead_ends` that were meant to be exits."""

    def __init__(self, surveys: Mapping[str, Survey], rule: ExitRule | None) -> None:
        self._surveys = ByName(surveys)
        self._names = {folded(name): name for name in surveys} | {name: name for name in surveys}
        self.found: list[Exit] = []
        self.dead_ends: list[DeadEnd] = []
        for name, survey in surveys.items():
            for entry, (to_map, place) in self._stated(name, rule) if rule else self._guessed(name):
                try:
                    with inside(survey.document.path), inside(entry):
                        self.found.append(self._exit(name, entry, to_map, place))
                except _LeadsNowhereError as error:
                    self.dead_ends.append(DeadEnd(name, str(entry), str(error)))

    def _map_named(self, text: str) -> str | None:
        """With or without its folder and its ending, and failing that in any letter case."""
        file = pathlib.PureWindowsPath(normalized(text))
        names = normalized(text), file.stem if file.suffix.lower() in (".tmx", ".tmj", ".json") else file.name
        return next(filter(None, map(self._names.get, (*names, *map(folded, names)))), None)

    def _stated(self, name: str, rule: ExitRule) -> Iterator[tuple[MapObject, tuple[str, Place | None]]]:
        document = self._surveys[name].document
        shown = objects_in(document, document.projection.screen_to_world)
        for entry, given in zip(document.objects, shown, strict=True):
            if (answer := rule(name, given)) is not None:
                yield entry, _checked(answer, f"{entry} of {quoted(name)}")

    def _guessed(self, name: str) -> Iterator[tuple[MapObject, tuple[str, Place | None]]]:
        for entry in self._surveys[name].document.objects:
            to_map, cell = self._destination_of(entry)
            if to_map is not None:
                found = self._map_named(to_map)
                place = (cell or self._stated_place(entry, found)) if found else None
                if found and isinstance(
                    place, tuple
                ):  # On an infinite map, Tiled's numbers are not the grid's.
                    column, row = self._surveys[found].document.projection.extent[:2]
                    place = place[0] - column, place[1] - row
                if place or found != name:  # Or it only says where it is.
                    yield entry, (to_map, place)

    def _destination_of(self, entry: MapObject) -> tuple[str | None, Cell | None]:
        """Its name, class or a property names a map, or gives a file as in "teleport inn.tmx,4,7"."""
        by_claim = sorted(entry.properties.items(), key=lambda item: not vocabulary.is_map(item[0]))
        for key, text in by_claim:
            if not isinstance(text, str):
                continue
            # Of a spawn or an NPC, a map may only be where it comes from.
            if self._map_named(text) and (vocabulary.is_heading(key) or not _is_spawn(entry)):
                return text, None
            is_command = vocabulary.is_heading(text.partition(" ")[0]) or _FILE_AND_CELL.match(text[:1000])
            if is_command and (match := _FILE_AND_CELL.search(text[:1000])):
                return match[1], (int(match[2]), int(match[3])) if match[2] else None
        for label, other in (entry.name, entry.kind), (entry.kind, entry.name):
            if vocabulary.is_way_out(label):
                for text in other, _TO.sub("", label):
                    if self._map_named(text):
                        return text, None
        return None if _is_spawn(entry) and not _has_heading(entry) else map_named_by(entry), None

    def _stated_place(self, entry: MapObject, to_map: str) -> Place | None:
        """A property names an object there, or two such as `start_x` and `start_y` give a cell."""
        names = {normalized(each.name) for each in self._surveys[to_map].document.objects} - {""}
        texts = _texts_of(entry)
        if named := [text for text in texts if text in names and not self._map_named(text)]:
            return named[0]
        x, y = (
            next((as_number(value) for key, value in entry.properties.items() if axis in words_in(key)), None)
            for axis in "xy"
        )
        return None if x is None or y is None or not abs(x) + abs(y) < 2**31 else (int(x), int(y))

    def _way_in(self, entry: MapObject, from_map: str, to_map: str) -> MapObject:
        """For an exit that gives no place: the exit back, a mark such as "from town", or a spawn."""
        objects = self._surveys[to_map].document.objects
        ways_back = [
            each for each in objects if self._map_named(self._destination_of(each)[0] or "") == from_map
        ]
        namesakes = [each for each in ways_back if each.name == entry.name]
        marks = [each for each in objects if words_in(each.name) == {"from", *words_in(from_map)}]
        spawns = list(filter(_is_spawn, objects))
        marks += [each for each in spawns if from_map in map(self._map_named, _texts_of(each))]
        for each in *marks, *namesakes, *ways_back, *spawns:
            return each
        raise _LeadsNowhereError(
            f"it names no place in {quoted(to_map)}, which has no exit back and no spawn"
        )

    def _exit(self, name: str, entry: MapObject, text: str, place: Place | None) -> Exit:
        if (to_map := self._map_named(text)) is None:
            raise _LeadsNowhereError(f"no map is named {quoted(text)}")
        there = self._surveys[to_map]
        if isinstance(place, tuple):
            ends, middle = _floor_by(there, [place]), place
        else:
            mark = self._way_in(entry, name, to_map) if place is None else _object_named(there, place, to_map)
            ends, middle = _floor_by(there, _cells_under(there, mark)), mark.cell
        if not ends:
            raise _LeadsNowhereError(f"there is no free cell by cell {middle} of {quoted(to_map)}")
        end = min(ends, key=lambda cell: (cell[0] - middle[0]) ** 2 + (cell[1] - middle[1]) ** 2)
        here = self._surveys[name]
        starts = [
            cell for cell in _floor_by(here, _cells_under(here, entry)) if (name, cell) != (to_map, end)
        ]
        if not starts:
            raise _LeadsNowhereError(f"it has no free cell to begin in, by cell {entry.cell}")
        return Exit(name, entry, starts, to_map, end)


def _texts_of(entry: MapObject) -> list[str]:
    return [normalized(value) for value in entry.properties.values() if isinstance(value, str)]


def _is_spawn(entry: MapObject) -> bool:
    return vocabulary.is_spawn(entry.name) or vocabulary.is_spawn(entry.kind)


def _has_heading(entry: MapObject) -> bool:
    return any(map(vocabulary.is_heading, entry.properties))


def _checked(answer: Any, what: str) -> tuple[str, Place | None]:
    if not (isinstance(answer, tuple | list) and len(answer) == 2 and isinstance(answer[0], str)):
        raise TypeError(f"exits must return None or (map_name, where), not {quoted(answer)} for {what}")
    name, place = answer
    if place is None or isinstance(place, str):
        return name, place
    return name, _checks.cell(place, f"the place that exits gave for {what}")


def _object_named(survey: Survey, name: str, map_name: str) -> MapObject:
    for entry in survey.document.objects:
        if normalized(entry.name) == normalized(name) != "":
            return entry
    raise _LeadsNowhereError(f"{quoted(map_name)} has no object named {quoted(name)}")


def _cells_under(survey: Survey, entry: MapObject) -> list[Cell]:
    """If it lies off the map, they do too."""
    y, x = survey.tracer.under([entry.shape], entry.cell)
    if len(x):
        return list(zip(x.tolist(), y.tolist(), strict=True))
    projection = survey.document.projection
    low, high = np.reshape(entry.shape.bounds, (2, 2))
    longest = 2 * max(projection.extent[2:])
    count = int(min((high - low).max() / min(projection.tile_size), longest)) * 2 + 2
    points = low + (high - low) * ((np.arange(count) + 0.5) / count)[:, None]
    return list(dict.fromkeys(map(projection.cell_at, points.tolist())))


def _floor_by(survey: Survey, cells: list[Cell]) -> list[Cell]:
    """Those that are free or, if none is, the nearest beside them. They are by row and then column."""
    geometry = survey.document.projection.geometry
    for _ in range(_THICKEST_WALL + 1):
        if free := [(x, y) for x, y in cells if geometry.contains((x, y)) and not survey.walls.blocked[y, x]]:
            return sorted(set(free), key=lambda cell: cell[::-1])
        places = {geometry.lattice_of(*cell) for cell in cells}
        cells = [
            geometry.cell_of(u + STEP_U[step], v + STEP_V[step])
            for u, v in places
            for step in sides_of(geometry)
        ]
    return []
