"""Where and when one move table got dearer, in a form that costs an agent the same however many edits."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd.vectors import Vector
from navdemo.grid.journal import Changes, has_new_cost
from navdemo.grid.moves import MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import Plane, lattice_of

BLOCK = 8  # Nodes to a side. An edit marks the blocks within half of this, so a path is sampled this often.


class Raises(NamedTuple):
    """Each number is a version of the table. Closing a node or a link raises its cost too."""

    by_node: Ints
    by_block: Ints
    latest: int  # Of any raise.
    oldest: int  # That any agent has been checked against.
    version: int


def new_raises(table: MoveTable) -> Raises:
    plane, version = table.geometry.plane, table.version
    by_block = np.zeros((plane.stride // BLOCK + 1) * (plane.rows // BLOCK + 1), np.int32)
    return Raises(untouched_zeros(table.geometry.node_count, np.int32), by_block, 0, version, version)


def with_new_edits(raises: Raises, table: MoveTable) -> Raises:
    margin = BLOCK // 2 + table.size  # A disc is no wider than its footprint, but hexagons lean.
    raises, changes = raises._replace(version=table.version), table.changes_since(raises.version)
    return raises._replace(latest=_mark(raises, table.geometry.plane, changes, margin))


@kernel
def _mark(raises: Raises, plane: Plane, changes: Changes, margin: int) -> int:
    latest = raises.latest
    for change in changes:
        if change.dearer:
            latest = raises.version
            for v in range(change.top - margin, change.bottom + margin + BLOCK, BLOCK):
                for u in range(change.left - margin, change.right + margin + BLOCK, BLOCK):
                    block = block_of(plane, min(u, change.right + margin), min(v, change.bottom + margin))
                    raises.by_block[block] = latest
            for v in range(change.top + 1, change.bottom):
                for u in range(change.left + 1, change.right):
                    if has_new_cost(change, u, v):
                        raises.by_node[v * plane.stride + u] = latest
    return latest


@subkernel
def block_of(plane: Plane, u: float, v: float) -> int:
    column, row = int(min(max(u, 0), plane.stride)), int(min(max(v, 0), plane.rows))
    return row // BLOCK * (plane.stride // BLOCK + 1) + column // BLOCK


@subkernel
def is_raised_near(raises: Raises, plane: Plane, point: Vector, version: int) -> bool:
    """Whether anything may have got dearer after `version`, within half a block of a disc."""
    if raises.latest <= version:
        return False
    u, v = lattice_of(plane, point.real, point.imag)
    return bool(raises.by_block[block_of(plane, u, v)] > version)
