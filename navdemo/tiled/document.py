"""A map and all that it refers to, read into one flat list of layers."""

import pathlib
from collections.abc import Iterator

from navdemo.tiled import schema, tile_data
from navdemo.tiled.errors import Allowance, inside, quoted
from navdemo.tiled.files import Files, checked, read
from navdemo.tiled.layers import Layer, MapObject, flattened
from navdemo.tiled.library import Library
from navdemo.tiled.project import Project
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import properties_of
from navdemo.tiled.tile_data import Extent
from navdemo.tiled.tiles import Placed


class Document:
    """What a map's files say, before any rule gives it a meaning."""

    def __init__(self, path: pathlib.Path, y_up: bool, files: Files) -> None:
        """It adds to `files` each that the map refers to, so that the caller has them even if it fails."""
        self.path = path
        self.allowance = Allowance()
        self.warnings: list[str] = []
        self.header = checked(read(path, "map"), schema.Map)
        self.project = Project(path, self.warnings)
        self.properties = self.project.defaults(self.header.class_, "map") | properties_of(self.header)
        self.layers = list(flattened(self.header.layers, self.project, self.allowance))
        chunks = dict(self._chunks())
        self.projection = Projection(self.header, self._extent(chunks), y_up)
        self._reserve(chunks)
        self.library = Library(path, files, self.projection.tile_size, self.project, self.allowance)
        self._ids = self.library.global_ids(self.header.tilesets, path)
        for layer in self.layers:
            with inside(layer):
                if layer in chunks:
                    self._read_tiles(layer, chunks[layer])
                elif layer.source.type == "objectgroup":
                    self._read_objects(layer)
                elif layer.source.image:
                    self.library.note(path, layer.source.image)
        if self.library.stray.tiles:
            self.warnings.append(f"tile id {min(self.library.stray.tiles)} belongs to no tileset")
        if unsized := self.library.unsized:
            self.warnings.append(
                f"{unsized[0]} has collision shapes and no image size, so it is taken to be one cell"
            )

    @property
    def objects(self) -> list[MapObject]:
        return [entry for layer in self.layers for entry in layer.objects]

    @property
    def layers_on_the_ground(self) -> list[Layer]:
        return [layer for layer in self.layers if not layer.has_parallax]

    @property
    def files(self) -> list[pathlib.Path]:
        """All that the level came from, images included."""
        return [*self.library.files, *self.project.files]

    def _chunks(self) -> Iterator[tuple[Layer, list[schema.Chunk]]]:
        for layer in self.layers:
            if layer.source.type == "tilelayer":
                with inside(layer):
                    yield layer, tile_data.chunks_of(layer.source, self.header)

    def _extent(self, chunks: dict[Layer, list[schema.Chunk]]) -> Extent:
        """The declared size of an infinite map says nothing of its content."""
        is_infinite = self.header.infinite or any(layer.source.chunks for layer in chunks)
        content = [chunk for of_layer in chunks.values() for chunk in of_layer]
        if is_infinite and content:
            return tile_data.extent_around(content)
        return Extent(0, 0, self.header.width, self.header.height)

    def _reserve(self, chunks: dict[Layer, list[schema.Chunk]]) -> None:
        """Refuse too much data before decoding any."""
        extent = self.projection.extent
        self.allowance.spend(sum(len(layer.source.objects) for layer in self.layers), "objects")
        for layer, of_layer in chunks.items():
            stated = sum(chunk.width * chunk.height for chunk in of_layer)
            with inside(layer):
                self.allowance.spend(max(stated, extent.width * extent.height), "cells of layer data")

    def _read_tiles(self, layer: Layer, chunks: list[schema.Chunk]) -> None:
        gids = tile_data.assemble(chunks, layer.source, self.projection.extent)
        palette, layer.indices = tile_data.with_palette(gids)
        self.allowance.spend(len(palette), "distinct tiles, counted per layer")
        layer.palette = [self._ids.placed(gid) for gid in palette.tolist()]
        for placed in layer.palette:
            self._count_use(placed)
        layer.source.data = layer.source.chunks = None  # As lists, these outweigh the rest of the level.

    def _read_objects(self, layer: Layer) -> None:
        for number, raw in enumerate(layer.source.objects):
            with inside(f"object {quoted(raw.get('id', number))}"):
                resolved = self.library.resolve(raw, self.path, self._ids)
                self._count_use(resolved.placed)
                self.allowance.use(defaults := self.project.defaults(resolved.kind, "object"))
            layer.objects.append(MapObject(resolved, defaults, layer.offset, self.projection))

    def _count_use(self, placed: Placed | None) -> None:
        if placed and ((tile := placed.tile).properties or tile.shapes or tile.source.animation):
            self.allowance.use(
                tile.properties, tile.source.animation, *(shape.vertices for shape in tile.shapes)
            )
