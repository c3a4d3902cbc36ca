"""What planning keeps of each agent, and hands to following."""

import enum
from typing import Annotated

from navdemo._archive import ANY, Range, below
from navdemo._kernel import Floats, Record
from navdemo.crowd.agents.fields import Byte, Index, Node, PointOrNowhere, Serial, SizeOrInf, Version, one_of
from navdemo.crowd.agents.records import Priority, RelationField
from navdemo.navigation.queries import OUTCOMES, Purpose
from navdemo.paths import Outcome

INTACT = 1 << 30  # As the index at which a path is broken, or the count of nodes up to that.
MOST_WAYPOINTS = 8
FOUND = Outcome.FOUND.value
PARTIAL = Outcome.PARTIAL.value
UNREACHABLE = Outcome.UNREACHABLE.value
GOAL_BLOCKED = Outcome.GOAL_BLOCKED.value
START_BLOCKED = Outcome.START_BLOCKED.value


class RequestState(enum.IntEnum):
    NONE, WANTED, PENDING, VALID, PARTIAL, FAILED = range(6)


class Checked(Record):
    version: Version  # Of the map that it was last checked against, or -1 if its size has changed since.


class Validity(Record):
    escape: Node  # By which to leave a wall.
    broken_at: Annotated[int, "i4", Range(-INTACT, INTACT)]  # News: its path's last usable index.
    urgency: Annotated[int, "i4", Range(-INTACT, INTACT)]  # News: the nodes up to that, or to dearer ground.
    is_held: bool  # It stands until its way out of a wall is found, or its move table is built.
    void: bool  # News: its path is lost.
    resmooth: bool  # News: its corners are.
    opened: bool  # News: it may do better.
    disturbed: bool  # News: a wall may touch it.
    has_news: bool  # Of this stage or an earlier one.


class Request(Record):
    target: Serial  # The one that the search is for.
    seen: Serial  # The latest target.
    version: Version  # Of the map when it asked.
    world: PointOrNowhere
    origin: complex  # Where it stood then.
    due: float  # When it may ask.
    deadline: Annotated[float, "f8", ANY]  # When it will need the answer.
    asked_at: float
    prompted_at: float
    start: Node
    node: Node
    priority: Priority
    state: Annotated[int, "u1", one_of(RequestState)]
    purpose: Annotated[int, "u1", one_of(Purpose)]
    relation: RelationField
    restarts: Byte
    prompts: Byte
    closest: bool


class Answer(Record):
    """The last path that it was given."""

    serial: Serial
    target: Serial  # The one that it is for.
    version: Version
    end: complex
    goal: PointOrNowhere
    world_goal: PointOrNowhere
    cost: SizeOrInf
    first: Index
    last: Index  # One more than its last node's, for the exact end. With no path, 0.
    broken_at: Index
    outcome: Annotated[int, "u1", below(len(OUTCOMES))]
    power: Annotated[int, "u1", below(31)]  # Its block of the pool holds 2**power nodes.
    final: bool  # Its end is the end of its target.
    straight: bool  # No search made it. It is only an end, which guidance moves.


class Detour(Record):
    waypoints: Annotated[Floats, f"{2 * MOST_WAYPOINTS}f8"]  # x and y of each, the last first.
    look_at: float  # When it may next look for one.
    target: Serial  # The one that it was for...
    left: float  # ...and how far it had to go then.
    repeats: Annotated[int, "i4", Range(0, 30)]  # Detours in a row that have got it no nearer.
    count: Annotated[int, "i4", Range(0, MOST_WAYPOINTS)]
    rejoin: Index  # The corner that it makes for after its waypoints.
