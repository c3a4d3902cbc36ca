"""Time doors against the size of the map, and `prepare` against the size of the map and the memory cap.

python benchmarks/edits.py
"""

import time
import tracemalloc

import numpy as np
from maps import generate, machine

import navdemo

TOGGLES = 400
QUERIES_PER_FRAME = (1, 10)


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
    trips = level.sample(40)

    def toggle(_):
        door.enabled = not door.enabled
        navigation.reachable((105, 99), (105, 101))

    def query_time(count, toggles):
        """Queries pay for the repairs; the game's own assignment to `enabled` is left out."""
        spent = 0.0
        for frame in range(len(trips) * 2):
            door.enabled ^= toggles
            began = time.perf_counter()
            for turn in range(count):
                navigation.find_path(*trips[(frame * count + turn) % len(trips)])
            spent += time.perf_counter() - began
        return spent / (len(trips) * 2 * count) * 1e6

    cases = [(1, False), *((count, True) for count in QUERIES_PER_FRAME)]
    return [microseconds(toggle, TOGGLES), *(min(query_time(*case) for _ in range(3)) for case in cases)]


def preparing(level, memory_mb):
    """Seconds to build and to prepare, megabytes reserved by each, and microseconds a weighted path."""
    grid = navdemo.Grid(level.blocked, costs=level.weights())
    tracemalloc.start()
    marks = [(time.perf_counter(), 0)]
    navigation = navdemo.NavigationSystem(grid, cache_size=0, memory_mb=memory_mb)
    marks.append((time.perf_counter(), tracemalloc.get_traced_memory()[0] / 2**20))
    navigation.prepare()
    marks.append((time.perf_counter(), tracemalloc.get_traced_memory()[0] / 2**20))
    tracemalloc.stop()
    (build, build_mb), (prepare, prepare_mb) = np.diff(marks, axis=0)
    trips = level.sample(20)
    query = microseconds(lambda turn: navigation.find_path(*trips[turn]), len(trips))
    return f"{build:.2f} | {build_mb:.0f} | {prepare:.2f} | {prepare_mb:.0f} | {query:,.0f}"


def main():
    navdemo.NavigationSystem(navdemo.Grid([[0]]))
    print(f"{machine()}\n\nA door among rooms, microseconds\n")
    print("| map | toggle and repair | query, still | query, a toggle each | query, a toggle every 10 |")
    print("|---|--:|--:|--:|--:|")
    for side in 256, 512, 2048:
        print(f"| {side} x {side} | {' | '.join(f'{cost:,.0f}' for cost in door_costs(side))} |")
    print("\nWeighted caves\n\n| map | memory_mb | build, s | MB | prepare, s | MB | microseconds a path |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for side, caps in (512, (256, 16, 4, 0)), (1620, (256,)):
        level = generate("caves", side)
        for memory_mb in caps:
            print(f"| {side} x {side} | {memory_mb} | {preparing(level, memory_mb)} |")


if __name__ == "__main__":
    main()
