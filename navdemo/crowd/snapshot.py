"""An agent's path in the forms that a game reads. Taking one changes nothing in the crowd."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, kernel
from navdemo.crowd.arrays import Agents
from navdemo.crowd.corridor import next_corner, point_of
from navdemo.crowd.profile_data import PATH_NODE, to_world
from navdemo.crowd.state import CrowdState
from navdemo.crowd.vectors import NOWHERE, span
from navdemo.grid.geometry import Geometry
from navdemo.paths import Outcome, Path
from navdemo.search.intrinsics import records_at


class PathSnapshot(NamedTuple):
    """It needs no crowd, so a deleted agent can keep it."""

    outcome: int
    cost: float
    nodes: bytes
    inset: float

    def path(self, geometry: Geometry) -> Path:
        nodes = np.frombuffer(self.nodes, PATH_NODE)
        cells = geometry.cells_of(nodes["node"][~nodes["added"]])
        return Path(Outcome(self.outcome), cells, self.cost, geometry, self.inset)


def snapshot_of(state: CrowdState, slot: int) -> PathSnapshot | None:
    """The answer that an agent has for its latest order, or the older one that it still walks."""
    path, target, given = state.agents.path[slot], state.agents.target[slot], state.agents.given[slot]
    is_latched = target["ordered"] == state.agents.inbox[slot]["ordered"]
    if (is_latched and path["target"] == target["serial"]) or state.agents.move[slot]["walking"]:
        nodes = state.nodes[path["first"] : path["last"]].tobytes()
        inset = state.group_at(given["group"]).table.inset
        return PathSnapshot(int(path["outcome"]), float(path["cost"]), nodes, inset)
    return None


def waypoints_of(state: CrowdState, slot: int) -> Floats:
    agents, path = state.agents_of(state.group_at(state.agents.given[slot]["group"])), state.agents.path[slot]
    points = np.empty(2 * max(path["last"] - path["first"] + 1, 0))
    return points[: 2 * _list_corners(agents, slot, points)].reshape(-1, 2).copy()


@kernel
def _list_corners(agents: Agents, slot: int, points: Floats) -> int:
    """The world points yet to be passed, with those that smoothing will find. Returns how many."""
    agent, count, before = records_at(agents, slot), 0, NOWHERE
    move, corners, path, index = agent.move, agent.corners, agent.path, agent.move.via
    while move.routed and corners.path == path.serial and index <= corners.last:
        point = point_of(agent, index)
        world = path.world_goal if point == path.goal else to_world(agents.profile, point)
        count, before = count + (not span(point - before) <= 1e-9), point
        points[2 * count - 2], points[2 * count - 1] = world.real, world.imag
        if index < corners.smoothed:
            index = move.aim if index < move.aim else index + agents.profile.leaps[index]
        else:
            index = max(next_corner(agent, point, index), index + 1)
    return count
