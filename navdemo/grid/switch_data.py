"""What the handles of obstacles, links and zones are handles on."""

import dataclasses
from typing import TypeAlias

from navdemo._kernel import Longs
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.shapes.rounding import Placement

MOST_IDS = 2**30  # Of obstacles, links and zones together. Kernels and saves keep an id in 32 bits.


@dataclasses.dataclass
class ObstacleData:
    placement: Placement
    key: str | None
    opaque: bool
    outlines: tuple[Outline, ...] = ()  # Which its fragments were cut from.
    is_shape: bool = False  # If not, it fills its cells whatever its outlines.
    enabled: bool = False
    id: int = 0
    name: str | None = None

    @property
    def cells(self) -> Longs:
        return self.placement.rounded


@dataclasses.dataclass
class LinkData:
    """Its ends are nodes. Only an exit of a world has several sources."""

    sources: tuple[int, ...]
    target: int
    cost: float
    both_ways: bool
    duration: float
    capacity: int | None
    key: str | None
    enabled: bool = False
    id: int = 0
    name: str | None = None


@dataclasses.dataclass
class ZoneData:
    cells: Longs
    opaque: bool = False
    enabled: bool = False
    id: int = 0
    name: str | None = None


SwitchData: TypeAlias = ObstacleData | LinkData | ZoneData
