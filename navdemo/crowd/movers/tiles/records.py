"""What the tile mover keeps of each agent."""

from typing import Annotated

from navdemo._archive import ANY, Range, below
from navdemo._kernel import Ints, Record, subkernel
from navdemo.crowd.agents.fields import Bound, Byte, Count, Index, Node, Serial, ShortVector, Version, one_of
from navdemo.crowd.following.records import RightOfWay, Walker

LONGEST_TRAIL = 24  # Cells that it remembers.

_Share = Annotated[float, "f8", Range(0, 1)]
_Steps = Annotated[int, "u2", below(256)]  # A bit for each.


class Tile(Record):
    position: complex
    start: complex  # Its step is `run` from here.
    run: complex
    progress: _Share  # Of that which it has walked, or 1 if it stands...
    reach: _Share  # ...and which it will have.
    time: float  # Left in this frame.
    walked: float  # In this frame.
    since: float  # Right of way: the earlier wins.
    pushed_at: float
    look_at: float  # When it may next search for a way round...
    looked_at: float  # ...and when it last looked for a better place to rest.
    path: Serial  # The one that its way is for.
    target: Serial  # The one that its right of way is for.
    turn: Serial  # Its last round.
    version: Version
    heading: ShortVector
    node: Node  # The one that it holds, or 0 off the board.
    origin: Node  # The one that it steps from.

    # Its way.
    home: Node
    next_index: Count
    last: Index
    followed: Node  # From which the way leads on.
    trail_length: Annotated[int, "i4", Range(0, LONGEST_TRAIL)]

    # Its steps.
    ranked: Node  # At which they were ranked.
    next: Node  # The best.
    choice: Node  # The one that it is trying.
    allowed: _Steps
    onward: _Steps
    tried: Annotated[int, "u2", ANY]
    shoves: Byte  # How often it has pushed one who rests, just to get home, since any errand disturbed it.
    right_of_way: Annotated[int, "u1", one_of(RightOfWay)]
    is_ready: bool
    takes_link: bool
    swaps: bool
    in_passage: bool
    waits: bool
    by_link: bool
    is_settling: bool
    settles: bool
    is_lost: bool
    has_jumped: bool

    trail: Annotated[Ints, f"{LONGEST_TRAIL}i4", Bound.NODE]  # Of its way. Last, since it is seldom read.


class TileWalker(Walker):
    tile: Tile


@subkernel
def gives_way(tile: Tile) -> bool:
    return tile.right_of_way == RightOfWay.GIVING_WAY
