"""The tilesets and templates that a map refers to, each read once."""

import functools
import os
import pathlib
from typing import Any, NamedTuple

from msgspec.structs import replace

from navdemo.tiled import schema, vocabulary
from navdemo.tiled.affine import Affine, compose, scale, shift
from navdemo.tiled.errors import Allowance, LevelError, inside, quoted
from navdemo.tiled.files import Files, beside, checked, read, seen_from
from navdemo.tiled.project import Project
from navdemo.tiled.projection import isometric_objects
from navdemo.tiled.properties import Properties, class_of, is_true, properties_of, say_free, say_solid
from navdemo.tiled.shapes import Shape, shape_of
from navdemo.tiled.tiles import GlobalIds, MissingTileset, Placed, Tile, Tileset

_MAX_NESTING = 16  # Tiled nests a template, its tileset and that one's templates: three files.
_UNSET_WHEN_EMPTY = "name", "type", "class", "width", "height", "gid"
_FORMS = "point", "ellipse", "capsule", "polygon", "polyline", "text"  # An object has at most one.


class Resolved(NamedTuple):
    """An object with its template filled in."""

    raw: dict[str, Any]
    source: schema.Object
    properties: Properties
    placed: Placed | None

    @property
    def kind(self) -> str:
        return class_of(self.source) or (self.placed.tile.kind if self.placed else "")


class Library:
    def __init__(
        self,
        map_file: pathlib.Path,
        files: Files,
        cell_size: tuple[int, int],
        project: Project,
        allowance: Allowance,
    ) -> None:
        self.files = files
        self.stray = Tileset(schema.Tileset(), map_file, cell_size)
        self.unsized: list[Tile] = []  # Those whose collision shapes are placed by a guess.
        self._cell_size = cell_size
        self._project = project
        self._allowance = allowance
        self._map_file = map_file
        self._tilesets: dict[pathlib.Path, Tileset] = {}
        self._templates: dict[pathlib.Path, Resolved] = {}
        self._reading: list[pathlib.Path] = []

    def note(self, file: pathlib.Path, reference: str) -> pathlib.Path:
        """Record that `file` refers to another, and return that one's path."""
        path = beside(file, reference)
        self.files[path] = None
        return path

    def global_ids(self, entries: list[schema.Tileset], file: pathlib.Path) -> GlobalIds:
        return GlobalIds({entry.firstgid: self._tileset(entry, file) for entry in entries}, self.stray)

    def resolve(self, raw: dict[str, Any], file: pathlib.Path, ids: GlobalIds) -> Resolved:
        """An object of `file`. Its own fields win over its template's, except empty names and sizes."""
        source = checked(raw, schema.Object)
        own = Resolved(raw, source, self._properties(source, file), ids.placed(source.gid))
        if not source.template:
            return own
        base = self._template(self.note(file, source.template))
        self._allowance.use(base.raw, base.properties, base.source.polygon or base.source.polyline or ())
        replaced = _FORMS if any(getattr(source, form) for form in _FORMS) else ()
        inherited = {key: value for key, value in base.raw.items() if key not in replaced}
        raw = inherited | {key: value for key, value in raw.items() if value or key not in _UNSET_WHEN_EMPTY}
        if source.type and not source.class_:
            raw.pop("class", None)
        return Resolved(
            raw, checked(raw, schema.Object), base.properties | own.properties, own.placed or base.placed
        )

    def _properties(self, node: schema.Node, file: pathlib.Path) -> Properties:
        return properties_of(node, functools.partial(seen_from, self._map_file, file))

    def _template(self, path: pathlib.Path) -> Resolved:
        if path not in self._templates:
            with inside(f"template {path}"):
                template = checked(self._open(path, "template"), schema.Template)
                ids = self.global_ids([template.tileset] if template.tileset else [], path)
                self._templates[path] = self.resolve(template.object, path, ids)
            self._reading.pop()
        return self._templates[path]

    def _tileset(self, entry: schema.Tileset, file: pathlib.Path) -> Tileset:
        if not entry.source:
            with inside(f"tileset {quoted(entry.name)}"):
                return self._built(entry, file)
        path = self.note(file, entry.source)
        if path not in self._tilesets:
            self._tilesets[path] = self._external(path)
        return self._tilesets[path]

    def _external(self, path: pathlib.Path) -> Tileset:
        try:
            with inside(f"tileset {path}"):
                tileset = self._built(checked(self._open(path, "tileset"), schema.Tileset), path)
        except LevelError as error:
            if os.path.exists(path):
                raise
            tileset = MissingTileset(schema.Tileset(), path, self._cell_size, complaint=str(error))
        self._reading.pop()
        return tileset

    def _open(self, path: pathlib.Path, kind: str) -> dict[str, Any]:
        if path in self._reading:
            raise LevelError(f"the {kind} refers to itself")
        self._reading.append(path)
        if len(self._reading) > _MAX_NESTING:
            raise LevelError(f"files refer to each other more than {_MAX_NESTING} deep")
        return read(path, kind)

    def _built(self, source: schema.Tileset, file: pathlib.Path) -> Tileset:
        tileset = Tileset(source, file, self._cell_size)
        entries = _listed_tiles(source)
        for image in filter(None, [source.image, *(entry.image for entry in entries)]):
            self.note(file, image)
        for entry in entries:
            with inside(f"tile {entry.id}"):
                tile = tileset.tiles[entry.id] = Tile(tileset, entry, self._properties(entry, file))
                if entry.objectgroup:
                    tile.stated = self._properties(entry.objectgroup, file) | tile.stated
                    tile.shapes = self._shapes(tile, entry.objectgroup)
                self._allowance.use(defaults := self._project.defaults(tile.kind, "tile"))
                tile.properties = defaults | tile.stated
                if tile.shapes and not all(tile.stated_size):
                    self.unsized.append(tile)
        return tileset

    def _shapes(self, tile: Tile, group: schema.Shapes) -> list[Shape]:
        self._allowance.spend(len(group.objects), "objects")
        width, height = tile.size
        grid = tile.tileset.source.grid
        to_image = Affine()
        if grid.orientation == "isometric":
            # They are drawn on one diamond, at the bottom left of the image.
            across, down = (grid.width, grid.height) if grid.width and grid.height else tile.size
            to_image = compose(shift(0, height - down), isometric_objects(across, down, 1))
        no_ids = GlobalIds({}, self.stray)
        drawn = (self.resolve(raw | {"gid": 0}, tile.tileset.file, no_ids) for raw in group.objects)
        sources = (entry.source for entry in drawn if self._is_solid(entry))
        to_unit_square = scale(1 / width, 1 / height)
        shapes = (shape_of(source, to_image).moved(to_unit_square) for source in sources)
        return [shape for shape in shapes if len(shape.vertices) > 1]  # Points mark places, such as a muzzle.

    def _is_solid(self, shape: Resolved) -> bool:
        """A tile's shape is a wall unless it says otherwise."""
        self._allowance.use(defaults := self._project.defaults(shape.kind, "object"))
        properties = defaults | shape.properties
        is_sensor = any(vocabulary.is_sensor(name) and is_true(value) for name, value in properties.items())
        if shape.source.text is not None or is_sensor:
            return False
        labels = shape.kind, shape.source.name
        is_trigger = any(map(vocabulary.is_trigger, labels))
        return say_solid(properties) or not (is_trigger or say_free(properties))


def _listed_tiles(source: schema.Tileset) -> list[schema.Tile]:
    """Before 1.2, tiles were keyed by id and their properties were kept apart."""
    if isinstance(source.tiles, list):
        tiles = {tile.id: tile for tile in source.tiles}
    else:
        tiles = {number: replace(tile, id=number) for number, tile in source.tiles.items()}
    for number, properties in source.tileproperties.items():
        tile = tiles.get(number, schema.Tile(id=number))
        types = source.tilepropertytypes.get(number, {})
        tiles[number] = replace(tile, properties=properties, propertytypes=types)
    return list(tiles.values())
