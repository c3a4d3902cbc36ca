"""The pathfinders of one system: one for each profile in use."""

from navdemo._archive import Archive
from navdemo.grid import Grid, Profile
from navdemo.grid.access import begin_move_table, geometry_of
from navdemo.grid.grid import layers_of
from navdemo.grid.move_table import MoveTable
from navdemo.grid.profile import (
    DEFAULT_PROFILE,
    body_of,
    checked_profile,
    landmark_profile,
    without_keys,
    without_speeds,
)
from navdemo.navigation.context import SharedState
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.profile_use import ProfileUse
from navdemo.navigation.scheduler import Scheduler
from navdemo.search import tuning
from navdemo.search.derived_table import build_within
from navdemo.search.landmarks import Landmarks, bytes_per_node, count_within
from navdemo.search.work import Meter


class PathfinderPool:
    """Makes a profile's pathfinder on first use, and frees it once unused. All share `landmark_bytes`."""

    def __init__(self, grid: Grid, shared: SharedState, scheduler: Scheduler, landmark_bytes: int) -> None:
        self._grid = grid
        self.layers = layers_of(grid)
        self.prepared_at = -1  # The map's `edits`, if `prepare` has had nothing left to do since then.
        self._shared = shared
        self._scheduler = scheduler
        self._use = ProfileUse()
        self._landmark_room = landmark_bytes // geometry_of(grid).node_count  # Bytes for each node.
        self.by_profile: dict[Profile, Pathfinder] = {}
        self._landmarks: dict[Profile, Landmarks] = {}  # By `landmark_profile`.
        self.default = self._add(DEFAULT_PROFILE)
        self._use.hold(DEFAULT_PROFILE)

    def get(self, profile: Profile | None) -> Pathfinder:
        """The pathfinder of `profile`, however far behind the map its tables are, built or not."""
        if profile is None or profile is DEFAULT_PROFILE:
            return self.default
        profile = without_speeds(checked_profile(profile))
        if pathfinder := self.by_profile.get(profile):
            if profile in self._use.dormant:
                self.prepared_at = -1
            self._use.note_asked(profile)
            return pathfinder
        self.free_unused()
        return self._add(profile)

    def hold(self, profile: Profile) -> Pathfinder:
        """Like `get`, and it is not freed until `let_go`."""
        pathfinder = self.get(profile)
        self._use.hold(without_speeds(profile))
        return pathfinder

    def let_go(self, profile: Profile) -> None:
        self._use.let_go(without_speeds(profile))
        self.prepared_at = -1

    def expect(self, profile: Profile | None) -> None:
        """Like `get`, for one that the game will want later."""
        self.get(profile)
        self._use.make_regular(without_speeds(checked_profile(profile)))

    def free_unused(self) -> None:
        """Those with jobs in the queue must wait."""
        if not (surplus := self._use.surplus()):
            return
        busy = self._scheduler.busy_pathfinders()
        # Any job may still refer to a flow field that another profile has taken from it.
        with_fields = (
            set() if self._scheduler.is_empty() else {table for table, _ in self._shared.fields.live}
        )
        for profile in surplus:
            pathfinder = self.by_profile[profile]
            if pathfinder not in busy and pathfinder.table not in with_fields:
                self._remove(profile)

    def build_move_tables(self, meter: Meter) -> None:
        """Give a share of `meter` to the next that is to be built. Agents wait for it, with no request."""
        for table in self._unbuilt()[:1]:
            share = meter.split(meter.left // tuning.MOVE_TABLE_SHARE + 1)
            build_within(table, share)
            meter.join(share)

    def prepare(self, meter: Meter) -> None:
        """Repair tables and then build landmarks, until all is done or `meter` is empty."""
        for table in self._unbuilt():
            build_within(table, meter)
        for pathfinder in self._awake():
            if not pathfinder.is_current:
                pathfinder.catch_up(pathfinder.table.version, meter)
        all_landmarks = [
            landmarks
            for profile, landmarks in self._landmarks.items()
            if landmarks.has_workspace or profile not in self._use.dormant
        ]
        for landmarks in all_landmarks:
            landmarks.repair(meter)
        # Whoever holds a workspace goes on until it is given back, so there is never a second.
        for landmarks in sorted(all_landmarks, key=lambda landmarks: not landmarks.has_workspace):
            if meter.left > 0:
                landmarks.build(meter)
        is_done = (
            meter.left > 0 and all(each.is_settled for each in all_landmarks) and not self._use.surplus()
        )
        self.prepared_at = self.layers.edits if is_done else -1

    def share_room_equally(self) -> None:
        """Landmarks whose number changes are lost, so this is for a caller who will wait for new ones."""
        share = self._landmark_room // sum(not each.flies for each in self._landmarks)
        for profile in self._landmarks:
            self._resize_landmarks(profile, count_within(profile, share))

    def serialize(self, archive: Archive) -> None:
        for each in archive.each(self.by_profile, DEFAULT_PROFILE):
            profile = without_speeds(archive.interned(each, Profile))
            if profile not in self.by_profile:
                self._begin(profile)  # The archive says how far its table was built.
        self._use.serialize(archive, list(self.by_profile))
        for pathfinder in self.by_profile.values():
            pathfinder.serialize(archive)
        for landmarks in self._landmarks.values():
            landmarks.serialize(archive)

    def move_to(self, grid: Grid) -> None:
        """That grid has taken over its tables."""
        self._grid = grid
        self.layers = layers_of(grid)
        self.prepared_at = -1
        for landmarks in self._landmarks.values():
            landmarks.grid = grid

    def _awake(self) -> list[Pathfinder]:
        return [each for profile, each in self.by_profile.items() if profile not in self._use.dormant]

    def _unbuilt(self) -> list[MoveTable]:
        """The oldest first, but all get footing before any gets its leaps."""
        tables = (each.table for each in self._awake() if not each.table.is_built)
        return sorted(tables, key=lambda table: table.has_footing)

    def _room_left(self) -> int:
        taken = (bytes_per_node(profile, landmarks.count) for profile, landmarks in self._landmarks.items())
        return self._landmark_room - sum(taken)

    def _resize_landmarks(self, profile: Profile, count: int) -> None:
        old = self._landmarks[profile]
        if old.count != count:
            self.prepared_at = -1
            old.release_table()
            self._landmarks[profile] = Landmarks(self._grid, profile, count)
            for pathfinder in self.by_profile.values():
                if pathfinder.landmarks is old:
                    pathfinder.landmarks = self._landmarks[profile]

    def _add(self, profile: Profile) -> Pathfinder:
        added = self._begin(profile)
        added.table.build(tuning.MOVE_TABLE_AT_ONCE)
        return added

    def _begin(self, profile: Profile) -> Pathfinder:
        """It gets the room that is left, and takes nobody's landmarks away."""
        self.prepared_at = -1
        table = begin_move_table(self._grid, profile)
        lender = None
        if _borrows_jumps(profile):
            keyless = without_keys(profile)
            lender = (self.by_profile.get(keyless) or self._add(keyless)).jump_table
            self._use.hold(keyless)
        if (measured := landmark_profile(profile)) not in self._landmarks:
            self._landmarks[measured] = Landmarks(
                self._grid, measured, count_within(measured, self._room_left())
            )
        added = Pathfinder(table, self._landmarks[measured], self._shared, lender)
        self.by_profile[profile] = added
        self._use.add(profile)
        return added

    def _remove(self, profile: Profile) -> None:
        pathfinder = self.by_profile.pop(profile)
        self._use.drop(profile)
        self._scheduler.forget(pathfinder)
        self._shared.cache.forget(pathfinder.table)
        self._shared.fields.forget(pathfinder.table)
        self.layers.tables.release(pathfinder.table)
        if _borrows_jumps(profile):
            self._use.let_go(without_keys(profile))
        # In the order in which a restored game would begin them.
        self._landmarks = {landmark_profile(other): each.landmarks for other, each in self.by_profile.items()}
        if landmark_profile(profile) in self._landmarks:
            return
        pathfinder.landmarks.release_table()
        for other, landmarks in self._landmarks.items():  # Its room goes to those who found none.
            if not landmarks.count and other not in self._use.dormant:
                self._resize_landmarks(other, count_within(other, self._room_left()))


def _borrows_jumps(profile: Profile) -> bool:
    """Among true walls, or with gravity, a key changes more than the cells of its lock."""
    return bool(profile.keys) and not (body_of(profile) or profile.gravity)
