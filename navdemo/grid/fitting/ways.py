"""The points by which a body gets from one place to the next, where that is no straight line."""

from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Record, Table, subkernel, subroutine
from navdemo._kernel.vectors import Vector
from navdemo.grid.fitting.chart import (
    ANY_SPOT,
    Chart,
    Spot,
    Tally,
    add_corners,
    add_doorways,
    add_spot,
    can_go,
    spread,
)
from navdemo.grid.fitting.doorways import MOST_DOORWAYS, find_doorways, side_line
from navdemo.grid.fitting.lanes import Visit, explore, find_visit
from navdemo.grid.fitting.stands import Fitting, Stand, piece_behind, stand_of
from navdemo.grid.walls.ground import Ground, cell_under


class Waypoint(Record):
    point: complex
    node: Annotated[int, "i4"]
    onward: Annotated[int, "u1"]  # For the caller's own use.


class Place(NamedTuple):
    """A point at which the body is clear."""

    point: complex
    node: int
    piece: int


class Wayfinder(NamedTuple):
    fitting: Fitting
    visits: Table[Visit]  # Scratch, like the next.
    way: Table[Waypoint]


def blank_finder(ground: Ground) -> Wayfinder:
    """For a table that is not fitted."""
    chart = Chart(Spot.zeros(0), Tally.zeros(0), np.zeros(0))
    return Wayfinder(Fitting(ground, Stand.zeros(0), chart), Visit.zeros(0), Waypoint.zeros(0))


@subkernel
def place_at(fitting: Fitting, node: int) -> Place:
    return Place(stand_of(fitting.ground, fitting.stands, node), node + 0, 0)


@subroutine
def place_of(fitting: Fitting, point: Vector) -> Place:
    """For a point that is `settled`. In a pocket with no way out, it may name any piece."""
    chart = fitting.chart
    node = cell_under(fitting.ground, point)
    if not fitting.stands[node].spares or can_go(fitting.ground, chart, point, place_at(fitting, node).point):
        return Place(point, node, 0)
    chart.tally[0].spots = 0
    add_spot(chart, point)
    add_doorways(fitting.ground, chart, node)
    add_corners(fitting.ground, chart, node, 0)
    spread(fitting.ground, chart, 0, ANY_SPOT, 1)
    for spot in chart.spots[: chart.tally[0].spots]:
        if spot.piece and spot.width:
            step, doorway = divmod(spot.doorway, MOST_DOORWAYS)
            return Place(point, node, piece_behind(fitting.stands, node, step, doorway))
    return Place(point, node, 0)


@subroutine
def node_serving(ground: Ground, finder: Wayfinder, place: Place) -> int:
    """Its own, or the nearest that its lane leads to if there is any."""
    if place.piece:
        for visit in finder.visits[
            : explore(ground, finder.fitting.stands, finder.visits, place.node, place.piece)
        ]:
            if not visit.piece:
                return int(np.int64(visit.node))
    return place.node


@subkernel
def put_waypoint(way: Table[Waypoint], count: int, point: Vector, node: int) -> int:
    """Returns the new count, as do the next two. It is 0 if there is no room, or no way."""
    if count == len(way):
        return 0
    way[count].point = point
    way[count].node = node
    way[count].onward = 0
    return count + 1


@subroutine
def go_round(finder: Wayfinder, count: int, end: Vector, node: int) -> int:
    """From the last waypoint to a point, within its own tile and that point's `node`."""
    ground = finder.fitting.ground
    chart = finder.fitting.chart
    start = finder.way[count - 1]
    if can_go(ground, chart, start.point, end):
        return put_waypoint(finder.way, count, end, node)
    chart.tally[0].spots = 0
    add_spot(chart, start.point)
    add_spot(chart, end)
    for tile in (start.node + 0, node + 0):
        first = chart.tally[0].spots
        if first == 2 or tile != start.node:
            add_doorways(ground, chart, tile)
            add_corners(ground, chart, tile, first)
    spread(ground, chart, 1, 0, 1)
    index = chart.spots[0].parent if chart.spots[0].piece else -1
    while index > 1 and count:
        count = put_waypoint(finder.way, count, chart.spots[index].point, start.node)
        index = chart.spots[index].parent
    return put_waypoint(finder.way, count, end, node) if index == 1 and count else 0


@subroutine
def go_by_lane(ground: Ground, finder: Wayfinder, count: int, start: Place, end: Place) -> int:
    """From the last waypoint, which is at `start`. Two places in one piece need no lane."""
    stands = finder.fitting.stands
    visits = finder.visits
    spans = finder.fitting.chart.spans
    if (start.node, start.piece) == (end.node, end.piece):
        return go_round(finder, count, end.point, end.node)
    # Only from a spare piece is it sure to find the node that serves that.
    is_backwards = end.piece > 0
    origin, target = (end, start) if is_backwards else (start, end)
    index = find_visit(
        visits, explore(ground, stands, visits, origin.node, origin.piece), target.node, target.piece
    )
    if index < 0:
        return 0
    length = _doorways_to(visits, index)
    for turn in range(length):
        visit = visits[_ancestor(visits, index, turn if is_backwards else length - 1 - turn)]
        before = visits[visit.parent]
        step, doorway = divmod(visit.doorway, MOST_DOORWAYS)
        corner, along, _ = side_line(ground, before.node, step)
        find_doorways(finder.fitting.ground, before.node, step, spans)
        middle = corner + along * ((spans[2 * doorway] + spans[2 * doorway + 1]) / 2)
        count = go_round(finder, count, middle, finder.way[count - 1].node)
        if not count:
            return 0
        finder.way[count - 1].node = before.node if is_backwards else visit.node
    return go_round(finder, count, end.point, end.node)


@subroutine
def cut_spurs(finder: Wayfinder, count: int) -> int:
    """Drop the waypoints that lead into a tile's stand and out again the same way. Returns the new count."""
    way = finder.way
    fitting = finder.fitting
    kept = 1
    for index in range(1, count):
        each = way[index]
        while kept > 1 and fitting.stands[each.node].is_charted and not way[kept - 1].onward:
            is_one_tile = way[kept - 2].node == way[kept - 1].node == each.node
            if not (is_one_tile and can_go(fitting.ground, fitting.chart, way[kept - 2].point, each.point)):
                break
            kept -= 1
        way[kept].point, way[kept].node, way[kept].onward = each.point, each.node, each.onward
        kept += 1
    return kept


@subkernel
def _doorways_to(visits: Table[Visit], index: int) -> int:
    count = 0
    while index:
        index = visits[index].parent
        count += 1
    return count


@subkernel
def _ancestor(visits: Table[Visit], index: int, generations: int) -> int:
    for _ in range(generations):
        index = visits[index].parent
    return index
