"""Eight agents at once, in the processor's vector registers, by code that reads as if for one.

`agents[lanes_from(slots, first)]` is a row whose every field has a value in each lane. Arithmetic,
comparisons, `min`, `max`, `abs`, `math.sqrt`, `int`, `complex`, `&`, `|` and `not` work lane by lane, in 32
bits, and plain numbers count for all lanes. A point of 64 bits can only be subtracted, so an offset is as
exact far from the origin as near it. Nothing can branch on a lane: there is `where` for `if`, and `any_lane`.

To Python and to mypy there is one lane, so the same function serves for a single agent too.
"""

from typing import TypeVar

from navdemo._compiler.registry import LIST_LENGTH
from navdemo._compiler.registry import WIDTH as WIDTH
from navdemo._kernel import Ints, intrinsic, subkernel

_T = TypeVar("_T")


@intrinsic
def lanes_from(values: Ints, first: int) -> int:
    """`WIDTH` of them. The last stands in for those past the end, so a lane may be done twice."""
    return int(values[first])


@intrinsic
def in_lanes(value: _T) -> _T:
    """For a sum that starts as a plain number and ends in a NamedTuple, which numba cannot widen."""
    return value


@intrinsic
def where(condition: bool, then: _T, otherwise: _T) -> _T:
    return then if condition else otherwise


@intrinsic
def any_lane(condition: bool) -> bool:
    return condition


@intrinsic
def highest_lane(value: int) -> int:
    return value


@intrinsic
def new_list(value: _T) -> list[_T]:
    """A list of lanes. It is on the stack, so it must not be returned."""
    return [value] * LIST_LENGTH


@subkernel
def clamp(value: float, low: float, high: float) -> float:
    """NaN becomes `low`."""
    return min(max(low, value), high)
