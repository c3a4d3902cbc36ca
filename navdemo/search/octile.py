"""The length of a walk with no wall in the way, which bounds every other."""

from typing import TypeAlias

from navdemo._kernel import subkernel
from navdemo.grid.journal import Change

Box: TypeAlias = tuple[int, int, int, int]  # Left, top, right and bottom.


@subkernel
def octile(du: int, dv: int, straight: float, extra: float) -> float:
    """By (du, dv), where a step is `straight` long and a diagonal one `extra` longer."""
    return max(abs(du), abs(dv)) * straight + min(abs(du), abs(dv)) * extra


@subkernel
def octile_to_box(stride: int, node: int, box: Box, extra: float) -> float:
    v, u = divmod(node, stride)
    return octile(max(box[0] - u, u - box[2], 0), max(box[1] - v, v - box[3], 0), 1, extra)


@subkernel
def box_of(change: Change) -> Box:
    return int(change.left), int(change.top), int(change.right), int(change.bottom)
