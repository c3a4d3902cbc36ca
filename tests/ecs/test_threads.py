"""`threads` change how long a frame takes, and nothing else."""

import functools
import threading

import esper
import pytest

import navdemo
from benchmarks.support import scenes
from navdemo.crowd.movers import workers
from tests.crowd.test_rules import history
from tests.game import DT
from tests.modes import in_every_mode


def our_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("navdemo")]


def run(crowd, frames):
    for _ in range(frames):
        esper.process(DT)
    return crowd.positions.tobytes(), crowd.velocities.tobytes(), crowd.statuses.tobytes()


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("threads", [2, 5])
def test_a_large_crowd_moves_to_the_same_bits_and_its_threads_end_with_it(threads, avoidance):
    scene, before = scenes.open_map(n=2500, size=100), our_threads()
    crowd = scenes.populate(scene, avoidance=avoidance)
    expected = run(crowd, 150)
    assert our_threads() == before
    scenes.clear(crowd)

    crowd = scenes.populate(scene, avoidance=avoidance, threads=threads)
    assert run(crowd, 150) == expected
    assert len(our_threads()) > len(before)
    crowd.uninstall()
    assert our_threads() == before


def test_a_save_goes_on_alike_with_another_number_of_threads():
    crowd, before = scenes.populate(scenes.open_map(n=2500, size=100)), our_threads()
    run(crowd, 30)
    save, expected = crowd.save(), run(crowd, 30)
    scenes.clear(crowd)
    crowd = navdemo.restore(save, threads=2)
    assert run(crowd, 30) == expected
    assert len(our_threads()) == len(before) + 1
    crowd.uninstall()


@pytest.mark.slow
@in_every_mode
@pytest.mark.parametrize("seed", [1])
def test_random_play_with_every_feature_gives_the_same_bits(mode, seed, monkeypatch):
    esper.switch_world("one test")
    expected = history(mode, seed)
    monkeypatch.setattr(workers, "LEAST_PER_THREAD", 1)
    monkeypatch.setattr(navdemo, "install", functools.partial(navdemo.install, threads=3))
    plays, before = [], our_threads()
    seen, has_used_threads = history(mode, seed, plays.append), our_threads() != before
    assert seen == expected
    assert has_used_threads or mode.avoidance == "tiles"  # Tiles are granted in one sequence.
    plays[0].crowd.uninstall()
