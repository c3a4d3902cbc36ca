"""An agent's side of its crowd: it writes the inbox, and reads what is shown."""

import collections
import contextvars
import operator
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Floats
from navdemo._kernel.vectors import NOWHERE, Vector, pair
from navdemo.crowd.agents.records import LOST_LEADER, Agents, Inbox, Relation, Shown, Stance
from navdemo.crowd.following.records import Follower
from navdemo.crowd.orders import KIND_NUMBERS, stop
from navdemo.crowd.orders.target import POINT_BYTES, Order
from navdemo.crowd.reporting.repeats import outcome_holds
from navdemo.crowd.reporting.snapshot import PathSnapshot, Traced, snapshot_of, waypoints_of
from navdemo.crowd.state import CrowdState
from navdemo.ecs.departures import Departure
from navdemo.ecs.fields import FIELDS
from navdemo.ecs.front import Front, Undoing, blank_front, copy_of, front_in, give, teleport
from navdemo.ecs.point_lists import PointList
from navdemo.ecs.pushes import push_now
from navdemo.grid import Link, Profile

IN_HANDLER = contextvars.ContextVar("navdemo_in_handler", default=False)
_BLANK = tuple(records.tobytes() for records in blank_front(1))
_INBOX_BYTES = Inbox.dtype.itemsize
_SHOWN_BYTES = Shown.dtype.itemsize
_DISPLACED = FIELDS["displaced"].offset
_NO_POINT = pair(NOWHERE)
_NO_POINTS = PointList()
_NO_PATH = (None, np.empty((0, 2)))


class Followed(NamedTuple):
    """Whom a `follow` or a `look_at` meant. That entity means something else in another world."""

    world: str
    follower: int  # Its own entity, or 0 if it had yet to join.
    leader: weakref.ref[Any] | None  # Its `Agent`, if it has one.


class Handle:
    """Its records are row `slot` of `front`. Out of a crowd, `state` is None and that is a copy.

    Its path is then in its `departure` or, if it is itself a copy, in `last`.
    """

    __slots__ = (
        *("departure", "followed", "front", "geometry", "inbox", "inbox_at", "last", "order", "points"),
        *("profile", "queue", "registry", "shown", "shown_at", "slot", "state"),
    )

    def __init__(self, profile: Profile, records: tuple[bytes, ...] = _BLANK, *rest: Any) -> None:
        # The same memory as `front`, and where its own rows begin.
        self.inbox: bytearray | memoryview = (inbox := bytearray(records[0]))
        self.shown: bytearray | memoryview = (shown := bytearray(records[1]))
        self.slot = self.inbox_at = self.shown_at = 0
        self.front = front_in(inbox, shown)
        self.state: CrowdState | None = None
        self.registry: Any = None  # That holds it in that state.
        self.followed: dict[int, Followed] | None = None  # By the entities that its orders name.
        self.departure: tuple[Departure, int] | None = None  # With the slot that it had.
        self.profile = profile
        self.points = _NO_POINTS
        self.order, self.geometry, self.last, queue = rest or (stop.ORDER, None, _NO_PATH, None)
        self.queue = collections.deque[Order](queue) if queue else None  # The orders that wait, if any.

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is in no crowd, like an agent that was deleted."""
        last = self.path(), self.waypoints()
        return Handle, (
            self.profile,
            tuple(map(bytes, self.records())),
            self.order,
            self.geometry,
            last,
            self.queue,
        )

    def records(self) -> tuple[Any, Any]:
        """The bytes of a front that holds all that the game sees."""
        if self.state is not None:
            front = copy_of(self.state, [self.slot])
            return front.inbox.tobytes(), front.shown.tobytes()
        inbox = self.inbox[self.inbox_at : self.inbox_at + _INBOX_BYTES]
        return inbox, self.shown[self.shown_at : self.shown_at + _SHOWN_BYTES]

    def read(self, name: str) -> Any:
        is_shown, is_vector, _, unpack, _ = FIELDS[name]
        values = unpack(self.shown, self.shown_at) if is_shown else unpack(self.inbox, self.inbox_at)
        return complex(*values) if is_vector else values[0]

    def write(self, name: str, value: Any) -> None:
        is_shown, is_vector, offset, _, pack = FIELDS[name]
        memory, at = (self.shown, self.shown_at) if is_shown else (self.inbox, self.inbox_at)
        if is_vector:
            pack(memory, at + offset, value.real, value.imag)
        else:
            pack(memory, at + offset, value)
        if self.state is not None:
            self.state.written.add(self.slot)

    def change(self, name: str, value: complex) -> None:
        """Games set the same value in every frame, which must not bring the agent to planning's notice."""
        if self.read(name) != value:
            if self.state is not None:
                self.state.mover.check(name, value)
            self.write(name, value)

    def path(self) -> PathSnapshot | None:
        if self.order == stop.ORDER:
            return None
        return snapshot_of(*records, self.read("ordered")) if (records := self._records()) else self.last[0]

    def link(self) -> Link | None:
        return (
            self.state.passages.entered.get(int(self.state.agents.announced["link"][self.slot]))
            if self.state
            else None
        )

    def waypoints(self) -> Floats:
        return waypoints_of(*records) if (records := self._records()) else np.array(self.last[1])

    def _landing(self) -> Point | None:
        """Where it is bound, if it is in the air. The floor below it may be a pit's."""
        is_bound = self.read("stance") == Stance.AIR and len(ahead := self.waypoints())
        return (ahead.item(0), ahead.item(1)) if is_bound else None

    def _records(self) -> tuple[Agents[Traced], int] | None:
        if (state := self.state) is None:
            return Departure.records_of(*self.departure) if self.departure else None
        return state.rows(Traced, state.group_at(state.agents.traits["group"].item(self.slot))), self.slot

    def teleport(self, point: Point) -> None:
        if self.geometry is None:
            return self._place(complex(*point))
        is_carried = self.state is not None and not self.state.moves_bodies
        undoing = teleport(self.front, self.slot, self.geometry.plane, point, is_carried)
        self._note_move()
        if undoing:
            self.drop_if_undone(undoing)

    def drop_if_undone(self, undoing: int) -> None:
        """Put somewhere else than where it arrived, an agent has no more to do with that order."""
        if undoing == Undoing.SURELY or (self.state and not self._outcome_holds()):
            self.give(stop.ORDER)

    def _place(self, point: Vector) -> None:
        self.write("position", point)
        self.write("put_at", point)
        self.write("placed", self.read("placed") + 1)
        self._note_move()

    def _note_move(self) -> None:
        if self.state is not None:
            self.state.written.add(self.slot)
            self.state.unbinned.add(self.slot)

    def push(self, offset: Vector, duration: float) -> None:
        """Pushes that overlap add up, and end with the later."""
        if self.state is not None and not duration:
            if self.state.layers.shapes and not self.state.has_shapes:
                self.registry.take_up_shapes()
            return push_now(self.state, self.slot, offset)
        if self.read("over"):
            self.write("displaced", True)
        self.write("push", self.read("push") + offset)  # It takes walls to know where that ends.
        self.write("push_time", max(self.read("push_time"), duration))
        if self.state is not None:
            self.state.has_pushes = True

    def look_at(self, point: Vector | None, entity: int = 0) -> None:
        self.change("looks", point is not None)
        self.change("look_entity", entity)
        if point is not None and not entity:
            self.write("look", point)
        if entity and self.state is not None:
            self.state.has_looks = True

    def refit(self, profile: Profile, radius: float, box: Vector) -> None:
        state = self.state
        if state is not None and (group := state.group_for(profile, radius, box)) != self.read("group"):
            state.must_regroup = True
            self.write("group", group)
        self.profile = profile
        self.change("radius", radius)
        self.change("box", box)

    def obey(self, order: Order, queue: bool = False) -> None:
        """The game's order. A repeat starts afresh only in a handler, or if its outcome is undone."""
        if queue:
            return self.enqueue(order)
        if self.queue:
            self.clear_queue()
        if order != self.order or IN_HANDLER.get():
            return self.give(order)
        may_be_undone = self.inbox[self.inbox_at + _DISPLACED] or order.in_sight
        if may_be_undone and not self._outcome_holds():
            self.give(order)
        elif order.leader is not None and self.state and self.read("leader") == LOST_LEADER:
            self.state.unresolved.add(self.slot)  # That entity may be one to follow again.
            self.state.written.add(self.slot)

    def _outcome_holds(self) -> bool:
        is_displaced = self.read("displaced")
        if not (is_displaced or (self.order.in_sight and self.read("over"))):
            return True
        if self.read("push_time"):  # It is too soon to tell.
            return True
        state = self.state
        if state is None or state.agents.result["ordered"].item(self.slot) != self.read("ordered"):
            return not is_displaced  # This crowd did not see it end.
        group = state.group_at(state.agents.traits["group"].item(self.slot))
        position = pair(self.read("position"))
        return outcome_holds(
            state.rows(Follower, group), self.slot, position, is_displaced, group.table.version
        )

    def enqueue(self, order: Order) -> None:
        if not self.queue and self.read("over"):
            return self.give(order)
        self.queue = self.queue or collections.deque()
        self.queue.append(order)
        if self.state is not None:
            self.state.queueing.add(self.slot)
            self.state.written.add(self.slot)

    def clear_queue(self) -> None:
        if self.queue:
            self.write("onward", NOWHERE)
        self.queue = None

    def give(self, order: Order) -> None:
        kind, relation, point, distance, _, points, leader = order[:7]
        self.order = order
        slot = self.slot
        point = self._landing() if relation == Relation.NEAR else point
        options = order.closest, order.in_sight, order.claims, order.loop, order.surround
        give(
            self.front,
            slot,
            KIND_NUMBERS[kind],
            relation,
            point or _NO_POINT,
            distance,
            len(points) // POINT_BYTES,
            options,
            order.min_distance,
            order.pause,
            order.offset,
        )
        if (state := self.state) is not None:
            state.written.add(slot)
            if points or leader is not None or order.formation or slot in state.planner.points:
                state.unresolved.add(slot)


def seat(handles: Iterable[Handle], front: Front, slots: Iterable[int]) -> None:
    """Have handles read and write these rows."""
    inbox, shown = (records.view(np.uint8).data for records in front)
    for handle, slot in zip(handles, slots, strict=True):
        handle.front = front
        handle.slot = slot
        handle.inbox = inbox
        handle.inbox_at = slot * _INBOX_BYTES
        handle.shown = shown
        handle.shown_at = slot * _SHOWN_BYTES


def front_for(handles: list[Handle]) -> Front:
    """A copy of their rows."""
    records = list(map(Handle.records, handles))
    return front_in(*(bytearray().join(map(operator.itemgetter(part), records)) for part in (0, 1)))


def refers_to_more(order: Order) -> bool:
    """Whether the inbox cannot hold all of it."""
    return bool(order.points or order.leader is not None or order.formation)
