"""When a backlog is long enough that building landmarks clears it sooner than only searching would."""

from collections.abc import Collection

from navdemo._archive import SIGNED, Archive
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.search import tuning
from navdemo.search.work import Meter


class Backlog:
    """What searches have cost since the main track was last empty.

    Their mean tells what is to come: the requests that wait and, if newer ones keep the queue from emptying,
    as many again as there have been of those.
    """

    def __init__(self) -> None:
        self._answers = 0
        self._first_requests = 0  # Those that waited when it began.
        self._search_work: dict[Pathfinder, int] = {}

    def note(self, pathfinder: Pathfinder, search_work: int, answers: int) -> None:
        """Count one turn of a job."""
        self._answers += answers
        self._search_work[pathfinder] = self._search_work.get(pathfinder, 0) + search_work

    def clear(self) -> None:
        self._answers = 0
        self._search_work.clear()

    def build_landmarks(self, pending: int, pathfinders: Collection[Pathfinder], meter: Meter) -> None:
        """Give a share of `meter` to those that would repay it, while `pending` requests wait."""
        if not self._answers:
            self._first_requests = pending
        if self._answers < tuning.BACKLOG_SAMPLE:
            return
        to_come = pending + max(self._answers - self._first_requests, 0)
        share = meter.split(meter.left // tuning.BACKLOG_LANDMARK_SHARE)
        for pathfinder in pathfinders:
            expected = self._search_work.get(pathfinder, 0) * to_come // self._answers
            if share.left > 0 and expected > tuning.BACKLOG_NODE_NS * len(pathfinder.table.floor):
                # There is never a second workspace for measuring, so whoever holds it must finish first.
                holder = next((each for each in pathfinders if each.landmarks.has_workspace), pathfinder)
                holder.landmarks.build(share)
        meter.join(share)

    def serialize(self, archive: Archive, pathfinders: list[Pathfinder]) -> None:
        self._answers = archive.integer(self._answers)
        self._first_requests = archive.integer(self._first_requests, SIGNED)
        for pathfinder in pathfinders:
            if work := archive.integer(self._search_work.get(pathfinder, 0)):
                self._search_work[pathfinder] = work
