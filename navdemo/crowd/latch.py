"""Stage: take in what the game wrote, once a frame. No other stage reads the inbox."""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import IMMOVABLE, Agents
from navdemo.crowd.profile_data import ProfileData

_STANDSTILL = 1e-12  # Tiles a second. Dividing by less would overflow.


@subkernel
def clearance_of(profile: ProfileData, world_radius: float) -> float:
    """A thin agent with a wide profile must not be smoothed through gaps that it may not take."""
    least = profile.size / 2 - tuning.PROFILE_PLAY if profile.size > 1 else tuning.LEAST_RADIUS
    return max(world_radius / profile.tile, least)


@kernel
def latch(agents: Agents, slots: Ints) -> None:
    for slot in slots:
        inbox, given, params = agents.inbox[slot], agents.given[slot], agents.params[slot]
        params.is_placed, params.is_regrouped = inbox.placed != given.placed, inbox.group != given.group
        params.is_resized = inbox.radius != given.radius or params.is_regrouped
        params.has_new_speed, speed = inbox.speed != given.speed, inbox.speed / agents.profile.tile
        params.speed = speed if speed > _STANDSTILL else 0.0
        params.radius = max(inbox.radius / agents.profile.tile, tuning.LEAST_RADIUS)
        area = (params.radius / tuning.DEFAULT_RADIUS) ** 2
        params.mass = area if math.isnan(inbox.mass) else min(max(inbox.mass, 1 / IMMOVABLE), IMMOVABLE)
        params.clearance = clearance_of(agents.profile, inbox.radius)
        agents.given[slot] = inbox
