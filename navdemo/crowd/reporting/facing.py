"""Which of a few directions a heading is shown as. Nothing here writes."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, subkernel
from navdemo._kernel.vectors import Vector, dot, norm
from navdemo.crowd.reporting import tuning


class Facings(NamedTuple):
    directions: Floats  # x and y of each, in the world.
    least_agreement: float  # The cosine of the angle at which a heading has left its direction.


def new_facings(count: int) -> Facings:
    def turned(angle: float) -> complex:
        """By the series, because `cos` and `sin` differ between platforms."""
        total = term = 1 + 0j
        for power in range(1, 40):
            term *= 1j * angle / power
            total += term
        return total

    half = math.pi / count
    directions = np.array([turned(2 * half * index) for index in range(count)]).view(np.float64).round(12)
    return Facings(directions, turned(half + min(tuning.FACING_SLACK, half / 2)).real)


@subkernel
def _agreement(facings: Facings, index: int, heading: Vector) -> float:
    return dot(heading, complex(facings.directions[2 * index], facings.directions[2 * index + 1]))


@subkernel
def facing_of(facings: Facings, facing: int, heading: Vector) -> int:
    """It keeps the facing that it has until a world `heading` is well past that one's sector."""
    facing = facing if 2 * facing < len(facings.directions) else 0
    if _agreement(facings, facing, heading) < facings.least_agreement * norm(heading):
        for index in range(len(facings.directions) // 2):
            if _agreement(facings, index, heading) > _agreement(facings, facing, heading):
                facing = index
    return facing
