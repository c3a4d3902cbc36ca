"""Brushes for pixel art, and for laying it on maps."""

import functools
import random

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from levels.writer import Tile, cells_of

SIDE = 16
TALL_SIDE = 80
SHADOW = (24, 36, 48, 70)


def canvas(width=SIDE, height=SIDE, colour=(0, 0, 0, 0)):
    image = Image.new("RGBA", (width, height), colour)
    return image, ImageDraw.Draw(image)


def shade(colour, amount):
    """Lighter and warmer above 0, darker and cooler below, as a painter would mix it."""
    red, green, blue = ImageColor.getrgb(colour)[:3] if isinstance(colour, str) else colour[:3]
    target = (255, 248, 214) if amount > 0 else (26, 22, 48)
    return tuple(
        round(part + (end - part) * abs(amount)) for part, end in zip((red, green, blue), target, strict=True)
    )


def speckled(colour, seed, *, count=14, strength=0.07, size=(SIDE, SIDE)):
    image, pen = canvas(*size, colour)
    chance = random.Random(seed)
    for _ in range(count):
        x, y = chance.randrange(size[0]), chance.randrange(size[1])
        pen.line((x, y, x + chance.randrange(2), y), shade(colour, chance.choice((-strength, strength))))
    return image


def masonry(colour, seed, *, block=(8, 4), size=(SIDE, SIDE), joint=-0.22, variety=0.07):
    """Courses of blocks, each shifted by half a block. It tiles."""
    image, pen = canvas(*size, shade(colour, joint))
    chance, (wide, high) = random.Random(seed), block
    for course, top in enumerate(range(0, size[1], high)):
        for left in range(course % 2 * wide // 2, size[0], wide):
            tone = shade(colour, chance.uniform(-variety, variety))
            for x in left, left - size[0]:
                pen.rectangle((x, top, x + wide - 2, top + high - 2), tone)
                pen.line((x, top, x + wide - 3, top), shade(tone, 0.13))
    return image


def foliage(pen, x, y, radius, colour, seed):
    """A round mass of leaves, lit from the top left."""
    chance = random.Random(seed)
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False) + chance.random()
    puffs = [(x + 0.58 * radius * np.cos(angle), y + 0.5 * radius * np.sin(angle)) for angle in angles]
    for grow, lift, tone in (1, 0, -0.5), (0, 0, -0.22), (-radius / 8, radius / 7, 0):
        for puff_x, puff_y in [*puffs, (x, y)]:
            blot(pen, puff_x - lift / 2, puff_y - lift, 0.42 * radius + grow, shade(colour, tone))
    blot(pen, x, y - 1, radius / 2, colour)
    for _ in range(int(radius * 1.3)):
        angle, reach = chance.uniform(0, 2 * np.pi), radius * 0.7 * chance.random() ** 0.5
        leaf_x, leaf_y = x + reach * np.cos(angle), y + reach * np.sin(angle) - 1
        light = 0.26 if leaf_x - x + 2 * (leaf_y - y) < 0 else -0.18
        pen.line(
            (leaf_x - 1, leaf_y + 1, leaf_x, leaf_y, leaf_x + 1, leaf_y, leaf_x + 2, leaf_y + 1),
            shade(colour, light),
        )


def conifer(pen, x, foot, height, colour):
    for tier in range(3):
        base, half = foot - tier * height // 4, round(height * (0.36 - 0.08 * tier))
        tip = base - height // 2
        pen.polygon(
            (x - half, base, x, tip, x + half, base, x, base + 2), shade(colour, -0.2), shade(colour, -0.5)
        )
        pen.polygon((x - half + 2, base - 1, x, tip + 2, x, base), shade(colour, 0.06 * tier))


def blot(pen, x, y, radius, colour, outline=None):
    pen.ellipse((round(x - radius), round(y - radius), round(x + radius), round(y + radius)), colour, outline)


def noise(shape, scale, seed):
    """Smooth values from 0 to 1, with features about `scale` apart."""
    coarse = np.random.default_rng(seed).random([int(side / scale) + 2 for side in shape], np.float32)
    values = np.asarray(Image.fromarray(coarse).resize(shape[::-1], Image.Resampling.BICUBIC))
    return (values - values.min()) / np.ptp(values)


def grown(mask, cells=1):
    return np.asarray(Image.fromarray(mask.astype(np.uint8)).filter(ImageFilter.MaxFilter(2 * cells + 1))) > 0


def blurred(mask, radius):
    return (
        np.asarray(Image.fromarray(mask.astype(np.uint8) * 255).filter(ImageFilter.GaussianBlur(radius)))
        / 255
    )


def rounded(mask):
    """Without specks or parts under two cells wide."""
    core = mask[:-1, :-1] & mask[1:, :-1] & mask[:-1, 1:] & mask[1:, 1:]
    return np.any([np.pad(core, ((y, 1 - y), (x, 1 - x))) for y in (0, 1) for x in (0, 1)], axis=0)


def pockets(blocked, x, y):
    """The free cells that no walk from (x, y) reaches."""
    image = Image.fromarray(blocked.astype(np.uint8)).copy()
    ImageDraw.floodfill(image, (x, y), 2)
    return np.asarray(image) == 0


@functools.cache
def depth_in(around):
    """How deep in an area each pixel of a tile is, from 0.5 on its edge to 1, by the 3 x 3 cells around."""
    depth = blurred(np.kron(np.reshape(around, (3, 3)), np.ones((SIDE, SIDE))), 4)[SIDE:-SIDE, SIDE:-SIDE]
    y, x = np.indices((SIDE, SIDE)) * 2 * np.pi / SIDE
    return depth + 0.12 * (1 - depth) * (np.sin(2 * x + y) + np.sin(3 * y - x))


def banded(around, *bands):
    """A tile of an area. Each band is the least depth at which it shows, and a colour or a texture."""
    image, _ = canvas()
    for depth, fill in bands:
        image.paste(fill, None, Image.fromarray(depth_in(around) >= depth))
    return image


def surroundings(mask):
    """Each cell of a mask with the 3 x 3 cells around it. A corner counts only with both of its sides."""
    padded = np.pad(mask, 1, "edge")
    for x, y in cells_of(mask):
        around = padded[y : y + 3, x : x + 3].copy()
        around[::2, ::2] &= around[::2, 1:2] & around[1:2, ::2]
        yield x, y, tuple(around.ravel().tolist())


def cover(level, layer, mask, tile_for, variants=3):
    """Lay an area. `tile_for(around, variant)` draws a tile; only its inner tiles vary."""
    chance = random.Random(0)
    for x, y, around in surroundings(mask):
        level.put(layer, x, y, tile_for(around, chance.randrange(variants) if all(around) else 0))


def sliced(picture, solid):
    """A picture as (column, row, layer, tile). `solid` is its blocking cells: left, top, width and height.

    Outside those, its shadow lies on the ground. What hangs over anyone who walks there is one tall tile,
    which stands on the picture's bottom row, so that they are sorted against its foot.
    """
    left, top, width, height = solid
    pixels = np.array(picture)
    pixels[top * SIDE : (top + height) * SIDE, left * SIDE : (left + width) * SIDE] = 0
    is_opaque = pixels[..., 3:] == 255
    shadow, overhang = (Image.fromarray(pixels * mask) for mask in (~is_opaque, is_opaque))
    pieces = []
    for row, column in np.ndindex(picture.height // SIDE, picture.width // SIDE):
        box = column * SIDE, row * SIDE, (column + 1) * SIDE, (row + 1) * SIDE
        if left <= column < left + width and top <= row < top + height:
            pieces.append((column - left, row - top, "things", Tile.of(picture.crop(box), collides=True)))
        elif shadow.crop(box).getbbox():
            pieces.append((column - left, row - top, "details", Tile.of(shadow.crop(box))))
    if overhang.getbbox():
        tall = overhang.crop((0, picture.height - TALL_SIDE, TALL_SIDE, picture.height))
        pieces.append((-left, height - 1, "above", Tile.of(tall)))
    return pieces


def shaped(pieces, x, y, width, height, **kind):
    """A sliced picture of one solid cell, in which only a rectangle of pixels blocks, or its ellipse."""
    shape = tuple(({"x": x, "y": y, "width": width, "height": height} | kind).items())
    return [
        (column, row, layer, tile._replace(properties=(), shape=shape) if layer == "things" else tile)
        for column, row, layer, tile in pieces
    ]


def place(level, pieces, x, y):
    """Put a sliced picture with its solid part's top-left cell on (x, y)."""
    for column, row, layer, tile in pieces:
        level.put(layer, x + column, y + row, tile)
