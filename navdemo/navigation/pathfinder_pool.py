"""The pathfinders of one system: one for each profile in use."""

from navdemo._archive import Archive
from navdemo.grid import Grid, Profile
from navdemo.grid.grid import begin_move_table, geometry_of
from navdemo.grid.profile import DEFAULT_PROFILE, checked_profile, without_keys, without_speeds
from navdemo.navigation.context import SharedState
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.search import tuning
from navdemo.search.derived_table import build_within
from navdemo.search.landmarks import Landmarks, bytes_per_node, count_within
from navdemo.search.work import Meter


class PathfinderPool:
    """Makes a profile's pathfinder on first use, and keeps it. All share `landmark_bytes`."""

    def __init__(self, grid: Grid, shared: SharedState, landmark_bytes: int) -> None:
        self._grid, self._shared = grid, shared
        self._landmark_room = landmark_bytes // geometry_of(grid).node_count  # Bytes for each node.
        self.by_profile: dict[Profile, Pathfinder] = {}
        self._landmarks: dict[Profile, Landmarks] = {}  # They are measured with all locks lifted: no keys.
        self.default = self._add(DEFAULT_PROFILE)

    def get(self, profile: Profile | None) -> Pathfinder:
        """The pathfinder of `profile`, however far behind the map its tables are, built or not."""
        if profile is None:
            return self.default
        profile = without_speeds(checked_profile(profile))
        return self.by_profile.get(profile) or self._add(profile)

    def build_move_tables(self, meter: Meter) -> None:
        """Give a share of `meter` to the oldest that is not built. Agents wait for it, with no request."""
        for pathfinder in self.by_profile.values():
            if not pathfinder.table.is_built:
                share = meter.split(meter.left // tuning.MOVE_TABLE_SHARE + 1)
                build_within(pathfinder.table, share)
                meter.join(share)
                return

    def prepare(self, meter: Meter) -> None:
        """Repair tables and then build landmarks, until all is done or `meter` is empty."""
        for pathfinder in self.by_profile.values():
            build_within(pathfinder.table, meter)
        for pathfinder in self.by_profile.values():
            if pathfinder.version < pathfinder.table.version:
                pathfinder.catch_up(pathfinder.table.version, meter)
        all_landmarks = self._landmarks.values()
        for landmarks in all_landmarks:
            landmarks.repair(meter)
        # Whoever holds a workspace goes on until it is given back, so there is never a second.
        for landmarks in sorted(all_landmarks, key=lambda landmarks: not landmarks.has_workspace):
            if meter.left > 0:
                landmarks.build(meter)

    def share_room_equally(self) -> None:
        """Landmarks whose number changes are lost, so this is for a caller who will wait for new ones."""
        for profile, landmarks in self._landmarks.items():
            count = count_within(
                profile, self._landmark_room // sum(not each.flies for each in self._landmarks)
            )
            if landmarks.count != count:
                self._landmarks[profile] = Landmarks(self._grid, profile, count)
        for profile, pathfinder in self.by_profile.items():
            pathfinder.landmarks = self._landmarks[without_keys(profile)]

    def serialize(self, archive: Archive) -> None:
        for profile in archive.each(self.by_profile, DEFAULT_PROFILE):
            self.get(archive.interned(profile, Profile))
        for pathfinder in self.by_profile.values():
            pathfinder.serialize(archive)
        for landmarks in self._landmarks.values():
            landmarks.serialize(archive)

    def move_to(self, grid: Grid) -> None:
        """That grid has taken over its tables."""
        self._grid = grid
        for landmarks in self._landmarks.values():
            landmarks.grid = grid

    def _add(self, profile: Profile) -> Pathfinder:
        """It gets the room that is left, and takes nobody's landmarks away."""
        table = begin_move_table(self._grid, profile)
        if profile.keys:
            lender = self.get(without_keys(profile))
            added = Pathfinder(table, lender.landmarks, self._shared, lender.jump_table)
        else:
            taken = sum(
                bytes_per_node(other, landmarks.count) for other, landmarks in self._landmarks.items()
            )
            self._landmarks[profile] = Landmarks(
                self._grid, profile, count_within(profile, self._landmark_room - taken)
            )
            added = Pathfinder(table, self._landmarks[profile], self._shared)
        self.by_profile[profile] = added
        table.build(tuning.MOVE_TABLE_AT_ONCE)
        return added
