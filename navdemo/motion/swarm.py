"""All the agents of one crowd, as rows of one array, and the phases that move them."""

import heapq
import math

import numpy as np

from navdemo._kernel import Floats, Ints, Records
from navdemo.grid import Profile
from navdemo.motion import avoidance, intent, walking
from navdemo.motion.delivery import RoutePool
from navdemo.motion.group import Group
from navdemo.motion.neighbours import MOST_NEIGHBOURS, make_bins
from navdemo.motion.route import lay_waypoints
from navdemo.motion.rows import NO_OUTCOME, ROW, Rows
from navdemo.navigation import NavigationSystem
from navdemo.paths import Outcome, Path

_LONGEST_STEP = 1 / 28  # Seconds. Avoidance is tuned for steps no longer than a frame at 30 Hz.
_MOST_STEPS = 8  # In one frame, so that a hitch does not cause the next.
_VACANT = -1
_UNLIMITED = 1 << 60


class Swarm:
    """Agents live in slots, which keep their numbers. `rows` is replaced when it grows."""

    def __init__(self, navigation: NavigationSystem, *, avoidance: bool, move: bool) -> None:
        self.desk, self.geometry = navigation._desk, navigation.grid._geometry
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
        self._steps_taken = 0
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
        rows[:old] = self.rows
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
        self.rows[slots] = newcomers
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

    def lay_waypoints(self, allowance: int) -> int:
        """Smooth new routes, as far as `allowance` goes. Returns the work."""
        work = 0
        for group in self.active_groups():
            work += lay_waypoints(group.track, self.rows, group.slots, allowance - work)
        return work

    def step(self, dt: float) -> Ints:
        """Move everyone by `dt` seconds. Returns the slots that have an event."""
        groups, rows = self.active_groups(), self.rows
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
        self._steps_taken += 1
        listed = avoidance.avoid(self._bins, rows, self.slots, self._limits, contacts, self._steps_taken, dt)
        for group in groups:
            walking.advance(group.track, rows, group.slots, dt)
        avoidance.separate(rows, contacts, listed)
        for group in groups:
            avoidance.confine(group.track, rows, group.slots, dt)

    def knock_back(self, slot: int) -> None:
        intent.knock_back(self.groups[self.rows["group"][slot]].track, self.rows, slot)

    def path_of(self, slot: int) -> Path | None:
        """The last answer that an agent was given."""
        row = self.rows[slot]
        if row["outcome"] == NO_OUTCOME:
            return None
        steps = self.pool.steps[row["block"] : row["block"] + row["length"]]
        cells = self.geometry.cells_of(steps["node"][~steps["added"]]).copy()
        inset = self.groups[row["group"]].table.inset
        return Path(Outcome(row["outcome"]), cells, float(row["cost"]), self.geometry, inset)

    def waypoints_of(self, slot: int) -> Floats:
        """The world points that an agent has yet to pass."""
        row = self.rows[slot]
        group = self.groups[row["group"]]
        lay_waypoints(group.track, self.rows, np.array([slot], np.int32), _UNLIMITED)
        if not row["routed"]:
            return np.empty((0, 2))
        indices, leaps = sorted({int(row["via"]), int(row["aim"])}), self.pool.steps["leap"]
        while indices[-1] < row["last"]:
            indices.append(indices[-1] + int(leaps[indices[-1]]))
        points = self.geometry.centres_of(
            self.geometry.cells_of(self.pool.steps["node"][indices]), group.table.inset
        )
        on_goal = (
            row["end_x"] == row["goal_x"]
            and row["end_y"] == row["goal_y"]
            and not np.isnan(row["world_goal_x"])
        )
        points[-1] = (
            (row["world_goal_x"], row["world_goal_y"])
            if on_goal
            else self.geometry.world_at(row["end_x"], row["end_y"])
        )
        return points[np.append((np.abs(np.diff(points, axis=0)) > 1e-9).any(axis=1), True)]
