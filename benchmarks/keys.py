"""What twenty profiles cost that differ only in their keys, beside twenty that share nothing.

python benchmarks/keys.py

The map is 512 x 512 rooms with twenty locked doors, each with a key of its own. Times are processor time,
the least of three turns. Memory is what the grid and the system reserve in arrays, touched or not.
"""

import math
import pathlib
import sys
import time

import numpy as np
from maps import generate, machine

import navdemo

sys.path.insert(0, str(pathlib.Path(__file__).parent.parent))  # First, since a peer installs a `tests` too.
from tests.navigation.memory import array_bytes

COUNT, ROUNDS = 20, 3
CASES = {
    "the default alone": [None],
    f"{COUNT} with a key each": [navdemo.Profile(keys=[str(number)]) for number in range(COUNT)],
    f"{COUNT} with their own prices": [navdemo.Profile(terrain={str(number): 1}) for number in range(COUNT)],
}


def seconds(action):
    began = time.process_time()
    action()
    return time.process_time() - began


def measure(level, profiles):
    """Megabytes, seconds to prepare, microseconds a path and milliseconds to take in a door."""
    grid, trips = navdemo.Grid(level.blocked), level.sample(100)
    gaps = np.argwhere(~level.blocked[20::20])[:, ::-1] * (1, 20) + (0, 20)
    doors = [
        grid.add_obstacle(gap, key=str(key)) for key, gap in enumerate(gaps[:: len(gaps) // COUNT][:COUNT])
    ]
    began = time.process_time()
    navigation = navdemo.NavigationSystem(grid, cache_size=0, memory_mb=4096)

    def catch_up():
        for profile in profiles:
            navigation.reachable(*trips[0], profile=profile)

    def toggle():
        doors[0].enabled = False
        catch_up()

    catch_up()
    navigation.prepare()
    preparing, size = time.process_time() - began, array_bytes(navigation) / 2**20
    finding = seconds(lambda: [navigation.find_path(*trip, profile=profiles[-1]) for trip in trips])
    return size, preparing, finding / len(trips) * 1e6, seconds(toggle) * 1e3


def main():
    level, best = generate("rooms", 512), dict.fromkeys(CASES, math.inf)
    for _ in range(ROUNDS):
        best = {name: np.minimum(best[name], measure(level, profiles)) for name, profiles in CASES.items()}
    print(f"{machine()}\n\n| profiles | MB | build and prepare, s | microseconds a path | a door, ms |")
    print("|---|--:|--:|--:|--:|")
    for name, row in best.items():
        print("| {} | {:.0f} | {:.2f} | {:.0f} | {:.2f} |".format(name, *row))


if __name__ == "__main__":
    main()
