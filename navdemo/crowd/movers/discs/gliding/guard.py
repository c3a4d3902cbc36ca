"""The guard: each pair splits the gap between them, and each keeps to its share. This alone bounds overlap.

A half-plane allows a step s if `dot(s, normal) >= -room`. No room is negative, so standing is always allowed.
All here works in lanes.
"""

from typing import NamedTuple

from navdemo._kernel import subkernel
from navdemo._kernel.lanes import any_lane, clamp, where
from navdemo._kernel.vectors import Vector, dot, left_of, norm
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.gliding.cushion import Contact
from navdemo.crowd.movers.discs.records import FAR, Avoider, Presence

WALLS = 2  # The first so many half-planes.
_PARALLEL = 1e-5  # The sine of an angle that is rounding error...
_TOUCH = 1e-7  # ...and likewise in tiles.


class HalfPlanes(NamedTuple):
    normals: list[Vector]
    rooms: list[float]
    needs: list[float]  # How far along each normal it should go, if the rest allow.
    size: int


@subkernel
def room_towards(me: Presence, contact: Contact, dt: float) -> float:
    """Of two who go one way, the one behind has more. Two who were put on top of each other are free."""
    other = contact.other
    radii = me.radius + other.radius
    room = max(contact.slack, 0.0)
    share = clamp((room - dot(me.velocity + other.velocity, contact.normal) * dt) / 2, 0.0, room)
    return where(contact.gap < radii * -tuning.STACKED, FAR, where(other.movable, share, room))


@subkernel
def bound_by_walls(agent: Avoider, planes: HalfPlanes, may_play: bool, dt: float) -> float:
    """It closes only a share of a gap in a step, and so turns before it touches. Returns its longest step."""
    boundary = agent.boundary
    is_bound = agent.glide.is_gliding  # Any other step slides along walls.
    moved = agent.presence.position - boundary.centre
    share = where(boundary.narrow | (not agent.glide.is_free), 1.0, dt / (dt + tuning.WALL_TIME))
    play = where(boundary.is_tight & may_play, tuning.WALL_PLAY, 0.0)
    gap = max(boundary.gap + dot(moved, boundary.normal), play)
    other_gap = max(boundary.other_gap + dot(moved, boundary.other_normal), play)
    planes.normals[0] = boundary.normal
    planes.normals[1] = boundary.other_normal
    planes.rooms[0] = where(is_bound, share * gap, FAR)
    planes.rooms[1] = where(is_bound, share * other_gap, FAR)
    return where(agent.glide.is_free, max(boundary.room - norm(moved), tuning.LEAST_STRIDE), FAR)


@subkernel
def share_allowed(planes: HalfPlanes, step: Vector) -> float:
    """How much of a step keeps to them all."""
    share = 1.0
    for i in range(planes.size):
        closing = -dot(step, planes.normals[i])
        share = where(closing > planes.rooms[i] + _TOUCH, min(share, planes.rooms[i] / closing), share)
    return share


@subkernel
def nearest_allowed(planes: HalfPlanes, wanted: Vector) -> Vector:
    """By incremental linear programming, as in ORCA. Rounding may leave it outside one, if two pinch it."""
    step = wanted
    for i in range(planes.size):
        normal = planes.normals[i]
        room = planes.rooms[i]
        breaks = dot(step, normal) < -room
        if not any_lane(breaks):
            continue
        # The answer now lies on this one's edge, between `low` and `high` from its point nearest to zero.
        edge = left_of(normal)
        low = -FAR
        high = FAR
        for j in range(i):
            rate = dot(planes.normals[j], edge)
            limit = (room * dot(planes.normals[j], normal) - planes.rooms[j]) / rate
            low = where(rate > _PARALLEL, max(low, limit), low)
            high = where(rate < -_PARALLEL, min(high, limit), high)
        step = where(breaks, edge * clamp(dot(wanted, edge), low, high) - normal * room, step)
    return step
