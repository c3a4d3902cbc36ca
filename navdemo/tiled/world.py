"""`load_world`: several maps in one grid, whose exits are links."""

import collections
import os
import pathlib
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from navdemo._kernel import Floats
from navdemo.grid.blueprint import EVERYTHING, Blueprint, Identity
from navdemo.grid.grid import checked_rule, layers_of
from navdemo.grid.profile import HAZARD_TERRAIN
from navdemo.grid.realms import Area
from navdemo.grid.rebuild import new_grid, rebuild
from navdemo.grid.shift import Shift
from navdemo.grid.switch_data import LinkData, ZoneData
from navdemo.grid.switches import id_of
from navdemo.tiled import packing
from navdemo.tiled.bundled import bundled_worlds
from navdemo.tiled.errors import MAX_CELLS, LevelError, printable, quoted
from navdemo.tiled.exits import DeadEnd, Exit, ExitRule, Exits
from navdemo.tiled.files import Files
from navdemo.tiled.fixtures import Fixture, identity_of, key_of, name_of
from navdemo.tiled.layers import MapObject
from navdemo.tiled.level import Level, check_options, loading, map_file, name_for, read_map
from navdemo.tiled.level_map import LevelMap
from navdemo.tiled.packing import Box
from navdemo.tiled.projection import Projection
from navdemo.tiled.rules import Rules
from navdemo.tiled.survey import Survey
from navdemo.tiled.tile_data import Extent
from navdemo.tiled.world_file import Listed, is_world, maps_in

Path: TypeAlias = str | os.PathLike[str]


class Findings(NamedTuple):
    """What `navdemo inspect` reports."""

    surveys: dict[str, Survey]
    exits: list[Exit]
    dead_ends: list[DeadEnd]
    overlaps: list[str]

    def warnings(self) -> Iterator[str]:
        for survey in self.surveys.values():
            yield from (f"{survey.document.path}: {doubt}" for doubt in survey.warnings())
        for name, entry, reason in self.dead_ends:
            yield f"{self.surveys[name].document.path}: the exit {entry} leads nowhere: {reason}"
        yield from self.overlaps


class _Map(NamedTuple):
    """As it is alone."""

    listed: Listed
    survey: Survey
    blueprint: Blueprint
    entries: dict[int, MapObject]  # By the id of its switch.

    @property
    def area(self) -> Area:
        return self.blueprint.areas[0]

    @property
    def projection(self) -> Projection:
        return self.survey.document.projection


def load_world(
    maps: Path | Iterable[Path],
    *,
    exits: ExitRule | None = None,
    y_up: bool = True,
    diagonals: str = "both_free",
    rules: Rules = Rules(),  # noqa: B008 (it is immutable)
    view: str | None = None,
) -> Level:
    """Read a Tiled `.world` file, or a list of maps and such files, as one `Level`.

    Maps that abut in a `.world` are joined edge to edge, and only links pass between others.
    `exits(map_name, object)` returns None or `(map_name, where)`, with `where` an object's name or a cell of
    that map. Without it, an object is an exit if a property names a map. The rest is as for `load_level`.

    >>> world = load_world("town.world")
    >>> world.map_at(world.maps["inn"].point("bar")).name
    'inn'
    """
    level, findings = read_world(maps, exits, y_up, diagonals, rules, view)
    for doubt in findings.warnings():
        warnings.warn(printable(doubt), stacklevel=2)
    return level


def read_world(
    paths: Path | Iterable[Path],
    rule: ExitRule | None,
    y_up: bool,
    diagonals: str,
    rules: Rules,
    view: str | None,
) -> tuple[Level, Findings]:
    """`load_world`, with the warnings left in the findings."""
    check_options(rules, view)
    checked_rule(diagonals)
    if not (rule is None or callable(rule)):
        raise TypeError(f"exits must be a function or None, not {quoted(rule)}")
    files: Files = dict.fromkeys(_checked_files(paths))
    with loading(files):
        maps = _read_maps(_distinct_maps(list(files)), files, bool(y_up), diagonals, rules, view)
        surveys = {each.area.name: each.survey for each in maps}
        exits = Exits(surveys, rule)
        areas, overlaps = _laid_out(maps)
        level = _level_of(maps, areas, exits.found, files)
    return level, Findings(surveys, exits.found, exits.dead_ends, overlaps)


def _checked_files(paths: Any) -> list[pathlib.Path]:
    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    if not all(isinstance(path, str | os.PathLike) for path in listed):
        raise TypeError(f"maps must be a file or a list of files, not {quoted(paths)}")
    if not listed:
        raise ValueError("maps must hold at least one file")
    files = map(map_file, listed)
    return [file if os.path.isfile(file) else bundled_worlds().get(str(file), file) for file in files]


def _distinct_maps(files: list[pathlib.Path]) -> list[Listed]:
    """A map may be listed twice, as by a world and a list of its folder. Then the first world places it."""
    by_name: dict[str, Listed] = {}
    for listed in (each for file in files for each in (maps_in(file) if is_world(file) else [Listed(file)])):
        first = by_name.setdefault(name := name_for(listed.file), listed)
        if first is not listed and os.path.realpath(first.file) != os.path.realpath(listed.file):
            raise LevelError(printable(f"{first.file} and {listed.file} are both named {quoted(name)}"))
        by_name[name] = first if first.world else listed
    return list(by_name.values())


def _read_maps(listed: list[Listed], files: Files, *options: Any) -> list[_Map]:
    maps: list[_Map] = []
    cells = 0
    for each in listed:
        files[each.file] = None
        survey, grid, fixtures = read_map(each.file, files, *options)
        blueprint = layers_of(grid).as_loaded
        assert blueprint
        maps.append(_Map(each, survey, blueprint, {id_of(handle): entry for entry, handle in fixtures}))
        if (own := _tiles_of(maps[-1].projection)) != (first := _tiles_of(maps[0].projection)):
            raise LevelError(printable(f"{each.file} has {own}, but {listed[0].file} has {first}"))
        if (cells := cells + grid.width * grid.height) > MAX_CELLS:
            raise LevelError(
                printable(f"with {each.file}, the maps are over the limit of {MAX_CELLS:,} cells")
            )
    return maps


def _tiles_of(projection: Projection) -> str:
    """All that the maps of one grid must have in common."""
    words = "{} tiles of {} x {}".format(projection.orientation, *projection.tile_size)
    if projection.orientation in ("orthogonal", "isometric"):
        return words
    plane = projection.geometry.plane
    return f"{words} that step by ({plane.u_x:g}, {plane.u_y:g}) and ({plane.v_x:g}, {plane.v_y:g})"


def _first_centre(projection: Projection) -> Floats:
    """Of its cell (0, 0), on its own screen."""
    centres = projection.geometry.centres_of(np.zeros((1, 2), np.int64))
    return projection.screen_to_world.inverse().of_array(centres[0])


def _box_of(each: _Map, anchor: _Map) -> Box:
    """Where their world puts it, in the cells of another map."""
    offset = np.subtract(each.listed.offset, anchor.listed.offset)
    x, y = anchor.projection.cell_at((_first_centre(each.projection) + offset).tolist())
    return _in_step(Box(x, y, x + each.area.width, y + each.area.height), each, anchor)


def _in_step(box: Box, each: _Map, other: _Map) -> Box:
    """Moved by a line, if that makes the shifted lines of a staggered map fall on those of another."""
    own, first = each.projection, other.projection
    axis = "xy".index(each.survey.document.header.staggeraxis)
    is_shifted = first.is_shifted(first.extent[axis] + box[axis])
    is_off = own.is_staggered and is_shifted != own.is_shifted(own.extent[axis])
    return box.moved(is_off and not axis, is_off and axis)


def _laid_out(maps: list[_Map]) -> tuple[tuple[Area, ...], list[str]]:
    """The area of each, and a warning for those that were not joined because they overlap."""
    first = maps[0].projection
    by_world = collections.defaultdict(list)
    for index, each in enumerate(maps):
        by_world[each.listed.world or index].append(index)
    boxes = {
        index: _in_step(_box_of(maps[index], maps[indices[0]]), maps[index], maps[0])
        for indices in by_world.values()
        for index in indices
    }
    realms = [
        [indices[member] for member in members]
        for indices in by_world.values()
        for members in packing.joined([boxes[index] for index in indices])
    ]
    placed = packing.packed([[boxes[index] for index in each] for each in realms], 1 + first.is_staggered)
    areas = {
        index: maps[index].area._replace(x=box.left, y=box.top, realm=realm)
        for realm, indices in enumerate(realms)
        for index, box in zip(indices, placed[realm], strict=True)
    }
    if len(maps) == 1:  # It is its whole grid.
        areas[0] = maps[0].area
    overlaps = [
        f"{world}: {quoted(areas[indices[one]].name)} and {quoted(areas[indices[other]].name)} overlap, "
        "so they are not joined"
        for world, indices in by_world.items()
        for one, other in packing.slight_overlaps([boxes[index] for index in indices])
    ]
    return tuple(areas[index] for index in range(len(maps))), overlaps


def _level_of(maps: list[_Map], areas: tuple[Area, ...], exits: list[Exit], files: Files) -> Level:
    first = maps[0]
    width = max(area.x + area.width for area in areas)
    height = max(area.y + area.height for area in areas)
    header = first.survey.document.header
    extent = Extent(*first.projection.extent[:2], width, height)
    try:
        projection = Projection(
            msgspec.structs.replace(header, width=width, height=height), extent, first.projection.y_up
        )
    except LevelError as error:
        raise LevelError(printable(f"{next(iter(files))}: with its maps side by side, {error}")) from None
    blueprint = Blueprint.void(projection.geometry, first.blueprint.rule, areas)
    entries = _paste(blueprint, maps)
    _add_exits(blueprint, exits, entries)
    zones = [
        blueprint.add(
            ZoneData(area.cells(projection.geometry), enabled=True, name=area.name),
            Identity(area.name, "map", "", 0, (0, 0)),
        )
        for area in areas
    ]
    handles = rebuild(grid := new_grid(blueprint), blueprint)
    layers_of(grid).as_loaded = blueprint.kept()
    fixtures = collections.defaultdict(list)
    for switch_id, entry in entries.items():
        fixtures[blueprint.identities[switch_id].map].append(Fixture(entry, handles[switch_id]))
    documents = [each.survey.document for each in maps]
    level_maps = [
        LevelMap(grid, area, each.survey, fixtures[area.name], handles[zone], documents)
        for each, area, zone in zip(maps, areas, zones, strict=True)
    ]
    return Level(grid, level_maps, projection, files)


def _paste(blueprint: Blueprint, maps: list[_Map]) -> dict[int, MapObject]:
    """Returns the object of each switch, by its new id."""
    pieces = []
    entries = {}
    for each, area in zip(maps, blueprint.areas, strict=True):
        shift = Shift(each.blueprint.geometry, [each.area], blueprint.geometry, [area])
        pieces.append((each.blueprint, shift, np.full(area.width * area.height, EVERYTHING, np.uint16)))
        for switch_id, data in each.blueprint.switches.items():
            moved = shift.switch(data)
            assert moved
            entries[blueprint.add(moved, each.blueprint.identities[switch_id])] = each.entries[switch_id]
    _dig_pits(
        blueprint,
        [area for each, area in zip(maps, blueprint.areas, strict=True) if each.survey.is_side_view],
    )
    blueprint.paste(pieces)
    return entries


def _dig_pits(blueprint: Blueprint, areas: list[Area]) -> None:
    """Alone, a side view has no floor under its last row. So the void there must not be one."""
    terrain = blueprint.terrain.reshape(blueprint.geometry.height, -1)
    for area in areas:
        blueprint.terrain_names[:] = [HAZARD_TERRAIN]
        terrain[area.y + area.height :][:1, area.window[1]] = 1


def _add_exits(blueprint: Blueprint, exits: list[Exit], entries: dict[int, MapObject]) -> None:
    geometry = blueprint.geometry
    areas = {area.name: area for area in blueprint.areas}
    for each in exits:
        here, there = areas[each.map], areas[each.to_map]
        sources = tuple(geometry.node_of((here.x + x, here.y + y)) for x, y in each.cells)
        target = geometry.node_of((there.x + each.to_cell[0], there.y + each.to_cell[1]))
        link = LinkData(
            sources, target, 1.0, False, 0.0, None, key_of(each.entry), True, name=name_of(each.entry)
        )
        entries[blueprint.add(link, identity_of(here, "exit", each.entry))] = each.entry
