import math

import esper
import pytest

from navdemo import Agent, Status

STORE, CRYPT = (264, 392), (200, 120)
STORE_DOOR, THRONE_DOOR, HALL_DOOR, CISTERN_DOOR = (312, 392), (504, 520), (504, 200), (712, 376)


def goals():
    return {agent.goal for _, agent in esper.get_component(Agent)}


def in_store(point):
    return math.dist(point, STORE) < 8


def delivered(game):
    return sum(worker.delivered for _, worker in esper.get_component(game.Worker))


@pytest.mark.parametrize("opened", [False, True])
def test_the_nearest_pile_is_nearest_on_foot(play, opened):
    player = play("colony")
    if opened:
        player.click(STORE_DOOR)
    player.wait(0.5)
    assert list(map(in_store, goals())) == [opened] * 12  # Each has a nugget of its own.


def test_shut_in_workers_wait_for_a_door_to_open(play):
    player = play("colony")
    crowd = player.game.crowd
    player.wait(0.5)
    for door in THRONE_DOOR, HALL_DOOR, CISTERN_DOOR:
        player.click(door)
    player.wait_until(lambda: (crowd.statuses == Status.NO_PATH).all(), seconds=2)
    player.click(STORE_DOOR)
    player.wait_until(lambda: delivered(player.game) == 12, seconds=20)
    assert not any(map(in_store, player.game.nuggets))


@pytest.mark.slow
def test_all_the_gold_comes_home_and_more_can_be_dropped(play):
    player = play("colony")
    game = player.game
    assert player.screen()[CRYPT[::-1]].tolist() == list(game.GOLD)
    player.wait_until(lambda: delivered(game) == 60, seconds=120)
    player.click((8, 8))  # Solid rock.
    assert not game.nuggets
    player.click((600, 300))
    player.wait_until(lambda: delivered(game) == 72, seconds=20)
