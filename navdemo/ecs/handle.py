"""An agent's side of its crowd: it writes the inbox, and reads that laid over the results."""

import math
from typing import Any

import numpy as np

from navdemo._kernel import Floats
from navdemo.crowd import tuning
from navdemo.crowd.arrays import INBOX, NO_LEADER, SHOWN, Query, record
from navdemo.crowd.locate import pushed
from navdemo.crowd.orders import KIND_NUMBERS, stop
from navdemo.crowd.orders.target import Order
from navdemo.crowd.report import Status, status_when_ordered
from navdemo.crowd.snapshot import PathSnapshot, snapshot_of, waypoints_of
from navdemo.crowd.state import CrowdState, raw
from navdemo.crowd.vectors import NOWHERE, Vector, pair
from navdemo.grid import Profile
from navdemo.grid.geometry import Geometry

# For each shown field, the count by which to tell that the inbox is ahead of the results.
_COUNTS = dict.fromkeys(record(*SHOWN).names or (), "ordered") | {"placed": "placed", "position": "placed"}
_BLANK = np.zeros(1, INBOX)
_BLANK["position"] = _BLANK["goal"] = NOWHERE
_BLANK["radius"], _BLANK["remaining"] = math.nan, math.inf


def shown(state: CrowdState, name: str, slots: Any) -> Any:
    """One field of many agents, as the game sees it."""
    inbox, result, count = state.agents.inbox, state.agents.result, _COUNTS.get(name)
    if count is None:
        return inbox[name][slots]
    return np.where(inbox[count][slots] == result[count][slots], result[name][slots], inbox[name][slots])


def last_inboxes(state: CrowdState, slots: Any) -> Any:
    """Copies that hold all that the game sees of these agents."""
    inboxes = raw(state.agents.inbox)[slots].view(INBOX)
    for name in _COUNTS:
        inboxes[name] = shown(state, name, slots)
    return inboxes


def is_far(geometry: Geometry, offset: Any) -> Any:
    """Whether world vectors are teleports, and not nudges."""
    x, y = geometry.ground_offsets(offset.real, offset.imag)
    return x * x + y * y > tuning.TELEPORT**2


class Handle:
    """Out of a crowd, `state` is None, its own inbox serves as its result too, and `last` has its path."""

    __slots__ = ("geometry", "inbox", "last", "order", "profile", "result", "slot", "state")

    def __init__(self, profile: Profile, inbox: bytes = _BLANK.tobytes(), *rest: Any) -> None:
        self.inbox = self.result = np.frombuffer(bytearray(inbox), INBOX)[0]
        self.state: CrowdState | None = None
        self.profile, self.slot = profile, 0
        self.order, self.geometry, self.last = rest or (stop.ORDER, None, (None, np.empty((0, 2))))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is in no crowd, like an agent that was deleted."""
        inbox = self.inbox if self.state is None else last_inboxes(self.state, [self.slot])
        last = self.path(), self.waypoints()
        return Handle, (self.profile, inbox.tobytes(), self.order, self.geometry, last)

    def read(self, name: str) -> Any:
        count = _COUNTS[name]
        return (self.result if self.inbox[count] == self.result[count] else self.inbox)[name].item()

    def write(self, **fields: Any) -> None:
        for name, value in fields.items():
            if self.state is not None and self.inbox[name] != value:
                self.state.written.add(self.slot)
            self.inbox[name] = value

    def path(self) -> PathSnapshot | None:
        if self.order == stop.ORDER:
            return None
        return snapshot_of(self.state, self.slot) if self.state else self.last[0]

    def waypoints(self) -> Floats:
        return np.array(self.last[1]) if self.state is None else waypoints_of(self.state, self.slot)

    def teleport(self, point: Vector) -> None:
        """Taken far from where it arrived, an agent has no more to do with that order."""
        if self.read("finished") and is_far(self.geometry, point - self.read("position")):
            self.give(stop.ORDER)
        self.write(position=point, displaced=True, placed=self.inbox["placed"] + 1)

    def push(self, offset: Vector) -> None:
        if self.state is None:  # It takes walls to know where a push ends.
            return self.write(push=self.inbox["push"] + offset)
        profile = self.state.agents_of(self.state.group_at(self.inbox["group"])).profile
        end = pushed(profile, pair(self.read("position")), pair(offset), float(self.inbox["radius"]))
        self.write(position=complex(*end), push=0, displaced=True, placed=self.inbox["placed"] + 1)

    def refit(self, profile: Profile, radius: float) -> None:
        if self.state is not None and (group := self.state.group_for(profile, radius)) != self.inbox["group"]:
            self.state.must_regroup = True
            self.write(group=group)
        self.profile = profile
        self.write(radius=radius)

    def give(self, order: Order) -> None:
        before = self.result if self.inbox["ordered"] == self.result["ordered"] else self.inbox
        status, self.order = status_when_ordered(before["status"].item(), order.query), order
        walks_on, inbox = status > Status.WAITING, self.inbox
        inbox["remaining"] = before["remaining"] if walks_on else math.inf
        inbox["velocity"], inbox["heading"] = before["velocity"] if walks_on else 0, before["heading"]
        point = self.read("position") if order.point is None else order.point
        inbox["goal"] = point if order.point is not None and 0 < order.query <= Query.WITHIN else NOWHERE
        inbox["leg"] = inbox["finished"] = inbox["displaced"] = 0
        self.write(kind=KIND_NUMBERS[order.kind], query=order.query, point=point, distance=order.distance)
        self.write(closest=order.closest, status=status, leader=NO_LEADER, ordered=inbox["ordered"] + 1)
        self.resolve_soon()

    def resolve_soon(self) -> None:
        if self.state is not None and (self.order.points or self.order.leader is not None):
            self.state.unresolved.add(self.slot)
