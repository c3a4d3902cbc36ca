"""Where a body stands in each tile, and which steps it can take from there.

Walls may part a tile into *pieces*. Piece 0 has the tile's node, and any others are *spare*. A tile that no
wall limits but as whole cells do is *plain*: it is one piece, and its record is all zeros.
"""

import math
from typing import Annotated, NamedTuple

from navdemo._kernel import Floats, Record, Table, subkernel, subroutine
from navdemo._kernel.intrinsics import Shorts, signed
from navdemo._kernel.vectors import Vector, norm
from navdemo.grid.edges import is_side
from navdemo.grid.fitting.chart import ANY_SPOT, Chart, add_corners, add_doorways, add_spot, can_go, spread
from navdemo.grid.fitting.doorways import MOST_DOORWAYS
from navdemo.grid.plane import node_after
from navdemo.grid.walls.convex import corner_at, extent_of, reach_of
from navdemo.grid.walls.ground import (
    WHOLE_CELL,
    Ground,
    box_of_extents,
    cell_under,
    convex_of,
    gap_to_bounds,
    half_cell,
    middle_of,
    wall_after,
)
from navdemo.grid.walls.nearest import NO_WAY
from navdemo.grid.walls.slide import clear_of_walls
from navdemo.grid.walls.sweep import PLAY

_BITS = 3  # For a piece, and for a count of doorways.
_MASK = (1 << _BITS) - 1
NO_PIECE = _MASK  # Behind the doorways of a tile that has more than can be numbered.
_INSIDE = 1 - 2e-6  # A stand in a doorway must still be in its own tile.


class Stand(Record):
    offset: Annotated[complex, "c8"]  # From the tile's centre.
    sides: Annotated[Shorts, "8u2"]  # By step: how many doorways it has, and then the piece behind each.
    spares: Annotated[int, "u1"]
    bent: Annotated[int, "u1"]  # A bit for each step that is no straight line.
    is_charted: bool  # If not, it is plain.


class Fitting(NamedTuple):
    ground: Ground  # With no ledges.
    stands: Table[Stand]  # By node.
    chart: Chart


@subkernel
def stand_of(ground: Ground, stands: Table[Stand], node: int) -> Vector:
    return middle_of(ground, node) + complex(stands[node].offset)


@subkernel
def doorway_count(stands: Table[Stand], node: int, step: int, beyond: int) -> int:
    """One of the two must be charted."""
    return signed(stands[node].sides[step] | stands[beyond].sides[step ^ 2]) & _MASK


@subkernel
def piece_behind(stands: Table[Stand], node: int, step: int, doorway: int) -> int:
    return signed(stands[node].sides[step]) >> _BITS * (doorway + 1) & _MASK


@subkernel
def fits_cell(ground: Ground) -> bool:
    """Then whole cells leave it every step that they leave a point."""
    hull = ground.hull
    radius = hull.radius - PLAY
    half = half_cell(ground)
    if ground.plane.hexagonal:
        return reach_of(hull, radius) < norm(corner_at(convex_of(ground, WHOLE_CELL), 0)) / 2
    return extent_of(hull, radius, 1 + 0j) < half.real and extent_of(hull, radius, 1j) < half.imag


@subkernel
def span_of_body(ground: Ground) -> Vector:
    """How far from a tile's centre, along x and y, a wall can limit a body whose middle is in it."""
    hull = ground.hull
    radius = hull.radius - PLAY / 2
    return half_cell(ground) + complex(extent_of(hull, radius, 1 + 0j), extent_of(hull, radius, 1j))


@subkernel
def _is_plain(ground: Ground, node: int, span: Vector, first_wall: int) -> bool:
    middle = middle_of(ground, node)
    left, top, right, bottom = box_of_extents(ground.plane, middle, span)
    for row in range(top, bottom):
        for cell in range(row * ground.plane.stride + left, row * ground.plane.stride + right):
            wall = wall_after(ground, cell, first_wall)
            while wall:
                if (
                    wall < 0
                    or gap_to_bounds(ground.shapes.fragments[wall], middle - middle_of(ground, cell), span)
                    < 0
                ):
                    return False
                wall = wall_after(ground, cell, wall)
    return True


@subkernel
def _sees_all(ground: Ground, chart: Chart) -> bool:
    """Whether the first spot sees the rest, as in most tiles."""
    for spot in chart.spots[1 : chart.tally[0].spots]:
        if not can_go(ground, chart, chart.spots[0].point, spot.point):
            return False
    return True


@subkernel
def _find_pieces(ground: Ground, chart: Chart, has_hub: bool) -> int:
    """Returns how many there are. The first has the hub, or failing that the widest doorway."""
    spots = chart.spots[: chart.tally[0].spots]
    pieces = 0
    if has_hub:
        spread(ground, chart, 0, ANY_SPOT, 1)
        for spot in spots:
            pieces |= spot.piece * (spot.width > 0)
        for spot in spots:  # A pocket with no way out is of no use.
            spot.piece *= 1 if pieces else -1
    while pieces < NO_PIECE:
        widest = -1
        width = 0.0
        for index in range(len(spots)):
            if not spots[index].piece and spots[index].width > width:
                widest = index
                width = spots[index].width
        if widest < 0:
            break
        pieces += 1
        spread(ground, chart, widest, ANY_SPOT, pieces)
    return pieces


@subroutine
def _chart_tile(fitting: Fitting, node: int) -> bool:
    """Returns whether the body can stand in it."""
    ground = fitting.ground
    chart = fitting.chart
    stand = fitting.stands[node]
    centre = middle_of(ground, node)
    chart.tally[0].spots = 0
    hub, has_hub = clear_of_walls(ground, centre, ground.hull.radius, NO_WAY)
    has_hub = has_hub and cell_under(ground, hub) == node and can_go(ground, chart, hub, hub)
    if has_hub:
        add_spot(chart, hub)
    add_doorways(ground, chart, node)
    stand.is_charted = True
    if not chart.tally[0].spots:
        return False
    is_whole = _sees_all(ground, chart)
    if not is_whole:
        add_corners(ground, chart, node, 0)
        stand.spares = _find_pieces(ground, chart, has_hub) - 1
    least = math.inf
    for spot in chart.spots[: chart.tally[0].spots]:
        piece = 0 if is_whole else spot.piece - 1 if spot.piece > 0 else NO_PIECE
        if piece == 0 and norm(spot.point - centre) < least:
            least = norm(spot.point - centre)
            stand.offset = (spot.point - centre) * _INSIDE
        if spot.width:
            step, doorway = divmod(spot.doorway, MOST_DOORWAYS)
            stand.sides[step] += 1 + (piece << _BITS * (doorway + 1))
    return True


@subkernel
def _clear(stand: Stand) -> None:
    stand.offset = 0j
    stand.spares = stand.bent = 0
    stand.is_charted = False
    for step in range(8):
        stand.sides[step] = 0


@subkernel
def fit_tile(fitting: Fitting, node: int, span: Vector, first_wall: int) -> bool:
    """Returns whether the body can stand in it. Walls after `first_wall`, within `span`, need a chart."""
    if fitting.stands[node].is_charted:  # Most pages of the array are never touched.
        _clear(fitting.stands[node])
    if fitting.ground.floor[node] == math.inf:
        return False
    return _is_plain(fitting.ground, node, span, first_wall) or _chart_tile(fitting, node)


@subkernel
def _share_doorway(stands: Table[Stand], node: int, step: int, beyond: int) -> bool:
    for doorway in range(doorway_count(stands, node, step, beyond)):
        if piece_behind(stands, node, step, doorway) == 0 == piece_behind(stands, beyond, step ^ 2, doorway):
            return True
    return False


@subkernel
def bars_of(fitting: Fitting, costs: Floats, node: int) -> int:
    """A bit for each step to an open node that walls bar. It also notes which are bent."""
    ground = fitting.ground
    stands = fitting.stands
    plane = ground.plane
    barred = bent = 0
    for step in range(8 if costs[node] < math.inf else 0):
        beyond = node_after(plane, node, step)
        if costs[beyond] == math.inf or not (stands[node].is_charted or stands[beyond].is_charted):
            continue
        if is_side(plane, step) and not _share_doorway(stands, node, step, beyond):
            barred |= 1 << step
        elif is_side(plane, step) or not plane.hexagonal:
            ends = stand_of(ground, stands, min(node, beyond)), stand_of(ground, stands, max(node, beyond))
            is_blocked = not can_go(ground, fitting.chart, ends[0], ends[1])
            bent |= (is_blocked and is_side(plane, step)) << step
            barred |= (is_blocked and not is_side(plane, step)) << step
    if stands[node].is_charted:
        stands[node].bent = bent
    return barred


@subkernel
def is_bent(stands: Table[Stand], node: int, step: int, beyond: int) -> bool:
    return bool((stands[node].bent >> step | stands[beyond].bent >> (step ^ 2)) & 1)
