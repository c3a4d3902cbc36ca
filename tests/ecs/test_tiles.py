"""`avoidance="tiles"`. Every frame of every test is held to its promises."""

import dataclasses
import math

import esper
import numpy as np
import pytest
from scipy import ndimage

import navdemo
from navdemo import Agent, Profile, Status
from tests.game import DT, Game, length_of, open_grid
from tests.support import draw

RULES = ["never", "both_free", "one_free", "always"]


class TileGame(Game):
    def __init__(self, grid, **options):
        super().__init__(grid, avoidance="tiles", **options)
        self.before = {}

    def step(self, dt=DT):
        super().step(dt)
        entities, cells = self.crowd.entities.tolist(), list(map(tuple, self.crowd.cells.tolist()))
        now = dict(zip(entities, cells, strict=True))
        if self.grid.links:
            now = {
                entity: now[entity] for entity in now if not esper.component_for_entity(entity, Agent).link
            }
        assert len(set(now.values())) == len(now), "two in one cell"
        moves = {
            (self.before[entity], cell)
            for entity, cell in now.items()
            if self.before.get(entity, cell) != cell
        }
        assert dt > 0.05 or not any((end, start) in moves for start, end in moves), "two swapped"
        self.before = now

    def seconds_until_home(self, homes, most, dt=DT):
        """`homes` has each agent's cell."""
        points = {agent: self.grid.center_of(cell) for agent, cell in homes.items()}
        for frame in self.frames(most, dt):
            if frame % 5 == 0 and all(
                math.dist(agent.position, point) < 1e-6 for agent, point in points.items()
            ):
                return frame * dt
        return math.inf

    def send(self, starts, goals, speeds=(4,)):
        trips = zip(starts, goals, np.resize(speeds, len(starts)), strict=True)
        return {self.spawn(start, goal=goal, speed=speed): goal for start, goal, speed in trips}


def scene(text, rule="never", turns=0):
    rows = np.rot90(np.array([list(row) for row in text.split()]), turns)
    cells = {mark: [(int(x), int(y)) for y, x in np.argwhere(rows == mark)] for mark in set(text)}
    return TileGame(navdemo.Grid(rows == "#", diagonals=rule)), cells


@pytest.mark.parametrize("dt", [DT, 0.013, 0.7])
@pytest.mark.parametrize("rule", RULES[:2])
def test_one_alone_walks_its_cheapest_path_from_centre_to_centre_at_its_speed(rule, dt):
    grid, at = draw("a..#.... .#.#.##. .#....#b", diagonals=rule)
    game = TileGame(grid)
    agent = game.spawn(at["a"], goal=at["b"], speed=3)
    cost = game.navigation.find_path(at["a"], at["b"]).cost
    game.step(0)
    assert agent.remaining == pytest.approx(cost)
    frames = next(frame for frame in game.frames(9, dt) if game.arrived) + 1
    assert 0 <= frames - cost / 3 / dt + 1e-6 < 1.01
    assert agent.position == agent.goal


def test_a_file_steps_off_together_and_a_fast_one_keeps_behind_a_slow_one():
    game, at = scene("aaaaa..........bbbbb")
    homes = game.send(at["a"], at["b"], speeds=(9, 3, 5, 3, 3))
    assert game.seconds_until_home(homes, 9) < 15 / 3 + 0.2


CORRIDOR = """
    aaaaa..############..bbbbb
    ..........................
    aaaaa..############..bbbbb
"""


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("speeds", [(4,), (3, 4, 7)], ids=["one speed", "mixed"])
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("rule", RULES[:2])
def test_ten_each_way_get_through_a_corridor_one_tile_wide(rule, turns, speeds):
    game, at = scene(CORRIDOR, rule, turns)
    order = np.random.default_rng(turns).permutation(20)
    starts, goals = at["a"] + at["b"], at["b"] + at["a"]
    homes = game.send([starts[i] for i in order], [goals[i] for i in order], speeds)
    assert game.seconds_until_home(homes, 90) < 45


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("first", "ab")
@pytest.mark.parametrize("has_order", [True, False], ids=["one going in", "an idler"])
def test_one_at_the_end_of_a_dead_end_gets_out_past_another(has_order, first, turns):
    game, at = scene("...###### A....b..a ...######", turns=turns)
    goals = {"a": at["A"][0], "b": at["a"][0] if has_order else None}
    agents = {
        mark: game.spawn(*at[mark], goal=goals[mark]) for mark in sorted("ab", key=lambda m: m != first)
    }
    assert game.seconds_until_home({agents["a"]: goals["a"], agents["b"]: goals["b"] or at["b"][0]}, 30) < 15


@pytest.mark.parametrize("rule", RULES[:2])
def test_a_dead_end_fills_in_the_order_of_its_goals_whoever_comes_first(rule):
    game, at = scene("....##### aaaa.bbbb ....#####", rule)
    assert game.seconds_until_home(game.send(at["a"], at["b"][::-1]), 60) < 40


@pytest.mark.parametrize("rule", RULES[:2])
def test_idlers_make_way_and_return(rule):
    game, at = scene("...#x.... a..xxx..b ...#x....", rule)
    homes = {game.spawn(cell): cell for cell in at["x"]} | game.send(at["a"], at["b"])
    assert game.seconds_until_home(homes, 12) < 8
    assert (len(game.arrived), set(game.crowd.statuses)) == (1, {Status.IDLE, Status.ARRIVED})


@pytest.mark.parametrize("firm", [{"speed": 0}, {"mass": math.inf}, {"team": 2}], ids=str)
@pytest.mark.parametrize(
    "text",
    ["......... a...x...b .........", "....#.... a...x...b ....#.... ....#.... ........."],
    ids=["open", "a door"],
)
def test_one_that_will_not_move_is_walked_round(text, firm):
    game, at = scene(text)
    post, walker = game.spawn(*at["x"], **firm), game.spawn(*at["a"], goal=at["b"][0], team=1)
    for _ in game.frames(4):
        assert post.position == game.grid.center_of(*at["x"])
    assert walker.status == Status.ARRIVED


def test_a_player_in_the_only_door_blocks_it_until_the_game_moves_them():
    grid, at = draw("...#... a..x..b ...#...", diagonals="never")
    body = dataclasses.make_dataclass("Body", ["x", "y"])(3.4, 1.6)
    game = TileGame(grid, position_component=type(body))
    game.spawn((3.4, 1.6), body, speed=0)
    walker = game.spawn(at["a"], goal=at["b"])
    game.run(4)
    assert (walker.status, walker.position) == (Status.BLOCKED, (2.5, 1.5))
    body.x, body.y = 2.5, 1.5  # Onto the walker, who must give up the cell.
    game.step()
    body.y = 0.5
    game.run(3)
    assert walker.status == Status.ARRIVED


@pytest.mark.parametrize("rule", RULES[:2])
@pytest.mark.parametrize("within", [0, 4])
def test_a_pile_spreads_and_gathers_round_one_goal(rule, within):
    game = TileGame(open_grid(40, 21, diagonals=rule))
    for _ in range(40):
        game.spawn((6, 10)).go_to((30.5, 10.5), within=within)
    game.run(16)
    assert len(game.arrived) == 40
    assert np.linalg.norm(game.crowd.positions - (30.5, 10.5), axis=1).max() < 6
    assert not game.crowd.velocities.any()


def test_a_stop_or_a_new_wall_in_mid_step_leaves_it_on_a_centre():
    game = TileGame(open_grid(9, 2, diagonals="never"))
    stopped, walled = (game.spawn((0, y), goal=(8, y), speed=1) for y in (0, 1))
    game.run(1.2)
    stopped.stop()
    game.grid.block([(2, 1), (3, 0)])
    game.run(2)
    assert (stopped.position, walled.position) == ((2.5, 0.5), (1.5, 1.5))


@pytest.mark.parametrize("duration", [0, 0.5])
def test_both_ways_over_one_link(duration):
    game, at = scene("aa..#..bb aa.l#m.bb ....#....")
    game.grid.add_link(*at["l"], *at["m"], cost=1, duration=duration)
    assert game.seconds_until_home(game.send(at["a"] + at["b"], at["b"] + at["a"]), 40) < 25


def random_trips(grid, random, count):
    cells = np.argwhere(~grid.blocked)[:, ::-1]
    labels, _ = ndimage.label(~grid.blocked)
    cells = cells[labels[~grid.blocked] == np.bincount(labels[labels > 0]).argmax()]
    return ([tuple(cell) for cell in random.permutation(cells)[:count].tolist()] for _ in range(2))


@pytest.mark.parametrize("seed", range(12))
def test_everyone_gets_home_across_rubble(seed):
    random = np.random.default_rng(seed)
    game = TileGame(navdemo.Grid(random.random((20, 20)) < 0.2, diagonals=RULES[seed % 4]))
    homes = game.send(*random_trips(game.grid, random, 50), speeds=random.uniform(2, 8, 3))
    assert game.seconds_until_home(homes, 90, dt=random.choice([DT, 0.04])) < math.inf


@pytest.mark.parametrize("name", ["hexagonal", "isometric"])
def test_everyone_gets_home_on_other_lattices(name):
    game, random = TileGame(navdemo.load_level(name).grid), np.random.default_rng(0)
    cells = np.argwhere(~game.grid.blocked)[:, ::-1]
    costs = game.navigation.distance_map(cells[len(cells) // 2])
    near = np.argsort(costs[~game.grid.blocked], kind="stable")[:300]
    starts, goals = (
        [tuple(cell) for cell in cells[random.permutation(near)[:90]].tolist()] for _ in range(2)
    )
    assert game.seconds_until_home(game.send(starts, goals, speeds=(70, 100, 160)), 90) < math.inf


def test_a_group_gets_a_cell_each():
    game = TileGame(open_grid(30, 20))
    agents = [game.spawn((2 + index % 4, 2 + index // 4)) for index in range(16)]
    game.crowd.move_group(map(game.entity.get, agents), (20, 12), formation="box")
    assert game.seconds_until_home({agent: game.grid.cell_at(agent.goal) for agent in agents}, 15) < math.inf


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("radius", 0.7),
        ("profile", Profile(size=2)),
        ("acceleration", 2),
        ("turn_rate", 2),
        ("layers", 2),
        ("avoids", 0),
    ],
)
def test_what_cannot_go_with_tiles_is_refused(name, value):
    game = TileGame(open_grid(5, 5))
    agent = game.spawn((1, 1))
    game.step()
    before = getattr(agent, name)
    with pytest.raises(ValueError, match="tiles"):
        setattr(agent, name, value)
    assert getattr(agent, name) == before
    game.spawn((3, 3), **{name: value})
    with pytest.raises(ValueError, match="tiles"):
        game.step()


@pytest.mark.parametrize("options", [{"avoidance": "tile"}, {"avoidance": "tiles", "move": False}], ids=str)
def test_install_refuses_a_misspelling_and_the_games_physics(options):
    with pytest.raises(ValueError, match="tiles"):
        Game(open_grid(2, 2), **options)


@pytest.mark.parametrize("duration", [0, 0.5])
def test_on_tiles_a_link_is_taken_from_inside_a_zone(duration):
    grid, at = draw("a.l#m.b")
    grid.add_link(at["l"], at["m"], cost=2, duration=duration)
    grid.add_zone(at["l"])
    game = Game(grid, avoidance="tiles")
    agent = game.spawn(at["a"], goal=at["b"])
    game.run(5)
    assert agent.status == Status.ARRIVED


@pytest.mark.parametrize("dt", [1 / 10, 1 / 60, 1 / 144])
@pytest.mark.parametrize("diagonals", ["both_free", "never"])
@pytest.mark.parametrize("seed", range(12))
def test_a_few_with_one_goal_arrive_once_each_and_then_stand(seed, diagonals, dt):
    rng = np.random.default_rng(seed)
    game = Game(open_grid(5, 5, diagonals=diagonals), avoidance="tiles")
    goal, *starts = (divmod(cell, 5) for cell in rng.permutation(25)[: 3 + seed % 3].tolist())
    agents = [game.spawn(start, goal=goal, speed=rng.choice([3, 4, 4])) for start in starts]
    game.run(6, dt)
    assert sorted(game.arrived) == sorted(game.entity.values())
    assert goal in [agent.cell for agent in agents]
    assert len({tuple(agent.position for agent in agents) for _ in game.frames(1, dt)}) == 1


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("frames", range(1, 9))
def test_a_wall_on_the_next_cell_at_any_moment_of_a_step_is_gone_round(rule, frames):
    game = TileGame(open_grid(9, 9, diagonals=rule))
    agent = game.spawn((1, 1), goal=(7, 7), speed=1.5)
    game.run(frames / 10, 0.1)
    game.grid.block(
        next(cell for cell in map(tuple, agent.path.cells.tolist()) if sum(cell) > sum(agent.cell))
    )
    game.run(12, 0.1)
    assert (agent.status, game.failed) == (Status.ARRIVED, [])


@pytest.mark.parametrize("frames", range(30, 45, 2))
def test_a_pause_in_mid_step_teleports_nobody_in_the_file_behind(frames):
    game = TileGame(open_grid(20, 3, diagonals="never"))
    homes = game.send([(5 - i, 1) for i in range(5)], [(19 - i, 1) for i in range(5)])
    first, *rest = homes
    game.run(frames * DT)
    first.paused = True
    trails = np.array([game.crowd.positions.copy(), *(game.crowd.positions.copy() for _ in game.frames(6))])
    assert np.linalg.norm(np.diff(trails, axis=0), axis=2).max() < 4.001 * DT
    assert [agent.cell for agent in rest] == [homes[agent] for agent in rest]


@pytest.mark.parametrize("frames", range(7, 16, 2))
def test_one_that_is_paused_on_a_corner_is_walked_round(frames):
    game = TileGame(open_grid(8, 8))
    talker = game.spawn((3, 3), goal=(7, 7))
    game.run(frames * DT)
    talker.paused = True
    walker = game.spawn((1, 6), goal=(6, 1))
    assert np.linalg.norm(game.trail(walker, 4) - talker.position, axis=1).min() > 0.45
    assert walker.cell == (6, 1)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("order", [1, -1])
def test_of_two_at_a_bend_only_one_backs_out(order, turns):
    game, cells = scene("...##### ...A.b## ...##a## ...##B## ...##.## ........ ........", turns=turns)
    homes = game.send((cells["a"] + cells["b"])[::order], (cells["A"] + cells["B"])[::order])
    assert game.seconds_until_home(homes, 20) < 5


@pytest.mark.parametrize("dt", [0.1, DT])
def test_two_who_follow_each_other_meet_and_stand(dt):
    game = TileGame(open_grid(20, 12))
    one, other = game.spawn((2, 5)), game.spawn((12, 5))
    one.follow(game.entity[other], distance=1)
    other.follow(game.entity[one], distance=1)
    assert length_of(game.trail(one, 20, dt)) <= 5


def test_two_who_want_in_let_one_out_of_a_door_however_old_their_orders():
    game, cells = scene("....... ...B... ....... ###a### #.#.... ....... ......A", "both_free")
    homes = game.send([(2, 5), (4, 4)], [(3, 1), (2, 1)], speeds=(2.9, 3.7))
    leaver = game.spawn(cells["a"][0], speed=0)
    game.run(12, 0.1)
    leaver.speed = 3
    leaver.go_to(game.point(cells["A"][0]))
    assert game.seconds_until_home(homes | {leaver: cells["A"][0]}, 30, 0.1) < 8


def test_a_pause_in_the_press_at_a_door_teleports_nobody():
    rng = np.random.default_rng(1)
    for _ in range(300):
        game, at = scene("aa.#i.b ..l#mi. ...#..b")
        game.grid.add_link(*at["l"], *at["m"], cost=1)
        agents = list(game.send(at["a"] + at["b"], at["b"] + at["a"], rng.integers(2, 6, 4)))
        agents += [game.spawn(cell, speed=rng.integers(1, 4)) for cell in at["i"] + at["m"]]
        game.run(rng.integers(15, 40) / 20, 1 / 20)
        before = game.crowd.positions.copy()
        agents[rng.integers(7)].paused = True
        game.step(1 / 20)
        after = game.crowd.positions
        has_stayed = (before[:, 0] < 3.5) == (after[:, 0] < 3.5)
        assert np.linalg.norm(after - before, axis=1)[has_stayed].max() < 5.001 / 20
        game.crowd.uninstall()
        esper.clear_database()


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_a_chain_stays_in_line_when_its_hero_stops_round_a_corner(steps):
    game = TileGame(open_grid(14, 12, diagonals="never"))
    party = [game.spawn((5 + i, 6), speed=3.75) for i in range(4)]
    for follower, leader in zip(party[1:], party, strict=False):
        follower.follow(game.entity[leader], distance=1)
    game.step()
    party[0].go_to((5.5, 6.5 - steps))
    game.run(4)
    line = [(5, 6 - i) for i in range(steps, 0, -1)] + [(5 + i, 6) for i in range(4)]
    assert [each.cell for each in party] == line[:4]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("rule", ["never", "both_free"])
def test_those_who_wait_at_a_gate_for_a_chat_to_end_stand_still(rule, count):
    game, at = scene("........... " * 5 + "#####pp#### " + "........... " * 5, rule)
    pair = [game.spawn(cell) for cell in at["p"]]
    for each in pair:
        each.paused = True
    homes = game.send([(2, 4), (5, 1), (7, 4)][:count], [(4 + i, 9) for i in range(count)], (3,))
    game.run(6)
    trails = np.array([game.crowd.positions.copy() for _ in game.frames(6)])
    assert not np.ptp(trails, axis=0).any()
    for each in pair:
        each.paused = False
    assert game.seconds_until_home(homes, 10) < 10


DOOR = """
    ###d####.....
    ...s...#.....
    .......#.....
    .......###e##
"""


def house_and_street():
    """The door is a nook that leads to a mat indoors, and that leads out to the step."""
    grid, marks = draw(DOOR, diagonals="never")
    grid.add_link(marks["d"], marks["e"], cost=1, both_ways=False)
    grid.add_link(marks["e"], marks["s"], cost=1, both_ways=False)
    return TileGame(grid), marks


@pytest.mark.parametrize("order", ["follow", "go_to"])
@pytest.mark.parametrize("inside", [(10, 2), (10, 1), (10, 0), (9, 0)], ids=str)
@pytest.mark.parametrize("outside", [(4, 1), (5, 1), (6, 1)], ids=str)
def test_two_who_make_for_each_other_through_a_door_meet(outside, inside, order):
    game, _ = house_and_street()
    pair = game.spawn(outside), game.spawn(inside)
    for _ in game.frames(4, 0.05):
        for one, other in pair, pair[::-1]:
            if order == "follow":
                one.follow(game.entity[other], distance=1.25)
            else:
                one.go_to(other.position, within=1.25)
    assert [each.status for each in pair] == [Status.ARRIVED] * 2


@pytest.mark.parametrize("how", ["walks", "is put"])
def test_one_that_finds_the_doorstep_taken_does_not_land_in_the_nook_behind_it(how):
    game, marks = house_and_street()
    game.spawn(marks["s"], mass=math.inf)
    game.step()
    villager = game.spawn((10, 1) if how == "walks" else marks["s"], goal=(6, 3))
    game.run(4)
    assert villager.cell == (6, 3)


@pytest.mark.parametrize("order", ["flee", "go_to"])
def test_one_that_stands_under_a_new_order_in_every_frame_makes_way(order):
    game = TileGame(open_grid(30, 30))
    child, guest = game.spawn((10, 10)), game.spawn((6, 6), goal=(14, 14))
    for frame in game.frames(4):
        point = 15 + 3 * math.sin(frame / 60), 25
        child.flee(point, distance=4) if order == "flee" else child.go_to(point, within=28)
    game.step()
    assert (guest.status, child.status) == (Status.ARRIVED, Status.ARRIVED)
