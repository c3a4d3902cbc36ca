"""The pathfinders whose tables are behind the map while jobs wait for them."""

from collections.abc import Iterable

from navdemo._archive import Archive, Range
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.search import tuning
from navdemo.search.work import Meter


class Laggards:
    def __init__(self) -> None:
        # The version that each makes for, and how many others it has reached.
        self._pursuits: dict[Pathfinder, tuple[int, int]] = {}
        self._behind_since: dict[Pathfinder, int] = {}  # The update in which each first kept a job waiting.

    def __bool__(self) -> bool:
        return bool(self._pursuits or self._behind_since)

    def drop_current(self) -> None:
        self._pursuits = {each: pursuit for each, pursuit in self._pursuits.items() if not each.is_current}

    def note_awaited(self, pathfinders: Iterable[Pathfinder], now: int) -> None:
        since = self._behind_since
        self._behind_since = {each: since.get(each, now) for each in pathfinders if not each.is_current}

    def catch_up(self, pathfinders: Iterable[Pathfinder], meter: Meter, allowance: int) -> bool:
        """Share `allowance` of `meter` among those that are behind. Returns whether any got some."""
        behind = [each for each in pathfinders if not each.is_current]
        if meter.left <= 0:
            return False
        for pathfinder in behind:
            share = meter.split(allowance // len(behind) + 1)
            version, reached = self._pursuits.get(pathfinder, (-1, -1))
            while share.left > 0 and not pathfinder.is_current:
                if version <= pathfinder.version:
                    version = pathfinder.table.version
                    reached += 1
                pathfinder.catch_up(version, share)
            self._pursuits[pathfinder] = version, reached
            meter.join(share)
        return bool(behind)

    def is_ready(self, pathfinder: Pathfinder) -> bool:
        """Where edits keep outrunning the tables, jobs go ahead, and each waits only for those before it."""
        return pathfinder.is_current or self._pursuits.get(pathfinder, (0, 0))[1] >= tuning.MOST_RESTARTS

    def allows_trials(self, pathfinder: Pathfinder, now: int) -> bool:
        """Tables are usually repaired in a moment. If they are not, trials go by the move table alone."""
        has_waited = now - self._behind_since.get(pathfinder, now) >= tuning.TABLE_PATIENCE
        return pathfinder.table.is_built and (pathfinder.is_current or has_waited)

    def forget(self, pathfinder: Pathfinder) -> None:
        self._pursuits.pop(pathfinder, None)
        self._behind_since.pop(pathfinder, None)

    def serialize(self, archive: Archive, pathfinders: list[Pathfinder]) -> None:
        for pathfinder in pathfinders:
            if archive.flag(pathfinder in self._pursuits):
                version, reached = self._pursuits.get(pathfinder, (0, 0))
                table = pathfinder.table
                version = archive.integer(version, Range(-1, table.version))
                reached = archive.integer(reached, Range(-1, 2**61 * table.is_built))
                self._pursuits[pathfinder] = version, reached
            if archive.flag(pathfinder in self._behind_since):
                self._behind_since[pathfinder] = archive.integer(self._behind_since.get(pathfinder, 0))
