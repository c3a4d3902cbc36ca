"""Counted work. Budgets are in nominal nanoseconds, never clock time, so that every run is the same."""

from navdemo._archive import Archive, Range
from navdemo.search import tuning

UNLIMITED = 1 << 60

# The phases that every task has. It numbers its own from 1.
BEGIN = 0
DONE = -1


class Meter:
    """The nominal nanoseconds that may still be spent. Work takes from `left`, and may overdraw a little."""

    __slots__ = ("left",)

    def __init__(self, left: int = UNLIMITED) -> None:
        self.left = left

    def split(self, most: int) -> "Meter":
        """Move up to `most` into a meter of its own."""
        share = Meter(max(min(most, self.left), 0))
        self.left -= share.left
        return share

    def join(self, share: "Meter") -> None:
        """Take back what is left of a share, or what it overdrew."""
        self.left += share.left


class SlicedTask:
    """Work that can pause, like Detour's sliced queries: construct it, `advance` until done, read the result.

    All its state is in plain attributes, so a paused task can be copied or saved.
    """

    phase = BEGIN
    _cursor = 0  # How many of this phase's items `_next_slice` has handed out.

    def advance(self, meter: Meter) -> bool:
        """Work until done, which returns True, or until `meter` is empty."""
        while self.phase != DONE and meter.left > 0:
            self._step(meter)
        return self.phase == DONE

    def _step(self, meter: Meter) -> None:
        """Do some of the present phase, for about `meter.left` at most, and move on if that ends it."""
        raise NotImplementedError

    def _serialize_phase(self, archive: Archive, item_counts: dict[int, int]) -> None:
        """`item_counts` has each phase in which it can pause, and how many items that goes through."""
        self.phase = archive.choice(self.phase, list(item_counts))
        self._cursor = archive.integer(self._cursor, Range(0, max(item_counts[self.phase] - 1, 0)))

    def _next_slice(self, count: int, item_ns: int, meter: Meter, *, then: int) -> tuple[int, int]:
        """The next range of `count` items that `meter` can pay for. After the last, the phase is `then`."""
        first = self._cursor
        last = min(first + min(meter.left // item_ns + tuning.SLICE_LEAST, tuning.SLICE_MOST), count)
        self.phase, self._cursor = (then, 0) if last == count else (self.phase, last)
        return first, last
