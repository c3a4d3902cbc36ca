"""Another build reads only the durable part, and plans again."""

import collections
import math
import re
from unittest import mock

import esper
import msgspec
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Profile, Status
from navdemo.saves import container, schema
from tests.game import Game, open_grid
from tests.modes import with_each_mover
from tests.saves.forging import durable_only
from tests.saves.play import EVENTS, Play
from tests.saves.village import ENTITIES, SAMPLES, village
from tests.support import ROOT

TRAITS = (
    "position speed radius box mass team layers avoids acceleration turn_rate profile priority order queued"
)


def heard_in(seconds):
    """Play on, and return the entities of each event."""
    heard = collections.defaultdict(list)
    handlers = [lambda entity, *_, name=name: heard[name].append(entity) for name in EVENTS]
    for name, handler in zip(EVENTS, handlers, strict=True):
        esper.set_handler(name, handler)
    for _ in range(round(seconds * 30)):
        esper.process(1 / 30)
    esper.event_registry.clear()
    return heard


def saved_by_another_build():
    with mock.patch.object(container, "build_digest", return_value="ab" * 32):
        data = village().save()
    esper.switch_world("restored")
    return data


@pytest.mark.parametrize(
    "read",
    [*(each.read_bytes for each in SAMPLES), saved_by_another_build],
    ids=[*(each.stem for each in SAMPLES), "another build"],
)
def test_the_village_opens_whole_and_goes_on(read):
    crowd = navdemo.restore(read())
    grid, at = crowd.navigation.grid, crowd.navigation.grid.center_of
    assert crowd.restored == {entity: entity for entity in ENTITIES.values()}
    agents = {name: esper.component_for_entity(entity, Agent) for name, entity in ENTITIES.items()}

    assert (grid.width, grid.height, at((0, 0)), grid.blocked.sum(), grid.costs.sum()) == (
        24,
        16,
        (105, 5),
        23,
        388,
    )
    assert [(each.cells, each.key, each.enabled) for each in grid.obstacles[:2]] == [
        (((12, 14),), "brass", True),
        (((9, 9), (10, 9)), None, False),
    ]
    if read != SAMPLES[0].read_bytes:
        assert np.allclose(grid.obstacles[2].outline, [(271, 141), (273, 141), (272, 143)])
        assert (grid.obstacles[2].opaque, agents["goat"].box) == (False, (6, 4))
    assert len(grid.obstacles) == (2 if read == SAMPLES[0].read_bytes else 3)
    (ladder,), (zone,) = grid.links, grid.zones
    assert (ladder.from_cell, ladder.to_cell, ladder.duration, ladder.capacity) == ((11, 2), (13, 2), 4, 1)
    assert zone.cells == ((1, 1), (2, 1))

    def cost(*ends, **options):
        return crowd.navigation.find_path(*ends, **options).cost

    assert cost((20, 4), (20, 3)) == 1 < min(cost((20, 3), (20, 4)), cost((21, 1), (20, 1)))
    assert cost((7, 6), (7, 7), profile=Profile(terrain={"marsh": 5})) == 3
    assert esper.get_processor(navdemo.LocateProcessor).priority == 50

    orders = "go_to " * 3 + "patrol go_to go_to_nearest follow flee wander" + " move_group" * 2 + " go_to" * 3
    assert [agent.order for agent in agents.values()] == orders.split()
    assert [agents[name].status for name in ("arrived", "failed")] == [Status.ARRIVED, Status.NO_PATH]
    assert (agents["guard"].team, agents["guard"].mass, agents["guard"].goal) == (2, math.inf, at((22, 6)))
    assert (agents["porter"].profile, agents["porter"].queued) == (
        Profile(keys=["brass"], speeds={"marsh": 0.5}),
        1,
    )
    tank = agents["tank"]
    assert (tank.acceleration, tank.turn_rate, tank.layers, tank.avoids) == (5, 2, 3, 2)
    assert (agents["miner"].priority, agents["dog"].radius, agents["arrived"].facing) == (3, 2, 6)
    assert agents["climber"].link is ladder
    assert agents["climber"].position == pytest.approx((222.5, 25), abs=0.2)

    before, speed = crowd.positions.copy(), math.hypot(*tank.velocity)
    assert heard_in(1 / 30) == {}
    assert np.hypot(*(crowd.positions - before).T).max() <= 20 / 30 + 1e-6
    assert math.hypot(*tank.velocity) == pytest.approx(speed, abs=0.2)
    heard = heard_in(20)
    arrivals = collections.Counter(heard.pop("on_arrived"))
    assert arrivals.pop(ENTITIES["guard"]) > 3
    once = ["climber", "rabbit", "left", "right", "tank", "bird", "newcomer"]
    assert arrivals == {ENTITIES["porter"]: 2, **{ENTITIES[name]: 1 for name in once}}
    assert heard == {"on_link_left": [ENTITIES["climber"]]}
    assert math.dist(agents["dog"].position, agents["guard"].position) < 40
    assert math.dist(agents["goat"].position, at((3, 6))) < 25

    agents["rabbit"].go_to_nearest([at((5, 9))], claim=True)  # The miner has that still.
    grid.unblock((3, 14))
    heard = heard_in(5)
    assert heard["on_path_failed"] == [ENTITIES["rabbit"]]
    assert ENTITIES["failed"] in heard["on_arrived"]


@pytest.mark.slow(cases=1)
@with_each_mover
@pytest.mark.parametrize("seed", range(4))
def test_everyone_is_where_they_were_with_their_orders(mode, seed):
    (play := Play(mode, seed)).run(90)
    play.step()
    expected = {name: [getattr(play.agent(name), each) for each in TRAITS.split()] for name in play.names}
    data, own = play.save()
    restored = Play(mode, seed, (durable_only(data), own))
    for name, values in expected.items():
        assert (
            [getattr(restored.agent(name), each) for each in TRAITS.split()] == values
            or (
                not play.setting.move  # Its physics has moved it since the frame.
                and [getattr(restored.agent(name), each) for each in TRAITS.split()[1:]] == values[1:]
            )
        )
    restored.run(90)
    assert np.isfinite(restored.crowd.positions).all()


@pytest.mark.parametrize("avoidance", [True, False, "tiles"])
@pytest.mark.parametrize("is_removed", [False, True])
def test_one_on_a_ladder_finishes_its_climb_on_time(avoidance, is_removed):
    grid = navdemo.Grid([[0, 0, 1, 0, 0]])
    ladder = grid.add_link((1, 0), (3, 0), cost=1, duration=2)
    crowd = navdemo.install(navdemo.NavigationSystem(grid), avoidance=avoidance)
    entity = esper.create_entity(agent := Agent((0.5, 0.5), speed=2, goal=(4.5, 0.5)))
    heard_in(1.5)
    if is_removed:
        ladder.remove()
    data, position = durable_only(crowd.save()), agent.position
    esper.switch_world("restored")
    agent = esper.component_for_entity(navdemo.restore(data).restored[entity], Agent)
    assert agent.position == position == pytest.approx((2.5, 0.5), abs=0.1)
    assert heard_in(0.9) == {}
    assert agent.position == pytest.approx((3.4, 0.5), abs=0.1)
    assert heard_in(1) == {"on_link_left": [entity], "on_arrived": [entity]}


def test_no_failure_is_reported_twice_but_a_new_order_reports_its_own():
    (grid := open_grid(9, 3)).block([(4, 0), (4, 1), (4, 2)])
    crowd, far = navdemo.install(navdemo.NavigationSystem(grid)), (8.5, 1.5)
    agents = [Agent((0.5 + i % 3, 0.5 + i // 3), speed=4) for i in range(5)]
    entities = [esper.create_entity(agent) for agent in agents]
    agents[0].go_to(far), agents[1].go_to(far, closest=True), agents[2].patrol([far, (7.5, 0.5)])
    agents[3].follow(99, distance=1), agents[4].go_to(far)
    assert set(heard_in(3)["on_path_failed"]) == set(entities)
    data = durable_only(crowd.save())
    for _ in range(2):  # Also if it is saved again before its first frame.
        esper.switch_world(esper.current_world + " again")
        data = durable_only(navdemo.restore(data).save())
    esper.component_for_entity(entities[4], Agent).go_to((7.5, 2.5))
    assert heard_in(3) == {"on_path_failed": [entities[4]]}


def test_the_manual_names_all_that_the_format_holds():
    page = (ROOT / "docs" / "saves.md").read_text(encoding="utf-8")
    structs = [
        each for each in vars(schema).values() if isinstance(each, type) and issubclass(each, msgspec.Struct)
    ]
    names = {
        *schema.AGENTS,
        *schema.ORDERS,
        *(kind.__name__.rpartition(".")[2] for kind in schema.KINDS),
        *(name for each in structs for name in each.__struct_fields__),
    }
    assert names - set(re.findall(r"`(\w+)`", page)) == set()


def test_a_claim_that_is_not_yet_reached_is_kept_from_one_who_is_nearer():
    game = Game(open_grid(40, 9))
    for x in 2, 27:
        game.spawn((x, 4), speed=2).go_to_nearest([(30, 4)], claim=True)
        game.run(0.1)
    data = durable_only(game.crowd.save())
    esper.switch_world("restored")
    holder, rival = (esper.component_for_entity(each, Agent) for each in navdemo.restore(data).entities)
    assert heard_in(1) == {}
    assert (holder.status, holder.goal, rival.status) == (Status.MOVING, (30, 4), Status.NO_PATH)


@pytest.mark.parametrize("avoidance", [False, True])
def test_a_links_queue_keeps_its_order(avoidance):
    """The oldest agent comes last, so an order that was lost would put it first."""

    def order_of_crossing(is_restored):
        esper.switch_world(f"{is_restored}")
        grid = open_grid(21, 3)
        grid.block([(10, y) for y in range(3)])
        grid.add_link((9, 1), (11, 1), cost=2, duration=2, capacity=1)
        game = Game(grid, avoidance=avoidance)
        trips = [(17.5, 2.5), (5.5, 18.5), (12.5, 1.5)] + [(7.5, 19.5)] * (not avoidance)
        agents = [game.spawn((x, 1.5), speed=4, goal=(to, 0.5)) for x, to in trips]
        game.run(1.9)
        if is_restored:
            data = durable_only(game.crowd.save())
            game.crowd.uninstall(), esper.clear_database()
            agents = [esper.component_for_entity(each, Agent) for each in navdemo.restore(data).entities]
        order = []
        for _ in range(600):
            esper.process(1 / 60)
            order += [index for index, agent in enumerate(agents) if agent.link and index not in order]
        return order

    assert order_of_crossing(True) == order_of_crossing(False) == ([2, 1, 0] if avoidance else [2, 3, 1, 0])
