"""From the cells that a caller gives to checked nodes."""

import numpy as np

from navdemo import _checks
from navdemo._checks import Cell
from navdemo._kernel import Ints
from navdemo.grid.geometry import Geometry
from navdemo.grid.grid import Cells
from navdemo.grid.plane import OFF_MAP
from navdemo.navigation.queries import Goal

_FARTHEST_GOAL = 1 << 20  # Cells. A goal further off is pulled in, so that squared distances stay exact.


class CellReader:
    """Raises for what is not a cell. A cell off the map is no mistake: it becomes `OFF_MAP`."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        # Where a node is a sum of two parts, looking them up also checks that they are integers on the map.
        stride = geometry.plane.stride
        self._columns = [] if geometry.is_staggered else list(range(geometry.width))
        self._rows = list(range(stride + 1, stride * (geometry.height + 1), stride))

    def node(self, cell: Cell, name: str) -> int:
        """The node of one cell."""
        if type(cell) is tuple:
            try:
                x, y = cell
                if x >= 0 and y >= 0:
                    return self._rows[y] + self._columns[x]
            except (IndexError, TypeError, ValueError):
                pass
        return self._geometry.node_of(_checks.cell(cell, name))

    def nodes(self, cells: Cells, name: str) -> Ints:
        """The distinct nodes of those cells that are on the map."""
        if type(cells) is tuple and len(cells) == 2 and type(cells[0]) is int:
            return np.array([node] if (node := self.node(cells, name)) else [], np.int32)
        nodes = np.unique(self._geometry.nodes_of(_checks.cells(cells, name)))
        return nodes.compress(nodes != OFF_MAP)

    def goal(self, cell: Cell, closest: bool) -> Goal:
        """The query for a goal cell."""
        if closest is False:
            return Goal(self.node(cell, "goal_cell"))
        if not isinstance(closest, int | np.bool_):
            raise TypeError(f"closest must be True or False, not {closest!r}")
        return goal_query(self._geometry, _checks.cell(cell, "goal_cell"), bool(closest))


def goal_query(geometry: Geometry, cell: Cell, closest: bool) -> Goal:
    """The query for a cell of two Python integers, which may lie off the map."""
    node = geometry.node_of(cell)
    if node != OFF_MAP or not closest:
        return Goal(node, closest)
    # Only the part that lies beyond the map shrinks, so a goal far to one side keeps its row or column.
    x, y = min(max(cell[0], 0), geometry.width - 1), min(max(cell[1], 0), geometry.height - 1)
    shrink = max(abs(cell[0] - x), abs(cell[1] - y)) // _FARTHEST_GOAL + 1
    return Goal(OFF_MAP, True, geometry.lattice_of(x + (cell[0] - x) // shrink, y + (cell[1] - y) // shrink))
