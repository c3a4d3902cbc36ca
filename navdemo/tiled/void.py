"""Which cells with no tile block: those of which nothing in the level says that they are walked on."""

import numpy as np

from navdemo._checks import Cell
from navdemo._kernel import Bools, Longs
from navdemo.grid.geometry import Geometry
from navdemo.tiled.patches import Patches, side_offsets
from navdemo.tiled.visitors import Visitors

_MOSTLY = 4  # Sides of wall to one side of floor. A pit that has floor along one of its sides has three.
_SCATTERED = 2  # Bare sides to a tile. Even a bridge one tile wide has no more.


class _Kind:
    """What is on a node. These are bytes, since numpy would widen a map's worth of an enum."""

    OFF_MAP = np.uint8(0)
    WALL = np.uint8(1)
    GROUND = np.uint8(2)
    DECOR = np.uint8(3)  # A free cell with a tile that is no floor, such as a rug, or with a door.
    EMPTY = np.uint8(4)
    COUNT = 5


class Void:
    """The empty cells of a map, in patches. The arrays are by [y, x], and each wins over those after it."""

    def __init__(self, walls: Bools, ground: Bools, decor: Bools, geometry: Geometry) -> None:
        kinds = np.full(walls.shape, _Kind.EMPTY)
        for cells, kind in (decor, _Kind.DECOR), (ground, _Kind.GROUND), (walls, _Kind.WALL):
            kinds -= cells * (kinds - kind)  # As `kinds[cells] = kind`, but with no branch for each cell.
        self._geometry = geometry
        self._kinds = geometry.as_lattice(kinds, int(_Kind.OFF_MAP))
        self._patches = Patches(self._kinds == _Kind.EMPTY, geometry)
        self._sides = self._patches.sides_by_kind(self._kinds, _Kind.COUNT)

    def walked_on(self, visitors: Visitors, *, has_floor_layer: bool) -> Bools:
        """By [y, x]. `has_floor_layer` is whether a layer calls itself the floor."""
        is_walked = self._rooms()
        if visitors.ignore_tiles or (not has_floor_layer and self._is_floor_left_to_the_game()):
            is_walked |= _touch_floor(self._sides) | (self._sides[_Kind.OFF_MAP] == 0)
        is_walked[self._patches.at(self._nodes_of(visitors.homes))] = True
        doorsteps, stranded = self._doorsteps(visitors)
        is_walked[self._patches.at(stranded)] = True
        return self._geometry.as_map(self._patches.nodes_in(is_walked) | doorsteps)

    def _rooms(self) -> Bools:
        """A patch with walls nearly all round is a room if it has a way in. Otherwise it is solid rock."""
        sides = self._sides
        openings = _MOSTLY * (sides[_Kind.GROUND] + sides[_Kind.OFF_MAP]) + sides[_Kind.DECOR]
        return np.asarray((sides[_Kind.WALL] >= openings) & _touch_floor(sides))

    def _is_floor_left_to_the_game(self) -> bool:
        """Whether the walls stand in the void, where none would be needed, and the other tiles are few."""
        is_floor = (self._kinds == _Kind.GROUND) | (self._kinds == _Kind.DECOR)
        floor_count = np.count_nonzero(is_floor)
        bare = self._sides.sum(axis=1)
        is_scattered = bare[_Kind.GROUND] + bare[_Kind.DECOR] > _SCATTERED * floor_count
        if not bare[_Kind.WALL] or not (is_scattered or floor_count < bare[_Kind.WALL]):
            return False
        is_wall = self._kinds == _Kind.WALL
        beside_floor = sum(
            np.count_nonzero(is_wall & np.roll(is_floor, offset)) for offset in side_offsets(self._geometry)
        )
        return bool(bare[_Kind.WALL] >= _MOSTLY * beside_floor)

    def _doorsteps(self, visitors: Visitors) -> tuple[Bools, Longs]:
        """By node, the goals and hints that adjoin the floor; and the nodes of the goals that do not."""
        goals = self._nodes_of(visitors.goals)
        is_visited = np.zeros(len(self._kinds), bool)
        is_visited[goals] = is_visited[self._nodes_of(visitors.hints)] = True
        if not is_visited.any():
            return is_visited, goals
        groups = Patches(is_visited, self._geometry)
        adjoins = _touch_floor(groups.sides_by_kind(self._kinds, _Kind.COUNT))
        return groups.nodes_in(adjoins), goals[~adjoins[groups.at(goals)]]

    def _nodes_of(self, cells: list[Cell]) -> Longs:
        return self._geometry.nodes_of(np.array(cells, np.int64).reshape(-1, 2)).astype(np.int64)


def _touch_floor(sides: Longs) -> Bools:
    return np.asarray(sides[_Kind.GROUND] + sides[_Kind.DECOR] > 0)
