import esper
import pytest

from navdemo import Agent, Status


@pytest.fixture
def village(play):
    yield play("village")
    esper.event_registry.clear()


def hold(player, arrow, until, seconds=20):
    keys = player.game.keys
    keys.on_key_press(arrow, 0)
    player.wait_until(until, seconds=seconds)
    keys.on_key_release(arrow, 0)
    player.wait(0.5)


def test_the_hero_gets_the_key_by_the_road_the_ladder_and_the_trap_and_leaves_by_the_gate(village):
    game, hero, key = village.game, village.game.hero, village.game.key
    village.wait(0.1)
    for entity in game.crowd.entities[1:].tolist():
        esper.delete_entity(entity)
    game.trapped.clear()
    frames = iter(range(90))
    hold(village, key.UP, lambda: next(frames) == 89)
    assert hero.cell == (42, 75)  # Under the ledge.
    for arrow, cell in (key.RIGHT, (47, 75)), (key.UP, (47, 72)):
        hold(village, arrow, lambda cell=cell: hero.cell == cell)
    frames = iter(range(30))
    hold(village, key.UP, lambda: next(frames) == 29)
    assert hero.cell == (47, 72)  # At the locked gate.
    for arrow, cell in (key.DOWN, (47, 73)), (key.LEFT, (40, 73)):
        hold(village, arrow, lambda cell=cell: hero.cell == cell)
    hold(village, key.UP, lambda: hero.link is game.ladder)
    village.screen()
    hold(village, key.UP, lambda: hero.cell == (40, 67))
    hold(village, key.RIGHT, lambda: hero.paused)
    assert game.crowd.inside(game.trap) == [game.player]
    route = (
        (key.RIGHT, (56, 67)),
        (key.UP, (56, 66)),
        (key.DOWN, (56, 67)),
        (key.LEFT, (50, 67)),
        (key.DOWN, (50, 73)),
    )
    for arrow, cell in route:
        hold(village, arrow, lambda cell=cell: hero.cell == cell)
    assert game.label.text == "You are out!"


def test_villagers_go_in_and_out_by_ladder_and_gate_and_keep_moving(village):
    villagers = [agent for _, agent in esper.get_component(Agent) if agent is not village.game.hero]
    climbers, arrivals = set(), 0
    for _ in village.frames(120):
        climbers |= {agent for agent in villagers if agent.link}
        arrivals += len(village.game.crowd.arrived)
    assert len(climbers) > 10
    assert arrivals > 60
    assert Status.NO_PATH not in village.game.crowd.statuses
