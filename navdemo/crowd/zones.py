"""Keeping a frame's walk short enough that no zone is passed unreported. Nothing here writes.

An agent's zones change at most once in a frame. So it is still in any that it is reported to have entered.
"""

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent
from navdemo.crowd.profile_data import ProfileData, cell_under
from navdemo.crowd.vectors import Vector, samples_for, span


@subkernel
def zones_at(profile: ProfileData, point: Vector) -> int:
    """The number of the set of zones that cover a point, or 0 for none."""
    return int(profile.zones[cell_under(profile.ground, point)]) if len(profile.zones) else 0


@subkernel
def has_changed_zones(agent: Agent) -> bool:
    """Whether this frame's walk has taken it into or out of any."""
    here = agent.tile.position if agent.profile.exclusive else agent.predicted.position
    return bool(zones_at(agent.profile, here) != agent.reported.zones)


@subroutine
def share_before_second_change(agent: Agent, start: Vector, by: Vector) -> float:
    """How much of a straight move it may make in this frame."""
    profile, samples = agent.profile, samples_for(span(by) / tuning.ZONE_SAMPLE)
    zones = zones_at(profile, start)
    has_changed = zones != agent.reported.zones
    for i in range(1, samples + 1 if profile.moves_bodies else 0):
        there = zones_at(profile, start + by * (i / samples))
        if there != zones and has_changed:
            return (i - 1) / samples
        zones, has_changed = there, has_changed or there != zones
    return 1.0


@subroutine
def zones_passed(profile: ProfileData, start: Vector, end: Vector) -> int:
    """The first set on a line that is neither end's, or 0."""
    first, last = zones_at(profile, start), zones_at(profile, end)
    samples = samples_for(span(end - start) / tuning.ZONE_SAMPLE)
    for i in range(1, samples):
        zones = zones_at(profile, start + (end - start) * (i / samples))
        if zones and zones != first and zones != last:
            return zones
    return 0
