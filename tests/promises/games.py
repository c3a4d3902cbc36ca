"""A game is plain data, drawn from a seed. Places are cells, and lengths tiles on the ground."""

import dataclasses
import math

import numpy as np
from scipy import ndimage

import navdemo
from navdemo.grid.access import geometry_of
from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.grid.grid import shaped_grid
from navdemo.grid.plane import ground_at
from tests.modes import MODES

RADIUS, WIDE = 0.3, 0.7
RATES = 10, 30, 60
CELLS_EACH = 6  # Of open ground, for each agent.
DEEPEST_DEAD_END = 3
FIRST_ACTION_GAME = 1_000_000  # A seed...
FIRST_WITH_SHAPES = 2_000_000  # ...like this. From there on, odd seeds are action games.
FIRST_WITH_DRIFT = 6_000_000
DRIFT_TIME = 3
SQUARE = np.ones((2, 2), bool)


@dataclasses.dataclass(frozen=True)
class Npc:
    start: tuple
    speed: float
    order: str  # A method of `Agent`, or "move_group", "queue" or "idle".
    target: object = None  # A cell, a list of them, or the index of a leader.
    options: dict = dataclasses.field(default_factory=dict)
    traits: dict = dataclasses.field(default_factory=dict)
    has_key: bool = False

    @property
    def radius(self):
        return self.traits.get("radius", RADIUS)


@dataclasses.dataclass(frozen=True)
class Game:
    seed: int
    mode: object
    lattice: str
    chars: np.ndarray  # `#` is a wall, `~` dear ground, `D` a locked door and `,` where nobody is sent.
    fences: list
    links: list  # Each is from, to, duration and capacity.
    npcs: list
    hz: int
    is_repeated: bool  # Orders are given in every frame.
    is_rounded: bool  # The game rounds positions to whole pixels.
    # Each is the time, and "wall" with a cell, "knock" or "pause" with an agent and more, "save" or "halt".
    incidents: list
    shapes: tuple = ()  # Outlines on the ground. They cover no centre, and leave room to pass.
    drift: tuple = ()  # The velocity of points to go to or flee from, until they reach their cells.

    def replace(self, **changes):
        return dataclasses.replace(self, **changes)

    def new_grid(self):
        height, width = self.chars.shape
        if self.lattice == "hexagons":
            layout = {"axis": "y", "first_shifted": False, "hexagonal": True}
            geometry = StaggeredGeometry(width, height, (16, 900), (32, -28), **layout)
        elif self.lattice == "diamonds":
            geometry = Geometry(width, height, (9, 900), (32, -16), (-32, -16), (32, 32))
        else:
            tall = 32 if self.lattice == "squares" else 48
            geometry = Geometry(width, height, (0, 0), (32, 0), (0, tall), (32, tall))
        costs = np.where(self.chars == "~", 8.0, 1.0)
        grid = shaped_grid(geometry, self.chars == "#", costs, self.mode.diagonals)
        for fence in self.fences:
            grid.block_edge(*fence)
        for door in cells_of(self.chars == "D"):
            grid.add_obstacle(door, key="key")
        for start, end, duration, capacity in self.links:
            grid.add_link(start, end, cost=1, duration=duration, capacity=capacity)
        for outline in self.shapes:
            grid.add_shape([geometry.world_at(x, y) for x, y in outline])
        return grid

    def __str__(self):
        fields = (f"{each.name}={getattr(self, each.name)}" for each in dataclasses.fields(self))
        options = ", ".join(each for each in fields if not each.startswith(("chars", "npcs")))
        return "\n".join([*map("".join, self.chars), options, *map(str, self.npcs)])


def cells_of(mask):
    return [(int(x), int(y)) for y, x in np.argwhere(mask)]


def profile_of(npc):
    return navdemo.Profile(keys=["key"] * npc.has_key, size=math.ceil(2 * npc.radius))


def on_ground(grid, points):
    points = np.asarray(points, float)
    return np.stack(geometry_of(grid).ground_offsets(points[..., 0], points[..., 1]), axis=-1)


class _Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, share):
        return self.rng.random() < share

    def shuffled(self, items):
        return [items[index] for index in self.rng.permutation(len(items))]


def _draw_map(dice):
    """All of it is joined, and no dead end is deeper than a few cells."""
    while True:
        width, height = dice.rng.integers(4, 13, 2)
        is_open = dice.rng.random((height, width)) >= dice.pick(0, 0.1, 0.2, 0.3)
        if width >= 7 and dice.chance(0.3):
            x, y = dice.rng.integers(3, width - 3), dice.rng.integers(height - 1)
            is_open[:, x] = False
            is_open[y : y + dice.pick(1, 2), x - 1 : x + 2] = True
        rooms = ndimage.binary_opening(is_open, SQUARE)
        is_open &= ndimage.binary_dilation(rooms, iterations=DEEPEST_DEAD_END, mask=is_open)
        regions, _ = ndimage.label(is_open)
        is_open &= regions == np.bincount(regions[is_open], minlength=2).argmax()
        if (is_open & rooms).sum() >= CELLS_EACH:
            break
    chars = np.where(is_open, ".", "#")
    if dice.chance(0.2):
        stripe = chars[1 : dice.rng.integers(2, height), dice.rng.integers(1, width - 1)]
        stripe[stripe == "."] = "~"
    return chars, int((is_open & rooms).sum())


def _furnish(dice, game):
    """Add a door, links and thin walls that cut nothing off."""
    chars, free = game.chars, dice.shuffled(cells_of(game.chars == "."))
    if len(free) < 14:
        return
    if dice.chance(0.2):
        chars[free.pop()[::-1]] = "D"
    for _ in range(dice.pick(0, 0, 0, 1, 2)):
        start, end = free.pop(), free.pop()
        if math.dist(start, end) >= 3:
            chars[start[::-1]] = chars[end[::-1]] = ","
            game.links.append((start, end, dice.pick(0, 0.5), dice.pick(None, 1, 2)))
    rooms = ndimage.binary_erosion(chars != "#", np.ones((3, 3)))
    for x, y in dice.shuffled(cells_of(rooms))[: dice.pick(0, 0, 1, 3)]:
        if all(math.dist((x, y), fence[0]) > 2 for fence in game.fences):
            game.fences.append(((x, y), (x + 1, y)))


def _draw_traits(dice, game, is_mixed):
    traits = {}
    if is_mixed:
        traits = {"mass": dice.pick(None, None, 0.2, 5, math.inf), "team": dice.pick(None, 0, 1)}
    if game.mode.avoidance != "tiles" and dice.chance(0.1):
        traits |= {"acceleration": dice.pick(None, 8), "turn_rate": dice.pick(2, 4)}
    if game.shapes and game.lattice == "squares" and dice.chance(0.3):
        traits["box"] = (2 * RADIUS * 32, dice.pick(2 * RADIUS, 0.7) * 32)
    return traits


def _draw_npcs(dice, game, count):
    free = cells_of(game.chars == ".")
    starts, spots = dice.shuffled(free), dice.shuffled(free)
    spots = [spots[0], *[spot for spot in spots if math.dist(spot, spots[0]) >= 2][:2]]
    goal, reach = spots[0], dice.pick(1.125, 1.5, 2.5) * (1.5 if game.lattice == "oblongs" else 1)
    orders = [
        *[("go_to", goal, {}), ("follow", 0, {"distance": reach})] * 2,
        ("go_to", goal, {"within": reach, "in_sight": dice.chance(0.5)}),
        ("go_to", dice.pick(goal, *cells_of(game.chars == "#")[:1]), {"closest": True}),
        ("go_to_nearest", spots, dice.pick({}, {"within": reach}, {"claim": True})),
        ("move_group", goal, {"formation": dice.pick("keep", "box", "line", "wedge")}),
        ("flee", goal, {"distance": reach + 1}),
        *[(kind, spots[:2], {}) for kind in ("patrol", "queue") if len(spots) > 1],
    ]
    common, is_mixed = dice.pick(*orders), dice.chance(0.25)
    for index, start in enumerate(starts[:count]):
        own = dice.pick(*orders, ("go_to", dice.pick(*free), {}), ("wander", None, {"distance": reach}))
        order = dice.pick(common, common, own, own if dice.chance(0.7) else ("idle", None, {}))
        order = ("go_to", spots[-1], {}) if order[0] == "follow" and not index else order
        speed, traits = dice.pick(2, 3, 4, 4, 6), _draw_traits(dice, game, is_mixed)
        if not index and count > 1 and dice.chance(0.2):
            speed, order = 0, ("idle", None, {})
        game.npcs.append(Npc(start, speed, *order, traits, dice.chance(0.5)))


def _widen_one(dice, game):
    """The last, if it has room to begin with."""
    npc, grid = game.npcs[-1], game.new_grid()
    others = [other.start for other in game.npcs[:-1]]
    is_apart = all(math.dist(npc.start, start) > 1 for start in others)
    if is_apart and grid.is_free(grid.center_of(npc.start), radius=WIDE * geometry_of(grid).tile):
        game.npcs[-1] = dataclasses.replace(npc, traits=npc.traits | {"radius": WIDE, "box": None})


def _draw_incidents(dice, game):
    named = [
        cell for npc in game.npcs if npc.order != "follow" for cell in np.reshape(npc.target or (), (-1, 2))
    ]
    rooms = ndimage.binary_erosion(game.chars == ".", np.ones((3, 3)))
    spare = [cell for cell in cells_of(rooms) if all(math.dist(cell, each) > 1.5 for each in named)]
    if spare and not game.fences and dice.chance(0.2):
        game.incidents.append((dice.pick(0.3, 1, 2), "wall", dice.pick(*spare)))
    if dice.chance(0.2):
        offset = tuple(dice.rng.integers(-60, 60, 2).tolist())
        game.incidents.append((dice.pick(0.5, 2, 4), "knock", int(dice.rng.integers(len(game.npcs))), offset))
    if dice.chance(0.15):
        game.incidents.extend((time, "save") for time in (0.2, dice.pick(0.7, 1.3), dice.pick(2.1, 3.4)))


def draw_game(seed, mode=None):
    dice = _Dice(seed)
    drawn = dice.pick(*MODES, *(each for each in MODES if each.avoidance))
    lattice = dice.pick("squares", "squares", "oblongs", "diamonds", "hexagons")
    chars, room = _draw_map(dice)
    habits = dice.pick(*RATES), dice.chance(0.3), dice.chance(0.15)
    game = Game(seed, mode or drawn, lattice, chars, [], [], [], *habits, [])
    _furnish(dice, game)
    game = _with_shapes(dice, game) if seed >= FIRST_WITH_SHAPES else game
    _draw_npcs(dice, game, min(int(dice.rng.integers(1, 9)), room // CELLS_EACH))
    if game.mode.avoidance != "tiles" and lattice != "hexagons" and dice.chance(0.4):
        _widen_one(dice, game)
    _draw_incidents(dice, game)
    is_action = seed % 2 if seed >= FIRST_WITH_SHAPES else seed >= FIRST_ACTION_GAME
    game = _as_action_game(dice, game) if is_action else game
    if seed < FIRST_WITH_DRIFT:
        return game
    drift = tuple((dice.rng.uniform(-1, 1, 2) * dice.pick(3, 20, 50)).round(1).tolist())
    return game.replace(drift=drift, is_repeated=True, incidents=[*game.incidents, (DRIFT_TIME, "halt")])


def _with_shapes(dice, game):
    """Posts where cells meet: alone in the open, or as bumps on a wall."""
    geometry = geometry_of(game.new_grid())
    cells = dice.shuffled(cells_of(game.chars != "#"))
    size = 0.005 if game.lattice == "hexagons" else 0.12
    shapes = []
    for cell in cells[: 1 + len(cells) // dice.pick(4, 10)]:
        centre = np.array(ground_at(geometry.plane, *geometry.centres_of(np.array([cell]))[0]))
        corner = centre + dice.pick(*geometry.corners())
        turns = dice.rng.uniform(0, math.tau) + np.linspace(0, math.tau, dice.pick(3, 4, 12), endpoint=False)
        is_apart = all(math.dist(corner, other[0]) > 1.2 for other in shapes)
        shapes += [
            (corner + size * np.stack([np.cos(turns), np.sin(turns)], axis=-1)).round(3).tolist()
        ] * is_apart
    return game.replace(shapes=tuple(shapes))


def _for_action(dice, game, npc):
    if npc.order == "follow":
        reach = npc.options["distance"] + dice.pick(0, 1)
        more = {"distance": reach, "surround": dice.chance(0.6), "min_distance": dice.pick(0, reach / 2)}
        return dataclasses.replace(npc, options=more)
    if npc.order in ("patrol", "wander"):
        return dataclasses.replace(npc, options=npc.options | {"pause": dice.pick(0.4, (0, 0.7))})
    if npc.order == "move_group" or not npc.speed or dice.chance(0.4):
        return npc
    if dice.chance(0.5):
        way = dice.pick((1, 0), (0, -1), (-1, 1), tuple(dice.rng.uniform(-1, 1, 2).round(2).tolist()))
        return dataclasses.replace(npc, order="steer", target=None, options={"direction": way})
    stops = dice.shuffled(cells_of(game.chars == "."))[: dice.pick(1, 2)]
    return dataclasses.replace(npc, order="walk", target=stops, options={})


def _as_action_game(dice, game):
    """One with a player or someone on rails, enemies that keep off or close in, pauses and slow pushes."""
    npcs = [
        _for_action(dice, game, npc) if not index or npc.order in ("follow", "patrol", "wander") else npc
        for index, npc in enumerate(game.npcs)
    ]
    incidents = [(*each, dice.pick(0, 0.3)) if each[1] == "knock" else each for each in game.incidents]
    if dice.chance(0.3):
        index, time = int(dice.rng.integers(len(npcs))), dice.pick(0.2, 0.9)
        incidents += [(time, "pause", index, True), (time + dice.pick(0.1, 1.5), "pause", index, False)]
    return game.replace(npcs=npcs, incidents=incidents)
