"""Stage: take in what the game wrote, once a frame. No other stage reads the inbox."""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import IMMOVABLE, UNLIMITED, Agents
from navdemo.crowd.filters import ALL_LAYERS, is_filtered
from navdemo.crowd.profile_data import ProfileData
from navdemo.crowd.vehicle import is_vehicle

_STANDSTILL = 1e-12  # Tiles a second. Dividing by less would overflow.
_WITHIN_LIMIT = 0.999  # Velocities and headings are rounded to single precision, which must not pass a limit.


@subkernel
def clearance_of(profile: ProfileData, world_radius: float) -> float:
    """A thin agent with a wide profile must not be smoothed through gaps that it may not take."""
    least = profile.size / 2 - tuning.PROFILE_PLAY if profile.size > 1 else tuning.LEAST_RADIUS
    most = tuning.HEXAGON_CLEARANCE if profile.ground.plane.hexagonal else math.inf
    return min(max(world_radius / profile.tile, least), most)


@subkernel
def _limit_of(rate: float) -> float:
    return UNLIMITED if math.isnan(rate) else min(rate * _WITHIN_LIMIT, UNLIMITED)


@kernel
def latch(agents: Agents, slots: Ints) -> tuple[bool, bool]:
    """Returns whether any has a team or masks, and whether any is a vehicle."""
    any_filtered = any_vehicle = False
    for slot in slots:
        inbox, given, params = agents.inbox[slot], agents.given[slot], agents.params[slot]
        params.is_placed, params.is_regrouped = inbox.placed != given.placed, inbox.group != given.group
        # On a link it is the library's to move, whatever the game's physics does.
        params.is_placed &= agents.profile.moves_bodies or not (agents.transit[slot].link and given.placed)
        params.is_resized = inbox.radius != given.radius or params.is_regrouped
        has_new_filter = (inbox.team, inbox.layers, inbox.avoids) != (given.team, given.layers, given.avoids)
        params.has_new_gaze, speed = inbox.faced != given.faced, inbox.speed / agents.profile.tile
        params.has_new_traits = inbox.speed != given.speed or has_new_filter or params.has_new_gaze
        params.speed = speed if speed > _STANDSTILL else 0.0
        params.radius = max(inbox.radius / agents.profile.tile, tuning.LEAST_RADIUS)
        area = (params.radius / tuning.DEFAULT_RADIUS) ** 2
        params.mass = area if math.isnan(inbox.mass) else min(max(inbox.mass, 1 / IMMOVABLE), IMMOVABLE)
        params.clearance = clearance_of(agents.profile, inbox.radius)
        params.team, params.layers = inbox.team, inbox.layers & ALL_LAYERS
        params.avoids, params.turn_rate = inbox.avoids & ALL_LAYERS, _limit_of(inbox.turn_rate)
        params.acceleration = _limit_of(inbox.acceleration / agents.profile.tile)
        any_filtered, any_vehicle = any_filtered or is_filtered(params), any_vehicle or is_vehicle(params)
        agents.given[slot] = inbox
    return any_filtered, any_vehicle
