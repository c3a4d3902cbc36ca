"""The search for a stroll: draw a place near home, and make for it for a bounded number of nodes."""

import math

from navdemo._kernel import Ints, subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo.grid.moves import HEXAGONS, Moves
from navdemo.grid.plane import ALONG_U, ALONG_V, NO_NODE
from navdemo.grid.realms import are_nodes_apart
from navdemo.search import prices, tuning
from navdemo.search.local_search import (
    UNIT,
    LocalSearch,
    cell_at,
    footing_at,
    improves,
    is_dear,
    open_length,
    place_of,
    pop,
    reach_cell,
    set_out,
    step_price,
    steps_to_try,
    steps_under,
    write_path,
)
from navdemo.search.successors import offset_of

STROLL_REACH = tuning.WANDER_FARTHEST + 8  # Of its window, with room for a way round.

_Disc = tuple[int, int, float]  # Home's column and row, and the radius.


@subroutine
def stroll(
    search: LocalSearch, moves: Moves, start: int, disc: _Disc, seed: int, least: float, path: Ints
) -> tuple[int, int]:
    """Write a path from an open `start` to a random place in `disc`. `least` is the map's least cost.

    Returns how many nodes it has, and the work done. It has none if the disc is too far to find, and one only
    if there is nowhere to go.
    """
    footing = footing_at(moves, least, start)
    seed = scrambled(scrambled(seed >> 32) ^ seed)
    goal = _draw(moves, start, disc, seed, footing)
    end = NO_NODE
    best = -1
    start_u, start_v = place_of(moves, start)
    goal_u, goal_v = place_of(moves, goal)
    away = min(open_length(moves, goal_u - start_u, goal_v - start_v) // UNIT, tuning.WANDER_FARTHEST)
    set_out(search, moves, start, start, STROLL_REACH)
    expanded = 0
    while end != goal and expanded < tuning.WANDER_PATIENCE * (away + 4):
        node = pop(search, moves)
        if node == NO_NODE:
            break
        u, v = place_of(moves, node)
        expanded += 1
        if _is_inside(moves, disc, u, v):
            # Failing the goal, any node that the search met will do: the nearest to it would hug a wall.
            luck = 1 << 33 if node == goal else scrambled(seed ^ node)
            merit = 0 if node == start else 1 + luck + (not is_dear(moves, node, footing)) * (1 << 32)
            if merit > best:
                end = node
                best = merit
        if max(abs(u - start_u), abs(v - start_v)) < STROLL_REACH:
            _expand(search, moves, node, (goal_u, goal_v), disc, footing)
    count = write_path(search, moves, end, path) if end else 0
    return count, expanded * prices.LOCAL_NODE_NS + count * prices.LOCAL_PATH_NODE_NS


@subkernel
def _draw(moves: Moves, start: int, disc: _Disc, seed: int, footing: float) -> int:
    """The first of a few random nodes of the disc that is not dear, or the cheapest, or else home."""
    u, v = place_of(moves, start)
    home_u, home_v, radius = disc
    farthest = tuning.WANDER_FARTHEST
    reach = int(min(radius * (2 / math.sqrt(3) if moves.rule == HEXAGONS else 1), len(moves.cost)))
    left, top = max(home_u - reach, u - farthest, 0), max(home_v - reach, v - farthest, 0)
    width = min(home_u + reach, u + farthest, moves.stride - 1) + 1 - left
    height = min(home_v + reach, v + farthest, len(moves.cost) // moves.stride - 1) + 1 - top
    goal = home_v * moves.stride + home_u
    cost = math.inf
    for _ in range(tuning.WANDER_DRAWS if width > 0 and height > 0 else 0):
        seed = scrambled(seed)
        u, v = left + ((seed >> 16) * width >> 16), top + ((seed & 0xFFFF) * height >> 16)
        node = v * moves.stride + u
        is_near = _is_inside(moves, disc, u, v) and not are_nodes_apart(moves.realms, node, start)
        if node != start and moves.cost[node] < cost and is_near:
            goal = node
            cost = moves.cost[node]
            if not is_dear(moves, node, footing):
                break
    return goal if goal != start else start + 1


@subkernel
def _expand(
    search: LocalSearch, moves: Moves, node: int, goal: tuple[int, int], disc: _Disc, footing: float
) -> None:
    """No step leaves the disc, or drops over a ledge in it."""
    u, v = place_of(moves, node)
    so_far = cell_at(search, u, v).cost
    is_astray = not _is_inside(moves, disc, u, v)
    steps = steps_to_try(search, moves, u, v) & steps_under(moves, node, tuning.DEAR_GROUND * footing)
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        end = node + offset_of(moves.stride, step)
        end_u = u + ALONG_U[step]
        end_v = v + ALONG_V[step]
        cell = cell_at(search, end_u, end_v)
        cost = so_far + step_price(moves, end, step, footing)
        can_return = moves.neighbour_mask[end] >> (step ^ 2) & 1
        if improves(search, cell, cost) and (
            is_astray or (can_return and _is_inside(moves, disc, end_u, end_v))
        ):
            rest = tuning.LOCAL_GREED * open_length(moves, goal[0] - end_u, goal[1] - end_v)
            reach_cell(search, cell, end, step, cost, cost + rest)


@subkernel
def _is_inside(moves: Moves, disc: _Disc, u: int, v: int) -> bool:
    du, dv = u - disc[0], v - disc[1]
    return du * du + dv * dv + du * dv * (moves.rule == HEXAGONS) <= disc[2] * disc[2] + 1e-9


@subkernel
def scrambled(bits: int) -> int:
    """A 32-bit hash: neighbouring numbers give unrelated ones."""
    bits = (bits + 0x9E3779B9) & 0xFFFFFFFF
    for _ in range(2):
        bits = (bits ^ bits >> 16) * 0x45D9F3B & 0xFFFFFFFF
    return bits ^ bits >> 16
