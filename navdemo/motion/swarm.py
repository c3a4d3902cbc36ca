"""All the agents of one crowd, as rows of one array, and the phases that move them."""

import heapq
import math

import numpy as np

from navdemo._kernel import Ints, Records
from navdemo.grid import Profile
from navdemo.grid.grid import geometry_of
from navdemo.motion import avoidance, intent, walking
from navdemo.motion.delivery import RoutePool, deliver
from navdemo.motion.group import Group
from navdemo.motion.journey import Journey
from navdemo.motion.neighbours import MOST_NEIGHBOURS, make_bins
from navdemo.motion.route import lay_waypoints
from navdemo.motion.rows import ROW, Rows, rows_from
from navdemo.navigation import NavigationSystem
from navdemo.navigation.path_queue import Answers
from navdemo.navigation.system import path_queue_of

_LONGEST_STEP = 1 / 28  # Seconds. Avoidance is tuned for steps no longer than a frame at 30 Hz.
_INSTANT = 1e-12  # Seconds. Dividing by less would overflow.
_MOST_STEPS = 8  # In one frame, so that a hitch does not cause the next.
_RAW_ROW = np.dtype((np.void, ROW.itemsize))  # Copies as one block.
_VACANT = -1
_UNLIMITED = 1 << 60


class Swarm:
    """Agents live in slots, which keep their numbers. `rows` is replaced when it grows."""

    def __init__(self, navigation: NavigationSystem, *, avoidance: bool, move: bool) -> None:
        self.desk, self.geometry = path_queue_of(navigation), geometry_of(navigation.grid)
        self.avoidance, self.move = avoidance, move
        self.pool = RoutePool()
        self.groups: list[Group] = []
        self.clock = 0.0
        self.rows: Rows = np.zeros(0, ROW)
        self.slots: Ints = np.empty(0, np.int32)  # Those in use, in order.
        self._group_of: dict[Profile, Group] = {}
        self._membership: Ints = np.empty(0, np.int32)  # Each slot's group, compact enough to scan.
        self._vacant: list[int] = []
        self._regroup = False
        self._limits = np.zeros(3 * (MOST_NEIGHBOURS + 2))
        self.reserve(64)

    def group_for(self, profile: Profile, world_radius: float) -> Group:
        """The group for this profile, made wider if the radius needs it."""
        size = math.ceil(2 * world_radius / self.geometry.tile - 1e-9)
        if size > profile.size:
            try:
                profile = Profile(size=size, terrain=profile.terrain, elsewhere=profile.elsewhere)
            except ValueError as error:
                raise ValueError(f"radius {world_radius} is too large: {error}") from None
        group = self._group_of.get(profile)
        if group is None:
            table = self.desk.table(profile)
            group = Group(
                len(self.groups), profile, table, self.pool.steps, avoidance=self.avoidance, move=self.move
            )
            self.groups.append(group)
            self._group_of[profile] = group
        return group

    def reserve(self, count: int) -> bool:
        """Make room for `count` more agents. Returns whether `rows` was replaced."""
        if count <= len(self._vacant):
            return False
        old = len(self.rows)
        capacity = max(old + count, 2 * old)
        rows = np.zeros(capacity, ROW)
        rows.view(np.uint8)[: self.rows.nbytes] = self.rows.view(np.uint8)
        self.rows = rows
        self._membership = np.append(self._membership, np.full(capacity - old, _VACANT, np.int32))
        self._vacant += range(old, capacity)
        self.listed: Ints = np.zeros(capacity, np.int32)  # Kernels list slots here.
        if self.avoidance:
            self._bins = make_bins(capacity)
            self._contacts = np.zeros(2 * MOST_NEIGHBOURS * capacity, np.int32)
        return True

    def admit(self, newcomers: Records, groups: list[Group]) -> Ints:
        """Copy rows into reserved slots, lowest first."""
        slots = np.array([heapq.heappop(self._vacant) for _ in groups], np.int32)
        for name in ("block", "block_power"):
            newcomers[name] = self.rows[name][slots]
        newcomers["group"] = self._membership[slots] = [group.index for group in groups]
        newcomers["seen"] = [group.table.version for group in groups]
        for flag in ("placed", "resized", "reordered"):
            newcomers[flag] = True
        newcomers["thoughts"] = slots  # So that agents take turns at the costlier ones.
        self.rows.view(_RAW_ROW)[slots] = newcomers.view(_RAW_ROW)
        self._regroup = True
        return slots

    def dismiss(self, slots: list[int]) -> None:
        self.desk.withdraw(np.array(slots, np.int32))
        self._membership[slots] = _VACANT
        for slot in slots:
            heapq.heappush(self._vacant, slot)
        self._regroup = True

    def transfer(self, slot: int, group: Group) -> None:
        """Move an agent to another profile. What it had planned under the old one is void."""
        row = self.rows[slot]
        if row["group"] != group.index:
            self.desk.withdraw(np.array([slot], np.int32))
            row["group"] = self._membership[slot] = group.index
            row["seen"] = group.table.version
            row["wants_route"] = row["routed"] or row["pending"] or row["wants_route"] or row["told_failure"]
            row["routed"] = row["walking"] = row["pending"] = False
            self._regroup = True
        row["resized"], row["must_join"] = True, row["routed"]

    def active_groups(self) -> list[Group]:
        """The groups that have agents, with their `slots` and the swarm's up to date."""
        if self._regroup:
            self._regroup = False
            self.slots = np.flatnonzero(self._membership != _VACANT).astype(np.int32)
            for group in self.groups:
                group.slots = np.flatnonzero(self._membership == group.index).astype(np.int32)
        return [group for group in self.groups if len(group.slots)]

    def deliver(self, answers: Answers) -> None:
        """Turn answers into routes."""
        self.pool.reserve(len(self.rows), len(answers.nodes))
        for group in self.groups:
            if group.track.steps is not self.pool.steps:
                group.track = group.track._replace(steps=self.pool.steps)
        for group in self.active_groups():
            table, free = group.table, self.pool.free
            deliver(group.track, table.moves, self.rows, free, group.index, table.version, (*answers,))

    def lay_waypoints(self, allowance: int) -> int:
        """Smooth new routes, as far as `allowance` goes. Returns the work."""
        work = 0
        for group in self.active_groups():
            work += lay_waypoints(group.track, self.rows, group.slots, allowance - work)
        return work

    def step(self, dt: float) -> Ints:
        """Move everyone by `dt` seconds. Returns the slots that have an event."""
        groups, rows = self.active_groups(), self.rows
        dt = dt if dt > _INSTANT else 0.0
        self.clock += dt
        if dt > 0 and self.avoidance:
            steps = min(math.ceil(dt / _LONGEST_STEP), _MOST_STEPS) if self.move else 1
            for _ in range(steps):
                self._step_as_crowd(groups, dt / steps)
        elif dt > 0:
            for group in groups:
                walking.advance(group.track, rows, group.slots, dt)
        count = 0
        for group in groups:
            count += walking.publish(group.track, rows, group.slots, dt, self.avoidance, self.listed[count:])
        return self.listed[:count].copy()

    def _step_as_crowd(self, groups: list[Group], dt: float) -> None:
        rows, contacts = self.rows, self._contacts
        listed = avoidance.avoid(
            self._bins, rows, rows.view(np.uint8), self.slots, self._limits, contacts, dt
        )
        for group in groups:
            walking.advance(group.track, rows, group.slots, dt)
        avoidance.separate(rows, contacts, listed)
        for group in groups:
            avoidance.confine(group.track, rows, group.slots, dt)

    def knock_back(self, slot: int) -> None:
        intent.knock_back(self.groups[self.rows["group"][slot]].track, self.rows, slot)

    def journey_of(self, slot: int) -> Journey:
        """A copy of an agent's row and its route, smoothed to the end."""
        row = self.rows[slot]
        group, first = self.groups[row["group"]], int(row["block"])
        if row["routed"] and (row["must_join"] or row["smoothed"] < row["last"]):
            lay_waypoints(group.track, self.rows, np.array([slot], np.int32), _UNLIMITED)
        steps = self.pool.steps[first : first + row["length"] + 1].tobytes()
        return Journey(rows_from(row.tobytes())[0], steps, self.geometry, group.table.inset)
