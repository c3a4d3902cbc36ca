"""What a world of many maps costs, beside one map of as many cells.

python -m benchmarks worlds [FOLDER]

FOLDER holds a game's maps, and any `.world` file, whose exits need no function. Without one the worlds are
generated: squares of rooms, each with an exit to its four neighbours. The one map has the world's maps side
by side, as many as make a square, with streets between. Times are the least of three turns,
and no trip is asked twice.
"""

import json
import math
import pathlib
import sys
import tempfile
import warnings

import esper
import numpy as np

import navdemo
from benchmarks.support.timing import seconds

ROUNDS, TRIPS, AGENTS, SIDE = 3, 500, 200, 22


def write_rooms(folder, count):
    across, rng, middle = math.isqrt(count), np.random.default_rng(count), SIDE // 2
    doors = {
        (1, 0): (SIDE - 1, middle),
        (-1, 0): (0, middle),
        (0, 1): (middle, SIDE - 1),
        (0, -1): (middle, 0),
    }
    tileset = {"firstgid": 1, "tilewidth": 16, "tileheight": 16, "tilecount": 1, "name": "art"}
    for x, y in np.ndindex(across, across):
        walls = np.kron(rng.random((middle, middle)) < 0.2, np.ones((2, 2), int))
        walls[middle] = walls[:, middle] = 0
        exits = [
            {"x": 16 * at[0], "y": 16 * at[1], "width": 16, "height": 16, "id": number + 1}
            | {"properties": {"exit": "{}_{}.tmj,{},{}".format(x + dx, y + dy, *doors[-dx, -dy])}}
            for number, ((dx, dy), at) in enumerate(doors.items())
            if 0 <= x + dx < across and 0 <= y + dy < across
        ]
        size = {"width": SIDE, "height": SIDE}
        layers = [
            {"type": "tilelayer", "name": "floor", "data": [1] * SIDE**2, **size},
            {"type": "tilelayer", "name": "walls", "data": walls.ravel().tolist(), **size},
            {"type": "objectgroup", "name": "exits", "objects": exits},
        ]
        header = {"orientation": "orthogonal", "tilewidth": 16, "tileheight": 16, "tilesets": [tileset]}
        (folder / f"{x}_{y}.tmj").write_text(json.dumps(header | size | {"layers": layers}))


def one_map_of(level):
    """As many cells, and the same scenery, with no links."""
    parts = []
    for each in level.maps.values():
        (left, top), (right, bottom) = each.zone.cells[0], each.zone.cells[-1]
        parts.append(np.pad(level.grid.blocked[top : bottom + 1, left : right + 1], ((0, 1), (0, 1))))
    side = math.isqrt(sum(len(each.zone.cells) for each in level.maps.values()))
    blocked, x, y, tallest = np.zeros((3 * side, 2 * side), bool), 0, 0, 0
    for part in sorted(parts, key=len, reverse=True):
        x, y, tallest = (0, y + tallest, 0) if x >= side else (x, y, tallest)
        blocked[y : y + len(part), x : x + part.shape[1]] = part
        x, tallest = x + part.shape[1], max(tallest, len(part))
    return navdemo.Grid(blocked[:side, :side], tile_size=16)


def trips_on(grid, count, seed):
    navigation, rng = navdemo.NavigationSystem(grid), np.random.default_rng(seed)
    free = np.argwhere(~grid.blocked)[:, ::-1].tolist()
    trips = (
        (tuple(free[one]), tuple(free[other])) for one, other in rng.integers(len(free), size=(99 * count, 2))
    )
    found = []
    while len(found) < count:
        found += [trip] if navigation.reachable(*(trip := next(trips))) else []
    return found


def measure(grid, seed):
    """Microseconds a path, before landmarks and with them; its cells; and microseconds a frame."""
    navigation, trips = navdemo.NavigationSystem(grid), trips_on(grid, 2 * TRIPS + AGENTS, seed)
    paths = []
    early = seconds(lambda: [navigation.find_path(*trip) for trip in trips[:TRIPS]])
    navigation.prepare()
    late = seconds(lambda: paths.extend(navigation.find_path(*trip) for trip in trips[TRIPS:-AGENTS]))
    crowd = navdemo.install(navigation)
    for start, goal in trips[-AGENTS:]:
        esper.create_entity(navdemo.Agent(grid.center_of(start), speed=60, goal=grid.center_of(goal)))
    frames = seconds(lambda: [esper.process(1 / 60) for _ in range(600)])
    crowd.uninstall(), esper.clear_database()
    return (
        early / TRIPS * 1e6,
        late / TRIPS * 1e6,
        np.mean([len(path.cells) for path in paths]),
        frames / 600 * 1e6,
    )


def report(name, folder):
    files = [*folder.glob("*.world"), *sorted([*folder.glob("*.tmx"), *folder.glob("*.tmj")])]
    maps = [file for file in files if file.suffix != ".world"]
    singly = min(seconds(lambda: list(map(navdemo.load_level, maps))) for _ in range(ROUNDS))
    loading = min(seconds(lambda: navdemo.load_world(files)) for _ in range(ROUNDS))
    level = navdemo.load_world(files)
    cells = sum(len(each.zone.cells) for each in level.maps.values())
    world, one = (
        np.min([measure(grid, seed) for seed in range(ROUNDS)], axis=0)
        for grid in (level.grid, one_map_of(level))
    )
    pairs = " | ".join(f"{ours:.0f} / {theirs:.0f}" for ours, theirs in zip(world, one, strict=True))
    sizes = f"{len(level.maps):,} | {len(level.grid.links):,} | {level.grid.blocked.size / cells:.2f}"
    print(f"| {name} | {sizes} | {loading:.2f} / {singly:.2f} | {pairs} |", flush=True)


def main():
    warnings.simplefilter("ignore")
    navdemo.warm_up()
    print("Each pair is the world, and then its maps loaded singly or the one map.\n")
    print(
        "| world | maps | exits | grid over maps | load, s | path with no landmarks, us | path, us ", end=""
    )
    print(f"| its cells | frame of {AGENTS}, us |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for folder in map(pathlib.Path, sys.argv[1:]):
        report(folder.name, folder)
    for count in () if sys.argv[1:] else (100, 1024):
        with tempfile.TemporaryDirectory() as folder:
            write_rooms(pathlib.Path(folder), count)
            report("rooms", pathlib.Path(folder))
