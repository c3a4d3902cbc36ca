"""`Crowd.move_group`: checking its arguments, and giving each member an order with its place."""

import hashlib
import math
import operator
import reprlib
from collections.abc import Iterable
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo._checks import Point
from navdemo._kernel import Floats, Ints
from navdemo._kernel.vectors import Vector, norm, pair, unit
from navdemo.crowd.agents.population import ProfileGroup
from navdemo.crowd.agents.tuning import LEAST_RADIUS
from navdemo.crowd.formations import places, shapes
from navdemo.crowd.formations.shapes import Vectors
from navdemo.crowd.orders import move_group
from navdemo.crowd.orders.target import Formation
from navdemo.crowd.state import CrowdState
from navdemo.ecs.agent import Agent, handle_of
from navdemo.ecs.components import component_of, kinds_of
from navdemo.ecs.handle import IN_HANDLER, Handle, shown
from navdemo.ecs.queues import give_all
from navdemo.ecs.registry import AgentRegistry
from navdemo.grid import Profile
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import ground_at


def order_group(
    registry: AgentRegistry,
    entities: Iterable[int],
    point: Point,
    formation: str | Iterable[Point],
    facing: Point | None,
    together: bool,
    queue: bool,
) -> None:
    state = registry.state
    geometry = registry.state.geometry
    point = _checks.point(point, "point")
    entities = _checked_entities(entities)
    shape = _checked_formation(formation, len(entities))
    forward = _checked_facing(geometry, facing)
    if not (handles := _handles_of(registry, entities)):
        return
    call = _digest_of(point, shape, forward, together)
    if not (queue or IN_HANDLER.get()) and _is_repeat(handles, call):
        for handle in handles:
            handle.queue = None
            handle.repeat()
        return
    starts, radii, indices = _survey(registry, entities, handles)
    groups = list(map(state.group_at, np.flatnonzero(np.bincount(indices)).tolist()))
    if queue:
        starts = np.array([_end_of_orders(*each) for each in zip(handles, starts.tolist(), strict=True)])
    starts = _on_ground(geometry, starts)

    # The route must suit the member that can go to the fewest places.
    lead = max(groups, key=lambda group: (not group.profile.flies, group.profile.size, -group.index))
    middle = shapes.mean_of(starts)
    end = _first_free(state, lead, complex(*ground_at(geometry.plane, *point)), middle)
    forward = forward or (
        unit(end - middle) if norm(end - middle) > 1e-6 else _heading_of(handles[0], geometry)
    )
    offsets = _offsets_for(geometry, shape, starts, radii, forward)
    fitted = end + offsets
    for each in lead, *(group for group in groups if _walks_elsewhere(group.profile, lead.profile)):
        centre = _first_free(state, each, end, middle)
        may_move = (indices == each.index) | (each is lead)
        fitted = places.fitted(state.profile_of(each), state.local_search, centre, fitted, radii, may_move)

    group = Formation(complex(*geometry.world_at(*pair(end))), forward, lead.profile, together, call)
    goals = _vectors(*geometry.world_at(fitted.real, fitted.imag))
    orders = dict(zip(handles, move_group.orders(group, goals.tolist(), offsets.tolist()), strict=True))
    for handle in handles:
        if not queue:
            handle.queue = None
        elif handle.queue or not handle.read("over"):
            handle.enqueue(orders.pop(handle))
    give_all(state, orders)


def _digest_of(point: Point, shape: str | Floats, facing: Vector | None, together: bool) -> bytes:
    drawn = shape if isinstance(shape, str) else shape.tolist()
    return hashlib.sha256(repr((point, drawn, facing, together)).encode()).digest()[:8]


def _is_repeat(handles: list[Handle], call: bytes) -> bool:
    """Whether they are all still in one group that was told the same. It may have lost members since."""
    formation, *others = {handle.order.formation for handle in handles}
    return formation is not None and formation.call == call and not others


def _first_free(state: CrowdState, group: ProfileGroup, point: Vector, towards: Vector) -> Vector:
    group.table.build()
    return complex(*places.first_free(state.profile_of(group), pair(point), pair(towards)))


def _walks_elsewhere(profile: Profile, lead: Profile) -> bool:
    """Whether it may be unable to stand where the lead can. Of keys and terrains, none is the strictest."""
    is_alike = (profile.keys, profile.terrain, profile.elsewhere) == (lead.keys, lead.terrain, lead.elsewhere)
    return not (profile.flies or is_alike)


def _vectors(x: Floats, y: Floats) -> Vectors:
    return np.stack([x, y], axis=-1).view(np.complex128).ravel()


def _on_ground(geometry: Geometry, points: Any) -> Vectors:
    coordinates: Any = ground_at(geometry.plane, points.real, points.imag)
    return _vectors(*coordinates)


def _checked_entities(entities: Any) -> list[int]:
    try:
        listed = entities.tolist() if isinstance(entities, np.ndarray) else entities
        checked = list(map(operator.index, listed))
    except TypeError:
        raise TypeError(f"entities must be an iterable of entity ids, not {reprlib.repr(entities)}") from None
    if len(set(checked)) < len(checked):
        raise ValueError(f"entities must not hold one twice, as {reprlib.repr(entities)} does")
    return checked


def _checked_formation(formation: Any, count: int) -> str | Floats:
    if not isinstance(formation, str):
        offsets = _checks.points(formation, "formation")
        if len(offsets) != count:
            raise ValueError(f"formation must hold {count} offsets, one for each entity, not {len(offsets)}")
        return offsets
    if formation != "keep" and formation not in shapes.SHAPES:
        raise ValueError(f"formation must be keep, {', '.join(shapes.SHAPES)} or offsets, not {formation!r}")
    return formation


def _checked_facing(geometry: Geometry, facing: Any) -> Vector | None:
    if facing is None:
        return None
    x, y = _checks.point(facing, "facing")
    if not (x or y):
        raise ValueError(f"facing must be a vector with a direction, not {facing!r}")
    longest = max(abs(x), abs(y)) / geometry.tile
    return unit(complex(*geometry.ground_offsets(x / longest, y / longest)))


def _handles_of(registry: AgentRegistry, entities: list[int]) -> list[Handle]:
    """From esper, since agents may have come or gone since the last frame."""
    handles = []
    kinds = kinds_of(Agent)
    for entity in entities:
        agent = component_of(entity, kinds) if esper.entity_exists(entity) else None
        if agent is None:
            raise ValueError(f"entity {entity} is not a living entity with an Agent")
        handles.append(handle := handle_of(agent))
        if handle.state is not registry.state and handle.state is not None:
            raise ValueError(f"the Agent of entity {entity} is in another crowd")
    return handles


def _survey(
    registry: AgentRegistry, entities: list[int], handles: list[Handle]
) -> tuple[Vectors, Floats, Ints]:
    """Their world positions, their radii in tiles, and the indices of their groups."""
    state: CrowdState = registry.state
    slots = np.array([handle.slot if handle.state else -1 for handle in handles])
    positions = shown(state, "position", slots)
    radii = state.agents.inbox["radius"][slots]
    indices = state.agents.inbox["group"][slots]
    if len(new := np.flatnonzero(slots < 0)):
        newcomers = [entities[i] for i in new.tolist()], [handles[i] for i in new.tolist()]
        inboxes = registry.inboxes_for(*newcomers)
        positions[new] = inboxes["position"]
        radii[new] = inboxes["radius"]
        indices[new] = inboxes["group"]
    return positions, np.maximum(radii / state.geometry.tile, LEAST_RADIUS), indices


def _end_of_orders(handle: Handle, position: Vector) -> Vector:
    """Where it will be when it has done all that it has been told, as far as that is known."""
    goal = handle.queue[-1].point if handle.queue else complex(handle.read("goal"))
    return position if goal is None or math.isnan(goal.real) else goal


def _heading_of(handle: Handle, geometry: Geometry) -> Vector:
    return unit(complex(handle.read("heading")) or complex(*geometry.ground_offsets(geometry.tile, 0.0)))


def _offsets_for(
    geometry: Geometry, shape: str | Floats, starts: Vectors, radii: Floats, forward: Vector
) -> Vectors:
    """Each member's own, on the ground."""
    if isinstance(shape, str):
        if shape == "keep" and (kept := shapes.kept(starts, radii)) is not None:
            return kept
        offsets = shapes.offsets_of(
            "box" if shape == "keep" else shape, len(starts), shapes.spacing_for(radii)
        )
    else:
        plane = geometry.plane
        is_mirrored = plane.u_x * plane.v_y < plane.u_y * plane.v_x  # The ground, from the world.
        offsets = _vectors(shape[:, 0], -shape[:, 1] if is_mirrored else shape[:, 1]) * (1 / geometry.tile)
    offsets = shapes.turned_to(offsets, forward)
    return offsets[shapes.assignment(starts, offsets)]
