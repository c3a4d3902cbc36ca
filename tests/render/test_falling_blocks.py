import random
import runpy

import esper
import pyglet.app
import pytest

from tests.render.pixels import capture
from tests.support import ROOT


@pytest.fixture
def game(monkeypatch, fresh_world):
    """The example's globals, with the test in place of its main loop."""
    monkeypatch.setattr(pyglet.app, "run", lambda interval: None)
    monkeypatch.setattr(pyglet.clock, "schedule_interval", lambda function, interval: None)
    random.seed(0)
    names = runpy.run_path(str(ROOT / "examples" / "falling_blocks.py"))
    yield names
    names["window"].close()


def falling(game):
    [(entity, piece)] = esper.get_component(game["Piece"])
    return entity, piece


@pytest.mark.slow
def test_it_clears_lines_by_legal_moves_and_never_tops_out(game):
    while falling(game)[0] <= 40:
        piece = falling(game)[1]
        before = piece.pose
        esper.process()
        assert abs(piece.pose.x - before.x) + (piece.pose.turn != before.turn) <= 1
        assert falling(game)[1].fits(falling(game)[1].pose)
        assert not game["board"][:8].any()
    assert (40 * 4 - game["board"].any(axis=2).sum()) / 10 >= 12


def test_it_replans_when_gravity_overtakes_it(game):
    esper.process()
    _, piece = falling(game)
    missed, *_, landing = [piece.waypoints[0], *piece.waypoints]
    assert missed != landing
    piece.pose = piece.pose._replace(y=missed.y + 3)
    while falling(game)[1] is piece:
        esper.process()
    assert piece.pose == landing


def test_it_shows_the_piece_its_landing_and_the_route(game):
    esper.process()
    _, piece = falling(game)
    game["window"].switch_to()
    game["on_draw"]()
    pixels = capture(game["window"])[..., :3]
    for pose, opacity in (piece.pose, 1), (piece.waypoints[-1], 70 / 255):
        for x, y in piece.shape.cells(pose):
            assert pixels[y * 30 + 6, x * 30 + 6] == pytest.approx(
                [part * opacity for part in piece.color], abs=2
            )
    assert (pixels[300] == 255).all(axis=1).any()
