from navdemo import Status


def test_everyone_keeps_their_appointments_and_goes_home(play):
    player = play("town_day")
    game, kept = player.game, set()
    for _ in player.frames(24 * game.HOUR):
        for name, agent in game.villagers.items():
            if agent.status == Status.ARRIVED:
                kept.add((name, game.level.map_at(agent.position).name))
    assert kept == {(name, place[0]) for name, day in game.DAYS.items() for place in day.values()}


def test_the_player_goes_indoors_and_the_cat_comes_too(play):
    player = play("town_day")
    game = player.game
    player.wait(0.1)
    outside = player.screen()
    player.send("on_key_press", game.key.SPACE, 0)
    cottage = game.level.maps["cottage"]
    player.wait_until(lambda: {game.player, game.pet} <= set(game.crowd.inside(cottage.zone)), seconds=9)
    inside = player.screen()
    assert "cottage" in game.label.text
    assert outside[-150:].any(axis=2).all()
    assert not inside[60:300].any()  # Below the door there is no other map.
