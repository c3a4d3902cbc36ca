"""No handler costs the game another event, and no way of installing runs a processor twice."""

import contextlib
import dataclasses

import esper
import pytest

import navdemo
from navdemo import Agent
from tests.game import DT, Game, open_grid

EVENTS = ["on_arrived", "on_path_failed", "on_zone_entered", "on_link_entered"]


def three_at_once(event):
    """A game in which three agents cause one event in one frame, within a second."""
    game = Game(open_grid(4, 5))
    for y in 0, 2, 4:
        game.grid.add_zone((2, y))
        game.grid.add_link((1, y), (3, y), cost=1 if event == "on_link_entered" else 9)
        game.spawn((0, y), goal=(9 if event == "on_path_failed" else 3, y))
    return game


@pytest.mark.parametrize("event", EVENTS)
def test_every_handler_hears_everyone_though_each_call_raises(event):
    def raiser():
        def handler(entity, *place):
            heard.append(entity)
            raise KeyError(entity)

        return handler

    game, heard, handlers = three_at_once(event), [], [raiser(), raiser()]
    for handler in handlers:
        esper.set_handler(event, handler)
    with pytest.raises(KeyError) as raised:
        game.run(1)
    game.run(1)
    assert heard == [1, 1, 2, 2, 3, 3]
    assert raised.value.args == (1,)
    assert "5 later" in raised.value.__notes__[0]


def test_a_queued_order_begins_though_a_handler_raises():
    def handler(entity):
        raise KeyError

    game = Game(open_grid(4, 1))
    agent = game.spawn((0, 0), goal=(1, 0))
    agent.go_to((3.5, 0.5), queue=True)
    esper.set_handler("on_arrived", handler)
    with pytest.raises(KeyError):
        game.run(1)
    assert (agent.goal, agent.queued) == ((3.5, 0.5), 0)


@pytest.mark.parametrize("event", EVENTS)
def test_all_are_heard_at_home_before_a_switch_of_world_takes_effect(event):
    def handler(entity, *place):
        heard.append((entity, esper.current_world))
        if entity == 1:
            esper.switch_world("battle")

    game, heard = three_at_once(event), []
    esper.set_handler(event, handler)
    game.run(1)
    assert heard == [(1, "test"), (2, "test"), (3, "test")]
    assert esper.current_world == "battle"
    esper.switch_world("test")
    esper.remove_handler(event, handler)


def test_a_handler_may_delete_the_world_that_it_leaves():
    def handler(entity):
        heard.append(entity)
        esper.remove_handler("on_arrived", handler)
        esper.switch_world("menu")
        esper.delete_world("test")

    game, heard = three_at_once("on_arrived"), []
    esper.set_handler("on_arrived", handler)
    game.run(1)
    assert (heard, esper.current_world, "test" in esper.list_worlds()) == ([1], "menu", False)


@pytest.mark.parametrize("event", EVENTS)
def test_a_handler_may_hand_over_to_another(event):
    def first(entity, *place):
        heard.append(("first", entity))
        esper.remove_handler(event, first)
        esper.set_handler(event, second)

    def second(entity, *place):
        heard.append(("second", entity))

    game, heard = three_at_once(event), []
    esper.set_handler(event, first)
    game.run(1)
    assert heard == [("first", 1), ("second", 2), ("second", 3)]


def test_a_handler_may_delete_the_component_that_it_is_a_method_of():
    class Script:
        def arrived(self, entity):
            with contextlib.suppress(KeyError):
                if esper.component_for_entity(entity, Script) is self:
                    esper.delete_entity(entity, immediate=True)

    game = three_at_once("on_arrived")
    for entity in game.entity.values():
        esper.add_component(entity, Script())
        esper.set_handler("on_arrived", esper.component_for_entity(entity, Script).arrived)
    game.run(1)
    assert list(esper.get_entities()) == []


def test_a_processor_that_installs_may_name_its_method_and_its_self_as_it_likes():
    calls = []

    def update(loader, dt):
        calls.append(dt)
        if len(calls) == 1:
            navdemo.install(navdemo.NavigationSystem(open_grid(9, 1)))

    esper.add_processor(type("Loader", (esper.Processor,), {"process": update})())
    esper.process(DT)
    assert calls == [DT]


@pytest.mark.parametrize("priority", [200, 100, 99, 0, -5])
@pytest.mark.parametrize("installs", [1, 2])
def test_installing_inside_a_processor_runs_each_processor_once_a_frame(priority, installs):
    calls, crowds = [], []

    class Logger(esper.Processor):
        def process(self, dt):
            calls.append((self.priority, agent.position[0]))

    class Loader(esper.Processor):
        def process(self, dt):
            calls.append(("loader", None))
            if len(calls) < 5 or len(crowds) < installs:
                for crowd in crowds:
                    crowd.uninstall()
                crowds.append(navdemo.install(navdemo.NavigationSystem(open_grid(9, 1))))

    esper.create_entity(agent := Agent((0.5, 0.5), speed=60, goal=(8.5, 0.5)))
    for each in 150, 50, -9:
        esper.add_processor(type(f"Logger{each}", (Logger,), {})(), each)
    esper.add_processor(Loader(), priority)
    for _ in range(4):
        esper.process(DT)
    names = [name for name, _ in calls]
    assert names == 4 * names[:4]
    assert len(set(names)) == 4
    seen = dict(calls[-4:])
    assert seen[50] == seen[-9] == pytest.approx(seen[150] + 1)
    assert agent.position[0] >= 3.5


@dataclasses.dataclass
class Position:
    x: float
    y: float


class Sprite(Position):
    pass


def test_a_subclass_of_the_position_component_is_read_written_followed_and_restored():
    game = Game(open_grid(12, 3), position_component=Position)
    flag = esper.create_entity(Sprite(10.5, 1.5))
    dog = esper.create_entity(body := Sprite(0.5, 1.5), agent := Agent(speed=4))
    agent.follow(flag, distance=1)
    game.run(3)
    assert body.x == pytest.approx(9.5, abs=0.1)

    data = game.crowd.save()
    esper.switch_world("restored")
    entities = {dog: esper.create_entity(twin := Sprite(0, 0))}
    navdemo.restore(data, entities=entities, position_component=Position)
    assert twin == body


def test_the_position_component_itself_goes_before_a_subclass():
    game = Game(open_grid(12, 3), position_component=Position)
    esper.create_entity(other := Sprite(9, 9), body := Position(0.5, 1.5), Agent(speed=4, goal=(3.5, 1.5)))
    game.run(1)
    assert (body, other) == (Position(3.5, 1.5), Sprite(9, 9))
