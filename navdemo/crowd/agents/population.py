"""The agents' arrays and groups. An agent keeps its slot, and the arrays are replaced when they grow."""

import functools
import math
import operator
import types
from typing import Any, TypeVar, cast

import numpy as np

from navdemo._kernel import Bools, Bytes, Ints, Record, Records, Table, kernel, records_of, rows_class
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.bins import new_bins
from navdemo.crowd.agents.edits import new_increases
from navdemo.crowd.agents.profile_data import Gait, PathNode, ProfileData
from navdemo.crowd.agents.records import Agents, Member, Traits
from navdemo.grid import Profile
from navdemo.grid.access import zone_sets_of
from navdemo.grid.fitting.table import FittedTable
from navdemo.grid.fitting.ways import Wayfinder, Waypoint, blank_finder
from navdemo.grid.grid import layers_of
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import Moves
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.platforms.reach import NO_REACH
from navdemo.grid.platforms.scene import NO_SCENE
from navdemo.grid.platforms.table import PlatformTable
from navdemo.navigation.system import NavigationSystem, path_queue_of
from navdemo.search.local_search import new_local_search

_View = TypeVar("_View", bound=Member)
_FIRST_CAPACITY = 64


class ProfileGroup:
    """The agents that share a profile, and so a move table."""

    def __init__(self, index: int, profile: Profile, table: MoveTable, gait: Gait) -> None:
        self.index = index
        self.profile = profile
        self.table = table
        self.gait = gait
        self.has_gravity = table.has_gravity
        self.has_speeds = bool(profile.speeds)
        self.slots: Ints = np.empty(0, np.int32)
        self.listed = self.slots  # Those that this frame's planning visits.
        self.moves: Moves | None = None  # The table's, when its links were last looked at...
        self.has_capacities = False  # ...and whether any of those takes only so many at once.
        self.increases = new_increases(table)
        self.finder = blank_finder(table.ground)
        self.turn = 0  # Where validating goes on.
        self.has_held = False  # Whether any agent may be held.
        self.has_wanted = False  # Whether any may want a search.
        self.has_guided = False  # Whether any that this frame visits may need a path that no search makes...
        self.has_looks = False  # ...or looks at something.
        self.spare = 0  # Its searches under way that can only improve a path.
        self.detour_turn = 0  # Where looking for detours goes on...
        self.detour_credit = 0  # ...and with what work.
        self.is_smoothed = False  # Whether all its corridors are known to be, to their ends.
        self.edits = -1  # The map's, when the next was last found to be current.
        self.data: ProfileData | None = None
        self.rows: dict[type, Any] = {}  # Each view of that which has been asked for.

    def __getstate__(self) -> dict[str, Any]:
        """Rows are of classes that have no name to be pickled by."""
        return vars(self) | {"rows": {}}


class Population:
    """What every package shares. Each asks for its own arrays with `allocate`, and gets them from `rows`."""

    def __init__(self, navigation: NavigationSystem, moves_bodies: bool) -> None:
        self.navigation = navigation
        self.queue = path_queue_of(navigation)
        self.layers = layers_of(navigation.grid)
        self.geometry = self.layers.geometry
        self.zones = zone_sets_of(navigation.grid)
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
        self.active: list[ProfileGroup] = []  # Those that have agents...
        self.listed: list[ProfileGroup] = []  # ...and those with any that this frame's planning visits.
        # The active groups and their slots: those that see the map from above, and those that have gravity.
        self.top_groups, self.top_slots = self.active, self.slots
        self.side_groups, self.side_slots = self.active, self.slots
        self.must_regroup = False

        self.nodes = PathNode.zeros(1)
        self.segment_nodes = np.zeros(1, np.uint8)
        self.offsets = np.zeros(0, np.complex64)  # As long as those, from the first fitted table on.
        self.way = Waypoint.zeros(0)  # Scratch.
        self.drift = math.inf  # The most that any agent has walked since `bins` were filled...
        self.unbinned: set[int] = set()  # ...and those whom the game has moved since.
        # Scratch: no search outlasts a call.
        self.local_search = new_local_search((2 * tuning.DETOUR_REACH + 1) ** 2)
        self.local_way: Ints = np.zeros(2 * tuning.DETOUR_NODES + 2, np.int32)
        self.grow(_FIRST_CAPACITY)

    def __getstate__(self) -> dict[str, Any]:
        """Copied, two views of one array would be two arrays."""
        return {name: value for name, value in vars(self).items() if name != "_memories"}

    @functools.cached_property
    def _memories(self) -> dict[str, tuple[Bytes, int]]:
        """The bytes of each array, and how many a record has."""
        return {name: (array.view(np.uint8), array.itemsize) for name, array in vars(self.agents).items()}

    def allocate(self, view: type[Member], *, without: str = "") -> None:
        """Make those arrays of a view that it lacks."""
        vars(self).pop("_memories", None)
        for name, record in records_of(view).items():
            if name not in self.records and name != without:
                self.records[name] = record
                setattr(self.agents, name, untouched_zeros(self.capacity, record.dtype))

    def rows(self, view: type[_View], group: ProfileGroup) -> Agents[_View]:
        """An array that was left out is empty."""
        views = group.rows if group.edits == self.layers.edits else self.views_of(group)
        if view not in views:
            own = vars(self.agents)
            arrays = (
                own[name] if name in own else record.zeros(0) for name, record in records_of(view).items()
            )
            views[view] = rows_class(cast(type, view))(group.data, *arrays)
        return views[view]  # type: ignore[no-any-return]

    def views_of(self, group: ProfileGroup) -> dict[type, Any]:
        """Those made so far. They are kept until a part is replaced, since a small frame asks often."""
        if group.edits != self.layers.edits:
            group.edits = self.layers.edits
            if (data := self._data_of(group)) is not group.data:
                group.data = data
                group.rows.clear()
        return group.rows

    def profile_of(self, group: ProfileGroup) -> ProfileData:
        self.views_of(group)
        return cast(ProfileData, group.data)

    def renew_views(self) -> None:
        """For after any change to what `ProfileData` holds, apart from an edit of the map."""
        for group in self.groups.values():
            group.edits = -1

    def _data_of(self, group: ProfileGroup) -> ProfileData:
        """The same one as before, if no part has been replaced."""
        table = group.table
        speeds = self.layers.speeds(group.profile)
        maps = table.ground, self.layers.sight(), table.moves, speeds, self.zones.by_node, group.increases
        if isinstance(table, FittedTable):
            finder = table.fitting, table.visits, self.way
            group.finder = (
                group.finder if all(map(operator.is_, finder, group.finder)) else Wayfinder(*finder)
            )
        arrays: tuple[Any, ...] = *maps, self.nodes, self.segment_nodes, self.offsets, group.finder
        arrays += (table.scene, table.flights) if isinstance(table, PlatformTable) else (NO_SCENE, NO_REACH)
        sizes = table.inset, self.geometry.tile, group.profile.size
        numbers: tuple[Any, ...] = *sizes, *group.gait, self.moves_bodies, self.has_filters, self.has_links
        old = group.data
        if old and old[len(arrays) :] == numbers and all(map(operator.is_, arrays, old)):
            return old
        return ProfileData(*arrays, *numbers)

    def visit(self, group: ProfileGroup, slots: Ints) -> None:
        """Have the rest of this frame's planning visit those of `slots` that are in the group too."""
        new = np.empty(len(group.listed) + len(slots), np.int32)
        count = _list_more(self.agents.traits, group.index, self.is_listed, group.listed, slots, new)
        if count and group not in self.listed:
            self.listed = [each for each in self.groups.values() if each in self.listed or each is group]
        group.listed = new[:count]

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
            self.slots = indices.nonzero()[0].astype(np.int32)
            self.drift = math.inf
            for group in self.groups.values():
                group.slots = (indices == group.index).nonzero()[0].astype(np.int32)
            self.active = self.top_groups = [group for group in self.groups.values() if len(group.slots)]
            self.side_groups = [group for group in self.active if group.has_gravity]
            self.top_slots, self.side_slots = self.slots, self.slots[:0]
            if self.side_groups:
                self.top_groups = [group for group in self.active if not group.has_gravity]
                self.side_slots = np.sort(np.concatenate([group.slots for group in self.side_groups]))
                self.top_slots = np.setdiff1d(self.slots, self.side_slots, assume_unique=True)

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
        self.renew_views()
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
        vars(self).pop("_memories", None)
        self._vacant = np.append(self._vacant, np.arange(self.capacity, capacity, dtype=np.int32))
        self.capacity = capacity
        self.bins = new_bins(capacity)
        self.lists = tuple(np.zeros((2, capacity), np.int32))  # Scratch.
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
        for memory, size in self._memories.values():
            _clear(memory, size, slots)
        path["first"][slots], path["power"][slots] = block
        inboxes["number"] = np.arange(self.admitted, self.admitted + len(slots))
        raw(self.agents.inbox)[slots] = raw(inboxes)
        raw(self.agents.shown)[slots] = raw(shown)
        self.admitted += len(slots)
        self.must_regroup = True
        self.written.update(slots.tolist())

    def dismiss(self, slots: Ints) -> None:
        _clear(*self._memories["inbox"], slots)
        self.agents.order["march"][slots] = self.agents.order["surround"][slots] = 0
        self.must_regroup = True
        self._vacant = np.concatenate([self._vacant, slots])
        self._vacant.sort(kind="stable")


@kernel
def _list_more(traits: Table[Traits], group: int, is_listed: Bools, old: Ints, more: Ints, new: Ints) -> int:
    count = len(old)
    for i in range(count):
        new[i] = old[i]
    for slot in more:
        if traits[slot].group == group and not is_listed[slot]:
            is_listed[slot] = True
            new[count] = slot
            count += 1
    return count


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
