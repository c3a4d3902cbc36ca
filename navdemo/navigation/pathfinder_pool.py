"""The pathfinders of one system: one for each profile in use."""

from navdemo.grid import Grid, Profile
from navdemo.grid.grid import geometry_of
from navdemo.grid.profile import DEFAULT_PROFILE, checked_profile
from navdemo.navigation.context import SharedState
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.search import tuning
from navdemo.search.derived_table import build_within
from navdemo.search.landmarks import BYTES_PER_DISTANCE, MOST_LANDMARKS, Landmarks
from navdemo.search.work import Meter


class PathfinderPool:
    """Makes a profile's pathfinder on first use, and keeps it. All share `landmark_bytes` equally."""

    def __init__(self, grid: Grid, shared: SharedState, landmark_bytes: int) -> None:
        self._grid, self._shared, self._landmark_bytes = grid, shared, landmark_bytes
        self.by_profile: dict[Profile, Pathfinder] = {}
        self.default = self._add(DEFAULT_PROFILE)

    def get(self, profile: Profile | None) -> Pathfinder:
        """The pathfinder of `profile`, however far behind the map its tables are, built or not."""
        if profile is None:
            return self.default
        return self.by_profile.get(checked_profile(profile)) or self._add(profile)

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
        for pathfinder in self.by_profile.values():
            if meter.left > 0:
                pathfinder.landmarks.build(meter)

    def _add(self, profile: Profile) -> Pathfinder:
        added = self.by_profile[profile] = Pathfinder(self._grid, profile, self._shared)
        added.table.build(tuning.MOVE_TABLE_AT_ONCE)
        column_bytes = geometry_of(self._grid).node_count * BYTES_PER_DISTANCE * len(self.by_profile)
        fit = min(self._landmark_bytes // column_bytes, MOST_LANDMARKS)
        # A power of two, so that few new profiles make the others rebuild.
        count = (1 << fit.bit_length()) // 2
        for key, pathfinder in self.by_profile.items():
            if pathfinder.landmarks.count != count:
                pathfinder.landmarks = Landmarks(self._grid, key, count)
        return added
