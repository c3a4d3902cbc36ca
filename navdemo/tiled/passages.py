"""Where doors lie, and where doors and links lead."""

import collections
from typing import Any

from navdemo._names import normalized
from navdemo.tiled import vocabulary
from navdemo.tiled.cover import Places, Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import inside, listed, quoted
from navdemo.tiled.layers import MapObject
from navdemo.tiled.properties import ObjectId, is_true
from navdemo.tiled.vocabulary import folded

_MAP_SUFFIXES = ".tmx", ".tmj", ".world"


class Passages:
    """`doorways` has the cells that each door lies on, and `link_ends` the object that each link leads to."""

    def __init__(self, document: Document, tracer: Tracer) -> None:
        self._by_id = {entry.source.id: entry for entry in document.objects}
        self._by_name: dict[str, list[MapObject]] = collections.defaultdict(list)
        self.doorways: dict[MapObject, Places] = {}
        for entry in document.objects:
            self._by_name[normalized(entry.name)].append(entry)
            if entry.is_a("door"):
                with inside(entry):
                    self.doorways[entry] = tracer.under(entry.footprint(), entry.cell)
        links = [entry for entry in document.objects if entry.is_a("link")]
        found = {link: self._ends_of(link) for link in links}
        self.link_ends = {link: ends[0] for link, ends in found.items() if len(ends) == 1}
        joined = {*self.link_ends, *self.link_ends.values()}
        loose = [
            _complaint(link, ends)
            for link, ends in found.items()
            if link not in self.link_ends
            and (_targets(link) or _object_ids(link) or link not in joined)
            and not _names_a_map(link)
        ]
        if loose:
            document.warnings.append(
                f"a link leads nowhere: {listed(loose)}. Give it a property of type object"
            )

    def is_exit(self, entry: MapObject) -> bool:
        """Whether it leads to another map: it says so, or its target is a name that this map lacks."""
        return _names_a_map(entry) or any(
            _is_word(target) and not self._meant_by(target) for target in _targets(entry)
        )

    def _ends_of(self, link: MapObject) -> list[MapObject]:
        """Its first object property decides. Without one, all the objects that its target may mean."""
        if ids := _object_ids(link):
            return [self._by_id[ids[0]]] if ids[0] in self._by_id else []
        if _names_a_map(link):
            return []
        meant = (end for target in _targets(link) for end in self._meant_by(target) if end is not link)
        return list(dict.fromkeys(meant))

    def _meant_by(self, target: str) -> list[MapObject]:
        """Those of that name, or failing that the one with that id."""
        if target in self._by_name:
            return self._by_name[target]
        digits = target.removeprefix("#")
        entry = self._by_id.get(int(digits[:18])) if digits.isdecimal() else None
        return [entry] if entry else []


def _object_ids(entry: MapObject) -> list[int]:
    """Those of its properties of type object that are set."""
    return [int(value) for value in entry.properties.values() if isinstance(value, ObjectId) and value]


def _targets(entry: MapObject) -> list[str]:
    """The names and numbers in its properties such as `target`."""
    return [
        normalized(str(value))
        for name, value in entry.properties.items()
        if type(value) in (str, int) and is_true(value) and vocabulary.is_heading(name)
    ]


def map_named_by(entry: MapObject) -> str | None:
    """The value of a property that looks as if it held a map."""
    return next((str(value) for name, value in entry.properties.items() if _is_a_map(name, value)), None)


def _names_a_map(entry: MapObject) -> bool:
    return map_named_by(entry) is not None


def _is_a_map(name: str, value: Any) -> bool:
    """A plain `level` with a number is as likely to be a lock's."""
    if isinstance(value, str) and folded(value).endswith(_MAP_SUFFIXES):
        return True
    if not vocabulary.is_map(name) or isinstance(value, ObjectId):
        return False
    is_set = is_true(value) or (type(value) is int and value == 0)
    return is_set and (vocabulary.is_heading(name) or _is_word(value))


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))


def _complaint(link: MapObject, ends: list[MapObject]) -> str:
    if ids := _object_ids(link):
        return f"{link} names object {ids[0]}, which does not exist"
    if not (targets := _targets(link)):
        return f"{link} has no target"
    return f"the target {quoted(targets[0])} of {link} means {len(ends) or 'no'} other objects"
