import math

import esper
import pytest

from navdemo import Agent, Status


def army(game, team):
    return [
        (agent, unit) for _, (agent, unit) in esper.get_components(Agent, game.Unit) if agent.team == team
    ]


def select_all(player):
    player.click((0, 0))
    player.send("on_mouse_drag", 700, 380, 700, 380, 1, 0)
    player.screen()
    player.send("on_mouse_release", 700, 380, 1, 0)


def test_an_army_is_selected_sent_by_way_of_a_point_and_told_to_hold(play):
    player = play("skirmish")
    game, blue = player.game, [agent for agent, _ in army(player.game, player.game.BLUE)]
    select_all(player)
    assert len(game.selection) == len(blue) == 36
    player.send("on_mouse_press", 480, 240, game.mouse.RIGHT, 0)
    player.send("on_mouse_press", 220, 230, game.mouse.RIGHT, game.key.MOD_SHIFT)
    assert {agent.queued for agent in blue} == {1}
    player.wait_until(lambda: all(agent.status == Status.ARRIVED for agent in blue), seconds=45)
    assert max(math.dist(agent.position, (220, 230)) for agent in blue) < 150
    player.send("on_key_press", game.key.H, 0)
    assert {(agent.mass, agent.order) for agent in blue} == {(math.inf, None)}
    player.screen()


@pytest.mark.slow
def test_an_army_sent_through_the_gate_fights_until_one_side_is_spent(play):
    player = play("skirmish")
    game = player.game
    select_all(player)
    player.send("on_mouse_press", 790, 550, game.mouse.RIGHT, 0)
    player.wait_until(lambda: min(len(army(game, team)) for team in (game.BLUE, game.RED)) < 8, seconds=90)
