"""Who keeps clear of whom, by the masks and teams in two agents' `params`. Nothing here writes."""

from navdemo._kernel import Record, subkernel

DEFAULT_LAYERS, ALL_LAYERS = 1, 0xFFFF_FFFF
NO_TEAM = -(2**63)


@subkernel
def is_filtered(one: Record) -> bool:
    return bool(one.team != NO_TEAM or one.layers != DEFAULT_LAYERS or one.avoids != ALL_LAYERS)


@subkernel
def keeps_clear(one: Record, other: Record) -> bool:
    return bool(one.avoids & other.layers)


@subkernel
def are_opposed(team: int, other_team: int) -> bool:
    return team != other_team and team != NO_TEAM and other_team != NO_TEAM


@subkernel
def is_firm(neighbours: Record, index: int) -> bool:
    """Whether a neighbour will neither make way for this agent nor be moved by it."""
    return bool(neighbours.firm >> index & 1)
