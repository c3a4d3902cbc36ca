"""What the disc mover keeps of each agent. Lanes read the first four, each of a cache line at most."""

from typing import Annotated

from navdemo._archive import ANY, SIZE, Range
from navdemo._kernel import Ints, Record, subkernel
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.fields import (
    UNSAVED,
    Bound,
    Byte,
    Count,
    PointOrNowhere,
    Serial,
    ShortVector,
    Single,
    Version,
)
from navdemo.crowd.movers.walking.records import Walking
from navdemo.grid.profile import MAX_SIZE

MOST_NEIGHBOURS = 8
NO_PRIORITY = -1e18
FAR = 1e6  # Tiles.
ROUNDING = 1e-5  # Tiles by which a step in 32 bits may be wrong.

_NeighbourCount = Annotated[int, "u1", Range(0, MOST_NEIGHBOURS)]
_Size = Annotated[float, "f4", SIZE]


class Presence(Record):
    """What neighbours read of it during a step."""

    position: complex
    velocity: ShortVector
    direction: ShortVector
    radius: Annotated[float, "f4", Range(0, MAX_SIZE)]
    speed: _Size
    mass: _Size  # Less at rest, and `IMMOVABLE` if for now nothing can move it.
    party: Count  # The group that it marches with, or 0.
    look_in: Single  # Seconds for which its neighbours hold.
    walking: bool
    gives_way: bool
    narrow: bool
    awake: bool
    movable: bool  # Its step may be changed.
    calm: bool
    is_absent: bool  # On a link, or gone.
    has_stopped: bool  # For a goal.
    is_guided: bool
    is_vehicle: bool
    has_jumped: bool  # Since it last looked, so its neighbours do not know that it is there.
    is_driven: bool  # The game moves or steers it, in its `direction`.


class Neighbours(Record):
    slots: Annotated[Ints, f"{MOST_NEIGHBOURS}i4", Bound.SLOT]  # Nearest first, and then its own.
    sideways: ShortVector  # The velocity by which it dodges them, or leaves a pile.
    longest_step: _Size  # That cannot reach anyone whom it has missed.
    count: _NeighbourCount
    contacts: _NeighbourCount  # The first so many may touch it before it looks again.
    firm: Byte  # A bit for each that will not be moved by this agent.
    enemies: Byte  # A bit for each of another team.
    opposed: Byte  # Those, and one between a chaser and its quarry.
    is_piled: bool  # It was put on top of several, and must be free to spread.


class Glide(Record):
    """What steering asks of the next steps, and what came of the last."""

    target: complex  # It heads for this...
    pace: _Size  # ...at this speed...
    beyond: Single  # ...and has so much further to go from there.
    planned: ShortVector  # Its velocity, unless it `is_free`.
    step: Annotated[complex, "c8", UNSAVED]  # If it `is_deflected`.
    top_speed: _Size
    stuck_time: Single
    patience: Annotated[float, "f4", Range(0, 1)]  # How much more it gives to one in front of it.
    is_gliding: bool  # If not, and it walks, it keeps to its line exactly.
    is_free: bool  # Easing and cushions choose its step.
    is_guarded: bool
    must_stop: bool
    is_chasing: bool
    dodges: bool
    crawls: bool
    is_pressed: bool  # Someone hindered its last step...
    is_held_up: bool  # ...so much that it got little further.
    may_slip: Annotated[bool, "?", UNSAVED]  # A wall may turn that step a little.
    is_deflected: Annotated[bool, "?", UNSAVED]
    is_attended: Annotated[bool, "?", UNSAVED]  # It takes a whole step.


class Boundary(Record):
    """Its two nearest walls, as they were from `centre`."""

    centre: complex
    version: Version
    normal: ShortVector
    other_normal: ShortVector
    gap: Single  # Or `FAR`, like the next.
    other_gap: Single
    room: Single  # Within this of `centre` it can touch no wall but those.
    narrow: bool  # Walls on both sides leave no room to pass it...
    is_tight: bool  # ...or none to spare.
    is_whole: bool  # Keeping behind those two is enough, and it need not slide.


class Alarm(Record):
    rings: Annotated[bool, "?", UNSAVED]  # Any neighbour may ring it, and none unrings it.


class Steering(Record):
    priority: float  # Right of way: its own, or a better one that it has inherited.
    own_priority: float
    quarry: PointOrNowhere  # Of the one that it gives way to.
    target: Serial
    pivot: ShortVector  # The corner that it is rounding...
    swing: Single  # ...how wide...
    room: Single  # ...and how wide it could. Both are signed by the side.
    direction: ShortVector
    bearing: ShortVector  # The turn from its steer target to that, less 1, so that 0 is none.
    landing: Annotated[complex, "c8", UNSAVED]  # As in `Avoidance`.
    lets_other_land: bool  # In this step, at the exit of the link that it is about to take.
    bias: Annotated[float, "f4", Range(-16, 16)]
    age: Single  # Seconds since it steered, apart from those that it has coasted.
    survey_in: Single  # Seconds, like the next four.
    priority_left: Single
    yield_time: Single
    cornered: Single
    circling: Single
    barred: Single  # 1 against a body that will not move, a little less for each who waits between, or 0.
    orbit: Annotated[int, "i1", Range(-1, 1)]  # The side by which it goes round a full range, or 0.
    walking: bool
    settles: bool
    insists: bool
    was_passed: bool  # By one on an errand, since it came to rest.
    hemmed_in: bool  # It has been shoved along a passage since then.


class Standing(Record):
    """What it has found and tried, while others keep it from its goal."""

    target: Serial  # The one that this is for.
    vacancy: ShortVector  # As in `Motion`.
    nearest: _Size  # The cells from its goal at which it has stood, at best...
    tries: Byte  # ...and how often it has moved up since.
    settles: bool  # No free place is nearer than where it is held up.


class Signal(Record):
    """What neighbours read of its steering."""

    priority: Annotated[float, "f8", ANY]
    priority_left: Single
    swing: Single
    barred: Single
    quarry: PointOrNowhere  # Its own, or that of the one that it gives way to.


class Avoider(Walking):
    presence: Presence
    neighbours: Neighbours
    glide: Glide
    boundary: Boundary
    alarm: Alarm
    steering: Steering
    signal: Signal
    standing: Standing


@subkernel
def gap_between(one: Presence, other: Presence) -> float:
    return norm(one.position - other.position) - one.radius - other.radius


@subkernel
def is_firm(neighbours: Neighbours, index: int) -> bool:
    """Whether a neighbour will neither make way for this agent nor be moved by it."""
    return neighbours.firm & (1 << index) != 0


@subkernel
def is_enemy(neighbours: Neighbours, index: int) -> bool:
    return neighbours.enemies & (1 << index) != 0


@subkernel
def is_opposed(neighbours: Neighbours, index: int) -> bool:
    return neighbours.opposed & (1 << index) != 0


@subkernel
def marches_with(agent: Avoider, other: Presence) -> bool:
    """Among the moving ranks of its own group, one that tried to go round would only dither."""
    return agent.presence.is_guided & other.walking & (other.party == agent.presence.party)
