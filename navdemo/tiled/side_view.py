"""Levels that are seen from the side: solids, slopes, one-way platforms, ladders and hazards."""

from collections.abc import Iterator

import numpy as np

from navdemo._kernel import Bools
from navdemo.grid.access import bar_sides, walls_of
from navdemo.grid.grid import Grid, layers_of
from navdemo.grid.profile import HAZARD_TERRAIN, LADDER_TERRAIN
from navdemo.tiled import side_words
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import listed, quoted
from navdemo.tiled.floor import cells_with_tiles
from navdemo.tiled.ground import terrain_in
from navdemo.tiled.items import Basis, Item, Mark, can_be_wall, in_palette, layer_mark
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import say_free
from navdemo.tiled.shapes import Shape
from navdemo.tiled.side_words import HAZARD, LADDER, ONE_WAY
from navdemo.tiled.sides import crossings_of
from navdemo.tiled.tiles import Tile
from navdemo.tiled.vocabulary import folded

# By role: the step into a thing that it bars. The lattice's rows go down the screen.
_BARRED_STEPS = {ONE_WAY: 1, "solid_bottom": 3, "solid_left": 0, "solid_right": 2}
_MOSTLY_AIR = 0.6  # Of the cells of a side view with no markup to tell it by.
_THICK = 0.15  # The share of a layer's tiles that lie under another, with which it is solid ground.


class SideMarker:
    """Changes the marks of the rules for a view from above. `guesses` says what it could not settle."""

    def __init__(self, document: Document, items: dict[Layer, list[Item]], is_automatic: bool) -> None:
        self._projection = document.projection
        self.guesses: list[str] = []
        everything = [item for of_layer in items.values() for item in of_layer if can_be_wall(item)]
        for item in everything:
            if not item.is_ruled_out and (is_automatic or not item.mark):
                _give_role(item, is_automatic)
            if item.mark and isinstance(item.source, MapObject):
                _cut_slope(item.source)
                item.is_doubtful &= item.source.solid is None
        if is_automatic:
            self._mark_ground(
                items,
                any(
                    item.mark and item.mark.basis is Basis.STATED and not item.is_prop for item in everything
                ),
            )

    def _mark_ground(self, items: dict[Layer, list[Item]], has_stated_walls: bool) -> None:
        """Where the level states its walls, layers of ground are only their pictures."""
        plain = {layer: [item for item in of_layer if _is_plain(item)] for layer, of_layer in items.items()}
        layers = [layer for layer, of_layer in plain.items() if of_layer]
        platforms = [layer for layer in layers if side_words.is_platforms(layer.name)]
        grounds = [] if has_stated_walls else [layer for layer in layers if side_words.is_ground(layer.name)]
        has_ground = (
            has_stated_walls
            or bool(grounds)
            or any(item.mark and item.thing.is_tile for each in items.values() for item in each)
        )
        tiled = [layer for layer in layers if layer.palette and layer.is_visible]
        if (
            not (has_ground or platforms)
            and tiled
            and not any(item.tile and item.tile.shapes for layer in tiled for item in plain[layer])
        ):
            grounds = [max(tiled, key=lambda layer: np.count_nonzero(layer.tiled_cells(self._projection)))]
            self.guesses.append(f"nothing says what is solid, so all of {grounds[0]} was taken for it")
        for layer in platforms:
            is_thick = self._is_thick(layer)
            if has_ground and not is_thick:
                self.guesses.append(f"{layer} was taken for one-way platforms, and not for solid ones")
                for item in plain[layer]:
                    item.take_role(ONE_WAY)
            elif not has_stated_walls:
                grounds.append(layer)
                if not is_thick:
                    self.guesses.append(f"{layer} was taken for solid platforms, and not for one-way ones")
        for layer in grounds:
            for item in plain[layer]:
                has_shapes = item.thing.is_tile and item.tile and item.tile.shapes
                item.mark = None if has_shapes else layer_mark(layer, Basis.STATED)

    def _is_thick(self, layer: Layer) -> bool:
        if not layer.palette:
            return False
        cells = layer.tiled_cells(self._projection)
        return bool(np.count_nonzero(cells[1:] & cells[:-1]) > _THICK * np.count_nonzero(cells))


def _is_plain(item: Item) -> bool:
    """It has a picture or an area, and nothing is known of it yet."""
    is_area = not isinstance(item.source, MapObject) or item.source.is_area
    return (
        is_area
        and can_be_wall(item)
        and not (item.mark or item.is_ruled_out or say_free(item.thing.properties))
    )


def _labels(owner: Tile | MapObject | Layer, *names: str) -> list[str]:
    tags = (
        name for name, value in owner.properties.items() if value == "" or str(value).lower() in ("true", "1")
    )
    return [*names, terrain_in(owner) or "", *tags]


def _give_role(item: Item, is_automatic: bool) -> None:
    """What it says of itself comes first, and then what its layer says."""
    thing = item.thing
    own = _labels(item.source, thing.kind, thing.name)
    of_layer = _labels(item.layer, *item.layer.labels)
    role = next(filter(None, map(side_words.role_of, own + of_layer)), None)
    is_marked_itself = item.mark is not None and item.mark.argument != "layers"
    if any(map(side_words.is_moving, own + of_layer)):
        item.take_role(None)
    elif role and not any(map(side_words.is_backdrop, own)):
        item.take_role(role)
    elif not is_automatic:
        return
    elif any(map(side_words.is_backdrop, of_layer)) and not (item.mark and item.mark.basis is Basis.STATED):
        item.take_role(None)
    elif not (is_marked_itself or thing.is_tile) and (label := next(filter(side_words.is_solid, own), "")):
        item.mark = item.mark or Mark(f"objects called {quoted(folded(label))}", Basis.IMPLIED)
        item.is_doubtful = False


def _cut_slope(entry: MapObject) -> None:
    """A rectangle that is called a slope means the triangle without the corner that it faces."""
    corners = entry.shape.vertices
    if len(corners) == 4 and (
        way := side_words.way_of_slope(entry.kind) or side_words.way_of_slope(entry.name)
    ):
        faced = int(np.multiply(corners, way).sum(axis=1).argmax())
        entry.solid = Shape(corners[:faced] + corners[faced + 1 :], True)


def add_side_markup(document: Document, grid: Grid, tracer: Tracer, items: list[Item]) -> None:
    """A hazard is blocked as water is: it hides nothing, and a price opens it."""
    with_roles = [item for item in items if item.role]
    is_free = ~walls_of(grid)
    ladders, hazards = (
        _cells_with(document, tracer, with_roles, role) & is_free for role in (LADDER, HAZARD)
    )
    is_whole = hazards & np.logical_not(layers_of(grid).shaped_cells())
    grid.set_terrain(np.argwhere(ladders)[:, ::-1], LADDER_TERRAIN)
    grid.set_terrain(np.argwhere(hazards)[:, ::-1], HAZARD_TERRAIN)
    grid.set_opaque(np.argwhere(is_whole)[:, ::-1], False)
    grid.block(np.argwhere(is_whole)[:, ::-1])
    for role, step in _BARRED_STEPS.items():
        sides = _cells_with(document, tracer, with_roles, role).astype(np.uint8)
        sides <<= step ^ 2
        _, beyond, steps = crossings_of(document.projection, sides)
        bar_sides(grid, beyond, steps ^ 2)


def _cells_with(document: Document, tracer: Tracer, items: list[Item], role: str) -> Bools:
    """Of an object that bars one side, only the cells along that."""
    projection = document.projection
    cells = np.zeros((projection.extent.height, projection.extent.width), bool)
    chosen = [item for item in items if item.role == role]
    for layer in dict.fromkeys(item.layer for item in chosen if item.thing.is_tile):
        cells |= layer.per_cell(
            in_palette(layer, (item for item in chosen if item.layer is layer)), projection
        )
    for entry in (item.source for item in chosen if isinstance(item.source, MapObject)):
        if role in _BARRED_STEPS:
            cells[_along_side(projection, entry, _BARRED_STEPS[role])] = True
        else:
            cells[tracer.under(entry.footprint(), entry.cell)] = True
    return cells


def _along_side(projection: Projection, entry: MapObject, step: int) -> tuple[slice, slice]:
    """By y and x. The side is moved to the nearest line between cells."""
    corners = (
        np.concatenate([shape.moved(projection.screen_to_lattice).vertices for shape in entry.footprint()])
        - 1
    )
    low, high = (
        np.floor(np.clip(ends, -1, 2**24) + 0.5).astype(int)
        for ends in (corners.min(axis=0), corners.max(axis=0))
    )
    axis = step & 1
    low[axis] = low[axis] if step < 2 else high[axis] - 1
    high[axis] = low[axis] + 1
    low, high = low.clip(0), np.maximum(high, low + 1).clip(0)
    return slice(low[1], high[1]), slice(low[0], high[0])


def side_view_signs(document: Document) -> Iterator[str]:
    """For a level that was loaded with no `view`."""
    projection = document.projection
    layers = document.layers_on_the_ground
    if projection.orientation != "orthogonal":
        return
    kinds = {entry.kind for layer in layers for entry in layer.objects}
    signs = [
        str(layer)
        for layer in layers
        if side_words.is_platforms(layer.name) or side_words.role_of(layer.name) == ONE_WAY
    ]
    signs += [
        f"class {quoted(kind)}"
        for kind in sorted(kinds)
        if side_words.way_of_slope(kind) or side_words.role_of(kind) == ONE_WAY
    ]
    if signs or _has_sky(cells_with_tiles(layers, projection)):
        reason = f"it has {listed(signs)}" if signs else "it is mostly sky"
        yield f'it looks like a side view, as {reason}. Pass view="side" if it is one, or else view="top"'


def _has_sky(tiled: Bools) -> bool:
    """Whether it is a long strip whose tiles lie low, under open air."""
    height, width = tiled.shape
    upper, lower = tiled[: height // 2].sum(), tiled[height // 2 :].sum()
    return bool(width > 2 * height > 16 and tiled.mean() < 1 - _MOSTLY_AIR and lower > 3 * upper)
