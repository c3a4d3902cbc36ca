"""A frame's allowance of counted work."""

from navdemo._archive import SIGNED, Archive
from navdemo.search import prices, tuning
from navdemo.search.work import UNLIMITED, Meter


class Budget:
    """Fills a meter for each update, less what was spent elsewhere since the last."""

    def __init__(self, milliseconds: float | None, meter: Meter) -> None:
        self.per_frame = UNLIMITED if milliseconds is None else min(round(milliseconds * 1e6), UNLIMITED)
        self.owed = self.spent = 0
        self._least = max(self.per_frame // tuning.LEAST_BUDGET_SHARE, prices.LEAST_UPDATE_NS)
        self._meter = meter
        self._granted = 0

    def open(self) -> None:
        """Begin an update."""
        left = self.per_frame - self.owed
        self._meter.left = self._granted = left if left > self._least else self._least
        self.owed = 0

    def close(self) -> None:
        """End it."""
        self.spent = self._granted - self._meter.left

    def serialize(self, archive: Archive) -> None:
        self.owed = archive.integer(self.owed)
        self.spent = archive.integer(self.spent, SIGNED)
