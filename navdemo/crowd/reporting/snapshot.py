"""An agent's path in the forms that a game reads. Taking one changes nothing in the crowd."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, kernel
from navdemo._kernel.vectors import NOWHERE, norm
from navdemo.crowd.agents.profile_data import PathNode, to_world
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.corridor import point_of, waypoint_of
from navdemo.crowd.following.pulling import next_corner, taut_corner
from navdemo.crowd.following.records import Routed
from navdemo.crowd.orders.records import Target
from navdemo.crowd.planning.records import MOST_WAYPOINTS, Answer
from navdemo.grid.geometry import Geometry
from navdemo.navigation.pathfinder import path_through
from navdemo.paths import Outcome, Path


class Traced(Routed):
    """All that it takes to show an agent's path."""

    target: Target
    path: Answer


class PathSnapshot(NamedTuple):
    """It needs no crowd, so a copy of an agent can keep it."""

    outcome: int
    cost: float
    nodes: bytes
    inset: float

    def path(self, geometry: Geometry) -> Path:
        nodes = np.frombuffer(self.nodes, PathNode.dtype)
        return path_through(
            Outcome(self.outcome), nodes["node"][~nodes["added"]], self.cost, geometry, self.inset
        )


def snapshot_of(agents: Agents[Traced], slot: int, ordered: int) -> PathSnapshot | None:
    """The answer that an agent has for its order of that number, or the older one that it still walks."""
    path = agents.path[slot]
    target = agents.target[slot]
    is_current = target["ordered"] == ordered and path["target"] == target["serial"]
    if (is_current or agents.intent[slot]["walking"]) and not (
        path["straight"] or agents.intent[slot]["conduct"]
    ):
        nodes = agents.profile.nodes[path["first"] : path["last"]].tobytes()
        return PathSnapshot(int(path["outcome"]), float(path["cost"]), nodes, agents.profile.inset)
    return None


def waypoints_of(agents: Agents[Traced], slot: int) -> Floats:
    if agents.target[slot]["relation"] == Relation.ALONG:
        return np.empty((0, 2))
    points = np.empty(
        2 * max(agents.path[slot]["last"] - agents.path[slot]["first"] + 1, 0) + 2 * MOST_WAYPOINTS
    )
    return points[: 2 * _list_corners(agents, slot, points)].reshape(-1, 2).copy()


@kernel
def _list_corners(agents: Agents[Traced], slot: int, points: Floats) -> int:
    """The world points yet to be passed, with those that smoothing will find. Returns how many."""
    agent = agents[slot]
    count = 0
    before = NOWHERE
    after = 0
    intent = agent.intent
    corridor = agent.corridor
    path = agent.path
    index = intent.waypoint
    for i in range(intent.detour_left * (intent.routed and corridor.path == path.serial)):
        world = to_world(agents.profile, waypoint_of(agent, intent.detour_left - 1 - i))
        count += 1
        points[2 * i] = world.real
        points[2 * i + 1] = world.imag
    while intent.routed and corridor.path == path.serial and index <= corridor.last:
        point = taut_corner(agent, before, after, index) if after else point_of(agent, index)
        world = path.world_goal if point == path.goal else to_world(agents.profile, point)
        count += not norm(point - before) <= 1e-9
        before = point
        points[2 * count - 2] = world.real
        points[2 * count - 1] = world.imag
        if index < corridor.smoothed:
            index = intent.corner if index < intent.corner else index + agents.profile.segment_nodes[index]
        else:
            after = index
            index = max(next_corner(agent, point, index), index + 1)
    return count
