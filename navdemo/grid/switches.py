"""The parts of a map that a game switches on and off."""

import copy
from typing import Generic, Self, TypeVar

from navdemo import _checks
from navdemo._checks import Cell, Point
from navdemo._kernel import Longs
from navdemo.grid.layers import Layers
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.switch_data import LinkData, ObstacleData, SwitchData, ZoneData

_Data = TypeVar("_Data", ObstacleData, LinkData, ZoneData)


class _Switch(Generic[_Data]):
    """A handle. Copied together with its grid, it belongs to the copy; copied alone, to a map of its own."""

    def __init__(self, layers: Layers, data: _Data) -> None:
        self._layers = layers
        self._data: _Data = data
        layers.handles.add(self)

    @property
    def name(self) -> str | None:
        """The one that it was given, by the game or in Tiled. A save keeps it."""
        return self._data.name

    @property
    def enabled(self) -> bool:
        """Whether it acts on the map now. Assign to switch it."""
        return self._data.enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if enabled not in (True, False):
            raise TypeError(f"enabled must be True or False, not {enabled!r}")
        if enabled and not self._layers.find_switch(self._data.id):
            raise ValueError(f"this {type(self).__name__} was removed and cannot be enabled")
        self._layers.set_enabled(self._data, bool(enabled))

    def remove(self) -> None:
        """Take it off the map for good. A second call does nothing."""
        self._layers.remove_switch(self._data.id)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _listed(self, cells: Longs) -> tuple[Cell, ...]:
        y, x = divmod(cells, self._layers.geometry.width)
        return tuple(zip(x.tolist(), y.tolist(), strict=True))


class Obstacle(_Switch[ObstacleData]):
    """Cells that are blocked while `enabled`: a door, a tower. Made by `Grid.add_obstacle`.

    One made by `Grid.add_shape` is a polygon, and its cells are those that stand for it in whole tiles.
    """

    @property
    def cells(self) -> tuple[Cell, ...]:
        """Its cells, each once, by row and then column."""
        return self._listed(self._data.cells)

    @property
    def key(self) -> str | None:
        """The key that opens it, if any."""
        return self._data.key

    @property
    def opaque(self) -> bool:
        """Whether it blocks sight too."""
        return self._data.opaque

    @property
    def outline(self) -> tuple[Point, ...]:
        """The vertices of one made by `add_shape`, where it is now. Any other has none."""
        points = self._data.outlines[0].points if self._data.is_shape else ()
        return tuple(self._layers.geometry.world_at(point.real, point.imag) for point in points)

    def move(self, offset: Point) -> None:
        """Shift one made by `add_shape` by a world vector. It shoves agents aside."""
        x, y = _checks.point(offset, "offset")
        data = self._data
        if not data.is_shape:
            raise TypeError("only an Obstacle made by add_shape can move")
        if not self._layers.find_switch(data.id):
            raise ValueError("this Obstacle was removed and cannot move")
        if shift := complex(*self._layers.geometry.ground_offsets(x, y)):
            self._layers.move_obstacle(
                data, (Outline([point + shift for point in data.outlines[0].points], True),)
            )


class Zone(_Switch[ZoneData]):
    """Cells that report who comes and goes while `enabled`: a trap, a shop. Made by `Grid.add_zone`."""

    @property
    def cells(self) -> tuple[Cell, ...]:
        """Its cells, each once, by row and then column."""
        return self._listed(self._data.cells)

    @property
    def opaque(self) -> bool:
        """Whether it blocks sight."""
        return self._data.opaque


class Link(_Switch[LinkData]):
    """A jump between two cells while `enabled`: stairs, a teleporter. Made by `Grid.add_link`."""

    @property
    def from_cell(self) -> Cell:
        return self._cell_of(self._data.sources[0])

    @property
    def from_cells(self) -> tuple[Cell, ...]:
        """An exit of a world may begin in several, of which `from_cell` is the first."""
        return tuple(map(self._cell_of, self._data.sources))

    @property
    def to_cell(self) -> Cell:
        return self._cell_of(self._data.target)

    @property
    def cost(self) -> float:
        return self._data.cost

    @property
    def both_ways(self) -> bool:
        return self._data.both_ways

    @property
    def duration(self) -> float:
        """The seconds that crossing takes."""
        return self._data.duration

    @property
    def capacity(self) -> int | None:
        """The most that cross at once, if there is a limit."""
        return self._data.capacity

    @property
    def key(self) -> str | None:
        """The key that it needs, if any."""
        return self._data.key

    def _cell_of(self, node: int) -> Cell:
        geometry = self._layers.geometry
        return geometry.cell_of(*geometry.lattice_of_node(node))


def id_of(switch: Obstacle | Link | Zone) -> int:
    return switch._data.id


def data_of(switch: Obstacle | Link | Zone) -> SwitchData:
    return switch._data
