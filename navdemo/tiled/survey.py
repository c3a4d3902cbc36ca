"""What rules make of a document: its walls and its ground, and any doubts about them."""

from navdemo.tiled.blocking import Walls
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.doubts import doubts_about, misplaced_points, spawns_in_walls
from navdemo.tiled.ground import Costs, paint, terrain_in
from navdemo.tiled.passages import Passages
from navdemo.tiled.rules import Rules


class Survey:
    """A `Level` is built from this and then lets go of it. `navdemo inspect` reports it."""

    def __init__(self, document: Document, rules: Rules) -> None:
        self.document = document
        self.rules = rules
        self.tracer = Tracer(document.projection, rules.coverage, document.allowance)
        self.passages = Passages(document, self.tracer)
        self.walls = Walls(document, rules, self.tracer, self.passages)
        self.cost_reader = Costs(document, rules.cost_property)
        self.costs = paint(document, self.tracer, self.cost_reader.of)
        self.terrains = paint(document, self.tracer, lambda owner, _: terrain_in(owner))
        self._misplaced = list(misplaced_points(self.walls.items, self.walls.blocked, document.projection))
        self._doubts = list(doubts_about(self.walls, document, rules))

    def warnings(self, *, every_point: bool = False) -> list[str]:
        """Of the misplaced points, only spawns are worth a warning at each load."""
        points = (
            [entry.message for entry in self._misplaced] if every_point else spawns_in_walls(self._misplaced)
        )
        return [*self.document.warnings, *self.cost_reader.warnings(), *self._doubts, *points]
