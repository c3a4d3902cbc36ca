"""An agent's side of its crowd: it writes the inbox, and reads that laid over the results."""

import collections
import contextvars
import math
import operator
import weakref
from typing import Any, NamedTuple

import numpy as np

from navdemo._kernel import Floats, Records
from navdemo._kernel.vectors import NOWHERE, Vector, pair
from navdemo.crowd.agents.filters import DEFAULT_LAYERS, NO_TEAM
from navdemo.crowd.agents.placing import pushed
from navdemo.crowd.agents.population import raw
from navdemo.crowd.agents.records import LOST_LEADER, NO_LEADER, Agents, Inbox, Relation, Shown, Status
from navdemo.crowd.agents.tuning import ROUNDING, TELEPORT
from navdemo.crowd.following.records import Follower
from navdemo.crowd.orders import KIND_NUMBERS, stop
from navdemo.crowd.orders.target import POINT_BYTES, Order
from navdemo.crowd.reporting.repeats import outcome_holds
from navdemo.crowd.reporting.report import status_when_ordered
from navdemo.crowd.reporting.snapshot import PathSnapshot, Traced, snapshot_of, waypoints_of
from navdemo.crowd.state import CrowdState
from navdemo.ecs.departures import Departure
from navdemo.ecs.point_lists import PointList
from navdemo.grid import Link, Profile
from navdemo.grid.geometry import Geometry

IN_HANDLER = contextvars.ContextVar("navdemo_in_handler", default=False)
# For each shown field, the count by which to tell that the inbox is ahead of the results.
_COUNTS = dict.fromkeys(Shown.dtype.names or (), "ordered") | {"placed": "placed", "position": "placed"}
_BLANK = Inbox.zeros(1)
_BLANK["position"] = _BLANK["goal"] = _BLANK["onward"] = NOWHERE
_BLANK[["radius", "mass", "acceleration", "turn_rate"]] = math.nan
_BLANK["remaining"] = math.inf
_BLANK["team"] = NO_TEAM
_BLANK["layers"] = DEFAULT_LAYERS
_BLANK["avoids"] = -1
_BLANK["over"] = _BLANK["has_default_radius"] = True
_KEPT_BY_AN_ORDER = "status", "remaining", "velocity", "heading", "facing"
_ALIKE_IN_A_GROUP = (
    *("kind", "relation", "distance", "point_count", "closest", "in_sight", "claims", "leader", "march"),
    *("leg", "finished", "over", "displaced", "told", "onward"),
)
_NO_POINTS = PointList()
_NO_PATH = (None, np.empty((0, 2)))


def shown(state: CrowdState, name: str, slots: Any) -> Any:
    """One field of many agents, as the game sees it."""
    inbox = state.agents.inbox
    result = state.agents.result
    count = _COUNTS.get(name)
    if count is None:
        return inbox[name][slots]
    return np.where(inbox[count][slots] == result[count][slots], result[name][slots], inbox[name][slots])


def last_inboxes(state: CrowdState, slots: Any) -> Records:
    """Copies that hold all that the game sees of these agents."""
    inboxes: Records = raw(state.agents.inbox)[slots].view(Inbox.dtype)
    for name in _COUNTS:
        inboxes[name] = shown(state, name, slots)
    # Unless it has turned already.
    inboxes["faced"] = inboxes["faced"] != state.agents.settings["faced"][slots]
    return inboxes


def is_longer(geometry: Geometry, offset: Any, tiles: float) -> Any:
    """Whether world vectors are, on the ground."""
    x, y = geometry.ground_offsets(offset.real, offset.imag)
    return x * x + y * y > tiles * tiles


def is_displacement(geometry: Geometry, placed: Any, position: Any, point: Any) -> Any:
    """Whether the game moves agents from `position` to `point`, and is not just rounding where they walked.

    `placed` is where it last put them.
    """
    return (position == placed) | is_longer(geometry, point - position, ROUNDING)


class Followed(NamedTuple):
    """Whom a `follow` meant. That entity means something else in another world."""

    world: str
    follower: int  # Its own entity, or 0 if it had yet to join.
    leader: weakref.ref[Any] | None  # Its `Agent`, if it has one.


class Handle:
    """Out of a crowd, `state` is None and its own inbox serves as its result too.

    Its path is then in its `departure` or, if it is a copy, in `last`.
    """

    __slots__ = (
        *("departure", "followed", "geometry", "inbox", "last", "order", "points", "profile", "queue"),
        *("registry", "result", "slot", "state"),
    )

    def __init__(self, profile: Profile, inbox: bytes = _BLANK.tobytes(), *rest: Any) -> None:
        self.inbox = self.result = np.ndarray(1, Inbox.dtype, bytearray(inbox))[0]
        self.state: CrowdState | None = None
        self.registry: Any = None  # That holds it in that state.
        self.followed: dict[int, Followed] | None = None  # By the entities that its orders name.
        self.departure: Departure | None = None
        self.profile = profile
        self.slot = 0
        self.points = _NO_POINTS
        self.order, self.geometry, self.last, queue = rest or (stop.ORDER, None, _NO_PATH, None)
        self.queue = collections.deque[Order](queue) if queue else None  # The orders that wait, if any.

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is in no crowd, like an agent that was deleted."""
        last = self.path(), self.waypoints()
        return Handle, (self.profile, bytes(self.inbox_bytes()), self.order, self.geometry, last, self.queue)

    def inbox_bytes(self) -> Any:
        """An inbox that holds all that the game sees."""
        if self.state is not None:
            return last_inboxes(self.state, [self.slot]).tobytes()
        return self.inbox.tobytes() if self.departure else self.inbox.base.base  # Its own need no copy.

    def read(self, name: str) -> Any:
        return self._latest(_COUNTS[name])[name]

    def _latest(self, count: str) -> Any:
        state = self.state  # Each field of a record is slow to get, so first see if the two can differ.
        is_reported = state is None or not (state.phase or self.slot in state.written)
        return self.result if is_reported or self.inbox[count] == self.result[count] else self.inbox

    def change(self, name: str, value: float) -> None:
        """Games set the same value in every frame, which must not bring the agent to planning's notice."""
        if self.inbox[name] != value:
            if self.state is not None:
                self.state.mover.check(name, value)
            self.write(**{name: value})

    def write(self, **fields: Any) -> None:
        for name, value in fields.items():
            self.inbox[name] = value
        if self.state is not None:
            self.state.written.add(self.slot)

    def path(self) -> PathSnapshot | None:
        if self.order == stop.ORDER:
            return None
        return snapshot_of(*records, self.inbox["ordered"]) if (records := self._records()) else self.last[0]

    def link(self) -> Link | None:
        return (
            self.state.passages.entered.get(int(self.state.agents.announced["link"][self.slot]))
            if self.state
            else None
        )

    def waypoints(self) -> Floats:
        return waypoints_of(*records) if (records := self._records()) else np.array(self.last[1])

    def _records(self) -> tuple[Agents[Traced], int] | None:
        if (state := self.state) is None:
            return self.departure.records_of(self.slot) if self.departure else None
        return state.rows(Traced, state.group_at(state.agents.traits[self.slot]["group"])), self.slot

    def teleport(self, point: Vector) -> None:
        position = self.read("position")
        if self.geometry and self.read("over"):
            self.inbox["displaced"] |= is_displacement(self.geometry, self.inbox["position"], position, point)
        self._place(point)
        if self.geometry and self.read("finished"):
            self.drop_if_undone(bool(is_longer(self.geometry, point - position, TELEPORT)))

    def drop_if_undone(self, is_far: bool) -> None:
        """Put somewhere else than where it arrived, an agent has no more to do with that order."""
        if is_far or (self.inbox["displaced"] and self.state and not self._outcome_holds()):
            self.give(stop.ORDER)

    def _place(self, point: Vector) -> None:
        self.write(position=point, placed=self.inbox["placed"] + 1)
        if self.state is not None:
            self.state.unbinned.add(self.slot)

    def push(self, offset: Vector) -> None:
        self.inbox["displaced"] |= self.read("over")
        if self.state is None:  # It takes walls to know where a push ends.
            return self.write(push=self.inbox["push"] + offset)
        (group := self.state.group_at(self.inbox["group"])).table.build()
        profile = self.state.profile_of(group)
        end = pushed(profile, pair(complex(self.read("position"))), pair(offset), float(self.inbox["radius"]))
        self.inbox["push"] = 0
        self._place(complex(*end))

    def refit(self, profile: Profile, radius: float) -> None:
        if self.state is not None and (group := self.state.group_for(profile, radius)) != self.inbox["group"]:
            self.state.must_regroup = True
            self.write(group=group)
        self.profile = profile
        self.change("radius", radius)

    def repeat(self) -> None:
        """Its order is given again, which starts it afresh only in a handler or if its outcome is undone."""
        if IN_HANDLER.get() or not self._outcome_holds():
            self.give(self.order)
        elif self.order.leader is not None and self.state and self.inbox["leader"] == LOST_LEADER:
            self.state.unresolved.add(self.slot)  # That entity may be one to follow again.
            self.write()

    def _outcome_holds(self) -> bool:
        is_displaced = bool(self.inbox["displaced"])
        if not (is_displaced or (self.order.in_sight and self.read("over"))):
            return True
        state = self.state
        if state is None or self.result["ordered"] != self.inbox["ordered"]:
            return not is_displaced  # This crowd did not see it end.
        group = state.group_at(state.agents.traits[self.slot]["group"])
        position = pair(complex(self.read("position")))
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
            self.write()

    def clear_queue(self) -> None:
        if self.queue:
            self.write(onward=NOWHERE)
        self.queue = None

    def give(self, order: Order) -> None:
        before = self._latest("ordered")
        inbox = self.inbox
        relation = int(order.relation)
        self.order = order
        inbox["status"] = status = status_when_ordered(int(before["status"]), relation)
        walks_on = status > Status.WAITING
        point = self.read("position") if order.point is None else order.point
        inbox["remaining"] = before["remaining"] if walks_on else math.inf
        rolls_on = walks_on or not math.isnan(inbox["acceleration"])
        inbox["velocity"] = before["velocity"] if rolls_on else 0
        inbox["heading"] = before["heading"]
        inbox["facing"] = before["facing"]
        inbox["goal"] = point if order.point is not None and 0 < relation <= Relation.WITHIN else NOWHERE
        inbox["kind"] = KIND_NUMBERS[order.kind]
        inbox["relation"] = relation
        inbox["point"] = point
        inbox["distance"] = order.distance
        inbox["point_count"] = len(order.points) // POINT_BYTES
        inbox["leg"] = inbox["finished"] = inbox["displaced"] = inbox["march"] = inbox["told"] = 0
        inbox["in_sight"] = order.in_sight
        inbox["claims"] = order.claims
        inbox["over"] = not relation
        inbox["offset"] = order.offset
        inbox["onward"] = NOWHERE
        self.write(closest=order.closest, leader=NO_LEADER, ordered=int(inbox["ordered"]) + 1)
        state = self.state
        if state is not None and (refers_to_more(order) or self.slot in state.planner.points):
            state.unresolved.add(self.slot)


def refers_to_more(order: Order) -> bool:
    """Whether the inbox cannot hold all of it."""
    return bool(order.points or order.leader is not None or order.formation)


def give_to_group(state: CrowdState, handles: list[Handle], orders: list[Order]) -> None:
    """`Handle.give` for many members of a crowd at once. Their orders differ only in `point` and `offset`."""
    inbox = state.agents.inbox
    slots = np.array(list(map(operator.attrgetter("slot"), handles)))
    for name in _KEPT_BY_AN_ORDER:
        inbox[name][slots] = shown(state, name, slots)
    handles[0].give(orders[0])
    first = slots[0]
    slots = slots[1:]
    for name in _ALIKE_IN_A_GROUP:
        inbox[name][slots] = inbox[name][first]
    waiting = slots[~np.isin(inbox["status"][slots], (Status.MOVING, Status.BLOCKED))]
    inbox["status"][waiting] = Status.WAITING
    inbox["remaining"][waiting] = math.inf
    inbox["velocity"][waiting[np.isnan(inbox["acceleration"][waiting])]] = 0
    inbox["goal"][slots] = inbox["point"][slots] = list(map(operator.attrgetter("point"), orders[1:]))
    inbox["offset"][slots] = list(map(operator.attrgetter("offset"), orders[1:]))
    inbox["ordered"][slots] += 1
    for handle, order in zip(handles, orders, strict=True):
        handle.order = order
    state.written.update(slots.tolist())
    state.unresolved.update(slots.tolist())
