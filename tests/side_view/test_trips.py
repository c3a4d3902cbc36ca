"""One agent with gravity, on its way to a goal."""

import copy
import math

import esper
import numpy as np
import pytest
import shapely

import navdemo
from navdemo import Agent, Outcome, Profile, Status
from navdemo.grid.access import move_table_of
from navdemo.grid.profile import Body, with_body
from tests.game import Game
from tests.side_view import trips
from tests.side_view.caves import Cave, random_cave, random_physics
from tests.side_view.stage import BOX, JUMPER, PHYSICS, Stage, at_each_rate
from tests.true_walls.yards import Yard

PIT = "............ ............ ............ a..........b ####...##### ####^^^#####"


@pytest.mark.parametrize("seed", range(12))
def test_it_makes_every_trip_that_a_weaker_jumper_can_by_holding_keys(seed):
    assert [fault for each in range(4 * seed, 4 * seed + 4) for fault in trips.faults_in(each)] == []


@pytest.mark.parametrize("seed", range(30))
def test_among_any_shapes_it_arrives_or_has_no_path_and_enters_none(seed):
    yard = Yard(seed, lattice="oblongs" if seed % 3 else "squares")
    box, down = yard.rng.uniform(0.2, 1.2, 2) * yard.tile, yard.rng.choice([-1, 1])
    profile = Profile(gravity=(0, down * 1200), jump_height=60, air_speed=130)
    game = Game(yard.new_grid())
    room = yard.room({"box": box}, -1e-3)
    table = move_table_of(game.grid, with_body(profile, Body(0, *box / yard.tile)))
    feet = table.scene.stands["feet"][table.moves.cost < math.inf]
    middles = feet - 0.5j * box[1] / yard.tile
    middles = middles if down > 0 else middles.conjugate() + 1j * table.scene.rows * table.scene.cell_height
    places = yard.in_world(np.stack([middles.real, middles.imag], axis=-1))
    for start, goal in yard.rng.choice(places, (10, 2)).tolist() if len(places) else ():
        agent = game.spawn(tuple(start), goal=tuple(goal), box=tuple(box), profile=profile, speed=150)
        trail = []
        while len(trail) < 1000 and agent.status in (Status.WAITING, Status.MOVING):
            game.step(1 / 30)
            trail.append(yard.on_ground(agent.position))
        esper.delete_entity(game.entity[agent], immediate=True)
        assert agent.status == Status.NO_PATH or agent.position == pytest.approx(goal, abs=0.01)
        below_top = [point for point in trail if room.bounds[1] <= point[1] <= room.bounds[3]]
        assert shapely.intersects_xy(room, np.reshape(below_top, (-1, 2))).all()


def test_the_frame_rate_changes_neither_its_way_nor_its_time():
    trails = []
    for hz in 10, 30, 240:
        stage = Stage("..........b. .......H#### ..==...H.... a......H.... ###^^#######")
        agent = stage.add("a", "b")
        trails.append(stage.trail(agent, 4, 1 / hz)[:: hz // 10])
        assert agent.position == pytest.approx(stage.at["b"])
        esper.clear_database()
        stage.crowd.uninstall()
    assert np.abs(np.diff(trails, axis=0)).max() < 1e-3


def test_it_walks_where_it_can_and_jumps_no_higher_than_it_needs():
    stage = Stage("............... ............... ..........b.... a../#\\..####... ###############")
    trail = stage.trail(stage.add("a", (6.5, 3)), 2)
    assert (stage.events, trail[-1, 0]) == ([], pytest.approx(6.5))
    trail = stage.trail(stage.add((7.5, 3.55), "b"), 2)
    assert stage.events == ["jumped", "landed"]
    assert 1 < 3.55 - trail[:, 1].min() < 1.5


def test_it_runs_off_a_ledge_without_jumping():
    stage = Stage("a..... ###... ###... ###..b ######")
    agent = stage.add("a", "b")
    assert stage.trail(agent, 2)[:, 1].min() == pytest.approx(0.55)
    assert (agent.status, stage.events) == (Status.ARRIVED, ["landed"])


@pytest.mark.parametrize(
    ("roof", "status"), [(".", Status.ARRIVED), ("#", Status.NO_PATH), ("^", Status.NO_PATH)]
)
def test_a_low_roof_or_a_hazard_over_a_pit_cuts_the_jump(roof, status):
    stage = Stage(f"{roof * 12} {roof * 12} a..........b ####...#####")
    agent = stage.add("a", "b")
    stage.run(4)
    assert agent.status == status


@pytest.mark.parametrize(
    ("rows", "without", "enabling"),
    [
        (".b... H#### H.... H.... H.... H...a #####", {"climbs": False}, {}),
        ("a.... ===== ..... ....b #####", {}, {"drops_through": True}),
        ("a.... ##... ##... ##... ##... ##..b #####", {"max_fall": 4.9}, {"max_fall": 5}),
        ("######### a..^^^..b #########", {}, {"terrain": {"hazard": 3}}),
        ("......... a.......b ##.....## ##.....##", {}, {"air_speed": 9}),
    ],
)
def test_its_profile_decides_what_it_can_do(rows, without, enabling):
    stage = Stage(rows)
    unable, able = (stage.add("a", "b", profile=Profile(**PHYSICS | each)) for each in (without, enabling))
    stage.run(5)
    assert (unable.status, able.status) == (Status.NO_PATH, Status.ARRIVED)


def test_a_ladder_is_left_at_its_middle_and_shows_in_the_stance():
    stage = Stage(".H... .H... .H..b .H### .H... .H... .H... aH... #####")
    agent = stage.add("a", "b")
    stances = [agent.stance for _ in stage.frames(3)]
    assert list(dict.fromkeys(stances))[:2] == ["ground", "ladder"]
    assert (agent.status, agent.stance) == (Status.ARRIVED, "ground")


def test_a_goal_in_the_air_is_the_floor_below_it_and_one_over_a_pit_is_none():
    stage = Stage(PIT.replace("^^^", "..."))
    over_floor, over_pit = stage.add("a", (9.2, 0.3)), stage.add("a", (5.5, 1.0))
    stage.run(4)
    assert over_floor.position == pytest.approx((9.2, 3.55))
    assert (over_floor.status, over_pit.path.outcome) == (Status.ARRIVED, Outcome.GOAL_BLOCKED)


@pytest.mark.parametrize("y", [0.2, 3.55, 3.7, 4.0, 4.4])
def test_a_newcomer_finds_the_floor_from_above_it_or_in_it(y):
    stage = Stage(PIT)
    agent = stage.add((1.5, y), (3.0, 3.55))
    stage.run(2)
    assert agent.position == pytest.approx((3, 3.55))
    assert stage.failed == []


def test_a_new_order_in_mid_air_waits_for_the_landing():
    stage = Stage(PIT)
    agent = stage.add("a", "b")
    while agent.stance != "air":
        stage.step()
    agent.go_to(stage.at["a"])
    trail = stage.trail(agent, 4)
    assert trail[:, 0].max() > 6.7
    assert (agent.position, stage.events) == (pytest.approx(stage.at["a"]), ["jumped", "landed"] * 2)


def test_it_follows_edits_and_falls_when_its_floor_goes():
    stage = Stage("........ a......b ######## ........ ........ ########")
    stage.grid.block([(4, 0), (4, 1)])
    agent = stage.add("a", "b")
    stage.run(1)
    assert agent.status == Status.NO_PATH
    stage.grid.unblock((4, 0))
    stage.run(3)
    assert agent.status == Status.ARRIVED
    stage.grid.unblock([(6, 2), (7, 2)])
    stage.run(2)
    assert agent.position == pytest.approx((7.5, 4.55))


def test_one_that_is_walled_in_comes_out():
    stage = Stage("......... ......... ......... ....a...b #########")
    agent = stage.add("a")
    stage.step()
    stage.grid.block([(x, y) for x in (3, 4, 5) for y in (2, 3)])
    agent.go_to(stage.at["b"])
    stage.run(4)
    assert agent.position == pytest.approx(stage.at["b"])


@pytest.mark.parametrize("duration", [0, 0.5])
def test_it_takes_links_and_keys(duration):
    stage = Stage("...#..#.. a..#..c.b #########")
    link = stage.grid.add_link((2, 0), (4, 1), cost=1, duration=duration, capacity=1)
    stage.grid.add_obstacle((6, 1), key="red")
    agents = [stage.add("a", "b", profile=Profile(**PHYSICS, keys=keys)) for keys in (["red"], ["red"], [])]
    links = {agents[0].link for _ in stage.frames(5)}
    assert [each.status for each in agents] == [Status.ARRIVED, Status.ARRIVED, Status.NO_PATH]
    assert links == {None, link if duration else None}


@pytest.mark.parametrize("seed", range(10))
def test_edits_leave_the_table_that_a_new_map_would_have(seed):
    rng = np.random.default_rng(seed)
    physics = random_physics(rng)
    cave, down = random_cave(rng, physics), rng.choice([-1, 1]).item()
    grid = cave.grid(down=down)
    profile = with_body(physics.profile(down=down), Body(0, physics.width, physics.height))
    table = move_table_of(grid, profile)
    for _ in range(25):
        x, y = cell = rng.integers((cave.width, cave.height - 1)).tolist()
        edits = [
            (grid.block, cell),
            (grid.unblock, cell),
            (grid.set_terrain, cell, rng.choice(["ladder", "hazard", None])),
            (grid.set_cost, cell, 3),
            (grid.add_shape, np.add(cell, rng.uniform(-1, 1, (3, 2)))),
            (lambda *ends: grid.block_edge(*ends, both_ways=False), *[(x, y), (x, y + 1)][::down]),
        ]
        edit, *arguments = edits[rng.integers(len(edits))]
        edit(*arguments)
        fresh = move_table_of(copy.deepcopy(grid), profile)
        for own, expected in zip(table.moves[3:9], fresh.moves[3:9], strict=True):
            assert np.array_equal(own, expected)


def test_cells_take_a_profile_with_gravity():
    stage = Stage(PIT)
    navigation = stage.navigation
    path = navigation.find_path((0, 0), (11, 1), profile=JUMPER)
    assert path.cells.tolist() == [[x, 3] for x in (0, 1, 2, 3, 7, 8, 9, 10, 11)]
    assert navigation.reachable((0, 3), (11, 3), profile=JUMPER)
    assert not navigation.reachable(
        (0, 3), (11, 3), profile=Profile(**PHYSICS | {"size": 1, "jump_height": 0})
    )
    costs = navigation.distance_map((0, 0), profile=JUMPER)
    assert (costs[3, 11], np.isfinite(costs).sum()) == (path.cost, 9)
    request = navigation.request((0, 0), (11, 1), profile=JUMPER)
    navigation.update()
    assert request.path.cost == path.cost


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Profile(gravity=(1, 5), air_speed=1), "along y"),
        (lambda: Profile(gravity=(0, 0), air_speed=1), "along y"),
        (lambda: Profile(gravity=(0, 5)), "needs an air_speed"),
        (lambda: Profile(jump_height=5), "needs gravity to have jump_height"),
        (lambda: Profile(flies=True, **PHYSICS), "cannot have gravity"),
        (lambda: Agent(speed=1, profile=JUMPER, turn_rate=1), "no acceleration or turn_rate"),
        (lambda: setattr(Agent(speed=1, acceleration=1), "profile", JUMPER), "no acceleration or turn_rate"),
        (lambda: Agent(speed=1).pace(), "needs a profile with gravity"),
        (lambda: Agent(speed=1).jump(), "needs a profile with gravity"),
        (lambda: Stage(PIT).navigation.would_disconnect((1, 1), (0, 3), (11, 3), profile=JUMPER), "gravity"),
        (lambda: Game(navdemo.load_level("hexagonal").grid).navigation.prepare(profile=JUMPER), "orthogonal"),
        (lambda: Game(navdemo.load_level("isometric").grid).navigation.prepare(profile=JUMPER), "orthogonal"),
    ],
)
def test_what_cannot_go_with_gravity_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_agents_on_tiles_can_have_no_gravity():
    stage = Stage(PIT, avoidance="tiles")
    agent = stage.add("a", profile=None, box=BOX)
    stage.step()
    with pytest.raises(ValueError, match="can have no gravity"):
        agent.profile = JUMPER
    assert (agent.profile.gravity, agent.stance) == (None, None)


@pytest.mark.parametrize("budget_ms", [0.002, 0.01, 0.05])
def test_it_sets_off_once_a_small_budget_has_found_the_leaps(budget_ms):
    grid = Cave(PIT).grid()
    game = Game(grid, navigation=navdemo.NavigationSystem(grid, budget_ms=budget_ms))
    agent = game.spawn((0.5, 3.55), goal=(11.5, 3.55), box=BOX, profile=JUMPER)
    game.run(20)
    assert agent.status == Status.ARRIVED


@pytest.mark.parametrize("hz", [10, 60, 144])
@pytest.mark.parametrize("width", [0.375, 0.5, 0.625, 0.75])
def test_it_crosses_the_notch_between_a_plank_and_a_slope(width, hz):
    stage = Stage("....... ....... .b...a. ###\\=== #######")
    agent = stage.add("a", "b", box=(width, BOX[1]))
    stage.run(3, 1 / hz)
    assert (agent.status, agent.position) == (Status.ARRIVED, pytest.approx(stage.at["b"]))


@pytest.mark.parametrize("width", [0.6, 0.82, 0.95])
def test_a_wide_body_takes_a_step_with_a_low_jump(width):
    stage = Stage("......... " * 5 + "......b.. a...##### #########")
    agent = stage.add("a", "b", box=(width, 0.9), profile=Profile(**PHYSICS | {"jump_height": 4.4}))
    trail = stage.trail(agent, 3)
    assert agent.status == Status.ARRIVED
    assert 1 < trail[0, 1] - trail[:, 1].min() < 1.5


def test_it_sets_off_once_what_closed_its_perch_has_gone():
    stage = Stage("......... ......... ......... ...#....b #########")
    agent = stage.add((4.6, 2.3), box=(1.4, 1.4))
    crate = stage.grid.add_shape([(2.9, 2.3), (3.88, 2.3), (3.88, 3), (2.9, 3)])
    agent.go_to(stage.at["b"])
    stage.run(0.5)
    assert agent.status == Status.NO_PATH
    crate.remove()
    stage.run(3)
    assert agent.status == Status.ARRIVED


@at_each_rate
def test_a_walker_whose_bridge_goes_is_moving_as_it_falls(dt):
    stage = Stage("......... a.......b ##.....## ##.....## ##.....## ##.....## #########")
    bridge = stage.grid.add_obstacle([(x, 2) for x in range(2, 7)])
    walker = stage.add("a", "b")
    stage.run(0.7, dt)
    bridge.enabled = False
    assert {walker.status for _ in stage.frames(1, dt) if walker.stance == "air"} == {Status.MOVING}


@pytest.mark.parametrize("box", [(0.5, 0.75), (0.7, 0.9), (1.0, 1.5)])
def test_a_place_in_sight_is_one_from_which_the_body_itself_sees(box):
    stage = Stage("............ ............ ............ .../##...... a./###...... ############")
    archer = stage.add((0.6, 4.0), box=box)
    for x in np.arange(6.3, 11.5, 0.6):
        archer.position = 0.6, 4.0
        archer.go_to((x, 4.7), within=8, in_sight=True)
        stage.run(4)
        assert (archer.status, archer.sees((x, 4.7))) == (Status.ARRIVED, True)


@at_each_rate
def test_a_wall_that_is_built_on_a_leap_entombs_nobody(dt):
    stage = Stage("........... ........... ........... ....#...... .a..#....b. ###########")
    child = stage.add("a", "b")
    while not (child.stance == "air" and child.position[0] > 5.2 and child.position[1] > 3.1):
        stage.step(dt / 4)
    stage.grid.add_obstacle([(5, 3), (5, 4)])
    stage.run(4, dt)
    assert child.status == Status.ARRIVED


@at_each_rate
@pytest.mark.parametrize(
    ("rows", "place", "status"),
    [
        ("........ ...^^... ...##... a......b ########", (4.7, 1.5), Status.ARRIVED),
        ("............... " * 2 + "b.a.^^^^^^^^... ###############", (10.6, 2.5), Status.NO_PATH),
    ],
    ids=["a spiked shelf", "the wrong side"],
)
def test_one_that_is_put_on_spikes_leaves_them_though_it_has_no_route(rows, place, status, dt):
    stage = Stage(rows)
    pirate = stage.add(place, "b")
    stage.run(5, dt)
    left, right = (stage.grid.cell_at(np.add(pirate.position, (side, 0))) for side in (-0.29, 0.29))
    assert (pirate.status, stage.grid.terrain_at(left), stage.grid.terrain_at(right)) == (status, None, None)


@at_each_rate
@pytest.mark.parametrize("order", ["within", "follow", "flee"])
def test_spikes_are_no_place_to_have_arrived(order, dt):
    stage = Stage("............ " * 3 + "a.b..^.....c ############")
    archer, player = stage.add("b"), stage.add("a", speed=0)
    {
        "within": lambda: archer.go_to(player.position, within=8),
        "follow": lambda: archer.follow(stage.entity[player], distance=8),
        "flee": lambda: archer.flee(player.position, distance=1.5),
    }[order]()
    stage.run(1, dt)
    archer.push((5.4 - archer.position[0], 0))
    stage.run(2, dt)
    assert (archer.status, abs(archer.position[0] - 5.5) > 0.799) == (Status.ARRIVED, True)


@at_each_rate
def test_it_jumps_out_of_a_spiked_pit(dt):
    stage = Stage("......... " * 3 + "b........ ####..### ####^^### #########")
    goblin = stage.add((5.2, 5.5), "b")
    stage.run(4, dt)
    assert goblin.status == Status.ARRIVED
