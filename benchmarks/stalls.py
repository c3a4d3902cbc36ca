"""Whether anything that a game does can stall a frame, or keep a new order waiting.

python -m benchmarks stalls [--runs 3] [--mixes 0] [words of a row's name ...]

Each row is played several times. The same calls give the same frames, so each frame counts with its least
time, which leaves out the machine's noise. A quiet frame is the same frame of a game that does nothing, with
the largest crowd that the row has.
`--mixes` searches for further stalls instead, with seeded games that do several rows at random times.
"""

import argparse
import functools
import gc

import esper
import numpy as np

import navdemo
from benchmarks.support import maps
from benchmarks.support.timing import milliseconds
from navdemo import Agent, Profile, Status

DT, BUDGET_MS, FRAMES, SPEED = 1 / 60, 2, 100, 4
ROWS = {}
rooms = functools.cache(functools.partial(maps.generate, "rooms"))


class Game:
    """A crowd on its way across a map of rooms, and one more agent, who is idle in the corner room."""

    def __init__(self, count, side, has_posts):
        self.map, self.random = rooms(side), np.random.default_rng(0)
        self.grid = navdemo.Grid(self.map.blocked)
        if has_posts:
            maps.add_posts(self.grid)
        self.navigation = navdemo.NavigationSystem(self.grid, budget_ms=BUDGET_MS)
        self.navigation.prepare()
        self.crowd, self.free = navdemo.install(self.navigation), self.map.free_cells(100_000)
        self.agents = [self.spawn(*trip) for trip in self.points(2 * count).reshape(-1, 2, 2).tolist()]
        self.probe = self.spawn((3.5, 3.5))
        esper.process(0)
        while self.navigation.stats.pending or Status.WAITING in self.crowd.statuses:
            esper.process(0)
        for _ in range(60):
            esper.process(DT)

    def cells(self, count):
        return self.free[self.random.integers(len(self.free), size=count)]

    def points(self, count):
        return self.cells(count) + 0.5

    def walls(self, count):
        return self.random.permutation(np.argwhere(self.map.blocked))[:count, ::-1]

    def spawn(self, point, goal=None):
        esper.create_entity(agent := Agent(point, speed=SPEED, goal=goal))
        return agent


def row(name, agents=2000, side=512, has_posts=False):
    """A row acts once, and may return what to do before each frame."""
    return lambda act: ROWS.setdefault(name, (act, agents, side, has_posts))[0]


def box(x, y, side):
    return np.mgrid[x : x + side, y : y + side].reshape(2, -1).T


@row("block two far cells, 10,000 agents", 10_000)
@row("block two far cells")
def far_cells(game):
    game.grid.block([(25, 25), (490, 490)])


@row("17 scattered edits, 10,000 agents", 10_000)
@row("17 scattered edits")
def scattered(game):
    for cell in game.cells(17):
        game.grid.block(cell)


@row("build a cell a frame, 5,000 agents", 5000)
def build(game):
    return lambda frame: game.grid.block(game.cells(1))


@row("dig a cell a frame, 5,000 agents", 5000)
def dig(game):
    walls = game.walls(FRAMES)
    return lambda frame: game.grid.unblock(walls[frame])


@row("paint a danger map")
def paint(game):
    def twenty_patches(frame):
        cells = np.concatenate([box(*corner, 7) for corner in game.random.integers(20, 500, (20, 2))])
        game.grid.set_cost(cells, 1 + frame % 5)

    return twenty_patches


@row("13 of go_to(within=150)")
def within(game):
    for agent, point in zip(game.agents, game.points(13), strict=False):
        agent.go_to(point, within=150)


@row("1,000 of go_to_nearest, 1,000 points each")
def nearest(game):
    for agent in game.agents[:1000]:
        agent.go_to_nearest(game.points(1000))


@row("drop 200 x 200 on 1,000 agents", 6500)
def drop(game):
    game.grid.add_obstacle(box(150, 150, 200))


@row("spawn 5,000 on one point")
def pile(game):
    for _ in range(5000):
        game.spawn((250.5, 250.5))


@row("delete 10,000", 10_000)
def delete(game):
    for entity in game.crowd.entities[:10_000].tolist():
        esper.delete_entity(entity)


@row("a new radius, 2048 x 2048", side=2048)
@row("a new radius, among posts", has_posts=True)
@row("a new radius")
def radius(game):
    game.agents[0].radius = 0.9


@row("a crate moves in every frame, among posts", has_posts=True)
@row("the first shape: a crate moves in every frame")
def crate(game):
    shape = game.grid.add_shape(maps.square((250.5, 250.5), 0.9))
    return lambda frame: shape.move((0.05, 0.02))


@row("a new profile, 2048 x 2048", side=2048)
@row("a new profile")
def profile(game):
    game.agents[0].profile = Profile(elsewhere=2)


@row("one set_cost(cell, 0.5)")
def road(game):
    game.grid.set_cost(game.cells(1), 0.5)


@row("one unblock")
def unblock(game):
    game.grid.unblock((260, 250))


@row("1,000 of flee(distance=30)")
def flee(game):
    for agent in game.agents[:1000]:
        agent.flee(np.add(agent.position, 1), distance=30)


@row("5,000 of wander", 5000)
def wander(game):
    for agent in game.agents:
        agent.wander(distance=8, pause=0)


@row("50 spawns and 50 deletes a frame, 10,000 agents", 10_000)
def churn(game):
    def come_and_go(frame):
        for entity in game.random.choice(game.crowd.entities[:10_000], 50, replace=False).tolist():
            esper.delete_entity(entity, immediate=True)
        for trip in game.points(100).reshape(-1, 2, 2).tolist():
            game.spawn(*trip)
        esper.get_component(Agent)  # esper's own query is not timed.

    return come_and_go


@row("2,000 new goals, among posts", has_posts=True)
@row("10,000 new goals", 10_000)
def goals(game):
    for agent, point in zip(game.agents, game.points(len(game.agents)).tolist(), strict=True):
        agent.go_to(point)


@row("10,000 arrive at once", 10_000)
def halt(game):
    for agent in game.agents:
        agent.go_to(agent.position)


@row("10,000 change their radius", 10_000)
def resize(game):
    for agent in game.agents:
        agent.radius = 0.4


@row("2,000 follow one leader")
def follow(game):
    for agent in game.agents[1:]:
        agent.follow(int(game.crowd.entities[0]), distance=3)


@row("wall in every agent, 5,000 agents", 5000)
def ambush(game):
    ahead = game.crowd.positions + game.crowd.headings
    game.grid.block(np.clip(ahead[:-1], 10, 511).astype(int))


@row("a door flaps, 500 links")
def links(game):
    for pair in game.cells(1000).reshape(-1, 2, 2).tolist():
        link = game.grid.add_link(*map(tuple, pair), cost=50)

    def flap(frame):
        link.enabled = frame % 2 == 0

    return flap


@row("2,000 teleported deep into rock")
def entomb(game):
    game.grid.block(box(100, 100, 250))
    for agent, point in zip(game.agents, game.random.uniform(150, 300, (2000, 2)).tolist(), strict=False):
        agent.position = point


@row("repaint the whole map every ten frames")
def repaint(game):
    everywhere = box(0, 0, game.grid.width)
    return lambda frame: game.grid.set_cost(everywhere, 1 + frame / 50) if frame % 10 == 0 else None


@row("twenty profiles")
def profiles(game):
    for index, agent in enumerate(game.agents):
        agent.profile = Profile(size=1 + index % 2, elsewhere=1 + index % 20)


@row("1,000 of flee(distance=400)")
def rout(game):
    for agent in game.agents[:1000]:
        agent.flee(agent.position, distance=400)


@row("1,000 patrols of 1,000 points")
def patrol(game):
    for agent in game.agents[:1000]:
        agent.patrol(game.points(1000))


@row("2,000 to one goal, among posts", has_posts=True)
@row("10,000 to one goal", 10_000)
def rally(game):
    for agent in game.agents:
        agent.go_to((250.5, 250.5))


@row("10,000 to one sealed goal, closest", 10_000)
def siege(game):
    game.grid.block(box(245, 245, 11))
    for agent in game.agents:
        agent.go_to((250.5, 250.5), closest=True)


@row("move_group of 1,000")
def army(game):
    for index, agent in enumerate(game.agents[:1000]):
        agent.position = 100.5 + index % 32, 100.5 + index // 32
    game.crowd.move_group(game.crowd.entities[:1000], (400.5, 420.5), formation="box")


@row("move_group of 1,000 from all over the map")
def muster(game):
    game.crowd.move_group(game.crowd.entities[:1000], (400.5, 420.5))


@row("100 groups of 10")
def squads(game):
    for point, goal in game.points(200).reshape(-1, 2, 2):
        game.crowd.move_group(game.crowd.near(point, 60)[:10], goal, formation="wedge")


@row("1,000 claim among 1,000 points")
def claims(game):
    trees = game.points(1000)
    for agent in game.agents[:1000]:
        agent.go_to_nearest(trees, within=1.5, claim=True)


@row("1,000 of go_to(within=30, in_sight=True)")
def archers(game):
    for agent, point in zip(game.agents, game.points(1000), strict=False):
        agent.go_to(point, within=30, in_sight=True)


def mix(seed):
    """Four of the rows that keep the crowd as it is, each begun in a frame of its own."""
    random = np.random.default_rng(seed)
    acts = list(dict.fromkeys(act for act, *_ in ROWS.values() if act not in (pile, delete, churn)))
    starts = dict(zip(random.permutation(60).tolist(), random.permutation(acts)[:4], strict=False))

    def act(game):
        going = []

        def each_frame(frame):
            going.append(starts[frame](game) if frame in starts else None)
            for action in filter(None, going):
                action(frame)

        return each_frame

    return ", ".join(starts[frame].__name__ for frame in sorted(starts)), (act, 2000, 512, False)


def play(act, count, *level):
    """Each frame's milliseconds, the frames that a new order waits, the largest crowd."""
    game = Game(count, *level)
    gc.collect()
    gc.freeze()  # As a game should after loading: a full collection takes longer than many frames.
    each_frame, times, waited = act(game), [], 0
    for frame in range(FRAMES):
        if each_frame:
            each_frame(frame)
        if frame == 3:
            game.probe.go_to((8.5, 3.5))
        times.append(milliseconds(esper.process, DT))
        waited += game.probe.status == Status.WAITING
    count = max(count, len(game.crowd.entities) - 1)
    game.crowd.uninstall()
    esper.clear_database()
    gc.unfreeze()
    return times, waited, count


@functools.cache
def least_of(runs, act, *game):
    return [np.min(values, axis=0) for values in zip(*(play(act, *game) for _ in range(runs)), strict=True)]


def nothing(game):
    pass


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--mixes", type=int, default=0)
    options = parser.parse_args()
    print(f"Milliseconds, at a budget of {BUDGET_MS}.\n")
    print("| what the game does | quiet | median | p99 | worst | over quiet, in budgets | frames waited |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (act, count, *level) in list(map(mix, range(options.mixes))) or ROWS.items():
        if any(word in name for word in options.words or [""]):
            times, waited, largest = least_of(options.runs, act, count, *level)
            quiet = least_of(options.runs, nothing, largest, *level)[0]
            excess = max(times - np.maximum(quiet, np.median(quiet))) / BUDGET_MS
            figures = np.median(quiet), *np.percentile(times, [50, 99, 100]), excess
            print(f"| {name} | {' | '.join(f'{value:.1f}' for value in figures)} | {waited} |", flush=True)
