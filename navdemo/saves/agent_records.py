"""The agents' arrays in the exact part, and what must hold of them for the stages to be safe."""

from typing import Any

import numpy as np

from navdemo._archive import (
    Archive,
    Range,
    below,
)
from navdemo._checks import LARGEST
from navdemo._kernel import Bools, Bytes, Ints, kernel
from navdemo.crowd import orders
from navdemo.crowd.agents.fields import Bound
from navdemo.crowd.agents.records import LOST_LEADER
from navdemo.crowd.agents.tuning import LEAST_RADIUS
from navdemo.crowd.following.records import Footing
from navdemo.crowd.planning.records import INTACT
from navdemo.crowd.state import CrowdState


def serialize_records(archive: Archive, state: CrowdState) -> None:
    """After the pool of nodes. Slots are taken lowest first, so those past `admitted` are blank."""
    limits = {
        Bound.NODE: below(state.geometry.node_count),
        Bound.SLOT: below(state.capacity),
        Bound.INDEX: below(state.planner.pool.used),
        Bound.GROUP: Range(0, len(state.groups)),
        Bound.LEADER: Range(LOST_LEADER, state.capacity - 1),
        Bound.ORDER_KIND: below(len(orders.KINDS)),
    }
    for name, record in state.records.items():
        bounds = {field: limits.get(each, each) for field, each in record.bounds.items()}
        archive.fill(getattr(state.agents, name)[: state.admitted], bounds)


def check_records(archive: Archive, state: CrowdState) -> None:
    """After all else of the crowd is loaded."""
    agents = state.agents
    is_written = np.zeros(len(state.agents.inbox), bool)
    is_written[list(state.written)] = True
    inbox = agents.inbox
    groups = inbox["group"]
    is_live = groups > 0
    is_known = is_live & ~is_written

    def require(where: Bools, holds: Any, what: str) -> None:
        archive.require((holds | ~where).all(), what)

    require(is_written, is_live, "news of an agent that is gone")
    require(~is_live, agents.order["march"] == 0, "an agent that is gone still in play")
    archive.require(np.isin(state.queue.keys_in_use(), state.slots).all(), "a request for nobody")
    is_taken_in = (agents.traits["group"] == groups) & (agents.order["point_count"] == inbox["point_count"])
    require(is_known, is_taken_in, "an order that was never taken in")
    least = np.minimum(agents.traits["radius"], agents.traits["clearance"])
    require(is_known, least > LEAST_RADIUS / 2, "an agent of no size")
    for name in "acceleration", "turn_rate":
        require(is_live, ~(inbox[name] < 1 / LARGEST), f"no {name}")
        require(is_known, agents.traits[name] > 0.5 / LARGEST**2, f"no {name}")
    sizes = np.array([0, *(group.profile.size for group in state.groups.values())])
    require(is_live, inbox["radius"] <= (sizes[groups] + 1e-6) * state.geometry.tile / 2, "an agent too wide")
    has_footing = np.array([True, *(group.table.has_footing for group in state.groups.values())])
    is_held = (
        agents.validity["is_held"] & (agents.intent["footing"] == Footing.HELD) & ~agents.intent["routed"]
    )
    require(is_known, has_footing[groups] | is_held, "an agent that walks with no map")
    has_no_news = agents.validity["broken_at"] == INTACT
    require(is_known, has_no_news | agents.visit["is_due"], "news that is never read")
    _check_corridors(archive, state, is_live)


def _check_corridors(archive: Archive, state: CrowdState, is_live: Bools) -> None:
    agents = state.agents
    path = agents.path
    corridor = agents.corridor
    intent = agents.intent
    rejoin = agents.detour["rejoin"] if "detour" in state.records else -1
    first = path["first"]
    last = path["last"]
    broken_at = path["broken_at"]
    is_in_block = (first < last) & (last < first + (1 << path["power"].astype(np.int64)))
    is_in_block &= (broken_at == 0) | ((first <= broken_at) & (broken_at <= last))
    archive.require((is_in_block | (last == 0)).all(), "a path that overruns its block")
    gaits = np.array([False, *(group.gait.tile_by_tile for group in state.groups.values())])
    is_by_tiles = gaits[agents.traits["group"]]
    is_routed = is_live & intent["routed"]
    is_walking = intent["walking"]
    archive.require(not (is_live & is_walking & ~is_routed).any(), "an agent that walks with no route")
    waypoint = intent["waypoint"]
    corner = intent["corner"]
    smoothed = corridor["smoothed"]
    is_sound = (
        (last > 0) & (corridor["path"] == path["serial"]) & (first <= np.minimum(intent["passed"], waypoint))
    )
    is_sound &= (
        (np.maximum(intent["passed"], waypoint) <= corner)
        & (corner <= smoothed)
        & (smoothed <= corridor["last"])
    )
    is_sound &= (corridor["last"] <= last) & ((smoothed == corridor["last"]) | ~is_by_tiles)
    is_sound &= (intent["detour_left"] == 0) | ((first <= rejoin) & (rejoin <= smoothed))
    archive.require((is_sound | ~is_routed).all(), "an agent off its corridor")
    archive.require(
        _do_corners_join(state.segment_nodes, corner[is_routed], smoothed[is_routed]),
        "corners that do not join",
    )


@kernel
def _do_corners_join(segment_nodes: Bytes, firsts: Ints, lasts: Ints) -> bool:
    for i in range(len(firsts)):
        index = firsts[i]
        while index < lasts[i] and segment_nodes[index]:
            index += segment_nodes[index]
        if index != lasts[i]:
            return False
    return True
