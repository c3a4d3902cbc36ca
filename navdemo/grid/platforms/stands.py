"""Where a body stands for each node, which nodes it walks or climbs between, and which serves a point."""

import math

import numpy as np

from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector
from navdemo.grid.plane import OFF_MAP
from navdemo.grid.platforms.contact import fits, floor_near, headroom, room_aside, slid_along
from navdemo.grid.platforms.scene import (
    HAIR,
    LADDER,
    SOLID,
    Scene,
    column_at,
    feet_cell_of,
    feet_of,
    feet_row,
    is_open,
    kind_at,
    lattice_cell,
    middle_over,
    mirrored,
    node_for_feet,
    step_down,
)
from navdemo.grid.platforms.walking import (
    FINEST_STRIDE,
    STEEPEST,
    STEP_HEIGHT,
    WALKED,
    has_ladder,
    is_at_ladder,
    is_on_floor,
    walk,
)

_SHIFTS = 8  # Across a cell, at which a shape in it is tried as a floor.
_NEAR = 0.3  # Tiles within which a point is the middle of a body that stands there.
_STRAY_COLUMNS = 8  # That one walks from a floor with no node, such as one with spikes.
_OVERHANG = 2  # Columns beyond its own to which a stand may go.
_SAME = 1e-4  # Tiles.


@subkernel
def _stand_near(scene: Scene, x: float, column: int, row: int) -> Vector:
    """Feet on a floor in that cell, as near to `x` as there is room. With none, their y is inf."""
    bottom = (row + 1) * scene.cell_height
    for _ in range(3):  # Moving out of a wall may put it higher on a slope.
        floor, slope = floor_near(scene, complex(x, bottom), scene.cell_height - 100 * HAIR, 0.0)
        if floor == math.inf or abs(slope) > STEEPEST:
            break
        room = room_aside(scene, complex(x, floor), scene.cell_width / 2, True)
        if room == x:
            return complex(x, floor)
        if not abs(room / scene.cell_width - column - 0.5) <= 0.5:
            break
        x = room
    return complex(x, math.inf)


@subkernel
def _has_shapes_by(scene: Scene, column: int, row: int) -> bool:
    first = scene.shapes.first
    return (
        len(first) > 0
        and (first[lattice_cell(scene, column, row)] | first[lattice_cell(scene, column, row + 1)]) != 0
    )


@subkernel
def _is_served_from_middle(scene: Scene, feet: Vector, middle: float) -> bool:
    """Whether a slope leads to its column's middle, in another row. Of two stands, one would be cut off."""
    end, outcome = walk(scene, feet, middle, True)
    return outcome == WALKED and feet_row(scene, end.imag) != feet_row(scene, feet.imag)


@subroutine
def find_stand(scene: Scene, node: int) -> bool:
    """Returns whether it has one."""
    column, row = feet_cell_of(scene, node)
    if not (node_for_feet(scene, column, row) and lattice_cell(scene, column, row)):
        return False
    middle = (column + 0.5) * scene.cell_width
    feet = _stand_near(scene, middle, column, row)
    for shift in range(2, _SHIFTS if feet.imag == math.inf and _has_shapes_by(scene, column, row) else 0):
        x = middle + shift // 2 * (1 if shift & 1 else -1) * scene.cell_width / _SHIFTS
        feet = _stand_near(scene, x, column, row)
        if feet.imag < math.inf:
            feet = complex(x, math.inf) if _is_served_from_middle(scene, feet, middle) else feet
            break
    has_floor = feet.imag < math.inf
    bottom = (row + 1) * scene.cell_height
    if not has_floor:
        if not is_at_ladder(scene, complex(middle, bottom)):
            return False
        feet = complex(room_aside(scene, complex(middle, bottom), scene.cell_width / 2 - _SAME, True), bottom)
        if feet.real == math.inf:
            return False
    stand = scene.stands[node]
    stand.feet = feet
    stand.is_on_floor = has_floor
    stand.is_on_ladder = is_at_ladder(scene, feet) or has_ladder(scene, feet, feet.imag + _SAME)
    return True


@subkernel
def _node_walked_to(scene: Scene, node: int, way: int) -> int:
    column, row = feet_cell_of(scene, node)
    stand = scene.stands[node]
    most = math.ceil(scene.cell_width / scene.cell_height)
    for other_row in range(row - most, row + most + 1):
        other = node_for_feet(scene, column + way, other_row)
        if not is_open(scene, other):
            continue
        end = complex(scene.stands[other].feet)
        if stand.is_on_floor and scene.stands[other].is_on_floor:
            feet, outcome = walk(scene, stand.feet, end.real, True)
            if outcome == WALKED and abs(feet.imag - end.imag) < _SAME:
                return other
        elif (
            abs(end.imag - stand.feet.imag) < _SAME
            and slid_along(scene, stand.feet, end.real, True) == end.real
        ):
            return other
    return OFF_MAP


@subkernel
def _end_of_stand(scene: Scene, node: int, way: int, onward: int) -> Vector:
    """The side of its column or, with no floor's node beyond, as far as the floor holds it."""
    stand = scene.stands[node]
    if not stand.is_on_floor:
        return complex(stand.feet)
    middle = (feet_cell_of(scene, node)[0] + 0.5) * scene.cell_width
    if onward and scene.stands[onward].is_on_floor:
        return walk(scene, stand.feet, middle + way * (scene.cell_width / 2 - FINEST_STRIDE), True)[0]
    return walk(scene, stand.feet, middle + way * _OVERHANG * scene.cell_width, True)[0]


@subkernel
def climbing_x(scene: Scene, node: int, other: int) -> float:
    """At which it goes between two nodes of a ladder: that of the one with less room."""
    middle = (feet_cell_of(scene, node)[0] + 0.5) * scene.cell_width
    one, two = scene.stands[min(node, other)].feet.real, scene.stands[max(node, other)].feet.real
    return float(one if abs(one - middle) >= abs(two - middle) else two)


@subkernel
def _can_climb(scene: Scene, column: int, row: int) -> bool:
    """Between the node with its feet in a row and the one above."""
    lower = node_for_feet(scene, column, row)
    upper = node_for_feet(scene, column, row - 1)
    if not (
        is_open(scene, lower) and is_open(scene, upper) and is_at_ladder(scene, scene.stands[lower].feet)
    ):
        return False
    feet = complex(climbing_x(scene, lower, upper), scene.stands[lower].feet.imag)
    rise = feet.imag - scene.stands[upper].feet.imag
    return fits(scene, feet, True) and headroom(scene, feet, rise, True) >= rise - HAIR


@subroutine
def join_stand(scene: Scene, node: int) -> int:
    """Find where an open node leads on foot. Returns a bit for each step of the lattice that is barred."""
    stand = scene.stands[node]
    stand.to_left = _node_walked_to(scene, node, -1)
    stand.to_right = _node_walked_to(scene, node, 1)
    stand.left = _end_of_stand(scene, node, -1, stand.to_left)
    stand.right = _end_of_stand(scene, node, 1, stand.to_right)
    column, row = feet_cell_of(scene, node)
    down = step_down(scene)
    barred = (stand.to_right != node + 1) | (stand.to_left != node - 1) << 2
    return (
        barred
        | (not _can_climb(scene, column, row + 1)) << down
        | (not _can_climb(scene, column, row)) << (down ^ 2)
    )


@subroutine
def node_holding(scene: Scene, feet: Vector) -> int:
    """That of a body on a floor, or 0."""
    column = column_at(scene, feet.real)
    row = feet_row(scene, feet.imag)
    most = math.ceil(scene.cell_width / scene.cell_height)
    for aside in (0, -1, 1, -2, 2):
        for other_row in range(row - most, row + most + 1):
            node = node_for_feet(scene, column + aside, other_row)
            stand = scene.stands[node]
            if is_open(scene, node) and stand.left.real - _SAME <= feet.real <= stand.right.real + _SAME:
                is_level = abs(stand.left.imag - feet.imag) + abs(stand.right.imag - feet.imag) < _SAME
                if (
                    is_level
                    or abs(walk(scene, stand.feet, feet.real, False)[0].imag - feet.imag) < 10 * _SAME
                ):
                    return node
    return OFF_MAP


@subroutine
def node_of_body(scene: Scene, feet: Vector) -> int:
    """The one from which a body on a floor or a ladder sets out, or 0."""
    column = column_at(scene, feet.real)
    if not is_on_floor(scene, feet):
        node = node_for_feet(scene, column, feet_row(scene, feet.imag))
        return node if is_open(scene, node) else OFF_MAP
    node = node_holding(scene, feet)
    for turn in range(0 if node else 2 * _STRAY_COLUMNS + 1):
        x = (column + (turn + 1) // 2 * (1 if turn & 1 else -1) + 0.5) * scene.cell_width
        node = node_holding(scene, walk(scene, feet, x, False)[0])
        if node:
            break
    return node


@subkernel
def _node_on_slope(scene: Scene, column: int, row: int) -> int:
    """That of a cell with a shape in it, or 0. A box rests on its uphill corner, perhaps in the row above."""
    is_shaped = len(scene.shapes.first) > 0 and scene.shapes.first[lattice_cell(scene, column, row)] != 0
    for each in range(row, row - 2 * is_shaped, -1):
        node = node_for_feet(scene, column, each)
        if is_open(scene, node) and scene.stands[node].is_on_floor:
            return node
    return OFF_MAP


@subroutine
def node_below(scene: Scene, point: Vector) -> int:
    """The one on which the body would come to stand if its middle were at a point, or 0."""
    column = column_at(scene, point.real)
    feet = point + complex(0.0, scene.height / 2)
    row = min(feet_row(scene, point.imag), scene.rows)
    if kind_at(scene, column, row) == SOLID:  # A game's physics may let feet sink into a floor.
        row = feet_row(scene, point.imag - STEP_HEIGHT)
    if not 0 < column < scene.stride - 1 or kind_at(scene, column, row) == SOLID:
        return OFF_MAP
    nearest = _NEAR, OFF_MAP
    for near_row in range(feet_row(scene, feet.imag - _NEAR), feet_row(scene, feet.imag) + 1):
        node = _node_in_row(scene, point.real, near_row)
        choice = abs(scene.stands[node].feet.imag - feet.imag), node
        nearest = choice if node and choice < nearest else nearest
    if nearest[1]:
        return nearest[1]
    for below in range(max(row, 1), scene.rows - 1):
        if kind_at(scene, column, below) == SOLID:
            reach = math.ceil(scene.half_width / scene.cell_width)
            return _node_on_slope(scene, column, below - 1) or _node_aside(
                scene, point.real, below - 1, reach, math.inf
            )
        node = _node_in_row(scene, point.real, below)
        stand = scene.stands[node]
        highest = point.imag - STEP_HEIGHT if stand.is_on_floor else feet.imag - scene.cell_height / 2
        if node and stand.feet.imag >= highest:
            return node
    return OFF_MAP


@subroutine
def come_down(scene: Scene, point: Vector) -> Vector:
    """A point of the ground that is in the air, lowered to the middle of a body that stands below it."""
    node = node_below(scene, mirrored(scene, point))
    below = scene.stands[node].feet.imag
    is_in_air = node != OFF_MAP and below - feet_of(scene, point).imag > _NEAR
    # A floor that is closed to it, as by a hazard, still holds up whoever is there.
    is_in_air = is_in_air and floor_near(scene, feet_of(scene, point), _NEAR, _NEAR)[0] == math.inf
    return complex(point.real, middle_over(scene, complex(0.0, below)).imag) if is_in_air else point


@subroutine
def _node_in_row(scene: Scene, x: float, row: int) -> int:
    """Of feet at `x`: one on a floor, or else on a ladder. Or 0."""
    node = node_for_feet(scene, column_at(scene, x), row)
    if is_open(scene, node) and scene.stands[node].is_on_floor:
        return node
    return _node_aside(scene, x, row, _OVERHANG, 0.0) or node * is_open(scene, node)


@subkernel
def _node_aside(scene: Scene, x: float, row: int, reach: int, leeway: float) -> int:
    """The nearest in a row, within so many columns, whose floor goes to within `leeway` of `x`."""
    column = column_at(scene, x)
    best = OFF_MAP
    for way in (-1, 1):
        for aside in range(1, reach + 1):
            if kind_at(scene, column + way * aside, row) == SOLID:
                break
            node = node_for_feet(scene, column + way * aside, row)
            stand = scene.stands[node]
            gap = max(stand.left.real - x, x - stand.right.real)
            if is_open(scene, node) and stand.is_on_floor and gap <= leeway:
                best = node
                leeway = gap
    return best


@subkernel
def feet_near(scene: Scene, node: int, x: float) -> Vector:
    """The nearest to `x` that belong to a node."""
    stand = scene.stands[node]
    if not stand.left.real - 2 * FINEST_STRIDE <= x <= stand.right.real + 2 * FINEST_STRIDE:
        x = min(max(x, stand.left.real), stand.right.real)
    return walk(scene, stand.feet, x, True)[0] if stand.is_on_floor else complex(stand.feet)


@subkernel
def is_joined_on_foot(scene: Scene, node: int, other: int) -> bool:
    """Along one floor, or one ladder."""
    column, row = feet_cell_of(scene, node)
    other_column, other_row = feet_cell_of(scene, other)
    for _ in range(abs(other_column - column)):
        stand = scene.stands[node]
        node = int(np.int64(stand.to_right if other_column > column else stand.to_left))
        if not node:
            return False
    if node == other or column != other_column:
        return node == other
    for each in range(min(row, other_row) + 1, max(row, other_row) + 1):
        if kind_at(scene, column, each) != LADDER or not is_open(scene, node_for_feet(scene, column, each)):
            return False
    return scene.physics.climbs and scene.stands[node].is_on_ladder and scene.stands[other].is_on_ladder


@kernel
def floor_under_cell(scene: Scene, cell: int) -> int:
    """The node that stands for a cell of the lattice: its own, or the one below. With neither, itself."""
    if is_open(scene, cell) or not cell:
        return cell
    column, row = feet_cell_of(scene, cell)
    middle = complex((column + 0.5) * scene.cell_width, (row - scene.lift + 0.5) * scene.cell_height)
    return node_below(scene, middle) or cell
