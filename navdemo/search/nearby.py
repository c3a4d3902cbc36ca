"""Flights and strolls for many agents in one call."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from navdemo._archive import SIGNED, SIZE, Archive, Range, below
from navdemo._kernel import Bytes, Floats, Ints, Record, Records, Table, kernel
from navdemo._kernel.intrinsics import signed
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import Moves
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.realms import are_nodes_apart
from navdemo.paths import Outcome
from navdemo.search import prices
from navdemo.search.flee import LOCATE, RUN, TRIM, Chase, Flight, advance_flight, begin_flight, flight_reach
from navdemo.search.footholds import (
    MOST_MEMBERS,
    Neighbourhood,
    flee_on_floors,
    new_neighbourhood,
    stroll_on_floors,
)
from navdemo.search.local_search import (
    UNIT,
    cost_along,
    new_local_search,
    place_of,
    serialize_window,
    window_area,
)
from navdemo.search.mending import path_cost
from navdemo.search.wander import STROLL_REACH, stroll
from navdemo.search.work import DONE, Meter

# One row for each request. `place` is the threat or the home, only a stroll has a seed, and the queue sets
# the serial.


class NearbyRequest(Record):
    serial: Annotated[int, "i8"]
    key: Annotated[int, "i4"]
    start: Annotated[int, "i4"]
    place: Annotated[int, "i4"]
    priority: Annotated[int, "i4"]
    distance: float
    seed: Annotated[int, "u8"]
    flees: bool


_FOUND = Outcome.FOUND.value
_PARTIAL = Outcome.PARTIAL.value
_UNREACHABLE = Outcome.UNREACHABLE.value
_START_BLOCKED = Outcome.START_BLOCKED.value
_NODES_PER_CALL = 1 << 14
_NO_NEARS = new_neighbourhood(0), new_neighbourhood(0)


class NearbyPaths(NamedTuple):
    """Answers, with their nodes end to end. A stroll that did not find its disc is `UNREACHABLE`."""

    outcomes: Bytes
    costs: Floats
    lengths: Ints
    nodes: Ints


class NearbySearcher:
    """The memory for one flight or stroll at a time. It grows to suit the longest flight so far."""

    def __init__(self) -> None:
        self._reserve(0)
        self._nears = _NO_NEARS

    @property
    def is_paused(self) -> bool:
        """Whether the last call ended in the middle of a flight."""
        return bool(self._chase.flight["phase"].item() != DONE)

    def serve(self, table: MoveTable, requests: Records, resumes: bool, meter: Meter) -> NearbyPaths:
        """Answer as many of the first `requests` as `meter` pays for. With `resumes`, the first is paused."""
        farthest = float((requests["distance"] * requests["flees"]).max())
        if (area := _area_for(table.moves, flight_reach(farthest))) > len(self._chase.path):
            self._reserve(area)
        if table.has_gravity and self._nears is _NO_NEARS:
            self._nears = new_neighbourhood(len(table.floor)), new_neighbourhood(len(table.floor))
        size = len(requests)
        paths = NearbyPaths(np.empty(size, np.uint8), np.empty(size), np.empty(size, np.int32), self._nodes)
        count, used, spent = _serve(
            self._chase,
            self._nears if table.has_gravity else _NO_NEARS,
            table.moves,
            table.least_cost,
            NearbyRequest.table(requests),
            resumes,
            paths,
            max(meter.left, 1),
        )
        meter.left -= prices.NEARBY_SLICE_NS + spent
        outcomes, costs, lengths, nodes = paths
        return NearbyPaths(outcomes[:count], costs[:count], lengths[:count], nodes[:used].copy())

    def serialize_flight(self, archive: Archive, moves: Moves, distance: float) -> None:
        """The one that is paused, for a request of this `distance`."""
        flight = self._chase.flight.copy()
        nodes = below(len(moves.cost))
        lengths = Range(0, 2**26)
        places = {"start place threat aim refuge": nodes, "phase": Range(LOCATE, TRIM), "footing": SIZE}
        sizes = {"distance horizon flooded head_start surcharge": lengths, "cursor count": below(2**31)}
        archive.fill(flight, {**places, **sizes, "merit most_safety": SIGNED})
        state = flight.view(np.recarray)[0]
        # Until it has located its threat, it may keep the flood of the flight before.
        horizon = int(state.flooded if state.phase == LOCATE else state.horizon)
        if archive.is_loading:
            self._reserve(_area_for(moves, max(flight_reach(distance), horizon // UNIT + 2)))
            self._chase.flight[:] = flight
        archive.require(state.horizon // UNIT + 2 == flight_reach(distance), "a flight of another length")
        archive.require(state.flooded in (0, horizon) and state.distance < state.horizon, "a stray flight")
        if horizon:
            self._serialize_searches(archive, moves, state, horizon // UNIT + 2)
        if state.phase == LOCATE:
            archive.require(
                state.cursor <= cells_apart(moves, state.start, state.place), "a threat off the map"
            )
        path = self._chase.path[: state.count]
        archive.fill(path, nodes)
        archive.require(len(path) == state.count > state.cursor * (state.phase == TRIM), "a stray flight")
        if archive.is_loading and state.phase != LOCATE:
            is_inside = cells_apart(moves, np.append(path, state.start), state.threat) <= horizon // UNIT + 2
            is_inner = (moves.stride < path) & (path < len(moves.cost) - moves.stride - 1)
            archive.require(is_inside.all() and is_inner.all(), "a flight that leaves its window")

    def _serialize_searches(self, archive: Archive, moves: Moves, flight: Flight, reach: int) -> None:
        nodes, costs = serialize_window(archive, self._chase.threat, moves, int(flight.threat), reach)
        archive.require(
            (costs >= UNIT * cells_apart(moves, nodes, flight.threat)).all(), "a threat too quick"
        )
        if flight.phase == RUN:
            nodes, _ = serialize_window(archive, self._chase.runner, moves, int(flight.threat), reach)
            archive.require(flight.refuge in nodes and flight.merit < flight.horizon, "a stray refuge")

    def _reserve(self, area: int) -> None:
        searches = new_local_search(area), new_local_search(area)
        self._chase = Chase(Flight.zeros(1), *searches, untouched_zeros(area, np.int32))
        self._nodes = untouched_zeros(area + _NODES_PER_CALL, np.int32)


def _area_for(moves: Moves, reach: int) -> int:
    """Enough for any stroll too, since making more room forgets a flight that is paused."""
    return max(window_area(moves, max(reach, STROLL_REACH)), MOST_MEMBERS)


def cells_apart(moves: Moves, nodes: Any, centre: int) -> Any:
    """The columns or the rows between nodes, whichever are more."""
    v, u = np.divmod(nodes, moves.stride)
    centre_v, centre_u = divmod(centre, moves.stride)
    return np.maximum(abs(u - centre_u), abs(v - centre_v))


@kernel
def _serve(
    chase: Chase,
    nears: tuple[Neighbourhood, Neighbourhood],
    moves: Moves,
    least_cost: float,
    requests: Table[NearbyRequest],
    resumes: bool,
    paths: NearbyPaths,
    allowance: int,
) -> tuple[int, int, int]:
    """Returns how many it answered, their nodes in all, and the work of finding and delivering them."""
    flight = chase.flight[0]
    path = chase.path
    if not resumes:
        flight.phase = DONE
        flight.flooded = 0
    used = spent = 0
    for i in range(len(requests)):
        if spent >= allowance or used > _NODES_PER_CALL:
            return i, used, spent
        request = requests[i]
        count = 0
        outcome = _START_BLOCKED
        start = signed(request.start)
        place = signed(request.place)
        # From another realm, a threat is too far to flee and a home too far to stroll round.
        distance = 0.0 if are_nodes_apart(moves.realms, start, place) else request.distance
        if moves.cost[start] == math.inf:
            flight.phase = DONE
        elif len(nears[0].places) and request.flees:
            count, is_safe, work = flee_on_floors(nears, moves, start, place, distance, path)
            outcome = _FOUND if is_safe else _PARTIAL
            spent += work
        elif len(nears[0].places):
            count, work = stroll_on_floors(
                nears[0], moves, start, place, distance, signed(request.seed), path
            )
            outcome = _FOUND if count else _UNREACHABLE
            spent += work
        elif request.flees:
            if flight.phase == DONE:
                begin_flight(chase, moves, start, place, distance, least_cost)
            spent += advance_flight(chase, moves, allowance - spent)
            if flight.phase != DONE:
                return i, used, spent
            count = flight.count
            outcome = _FOUND if flight.is_safe else _PARTIAL
        else:
            u, v = place_of(moves, place)
            disc = u, v, distance
            count, work = stroll(chase.runner, moves, start, disc, signed(request.seed), least_cost, path)
            outcome = _FOUND if count else _UNREACHABLE
            spent += work
        paths.outcomes[i] = outcome
        paths.lengths[i] = count
        paths.costs[i] = math.inf
        if count:
            paths.costs[i] = (
                path_cost(moves, path[:count]) if len(nears[0].places) else cost_along(moves, path, count)
            )
        for j in range(count):
            paths.nodes[used + j] = path[j]
        used += count
        spent += prices.NEARBY_NS + prices.DELIVER_PATH_NS + prices.DELIVER_NODE_NS * count
        spent += prices.NEARBY_FAILURE_NS * (count == 0)
    return len(requests), used, spent
