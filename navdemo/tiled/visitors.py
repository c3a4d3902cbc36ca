"""The objects that say of a cell with no tile that somebody walks there."""

from navdemo._checks import Cell
from navdemo._kernel import Bools
from navdemo.tiled import vocabulary
from navdemo.tiled.cover import Tracer
from navdemo.tiled.items import Item
from navdemo.tiled.layers import MapObject
from navdemo.tiled.passages import Passages
from navdemo.tiled.projection import Projection

_MANY_PICTURES = 10  # Fewer that stand on no tile may be boats or birds.
_SOLE = 0.5  # Pixels. A picture stands this far above its bottom edge.


class Visitors:
    """Empty cells, by what is on them.

    `ignore_tiles` is whether people and things are put about with no regard to tiles, as they are where
    the game paints the ground.
    """

    def __init__(
        self,
        items: list[Item],
        drawn: Bools,
        walls: Bools,
        passages: Passages,
        tracer: Tracer,
        projection: Projection,
    ) -> None:
        self.homes: list[Cell] = []  # Somebody starts here, and walks about.
        self.goals: list[Cell] = []  # There must be a way here.
        self.hints: list[Cell] = []  # An event, which may be parked off the floor.
        self._bare = ~drawn
        self._empty = self._bare & ~walls
        self._floor = drawn & ~walls
        self._passages = passages
        self._tracer = tracer
        self._projection = projection
        self._link_ends = {*passages.link_ends, *passages.link_ends.values()}
        pictures = []
        for item in items:
            entry = item.source
            if isinstance(entry, MapObject) and not entry.is_text and not item.layer.has_parallax:
                if entry.placed:
                    pictures.append(entry)
                if not item.mark:
                    self._add(entry, (entry.name, entry.kind, item.thing.layer))
        self.ignore_tiles = bool(self.homes) and (
            sum(self._is_in(self._bare, self._foot_of(entry)) for entry in pictures) >= _MANY_PICTURES
        )

    def _add(self, entry: MapObject, labels: tuple[str, ...]) -> None:
        if entry.is_a("patrol"):
            self.homes += filter(self._is_empty, map(self._projection.cell_at, entry.shape.vertices))
        elif entry in self._link_ends:
            self.goals += filter(self._is_empty, [entry.cell])
        elif not self._is_empty(entry.cell) or any(map(vocabulary.is_effect, labels)):
            return
        elif any(map(vocabulary.is_way_out, labels)) or self._passages.is_exit(entry):
            y, x = self._tracer.under([entry.shape], entry.cell)
            self.goals += filter(self._is_empty, zip(x.tolist(), y.tolist(), strict=True))
        elif entry.placed and self._is_in(self._floor, self._foot_of(entry)):
            return  # A tall picture at the floor's edge has its centre beyond it.
        elif any(map(vocabulary.is_spawn, labels)):
            self.homes.append(entry.cell)
        elif entry.is_named_point or any(map(vocabulary.is_item, labels)):
            self.goals.append(entry.cell)
        elif any(map(vocabulary.is_place, labels)):
            self.hints.append(entry.cell)

    def _foot_of(self, entry: MapObject) -> Cell:
        *_, bottom = entry.shape.bounds
        return self._projection.cell_at((entry.shape.centre[0], bottom - _SOLE))

    def _is_empty(self, cell: Cell) -> bool:
        return self._is_in(self._empty, cell)

    def _is_in(self, cells: Bools, cell: Cell) -> bool:
        return self._projection.geometry.contains(cell) and bool(cells[cell[::-1]])
