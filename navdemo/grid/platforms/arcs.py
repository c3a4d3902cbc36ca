"""Leaps as lines, for overlays."""

import numpy as np

from navdemo._kernel import Floats, Ints, Table, kernel
from navdemo._kernel.vectors import pair
from navdemo.grid.links import DERIVED
from navdemo.grid.platforms.leaps import Leap, feet_in_leap, plan_leap
from navdemo.grid.platforms.reach import Reach
from navdemo.grid.platforms.scene import Scene, mirrored
from navdemo.grid.platforms.stands import is_joined_on_foot
from navdemo.grid.platforms.table import PlatformTable

_POINTS = 13  # On each.


def arcs_of(table: PlatformTable) -> Floats:
    """n x m x 2 world points of feet. Of the leaps from one side that land on one node, only the cheapest."""
    moves = table.moves
    order = np.flatnonzero(moves.link_traits["id"] == DERIVED)
    order = order[np.argsort(moves.link_cost[order], kind="stable")]
    (from_v, from_u), (to_v, to_u) = (
        np.divmod(ends[order], moves.stride) for ends in (moves.link_source, moves.link_target)
    )
    sides = 3 * np.sign(from_u - to_u) + np.sign(from_v - to_v)
    chosen = order[np.unique(9 * moves.link_target[order].astype(np.int64) + sides, return_index=True)[1]]
    points = np.empty(2 * _POINTS * len(chosen))
    count = _trace(
        table.scene,
        table.flights,
        moves.link_source[chosen],
        moves.link_target[chosen],
        Leap.zeros(1),
        points,
    )
    x, y = points[: 2 * _POINTS * count].reshape(-1, 2).T
    return np.stack(table.geometry.world_at(x, y), axis=-1).reshape(-1, _POINTS, 2)


@kernel
def _trace(
    scene: Scene, reach: Reach, sources: Ints, targets: Ints, leaps: Table[Leap], points: Floats
) -> int:
    count = 0
    leap = leaps[0]
    for index in range(len(sources)):
        source, target = sources[index] + 0, targets[index] + 0
        if not is_joined_on_foot(scene, source, target) and plan_leap(scene, reach, source, target, leap):
            for turn in range(_POINTS):
                feet = mirrored(scene, feet_in_leap(scene, leap, leap.duration * turn / (_POINTS - 1)))
                at = 2 * (count * _POINTS + turn)
                points[at], points[at + 1] = pair(feet)
            count += 1
    return count
