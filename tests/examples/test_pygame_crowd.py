import importlib.util
import runpy
import sys
from types import SimpleNamespace

import esper
import numpy as np
import pytest

from navdemo import Status
from tests.support import ROOT, require

EXAMPLE = str(ROOT / "examples" / "pygame_crowd.py")
STEP = 1 / 30


@pytest.fixture
def pygame(fresh_world, monkeypatch):
    """pygame with no display, while pyglet cannot be imported."""
    require(importlib.util.find_spec("pygame"), "pygame-ce is not installed")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(sys.modules, "pyglet", None)
    import pygame

    pygame.display.init()
    yield pygame
    pygame.quit()


@pytest.fixture
def game(pygame):
    game = SimpleNamespace(**runpy.run_path(EXAMPLE))
    game.frame(STEP)
    return game


def click(game, point, button=1):
    pygame = game.pygame
    pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=point, button=button))
    game.frame(STEP)


def wait_until_all(game, status):
    for _ in range(round(60 / STEP)):
        esper.process(STEP)  # Drawing every frame would take most of the time.
        if (game.crowd.statuses == status).all():
            return game.frame(STEP)
    pytest.fail(f"not everyone is {status.name} within 60 s of game time")


def share(game, color, point, reach=20):
    """How much of the screen around a point has that colour."""
    x, y = map(int, point)
    pixels = game.pygame.surfarray.array3d(game.screen)[x - reach : x + reach, y - reach : y + reach]
    return (pixels == color).all(axis=2).mean()


def test_the_crowd_is_drawn_walking_to_a_click_and_resting_there(game):
    start, goal = game.level.point("player"), (512, 384)
    assert start[1] > game.screen.get_height() * 0.8  # At the bottom, as in Tiled.
    assert share(game, game.WALKING, start, reach=4) > 0.3
    assert share(game, game.ROCK, (20, 20)) == share(game, game.FLOOR, goal) == 1

    click(game, goal)
    wait_until_all(game, Status.ARRIVED)
    assert len(game.crowd.positions) == 100
    assert np.hypot(*(game.crowd.positions - goal).T).mean() < 60
    assert np.hypot(*(game.crowd.positions - goal).T).min() < 9.6  # No room for another.
    assert min(share(game, game.RESTING, point, reach=1) for point in game.crowd.positions) == 1
    assert share(game, game.FLOOR, start) == 1


def test_clicks_on_doors_shut_the_crowd_out_and_let_it_in(game):
    door, store = game.level.doors["store door"], (152, 376)
    leaf = game.grid.center_of(door.cells[1])
    click(game, game.grid.center_of(game.level.doors["throne door"].cells[0]))  # Close the way round.
    click(game, store)
    wait_until_all(game, Status.STOPPED_SHORT)
    assert np.hypot(*(game.crowd.positions - store).T).min() > 100
    assert share(game, game.WOOD, leaf, reach=4) == 1

    click(game, leaf, button=4)  # The wheel.
    assert door.enabled
    click(game, leaf)
    assert not door.enabled
    assert share(game, game.WOOD, leaf, reach=4) == 0
    wait_until_all(game, Status.ARRIVED)
    assert np.hypot(*(game.crowd.positions - store).T).mean() < 60


def test_the_main_loop_counts_in_seconds_and_ends_with_the_window(pygame, monkeypatch):
    steps = []

    def tick(_):
        if len(steps) == 3:
            pygame.event.post(pygame.event.Event(pygame.QUIT))
        assert len(steps) <= 3
        return 20

    monkeypatch.setattr(pygame.time, "Clock", lambda: SimpleNamespace(tick=tick))
    monkeypatch.setattr(esper, "process", steps.append)
    with pytest.raises(SystemExit):
        runpy.run_path(EXAMPLE, run_name="__main__")
    assert steps == [0.02] * 3
