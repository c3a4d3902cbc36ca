import math

import esper
import numpy as np

from navdemo import Agent


def foes_of(game, kind):
    return [agent for _, agent in esper.get_component(Agent) if agent.speed == kind.traits["speed"]]


def test_the_horde_closes_in_archers_keep_off_and_a_blast_clears_a_space(play):
    player = play("survivor")
    game = player.game
    game.life.health, game.life.shoots_in = 1000, math.inf
    player.send("on_key_press", game.key.DOWN, 0)
    player.wait(1)
    player.send("on_key_release", game.key.DOWN, 0)
    player.wait(20)
    hero = game.hero
    assert game.life.health < 950
    assert foes_of(game, game.BOSS)
    assert np.median([math.dist(each.position, hero.position) for each in foes_of(game, game.ARCHER)]) > 75
    assert len(game.crowd.near(hero.position, 25)) > 8
    assert player.screen().std() > 10
    player.send("on_key_press", game.key.SPACE, 0)
    player.wait(0.2)
    assert len(game.crowd.near(hero.position, 25)) < 5


def test_bullets_kill(play):
    player = play("survivor")
    player.wait(15)
    assert len(player.game.crowd.entities) < next(player.game.spawned) - 8
