"""Best-first search, step by step, in a window of the map.

A window's memory stays in the processor's cache wherever on the map it lies. Lengths and costs are integers,
so that ties are exact. Links are ignored.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._archive import COUNT, Archive, Range
from navdemo._kernel import Ints, Longs, Record, Table, subkernel
from navdemo._kernel.intrinsics import lowest_bit, signed
from navdemo.grid.moves import HEXAGONS, NEVER, Moves
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import ALONG_U, ALONG_V, NO_NODE
from navdemo.search import tuning
from navdemo.search.octile import octile
from navdemo.search.successors import offset_of, step_cost

# The lengths of two steps. Their ratio is just under the square root of 2.
UNIT = 169
_DIAGONAL = 239

# The parts of a stamp: the step that arrived, a flag, the rest.
_NO_STEP = 8
_CLOSED = 16
_GENERATION = 32
# An entry of the heap is a key above a node.
_NODE_BITS = 31
_LARGEST_KEY = 2**32 - 1


class LocalCell(Record):
    cost: Annotated[int, "i8"]
    stamp: Annotated[int, "i8"]


class Window(Record):
    generation: Annotated[int, "i8"]
    first: Annotated[int, "i8"]
    width: Annotated[int, "i8"]
    size: Annotated[int, "i8"]  # `size` is the heap's.


class LocalSearch(NamedTuple):
    """The state of one search."""

    window: Table[Window]  # One record. Cell (u, v) is at `v * width + u - first`.
    cells: Table[LocalCell]
    heap: Longs


def new_local_search(area: int) -> LocalSearch:
    """Room for a window of `area` cells."""
    return LocalSearch(
        Window.zeros(1),
        untouched_zeros(area, LocalCell.dtype),
        untouched_zeros(area + 64, np.int64),
    )


def window_area(moves: Moves, reach: int) -> int:
    """The most cells that lie within `reach` columns and rows of one."""
    return min(2 * reach + 1, moves.stride) * min(2 * reach + 1, len(moves.cost) // moves.stride)


def serialize_window(
    archive: Archive, search: LocalSearch, moves: Moves, centre: int, reach: int
) -> tuple[Longs, Longs]:
    """A search that `set_out` with these. Returns the nodes that it has reached, and their costs."""
    v, u = divmod(centre, moves.stride)
    rows = len(moves.cost) // moves.stride
    window = search.window
    left, top = max(u - reach, 0), max(v - reach, 0)
    width, height = min(u + reach + 1, moves.stride) - left, min(v + reach + 1, rows) - top
    first = top * width + left
    cells = search.cells[: width * height]
    layout = {"first": Range(first, first), "width": Range(width, width), "size": Range(0, len(cells) + 62)}
    archive.fill(window, {"generation": Range(_GENERATION, COUNT.most), **layout})
    generation, _, _, size = window.item()
    bounds = {"cost": COUNT, "stamp": Range(generation, generation + _CLOSED + _NO_STEP)}
    places = archive.sparse(cells, cells["stamp"] >= generation, bounds)
    archive.fill(heap := search.heap[:size], Range(0, 2**63))
    lines = places // width + top
    columns = places % width + left
    nodes = lines * moves.stride + columns
    costs = cells["cost"][places]
    stamps = cells["stamp"][places]
    if archive.is_loading:
        is_inner = (columns > 0) & (columns < moves.stride - 1) & (lines > 0) & (lines < rows - 1)
        archive.require(is_inner.all() and generation % _GENERATION == 0, "a search off the map")
        steps = np.minimum(stamps % _CLOSED, _NO_STEP)
        parents = nodes - np.append(ALONG_V * moves.stride + ALONG_U, 0)[steps]
        is_reached = np.isin(np.append(parents, heap % 2**_NODE_BITS), nodes)
        archive.require(is_reached.all(), "a node that was never reached")
        behind = nodes.searchsorted(parents)
        leads_back = (costs[behind] < costs) & (stamps[behind] & _CLOSED > 0)
        archive.require(
            (leads_back | (stamps % _CLOSED == _NO_STEP)).all(), "a way that goes round in a circle"
        )
    return nodes, costs


@subkernel
def place_of(moves: Moves, node: int) -> tuple[int, int]:
    """A node's column and row."""
    v = signed(np.uint32(node) // np.uint32(moves.stride))
    return node - v * moves.stride, v


@subkernel
def open_length(moves: Moves, du: int, dv: int) -> int:
    """The length of the walk by (du, dv) with no wall in the way."""
    extra = _DIAGONAL - UNIT
    if moves.rule in (NEVER, HEXAGONS):
        extra = UNIT if moves.rule == NEVER or du * dv > 0 else 0
    return int(octile(du, dv, UNIT, extra))


@subkernel
def length_between(moves: Moves, node: int, other: int) -> int:
    u, v = place_of(moves, node)
    to_u, to_v = place_of(moves, other)
    return open_length(moves, to_u - u, to_v - v)


@subkernel
def step_length(moves: Moves, step: int) -> int:
    return _DIAGONAL if step >= 4 and moves.rule != HEXAGONS else UNIT


@subkernel
def set_out(search: LocalSearch, moves: Moves, origin: int, centre: int, reach: int) -> None:
    """Forget the last search. This one must keep within `reach` columns and rows of `centre`."""
    window = search.window[0]
    u, v = place_of(moves, centre)
    left = max(u - reach, 0)
    window.width = min(u + reach + 1, moves.stride) - left
    window.first = max(v - reach, 0) * window.width + left
    window.generation += _GENERATION
    window.size = 0
    u, v = place_of(moves, origin)
    reach_cell(search, cell_at(search, u, v), origin, _NO_STEP, 0, 0)


@subkernel
def cell_at(search: LocalSearch, u: int, v: int) -> LocalCell:
    window = search.window[0]
    return search.cells[v * window.width + u - window.first]


@subkernel
def is_closed(search: LocalSearch, cell: LocalCell) -> bool:
    """Whether the cell has been popped, after which its cost is final."""
    return bool(cell.stamp >= search.window[0].generation + _CLOSED)


@subkernel
def steps_to_try(search: LocalSearch, moves: Moves, u: int, v: int) -> int:
    """A bit for each allowed step to a cell that is not closed, and has no way as cheap as its length.

    It takes no branch, since no processor could predict them.
    """
    generation = search.window[0].generation
    so_far = cell_at(search, u, v).cost
    steps = 0
    for step in range(8):
        cell = cell_at(search, u + ALONG_U[step], v + ALONG_V[step])
        is_nearer = so_far + step_length(moves, step) < cell.cost
        steps |= ((cell.stamp < generation) | (is_nearer & (cell.stamp < generation + _CLOSED))) << step
    return int(steps & moves.neighbour_mask[v * moves.stride + u])


@subkernel
def cells_between(moves: Moves, node: int, other: int) -> int:
    """The columns or the rows, whichever are more."""
    u, v = place_of(moves, node)
    other_u, other_v = place_of(moves, other)
    return max(abs(u - other_u), abs(v - other_v))


@subkernel
def steps_within(search: LocalSearch, moves: Moves, node: int, centre: int, reach: int) -> int:
    """`steps_to_try`, or none at the rim of the window that `set_out` was given."""
    u, v = place_of(moves, node)
    return steps_to_try(search, moves, u, v) if cells_between(moves, node, centre) < reach else 0


@subkernel
def take_step(moves: Moves, node: int, steps: int) -> tuple[int, int, int]:
    """The first of some steps from a node, where it ends, and the other steps."""
    step = lowest_bit(steps)
    return step, node + offset_of(moves.stride, step), steps & steps - 1


@subkernel
def cost_to(search: LocalSearch, moves: Moves, node: int) -> int:
    u, v = place_of(moves, node)
    return int(cell_at(search, u, v).cost)


@subkernel
def relax(search: LocalSearch, moves: Moves, node: int, step: int, price: int, estimate: int) -> None:
    """Go on by a step, if that is the best way yet to its end. `estimate` is of the rest from there."""
    u, v = place_of(moves, node)
    cost = cell_at(search, u, v).cost + price
    cell = cell_at(search, u + ALONG_U[step], v + ALONG_V[step])
    if improves(search, cell, cost):
        reach_cell(search, cell, node + offset_of(moves.stride, step), step, cost, cost + estimate)


@subkernel
def improves(search: LocalSearch, cell: LocalCell, cost: int) -> bool:
    """Whether `cost` is the best yet for a cell that is not closed."""
    return bool((cell.stamp < search.window[0].generation) | (cost < cell.cost))


@subkernel
def reach_cell(search: LocalSearch, cell: LocalCell, node: int, step: int, cost: int, key: int) -> None:
    """Note a better way to a node, and put it on the heap. That holds a frontier, so never a whole window."""
    window = search.window[0]
    heap = search.heap
    entry = min(key, _LARGEST_KEY) << _NODE_BITS | node
    cell.cost = cost
    cell.stamp = window.generation + step
    hole = min(window.size, len(heap) - 2)
    window.size = hole + 1
    _sift_up(heap, hole, entry)


@subkernel
def _sift_up(heap: Longs, hole: int, entry: int) -> None:
    while hole > 0 and heap[(hole - 1) >> 1] > entry:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole] = entry


@subkernel
def least_key(search: LocalSearch) -> int:
    return int(search.heap[0] >> _NODE_BITS if search.window[0].size else _LARGEST_KEY)


@subkernel
def pop(search: LocalSearch, moves: Moves) -> int:
    """Close the open node of least key and return it, or `NO_NODE`."""
    window = search.window[0]
    heap = search.heap
    while window.size:
        size = window.size = window.size - 1
        node = heap[0] & (1 << _NODE_BITS) - 1
        last = heap[size]
        hole = 0
        while 2 * hole + 1 < size:
            child = 2 * hole + 1 + (heap[2 * hole + 2] < heap[2 * hole + 1])
            heap[hole] = heap[child]
            hole = child
        _sift_up(heap, hole, last)
        u, v = place_of(moves, node)
        cell = cell_at(search, u, v)
        if not is_closed(search, cell):
            cell.stamp += _CLOSED
            return int(node)
    return NO_NODE


@subkernel
def footing_at(moves: Moves, least_cost: float, node: int) -> float:
    """The cost that is ordinary for someone at `node`: the least a step away, unless that is deadly."""
    steps = signed(moves.neighbour_mask[node])
    footing = tuning.DEADLY_GROUND * max(least_cost, 1.0)
    while steps:
        footing = min(footing, moves.cost[node + offset_of(moves.stride, lowest_bit(steps))])
        steps &= steps - 1
    return max(footing, 1.0)  # A road does not make the grass beside it dear.


@subkernel
def is_dear(moves: Moves, node: int, footing: float) -> bool:
    return bool(moves.cost[node] > tuning.DEAR_GROUND * footing)


@subkernel
def steps_under(moves: Moves, node: int, ceiling: float) -> int:
    """A bit for each step that neither enters nor grazes ground dearer than both `ceiling` and this node."""
    ceiling = max(ceiling, moves.cost[node])
    dear = 0
    for step in range(8):
        cost = moves.cost[node + offset_of(moves.stride, step)]
        dear |= ((cost > ceiling) & (cost < math.inf)) << step
    sides = dear & 15
    return int(~(dear | (sides | sides >> 1 | sides << 3) << 4))


@subkernel
def step_price(moves: Moves, end: int, step: int, footing: float) -> int:
    """Dear ground has its full price. Other costs only sway the choice, or the search would spread."""
    ratio = min(moves.cost[end] / footing, 1e6)
    if ratio <= tuning.DEAR_GROUND:
        ratio = 1 + (ratio - 1) / tuning.DEAR_GROUND
    return int(step_length(moves, step) * ratio)


@subkernel
def write_path(search: LocalSearch, moves: Moves, end: int, path: Ints) -> int:
    """Write the nodes from the origin to `end`, and return how many."""
    count = 0
    step = 0
    while step != _NO_STEP:
        path[count] = end
        count += 1
        u, v = place_of(moves, end)
        step = cell_at(search, u, v).stamp & _CLOSED - 1
        end -= offset_of(moves.stride, step & 7)
    for i in range(count // 2):
        path[i], path[count - 1 - i] = path[count - 1 - i], path[i]
    return count


@subkernel
def step_between(moves: Moves, node: int, end: int) -> int:
    """The step that leads to a neighbour."""
    step = 0
    while step < 7 and offset_of(moves.stride, step) != end - node:
        step += 1
    return step


@subkernel
def cost_along(moves: Moves, path: Ints, count: int) -> float:
    total = 0.0
    for i in range(1, count):
        total += step_cost(moves, path[i - 1], step_between(moves, path[i - 1], path[i]))
    return total
