"""Where a map's cells lie in the world and on the lattice. `plane.py` defines the terms."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navdemo._checks import Cell, Point
from navdemo._kernel import Bools, Floats, Ints, Longs, kernel
from navdemo.grid.plane import (
    OFF_MAP,
    STEP_U,
    STEP_V,
    Plane,
    ground_of,
    lattice_of,
    lattice_offset,
    nearest_hexagon,
    world_of_lattice,
)


class Geometry:
    """Cells that are the lattice itself: orthogonal, isometric and oblique maps.

    `origin` is the outer corner of cell (0, 0), and `u_step` and `v_step` lead to the next column and row,
    in world units. `ground_size` is a cell's true width and height, in the units of `speed` and `radius`.
    """

    is_staggered = False  # If not, the lattice is the map with a border of one node.

    def __init__(
        self, width: int, height: int, origin: Point, u_step: Point, v_step: Point, ground_size: Point
    ) -> None:
        self.width, self.height = width, height
        self.arguments: tuple[Any, ...] = origin, u_step, v_step, ground_size  # For saves.
        self.tile = float(min(ground_size))  # World units to one ground unit.
        cell_size = ground_size[0] / self.tile, ground_size[1] / self.tile
        self.plane = _plane(width + 2, height + 2, False, *cell_size, 0, *u_step, *v_step, *origin, 1, 1)

    @property
    def node_count(self) -> int:
        return self.plane.stride * self.plane.rows

    def lattice_of(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The lattice column and row of a cell, or of arrays of them."""
        return x + 1, y + 1

    def cell_of(self, u: Any, v: Any) -> tuple[Any, Any]:
        """The inverse of `lattice_of`."""
        return u - 1, v - 1

    def contains(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.width and 0 <= cell[1] < self.height

    def are_on_map(self, x: Longs, y: Longs) -> Bools:
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def contains_node(self, node: int) -> bool:
        return self.contains(self.cell_of(*self.lattice_of_node(node)))

    def step_offsets(self) -> Ints:
        """By step, the change in node that it makes."""
        return np.array(STEP_V, np.int32) * self.plane.stride + np.array(STEP_U, np.int32)

    def lattice_of_node(self, node: int) -> tuple[int, int]:
        """The lattice column and row of a node."""
        v, u = divmod(node, self.plane.stride)
        return u, v

    def node_of(self, cell: Cell) -> int:
        """A cell's node, or `OFF_MAP`."""
        if not self.contains(cell):
            return OFF_MAP
        u, v = self.lattice_of(*cell)
        return int(v * self.plane.stride + u)

    def nodes_of(self, cells: Longs) -> Ints:
        """The nodes of n x 2 cells, with `OFF_MAP` for those off it."""
        x, y = cells[:, 0], cells[:, 1]
        u, v = self.lattice_of(x, y)
        on_map = self.are_on_map(x, y)
        return np.where(on_map, v * self.plane.stride + u, OFF_MAP).astype(np.int32)

    def cells_of(self, nodes: Ints) -> Ints:
        """The n x 2 cells of nodes."""
        v, u = np.divmod(nodes, np.int32(self.plane.stride))
        return np.stack(self.cell_of(u, v), axis=-1, dtype=np.int32)

    def nodes_at(self, indices: Longs) -> Ints:
        """The nodes of indices into a flattened [y, x] array."""
        nodes = indices.astype(np.int32)
        nodes += nodes // self.width * 2 + (self.plane.stride + 1)  # Each row before it has two border nodes.
        return nodes

    def indices_between(self, first: int, last: int) -> Longs:
        """`indices_of` a range of nodes."""
        indices = np.empty(last - first, np.int64)
        _write_indices(first, self.width, self.height, indices)
        return indices

    def indices_of(self, nodes: Ints) -> Longs:
        """The inverse of `nodes_at`, with -1 for a node off the map."""
        v = nodes // self.plane.stride
        x, y = self.cell_of(nodes - v * self.plane.stride, v)
        on_map = self.are_on_map(x, y)
        return np.where(on_map, y * self.width + x, -1).astype(np.int64)

    def as_map(self, per_node: NDArray[Any]) -> NDArray[Any]:
        """Values by node as a new [y, x] array."""
        return np.array(per_node.reshape(self.plane.rows, self.plane.stride)[self._cells_in_lattice()])

    def as_lattice(self, per_cell: NDArray[Any], outside: float) -> NDArray[Any]:
        """A [y, x] array as values by node."""
        lattice = np.full((self.plane.rows, self.plane.stride), outside, per_cell.dtype)
        lattice[self._cells_in_lattice()] = per_cell
        return lattice.ravel()

    def _cells_in_lattice(self) -> tuple[Any, Any]:
        return slice(1, -1), slice(1, -1)

    def cell_at(self, point: Point) -> Cell:
        """The cell under a world point, which may be off the map."""
        plane = self.plane
        u, v = lattice_offset(plane, point[0] - plane.origin_x, point[1] - plane.origin_y)
        column, row = math.floor(u), math.floor(v)
        if plane.hexagonal:
            step_u, step_v = nearest_hexagon(plane, u - column - 0.5, v - row - 0.5)
            column, row = column + step_u, row + step_v
        return self.cell_of(column + int(plane.origin_u), row + int(plane.origin_v))

    def world_of(self, u: Any, v: Any) -> tuple[Any, Any]:
        """The world point at a lattice point, or arrays of them. Centres lie at halves."""
        return world_of_lattice(self.plane, u, v)

    def centres_of(self, cells: NDArray[Any], inset: float = 0.0) -> Floats:
        """The n x 2 world centres of n x 2 cells, moved on by `inset` cells along both lattice axes."""
        u, v = self.lattice_of(cells[:, 0], cells[:, 1])
        return np.stack(self.world_of(u + 0.5 + inset, v + 0.5 + inset), axis=-1)

    @property
    def is_upright(self) -> bool:
        """Whether its rows lie along x and its columns along y, so that it can be seen from the side."""
        return not (self.is_staggered or self.plane.u_y or self.plane.v_x) and self.plane.u_x > 0

    def corners(self) -> Floats:
        """A cell's corners in order, as k x 2 ground offsets from its centre."""
        width = self.plane.cell_width
        height = self.plane.cell_height
        shear = self.plane.shear
        if not self.plane.hexagonal:
            x, y = width / 2, height / 2
            return np.array([-x, -y, x, -y, x, y, -x, y]).reshape(4, 2)
        # Each corner is as far from this centre as from two adjacent neighbours.
        ring = np.array([(width, 0), (shear, height), (shear - width, height)])
        ring = np.concatenate([ring, -ring])
        xs, ys = ring.T
        next_x, next_y = np.roll(ring, -1, axis=0).T
        square = xs * xs + ys * ys
        next_square = next_x * next_x + next_y * next_y
        corners = np.stack([square * next_y - next_square * ys, next_square * xs - square * next_x], axis=-1)
        return np.asarray(corners / (2 * (xs * next_y - ys * next_x))[:, None])

    def outline(self) -> Floats:
        """A cell's corners in order, as k x 2 world offsets from its centre."""
        return self.world_offsets(*self.corners().T)

    def world_at(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The world point at a ground point, or arrays of them."""
        return self.world_of(*lattice_of(self.plane, x, y))

    def world_offsets(self, x: Any, y: Any) -> Floats:
        """Ground vectors as world vectors, with x and y along the last axis."""
        plane = self.plane
        x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
        u, v = lattice_of(plane, x, y)
        return np.stack([u * plane.u_x + v * plane.v_x, u * plane.u_y + v * plane.v_y], axis=-1)

    def ground_offsets(self, x: Any, y: Any) -> tuple[Any, Any]:
        """World vectors as ground vectors."""
        return ground_of(self.plane, *lattice_offset(self.plane, x, y))


class StaggeredGeometry(Geometry):
    """Diamonds or hexagons, in lines of which every other one is shifted by half a cell.

    `first_centre` is the world centre of cell (0, 0). `pitch` is the signed world distance from one column
    and one row to the next. `axis` is Tiled's stagger axis: "y" shifts rows and "x" shifts columns.
    """

    is_staggered = True

    def __init__(
        self,
        width: int,
        height: int,
        first_centre: Point,
        pitch: Point,
        *,
        axis: str,
        first_shifted: bool,
        hexagonal: bool,
    ) -> None:
        self.width, self.height = width, height
        self.arguments = first_centre, pitch, axis, bool(first_shifted), bool(hexagonal)
        self._swapped = axis == "x"
        self._first_shifted = int(first_shifted)
        self._hexagonal = hexagonal
        # Work as if rows were shifted: `along` runs within a line of cells and `across` from line to line.
        length, lines = self._swap(width, height)
        along, across = self._swap(*pitch)
        if hexagonal:
            self._margin = lines // 2 + 2, 1
            size = length + lines // 2 + 4, lines + 2
            u_step, v_step = self._swap(along, 0), self._swap(along / 2, across)
            # Hexagons this flat are a tilted view of regular ones; as drawn, nearest centres would not touch.
            line_gap = abs(across) if abs(across) > 0.6 * abs(along) else abs(along) * math.sqrt(3) / 2
            self.tile = min(abs(along), math.sqrt(along * along / 4 + line_gap * line_gap))
            cell = abs(along) / self.tile, line_gap / self.tile, abs(along) / 2 / self.tile
        else:
            self._margin = 1, length + 1
            size = (length + lines // 2 + 4,) * 2
            u_step, v_step = self._swap(along / 2, across), self._swap(-along / 2, across)
            self.tile = abs(along if axis == "y" else 2 * across) / math.sqrt(2)
            cell = 1, 1, 0
        origin = [first_centre[i] - (u_step[i] + v_step[i]) / 2 for i in (0, 1)]
        self.plane = _plane(*size, hexagonal, *cell, *u_step, *v_step, *origin, *self._margin)

    def _swap(self, x: Any, y: Any) -> tuple[Any, Any]:
        return (y, x) if self._swapped else (x, y)

    def lattice_of(self, x: Any, y: Any) -> tuple[Any, Any]:
        place, line = self._swap(x, y)
        slid = (line + self._first_shifted) // 2
        u, v = (place - slid, line) if self._hexagonal else (place + line - slid, slid - place)
        return u + self._margin[0], v + self._margin[1]

    def cell_of(self, u: Any, v: Any) -> tuple[Any, Any]:
        u, v = u - self._margin[0], v - self._margin[1]
        line = v if self._hexagonal else u + v
        slid = (line + self._first_shifted) // 2
        return self._swap(u + slid if self._hexagonal else slid - v, line)

    def nodes_at(self, indices: Longs) -> Ints:
        y, x = np.divmod(indices.astype(np.int32), np.int32(self.width))
        u, v = self.lattice_of(x, y)
        return np.asarray(v * self.plane.stride + u)

    def indices_between(self, first: int, last: int) -> Longs:
        return self.indices_of(np.arange(first, last, dtype=np.int32))

    def _cells_in_lattice(self) -> tuple[Any, Any]:
        y, x = np.indices((self.height, self.width), np.int32)
        u, v = self.lattice_of(x, y)
        return v, u


def _plane(stride: int, rows: int, hexagonal: bool, *reals: float) -> Plane:
    return Plane(int(stride), int(rows), bool(hexagonal), tuple(reals[:3]) == (1, 1, 0), *map(float, reals))


@kernel
def _write_indices(first: int, width: int, height: int, indices: Longs) -> None:
    """For the nodes from `first` on of a lattice that is not staggered, with -1 for those of the border."""
    v, u = divmod(first, width + 2)
    for i in range(len(indices)):
        indices[i] = (v - 1) * width + u - 1 if 0 < u <= width and 0 < v <= height else -1
        v += u > width
        u = 0 if u > width else u + 1


def centres_on_ground(plane: Plane, nodes: Ints) -> NDArray[np.complex128]:
    v, u = np.divmod(nodes, plane.stride)
    return np.asarray((u + 0.5) * plane.cell_width + (v + 0.5) * complex(plane.shear, plane.cell_height))
