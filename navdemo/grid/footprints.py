"""Where the footprint of a wide agent fits, and which of its sides are barred."""

import math

from navdemo._kernel import Floats, kernel, subkernel
from navdemo.grid.edges import edges_of_column
from navdemo.grid.journal import (
    Changes,
    Draft,
    note_box,
    set_cost,
    set_sides,
)
from navdemo.grid.moves import Moves
from navdemo.grid.walls.ground import Ground


@subkernel
def _is_column_free(floor: Floats, stride: int, size: int, node: int) -> bool:
    top = node - (size - 1) // 2 * stride
    if top < 0 or top + (size - 1) * stride >= len(floor):
        return False
    row = 0
    while row < size and floor[top + row * stride] < math.inf:
        row += 1
    return row == size


_Recent = tuple[int, int, int, int]


@subkernel
def _after_column(recent: _Recent, sides: int, size: int) -> _Recent:
    return (
        size if sides & 1 else recent[0] - 1,
        size if sides & 2 else recent[1] - 1,
        size if sides & 4 else recent[2] - 1,
        size if sides & 8 else recent[3] - 1,
    )


@subkernel
def _set_sides(moves: Moves, draft: Draft, node: int, recent: _Recent) -> None:
    """A footprint moves only if each of its cells may. The border stays clear, since no change reaches it."""
    sides = (recent[0] > 0) | (recent[1] > 0) << 1 | (recent[2] > 0) << 2 | (recent[3] > 0) << 3
    is_inner_row = moves.stride <= node < len(moves.cost) - moves.stride
    if sides != moves.edges[node] and is_inner_row and 0 < node % moves.stride < moves.stride - 1:
        set_sides(moves.edges, draft, node, sides)


@kernel
def fit_footprints(moves: Moves, ground: Ground, size: int, draft: Draft, first: int, last: int) -> None:
    """Price the footprints of the nodes from `first` up to `last`, noting changes if `draft` has any room."""
    floor = ground.floor
    first = max(first, 0)
    free_columns = 0
    recent = 0, 0, 0, 0  # For each side, how many more footprints cover the last column that bars it.
    # A footprint that wraps round a row crosses the closed border.
    for node in range(first - size + 1, min(last, len(floor))):
        free_columns = free_columns + 1 if _is_column_free(floor, moves.stride, size, node + size // 2) else 0
        if len(ground.edges):
            sides, is_split, is_fenced = edges_of_column(ground.edges, moves.stride, size, node + size // 2)
            free_columns = 0 if is_split else min(free_columns, 1) if is_fenced else free_columns
            recent = _after_column(recent, sides, size)
            if node >= first:
                _set_sides(moves, draft, node, recent)
        if node >= first:
            set_cost(moves.cost, draft, node, floor[node] if free_columns >= size else math.inf)


@kernel
def refit_footprints(moves: Moves, ground: Ground, size: int, draft: Draft, floor_changes: Changes) -> None:
    """Price again the footprints that cover changes. Discs feel the floor itself, so those are noted too."""
    for change in floor_changes:
        note_box(draft, change)
        before, after = (size // 2, (size - 1) // 2) if change.opened or change.closed else (0, 0)
        left, right = max(change.left + 1 - before, 0), min(change.right + after, moves.stride)
        for v in range(change.top + 1 - before, change.bottom + after):
            fit_footprints(moves, ground, size, draft, v * moves.stride + left, v * moves.stride + right)
