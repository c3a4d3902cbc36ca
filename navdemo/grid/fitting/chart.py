"""A visibility graph in a tile or two. Its spots are doorways, and the corners of walls grown by the body."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Floats, Record, Table, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, left_of, norm, unit
from navdemo.grid.edges import is_side
from navdemo.grid.fitting.doorways import MOST_DOORWAYS, ROOM_FOR_SPANS, find_doorways, side_line
from navdemo.grid.walls.convex import (
    ANY_DISC,
    Convex,
    axes_of,
    corner_at,
    is_box,
    normal_at,
    offset_from,
    reach_of,
    span_on_line,
)
from navdemo.grid.walls.ground import (
    BEFORE_CELL,
    WHOLE_CELL,
    Ground,
    box_of_extents,
    box_round,
    convex_of,
    half_cell,
    middle_of,
    wall_after,
)
from navdemo.grid.walls.nearest import NO_WAY
from navdemo.grid.walls.slide import clear_of_walls, off_edge
from navdemo.grid.walls.sweep import PLAY, can_pass, offset_from_cell

MOST_SPOTS = 256
NO_DOORWAY = -1
ANY_SPOT = -1  # As a goal.
_PINCH = 2.4  # Radii. Between two walls that are nearer, a disc may need to be aimed.
_GENTLE = 0.7  # The cosine of a turn that one corner does for.


class Spot(Record):
    point: complex
    length: float  # Of the best way to it so far, or inf.
    width: float  # Of its doorway, if it is the middle of one.
    doorway: Annotated[int, "i4"]  # `MOST_DOORWAYS` times the step, plus its place along the side.
    parent: Annotated[int, "i4"]
    piece: Annotated[int, "i4"]  # From 1, once it is reached.


class Tally(Record):
    spots: Annotated[int, "i8"]
    tests: Annotated[int, "i8"]  # A running total, as work.


class Chart(NamedTuple):
    """Scratch."""

    spots: Table[Spot]
    tally: Table[Tally]  # One record.
    spans: Floats


def new_chart() -> Chart:
    return Chart(Spot.zeros(MOST_SPOTS), Tally.zeros(1), np.zeros(2 * ROOM_FOR_SPANS))


@subkernel
def can_go(ground: Ground, chart: Chart, start: Vector, end: Vector) -> bool:
    """With a little to spare, so that it still can once the points have been rounded."""
    chart.tally[0].tests += 1
    return can_pass(ground, start, end, ground.hull.radius - PLAY * 7 / 8)


@subkernel
def add_spot(chart: Chart, point: Vector, doorway: int = NO_DOORWAY, width: float = 0.0) -> None:
    tally = chart.tally[0]
    if tally.spots < MOST_SPOTS:
        spot = chart.spots[tally.spots]
        spot.point = point
        spot.doorway = doorway
        spot.width = width
        spot.length = math.inf
        spot.piece = 0
        tally.spots += 1


@subroutine
def add_doorways(ground: Ground, chart: Chart, node: int) -> None:
    """The middle of each. It is `add_corners` that adds their ends."""
    for step in range(8):
        if is_side(ground.plane, step):
            start, way, _ = side_line(ground, node, step)
            count, tried = find_doorways(ground, node, step, chart.spans)
            chart.tally[0].tests += 1 + tried
            for index in range(count):
                low, high = chart.spans[2 * index], chart.spans[2 * index + 1]
                add_spot(chart, start + way * ((low + high) / 2), MOST_DOORWAYS * step + index, high - low)


@subroutine
def _add_if_clear(ground: Ground, chart: Chart, node: int, point: Vector) -> None:
    offset = point - middle_of(ground, node)
    if offset_from_cell(ground, offset.real, offset.imag) != (0.0, 0.0):
        return
    for spot in chart.spots[: chart.tally[0].spots]:
        if dot(spot.point - point, spot.point - point) < 1e-18:
            return
    if can_go(ground, chart, point, point):
        add_spot(chart, point)


@subkernel
def _add_round_corner(
    ground: Ground, chart: Chart, node: int, corner: Vector, normals: tuple[Vector, Vector]
) -> None:
    """The corners of a polygon that rings a disc's way round it."""
    first, last = normals
    middle = unit(first + last) if dot(first, last) > -0.999 else left_of(first)
    turn = middle * first.conjugate()  # Half of the whole.
    count = 1
    while (turn * turn).real < _GENTLE:
        turn = unit(turn + 1)
        count *= 2
    for _ in range(count):
        first *= turn
        _add_if_clear(ground, chart, node, corner + first * (ground.hull.radius / turn.real))
        first *= turn


@subkernel
def _add_way_through(ground: Ground, chart: Chart, node: int, middle: Vector, way: Vector) -> None:
    """Its middle, and a spot on each side, as far along as the tile allows."""
    _add_if_clear(ground, chart, node, middle)
    cell = convex_of(ground, WHOLE_CELL)
    low, high = span_on_line(ANY_DISC, cell, middle - middle_of(ground, node), way, 1e-12)
    for along in -ground.hull.radius / 2, ground.hull.radius / 2:
        if low + 1e-9 < high - 1e-9:
            _add_if_clear(ground, chart, node, middle + way * min(max(along, low + 1e-9), high - 1e-9))


@subroutine
def _add_pinches(ground: Ground, chart: Chart, node: int, corner: Vector) -> None:
    """Where a disc only just passes between a corner and another wall, its ring of corners does not."""
    radius = ground.hull.radius
    left, top, right, bottom = box_round(ground.plane, corner, _PINCH * radius)
    for row in range(top, bottom):
        for cell in range(row * ground.plane.stride + left, row * ground.plane.stride + right):
            wall = wall_after(ground, cell, BEFORE_CELL)
            while wall:
                away = offset_from(convex_of(ground, wall), corner - middle_of(ground, cell))
                if 2 * (radius - PLAY) < norm(away) < _PINCH * radius:
                    middle = corner - away * 0.5
                    if can_go(ground, chart, middle, middle):
                        _add_way_through(ground, chart, node, middle, unit(left_of(away)))
                wall = wall_after(ground, cell, wall)


@subkernel
def _add_corners_of(ground: Ground, chart: Chart, node: int, convex: Convex, centre: Vector) -> None:
    hull = ground.hull
    across, down = axes_of(hull)
    for index in range(convex.size):
        corner = centre + corner_at(convex, index)
        offset = corner - middle_of(ground, node)
        gap = norm(complex(*offset_from_cell(ground, offset.real, offset.imag)))
        if gap > 1.7 * reach_of(hull, hull.radius):
            continue
        if is_box(hull):
            for outward in across + down, across - down, down - across, -across - down:
                _add_if_clear(ground, chart, node, corner + outward)
        else:
            before = normal_at(convex, index - 1 if index else convex.size - 1)
            _add_round_corner(ground, chart, node, corner, (before, normal_at(convex, index)))
            _add_pinches(ground, chart, node, corner)


@subroutine
def add_corners(ground: Ground, chart: Chart, node: int, first: int) -> None:
    """With the ends of its doorways, which are among the spots from `first` on."""
    for index in range(first, chart.tally[0].spots):
        spot = chart.spots[index]
        if spot.width:
            along = side_line(ground, node, spot.doorway // MOST_DOORWAYS)[1] * (spot.width / 2)
            add_spot(chart, spot.point - along, spot.doorway)
            add_spot(chart, spot.point + along, spot.doorway)
    plane = ground.plane
    reach = 1.7 * reach_of(ground.hull, ground.hull.radius)
    left, top, right, bottom = box_of_extents(
        plane, middle_of(ground, node), half_cell(ground) + complex(reach, reach)
    )
    for row in range(top, bottom):
        for cell in range(row * plane.stride + left, row * plane.stride + right):
            wall = wall_after(ground, cell, BEFORE_CELL)
            while wall:
                _add_corners_of(ground, chart, node, convex_of(ground, wall), middle_of(ground, cell))
                wall = wall_after(ground, cell, wall)


@subroutine
def spread(ground: Ground, chart: Chart, source: int, goal: int, piece: int) -> None:
    """Give `piece` to the spots that one leads to, or by A* to enough that `goal` has its shortest way."""
    spots = chart.spots[: chart.tally[0].spots]
    spots[source].length = 0.0
    spots[source].parent = source
    index = source
    while index >= 0:
        here = spots[index]
        here.piece = piece
        if index == goal:
            return
        least = math.inf
        onward = -1
        for other in range(len(spots)):
            there = spots[other]
            if there.piece:
                continue
            length = here.length + norm(there.point - here.point)
            is_better = there.length == math.inf or (goal != ANY_SPOT and length < there.length - 1e-9)
            if is_better and can_go(ground, chart, here.point, there.point):
                there.length = length
                there.parent = index
            key = there.length + (0.0 if goal == ANY_SPOT else norm(spots[goal].point - there.point))
            least, onward = (key, other) if key < least else (least, onward)
        index = onward


@subkernel
def settled(ground: Ground, point: Vector) -> tuple[Vector, bool]:
    """The nearest place that a chart counts as clear, and whether there is one."""
    return clear_of_walls(ground, off_edge(ground, point), ground.hull.radius - PLAY / 2, NO_WAY)
