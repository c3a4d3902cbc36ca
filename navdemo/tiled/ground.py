"""The `cost` and `terrain` of each cell. The topmost tile or shape that states one decides."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import inside
from navdemo.tiled.properties import Properties

T = TypeVar("T")


def paint(
    document: Document, tracer: Tracer, value_in: Callable[[Properties], T | None]
) -> tuple[list[T], NDArray[Any]]:
    """The distinct values of one property, and by [y, x] each cell's number among them, from 1. 0 is none."""
    numbers: dict[T, int] = {}

    def number_of(thing: object, properties: Properties, otherwise: int) -> int:
        if not properties:
            return otherwise
        with inside(thing):
            value = value_in(properties)
        return otherwise if value is None else numbers.setdefault(value, len(numbers) + 1)

    extent = document.projection.extent
    painted = np.zeros((extent.height, extent.width), np.int32)
    for layer in document.layers:
        of_layer = number_of(layer, layer.properties, 0)
        with inside(layer):
            of_tiles = [
                number_of(use.tile, use.tile.properties, of_layer) if use else 0 for use in layer.palette
            ]
            if any(of_tiles):
                coat = layer.per_cell(np.array(of_tiles, np.int32), document.projection)
                np.copyto(painted, coat, where=coat > 0)
            for entry in layer.objects:
                is_area = entry.shape.closed and not entry.is_a("link")
                if is_area and (number := number_of(entry, entry.properties, of_layer)):
                    painted[tracer.covered(tracer.trace([entry.shape]))] = number
    return list(numbers), painted
