"""`navdemo inspect`: what the loader made of a level, for its designer. Needs no display."""

import collections
import dataclasses
import json
import pathlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from navdemo import Level, NavigationSystem, Rules
from navdemo._kernel import Ints
from navdemo.app.grid_picture import picture_of
from navdemo.app.sections import section
from navdemo.app.world_inspection import world_facts, world_report
from navdemo.grid.access import geometry_of, terrain_of, walls_of
from navdemo.grid.strokes import edge_counts
from navdemo.navigation.system import region_map_of
from navdemo.tiled.candidates import Candidates
from navdemo.tiled.errors import printable
from navdemo.tiled.level import read_level
from navdemo.tiled.survey import Survey
from navdemo.tiled.world import read_world
from navdemo.tiled.world_file import is_world

_CANDIDATES_LISTED = 15
_LINK_FACTS = "from_cell", "to_cell", "cost", "both_ways", "duration", "capacity", "key"


def inspect_level(
    level_path: pathlib.Path,
    *,
    as_json: bool,
    png: pathlib.Path | None,
    rules: Rules | None = None,
    view: str | None = None,
) -> None:
    """Print the facts about a level, and draw its walkable grid into `png`."""
    options = True, "both_free", rules or Rules(), view
    if is_world(level_path):
        level, findings = read_world(level_path, None, *options)
    else:
        level, survey = read_level(level_path, *options)
    navigation = NavigationSystem(level.grid)
    regions = _by_size(region_map_of(navigation))
    if png is not None:
        picture_of(level, regions).save(png, "PNG")
    if is_world(level_path):
        report = world_report(facts := world_facts(level, findings, navigation))
    else:
        report = _report(facts := _facts(level, survey, regions))
    text = json.dumps(facts, indent=1) if as_json else "\n".join(map(printable, report))
    encoding = sys.stdout.encoding or "utf-8"  # A pipe on Windows cannot carry every name.
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _by_size(regions: Ints) -> Ints:
    """Regions numbered from the largest. Blocked cells stay -1."""
    sizes = np.bincount(regions[regions >= 0])
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.append(ranks, -1).astype(np.int32)[regions]


def _facts(level: Level, survey: Survey, regions: Ints) -> dict[str, Any]:
    document = survey.document
    grid = level.grid
    door_cells = int(np.count_nonzero(grid.blocked & ~walls_of(grid)))
    numbers, firsts, sizes = np.unique(regions, return_index=True, return_counts=True)
    costs, cells_of_cost = np.unique(grid.costs[~grid.blocked], return_counts=True)
    terrains, terrain = terrain_of(grid)
    cells_of_terrain = np.bincount(terrain.ravel(), minlength=len(terrains) + 1)[1:].tolist()
    candidates = Candidates(survey.walls, document.projection, survey.rules).found(only_likely=False)
    return {
        "file": str(document.path),
        "orientation": document.projection.orientation,
        "width": grid.width,
        "height": grid.height,
        "tile_size": document.projection.tile_size,
        "blocked": int(np.count_nonzero(grid.blocked)),
        "blocked_by": dict(survey.walls.counts + collections.Counter({"closed doors": door_cells})),
        "candidates": [entry._asdict() for entry in candidates],
        "costs": [
            {"cost": float(cost), "cells": int(n)} for cost, n in zip(costs, cells_of_cost, strict=True)
        ],
        "cost_sources": [
            {"source": source, "cost": cost, "cells": n} for source, cost, n in survey.costs.cells_by_owner()
        ],
        "terrains": dict(zip(terrains, cells_of_terrain, strict=True)),
        "regions": [
            {"cells": int(size), "first_cell": divmod(int(first), grid.width)[::-1]}
            for first, size in zip(firsts[numbers >= 0], sizes[numbers >= 0], strict=True)
        ],
        "doors": {name: "closed" if door.enabled else "open" for name, door in level.doors.items()},
        "door_keys": {name: door.key for name, door in level.doors.items() if door.key},
        "links": list(level.links),
        "link_details": {
            name: {fact: getattr(link, fact) for fact in _LINK_FACTS} for name, link in level.links.items()
        },
        "edges": dict(zip(("thin_walls", "ledges"), edge_counts(grid), strict=True)),
        "zones": {name: len(zone.cells) for name, zone in level.zones.items()},
        "objects": [
            dataclasses.asdict(entry) | {"cell": geometry_of(grid).cell_at(entry.center)}
            for entry in level.objects
        ],
        "warnings": survey.warnings(every_point=True),
    }


def _report(facts: dict[str, Any]) -> Iterator[str]:
    size = "{} x {} cells of {} x {} pixels".format(facts["width"], facts["height"], *facts["tile_size"])
    yield f"{facts['file']}: {facts['orientation']}, {size}"
    blocked = f"Blocked: {facts['blocked']:,} of {facts['width'] * facts['height']:,} cells"
    yield from section(blocked, [f"{cells:>9,}  {rule}" for rule, cells in facts["blocked_by"].items()])
    candidates = [_candidate_line(entry) for entry in facts["candidates"]]
    yield from section(
        "Not used: tiles and objects on free cells, and the rules that block them too",
        candidates,
        _CANDIDATES_LISTED,
    )
    yield from section(
        "Free cells by cost", [f"{row['cells']:>9,}  cost {row['cost']:g}" for row in facts["costs"]]
    )
    sources = [
        f"{row['cells']:>9,}  cost {row['cost']:g} from {row['source']}" for row in facts["cost_sources"]
    ]
    yield from section("Costs, which Rules(cost_property=None) turns off", sources)
    yield from section(
        "Cells by terrain", [f"{cells:>9,}  {name}" for name, cells in facts["terrains"].items()]
    )
    regions = [f"{row['cells']:>9,}  from cell {row['first_cell']}" for row in facts["regions"]]
    yield from section(f"Regions, not counting links or ledges: {len(regions):,}", regions)
    edges = [f"{count:>9,}  {kind.replace('_', ' ')}" for kind, count in facts["edges"].items() if count]
    yield from section("Edges", edges)
    keys = {name: f", key {key!r}" for name, key in facts["door_keys"].items()}
    doors = [f"{state:>9}  {name}{keys.get(name, '')}" for name, state in facts["doors"].items()]
    yield from section("Doors", doors)
    yield from section("Links", [_link_line(*link) for link in facts["link_details"].items()])
    yield from section("Cells by zone", [f"{cells:>9,}  {name}" for name, cells in facts["zones"].items()])
    objects = [_object_line(entry) for entry in facts["objects"]]
    yield from section(f"Objects: {len(objects):,}", objects)
    yield from section("Warnings", [f"  {warning}" for warning in facts["warnings"]])


def _candidate_line(entry: dict[str, Any]) -> str:
    label = entry["label"] + " (likely)" * entry["is_likely"]
    return f"{entry['on_floor']:>9,}  {label:<36}  {entry['rules']}"


def _link_line(name: str, link: dict[str, Any]) -> str:
    line = f"  {name:<32} cell {link['from_cell']} {'<->' if link['both_ways'] else '->'} {link['to_cell']}"
    optional = {"cost": "cost {:g}", "duration": "{:g} s", "capacity": "{} at once", "key": "key {!r}"}
    return ", ".join([line, *(form.format(link[fact]) for fact, form in optional.items() if link[fact])])


def _object_line(entry: dict[str, Any]) -> str:
    label = (entry["name"] or "(no name)") + (f" [{entry['kind']}]" if entry["kind"] else "")
    return "  {:<32} at ({:g}, {:g}), cell {}".format(label, *entry["center"], entry["cell"])
