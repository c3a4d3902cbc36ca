"""Mixed bodies among slopes, planks and ladders: `python -m tests.promises.hills FIRST COUNT`.

No oracle knows the routes here, so it asks only that everyone comes to rest, with a status that is true.
"""

import math

import esper
import numpy as np

from navdemo import Profile, Status
from tests.side_view.stage import JUMPER, Stage
from tests.support import list_faults

SECONDS = 25
FIRST_STIRRED = 1_000_000  # Of the seeds whose games have knocks and edits.
WIDTH, HEIGHT = 22, 13
BAT = Profile()


def random_hills(rng):
    """The rows of a stage, and the row of the ground in each column."""
    rows, tops, top = np.full((HEIGHT, WIDTH), "."), [], HEIGHT - 3
    for x in range(WIDTH):
        change = rng.choice([0, 0, 0, -1, -1, 1, 1, -2, 2]) if x else 0
        change *= 6 <= top + change < HEIGHT
        rows[max(top, top + change) :, x] = "#"
        if abs(change) == 1:
            rows[min(top, top + change), x] = "/" if change < 0 else "\\"
        tops.append(min(top, top + change))
        top += change
    for _ in range(rng.integers(4)):
        x, mark = rng.integers(WIDTH), rng.choice(list("=#H"))
        y = tops[x] - rng.integers(2, 4)
        patch = rows[y : tops[x], x] if mark == "H" else rows[y, x : x + rng.integers(1, 5)]
        patch[patch == "."] = mark
    return " ".join(map("".join, rows)), tops


def give_random_order(stage, agent, leader, point, rng):
    """Returns the point that it must see once it has arrived, if any."""
    distance = rng.uniform(0.3, 5)
    kind = rng.choice(["go_to", "within", "in_sight", "nearest", "flee", "follow", "keep_off", "surround"])
    if kind in ("follow", "keep_off", "surround"):
        least = distance * rng.uniform(0.3, 0.8) * (kind == "keep_off")
        agent.follow(stage.entity[leader], distance=distance, min_distance=least, surround=kind == "surround")
    elif kind == "nearest":
        agent.go_to_nearest([point, leader.position], within=rng.choice([0, distance]), claim=True)
    elif kind == "flee":
        agent.flee(point, distance=distance)
    else:
        options = {"within": distance * (kind != "go_to"), "closest": rng.random() < 0.5}
        agent.go_to(point, in_sight=kind == "in_sight", **options)
    return point if kind == "in_sight" else None


def stir(stage, agents, place, rng, dt):
    """For a while, knock agents about and build walls on them. Some of those stay."""
    walls = []
    for _ in range(rng.integers(2, 12)):
        stage.run(rng.uniform(0.1, 0.8), dt)
        agent, kind = agents[rng.integers(len(agents))], rng.choice(["push", "wall", "melt", "goal", "pause"])
        if kind == "push":
            agent.push(rng.uniform(-2, 2, 2), duration=rng.choice([0, 0.3]))
        elif kind == "wall":
            cells = np.add(agent.cell, rng.integers(-1, 2, (2, 2)))
            walls.append(stage.grid.add_obstacle(cells.clip(1, (WIDTH - 1, HEIGHT - 1))))
        elif kind == "melt" and walls:
            walls.pop().remove()
        elif kind == "goal":
            agents[0].go_to(place((0.5, 0.5)), closest=True)
        elif kind == "pause":
            agent.paused = True
            stage.run(0.3, dt)
            agent.paused = False


def play(seed):
    """Returns the stage, its frame time, and what each agent must see."""
    rng = np.random.default_rng(seed)
    rows, tops = random_hills(rng)
    stage, dt = Stage(rows), 1 / rng.choice([10, 30, 60]).item()

    def place(box):
        x = rng.uniform(1, WIDTH - 1)
        return stage.grid.nearest_free((x, tops[int(x)] - rng.uniform(0.3, 2)), box=box)

    def add(profile):
        box = tuple(rng.uniform([0.4, 0.4], [1.1, 1.7] if profile is JUMPER else [0.9, 0.9]))
        return stage.add(place(box), box=box, speed=rng.uniform(2, 7), profile=profile)

    leader, point = add(JUMPER), place((0.5, 0.5))
    others = [add(JUMPER if rng.random() < 0.8 else BAT) for _ in range(rng.integers(1, 5))]
    leader.go_to(place((0.5, 0.5)), closest=True)
    sights = {agent: give_random_order(stage, agent, leader, point, rng) for agent in others}
    if seed >= FIRST_STIRRED:
        stir(stage, [leader, *others], place, rng, dt)
        sights = dict.fromkeys(others)  # A new wall does not undo an arrival.
    stage.run(SECONDS, dt)
    return stage, dt, {leader: None} | sights


def is_hidden_for_no_reason(stage, agent, point):
    """One in a queue may have stopped short of its place."""
    is_queued = len(stage.crowd.near(agent.position, 2 * agent.radius + 1)) > 1
    return not (agent.sees(point) or is_queued)


def broken_promises(seed):
    stage, dt, sights = play(seed)
    trails = np.array([[agent.position for agent in sights] for _ in stage.frames(2, dt)])
    faults = []
    for index, (agent, sight) in enumerate(sights.items()):
        name = f"{index}, told to {agent.order},"
        if math.hypot(*np.ptp(trails[:, index], axis=0)) > 0.01:
            faults.append(f"{name} never comes to rest")
        elif agent.status in (Status.WAITING, Status.MOVING):
            faults.append(f"{name} stands and is {agent.status.name}")
        elif agent.status == Status.BLOCKED and agent.order != "follow":
            faults.append(f"{name} is BLOCKED")
        elif not stage.grid.is_free(agent.position) and agent.position[1] > 0:
            faults.append(f"{name} is in a wall")
        elif sight and agent.status == Status.ARRIVED and is_hidden_for_no_reason(stage, agent, sight):
            faults.append(f"{name} is ARRIVED out of sight")
    stage.crowd.uninstall()
    esper.clear_database()
    return faults


if __name__ == "__main__":
    list_faults(broken_promises)
