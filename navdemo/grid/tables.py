"""The move tables that follow one map."""

import weakref
from typing import Any

import numpy as np

from navdemo._kernel import Bytes, Floats, Ints
from navdemo.grid.contents import Contents
from navdemo.grid.fitting.table import FittedTable
from navdemo.grid.geometry import Geometry
from navdemo.grid.journal import Changes
from navdemo.grid.move_table import MoveTable
from navdemo.grid.platforms.table import PlatformTable
from navdemo.grid.profile import (
    ANY_BODY,
    Profile,
    body_of,
    floor_profile,
    without_gravity,
    without_keys,
    without_speeds,
)
from navdemo.grid.switch_data import LinkData, ObstacleData
from navdemo.grid.walls.ground import Ground


class Tables:
    """They belong to those who hold them. So a copy of this is empty, and a copied table attaches itself."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._current = weakref.WeakValueDictionary[tuple[Profile, bool], "LiveTable"]()
        self._retired = weakref.WeakSet["LiveTable"]()  # They follow edits, and are given to nobody else.

    def __getstate__(self) -> tuple[Contents]:
        return (self.contents,)

    def __setstate__(self, state: tuple[Contents]) -> None:
        Tables.__init__(self, *state)

    def hold(self, profile: Profile, relaxed: bool) -> "LiveTable":
        """The one of this kind, begun if nobody holds it. Each call counts as one more user."""
        profile = without_speeds(without_keys(profile) if relaxed else profile)
        table = self._current.get((profile, relaxed))
        if table is None:
            table = self._current[profile, relaxed] = self._new(profile, relaxed)
        table.users += 1
        return table

    def own(self, profile: Profile) -> "LiveTable":
        """A built one that nobody else is given."""
        self._retired.add(table := self._new(profile, False))
        table.users, table.is_shared = 1, False
        table.build()
        return table

    def release(self, table: MoveTable) -> None:
        """Undo one call of `hold`. After the last it follows no edits, and the next call begins another.

        How far a table is built sways the budget, so that must not hang on when this one is collected.
        """
        assert isinstance(table, LiveTable)
        table.users -= 1
        if table.users:
            return
        self._retired.discard(table)
        if self._current.get((table.profile, table.is_relaxed)) is table:
            del self._current[table.profile, table.is_relaxed]
        if table.narrow:
            self.release(table.narrow)

    def built_ground(self, profile: Profile) -> Ground | None:
        """The whole map as `profile` finds it, if some table has that already."""
        table = self._current.get((without_gravity(without_speeds(profile)), False))
        return table.ground if table and table.is_built else None

    def listed(self) -> list["LiveTable"]:
        return [*self._current.values(), *(self._retired or ())]

    def take_over(self, other: "Tables") -> None:
        """Have those of a map with the same content follow this one, in place of its own."""
        self._retired.update(self._current.values())
        self._current = other._current
        for table in self._current.values():
            table.tables = self

    def attach(self, table: "LiveTable") -> None:
        key = table.profile, table.is_relaxed
        if not table.is_shared or self._current.setdefault(key, table) is not table:  # A restore retired one.
            self._retired.add(table)

    def refit_on(self, narrow: MoveTable, changes: Changes) -> None:
        """Pass a narrow table's changes on to the tables that stand on it."""
        for wide in self.listed() if narrow.is_built and len(changes) else ():
            if wide.narrow is narrow:
                wide.refit(changes)

    def _new(self, profile: Profile, relaxed: bool) -> "LiveTable":
        contents = self.contents
        contents.check_profile(profile)
        floor = floor_profile(profile)
        narrow = None if floor == profile else self.hold(floor, relaxed)
        links = contents.links_for(profile, relaxed)
        body = body_of(profile)
        if profile.gravity:
            table: LiveTable = _LivePlatformTable(contents.geometry, links, profile)
        elif narrow and body and body != ANY_BODY:
            table = _LiveFittedTable(contents.geometry, links, body, narrow)
        else:
            table = LiveTable(contents.geometry, contents.rule, links, profile.size, narrow)
        table.tables, table.profile, table.is_relaxed = self, profile, relaxed
        table.take_realms(contents.realms)
        table.take_walls(*contents.walls_for(profile, relaxed))
        if table.follows_locks and not profile.keys:
            for data in list[ObstacleData | LinkData](
                [*contents.obstacles.values(), *contents.links.values()]
            ):
                if data.key and data.enabled:
                    table.switch_lock(nodes_under(contents.geometry, data), True, is_counted=True)
        return table


class LiveTable(MoveTable):
    """A move table that knows its map, so that its copy follows that map's copy."""

    tables: Tables
    profile: Profile
    is_relaxed: bool
    is_shared = True
    users = 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.users:
            self.tables.attach(self)

    @property
    def is_floor(self) -> bool:
        """Whether edits of the map go to it, and not to a table that it stands on."""
        return self.narrow is None and not self.profile.flies

    @property
    def follows_locks(self) -> bool:
        """Whether it may lend its jumps to a profile with keys, or borrow them."""
        return not (self.is_relaxed or self.profile.flies or self.profile.gravity or body_of(self.profile))

    def _price_nodes(self, first: int, last: int) -> None:
        cells = self.geometry.indices_between(first, last)
        self.tables.contents.write_floor(self.profile, self.is_relaxed, cells, self.floor[first:last])


class _LiveFittedTable(FittedTable, LiveTable):
    pass


class _LivePlatformTable(PlatformTable, LiveTable):
    def _kinds_of(self, nodes: Ints, costs: Floats) -> Bytes:
        return self.tables.contents.kinds_for(self.profile, self.geometry.indices_of(nodes), costs)


def nodes_under(geometry: Geometry, data: ObstacleData | LinkData) -> Ints:
    if isinstance(data, ObstacleData):
        return geometry.nodes_at(data.cells)
    return np.array([*data.sources, data.target], np.int32)
