"""The distances of landmarks in memory and in saves."""

import math

import numpy as np

from navdemo._archive import ANY, Archive, Range, below
from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.intrinsics import LANES, Shorts
from navdemo.grid.move_table import MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.search.astar import SearchState, cost_at
from navdemo.search.heuristics import FARTHEST, LandmarkDistances
from navdemo.search.jump_table import JumpTable
from navdemo.search.searcher import Searcher
from navdemo.search.work import Meter

BYTES_PER_DISTANCE = 2
UNITS = Range(1e-24, 1e36)
_NUDGE = 1e-6  # Units. A whole number of them must not be rounded down for an error in its last bit.


def serialize_distances(archive: Archive, distances: LandmarkDistances) -> LandmarkDistances:
    """As differences from node to node, which repeat and so compress."""
    rows = distances.values[:-LANES].reshape(-1, distances.pitch)
    differences = rows if archive.is_loading else np.diff(rows, axis=0, prepend=np.uint16(0))
    archive.fill(differences, ANY)
    if archive.is_loading:
        _add_up(distances)
    return distances._replace(unit=archive.real(distances.unit, UNITS))


def serialize_origins(archive: Archive, origins: list[Ints], node_count: int) -> list[Ints]:
    listed = archive.each(origins, np.zeros(0, np.int32), LANES + 1)
    return [archive.array(nodes, below(node_count), Range(0, node_count)) for nodes in listed]


def measure_again(table: MoveTable, origins: list[Ints], distances: LandmarkDistances) -> None:
    (jump_table := JumpTable(table)).catch_up(Meter())
    searcher = Searcher(len(table.floor))
    for column, nodes in enumerate(origins):
        searcher.begin_flood(jump_table.jumps, nodes, Meter())
        searcher.flood(jump_table.jumps, math.inf, Meter())
        _write_column(searcher.state, distances, column)


def aligned_zeros(count: int) -> Shorts:
    """Zeros that begin on a cache line, so that one line holds all of a node's distances."""
    spare: Shorts = untouched_zeros(count + LANES, np.uint16)
    skip = -spare.ctypes.data % (LANES * BYTES_PER_DISTANCE) // BYTES_PER_DISTANCE
    return spare[skip : skip + count]


def realigned(distances: LandmarkDistances) -> LandmarkDistances:
    """The same distances on a cache line again, which a copied array seldom is."""
    values = aligned_zeros(len(distances.values))
    values[:] = distances.values
    return distances._replace(values=values)


@kernel
def _add_up(distances: LandmarkDistances) -> None:
    for index in range(distances.pitch, len(distances.values) - LANES):
        distances.values[index] += distances.values[index - distances.pitch]


@subkernel
def in_units(distances: LandmarkDistances, cost: float) -> int:
    return int(min(cost / distances.unit + _NUDGE, FARTHEST))


@kernel
def _write_column(state: SearchState, distances: LandmarkDistances, column: int) -> None:
    for node in range(len(state.visits)):
        distances.values[node * distances.pitch + column] = in_units(distances, cost_at(state, node))
