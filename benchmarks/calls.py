"""Each public call, in a small game and a large one, beside what a game would use instead.

python -m benchmarks calls [frames] [agents] [crowd] [maps] [queries] [edits] [levels] [poses] [start]

Times are microseconds a call, the least of several turns. Each turn draws new inputs, which all contenders
get. A ratio under 1 means that navdemo is the quicker.
"""

import dataclasses
import itertools
import math
import pathlib
import subprocess
import sys
import warnings

import esper
import numpy as np
import pyastar2d
import pyrvo
import pytmx
import tcod.los
import tcod.path
from scipy import ndimage

import navdemo
from benchmarks.support.timing import CALLS_HEADER, compare, run_parts
from navdemo import Agent, Grid, NavigationSystem, Status
from navdemo.poses import Pose, Shape, plan_drop

DT, SPEED = 1 / 60, 3.0
SMALL, LARGE = (80, 50), (512, 512)
random = np.random.default_rng(0)


@dataclasses.dataclass
class Body:
    x: float
    y: float
    route: list = dataclasses.field(default_factory=list)


class Floor:
    """Rooms with wide doors and a few pillars."""

    def __init__(self, size):
        y, x = np.indices(size[::-1])
        self.blocked = ((x % 14 == 0) & (y % 14 // 4 != 1)) | ((y % 14 == 0) & (x % 14 // 4 != 1))
        self.blocked |= random.random(x.shape) < 0.01
        labels = ndimage.label(~self.blocked)[0]
        self._free = np.argwhere(labels == np.bincount(labels[~self.blocked]).argmax())[:, ::-1]
        self.name = "{} x {}".format(*size)

    def cells(self, count):
        return list(map(tuple, random.choice(self._free, count, replace=False).tolist()))

    def points(self, count):
        return [(x + 0.5, y + 0.5) for x, y in self.cells(count)]

    def weights(self, wall, costs=1, dtype=np.float32):
        return np.where(self.blocked, wall, costs).astype(dtype)


class Game:
    """Agents half a second into random trips, in an esper world of their own."""

    def __init__(self, count, **options):
        esper.switch_world(f"game {len(esper.list_worlds())}")
        self.floor = floor = Floor(SMALL if count <= 300 else (256, 256))
        self.crowd = navdemo.install(NavigationSystem(Grid(floor.blocked)), **options)
        self.crowd.navigation.prepare()
        trips = zip(floor.points(count), floor.points(count), strict=True)
        self.agents = [Agent(start, speed=SPEED, goal=goal) for start, goal in trips]
        self.entities = [esper.create_entity(agent, Body(*agent.position)) for agent in self.agents]
        esper.process(0)
        while Status.WAITING in self.crowd.statuses:
            esper.process(0)
        for _ in range(30):
            esper.process(DT)

    def trips(self):
        return [self.floor.points(2) for _ in range(15)]

    def pyrvo_frame(self):
        """Its step, and the loop that steers each agent along the same waypoints and reads it back."""
        simulator = pyrvo.RVOSimulator(DT, 3, 10, 0.5, 0.15, 0.3, SPEED)
        for rows, columns in ndimage.find_objects(
            ndimage.label(self.floor.blocked, np.outer([0, 1, 0], [1] * 3))[0]
        ):
            xs, ys = (columns.start, columns.stop), (rows.start, rows.stop)
            simulator.add_obstacle([(xs[0], ys[0]), (xs[1], ys[0]), (xs[1], ys[1]), (xs[0], ys[1])])
        simulator.process_obstacles()
        bodies = [Body(*agent.position, agent.waypoints.tolist()[::-1]) for agent in self.agents]
        for body in bodies:
            simulator.add_agent((body.x, body.y))

        def frame(_):
            for number, body in enumerate(bodies):
                body.x, body.y = x, y = simulator.get_agent_position(number).to_tuple()
                to_x, to_y = body.route[-1] if body.route else (x, y)
                distance = math.hypot(to_x - x, to_y - y)
                if distance < 0.3 and body.route:
                    body.route.pop()
                pace = SPEED / max(distance, 0.3)
                simulator.set_agent_pref_velocity(number, ((to_x - x) * pace, (to_y - y) * pace))
            simulator.do_step()

        return frame


def frames():
    def read(game, _):
        return [(agent.position, agent.velocity, agent.facing, agent.status) for agent in game.agents]

    def spawn(game, trip):
        game.entities.append(esper.create_entity(Agent(trip[0], speed=SPEED, goal=trip[1])))
        esper.delete_entity(game.entities.pop(0))

    doings = {
        "": lambda game, trip: None,
        ", and four reads of each": read,
        ", and a new order": lambda game, trip: game.agents[int(trip[0][0]) % 10].go_to(trip[1]),
        ", a spawn and a delete": spawn,
        ", and a bullet made and deleted": lambda game, trip: esper.delete_entity(esper.create_entity(trip)),
    }
    kinds = [(words, act, {}) for words, act in doings.items()]
    kinds.append((", with `position_component`", doings[""], {"position_component": Body}))
    for count, (words, act, options) in itertools.product((10, 100, 10_000), kinds):
        game = Game(count, **options)

        def frame(trip, game=game, act=act):
            act(game, trip)
            esper.process(DT)

        compare(f"a frame of {count:,}{words}", game.trips, frame, 5, pyrvo_and_its_loop=game.pyrvo_frame())
        game.crowd.uninstall()


def agents():
    game = Game(300)
    pairs = [(agent, Body(*agent.position)) for agent in game.agents]

    def fresh():
        esper.process(DT)
        return [(*pair, point) for pair, point in zip(pairs, game.floor.points(300), strict=True)]

    for name, member in vars(Agent).items():
        if isinstance(member, property):
            read = eval(f"lambda each: each[0].{name}")
            compare(f"`agent.{name}`", fresh, read, a_field=lambda each: each[1].x)
    calls = {
        "speed = new": lambda each: setattr(each[0], "speed", each[2][0] / 20),
        "position = new": lambda each: setattr(each[0], "position", each[2]),
        "go_to(new)": lambda each: each[0].go_to(each[2]),
        "go_to(the same)": lambda each: each[0].go_to((8.5, 8.5)),
        "go_to_nearest(2 points)": lambda each: each[0].go_to_nearest([each[2], (8.5, 8.5)]),
        "patrol(2 points)": lambda each: each[0].patrol([each[2], (8.5, 8.5)]),
        "flee": lambda each: each[0].flee(each[2], distance=5),
        "wander": lambda each: each[0].wander(distance=each[2][0] / 10),
        "follow": lambda each: each[0].follow(1 if each[0] is not game.agents[0] else 2, distance=2),
        "steer": lambda each: each[0].steer(each[2]),
        "walk(2 points)": lambda each: each[0].walk([each[2], (8.5, 8.5)]),
        "look_at = new": lambda each: setattr(each[0], "look_at", each[2]),
        "sees": lambda each: each[0].sees(each[2], distance=12, angle=2),
        "stop": lambda each: each[0].stop(),
        "face": lambda each: each[0].face(each[2]),
        "push": lambda each: each[0].push((0.1, 0.0)),
    }
    for name, call in calls.items():
        compare(
            f"`agent.{name}`", fresh, call, setting_a_field=lambda each: setattr(each[1], "x", each[2][0])
        )
    compare(
        "`Agent(goal=...)`",
        fresh,
        lambda each: Agent(each[2], speed=SPEED, goal=each[2]),
        a_dataclass=lambda each: Body(*each[2], [each[2]]),
    )


def crowd(count):
    game = Game(count)
    bodies = [Body(*agent.position) for agent in game.agents]

    def after_a_frame(points):
        esper.process(DT)
        return game.floor.points(points)

    for name in "positions", "velocities", "headings", "statuses", "cells":
        compare(
            f"`crowd.{name}` of {count:,}",
            lambda: after_a_frame(1),
            lambda _, name=name: getattr(game.crowd, name),
            20,
            a_loop=lambda _: [(body.x, body.y) for body in bodies],
        )
    compare(
        f"`crowd.near` among {count:,}",
        lambda: after_a_frame(20),
        lambda point: game.crowd.near(point, 5),
        a_loop=lambda at: [body for body in bodies if math.hypot(body.x - at[0], body.y - at[1]) <= 5],
    )
    compare(
        f"`move_group` of 10 among {count:,}",
        lambda: after_a_frame(3),
        lambda point: game.crowd.move_group(game.entities[:10], point),
    )
    compare(f"`save` of {count:,}", lambda: [0], lambda _: game.crowd.save(), 3)


def astar(weights, start, goal):
    return pyastar2d.astar_path(weights, start[::-1], goal[::-1], allow_diagonal=True)


def new_maps(floor):
    def ours(trips):
        navigation = NavigationSystem(Grid(floor.blocked))
        return [navigation.find_path(*trip).cells for trip in trips]

    def theirs(trips):
        weights = floor.weights(math.inf)
        return [astar(weights, *trip) for trip in trips]

    for count in 1, 10, 100:

        def batches(count=count):
            return [[floor.cells(2) for _ in range(count)] for _ in range(max(20 // count, 1))]

        compare(f"a new {floor.name} map, and {count} `find_path`", batches, ours, 3, pyastar2d=theirs)


def queries(floor):
    grid = Grid(floor.blocked)
    navigation = NavigationSystem(grid)
    rows, steps = floor.blocked.tolist(), floor.weights(0, dtype=np.int32)
    source, goal = floor.cells(2)

    def flood(costs, x, y):
        distances = tcod.path.maxarray(costs.shape)
        distances[y, x] = 0
        return tcod.path.dijkstra2d(distances, costs, 100, 141, out=distances)

    def flood_nearby(cell):
        left, top = max(cell[0] - 6, 0), max(cell[1] - 6, 0)
        whole = np.full(steps.shape, math.inf)  # As `distance_map` returns.
        near = np.s_[top : cell[1] + 7, left : cell[0] + 7]
        whole[near] = flood(steps[near], cell[0] - left, cell[1] - top)

    def relabel(cell):
        free = ~floor.blocked
        free[cell[::-1]] = False
        labels = ndimage.label(free)[0]
        return labels[source[::-1]] != labels[goal[::-1]]

    def bresenham(point):
        line = tcod.los.bresenham(cell := (int(point[0]), int(point[1])), (cell[0] + 8, cell[1] + 5))
        return not floor.blocked[line[:, 1], line[:, 0]].any()

    def four_corners(point):
        left, right, top, bottom = (int(middle + side) for middle in point for side in (-0.3, 0.3))
        return not (rows[top][left] or rows[top][right] or rows[bottom][left] or rows[bottom][right])

    def few():
        return floor.cells(5)

    def inner():
        return [(x, y) for x, y in floor.points(300) if x < grid.width - 9 and y < grid.height - 6]

    def row(name, *rest, **others):
        compare(f"{name}, {floor.name}", *rest, **others)

    row("`distance_map`", few, navigation.distance_map, 3, tcod=lambda cell: flood(steps, *cell))
    row(
        "`distance_map(max_cost=6)`", few, lambda c: navigation.distance_map(c, max_cost=6), tcod=flood_nearby
    )
    row("`would_disconnect`", few, lambda c: navigation.would_disconnect(c, source, goal), scipy=relabel)
    row("`reachable`", lambda: floor.cells(300), lambda cell: navigation.reachable(cell, goal))
    row("`line_of_sight`", inner, lambda p: grid.line_of_sight(p, (p[0] + 8, p[1] + 5)), tcod=bresenham)
    row("`is_free(radius=0.3)`", inner, lambda p: grid.is_free(p, radius=0.3), four_look_ups=four_corners)
    row("`nearest_free`", lambda: [(x // 14 * 14 + 0.4, y) for x, y in inner()], grid.nearest_free)
    row("`cell_at`", inner, grid.cell_at, a_division=lambda p: (int(p[0] // 1.0), int(p[1] // 1.0)))
    row("`center_of`", lambda: floor.cells(300), grid.center_of)
    row("`terrain_at`", lambda: floor.cells(300), grid.terrain_at)
    row(
        "`Path.waypoints`", lambda: list(map(navigation.find_path, few(), few())), lambda path: path.waypoints
    )


def edits(floor):
    grid = Grid(floor.blocked)
    navigation = NavigationSystem(grid)
    weights = floor.weights(math.inf)
    y, x = np.indices(weights.shape)

    def with_obstacle(cells):
        obstacle = grid.add_obstacle(cells[2])
        navigation.find_path(*cells[:2])
        obstacle.remove()

    def dangers():
        return [(1 + 8 / (1 + np.hypot(x - u, y - v) / 10), floor.cells(2)) for u, v in floor.cells(5)]

    def with_costs(each):
        grid.set_costs(each[0])
        navigation.find_path(*each[1])

    compare(
        f"`block` and `unblock`, {floor.name}",
        lambda: floor.cells(30),
        lambda c: (grid.block(c), grid.unblock(c)),
    )
    compare(
        f"an obstacle on, a path and the obstacle off, {floor.name}",
        lambda: [floor.cells(3) for _ in range(30)],
        with_obstacle,
        pyastar2d=lambda cells: astar(weights, *cells[:2]),
    )
    compare(
        f"`set_costs` and a path, {floor.name}",
        dangers,
        with_costs,
        pyastar2d=lambda each: astar(floor.weights(math.inf, each[0]), *each[1]),
    )


def levels():
    """Real maps, if a folder of them named shared/tmx lies beside the checkout."""
    warnings.simplefilter("ignore")
    for path in sorted((pathlib.Path(__file__).resolve().parents[2] / "shared" / "tmx").rglob("*.tmx")):
        try:
            pytmx.TiledMap(str(path))
        except Exception:  # It raises just this, for the many maps that it cannot read.
            continue
        compare(
            f"`load_level`, {path.name}",
            lambda path=path: [str(path)],
            navdemo.load_level,
            pytmx=pytmx.TiledMap,
        )


def poses():
    """A piece on a 10 x 20 board."""
    hook = Shape(
        [
            [(-1, 0), (0, 0), (1, 0), (1, 1)],
            [(0, -1), (0, 0), (0, 1), (-1, 1)],
            [(1, 0), (0, 0), (-1, 0), (-1, -1)],
            [(0, 1), (0, 0), (0, -1), (1, -1)],
        ]
    )
    for name, roof_width in ("into a corner", 0), ("under a long roof", 7), ("with no way", 10):
        blocked = np.zeros((20, 10))
        blocked[16, :roof_width] = 1
        compare(
            f"`plan_drop` {name}",
            lambda blocked=blocked: [Grid(blocked)],
            lambda grid: plan_drop(grid, hook, Pose(4, 1, 0), Pose(1, 18, 0)),
        )


def start():
    """Run this from an installed wheel. An editable install also links its kernels."""

    def microseconds(code):
        script = (
            f"import numpy, time; start = time.perf_counter(); {code}; print(time.perf_counter() - start)"
        )
        return 1e6 * min(
            float(subprocess.check_output([sys.executable, "-c", script], cwd="/")) for _ in range(7)
        )

    ours = microseconds("import navdemo as n; n.install(n.NavigationSystem(n.Grid([[0]])))")
    theirs = microseconds("import tcod.path")
    figures = f"{ours:,.0f} | importing tcod {theirs:,.0f} | {ours / theirs:.2f}"
    print(f"| import, and the first `install` | {figures} |")


def on_both_maps(part):
    return lambda: [part(Floor(size)) for size in (SMALL, LARGE)]


PARTS = {
    "frames": frames,
    "agents": agents,
    "crowd": lambda: [crowd(count) for count in (100, 10_000)],
    "maps": on_both_maps(new_maps),
    "queries": on_both_maps(queries),
    "edits": on_both_maps(edits),
    "levels": levels,
    "poses": poses,
    "start": start,
}


def main():
    print(CALLS_HEADER)
    run_parts(**PARTS)
