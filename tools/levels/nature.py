"""Grass, water, roads and trees, for the town and the field."""

import functools
import random

from levels.paint import (
    SHADOW,
    banded,
    canvas,
    conifer,
    cover,
    foliage,
    masonry,
    noise,
    place,
    rounded,
    shade,
    shaped,
    sliced,
    speckled,
)
from levels.writer import Tile, cells_of

GRASS, MEADOW, DIRT, COBBLE = "#7fb35c", "#73a955", "#cdb07c", "#b9b2a4"
WATER, SAND, WOOD, STONE = "#4a90c4", "#dcc892", "#96683f", "#a2a4ac"
LEAVES = "#4f9446", "#3f8449", "#6aa340", "#d99a3e"
PETALS = "#fff4dc", "#f7d154", "#ee8fa6", "#a9b8f5"


def tufted(colour, seed):
    image, chance = speckled(colour, seed, count=8, strength=0.05), random.Random(seed)
    for _ in range(seed % 3):
        x, y = chance.randrange(1, 13), chance.randrange(2, 14)
        for dx, dy in (0, 0), (0, -1), (2, 0), (2, -1), (2, -2):
            image.putpixel((x + dx, y + dy), shade(colour, -0.12))
    return image


@functools.cache
def grass(_, variant):
    return Tile.of(tufted(GRASS, variant))


@functools.cache
def meadow(around, variant):
    return Tile.of(banded(around, (0.62, tufted(MEADOW, variant + 1))))


@functools.cache
def track(around, variant):
    return Tile.of(
        banded(around, (0.5, shade(GRASS, -0.1)), (0.6, shade(DIRT, -0.1)), (0.7, speckled(DIRT, variant)))
    )


@functools.cache
def cobbles(around, variant):
    stones = masonry(COBBLE, variant, block=(4, 4), joint=-0.12, variety=0.08)
    return Tile.of(banded(around, (0.45, shade(DIRT, -0.12)), (0.62, shade(COBBLE, -0.25)), (0.7, stones)))


@functools.cache
def paving(around, variant):
    slabs = masonry("#d8c9a8", variant, block=(8, 8), joint=-0.12, variety=0.05)
    return Tile.of(banded(around, (0.5, "#8d857d"), (0.62, "#e4dac2"), (0.8, "#a89c88"), (0.86, slabs)))


@functools.cache
def marsh(around, variant):
    mud, pen = canvas(colour="#5f8a5c")
    chance = random.Random(variant)
    x, y = chance.randrange(1, 8), chance.randrange(1, 11)
    pen.ellipse((x, y, x + 7, y + 3), "#5c97a0", "#527c62")
    for _ in range(3):
        x, y = chance.randrange(1, 15), chance.randrange(5, 15)
        pen.line((x, y, x, y - 3), "#9dba6a")
        pen.line((x, y - 4, x, y - 5), "#7a5638")
    return Tile.of(banded(around, (0.55, "#6c9c58"), (0.72, mud)), cost=4.0, terrain="marsh")


@functools.cache
def crops(colour, around, variant):
    soil, pen = canvas(colour="#9a7349")
    chance = random.Random(variant)
    for top in 0, 8:
        pen.line((0, top + 7, 15, top + 7), "#7f5c3d")
        for x in range(0, 16, 2):
            tip = top + chance.randrange(3)
            pen.line((x, top + 6, x, tip + 1), shade(colour, -0.2))
            pen.line((x + 1, top + 4, x + 1, tip), shade(colour, chance.uniform(0, 0.3)))
    return Tile.of(banded(around, (0.5, "#86633f"), (0.68, soil)), cost=3.0, terrain="crops")


def rippled(colour, variant, frame, size=(16, 16)):
    image, pen = canvas(*size, colour)
    chance = random.Random(variant)
    for _ in range(variant % 3 + 1):
        x, y = chance.randrange(size[0] - 7), chance.randrange(size[1])
        phase = (frame + chance.randrange(4)) % 4
        pen.line(
            (x + phase, y, x + phase + (1, 3, 3, 1)[phase], y), shade(colour, (0.1, 0.22, 0.3, 0.12)[phase])
        )
    return image


@functools.cache
def water(around, variant):
    shore = (0.4, shade(SAND, -0.15)), (0.52, SAND), (0.68, "#d6eef0"), (0.75, "#74b6d6"), (0.93, "#5aa2ce")
    frames = range(4 if all(around) else 1)
    images = (banded(around, *shore, (0.985, rippled(WATER, variant, frame))) for frame in frames)
    return Tile.of(*images, collides=True, terrain="water")


@functools.cache
def flowers(variant):
    image, pen = canvas()
    chance = random.Random(variant)
    for _ in range(3):
        x, y = chance.randrange(2, 14), chance.randrange(2, 13)
        pen.point((x, y + 2), shade(GRASS, -0.3))
        pen.point((x - 1, y, x + 1, y, x, y - 1, x, y + 1), PETALS[variant % len(PETALS)])
        pen.point((x, y), "#e8a33c")
    return Tile.of(image)


@functools.cache
def tree(variant):
    """A broadleaf in each of `LEAVES`, and then a fir."""
    image, pen = canvas(48, 48)
    pen.ellipse((12, 37, 42, 47), SHADOW)
    pen.rectangle((21, 28, 26, 43), WOOD, shade(WOOD, -0.45))
    pen.line((19, 44, 28, 44), shade(WOOD, -0.45))
    pen.line((25, 30, 25, 43), shade(WOOD, -0.22))
    if variant < len(LEAVES):
        foliage(pen, 23, 19, 16, LEAVES[variant], variant)
    else:
        conifer(pen, 23, 35, 34, "#38805a")
    return sliced(image, (1, 2, 1, 1))


def slim_tree(variant):
    """One that blocks with its trunk, and not with its tile."""
    return shaped(tree(variant), 4, 6, 8, 7, ellipse=True)


@functools.cache
def bush(variant):
    image, pen = canvas()
    pen.ellipse((2, 10, 15, 15), SHADOW)
    foliage(pen, 7, 8, 6, LEAVES[variant % 3], variant)
    if variant % 2:
        pen.point((4, 7, 9, 5, 10, 10, 6, 11), PETALS[2])
    return sliced(image, (0, 0, 1, 1))


@functools.cache
def boulder():
    image, pen = canvas(32, 32)
    pen.ellipse((3, 19, 31, 31), SHADOW)
    pen.polygon(
        (1, 24, 3, 11, 11, 3, 21, 4, 28, 13, 29, 25, 21, 29, 8, 29), shade(STONE, -0.22), shade(STONE, -0.55)
    )
    pen.polygon((3, 21, 4, 12, 11, 4, 20, 5, 25, 13, 18, 21), STONE)
    pen.polygon((6, 12, 12, 6, 18, 6, 14, 12), shade(STONE, 0.3))
    pen.line((18, 21, 20, 27), shade(STONE, -0.4))
    pen.line((4, 26, 9, 27), LEAVES[2], 2)
    return sliced(image, (0, 0, 2, 2))


def lay_grass(level, seed):
    cover(level, "ground", level.x >= 0, grass, variants=6)
    cover(level, "ground", rounded(noise(level.x.shape, 7, seed) > 0.58), meadow)


def scatter_flowers(level, allowed, seed):
    chance, beds = random.Random(seed), noise(allowed.shape, 5, seed)
    for x, y in cells_of(allowed):
        if chance.random() < (0.3 if beds[y, x] > 0.72 else 0.012):
            level.put("surface", x, y, flowers((x // 12 + y // 9) % 4 + 4 * chance.randrange(2)))


def plant(level, allowed, density, seed):
    """Trees on a staggered lattice, so that there is always room to walk between them."""
    chance, kinds = random.Random(seed), noise(allowed.shape, 14, seed)
    for x, y in cells_of(allowed & (level.y % 2 == 0) & ((level.x + level.y) % 4 == 0)):
        if chance.random() < density[y, x]:
            place(level, tree(4 if kinds[y, x] > 0.6 else chance.choices(range(4), (5, 4, 3, 1))[0]), x, y)
