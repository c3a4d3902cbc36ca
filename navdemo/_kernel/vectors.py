"""Plane vectors are complex numbers: they add and scale as they are, and `v * 1j` is `v` turned left."""

import math
from typing import TypeAlias

from navdemo._kernel import subkernel

Vector: TypeAlias = complex
NOWHERE = complex(math.nan, math.nan)
WHOLE_TURN = 4.0  # As a bearing.


@subkernel
def pair(v: Vector) -> tuple[float, float]:
    return v.real, v.imag


@subkernel
def dot(a: Vector, b: Vector) -> float:
    return a.real * b.real + a.imag * b.imag


@subkernel
def left_of(v: Vector) -> Vector:
    """`v * 1j`, for lanes too."""
    return complex(-v.imag, v.real)


@subkernel
def norm(v: Vector) -> float:
    """Its length. `abs` is slower, and differs between platforms."""
    return math.sqrt(dot(v, v))


@subkernel
def unit(v: Vector) -> Vector:
    length = norm(v) + 1e-18
    return complex(v.real / length, v.imag / length)


@subkernel
def samples_for(intervals: float) -> int:
    """At least one. A line longer than any map is only sampled more thinly, so that no loop is endless."""
    return int(min(2.0**20, intervals)) + 1


@subkernel
def bearing_of(v: Vector) -> float:
    """It rises with the angle, nearly evenly, from 0 to `WHOLE_TURN`. `atan2` differs between platforms."""
    rise = v.imag / (abs(v.real) + abs(v.imag) + 1e-300)
    return 2 - rise if v.real < 0 else rise if rise >= 0 else WHOLE_TURN + rise


@subkernel
def least_turn(turn: float) -> float:
    """The same one by the shorter way, for a difference of bearings."""
    return turn - WHOLE_TURN * math.floor(turn / WHOLE_TURN + 0.5)


@subkernel
def along_bearing(bearing: float) -> Vector:
    """The unit vector that has it, give or take whole turns."""
    return unit(complex(1 - abs(least_turn(bearing)), 1 - abs(least_turn(bearing - 1))))


@subkernel
def turn_of(angle: float) -> Vector:
    """The unit vector at up to a whole turn. By the series, as `cos` and `sin` differ between platforms."""
    total = term = 1 + 0j
    for power in range(1, 40):
        term *= 1j * angle / power
        total += term
    return total
