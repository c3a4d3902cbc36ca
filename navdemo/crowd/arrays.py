"""The crowd's arrays, by slot. Each has one writer, and a new agent's records are all zeros.

Lengths are tiles on the ground, except in the inbox, the result and fields named `world`. Fields marked as
news are for one frame: planning visits their agent again in the next, which clears them.
"""

import enum
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from navdemo._kernel import Records
from navdemo.crowd.profile_data import ProfileData
from navdemo.paths import Outcome

MOST_NEIGHBOURS = MOST_WAYPOINTS = 8
MOST_CROSSINGS, LONGEST_TRAIL = 8, 24  # Links in one frame; cells that an agent on tiles remembers.
NO_LEADER, FIXED_LEADER, LOST_LEADER = -1, -2, -3  # Other leaders are slots. A fixed one is at `point`.
NEVER = 1 << 30  # As a count of nodes or an index.
NO_PRIORITY = -1e18
IMMOVABLE = 2.0**60  # As a mass. Two such can still share a collision.
UNLIMITED = 1e12  # As an acceleration or a turn rate. Infinity would make NaN of the formulae.
FOUND, PARTIAL, START_BLOCKED = Outcome.FOUND.value, Outcome.PARTIAL.value, Outcome.START_BLOCKED.value


class Query(enum.IntEnum):
    """Where a target asks to be: at its point, or within a radius of, at any of, away from or near it."""

    NONE, POINT, WITHIN, ANY_OF, AWAY_FROM, NEAR = range(6)


class Request(enum.IntEnum):
    NONE, WANTED, PENDING, VALID, PARTIAL, FAILED = range(6)


class Move(enum.IntEnum):
    RESTING, WALKING, ARRIVED, RETURNING, SHORT = range(5)  # From ARRIVED on, the target has ended.
    ON_LINK = 5  # Only in `presence`, where it means that nobody is there.


class Guidance(enum.IntEnum):
    """How a target is reached: by a search, not yet, or by straight lines that its order keeps giving."""

    SEARCH, WAIT, STRAIGHT = range(3)


def record(*lines: str) -> np.dtype[Any]:
    """A record type from lines of a numpy type and the fields that have it. c8 and c16 are vectors."""
    return np.dtype([(name, line.split()[0]) for line in lines for name in line.split()[1:]], align=True)


# What a game reads. `placed` and `ordered` count its teleports and orders; `leg` is how far an order has got.
# The order is `finished` if it has arrived for good, and `over` if it has that or failed.
_SHOWN = "c16 position", "f8 remaining", "c8 velocity heading", "u1 status facing", "? finished over"
SHOWN = *_SHOWN, "i4 leg", "c16 goal", "i8 placed ordered"
INBOX = record(
    *SHOWN,  # These stand in for the result until that has caught up.
    "f8 speed radius mass acceleration turn_rate",  # The last three are NaN for None.
    "i8 team layers avoids",
    "c16 gaze",  # The point that it was last told to face...
    "i8 faced",  # ...and how many times it has been told.
    "c16 offset",  # Of its place from the middle of its formation, on the ground.
    "c16 point push known",  # The order's point; pushes before it joined; what its position component held.
    "f8 distance",
    "i8 entity leader_entity number",  # `number` counts the agents admitted; entity ids decide nothing.
    "i4 priority group leader point_count march",
    "u1 kind query",
    "u1 told",  # The endings of its order that were reported before it was saved.
    "? closest in_sight claims",
    "? displaced",  # The game has moved it since its order ended.
)
PARAMS = record(
    "f8 speed radius clearance",  # `clearance` is the radius that walls see.
    "f4 mass",
    "? is_placed is_resized is_regrouped has_new_traits has_new_gaze",  # News.
    "f8 acceleration turn_rate",
    "i8 team",
    "u4 layers avoids",
)
BODY = record(
    "c16 position placed_at",
    "c8 velocity heading step",  # `step` is the last step's whole displacement...
    "? deflected",  # ...and whether that left the line that it was walking.
    "? teleported changed_cell",  # News: what the game's last move came to...
    "i4 zones_passed",  # ...and the zones that its physics carried the agent through.
)
VALIDITY = record(
    "i8 version",  # Of the map that it was last checked against, or -1 if its size has changed since.
    "i4 escape",  # The node by which to leave a wall.
    "i4 broken_at urgency",  # News: its path's last usable index; the nodes up to that, or to dearer ground.
    "? held",  # It stands until its way out of a wall is found, or its move table is built.
    "? void resmooth opened disturbed",  # News: path lost; corners lost; may do better; a wall may touch it.
    "? has_news",  # Of this stage or an earlier one.
)
TARGET = record(
    "i8 serial ordered",  # Targets so far, and the order that they are for.
    "c16 point world",
    "f8 radius",
    "f4 pace",  # The share of its speed at which to go.
    "i4 leg failures tries",  # What an order remembers from one target to the next.
    "c16 via",  # With straight guidance: the point to make for now...
    "f8 beyond",  # ...and the distance left from there.
    "c8 facing",  # The heading to take on arrival, or 0.
    "u1 guidance",
    "u1 query motion_left",  # A `moving` one is taken to be in motion for this many more frames.
    "? moving satisfied goes_on reports_arrival reports_failure",
)
STATION = record(  # How a member keeps its place on the march. Distances along the route are in tiles.
    "f8 lane abreast",  # How far it has come: by where its place would be, and by where it is itself.
    "f8 sighted",  # How far along the route it last looked.
    "f8 look_at",
    "f8 least_left gained_at",  # The nearest to its place that it has been, and when.
    "f8 absence",  # Seconds for which it finds its own way, the next time that guidance gets it nowhere.
    "i8 route",  # The one that those are on.
    "u1 restarts",  # Group orders in a row that were replaced before they had a route.
    "? in_file",  # It has left its lane, to get past a wall.
    "? squeezed",  # A wall parts its place from the middle.
)
REQUEST = record(
    "i8 target seen version",  # The target that the search is for; the latest one; the map when it asked.
    "c16 world origin",  # `origin` is where it stood then.
    "f8 due deadline asked_at prompted_at",  # When it may ask, and when it will need the answer.
    "i4 start node priority",
    "u1 state lane query restarts prompts",
    "? closest",
)
PATH = record(
    "i8 serial target version",  # Answers so far; the target and the map that the last was for.
    "c16 end goal world_goal",
    "f8 cost",
    "i4 first last broken_at",  # Indices of nodes. `last` is one more for the exact end, or 0 for no path.
    "u1 outcome power",  # Its block holds 2**power nodes.
    "? final",  # Its end is the end of its target.
    "? straight",  # No search made it. It is only an end, which guidance moves.
)
CORNERS = record(
    "i4 passed first smoothed last",  # Indices: where it joined, the first and latest corners, and the end.
    "f8 length smoothed_length",  # Both from the first corner.
    "c16 end",
    "i8 path",
    "? final on_segment laid dropped",  # The last two are news.
)
DETOUR = record(
    f"{2 * MOST_WAYPOINTS}f8 waypoints",  # x and y of each, the last first.
    "f8 look_at",  # When it may next look for one.
    "i4 count rejoin",  # After its waypoints it makes for the corner `rejoin`.
)
NEIGHBOURS = record(
    "f4 age lifetime",  # Seconds since it looked, and for which what it saw holds.
    "u1 count contacts",  # The first `contacts` of them may touch it in that time.
    "u1 firm opposed",  # A bit for each: it will not be moved by this agent; it is of another team.
    "? fresh jostled",  # It looked in this step; it is touching someone.
    f"{MOST_NEIGHBOURS}i4 slots",  # Nearest first...
    f"{MOST_NEIGHBOURS}f4 gaps",  # ...with the distance between rims.
)
BOUNDARY = record(
    "c16 centre",
    "i8 version",  # Of the map.
    "c8 normal other_normal",  # Of the two nearest walls...
    "f4 gap other_gap room",  # ...and the gaps, or inf. No wall can be touched within `room` of `centre`.
    "? narrow",  # Walls on both sides leave no room to pass it.
)
STEERING = record(
    "f8 priority own_priority",  # Right of way: its own, or a better one that it has inherited.
    "i8 target",
    "c8 pivot",  # The corner that it is rounding...
    "f4 swing room",  # ...how wide, and how wide it could. Both are signed by the side.
    "c8 direction landing",  # `landing` is from the exit of a link that it is about to take.
    "f4 speed bias priority_left yielding cornered circling",  # The last four are seconds.
    "u1 choices",
    "i1 orbit",  # The side by which it goes round a range whose near edge is full, or 0.
    "? walking bears_off settles insists",
    "? evicted hemmed_in",  # It has made way for one that had arrived too; and with no room to pass.
)
CHOSEN = record("c8 velocity", "? swerves")  # The new velocity, if it differs from walking on.
PREDICTED = record(
    "c16 position start",  # A link moves `start` too. A swerve is only in the velocity, for walls to check.
    "c8 velocity heading",  # Only a vehicle under way has a `heading` here.
    "i4 reached",  # The last index of its path that it got to, or 0.
    "? swerves jumped escaped on_segment squeezing",
)
TRANSIT = record(
    "c16 start",  # Where it entered its link.
    "f8 duration time_left",
    "i8 count",  # Of the links that it has left...
    f"{MOST_CROSSINGS}i4 crossed",  # ...and the ids of the latest, in a ring.
    "i4 link wants",  # The ids of the one that it is on and the one that it waits for, or 0.
)
TILE = record(
    "c16 position start run",  # Its step is `run` from `start`.
    "f8 progress reach",  # The share of that which it has walked, or 1 if it stands; what it will have.
    "f8 time walked",  # Left in this frame; in this frame.
    "f8 since",  # Right of way: the earlier wins.
    "f8 pushed_at look_at",
    "i8 path target turn version",  # Those that its way and right of way are for; its last round and map.
    "c8 heading",
    "i4 node origin",  # The one that it holds, or 0 off the board; the one that it steps from.
    "i4 home via last followed trail_length",  # Its way. `followed` is the node from which that leads on.
    f"{LONGEST_TRAIL}i4 trail",
    "i4 ranked next choice",  # The node that its steps were ranked at; the best; the one that it is trying.
    "u2 allowed onward tried",  # A bit for each step.
    "? is_ready takes_link swaps in_passage waits gives_way by_link",
    "? is_settling settles is_lost has_jumped",
)
# Zeros touch nobody.
DISC = record("c16 position start shift", "f4 radius inverse_mass", "i4 group", "? listed")
MOVE = record(
    "c16 steer_target",  # Where node `via` is. That is the corner `aim`, unless it has lost sight of that.
    "f8 via_to_aim to_aim along",  # `along` is the length from the first corner to `aim`.
    "f8 speed",  # At its target's pace.
    "i4 passed via aim escape stepped_in planned_in",  # The last two are frames.
    "f4 progress headway",  # Its share of top speed: the way that it steers, and towards its steer target.
    "f4 stuck_time least_remaining gain",  # `gain` is the headway made since `stuck_time` began.
    "f4 look_in calm",
    "c8 gaze",  # The heading to keep while it stands, or 0.
    "f4 path_cost",  # Of the ground on the step to `via`. Reading it from the path would miss the cache.
    "u1 state detour_left",  # While a detour has waypoints left, the next is the steer target.
    "? routed walking awake halted held lost disturbed must_sense",
    "? is_vehicle looks_far",  # Its acceleration or turn rate is limited; it seeks sight beyond a search's.
    "? has_range is_guided",  # As its target says, which a step would otherwise have to fetch.
    "? on_segment squeezing",  # It is on a line known to be clear; that line passes between two corners.
)
COURSE = record(
    "c16 velocity",  # At which it can go on, meeting no wall or corner...
    "f8 time_left",  # ...for this long.
    "f4 held",  # The seconds that it has, of which `move` knows nothing yet.
)
GOAL = record(
    "i8 target",  # The one that `move.state` is about...
    "f8 since",  # ...and when it took that up.
    "c16 point rest",  # What it stopped for, and where.
    "u1 evictions",
    "? backs_off",  # Before it goes back it strolls away, so that two in a passage may change their order.
    "? keeps_place settled",  # It goes back after making way; it is as near to a moving target as it can get.
)
PRESENCE = record(  # What neighbours read of it during a step, in one cache line.
    "c16 position",
    "f8 priority",
    "c8 velocity direction",
    "f4 radius speed mass progress",
    "u1 state",
    "? walking yielding narrow awake movable must_sense calm",
)
RESULT = record("c16 ground", *SHOWN, "i8 target", "f8 may_turn_at", "u1 event told")


class Agents(NamedTuple):
    """Each array, with the stage that writes it."""

    inbox: Annotated[Records, INBOX]  # the game
    given: Annotated[Records, INBOX]  # latch: the inbox as the frame began
    params: Annotated[Records, PARAMS]  # latch
    body: Annotated[Records, BODY]  # locate
    validity: Annotated[Records, VALIDITY]  # validate
    target: Annotated[Records, TARGET]  # orders
    station: Annotated[Records, STATION]  # orders
    request: Annotated[Records, REQUEST]  # plan
    path: Annotated[Records, PATH]  # deliver
    corners: Annotated[Records, CORNERS]  # smooth
    detour: Annotated[Records, DETOUR]  # detour
    neighbours: Annotated[Records, NEIGHBOURS]  # sense
    boundary: Annotated[Records, BOUNDARY]  # sense
    alarm: Annotated[Records, record("? rings")]  # sense: any neighbour may ring it, and none unrings it
    steering: Annotated[Records, STEERING]  # steer
    chosen: Annotated[Records, CHOSEN]  # avoid
    predicted: Annotated[Records, PREDICTED]  # integrate
    permit: Annotated[Records, record("i4 link since")]  # reserve: for this frame, and when it first asked
    transit: Annotated[Records, TRANSIT]  # transit
    tile: Annotated[Records, TILE]  # tiles
    disc: Annotated[Records, DISC]  # collide
    move: Annotated[Records, MOVE]  # advance
    goal: Annotated[Records, GOAL]  # advance
    presence: Annotated[Records, PRESENCE]  # advance
    intent: Annotated[Records, record("f4 priority_left swing")]  # advance: what they seldom read
    course: Annotated[Records, COURSE]  # advance
    planning: Annotated[Records, record("? needed")]  # advance: whether the next frame's must visit it
    result: Annotated[Records, RESULT]  # report
    reported: Annotated[Records, record("i4 zones link", "i8 crossings")]  # report: as the game was last told
    profile: ProfileData  # Of the slots that a kernel is given.


Agent: TypeAlias = Any  # `records_at(agents, slot)`: one agent's records, as in `agent.body.position`.
