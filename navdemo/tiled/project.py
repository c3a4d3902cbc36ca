"""The default properties of classes, which Tiled keeps in the project and not in the map."""

import functools
import os
import pathlib
from collections.abc import Callable
from typing import Any, TypeAlias

from navdemo._names import normalized
from navdemo.tiled import schema
from navdemo.tiled.errors import LevelError, inside
from navdemo.tiled.files import checked, read, seen_from
from navdemo.tiled.properties import Properties, lookup, properties_of

_Classes: TypeAlias = dict[tuple[str, str], Properties]  # By name and use.


class Project:
    """The project files in the map's folder, or in the nearest one above that has any."""

    def __init__(self, map_file: pathlib.Path, warnings: list[str]) -> None:
        self.files: list[pathlib.Path] = []  # Empty until a class is asked for.
        self._map_file = map_file
        self._warnings = warnings

    def defaults(self, kind: str, use: str) -> Properties:
        """What the class `kind` gives to a "tile", an "object", a "layer" or the "map"."""
        return self._classes.get((normalized(kind), use), {}) if kind else {}

    def has_default(self, name: str, value: Any) -> bool:
        """Whether any class gives this value to the property `name`."""
        return any(lookup(members, name, ...) == value for members in self._classes.values())

    @functools.cached_property
    def _classes(self) -> _Classes:
        folders = pathlib.Path(os.path.abspath(self._map_file)).parents
        self.files = next(filter(None, (sorted(folder.glob("*.tiled-project")) for folder in folders)), [])
        classes: _Classes = {}
        for file in self.files:
            try:
                with inside(file):
                    project = checked(read(file, "project"), schema.Project)
                    classes |= _classes_in(project, functools.partial(seen_from, self._map_file, file))
            except LevelError as error:  # The map does not name this file, and may well not need it.
                self._warnings.append(f"class defaults are left out: {error}")
        return classes


def _classes_in(project: schema.Project, locate: Callable[[str], str]) -> _Classes:
    classes: _Classes = {}
    for entry in project.property_types:
        members = properties_of(schema.Node(properties=entry.members), locate)
        # Empty text is a field still to be filled in, not a tag that every member of the class has.
        members = {name: value for name, value in members.items() if value != ""}
        classes |= {(normalized(entry.name), use): members for use in entry.use_as}
    return classes
