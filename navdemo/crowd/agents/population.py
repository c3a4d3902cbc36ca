"""The agents' arrays and groups. An agent keeps its slot, and the arrays are replaced when they grow."""

import functools
import math
import types
from typing import Any, TypeVar, cast

import numpy as np

from navdemo._kernel import Bools, Bytes, Ints, Record, Records, kernel, records_of, rows_class
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.bins import new_bins
from navdemo.crowd.agents.edits import new_increases
from navdemo.crowd.agents.profile_data import Gait, PathNode, ProfileData
from navdemo.crowd.agents.records import Agents, Member
from navdemo.grid import Profile
from navdemo.grid.grid import geometry_of, speeds_of, zone_sets_of
from navdemo.grid.moves import MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.speeds import EVEN_SPEEDS
from navdemo.navigation.system import NavigationSystem, path_queue_of
from navdemo.search.local_search import new_local_search

_View = TypeVar("_View", bound=Member)
_FIRST_CAPACITY = 64
_BYTE = np.dtype(np.uint8)


class ProfileGroup:
    """The agents that share a profile, and so a move table."""

    def __init__(self, index: int, profile: Profile, table: MoveTable, gait: Gait) -> None:
        self.index = index
        self.profile = profile
        self.table = table
        self.gait = gait
        self.has_speeds = bool(profile.speeds)
        self.slots: Ints = np.empty(0, np.int32)
        self.listed = self.slots  # Those that this frame's planning visits.
        self.increases = new_increases(table)
        self.turn = 0  # Where validating goes on.
        self.has_held = False  # Whether any agent may be held.
        self.has_wanted = False  # Whether any may want a search.
        self.spare = 0  # Its searches under way that can only improve a path.
        self.detour_turn = 0  # Where looking for detours goes on...
        self.detour_credit = 0  # ...and with what work.
        self.data: ProfileData | None = None  # As `profile_of` last made it...
        self.rows: dict[type, Any] = {}  # ...and each view that has been asked for since.

    def __getstate__(self) -> dict[str, Any]:
        """Rows are of classes that have no name to be pickled by."""
        return vars(self) | {"rows": {}}


class Population:
    """What every package shares. Each asks for its own arrays with `allocate`, and gets them from `rows`."""

    def __init__(self, navigation: NavigationSystem, moves_bodies: bool) -> None:
        self.navigation = navigation
        self.queue = path_queue_of(navigation)
        self.geometry = geometry_of(navigation.grid)
        self.zones = zone_sets_of(navigation.grid)
        self.sight = self.queue.begin_table(None)
        self.moves_bodies = moves_bodies
        self.clock = 0.0
        self.frame = 1
        self.admitted = 0
        # Whether it has ever had any. Until then nobody pays for them.
        self.has_links = self.has_filters = self.has_vehicles = False

        self.records: dict[str, type[Record]] = {}
        self.agents = types.SimpleNamespace()  # An array for each of `records`.
        self.capacity = 0
        self.slots: Ints = np.empty(0, np.int32)  # Those in use, in order.
        self._vacant = self.slots
        self.written: set[int] = set()  # The slots whose inbox the game has written to since the last frame.
        self.groups: dict[Profile, ProfileGroup] = {}  # In order of index, from 1.
        self.must_regroup = False

        self.nodes = PathNode.zeros(1)
        self.segment_nodes = np.zeros(1, np.uint8)
        self.drift = math.inf  # The most that any agent has walked since `bins` were filled...
        self.unbinned: set[int] = set()  # ...and those whom the game has moved since.
        # Scratch: no search outlasts a call.
        self.local_search = new_local_search((2 * tuning.DETOUR_REACH + 1) ** 2)
        self.local_way: Ints = np.zeros(2 * tuning.DETOUR_NODES + 2, np.int32)
        self.grow(_FIRST_CAPACITY)

    def allocate(self, view: type[Member], *, without: str = "") -> None:
        """Make those arrays of a view that it lacks, before there is any group."""
        for name, record in records_of(view).items():
            if name not in self.records and name != without:
                self.records[name] = record
                setattr(self.agents, name, untouched_zeros(self.capacity, record.dtype))

    def rows(self, view: type[_View], group: ProfileGroup) -> Agents[_View]:
        """An array that was left out is empty."""
        profile = self.profile_of(group)
        rows: Agents[_View] | None = group.rows.get(view)
        if rows is None:
            records = records_of(view).items()
            arrays = (getattr(self.agents, name, record.zeros(0)) for name, record in records)
            rows = group.rows[view] = rows_class(cast(type, view))(profile, *arrays)
        return rows

    def profile_of(self, group: ProfileGroup) -> ProfileData:
        """It is made again only when a part has been replaced, since a small frame asks for it often."""
        table = group.table
        speeds = speeds_of(self.navigation.grid, group.profile) if group.has_speeds else EVEN_SPEEDS
        data = group.data
        if not (
            data
            and data.ground is table.ground
            and data.sight is self.sight.ground
            and data.moves is table.moves
            and data.speeds is speeds
            and data.zones is self.zones.by_node
            and data.increases is group.increases
            and data.nodes is self.nodes
            and data.has_filters == self.has_filters
            and data.has_links == self.has_links
        ):
            maps = table.ground, self.sight.ground, table.moves, speeds, self.zones.by_node, group.increases
            sizes = table.inset, self.geometry.tile, table.size, group.index
            options = self.moves_bodies, self.has_filters, self.has_links
            data = ProfileData(*maps, self.nodes, self.segment_nodes, *sizes, *group.gait, *options)
            group.data = data
            group.rows.clear()
        return data

    def active(self) -> list[ProfileGroup]:
        return [group for group in self.groups.values() if len(group.slots)]

    def listed(self) -> list[ProfileGroup]:
        """Those with an agent that this frame's planning visits."""
        return [group for group in self.groups.values() if len(group.listed)]

    def are_live(self) -> Bools:
        """By slot."""
        is_live: Bools = self.agents.inbox["group"] > 0
        return is_live

    def group_at(self, index: int) -> ProfileGroup:
        return list(self.groups.values())[index - 1]

    def regroup(self) -> None:
        """Bring the lists of slots up to date with the inbox."""
        if self.must_regroup:
            self.must_regroup = False
            indices = self.agents.inbox["group"].copy()
            self.slots = np.flatnonzero(indices).astype(np.int32)
            self.drift = math.inf
            for group in self.groups.values():
                group.slots = np.flatnonzero(indices == group.index).astype(np.int32)

    def drop_empty_groups(self, needed: set[Profile]) -> None:
        """Just after `take_in`, when inboxes and traits agree on groups. The rest move up."""
        empty = [group for group in self.groups.values() if not (len(group.slots) or group.profile in needed)]
        if not empty:
            return
        new_indices = np.zeros(len(self.groups) + 1, np.int32)
        for group in empty:
            del self.groups[group.profile]
            self.queue.let_go(group.profile)
        for index, group in enumerate(self.groups.values(), start=1):
            new_indices[group.index] = index
            group.index = index
            group.data = None
        for records in self.agents.inbox, self.agents.traits:
            records["group"] = new_indices[records["group"]]

    def reserve(self, count: int) -> bool:
        """Make room for `count` more agents. Returns whether the arrays were replaced."""
        if count <= len(self._vacant):
            return False
        self.grow(self.capacity + max(count, self.capacity))
        return True

    def grow(self, capacity: int) -> None:
        for name, array in list(vars(self.agents).items()):
            setattr(self.agents, name, grown(array, capacity, self.capacity))
        for group in self.groups.values():
            group.rows.clear()
        self._vacant = np.append(self._vacant, np.arange(self.capacity, capacity, dtype=np.int32))
        self.capacity = capacity
        self.bins = new_bins(capacity)
        self.lists = np.zeros((2, capacity), np.int32)  # Scratch.
        self.is_listed = np.zeros(capacity, bool)  # Whether this frame's planning visits each slot.

    def take_slots(self, count: int) -> Ints:
        """Reserved slots, lowest first."""
        slots = self._vacant[:count]
        self._vacant = self._vacant[count:]
        return slots

    def find_vacant_slots(self) -> None:
        """After a save has filled the arrays."""
        self._vacant = np.flatnonzero(~self.are_live()).astype(np.int32)
        self.must_regroup = True
        self.regroup()

    def admit(self, slots: Ints, inboxes: Records, shown: Records) -> None:
        """Put newcomers in slots. A slot keeps only its block of nodes."""
        path = self.agents.path
        block = path["first"][slots], path["power"][slots]
        for array in vars(self.agents).values():
            _clear(array.view(_BYTE), array.itemsize, slots)
        path["first"][slots], path["power"][slots] = block
        inboxes["number"] = np.arange(self.admitted, self.admitted + len(slots))
        raw(self.agents.inbox)[slots] = raw(inboxes)
        raw(self.agents.shown)[slots] = raw(shown)
        self.admitted += len(slots)
        self.must_regroup = True
        self.written.update(slots.tolist())

    def dismiss(self, slots: Ints) -> None:
        _clear(self.agents.inbox.view(_BYTE), self.agents.inbox.itemsize, slots)
        self.agents.order["march"][slots] = 0
        self.must_regroup = True
        self._vacant = np.concatenate([self._vacant, slots])
        self._vacant.sort(kind="stable")


@kernel
def _clear(memory: Bytes, size: int, slots: Ints) -> None:
    for slot in slots:
        for index in range(slot * size, (slot + 1) * size):
            memory[index] = 0


def is_due(period: float, clock: float, dt: float) -> bool:
    """For what is done once in each period."""
    return clock // period != (clock + dt) // period


def raw(records: Records) -> Records:
    """Records as blocks of bytes. numpy copies them field by field, which is a hundred times slower."""
    return records.view(_block_of(records.itemsize))


@functools.cache
def _block_of(size: int) -> np.dtype[Any]:
    return np.dtype((np.void, size))


def grown(array: Records, length: int, used: int) -> Any:
    larger = untouched_zeros(length, array.dtype)
    raw(larger)[:used] = raw(array)[:used]
    return larger
