import math


def test_the_hero_jumps_pacers_pace_and_both_hunters_find_it(play):
    player = play("platformer")
    game = player.game
    player.wait(0.5)
    floor = game.hero.position[1]
    player.send("on_key_press", game.key.SPACE, 0)
    player.wait(0.35)
    assert game.hero.position[1] - floor > 50
    places, nearest = [], dict.fromkeys([game.chaser, game.bat], math.inf)
    for _ in range(180):
        player.wait(0.25)
        places.append([pacer.position for pacer in game.pacers])
        nearest = {
            each: min(gap, math.dist(each.position, game.hero.position)) for each, gap in nearest.items()
        }
    for trail in zip(*places, strict=True):
        x, y = zip(*trail, strict=True)
        assert max(x) - min(x) > 30
        assert max(y) - min(y) < 1e-6
    assert max(nearest.values()) < 30
    assert player.screen().std() > 10
