"""What tells agents apart: who keeps clear of whom, by masks and teams, and a number of each one's own."""

from navdemo._kernel import subkernel
from navdemo.crowd.agents.records import Member, Traits

DEFAULT_LAYERS = 1
ALL_LAYERS = 0xFFFF_FFFF
NO_TEAM = -(2**63)
_JITTERS = 1024
_GOLDEN_STEP = 633


@subkernel
def is_filtered(one: Traits) -> bool:
    return bool(one.team != NO_TEAM or one.layers != DEFAULT_LAYERS or one.avoids != ALL_LAYERS)


@subkernel
def keeps_clear(one: Traits, other: Traits) -> bool:
    return one.avoids & other.layers != 0


@subkernel
def are_opposed(team: int, other_team: int) -> bool:
    return team != other_team and team != NO_TEAM and other_team != NO_TEAM


@subkernel
def jitter_of(agent: Member) -> float:
    """From 0 up to 1, so that a crowd does not decide all at once or all alike."""
    # The golden ratio puts those who joined together far apart.
    return float(agent.traits.number * _GOLDEN_STEP % _JITTERS / _JITTERS)
