"""A leap is a jump or a fall from one node to another: which there are, and how to fly one."""

import math
from typing import Annotated

from navdemo._archive import FINITE, SIZE, Range
from navdemo._kernel import Floats, Record, subkernel, subroutine
from navdemo._kernel.vectors import Vector
from navdemo.grid.platforms.ballistics import drop_after, launch_velocity, time_to_drop
from navdemo.grid.platforms.launches import fall_from, jump_length, launch_after, launch_from, part_count
from navdemo.grid.platforms.reach import SLOPE_BAND, Launch, Reach, land, trace_flight
from navdemo.grid.platforms.scene import HAIR, Scene, feet_cell_of
from navdemo.grid.platforms.stands import is_joined_on_foot

MOST_TURNS = 12
_TOLL = 1.5  # On any leap, and...
_AIRBORNE = 1.25  # ...the factor on the columns that it crosses, so that walking is preferred.
# An easy jump, which is tried first. Tiles.
_CLEARANCE = 0.35  # Above the higher of its ends.
_HIGHER = 0.5  # From each try to the next.
_MARGIN = 0.1  # From the sides of walls.


class Leap(Record):
    """One that is planned, in the scene."""

    start: complex
    end: complex
    velocity: float  # At which it sets out.
    duration: Annotated[float, "f8", SIZE]
    turns: Annotated[Floats, f"{2 * MOST_TURNS}f8", FINITE]  # The time and the x at which it changes speed.
    turn_count: Annotated[int, "i4", Range(0, MOST_TURNS)]


@subkernel
def cost_of_leap(scene: Scene, node: int, other: int) -> float:
    """No less than a walk of as many columns and rows, so that searches need no other bound."""
    column, row = feet_cell_of(scene, node)
    other_column, other_row = feet_cell_of(scene, other)
    stand = scene.stands[node]
    length = abs(other_column - column) + abs(other_row - row) + 0.0
    if other != stand.to_left and other != stand.to_right:
        length += _TOLL + (_AIRBORNE - 1) * abs(other_column - column)
    return float(length * (scene.costs[node] + scene.costs[other]) / 2)


@subkernel
def _add_target(scene: Scene, reach: Reach, count: int, node: int, target: int) -> int:
    """Of those on one floor or ladder, it keeps the cheapest."""
    if not target or is_joined_on_foot(scene, node, target):
        return count
    for index in range(count):
        if is_joined_on_foot(scene, reach.targets[index], target):
            if cost_of_leap(scene, node, target) < cost_of_leap(scene, node, reach.targets[index]):
                reach.targets[index] = target
            return count
    reach.targets[min(count, len(reach.targets) - 1)] = target
    return min(count + 1, len(reach.targets))


@subroutine
def list_targets(scene: Scene, reach: Reach, node: int) -> int:
    """List the nodes that an open one leaps to, or walks to along a slope. Returns how many."""
    stand = scene.stands[node]
    count = 0
    around = jump_length(scene, scene.physics.jump_height)
    least, most, lowest = stand.left.real - around, stand.right.real + around, stand.feet.imag
    for part in range(part_count(stand)):
        launch = launch_after(scene, stand, part, -1.0)
        while launch.apex >= 0:
            landings, ends, y = trace_flight(scene, reach, launch, launch.y + scene.physics.max_fall, 0.0)
            least, most, lowest = min(least, ends.real), max(most, ends.imag), max(lowest, y)
            for landing in reach.landings[:landings]:
                count = _add_target(scene, reach, count, node, land(scene, landing, stand.feet.real)[1])
            launch = launch_after(scene, stand, part, launch.apex)
    stand.seen_left = least
    stand.seen_right = most
    stand.seen_top = min(stand.left.imag, stand.right.imag, stand.feet.imag) - scene.physics.jump_height
    stand.seen_bottom = lowest
    for beside in (stand.to_left, stand.to_right):
        if beside and abs(beside - node) != 1 and count < len(reach.targets):
            reach.targets[count] = beside
            count += 1
    return count


@subkernel
def _choose_start(scene: Scene, reach: Reach, last: int, end_x: float, wanted: float) -> float:
    """The nearest x to `wanted` from which the pieces up to `last` lead to `end_x`. It sets each `child`."""
    pieces = reach.pieces
    left = right = end_x
    pieces[last].child = -1
    while pieces[last].parent >= 0:
        piece = pieces[last]
        stride = scene.physics.air_speed * (piece.time - pieces[piece.parent].time)
        left = min(max(left - stride, piece.entry_left), piece.entry_right)
        right = max(min(right + stride, piece.entry_right), piece.entry_left)
        pieces[piece.parent].child = last
        last = piece.parent + 0
    return min(max(wanted, left), right)


@subkernel
def _pull_string(reach: Reach, leap: Leap) -> None:
    """The taut line through the entries of the bands, against time. No other way is slower at its fastest."""
    pieces = reach.pieces
    corner = 0  # The piece at whose end it last turned...
    x = leap.start.real  # ...and where.
    leap.turn_count = 0
    while pieces[corner].child >= 0 and leap.turn_count < MOST_TURNS:
        least, most = -math.inf, math.inf  # The speeds that pass all entries so far...
        at_least = at_most = index = corner  # ...and the pieces that set those.
        while pieces[index].child >= 0:
            index = pieces[index].child + 0
            left = right = leap.end.real
            if pieces[index].child >= 0:
                left, right = pieces[pieces[index].child].entry_left, pieces[pieces[index].child].entry_right
            time = pieces[index].time - pieces[corner].time + 1e-12
            if (left - HAIR - x) / time > most or (right + HAIR - x) / time < least:
                index = at_most if (left - HAIR - x) / time > most else at_least
                entry = pieces[pieces[index].child]
                left = (
                    entry.entry_right
                    if index == at_most and (left - HAIR - x) / time > most
                    else entry.entry_left
                )
                break
            least, at_least = ((left - x) / time, index) if (left - x) / time >= least else (least, at_least)
            most, at_most = ((right - x) / time, index) if (right - x) / time <= most else (most, at_most)
        corner = index
        x = left
        leap.turns[2 * leap.turn_count] = pieces[corner].time
        leap.turns[2 * leap.turn_count + 1] = x
        leap.turn_count += 1


@subroutine
def _try(
    scene: Scene, reach: Reach, launch: Launch, ends: tuple[int, int], margin: float, leap: Leap, best: float
) -> float:
    """Plan it if it lands for the second node, nearer to its stand than `best`. Returns the nearer."""
    start = scene.stands[ends[0]]
    end = scene.stands[ends[1]]
    lowest = min(max(end.left.imag, end.right.imag, end.feet.imag), launch.y + scene.physics.max_fall)
    highest = min(end.left.imag, end.right.imag, end.feet.imag) - 2 * SLOPE_BAND
    for landing in reach.landings[: trace_flight(scene, reach, launch, lowest, margin)[0]]:
        miss = max(landing.left - end.feet.real, end.feet.real - landing.right, 0.0)
        if miss < best and landing.y >= highest:
            feet, node = land(scene, landing, end.feet.real)
            if node != ends[1]:  # On a slope, or past a wall, the place from which it was listed will do.
                feet, node = land(scene, landing, start.feet.real)
                miss = abs(feet.real - end.feet.real)
            if node == ends[1] and miss < best:
                best = miss
                leap.start = complex(
                    _choose_start(scene, reach, landing.piece + 0, feet.real, start.feet.real), launch.y
                )
                leap.end = feet
                leap.velocity = launch_velocity(scene.physics, launch.apex)
                leap.duration = time_to_drop(scene.physics, leap.velocity, feet.imag - launch.y)
                _pull_string(reach, leap)
    return best


@subkernel
def _try_easy_jumps(scene: Scene, reach: Reach, ends: tuple[int, int], margin: float, leap: Leap) -> bool:
    """The lowest first, until one lands on the stand itself. With no margin it may also take a run-up."""
    stand = scene.stands[ends[0]]
    most = scene.physics.jump_height
    apex = max(stand.feet.imag - scene.stands[ends[1]].feet.imag, 0.0) + _CLEARANCE
    while apex < most + _HIGHER:
        x, y = stand.feet.real, stand.feet.imag
        launch = Launch(x, x, y, min(apex, most), False) if margin else launch_from(stand, 0, min(apex, most))
        if _try(scene, reach, launch, ends, margin, leap, HAIR) < HAIR:
            return True
        apex += _HIGHER
    return False


@subroutine
def plan_leap(scene: Scene, reach: Reach, node: int, target: int, leap: Leap) -> bool:
    """A fall if that will do, or else the lowest easy jump, or else whatever lands best."""
    stand = scene.stands[node]
    ends = node, target
    is_lower = scene.stands[target].feet.imag > stand.feet.imag
    best = math.inf
    for part in range(part_count(stand) if is_lower else 0):
        best = _try(scene, reach, fall_from(scene, stand, part), ends, 0.0, leap, best)
    for margin in _MARGIN, 0.0:  # A wide body stands nearer to a wall than that.
        if best > 0 and _try_easy_jumps(scene, reach, ends, margin, leap):
            best = 0.0
    for part in range(part_count(stand)):
        launch = launch_after(scene, stand, part, -1.0)
        while best > 0 and launch.apex >= 0:
            best = _try(scene, reach, launch, ends, 0.0, leap, best)
            launch = launch_after(scene, stand, part, launch.apex)
    return best < math.inf


@subkernel
def feet_in_leap(scene: Scene, leap: Leap, time: float) -> Vector:
    if time >= leap.duration:
        return complex(leap.end)
    then, x = 0.0, leap.start.real
    for turn in range(leap.turn_count + 1):
        is_last = turn == leap.turn_count
        until = leap.duration if is_last else leap.turns[2 * turn]
        onward = leap.end.real if is_last else leap.turns[2 * turn + 1]
        if time < until:
            x += (onward - x) * ((time - then) / (until - then))
            break
        then, x = until, onward
    return complex(x, leap.start.imag + drop_after(scene.physics, leap.velocity, time))
