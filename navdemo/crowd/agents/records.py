"""What every agent has. A newcomer's records are all zeros, and each array has one writer.

Lengths are tiles on the ground, except where a record or a field says that they are in the world. Fields
marked as news are for one frame: planning visits their agent again in the next, which clears them.
"""

import enum
from typing import Annotated, TypeVar

from navdemo._archive import ANY, SIZE, SIZE_OR_INF, Range, below
from navdemo._kernel import Record, Rows, View
from navdemo.crowd.agents.fields import (
    UNSAVED,
    Bound,
    Byte,
    Count,
    PointOrNowhere,
    Serial,
    ShortVector,
    Size,
    SizeOrInf,
    one_of,
)
from navdemo.crowd.agents.profile_data import ProfileData
from navdemo.grid.profile import MAX_SIZE

# As a leader. Any other is a slot.
NO_LEADER = -1
FIXED_LEADER = -2  # It is at the order's `point`.
LOST_LEADER = -3

IMMOVABLE = 2.0**60  # As a mass. Two such can still share a collision.
UNLIMITED = 1e12  # As an acceleration or a turn rate. Infinity would make NaN of the formulae.


class Status(enum.IntEnum):
    """What an agent is doing, or why it stands still."""

    IDLE, WAITING, MOVING, BLOCKED, ARRIVED, STOPPED_SHORT, NO_PATH, PAUSED = range(8)


class Stance(enum.IntEnum):
    """What holds up one that has gravity."""

    GROUND, AIR, LADDER = range(3)


class Relation(enum.IntEnum):
    """Where an agent is to be: at a point, or within a radius of, at any of, away from or near it.

    One that goes `ALONG` a direction is never there.
    """

    NONE, POINT, WITHIN, ANY_OF, AWAY_FROM, NEAR, ALONG = range(7)


RelationField = Annotated[int, "u1", one_of(Relation)]
Priority = Annotated[int, "i4", Range(-(2**30), 2**30)]
Radius = Annotated[float, "f8", Range(0, MAX_SIZE)]
_Endings = Annotated[int, "u1", below(4)]  # A bit for arrival, and one for failure.
_SizeOrNone = Annotated[float, "f8", SIZE_OR_INF._replace(allows_nan=True)]  # NaN is None.
_Mask = Annotated[int, "i8", Range(-(2**31), 2**32 - 1)]


class Shown(Record):
    """What a game reads, in the world. Its own orders and moves show here at once."""

    position: complex
    velocity: complex
    heading: complex
    remaining: SizeOrInf
    status: Annotated[int, "u1", below(Status.PAUSED)]  # That of its order, which the next hides.
    paused: bool
    facing: Byte
    stance: Annotated[int, "u1", one_of(Stance)]
    finished: bool  # Its order has arrived for good.
    over: bool  # It has that, or failed.
    leg: Count  # How far its order has got.
    placed: Serial  # Of the game's moves.
    ordered: Serial  # Of its orders.
    goal: PointOrNowhere


class Inbox(Record):
    """What the game writes, in the world."""

    put_at: complex  # Where it last put the agent.
    speed: Size
    radius: Size
    box: Annotated[complex, "c16", SIZE]  # Its width and its height, or 0.
    mass: _SizeOrNone
    acceleration: _SizeOrNone
    turn_rate: _SizeOrNone
    team: Annotated[int, "i8", ANY]
    layers: _Mask
    avoids: _Mask
    gaze: complex  # The point that it was last told to face.
    faced: Serial
    jumped: Serial
    look: complex  # The point that it keeps facing, if it `looks`...
    look_entity: Annotated[int, "i8", UNSAVED]  # ...and whose that is, or 0.
    offset: complex  # As in `Order`, like the next two.
    pause: complex
    min_distance: Size
    point: PointOrNowhere  # Its order's.
    onward: PointOrNowhere  # Where its queued orders lead on to, in about a straight line.
    push: complex  # What is still to come...
    push_time: Size  # ...and over what time. With none, it is waiting to join.
    pushed: Serial  # The last of the game's moves that was a push.
    known: PointOrNowhere  # What its position component held.
    distance: Size
    entity: Annotated[int, "i8", UNSAVED]
    leader_entity: Annotated[int, "i8", UNSAVED]
    number: Serial  # Of the agents admitted. Entity ids decide nothing.
    priority: Priority
    group: Annotated[int, "i4", Bound.GROUP]  # Of its profile, or 0 in a vacant slot.
    leader: Annotated[int, "i4", Bound.LEADER]
    point_count: Count
    march: Count
    kind: Annotated[int, "u1", Bound.ORDER_KIND]
    relation: RelationField
    told: _Endings  # Those of its order that were reported before it was saved.
    closest: bool
    in_sight: bool
    claims: bool
    loop: bool
    surround: bool
    looks: bool
    displaced: bool  # The game has moved it since its order ended.
    has_default_radius: bool


class Result(Record):
    """What lies behind what the last frame showed."""

    ground: PointOrNowhere  # The point that its position was made from...
    heading: ShortVector  # ...and likewise.
    placed: Serial  # As in `Shown`, like the next. Until they catch up, what the game did stays shown.
    ordered: Serial
    target: Serial
    may_turn_at: float
    event: _Endings
    told: _Endings


class Settings(Record):
    """What the game had set as the frame began, in the world."""

    position: complex
    gaze: complex
    look: complex
    onward: PointOrNowhere
    speed: Size
    radius: Size
    placed: Serial
    faced: Serial
    jumped: Serial
    is_pushed: bool  # Since the last frame.
    look_rate: Annotated[float, "f4", SIZE]  # At which it turns to `look`, or 0 if it has none.


class Arguments(Record):
    """Its order as the frame began. The fields are those of the inbox."""

    point: PointOrNowhere
    offset: complex
    pause: complex
    distance: Size
    min_distance: Size
    ordered: Serial
    leader: Annotated[int, "i4", Bound.LEADER]
    point_count: Count
    march: Count
    leg: Count
    kind: Annotated[int, "u1", Bound.ORDER_KIND]
    relation: RelationField
    told: _Endings
    closest: bool
    in_sight: bool
    claims: bool
    loop: bool
    surround: bool
    finished: bool


class Traits(Record):
    speed: Size
    radius: Radius
    clearance: Radius  # The radius that walls see.
    mass: Annotated[float, "f4", SIZE]
    group: Annotated[int, "i4", Bound.GROUP]
    is_vehicle: bool  # Its acceleration or its turn rate is limited.
    is_paused: bool  # Or is being knocked back. Its speed is 0 meanwhile.
    is_placed: bool  # News, like the next four.
    is_resized: bool
    is_regrouped: bool
    has_new_traits: bool
    has_new_gaze: bool
    acceleration: Size
    turn_rate: Size
    team: Annotated[int, "i8", ANY]
    layers: Annotated[int, "u4", ANY]
    avoids: Annotated[int, "u4", ANY]
    number: Serial
    priority: Priority


class Body(Record):
    """The game places it, and the mover moves it."""

    position: complex
    placed_at: complex
    velocity: ShortVector
    heading: ShortVector
    step: ShortVector  # The last step's whole displacement.
    look: ShortVector  # The heading that it shows in place of that one, or 0.
    driven: ShortVector  # News, like the rest: the velocity at which the game moves it...
    teleported: bool  # ...and what else its last move came to.
    changed_cell: bool
    zones_passed: Annotated[int, "i4", UNSAVED]  # Those that the game's physics carried it through.


class Member(View):
    """What every package may read of an agent."""

    profile: ProfileData
    traits: Traits
    body: Body


_View_co = TypeVar("_View_co", bound=Member, covariant=True)


class Agents(Rows[_View_co]):
    """The whole crowd by slot, with the profile of those slots that a kernel is given."""

    profile: ProfileData
