"""`navdemo inspect` on a world: how its maps hang together. What is in one map, its own report says."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from navdemo import Level, NavigationSystem, Profile
from navdemo.app.sections import section
from navdemo.grid.access import walls_of
from navdemo.tiled.level import files_of
from navdemo.tiled.level_map import area_of
from navdemo.tiled.world import Findings


def world_facts(level: Level, findings: Findings, navigation: NavigationSystem) -> dict[str, Any]:
    """It opens the level's doors, since a map behind one can be reached."""
    areas = [area_of(each) for each in level.maps.values()]
    for door in level.doors.values():
        door.enabled = False
    keys = [link.key for link in level.links.values() if link.key]
    start = np.argwhere(~walls_of(level.grid)[areas[0].window])[:, ::-1] + (areas[0].x, areas[0].y)
    is_reached = navigation.distance_map(start, profile=Profile(keys=keys)) < np.inf
    return {
        "file": str(files_of(level)[0]),
        "width": level.grid.width,
        "height": level.grid.height,
        "maps": [
            {
                "name": area.name,
                "width": area.width,
                "height": area.height,
                "cell": (area.x, area.y),
                "group": area.realm,
                "blocked": int(np.count_nonzero(walls_of(level.grid)[area.window])),
            }
            for area in areas
        ],
        "exits": [
            {
                "map": each.map,
                "exit": str(each.entry),
                "cells": each.cells,
                "to_map": each.to_map,
                "to_cell": each.to_cell,
            }
            for each in findings.exits
        ],
        "dead_ends": [each._asdict() for each in findings.dead_ends],
        "unreachable_maps": [area.name for area in areas[1:] if not is_reached[area.window].any()],
        "warnings": list(findings._replace(dead_ends=[]).warnings()),
    }


def world_report(facts: dict[str, Any]) -> Iterator[str]:
    maps = facts["maps"]
    yield f"{facts['file']}: {len(maps):,} maps in a grid of {facts['width']} x {facts['height']} cells"
    line = "  {name:<32} {width} x {height} at cell {cell}, group {group}, {blocked:,} blocked"
    yield from section(
        "Maps. Those of one group are joined edge to edge", [line.format(**each) for each in maps]
    )
    line = "  {map}: {exit} -> {to_map}, cell {to_cell}"
    yield from section(f"Exits: {len(facts['exits']):,}", [line.format(**each) for each in facts["exits"]])
    dead_ends = ["  {map}: {exit}: {reason}".format(**each) for each in facts["dead_ends"]]
    yield from section("Exits that lead nowhere", dead_ends)
    unreachable = [f"  {name}" for name in facts["unreachable_maps"]]
    yield from section(f"Maps that cannot be reached from {maps[0]['name']}", unreachable)
    yield from section("Warnings", [f"  {warning}" for warning in facts["warnings"]])
