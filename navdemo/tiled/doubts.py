"""Signs that a level's walls came out wrong."""

from collections.abc import Iterator
from typing import NamedTuple

from navdemo._checks import Cell
from navdemo._kernel import Bools
from navdemo.tiled import vocabulary
from navdemo.tiled.blocking import VOID, Walls
from navdemo.tiled.candidates import Candidates
from navdemo.tiled.document import Document
from navdemo.tiled.errors import listed, quoted
from navdemo.tiled.items import Item
from navdemo.tiled.layers import MapObject
from navdemo.tiled.projection import Projection
from navdemo.tiled.rules import Rules, is_automatic
from navdemo.tiled.sides import names_any_side
from navdemo.tiled.vocabulary import folded

_LEAST_FLOOR = 0.02  # As a share of the cells that have a tile.
_SPECK = 0.01  # Likewise. Walls on fewer cells are props, whatever they are called.
_FEW_PROPS = 12  # With more, solid objects are how the level is made.
_USUAL_MARKUP = (
    "give wall tiles the property `collides`, put them on a layer named 'collision', "
    "or name your own markup with Rules"
)
_SEE_INSPECT = "`navdemo inspect` shows what blocks and what else might"


class Misplaced(NamedTuple):
    """A point of an object, at which no agent can stand."""

    message: str
    is_spawn: bool


def doubts_about(walls: Walls, document: Document, rules: Rules, is_side_view: bool) -> Iterator[str]:
    yield from _unknown_names(document, rules)
    yield from _lack_of_floor(walls)
    yield from walls.guesses
    if not (is_side_view and walls.counts.total()):  # There most tiles are scenery.
        yield from _unused_markup(walls, document, rules)
    yield from _guessed_walls(walls.items)
    yield from _floor_left_out(walls, document)
    if walls.contested:
        yield (
            f"{walls.contested[0].layer} holds pictures of walls, which blocked, though shapes mark some of "
            "them too. If only the shapes are walls, name those with Rules"
        )


def _floor_left_out(walls: Walls, document: Document) -> Iterator[str]:
    if not walls.counts[VOID]:
        return
    if any(layer.source.image and layer.is_visible for layer in document.layers_on_the_ground):
        yield (
            f"{walls.counts[VOID]:,} cells have no tile and are blocked; "
            "if an image layer is the floor, pass Rules(void_blocks=False)"
        )
    if hidden := listed(list(map(str, walls.hidden_floors))):
        yield f"cells with no tile but on the hidden {hidden} are blocked; if it is the floor, show it"


def _unknown_names(document: Document, rules: Rules) -> Iterator[str]:
    """Only layers: one `Rules` serves a whole game, and a level need not have each kind of wall."""
    names = {folded(part.name) for layer in document.layers for part in layer.lineage}
    for name in (*(rules.layers or ()), *(rules.walkable or ())):
        if folded(name) not in names:
            yield f"no layer is named {quoted(name)}"


def _lack_of_floor(walls: Walls) -> Iterator[str]:
    free = walls.blocked.size - walls.counts.total()
    drawn = walls.blocked.size - walls.counts[VOID]
    if free < _LEAST_FLOOR * drawn:
        rule, cells = next(count for count in walls.counts.most_common() if count[0] != VOID)
        yield (
            f"{'almost ' * bool(free)}no floor is left: {cells:,} of {walls.blocked.size:,} cells "
            f"are blocked by {rule}. If that is not meant, name your own markup with Rules"
        )


def _unused_markup(walls: Walls, document: Document, rules: Rules) -> Iterator[str]:
    """A caller who names any markup has chosen, and hears only if it matched nothing."""
    is_unaided = is_automatic(rules) and rules.decide is None and rules.walkable is None
    is_unmarked = walls.counts.total() == walls.counts[VOID] and not names_any_side(document)
    finding = "nothing is marked as blocking: " * is_unmarked
    if is_unaided and (props := _lone_props(walls, document)):
        finding = f"nothing is marked as blocking but {listed(props)}: "
    advice = _USUAL_MARKUP if finding else ""
    if is_unaided and (likely := Candidates(walls, document.projection, rules).found(only_likely=True)):
        labels = listed([entry.label for entry in likely])
        advice = f"{labels} may mean walls, and did not block: try {likely[0].rules}"
    if advice:
        yield f"{finding}{advice}. {_SEE_INSPECT}"


def _lone_props(walls: Walls, document: Document) -> list[str]:
    """The few props that are all that blocks, in a level whose tiles may hold walls as well as a floor."""
    marked = [item for item in walls.items if item.mark]
    cells = walls.counts.total() - walls.counts[VOID]
    are_specks = cells <= _FEW_PROPS and cells < _SPECK * (walls.blocked.size - walls.counts[VOID])
    are_props = len(marked) <= _FEW_PROPS and all(item.is_prop for item in marked)
    if not (are_specks or are_props) or names_any_side(document):
        return []
    unmarked_tiles = sum(item.thing.is_tile and not (item.mark or item.is_ruled_out) for item in walls.items)
    return [str(item.source) for item in marked] if unmarked_tiles > 1 else []


def _guessed_walls(items: list[Item]) -> Iterator[str]:
    guessed = [item for item in items if item.is_doubtful and item.mark]
    if labels := list(dict.fromkeys(quoted(item.thing.name or item.thing.kind) for item in guessed)):
        yield (
            f"{guessed[0].layer} holds spawns or items as well as walls, and {listed(labels)} "
            "may be either, but blocked. Settle it with Rules(decide=...)"
        )


def misplaced_points(items: list[Item], blocked: Bools, projection: Projection) -> Iterator[Misplaced]:
    """Points, spawns and the stops of patrol routes that are in a wall or off the map."""
    for item in items:
        entry = item.source
        if not isinstance(entry, MapObject) or item.mark or item.layer.has_parallax:
            continue
        is_spawn = _is_spawn(item, entry)
        for x, y in _stops(entry, is_spawn, projection):
            if not projection.geometry.contains((x, y)):
                yield Misplaced(f"{entry} has a point off the map, at cell ({x}, {y})", False)
            elif blocked[y, x]:
                yield Misplaced(f"{entry} has a point inside a wall, at cell ({x}, {y})", is_spawn)


def spawns_in_walls(misplaced: list[Misplaced]) -> Iterator[str]:
    """One warning for them all."""
    if messages := [entry.message for entry in misplaced if entry.is_spawn]:
        yield f"{listed(messages)}, where no agent can stand. {_SEE_INSPECT}"


def _is_spawn(item: Item, entry: MapObject) -> bool:
    """Any named point is somewhere to stand, unless it says otherwise."""
    name = item.thing.name
    kind = item.thing.kind
    layer = item.thing.layer
    if len(entry.shape.vertices) > 1:
        return entry.shape.closed and vocabulary.is_spawn(kind or name)
    is_named = bool(name or kind) or vocabulary.is_spawn(layer)
    return is_named and not any(map(vocabulary.is_effect, (name, kind, layer)))


def _stops(entry: MapObject, is_spawn: bool, projection: Projection) -> list[Cell]:
    if entry.is_a("patrol"):
        return list(map(projection.cell_at, entry.shape.vertices))
    return [entry.cell] if is_spawn or len(entry.shape.vertices) == 1 else []
