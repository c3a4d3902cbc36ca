"""What a walking mover keeps of each agent, and what avoidance may tell it."""

from typing import Annotated, NamedTuple

from navdemo._archive import SIZE
from navdemo._kernel import Record, subkernel
from navdemo.crowd.agents.fields import UNSAVED
from navdemo.crowd.following.records import Walker


class Predicted(Record):
    """Where a step would take it if it touched nobody. Each step writes this before it reads it."""

    position: Annotated[complex, "c16", UNSAVED]
    start: Annotated[complex, "c16", UNSAVED]  # A link moves this too.
    velocity: Annotated[complex, "c8", UNSAVED]
    heading: Annotated[complex, "c8", UNSAVED]  # Only a vehicle under way has one.
    reached: Annotated[int, "i4", UNSAVED]  # As in `Motion`, like the next and the last three.
    time_left: Annotated[float, "f4", UNSAVED]
    swerves: Annotated[bool, "?", UNSAVED]  # It leaves its step to avoidance.
    jumped: Annotated[bool, "?", UNSAVED]
    escaped: Annotated[bool, "?", UNSAVED]
    on_segment: Annotated[bool, "?", UNSAVED]
    squeezing: Annotated[bool, "?", UNSAVED]


class Course(Record):
    velocity: complex  # At which it can go on, meeting no wall or corner...
    time_left: float  # ...for this long.
    coasted: Annotated[float, "f4", SIZE]  # The seconds that it has, of which following knows nothing yet.


class Walking(Walker):
    predicted: Predicted
    course: Course


class Room(NamedTuple):
    """No wall could be touched within `radius` of `centre`, on this version of the map."""

    centre: complex
    radius: float
    version: int


class Avoidance(NamedTuple):
    """What others ask of an agent in this step."""

    swerves: bool
    velocity: complex  # That a vehicle wishes for, if it swerves.
    direction: complex  # The way that it would like to go.
    gives_way: bool
    landing: complex  # From the exit of a link that it is about to take, or `NOWHERE` if it must wait.
    room: Room


@subkernel
def alone() -> Avoidance:
    return Avoidance(False, 0j, 0j, False, 0j, Room(0j, 0.0, 0))
