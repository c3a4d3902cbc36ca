"""On hexagons, a search goes as far as it can in one direction, and then in the next. That looks wrong.

Taking the same steps in another order costs the same on even ground, so they are mixed as in a drawn line.
"""

from navdemo._kernel import Ints, subkernel, subroutine
from navdemo.search import prices
from navdemo.search.jumps import JUNCTION, Jumps

_LONGEST = 256  # Steps. It bounds what is read again after each failure.


@subroutine
def straighten(jumps: Jumps, path: Ints) -> int:
    """Returns the work done."""
    first = visits = 0
    while first < len(path) - 2:
        last = _end_of_stretch(jumps, path, first)
        visits += 3 * (last - first)
        while last > first + 1 and not _redraw(jumps, path[first : last + 1], False):
            last = (first + last + 1) // 2
        if last > first + 1:
            _redraw(jumps, path[first : last + 1], True)
        first = max(last, first + 1)
    return visits * prices.TRACE_NODE_NS


@subkernel
def _end_of_stretch(jumps: Jumps, path: Ints, first: int) -> int:
    """How far the path goes on even ground, by no link or junction, and in at most two directions."""
    one = other = path[first + 1] - path[first]
    for last in range(first, min(len(path) - 1, first + _LONGEST)):
        node: int = path[last + 1]
        step = path[last + 1] - path[last]
        other = step if other == one else other
        is_even = jumps.cost[node] == jumps.cost[path[first]] and not jumps.nodes[node].stops
        if not is_even or step not in (one, other):
            return last
    return last + 1


@subkernel
def _redraw(jumps: Jumps, stretch: Ints, writes: bool) -> bool:
    """Whether the line between its ends is on the same ground, and passes no junction, so no edge."""
    one = other = stretch[1] - stretch[0]
    count = len(stretch) - 1
    others = 0
    for i in range(count):
        if stretch[i + 1] - stretch[i] != one:
            other = stretch[i + 1] - stretch[i]
            others += 1
    for i in range(1, count):
        taken = (2 * i * others + count) // (2 * count)
        node: int = stretch[0] + taken * other + (i - taken) * one
        if not 0 <= node < len(jumps.cost):  # A stale search may not know a link for one.
            return False
        if jumps.cost[node] != jumps.cost[stretch[0]] or jumps.nodes[node].stops & JUNCTION:
            return False
        stretch[i] = node if writes else stretch[i]
    return True
