import math

import esper

import navdemo


def towers_of(game):
    return [cell for tower in game.grid.obstacles for cell in tower.cells]


def build(player, cells):
    for cell in cells:
        player.click(player.game.grid.center_of(cell))


def test_undefended_waves_take_every_life(play):
    player = play("tower_defence")
    score = player.game.score
    player.wait_until(lambda: score.lives <= 0, seconds=60)
    assert (score.wave > 2, score.gold) == (True, 60)
    player.screen()
    assert "game over" in player.game.label.text


def test_the_last_gap_cannot_be_built_on_and_creeps_go_through_it(play):
    player = play("tower_defence")
    game, wall = player.game, [(10, y) for y in range(11)]
    build(player, [game.ENTRANCE, game.EXIT, *wall])
    assert towers_of(game) == wall[:-1]
    assert player.screen()[20, 420].tolist() == [150, 150, 165]

    game.score.wave = 5  # Hardy enough to get past.
    player.wait_until(lambda: wall[-1] in map(game.grid.cell_at, game.crowd.positions), seconds=15)

    # The wave files through nose to tail.
    player.wait_until(lambda: wall[-1] not in map(game.grid.cell_at, game.crowd.positions), seconds=10)
    build(player, [wall[0], wall[-1]])  # Selling one opens another way.
    assert towers_of(game) == wall[1:]


def test_a_creep_cannot_be_walled_in(play):
    player = play("tower_defence")
    game = player.game
    esper.create_entity(navdemo.Agent(game.grid.center_of((0, 0)), speed=1))
    player.wait(0.1)
    build(player, [(0, 0), (1, 0), (0, 1)])
    assert towers_of(game) == [(1, 0)]


def test_towers_shoot_the_leader_and_stop_a_wave(play):
    player = play("tower_defence")
    game = player.game
    build(player, [(x, y) for x in (6, 7, 8) for y in (3, 7)])
    player.wait_until(lambda: game.shots, seconds=10)
    muzzle = game.shots[0][:2]
    in_range = [x for x, y in game.crowd.positions if math.dist((x, y), muzzle) <= game.TOWER_RANGE]
    assert game.shots[0][2] == max(in_range)
    player.wait_until(lambda: not len(game.crowd.entities), seconds=8)
    assert (game.score.lives, game.score.gold) == (20, 30 + 6)
