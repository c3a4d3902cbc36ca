"""One map of a level, and the things in it that a game finds by name."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from navdemo import _checks
from navdemo._checks import Cell, Point
from navdemo._kernel import Bools
from navdemo._names import ByName
from navdemo.grid import Grid, Link, Obstacle, Zone
from navdemo.grid.access import walls_of
from navdemo.grid.grid import layers_of
from navdemo.grid.realms import Area
from navdemo.grid.switches import id_of
from navdemo.tiled.affine import Affine, compose, shift
from navdemo.tiled.document import Document
from navdemo.tiled.errors import quoted
from navdemo.tiled.fixtures import Fixture, name_of
from navdemo.tiled.layers import MapObject
from navdemo.tiled.survey import Survey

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


class Named:
    """What a level and each of its maps have alike."""

    objects: list[LevelObject]
    by_id: Mapping[int, LevelObject]
    properties: dict[str, Any]
    doors: dict[str, Obstacle]
    links: dict[str, Link]
    zones: dict[str, Zone]

    def __init__(self, objects: list[LevelObject]) -> None:
        self.objects = objects
        self._points = ByName((entry.name, entry.center) for entry in reversed(objects))

    def point(self, name: str) -> Point:
        """The centre of the first object called `name`. Raises `KeyError` if there is none."""
        if name in self._points:
            return self._points[name]
        names = sorted({entry.name for entry in self.objects} - {""})[:_NAMES_SUGGESTED]
        raise KeyError(
            f"no object is named {name!r}; names include: {', '.join(map(quoted, names)) or 'none'}"
        )


class LevelMap(Named):
    """One of `Level.maps`. Its points are the level's: `origin` plus those that it would have alone."""

    name: str
    origin: Point

    def __init__(
        self,
        grid: Grid,
        area: Area,
        survey: Survey,
        fixtures: Iterable[Fixture],
        zone: Zone | None,
        documents: list[Document],
    ) -> None:
        self._documents = documents
        self._grid = grid
        self._area = area
        self._zone = zone
        self._is_loaded_with_zone = zone is not None
        self._document = document = survey.document
        self._is_side_view = survey.is_side_view
        self.name = area.name
        alone = document.projection.geometry.centres_of(np.zeros((1, 2), np.int64))[0]
        x, y = (self.center_of((0, 0)) - alone).tolist()
        self.origin = x, y
        super().__init__(objects_in(document, screen_to_level(self)))
        self.by_id = {entry.id: entry for entry in self.objects if entry.id}
        self.properties = ByName(document.properties)
        self.doors, self.links, self.zones = ByName(), ByName(), ByName()
        by_kind: dict[type, Any] = {Obstacle: self.doors, Link: self.links, Zone: self.zones}
        for entry, handle in fixtures:
            by_kind[type(handle)][_free_name(entry, by_kind[type(handle)])] = handle
        exits = map(name_of, filter(survey.passages.is_exit, survey.passages.doorways))
        self._open_exits = {name for name in exits if not self.doors[name].enabled}

    def __repr__(self) -> str:
        return f"<LevelMap {self.name!r}, {self._area.width} x {self._area.height} cells>"

    @property
    def zone(self) -> Zone:
        """A `Zone` of all of it. A map that was loaded alone has none until it is asked for."""
        if self._zone and (self._is_loaded_with_zone or layers_of(self._grid).find_switch(id_of(self._zone))):
            return self._zone
        count = self._area.width * self._area.height
        restored = [
            zone for zone in self._grid.zones if len(zone.cells) == count and zone not in self.zones.values()
        ]
        cells = np.indices((self._area.width, self._area.height)).reshape(2, -1).T
        self._zone = restored[0] if restored else self._grid.add_zone(cells, name=self.name)
        return self._zone

    def center_of(self, cell: Cell) -> Point:
        """The point of the level in the middle of one of its own cells."""
        x, y = _checks.cell(cell, "cell")
        return self._grid.center_of((x + self._area.x, y + self._area.y))

    def cell_at(self, point: Point) -> Cell:
        """Its own cell under a point of the level."""
        x, y = self._grid.cell_at(point)
        return x - self._area.x, y - self._area.y


def objects_in(document: Document, screen_to_world: Affine) -> list[LevelObject]:
    objects = []
    for layer in document.layers:
        for entry in layer.objects:
            shape = entry.shape.moved(screen_to_world)
            outline = tuple(shape.vertices)
            properties = ByName(entry.properties)
            objects.append(
                LevelObject(
                    entry.name, entry.kind, properties, shape.centre, outline, entry.source.id, layer.name
                )
            )
    return objects


def _free_name(entry: MapObject, taken: Mapping[str, object]) -> str:
    """Its own, or else its id. A very old file has no ids."""
    names = name_of(entry), f"#{entry.source.id}", f"#{entry.source.id}.{len(taken)}"
    return next(name for name in names if name not in taken)


def own_document(level_map: LevelMap) -> Document:
    return level_map._document


def documents_beside(level_map: LevelMap) -> list[Document]:
    """Those of all the maps of its level."""
    return level_map._documents


def is_seen_from_side(level_map: LevelMap) -> bool:
    return level_map._is_side_view


def own_blocked(level_map: LevelMap) -> Bools:
    return level_map._grid.blocked[level_map._area.window]


def screen_to_level(level_map: LevelMap) -> Affine:
    matrix = level_map._document.projection.screen_to_world
    return compose(shift(*level_map.origin), matrix) if any(level_map.origin) else matrix


def own_walls(level_map: LevelMap) -> Bools:
    """`walls_of` its cells."""
    return walls_of(level_map._grid)[level_map._area.window]


def area_of(level_map: LevelMap) -> Area:
    return level_map._area


def swinging_door(level_map: LevelMap, entry: MapObject) -> Obstacle | None:
    """The door whose opening hides an object's picture. One that leads away is open from the start."""
    name = name_of(entry)
    return level_map.doors.get(name) if entry.is_a("door") and name not in level_map._open_exits else None
