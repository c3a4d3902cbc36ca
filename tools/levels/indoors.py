"""The insides of three of the town's houses, and the inn's cellar."""

import functools

from levels.buildings import BEAM, GLASS, PLASTER, ROOFS, barrel
from levels.nature import STONE, WOOD
from levels.paint import SHADOW, blot, canvas, masonry, place, shade, sliced
from levels.writer import Map, Tile, cells_of, listed


def build():
    return {"inn": _inn(), "cellar": _cellar(), "bakery": _bakery(), "cottage": _cottage()}


def _inn():
    level = _room(18, 13, door=9)
    for x in range(2, 8):
        place(level, counter(), x, 4)
    for x, y in (3, 8), (12, 4), (13, 8):
        place(level, table(), x, y)
    place(level, hearth(), 9, 2)
    _stairs(level, 16, 2, "cellar")
    level.add_point("bar", 5, 5)
    level.add_point("tap", 5, 3)
    level.add_point("fireside", 10, 5)
    return level


def _cellar():
    level = _room(11, 8, is_stone=True)
    for x, y in (1, 2), (2, 2), (3, 2), (1, 3), (1, 6), (5, 4), (6, 4), (9, 6):
        place(level, barrel(), x, y)
    _stairs(level, 9, 2, "inn")
    level.add_point("casks", 2, 4)
    return level


def _bakery():
    level = _room(12, 10, door=6)
    place(level, hearth(), 2, 2)
    for x in range(1, 8):
        place(level, counter("#d9a04e"), x, 5)
    for x in 9, 10:
        place(level, barrel(), x, 2)
    level.add_point("oven", 3, 3)
    level.add_point("counter", 4, 6)
    return level


def _cottage():
    level = _room(15, 10, door=7)
    for style, x in enumerate((1, 3, 5, 11, 13)):
        place(level, bed(style), x, 2)
        level.add_point("bed", x, 4)
    place(level, hearth(), 7, 2)
    place(level, table(), 2, 6)
    return level


def _room(width, height, door=None, is_stone=False):
    """The top wall shows its face. A `door` is a column of the bottom one, and leads to the town."""
    level = Map(width, height, (16, 16), ["ground", "details", "things", "objects", "above"])
    floor = level.box(1, 2, width - 2, height - 3)
    if door:
        floor |= level.box(door, height - 1, 1, 1)
        level.put("details", door, height - 1, mat())
        level.add_point("door", door, height - 1, properties=listed([("map", "town")]))
    for x, y in cells_of(floor):
        level.put("ground", x, y, boards(is_stone, (x + 2 * y) % 3))
    for x, y in cells_of(~floor):
        is_face = y == 1 and 0 < x < width - 1
        level.put("things", x, y, wall_face(is_stone, x % 4 == 1) if is_face else wall_top())
    return level


def _stairs(level, x, y, to_map):
    level.put("details", x, y, steps())
    level.add_point("stairs", x, y, properties=listed([("map", to_map)]))


@functools.cache
def boards(is_stone, variant):
    colour, block = (shade(STONE, -0.25), (8, 8)) if is_stone else ("#b98a55", (16, 4))
    return Tile.of(masonry(colour, variant, block=block, joint=-0.14, variety=0.04))


@functools.cache
def wall_top():
    return Tile.of(masonry(shade(BEAM, -0.35), 1, block=(16, 8), joint=-0.2, variety=0.02), collides=True)


@functools.cache
def wall_face(is_stone, has_window):
    if is_stone:
        return Tile.of(masonry(shade(STONE, -0.4), 2), collides=True)
    image, pen = canvas(colour=PLASTER)
    pen.line((0, 0, 0, 15), BEAM)
    pen.rectangle((0, 13, 15, 15), BEAM)
    if has_window:
        pen.rectangle((4, 2, 12, 10), GLASS, BEAM)
        pen.line((8, 2, 8, 10), BEAM)
    return Tile.of(image, collides=True)


@functools.cache
def mat():
    image, pen = canvas()
    pen.rectangle((1, 2, 14, 13), ROOFS[0], shade(ROOFS[0], -0.4))
    pen.rectangle((4, 5, 11, 10), None, "#f7d154")
    return Tile.of(image)


@functools.cache
def steps():
    image, pen = canvas(colour=shade(BEAM, -0.6))
    for step in range(4):
        pen.rectangle((2, 12 - 4 * step, 13, 14 - 4 * step), shade(WOOD, 0.1 - 0.2 * step))
    return Tile.of(image)


@functools.cache
def counter(ware=None):
    image, pen = canvas()
    pen.rectangle((0, 1, 15, 9), shade(WOOD, 0.2))
    pen.rectangle((0, 10, 15, 15), shade(WOOD, -0.3))
    for x in (4, 11) if ware else ():
        blot(pen, x, 5, 2.4, ware, shade(ware, -0.35))
    return sliced(image, (0, 0, 1, 1))


@functools.cache
def table():
    image, pen = canvas(32, 32)
    pen.ellipse((2, 10, 31, 31), SHADOW)
    pen.ellipse((0, 5, 30, 28), shade(WOOD, -0.35))
    pen.ellipse((0, 1, 30, 24), shade(WOOD, 0.15), shade(WOOD, -0.5))
    for x, y in (9, 9), (21, 14):
        blot(pen, x, y, 2.5, PLASTER, shade(STONE, -0.3))
    return sliced(image, (0, 0, 2, 2))


@functools.cache
def hearth():
    image = masonry(STONE, 3, size=(32, 16))
    fire, pen = canvas(32, 16)
    pen.rounded_rectangle((7, 3, 24, 18), 5, shade(STONE, -0.85))
    for x, top, colour in (12, 8, "#e0533c"), (19, 9, "#e0533c"), (16, 6, "#f2b63d"):
        pen.polygon((x - 3, 15, x, top, x + 3, 15), colour)
    image.alpha_composite(fire)
    return sliced(image, (0, 0, 2, 1))


@functools.cache
def bed(style):
    image, pen = canvas(16, 32)
    pen.rectangle((1, 0, 14, 31), WOOD, BEAM)
    pen.rectangle((2, 3, 13, 28), ROOFS[style])
    pen.rectangle((2, 3, 13, 11), "#fbf3df")
    pen.rounded_rectangle((4, 4, 11, 8), 1, "white", shade(PLASTER, -0.2))
    return sliced(image, (0, 0, 1, 2))
