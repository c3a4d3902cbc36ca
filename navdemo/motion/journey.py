"""An agent's route, in the forms that a game reads."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Record
from navdemo.grid.geometry import Geometry
from navdemo.motion.route import STEP
from navdemo.motion.rows import NO_OUTCOME
from navdemo.paths import Outcome, Path


class Journey(NamedTuple):
    """A snapshot that needs no swarm, so that a deleted agent can keep it."""

    row: Record
    steps: bytes  # The row's block of the pool.
    geometry: Geometry
    inset: float

    def path(self) -> Path | None:
        row = self.row
        if row["outcome"] == NO_OUTCOME:
            return None
        steps = np.frombuffer(self.steps, STEP, row["length"])
        cells = self.geometry.cells_of(steps["node"][~steps["added"]])
        return Path(Outcome(row["outcome"]), cells, float(row["cost"]), self.geometry, self.inset)

    def waypoints(self) -> Floats:
        row, geometry = self.row, self.geometry
        if not row["routed"]:
            return np.empty((0, 2))
        steps = np.frombuffer(self.steps, STEP)
        via, aim, last = (int(row[name] - row["block"]) for name in ("via", "aim", "last"))
        indices, leaps = sorted({via, aim}), steps["leap"].tolist()
        while indices[-1] < last:
            indices.append(indices[-1] + leaps[indices[-1]])
        points = geometry.centres_of(geometry.cells_of(steps["node"][indices]), self.inset)
        if row["end_x"] == row["goal_x"] and row["end_y"] == row["goal_y"]:
            points[-1] = row["world_goal_x"], row["world_goal_y"]
        else:
            points[-1] = geometry.world_at(row["end_x"], row["end_y"])
        is_distinct = np.append((np.abs(np.diff(points, axis=0)) > 1e-9).any(axis=1), True)
        return np.asarray(points[is_distinct])
