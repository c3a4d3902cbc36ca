import numpy as np

from navdemo import Status


def test_the_crowd_reaches_the_vault_and_then_a_click(play):
    player = play("smallest")
    crowd, level = player.game.crowd, player.game.level
    empty = player.screen()
    for goal in level.point("vault"), (512, 352):
        player.wait_until(lambda: (crowd.statuses == Status.ARRIVED).sum() == 100, seconds=90)
        assert np.hypot(*(crowd.positions - goal).T).mean() < 60
        x, y = map(int, goal)
        around = np.s_[y - 20 : y + 20, x - 20 : x + 20]
        assert (player.screen() != empty)[around].any(axis=2).mean() > 0.3
        player.click((512, 352))
