"""Which of a few directions a heading is shown as. Nothing here writes."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, subkernel
from navdemo._kernel.vectors import Vector, dot, norm, turn_of
from navdemo.crowd.reporting import tuning
from navdemo.grid.geometry import Geometry


class Facings(NamedTuple):
    directions: Floats  # x and y of each, in the world.
    least_agreement: float  # The cosine of the angle at which a heading has left its direction...
    least_if_steady: float  # ...and at which one that does not waver has.
    stretch: float  # Of y, to undo the squash of a view from an angle.


def new_facings(count: int, geometry: Geometry) -> Facings:
    half = math.pi / count
    directions = np.array([turn_of(2 * half * index) for index in range(count)]).view(np.float64).round(12)
    across, down = (norm(complex(*geometry.ground_offsets(*axis))) for axis in ((1.0, 0.0), (0.0, 1.0)))
    # With four, the ways along isometric tiles would fall on the borders between them.
    stretch = down / across if count > 4 else 1.0
    wide, narrow = (
        turn_of(half + min(slack, half / 2)).real for slack in (tuning.FACING_SLACK, tuning.STEADY_SLACK)
    )
    return Facings(directions, wide, narrow, stretch)


@subkernel
def _agreement(facings: Facings, index: int, heading: Vector) -> float:
    return dot(heading, complex(facings.directions[2 * index], facings.directions[2 * index + 1]))


@subkernel
def facing_of(facings: Facings, facing: int, heading: Vector, is_steady: bool) -> int:
    """It keeps the facing that it has until a world `heading` is well past that one's sector."""
    heading = complex(heading.real, heading.imag * facings.stretch)
    facing = facing if 2 * facing < len(facings.directions) else 0
    least = facings.least_if_steady if is_steady else facings.least_agreement
    if _agreement(facings, facing, heading) < least * norm(heading):
        for index in range(len(facings.directions) // 2):
            if _agreement(facings, index, heading) > _agreement(facings, facing, heading):
                facing = index
    return facing
