"""An order given in every frame is that order given once, whatever else the game does meanwhile."""

import dataclasses
import math

import esper
import pytest

import navdemo
from navdemo import Agent, Status
from tests.game import DT, Game, open_grid

TILE = 16
NEAR, FAR = (40.3, 72.2), (200.3, 40.2)
ORDERS = {
    "go_to": lambda agent: agent.go_to(FAR),
    "within": lambda agent: agent.go_to(FAR, within=30, in_sight=True),
    "closest": lambda agent: agent.go_to((400, 40), closest=True),
    "no route": lambda agent: agent.go_to((400, 40)),
    "go_to_nearest": lambda agent: agent.go_to_nearest([FAR, (220, 90)]),
    "flee": lambda agent: agent.flee(NEAR, distance=90),
    "patrol": lambda agent: agent.patrol([NEAR, FAR]),
    "walk": lambda agent: agent.walk([NEAR, FAR]),
    "steer": lambda agent: agent.steer((0.5, 0.2)),
    "wander": lambda agent: agent.wander(distance=50),
    "follow one that is gone": lambda agent: agent.follow(99, distance=20),
}


@dataclasses.dataclass
class Body:
    x: float
    y: float


def round_bodies(agent, body):
    body.x, body.y = round(body.x), round(body.y)


def round_positions(agent, body):
    agent.position = tuple(map(math.floor, agent.position))


def nudge_walkers(agent, body):
    if agent.status == Status.MOVING and agent.cell[0] == 5:
        agent.push((0, 0.5))


def play(world, order, meddle, avoidance, is_repeated):
    esper.switch_world(world)
    game = Game(open_grid(16, 8, tile_size=TILE), position_component=Body, avoidance=avoidance)
    npcs = [(Agent(speed=100), Body(24, 24 + 32 * row)) for row in range(3)]
    for agent, body in npcs:
        esper.create_entity(agent, body)
        order(agent)
    for _ in game.frames(6, 1 / 30):
        for agent, body in npcs:
            meddle(agent, body)
            if is_repeated:
                order(agent)
    return game.arrived, game.failed, game.crowd.positions.tolist()


@pytest.mark.parametrize("mode", [True, False, "tiles"])
@pytest.mark.parametrize("meddle", [round_bodies, round_positions, nudge_walkers])
@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_a_repeated_order_plays_exactly_as_one_given_once(order, meddle, mode):
    assert play("repeated", order, meddle, mode, True) == play("once", order, meddle, mode, False)


@pytest.mark.parametrize(("offset", "arrivals"), [((0.5, 0), 1), ((0.01, 0), 1), ((-1.5, 0), 2)])
def test_a_push_restarts_a_repeated_order_only_if_it_ends_out_of_range(offset, arrivals):
    game = Game(open_grid(12, 3))
    archer = game.spawn((0, 1))
    for frame in game.frames(5):
        archer.go_to((9.5, 1.5), within=3.2)
        if frame == 150:
            archer.push(offset)
    assert len(game.arrived) == arrivals
    assert math.dist(archer.position, (9.5, 1.5)) <= 3.2


def test_one_that_a_belt_carries_off_its_goal_goes_back():
    game = Game(open_grid(12, 3), position_component=Body)
    esper.create_entity(body := Body(0.5, 1.5), agent := Agent(speed=4))
    for frame in game.frames(6):
        agent.go_to((3.5, 1.5))
        body.x += 0.02 * (100 < frame < 200)
    assert (body.x, body.y) == pytest.approx((3.5, 1.5), abs=0.15)


def test_a_repeat_restores_sight_that_a_new_wall_has_taken():
    game = Game(open_grid(20, 9))
    archer = game.spawn((2, 4))
    for frame in game.frames(8):
        archer.go_to((12.5, 4.5), within=6, in_sight=True)
        if frame == 120:
            game.grid.block([(9, y) for y in range(2, 7)])
    assert game.grid.line_of_sight(archer.position, (12.5, 4.5))
    assert len(game.arrived) == 2


def test_a_repeated_follow_fails_once_and_takes_up_a_leader_that_comes_back():
    game = Game(open_grid(12, 3))
    leader, dog = game.entity[game.spawn((10, 1))], game.spawn((0, 1))
    for frame in game.frames(5):
        dog.follow(leader, distance=1)
        if frame == 10:
            agent = esper.remove_component(leader, Agent)
        if frame == 60:
            esper.add_component(leader, agent)
    assert game.failed == [game.entity[dog]]
    assert math.dist(dog.position, agent.position) <= 1


def squad_of(game):
    agents = [game.spawn((1 + index % 3, 3 + index // 3), speed=3 + index % 2) for index in range(6)]
    return [game.entity[agent] for agent in agents]


@pytest.mark.parametrize("mode", [True, False, "tiles"])
@pytest.mark.parametrize("formation", ["keep", "wedge", [(0, y) for y in range(-3, 3)]], ids=str)
def test_a_repeated_move_group_plays_exactly_as_one_given_once(formation, mode):
    def march(world, is_repeated):
        esper.switch_world(world)
        game = Game(open_grid(24, 9), avoidance=mode)
        squad = squad_of(game)
        for frame in range(600):
            if is_repeated or not frame:
                game.crowd.move_group(squad[::-1] if frame % 2 else squad, (19, 4), formation=formation)
            game.step()
        return game.arrived, game.crowd.positions.tolist()

    arrived, positions = march("repeated", True)
    assert (arrived, positions) == march("once", False)
    assert len(arrived) == 6


def test_a_move_group_is_still_a_repeat_after_a_death_and_a_save():
    game = Game(open_grid(24, 9))
    squad = squad_of(game)
    for frame in range(600):
        game.crowd.move_group(squad, (19, 4), formation="box")
        game.step()
        if frame == 500:
            esper.delete_entity(squad.pop(), immediate=True)
            data = game.crowd.save()
            esper.switch_world("restored")
            game.crowd = navdemo.restore(data)
            squad = [game.crowd.restored[entity] for entity in squad]
    assert len(game.arrived) == 6


@pytest.mark.parametrize("mode", [True, False, "tiles"])
@pytest.mark.parametrize("every", [1, 2, 3, 7])
def test_a_group_keeps_up_with_a_point_that_is_dragged(every, mode):
    game = Game(open_grid(60, 9), avoidance=mode)
    game.grid.block([(12, y) for y in range(6)])
    squad = squad_of(game)
    for frame in game.frames(10):
        if frame % every == 0:
            game.crowd.move_group(squad, (30 + 2 * frame * DT, 4))
    assert game.crowd.positions[:, 0].min() > 20  # The slowest could walk 30 tiles.
