"""The agents' bodies as the game sees them, and which are near a point."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints, Table, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot
from navdemo.crowd.agents.bins import Bins, bin_at, clear, count_in, line_at, put_in, sum_up
from navdemo.crowd.agents.records import Inbox, Shown
from navdemo.crowd.agents.tuning import BIN
from navdemo.crowd.state import CrowdState
from navdemo.grid.plane import Plane, ground_at

_MOST_DRIFT = BIN  # Tiles. Past this, or with more agents out of their bins than the next...
_MOST_UNBINNED = 64  # ...sorting them again is cheaper than looking further.
_NOBODY = np.zeros(0, np.int32)


class Bodies(NamedTuple):
    inbox: Table[Inbox]
    shown: Table[Shown]
    plane: Plane
    bins: Bins
    unbinned: Ints
    found: Ints  # Scratch, for `list_near`.
    tile: float
    drift: float  # Tiles, like the next.
    widest: float  # No radius is more.


def bodies_of(state: CrowdState) -> Bodies:
    """It borrows the last step's bins, which no later step reads."""
    agents = state.agents
    geometry = state.geometry
    must_sort = state.drift > _MOST_DRIFT or len(state.unbinned) > _MOST_UNBINNED
    if must_sort:
        state.drift = 0.0
        state.unbinned = set()
    unbinned = np.array(sorted(state.unbinned), np.int32) if state.unbinned else _NOBODY
    widest = max([group.profile.size for group in state.groups.values()], default=1) / 2
    tables = agents.inbox, agents.shown, geometry.plane, state.bins
    bodies = Bodies(*tables, unbinned, state.lists[0], geometry.tile, state.drift, widest)
    if must_sort:
        _sort_into_bins(bodies, state.slots)
    return bodies


@subkernel
def centre_of_body(bodies: Bodies, slot: int) -> Vector:
    """On the ground."""
    world = bodies.shown[slot].position
    return complex(*ground_at(bodies.plane, world.real, world.imag))


@subkernel
def share_to_disc(offset: Vector, run: Vector, radius: float) -> float:
    """Of a ray that starts at `offset` from a disc's centre, until it is in the disc. Or inf."""
    outside = dot(offset, offset) - radius * radius
    approach = -dot(offset, run)
    square = approach * approach - dot(run, run) * outside
    if outside <= 0:
        return 0.0
    return outside / (approach + math.sqrt(square)) if approach > 0 and square >= 0 else math.inf


@kernel
def _sort_into_bins(bodies: Bodies, slots: Ints) -> None:
    bins = bodies.bins
    clear(bins)
    for slot in slots:
        count_in(bins, bin_at(bins, centre_of_body(bodies, slot)))
    sum_up(bins)
    for slot in slots:
        put_in(bins, bin_at(bins, centre_of_body(bodies, slot)), slot, 0j, 0.0)  # Only the slot is ever read.


@subroutine
def list_near(bodies: Bodies, point: Vector, reach: float) -> int:
    """List in `found`, once each, all who may be within `reach` tiles of a ground point. Returns how many."""
    bins = bodies.bins
    rows = (bins.mask + 1) // bins.columns
    reach += bodies.drift + 1e-6
    left, top = line_at(point.real - reach), line_at(point.imag - reach)
    across = int(min(2 * reach / BIN + 2, bins.columns))  # The bins wrap round.
    count = len(bodies.unbinned)
    for i in range(count):
        bodies.found[i] = bodies.unbinned[i]
    for row in range(top, top + (rows if across >= rows else across)):
        for column in range(left, left + (bins.columns if across >= rows else across)):
            home = (row * bins.columns + column) & bins.mask
            for i in range(bins.starts[home], bins.starts[home + 1]):
                member = bins.members[i]
                is_listed = False
                for slot in bodies.unbinned:
                    is_listed |= slot == member.slot
                if not is_listed:
                    bodies.found[count] = member.slot
                    count += 1
    return count
