"""Zones that overlap, switch, come and go: events stay right, and only the sets in use are kept."""

import dataclasses
import itertools
import random
import tracemalloc
import weakref

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent
from navdemo.grid.access import zone_sets_of
from tests.game import DT, Game, open_grid
from tests.saves.forging import durable_only

SIDE = 12


@dataclasses.dataclass
class Body:
    x: float
    y: float


class Listener:
    """Knows from the events alone which zones each entity is in."""

    def __init__(self):
        self.inside, self.heard = set(), []
        esper.set_handler("on_zone_entered", self.on_entered)
        esper.set_handler("on_zone_left", self.on_left)

    def on_entered(self, entity, zone):
        assert (entity, zone) not in self.inside
        self.inside.add((entity, zone))
        self.heard.append(("entered", zone))

    def on_left(self, entity, zone):
        self.inside.remove((entity, zone))
        self.heard.append(("left", zone))


def rectangle(rng):
    x, y = rng.randrange(SIDE - 5), rng.randrange(SIDE - 5)
    return list(itertools.product(range(x, x + rng.randint(1, 6)), range(y, y + rng.randint(1, 6))))


def edit_zones(grid, rng):
    if len(grid.zones) < 12:
        grid.add_zone(rectangle(rng))
    elif rng.random() < 0.7:
        zone = rng.choice(grid.zones)
        zone.enabled = not zone.enabled
    else:
        rng.choice(grid.zones).remove()


@pytest.mark.parametrize("avoidance", [True, False, "tiles"])
@pytest.mark.parametrize("seed", range(6))
def test_events_agree_with_plain_sets_through_edits_deletions_and_saves(seed, avoidance):
    rng, grid, listener = random.Random(seed), open_grid(SIDE, SIDE), Listener()
    crowd = navdemo.install(navdemo.NavigationSystem(grid), avoidance=avoidance)
    agents = {}
    for frame in range(150):
        if len(agents) == 8 and rng.random() < 0.2:
            gone = rng.choice(list(agents))
            del agents[gone]
            esper.delete_entity(gone, immediate=True)
            listener.inside = {pair for pair in listener.inside if pair[0] != gone}
        elif len(agents) < 8:
            agent = Agent(grid.center_of(rng.choice(rectangle(rng))), speed=rng.choice([0, 9, 40]))
            agent.wander(distance=8, pause=0)
            agents[esper.create_entity(agent)] = agent
        for _ in range(rng.choice([0, 1, 9])):
            edit_zones(grid, rng)
        if frame % 25 == 24:
            data = rng.choice([bytes, durable_only])(crowd.save())
            crowd.uninstall()
            crowd = navdemo.restore(data, grid=grid, entities={entity: entity for entity in agents})
        esper.process(DT)
        covers = {zone: set(zone.cells) for zone in grid.zones if zone.enabled}
        expected = {
            (entity, zone) for entity in agents for zone in covers if agents[entity].cell in covers[zone]
        }
        assert listener.inside == expected
        assert {(entity, zone) for zone in grid.zones for entity in crowd.inside(zone)} == expected
    crowd.uninstall()
    for zone in grid.zones:
        zone.remove()
    assert len(zone_sets_of(grid)) == 0


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_zone_that_physics_passed_is_not_taken_for_one_added_in_mid_frame(is_removed):
    class Meddler(esper.Processor):
        def process(self, dt):
            if is_removed:
                strip.remove()
            strip.enabled = False
            game.grid.add_zone((8, 0))

    game, listener = Game(open_grid(9, 1), move=False, position_component=Body), Listener()
    strip = game.grid.add_zone((2, 0))
    esper.create_entity(body := Body(1.8, 0.5), Agent(speed=4))
    game.step()
    body.x = 3.2
    esper.add_processor(Meddler(), 99)
    game.step()
    assert listener.heard == ([] if is_removed else [("entered", strip), ("left", strip)])


def test_an_aura_that_moves_over_agents_in_every_frame_leaves_nothing_behind():
    game, rng = Game(open_grid(SIDE, SIDE)), random.Random(0)
    for cell in itertools.product(range(0, SIDE, 3), repeat=2):
        game.spawn(cell)
    for _ in range(300):
        aura = game.grid.add_zone(rectangle(rng))
        game.step()
        aura.remove()
        assert len(zone_sets_of(game.grid)) <= 2


def test_a_crowd_lets_go_of_removed_zones_once_they_are_left():
    game = Game(open_grid(3, 1))
    game.spawn((0, 0))
    zones = weakref.WeakSet(game.grid.add_zone((0, 0)) for _ in range(100))
    game.step()
    for zone in game.grid.zones:
        zone.remove()
    game.grid.add_zone((2, 0))
    game.step()
    assert set(zones) == {zone}


def test_memory_follows_the_cells_of_the_zones_however_they_overlap_and_switch():
    grid, square, rng = open_grid(60, 60), np.argwhere(np.ones((20, 20))), np.random.default_rng(1)
    tracemalloc.start()
    zones = [grid.add_zone(square + rng.integers(0, 20, 2)) for _ in range(120)]
    for zone in rng.choice(zones, 200):
        zone.enabled = not zone.enabled
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * len(zones) * len(square)
