"""An upright box against the walls of a scene. Each query that is a subroutine overwrites `scene.walls`."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector
from navdemo.grid.platforms.scene import (
    HAIR,
    HAZARD,
    LADDER,
    ONE_WAY,
    SOLID,
    Scene,
    Wall,
    column_at,
    kind_at,
    lattice_cell,
    row_at,
    step_down,
    turned_over,
)
from navdemo.grid.walls.convex import Convex, corner_at
from navdemo.grid.walls.ground import HAZARD_LABEL, Fragment, is_passed

_NUDGE = 1e-4  # Tiles, over which a slope is measured.


@subkernel
def _put(scene: Scene, count: int, kind: int, corner: Vector, far_corner: Vector) -> int:
    """Once there is no more room, the last stands for all the rest."""
    wall = scene.walls[min(count, len(scene.walls) - 1)]
    is_spill = count == len(scene.walls)
    wall.left = min(wall.left, corner.real) if is_spill else corner.real
    wall.top = min(wall.top, corner.imag) if is_spill else corner.imag
    wall.right = max(wall.right, far_corner.real) if is_spill else far_corner.real
    wall.bottom = max(wall.bottom, far_corner.imag) if is_spill else far_corner.imag
    wall.kind = SOLID if is_spill else kind
    wall.fragment = 0
    return count + (not is_spill)


@subkernel
def _is_slanted(fragment: Fragment) -> bool:
    ring = Convex(fragment.ring[:], 0, fragment.size + 0)
    for index in range(ring.size):
        side = corner_at(ring, index + 1) - corner_at(ring, index)
        if min(abs(side.real), abs(side.imag)) > HAIR:
            return True
    return False


@subkernel
def _put_fragments(scene: Scene, count: int, cell: int, corner: Vector) -> int:
    centre = corner + complex(scene.cell_width, scene.cell_height) * 0.5
    index = scene.shapes.first[cell]
    while index:
        fragment = scene.shapes.fragments[index]
        if not is_passed(scene.shapes, fragment):
            middle = centre + turned_over(scene, fragment.middle)
            kind = HAZARD if fragment.label == HAZARD_LABEL else SOLID
            count = _put(scene, count, kind, middle - fragment.half, middle + fragment.half)
            scene.walls[count - 1].fragment = index * (count < len(scene.walls) and _is_slanted(fragment))
            scene.walls[count - 1].centre = centre
        index = fragment.next
    return count


@subkernel
def _put_sides(scene: Scene, count: int, column: int, row: int) -> int:
    """A cell's top and its left. A ledge is a wall both ways, unless it is one to stand on."""
    edges = scene.edges
    cell = lattice_cell(scene, column, row)
    corner = complex(column * scene.cell_width, row * scene.cell_height)
    down = step_down(scene)
    is_ceiling = edges[cell] >> (down ^ 2) & 1
    if is_ceiling or edges[lattice_cell(scene, column, row - 1)] >> down & 1:
        count = _put(scene, count, SOLID if is_ceiling else ONE_WAY, corner, corner + scene.cell_width)
    if (edges[cell] >> 2 | edges[lattice_cell(scene, column - 1, row)]) & 1:
        count = _put(scene, count, SOLID, corner, corner + complex(0.0, scene.cell_height))
    return count


@subroutine
def gather(scene: Scene, corner: Vector, far_corner: Vector) -> int:
    """List the walls in the cells that a box touches. Returns how many."""
    size = complex(scene.cell_width, scene.cell_height)
    first, last = column_at(scene, corner.real), column_at(scene, far_corner.real)
    count = 0
    for row in range(row_at(scene, corner.imag - HAIR), row_at(scene, far_corner.imag + HAIR) + 1):
        scene.tally[0] += last + 1 - first
        run = -1  # The wall that ends at this column.
        for column in range(first, last + 1):
            kind = kind_at(scene, column, row)
            here = complex(column * size.real, row * size.imag)
            if kind in (SOLID, HAZARD):
                if run >= 0 and scene.walls[run].kind == kind:
                    scene.walls[run].right = here.real + size.real
                else:
                    count = _put(scene, count, kind, here, here + size)
                    run = count - 1
                if kind == SOLID:
                    continue
            else:
                run = -1
            if kind == LADDER and scene.physics.climbs and kind_at(scene, column, row - 1) != LADDER:
                count = _put(scene, count, ONE_WAY, here, here + size.real)
            if len(scene.edges):
                count = _put_sides(scene, count, column, row)
            if len(scene.shapes.first):
                count = _put_fragments(scene, count, lattice_cell(scene, column, row), here)
    return count


@subroutine
def _slice_of(scene: Scene, index: int, low: float, high: float, is_upright: bool) -> tuple[float, float]:
    """From where to where a slanted wall lies between two heights or, if `is_upright`, between two x's."""
    wall = scene.walls[index]
    fragment = scene.shapes.fragments[wall.fragment]
    ring = Convex(fragment.ring[:], 0, fragment.size + 0)
    least = math.inf
    most = -math.inf
    for corner in range(ring.size):
        one = wall.centre + turned_over(scene, corner_at(ring, corner))
        other = wall.centre + turned_over(scene, corner_at(ring, corner + 1))
        if is_upright:
            one, other = complex(one.imag, one.real), complex(other.imag, other.real)
        if min(one.imag, other.imag) < high and max(one.imag, other.imag) > low:
            lean = (other.real - one.real) / (other.imag - one.imag) if other.imag != one.imag else 0.0
            for end in (one, other):
                along = end.real + lean * (min(max(end.imag, low), high) - end.imag)
                least, most = min(least, along), max(most, along)
    return least, most


@subkernel
def x_span(scene: Scene, index: int, top: float, bottom: float) -> tuple[float, float]:
    """Of the part of a listed wall between two heights. If there is none, the first is the more."""
    wall = scene.walls[index]
    if wall.top >= bottom - HAIR or wall.bottom <= top + HAIR:
        return math.inf, -math.inf
    return (
        _slice_of(scene, index, top + HAIR, bottom - HAIR, False)
        if wall.fragment
        else (wall.left, wall.right)
    )


@subkernel
def _y_span(scene: Scene, index: int, x: float, half_width: float) -> tuple[float, float]:
    wall = scene.walls[index]
    left = x - half_width
    right = x + half_width
    if wall.left >= right - HAIR or wall.right <= left + HAIR:
        return math.inf, -math.inf
    return _slice_of(scene, index, left, right, True) if wall.fragment else (wall.top, wall.bottom)


@subkernel
def is_obstacle(wall: Wall, shuns_hazards: bool) -> bool:
    return bool(wall.kind == SOLID or (wall.kind == HAZARD and shuns_hazards))


@subkernel
def _gather_round(scene: Scene, feet: Vector, aside: float, above: float, below: float) -> int:
    reach = scene.half_width + aside
    return gather(scene, feet - complex(reach, above), feet + complex(reach, below))


@subroutine
def fits(scene: Scene, feet: Vector, shuns_hazards: bool) -> bool:
    for index in range(_gather_round(scene, feet, 0.0, scene.height, 0.0)):
        if is_obstacle(scene.walls[index], shuns_hazards):
            left, right = x_span(scene, index, feet.imag - scene.height, feet.imag)
            if left < feet.real + scene.half_width - HAIR and right > feet.real - scene.half_width + HAIR:
                return False
    return True


@subkernel
def floor_near(scene: Scene, feet: Vector, above: float, below: float) -> tuple[float, float]:
    """The highest floor within so much of some feet, or inf; and by how much that drops for each tile of x.

    A body on a slope rests on its corner.
    """
    return floor_walked_to(scene, feet, feet.real, above, below)


@subroutine
def floor_walked_to(
    scene: Scene, feet: Vector, x_before: float, above: float, below: float
) -> tuple[float, float]:
    """Likewise, but there is none unless some floor has been under it all the way."""
    floor = math.inf
    is_unbroken = False
    best = 0
    for index in range(_gather_round(scene, feet, 0.0, above, below)):
        kind = scene.walls[index].kind
        top = _y_span(scene, index, feet.real, scene.half_width)[0]
        highest = feet.imag - (above if kind == SOLID else 0.0) - 10 * HAIR
        if kind != HAZARD and highest <= top <= feet.imag + below + HAIR:
            wall = scene.walls[index]
            is_unbroken |= wall.left - scene.half_width < x_before < wall.right + scene.half_width
            floor, best = (top, index) if top < floor else (floor, best)
    if not is_unbroken:
        return math.inf, 0.0
    if not scene.walls[best].fragment:
        return floor, 0.0
    before = _y_span(scene, best, feet.real - _NUDGE, scene.half_width)[0] - floor
    after = _y_span(scene, best, feet.real + _NUDGE, scene.half_width)[0] - floor
    return floor, (after if abs(after) < abs(before) else -before) / _NUDGE


@subroutine
def headroom(scene: Scene, feet: Vector, most: float, shuns_hazards: bool) -> float:
    """How far it can rise."""
    head = feet.imag - scene.height
    for index in range(_gather_round(scene, complex(feet.real, head), 0.0, most, 0.0)):
        top, bottom = _y_span(scene, index, feet.real, scene.half_width)
        if is_obstacle(scene.walls[index], shuns_hazards) and top <= bottom <= head + 10 * HAIR:
            most = min(most, max(head - bottom, 0.0))
    return most


@subroutine
def legroom(scene: Scene, feet: Vector, most: float) -> float:
    """How far it can climb down, through any one-way platform."""
    for index in range(_gather_round(scene, feet, 0.0, 0.0, most)):
        top = _y_span(scene, index, feet.real, scene.half_width)[0]
        if scene.walls[index].kind == SOLID and top >= feet.imag - 10 * HAIR:
            most = min(most, max(top - feet.imag, 0.0))
    return most


@subroutine
def slid_along(scene: Scene, feet: Vector, x: float, shuns_hazards: bool) -> float:
    """How near to `x` it gets at its height."""
    middle = complex((feet.real + x) / 2, feet.imag)
    for index in range(_gather_round(scene, middle, abs(x - feet.real) / 2, scene.height, 0.0)):
        left, right = x_span(scene, index, feet.imag - scene.height, feet.imag)
        if is_obstacle(scene.walls[index], shuns_hazards) and left <= right:
            if left - scene.half_width >= feet.real - 10 * HAIR:
                x = min(x, max(left - scene.half_width, feet.real))
            elif right + scene.half_width <= feet.real + 10 * HAIR:
                x = max(x, min(right + scene.half_width, feet.real))
    return x


@subroutine
def room_aside(scene: Scene, feet: Vector, reach: float, shuns_hazards: bool) -> float:
    """The nearest x within `reach` at which it fits at that height, or inf."""
    count = _gather_round(scene, feet, reach, scene.height, 0.0)
    best = math.inf
    for way in (-1.0, 1.0):
        x = feet.real
        index = 0
        while index < count and abs(x - feet.real) <= reach:
            left, right = x_span(scene, index, feet.imag - scene.height, feet.imag)
            is_in_way = left - scene.half_width + HAIR < x < right + scene.half_width - HAIR
            if is_in_way and is_obstacle(scene.walls[index], shuns_hazards):
                x = right + scene.half_width if way > 0 else left - scene.half_width
                index = -1
            index += 1
        best = x if abs(x - feet.real) <= min(reach, abs(best - feet.real)) else best
    return best
