"""Types for the fields of agents' records, each with the bounds within which a save may give it.

A plain `float` or `complex` must be finite. An integer needs bounds, since kernels index without checks.
"""

import enum
from typing import Annotated

from navdemo._archive import ANY, COUNT, FINITE, FINITE_OR_NAN, SIZE, SIZE_OR_INF, Range, below


class Bound(enum.Enum):
    """Bounds that depend on the crowd."""

    NODE = enum.auto()
    SLOT = enum.auto()
    INDEX = enum.auto()  # Of the pool of paths' nodes.
    GROUP = enum.auto()
    LEADER = enum.auto()
    ORDER_KIND = enum.auto()


def one_of(states: type[enum.IntEnum]) -> Range:
    return below(len(states))


UNSAVED = None  # As bounds: each frame writes it before it reads it, or the durable part has it.

Node = Annotated[int, "i4", Bound.NODE]
Index = Annotated[int, "i4", Bound.INDEX]
Serial = Annotated[int, "i8", COUNT]  # It counts something, so that news can be told by comparing.
Count = Annotated[int, "i4", Range(0, 2**30)]
Byte = Annotated[int, "u1", ANY]
Version = Annotated[int, "i8", Range(-1, 2**30)]  # Of a move table.
Size = Annotated[float, "f8", SIZE]
SizeOrInf = Annotated[float, "f8", SIZE_OR_INF]
Single = Annotated[float, "f4", FINITE]
ShortVector = Annotated[complex, "c8", FINITE]
PointOrNowhere = Annotated[complex, "c16", FINITE_OR_NAN]
