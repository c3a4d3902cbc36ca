"""Maps, costs and agents at the ends of what is allowed."""

import itertools

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Grid, NavigationSystem, Outcome
from tests.arguments.scene import A, Scene, assert_sound
from tests.arguments.values import INF, JUNK, NAN, frozen, naming

pytestmark = [pytest.mark.usefixtures("fresh_world"), pytest.mark.filterwarnings("error")]

WALLS = np.array([[0, 1, 0], [0, 0, 0]])
LAYOUTS = {
    **{kind: lambda array, kind=kind: array.astype(kind) for kind in ("i1", "u8", ">i4", "f2", ">f8", "g")},
    "columns first": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "read-only": lambda array: frozen(array.copy()),
    "masked": np.ma.masked_array,
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_grid_takes_any_layout_and_dtype(layout):
    grid = Grid(layout(WALLS), costs=layout(np.array([[1, 1, 1], [1, 5, 1]])))
    navigation = NavigationSystem(grid)
    assert navigation.find_path((0, 0), (2, 0)).cost == 8
    grid.unblock((1, 0))
    grid.set_cost((1, 0), 3)
    assert navigation.find_path((0, 0), (2, 0)).cost == 4


@pytest.mark.parametrize(
    "value",
    [
        *JUNK[1:],
        *(0, [0, 0], np.zeros((0, 3)), WALLS * NAN, WALLS * 1j, WALLS.astype(object)),
        np.broadcast_to(0, (2**20, 2**20)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_grid_refuses_what_is_no_map(value):
    with pytest.raises((ValueError, TypeError), match="blocked"):
        Grid(value)
    with pytest.raises((ValueError, TypeError), match="costs"):
        Grid(WALLS, costs=value)


@pytest.mark.parametrize("cost", [NAN, INF, -INF, 0, -1, 5e-324, 1e308])
def test_a_grid_refuses_one_bad_cost(cost):
    with pytest.raises(ValueError, match="costs"):
        Grid(WALLS, costs=[[1, 1, 1], [1, cost, 1]])


@pytest.mark.parametrize(("cheap", "dear"), [(1e-15, 1e-15), (1e-15, 1e15), (1e15, 1e15)])
def test_the_most_extreme_costs_give_the_right_sum(cheap, dear):
    navigation = NavigationSystem(Grid(WALLS, costs=[[cheap] * 3, [cheap, dear, cheap]]))
    navigation.prepare()
    expected = pytest.approx(3 * cheap + dear, rel=1e-9, abs=0)
    assert navigation.find_path((0, 0), (2, 0)).cost == expected
    assert navigation.distance_map((0, 0))[0, 2] == expected


def every_order(place, leader):
    return [
        lambda agent: agent.go_to(place),
        lambda agent: agent.go_to(place, closest=True),
        lambda agent: agent.go_to_nearest([place, (0.5, 0.5)]),
        lambda agent: agent.patrol([place, (0.5, 0.5)]),
        lambda agent: agent.flee(place, distance=1e15),
        lambda agent: agent.follow(leader, distance=0),
        lambda agent: agent.wander(distance=1e15),
        lambda agent: agent.push(place),
    ]


@pytest.mark.parametrize("blocked", [False, True], ids=["free", "blocked"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (5, 5)], ids=str)
def test_a_degenerate_grid_serves_every_query_and_order(shape, blocked):
    grid, last = Grid(np.full(shape, blocked)), (shape[1] - 1, shape[0] - 1)
    navigation = NavigationSystem(grid)
    crowd = navdemo.install(navigation)
    leader = esper.create_entity(Agent((0.5, 0.5), speed=1))
    for radius, order in itertools.product((0, 0.3, 3), every_order(grid.center_of(last), leader)):
        order(agent := Agent((0.5, 0.5), speed=5, radius=radius))
        esper.create_entity(agent)
    for _ in range(5):
        esper.process(0.1)
    navigation.prepare()
    assert_sound(crowd)
    path = navigation.find_path((0, 0), last, closest=True)
    assert path.outcome == (Outcome.START_BLOCKED if blocked else Outcome.FOUND)
    assert (
        navigation.reachable((0, 0), last) == navigation.would_disconnect(last, (0, 0), last) == (not blocked)
    )
    assert np.isinf(navigation.distance_map(last)).all() == blocked
    grid.unblock(np.argwhere(np.ones(shape))[:, ::-1])
    esper.process(0.1)
    assert len(navigation.find_path((0, 0), last).cells) == max(shape)


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("options", [{}, {"avoidance": False}, {"move": False}], ids=str)
@pytest.mark.parametrize("tile_size", [1e-12, 1, 1e12, (1, 100)], ids=str)
def test_extremes_together_leave_the_crowd_sound(tile_size, options):
    scene = Scene(grid={"tile_size": tile_size}, install=options)
    places = [scene.grid.center_of(A), scene.grid.center_of((2, 1)), (1e15, -1e15)]
    for start, place, speed, radius in itertools.product(places, places, (0, 1e-300, 1e15), (0, None)):
        for order in every_order(place, scene.entity):
            order(agent := Agent(start, speed=speed, radius=radius))
            scene.spawn(agent)
    for dt in 0, 5e-324, 1e-15, 1 / 60, 1e15, 1 / 60:
        with naming(dt):
            esper.process(dt)
            assert_sound(scene.crowd)
    assert scene.navigation.find_path(scene.marks["S"], scene.marks["G"]).cost == 8


@pytest.mark.parametrize("name", ["hexagonal", "isometric"])
def test_far_places_are_off_the_map_on_slanted_lattices(name):
    grid = navdemo.load_level(name).grid
    navigation = NavigationSystem(grid)
    start, goal = np.argwhere(~grid.blocked)[:, ::-1][[400, 420]]
    cost, home = navigation.find_path(start, goal).cost, grid.center_of(start)
    crowd = navdemo.install(navigation)
    leader = esper.create_entity(Agent(home, speed=1e15, goal=grid.center_of(goal)))
    for far in itertools.product((-(10**15), -(2**32), 2**31), repeat=2):
        assert navigation.find_path(start, far).outcome == Outcome.OFF_MAP
        assert navigation.find_path(start, grid.cell_at(far), closest=True).outcome == Outcome.PARTIAL
        assert not grid.line_of_sight(home, far)
        for place, order in itertools.product((home, far), every_order(far, leader)):
            order(agent := Agent(place, speed=60))
            esper.create_entity(agent)
    for dt in 1 / 60, 1, 1e15:
        esper.process(dt)
        assert_sound(crowd)
    assert navigation.find_path(start, goal).cost == cost < INF
