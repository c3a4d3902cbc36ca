"""Everywhere that a body can get to in one flight, however it steers.

Its height follows from its launch alone. So the flight is cut into *bands* of height, within which the same
walls are beside it, and the x's that it can have are some intervals, which each band widens and clips.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Record, Table, subkernel, subroutine
from navdemo._kernel.vectors import Vector
from navdemo.grid.plane import OFF_MAP
from navdemo.grid.platforms.ballistics import launch_velocity, time_to_drop, time_to_rise
from navdemo.grid.platforms.contact import fits, floor_near, gather, x_span
from navdemo.grid.platforms.scene import (
    HAIR,
    HAZARD,
    ONE_WAY,
    Scene,
    column_at,
    feet_row,
    is_open,
    node_for_feet,
    row_at,
)
from navdemo.grid.platforms.stands import node_holding
from navdemo.grid.platforms.walking import STEEPEST

GRIP = 0.02  # Tiles by which its feet must overlap a floor to land on it.
SLOPE_BAND = 0.125  # Tiles. Beside a slanted wall, no band is higher.
_BAND_READS = 30  # What a band costs besides the cells that it reads.
_MOST_PIECES = 8192
_MOST_LANDINGS = 1024


class Piece(Record):
    """An interval in one band."""

    entry_left: float  # Where it may be as the band begins, like the next...
    entry_right: float
    left: float  # ...and as it ends, like the next.
    right: float
    time: float  # At which it ends.
    parent: Annotated[int, "i4"]  # In the band before, or -1.
    child: Annotated[int, "i4"]  # Scratch.


class Landing(Record):
    left: float
    right: float
    y: float  # Its floor is up to a band lower, on a slope.
    piece: Annotated[int, "i4"]  # That ends there.
    ladder: Annotated[int, "i4"]  # The node that it catches hold of, or 0.


class Span(Record):
    """The x's at which a body would meet a wall."""

    left: float
    right: float
    kind: Annotated[int, "i8"]


class Reach(NamedTuple):
    """Scratch, which holds the last flight."""

    pieces: Table[Piece]
    landings: Table[Landing]
    spans: Table[Span]
    targets: Ints


class Launch(NamedTuple):
    left: float  # From anywhere between this and the next...
    right: float
    y: float
    apex: float  # ...it rises by this, which is 0 for a fall.
    drops_through: bool


NO_REACH = Reach(Piece.zeros(0), Landing.zeros(0), Span.zeros(0), np.zeros(0, np.int32))


def new_reach(most_walls: int) -> Reach:
    targets = np.zeros(_MOST_LANDINGS, np.int32)
    return Reach(Piece.zeros(_MOST_PIECES), Landing.zeros(_MOST_LANDINGS), Span.zeros(most_walls), targets)


@subkernel
def _sooner(y: float, end: float, line: float) -> float:
    """`line` if that lies between two heights, or else `end`."""
    return line if (line - y) * math.copysign(1.0, end - y) > HAIR and abs(line - y) < abs(end - y) else end


@subkernel
def _next_row_line(scene: Scene, y: float, end: float) -> float:
    """At which its feet or its head next cross one."""
    for offset in (0.0, scene.height):
        row = row_at(scene, y - offset + math.copysign(2 * HAIR, end - y)) + (end > y)
        end = _sooner(y, end, row * scene.cell_height + offset)
    return end


@subkernel
def _end_of_band(scene: Scene, count: int, y: float, end: float) -> float:
    """Shapes begin and end between the rows."""
    for wall in scene.walls[: count * (len(scene.shapes.first) > 0)]:
        end = _sooner(y, _sooner(y, end, wall.top), wall.bottom + scene.height)
        if wall.fragment and wall.top < max(y, end) and wall.bottom > min(y, end) - scene.height:
            end = _sooner(y, end, y + math.copysign(SLOPE_BAND, end - y))
    return end


@subkernel
def _list_spans(
    scene: Scene, spans: Table[Span], walls: int, band: Vector, margin: float, has_ledges: bool
) -> int:
    """`band` is the height at which it begins, and that at which it ends."""
    count = 0
    for index in range(walls):
        wall = scene.walls[index]
        left, right = x_span(
            scene, index, min(band.real, band.imag) - scene.height, max(band.real, band.imag)
        )
        is_underfoot = band.imag > band.real and abs(wall.top - band.real) <= 2 * HAIR
        if wall.kind == ONE_WAY:
            left, right = (wall.left, wall.right) if is_underfoot and has_ledges else (math.inf, -math.inf)
        if left <= right:
            reach = scene.half_width + (0.0 if is_underfoot and wall.kind != HAZARD else margin)
            spans[count].left = left - reach
            spans[count].right = right + reach
            spans[count].kind = wall.kind
            count += 1
    return count


@subkernel
def _free_from(spans: Table[Span], x: float) -> float:
    index = 0
    while index < len(spans):
        if spans[index].left + HAIR < x < spans[index].right - HAIR:
            x = spans[index].right
            index = -1
        index += 1
    return x


@subkernel
def _go_on(
    reach: Reach, spans: Table[Span], parent: int, first: int, count: int, time: float, stride: float
) -> int:
    """Add the pieces that follow from one. Those of the new band begin at `first`. Returns the new count."""
    pieces = reach.pieces
    x = _free_from(spans, pieces[parent].left)
    while x <= pieces[parent].right and count < len(pieces):
        end = pieces[parent].right
        least = -math.inf
        most = math.inf
        for span in spans:
            is_ahead = span.left + HAIR >= x
            end = min(end, max(span.left, x)) if is_ahead else end
            if span.kind != ONE_WAY:
                most = min(most, max(span.left, x)) if is_ahead else most
                least = least if is_ahead else max(least, min(span.right, x))
        piece = pieces[count]
        piece.entry_left = x
        piece.entry_right = end
        piece.left = max(x - stride, least, pieces[count - 1].right if count > first else -math.inf)
        piece.right = min(end + stride, most)
        piece.time = time
        piece.parent = parent
        count += piece.right > piece.left or count == first or piece.left > pieces[count - 1].right
        x = _free_from(spans, end + 3 * HAIR)
    return count


@subkernel
def _note_landing(reach: Reach, count: int, piece: int, ends: Vector, y: float, ladder: int) -> int:
    left, right = max(ends.real, reach.pieces[piece].left), min(ends.imag, reach.pieces[piece].right)
    if left > right or count == len(reach.landings):
        return count
    last = reach.landings[max(count - 1, 0)]
    if count and last.piece == piece and not (ladder or last.ladder) and last.left <= left <= last.right:
        last.right = max(last.right, right)
        return count
    landing = reach.landings[count]
    landing.left = left
    landing.right = right
    landing.y = y
    landing.piece = piece
    landing.ladder = ladder
    return count + 1


@subkernel
def _note_landings(scene: Scene, reach: Reach, spans: Table[Span], count: int, piece: int, y: float) -> int:
    """As a piece ends on the way down."""
    grip = min(GRIP, scene.half_width)
    for span in spans:
        if span.kind != HAZARD:
            count = _note_landing(reach, count, piece, complex(span.left + grip, span.right - grip), y, 0)
    row = feet_row(scene, y)
    if scene.physics.climbs and abs((row + 1) * scene.cell_height - y) <= HAIR:
        ends = reach.pieces[piece]
        for column in range(column_at(scene, ends.left), column_at(scene, ends.right) + 1):
            node = node_for_feet(scene, column, row)
            if is_open(scene, node) and not scene.stands[node].is_on_floor:
                x = scene.stands[node].feet.real
                count = _note_landing(reach, count, piece, complex(x, x), y, node)
    return count


@subroutine
def trace_flight(
    scene: Scene, reach: Reach, launch: Launch, lowest: float, margin: float
) -> tuple[int, Vector, float]:
    """List the landings down to a height, for a flight that keeps `margin` from the sides of walls.

    Returns how many, the least and the most x that it had, and its last height.
    """
    physics = scene.physics
    pieces = reach.pieces
    velocity = launch_velocity(physics, launch.apex)
    pieces[0].left = pieces[0].entry_left = launch.left
    pieces[0].right = pieces[0].entry_right = launch.right
    pieces[0].time = 0.0
    pieces[0].parent = -1
    first, count, landings = 0, 1, 0
    y = launch.y
    least, most = launch.left, launch.right
    is_rising = launch.apex > HAIR
    while first < count < len(pieces) and (is_rising or y <= lowest + HAIR):
        end = _next_row_line(scene, y, launch.y - launch.apex if is_rising else math.inf)
        aside = (
            scene.half_width
            + margin
            + physics.air_speed * (_time_at(scene, launch, velocity, end, is_rising) - pieces[first].time)
        )
        walls = gather(
            scene,
            complex(pieces[first].left - aside, min(y, end) - scene.height),
            complex(pieces[count - 1].right + aside, max(y, end)),
        )
        end = _end_of_band(scene, walls, y, end)
        time = _time_at(scene, launch, velocity, end, is_rising)
        has_ledges = not (launch.drops_through and y == launch.y)
        spans = reach.spans[: _list_spans(scene, reach.spans, walls, complex(y, end), margin, has_ledges)]
        stride = physics.air_speed * (time - pieces[first].time)
        band = count
        for piece in range(first, band):
            if piece and not is_rising:
                landings = _note_landings(scene, reach, spans, landings, piece, y)
            count = _go_on(reach, spans, piece, band, count, time, stride)
        least, most = min(least, pieces[first].left - stride), max(most, pieces[band - 1].right + stride)
        scene.tally[0] += _BAND_READS + (band - first) * len(spans)
        first = band
        y = end
        is_rising &= y > launch.y - launch.apex + HAIR
    return landings, complex(least, most), y


@subkernel
def _time_at(scene: Scene, launch: Launch, velocity: float, y: float, is_rising: bool) -> float:
    if is_rising:
        return time_to_rise(scene.physics, velocity, launch.y - y)
    return time_to_drop(scene.physics, velocity, y - launch.y)


@subroutine
def land(scene: Scene, landing: Landing, x: float) -> tuple[Vector, int]:
    """The feet of one that lands as near to `x` as it can, and their node or 0."""
    if landing.ladder:
        return complex(landing.left, landing.y), landing.ladder + 0
    x = min(max(x, landing.left), landing.right)
    floor, slope = floor_near(scene, complex(x, landing.y), 0.0, 2 * SLOPE_BAND)
    feet = complex(x, floor)
    is_good = floor < math.inf and abs(slope) <= STEEPEST and fits(scene, feet, True)
    return feet, node_holding(scene, feet) if is_good else OFF_MAP
