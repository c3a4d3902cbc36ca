"""Stage: take in what the game wrote, once a frame. No other stage but placing reads the inbox."""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.bodies import disc_for_walls
from navdemo.crowd.agents.filters import ALL_LAYERS, is_filtered
from navdemo.crowd.agents.profile_data import ProfileData, is_fitted
from navdemo.crowd.agents.records import (
    IMMOVABLE,
    UNLIMITED,
    Agents,
    Arguments,
    Inbox,
    Member,
    Settings,
    Shown,
)
from navdemo.crowd.following.records import Crossing, LinkState
from navdemo.grid.walls.sweep import PLAY

_STANDSTILL = 1e-12  # Tiles a second. Dividing by less would overflow.
_WITHIN_LIMIT = 0.999  # Velocities and headings are rounded to single precision, which must not pass a limit.


class Intake(Member):
    inbox: Inbox
    shown: Shown
    settings: Settings
    order: Arguments
    crossing: Crossing


@subkernel
def clearance_of(profile: ProfileData, world_radius: float) -> float:
    if is_fitted(profile):
        return profile.ground.hull.radius - PLAY
    return disc_for_walls(profile.ground.plane, profile.size, world_radius / profile.tile)


@subkernel
def mass_of(inbox: Inbox, tile: float) -> float:
    area = (max(inbox.radius / tile, tuning.LEAST_RADIUS) / tuning.DEFAULT_RADIUS) ** 2
    return area if math.isnan(inbox.mass) else min(max(inbox.mass, 1 / IMMOVABLE), IMMOVABLE)


@subkernel
def _limit_of(rate: float) -> float:
    return UNLIMITED if math.isnan(rate) else min(rate * _WITHIN_LIMIT, UNLIMITED)


@subkernel
def _take_in_traits(agent: Intake) -> None:
    inbox = agent.inbox
    settings = agent.settings
    traits = agent.traits
    tile = agent.profile.tile
    layers = inbox.layers & ALL_LAYERS
    avoids = inbox.avoids & ALL_LAYERS
    has_new_filter = (inbox.team, layers, avoids) != (traits.team, traits.layers, traits.avoids)
    # On a link it is the library's to move, whatever the game's physics does.
    is_gliding = agent.crossing.state == LinkState.ON_LINK and settings.placed != 0
    traits.is_placed = agent.shown.placed != settings.placed and (
        agent.profile.moves_bodies or not is_gliding
    )
    traits.is_regrouped = inbox.group != traits.group
    traits.is_resized = inbox.radius != settings.radius or traits.is_regrouped
    traits.has_new_gaze = inbox.faced != settings.faced
    traits.is_paused = agent.shown.paused or inbox.push_time > 0
    speed = 0.0 if traits.is_paused else inbox.speed
    traits.has_new_traits = speed != settings.speed or has_new_filter or traits.has_new_gaze

    traits.speed = speed / tile if speed / tile > _STANDSTILL else 0.0
    traits.radius = max(inbox.radius / tile, tuning.LEAST_RADIUS)
    traits.mass = mass_of(inbox, tile)
    traits.clearance = clearance_of(agent.profile, inbox.radius)
    traits.team = inbox.team
    traits.layers = layers
    traits.avoids = avoids
    traits.turn_rate = UNLIMITED if inbox.looks else _limit_of(inbox.turn_rate)  # It then walks any way.
    settings.look_rate = _limit_of(inbox.turn_rate) * inbox.looks
    settings.speed = speed
    traits.acceleration = _limit_of(inbox.acceleration / tile)
    traits.is_vehicle = min(traits.acceleration, traits.turn_rate) < UNLIMITED
    traits.number = inbox.number
    traits.group = inbox.group
    traits.priority = inbox.priority


@subkernel
def _take_in_settings(settings: Settings, inbox: Inbox, shown: Shown) -> None:
    settings.position = inbox.put_at
    settings.gaze = inbox.gaze
    settings.onward = inbox.onward
    settings.look = inbox.look
    settings.radius = inbox.radius
    settings.is_pushed = inbox.pushed > settings.placed
    settings.placed = shown.placed
    settings.faced = inbox.faced
    settings.jumped = inbox.jumped


@subkernel
def _take_in_order(order: Arguments, inbox: Inbox, shown: Shown) -> None:
    order.point = inbox.point
    order.offset = inbox.offset
    order.pause = inbox.pause
    order.distance = inbox.distance
    order.min_distance = inbox.min_distance
    order.ordered = shown.ordered
    order.leader = inbox.leader
    order.point_count = inbox.point_count
    order.march = inbox.march
    order.leg = shown.leg
    order.kind = inbox.kind
    order.relation = inbox.relation
    order.told = inbox.told
    order.closest = inbox.closest
    order.in_sight = inbox.in_sight
    order.claims = inbox.claims
    order.loop = inbox.loop
    order.surround = inbox.surround
    order.finished = shown.finished


@kernel
def take_in(agents: Agents[Intake], slots: Ints) -> tuple[bool, bool, bool]:
    """Returns whether any has a team or masks, any is a vehicle, and any looks at something."""
    any_filtered = any_vehicle = any_looks = False
    for slot in slots:
        agent = agents[slot]
        _take_in_traits(agent)
        _take_in_settings(agent.settings, agent.inbox, agent.shown)
        _take_in_order(agent.order, agent.inbox, agent.shown)
        any_filtered |= is_filtered(agent.traits)
        any_vehicle |= agent.traits.is_vehicle
        any_looks |= agent.inbox.looks or agent.body.look != 0
    return any_filtered, any_vehicle, any_looks
