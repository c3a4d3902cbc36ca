"""Which agents are near a point, and which cells they are in, as the game sees them."""

import math

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Floats, Ints, Longs, Table, kernel, subkernel
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.records import Shown
from navdemo.crowd.state import CrowdState
from navdemo.ecs.bodies import Bodies, bodies_of, centre_of_body, list_near
from navdemo.grid.plane import Plane, ground_at, ground_offset, lattice_offset, nearest_hexagon
from navdemo.grid.walls.ground import Ground, realm_at


def slots_near(state: CrowdState, point: Point, distance: float, touching: bool) -> tuple[Ints, Floats]:
    """In no order, with their distances. The slots are scratch."""
    bodies = bodies_of(state)
    distances = np.empty(_list_candidates(bodies, point, distance, touching))
    count = _keep_near(bodies, state.layers.sight().ground, point, distance, touching, distances)
    return bodies.found[:count], distances[:count]


def nearest_first(state: CrowdState, slots: Ints, distances: Floats) -> Ints:
    """And then the oldest."""
    return slots.take(np.lexsort((state.agents.inbox["number"][slots], distances)))


def cells_of(state: CrowdState) -> Longs:
    """n x 2, in the order of `state.slots`."""
    lattice = np.empty((len(state.slots), 2), np.int64)
    _find_cells(state.agents.shown, state.geometry.plane, state.slots, lattice.reshape(-1))
    return np.stack(state.geometry.cell_of(*lattice.T), axis=-1)


def slots_inside(state: CrowdState, zone_id: int) -> Ints:
    """One that is on a link is in no zone."""
    numbers = state.zones.by_node[state.geometry.nodes_of(cells_of(state))]
    is_covered = state.zones.have_member(numbers, zone_id)
    return state.slots.compress(is_covered & (state.agents.announced["link"][state.slots] == 0))


@subkernel
def is_within(length: float, distance: float) -> bool:
    return length <= distance * (1 + 1e-12)


@kernel
def _list_candidates(bodies: Bodies, point: Point, distance: float, touching: bool) -> int:
    return list_near(
        bodies, complex(*ground_at(bodies.plane, *point)), distance / bodies.tile + bodies.widest * touching
    )


@kernel
def _keep_near(
    bodies: Bodies, ground: Ground, point: Point, distance: float, touching: bool, distances: Floats
) -> int:
    count = 0
    realm = realm_at(ground, complex(*ground_at(bodies.plane, *point)))
    for slot in bodies.found[: len(distances)]:
        tiles = norm(ground_offset(bodies.plane, bodies.shown[slot].position - complex(*point)))
        bodies.found[count] = slot
        distances[count] = tiles
        is_near = is_within(tiles * bodies.tile, distance + bodies.inbox[slot].radius * touching)
        count += is_near and realm_at(ground, centre_of_body(bodies, slot)) == realm
    return count


@kernel
def _find_cells(shown: Table[Shown], plane: Plane, slots: Ints, lattice: Longs) -> None:
    """As `Geometry.cell_at` rounds."""
    for i in range(len(slots)):
        world = shown[slots[i]].position
        u, v = lattice_offset(plane, world.real - plane.origin_x, world.imag - plane.origin_y)
        column, row = math.floor(u), math.floor(v)
        step_u, step_v = (
            nearest_hexagon(plane, u - column - 0.5, v - row - 0.5) if plane.hexagonal else (0, 0)
        )
        lattice[2 * i] = column + step_u + int(plane.origin_u)
        lattice[2 * i + 1] = row + step_v + int(plane.origin_v)
