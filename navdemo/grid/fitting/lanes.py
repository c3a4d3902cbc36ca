"""Lanes: ways through spare pieces, as behind a fence that runs along the middle of some tiles.

Searches know only nodes. Where a lane joins two that steps do not, they are given a link.
"""

from typing import Annotated

from navdemo._kernel import Bytes, Record, Table, subkernel, subroutine
from navdemo.grid.fitting.doorways import MOST_DOORWAYS
from navdemo.grid.fitting.stands import NO_PIECE, Stand, doorway_count, piece_behind
from navdemo.grid.plane import Plane, node_after
from navdemo.grid.walls.ground import Ground, has_edges

LONGEST_LANE = 512  # Pieces.


class Visit(Record):
    cost: float
    node: Annotated[int, "i4"]
    piece: Annotated[int, "i4"]
    parent: Annotated[int, "i4"]
    doorway: Annotated[int, "i4"]  # By which it left that, as a spot has it.


@subkernel
def find_visit(visits: Table[Visit], count: int, node: int, piece: int) -> int:
    """Its index, or -1."""
    index = count - 1
    while index >= 0 and (visits[index].node != node or visits[index].piece != piece):
        index -= 1
    return index


@subkernel
def _go_on(
    ground: Ground, stands: Table[Stand], visits: Table[Visit], count: int, index: int, to_spares: bool
) -> tuple[int, bool]:
    """Visit the spare pieces beside one, or the others. Returns the count, and if any was not the origin."""
    here = visits[index]
    meets_another = False
    for step in range(8):
        beyond = node_after(ground.plane, here.node, step)
        is_edge = (
            has_edges(ground) and (ground.edges[here.node] >> step | ground.edges[beyond] >> (step ^ 2)) & 1
        )
        for doorway in range(0 if is_edge else doorway_count(stands, here.node, step, beyond)):
            piece = piece_behind(stands, beyond, step ^ 2, doorway)
            if (
                piece_behind(stands, here.node, step, doorway) != here.piece
                or (piece > 0) != to_spares
                or piece == NO_PIECE
            ):
                continue
            known = find_visit(visits, count, beyond, piece)
            meets_another |= known != 0
            if known < 0 and count < len(visits):
                visit = visits[count]
                visit.cost = here.cost + (ground.floor[here.node] + ground.floor[beyond]) / 2
                visit.node = beyond
                visit.piece = piece
                visit.parent = index
                visit.doorway = MOST_DOORWAYS * step + doorway
                count += 1
    return count, meets_another


@subroutine
def explore(ground: Ground, stands: Table[Stand], visits: Table[Visit], node: int, piece: int) -> int:
    """List an open piece, the spare ones that it leads to, and the nodes beside those. Returns how many.

    A spare piece that has another node beside it is that node's to go on from, so along an open fence it
    soon ends.
    """
    visits[0].cost = 0.0
    visits[0].node = node
    visits[0].piece = piece
    count = 1
    index = 0
    while index < count:
        is_handed_on = index > 0
        if visits[index].piece:
            count, meets_another = _go_on(ground, stands, visits, count, index, False)
            is_handed_on = meets_another and index > 0 and (piece > 0 or visits[index].parent > 0)
        if not is_handed_on:
            count = _go_on(ground, stands, visits, count, index, True)[0]
        index += 1
    return count


@subkernel
def is_near_spares(plane: Plane, stands: Table[Stand], node: int) -> bool:
    spares = stands[node].spares
    for step in range(8):
        spares |= stands[node_after(plane, node, step)].spares
    return bool(spares)


@subkernel
def is_two_steps_off(plane: Plane, masks: Bytes, node: int, other: int) -> bool:
    """Or fewer."""
    for step in range(8):
        if masks[node] >> step & 1:
            beyond = node_after(plane, node, step)
            for then in range(8):
                if beyond == other or (
                    masks[beyond] >> then & 1 and node_after(plane, beyond, then) == other
                ):
                    return True
    return False
