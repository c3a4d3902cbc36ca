"""What following and a mover say to each other.

A mover sees a `Walker`, and so knows where an agent means to go but not why. It answers with a `Motion`.
"""

import enum
from typing import Annotated, NamedTuple

from navdemo._archive import INT32, SIZE_OR_INF, Range
from navdemo._kernel import Ints, Record
from navdemo.crowd.agents.fields import (
    UNSAVED,
    Byte,
    Count,
    Index,
    Node,
    PointOrNowhere,
    Serial,
    ShortVector,
    Single,
    Size,
    one_of,
)
from navdemo.crowd.agents.records import Member, Settings, Stance
from navdemo.crowd.orders.records import Target
from navdemo.crowd.planning.records import MOST_WAYPOINTS, Answer, Checked, Detour, Validity

MOST_CROSSINGS = 8  # Links in one frame.


class Trip(enum.IntEnum):
    """How far an agent is with its target. From `ARRIVED` on, that has ended."""

    RESTING, WALKING, ARRIVED, RETURNING, SHORT = range(5)


class Footing(enum.IntEnum):
    """One that is `HELD` stands until its way out of a wall is known, or its move table is built."""

    CLEAR, HELD, ESCAPING = range(3)


class Conduct(enum.IntEnum):
    """Only one that is `FREE` dodges or makes way. The others slide along what they meet, or wait for it."""

    FREE, STEERED, ON_RAILS, PACING = range(4)


class LinkState(enum.IntEnum):
    """One that is `QUEUED` waits for a place on a link that has a capacity."""

    OFF_LINK, QUEUED, ON_LINK = range(3)


class RightOfWay(enum.IntEnum):
    """One that is `INSISTING` has had no room to give way for so long that it is the other's turn."""

    KEEPING_WAY, GIVING_WAY, INSISTING = range(3)


class Corridor(Record):
    """Its path, with the string pulled."""

    passed: Index  # Where it joined.
    first: Index  # The first corner.
    smoothed: Index  # The latest that has been found.
    last: Index  # The end.
    length: float  # From the first corner, like the next.
    smoothed_length: float
    end: complex
    path: Serial
    last_node: Index  # The end of a whole path repeats its last node, and this is the first of the two.
    final: bool
    on_segment: bool
    laid: bool  # News.
    dropped: bool  # News.


class Intent(Record):
    """Where an agent makes for now and how fast, with how it has been getting on."""

    steer_target: complex  # Where `waypoint` is, or the next point of its detour.
    waypoint_to_corner: float
    to_corner: float
    along: float  # From its first corner to `corner`.
    speed: Size  # At its target's pace.
    passed: Index
    waypoint: Index  # This is `corner`, unless it has lost sight of that.
    corner: Index
    escape: Node  # By which it is `ESCAPING`.
    stepped_in: Count  # A frame, like the next.
    planned_in: Count
    progress: Single  # Its share of top speed, the way that it steers.
    headway: Single  # Likewise, towards its steer target.
    stuck_time: Single
    least_remaining: Single
    gain: Single  # The headway made since `stuck_time` began.
    setback: Single  # The ground that it has lost, and not yet made up...
    futile_time: Single  # ...and for how long it has gained none.
    measured_at: ShortVector  # Where it was when those were last brought up to date.
    look_in: Single  # Seconds until it checks what it can see.
    calm: Single  # Seconds for which it has stood undisturbed.
    gaze: ShortVector  # The heading to keep while it stands, or 0.
    path_cost: Annotated[float, "f4", SIZE_OR_INF]  # Of the ground on the step to `waypoint`.
    state: Annotated[int, "u1", one_of(Trip)]
    footing: Annotated[int, "u1", one_of(Footing)]
    conduct: Annotated[int, "u1", one_of(Conduct)]
    detour_left: Annotated[int, "u1", Range(0, MOST_WAYPOINTS)]
    routed: bool  # It has a corridor.
    walking: bool  # It means to walk that.
    awake: bool
    halted: bool  # It stopped in its last step.
    lost: bool  # It sees none of its corridor.
    disturbed: bool  # A wall may touch it.
    has_changed: bool  # Since its last step, so the mover must decide afresh.
    has_range: bool
    is_guided: bool
    on_segment: bool  # It is on a line known to be clear...
    squeezing: bool  # ...which passes between two corners.


class Destination(Record):
    """What the end of its corridor means to an agent."""

    target: Serial
    since: float  # When it took that up. The oldest has right of way.
    centre: PointOrNowhere  # Of its range, or the point that it is after.
    radius: Size
    quarry: PointOrNowhere  # It shoves nobody who stands here, whom it would only drive before it.
    point: PointOrNowhere  # What it stopped for...
    rest: complex  # ...and where.
    vacancy: ShortVector  # A free place to which it is moving up or backing off, or 0.
    run_on: ShortVector  # From its end to the next order's point, if a vehicle can roll on to that. Or 0.
    party: Count
    evictions: Byte
    exists: bool
    is_answered: bool  # Its path is for this target.
    has_no_path: bool
    needs_sight: bool
    moving: bool  # Its centre can move...
    is_in_motion: bool  # ...and does.
    is_tracking: bool  # Its target is new, but its errand is not.
    satisfied: bool
    backs_off: bool  # It goes back by way of `vacancy`, so that two in a passage may change their order.
    keeps_place: bool  # It goes back after making way.
    settled: bool  # It is as near to a moving target as it can get.


class Crossing(Record):
    start: complex  # Where it entered its link.
    duration: Size
    time_left: float
    count: Annotated[int, "i8", UNSAVED]  # Of the links that it has left...
    crossed: Annotated[Ints, f"{MOST_CROSSINGS}i4", UNSAVED]  # ...and the ids of the latest, in a ring.
    link: Count  # The id of the one that it is on or waits for.
    state: Annotated[int, "u1", one_of(LinkState)]


class Permit(Record):
    link: Count  # The id of the one that it may enter in this frame.
    since: Annotated[int, "i4", INT32]  # The frame in which it first asked. Before a restore, it is negative.


class Announced(Record):
    """What the game was last told of its zones and links. No step may get two changes ahead of that."""

    zones: Annotated[int, "i4", UNSAVED]
    link: Annotated[int, "i4", UNSAVED]
    crossings: Annotated[int, "i8", UNSAVED]


class Visit(Record):
    is_due: bool  # The next frame's planning must look at it...
    is_timed: bool  # ...or the first after its target's `leaves_at`.


class Surroundings(Record):
    """How it stands among others, as its mover last saw. Zeros say that nobody matters to it."""

    left_at: complex  # Where its mover left it...
    node: Node  # ...and the one that it holds for it there, and brings it back to.
    contacts: Byte  # How many may touch it soon...
    walkers: Byte  # ...and how many of those walk.
    right_of_way: Annotated[int, "u1", one_of(RightOfWay)]
    stance: Annotated[int, "u1", one_of(Stance)]
    jostled: bool  # It touches someone.
    is_by_wall: bool


class Motion(NamedTuple):
    """What a step came to. The mover has put the position and the velocity in the body."""

    reached: int  # The last index of its corridor that it got to, or 0.
    time_left: float  # Of the step, if that was the end.
    on_segment: bool
    may_stop: bool  # If it is in range, here is as good as its corridor's end.
    has_settled: bool  # Others keep it from getting any nearer.
    has_escaped: bool
    rejoins: int  # If it goes by its `Surroundings.node`, the index that it makes for next...
    steps_away: int  # ...and how many steps off its corridor lie before that.
    is_lost: bool
    made_good: float  # The share of its speed that it made, the way that it steered...
    headway: float  # ...and towards its steer target.
    vacancy: complex  # A free place, better than where it has settled, or a lay-by if it has its own.
    squeezing: bool
    is_manoeuvring: bool  # It is slow by its own limits, so it is not held up.
    is_evicted: bool  # If it is off its place, that is for others who have arrived too.


class Routed(Member):
    """An agent and its way. Only a crowd whose mover takes detours has their array."""

    intent: Intent
    corridor: Corridor
    detour: Detour


class Walker(Routed):
    """An agent as a mover sees it."""

    destination: Destination
    checked: Checked
    crossing: Crossing
    permit: Permit
    announced: Announced
    surroundings: Surroundings


class Follower(Walker):
    """An agent as following sees it."""

    settings: Settings
    target: Target
    path: Answer
    validity: Validity
    visit: Visit
