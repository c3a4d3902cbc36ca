"""Which agents are near a point, and which cells they are in, as the game sees them."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Floats, Ints, Longs, Table, kernel, subkernel
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.bins import Bins, bin_at, clear, count_in, put_in, sum_up
from navdemo.crowd.agents.records import Shown
from navdemo.crowd.agents.tuning import BIN
from navdemo.crowd.state import CrowdState
from navdemo.grid.plane import Plane, ground_at, ground_of, lattice_offset, nearest_hexagon

_MOST_DRIFT = BIN  # Tiles. Past this, or with more agents out of their bins than the next...
_MOST_UNBINNED = 64  # ...sorting them again is cheaper than looking further.


class _View(NamedTuple):
    shown: Table[Shown]
    plane: Plane
    tile: float


def _view_of(state: CrowdState) -> _View:
    return _View(state.agents.shown, state.geometry.plane, state.geometry.tile)


def slots_near(state: CrowdState, point: Point, distance: float) -> Ints:
    """Nearest first, then oldest. It borrows the last step's bins, which no later step reads."""
    view = _view_of(state)
    if state.drift > _MOST_DRIFT or len(state.unbinned) > _MOST_UNBINNED:
        _sort_into_bins(state.bins, view, state.slots)
        state.drift = 0.0
        state.unbinned = set()
    slots: Ints = state.lists[0]
    unbinned = np.array(sorted(state.unbinned), np.int32)
    count = _list_in_bins(state.bins, view, point, distance / view.tile + state.drift, unbinned, slots)
    distances = np.empty(count)
    count = _keep_near(view, point, distance, slots[:count], distances)
    return slots.take(np.lexsort((state.agents.inbox["number"][slots[:count]], distances[:count])))


def cells_of(state: CrowdState) -> Longs:
    """n x 2, in the order of `state.slots`."""
    lattice = np.empty((len(state.slots), 2), np.int64)
    _find_cells(_view_of(state), state.slots, lattice.reshape(-1))
    return np.stack(state.geometry.cell_of(*lattice.T), axis=-1)


def slots_inside(state: CrowdState, zone_id: int) -> Ints:
    """One that is on a link is in no zone."""
    numbers = state.zones.by_node[state.geometry.nodes_of(cells_of(state))]
    is_covered = state.zones.have_member(numbers, zone_id)
    return state.slots.compress(is_covered & (state.agents.announced["link"][state.slots] == 0))


@subkernel
def _bin_of(bins: Bins, view: _View, slot: int) -> int:
    world = view.shown[slot].position
    return bin_at(bins, complex(*ground_at(view.plane, world.real, world.imag)))


@kernel
def _sort_into_bins(bins: Bins, view: _View, slots: Ints) -> None:
    clear(bins)
    for slot in slots:
        count_in(bins, _bin_of(bins, view, slot))
    sum_up(bins)
    for slot in slots:
        put_in(bins, _bin_of(bins, view, slot), slot, 0j, 0.0)  # Only the slot is ever read.


@kernel
def _list_in_bins(bins: Bins, view: _View, point: Point, reach: float, unbinned: Ints, slots: Ints) -> int:
    """List, once each, all who may be within `reach` tiles. Returns how many."""
    x, y = ground_at(view.plane, *point)
    rows = (bins.mask + 1) // bins.columns
    reach += 1e-6
    left, top = math.floor((x - reach) / BIN), math.floor((y - reach) / BIN)
    across = int(min(2 * reach / BIN + 2, bins.columns))  # The bins wrap round.
    count = len(unbinned)
    for i in range(count):
        slots[i] = unbinned[i]
    for row in range(top, top + (rows if across >= rows else across)):
        for column in range(left, left + (bins.columns if across >= rows else across)):
            home = (row * bins.columns + column) & bins.mask
            for i in range(bins.starts[home], bins.starts[home + 1]):
                member = bins.members[i]
                is_listed = False
                for slot in unbinned:
                    is_listed |= slot == member.slot
                if not is_listed:
                    slots[count] = member.slot
                    count += 1
    return count


@kernel
def _keep_near(view: _View, point: Point, distance: float, slots: Ints, distances: Floats) -> int:
    count = 0
    for slot in slots:
        offset = view.shown[slot].position - complex(*point)
        tiles = norm(complex(*ground_of(view.plane, *lattice_offset(view.plane, offset.real, offset.imag))))
        slots[count] = slot
        distances[count] = tiles
        count += tiles * view.tile <= distance * (1 + 1e-12)
    return count


@kernel
def _find_cells(view: _View, slots: Ints, lattice: Longs) -> None:
    """As `Geometry.cell_at` rounds."""
    plane = view.plane
    for i in range(len(slots)):
        world = view.shown[slots[i]].position
        u, v = lattice_offset(plane, world.real - plane.origin_x, world.imag - plane.origin_y)
        column, row = math.floor(u), math.floor(v)
        step_u, step_v = (
            nearest_hexagon(plane, u - column - 0.5, v - row - 0.5) if plane.hexagonal else (0, 0)
        )
        lattice[2 * i] = column + step_u + int(plane.origin_u)
        lattice[2 * i + 1] = row + step_v + int(plane.origin_v)
