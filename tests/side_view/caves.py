"""Small random caves, and where a jumper gets to in them by brute force. Lengths are tiles, and y is down."""

import collections
import itertools
import math

import numpy as np

import navdemo

TICK = 1 / 120
WEAKER = 0.9  # The share of the jump height and the air speed that the oracle has.
SPOTS = 4  # Standing places to a tile.
TOUCH = 1e-6


class Physics(
    collections.namedtuple("Physics", "width height gravity jump air_speed fall_speed max_fall drops")
):
    def profile(self, tile=1, down=1, **options):
        lengths = np.multiply([self.jump, self.air_speed, self.fall_speed, self.max_fall], tile).tolist()
        names = "jump_height", "air_speed", "fall_speed", "max_fall"
        gravity = 0, down * self.gravity * tile
        return navdemo.Profile(
            gravity=gravity, drops_through=self.drops, **dict(zip(names, lengths, strict=True)), **options
        )


def summed(cells):
    return np.pad(cells.cumsum(0).cumsum(1), ((1, 0), (1, 0)))


class Cave:
    """`rows` is an array of marks: # is solid, ^ a hazard, H a ladder, and = air with a one-way top."""

    def __init__(self, rows):
        self.rows = np.array([list(row) for row in rows.split()] if isinstance(rows, str) else rows)
        self.height, self.width = self.rows.shape
        solid = np.pad(self.rows == "#", ((0, 0), (1, 1)), constant_values=True)
        self._solid = np.vstack([solid, np.zeros_like(solid[:1])])
        self._hazard = np.pad(self.rows == "^", ((0, 0), (1, 1)))
        self._hazard = np.vstack([self._hazard, np.ones_like(solid[:1])])
        ladder = self.rows == "H"
        tops = ladder & ~np.vstack([np.zeros_like(ladder[:1]), ladder[:-1]])
        self._floor = summed(self._solid | np.pad((self.rows == "=") | tops, ((0, 1), (1, 1))))
        self._solid, self._hazard = summed(self._solid), summed(self._hazard)

    def grid(self, tile=1, down=1):
        """With `down=-1` its rows are in the other order, so that y is up."""
        rows = self.rows[::down]
        grid = navdemo.Grid(rows == "#", tile_size=tile)
        for mark, terrain in ("H", "ladder"), ("^", "hazard"):
            grid.set_terrain(np.argwhere(rows == mark)[:, ::-1], terrain)
        for y, x in np.argwhere(rows == "=").tolist():
            if 0 <= y - down < self.height:
                grid.block_edge((x, y - down), (x, y), both_ways=False)
        return grid

    def meets(self, sums, x, y, width, height, depth=TOUCH):
        """Whether boxes with their feet at some points overlap any of some `summed` cells."""
        left, right = (
            np.clip(np.floor(x + side) + 1, 0, self.width + 1).astype(int)
            for side in (depth - width / 2, width / 2 - depth)
        )
        top, bottom = (
            np.clip(np.floor(y - rise), 0, self.height).astype(int) for rise in (height - depth, depth)
        )
        return (
            sums[bottom + 1, right + 1] - sums[top, right + 1] - sums[bottom + 1, left] + sums[top, left] > 0
        )

    def in_solid(self, x, y, physics, depth=TOUCH):
        return self.meets(self._solid, x, y, physics.width, physics.height, depth)

    def in_hazard(self, x, y, physics, depth=TOUCH):
        return self.meets(self._hazard, x, y, physics.width, physics.height, depth) & (y > depth)

    def is_held(self, x, y, physics, ledges=True):
        """For feet on the line between two rows."""
        return self.meets(self._floor if ledges else self._solid, x, y + 1, physics.width, 1) & (y > 0)

    def spots(self, physics):
        """Each is x * SPOTS and y. They are on floors and ladders."""
        x, y = np.mgrid[: self.width * SPOTS + 1, math.ceil(physics.height) : self.height + 1].reshape(2, -1)
        is_free = ~(self.in_solid(x / SPOTS, y, physics) | self.in_hazard(x / SPOTS, y, physics))
        on_ladder = (x % SPOTS == SPOTS // 2) & (
            self.rows[y - 1, np.minimum(x // SPOTS, self.width - 1)] == "H"
        )
        is_held = self.is_held(x / SPOTS, y, physics)
        return {
            (x, y): held
            for x, y, held in zip(
                *(each[is_free & (is_held | on_ladder)].tolist() for each in (x, y, is_held)), strict=True
            )
        }

    def ways(self, physics):
        """By spot, those that one walk, climb or flight leads to."""
        spots = self.spots(physics)
        ways = {spot: set() for spot in spots}
        for (x, y), is_on_floor in spots.items():
            for beside in x - 1, x + 1:
                middle = (x + beside) / 2 / SPOTS
                if is_on_floor and spots.get((beside, y)) and self.is_held(middle, y, physics):
                    ways[x, y].add((beside, y))
            if x % SPOTS == SPOTS // 2 and self.rows[y - 1, x // SPOTS] == "H" and (x, y - 1) in spots:
                ways[x, y].add((x, y - 1))
                ways[x, y - 1].add((x, y))
        for start, (x, y) in self.flights(np.array(list(spots)).reshape(-1, 2), physics):
            for near in math.floor(x * SPOTS), math.ceil(x * SPOTS):
                if spots.get((near, y)):
                    ways[start].add((near, y))
        return ways

    def flights(self, spots, physics):
        """A key is held from one time to another, and then none or the opposite one."""
        keys = itertools.product((0, 0.4, 1), (-1, 1), (0, 0.12, 0.3, 0.5), (0.08, 0.2, 0.4, 9), (0, -1))
        jump, way, begin, length, then = np.tile(np.array(list(keys)).T, len(spots))
        starts = spots.repeat(len(jump) // max(len(spots), 1), axis=0)
        x, y = starts[:, 0] / SPOTS, starts[:, 1] + 0.0
        velocity = -np.sqrt(2 * physics.gravity * physics.jump * WEAKER * jump)
        alive = np.arange(len(x))
        for time in np.arange(0, 4, TICK):
            key = np.where(time < begin, 0, np.where(time < begin + length, 1, then))[alive] * way[alive]
            ahead = x + key * physics.air_speed * WEAKER * TICK
            x = np.where(self.in_solid(ahead, y, physics), x, ahead)
            faster = np.minimum(velocity + physics.gravity * TICK, physics.fall_speed)
            lower = y + (velocity + faster) / 2 * TICK
            line = np.ceil(y - TOUCH)
            has_ledges = ~(physics.drops & (jump[alive] == 0) & (line == starts[alive, 1]))
            lands = (lower > y) & (lower >= line)
            lands &= np.where(
                has_ledges, self.is_held(x, line, physics), self.is_held(x, line, physics, False)
            )
            is_bumped = (lower < y) & self.in_solid(x, lower, physics)
            y = np.where(lands, line, np.where(is_bumped, y, lower))
            velocity = np.where(is_bumped, 0, faster)
            is_lost = self.in_hazard(x, y, physics, -0.02) | (y - starts[alive, 1] > physics.max_fall)
            for each in np.flatnonzero(lands & ~is_lost).tolist():
                yield tuple(starts[alive[each]].tolist()), (x[each], int(y[each]))
            alive, x, y, velocity = (each[~(lands | is_lost)] for each in (alive, x, y, velocity))
            if not len(alive):
                return


def reachable_from(ways, start):
    found, waiting = {start}, [start]
    while waiting:
        new = ways[waiting.pop()] - found
        found |= new
        waiting += new
    return found


def random_physics(rng):
    sizes = [(0.6, 0.9), (0.8, 1.7), (0.4, 0.5), (1.4, 1.4), (2.9, 5.9), rng.uniform(0.3, [2, 3]).tolist()]
    width, height = sizes[rng.choice(len(sizes), p=[0.3, 0.2, 0.1, 0.1, 0.05, 0.25])]
    scale = 2 if height > 5 else 1
    fall_speed, max_fall = rng.choice([math.inf, math.inf, 12]), rng.choice([math.inf, math.inf, 4.5 * scale])
    jump, air_speed = rng.uniform([1.2, 3], [4.5, 9]) * scale
    return Physics(
        width, height, rng.uniform(30, 70), jump, air_speed, fall_speed, max_fall, bool(rng.random() < 0.4)
    )


def random_cave(rng, physics):
    scale = 2 if physics.height > 2.5 else 1
    width, height = rng.integers([14, 9], [24, 15]) * scale
    rows = np.full((height, width), ".")
    rows[0] = "#" if rng.random() < 0.5 else "."
    rows[-1] = "#"
    for _ in range(rng.integers(6, 22)):
        mark = rng.choice(list("####=H^."))
        across, down = {"#": rng.integers(1, [6, 4]), "H": (1, rng.integers(2, 7) * scale)}.get(
            mark, (rng.integers(1, 5), 1)
        )
        x, y = rng.integers(width), rng.integers(2, height) if mark != "." else height - 1
        rows[y : y + down, x : x + across] = mark
    return Cave(rows)
