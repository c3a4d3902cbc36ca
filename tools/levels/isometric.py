"""A palace garden on a slab of earth, seen from a corner."""

import functools
import random

import numpy as np

from levels import nature
from levels.nature import DIRT, GRASS, LEAVES, PETALS, STONE, WATER, WOOD
from levels.paint import SHADOW, blot, canvas, conifer, foliage, grown, noise, shade, speckled
from levels.writer import Map, Tile, cells_of

SIZE = 56
PICTURE = 32, 64
DEPTH = 12  # Pixels of earth under the ground.
GROUND_TOP = PICTURE[1] - DEPTH - 16
_Y, _X = np.indices(PICTURE[::-1]) + 0.5


def block(top, side, lift=0, depth=DEPTH):
    """A block whose top, a colour or a texture, is `lift` pixels off the ground."""
    image, _ = canvas(*PICTURE)
    pixels, half_height = np.array(image), 8 - np.abs(_X - 16) / 2
    below = _Y - (GROUND_TOP + 8 - lift)
    for is_left, tone in (True, -0.12), (False, -0.36):
        face = np.asarray(speckled(shade(side, tone), 1, count=160, size=PICTURE))
        mask = (below > 0) & (below <= half_height + depth) & ((_X < 16) == is_left)
        pixels[mask] = face[mask]
    texture = np.asarray(speckled(top, 2, count=150, size=PICTURE) if isinstance(top, str | tuple) else top)
    mask = np.abs(below) <= half_height
    pixels[mask] = texture[mask]
    image.frombytes(pixels.tobytes())
    return image


@functools.cache
def ground(colour, is_dark, **properties):
    return Tile.of(block(shade(colour, -0.04 * is_dark), "#9a7349"), **properties)


@functools.cache
def water(variant):
    def ripples(frame):
        image, _ = canvas(*PICTURE, WATER)
        image.paste(nature.rippled(WATER, variant, frame, (20, 8)), (6, GROUND_TOP + 7))
        return image

    return Tile.of(
        *(block(ripples(frame), WATER, -3, DEPTH - 3) for frame in range(4)), collides=True, terrain="water"
    )


@functools.cache
def low_wall(colour, height):
    return Tile.of(block(shade(colour, 0.12), colour, height, height), collides=True)


@functools.cache
def flower_bed(variant):
    image, pen = canvas(*PICTURE)
    chance = random.Random(variant)
    for _ in range(9):
        u, v = chance.uniform(-6, 6), chance.uniform(-6, 6)
        x, y = 16 + u - v, GROUND_TOP + 8 + (u + v) / 2
        pen.line((x, y, x, y - 2), LEAVES[1])
        blot(pen, x, y - 3, 0.9, shade(PETALS[variant % 4], chance.uniform(-0.1, 0.2)))
    return Tile.of(image, cost=4.0, terrain="flowers")


@functools.cache
def tree(variant):
    """Its trunk and its crown."""
    (trunk, low), (crown, high), foot = canvas(*PICTURE), canvas(*PICTURE), GROUND_TOP + 9
    low.ellipse((6, foot - 5, 28, foot + 4), SHADOW)
    low.rectangle((14, foot - 14, 18, foot), WOOD, shade(WOOD, -0.45))
    if variant:
        foliage(high, 15.5, foot - 23, 13, ("#eea2b8", *LEAVES)[variant - 1], variant)
    else:
        conifer(high, 16, foot - 9, 33, "#38805a")
    return Tile.of(trunk, collides=True), Tile.of(crown)


def build():
    layers = ["ground", "things", "objects", "above"]
    level = Map(SIZE, SIZE, (32, 16), layers, orientation="isometric", tileoffset={"x": 0, "y": DEPTH})
    x, y = np.abs(level.x - (SIZE - 1) / 2), np.abs(level.y - (SIZE - 1) / 2)
    ring, radius, off_axis = np.maximum(x, y), np.hypot(x, y), np.minimum(x, y)
    moat = (ring > 10) & (ring < 13)
    is_water = (moat & (off_axis > 2)) | (radius < 2.6) | level.disc(47, 47, 4.5)
    paths = (off_axis < 2) | (radius < 6) | ((ring > 14) & (ring < 17))
    beds = (ring < 9) & (off_axis > 3) & (radius > 7)
    hedges = (ring.astype(int) == 19) & (off_axis > 2) & (np.abs(off_axis - 12) > 2) & ~grown(is_water)
    hedges |= (ring.astype(int) == 23) & (off_axis > 6) & (off_axis < 17)
    parapets = (ring > 9) & (ring < 14) & (off_axis.astype(int) == 2) | (radius > 2.6) & (radius < 3.6)
    for cell_x, cell_y in cells_of(level.x >= 0):
        cell, is_dark = (cell_y, cell_x), (cell_x + cell_y) % 2
        colour = "#b98a55" if moat[cell] else "#ddd0b0" if ring[cell] < 10 else DIRT
        colour = colour if paths[cell] else "#8a6a48" if beds[cell] else GRASS
        level.put(
            "ground",
            cell_x,
            cell_y,
            water((3 * cell_x + cell_y**2) % 5) if is_water[cell] else ground(colour, is_dark),
        )
        if hedges[cell] or parapets[cell]:
            level.put(
                "things",
                cell_x,
                cell_y,
                low_wall(LEAVES[0], 8) if hedges[cell] else low_wall(shade(STONE, 0.2), 4),
            )
        elif beds[cell]:
            level.put("things", cell_x, cell_y, flower_bed(2 * (cell_x > 28) + (cell_y > 28) + 4 * is_dark))
    _plant(level, ~grown(paths | hedges | is_water) & (ring > 19) & (ring < 27))
    level.add_point("gate", 28, SIZE - 2)
    level.add_point("fountain", 28, 32)
    return level


def _plant(level, allowed):
    chance, kinds = random.Random(1), noise(allowed.shape, 10, 3)
    for x, y in cells_of(allowed & (level.x % 3 == 2) & (level.y % 3 == 2)):
        if chance.random() < 0.8:
            trunk, crown = tree(int(kinds[y, x] * 4.5 + chance.random()) % 6)
            level.put("things", x, y, trunk)
            level.put("above", x, y, crown)
