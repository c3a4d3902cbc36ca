"""Where and when one move table got dearer, in a form that costs an agent the same however many edits."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import Vector
from navdemo.grid.journal import Changes, has_new_cost
from navdemo.grid.move_table import MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import Plane, lattice_of

BLOCK = 8  # Nodes to a side. An edit marks the blocks within half of this, so a path is sampled this often.


class CostIncreases(NamedTuple):
    """Each number is a version of the table. Closing a node or a link increases its cost too."""

    by_node: Ints
    by_block: Ints
    latest: int  # Of any increase.
    oldest: int  # That any agent has been checked against.
    version: int


def new_increases(table: MoveTable) -> CostIncreases:
    plane = table.geometry.plane
    version = table.version
    by_block = np.zeros((plane.stride // BLOCK + 1) * (plane.rows // BLOCK + 1), np.int32)
    return CostIncreases(untouched_zeros(table.geometry.node_count, np.int32), by_block, 0, version, version)


def with_new_edits(increases: CostIncreases, table: MoveTable) -> CostIncreases:
    margin = BLOCK // 2 + table.reach  # A disc is no wider than its footprint, but hexagons lean.
    changes = table.changes_since(increases.version)
    increases = increases._replace(version=table.version)
    return increases._replace(latest=_mark(increases, table.geometry.plane, changes, margin))


@kernel
def _mark(increases: CostIncreases, plane: Plane, changes: Changes, margin: int) -> int:
    latest = increases.latest
    for change in changes:
        if change.dearer:
            latest = increases.version
            for v in range(change.top - margin, change.bottom + margin + BLOCK, BLOCK):
                for u in range(change.left - margin, change.right + margin + BLOCK, BLOCK):
                    block = block_of(plane, min(u, change.right + margin), min(v, change.bottom + margin))
                    increases.by_block[block] = latest
            for v in range(change.top + 1, change.bottom):
                for u in range(change.left + 1, change.right):
                    if has_new_cost(change, u, v):
                        increases.by_node[v * plane.stride + u] = latest
    return latest


@subkernel
def block_of(plane: Plane, u: float, v: float) -> int:
    column, row = int(min(max(u, 0), plane.stride)), int(min(max(v, 0), plane.rows))
    return row // BLOCK * (plane.stride // BLOCK + 1) + column // BLOCK


@subkernel
def is_dearer_near(increases: CostIncreases, plane: Plane, point: Vector, version: int) -> bool:
    """Whether anything may have got dearer after `version`, within half a block of a disc."""
    if increases.latest <= version:
        return False
    u, v = lattice_of(plane, point.real, point.imag)
    return bool(increases.by_block[block_of(plane, u, v)] > version)
