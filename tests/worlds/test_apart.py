"""Nothing but a link passes between maps that lie apart, however near they are in the grid."""

import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import NavigationSystem, Outcome, Profile, Status
from tests.modes import with_each_mover
from tests.worlds.building import TILE, cell_in, door, play, room, spawn, world_of

pytestmark = pytest.mark.usefixtures("fresh_world")
FAR = 100 * TILE


def side_by_side(folder, upper=(), lower=(), lower_rows=None):
    """Row 3 of the upper map is three cells from row 0 of the lower."""
    level = world_of(folder, upper=[room(20, 4), *upper], lower=[lower_rows or room(20, 4), *lower])
    assert cell_in(level, "lower", (0, 0)) == (0, 6)
    return level, level.maps["upper"], level.maps["lower"]


def install(level, **options):
    return navdemo.install(NavigationSystem(level.grid), **options)


def test_nobody_is_near_or_in_sight_across(tmp_path):
    level, upper, lower = side_by_side(tmp_path)
    crowd, here, there = install(level), upper.center_of((5, 3)), lower.center_of((5, 0))
    (own, agent), (other, _) = spawn(here), spawn(there, radius=TILE * 0.4)
    play(0.1)
    assert crowd.near(here, FAR) == crowd.near(here, FAR, touching=True) == crowd.seeing(here) == [own]
    assert crowd.near(there, FAR) == [other]
    assert [crowd.near(upper.center_of((5, y)), FAR) for y in (-9, 4, 5)] == [[own], [own], [other]]
    assert not agent.sees(other)
    assert not level.grid.line_of_sight(here, there)
    assert crowd.raycast(here, there, ignore=[own]).entity is None
    assert level.grid.raycast(here, there, profile=Profile(flies=True)).distance == TILE / 2
    assert not level.grid.field_of_view(here, FAR)[6:].any()
    assert (crowd.inside(upper.zone), crowd.inside(lower.zone)) == ([own], [other])


@with_each_mover
@pytest.mark.parametrize("order", ["within", "in_sight", "nearest", "follow", "surround"])
def test_a_range_is_met_only_on_its_own_map(tmp_path, mode, order):
    level, upper, lower = side_by_side(
        tmp_path, [door(19, 0, "lower", 19, 3)], lower_rows="#" * 9 + room(20, 4)[9:]
    )
    install(level, avoidance=mode.avoidance)
    point = lower.center_of((5, 0 if order == "in_sight" else 1))
    (_, agent), (leader, _) = spawn(upper.center_of((5, 3)), 12 * TILE), spawn(lower.center_of((5, 1)), 0)
    if order == "nearest":
        agent.go_to_nearest([point], within=6 * TILE)
    elif order in ("follow", "surround"):
        agent.follow(leader, distance=6 * TILE, min_distance=4.5 * TILE, surround=order == "surround")
    else:
        agent.go_to(point, within=6 * TILE, in_sight=order == "in_sight")
    play(10, until=lambda: agent.status == Status.ARRIVED)
    assert agent.status == Status.ARRIVED
    assert level.map_at(agent.position) is lower
    assert math.dist(agent.position, point) <= 6 * TILE + 1e-6


def test_the_closest_place_is_on_the_goals_own_map(tmp_path):
    walled = "|".join(["#" * 15 + "." * 5] * 4)
    level, _, _ = side_by_side(tmp_path, [door(19, 0, "lower", 19, 3, "way")], lower_rows=walled)
    navigation, start, goal = NavigationSystem(level.grid), (2, 3), cell_in(level, "lower", (2, 0))
    path = navigation.find_path(start, goal, closest=True)
    assert (path.outcome, tuple(path.cells[-1])) == (Outcome.PARTIAL, cell_in(level, "lower", (15, 0)))
    assert tuple(navigation.find_path(start, (9, 4), closest=True).cells[-1]) == (9, 3)
    level.links["way"].enabled = False
    assert navigation.find_path(start, goal, closest=True).outcome == Outcome.UNREACHABLE


@with_each_mover
def test_the_way_out_of_a_wall_is_on_the_same_map(tmp_path, mode):
    level, _, lower = side_by_side(tmp_path, lower_rows="|".join(["#" * 15 + "." * 5] * 4))
    buried = lower.center_of((7, 0))
    for profile in None, Profile(terrain={"mud": 2}):
        assert level.map_at(level.grid.nearest_free(buried, radius=4, profile=profile)) is lower
    install(level, avoidance=mode.avoidance)
    _, agent = spawn(buried)
    play(5)
    assert level.grid.is_free(agent.position)
    assert level.map_at(agent.position) is lower


def test_a_threat_on_another_map_is_none_and_one_in_a_wall_stays_on_its_own(tmp_path):
    level, upper, lower = side_by_side(tmp_path, lower_rows="|".join(["#" * 9 + "." * 11] * 4))
    install(level)
    starts = upper.center_of((10, 3)), lower.center_of((9, 0))
    (_, calm), (_, scared) = map(spawn, starts)
    calm.flee(lower.center_of((10, 0)), distance=8 * TILE)
    scared.flee(lower.center_of((4, 0)), distance=8 * TILE)
    play(4)
    assert (calm.status, calm.position) == (Status.ARRIVED, starts[0])
    assert math.dist(scared.position, starts[1]) > 5 * TILE


@with_each_mover
@pytest.mark.parametrize("profile", [None, Profile(flies=True)], ids=["walker", "flyer"])
def test_strolls_stay_on_their_map_and_lead_back_to_it(tmp_path, mode, profile):
    ways = [door(5, 3, "lower", 5, 0, width=9)], [door(5, 0, "upper", 5, 3, width=9)]
    level, upper, lower = side_by_side(tmp_path, *ways)
    install(level, avoidance=mode.avoidance)
    _, agent = spawn(upper.center_of((8, 3)), profile=profile)
    agent.wander(distance=9 * TILE, pause=0)
    cells = set()
    play(20, until=lambda: cells.add(agent.cell))
    assert len(cells) > 20
    assert max(y for _, y in cells) < 4
    agent.position = lower.center_of((8, 2))
    play(3)
    assert level.map_at(agent.position) is upper


@pytest.mark.parametrize(("hz", "speed"), [(60, 4), (10, 14)])
def test_a_crowd_moves_as_if_the_next_map_were_empty(tmp_path, hz, speed):
    level, upper, lower = side_by_side(tmp_path)

    def trails(others):
        crowd = navdemo.install(NavigationSystem(level.grid, budget_ms=None))
        trips = [(upper, x, 3, 19 - x) for x in range(3)] + [(upper, 19 - x, 3, x) for x in range(3)]
        trips += [(lower, 19 - x, 0, x) for x in range(others)]
        agents = [
            spawn(on.center_of((x, y)), speed * TILE, goal=on.center_of((to, y)))[1] for on, x, y, to in trips
        ]
        frames = []
        play(4, hz, lambda: frames.append([agent.position for agent in agents[:6]]))
        crowd.uninstall(), esper.clear_database()
        return frames

    assert trails(0) == trails(8)


def test_one_on_a_slow_link_between_maps_is_shown_at_one_end_or_the_other(tmp_path):
    level, upper, lower = side_by_side(tmp_path)
    level.grid.add_link((1, 1), cell_in(level, "lower", (18, 2)), cost=1, duration=1)
    install(level)
    _, agent = spawn(upper.center_of((0, 1)), goal=lower.center_of((19, 2)))
    shown = []
    play(3, until=lambda: agent.link and shown.append(agent.position))
    assert np.allclose(shown[:12], upper.center_of((1, 1)))
    assert np.allclose(shown[-12:], lower.center_of((18, 2)))
