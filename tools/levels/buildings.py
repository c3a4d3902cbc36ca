"""What townsfolk built."""

import functools

from levels.nature import PETALS, STONE, WATER, WOOD, rippled
from levels.paint import SHADOW, SIDE, blot, canvas, masonry, shade, shaped, sliced
from levels.writer import Tile

ROOFS = "#c4573f", "#5a7ba6", "#d08a45", "#9c4a4e", "#5c8f84"
PLASTER, BEAM, GLASS = "#f0e2c0", "#6b4830", "#8cc4dc"
HOUSE_DEPTH = 4


@functools.cache
def house(cells_wide, style):
    width, foot, eaves = cells_wide * SIDE, HOUSE_DEPTH * SIDE - 1, 40
    image, pen = canvas(width + SIDE, foot + 1)
    pen.polygon((width - 2, 6, width + 6, 14, width + 6, foot, width - 2, foot), SHADOW)
    pen.rectangle((1, eaves, width - 2, foot), PLASTER, BEAM)
    image.paste(masonry(STONE, 1, size=(width, 4)).crop((1, 0, width - 1, 4)), (1, foot - 3))
    pen.rectangle((2, eaves, width - 3, eaves + 3), shade(PLASTER, -0.25))
    for column in range(cells_wide):
        left = column * SIDE
        pen.line((max(left, 2), eaves, max(left, 2), foot - 4), BEAM)
        (_door if column == door_column(cells_wide, style) else _window)(pen, left, foot, style)
    _roof(image, pen, width, eaves, ROOFS[style])
    return sliced(image, (0, 0, cells_wide, HOUSE_DEPTH))


def door_column(cells_wide, style):
    return cells_wide // 2 - style % 2


def _door(pen, left, foot, _):
    pen.rounded_rectangle((left + 3, foot - 16, left + 13, foot + 4), 4, WOOD, shade(BEAM, -0.3))
    pen.line((left + 8, foot - 15, left + 8, foot), shade(WOOD, -0.2))
    pen.point((left + 11, foot - 7), "#f7d154")


def _window(pen, left, foot, style):
    pen.rectangle((left + 4, foot - 16, left + 12, foot - 8), GLASS, BEAM)
    pen.line((left + 5, foot - 15, left + 7, foot - 15), "#e6f6fa")
    pen.line((left + 8, foot - 16, left + 8, foot - 8), BEAM)
    pen.line((left + 4, foot - 7, left + 12, foot - 7), "#4f9446", 2)
    pen.point([(left + x, foot - 7) for x in (5, 8, 11)], PETALS[style % 3])


def _roof(image, pen, width, eaves, colour):
    ridge = 12
    image.paste(masonry(shade(colour, 0.16), 1, block=(4, 4), size=(width, ridge), joint=-0.12, variety=0))
    image.paste(
        masonry(colour, 2, block=(4, 4), size=(width, eaves - ridge), joint=-0.2, variety=0), (0, ridge)
    )
    pen.line((0, ridge - 1, width - 1, ridge - 1), shade(colour, 0.4), 2)
    pen.line((0, eaves - 1, width - 1, eaves - 1), shade(colour, -0.3))
    pen.rectangle((0, 0, width - 1, eaves), None, shade(colour, -0.5))
    pen.rectangle((width - 11, 8, width - 4, 20), shade(colour, -0.3))
    pen.rectangle((width - 14, 4, width - 7, 17), STONE, shade(STONE, -0.5))
    pen.rectangle((width - 12, 6, width - 9, 8), shade(STONE, -0.75))


@functools.cache
def rampart(around, _):
    """The town wall from above, with battlements on its open sides and a face to the south."""
    _, north, _, west, _, east, _, south, _ = around
    image = masonry(shade(STONE, 0.12), 3, block=(8, 8), joint=-0.1, variety=0.02)
    parts, pen = canvas()
    last = 15 if south else 5
    if not south:
        image.paste(masonry(shade(STONE, -0.22), 4), (0, 6))
    for along in 0, 8:
        merlons = (along, 0), (along, last - 3), (0, along), (12, along)
        for (x, y), is_joined in zip(merlons, (north, south, west, east), strict=True):
            if not is_joined and y < last:
                pen.rectangle((x, y, x + 4, y + 4), shade(STONE, 0.4), shade(STONE, -0.4))
    image.alpha_composite(parts)
    return Tile.of(image, collides=True)


@functools.cache
def tower():
    image, pen = canvas(80, 80)
    pen.ellipse((10, 44, 72, 79), SHADOW)
    outline, mask = canvas(64, 80)
    mask.rounded_rectangle((0, 16, 63, 79), 14, "white")
    image.paste(masonry(shade(STONE, -0.08), 5, size=(64, 80)), None, outline)
    pen.rounded_rectangle((0, 16, 63, 79), 14, None, shade(STONE, -0.55))
    for x in 16, 44:
        pen.rectangle((x, 62, x + 2, 69), shade(STONE, -0.75))
    pen.ellipse((0, 8, 63, 57), shade(ROOFS[1], -0.2), shade(ROOFS[1], -0.55))
    pen.pieslice((1, 9, 62, 56), 110, 290, ROOFS[1])
    for ring in range(1, 5):
        pen.ellipse((6 * ring, 8 + 3 * ring, 63 - 6 * ring, 57 - 7 * ring), None, shade(ROOFS[1], -0.32))
    pen.line((31, 24, 31, 3), BEAM)
    pen.polygon((32, 3, 43, 6, 32, 9), "#f7d154")
    return sliced(image, (0, 1, 4, 4))


@functools.cache
def well():
    image, pen = canvas(48, 48)
    pen.ellipse((5, 28, 39, 47), SHADOW)
    pen.ellipse((0, 24, 31, 47), shade(STONE, -0.25), shade(STONE, -0.55))
    pen.ellipse((0, 18, 31, 41), shade(STONE, 0.25), shade(STONE, -0.55))
    pen.ellipse((5, 23, 26, 36), WATER, shade(STONE, -0.5))
    for x in 2, 27:
        pen.rectangle((x, 12, x + 2, 31), WOOD, BEAM)
    pen.line((15, 15, 15, 26), PLASTER)
    pen.rectangle((13, 25, 18, 29), WOOD, BEAM)
    image.paste(masonry(ROOFS[0], 1, block=(4, 4), size=(32, 12)), (0, 4))
    pen.rectangle((0, 4, 31, 15), None, shade(ROOFS[0], -0.5))
    return sliced(image, (0, 1, 2, 2))


@functools.cache
def stall(style):
    image, pen = canvas(64, 32)
    pen.rectangle((6, 8, 52, 31), SHADOW)
    pen.rectangle((2, 18, 45, 30), WOOD, BEAM)
    for number, x in enumerate(range(6, 44, 4)):
        blot(pen, x, 22 + number % 2, 1.6, ("#e0533c", "#f2b63d", "#8cc152")[(number // 4 + style) % 3])
    for x in range(0, 48, 6):
        colour = "#fbf3df" if x % 12 else ROOFS[style]
        pen.rounded_rectangle((x, 0, x + 5, 17), 2, shade(colour, -0.18))
        pen.rectangle((x, 0, x + 5, 12), colour)
    pen.line((0, 0, 47, 0), BEAM)
    return sliced(image, (0, 0, 3, 2))


@functools.cache
def barrel():
    image, pen = canvas()
    pen.ellipse((3, 10, 15, 15), SHADOW)
    pen.rounded_rectangle((2, 2, 12, 14), 3, WOOD, shade(WOOD, -0.5))
    pen.line((3, 10, 11, 10), shade(STONE, -0.35))
    pen.ellipse((2, 1, 12, 6), shade(WOOD, 0.25), shade(WOOD, -0.5))
    return sliced(image, (0, 0, 1, 1))


@functools.cache
def post():
    image, pen = canvas()
    pen.ellipse((6, 9, 13, 13), SHADOW)
    pen.rounded_rectangle((5, 2, 10, 11), 2, STONE, shade(STONE, -0.5))
    pen.line((7, 3, 7, 9), shade(STONE, 0.3))
    return shaped(sliced(image, (0, 0, 1, 1)), 5, 7, 6, 5, ellipse=True)


@functools.cache
def fence(left=0, right=16):
    """It runs east and west through the middle of its tile, between those columns of pixels."""
    image, pen = canvas()
    pen.rectangle((left, 10, right - 1, 11), SHADOW)
    for y in 4, 7:
        pen.line((left, y, right - 1, y), shade(WOOD, 0.15))
    for x in sorted({left, (left + right) // 2 - 1, right - 2}):
        pen.rectangle((x, 2, x + 1, 9), shade(WOOD, -0.25))
    return shaped(sliced(image, (0, 0, 1, 1)), left, 7, right - left, 3)


@functools.cache
def bridge(is_parapet):
    """Part of a bridge that runs east and west."""
    image, pen = canvas()
    if is_parapet:
        image.paste(masonry(shade(STONE, -0.2), 1))
        pen.rectangle((-1, 0, 16, 6), shade(STONE, 0.3), shade(STONE, -0.5))
        pen.line((0, 15, 15, 15), shade(STONE, -0.55))
        return Tile.of(image, collides=True)
    for number, x in enumerate(range(0, 16, 4)):
        pen.rectangle((x, 0, x + 3, 15), shade("#b98a55", (0, 0.08, -0.05, 0.04)[number]))
        pen.line((x + 3, 0, x + 3, 15), shade(WOOD, -0.15))
        pen.point((x + 1, 2 + number % 2 * 8), BEAM)
    return Tile.of(image)


def span(level, river, top, lanes):
    """Bridge the river from bank to bank on `lanes` rows. Boats still pass under it."""
    columns = river[top - 1 : top + lanes + 1].any(axis=0).nonzero()[0]
    for x in range(columns.min() - 1, columns.max() + 2):
        for y in range(top - 1, top + lanes + 1):
            is_parapet = not top <= y < top + lanes
            if river[y, x] and not is_parapet:
                level.layers["surface"][x, y] = Tile.of(rippled(WATER, 0, 0), terrain="water")
            level.put("things" if is_parapet else "details", x, y, bridge(is_parapet))
