"""What orders hand to planning."""

import enum
from typing import Annotated

from navdemo._archive import SIZE, Range
from navdemo._kernel import Record
from navdemo.crowd.agents.fields import Byte, Count, PointOrNowhere, Serial, ShortVector, Size, one_of
from navdemo.crowd.agents.records import RelationField


class Guidance(enum.IntEnum):
    """How a target is reached: by a search, not yet, or by straight lines that its order keeps giving.

    The last three are straight too, with that `Conduct`.
    """

    SEARCH, WAIT, STRAIGHT, STEERED, ON_RAILS, PACING = range(6)


class Target(Record):
    serial: Serial
    ordered: Serial  # The order that it is for.
    point: PointOrNowhere
    world: PointOrNowhere
    onward: PointOrNowhere  # Where the next will be, if its order knows.
    origin: complex  # Where the agent stood when it began.
    radius: Size
    sure_at: float  # When its leader last showed which floor it is on, or its order last gave a point.
    leader_at: complex  # Or that point, or the middle of what it paces.
    head_at: complex  # Where the first of its chain is: its leader, unless that follows another.
    leader_velocity: ShortVector
    side: ShortVector  # The way from its leader to its place in a ring, or 0.
    least: Size  # From this distance to the next, it is with its leader.
    reach: Size
    contact: Size  # At which it touches that, perhaps before it is in range.
    leaves_at: float  # If it `rests`. While that `is_frozen`, it is the seconds left.
    time_left: Annotated[float, "f4", SIZE]  # Of the frame in which it arrived.
    lateness: Annotated[float, "f4", Range(0, 1)]  # With which it left its last stop.
    pace: Annotated[float, "f4", Range(0, 1)]  # The share of its speed at which to go.
    party: Count  # Those who share one, other than 0, walk as a body.
    leg: Count  # What an order remembers from one target to the next, like the next two.
    failures: Count
    tries: Annotated[int, "i4", Range(-1, 2**30)]
    guide_point: complex  # With straight guidance: the point to make for now...
    beyond: float  # ...and the distance left from there.
    facing: ShortVector  # The heading to take on arrival, or 0.
    guidance: Annotated[int, "u1", one_of(Guidance)]
    relation: RelationField
    motion_left: Byte  # A `moving` one is taken to be in motion for this many more frames.
    moving: bool
    is_tracking: bool  # Its order has just been given again, for a point that has moved a little.
    takes_place: bool  # Its point is a place by its leader, and not the leader.
    rests: bool
    is_frozen: bool
    satisfied: bool  # Its order says that it is there already.
    closest: bool
    needs_sight: bool
    goes_on: bool  # Another target follows it.
    reports_arrival: bool
    reports_failure: bool
