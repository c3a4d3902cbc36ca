"""Orders that wait their turn."""

import copy

import esper

from navdemo import Status
from tests.game import Game, open_grid
from tests.support import draw


def test_queued_orders_run_in_turn_and_each_reports(avoidance):
    game, stops = Game(open_grid(9, 9), avoidance=avoidance), [(7.5, 1.5), (7.5, 1.5), (7.5, 7.5), (1.5, 7.5)]
    agent, heard = game.spawn((1, 1)), []

    def note(entity):
        heard.append((agent.position, agent.goal, agent.queued))

    esper.set_handler("on_arrived", note)
    assert (agent.order, agent.queued) == (None, 0)
    for stop in stops:
        agent.go_to(stop, queue=True)
    assert (agent.order, agent.goal, agent.queued) == ("go_to", stops[0], 3)
    for _ in game.frames(6):
        assert agent.status != Status.ARRIVED or agent.position == stops[-1]
    esper.remove_handler("on_arrived", note)
    assert heard == [(stop, stop, 3 - index) for index, stop in enumerate(stops)]
    assert len(game.arrived) == 4


def test_every_kind_of_order_can_be_queued():
    game = Game(open_grid(12, 12))
    agent, leader, orders = game.spawn((1, 1), goal=(3, 1)), game.spawn((9, 9)), []
    agent.go_to_nearest([(5, 1), (11, 11)], queue=True)
    agent.flee((4, 1), distance=4, queue=True)
    agent.follow(game.entity[leader], distance=1, queue=True)
    agent.wander(distance=2, queue=True)
    agent.patrol([(1, 1)], queue=True)
    for frame in game.frames(12):
        orders.append(agent.order)
        if frame == 500:
            esper.delete_entity(game.entity[leader])
    assert list(dict.fromkeys(orders)) == ["go_to", "go_to_nearest", "flee", "follow", "wander"]
    assert (agent.queued, len(game.arrived), len(game.failed)) == (1, 3, 1)
    assert abs(agent.position[0] - 9.5) < 4  # It strolls round where the order began.


def test_one_that_fails_is_dropped():
    grid, at = draw("a..b.#c")
    game = Game(grid)
    agent = game.spawn(at["a"], goal=at["c"])
    agent.go_to(grid.center_of(at["c"]), closest=True, queue=True)
    agent.go_to(grid.center_of(at["b"]), queue=True)
    game.run(3)
    grid.unblock((5, 0))
    game.run(2)
    assert (agent.cell, len(game.failed), len(game.arrived)) == (at["b"], 2, 1)


def test_a_plain_order_or_a_stop_clears_the_queue():
    game = Game(open_grid(9, 9))
    agent = game.spawn((1, 1), goal=(7, 1))
    for clear in lambda: agent.go_to((7.5, 1.5)), lambda: agent.wander(distance=1), agent.stop:
        agent.go_to((1, 7), queue=True)
        game.step()
        assert agent.queued == 1
        clear()
        assert agent.queued == 0
    game.run(3)
    assert (agent.order, game.arrived) == (None, [])


def test_a_queue_goes_with_a_copy_and_into_the_next_crowd():
    game = Game(open_grid(9, 9))
    agent = game.spawn((1, 1), goal=(7, 1))
    agent.go_to((7.5, 7.5), queue=True)
    game.run(0.5)
    twin = copy.copy(agent)
    game.crowd.uninstall()
    Game(game.grid).run(4)
    assert (agent.cell, agent.queued, twin.queued) == ((7, 7), 0, 1)
