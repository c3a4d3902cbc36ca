"""What a frame costs, beside pyrvo and beside plain Python.

python benchmarks/frames.py [following] [avoidance] [scaling]
"""

import gc
import math
import sys
import time
from dataclasses import dataclass

import esper
import numpy as np
import pyrvo
import scenes

import navdemo

DT = 1 / 60


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def side_by_side(*actions, rounds=6, frames=20):
    """Median milliseconds of each action. They take turns, so that noise falls on all alike."""
    times = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, times, strict=True):
            taken += [timed(action) for _ in range(frames)]
    return [float(np.median(taken)) for taken in times]


def on_their_way(scene, **options):
    """A crowd with every route delivered, one second into its walk."""
    crowd = scenes.populate(scene, **options)
    esper.process(0)
    while crowd.navigation.stats.pending:
        esper.process(0)
    for _ in range(60):
        esper.process(DT)
    gc.freeze()  # As a game should after loading: a full collection takes longer than many frames.
    return crowd


def frame():
    esper.process(DT)


def rvo_step(scene, crowd):
    """pyrvo's `do_step` on the same agents and blocks, with their preferred velocities set beforehand."""
    simulator = pyrvo.RVOSimulator(DT, 3, 10, 0.5, 0.5, scenes.RADIUS, scenes.SPEED)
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
    ours, theirs = side_by_side(frame, rvo_step(scene, crowd))
    print(
        f"10,000 avoiding: esper.process {ours:.2f} ms, pyrvo do_step {theirs:.1f} ms: {theirs / ours:.1f}x"
    )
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
    for count in (1_000, 10_000, 100_000):
        scene = scenes.open_map(n=count, size=round(2.56 * math.sqrt(count)))
        # Trips of like length at every size, so that the routes take seconds to plan and not minutes.
        strips = np.lexsort((scene.start[:, 0], scene.start[:, 1] // 40))
        scene.goal = scene.start[np.roll(strips, 300)][np.argsort(strips)]
        crowd = on_their_way(scene, budget_ms=None)
        taken = side_by_side(frame, rounds=2)[0]
        print(f"{count:>7,} avoiding: {taken:.2f} ms, {taken * 1e6 / count:.0f} ns an agent")
        scenes.clear(crowd)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (following, avoidance, scaling)}
    for name in sys.argv[1:] or parts:
        parts[name]()
