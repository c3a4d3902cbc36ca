"""What all order kinds share: an order's arguments, and how to emit a target."""

import dataclasses
import struct
from typing import NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Floats, Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, norm
from navdemo.crowd.agents.profile_data import to_ground
from navdemo.crowd.agents.records import Agents, Arguments, Relation, Result, Shown
from navdemo.crowd.following.advance import Ending
from navdemo.crowd.following.records import Follower
from navdemo.crowd.following.tuning import ON_POINT
from navdemo.crowd.orders.records import Guidance
from navdemo.grid import Profile

POINT_BYTES = 16  # Of a packed point.


@dataclasses.dataclass(frozen=True, eq=False)
class Formation:
    """What the members of one group were told. Each group is one of its own, so no two are equal."""

    point: Vector  # In the world.
    facing: Vector  # On the ground.
    profile: Profile  # Of their one route.
    together: bool
    wheels: bool  # Its shape turns with its route.
    call: bytes  # A digest of the arguments, by which a repeat is known.


class Order(NamedTuple):
    """An order as the game gave it, in world units. Equal orders are repeats."""

    kind: str  # The name of its module.
    relation: Relation
    point: Point | None = None  # None is where the agent stands.
    distance: float = 0.0
    closest: bool = False
    points: bytes = b""  # Pairs of float64, which compare quickly.
    leader: int | None = None  # An entity.
    in_sight: bool = False
    claims: bool = False
    loop: bool = False
    surround: bool = False
    min_distance: float = 0.0
    pause: tuple[float, float] = 0.0, 0.0  # The least and the most seconds.
    formation: Formation | None = None
    offset: Point = 0.0, 0.0  # Of its place in that, on the ground. Or the way to steer, in the world.


class Moment(NamedTuple):
    clock: float
    dt: float
    seed: int


def order_of_points(
    kind: str, relation: Relation, points: bytes, within: float = 0.0, claims: bool = False
) -> Order:
    if not points:
        raise ValueError("points must hold at least one point")
    return Order(kind, relation, struct.unpack_from("2d", points), within, points=points, claims=claims)


def relation_for(widest: Relation, distance: float) -> Relation:
    """To be within no distance of a point is to be at it."""
    return Relation.POINT if widest == Relation.WITHIN and not distance else widest


class Ordered(Follower):
    """An agent as its order sees it. What is shown is for finding a leader."""

    order: Arguments
    result: Result
    shown: Shown


@subkernel
def is_new(agent: Ordered) -> bool:
    """Whether the order has yet to emit its first target."""
    return bool(agent.target.ordered != agent.order.ordered)


@subkernel
def is_told(agent: Ordered) -> bool:
    """Whether the end of its target has been reported, or passed over in silence."""
    return agent.result.target == agent.target.serial and agent.result.told != 0


@subkernel
def emit(agent: Ordered, world: Vector, reports: bool) -> None:
    """Begin a new target, by default the order's last. It `reports` its arrival and failure, once each.

    A target that is `NOWHERE` is at the one of its order's points that `target.leg` counts.
    """
    target = agent.target
    order = agent.order
    if is_new(agent):
        target.ordered = order.ordered
        target.leg = order.leg
        target.tries = 0
        target.lateness = 0.0
        target.failures = order.point_count if order.told & Ending.FAILURE.value else 0
    target.serial += 1
    target.relation = order.relation
    target.radius = order.distance / agent.profile.tile
    target.point = to_ground(agent.profile, world)
    target.world = world
    target.onward = NOWHERE
    target.origin = agent.body.position
    target.satisfied = order.finished
    target.reports_arrival = target.reports_failure = reports and not order.finished
    target.closest = order.closest
    target.needs_sight = order.in_sight
    target.party = order.march
    target.moving = False
    target.goes_on = False
    target.pace = 1.0
    target.motion_left = 0
    target.guidance = Guidance.SEARCH
    target.beyond = 0.0
    target.facing = 0j
    target.rests = target.takes_place = target.is_tracking = False


@subkernel
def keep_one_target(agent: Ordered) -> None:
    """For a kind whose one target is at its own point."""
    if is_new(agent):
        emit(agent, agent.order.point, agent.order.relation != Relation.NONE)
    elif agent.traits.is_placed and agent.profile.moves_bodies:
        agent.target.satisfied = False  # One that joined with its order done must now see to that itself.


@kernel
def emit_once(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    """The `update` of such a kind."""
    for slot in slots:
        keep_one_target(agents[slot])


def look_up_points(agents: Agents[Ordered], slots: Ints, points: dict[int, bytes]) -> None:
    """Place the targets that are `NOWHERE`. An order may have thousands of points, so no array holds them."""
    slots = slots[np.isnan(agents.target["world"][slots]) & (agents.order["point_count"][slots] > 0)]
    legs = agents.target["leg"][slots].tolist()
    found = bytearray()
    for slot, leg in zip(slots.tolist(), legs, strict=True):
        for each in leg, leg + 1:
            at = POINT_BYTES * each % len(points[slot])
            found += points[slot][at : at + POINT_BYTES]
    _place(agents, slots, np.frombuffer(found))


@kernel
def _place(agents: Agents[Ordered], slots: Ints, points: Floats) -> None:
    """`points` has each one's own, and then its next."""
    for i in range(len(slots)):
        target = agents[slots[i]].target
        target.world = complex(points[4 * i], points[4 * i + 1])
        target.point = target.guide_point = to_ground(agents.profile, target.world)
        target.reports_arrival &= target.reports_failure or norm(target.point - target.origin) > ON_POINT
        target.onward = to_ground(agents.profile, complex(points[4 * i + 2], points[4 * i + 3]))
