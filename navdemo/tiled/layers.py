"""Layers and objects, with all that they take from groups, templates and tiles filled in."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navdemo._checks import Cell, Point
from navdemo._kernel import Bools
from navdemo._names import normalized
from navdemo.tiled import schema
from navdemo.tiled.affine import Affine, compose, shift, turn
from navdemo.tiled.errors import MAX_GROUP_DEPTH, Allowance, LevelError, inside, quoted
from navdemo.tiled.library import Resolved
from navdemo.tiled.project import Project
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import Properties, properties_of
from navdemo.tiled.shapes import UNIT_SQUARE, Shape, shape_of
from navdemo.tiled.tiles import Placed
from navdemo.tiled.vocabulary import folded


class MapObject:
    """An object on the screen."""

    def __init__(
        self, resolved: Resolved, defaults: Properties, offset: Point, projection: Projection
    ) -> None:
        self.source = resolved.source
        self.placed = resolved.placed
        self.name = normalized(self.source.name, "NFC")
        self.kind = resolved.kind
        self._folded_kind = folded(self.kind)
        self.properties = defaults | (self.placed.tile.stated if self.placed else {}) | resolved.properties
        self._projection = projection
        self._to_screen = compose(shift(*offset), projection.objects_to_screen)
        self.solid: Shape | None = None  # What of it blocks, if that is less than it says.
        if self.placed:
            self._image_matrix = self.image_matrix(self.placed.tile.size)
            self.shape = Shape(self._image_matrix.of_points(UNIT_SQUARE), True)
        else:
            self.shape = shape_of(self.source, self._to_screen)

    def __str__(self) -> str:
        return f"object {self.source.id}" + (f" {quoted(self.name)}" if self.name else "")

    @property
    def anchor(self) -> Point:
        return self._to_screen.of_point((self.source.x, self.source.y))

    @functools.cached_property
    def cell(self) -> Cell:
        """The cell under its centre, which may be off the map."""
        return self._projection.cell_at(self.shape.centre)

    @property
    def is_text(self) -> bool:
        return self.source.text is not None

    @property
    def is_area(self) -> bool:
        return self.shape.closed and not self.is_text

    @property
    def is_named_point(self) -> bool:
        return self.source.point and bool(self.name or self.kind)

    def is_a(self, kind: str) -> bool:
        return self._folded_kind == kind

    def image_matrix(self, image_size: Point, frame_size: Point | None = None) -> Affine:
        """From the unit square of a tile object's image, or of a frame of its animation, to the screen."""
        assert self.placed
        width, height = self.source.width or image_size[0], self.source.height or image_size[1]
        alignment: str = self.placed.tile.tileset.source.objectalignment
        if alignment == "unspecified":
            alignment = "bottom" if self._projection.orientation == "isometric" else "bottomleft"
        left = 0 if "left" in alignment else width if "right" in alignment else width / 2
        below = height if "top" in alignment else 0 if "bottom" in alignment else height / 2
        box = shift(*self.anchor), turn(self.source.rotation), shift(-left, below)
        return compose(*box, self.placed.in_box((width, height), frame_size or image_size))

    def footprint(self) -> list[Shape]:
        """What blocks if it does: its tile's collision shapes, or without any its own shape."""
        return self.tile_shapes() or [self.solid or self.shape]

    def tile_shapes(self) -> list[Shape]:
        """The collision shapes of a tile object's tile."""
        return [shape.moved(self._image_matrix) for shape in self.placed.tile.shapes] if self.placed else []


@dataclasses.dataclass(eq=False)
class Layer:
    """A tile, object or image layer."""

    lineage: tuple[schema.Layer, ...]  # The groups around it, outermost first, and then itself.
    properties: Properties
    palette: list[Placed | None] = dataclasses.field(default_factory=list)  # Its distinct tiles.
    indices: NDArray[Any] | None = None  # Into the palette, by [y, x]. Only tile layers have them.
    objects: list[MapObject] = dataclasses.field(default_factory=list)

    def __str__(self) -> str:
        return f"layer {quoted(self.name)}"

    @property
    def source(self) -> schema.Layer:
        return self.lineage[-1]

    @functools.cached_property
    def name(self) -> str:
        return normalized(self.source.name, "NFC")

    @functools.cached_property
    def offset(self) -> Point:
        lineage = self.lineage  # Plain `sum` rounds differently from Python 3.12 on.
        return math.fsum(part.offsetx for part in lineage), math.fsum(part.offsety for part in lineage)

    @property
    def labels(self) -> list[str]:
        """The class and the name of itself, and then of each group round it."""
        return [label for part in reversed(self.lineage) for label in (part.class_, part.name)]

    @property
    def is_visible(self) -> bool:
        return all(part.visible for part in self.lineage)

    @functools.cached_property
    def has_parallax(self) -> bool:
        """Whether it slides against the ground as the view moves."""
        factors = ((part.parallaxx, part.parallaxy) for part in self.lineage)
        return any(math.prod(along) != 1 for along in zip(*factors, strict=True))

    def is_among(self, names: Iterable[str]) -> bool:
        """Whether it, or a group around it, has one of `names`."""
        own = {folded(part.name) for part in self.lineage} - {""}
        return not own.isdisjoint(map(folded, names))

    def per_cell(self, per_tile: Any, projection: Projection) -> NDArray[Any]:
        """Values by palette entry as a [y, x] array, on the cells where the layer's offset puts them."""
        assert self.indices is not None
        return self._shifted(np.take(per_tile, self.indices), projection)

    def tiled_cells(self, projection: Projection) -> Bools:
        """By [y, x], where it has a tile. Comparing is far quicker than `per_cell`'s look-up."""
        assert self.indices is not None
        has_tile = np.ones(self.indices.shape, bool)
        for number, placed in enumerate(self.palette):
            if placed is None:
                has_tile &= self.indices != number
        return self._shifted(has_tile, projection)

    def _shifted(self, values: NDArray[Any], projection: Projection) -> NDArray[Any]:
        offset = projection.screen_to_lattice.linear().of_point(self.offset)
        step_u, step_v = (int(math.copysign(math.ceil(abs(each) - 0.5 - 1e-9), each)) for each in offset)
        if not step_u and not step_v:
            return values
        geometry = projection.geometry
        y, x = np.nonzero(values)
        u, v = geometry.lattice_of(x, y)
        to_x, to_y = geometry.cell_of(u + step_u, v + step_v)
        stays = geometry.are_on_map(to_x, to_y)
        moved = np.zeros_like(values)
        moved[to_y[stays], to_x[stays]] = values[y[stays], x[stays]]
        return moved


def flattened(
    sources: list[schema.Layer], project: Project, allowance: Allowance, group: Layer | None = None
) -> Iterator[Layer]:
    """Layers from the bottom up, out of their groups and still empty. A group's properties pass down."""
    lineage, inherited = (group.lineage, group.properties) if group else ((), {})
    if len(lineage) > MAX_GROUP_DEPTH:
        raise LevelError(f"{group}: groups are nested over the limit of {MAX_GROUP_DEPTH} deep")
    allowance.spend(len(sources), "layers")
    for source in sources:
        allowance.use(inherited, defaults := project.defaults(source.class_, "layer"))
        with inside(f"layer {quoted(source.name)}"):
            layer = Layer((*lineage, source), inherited | defaults | properties_of(source))
        if source.type == "group":
            yield from flattened(source.layers, project, allowance, layer)
        else:
            yield layer
