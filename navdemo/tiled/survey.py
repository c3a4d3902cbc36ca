"""What rules make of a document: its walls and its ground, and any doubts about them."""

import numpy as np

from navdemo.tiled.blocking import Walls
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.doubts import doubts_about, misplaced_points, spawns_in_walls
from navdemo.tiled.errors import LevelError
from navdemo.tiled.ground import Costs, paint, terrain_in
from navdemo.tiled.passages import Passages
from navdemo.tiled.rules import Rules
from navdemo.tiled.side_view import side_view_signs


class Survey:
    """A `Level` is built from this and then lets go of it. `navdemo inspect` reports it."""

    def __init__(self, document: Document, rules: Rules, view: str | None) -> None:
        self.is_side_view = view == "side"
        if self.is_side_view and document.projection.orientation != "orthogonal":
            raise LevelError(f"a side view must be orthogonal, and this is {document.projection.orientation}")
        self.document = document
        self.rules = rules
        self.tracer = Tracer(document.projection, rules.coverage, document.allowance)
        self.passages = Passages(document, self.tracer)
        self.walls = Walls(document, rules, self.tracer, self.passages, self.is_side_view)
        self.cost_reader = Costs(document, rules.cost_property)
        self.costs = paint(document, self.tracer, self.cost_reader.of)
        self.terrains = paint(document, self.tracer, lambda owner, _: terrain_in(owner))
        blocked = self.walls.blocked
        if self.is_side_view:  # A spawn is often put at the feet, on the top of a floor.
            blocked = blocked & np.roll(blocked, 1, axis=0)
        self._misplaced = list(misplaced_points(self.walls.items, blocked, document.projection))
        self._doubts = list(side_view_signs(document)) if view is None else []
        self._doubts += doubts_about(self.walls, document, rules, self.is_side_view)

    def warnings(self, *, every_point: bool = False) -> list[str]:
        """Of the misplaced points, only spawns are worth a warning at each load."""
        points = (
            [entry.message for entry in self._misplaced] if every_point else spawns_in_walls(self._misplaced)
        )
        return [*self.document.warnings, *self.cost_reader.warnings(), *self._doubts, *points]
