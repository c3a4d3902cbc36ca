"""Making room: agents live in slots that keep their numbers, and arrays are replaced when they grow."""

import math
from typing import Any, get_args, get_type_hints

import numpy as np

from navdemo._kernel import Ints, Records
from navdemo.crowd.arrays import Agents
from navdemo.crowd.claims import Claims
from navdemo.crowd.congestion import MARK, STANDER, CongestionMap
from navdemo.crowd.deliver import FREE_LISTS, SMALLEST_BLOCK
from navdemo.crowd.detour import new_detour_search
from navdemo.crowd.edits import new_raises
from navdemo.crowd.facing import new_facings
from navdemo.crowd.march import Marches
from navdemo.crowd.profile_data import PATH_NODE, ProfileData
from navdemo.crowd.proximity import new_proximity_grid
from navdemo.crowd.tiles.board import SQUARE
from navdemo.grid import Profile
from navdemo.grid.grid import geometry_of, speeds_of, zone_sets_of
from navdemo.grid.moves import NEVER, MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.profile import resized
from navdemo.grid.speeds import EVEN_SPEEDS
from navdemo.navigation.system import NavigationSystem, path_queue_of

_RECORDS = [get_args(hint)[1] for hint in list(get_type_hints(Agents, include_extras=True).values())[:-1]]
_NODES_EACH = 1024  # Address space set aside for each agent. Memory that no path has touched costs nothing.


class ProfileGroup:
    """The agents that share a profile, and so a move table."""

    def __init__(self, index: int, profile: Profile, table: MoveTable) -> None:
        self.index, self.profile, self.table = index, profile, table
        self.has_speeds = bool(profile.speeds)
        self.slots = self.listed = np.empty(0, np.int32)  # All of them, and those that planning visits.
        self.raises, self.turn = new_raises(table), 0  # `turn` is where validating goes on.
        self.has_held = self.has_wanted = False  # Whether any agent may be held, or want a search.
        self.detour_turn = self.detour_credit = 0  # Where looking for detours goes on, and with what work.
        self.spare = 0  # Its searches under way that can only improve a path.

    def is_behind(self) -> bool:
        """Whether some agent has yet to be checked against the map, and can be."""
        has_work = self.has_held or self.raises.oldest < self.raises.version
        return has_work and self.table.is_built and len(self.slots) > 0


class CrowdState:
    """Everything that the next frame depends on, apart from the map and the path queue."""

    def __init__(
        self,
        navigation: NavigationSystem,
        avoidance: bool,
        move: bool,
        seed: int,
        congestion: bool = True,
        facings: int = 4,
        exclusive: bool = False,
    ) -> None:
        self.navigation, self.avoidance, self.move, self.seed = navigation, avoidance, move, seed
        self.queue, self.geometry = path_queue_of(navigation), geometry_of(navigation.grid)
        self.exclusive, self.turn = exclusive, 0  # One agent to a tile, and the rounds of that so far.
        self.squares = untouched_zeros(self.geometry.node_count if exclusive else 1, SQUARE)
        self.has_links, self.zones = False, zone_sets_of(navigation.grid)
        self.zones_version = 0  # At which everyone's zones were last reported.
        # It holds each agent's reported set of zones, and these, left or passed, until the next frame.
        self.past_zones: list[Ints] = []
        self.entered: dict[int, Any] = {}  # By id: the links and zones that agents may have yet to leave.
        self.clock, self.frame, self.phase, self.admitted = 0.0, 1, 0, 0
        self.agents = Agents._make([*(np.zeros(0, dtype) for dtype in _RECORDS), None])
        self.nodes, self.leaps = np.zeros(1, PATH_NODE), np.zeros(1, np.uint8)
        self.free_blocks = np.array([1] + [0] * (FREE_LISTS - 1), np.int32)
        self.facings = new_facings(facings)
        marks, standers = (untouched_zeros(self.geometry.node_count, each) for each in (MARK, STANDER))
        self.congestion = CongestionMap(marks, standers, 0, congestion)
        self.has_filters = self.has_vehicles = False  # Whether it has ever had any.
        self.sight = self.queue.begin_table(None)
        self.claims, self.marches = Claims(), Marches()
        self.drift = math.inf  # The most that any agent has walked since `proximity` was filled...
        self.unbinned: set[int] = set()  # ...and those whom the game has moved since.
        self.marked_at, self.congested_until = -math.inf, 0
        self.node_flags = untouched_zeros(self.geometry.node_count, bool)  # Scratch, left clear.
        self.detour_search = new_detour_search()
        self.groups: dict[Profile, ProfileGroup] = {}  # In order of index, from 1.
        self.slots: Ints = np.empty(0, np.int32)  # Those in use, in order.
        self.written: set[int] = set()  # The slots whose inbox the game has written to since the last frame.
        self.unresolved: set[int] = set()  # Those whose new order has points, a leader or a group to look up.
        self.queueing: set[int] = set()  # Those that may have orders waiting.
        self.points: dict[int, bytes] = {}  # By slot: the x and y of each of its order's points.
        self.must_regroup, self._vacant = False, self.slots
        self.reserve(64)

    def agents_of(self, group: ProfileGroup) -> Agents:
        return Agents._make((*self.agents[:-1], self.profile_of(group)))

    def profile_of(self, group: ProfileGroup) -> ProfileData:
        table, by_tiles = group.table, group.table.moves.rule == NEVER and not self.avoidance
        speeds = speeds_of(self.navigation.grid, group.profile) if group.has_speeds else EVEN_SPEEDS
        maps = table.ground, self.sight.ground, table.moves, speeds, self.zones.by_node
        sizes = table.inset, self.geometry.tile, table.size, group.index
        modes = (
            self.avoidance,
            by_tiles or self.exclusive,
            self.exclusive,
            self.move,
            self.has_filters,
            self.has_links,
        )
        return ProfileData(*maps, group.raises, self.nodes, self.leaps, *sizes, *modes)

    def active(self) -> list[tuple[ProfileGroup, Agents]]:
        return [(group, self.agents_of(group)) for group in self.groups.values() if len(group.slots)]

    def planning(self) -> list[tuple[ProfileGroup, Agents]]:
        return [(group, self.agents_of(group)) for group in self.groups.values() if len(group.listed)]

    def group_at(self, index: int) -> ProfileGroup:
        return list(self.groups.values())[index - 1]

    def group_for(self, profile: Profile, world_radius: float) -> int:
        """The index of the group for this profile, made wider if the radius needs it."""
        if (size := math.ceil(2 * world_radius / self.geometry.tile - 1e-9)) > profile.size:
            try:
                profile = resized(profile, size)
            except ValueError as error:
                raise ValueError(f"radius {world_radius} is too large: {error}") from None
        if self.exclusive and profile.size > 1:
            raise ValueError(f'with avoidance="tiles" an agent must fit one cell, not size {profile.size}')
        if profile not in self.groups:
            table = self.queue.hold_table(profile)
            self.groups[profile] = ProfileGroup(len(self.groups) + 1, profile, table)
        return self.groups[profile].index

    def regroup(self) -> None:
        """Bring the lists of slots up to date with the inbox, where a vacant slot has group 0."""
        if self.must_regroup:
            indices, self.must_regroup = self.agents.inbox["group"].copy(), False
            self.slots, self.drift = np.flatnonzero(indices).astype(np.int32), math.inf
            for group in self.groups.values():
                group.slots = np.flatnonzero(indices == group.index).astype(np.int32)

    def drop_empty_groups(self) -> None:
        """Just after `latch`, when no slot has one group in its inbox and another given. The rest move up."""
        leads = {formation.profile for formation in self.marches.under_way}
        empty = [group for group in self.groups.values() if not (len(group.slots) or group.profile in leads)]
        if not empty:
            return
        new_indices = np.zeros(len(self.groups) + 1, np.int32)
        for group in empty:
            del self.groups[group.profile]
            self.queue.let_go(group.profile)
        for index, group in enumerate(self.groups.values(), start=1):
            new_indices[group.index] = index
            group.index = index
        for records in self.agents.inbox, self.agents.given:
            records["group"] = new_indices[records["group"]]

    def release_past_zones(self) -> None:
        while self.past_zones:
            self.zones.release(self.past_zones.pop())

    def reserve(self, count: int) -> bool:
        """Make room for `count` more agents. Returns whether the arrays were replaced."""
        if count <= len(self._vacant):
            return False
        self.grow(len(self.agents.inbox) + max(count, len(self.agents.inbox)))
        return True

    def grow(self, capacity: int) -> None:
        old = len(self.agents.inbox)
        grown = [_grown(array, capacity, old) for array in self.agents[:-1]]
        self.agents = Agents._make([*grown, None])
        self.proximity, self.lists = new_proximity_grid(capacity), np.zeros((2, capacity), np.int32)
        self.is_listed = np.zeros(capacity, bool)  # Whether this frame's planning visits each slot.
        self._vacant = np.append(self._vacant, np.arange(old, capacity, dtype=np.int32))

    def reserve_nodes(self, count: int) -> None:
        """Make sure that `deliver` has room for paths of `count` nodes in all."""
        used, capacity = int(self.free_blocks[0]), len(self.agents.inbox)
        if (needed := used + 4 * count + (capacity << SMALLEST_BLOCK)) > len(self.nodes):
            size = max(2 * needed, capacity * _NODES_EACH)
            self.nodes, self.leaps = _grown(self.nodes, size, used), _grown(self.leaps, size, used)
            lists = FREE_LISTS + (size >> SMALLEST_BLOCK) + 1, FREE_LISTS + (used >> SMALLEST_BLOCK)
            self.free_blocks = _grown(self.free_blocks, *lists)

    def take_slots(self, count: int) -> Ints:
        """Reserved slots, lowest first."""
        slots, self._vacant = self._vacant[:count], self._vacant[count:]
        return slots

    def find_vacant_slots(self) -> None:
        """After a save has filled the arrays."""
        self._vacant = np.flatnonzero(self.agents.inbox["group"] == 0).astype(np.int32)
        self.must_regroup = True
        self.regroup()

    def admit(self, slots: Ints, inboxes: Records) -> None:
        """Put newcomers in slots. A slot keeps only its block of nodes."""
        blocks = self.agents.path[["first", "power"]][slots]
        inboxes["number"] = self.admitted + np.arange(len(slots))
        for array in self.agents[1:-1]:
            raw(array)[slots] = bytes(array.itemsize)
        raw(self.agents.inbox)[slots], self.agents.path[["first", "power"]][slots] = raw(inboxes), blocks
        self.admitted, self.must_regroup = self.admitted + len(slots), True
        self.written.update(slots.tolist())

    def dismiss(self, slots: Ints) -> None:
        self.queue.withdraw(slots)
        self.past_zones.append(self.agents.reported["zones"][slots])
        self.release_past_zones()
        raw(self.agents.inbox)[slots], self.must_regroup = bytes(self.agents.inbox.itemsize), True
        self._vacant = np.sort(np.concatenate([self._vacant, slots]), kind="stable")
        for slot in self.points.keys() & slots.tolist():
            del self.points[slot]
        self.claims.release(slots)
        self.queueing.difference_update(slots.tolist())
        raw(self.agents.disc)[slots], tile = bytes(self.agents.disc.itemsize), self.agents.tile
        self.agents.given["march"][slots] = tile["node"][slots] = tile["origin"][slots] = 0


def raw(records: Records) -> Records:
    """Records as blocks of bytes. numpy copies them field by field, which is a hundred times slower."""
    return records.view((np.void, records.itemsize))


def _grown(array: Records, length: int, used: int) -> Any:
    grown = untouched_zeros(length, array.dtype)
    raw(grown)[:used] = raw(array)[:used]
    return grown
