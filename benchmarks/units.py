"""Groups, vehicles and `near`.

python -m benchmarks units [groups] [vehicles] [orders] [near]

A group's time lost is beyond that of its slowest member walking the route alone.
"""

import math

import esper
import numpy as np

import navdemo
from benchmarks import random_scenes
from benchmarks.support import scenes
from benchmarks.support.timing import milliseconds, run_parts, side_by_side

LIMITS = {"acceleration": 8, "turn_rate": 3}
TERRAINS = random_scenes.rubble, random_scenes.buildings, random_scenes.rooms


def march(seed):
    """Up to 48 of mixed speeds cross a random map. Returns the seconds lost, and the searches for each."""
    rng = np.random.default_rng(seed)
    wall = ~random_scenes.largest_region(~TERRAINS[seed % 3](rng, rng.integers(24, 50, 2)))
    navigation, free = navdemo.NavigationSystem(navdemo.Grid(wall)), np.argwhere(~wall)[:, ::-1]
    crowd, count, (start, goal) = navdemo.install(navigation), rng.integers(2, 49), rng.choice(free, 2)
    walks, searches = navigation.distance_map(start), navigation.stats.searches
    cells = rng.permutation(free[np.argsort(walks[~wall], kind="stable")[: 2 * count]])[:count]
    limits = LIMITS if seed % 4 == 0 else {}
    agents = [navdemo.Agent(cell + 0.5, speed=rng.choice([3, 4, 6]), **limits) for cell in cells]
    formation = ["keep", "box", "line", "wedge"][seed // 4 % 4]
    crowd.move_group(map(esper.create_entity, agents), goal + 0.5, formation=formation)
    places, seconds = np.array([agent.goal for agent in agents]), math.inf
    for frame in range(60 * random_scenes.SECONDS):
        scenes.frame()
        if frame % 5 == 0 and np.linalg.norm(crowd.positions - places, axis=1).max() <= scenes.HOME:
            seconds = frame / 60
            break
    scenes.clear(crowd)
    return seconds - walks[*goal[::-1]] / 3, (navigation.stats.searches - searches) / count


def groups(runs=600):
    print("| map | runs | all on their places | median s lost | searches each |\n|---|--:|--:|--:|--:|")
    for index, terrain in enumerate(TERRAINS):
        lost, searches = np.array([march(seed) for seed in range(3000 + index, 3000 + runs, 3)]).T
        figures = f"{np.isfinite(lost).mean():.1%} | {np.median(lost):.1f} | {searches.mean():.2f}"
        print(f"| {terrain.__name__} | {len(lost)} | {figures} |", flush=True)


def vehicles():
    print(f"| scene | home, s | with {LIMITS} | ratio |\n|---|--:|--:|--:|")
    for make in scenes.NAMED:
        share, seeds, times = *((0.999, 1) if make is scenes.open_map else (1, 3)), []
        for limits in {}, LIMITS:
            plays = (scenes.play(make(seed), 170, share=share, traits=limits) for seed in range(seeds))
            times.append(np.mean([play.home_at for play in plays]))
        print(
            f"| {make.__name__} | {times[0]:.0f} | {times[1]:.0f} | {times[1] / times[0]:.2f} |", flush=True
        )


def orders():
    """The call for 1,000, beside giving each its own `go_to`."""
    crowd = scenes.on_their_way(scenes.open_map(n=1000))
    entities, agents = crowd.entities.tolist(), [agent for _, agent in esper.get_component(navdemo.Agent)]
    rng = np.random.default_rng(0)

    def one_by_one():
        for agent, point in zip(agents, rng.uniform(50, 200, (1000, 2)).tolist(), strict=True):
            agent.go_to(point)

    for shape in "keep", "box":
        group, each = side_by_side(
            lambda shape=shape: crowd.move_group(entities, rng.uniform(50, 200, 2), formation=shape),
            one_by_one,
            frames=5,
        )
        print(f"move_group of 1,000, {shape}: {group:.1f} ms; 1,000 of go_to: {each:.1f} ms")
    scenes.clear(crowd)


def near():
    """The first query after a frame, and later ones, at one density."""
    for count in 1000, 100_000:
        scene = scenes.open_map(n=count, size=round(2.56 * math.sqrt(count)))
        scene.goal = np.clip(scene.start + 8, 1, len(scene.wall) - 2)
        crowd, times = scenes.on_their_way(scene, budget_ms=None), []
        for points in np.random.default_rng(0).choice(scene.start, (20, 50)).tolist():
            scenes.frame()
            times.append([milliseconds(crowd.near, point, 3) * 1000 for point in points])
        first, later = np.median(np.array(times)[:, 0]), np.median(times)
        print(f"near among {count:,}: first {first:.0f} us, later {later:.0f} us")
        scenes.clear(crowd)


def main():
    run_parts(groups, vehicles, orders, near)
