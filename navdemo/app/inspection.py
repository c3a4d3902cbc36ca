"""`navdemo inspect`: what the loader made of a level, for its designer. Needs no display."""

import dataclasses
import itertools
import json
import pathlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from navdemo import Level, NavigationSystem, Rules
from navdemo._kernel import Bytes, Ints
from navdemo.tiled.errors import printable
from navdemo.tiled.level import blocked_by, document_of, read_level
from navdemo.tiled.projection import affine, apply, inverse

_ROWS_LISTED = 40  # Of regions and of objects. The JSON has them all.
_CELL_PIXELS, _PICTURE_SIDE = (
    12,
    2048,
)  # Cells are drawn at the first size unless that would exceed the second.
_OUTSIDE, _WALL, _DOOR, _POINT = (16, 16, 20), (52, 54, 66), (226, 140, 40), (220, 40, 60)
_MAIN_REGION = 244, 242, 232
_OTHER_REGIONS = (150, 200, 245), (170, 225, 160), (240, 175, 215), (245, 225, 120), (190, 170, 240)
_DEAREST_SHADE = 0.6  # The brightness that ever dearer ground approaches.


def inspect_level(level_path: pathlib.Path, *, as_json: bool, png: pathlib.Path | None) -> None:
    """Print the facts about a level, and draw its walkable grid into `png`."""
    level = read_level(level_path, y_up=True, diagonals="both_free", rules=Rules())
    regions = _by_size(NavigationSystem(level.grid)._region_map())
    if png is not None:
        _picture(level, regions).save(png, "PNG")
    facts = _facts(level, regions)
    text = json.dumps(facts, indent=1) if as_json else "\n".join(map(printable, _report(facts)))
    encoding = sys.stdout.encoding or "utf-8"  # A pipe on Windows cannot carry every name.
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _by_size(regions: Ints) -> Ints:
    """Regions numbered from the largest. Blocked cells stay -1."""
    sizes = np.bincount(regions[regions >= 0])
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.append(ranks, -1).astype(np.int32)[regions]


def _facts(level: Level, regions: Ints) -> dict[str, Any]:
    document, grid = document_of(level), level.grid
    door_cells = int(np.count_nonzero(grid.blocked & ~grid._walls))
    numbers, firsts, sizes = np.unique(regions, return_index=True, return_counts=True)
    costs, cells_of_cost = np.unique(grid.costs[~grid.blocked], return_counts=True)
    cells_of_terrain = np.bincount(grid._terrain.ravel(), minlength=len(grid._terrain_ids))
    return {
        "file": str(document.path),
        "orientation": document.projection.orientation,
        "width": grid.width,
        "height": grid.height,
        "tile_size": document.projection.tile_size,
        "blocked": int(np.count_nonzero(grid.blocked)),
        "blocked_by": blocked_by(level) | ({"closed doors": door_cells} if door_cells else {}),
        "costs": [
            {"cost": float(cost), "cells": int(n)} for cost, n in zip(costs, cells_of_cost, strict=True)
        ],
        "terrains": {
            name: int(cells_of_terrain[number]) for name, number in grid._terrain_ids.items() if name
        },
        "regions": [
            {"cells": int(size), "first_cell": divmod(int(first), grid.width)[::-1]}
            for first, size in zip(firsts[numbers >= 0], sizes[numbers >= 0], strict=True)
        ],
        "doors": {name: "closed" if door.enabled else "open" for name, door in level.doors.items()},
        "links": list(level.links),
        "objects": [
            dataclasses.asdict(entry) | {"cell": grid._geometry.cell_at(entry.center)}
            for entry in level.objects
        ],
        "warnings": [*document.warnings, *_misplaced_points(level)],
    }


def _misplaced_points(level: Level) -> Iterator[str]:
    """Points, and the stops of patrol routes, at which no agent can stand."""
    geometry = level.grid._geometry
    for entry, source in zip(level.objects, document_of(level).objects, strict=True):
        is_place = len(entry.outline) == 1 or source.is_a("patrol")
        for x, y in map(geometry.cell_at, entry.outline if is_place else ()):
            if not geometry.contains((x, y)):
                yield f"{source} has a point off the map, at cell ({x}, {y})"
            elif level.grid._walls[y, x]:
                yield f"{source} has a point inside a wall, at cell ({x}, {y})"


def _report(facts: dict[str, Any]) -> Iterator[str]:
    size = "{} x {} cells of {} x {} pixels".format(facts["width"], facts["height"], *facts["tile_size"])
    yield f"{facts['file']}: {facts['orientation']}, {size}"
    blocked = f"Blocked: {facts['blocked']:,} of {facts['width'] * facts['height']:,} cells"
    yield from _section(blocked, [f"{cells:>9,}  {rule}" for rule, cells in facts["blocked_by"].items()])
    yield from _section(
        "Free cells by cost", [f"{row['cells']:>9,}  cost {row['cost']:g}" for row in facts["costs"]]
    )
    yield from _section(
        "Cells by terrain", [f"{cells:>9,}  {name}" for name, cells in facts["terrains"].items()]
    )
    regions = [f"{row['cells']:>9,}  from cell {row['first_cell']}" for row in facts["regions"]]
    yield from _section(f"Regions, not counting links: {len(regions):,}", regions)
    yield from _section("Doors", [f"{state:>9}  {name}" for name, state in facts["doors"].items()])
    yield from _section("Links", [f"  {name}" for name in facts["links"]])
    objects = [_object_line(entry) for entry in facts["objects"]]
    yield from _section(f"Objects: {len(objects):,}", objects)
    yield from _section("Warnings", [f"  {warning}" for warning in facts["warnings"]])


def _object_line(entry: dict[str, Any]) -> str:
    label = (entry["name"] or "(no name)") + (f" [{entry['kind']}]" if entry["kind"] else "")
    return "  {:<32} at ({:g}, {:g}), cell {}".format(label, *entry["center"], entry["cell"])


def _section(title: str, rows: list[str]) -> list[str]:
    rest = [f"  and {len(rows) - _ROWS_LISTED:,} more; --json lists them"] if len(rows) > _ROWS_LISTED else []
    return ["", title, *rows[:_ROWS_LISTED], *rest] if rows else []


def _picture(level: Level, regions: Ints) -> Image.Image:
    """The grid as it lies in Tiled: a colour for each region, darker where dearer, and a dot on points."""
    projection = document_of(level).projection
    left, bottom, right, top = projection.bounds
    longest = max(_PICTURE_SIDE, min(max(regions.shape), 2 * _PICTURE_SIDE))
    scale = min(_CELL_PIXELS / min(projection.tile_size), longest / max(right - left, top - bottom))
    pixels_to_world = affine((1 / scale, 0), (0, -1 / scale), (left, top))
    to_lattice = projection.world_to_lattice @ pixels_to_world
    width, height = (max(round(side * scale), 1) for side in (right - left, top - bottom))
    colours = _node_colours(level, regions)
    rows = (np.stack([np.arange(width), np.full(width, row)], axis=-1) + 0.5 for row in range(height))
    image = Image.fromarray(np.stack([colours[_nodes_at(level, apply(to_lattice, row))] for row in rows]))
    for entry in level.objects:
        if len(entry.outline) == 1:
            x, y = np.clip(apply(inverse(pixels_to_world), entry.center), -longest, 2 * longest)
            ImageDraw.Draw(image).ellipse((x - 3, y - 3, x + 3, y + 3), _POINT)
    return image


def _node_colours(level: Level, regions: Ints) -> Bytes:
    grid = level.grid
    palette = np.array([_MAIN_REGION, *_OTHER_REGIONS], np.uint8)
    colours = palette[np.where(regions > 0, (regions - 1) % len(_OTHER_REGIONS) + 1, 0)]
    dear = grid.costs > 1
    colours[dear] = colours[dear] * (_DEAREST_SHADE + (1 - _DEAREST_SHADE) / grid.costs[dear, None])
    colours[grid.blocked], colours[grid._walls] = _DOOR, _WALL
    return np.stack(
        [grid._geometry.as_lattice(colours[..., part], _OUTSIDE[part]) for part in range(3)], axis=-1
    )


def _nodes_at(level: Level, points: np.ndarray) -> np.ndarray:
    """The nodes under n x 2 lattice points; a border node for those beyond it."""
    plane = level.grid._geometry.plane
    cells = np.floor(points)
    if plane.hexagonal:
        candidates = cells + np.array(list(itertools.product((-1, 0, 1), repeat=2)))[:, None]
        gaps = (candidates + 0.5 - points) @ [(plane.cell_width, 0), (plane.shear, plane.cell_height)]
        cells = candidates[(gaps**2).sum(axis=-1).argmin(axis=0), np.arange(len(points))]
    u, v = np.clip(cells, 0, (plane.stride - 1, plane.rows - 1)).astype(np.int64).T
    return np.asarray(v * plane.stride + u)
