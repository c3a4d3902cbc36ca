"""The two records through which a game deals with an agent, and what its orders and moves do to them."""

import enum
import math
from typing import NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Ints, Table, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, dot
from navdemo.crowd.agents.filters import DEFAULT_LAYERS, NO_TEAM
from navdemo.crowd.agents.population import raw
from navdemo.crowd.agents.records import LOST_LEADER, NO_LEADER, Inbox, Relation, Shown, Status
from navdemo.crowd.agents.tuning import DEFAULT_RADIUS, ROUNDING, TELEPORT
from navdemo.crowd.orders import KIND_NUMBERS, go_to
from navdemo.crowd.state import CrowdState
from navdemo.grid.plane import Plane, ground_offset

_GO_TO = KIND_NUMBERS[go_to.__name__]


class Front(NamedTuple):
    """A row for each slot of a crowd, or for each of some agents that are in none."""

    inbox: Table[Inbox]
    shown: Table[Shown]


class Undoing(enum.IntEnum):
    """What a move by the game does to an arrival."""

    NONE, PERHAPS, SURELY = range(3)


def front_of(state: CrowdState) -> Front:
    return Front(state.agents.inbox, state.agents.shown)


def front_in(inbox: bytearray, shown: bytearray) -> Front:
    return Front(
        Inbox.table(np.frombuffer(inbox, Inbox.dtype)), Shown.table(np.frombuffer(shown, Shown.dtype))
    )


def blank_front(count: int) -> Front:
    front = Front(Inbox.zeros(count), Shown.zeros(count))
    inbox, shown = front
    shown["position"] = shown["goal"] = inbox["put_at"] = inbox["onward"] = inbox["known"] = NOWHERE
    shown["remaining"] = math.inf
    shown["heading"] = 1
    inbox[["radius", "mass", "acceleration", "turn_rate"]] = math.nan
    inbox["team"] = NO_TEAM
    inbox["layers"] = DEFAULT_LAYERS
    inbox["avoids"] = -1
    shown["over"] = inbox["has_default_radius"] = True
    return front


def copy_of(state: CrowdState, slots: Ints | list[int]) -> Front:
    """Rows that hold all that the game sees of these agents, and need no crowd."""
    inbox = Inbox.table(raw(state.agents.inbox)[slots])
    inbox["faced"] = inbox["faced"] != state.agents.settings["faced"][slots]  # Unless it has turned already.
    inbox["jumped"] = inbox["jumped"] != state.agents.settings["jumped"][slots]
    return Front(inbox, Shown.table(raw(state.agents.shown)[slots]))


@kernel
def give(
    front: Front,
    slot: int,
    kind: int,
    relation: int,
    point: Point,
    distance: float,
    point_count: int,
    options: tuple[bool, bool, bool, bool, bool],
    min_distance: float,
    pause: Point,
    offset: Point,
) -> None:
    """The fields of an `Order`. It shows at once, though the agent walks on until it has a new path."""
    inbox = front.inbox[slot]
    shown = front.shown[slot]
    walks_on = relation != Relation.NONE and (shown.status == Status.MOVING or shown.status == Status.BLOCKED)
    if shown.status == Status.ARRIVED and shown.velocity and kind == inbox.kind and relation != Relation.NONE:
        shown.status = Status.MOVING  # It keeps pace with a moving point.
    elif not walks_on:
        shown.status = Status.IDLE if relation == Relation.NONE else Status.WAITING
        shown.remaining = math.inf
        shown.velocity = 0j if math.isnan(inbox.acceleration) else shown.velocity
    shown.goal = complex(*point) if Relation.NONE < relation <= Relation.WITHIN else NOWHERE
    shown.over = relation == Relation.NONE
    shown.finished = inbox.displaced = False
    shown.leg = inbox.march = inbox.told = 0
    shown.ordered += 1
    inbox.kind = kind
    inbox.relation = relation
    inbox.point = shown.position if math.isnan(point[0]) else complex(*point)
    inbox.distance = distance
    inbox.point_count = point_count
    inbox.closest, inbox.in_sight, inbox.claims, inbox.loop, inbox.surround = options
    inbox.min_distance = min_distance
    inbox.pause = complex(*pause)
    inbox.offset = complex(*offset)
    inbox.onward = NOWHERE
    inbox.leader = NO_LEADER


@subkernel
def is_longer(plane: Plane, offset: Vector, tiles: float) -> bool:
    """Whether a world vector is, on the ground."""
    on_ground = ground_offset(plane, offset)
    return dot(on_ground, on_ground) > tiles * tiles


@subkernel
def displace(front: Front, slot: int, plane: Plane, point: Vector, is_carried: bool) -> int:
    """Put an agent at a world point. One that `is_carried` by the game's physics is going its own way."""
    inbox = front.inbox[slot]
    shown = front.shown[slot]
    is_far = is_longer(plane, point - shown.position, TELEPORT)
    is_rounded = shown.position != inbox.put_at and not is_longer(plane, point - shown.position, ROUNDING)
    is_moved = is_far or not (is_carried or is_rounded)
    inbox.displaced |= is_moved and shown.over
    shown.position = inbox.put_at = point
    shown.placed += 1
    if not (inbox.displaced and shown.finished):
        return Undoing.NONE.value
    return Undoing.SURELY.value if is_far else Undoing.PERHAPS.value


@kernel
def teleport(front: Front, slot: int, plane: Plane, point: Point, is_carried: bool) -> int:
    return displace(front, slot, plane, complex(*point), is_carried)


@subkernel
def default_radius(box: Vector, tile: float) -> float:
    return min(box.real, box.imag) / 2 if box else DEFAULT_RADIUS * tile


@kernel
def make_ready(front: Front, tile: float) -> None:
    """For agents that are about to join a crowd."""
    for row in range(len(front.inbox)):
        inbox = front.inbox[row]
        shown = front.shown[row]
        shown.placed = shown.ordered = 1
        inbox.put_at = shown.position
        inbox.onward = NOWHERE
        if inbox.group:  # It was in another crowd, perhaps on another entity.
            inbox.known = NOWHERE
        inbox.leader = NO_LEADER
        inbox.march = inbox.pushed = 0
        if inbox.has_default_radius:
            inbox.radius = default_radius(inbox.box, tile)
        if math.isnan(inbox.point.real):
            inbox.point = shown.position
        if shown.finished:  # Its order is only its goal now.
            had_range = inbox.relation <= Relation.ANY_OF and inbox.distance > 0
            inbox.point = shown.goal
            inbox.kind = _GO_TO
            inbox.relation = Relation.WITHIN if had_range else Relation.POINT


@kernel
def note_lost_leaders(inboxes: Table[Inbox]) -> None:
    for inbox in inboxes:
        if inbox.leader >= 0 and inbox.group and not inboxes[inbox.leader].group:
            inbox.leader = LOST_LEADER
