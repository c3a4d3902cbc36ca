"""Who holds each cell. An entry counts only while its agent's own record agrees, so none is ever cleared."""

from typing import Annotated, NamedTuple

from navdemo._kernel import Ints, Record, Records, subkernel
from navdemo.crowd.arrays import IMMOVABLE, Agents, record
from navdemo.crowd.filters import are_opposed
from navdemo.search import local_search as local

NOBODY = -1
# Slots. The holder stands in the cell or is stepping into it, and the leaver is stepping out.
SQUARE = record("i4 holder leaver")


class Board(NamedTuple):
    squares: Annotated[Records, SQUARE]  # By node.
    search: local.LocalSearch  # Scratch, like the rest.
    found: Ints
    deciders: Ints
    stack: Ints


@subkernel
def holder_of(board: Board, agents: Agents, node: int) -> int:
    slot = board.squares[node].holder
    return int(slot) if agents.tile[slot].node == node else NOBODY


@subkernel
def leaver_of(board: Board, agents: Agents, node: int) -> int:
    slot = board.squares[node].leaver
    return int(slot) if agents.tile[slot].origin == node and agents.tile[slot].node != node else NOBODY


@subkernel
def is_standing(tile: Record) -> bool:
    return bool(tile.progress == 1)


@subkernel
def is_firm(agents: Agents, slot: int, other: int) -> bool:
    """Whether `other` will not make way for this agent."""
    params = agents.params[other]
    is_fixed = params.speed == 0 or params.mass == IMMOVABLE or agents.move[other].held
    return bool(is_fixed or are_opposed(agents.params[slot].team, params.team))


@subkernel
def is_rested_on(board: Board, agents: Agents, node: int) -> bool:
    holder = holder_of(board, agents, node)
    return holder != NOBODY and not agents.tile[holder].path


@subkernel
def is_barred(board: Board, agents: Agents, slot: int, node: int) -> bool:
    """Whether one who will not make way stands there, and is not just passing."""
    other = holder_of(board, agents, node)
    if other in (NOBODY, slot) or not is_standing(agents.tile[other]):
        return False
    return is_firm(agents, slot, other)
