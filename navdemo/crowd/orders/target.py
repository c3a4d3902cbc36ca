"""What all order kinds share: an order's arguments, and how to emit a target and hear how it ended."""

import dataclasses
import enum
import struct
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, kernel, subkernel
from navdemo.crowd.arrays import Agent, Agents, Guidance, Move, Query
from navdemo.crowd.profile_data import to_ground
from navdemo.crowd.vectors import Vector
from navdemo.grid import Profile
from navdemo.search.intrinsics import records_at


@dataclasses.dataclass(frozen=True, eq=False)
class Formation:
    """What the members of one group were told. Each group is one of its own, so no two are equal."""

    point: Vector  # In the world.
    facing: Vector  # On the ground.
    profile: Profile  # Of their one route.
    together: bool
    call: bytes  # A digest of the arguments, by which a repeat is known.


class Order(NamedTuple):
    """An order as the game gave it, in world units. Equal orders are repeats."""

    kind: str  # The name of its module.
    query: Query
    point: Vector | None = None  # None is where the agent stands.
    distance: float = 0.0
    closest: bool = False
    points: bytes = b""  # Pairs of float64, which compare quickly.
    leader: int | None = None  # An entity.
    in_sight: bool = False
    claims: bool = False
    formation: Formation | None = None
    offset: Vector = 0j  # Of its place in that, on the ground.


def order_of_points(
    kind: str, query: Query, points: bytes, within: float = 0.0, claims: bool = False
) -> Order:
    if not points:
        raise ValueError("points must hold at least one point")
    return Order(
        kind, query, complex(*struct.unpack_from("2d", points)), within, points=points, claims=claims
    )


class Ending(enum.IntEnum):
    NONE, ARRIVAL, FAILURE = range(3)


@subkernel
def ending_of(agent: Agent) -> Ending:
    """How its target has gone. One with no query fails at once, if it reports failure at all."""
    target, path = agent.target, agent.path
    if target.query == Query.NONE:
        return Ending.FAILURE if target.reports_failure else Ending.NONE
    if agent.goal.target == target.serial and agent.move.state >= Move.ARRIVED:
        return Ending.FAILURE if agent.move.state == Move.SHORT else Ending.ARRIVAL
    return Ending.FAILURE if path.target == target.serial and not path.last else Ending.NONE


@subkernel
def is_new(agent: Agent) -> bool:
    """Whether the order has yet to emit its first target."""
    return bool(agent.target.ordered != agent.given.ordered)


@subkernel
def emit(agent: Agent, world: Vector, reports: bool) -> None:
    """Begin a new target, by default the order's last. It `reports` its arrival and failure, once each.

    A target that is `NOWHERE` is at the one of its order's points that `target.leg` counts.
    """
    target, given = agent.target, agent.given
    if is_new(agent):
        target.ordered, target.leg, target.tries = given.ordered, given.leg, 0
        target.failures = given.point_count if given.told & Ending.FAILURE.value else 0
    target.serial, target.query = target.serial + 1, given.query
    target.radius = given.distance / agent.profile.tile
    target.world, target.point, target.satisfied = world, to_ground(agent.profile, world), given.finished
    target.reports_arrival = target.reports_failure = reports and not given.finished
    target.moving, target.goes_on, target.pace, target.motion_left = False, False, 1.0, 0
    target.guidance, target.facing = Guidance.SEARCH, 0j


@kernel
def emit_once(agents: Agents, slots: Ints) -> None:
    """The `update` of a kind whose one target is its own query and point."""
    for slot in slots:
        agent = records_at(agents, slot)
        if is_new(agent):
            emit(agent, agent.given.point, agent.given.query != Query.NONE)


def look_up_points(agents: Agents, slots: Ints, points: dict[int, bytes]) -> None:
    """Place the targets that are `NOWHERE`. An order may have thousands of points, so no array holds them."""
    slots = slots[np.isnan(agents.target["world"][slots]) & (agents.given["point_count"][slots] > 0)]
    legs = agents.target["leg"][slots] % agents.given["point_count"][slots]
    places = zip(slots.tolist(), (16 * legs).tolist(), strict=True)
    _place(agents, slots, np.frombuffer(bytearray().join(points[slot][at : at + 16] for slot, at in places)))


@kernel
def _place(agents: Agents, slots: Ints, points: Floats) -> None:
    for i in range(len(slots)):
        target, world = agents.target[slots[i]], complex(points[2 * i], points[2 * i + 1])
        target.world, target.point = world, to_ground(agents.profile, world)
