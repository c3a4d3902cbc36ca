"""Other path finders. Each does its set-up, and returns a function from two cells to a path's cells.

`costs` is None on a uniform map. A peer that cannot take costs returns None for any other.
"""

import math

import nano_astar
import numpy as np
import pyastar2d
import tcod.path
from pathfinding.core.diagonal_movement import DiagonalMovement
from pathfinding.core.grid import Grid as PythonGrid
from pathfinding.finder.a_star import AStarFinder
from w9_pathfinding import envs, pf


def _weights(blocked, costs, wall):
    return np.where(blocked, wall, 1.0 if costs is None else costs)


def tcod_astar(blocked, costs):
    finder = tcod.path.AStar(_weights(blocked, costs, 0).T.astype(np.float32), diagonal=math.sqrt(2))
    return lambda start, goal: [start, *finder.get_path(*start, *goal)]


def pyastar(blocked, costs):
    weights = _weights(blocked, costs, np.inf).astype(np.float32)
    return lambda start, goal: pyastar2d.astar_path(weights, start[::-1], goal[::-1], True)[:, ::-1]


def nano(blocked, costs):
    walls = blocked.astype(np.uint8)
    return (
        None
        if costs is not None
        else lambda start, goal: nano_astar.astar(walls, start[::-1], goal[::-1])[0][:, ::-1]
    )


def w9(blocked, costs):
    grid = envs.Grid(
        _weights(blocked, costs, -1),
        diagonal_movement=envs.DiagonalMovement.only_when_no_obstacle,
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )
    return pf.AStar(grid).find_path


def pure_python(blocked, costs):
    grid = PythonGrid(matrix=_weights(blocked, costs, 0).tolist())
    finder = AStarFinder(diagonal_movement=DiagonalMovement.only_when_no_obstacle)
    return lambda start, goal: [
        (n.x, n.y) for n in finder.find_path(grid.node(*start), grid.node(*goal), grid)[0]
    ]


COMPILED = {"tcod": tcod_astar, "pyastar2d": pyastar, "nano-astar": nano, "w9-pathfinding": w9}
