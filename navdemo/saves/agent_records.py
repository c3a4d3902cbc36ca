"""The agents' arrays in the exact part, and what must hold of them for the stages to be safe."""

from typing import Any

import numpy as np

from navdemo._archive import (
    ANY,
    COUNT,
    FINITE_OR_NAN,
    INT32,
    SIZE,
    SIZE_OR_INF,
    Archive,
    Range,
    below,
)
from navdemo._kernel import Bools, Bytes, Ints, kernel
from navdemo.crowd import orders, tuning
from navdemo.crowd.arrays import (
    LONGEST_TRAIL,
    LOST_LEADER,
    MOST_NEIGHBOURS,
    MOST_WAYPOINTS,
    NEVER,
    Guidance,
    Move,
    Query,
    Request,
)
from navdemo.crowd.report import Status
from navdemo.crowd.state import CrowdState
from navdemo.grid.profile import MAX_SIZE
from navdemo.navigation.queries import OUTCOMES, Lane
from navdemo.saves.schema import AGENTS


def serialize_records(archive: Archive, state: CrowdState) -> None:
    """After the pool of nodes. Slots are taken lowest first, so those past `admitted` are blank."""
    for name, bounds in _bounds_for(state).items():
        archive.fill(getattr(state.agents, name)[: state.admitted], bounds)


def _bounds_for(state: CrowdState) -> dict[str, dict[str, Range | None]]:
    """Each step writes `alarm`, `predicted` and `disc` before it reads them. `reported` is durable."""
    node = below(state.geometry.node_count)
    slot = below(len(state.agents.inbox))
    index = below(state.free_blocks.item(0))
    query, version, counter = below(len(Query)), Range(-1, 2**30), Range(0, 2**30)
    radius, share = Range(0, MAX_SIZE), Range(0, 1)
    shown = {"status": below(len(Status)), "facing": ANY, "leg": counter, "placed ordered": COUNT}
    shown |= {"goal": FINITE_OR_NAN, "remaining": SIZE_OR_INF}
    traits = "speed", "team", "layers", "avoids", "priority", "told"
    inbox: dict[str, Range | None] = {**shown, **{name: AGENTS[name][1] for name in traits}}
    inbox |= {
        "mass acceleration turn_rate": SIZE_OR_INF._replace(allows_nan=True),
        "point known": FINITE_OR_NAN,
    }
    inbox |= {"radius distance": SIZE, "faced number": COUNT, "entity leader_entity": None, "query": query}
    inbox |= {"group": Range(0, len(state.groups)), "leader": Range(LOST_LEADER, slot.most)}
    inbox |= {"point_count march": counter, "kind": below(len(orders.KINDS))}
    return {
        "inbox": inbox,
        "given": inbox,
        "params": {
            "speed mass acceleration turn_rate": SIZE,
            "radius clearance": radius,
            "team layers avoids": ANY,
        },
        "body": {"zones_passed": None},
        "validity": {"version": version, "escape": node, "broken_at urgency": Range(-NEVER, NEVER)},
        "target": {
            "serial ordered": COUNT,
            "point world": FINITE_OR_NAN,
            "radius": SIZE,
            "pace": share,
            "query": query,
            "leg failures": counter,
            "tries": version,
            "guidance": below(len(Guidance)),
            "motion_left": ANY,
        },
        "station": {"least_left absence look_at": SIZE_OR_INF, "route": COUNT, "restarts": ANY},
        "request": {
            "target seen": COUNT,
            "version": version,
            "world": FINITE_OR_NAN,
            "deadline": ANY,
            "start node": node,
            "priority": INT32,
            "state": below(len(Request)),
            "lane": below(len(Lane)),
            "query": query,
            "restarts prompts": ANY,
        },
        "path": {
            "serial target": COUNT,
            "version": version,
            "goal world_goal": FINITE_OR_NAN,
            "cost": SIZE_OR_INF,
            "first last broken_at": index,
            "outcome": below(len(OUTCOMES)),
            "power": below(31),
        },
        "corners": {"passed first smoothed last": index, "path": COUNT},
        "detour": {"count": Range(0, MOST_WAYPOINTS), "rejoin": index},
        "neighbours": {"count contacts": Range(0, MOST_NEIGHBOURS), "firm opposed": ANY, "slots": slot},
        "boundary": {"version": version, "gap other_gap": ANY},
        "steering": {"target": COUNT, "choices": ANY, "orbit": Range(-1, 1), "bias": Range(-16, 16)},
        "chosen": {},
        "permit": {"link since": counter},
        "transit": {"count crossed link": None, "wants": counter, "duration": SIZE},
        "tile": {
            "path target turn": COUNT,
            "version": version,
            "node origin home followed trail ranked next choice": node,
            "via": counter,
            "last": Range(-1, index.most),
            "trail_length": Range(0, LONGEST_TRAIL),
            "allowed onward": below(256),
            "tried": ANY,
            "progress reach": share,
        },
        "move": {
            "passed via aim": index,
            "escape": node,
            "stepped_in planned_in": counter,
            "speed": SIZE,
            "path_cost": SIZE_OR_INF,
            "state": below(Move.ON_LINK),
            "detour_left": Range(0, MOST_WAYPOINTS),
        },
        "goal": {"target": COUNT, "evictions": ANY, "point": FINITE_OR_NAN},
        "presence": {"radius": radius, "speed mass": SIZE, "state": below(len(Move))},
        "intent": {},
        "course": {"held": SIZE},
        "planning": {},
        "result": {**shown, "ground": FINITE_OR_NAN, "target": COUNT, "event told": below(4)},
    }


def check_records(archive: Archive, state: CrowdState) -> None:
    """After all else of the crowd is loaded."""
    agents, is_written = state.agents, np.zeros(len(state.agents.inbox), bool)
    is_written[list(state.written)] = True
    inbox, given, tile, groups = agents.inbox, agents.given, agents.tile, agents.inbox["group"]
    is_live = groups > 0
    is_latched = is_live & ~is_written

    def require(where: Bools, holds: Any, what: str) -> None:
        archive.require((holds | ~where).all(), what)

    require(is_written, is_live, "news of an agent that is gone")
    require(
        ~is_live, (given["march"] | tile["node"] | tile["origin"]) == 0, "an agent that is gone still in play"
    )
    archive.require(np.isin(state.queue.keys_in_use(), state.slots).all(), "a request for nobody")
    is_taken_in = (given["group"] == groups) & (given["point_count"] == inbox["point_count"])
    require(is_latched, is_taken_in, "an order that was never taken in")
    least = np.minimum.reduce(
        [agents.params["radius"], agents.params["clearance"], agents.presence["radius"]]
    )
    require(is_latched, least > tuning.LEAST_RADIUS / 2, "an agent of no size")
    sizes = np.array([0, *(group.profile.size for group in state.groups.values())])
    require(is_live, inbox["radius"] <= (sizes[groups] + 1e-6) * state.geometry.tile / 2, "an agent too wide")
    is_built = np.array([True, *(group.table.is_built for group in state.groups.values())])
    is_held = agents.validity["held"] & agents.move["held"] & ~agents.move["routed"]
    require(is_latched, is_built[groups] | is_held, "an agent that walks with no map")
    has_no_news = agents.validity["broken_at"] == NEVER
    require(is_latched, has_no_news | agents.planning["needed"], "news that is never read")
    require(
        is_live, agents.neighbours["contacts"] <= agents.neighbours["count"], "a contact that is no neighbour"
    )
    stride, count = state.geometry.plane.stride, state.geometry.node_count
    is_inner = (stride < tile["ranked"]) & (tile["ranked"] < count - stride - 1)
    require(is_live, is_inner | ((tile["allowed"] | tile["onward"]) == 0), "a step off the map")
    _check_corridors(archive, state, is_live)


def _check_corridors(archive: Archive, state: CrowdState, is_live: Bools) -> None:
    agents = state.agents
    path, corners, move, rejoin = agents.path, agents.corners, agents.move, agents.detour["rejoin"]
    first, last, broken_at = path["first"], path["last"], path["broken_at"]
    is_in_block = (first < last) & (last < first + (1 << path["power"].astype(np.int64)))
    is_in_block &= (broken_at == 0) | ((first <= broken_at) & (broken_at <= last))
    archive.require((is_in_block | (last == 0)).all(), "a path that overruns its block")
    is_routed = is_live & move["routed"]
    is_walking = move["walking"] | (agents.presence["walking"] & state.avoidance)
    archive.require(not (is_live & is_walking & ~is_routed).any(), "an agent that walks with no route")
    via, aim, smoothed = move["via"], move["aim"], corners["smoothed"]
    is_sound = (last > 0) & (corners["path"] == path["serial"]) & (first <= np.minimum(move["passed"], via))
    is_sound &= (np.maximum(move["passed"], via) <= aim) & (aim <= smoothed) & (smoothed <= corners["last"])
    is_sound &= (corners["last"] <= last) & ((smoothed == corners["last"]) | (not state.exclusive))
    is_sound &= (move["detour_left"] == 0) | ((first <= rejoin) & (rejoin <= smoothed))
    archive.require((is_sound | ~is_routed).all(), "an agent off its corridor")
    archive.require(
        _do_corners_join(state.leaps, aim[is_routed], smoothed[is_routed]), "corners that do not join"
    )


@kernel
def _do_corners_join(leaps: Bytes, firsts: Ints, lasts: Ints) -> bool:
    for i in range(len(firsts)):
        index = firsts[i]
        while index < lasts[i] and leaps[index]:
            index += leaps[index]
        if index != lasts[i]:
            return False
    return True
