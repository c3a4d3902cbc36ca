"""What agents see, and which of them a ray meets."""

import math
from typing import NamedTuple

import numpy as np

from navdemo import _checks
from navdemo._checks import Point
from navdemo._kernel import Floats, Ints, Longs, Table, kernel, subkernel
from navdemo._kernel.vectors import dot, norm, pair, samples_for, turn_of
from navdemo.crowd.agents.records import Shown
from navdemo.crowd.agents.tuning import BIN
from navdemo.crowd.state import CrowdState
from navdemo.ecs.bodies import Bodies, bodies_of, centre_of_body, list_near, share_to_disc
from navdemo.ecs.whereabouts import is_within, nearest_first, slots_near
from navdemo.grid import Hit
from navdemo.grid.hits import describe
from navdemo.grid.plane import ground_at, ground_offset
from navdemo.grid.walls.rays import Solids, cast_in_world

_STRETCH = 2 * BIN  # Tiles of a ray whose bodies are listed at once.
_ON_EDGE = 1e-9  # Of a cosine.


class Cone(NamedTuple):
    distance: float
    angle: float


def checked_cone(distance: float, angle: float) -> Cone:
    return Cone(_checks.distance(distance, "distance"), min(_checks.distance(angle, "angle"), math.tau))


def sees(state: CrowdState, slot: int, point: Point, cone: Cone) -> bool:
    return _does_see(state.layers.sight(), state.agents.shown, slot, point, cone, state.geometry.tile)


def slots_seeing(state: CrowdState, point: Point, cone: Cone) -> Ints:
    """Nearest first, then oldest."""
    slots, distances = slots_near(state, point, cone.distance, False)
    count = _keep_seeing(state.layers.sight(), state.agents.shown, slots, distances, point, cone.angle)
    return nearest_first(state, slots[:count], distances[:count])


def first_body(state: CrowdState, start: Point, end: Point, layers: int, ignored: Longs) -> Hit | None:
    """`end` must be on the map. `ignored` are entities."""
    entity, x, y, normal_x, normal_y, tiles = _first_body(bodies_of(state), start, end, layers, ignored)
    return Hit((x, y), (normal_x, normal_y), tiles * state.geometry.tile, None, entity) if entity else None


@subkernel
def _has_in_view(sight: Solids, eye: Shown, point: Point, least_cosine: float) -> bool:
    offset = ground_offset(sight.ground.plane, complex(*point) - eye.position)
    heading = ground_offset(sight.ground.plane, eye.heading)
    is_ahead = dot(offset, heading) >= (least_cosine - _ON_EDGE) * norm(offset) * norm(heading)
    return is_ahead and cast_in_world(sight, pair(eye.position), point).share == math.inf


@kernel
def _does_see(sight: Solids, shown: Table[Shown], slot: int, point: Point, cone: Cone, tile: float) -> bool:
    tiles = norm(ground_offset(sight.ground.plane, shown[slot].position - complex(*point)))
    return is_within(tiles * tile, cone.distance) and _has_in_view(
        sight, shown[slot], point, turn_of(cone.angle / 2).real
    )


@kernel
def _keep_seeing(
    sight: Solids, shown: Table[Shown], slots: Ints, distances: Floats, point: Point, angle: float
) -> int:
    least_cosine = turn_of(angle / 2).real
    count = 0
    for i in range(len(slots)):
        slots[count] = slots[i]
        distances[count] = distances[i]
        count += _has_in_view(sight, shown[slots[i]], point, least_cosine)
    return count


@subkernel
def _is_among(entity: int, entities: Longs) -> bool:
    is_found = False
    for each in entities:
        is_found |= each == entity
    return is_found


@kernel
def _first_body(
    bodies: Bodies, start: Point, end: Point, layers: int, ignored: Longs
) -> tuple[int, float, float, float, float, float]:
    """Its entity or 0, and then as `describe`. Of two that are met at once, it is the older."""
    origin = complex(*ground_at(bodies.plane, *start))
    run = complex(*ground_at(bodies.plane, *end)) - origin
    stretches = samples_for(norm(run) / _STRETCH)
    best = 1.0, np.int64(2**62)
    entity = 0
    normal = -run
    for stretch in range(stretches):
        if best[0] * stretches < stretch:
            break
        middle = origin + run * ((stretch + 0.5) / stretches)
        for slot in bodies.found[: list_near(bodies, middle, norm(run) / (2 * stretches) + bodies.widest)]:
            inbox = bodies.inbox[slot]
            offset = origin - centre_of_body(bodies, slot)
            share = share_to_disc(offset, run, inbox.radius / bodies.tile)
            if (
                (share, inbox.number) < best
                and inbox.layers & layers
                and not _is_among(inbox.entity, ignored)
            ):
                best = share, inbox.number
                entity = inbox.entity
                normal = offset + run * share if offset + run * share else -run
    (x, y), (normal_x, normal_y), tiles = describe(
        bodies.plane, start, end, best[0], normal if normal else 1 + 0j
    )
    return entity, x, y, normal_x, normal_y, tiles
