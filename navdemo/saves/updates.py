"""A saved map on its level as that is now: what the game changed, and for the rest what the designer has."""

import collections
import dataclasses
import reprlib
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navdemo._archive import Range, SaveError
from navdemo.grid.blueprint import EVERYTHING, OPACITY, WALL, Blueprint, Identity
from navdemo.grid.shift import Shift
from navdemo.grid.switch_data import MOST_IDS, LinkData, ObstacleData, SwitchData, ZoneData
from navdemo.grid.walls.ground import Fragment
from navdemo.saves import schema
from navdemo.saves.maps import cell_array, check_cells_alike, check_fit, digest_of
from navdemo.saves.schema import require


def _likenesses(shared_names: set[Hashable]) -> tuple[Callable[[Identity], Hashable], ...]:
    """The ways to tell that two are one thing, surest first. An object may be renamed, or drawn again."""
    return (
        lambda each: each,
        lambda each: each.id and (_name_of(each), each.id),
        lambda each: each.name and (_name_of(each), each.cell),
        lambda each: each.name and _name_of(each) not in shared_names and _name_of(each),
        lambda each: each.id and (each.map, each.kind, each.id),
        lambda each: (each.map, each.kind, each.cell),
    )


def _name_of(identity: Identity) -> Hashable:
    return identity.map, identity.kind, identity.name


class Update(NamedTuple):
    old: Blueprint
    new: Blueprint
    shift: Shift
    ids: dict[int, int]  # Of the switches that it still has: the new by the old.


class _Changes(NamedTuple):
    """What the game did to its level."""

    cells: NDArray[np.uint16]
    as_loaded: dict[int, bool]  # By saved id: whether each of the level's switches began enabled.
    ids: dict[int, int]  # Of those that the level still has: its own by the saved.
    first_own: int  # The least id that the game's own can have.


def updated(entry: schema.Map, saved: Blueprint, level: Blueprint) -> Update | None:
    """None if the saved map will do as it is."""
    if entry.level is None:
        check_fit(saved, level)
        changes = _inferred(entry, saved, level)
        if entry.opacity is not None and _is_numbered_alike(changes, level):
            return None
        saved = dataclasses.replace(saved, areas=level.areas)
    elif entry.level.digest == digest_of(level):
        check_fit(saved, level)
        return None
    else:
        _check_same_level(saved, level)
        changes = _recorded(entry.level, saved, level)
    shift = Shift(saved.geometry, saved.areas, level.geometry, level.areas)
    new = level.copy()
    new.paste([(saved, shift, changes.cells)])
    ids = _merge_switches(new, saved, shift, changes)
    if new.fragments is None and any(
        isinstance(data, ObstacleData) and data.outlines for data in new.switches.values()
    ):
        new.fragments = Fragment.zeros(0)
    return Update(saved, new, shift, ids)


def _check_same_level(saved: Blueprint, level: Blueprint) -> None:
    old, new = ([area.name for area in each.areas] for each in (saved, level))
    if set(old).isdisjoint(new):
        raise SaveError(
            f"the save is of another level: its maps are {reprlib.repr(old)}, not {reprlib.repr(new)}"
        )
    check_cells_alike(saved, level)


def _recorded(record: schema.Level, saved: Blueprint, level: Blueprint) -> _Changes:
    old = {
        each.id: Identity(each.map, each.kind, each.name, each.object, each.cell) for each in record.fixtures
    }
    new = dict(level.identities)
    ids = {}
    before, after = (collections.Counter(map(_name_of, each.values())) for each in (old, new))
    for likeness in _likenesses({name for name, count in (before | after).items() if count > 1}):
        alike = collections.defaultdict[Hashable, collections.deque[int]](collections.deque)
        for switch_id, identity in new.items():
            alike[likeness(identity)].append(switch_id)
        for switch_id, identity in list(old.items()):
            if (key := likeness(identity)) and alike[key]:
                ids[switch_id] = alike[key].popleft()
                del old[switch_id], new[ids[switch_id]]
    for switch_id in ids.keys() & saved.switches.keys():
        require(
            type(saved.switches[switch_id]) is type(level.switches[ids[switch_id]]),
            "a door, link or zone of another kind",
        )
    cells = cell_array(record.changes, "<u2", Range(0, EVERYTHING), "changes", len(saved.walls))
    as_loaded = {each.id: each.enabled for each in record.fixtures}
    return _Changes(cells, as_loaded, ids, max(as_loaded, default=0) + 1)


def _inferred(entry: schema.Map, saved: Blueprint, level: Blueprint) -> _Changes:
    """For a save that does not know its level. All that differs counts, and switches go by their cells."""
    cells = saved.differences(level)
    if entry.opacity is None:  # It knew of neither sight nor shapes, so those are the level's.
        cells = cells & (EVERYTHING ^ OPACITY ^ WALL) | (saved.walls != level.walls) * np.uint16(WALL)
    by_place = collections.defaultdict(list)
    for data in saved.switches.values():
        by_place[_place_of(data)].append(data)
    ids = {}
    for switch_id, own in level.switches.items():
        if alike := by_place[_place_of(own)]:
            ids[alike.pop(0).id] = switch_id
    # An id that is missing was removed by the game. Had an update added the thing, another would have its id.
    is_gone = level.switches.keys() - ids.values() - saved.switches.keys()
    ids |= {each: each for each in is_gone if each <= saved.last_id}
    as_loaded = {old: level.switches[own].enabled for old, own in ids.items()}
    return _Changes(cells, as_loaded, ids, min(saved.switches.keys() - ids.keys(), default=saved.last_id + 1))


def _place_of(data: SwitchData) -> Hashable:
    if isinstance(data, LinkData):
        return data.sources, data.target
    return isinstance(data, ZoneData), data.cells.tobytes()


def _is_numbered_alike(changes: _Changes, level: Blueprint) -> bool:
    return changes.ids == {each: each for each in level.switches}


def _merge_switches(new: Blueprint, saved: Blueprint, shift: Shift, changes: _Changes) -> dict[int, int]:
    """The level's keep their ids, and the game's own follow in their order."""
    ids = {}
    for old_id, new_id in changes.ids.items():
        if (data := saved.switches.get(old_id)) is None:
            del new.switches[new_id]
            continue
        ids[old_id] = new_id
        if data.enabled != changes.as_loaded[old_id]:
            new.switches[new_id].enabled = data.enabled
    offset = new.last_id + 1 - changes.first_own
    for old_id, data in saved.switches.items():
        if old_id not in changes.as_loaded:
            require(old_id >= changes.first_own, "a switch of its own among the level's")
            if moved := _moved(data, shift):
                ids[old_id] = moved.id = old_id + offset
                new.switches[moved.id] = moved
    new.last_id = max(saved.last_id + offset, new.last_id)
    schema.require_at_most(new.last_id, MOST_IDS, "obstacles, links and zones")
    new.removed = frozenset(ids[each] for each in saved.removed if each in ids)
    return ids


def _moved(data: SwitchData, shift: Shift) -> SwitchData | None:
    try:
        return shift.switch(data)
    except ValueError as error:
        raise SaveError(f"a shape of the save does not fit the level: {error}") from None
