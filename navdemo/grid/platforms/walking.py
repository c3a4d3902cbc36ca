"""Walking along a floor: over slopes and low steps, up to a wall or a brink."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, samples_for
from navdemo.grid.platforms.contact import fits, floor_near, floor_walked_to, headroom, room_aside, slid_along
from navdemo.grid.platforms.scene import (
    HAIR,
    LADDER,
    Scene,
    column_at,
    feet_of,
    has_fallen_out,
    kind_at,
    middle_over,
    row_at,
    turned_over,
)

WALKED, AT_WALL, AT_BRINK = range(3)
STEP_HEIGHT = 0.25  # Tiles that it steps up or down without leaving the floor.
STEEPEST = 1.02  # The slope that it stands on: 45 degrees, and rounding.
FINEST_STRIDE = 1e-5  # Tiles.
HAZARD_SIGHT = 4.0  # Tiles that it looks for the edge of a hazard.
_MOST_KNOCKS = 1024  # Strides of one push.


@subkernel
def _leaves_hazard(scene: Scene, feet: Vector, x: float) -> bool:
    """Whether it is in one, and `x` lies the shorter way out, as far as it can see."""
    if fits(scene, feet, True):
        return False
    way_out = room_aside(scene, feet, HAZARD_SIGHT, True)
    return way_out == math.inf or (way_out > feet.real) == (x > feet.real)


@subroutine
def _clips_corner(scene: Scene, start: Vector, end: Vector) -> bool:
    """Whether its head meets one between two places on a slope, at each of which it fits."""
    high, low = (start, end) if start.imag < end.imag else (end, start)
    x = slid_along(scene, high, low.real, False)
    if abs(x - low.real) <= FINEST_STRIDE:
        return False
    x += math.copysign(FINEST_STRIDE, low.real - high.real)
    floor = floor_near(scene, complex(x, high.imag), STEP_HEIGHT, low.imag - high.imag)[0]
    return floor < math.inf and not fits(scene, complex(x, floor), False)


@subkernel
def _stride_to(scene: Scene, feet: Vector, x: float, shuns_hazards: bool) -> tuple[float, int]:
    """The floor there, and whether it may go."""
    most = STEP_HEIGHT * STEEPEST
    floor, slope = floor_walked_to(scene, complex(x, feet.imag), feet.real, most, most)
    if floor == math.inf or abs(slope) > STEEPEST:
        return floor, AT_BRINK if floor >= feet.imag and fits(
            scene, complex(x, feet.imag), False
        ) else AT_WALL
    ahead = complex(x, floor)
    if fits(scene, ahead, shuns_hazards):
        return floor, AT_WALL if floor != feet.imag and _clips_corner(scene, feet, ahead) else WALKED
    is_getting_out = shuns_hazards and _leaves_hazard(scene, feet, x) and fits(scene, ahead, False)
    return floor, WALKED if is_getting_out else AT_WALL


@subroutine
def walk(scene: Scene, feet: Vector, x: float, shuns_hazards: bool) -> tuple[Vector, int]:
    """Where it gets to on its way to `x`, and what stopped it."""
    longest = min(STEP_HEIGHT, max(scene.half_width, 0.01))
    stride = longest
    while feet.real != x:
        ahead = x if abs(x - feet.real) <= stride else feet.real + math.copysign(stride, x - feet.real)
        floor, outcome = _stride_to(scene, feet, ahead, shuns_hazards)
        if outcome == WALKED:
            feet = complex(ahead, floor)
            stride = longest if stride <= FINEST_STRIDE else stride
        elif stride <= FINEST_STRIDE:
            return feet, outcome
        else:
            stride = max(min(stride, abs(x - feet.real)) / 2, FINEST_STRIDE)
    return feet, WALKED


@subkernel
def brink_within(scene: Scene, feet: Vector, way: int, reach: float) -> float:
    """The x at which its leading foot would be at a brink, if that is within `reach` or behind. Or inf."""
    ahead, outcome = walk(scene, feet, feet.real + way * (reach + 2 * scene.half_width), True)
    return ahead.real - way * 2 * scene.half_width if outcome == AT_BRINK else way * math.inf


@subroutine
def back_from_brink(scene: Scene, feet: Vector) -> Vector:
    """The nearest feet with floor under all of them, or the middle of a ledge too short for that."""
    left = brink_within(scene, feet, -1, 2 * scene.half_width)
    right = brink_within(scene, feet, 1, 2 * scene.half_width)
    x = min(max(feet.real, left), right) if left <= right else (left + right) / 2
    return walk(scene, feet, x, True)[0]


@subkernel
def is_on_floor(scene: Scene, feet: Vector) -> bool:
    return floor_near(scene, feet, 0.0, 10 * HAIR)[0] < math.inf


@subkernel
def has_ladder(scene: Scene, feet: Vector, y: float) -> bool:
    """Whether there is one to hold at a height, in line with its middle."""
    return scene.physics.climbs and kind_at(scene, column_at(scene, feet.real), row_at(scene, y)) == LADDER


@subkernel
def is_at_ladder(scene: Scene, feet: Vector) -> bool:
    return has_ladder(scene, feet, feet.imag - 10 * HAIR)


@subroutine
def knocked(scene: Scene, middle: Vector, offset: Vector) -> Vector:
    """Where a body is moved to, with no gravity. All three are on the ground."""
    feet = feet_of(scene, middle)
    offset = turned_over(scene, offset)
    strides = min(samples_for(norm(offset) / STEP_HEIGHT), _MOST_KNOCKS)
    stride = offset * (1 / strides)
    for _ in range(strides if fits(scene, feet, False) else 0):
        if stride.imag < 0:
            feet -= complex(
                0.0, headroom(scene, feet, min(-stride.imag, max(feet.imag + scene.rows, 0.0)), False)
            )
        elif not has_fallen_out(scene, feet):
            drop = min(stride.imag, scene.rows * scene.cell_height)
            feet = complex(feet.real, min(floor_near(scene, feet, 0.0, drop)[0], feet.imag + drop))
        x = feet.real + stride.real
        feet = walk(scene, feet, x, False)[0] if is_on_floor(scene, feet) else feet
        feet = complex(slid_along(scene, feet, x, False), feet.imag)
    return middle_over(scene, feet)
