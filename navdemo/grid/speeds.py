"""How fast a profile walks on each node, as a factor on its agents' speed."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, subkernel


class Speeds(NamedTuple):
    terrain: Ints  # By node. It follows the map's edits in place.
    factors: Floats  # By terrain. Those that the map learns of later lie beyond its end.


EVEN_SPEEDS = Speeds(np.zeros(0, np.int32), np.zeros(0))


@subkernel
def speed_factor_at(speeds: Speeds, node: int) -> float:
    terrain = speeds.terrain[node] if len(speeds.terrain) else 0
    return float(speeds.factors[terrain]) if terrain < len(speeds.factors) else 1.0
