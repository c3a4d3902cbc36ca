"""The picture that `navdemo inspect --png` saves."""

import itertools

import numpy as np
from PIL import Image, ImageDraw

from navdemo import Level
from navdemo._kernel import Bytes, Ints
from navdemo.grid.access import geometry_of, walls_of
from navdemo.grid.grid import layers_of
from navdemo.grid.strokes import (
    LOCKED,
    edge_strokes,
    filled_cells,
    link_strokes,
    locked_cells,
    shape_strokes,
    zone_strokes,
)
from navdemo.tiled.affine import Affine, compose
from navdemo.tiled.level import projection_of

_CELL_PIXELS = 12
_PICTURE_SIDE = 2048  # Cells are drawn smaller where the picture would exceed this.
_OUTSIDE = (16, 16, 20)
_WALL = (52, 54, 66)
_ROUNDED = (244, 200, 196)  # A cell that shapes block only to whole-tile searches.
_DOOR = (226, 140, 40)
_LADDER = (150, 105, 60)
_HAZARD = (200, 40, 170)
_POINT = (220, 40, 60)
_MAIN_REGION = 244, 242, 232
_OTHER_REGIONS = (150, 200, 245), (170, 225, 160), (240, 175, 215), (245, 225, 120), (190, 170, 240)
_DEAREST_SHADE = 0.6  # The brightness that ever dearer ground approaches.


def picture_of(level: Level, regions: Ints) -> Image.Image:
    """The grid as it lies in Tiled: a colour for each region, darker where dearer, and its markup."""
    projection = projection_of(level)
    left, bottom, right, top = projection.bounds
    longest = max(_PICTURE_SIDE, min(max(regions.shape), 2 * _PICTURE_SIDE))
    scale = min(_CELL_PIXELS / min(projection.tile_size), longest / max(right - left, top - bottom))
    pixels_to_world = Affine(1 / scale, 0, 0, -1 / scale, left, top)
    to_pixels = pixels_to_world.inverse()
    to_lattice = compose(projection.world_to_lattice, pixels_to_world)
    width, height = (max(round(side * scale), 1) for side in (right - left, top - bottom))
    colours = _node_colours(level, regions)
    rows = (np.stack([np.arange(width), np.full(width, row)], axis=-1) + 0.5 for row in range(height))
    image = Image.fromarray(np.stack([colours[_nodes_at(level, to_lattice.of_array(row))] for row in rows]))
    pen = ImageDraw.Draw(image)
    for entry in level.objects:
        if len(entry.outline) == 1:
            x, y = np.clip(to_pixels.of_point(entry.center), -longest, 2 * longest)
            pen.ellipse((x - 3, y - 3, x + 3, y + 3), _POINT)
    kinds = zone_strokes, edge_strokes, shape_strokes, link_strokes
    for segments, color in (strokes for kind in kinds for strokes in kind(level.grid)):
        for ends in to_pixels.of_array(segments).reshape(-1, 4).tolist():
            pen.line(ends, color, width=2 if scale * min(projection.tile_size) > _CELL_PIXELS / 2 else 1)
    return image


def _node_colours(level: Level, regions: Ints) -> Bytes:
    grid = level.grid
    palette = np.array([_MAIN_REGION, *_OTHER_REGIONS], np.uint8)
    colours = palette[np.where(regions > 0, (regions - 1) % len(_OTHER_REGIONS) + 1, 0)]
    dear = grid.costs > 1
    colours[dear] = colours[dear] * (_DEAREST_SHADE + (1 - _DEAREST_SHADE) / grid.costs[dear, None])
    layers = layers_of(grid)
    colours[layers.terrain == layers.terrain_ids.get("ladder", -1)] = _LADDER
    colours[grid.blocked] = _DOOR
    colours[walls_of(grid)] = _ROUNDED
    colours[walls_of(grid) & filled_cells(grid)] = _WALL
    colours[layers.terrain == layers.terrain_ids.get("hazard", -1)] = _HAZARD
    colours[locked_cells(grid)] = LOCKED
    colours.reshape(-1, 3)[np.flatnonzero(layers.area_by_cell < 0)] = _OUTSIDE
    return np.stack(
        [geometry_of(grid).as_lattice(colours[..., part], _OUTSIDE[part]) for part in range(3)], axis=-1
    )


def _nodes_at(level: Level, points: np.ndarray) -> np.ndarray:
    """The nodes under n x 2 lattice points; a border node for those beyond it."""
    plane = geometry_of(level.grid).plane
    cells = np.floor(points)
    if plane.hexagonal:
        candidates = cells + np.array(list(itertools.product((-1, 0, 1), repeat=2)))[:, None]
        gaps = (candidates + 0.5 - points) @ [(plane.cell_width, 0), (plane.shear, plane.cell_height)]
        cells = candidates[(gaps**2).sum(axis=-1).argmin(axis=0), np.arange(len(points))]
    u, v = np.clip(cells, 0, (plane.stride - 1, plane.rows - 1)).astype(np.int64).T
    return np.asarray(v * plane.stride + u)
