"""The events of links and zones, from what changed in each agent's result."""

from typing import Any, TypeAlias

import numpy as np

from navdemo._kernel import Records
from navdemo.crowd.following.records import MOST_CROSSINGS
from navdemo.crowd.state import CrowdState
from navdemo.grid.access import handle_of
from navdemo.grid.grid import layers_of

LINK_ENTERED = "on_link_entered"
LINK_LEFT = "on_link_left"
ZONE_ENTERED = "on_zone_entered"
ZONE_LEFT = "on_zone_left"
Passage: TypeAlias = tuple[int, str, Any]  # A slot, the name of an event, and its link or zone.
_SPARE_HANDLES = 16  # Of removed things, which may gather before all agents are looked at.


def passages_of(state: CrowdState, changes: Records) -> list[Passage]:
    """Each agent's in the order that they happened, and the oldest agent's first."""
    agents = state.agents
    members = state.zones.members
    events = list[Passage]()
    changes = changes[np.argsort(agents.traits["number"][changes["slot"]])]
    for slot, before, between, link, count in changes.tolist():
        announced = agents.announced[slot]
        crossed = agents.crossing[slot]["crossed"].tolist()
        happened = _zone_events(members(before), members(between)) if before != between else []
        ends = _zone_events(members(between), members(announced["zones"]))
        happened += [event for event in ends if event[0] == ZONE_LEFT]
        for index in range(count, announced["crossings"]):
            if not link:
                happened.append((LINK_ENTERED, crossed[index % MOST_CROSSINGS]))
            happened.append((LINK_LEFT, crossed[index % MOST_CROSSINGS]))
            link = 0
        if announced["link"] and not link:
            happened.append((LINK_ENTERED, int(announced["link"])))
        happened += [event for event in ends if event[0] == ZONE_ENTERED]
        # A zone that was passed may have been removed in mid-frame, before anyone was told of it.
        events += [(slot, name, place) for name, each in happened if (place := _handle_for(state, each))]
    _forget_removed(state)
    return events


def _zone_events(before: list[int], after: list[int]) -> list[tuple[str, int]]:
    left = [(ZONE_LEFT, zone) for zone in sorted(set(before).difference(after))]
    return left + [(ZONE_ENTERED, zone) for zone in sorted(set(after).difference(before))]


def _handle_for(state: CrowdState, switch_id: int) -> Any:
    """The grid forgets what is removed, and an agent may have yet to leave that."""
    if switch_id not in state.passages.entered:
        state.passages.entered[switch_id] = handle_of(state.navigation.grid, switch_id)
    return state.passages.entered[switch_id]


def _forget_removed(state: CrowdState) -> None:
    grid = state.navigation.grid
    layers = layers_of(grid)
    if len(state.passages.entered) > 2 * (len(layers.links) + len(layers.zones)) + _SPARE_HANDLES:
        in_use = set(state.agents.announced["link"][state.slots].tolist())
        kept = (each for each in state.passages.entered if each in in_use or handle_of(grid, each))
        state.passages.entered = {each: state.passages.entered[each] for each in kept}
