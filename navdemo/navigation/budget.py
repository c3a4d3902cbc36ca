"""A frame's allowance of counted work."""

from navdemo.search.work import UNLIMITED, Meter

_LEAST_SHARE = 4  # However much is owed, an update gets one part in this many, so the queue always moves.
_LEAST_NS = 12_000  # Enough to reach a kernel, however small the budget.


class Budget:
    """Fills a meter for each update, less what was spent elsewhere since the last."""

    def __init__(self, milliseconds: float | None, meter: Meter) -> None:
        self.per_frame = UNLIMITED if milliseconds is None else min(round(milliseconds * 1e6), UNLIMITED)
        self.owed = self.spent = 0
        self._meter, self._granted = meter, 0

    def open(self) -> None:
        """Begin an update."""
        self._granted = max(self.per_frame - self.owed, self.per_frame // _LEAST_SHARE, _LEAST_NS)
        self._meter.left, self.owed = self._granted, 0

    def close(self) -> None:
        """End it."""
        self.spent = self._granted - self._meter.left
