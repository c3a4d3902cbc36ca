"""What the side-view mover keeps of each agent. Points are in its scene."""

import enum
from typing import Annotated, NamedTuple

from navdemo._archive import ANY, Range
from navdemo._kernel import Ints, Record
from navdemo.crowd.agents.fields import Byte, Node, PointOrNowhere, Serial, Size, Version, one_of
from navdemo.crowd.agents.records import Settings
from navdemo.crowd.following.records import Walker
from navdemo.grid.platforms.leaps import Leap


class Phase(enum.IntEnum):
    """One that is `LEAPING` keeps to a plan, and one that is `FALLING` has none, even while it rises."""

    NONE, STANDING, CLIMBING, LEAPING, FALLING, BURIED = range(6)


class Happening(enum.IntEnum):
    JUMPED, LANDED = range(2)


class Jumping(Record):
    feet: complex
    velocity: float  # Downwards.
    time: Size  # For which it has been leaping.
    aim: PointOrNowhere  # Where it meant to land, or where it leaves a wall for.
    dropped_from: Annotated[float, "f8", ANY]  # The height of a one-way platform that it is falling through.
    version: Version  # Of the map at its last step...
    planned_on: Version  # ...and when it planned its leap...
    source: Node  # ...from this...
    target: Node  # ...to this.
    jumped: Serial  # As in `Settings`.
    way: Annotated[int, "i1", Range(-1, 1)]  # In which it last meant to walk.
    queue_way: Annotated[int, "i1", Range(-1, 1)]  # In which one stands who stopped it short of its goal.
    room_turns: Byte  # How often it has turned round to make room for others, since it last stood.
    phase: Annotated[int, "u1", one_of(Phase)]
    has_looked_further: bool  # For another floor in its range, since it set out.
    is_hopping: bool  # It makes for its aim no faster than it walks.
    is_lifted: bool  # A push has raised it in this frame, so it does not fall.
    is_astray: bool  # It has come down or been put somewhere that its path knows nothing of.


class Jumper(Walker):
    settings: Settings
    jumping: Jumping
    leap: Leap


class Company(NamedTuple):
    """All who have gravity, and what has happened to them in this frame."""

    line: Ints  # Their slots, from left to right as it began...
    ranks: Ints  # ...and by slot, the places in that.
    happenings: Ints  # How many there are, and then a slot and a `Happening` for each.
    widest: float  # No radius is more.


class Stride(NamedTuple):
    """What some movement came to."""

    time_left: float
    is_there: bool
