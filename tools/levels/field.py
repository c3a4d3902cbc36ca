"""Open country with room for 10,000: meadows, groves, lakes and a crossroads."""

import random

import numpy as np

from levels import buildings, nature
from levels.paint import blurred, cover, grown, noise, place, pockets, rounded
from levels.writer import Map, cells_of

SIZE = 256
MIDDLE = SIZE // 2


def build():
    level = Map(SIZE, SIZE, (16, 16), ["ground", "surface", "details", "things", "objects", "above"])
    x, y, shape = level.x - MIDDLE, level.y - MIDDLE, level.x.shape
    green = level.disc(MIDDLE, MIDDLE, 17)
    tracks = (np.abs(y - 14 * np.sin(x / 27)) < 3) | (np.abs(x + 16 * np.sin(y / 33)) < 3)
    tracks = rounded(tracks | (np.abs(np.hypot(x, y) - 88 - 7 * np.sin(3 * np.arctan2(y, x))) < 2.2) | green)
    # Lakes and woods thin out towards the roads, which gives them natural edges.
    remoteness = 1 - np.clip(5 * blurred(tracks, 7), 0, 1)
    wetness = (0.85 * noise(shape, 30, 12) + 0.15 * noise(shape, 7, 2)) * remoteness**0.5
    water = rounded(wetness > 0.7)
    marsh = rounded((wetness > 0.62) & (noise(shape, 16, 5) > 0.5))
    nature.lay_grass(level, 9)
    cover(level, "ground", marsh, nature.marsh)
    cover(level, "ground", tracks, nature.track)
    cover(level, "surface", level.disc(MIDDLE - 0.5, MIDDLE - 0.5, 7.2), nature.paving)
    cover(level, "surface", water, nature.water, variants=6)
    place(level, buildings.well(), MIDDLE - 1, MIDDLE - 1)
    _scatter(level, ~grown(tracks | water | marsh, 2))
    level.add_point("well", MIDDLE, MIDDLE + 2)
    return level


def _scatter(level, open_ground):
    chance, woods = random.Random(3), noise(open_ground.shape, 22, 7)
    for x, y in cells_of(open_ground & (woods < 0.55) & (level.x % 4 == 1) & (level.y % 4 == 1)):
        if chance.random() < 0.04:
            place(
                level, nature.boulder() if chance.random() < 0.4 else nature.bush(chance.randrange(4)), x, y
            )
    nature.plant(level, open_ground & ~grown(level.blocked(), 2), np.maximum(7 * (woods - 0.6), 0.015), 4)
    for x, y in cells_of(pockets(level.blocked(), MIDDLE, MIDDLE + 2)):
        place(level, nature.bush((x + y) % 4), x, y)
    nature.scatter_flowers(level, open_ground & ~level.blocked(), 1)
