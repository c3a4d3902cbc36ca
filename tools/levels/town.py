"""A walled market town on a river, with farms and a marsh outside."""

import functools
import random

import numpy as np

from levels import buildings, nature
from levels.paint import cover, grown, noise, place, pockets, rounded
from levels.writer import Map, cells_of, listed

WALLS = 10, 6, 108, 66  # Left, top, width and height.
STREETS = (20, 4), (37, 6), (56, 4)  # Top and width. Each has a bridge.
AVENUES = (27, 4), (47, 6), (68, 4), (102, 4)  # Left and width.
LANES = 12, 29, 48, 65  # Top of each back lane.
SQUARE = 49.5, 39.5
COUNTRY_ROAD = 82
WAYS_IN = {"inn": (64, 37), "bakery": (34, 37), "cottage": (40, 56)}  # Each has the house nearest to that.
PADDOCK = 24, 33, 44  # The columns at which its fence begins, opens and ends.


def build():
    level = Map(128, 96, (16, 16), ["ground", "surface", "details", "things", "objects", "above"])
    river = np.abs(level.x - 86 - 3.5 * np.sin(level.y / 9 + 0.6) - 1.5 * np.sin(level.y / 4.3)) < 3.6
    lake = np.hypot((level.x - 108) / 1.7, level.y - 92) + 4 * noise(river.shape, 6, 1) < 8.5
    water = rounded(river | lake)
    inside = level.box(*WALLS)
    streets, tracks = _roads(level, inside, river)
    square = level.disc(*SQUARE, 11.2)
    marsh = rounded(grown(lake, 9) & (noise(river.shape, 5, 4) > 0.25) & ~grown(tracks | inside) & ~water)
    nature.lay_grass(level, 3)
    cover(level, "ground", marsh, nature.marsh)
    cover(level, "ground", tracks, nature.track)
    cover(level, "surface", streets & ~water, nature.cobbles)
    cover(level, "surface", square, nature.paving)
    cover(level, "surface", water, nature.water, variants=6)
    farms = _farms(level) | _paddock(level)
    for top, lanes in (*STREETS, (COUNTRY_ROAD, 4)):
        buildings.span(level, river & water, top, lanes)
    _fortify(level, inside, streets | tracks | water)
    _market(level)
    taken = streets | tracks | square | grown(water) | farms | marsh
    doorsteps = _houses(level, taken)
    _greenery(level, taken, inside)
    level.add_point("gate", 49, 70)
    level.add_point("well", 49, 42)
    for name, (x, y) in WAYS_IN.items():
        step = min(doorsteps, key=lambda cell: abs(cell[0] - x) + abs(cell[1] - y))
        level.add_point(f"{name} door", *step, properties=listed([("map", name)]))
    return level


def _roads(level, inside, river):
    streets, tracks = np.zeros_like(inside), np.zeros_like(inside)
    for top, width in STREETS:
        streets |= level.box(14, top, 100, width)
    for left, width in AVENUES:
        streets |= level.box(left, 12, width, 56)
    streets |= level.box(10, 37, 108, 6) | level.box(47, 6, 6, 66)
    for top in LANES:
        tracks |= level.box(14, top, 100, 3) & ~grown(river, 2)
    for left in 14, 111:
        tracks |= level.box(left, 12, 3, 56)
    tracks |= level.box(0, 37, 128, 6) | level.box(47, 0, 6, 96) | level.box(0, COUNTRY_ROAD, 98, 4)
    tracks |= (np.abs(np.hypot(level.x - 97, level.y - 57) - 26.5) < 2) & (level.x > 96) & (level.y > 56)
    return streets, rounded(tracks | level.box(122, 40, 4, 18))


def _farms(level):
    plots = (6, 75, 16, 6, 0), (24, 75, 20, 6, 1), (56, 75, 20, 6, 0), (12, 87, 18, 7, 1), (56, 87, 19, 7, 2)
    farms = np.zeros(level.x.shape, bool)
    for *box, crop in plots:
        cover(
            level,
            "surface",
            level.box(*box),
            functools.partial(nature.crops, ("#e3bf52", "#7dba4c", "#a78bd0")[crop]),
        )
        farms |= level.box(*box)
    place(level, buildings.house(6, 2), 35, 88)
    return farms


def _fortify(level, inside, openings):
    left, top, width, height = WALLS
    right, bottom = left + width - 3, top + height - 3
    corners = [(x, y) for x in (left - 1, right) for y in (top - 1, bottom)]
    gates = [(x, y) for x in (43, 53) for y in (top - 1, bottom)] + [
        (x, y) for x in (left - 1, right) for y in (33, 43)
    ]
    wall = inside & ~level.box(left + 2, top + 2, width - 4, height - 4) & ~openings
    cover(level, "things", wall, buildings.rampart)
    for x, y in corners + gates:
        place(level, buildings.tower(), x, y)


def _market(level):
    place(level, buildings.well(), 49, 39)
    for style, (x, y) in enumerate([(42, 33), (55, 33), (42, 45), (55, 45)]):
        place(level, buildings.stall(style), x, y)
    for x in 39, 60:
        for y in 36, 38, 41, 43:
            place(level, buildings.post(), x, y)
    for x, y in (46, 31), (53, 31), (46, 48), (53, 48):
        place(level, nature.slim_tree(x % 3), x, y)


def _paddock(level):
    """A fence along the country road. Its gate is narrower than a tile, and straddles two."""
    left, gate, right = PADDOCK
    for x in range(left, right):
        ends = {gate: {"right": 9}, gate + 1: {"left": 7}}.get(x, {})
        place(level, buildings.fence(**ends), x, COUNTRY_ROAD - 1)
    return level.box(left, COUNTRY_ROAD - 1, right - left, 1)


def _houses(level, taken):
    """Rows of houses that face each street and lane, with alleys between. Returns doorsteps."""
    chance, depth = random.Random(5), buildings.HOUSE_DEPTH
    taken = taken | level.blocked()
    doorsteps = []
    for front in sorted([*LANES, *(top for top, _ in STREETS)]):
        x = 17
        while x < 108:
            width = chance.choice((3, 4, 4, 5, 5, 6))
            if taken[front - depth : front, x : x + width].any():
                x += 1
            elif chance.random() < 0.14:
                place(level, nature.slim_tree(chance.randrange(4)), x + 1, front - 2)
                x += 3
            else:
                style = chance.randrange(len(buildings.ROOFS))
                place(level, buildings.house(width, style), x, front - depth)
                doorsteps.append((x + buildings.door_column(width, style), front))
                x += width
                if chance.random() < 0.3 and not taken[front - depth : front, x].any():
                    place(level, buildings.barrel(), x, front - 1)
                    for y in range(front - depth, front - 1):
                        place(level, nature.bush(y % 4), x, y)
                    x += 1
    return doorsteps


def _greenery(level, taken, inside):
    open_ground = ~taken & ~grown(level.blocked())
    woods = np.where(inside, 0.55, 2.2 * noise(taken.shape, 12, 8) - 0.35)
    nature.plant(level, open_ground & ~grown(taken), woods, 2)
    for x, y in cells_of(pockets(level.blocked(), 49, 42)):
        place(level, nature.bush((x + y) % 4), x, y)
    nature.scatter_flowers(level, ~taken & ~level.blocked(), 6)
