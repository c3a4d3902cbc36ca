"""The search for a way to some walking distance from a threat.

A node's *safety* is its walking distance from the threat. The way must lead on to the *horizon*, beyond the
distance asked for, so that it is no dead end, and it gives the threat a *berth*, so that it never runs past.

The runner first goes by the distance over open ground, which is never more than the safety and costs nothing
to know. A* from the threat then finds where on that path it is first safe. Only if that way is barred does
the threat flood all within the horizon, and the runner try again by true safeties.
"""

import math
from typing import Annotated, NamedTuple

from navdemo._kernel import Ints, Record, Table, subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo.grid.moves import Moves
from navdemo.grid.plane import ALONG_U, ALONG_V, NO_NODE
from navdemo.grid.realms import are_nodes_apart
from navdemo.search import prices, tuning
from navdemo.search.local_search import (
    UNIT,
    LocalSearch,
    cell_at,
    footing_at,
    improves,
    is_closed,
    is_dear,
    least_key,
    length_between,
    open_length,
    place_of,
    pop,
    reach_cell,
    set_out,
    step_between,
    step_length,
    step_price,
    steps_to_try,
    steps_under,
    write_path,
)
from navdemo.search.successors import offset_of
from navdemo.search.work import DONE

LOCATE, MEASURE, RUN, FLOOD, TRIM = range(1, 6)
_FARTHEST = 100_000.0  # Cells. Beyond this, lengths would outgrow the heap's keys.
_TIE_BITS = 6  # Below the key of A*: of equally good nodes, the nearest to its aim goes first.


class Flight(Record):
    phase: Annotated[int, "i8"]
    start: Annotated[int, "i8"]
    place: Annotated[int, "i8"]  # Where the threat is...
    threat: Annotated[int, "i8"]  # ...and the open node nearest to that.
    distance: Annotated[int, "i8"]
    horizon: Annotated[int, "i8"]
    footing: float
    surcharge: Annotated[int, "i8"]  # On the price of each node.
    aim: Annotated[int, "i8"]  # Of the threat's search, or NO_NODE if it floods.
    # The horizon of a whole flood from `threat`, which the next flight may share.
    flooded: Annotated[int, "i8"]
    head_start: Annotated[int, "i8"]  # The safety of the start.
    refuge: Annotated[int, "i8"]  # The best node so far...
    merit: Annotated[int, "i8"]  # ...and its safety, less a penalty for dear ground.
    cursor: Annotated[int, "i8"]  # Rings looked through, nodes expanded, or nodes of the path passed.
    most_safety: Annotated[int, "i8"]  # An upper bound, for the node of the path at `cursor`.
    count: Annotated[int, "i8"]  # Of the path's nodes.
    is_safe: bool


class Chase(NamedTuple):
    """The state of one flight. Once it is `DONE`, `path` holds `count` nodes."""

    flight: Table[Flight]  # One record.
    runner: LocalSearch
    threat: LocalSearch
    path: Ints


@subkernel
def flight_reach(distance: float) -> int:
    """The reach of the windows that a flight needs."""
    return _horizon_of(distance) // UNIT + 2


@subkernel
def _horizon_of(distance: float) -> int:
    look_ahead = min(max(distance, tuning.FLEE_LEAST_LOOK_AHEAD), tuning.FLEE_MOST_LOOK_AHEAD)
    return int((min(distance, _FARTHEST) + look_ahead) * UNIT)


@subkernel
def begin_flight(chase: Chase, moves: Moves, start: int, place: int, distance: float, least: float) -> None:
    """`start` is open, and `least` is the map's least cost."""
    flight = chase.flight[0]
    flight.footing = footing_at(moves, least, start)
    flight.start = start
    flight.place = place
    flight.distance = math.ceil(min(distance, _FARTHEST) * UNIT - 1e-6)
    flight.horizon = _horizon_of(distance)
    flight.phase = LOCATE
    flight.cursor = 0
    flight.surcharge = prices.FAR_FLIGHT_NODE_NS * (distance > tuning.FAR_FLIGHT)
    flight.count = 1
    flight.is_safe = True
    chase.path[0] = start


@subroutine
def advance_flight(chase: Chase, moves: Moves, allowance: int) -> int:
    """Go on until the flight is `DONE` or `allowance` is spent. Returns the work done."""
    flight = chase.flight[0]
    spent = 0
    while flight.phase != DONE and spent < allowance:
        if flight.phase == LOCATE:
            spent += _locate(chase, moves)
        elif flight.phase == MEASURE:
            spent += _measure_head_start(chase, moves, allowance - spent)
        elif flight.phase == RUN:
            spent += _run(chase, moves, allowance - spent)
        elif flight.phase == FLOOD:
            spent += _pursue(chase, moves, NO_NODE, allowance - spent)
            if not chase.threat.window[0].size:
                flight.flooded = flight.horizon
                _begin_run(chase, moves)
        else:
            spent += _trim(chase, moves, allowance - spent)
    return spent


@subkernel
def _locate(chase: Chase, moves: Moves) -> int:
    """Look through one more ring round the threat for an open node. Of equals, it takes the runner's side."""
    flight = chase.flight[0]
    rows = len(moves.cost) // moves.stride
    u, v = place_of(moves, flight.place)
    ring = flight.cursor
    best = (1 << 62, 0)
    threat = NO_NODE
    for row in range(max(v - ring, 0), min(v + ring + 1, rows)):
        for column in range(u - ring, u + ring + 1, 1 if abs(row - v) == ring else 2 * ring):
            node = row * moves.stride + column
            is_open = 0 <= column < moves.stride and moves.cost[node] < math.inf
            if is_open and not are_nodes_apart(moves.realms, node, flight.start):
                rank = open_length(moves, column - u, row - v), length_between(moves, node, flight.start)
                if rank < best:
                    best = rank
                    threat = node
    flight.cursor += 1
    if length_between(moves, threat if threat else flight.place, flight.start) >= flight.distance:
        flight.phase = DONE
    elif threat:
        if threat != flight.threat or flight.flooded != flight.horizon:
            flight.threat = threat
            _aim_threat(chase, moves, flight.start)
        flight.phase = MEASURE
    return int(8 * ring + 1) * prices.FLEE_RING_NODE_NS


@subkernel
def _aim_threat(chase: Chase, moves: Moves, aim: int) -> None:
    flight = chase.flight[0]
    flight.aim = aim
    flight.flooded = 0
    set_out(chase.threat, moves, flight.threat, flight.threat, flight.horizon // UNIT + 2)


@subkernel
def _is_measured(chase: Chase, moves: Moves, node: int) -> bool:
    """Whether the threat has reached a node, or is sure not to within the distance."""
    u, v = place_of(moves, node)
    return is_closed(chase.threat, cell_at(chase.threat, u, v)) or (
        _safety_of(chase, moves, node) >= chase.flight[0].distance
    )


@subkernel
def _safety_of(chase: Chase, moves: Moves, node: int) -> int:
    """The best lower bound that the threat's search gives so far."""
    flight = chase.flight[0]
    u, v = place_of(moves, node)
    cell = cell_at(chase.threat, u, v)
    if is_closed(chase.threat, cell):
        return int(min(cell.cost, flight.horizon))
    frontier = (least_key(chase.threat) >> _TIE_BITS) - length_between(moves, node, flight.aim)
    return int(min(max(frontier, length_between(moves, node, flight.threat)), flight.horizon))


@subroutine
def _pursue(chase: Chase, moves: Moves, quarry: int, allowance: int) -> int:
    """Go on with the threat's search until `quarry` is measured; for `NO_NODE`, until it has no more."""
    flight = chase.flight[0]
    search = chase.threat
    spent = 0
    aim_u, aim_v = place_of(moves, flight.aim)
    enough = 1 << 62
    if quarry:
        if _is_measured(chase, moves, quarry):
            return 0
        enough = flight.distance + length_between(moves, quarry, flight.aim) << _TIE_BITS
    while spent < allowance and least_key(search) < enough:
        node = pop(search, moves)
        if node == NO_NODE:
            break
        spent += prices.FLEE_THREAT_NODE_NS + flight.surcharge
        u, v = place_of(moves, node)
        walked = cell_at(search, u, v).cost
        steps = steps_to_try(search, moves, u, v) if walked < flight.horizon else 0
        while steps:
            step = lowest_bit(steps)
            steps &= steps - 1
            end_u = u + ALONG_U[step]
            end_v = v + ALONG_V[step]
            length = walked + step_length(moves, step)
            rest = open_length(moves, aim_u - end_u, aim_v - end_v) if flight.aim else 0
            key = (length + rest) << _TIE_BITS | min(rest // UNIT, (1 << _TIE_BITS) - 1)
            end = node + offset_of(moves.stride, step)
            reach_cell(search, cell_at(search, end_u, end_v), end, step, length, key)
        if node == quarry:
            break
    return spent


@subkernel
def _measure_head_start(chase: Chase, moves: Moves, allowance: int) -> int:
    flight = chase.flight[0]
    spent = _pursue(chase, moves, flight.start, allowance)
    flight.head_start = _safety_of(chase, moves, flight.start)
    if flight.head_start >= flight.distance:
        flight.phase = DONE
    elif spent < allowance:
        _begin_run(chase, moves)
    return spent


@subkernel
def _begin_run(chase: Chase, moves: Moves) -> None:
    flight = chase.flight[0]
    set_out(chase.runner, moves, flight.start, flight.threat, flight.horizon // UNIT + 2)
    flight.phase = RUN
    flight.cursor = 0
    flight.refuge = flight.start
    flight.merit = -flight.horizon


@subkernel
def _run(chase: Chase, moves: Moves, allowance: int) -> int:
    """Weighted A* towards the horizon, which keeps near the line that leads straight away from the threat."""
    flight = chase.flight[0]
    search = chase.runner
    spent = 0
    price = int(prices.LOCAL_NODE_NS + flight.surcharge)
    patience = tuning.FLEE_PATIENCE * flight.horizon // UNIT
    while spent < allowance:
        node = pop(search, moves)
        if node == NO_NODE or (flight.cursor > patience and not flight.flooded):
            return spent + _end_run(chase, moves)
        flight.cursor += 1
        spent += price
        u, v = place_of(moves, node)
        merit = safety = _guess_safety(chase, moves, u, v)
        if is_dear(moves, node, flight.footing):  # Worse than anywhere that is far enough.
            merit -= flight.horizon - flight.distance + 1
        if merit > flight.merit:
            flight.refuge = node
            flight.merit = merit
        if merit == flight.horizon:
            return spent + _end_run(chase, moves)
        if safety < flight.horizon:
            _expand(chase, moves, node, safety)
    return spent


@subkernel
def _guess_safety(chase: Chase, moves: Moves, u: int, v: int) -> int:
    flight = chase.flight[0]
    if flight.flooded:
        cell = cell_at(chase.threat, u, v)
        return int(min(cell.cost, flight.horizon) if is_closed(chase.threat, cell) else flight.horizon)
    threat_u, threat_v = place_of(moves, flight.threat)
    return int(min(open_length(moves, u - threat_u, v - threat_v), flight.horizon))


@subkernel
def _expand(chase: Chase, moves: Moves, node: int, safety: int) -> None:
    flight = chase.flight[0]
    search = chase.runner
    u, v = place_of(moves, node)
    threat_u, threat_v = place_of(moves, flight.threat)
    start_u, start_v = place_of(moves, flight.start)
    line_u, line_v = start_u - threat_u, start_v - threat_v
    pull = tuning.FLEE_STRAIGHTNESS * UNIT / math.sqrt(max(line_u * line_u + line_v * line_v, 1))
    berth = max(flight.head_start // 2, min(tuning.FLEE_LEAST_BERTH * UNIT, safety + 1))
    so_far = cell_at(search, u, v).cost
    ceiling = tuning.DEADLY_GROUND * flight.footing
    steps = steps_to_try(search, moves, u, v) & steps_under(moves, node, ceiling)
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        end = node + offset_of(moves.stride, step)
        end_u = u + ALONG_U[step]
        end_v = v + ALONG_V[step]
        cell = cell_at(search, end_u, end_v)
        cost = so_far + step_price(moves, end, step, flight.footing)
        end_safety = _guess_safety(chase, moves, end_u, end_v)
        if improves(search, cell, cost) and end_safety >= berth:
            aside = int(pull * abs((end_u - threat_u) * line_v - (end_v - threat_v) * line_u))
            rest = tuning.LOCAL_GREED * (flight.horizon - end_safety)
            reach_cell(search, cell, end, step, cost, cost + rest + aside)


@subroutine
def _end_run(chase: Chase, moves: Moves) -> int:
    flight = chase.flight[0]
    path = chase.path
    if flight.merit < flight.horizon and not flight.flooded:
        _aim_threat(chase, moves, NO_NODE)
        flight.phase = FLOOD
        return 0
    flight.count = write_path(chase.runner, moves, flight.refuge, path)
    flight.phase = TRIM
    flight.cursor = 0
    flight.most_safety = flight.head_start
    if not flight.flooded:
        aim = 0
        while length_between(moves, path[aim], flight.threat) < flight.distance:
            aim += 1
        _aim_threat(chase, moves, path[aim])
    return int(flight.count * prices.LOCAL_PATH_NODE_NS)


@subkernel
def _trim(chase: Chase, moves: Moves, allowance: int) -> int:
    """End the path soon after it is safe, and not on dear ground. It measures as few nodes as it can."""
    flight = chase.flight[0]
    path = chase.path
    spent = 0
    too_far = flight.distance * (1 + tuning.FLEE_OVERSHOOT)
    while True:
        node = path[flight.cursor]
        is_last = flight.cursor == flight.count - 1
        is_due = flight.most_safety >= too_far or _is_measured(chase, moves, node)
        if is_last or (is_due and not is_dear(moves, node, flight.footing)):
            spent += _pursue(chase, moves, node, allowance - spent)
            if not _is_measured(chase, moves, node):
                return spent
            flight.most_safety = _safety_of(chase, moves, node)
            flight.is_safe = flight.most_safety >= flight.distance
            if is_last or flight.is_safe:
                flight.count = flight.cursor + 1
                flight.phase = DONE
                return spent
        flight.cursor += 1
        flight.most_safety += step_length(moves, step_between(moves, node, path[flight.cursor]))
