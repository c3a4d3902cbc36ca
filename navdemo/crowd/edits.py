"""The edits to one move table that some agent has not been checked against, and how far off they lie."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Longs, Record, Records, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import record
from navdemo.grid.journal import picked
from navdemo.grid.moves import Moves, MoveTable

EDIT = record("i8 left top right bottom version", "? dearer cheaper")


class PendingEdits(NamedTuple):
    edits: Annotated[Records, EDIT]
    raised_in: Longs  # The version in which each node last got dearer.
    version: int
    least_cost: float


def with_new_edits(pending: PendingEdits, table: MoveTable) -> PendingEdits:
    changes, rows = table.changes_since(pending.version), pending.edits.tolist()
    for *box, dearer, cheaper in changes[["left", "top", "right", "bottom", "dearer", "cheaper"]].tolist():
        rows.append((*box, table.version, dearer, cheaper))
    pending.raised_in[table.journal.nodes_in(picked(changes, changes["dearer"]))] = table.version
    if len(rows) > tuning.MOST_EDITS:
        left, top, *others = zip(*rows, strict=True)
        rows = [(min(left), min(top), *map(max, others))]
    return PendingEdits(np.array(rows, EDIT), pending.raised_in, table.version, table.least_cost)


@subkernel
def gap_to(moves: Moves, node: int, edit: Record) -> tuple[int, int]:
    """Columns and rows from a node to an edit's box."""
    v, u = divmod(node, moves.stride)
    return max(edit.left - u, u - edit.right, 0), max(edit.top - v, v - edit.bottom, 0)


@subkernel
def _octile(moves: Moves, across: int, down: int) -> float:
    return max(across, down) + (moves.diagonal_length - 1) * min(across, down)


@subkernel
def least_walk(moves: Moves, node: int, other: int) -> float:
    stride = moves.stride
    return _octile(moves, abs(node % stride - other % stride), abs(node // stride - other // stride))


@subroutine
def least_walk_to(moves: Moves, node: int, edit: Record) -> float:
    """A lower bound on the distance walked between a node and an edit, either way, links and all."""
    to_link = from_link = math.inf
    for i in range(len(moves.link_source)):
        for end in (moves.link_source[i], moves.link_target[i]):
            to_link = min(to_link, least_walk(moves, node, end))
            from_link = min(from_link, _octile(moves, *gap_to(moves, end, edit)))
    return min(_octile(moves, *gap_to(moves, node, edit)), to_link + from_link)
