"""Links that take time, zones, their events, and terrain that changes speed."""

import dataclasses
import math

import esper
import numpy as np
import pytest

from navdemo import Grid, Profile, Status
from tests.game import DT, Game, open_grid
from tests.support import draw

EVENTS = "on_link_entered", "on_link_left", "on_zone_entered", "on_zone_left", "on_arrived"


@pytest.fixture(params=[True, False, "tiles"], ids=["avoidance", "no avoidance", "tiles"])
def avoidance(request):
    return request.param


@pytest.fixture
def heard():
    """Each event as its short name, its entity and any link or zone."""
    events = []
    handlers = {name: lambda *arguments, name=name: events.append((name[3:], *arguments)) for name in EVENTS}
    for name, handler in handlers.items():
        esper.set_handler(name, handler)
    yield events
    esper.event_registry.clear()


def cliff(avoidance, **link):
    game = Game(draw(".......###....... " * 7)[0], avoidance=avoidance)
    return game, game.grid.add_link((6, 3), (10, 3), cost=1, **link)


def test_an_agent_glides_along_a_link_for_its_duration(avoidance, heard):
    game, ladder = cliff(avoidance, duration=2)
    agent = game.spawn((2, 3), goal=(14, 3))
    on_it = np.array([agent.position for _ in game.frames(5) if agent.link is ladder])
    assert len(on_it) == pytest.approx(120, abs=1)
    assert on_it == pytest.approx(np.linspace((6.5, 3.5), (10.5, 3.5), len(on_it)), abs=0.04)
    assert heard == [("link_entered", 1, ladder), ("link_left", 1, ladder), ("arrived", 1)]
    assert (agent.link, agent.position) == (None, agent.goal)


@pytest.mark.parametrize("dt", [DT, 0.3, 1.7])
def test_without_avoidance_a_link_takes_the_same_time_at_any_frame_rate(dt):
    game, _ = cliff(False, duration=1.5)
    agent = game.spawn((2, 3), goal=(16, 3), speed=2)
    game.step(0)
    game.run(5.1, dt)
    assert agent.position == pytest.approx((10.5 + (5.1 - 2 - 1.5) * 2, 3.5))


def test_each_instant_link_of_a_long_frame_is_reported(heard):
    game = Game(draw("..#..#..#..")[0], avoidance=False)
    links = [game.grid.add_link((x, 0), (x + 2, 0), cost=1) for x in (1, 4, 7)]
    game.spawn((0, 0), goal=(10, 0))
    game.step(9)
    assert heard[:-1] == [(name, 1, link) for link in links for name in ("link_entered", "link_left")]


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("capacity", [1, 3])
def test_no_more_than_its_capacity_cross_at_once_and_all_get_over(avoidance, capacity):
    game, ladder = cliff(avoidance, duration=1.5, capacity=capacity)
    cells = [(x, y) for x in (1, 2, 14, 15) for y in (1, 3, 5)]
    agents = [game.spawn((x, y), goal=(16 - x, y)) for x, y in cells]
    most = max(sum(agent.link is ladder for agent in agents) for _ in game.frames(12 * 1.5 + 14))
    assert most == (1 if avoidance == "tiles" else capacity)
    assert len(game.arrived) == 12


def test_those_who_wait_for_a_link_go_in_the_order_that_they_came(heard):
    game, _ = cliff(False, duration=1, capacity=1)
    for x in 0, 5, 14, 3:
        game.spawn((x, 3), goal=(16 if x < 8 else 0, 3))
    game.run(7)
    assert [event[1] for event in heard if event[0] == "link_entered"] == [2, 4, 3, 1]


def test_one_on_a_link_meets_nobody_and_comes_out_clear():
    game = Game(draw("...#...#... " * 7)[0])
    game.grid.add_link((2, 3), (8, 3), cost=1, duration=2)
    below, at_exit, agent = game.spawn((5, 3)), game.spawn((8, 3), speed=0), game.spawn((0, 3), goal=(10, 3))
    for _ in game.frames(5):
        assert agent.link or math.dist(agent.position, at_exit.position) > 0.55
    assert (below.position, agent.status) == ((5.5, 3.5), Status.ARRIVED)


@pytest.mark.slow(cases=8)
@pytest.mark.parametrize("upset", ["remove", "disable", "stop", "turn back", "push", "build on the exit"])
def test_one_on_a_link_always_gets_across(avoidance, heard, upset):
    game, ladder = cliff(avoidance, duration=2)
    agent = game.spawn((5, 3), goal=(14, 3))
    game.run(1)
    {
        "remove": ladder.remove,
        "disable": lambda: setattr(ladder, "enabled", False),
        "stop": agent.stop,
        "turn back": lambda: agent.go_to((0.5, 0.5)),
        "push": lambda: agent.push((0, 3)),
        "build on the exit": lambda: game.grid.block((10, 3)),
    }[upset]()
    game.run(1)
    assert agent.link is ladder
    assert 9 < agent.position[0] < 10.5
    game.run(6)
    assert heard[:2] == [("link_entered", 1, ladder), ("link_left", 1, ladder)]
    assert agent.position == (agent.goal or (10.5, 3.5))


def test_a_teleport_or_a_deletion_frees_a_place_on_a_link(avoidance, heard):
    game, ladder = cliff(avoidance, duration=50, capacity=1)
    first, second, third = (game.spawn((x, 3), goal=(14, 3)) for x in (5, 3, 1))
    game.run(2)
    first.position = 15.5, 0.5
    game.run(1)
    second, third = (second, third) if second.link else (third, second)
    assert (first.link, second.link, heard[1]) == (None, ladder, ("link_left", 1, ladder))
    esper.delete_entity(game.entity[second])
    game.run(1)
    assert third.link is ladder


def test_under_the_games_physics_links_glide_and_zones_are_not_missed(heard):
    body = dataclasses.make_dataclass("Body", ["x", "y"])(0.5, 3.5)
    game = Game(draw(".......###....... " * 7)[0], move=False, position_component=type(body))
    ladder, zone = game.grid.add_link((6, 3), (10, 3), cost=1, duration=1), game.grid.add_zone((2, 3))
    agent = game.spawn((0, 3), body, goal=(14, 3), speed=15)
    for _ in game.frames(3, 0.1):
        body.x, body.y = body.x + agent.velocity[0] * 0.1, body.y + agent.velocity[1] * 0.1 + 1e-4
    assert [event[0::2] for event in heard] == [
        *(
            ("zone_entered", zone),
            ("zone_left", zone),
            ("link_entered", ladder),
            ("link_left", ladder),
            ("arrived",),
        )
    ]


@pytest.mark.parametrize(("speed", "dt"), [(4, DT), (500, DT), (4, 10)])
def test_no_zone_is_missed_and_each_is_reported_in_order(avoidance, heard, speed, dt):
    game = Game(open_grid(20, 1), avoidance=avoidance)
    hall = game.grid.add_zone([(x, 0) for x in range(5, 12)])
    trap, door = game.grid.add_zone((8, 0)), game.grid.add_zone((12, 0))
    game.spawn((0, 0), goal=(19, 0), speed=speed)
    game.run(300 * dt, dt)
    assert [event[0::2] for event in heard] == [
        *(("zone_entered", hall), ("zone_entered", trap), ("zone_left", trap), ("zone_left", hall)),
        *(("zone_entered", door), ("zone_left", door), ("arrived",)),
    ]


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize("rule", ["never", "both_free"])
@pytest.mark.parametrize("speed", [1, 40, 3000])
def test_a_handler_that_stops_an_agent_leaves_it_in_the_trap(avoidance, rule, speed):
    game = Game(open_grid(20, 9, diagonals=rule), avoidance=avoidance)
    trap = game.grid.add_zone([(7, y) for y in range(9)])
    agents = [game.spawn((0, y), goal=(19, y + 2), speed=speed) for y in (0, 3, 6)]

    def snare(entity, zone):
        agents[entity - 1].stop()

    esper.set_handler("on_zone_entered", snare)
    game.run(14)
    esper.remove_handler("on_zone_entered", snare)
    assert game.crowd.inside(trap) == [1, 2, 3]


def test_zones_do_not_slow_a_walker(avoidance):
    game = Game(open_grid(22, 1), avoidance=avoidance)
    for x in range(1, 20, 2):
        game.grid.add_zone((x, 0))
    agent = game.spawn((0, 0), goal=(21, 0), speed=3.7)
    game.step(0)
    game.run(5)
    assert agent.position[0] == pytest.approx(0.5 + 5 * 3.7)


def test_a_zone_reports_those_at_rest_when_it_is_added_switched_or_removed(avoidance, heard):
    game = Game(open_grid(5, 5), avoidance=avoidance)
    agent = game.spawn((2, 2))
    game.run(2)
    zone = game.grid.add_zone((2, 2))
    changes = [
        *(lambda enabled=enabled: setattr(zone, "enabled", enabled) for enabled in (True, False, True)),
        *(lambda place=place: setattr(agent, "position", place) for place in ((0.5, 0.5), (2.5, 2.5))),
        zone.remove,
    ]
    for change, is_inside in zip(changes, [True, False] * 3, strict=True):
        change()
        assert game.crowd.inside(zone) == [1] * is_inside
        game.step(0)
        assert heard.pop() == ("zone_entered" if is_inside else "zone_left", 1, zone)
    assert heard == []


def test_inside_refuses_what_is_no_zone_of_this_grid():
    game, other = Game(open_grid(2, 2)), open_grid(2, 2).add_zone((0, 0))
    with pytest.raises(ValueError, match="another grid"):
        game.crowd.inside(other)
    with pytest.raises(TypeError, match="Zone"):
        game.crowd.inside("trap")


@pytest.mark.parametrize("dt", [DT, 0.1])
def test_terrain_changes_the_speed_of_those_whose_profile_names_it(avoidance, dt):
    game = Game(open_grid(21, 5), avoidance=avoidance)
    profiles = None, Profile(speeds={"mud": 0.25, "road": 2})
    for row, profile in zip((0, 4), profiles, strict=True):
        game.spawn((0, row), goal=(20, row), profile=profile)
    game.step(0)
    for name, columns in ("mud", range(4, 8)), ("road", range(10, 18)):
        game.grid.set_terrain([(x, y) for x in columns for y in range(5)], name)
    times = [(frame + 1) * dt for frame in game.frames(9, dt) for _ in game.crowd.arrived]
    assert times == pytest.approx([5, 8 / 4 + 4 / 1 + 8 / 8], abs=0.3)


def test_one_whose_link_goes_after_the_frames_planning_walks_if_it_can_and_takes_no_other(avoidance, heard):
    game = Game(Grid([[0] * 8], costs=[[1, 1, 9, 9, 1, 1, 1, 1]]), avoidance=avoidance)
    bridge, _ = (game.grid.add_link((x, 0), (x + 1, 0), cost=1, duration=1) for x in (2, 6))
    agent = game.spawn((0, 0), goal=(5, 0))

    class Saboteur(esper.Processor):
        def process(self, dt):
            bridge.enabled &= agent.position[0] + agent.speed * dt < 2.5

    esper.add_processor(Saboteur(), 97.5)  # Just before the movement.
    game.run(4)
    assert (bridge.enabled, heard) == (False, [("arrived", 1)])


@pytest.mark.parametrize("avoidance", [True, "tiles"])
@pytest.mark.parametrize("traits", [{"mass": math.inf}, {"speed": 0}], ids=str)
def test_a_friend_who_will_not_leave_an_exit_does_not_shut_it(avoidance, traits):
    grid, at = draw("...#..... ..a#..b.. ...#....c")
    grid.add_link(at["a"], at["b"], cost=1)
    game = Game(grid, avoidance=avoidance)
    game.spawn(at["b"], **traits)
    villager = game.spawn((0, 1), goal=at["c"])
    game.run(4)
    assert (villager.status, villager.cell) == (Status.ARRIVED, at["c"])


@pytest.mark.parametrize("seed", range(6))
def test_one_that_is_pressed_into_a_corner_by_a_link_does_not_keep_the_turn(seed):
    rng = np.random.default_rng(seed)
    grid, at = draw("...#... ...#.b. ..a#...")
    grid.add_link(at["a"], at["b"], cost=1, both_ways=False)
    game = Game(grid)
    for _ in range(20):
        for i, start in enumerate(rng.choice(9, 4, replace=False).tolist()):
            game.spawn(
                divmod(start, 3), goal=(6, i % 3), speed=rng.integers(3, 6), mass=None if i else math.inf
            )
        game.run(8, 1 / 30)
        assert game.crowd.cells[:, 0].min() > 3
        esper.clear_database()


def test_one_that_makes_way_for_a_cart_by_a_link_does_not_keep_the_turn():
    grid, at = draw("...#... ...#.b. ..a#...")
    grid.add_link(at["a"], at["b"], cost=1, both_ways=False)
    game = Game(grid)
    game.spawn((0, 0), goal=(6, 0), speed=3, mass=math.inf)
    for start, speed, row in ((2, 0), 3, 1), ((1, 0), 4, 2), ((1, 1), 4, 0):
        game.spawn(start, goal=(6, row), speed=speed)
    game.run(8, 1 / 30)
    assert game.crowd.cells[:, 0].min() > 3
