"""A map's shapes in the durable part. Points are on the ground, a fragment's from its cell's centre."""

import numpy as np

from navdemo._archive import FINITE, FLAG, Range, below, damaged
from navdemo._kernel import Bools, Longs, Table
from navdemo.grid.blueprint import Blueprint
from navdemo.grid.geometry import Geometry
from navdemo.grid.shapes.cutting import MOST_FRAGMENTS, find_bounds
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.shapes.rounding import filling, placement_of
from navdemo.grid.switch_data import ObstacleData
from navdemo.grid.walls.ground import MOST_CORNERS, Fragment, nodes_of_fragments
from navdemo.saves import schema
from navdemo.saves.schema import array_of, require


def entry_for_shapes(blueprint: Blueprint) -> schema.Shapes | None:
    """Those of the level."""
    if (fragments := blueprint.fragments) is None:
        return None
    geometry = blueprint.geometry
    nodes = nodes_of_fragments(geometry.plane, fragments)
    is_used = np.arange(2 * MOST_CORNERS) < 2 * fragments["size"][:, None]
    return schema.Shapes(
        blueprint.filled.tobytes(),
        geometry.indices_of(nodes).astype("<i4").tobytes(),
        geometry.indices_of(nodes + fragments["home"]).astype("<i4").tobytes(),
        fragments["size"].astype("u1").tobytes(),
        fragments["ring"][is_used].astype("<f8").tobytes(),
    )


def shapes_in(saved: schema.Shapes, geometry: Geometry, walls: Bools) -> tuple[Bools, Table[Fragment]]:
    """The cells that are filled, and the fragments."""
    filled = array_of(saved.filled, "?", FLAG, "filled", walls.size)
    require(not (filled & ~walls).any(), "a filled cell that is no wall")
    cells = array_of(saved.cells, "<i4", below(walls.size), "cells")
    schema.require_at_most(len(cells), MOST_FRAGMENTS, "parts of shapes")
    sizes = array_of(saved.sizes, "u1", Range(2, MOST_CORNERS), "sizes", len(cells))
    reach = 2 * float(np.abs(geometry.corners()).max())
    corners = array_of(saved.corners, "<f8", Range(-reach, reach), "corners", 2 * int(sizes.sum()))
    fragments = Fragment.zeros(len(cells))
    fragments["v"], fragments["u"] = np.divmod(geometry.nodes_at(cells), geometry.plane.stride)
    homes = array_of(saved.homes, "<i4", below(walls.size), "homes", len(cells))
    fragments["home"] = geometry.nodes_at(homes) - geometry.nodes_at(cells)
    require((abs(fragments["home"]) <= geometry.plane.stride + 1).all(), "a shape far from its home")
    fragments["size"] = sizes
    fragments["ring"][np.arange(2 * MOST_CORNERS) < 2 * fragments["size"][:, None]] = corners
    require(find_bounds(fragments), "a shape with a side of no length")
    return filled, fragments


def entries_for_outlines(data: ObstacleData) -> list[schema.Polygon]:
    return [schema.Polygon(np.array(each.points, "<c16").tobytes(), each.is_closed) for each in data.outlines]


def obstacle_in(entry: schema.Obstacle, geometry: Geometry, cells: Longs) -> ObstacleData:
    outlines = tuple(
        Outline(array_of(each.points, "<c16", FINITE, "points").tolist(), each.closed)
        for each in entry.outlines
    )
    require(len(outlines) == 1 or not entry.is_shape, "a shape that has not one outline")
    try:
        placement = placement_of(geometry, outlines) if entry.is_shape else filling(geometry, cells, outlines)
    except ValueError as error:
        raise damaged(error) from None
    return ObstacleData(placement, entry.key, entry.opaque, outlines, entry.is_shape)
