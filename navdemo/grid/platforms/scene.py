"""What side-view kernels read.

A point of the *scene* is on the ground, but with y the way that things fall, and rows are counted that way
too. A body's place is the middle of its feet.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Floats, Record, Table, subkernel
from navdemo._kernel.vectors import Vector
from navdemo.grid.edges import NO_EDGES
from navdemo.grid.plane import OFF_MAP
from navdemo.grid.walls.ground import NO_SHAPES, Shapes
from navdemo.grid.walls.sweep import PLAY

AIR, SOLID, HAZARD, LADDER, ONE_WAY = range(5)  # Of a cell, or of a wall. No cell is the last.
HAIR = 1e-7  # Tiles of overlap that are rounding error.


class Foothold(Record):
    """Where a body stands for one node."""

    feet: complex
    left: complex  # As far as it can walk before another node takes over, like the next.
    right: complex
    to_left: Annotated[int, "i4"]  # The node that it walks on to, or 0. Likewise the next.
    to_right: Annotated[int, "i4"]
    seen_left: Annotated[float, "f4"]  # The box that its leaps depend on.
    seen_top: Annotated[float, "f4"]
    seen_right: Annotated[float, "f4"]
    seen_bottom: Annotated[float, "f4"]
    is_on_floor: bool
    is_on_ladder: bool


class Wall(Record):
    """The bounding box of a row of cells, of a side or of a fragment."""

    left: float
    top: float
    right: float
    bottom: float
    centre: complex  # Of the cell of...
    fragment: Annotated[int, "i4"]  # ...this, if it does not fill its box. Or else 0.
    kind: Annotated[int, "i4"]


class Physics(NamedTuple):
    """In tiles and seconds."""

    gravity: float = 0.0
    jump_height: float = 0.0
    air_speed: float = 0.0
    fall_speed: float = 0.0
    max_fall: float = 0.0
    climbs: bool = False
    drops_through: bool = False


class Scene(NamedTuple):
    stride: int
    rows: int
    cell_width: float
    cell_height: float
    is_flipped: bool  # Things fall towards the lattice's first row.
    half_width: float
    height: float  # Like that, a little less than it is, so that it passes a gap of its own size.
    lift: int  # Rows from the cell of a body's feet up to that of its node, which has its middle.
    physics: Physics
    kinds: Bytes  # By cell, like the next two.
    edges: Bytes
    shapes: Shapes
    costs: Floats  # By node, like the next.
    stands: Table[Foothold]
    walls: Table[Wall]  # Scratch.
    tally: Floats  # One number: the cells read, for the budget.


NO_SCENE = Scene(
    *(0, 0, 1.0, 1.0, False, 0.0, 0.0, 0),
    *(Physics(), NO_EDGES, NO_EDGES, NO_SHAPES, np.zeros(0), Foothold.zeros(0), Wall.zeros(0), np.zeros(0)),
)


@subkernel
def mirrored(scene: Scene, point: Vector) -> Vector:
    """A point of the ground in the scene, or the other way round."""
    return complex(point.real, scene.rows * scene.cell_height - point.imag) if scene.is_flipped else point


@subkernel
def turned_over(scene: Scene, offset: Vector) -> Vector:
    """Likewise for a vector."""
    return offset.conjugate() if scene.is_flipped else offset


@subkernel
def feet_of(scene: Scene, middle: Vector) -> Vector:
    """Of a body whose middle is at a point of the ground."""
    return mirrored(scene, middle) + complex(0.0, scene.height / 2 + PLAY)


@subkernel
def middle_over(scene: Scene, feet: Vector) -> Vector:
    return mirrored(scene, feet - complex(0.0, scene.height / 2 + PLAY))


@subkernel
def column_at(scene: Scene, x: float) -> int:
    return math.floor(min(max(x / scene.cell_width, -1.0), scene.stride))


@subkernel
def row_at(scene: Scene, y: float) -> int:
    return math.floor(min(max(y / scene.cell_height, -1e6), 1e6))


@subkernel
def feet_row(scene: Scene, y: float) -> int:
    """Feet on the line between two rows are in the upper."""
    return row_at(scene, y - 10 * HAIR)


@subkernel
def lattice_cell(scene: Scene, column: int, row: int) -> int:
    """Its index in the lattice, or `OFF_MAP`."""
    if not (0 < column < scene.stride - 1 and 0 < row < scene.rows - 1):
        return OFF_MAP
    return (scene.rows - 1 - row if scene.is_flipped else row) * scene.stride + column


@subkernel
def node_for_feet(scene: Scene, column: int, row: int) -> int:
    return lattice_cell(scene, column, row - scene.lift)


@subkernel
def feet_cell_of(scene: Scene, node: int) -> tuple[int, int]:
    """The column and the row."""
    row, column = divmod(int(np.int64(node)), scene.stride)
    return column, (scene.rows - 1 - row if scene.is_flipped else row) + scene.lift


@subkernel
def is_open(scene: Scene, node: int) -> bool:
    return bool(scene.costs[node] < math.inf)


@subkernel
def kind_at(scene: Scene, column: int, row: int) -> int:
    """The map has walls at its sides and no floor. What is solid in its top row goes on upwards."""
    if row >= scene.rows - 1:
        return HAZARD
    if not 0 < column < scene.stride - 1:
        return SOLID
    kind = int(np.int64(scene.kinds[lattice_cell(scene, column, max(row, 1))]))
    return kind if row > 0 or kind == SOLID else AIR


@subkernel
def step_down(scene: Scene) -> int:
    """As a step of the lattice."""
    return 3 if scene.is_flipped else 1


@subkernel
def has_fallen_out(scene: Scene, feet: Vector) -> bool:
    """Through the bottom of the map, which has no floor."""
    return bool(feet.imag - scene.height >= scene.rows * scene.cell_height)
