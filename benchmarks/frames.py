"""What a frame costs, beside pyrvo and plain Python, from 1,000 agents to 100,000, and among shapes.

python -m benchmarks frames [following] [avoidance] [scaling] [shapes]

Agents are one second into random trips among single blocks, with every route delivered. The cases take turns.
pyrvo gets the same agents and blocks, and only its `do_step` is timed. `shapes` has errands among rooms, with
and without a post in a tenth of the tiles, and each frame counts with its least time in three runs.
"""

import gc
import math
from dataclasses import dataclass

import esper
import numpy as np
import pyrvo

import navdemo
from benchmarks.support import maps, scenes
from benchmarks.support.scenes import DT, frame, on_their_way
from benchmarks.support.timing import milliseconds, run_parts, side_by_side


def twin_of(crowd, threads=1, newcomer=None):
    """The frame of a copy of the crowd, in an esper world of its own."""
    save, home, world = crowd.save(), esper.current_world, f"twin {len(esper.list_worlds())}"
    esper.switch_world(world)
    navdemo.restore(save, threads=threads)
    if newcomer:
        esper.create_entity(newcomer)
    esper.process(0)
    esper.switch_world(home)
    gc.freeze()

    def twins_frame():
        esper.switch_world(world)
        frame()
        esper.switch_world(home)

    return twins_frame


def rvo_step(scene, crowd):
    """pyrvo's `do_step` on the same agents and blocks, with their preferred velocities set beforehand."""
    simulator = pyrvo.RVOSimulator(DT, 3, 10, 0.5, 0.15, scenes.RADIUS, scenes.SPEED)
    for y, x in np.argwhere(scene.wall).tolist():
        simulator.add_obstacle([(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)])
    simulator.process_obstacles()
    for point, velocity in zip(crowd.positions.tolist(), crowd.velocities.tolist(), strict=True):
        simulator.set_agent_pref_velocity(simulator.add_agent(tuple(point)), tuple(velocity))
    return simulator.do_step


def churn(crowd, scene):
    """A frame with 50 spawns and 50 deletes."""
    rng = np.random.default_rng(0)

    def churning_frame():
        for entity in rng.choice(crowd.entities, 50, replace=False).tolist():
            esper.delete_entity(entity)
        for start, goal in rng.choice(scene.goal, (50, 2)).tolist():
            esper.create_entity(navdemo.Agent(start, speed=scenes.SPEED, goal=goal))
        frame()

    return churning_frame


def bring_to_rest():
    for _, agent in esper.get_component(navdemo.Agent):
        agent.stop()
    for _ in range(120):
        frame()


def avoidance():
    scene = scenes.open_map()
    crowd = on_their_way(scene)
    flyer = navdemo.Profile(flies=True)  # On foot, a giant would find no room between the blocks.
    giant = navdemo.Agent((100, 128), speed=scenes.SPEED, radius=4, goal=(156, 128), profile=flyer)
    twins = twin_of(crowd), twin_of(crowd, threads=2), twin_of(crowd, newcomer=giant)
    one, two, with_giant, theirs = side_by_side(*twins, rvo_step(scene, crowd), rounds=12, frames=10)
    print(f"10,000 avoiding: esper.process {one:.2f} ms, pyrvo do_step {theirs:.1f} ms: {theirs / one:.1f}x")
    later = np.mean([milliseconds(twins[0]) for _ in range(round(28 / DT))])
    print(f"  the mean of the next 28 s: {later:.2f} ms: {theirs / later:.1f}x")
    print(f"  with threads=2: {two:.2f} ms: {theirs / two:.1f}x")
    print(f"  with one more of radius 4: {with_giant:.2f} ms: {with_giant / one:.2f} of the time without")
    print(f"  with 50 spawns and 50 deletes: {side_by_side(churn(crowd, scene))[0]:.2f} ms")
    bring_to_rest()
    print(f"  all at rest: {side_by_side(frame)[0]:.2f} ms")
    scenes.clear(crowd)


@dataclass
class Walker:
    x: float
    y: float
    speed: float
    waypoints: list


def move_walkers():
    for _, walker in esper.get_component(Walker):
        left = walker.speed * DT
        while walker.waypoints:
            x, y = walker.waypoints[-1]
            distance = math.hypot(x - walker.x, y - walker.y)
            if distance > left:
                walker.x += (x - walker.x) * left / distance
                walker.y += (y - walker.y) * left / distance
                break
            walker.x, walker.y, left = x, y, left - distance
            walker.waypoints.pop()


def following():
    crowd = on_their_way(scenes.open_map(), avoidance=False)
    for entity, agent in list(esper.get_component(navdemo.Agent)):
        esper.add_component(entity, Walker(*agent.position, agent.speed, agent.waypoints.tolist()[::-1]))
    ours, plain = side_by_side(frame, move_walkers)
    print(f"10,000, no avoidance: process {ours:.2f} ms, Python loop {plain:.2f} ms: {plain / ours:.1f}x")
    scenes.clear(crowd)


def scaling():
    frames = {}
    for count in (1_000, 10_000, 20_000, 30_000, 40_000, 100_000):
        scene = scenes.open_map(n=count, size=round(2.56 * math.sqrt(count)))
        # Trips of like length at every size, so that the routes take seconds to plan and not minutes.
        strips = np.lexsort((scene.start[:, 0], scene.start[:, 1] // 40))
        scene.goal = scene.start[np.roll(strips, 300)][np.argsort(strips)]
        crowd = on_their_way(scene, budget_ms=None)
        frames |= {(count, threads): twin_of(crowd, threads) for threads in (1, 2)}
        scenes.clear(crowd)
    for (count, threads), taken in zip(frames, side_by_side(*frames.values(), rounds=5), strict=True):
        print(
            f"{count:>7,} avoiding, threads={threads}: {taken:.2f} ms, {taken * 1e6 / count:.0f} ns an agent"
        )


def errands(side, count, has_posts, avoidance):
    """Each frame's milliseconds. Whoever arrives gets a new goal."""
    level, random = maps.generate("rooms", side), np.random.default_rng(0)
    grid = navdemo.Grid(level.blocked)
    if has_posts:
        maps.add_posts(grid)
    crowd = navdemo.install(navigation := navdemo.NavigationSystem(grid), avoidance=avoidance)
    places = level.free_cells(100_000) + 0.5
    agents = [navdemo.Agent(start, speed=4, goal=goal) for start, goal in random.choice(places, (count, 2))]
    for agent in agents:
        esper.create_entity(agent)
    esper.process(0)
    navigation.prepare()
    while navdemo.Status.WAITING in crowd.statuses:
        esper.process(0)
    times = []
    for _ in range(300):
        for index in np.flatnonzero(crowd.statuses == navdemo.Status.ARRIVED):
            agents[index].go_to(random.choice(places))
        times.append(milliseconds(frame))
    scenes.clear(crowd)
    return times


def shapes():
    print("| map | agents | avoidance | whole tiles, ms | posts | ratio |\n|---|--:|---|--:|--:|--:|")
    for side, count in (64, 10), (64, 200), (256, 2000), (512, 10_000):
        for avoids in True, False:
            plain, posts = (
                np.min([errands(side, count, has_posts, avoids) for _ in range(3)], axis=0).mean()
                for has_posts in (False, True)
            )
            figures = f"{plain:.3f} | {posts:.3f} | {posts / plain:.2f}"
            print(f"| {side} x {side} | {count:,} | {avoids} | {figures} |", flush=True)


def main():
    run_parts(following, avoidance, scaling, shapes)
