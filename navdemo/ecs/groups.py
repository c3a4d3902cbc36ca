"""`Crowd.move_group`: checking its arguments, and giving each member an order with its place."""

import hashlib
import math
import operator
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from navdemo import _checks
from navdemo._checks import Point
from navdemo._kernel import Floats, Ints
from navdemo._kernel.vectors import Vector, norm, pair, unit
from navdemo.crowd.agents.tuning import LEAST_RADIUS
from navdemo.crowd.formations import shapes
from navdemo.crowd.formations.layout import Members, laid_out, parties_of, places_in_row
from navdemo.crowd.formations.shapes import Vectors, vectors
from navdemo.crowd.formations.tuning import ESCORT_DRIFT, ESCORT_REACH
from navdemo.crowd.orders import move_group
from navdemo.crowd.orders.target import Formation, Order
from navdemo.crowd.state import CrowdState
from navdemo.ecs.agent import Agent, handle_of
from navdemo.ecs.components import kinds_of, living_component
from navdemo.ecs.handle import IN_HANDLER, Handle
from navdemo.ecs.registry import AgentRegistry
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import ground_at


def order_group(
    registry: AgentRegistry,
    entities: Iterable[int],
    point: Point,
    formation: str | Iterable[Point],
    facing: Point | None,
    together: bool,
    closest: bool,
    queue: bool,
) -> None:
    state = registry.state
    geometry = state.geometry
    point = _checks.point(point, "point")
    entities = _checked_entities(entities)
    shape = _checked_formation(formation, len(entities))
    forward = _checked_facing(geometry, facing)
    if not (handles := _handles_of(registry, entities)):
        return
    call = _digest_of(point, shape, forward, together, closest)
    if not (queue or IN_HANDLER.get()) and _is_repeat(handles, call):
        for handle in handles:
            handle.obey(handle.order)
        return
    starts, radii, indices = _survey(registry, entities, handles)
    if queue:
        starts = np.array([_end_of_orders(*each) for each in zip(handles, starts.tolist(), strict=True)])
    members = Members(_on_ground(geometry, starts), radii, indices)
    goal = complex(*ground_at(geometry.plane, *point))
    heading = _heading_of(handles[0], geometry)
    forward = forward or _facing_as_escort(handles[0].order, geometry, members, goal)
    orders = dict[Handle, Order]()
    has_gravity = [bool(handle.profile.gravity) for handle in handles]
    if any(has_gravity) and not all(has_gravity):
        raise ValueError("entities must all have profiles with gravity, or none")
    if all(has_gravity):
        profile = state.group_at(indices.item(0)).profile
        row = Formation(complex(*point), forward or heading, profile, False, False, call)
        places = places_in_row(state, members, goal, None if isinstance(shape, str) else shape[:, 0], forward)
        goals = vectors(*geometry.world_at(places.real, places.imag))
        orders.update(
            zip(handles, move_group.orders(row, _pairs(goals), _pairs(places - goal), closest), strict=True)
        )
    for party in () if orders else parties_of(state, members, goal):
        own_shape = shape if isinstance(shape, str) else shape[party.rows]
        layout = laid_out(state, members, party, own_shape, forward, heading)
        end = complex(*geometry.world_at(*pair(party.end)))
        wheels = forward is None and not (isinstance(shape, str) and shape == "keep")
        group = Formation(end, layout.facing, party.lead.profile, together, wheels, call)
        goals = vectors(*geometry.world_at(layout.places.real, layout.places.imag))
        given = move_group.orders(group, _pairs(goals), _pairs(layout.offsets), closest)
        orders.update(zip(map(handles.__getitem__, party.rows.tolist()), given, strict=True))
    for handle in handles:
        if queue:
            handle.enqueue(orders[handle])
        else:
            handle.clear_queue()
            handle.give(orders[handle])


def _facing_as_escort(order: Order, geometry: Geometry, members: Members, goal: Vector) -> Vector | None:
    """That of a group which keeps up with a moving point. It is on that, so the way there says nothing."""
    if not order.formation:
        return None
    drift = norm(goal - complex(*ground_at(geometry.plane, *pair(order.formation.point))))
    is_escort = 0 < drift < ESCORT_DRIFT and norm(goal - shapes.mean_of(members.starts)) < ESCORT_REACH
    return order.formation.facing if is_escort else None


def _pairs(points: Vectors) -> list[Point]:
    return list(zip(points.real.tolist(), points.imag.tolist(), strict=True))


def _digest_of(
    point: Point, shape: str | Floats, facing: Vector | None, together: bool, closest: bool
) -> bytes:
    drawn = shape if isinstance(shape, str) else shape.tolist()
    return hashlib.sha256(repr((point, drawn, facing, together, closest)).encode()).digest()[:8]


def _is_repeat(handles: list[Handle], call: bytes) -> bool:
    """Whether they are all still in the parties of one such call. Those may have lost members since."""
    formations = {handle.order.formation for handle in handles}
    return len({each.profile for each in formations if each and each.call == call}) == len(formations)


def _on_ground(geometry: Geometry, points: Any) -> Vectors:
    coordinates: Any = ground_at(geometry.plane, points.real, points.imag)
    return vectors(*coordinates)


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
        agent = living_component(entity, kinds)
        if agent is None:
            raise ValueError(f"entity {entity} is not a living entity with an Agent")
        handles.append(handle := handle_of(agent))
        registry.take_over(entity, handle)
    return handles


def _survey(
    registry: AgentRegistry, entities: list[int], handles: list[Handle]
) -> tuple[Vectors, Floats, Ints]:
    """Their world positions, their radii in tiles, and the indices of their groups."""
    state: CrowdState = registry.state
    slots = np.array([handle.slot if handle.state else -1 for handle in handles])
    positions = state.agents.shown["position"][slots]
    radii = state.agents.inbox["radius"][slots]
    indices = state.agents.inbox["group"][slots]
    if len(new := np.flatnonzero(slots < 0)):
        newcomers = [entities[i] for i in new.tolist()], [handles[i] for i in new.tolist()]
        inboxes, shown = registry.front_for(*newcomers)
        positions[new] = shown["position"]
        radii[new] = inboxes["radius"]
        indices[new] = inboxes["group"]
    return positions, np.maximum(radii / state.geometry.tile, LEAST_RADIUS), indices


def _end_of_orders(handle: Handle, position: Vector) -> Vector:
    """Where it will be when it has done all that it has been told, as far as that is known."""
    goal = handle.queue[-1].point if handle.queue else pair(handle.read("goal"))
    return position if goal is None or math.isnan(goal[0]) else complex(*goal)


def _heading_of(handle: Handle, geometry: Geometry) -> Vector:
    return unit(complex(*geometry.ground_offsets(*pair(handle.read("heading") * geometry.tile))))
