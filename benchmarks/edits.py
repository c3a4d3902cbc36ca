"""Edits and their repairs, doors, keys, a profile's first use, `prepare`, and their memory.

python -m benchmarks edits
"""

import time

import numpy as np

import navdemo
from benchmarks.support.maps import generate
from benchmarks.support.timing import milliseconds, seconds, time_trips
from navdemo.navigation.system import path_queue_of, pathfinder_of
from tests.navigation.memory import array_bytes

TOGGLES = 400
QUERIES = 1000  # Each is asked once.
QUERIES_PER_FRAME = (1, 10)
REPEATS = 9
KEYS = 20
PROFILES = {
    "size 2": navdemo.Profile(size=2),
    "own prices": navdemo.Profile(terrain={"water": 3}),
    "both": navdemo.Profile(size=2, terrain={"water": 3}),
}


def microseconds(action, repeats):
    """The best of three means."""
    best = np.inf
    for _ in range(3):
        began = time.perf_counter()
        for turn in range(repeats):
            action(turn)
        best = min(best, time.perf_counter() - began)
    return best / repeats * 1e6


def door_costs(side):
    """Microseconds for a toggle with its repairs, then for a query on the still and on the changing map."""
    level = generate("rooms", side)
    level.blocked[100, 101:120] = True
    level.blocked[100, [105, 115]] = False
    navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked), cache_size=0)
    door = navigation.grid.add_obstacle([(105, 100)])
    navigation.prepare()

    def toggle(_):
        door.enabled = not door.enabled
        navigation.reachable((105, 99), (105, 101))

    def query_time(count, toggles, seed):
        """Queries pay for the repairs; the game's own assignment to `enabled` is left out."""
        trips, spent = level.random_trips(QUERIES, seed), 0.0
        for first in range(0, QUERIES, count):
            door.enabled ^= toggles
            began = time.perf_counter()
            for trip in trips[first : first + count]:
                navigation.find_path(*trip)
            spent += time.perf_counter() - began
        return spent / QUERIES * 1e6

    cases = [(1, False), *((count, True) for count in QUERIES_PER_FRAME)]
    return [microseconds(toggle, TOGGLES), *(query_time(*case, seed) for seed, case in enumerate(cases))]


def absorbed(navigation, profile=None):
    """The milliseconds of each update until a profile's tables show the map as it is."""
    pathfinder, times = pathfinder_of(navigation, profile), []
    while pathfinder.version < pathfinder.table.version:
        times.append(milliseconds(navigation.update))
    return times


def edit_costs(level):
    """A row for each kind of edit: its call, and the updates that absorb it."""
    navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked, costs=level.weights()))
    grid, square = navigation.grid, np.argwhere(np.ones((200, 200))) + 150
    links = [grid.add_link(*ends, cost=500) for ends in level.free_cells(4000).reshape(-1, 2, 2)]
    navigation.prepare()
    free, scattered, made = square[~level.blocked[square[:, 1], square[:, 0]]], level.free_cells(17, 1), []
    rows = {
        "`add_obstacle`, 200 x 200": (
            lambda: made.append(grid.add_obstacle(square)),
            lambda: made.pop().remove(),
        ),
        "`block`, 200 x 200": (lambda: grid.block(square), lambda: grid.unblock(free)),
        "`set_cost`, 200 x 200": (lambda: grid.set_cost(square, 9), lambda: grid.set_cost(square, 8)),
        "`block`, two far cells": (lambda: grid.block(scattered[:2]), lambda: grid.unblock(scattered[:2])),
        "17 scattered calls": (lambda: list(map(grid.block, scattered)), lambda: grid.unblock(scattered)),
        "one of 2,000 links off": (
            lambda: setattr(links[0], "enabled", False),
            lambda: setattr(links[0], "enabled", True),
        ),
    }
    for name, (edit, undo) in rows.items():
        calls, updates = [], []
        for _ in range(REPEATS):
            calls.append(milliseconds(edit))
            updates.append(absorbed(navigation))
            undo()
            absorbed(navigation)
        worst = np.median([max(times) for times in updates])
        yield f"{name} | {np.median(calls):.2f} | {len(updates[-1])} | {worst:.2f}"


def first_use(level, profile):
    """The call that asks for a profile, the updates that make its tables, and their bytes a cell."""
    navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked), memory_mb=0)
    queue, before = path_queue_of(navigation), array_bytes(navigation)
    call, times = milliseconds(lambda: queue.hold_table(profile)), []
    while not queue.hold_table(profile).is_built:
        times.append(milliseconds(navigation.update))
    rest, size = absorbed(navigation, profile), (array_bytes(navigation) - before) / level.blocked.size
    high = np.percentile(times + rest, 99)
    return f"{call:.2f} | {len(times)} | {len(rest)} | {high:.2f} | {max(times + rest):.2f} | {size:.1f}"


def preparing(level, memory_mb):
    """Seconds to build and to prepare, megabytes reserved by each, and microseconds a weighted path."""
    grid = navdemo.Grid(level.blocked, costs=level.weights())
    began = time.perf_counter()
    navigation = navdemo.NavigationSystem(grid, cache_size=0, memory_mb=memory_mb)
    build, built = time.perf_counter() - began, array_bytes(navigation)
    prepare = seconds(navigation.prepare)
    build_mb, prepare_mb = (built - array_bytes(grid)) / 2**20, (array_bytes(navigation) - built) / 2**20
    query = time_trips(navigation.find_path, level.trips)[0]
    return f"{build:.2f} | {build_mb:.0f} | {prepare:.2f} | {prepare_mb:.0f} | {query:,.0f}"


def keyed(level, profiles):
    """Megabytes reserved, seconds to prepare, microseconds a path and milliseconds to take in a door."""
    grid, trips = navdemo.Grid(level.blocked), level.sample(100)
    gaps = np.argwhere(~level.blocked[20::20])[:, ::-1] * (1, 20) + (0, 20)
    doors = [
        grid.add_obstacle(gap, key=str(key)) for key, gap in enumerate(gaps[:: len(gaps) // KEYS][:KEYS])
    ]
    navigation = navdemo.NavigationSystem(grid, cache_size=0, memory_mb=4096)

    def catch_up():
        for profile in profiles:
            navigation.reachable(*trips[0], profile=profile)

    prepare = seconds(lambda: [navigation.prepare(profile=profile) for profile in profiles])
    size = array_bytes(navigation) / 2**20
    finding = time_trips(lambda *trip: navigation.find_path(*trip, profile=profiles[-1]), trips)[0]
    doors[0].enabled = False
    return f"{size:.0f} | {prepare:.2f} | {finding:.0f} | {milliseconds(catch_up):.2f}"


def main():
    navdemo.warm_up()
    print(f"Edits to weighted caves, 512 x 512, medians of {REPEATS}\n")
    print("| edit | the call, ms | updates to absorb it | the longest, ms |\n|---|--:|--:|--:|")
    for row in edit_costs(generate("caves", 512)):
        print(f"| {row} |")
    print("\nA profile's first use, in caves\n")
    print(
        "| map | profile | the call, ms | updates: move table | the rest | 99th, ms | worst | bytes a cell |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for side in 512, 2048:
        level = generate("caves", side)
        for name, profile in PROFILES.items():
            print(f"| {side} x {side} | {name} | {first_use(level, profile)} |")
    print("\nA door among rooms, microseconds\n")
    print("| map | toggle and repair | query, still | query, a toggle each | query, a toggle every 10 |")
    print("|---|--:|--:|--:|--:|")
    for side in 256, 512, 2048:
        print(f"| {side} x {side} | {' | '.join(f'{cost:,.0f}' for cost in door_costs(side))} |")
    print(f"\nRooms of 512 x 512 with {KEYS} locked doors\n")
    print("| profiles | MB | prepare, s | microseconds a path | a door, ms |\n|---|--:|--:|--:|--:|")
    for name, profiles in (
        ("the default alone", [None]),
        (f"{KEYS} with a key each", [navdemo.Profile(keys=[str(key)]) for key in range(KEYS)]),
        (f"{KEYS} with their own prices", [navdemo.Profile(terrain={str(key): 1}) for key in range(KEYS)]),
    ):
        print(f"| {name} | {keyed(generate('rooms', 512), profiles)} |")
    print("\nWeighted caves\n\n| map | memory_mb | build, s | MB | prepare, s | MB | microseconds a path |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for side, caps in (512, (256, 16, 6, 0)), (1620, (256,)):
        level = generate("caves", side)
        for memory_mb in caps:
            print(f"| {side} x {side} | {memory_mb} | {preparing(level, memory_mb)} |")
