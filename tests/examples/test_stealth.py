import math

import esper
import pytest

import navdemo


def hall_guard(game):
    pairs = esper.get_components(navdemo.Agent, game.Guard)
    return min(pairs)[1]


def test_keys_move_the_player_and_walls_stop_it(play):
    player = play("stealth")
    game = player.game
    x, y = game.level.point("player")
    player.send("on_key_press", game.key.DOWN, 0)
    player.wait(1)
    assert game.body.x == x
    assert game.body.y == pytest.approx(48 + game.hero.radius) != y
    assert esper.component_for_entity(game.player, navdemo.Agent).position == (x, game.body.y)


def test_guards_walk_the_routes_drawn_in_tiled(play):
    player = play("stealth")
    game = player.game
    game.body.x, game.body.y = game.level.point("vault")
    guards = dict(esper.get_components(navdemo.Agent, game.Guard))
    visited = {entity: [] for entity in guards}

    def note(entity):
        visited[entity].append(guards[entity][0].position)

    esper.set_handler("on_arrived", note)
    player.wait(45)
    assert len(guards) == 3
    for entity, (_, guard) in guards.items():
        assert visited[entity][: len(guard.route)] == list(guard.route)


def test_a_guard_chases_on_sight_and_goes_back_when_it_loses_the_player(play):
    player = play("stealth")
    game = player.game
    agent, guard = hall_guard(game)
    game.body.x, game.body.y = 512, 400
    player.wait_until(lambda: guard.alert_for > 0, seconds=10)
    player.wait_until(lambda: math.dist(agent.position, (512, 400)) < 50, seconds=2)
    x, y = map(int, agent.position)
    red, green, blue = player.screen()[y - 8 : y + 12, x - 8 : x + 8].T
    assert ((red > 200) & (green < 70) & (blue < 70)).any()

    game.body.x, game.body.y = game.level.point("vault")
    player.wait_until(lambda: agent.goal == guard.route[0], seconds=10)
    player.wait_until(lambda: agent.goal == guard.route[1], seconds=20)
    assert math.dist(agent.position, guard.route[0]) < 2
    assert agent.speed == game.PATROL_SPEED


def test_a_wall_hides_the_player(play):
    player = play("stealth")
    game = player.game
    agent, _ = hall_guard(game)
    player.wait(0.1)
    agent.position, agent.look_at = (400, 360), (500, 360)
    player.wait(1 / 30)
    assert [agent.sees(point, **game.VIEW) for point in [(420, 360), (380, 360), (480, 360)]] == [
        True,
        False,
        False,
    ]


def test_being_caught_or_escaping_starts_again(play):
    player = play("stealth")
    game = player.game
    for point, message in [((512, 400), "Caught!"), (game.level.point("teleporter"), "Escaped!")]:
        game.body.x, game.body.y = point
        player.wait_until(lambda: (game.body.x, game.body.y) == game.level.point("player"), seconds=15)
        assert game.label.text == message
