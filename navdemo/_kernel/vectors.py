"""Plane vectors are complex numbers: they add and scale as they are, and `v * 1j` is `v` turned left."""

import math
from typing import TypeAlias

from navdemo._kernel import subkernel

Vector: TypeAlias = complex
NOWHERE = complex(math.nan, math.nan)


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
