"""The outline of what an agent sees."""

import math

import numpy as np

from navdemo import Agent, Grid
from navdemo._kernel import Floats
from navdemo.ecs.senses import Cone
from navdemo.grid.access import geometry_of

_RAYS = 180  # To a whole turn.


def outline_of_view(grid: Grid, agent: Agent, cone: Cone) -> Floats:
    """n x 2 world points, of which the last is the first."""
    geometry = geometry_of(grid)
    eye = agent.position
    ahead_x, ahead_y = geometry.ground_offsets(*agent.heading)
    tiles = min(cone.distance / geometry.tile, geometry.node_count)  # Any more is off the map.
    count = math.ceil(_RAYS * cone.angle / math.tau) + 1
    angles = math.atan2(ahead_y, ahead_x) + np.linspace(-cone.angle / 2, cone.angle / 2, count)
    ends = eye + geometry.world_offsets(np.cos(angles), np.sin(angles)) * tiles
    rim = [hit.point if (hit := grid.raycast(eye, end)) else end for end in ends.tolist()]
    return np.array(rim if cone.angle == math.tau else [eye, *rim, eye])
