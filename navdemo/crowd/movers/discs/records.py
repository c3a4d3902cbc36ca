"""What the disc mover keeps of each agent."""

from typing import Annotated

from navdemo._archive import ANY, SIZE, Range
from navdemo._kernel import Ints, Record, Singles, subkernel
from navdemo.crowd.agents.fields import UNSAVED, Bound, Byte, Serial, ShortVector, Single, Version, one_of
from navdemo.crowd.following.records import RightOfWay, Trip
from navdemo.crowd.movers.walking.records import Room, Walking
from navdemo.grid.profile import MAX_SIZE

MOST_NEIGHBOURS = 8
NO_PRIORITY = -1e18
ON_LINK = len(Trip)  # As a `Presence.state`: nobody is there.

_NeighbourCount = Annotated[int, "u1", Range(0, MOST_NEIGHBOURS)]
_Gap = Annotated[float, "f4", ANY]


class Neighbours(Record):
    age: Single  # Seconds since it looked...
    lifetime: Single  # ...and for which what it saw holds.
    count: _NeighbourCount
    contacts: _NeighbourCount  # The first so many of them may touch it in that time.
    firm: Byte  # A bit for each that will not be moved by this agent.
    opposed: Byte  # A bit for each of another team.
    fresh: bool  # It looked in this step.
    slots: Annotated[Ints, f"{MOST_NEIGHBOURS}i4", Bound.SLOT]  # Nearest first...
    gaps: Annotated[Singles, f"{MOST_NEIGHBOURS}f4"]  # ...with the distance between rims.


class Boundary(Record):
    """Its two nearest walls."""

    centre: complex
    version: Version
    normal: ShortVector
    other_normal: ShortVector
    gap: _Gap  # Or inf.
    other_gap: _Gap
    room: Single  # No wall can be touched within this of `centre`.
    narrow: bool  # Walls on both sides leave no room to pass it.


class Alarm(Record):
    rings: Annotated[bool, "?", UNSAVED]  # Any neighbour may ring it, and none unrings it.


class Steering(Record):
    priority: float  # Right of way: its own, or a better one that it has inherited.
    own_priority: float
    target: Serial
    pivot: ShortVector  # The corner that it is rounding...
    swing: Single  # ...how wide...
    room: Single  # ...and how wide it could. Both are signed by the side.
    direction: ShortVector
    landing: ShortVector  # From the exit of a link that it is about to take.
    speed: Single
    bias: Annotated[float, "f4", Range(-16, 16)]
    priority_left: Single  # Seconds, like the next three.
    yield_time: Single
    cornered: Single
    circling: Single
    choices: Byte
    orbit: Annotated[int, "i1", Range(-1, 1)]  # The side by which it goes round a full range, or 0.
    walking: bool
    bears_off: bool
    settles: bool
    insists: bool
    evicted: bool  # As in `Motion`, like the next.
    hemmed_in: bool


class Chosen(Record):
    velocity: ShortVector
    swerves: bool  # That differs from walking on.


class Disc(Record):
    """Each step writes this before it reads it. Zeros touch nobody."""

    position: Annotated[complex, "c16", UNSAVED]
    start: Annotated[complex, "c16", UNSAVED]
    shift: Annotated[complex, "c16", UNSAVED]
    radius: Annotated[float, "f4", UNSAVED]
    inverse_mass: Annotated[float, "f4", UNSAVED]
    group: Annotated[int, "i4", UNSAVED]
    listed: Annotated[bool, "?", UNSAVED]


class Presence(Record):
    """What neighbours read of it during a step, in one cache line."""

    position: complex
    priority: float
    velocity: ShortVector
    direction: ShortVector
    radius: Annotated[float, "f4", Range(0, MAX_SIZE)]
    speed: Annotated[float, "f4", SIZE]
    mass: Annotated[float, "f4", SIZE]
    progress: Single
    state: Annotated[int, "u1", Range(0, ON_LINK)]  # Or a `Trip`.
    walking: bool
    right_of_way: Annotated[int, "u1", one_of(RightOfWay)]
    narrow: bool
    awake: bool
    movable: bool
    has_changed: bool
    calm: bool


class Signal(Record):
    """What they seldom read."""

    priority_left: Single
    swing: Single


class Avoider(Walking):
    neighbours: Neighbours
    boundary: Boundary
    alarm: Alarm
    steering: Steering
    chosen: Chosen
    disc: Disc
    presence: Presence
    signal: Signal


@subkernel
def room_of(boundary: Boundary) -> Room:
    return Room(boundary.centre, 1.0 * boundary.room, boundary.version)


@subkernel
def is_firm(neighbours: Neighbours, index: int) -> bool:
    """Whether a neighbour will neither make way for this agent nor be moved by it."""
    return bool(neighbours.firm >> index & 1)


@subkernel
def gives_way(presence: Presence) -> bool:
    return bool(presence.right_of_way == RightOfWay.GIVING_WAY)
