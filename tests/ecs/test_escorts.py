"""Groups that keep up with a moving point, or cross slow ground."""

import numpy as np
import pytest

from navdemo import Grid, Profile
from tests.game import Game, length_of, open_grid
from tests.modes import RATES


@RATES
@pytest.mark.parametrize("factor", [0.3, 0.8, 1.5])
def test_a_formation_keeps_the_pace_of_its_terrain(factor, hz):
    game = Game(open_grid(60, 20))
    game.grid.set_terrain(np.argwhere(np.ones((60, 20))), "grass")
    men = [
        game.spawn((5.0, 8 + 1.2 * i), speed=2, profile=Profile(speeds={"grass": factor})) for i in range(4)
    ]
    game.crowd.move_group(map(game.entity.get, men), (55, 10), formation="line")
    game.run(4, 1 / hz)
    assert length_of(game.trail(men[0], 4, 1 / hz)) == pytest.approx(4 * 2 * factor, rel=0.03)


@pytest.mark.parametrize("hz", [30, 60])
def test_guards_round_a_walking_king_settle_again_after_a_gate(hz):
    walls = np.zeros((21, 50))
    walls[:10, 12] = walls[12:, 12] = 1
    game = Game(Grid(walls))
    king = game.spawn((5, 10), speed=2.5, goal=(43, 10))
    square = [(x, y) for x in (1.25, -1.25) for y in (1.25, -1.25)]
    guards, facings = [game.spawn((5.5 + x, 10.5 + y), speed=3.75) for x, y in square], []
    for _ in game.frames(12, 1 / hz):
        game.crowd.move_group(map(game.entity.get, guards), king.position, formation=square)
        facings.append(tuple(guard.facing for guard in guards))
    assert set(facings[6 * hz :]) == {(0, 0, 0, 0)}
