"""The agents that share a profile, and so a move table."""

import numpy as np

from navdemo._kernel import Ints
from navdemo.grid import Profile
from navdemo.grid.moves import NEVER, MoveTable
from navdemo.grid.sight import Ground
from navdemo.motion.review import Backlog
from navdemo.motion.route import Steps, Track


class Group:
    """What kernels need to move the agents of one profile."""

    def __init__(
        self, index: int, profile: Profile, table: MoveTable, steps: Steps, *, avoidance: bool, move: bool
    ) -> None:
        geometry, plane = table.geometry, table.geometry.plane
        self.index, self.profile, self.table = index, profile, table
        self.slots: Ints = np.empty(0, np.int32)
        self.backlog = Backlog(table)
        self.track = Track(
            Ground(plane, geometry.corners().ravel(), table.floor),
            steps,
            table.inset * plane.cell_width,
            table.inset * plane.cell_height,
            geometry.tile,
            table.moves.rule == NEVER and not avoidance,
            move,
        )
