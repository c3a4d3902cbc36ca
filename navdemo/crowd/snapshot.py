"""An agent's path in the forms that a game reads. Taking one changes nothing in the crowd."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, kernel
from navdemo.crowd.arrays import MOST_WAYPOINTS, Agents
from navdemo.crowd.corridor import next_corner, point_of, waypoint_of
from navdemo.crowd.profile_data import PATH_NODE, to_world
from navdemo.crowd.vectors import NOWHERE, span
from navdemo.grid.geometry import Geometry
from navdemo.paths import Outcome, Path
from navdemo.search.intrinsics import records_at


class PathSnapshot(NamedTuple):
    """It needs no crowd, so a copy of an agent can keep it."""

    outcome: int
    cost: float
    nodes: bytes
    inset: float

    def path(self, geometry: Geometry) -> Path:
        nodes = np.frombuffer(self.nodes, PATH_NODE)
        cells = geometry.cells_of(nodes["node"][~nodes["added"]])
        return Path(Outcome(self.outcome), cells, self.cost, geometry, self.inset)


def snapshot_of(agents: Agents, slot: int, ordered: int) -> PathSnapshot | None:
    """The answer that an agent has for its order of that number, or the older one that it still walks."""
    path, target = agents.path[slot], agents.target[slot]
    is_current = target["ordered"] == ordered and path["target"] == target["serial"]
    if (is_current or agents.move[slot]["walking"]) and not path["straight"]:
        nodes = agents.profile.nodes[path["first"] : path["last"]].tobytes()
        return PathSnapshot(int(path["outcome"]), float(path["cost"]), nodes, agents.profile.inset)
    return None


def waypoints_of(agents: Agents, slot: int) -> Floats:
    points = np.empty(
        2 * max(agents.path[slot]["last"] - agents.path[slot]["first"] + 1, 0) + 2 * MOST_WAYPOINTS
    )
    return points[: 2 * _list_corners(agents, slot, points)].reshape(-1, 2).copy()


@kernel
def _list_corners(agents: Agents, slot: int, points: Floats) -> int:
    """The world points yet to be passed, with those that smoothing will find. Returns how many."""
    agent, count, before = records_at(agents, slot), 0, NOWHERE
    move, corners, path, index = agent.move, agent.corners, agent.path, agent.move.via
    for i in range(move.detour_left * (move.routed and corners.path == path.serial)):
        world, count = to_world(agents.profile, waypoint_of(agent, move.detour_left - 1 - i)), count + 1
        points[2 * i], points[2 * i + 1] = world.real, world.imag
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
