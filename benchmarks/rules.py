"""What each rule of the disc mover earns: the same scenes, with that rule switched off.

python -m benchmarks rules [RULE ...] [--seeds N]

Tuning numbers are compiled in, so each rule runs in a copy of the package. That needs an editable install.
"""

import argparse
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import esper
import numpy as np

import navdemo
from benchmarks import smoothness
from benchmarks.support import scenes

# The tuning numbers that switch each off.
RULES = {
    "none": {},
    "ease": {"EASE_TIME": 1e-6, "ACCELERATION": 1e6},
    "cushion": {"STIFFNESS": 0.0},
    "guard": {"MOST_OVERLAP": 1.0, "SQUASHED": 1.0, "STACKED": 1.0},
    "queue": {"RESTRAINT": 0.0, "PATIENCE": 0.0, "CRAWL": 1.0},
    "dodge": {"DODGE": 0.0, "DODGE_RESTING": 0.0},
    "keep right": {"BIAS_EACH": 0.0, "KEEP": 0.0},
    "give way": {"YIELD_TIME": 0.0},
    "pass": {"PASSING_SIGHT": 0.0},
    "swing wide": {"WIDEST_SWING": 0.0},
    "spread": {"ORBIT_LENGTH": 0.0, "CIRCLE_TIME": 0.0},
    "move up": {"MOST_MOVES_UP": 0},
}
SECONDS = 70
COLUMNS = (
    "doorway, s | its zigzags | worst overlap | two_way_door, s | crossroads, s | circle, s "
    "| overtaking, s | hug a corner | gather, tiles | a freed goal, tiles"
)


def home_at(scene):
    return min(scenes.play(scene, SECONDS).home_at, SECONDS)


def overtaking(seed):
    """When one of speed 6 is 30 tiles on, past one of speed 1 that began just ahead."""
    starts, times = np.array([(1.5, 2.5), (4.5 + seed, 2.5)]), []
    scene = scenes.Scene("", np.zeros((5, 50), bool), starts, np.add(starts, (40, 0)), speeds=[6, 1])
    scenes.play(scene, 30, watch=lambda crowd: times.append(crowd.positions[0, 0] < 31.5))
    return sum(times) / 60


def hugging(seed):
    """The share of a group that passes within 1.2 tiles of the corner that it rounds."""
    trip = 40, np.s_[10:15, 1:9], np.s_[27:35, 19:24]
    scene = scenes.from_rooms("", (36, 36), [np.s_[:16, :], np.s_[:, 18:]], [trip], seed)
    gaps = np.linalg.norm(np.array(scenes.play(scene, 20).trails) - (18, 16), axis=2)
    return (gaps.min(axis=0) < 1.2).mean()


def gathering(seed):
    """How far from their one goal the last of 150 rests, who all come from one side."""
    scene = scenes.from_rooms("", (60, 30), [np.s_[:, :]], [(150, np.s_[8:22, :15], np.s_[:, :])], seed)
    scene.goal[:] = 45, 15
    return np.linalg.norm(scenes.play(scene, 30).trails[-1] - scene.goal, axis=1).max()


def refilling(seed):
    """How far from their one goal the nearest of six rests, once the one that held it has gone."""
    scene = scenes.from_rooms("", (20, 9), [np.s_[:, :]], [(6, np.s_[:, :6], np.s_[:, :])], seed)
    scene.goal[:] = 15, 4.5
    crowd = scenes.populate(scene)
    for frame in range(600):
        esper.process(1 / 60)
        distances = np.linalg.norm(crowd.positions - scene.goal[0], axis=1)
        if frame == 400:
            esper.delete_entity(int(crowd.entities[distances.argmin()]))
    scenes.clear(crowd)
    return distances.min()


def figures(seed):
    film = smoothness.Film()
    door = scenes.play(scenes.doorway(seed, 200), SECONDS, watch=film.take)
    zigzags = film.flaws(dict.fromkeys(range(200), scenes.SPEED)).zigzags
    homes = map(home_at, (scenes.two_way_door(seed), scenes.crossroads(seed), scenes.circle(seed, 100)))
    others = overtaking(seed), hugging(seed), gathering(seed), refilling(seed)
    return min(door.home_at, SECONDS), zigzags, door.overlap, *homes, *others


def row(seeds):
    means = np.mean([figures(seed) for seed in range(seeds)], axis=0)
    forms = [".0f", ".0f", ".1%", ".0f", ".0f", ".1f", ".1f", ".0%", ".1f", ".1f"]
    return " | ".join(map(format, means, forms))


def row_without(rule, seeds):
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(pathlib.Path(navdemo.__file__).parent, pathlib.Path(folder, "navdemo"))
        with open(package / "crowd/movers/discs/tuning.py", "a") as tuning:
            tuning.writelines(f"{name} = {value}\n" for name, value in RULES[rule].items())
        path = os.pathsep.join([folder, str(pathlib.Path(__file__).resolve().parent.parent)])
        command = sys.executable, "-c", f"from benchmarks import rules; print(rules.row({seeds}))"
        return subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": path}, text=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="RULE", help=", ".join(RULES))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print(f"| off | {COLUMNS} |\n|---|{'--:|' * (COLUMNS.count('|') + 1)}")
    for rule in options.names or RULES:
        print(f"| {rule} | {row_without(rule, options.seeds).strip()} |", flush=True)
