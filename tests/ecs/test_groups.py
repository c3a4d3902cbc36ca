"""`Crowd.move_group`: the places, and the march to them."""

import itertools
import math

import esper
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

import navdemo
from navdemo import Profile, Status
from tests.game import DT, Game, open_grid, wall_depth
from tests.support import draw


class Squad:
    def __init__(self, game, cell, count=48, speeds=(3, 4, 6), **options):
        self.game, side, speeds = game, math.isqrt(count) + 1, itertools.cycle(speeds)
        cells = [(cell[0] + i % side - side // 2, cell[1] + i // side - side // 2) for i in range(count)]
        self.agents = [game.spawn(cell, speed=next(speeds), **options) for cell in cells]

    @property
    def entities(self):
        return [self.game.entity[agent] for agent in self.agents]

    def move(self, point, **options):
        self.game.crowd.move_group(self.entities, point, **options)

    def read(self, name):
        return np.array([getattr(agent, name) for agent in self.agents])

    def disorder(self):
        """How far the worst member is from its place in the shape."""
        offsets = self.read("position") - self.read("goal")
        return np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1).max()

    def is_home(self, within=0.16):
        distances = np.linalg.norm(self.read("position") - self.read("goal"), axis=1)
        return (self.read("status") == Status.ARRIVED).all() and distances.max() <= within

    def seconds_until_home(self, most, within=0.16):
        frames = (frame for frame in self.game.frames(most) if frame % 10 == 0)
        return next((frame * DT for frame in frames if self.is_home(within)), math.inf)


def walled(gap, thickness=2):
    grid = open_grid(90, 30)
    grid.block([(40 + x, y) for x in range(thickness) for y in range(30) if y not in gap])
    return grid


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("options", [{}, {"acceleration": 8, "turn_rate": 3}], ids=["on foot", "vehicles"])
@pytest.mark.parametrize("gap", [range(13, 17), range(5, 9)], ids=["ahead", "to one side"])
def test_a_box_holds_its_shape_pours_through_a_gap_and_forms_again_by_one_route(gap, options):
    game = Game(walled(gap))
    squad = Squad(game, (6, 15), **options)
    squad.move((82, 15), formation="box", facing=(1, 0))
    goals, disorder = squad.read("goal"), {}
    assert [len(set(axis)) for axis in goals.T.round(6)] == [6, 8]
    for frame in game.frames(40):
        if frame % 10 == 0:
            disorder[int(squad.read("position")[:, 0].mean())] = squad.disorder()
    assert max(disorder[x] for x in [*range(22, 28), *range(70, 80)]) < 0.5 < disorder[41]
    assert squad.is_home()
    assert np.array_equal(squad.read("goal"), goals)
    assert squad.read("heading") == pytest.approx(np.tile((1, 0), (48, 1)))
    assert (sorted(game.arrived), game.navigation.stats.searches) == (squad.entities, 1)


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("dt", [DT, 0.25])
@pytest.mark.parametrize("together", [True, False])
def test_together_they_go_at_the_slowest_ones_speed(avoidance, together, dt):
    game = Game(open_grid(70, 20), avoidance=avoidance)
    squad = Squad(game, (5, 10), 8, speeds=(2, 6))
    squad.move((65, 10), together=together)
    times = [(frame + 1) * dt for frame in game.frames(34, dt) for _ in game.crowd.arrived]
    assert times == pytest.approx([30] * 8 if together else [10] * 4 + [30] * 4, abs=1.6)
    assert game.navigation.stats.searches == 1


def test_two_groups_march_through_each_other():
    game = Game(open_grid(60, 30))
    east, west = Squad(game, (6, 15)), Squad(game, (53, 15))
    east.move((53, 15), formation="box")
    west.move((6, 15), formation="wedge")
    game.run(28)
    assert (east.is_home(), west.is_home(), len(game.arrived)) == (True, True, 96)


def test_members_may_die_stop_dead_or_be_ordered_away_and_the_rest_go_faster():
    game = Game(open_grid(90, 20))
    squad = Squad(game, (6, 10), 15, speeds=[1] * 3 + [6] * 12)
    squad.move((80, 10), formation="box")
    game.run(4)
    (dead, lame, deserter), squad.agents = squad.agents[:3], squad.agents[3:]
    esper.delete_entity(game.entity[dead])
    lame.speed = 0
    deserter.go_to((1, 1))
    assert squad.seconds_until_home(20) < 15
    assert (deserter.order, deserter.position, squad.agents[0].order) == ("go_to", (1, 1), "move_group")


def test_a_closed_gap_makes_the_group_plan_once_more():
    game = Game(walled([*range(13, 17), *range(25, 29)]))
    squad = Squad(game, (6, 15), 24)
    squad.move((70, 15), formation="box")
    game.run(4)
    game.grid.block([(40, y) for y in range(13, 17)])
    assert squad.seconds_until_home(40) < 32
    assert game.navigation.stats.searches <= 4


def test_with_no_way_each_fails_once_and_goes_when_one_opens():
    game = Game(walled([]))
    squad = Squad(game, (30, 15), 8)
    squad.move((50, 15))
    game.run(2)
    assert (sorted(game.failed), set(squad.read("status"))) == (squad.entities, {Status.NO_PATH})
    game.grid.add_link((35, 15), (45, 15), cost=1)
    assert squad.seconds_until_home(15) < math.inf
    assert len(game.failed) == 8


def test_a_group_forms_again_beyond_a_link():
    game = Game(walled([]))
    game.grid.add_link((35, 10), (46, 20), cost=1)
    squad = Squad(game, (20, 15), 15)
    squad.move((85, 15), formation="box")
    game.run(22)
    assert squad.disorder() < 0.5
    assert squad.seconds_until_home(12) < math.inf


@pytest.mark.parametrize("formation", ["keep", "box", "line", "wedge"])
@pytest.mark.parametrize("x", [38.5, 39.9, 40.5, 43.5])
def test_places_are_free_apart_and_on_the_points_side_of_a_wall(formation, x):
    game = Game(walled([0], thickness=1))
    squad = Squad(game, (20, 15))
    squad.move((x, 20), formation=formation, facing=(1, 2))
    goals = squad.read("goal")
    assert wall_depth(game.grid.blocked, goals, 0.3) < 1e-6
    assert pdist(goals).min() > 0.55
    assert ((goals[:, 0] > 41) == (x > 41)).all()


def test_places_keep_out_of_lava():
    game = Game(open_grid(30, 30))
    game.grid.set_cost([(x, y) for x in range(21, 30) for y in range(30)], 100)
    squad = Squad(game, (6, 15))
    squad.move((20, 15), formation="box")
    assert squad.read("goal")[:, 0].max() < 21


def test_more_than_a_room_holds_all_still_report():
    grid, _ = draw("....#.. ....#.. ....#..")
    game = Game(grid)
    squad = Squad(game, (2, 1), 1)
    squad.agents += [game.spawn((0.4 + i % 5 * 0.7, 0.5 + i // 5 * 0.9), radius=0.3) for i in range(15)]
    squad.move((2, 1.5), formation="line")
    game.run(20)
    assert sorted(game.arrived) == squad.entities


@pytest.mark.parametrize("level", [None, "town"], ids=["y down", "y up"])
def test_offsets_have_x_forward_and_y_to_the_left(level):
    game = Game(navdemo.load_level(level).grid if level else open_grid(60, 30, tile_size=16))
    agents = [game.spawn((400.0 + 20 * index, 180.0), speed=60) for index in range(3)]
    offsets = np.array([(30, 0), (0, 20), (0, 0)])
    game.crowd.move_group(map(game.entity.get, agents), (600, 180), formation=offsets, facing=(0, 5))
    assert np.round(sorted(agent.goal for agent in agents), 6).tolist() == [
        [580, 180],
        [600, 180],
        [600, 210],
    ]


def test_keep_holds_an_arrangement_and_closes_up_a_scattered_one():
    game = Game(open_grid(100, 100))
    squad = Squad(game, (10, 50), 30)
    for index, agent in enumerate(squad.agents):
        agent.position = 10 + index % 2, 30 + 1.3 * index
    squad.move((70, 50))
    assert squad.disorder() < 1e-9
    for places in (
        np.random.default_rng(0).uniform(1, 99, (30, 2)),
        np.add(squad.read("position"), [(0, 0), (60, 0)] * 15) * (1, 0.3),
    ):
        for agent, place in zip(squad.agents, places, strict=True):
            agent.position = place
        squad.move((50, 50))
        assert np.linalg.norm(squad.read("goal") - (50, 50), axis=1).max() < 12


@pytest.mark.parametrize("count", [2, 48, 700])
def test_places_are_assigned_nearly_as_well_as_can_be(count):
    game, random = Game(open_grid(100, 100)), np.random.default_rng(count)
    squad = Squad(game, (30, 30), count)
    for agent in squad.agents:
        agent.position = random.normal(40, 1 + count**0.5 / 3, 2)
    squad.move((60, 55), formation="wedge")
    starts, goals = (points - points.mean(axis=0) for points in (squad.read("position"), squad.read("goal")))
    squares = cdist(starts, goals, "sqeuclidean")
    assert squares.trace() <= 1.25 * squares[linear_sum_assignment(squares)].sum()


def test_queued_moves_keep_the_shape_from_one_to_the_next():
    game = Game(open_grid(50, 50))
    squad = Squad(game, (6, 6), 15)
    squad.move((35, 10), formation="line", queue=True)
    line = squad.read("goal")
    squad.move((35, 35), queue=True)
    assert set(squad.read("queued")) == {1}
    assert squad.seconds_until_home(30) < math.inf
    assert squad.read("goal") == pytest.approx(line + np.array([0, 25]))
    assert (len(game.arrived), game.navigation.stats.searches) == (30, 2)


def test_the_route_suits_the_widest_and_flyers_keep_their_places():
    game = Game(walled([15, *range(24, 29)]))
    squad = Squad(game, (10, 15), 8)
    squad.agents += [game.spawn((4, 15), radius=0.8), game.spawn((10, 10), profile=Profile(flies=True))]
    squad.move((70, 15), formation="box")
    trail = game.trail(squad.agents[0], 32)
    assert trail[np.abs(trail[:, 0] - 41).argmin(), 1] > 24
    assert squad.is_home()


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("name", ["isometric", "hexagonal", "dungeon"])
@pytest.mark.parametrize("seed", range(3))
def test_a_group_gets_to_its_places_on_any_level(name, seed):
    game, random = Game(navdemo.load_level(name).grid), np.random.default_rng(seed)
    start = random.permutation(np.argwhere(~game.grid.blocked))[0, ::-1]
    costs = game.navigation.distance_map(start)
    cells = np.argwhere(np.isfinite(costs))[
        np.argsort(costs[np.isfinite(costs)], kind="stable"), ::-1
    ].tolist()
    tile = math.dist(*map(game.grid.center_of, [(0, 0), (1, 0)]))
    squad = Squad(game, (0, 0), 0)
    squad.agents = [game.spawn(cell, speed=tile * random.uniform(3, 6)) for cell in cells[:20]]
    squad.move(game.grid.center_of(cells[len(cells) // 2]), formation=["box", "line", "wedge"][seed])
    assert squad.seconds_until_home(90, within=tile) < math.inf


def test_tile_by_tile_each_gets_a_cell_of_its_own():
    game = Game(open_grid(30, 20, diagonals="never"), avoidance=False)
    squad = Squad(game, (4, 4), 12)
    squad.move((22, 12), formation="wedge")
    assert squad.seconds_until_home(15, within=0) < math.inf
    assert len(set(map(tuple, game.crowd.cells.tolist()))) == 12


@pytest.mark.parametrize(
    ("change", "match"),
    [
        ({"entities": [1, 2, 2]}, "twice"),
        ({"entities": [1, 99]}, "entity 99"),
        ({"entities": [1, 3]}, "entity 3"),
        ({"formation": "ring"}, "ring"),
        ({"formation": [(0, 0)]}, "2 offsets"),
        ({"facing": (0, 0)}, "facing"),
    ],
)
def test_a_bad_call_names_the_cause_and_orders_nobody(change, match):
    game = Game(open_grid(9, 9))
    squad = Squad(game, (4, 4), 2)
    esper.create_entity()
    with pytest.raises(ValueError, match=match):
        game.crowd.move_group(**{"entities": squad.entities, "point": (1, 1)} | change)
    assert set(squad.read("order")) == {None}


def test_a_group_goes_on_in_the_next_crowd_and_leaves_no_request_behind():
    grid = walled([3])
    game = Game(grid)
    squad = Squad(game, (30, 15), 8)
    squad.move((50, 15), formation="box")
    esper.get_processor(navdemo.LocateProcessor).process(0)
    assert game.navigation.stats.pending == 1
    game.crowd.uninstall()
    assert game.navigation.stats.pending == 0
    squad.game = Game(grid)
    assert squad.seconds_until_home(25) < math.inf


@pytest.mark.parametrize(
    "lead", [Profile(keys=["brass"]), Profile(terrain={"water": 1})], ids=["key", "swims"]
)
def test_each_member_of_a_group_gets_a_place_where_it_can_stand(lead):
    game, cells = Game(open_grid(12, 3)), [(x, y) for x in (9, 10, 11) for y in range(3)]
    if lead.keys:
        game.grid.add_obstacle(cells, key="brass")
    else:
        game.grid.block(cells)
        game.grid.set_terrain(cells, "water")
    agents = [game.spawn((1, 1), profile=lead), game.spawn((3, 1), profile=Profile(keys=["iron"]))]
    game.crowd.move_group([game.entity[agent] for agent in agents], (8.5, 1.5))
    game.run(6)
    assert [agent.status for agent in agents] == [Status.ARRIVED] * 2


def in_column(game, goal):
    members = [game.spawn((8.5 - i // 2, 5.0 + i % 2), speed=2.5) for i in range(10)]
    offsets = [(-(i // 2), i % 2 - 0.5) for i in range(10)]
    game.crowd.move_group(map(game.entity.get, members), goal, formation=offsets)
    return members


def test_a_column_rounds_a_corner_without_stuttering():
    walls = np.zeros((20, 70))
    walls[8:, :30] = 1
    game = Game(navdemo.Grid(walls))
    in_column(game, (32, 18))
    trails = np.array([game.crowd.positions.copy() for _ in game.frames(15)])
    speeds = np.linalg.norm(np.diff(trails, axis=0), axis=2) * 60
    assert (np.abs(np.diff(speeds, axis=0)) > 1.25).sum(axis=0).max() <= 3


@pytest.mark.parametrize(
    ("entry", "landing", "goal"), [((29, 5), (33, 5), (60, 5.5)), ((29, 5), (3, 15), (8.5, 15.5))]
)
def test_a_column_is_never_blocked_on_its_way_to_a_link(entry, landing, goal):
    walls = np.zeros((21, 70))
    walls[:, 30:33] = walls[10] = 1
    game = Game(navdemo.Grid(walls))
    game.grid.add_link(entry, landing, cost=1)
    members = in_column(game, goal)
    for _ in game.frames(25):
        short_of_queue = [each for each in members if each.position[0] < 27 and each.position[1] < 10]
        assert Status.BLOCKED not in {each.status for each in short_of_queue}
    assert {each.status for each in members} == {Status.ARRIVED}
