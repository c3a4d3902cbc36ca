"""Knock-back. It is one of the game's own moves, which walls and bodies that cannot be moved cut short."""

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import Vector, dot, norm, pair, samples_for
from navdemo.crowd.agents.filters import ALL_LAYERS, are_opposed
from navdemo.crowd.agents.intake import clearance_of, mass_of
from navdemo.crowd.agents.profile_data import ProfileData, has_gravity, to_ground, to_world
from navdemo.crowd.agents.records import IMMOVABLE, Inbox
from navdemo.crowd.agents.tuning import HEAVY
from navdemo.crowd.state import CrowdState
from navdemo.ecs.bodies import Bodies, bodies_of, centre_of_body, list_near, share_to_disc
from navdemo.grid.plane import ground_offset
from navdemo.grid.platforms.walking import knocked
from navdemo.grid.walls.slide import off_edge, slide
from navdemo.grid.walls.sweep import in_wall

_STRIDE = 0.2  # Tiles. A wall may turn it towards a body.
# The share of their summed radii within which one that a crate meets has not got out of its way.
_SQUASHED = 0.96
_INSTANT = 1e-9  # Seconds.
# Whose bodies stop it. On tiles, a slow push must keep out of their cells.
_NOBODY, _FIXED, _ANYONE = range(3)


def push_now(state: CrowdState, slot: int, offset: Vector) -> None:
    group = state.group_at(state.agents.inbox["group"].item(slot))
    is_slight = norm(ground_offset(state.geometry.plane, offset)) < 0.5
    if is_slight and group.gait.tile_by_tile and state.agents.intent["walking"].item(slot):
        return  # It would only lose its step, to find the middle of its cell again.
    group.table.build_ground()
    _push(
        state.profile_of(group),
        bodies_of(state),
        slot,
        pair(offset),
        _FIXED if state.mover.avoidance else _NOBODY,
    )
    state.written.add(slot)
    state.unbinned.add(slot)


def push_on(state: CrowdState, dt: float) -> None:
    """This frame's share of those that take time. One that is on a link holds on."""
    inbox = state.agents.inbox
    slots = inbox["push_time"].nonzero()[0].astype(np.int32)
    state.has_pushes = len(slots) > 0
    if not state.has_pushes:
        return
    inbox["push"][slots[state.agents.announced["link"][slots] != 0]] = 0
    for group in state.groups.values():
        if len(members := slots[inbox["group"][slots] == group.index]):
            group.table.build_ground()
            stoppers = _ANYONE if group.gait.tile_by_tile else _FIXED
            stoppers = stoppers if state.mover.avoidance else _NOBODY
            _push_on(state.profile_of(group), bodies_of(state), members, dt, stoppers)
            state.written.update(listed := members.tolist())
            state.unbinned.update(listed)


@subkernel
def _withstands(bodies: Bodies, inbox: Inbox, pushed: Inbox) -> bool:
    """Whether the one that is pushed could not shove this agent aside."""
    mass = mass_of(inbox, bodies.tile)
    is_heavier = mass >= IMMOVABLE or mass > HEAVY * mass_of(pushed, bodies.tile)
    return inbox.speed == 0 or is_heavier or are_opposed(inbox.team, pushed.team)


@subkernel
def _list_stoppers(bodies: Bodies, slot: int, point: Vector, reach: float, stoppers: int) -> int:
    """Exactly those in reach: whom else the bins offer depends on what the game has read."""
    count = 0
    reach += 2 * bodies.widest
    for other in bodies.found[: list_near(bodies, point, reach)]:
        distance = norm(centre_of_body(bodies, other) - point)
        if distance > reach:
            continue
        inbox = bodies.inbox[other]
        radii = (inbox.radius + bodies.inbox[slot].radius) / bodies.tile
        is_fixed = (
            stoppers == _ANYONE
            or (bodies.inbox[slot].speed == 0 and distance < _SQUASHED * radii)
            or bodies.shown[other].paused
            or _withstands(bodies, inbox, bodies.inbox[slot])
        )
        bodies.found[count] = other
        count += is_fixed and other != slot and bodies.inbox[slot].avoids & inbox.layers & ALL_LAYERS != 0
    return count


@subkernel
def _share_allowed(
    bodies: Bodies, slot: int, fixed: Ints, point: Vector, step: Vector, least: float
) -> float:
    """It keeps at least `least` tiles from their centres."""
    share = 1.0
    for other in fixed:
        offset = point - centre_of_body(bodies, other)
        if dot(offset, step) < 0:
            radii = (bodies.inbox[slot].radius + bodies.inbox[other].radius) / bodies.tile
            share = min(share, share_to_disc(offset, step, max(radii, least)))
    return share


@kernel
def _push(profile: ProfileData, bodies: Bodies, slot: int, by: Point, stoppers: int) -> None:
    inbox = bodies.inbox[slot]
    shown = bodies.shown[slot]
    point = off_edge(profile.ground, to_ground(profile, shown.position))
    offset = ground_offset(bodies.plane, complex(*by))
    if not offset or (in_wall(profile.ground, point) and not has_gravity(profile)):
        return
    fixed = bodies.found[: _list_stoppers(bodies, slot, point, norm(offset), stoppers) if stoppers else 0]
    strides = samples_for(norm(offset) / _STRIDE) if len(fixed) else 1
    for _ in range(strides):
        if has_gravity(profile):
            end = knocked(profile.scene, point, offset * (1 / strides))
        else:
            end = slide(profile.ground, point, offset * (1 / strides), clearance_of(profile, inbox.radius))
        share = _share_allowed(bodies, slot, fixed, point, end - point, 1.0 if stoppers == _ANYONE else 0.0)
        is_stopped = share < 1 or end == point
        point = point + (end - point) * share if is_stopped else end
        if is_stopped:
            break
    shown.position = inbox.put_at = to_world(profile, point)
    shown.placed += 1
    inbox.pushed = shown.placed
    inbox.displaced |= shown.over


@kernel
def _push_on(profile: ProfileData, bodies: Bodies, slots: Ints, dt: float, stoppers: int) -> None:
    for slot in slots:
        inbox = bodies.inbox[slot]
        is_last = inbox.push_time <= dt + _INSTANT
        step = inbox.push * (1.0 if is_last else dt / inbox.push_time)
        inbox.push -= step
        # An instant is left over, so that it does not walk in the last frame either.
        inbox.push_time = max(inbox.push_time - dt, _INSTANT) * (inbox.push_time > _INSTANT)
        _push(profile, bodies, slot, pair(step), stoppers)
