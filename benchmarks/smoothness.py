"""How movement looks, judged from positions alone at 60 Hz.

python -m benchmarks smoothness [SCENE ...] [--seeds N]

Flaws are counted for each minute of walking, which is at over a fifth of an agent's speed. A sharp turn is
of over 45 degrees in a frame, and a reversal of over 120. A zigzag is two turns of over 15 degrees to
opposite sides within a quarter of a second. A short stop is a drop from over half its speed to under 15%
that is over in half a second.
"""

import argparse
import functools
from typing import NamedTuple

import esper
import numpy as np

import navdemo
from benchmarks.support import scenes

HZ = 60


class Flaws(NamedTuple):
    sharp_turns: float
    reversals: float
    zigzags: float
    short_stops: float
    overlap: float  # The worst, as a share of the summed radii.
    haste: float  # The longest step of anyone, over what its speed allows.


def count_flaws(paces):
    """Of one agent, from its steps as complex shares of its speed."""
    is_walking = abs(paces) > 0.2
    turns = np.angle(paces[1:] * paces[:-1].conj(), deg=True) * (is_walking[1:] & is_walking[:-1])
    (bends,) = np.nonzero(abs(turns) > 15)
    zigzags = (turns[bends[1:]] * turns[bends[:-1]] < 0) & (np.diff(bends) <= HZ / 4)
    stops, stopped_at, has_run = 0, None, False
    for frame, pace in enumerate(abs(paces).tolist()):
        if pace > 0.5:
            stops += stopped_at is not None and frame - stopped_at < HZ / 2
            stopped_at, has_run = None, True
        elif pace < 0.15 and has_run and stopped_at is None:
            stopped_at = frame
    return (abs(turns) > 45.5).sum(), (abs(turns) > 120).sum(), zigzags.sum(), stops, is_walking.sum()


class Film:
    """Where everyone in a crowd was, in each frame that it is shown."""

    def __init__(self):
        self.frames, self.overlap = [], 0.0

    def take(self, crowd):
        order = np.argsort(crowd.entities)
        points = crowd.positions[order]
        self.frames.append(points @ (1, 1j))
        if len(self.frames) % 5 == 0:
            self.overlap = max(self.overlap, scenes.worst_overlap(points, crowd.radii[order]))

    def flaws(self, speeds):
        """Of the agents in `speeds`, which is by the order of spawning."""
        steps = np.diff(self.frames, axis=0)[:, list(speeds)].T
        paces = steps * HZ / np.array(list(speeds.values()))[:, None]
        *counts, walked = np.sum([count_flaws(each) for each in paces], axis=0)
        return Flaws(*(np.array(counts) * 60 * HZ / walked).tolist(), self.overlap, float(abs(paces).max()))


def chase(seed, count, speeds, lead, distance, *, pillars=False, boss=False, seconds=25):
    """Followers run after a player, whom the game moves at the speed `lead`. The first 8 s do not count."""
    rng, wall, film = np.random.default_rng(seed), np.zeros((64, 170), bool), Film()
    wall[2::6, 50::7] = pillars
    crowd = navdemo.install(navdemo.NavigationSystem(navdemo.Grid(wall)))
    leader = esper.create_entity(player := navdemo.Agent((45, 29.5), speed=0))
    side = int(np.sqrt(count)) + 1
    places = np.argwhere(np.ones((side, side))) * (-1, 1) + (43, 29.5 - side // 2)
    places = rng.permutation(places)[:count] + rng.uniform(-0.1, 0.1, (count, 2))
    followers = [navdemo.Agent(place, speed=rng.uniform(*speeds)) for place in places]
    if boss:
        followers.append(navdemo.Agent((41 - side, 29.5), speed=speeds[1], radius=1.5))
    for agent in followers:
        esper.create_entity(agent)
        agent.follow(leader, distance=distance + (agent.radius or scenes.RADIUS))
    for frame in range(seconds * HZ):
        player.position = 45 + lead * frame / HZ, 29.5
        esper.process(1 / HZ)
        if frame >= 8 * HZ:
            film.take(crowd)
    watched = {index: agent.speed for index, agent in enumerate(followers, start=1)}
    scenes.clear(crowd)
    return film.flaws(dict([watched.popitem()]) if boss else watched)


def doorway(seed, count=500):
    film = Film()
    scenes.play(scenes.doorway(seed, count), 120, watch=film.take)
    return film.flaws(dict.fromkeys(range(count), scenes.SPEED))


horde = functools.partial(chase, count=100, speeds=(3, 4), lead=2, distance=0.6)
SCENES = {
    "horde": horde,
    "pillars": functools.partial(horde, pillars=True),
    "boss": functools.partial(horde, boss=True),
    "companion": functools.partial(chase, count=1, speeds=(5, 7), lead=4, distance=1.2),
    "party": functools.partial(chase, count=6, speeds=(5, 7), lead=4, distance=2.2),
    "doorway": doorway,
}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| scene | sharp turns | reversals | zigzags | short stops | worst overlap |\n|---|" + "--:|" * 5)
    for name in options.names or SCENES:
        runs = [SCENES[name](seed) for seed in range(options.seeds)]
        counts = " | ".join(f"{count:.1f}" for count in np.mean(runs, axis=0)[:4])
        print(f"| {name} | {counts} | {max(run.overlap for run in runs):.1%} |", flush=True)
