"""Saved agents on an updated level, whose maps may lie elsewhere in the grid, have other sizes or be gone."""

import cmath
import collections
import itertools
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from navdemo._kernel.vectors import Vector, pair
from navdemo.crowd import orders
from navdemo.crowd.agents.records import Relation
from navdemo.grid.realms import Area
from navdemo.grid.shift import LOST
from navdemo.grid.switch_data import LinkData
from navdemo.saves import schema
from navdemo.saves.schema import Table
from navdemo.saves.updates import Update

_FAR_OFF = 2**20  # Cells off the grid. An order whose point is gone leads there, and so fails.
_OFF_TIES = 1.23e-7  # Tiled writes few decimals, so its numbers would else lie where rounding changes.


def relocated(save: schema.Save, update: Update) -> schema.Save:
    """All but its map, which stays the old one. The save has been checked."""
    count = len(save.agents["entity"]) // 8
    agents = _editable(save.agents, schema.AGENTS, count)
    given = _editable(save.orders, schema.ORDERS, count + int(agents["queued"].sum()))
    places = _Places(update)
    _end_crossings(agents, update)
    agents["awaited_link"][:] = [update.ids.get(each, 0) for each in agents["awaited_link"].tolist()]
    is_evicted = _is_lost(agents["position"], places)
    _keep_landings(agents, places)
    _fail_lost_walks(given, agents, save.point_lists, places)
    for name in "position", "look", "link_start", "link_end":
        agents[name] = _each(places.refuge, agents[name])
    for name in "goal", "gaze":
        agents[name] = _each(places.goal, agents[name])
    is_homely = np.array(
        [kind.RELATION in (Relation.NONE, Relation.NEAR, Relation.ALONG) for kind in orders.KINDS]
    )[given["kind"]]
    given["closest"] &= ~_is_lost(given["point"], places)
    for table in agents, given:
        homes, goals = (_each(rule, table["point"]) for rule in (places.refuge, places.goal))
        table["point"] = np.where(is_homely[: len(homes)], homes, goals)
    has_ended = is_evicted & agents["finished"]
    for points in agents["goal"], agents["point"], given["point"][:count]:
        points[has_ended] = agents["position"][has_ended]
    return msgspec.structs.replace(
        save,
        agents=schema.pack_table(agents, schema.AGENTS),
        orders=schema.pack_table(given, schema.ORDERS),
        point_lists=[_each(places.goal, np.frombuffer(each, "<c16")).tobytes() for each in save.point_lists],
        formations=[
            msgspec.structs.replace(each, point=pair(places.goal(complex(*each.point))))
            for each in save.formations
        ],
        zone_sets=[[update.ids[zone] for zone in zones if zone in update.ids] for zones in save.zone_sets],
    )


class _Places:
    def __init__(self, update: Update) -> None:
        self.update = update
        self._far_off = complex(*update.new.geometry.world_of(-_FAR_OFF, -_FAR_OFF))
        self._ways_out = self._find_ways_out()
        self._marks = {_roughly(mark): mark for mark in itertools.starmap(complex, update.new.marks)}

    def _moved(self, point: Vector) -> Vector | None:
        """Claims and repeats compare points exactly, so one of the level's must not be rounded on the way."""
        moved = self.update.shift.point(point)
        return moved if moved is None or moved == point else self._marks.get(_roughly(moved), moved)

    def goal(self, point: Vector) -> Vector:
        moved = self._moved(point)
        return self._far_off if moved is None else moved

    def refuge(self, point: Vector) -> Vector:
        """If its place is gone: the nearest cell of its map, or else where an exit from that led."""
        _, new, shift, _ = self.update
        if (moved := self._moved(point)) is not None:
            return moved
        number = shift.area_at(point)
        cell = shift.nearest_cell(point)
        cell = self._ways_out.get(number, LOST) if cell == LOST else cell
        y, x = divmod(cell, new.geometry.width) if cell != LOST else _middle_of(new.areas[0])
        return complex(*new.geometry.centres_of(np.array([(x, y)]))[0])

    def _find_ways_out(self) -> dict[int, int]:
        """By old area: a cell that the fewest links lead to from there."""
        old, _, shift, _ = self.update
        ways_out: dict[int, int] = {}
        leads_from = collections.defaultdict(list)
        for link in (data for data in old.switches.values() if isinstance(data, LinkData)):
            ends = old.geometry.indices_of(np.array([link.sources[0], link.target], np.int32))
            here, there = shift.areas_of(ends).tolist()
            leads_from[there].append(here)
            if (cell := shift.cells(ends).item(1)) != LOST:
                ways_out.setdefault(here, cell)
        for there in (found := list(ways_out)):  # It grows meanwhile.
            for here in leads_from[there]:
                if here not in ways_out:
                    ways_out[here] = ways_out[there]
                    found.append(here)
        return ways_out


def _roughly(point: Vector) -> tuple[float, float]:
    return round(point.real + _OFF_TIES, 6), round(point.imag + _OFF_TIES, 6)


def _fail_lost_walks(given: Table, agents: Table, point_lists: list[bytes], places: _Places) -> None:
    """A walk makes no search, and so cannot fail. One over a place that is gone becomes a `go_to` there."""
    for row in np.flatnonzero(given["kind"] == orders.KINDS.index(orders.walk)).tolist():
        points = np.frombuffer(point_lists[given["points"].item(row)], "<c16")
        if len(lost := points[_is_lost(points, places)]):
            given["kind"][row] = orders.KINDS.index(orders.go_to)
            given["loop"][row] = False
            given["point"][row] = lost[0]
            agents["point"][row : row + 1] = agents["goal"][row : row + 1] = lost[0]
            agents["leg"][row : row + 1] = 0


def _middle_of(area: Area) -> tuple[int, int]:
    return area.y + area.height // 2, area.x + area.width // 2


def _editable(stored: dict[str, bytes], columns: schema.Columns, count: int) -> Table:
    return {name: column.copy() for name, column in schema.unpack_table(stored, columns, count).items()}


def _each(rule: Callable[[Vector], Any], points: NDArray[Any]) -> NDArray[Any]:
    """NaN stands for none, and stays."""
    distinct, places = np.unique(points, return_inverse=True)
    results = [each if cmath.isnan(each) else rule(each) for each in distinct.tolist()]
    return np.array(results, complex)[places]


def _is_lost(points: NDArray[Any], places: _Places) -> NDArray[np.bool_]:
    return np.asarray(_each(lambda point: places.update.shift.point(point) is None, points) == 1)


def _end_crossings(agents: Table, update: Update) -> None:
    """One on a link that is gone, or takes no time now, is at its end."""
    for row in np.flatnonzero(agents["link"]).tolist():
        link = update.new.switches.get(update.ids.get(agents["link"].item(row), 0))
        duration = link.duration if isinstance(link, LinkData) else 0.0
        agents["link_time"][row] = min(agents["link_time"][row], duration)
        agents["link"][row] = link.id if link and duration else 0
        if not duration:
            agents["position"][row] = agents["link_end"][row]


def _keep_landings(agents: Table, places: _Places) -> None:
    """That of a leap is on the ground, and moves with its agent."""
    geometry = places.update.new.geometry
    old_origin = places.update.old.geometry.world_of(0, 0)[0]
    leaps = ~np.isnan(agents["landing"])
    moves = _each(places.refuge, agents["position"][leaps]) - agents["position"][leaps]
    agents["landing"][leaps] += geometry.ground_offsets(
        moves.real + old_origin - geometry.world_of(0, 0)[0], 0.0
    )[0]
