"""Time `plan_drop` on a 10 x 20 board, for an easy landing, a hard one and an impossible one."""

import statistics
import timeit

import numpy as np

from navdemo import Grid
from navdemo.poses import Pose, Shape, plan_drop

HOOK = Shape(
    [
        [(-1, 0), (0, 0), (1, 0), (1, 1)],
        [(0, -1), (0, 0), (0, 1), (-1, 1)],
        [(1, 0), (0, 0), (-1, 0), (-1, -1)],
        [(0, 1), (0, 0), (0, -1), (1, -1)],
    ]
)
ROOF_WIDTHS = {"open drop into a corner": 0, "tuck under a long roof": 7, "sealed off: no plan": 10}


def milliseconds(roof_width):
    blocked = np.zeros((20, 10))
    blocked[16, :roof_width] = 1
    grid = Grid(blocked)
    times = timeit.repeat(lambda: plan_drop(grid, HOOK, Pose(4, 1, 0), Pose(1, 18, 0)), number=1, repeat=41)
    return statistics.median(times) * 1000


if __name__ == "__main__":
    for name, width in ROOF_WIDTHS.items():
        print(f"{name:26}{milliseconds(width):5.1f} ms")
