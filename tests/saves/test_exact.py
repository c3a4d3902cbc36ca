"""The same build goes on from a save bit for bit."""

import random

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Profile
from tests.compiler.support import printed
from tests.game import open_grid
from tests.modes import DEFAULT_MODE, MODES, in_every_mode, with_each_mover
from tests.saves.play import Play, SidePlay, WorldPlay


@pytest.mark.slow(cases=1)
@in_every_mode
@pytest.mark.parametrize("seed", range(2))
def test_a_game_that_is_restored_again_and_again_equals_one_that_never_was(mode, seed):
    check_relay(Play, mode, seed)


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("mode", [each for each in MODES if each.avoidance != "tiles"], ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_so_does_one_that_is_seen_from_the_side(mode, seed):
    check_relay(SidePlay, mode, seed)


@pytest.mark.slow(cases=1)
@with_each_mover
@pytest.mark.parametrize("seed", range(4))
def test_so_does_one_of_several_maps(mode, seed):
    check_relay(WorldPlay, mode, seed)


def check_relay(new_play, mode, seed):
    untouched, saver, relayed = (new_play(mode, seed) for _ in range(3))
    choose = random.Random(seed).choice
    for frame in range(120):
        if frame == 0 or not choose(range(10)):
            saver.save()
            relayed, before = new_play(mode, seed, relayed.save(), with_grid=choose([True, False])), relayed
            before.close()
        for play in untouched, saver, relayed:
            play.step()
            play.act()
        assert untouched.seen() == saver.seen() == relayed.seen()


@pytest.mark.long
@pytest.mark.parametrize("seed", [0, 1])
def test_another_process_plays_the_next_3000_frames_alike(seed, tmp_path):
    uninterrupted = printed("-m", "tests.saves.relay", "write", tmp_path, seed, PYTHONHASHSEED=1)
    assert printed("-m", "tests.saves.relay", "resume", tmp_path, seed, PYTHONHASHSEED=2) == uninterrupted
    assert "3000 frames" in uninterrupted


def history(crowd, frames):
    seen = []
    for _ in range(frames):
        esper.process(1 / 30)
        seen.append((crowd.positions.tobytes(), crowd.statuses.tobytes(), crowd.navigation.stats))
    return seen


def share_one_search(grid):
    for _ in range(100):
        esper.create_entity(agent := Agent((1.5, 1.5), speed=4))
        agent.go_to_nearest([(100.5, 100.5), (90.5, 100.5)])


def flee_from_inside_a_rock(grid):
    grid.block([(x, y) for x in range(30, 90) for y in range(30, 90)])
    for y in range(40, 44):
        esper.create_entity(agent := Agent((29.5, y + 0.5), speed=4))
        agent.flee((55, 56), distance=70)


def outgrow_the_open_list(grid):
    esper.create_entity(agent := Agent((1.5, 1.5), speed=4))
    agent.go_to_nearest([(x + 0.5, y + 0.5) for x in range(60, 120) for y in range(60, 100)])


def cut_the_map_in_two(grid):
    esper.create_entity(agent := Agent((1.5, 1.5), speed=4))
    agent.go_to((100.5, 1.5), closest=True)
    grid.block([(60, y) for y in range(120)])


def wait_for_a_table(grid):
    grid.block_edge((4, 4), (5, 4))
    grid.unblock_edge((4, 4), (5, 4))
    esper.create_entity(Agent((5, 5), speed=4, radius=1, goal=(50, 9), profile=Profile(elsewhere=2)))


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    "begin",
    [share_one_search, flee_from_inside_a_rock, outgrow_the_open_list, cut_the_map_in_two, wait_for_a_table],
)
def test_rare_work_can_be_saved_at_every_pause(begin):
    crowd = navdemo.install(navdemo.NavigationSystem(grid := open_grid(120, 120), budget_ms=0.15))
    begin(grid)
    saves, expected = [], []
    for frame in range(90):
        saves += [(frame, crowd.save())] if frame < 8 or frame % 9 == 0 else []
        expected += history(crowd, 1)
    assert len({positions for positions, _, _ in expected}) > 1
    for frame, data in saves:
        esper.switch_world(f"from frame {frame}")
        assert history(navdemo.restore(data), 90 - frame) == expected[frame:]


def test_a_restored_crowd_shows_at_once_what_the_saved_one_showed():
    (play := Play(DEFAULT_MODE, 4)).run(60)
    while not play.crowd.arrived:
        play.step()
    play.seen()
    twin = Play(DEFAULT_MODE, 4, play.save())
    assert twin.seen() == play.seen()
    for name in play.names:
        agents = []
        for each in play, twin:
            esper.switch_world(each.world)
            agents.append(each.agent(name))
        for attribute in [
            "position",
            "speed",
            "radius",
            "mass",
            "team",
            "status",
            "order",
            "queued",
            "goal",
            "facing",
            "profile",
        ]:
            assert getattr(agents[0], attribute) == getattr(agents[1], attribute)
        assert np.array_equal(agents[0].waypoints, agents[1].waypoints)
