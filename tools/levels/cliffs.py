"""Cliffs seen from the side: slopes, planks, ladders and spikes."""

import functools

import numpy as np

from levels.nature import DIRT, GRASS, STONE, WOOD
from levels.paint import canvas, foliage, shade, speckled
from levels.writer import Map, Tile, cells_of

SKY = "#9fd0ee"
# "#" is earth, "/" and "\" slopes, "=" a plank, "H" a ladder, "^" spikes and "*" a bush. The rest are spawns.
PLAN = [
    r"................................................................",
    r"................................................................",
    r"..........................................b.....................",
    r"................................................................",
    r"..*.p.....................................................c..*..",
    r"#######H..........====........====....................H#########",
    r"#####..H.................................====.........H...######",
    r"###....H....====.........===........===........====...H.....####",
    r"##.....H..............................................H......###",
    r"##.....H.........*.p..........................*..p....H......###",
    r"##.....H.......########....====...........#########...H...*..###",
    r"##.....H........######..............===....#######....H.########",
    r"##....====........###........................####.....H...######",
    r"##.......................====..................H......H.....####",
    r"##..........====...................*.p..*......H......H......###",
    r"##..............................##########.....H....====.....###",
    r"##..................====.......############....H.............###",
    r"##....===.....................####......####...H.........==..###",
    r"##...............*../##\.......................H.............###",
    r"##..s.*......./#########\....................====...====.....###",
    r"###########../###########\...*...........p..............p.*..###",
    r"###########^^#################..####^^^#########^^##############",
    r"##############################^^################################",
    r"################################################################",
]
SPAWNS = {"s": "player", "p": "pacer", "c": "chaser", "b": "bat"}


@functools.cache
def earth(has_turf, variant):
    image = speckled(shade(DIRT, -0.3), variant, count=22, strength=0.1)
    turf, pen = canvas()
    pen.rectangle((0, 0, 15, 2), GRASS)
    for x in range(0, 16, 2):
        pen.line((x, 3, x, 3 + (x * 7 + variant) % 3), shade(GRASS, -0.2))
    if has_turf:
        image.alpha_composite(turf)
    return Tile.of(image)


@functools.cache
def slope(rises):
    image, pen = canvas()
    top = (16, 0) if rises else (0, 0)
    pen.polygon((0, 16, 16, 16, *top), shade(DIRT, -0.3))
    for depth in range(3):
        pen.line((0, 15 + depth, 15, depth) if rises else (0, depth, 15, 15 + depth), GRASS)
    corners = tuple((("x", x), ("y", y)) for x, y in ((0, 16), (16, 16), top))
    return Tile.of(image)._replace(shape=(("x", 0), ("y", 0), ("polygon", corners)))


@functools.cache
def plank():
    image, pen = canvas()
    pen.rectangle((0, 0, 15, 3), shade(WOOD, 0.15), shade(WOOD, -0.4))
    pen.line((6, 4, 9, 4), shade(WOOD, -0.4))
    return Tile.of(image, one_way=True)


@functools.cache
def ladder():
    image, pen = canvas()
    for y in range(1, 16, 4):
        pen.line((3, y, 12, y), shade(WOOD, 0.2))
    for x in 3, 12:
        pen.line((x, 0, x, 15), shade(WOOD, -0.25))
    return Tile.of(image, ladder=True)


@functools.cache
def spikes():
    image, pen = canvas()
    for x in range(0, 16, 4):
        pen.polygon((x, 15, x + 1.5, 3, x + 3, 15), shade(STONE, 0.4), shade(STONE, -0.4))
    return Tile.of(image, hazard=True)


@functools.cache
def bush():
    image, pen = canvas()
    foliage(pen, 8, 11, 6, shade(GRASS, -0.2), 1)
    return Tile.of(image)


def build():
    plan = np.array(list(map(list, PLAN)))
    view = [{"name": "view", "type": "string", "value": "side"}]
    level = Map(*plan.shape[::-1], (16, 16), ["sky", "ground", "fixtures", "objects"], properties=view)
    for x, y in cells_of(plan != "#"):
        level.put("sky", x, y, Tile.of(canvas(colour=shade(SKY, y // 3 * 0.06))[0]))
    for x, y in cells_of(plan == "#"):
        level.put("ground", x, y, earth(plan[y - 1, x] not in "#/\\", (x * 3 + y) % 4))
    marks = {"/": slope(True), "\\": slope(False), "=": plank(), "H": ladder(), "^": spikes(), "*": bush()}
    for mark, tile in marks.items():
        for x, y in cells_of(plan == mark):
            level.put("ground" if tile.shape else "fixtures", x, y, tile)
    for mark, name in SPAWNS.items():
        for x, y in cells_of(plan == mark):
            level.add_point(name, x, y)
    return level
