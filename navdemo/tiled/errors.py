"""How a level is refused, and the limits past which it is."""

import collections
import pathlib
from collections.abc import Sequence, Sized

MAX_CELLS = 4096 * 4096
MAX_FILE_BYTES = 256 * 2**20
MAX_GROUP_DEPTH = 64

# Totals for one level. Each bounds time or memory that a small file could otherwise ask for.
TOTALS = {
    "cells of layer data": 8 * MAX_CELLS,
    "layers": 4096,
    "objects": 200_000,
    "properties and vertices, counted at each use": 5_000_000,
    "distinct tiles, counted per layer": 500_000,
    "cells under shapes": 4 * MAX_CELLS,
    "parts of shapes, counted per cell": 2_000_000,
    "points along shape outlines": 8_000_000,
    "XML elements in one file": 2_000_000,
}

_LONGEST_QUOTE = 60


class LevelError(Exception):
    """A level cannot be used. The message names the file, the place in it and the cause."""

    files: Sequence[pathlib.Path] = ()  # Those that had been read or looked for: the mend is in one of them.


class _Inside:
    """A generator would cost as much as reading the tile or the object that it is round."""

    def __init__(self, place: object) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, LevelError):
            raise LevelError(f"{printable(self._place)}: {error}") from None


def inside(place: object) -> _Inside:
    """Put `place` in front of any `LevelError`, so that a message reads from the file inwards."""
    return _Inside(place)


def printable(text: object) -> str:
    """Text with its control characters spelled out, so that a terminal only shows it."""
    if (whole := str(text)).isprintable():
        return whole
    return "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in whole)


def quoted(value: object) -> str:
    """A value from a level, short and safe enough for a message."""
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def listed(phrases: Sequence[str], most: int = 3) -> str:
    """The first few phrases, and how many more there are."""
    return ", ".join(phrases[:most]) + (f" and {len(phrases) - most:,} more" if len(phrases) > most else "")


class Allowance:
    """Counts a level's use of each of `TOTALS`. Spend before allocating."""

    def __init__(self) -> None:
        self._spent: collections.Counter[str] = collections.Counter()

    def spend(self, amount: int, what: str) -> None:
        self._spent[what] += amount
        if self._spent[what] > TOTALS[what]:
            raise LevelError(f"the level is over the limit of {TOTALS[what]:,} {what}")

    def use(self, *parts: Sized) -> None:
        """Groups, templates and tiles hand their properties and vertices on, so a few can become many."""
        self.spend(sum(map(len, parts)), "properties and vertices, counted at each use")
