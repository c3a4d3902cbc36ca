"""Copying positions to and from the game's own component."""

import itertools
import math
import operator
import types
import warnings
from typing import Any, NamedTuple

import numpy as np

from navdemo import _checks
from navdemo._checks import LARGEST
from navdemo._kernel import Bools, Bytes, Floats, Ints, Table, kernel, subkernel
from navdemo._kernel.vectors import Vector, norm
from navdemo.crowd.agents.records import Settings
from navdemo.crowd.agents.tuning import ROUNDING, TELEPORT
from navdemo.crowd.following.records import Crossing
from navdemo.ecs.components import Queries, are_alike, are_same, by_entity, inherits, queries_for
from navdemo.ecs.front import Front, displace, front_of, is_longer
from navdemo.ecs.registry import AgentRegistry
from navdemo.grid.plane import Plane, world_of

_X, _Y = map(operator.attrgetter, "xy")


class _Rows(NamedTuple):
    """One for each component. All but the first are scratch."""

    slots: Ints
    listed: Ints
    undoings: Bytes
    xs: Floats
    ys: Floats

    @classmethod
    def of(cls, slots: Ints) -> "_Rows":
        return cls(slots, np.empty_like(slots), np.empty(len(slots), np.uint8), *np.empty((2, len(slots))))


class Positions:
    """The game's position components on the entities that are agents."""

    def __init__(self, registry: AgentRegistry, component: type) -> None:
        self._state = registry.state
        self._registry = registry
        self._component = component
        self._queries: Queries[Any] = []
        self._turnover = -1  # The registry's, when the components were listed.
        self._bodies = list[Any]()
        self._rows = _Rows.of(np.empty(0, np.int32))
        self._may_round = False

    def read(self) -> None:
        """Move the agents whose components the game has written to since `write`."""
        state = self._state
        self._list_bodies()
        rows = self._rows
        xs, ys = _coordinates_of(self._bodies)
        plane = state.geometry.plane
        front = front_of(state)
        if (row := _first_unusable(xs, ys)) >= 0:
            entity = front.inbox["entity"][rows.slots[row]]
            for axis, values in ("x", xs), ("y", ys):
                _checks.number(values.item(row), f"{self._component.__name__}.{axis} of entity {entity}")
        if state.has_links and not state.moves_bodies:
            self._warn_of_undone_jump(
                _first_put_back(front, state.agents.crossing, plane, rows.slots, xs, ys)
            )
        steps = self._set_aside_steps(xs, ys) if state.written else {}
        count, any_undone = _take_in(front, plane, rows, xs, ys, state.moves_bodies)
        if count:
            state.written.update(rows.listed[:count].tolist())
            state.drift = math.inf
        for index in np.flatnonzero(rows.undoings[:count]).tolist() if any_undone else ():
            self._registry.handles[rows.listed.item(index)].drop_if_undone(rows.undoings.item(index))
        for slot, step in steps.items():
            self._registry.handles[slot].push(step, 0.0)

    def _set_aside_steps(self, xs: Floats, ys: Floats) -> dict[int, Vector]:
        """A component's small step undoes no teleport or push. Returns those to be added to a push."""
        state = self._state
        rows = self._rows
        front = front_of(state)
        count = _list_steps(front, state.agents.settings, state.geometry.plane, rows, xs, ys)
        offsets = map(complex, rows.xs[:count].tolist(), rows.ys[:count].tolist())
        return dict(zip(rows.listed[:count].tolist(), offsets, strict=True))

    def _list_bodies(self) -> None:
        queries: Queries[Any] = queries_for(self._component)
        is_current = self._turnover == self._registry.turnover
        if not (is_current and (are_same(queries, self._queries) or are_alike(queries, self._queries))):
            bodies = by_entity(queries)
            slots = np.fromiter(map(self._registry.slots.get, bodies, itertools.repeat(-1)), np.int32)
            self._bodies = list(itertools.compress(bodies.values(), (slots >= 0).tolist()))
            self._rows = _Rows.of(slots[slots >= 0])
            self._may_round = any(_may_round(type(query[0][1])) for query in queries if query)
            self._turnover = self._registry.turnover
        self._queries = queries

    def _warn_of_undone_jump(self, slot: int) -> None:
        """A game whose bodies never take up what is written to their components strands them at links."""
        if slot >= 0:
            warnings.warn(
                f"entity {self._state.agents.inbox['entity'][slot]} crossed a link and was put back at its "
                f"entry. With move=False, copy {self._component.__name__} back to the physics body after "
                "each esper.process",
                stacklevel=1,
            )

    def are_untouched(self, slots: Ints) -> Bools:
        """Whether the game has left these agents' components as they were written."""
        untouched = np.ones(self._state.capacity, bool)
        untouched[slots] = False
        rows = np.flatnonzero(~untouched[self._rows.slots])
        untouched[slots] = True
        own = self._rows.slots[rows]
        points = points_in([self._bodies[row] for row in rows.tolist()])
        untouched[own] = points == self._state.agents.inbox["known"][own]
        return untouched[slots]

    def write(self) -> None:
        """Give the components of the agents that moved their new positions."""
        rows = self._rows
        if not (count := _give_out(front_of(self._state), rows)):
            return
        moved = rows.listed[:count]
        bodies = self._bodies if count == len(rows.slots) else [self._bodies[row] for row in moved.tolist()]
        for body, x, y in zip(bodies, rows.xs[:count].tolist(), rows.ys[:count].tolist(), strict=True):
            body.x = x
            body.y = y
        if self._may_round:
            self._state.agents.inbox["known"][rows.slots[moved]] = points_in(bodies)


def _may_round(kind: type) -> bool:
    """Whether its own code runs when `x` or `y` is set, so that it may not hold what it was given."""
    members = (getattr(kind, axis, None) for axis in "xy")
    return not inherits(kind, "__setattr__") or any(
        hasattr(member, "__set__") and type(member) is not types.MemberDescriptorType for member in members
    )


def _coordinates_of(bodies: list[Any]) -> tuple[Floats, Floats]:
    count = len(bodies)
    return np.fromiter(map(_X, bodies), np.float64, count), np.fromiter(map(_Y, bodies), np.float64, count)


def points_in(bodies: list[Any]) -> Any:
    points = np.empty(len(bodies), np.complex128)
    points.real, points.imag = _coordinates_of(bodies)
    return points


@kernel
def _first_unusable(xs: Floats, ys: Floats) -> int:
    for row in range(len(xs)):
        if not (abs(xs[row]) <= LARGEST and abs(ys[row]) <= LARGEST):
            return row
    return -1


@kernel
def _first_put_back(
    front: Front, crossings: Table[Crossing], plane: Plane, slots: Ints, xs: Floats, ys: Floats
) -> int:
    """The slot of one whose component is back at the entry of the link that it has crossed, or -1."""
    for row in range(len(slots)):
        slot = slots[row]
        point = complex(xs[row], ys[row])
        known = front.inbox[slot].known
        if crossings[slot].count > 0 and point != known and not math.isnan(known.real):
            entry = complex(*world_of(plane, crossings[slot].start.real, crossings[slot].start.imag))
            has_jumped = is_longer(plane, point - front.shown[slot].position, 2 * ROUNDING)
            if has_jumped and not is_longer(plane, point - entry, ROUNDING):
                return int(slot)
    return -1


@subkernel
def _roundings(given: float, value: float) -> int:
    """A bit for each way of rounding that makes the one of the other."""
    is_nearest = value == math.floor(value) and abs(value - given) <= 0.5
    is_single = value == np.float32(given)
    return (value == math.floor(given)) + 2 * (value == int(given)) + 4 * is_nearest + 8 * int(is_single)


@subkernel
def _is_rounded(front: Front, slot: int, plane: Plane, given: Vector, point: Vector) -> bool:
    """Whether the game has only rounded where a walker got to, to whole pixels or to float32."""
    has_walked = front.shown[slot].position != front.inbox[slot].put_at
    is_rounding = _roundings(given.real, point.real) & _roundings(given.imag, point.imag) != 0
    return has_walked and is_rounding and not is_longer(plane, point - given, ROUNDING)


@kernel
def _list_steps(
    front: Front, settings: Table[Settings], plane: Plane, rows: _Rows, xs: Floats, ys: Floats
) -> int:
    """List the slots that were pushed and have also stepped, each with its step. Returns how many."""
    count = 0
    for row in range(len(rows.slots)):
        slot = rows.slots[row]
        inbox = front.inbox[slot]
        shown = front.shown[slot]
        point = complex(xs[row], ys[row])
        step = point - inbox.known
        # One that is nearer to the agent than to its own last place has been copied from that.
        is_unaware = 0 < norm(step) < norm(point - shown.position) and not is_longer(plane, step, TELEPORT)
        if shown.placed == settings[slot].placed or not is_unaware:
            continue
        inbox.known = point
        rows.listed[count] = slot
        rows.xs[count] = step.real
        rows.ys[count] = step.imag
        count += inbox.pushed == shown.placed
    return count


@kernel
def _take_in(
    front: Front, plane: Plane, rows: _Rows, xs: Floats, ys: Floats, moves_bodies: bool
) -> tuple[int, bool]:
    """List the slots that it has moved, each with its `Undoing`. Returns how many, and if any has one."""
    count = 0
    any_undone = False
    for row in range(len(rows.slots)):
        slot = rows.slots[row]
        point = complex(xs[row], ys[row])
        known = front.inbox[slot].known
        if point == known:
            continue
        front.inbox[slot].known = point
        is_newcomer = math.isnan(known.real)  # Its own position counts.
        if not (is_newcomer or (moves_bodies and _is_rounded(front, slot, plane, known, point))):
            rows.listed[count] = slot
            rows.undoings[count] = displace(front, slot, plane, point, not moves_bodies)
            any_undone |= rows.undoings[count] != 0
            count += 1
    return count, any_undone


@kernel
def _give_out(front: Front, rows: _Rows) -> int:
    """List the rows whose components are behind, each with its new place. Returns how many."""
    count = 0
    for row in range(len(rows.slots)):
        position = front.shown[rows.slots[row]].position
        inbox = front.inbox[rows.slots[row]]
        if position != inbox.known:
            inbox.known = position
            rows.listed[count] = row
            rows.xs[count] = position.real
            rows.ys[count] = position.imag
            count += 1
    return count
