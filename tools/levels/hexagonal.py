"""An island as a strategy game would show it."""

import functools
import random

import numpy as np
from PIL import Image

from levels import nature
from levels.buildings import BEAM, PLASTER, ROOFS
from levels.nature import GRASS, SAND, STONE, WATER
from levels.paint import canvas, conifer, noise, pockets, shade, speckled
from levels.writer import Map, Tile, cells_of

PICTURE = 28, 32
SIDE = 16
_Y, _X = np.indices(PICTURE[::-1]) + 0.5
# How far each pixel is from the middle, where 1 is the hexagon's edge.
_REACH = np.maximum(np.abs(_X - 14) / 14, np.abs(_Y - 16) / 16 + np.abs(_X - 14) / 28)


def hexagon(texture, colour, bevel=0.09):
    image, _ = canvas(*PICTURE)
    for mask, fill in (
        (_REACH <= 1, shade(colour, -bevel)),
        ((_REACH <= 1) & (_X + _Y < 28), shade(colour, bevel)),
        (_REACH <= 0.92, texture),
    ):
        image.paste(fill, None, Image.fromarray(mask))
    return image


@functools.cache
def land(colour, variant, **properties):
    return Tile.of(hexagon(speckled(colour, variant, count=30, size=PICTURE), colour), **properties)


@functools.cache
def sea(colour, variant):
    frames = (hexagon(nature.rippled(colour, variant, frame, PICTURE), colour, 0.03) for frame in range(4))
    return Tile.of(*frames, collides=True, terrain="water")


@functools.cache
def forest(variant):
    image, pen = canvas(*PICTURE)
    for number, (x, foot) in enumerate([(13, 15), (20, 21), (7, 22), (14, 27)]):
        if number != variant:
            conifer(pen, x, foot, 14, "#38805a")
    return Tile.of(image, cost=3.0, terrain="forest")


@functools.cache
def hills(variant):
    image, pen = canvas(*PICTURE)
    for x, y in (3 + 7 * (variant % 2), 8), (10 - 7 * (variant % 2), 16):
        pen.chord((x, y, x + 15, y + 15), 180, 360, "#9aa552")
        pen.chord((x + 1, y, x + 11, y + 14), 180, 360, "#c2cb78")
    return Tile.of(image, cost=2.0, terrain="hills")


@functools.cache
def mountain(variant):
    image, pen = canvas(*PICTURE)
    peak = 11 + 2 * variant
    pen.polygon((1, 24, peak, 1, 26, 24, 14, 28), shade(STONE, -0.3), shade(STONE, -0.55))
    pen.polygon((2, 24, peak, 2, peak - 1, 14, 15, 19, 13, 27), STONE)
    pen.polygon((peak - 4, 10, peak, 2, peak + 4, 10, peak + 1, 8, peak - 1, 12), "#f4f6fa")
    return Tile.of(image, collides=True)


@functools.cache
def village():
    image, pen = canvas(*PICTURE)
    for (x, y), roof in zip([(9, 6), (15, 14), (3, 15)], ROOFS, strict=False):
        pen.rectangle((x + 1, y + 4, x + 9, y + 10), PLASTER, BEAM)
        pen.polygon((x, y + 5, x + 2, y, x + 8, y, x + 10, y + 5), roof, shade(roof, -0.45))
        pen.rectangle((x + 4, y + 7, x + 5, y + 10), BEAM)
    return Tile.of(image)


def build():
    header = {"orientation": "hexagonal", "hexsidelength": SIDE, "staggeraxis": "y", "staggerindex": "odd"}
    level = Map(56, 48, PICTURE, ["ground", "things", "objects"], **header)
    shape, chance = level.x.shape, random.Random(2)
    height = 1 - np.hypot((level.x - 27.5) / 28, (level.y - 23.5) / 24) ** 3 - 0.42 * noise(shape, 6, 4)
    is_land = (height > 0) & ~(level.disc(36, 20, 3.2) | level.disc(39, 23, 2.5))
    relief, wetness = noise(shape, 5, 11) * np.clip(3 * height, 0, 1), noise(shape, 6, 6)
    peaks = is_land & (relief > 0.76)
    peaks |= pockets(~is_land | peaks, 28, 40)
    for x, y in cells_of(level.x >= 0):
        variant = chance.randrange(4)
        if not is_land[y, x]:
            ground, thing = sea("#62aad2" if height[y, x] > -0.25 else WATER, variant), None
        elif peaks[y, x]:
            ground, thing = land("#a6ab84", 0), mountain(variant)
        else:
            ground, thing = _lowland(height[y, x], relief[y, x], wetness[y, x], variant)
        level.put("ground", x, y, ground)
        if thing:
            level.put("things", x, y, thing)
    _settle(level, is_land)
    return level


def _lowland(height, relief, wetness, variant):
    if height < 0.13:
        return land(SAND, variant), None
    if relief > 0.64:
        return land("#aebb66", variant), hills(variant)
    if wetness > 0.66:
        return land("#5f9d52", variant), forest(variant)
    return land(GRASS if wetness > 0.25 else "#a2c064", variant), None


def _settle(level, is_land):
    """Each village takes the open cell nearest to where it is wanted."""
    open_cells = [cell for cell in cells_of(is_land) if cell not in level.layers["things"]]
    for name, wanted in {
        "harbour": (28, 44),
        "north": (26, 6),
        "west": (7, 22),
        "east": (49, 26),
        "capital": (28, 24),
    }.items():
        x, y = min(open_cells, key=lambda cell: np.hypot(*np.subtract(cell, wanted)))
        level.put("things", x, y, village())
        level.add_point(name, x, y, "village")
