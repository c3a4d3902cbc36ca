"""Keeping a frame's walk short enough that no zone is passed unreported. Nothing here writes.

An agent's zones change at most once in a frame. So it is still in any that it is reported to have entered.
"""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, samples_for
from navdemo.crowd.agents.profile_data import zones_at
from navdemo.crowd.agents.tuning import ZONE_SAMPLE
from navdemo.crowd.following.records import Walker


@subkernel
def has_changed_zones(agent: Walker, here: Vector) -> bool:
    """Whether this frame's walk to `here` has taken it into or out of any."""
    return bool(zones_at(agent.profile, here) != agent.announced.zones)


@subroutine
def share_before_second_change(agent: Walker, start: Vector, by: Vector) -> float:
    """How much of a straight move it may make in this frame."""
    profile = agent.profile
    samples = samples_for(norm(by) / ZONE_SAMPLE)
    zones = zones_at(profile, start)
    has_changed = zones != agent.announced.zones
    for i in range(1, samples + 1 if profile.moves_bodies else 0):
        there = zones_at(profile, start + by * (i / samples))
        if there != zones and has_changed:
            return (i - 1) / samples
        has_changed = has_changed or there != zones
        zones = there
    return 1.0
