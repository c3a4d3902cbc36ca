"""A dungeon with doors, guards' rounds, a loft, a trap, and a vault that no passage reaches."""

import functools
import random

import numpy as np

from levels import buildings, nature
from levels.paint import (
    SHADOW,
    banded,
    blot,
    canvas,
    cover,
    masonry,
    place,
    rounded,
    shade,
    sliced,
    speckled,
)
from levels.writer import Map, Tile, cells_of, listed

FLOOR, WALL, ROCK, GOLD, MAGIC = "#8a8496", "#655c7c", "#221e33", "#f2c14e", "#6fe6e0"
ROOMS = {  # Left, top, width and height.
    "guardroom": (3, 4, 14, 10),
    "throne room": (23, 3, 18, 10),
    "vault": (49, 4, 12, 8),
    "store": (3, 19, 14, 9),
    "great hall": (22, 18, 20, 15),
    "cistern": (47, 17, 14, 14),
    "crypt": (3, 34, 17, 11),
    "entrance": (26, 38, 12, 7),
    "shrine": (46, 36, 15, 9),
}
PASSAGES = [
    *[(17, 7, 6, 3), (17, 22, 5, 3), (42, 23, 5, 3), (20, 40, 6, 3), (38, 40, 8, 3)],
    *[(8, 14, 3, 5), (8, 28, 3, 6), (30, 13, 4, 5), (30, 33, 4, 5), (52, 31, 3, 5)],
]
DOORS = {  # Left, top, width, height, and whether it starts open.
    "throne door": (30, 15, 4, 1, True),
    "hall door": (30, 35, 4, 1, True),
    "store door": (19, 22, 1, 3, False),
    "cistern door": (44, 23, 1, 3, True),
    "crypt door": (8, 31, 3, 1, False),
}
KEY, LOCKED_DOOR = "iron", "crypt door"
LOFT = 3, 19, 4, 9  # In the store. Its east side is a railing with a gap.
PATROLS = {
    "hall round": [(24, 20), (39, 20), (39, 31), (24, 31)],
    "west round": [(9, 25), (9, 8), (27, 8), (31, 10)],
    "east round": [(32, 41), (53, 41), (53, 29), (48, 29), (48, 24), (36, 24)],
}


@functools.cache
def flagstones(around, variant):
    image = masonry(FLOOR, variant, block=(8, 8), joint=-0.16, variety=0.06)
    shadow, pen = canvas()
    if not around[1]:
        pen.rectangle((0, 0, 15, 4), SHADOW)
    if not around[3]:
        pen.rectangle((0, 0, 2, 15), SHADOW)
    if variant == 5:
        pen.line((2, 9, 5, 11, 5, 13), SHADOW)
    image.alpha_composite(shadow)
    return Tile.of(image)


@functools.cache
def rock(around, variant):
    rim = (0, shade(WALL, -0.45)), (0.58, shade(WALL, 0.3)), (0.72, WALL), (0.9, shade(WALL, -0.5))
    return Tile.of(
        banded(around, *rim, (0.975, speckled(ROCK, variant, count=4, strength=0.04))), collides=True
    )


@functools.cache
def wall_face(ornament):
    def drawn(frame):
        image = masonry(WALL, 2, joint=-0.3)
        light, pen = canvas()
        pen.line((0, 15, 15, 15), shade(WALL, -0.6))
        if ornament == "banner":
            pen.polygon((3, 0, 12, 0, 12, 13, 8, 10, 7, 10, 3, 13), "#a83a48", "#6d2438")
            blot(pen, 7.5, 5, 1.5, GOLD)
        if ornament == "torch":
            blot(pen, 7.5, 6, 7 - frame % 2, (255, 190, 90, 70))
            pen.rectangle((7, 8, 8, 13), buildings.BEAM)
            pen.polygon((5, 7, 7 + frame % 3 // 2, frame % 2, 10, 7, 8, 9), "#f0803c")
            pen.rectangle((7, 4 + frame % 2, 8, 7), "#ffe9a0")
        image.alpha_composite(light)
        return image

    return Tile.of(*map(drawn, range(4)), collides=True)


@functools.cache
def torchlight(column, row):
    y, x = np.indices((16, 16))
    glow = np.clip(1 - np.hypot(x + 16 * column - 7.5, y + 16 * row + 4) / 26, 0, 1)
    image, _ = canvas()
    image.putdata([(255, 196, 110, int(step) * 22) for step in np.ceil(glow * 4).ravel()])
    return Tile.of(image)


@functools.cache
def carpet(around, variant):
    weave = masonry("#963444", variant, block=(4, 2), joint=-0.07, variety=0.02)
    return Tile.of(banded(around, (0.6, "#6d2438"), (0.8, GOLD), (0.91, "#8a2e40"), (0.98, weave)))


@functools.cache
def pool(around, variant):
    rim = (0.4, shade(FLOOR, -0.4)), (0.52, shade(FLOOR, 0.35)), (0.78, "#24506a")
    frames = (nature.rippled("#34748c", variant, frame) for frame in range(4))
    return Tile.of(*(banded(around, *rim, (0.9, frame)) for frame in frames), collides=True, terrain="water")


@functools.cache
def rubble(_, variant):
    image, pen = canvas()
    chance = random.Random(variant)
    for _ in range(5):
        tone = shade(FLOOR, chance.uniform(-0.1, 0.3))
        blot(
            pen,
            chance.randrange(3, 13),
            chance.randrange(3, 13),
            chance.uniform(1, 2.6),
            tone,
            shade(FLOOR, -0.45),
        )
    return Tile.of(image, cost=3.0, terrain="rubble")


@functools.cache
def pillar():
    image, pen = canvas(32, 32)
    pen.ellipse((3, 24, 21, 31), SHADOW)
    pen.rectangle((3, 6, 12, 28), shade(FLOOR, 0.2), shade(FLOOR, -0.5))
    pen.rectangle((9, 7, 11, 27), shade(FLOOR, -0.12))
    for top in 2, 26:
        pen.rectangle((1, top, 14, top + 5), shade(FLOOR, 0.4), shade(FLOOR, -0.5))
    return sliced(image, (0, 1, 1, 1))


@functools.cache
def chest(colour, trim, size=(1, 1)):
    """Also, by its colours and size, a crate, a table or a tomb."""
    right, foot = 16 * size[0] - 3, 16 * size[1] - 2
    image, pen = canvas(16 * size[0], 16 * size[1])
    pen.rectangle((3, 5, right + 2, foot + 1), SHADOW)
    pen.rectangle((1, 2, right, foot), shade(colour, -0.22), shade(colour, -0.6))
    pen.rectangle((2, 3, right - 1, foot - 6), shade(colour, 0.1), trim)
    pen.rectangle((right // 2, foot - 6, right // 2 + 2, foot - 3), trim)
    return sliced(image, (0, 0, *size))


@functools.cache
def teleporter(column, row):
    def drawn(frame):
        image, pen = canvas(48, 48)
        blot(pen, 23.5, 23.5, 21, (111, 230, 224, 40))
        blot(pen, 23.5, 23.5, 16, "#39406a", MAGIC)
        blot(pen, 23.5, 23.5, 3 + 2.5 * frame, None, shade(MAGIC, 0.5 - 0.2 * frame))
        for angle in (np.arange(8) + frame / 4) * np.pi / 4:
            blot(pen, 23.5 + 13 * np.cos(angle), 23.5 + 13 * np.sin(angle), 0.6, MAGIC)
        return image.crop((16 * column, 16 * row, 16 * column + 16, 16 * row + 16))

    return Tile.of(*map(drawn, range(4)))


@functools.cache
def door_leaf(is_upright, has_lock):
    image, pen = canvas()
    pen.rectangle((0, 1, 15, 14), nature.WOOD, shade(nature.WOOD, -0.55))
    for x in 5, 10:
        pen.line((x, 2, x, 13), shade(nature.WOOD, -0.25))
    for y in 4, 11:
        pen.line((0, y, 15, y), "#4a4658", 2)
        pen.point((2, y, 8, y, 13, y), "#c8c4d4")
    if has_lock:
        pen.rectangle((6, 6, 9, 9), GOLD, shade(GOLD, -0.4))
    return Tile.of(image.rotate(90 * is_upright))


@functools.cache
def planks(variant):
    return Tile.of(masonry(shade(nature.WOOD, 0.1), variant, block=(16, 4), joint=-0.3))


@functools.cache
def loft_edge(has_railing):
    image, pen = canvas()
    pen.rectangle((14, 0, 15, 15), shade(nature.WOOD, -0.45))
    if not has_railing:
        for y in 2, 10:
            pen.polygon((10, y, 13, y + 2, 10, y + 4), GOLD)
        return Tile.of(image, one_way_sides="right")
    pen.rectangle((13, 0, 14, 15), shade(nature.WOOD, 0.4))
    for y in 2, 10:
        pen.rectangle((12, y, 15, y + 3), buildings.BEAM, shade(buildings.BEAM, -0.5))
    return Tile.of(image, blocked_sides="right")


@functools.cache
def loft_shadow(has_ladder):
    image, pen = canvas()
    pen.rectangle((0, 0, 4, 15), SHADOW)
    if has_ladder:
        for x in range(1, 11, 3):
            pen.line((x, 4, x, 11), shade(nature.WOOD, 0.45))
        for y in 3, 11:
            pen.rectangle((0, y, 11, y + 1), shade(nature.WOOD, -0.3))
    return Tile.of(image)


@functools.cache
def hatch():
    image, pen = canvas()
    pen.rectangle((1, 1, 14, 14), "#4a4658", ROCK)
    pen.rectangle((3, 3, 12, 12), shade(nature.WOOD, -0.2))
    pen.rectangle((6, 6, 9, 9), GOLD, shade(GOLD, -0.4))
    return Tile.of(image)


@functools.cache
def spikes():
    image, pen = canvas()
    pen.rectangle((1, 1, 14, 14), shade(FLOOR, -0.2), shade(FLOOR, -0.45))
    for x, y in np.ndindex(3, 3):
        pen.rectangle((3 + 4 * x, 3 + 4 * y, 4 + 4 * x, 4 + 4 * y), ROCK)
    return Tile.of(image)


@functools.cache
def threshold(is_upright):
    """What shows where a door stands open."""
    image, pen = canvas()
    pen.rectangle((-1, 3, 16, 12), shade(FLOOR, -0.2), shade(FLOOR, -0.45))
    pen.line((0, 4, 15, 4), shade(FLOOR, 0.25))
    for x in range(1, 16, 4):
        pen.rectangle((x, 7, x + 1, 8), ROCK)
    return Tile.of(image.rotate(90 * is_upright))


def build():
    level = Map(64, 48, (16, 16), ["ground", "surface", "details", "things", "objects", "above"])
    floor = np.any([level.box(*box) for box in (*ROOMS.values(), *PASSAGES)], axis=0)
    cover(level, "ground", floor, flagstones, variants=7)
    cover(level, "surface", level.box(30, 5, 4, 39), carpet)
    cover(level, "surface", rounded(level.disc(54.5, 22.5, 4.4)), pool)
    cover(level, "surface", floor & (level.disc(5, 43, 4.5) | level.disc(14, 20, 2.5)), rubble, variants=5)
    _walls(level, floor)
    _loft(level)
    _furnish(level)
    _mark_up(level)
    _add_ways_and_trap(level)
    return level


def _walls(level, floor):
    faces = np.roll(floor, -1, axis=0) & ~floor
    cover(level, "ground", ~floor & ~faces, rock)
    for x, y in cells_of(faces):
        is_clear = faces[y, x - 1 : x + 2].all()
        ornament = {0: "torch", 3: "banner" if y < 18 else None}.get(x % 6) if is_clear else None
        level.put("ground", x, y, wall_face(ornament))
        for column, row in [(column, row) for column in (-1, 0, 1) for row in (0, 1) if ornament == "torch"]:
            level.put("surface", x + column, y + 1 + row, torchlight(column, row))


def _loft(level):
    left, top, width, height = LOFT
    for x, y in cells_of(level.box(*LOFT)):
        level.put("surface", x, y, planks((x + y) % 2))
    for row in range(height):
        level.put("surface", left + width - 1, top + row, loft_edge(has_railing=not 4 <= row < 7))
        level.put("surface", left + width, top + row, loft_shadow(has_ladder=row == 2))


def _add_link(level, name, start, end, **properties):
    target = {"name": "to", "type": "object", "value": level.add_point("", *end)}
    level.add_point(name, *start, "link", properties=[*listed(properties.items()), target])


def _add_ways_and_trap(level):
    x, y = LOFT[0] + LOFT[2], LOFT[1] + 2
    _add_link(level, "ladder", (x, y), (x - 1, y), cost=3.0, duration=1.0, capacity=1)
    _add_link(level, "hatch", *(ends := [(39, 4), (49, 5)]), cost=10.0, duration=2.0, key=KEY)
    for x, y in ends:
        level.put("surface", x, y, hatch())
    for x, y in cells_of(level.box(8, 37, 3, 2)):
        level.put("surface", x, y, spikes())
    level.add_object("trap", "zone", 8, 37, width=3 * 16, height=2 * 16)


def _furnish(level):
    wood, stone = (nature.WOOD, buildings.BEAM), (shade(FLOOR, 0.25), shade(FLOOR, -0.2))
    pillars = [(x, y) for x in (27, 36) for y in (5, 10, 22, 25, 28)] + [
        (49, 38),
        (57, 38),
        (49, 43),
        (57, 43),
    ]
    furniture = {
        pillar: pillars,
        buildings.barrel: [
            (3, 19),
            (4, 19),
            (3, 20),
            (16, 27),
            (15, 27),
            (3, 13),
            (60, 17),
            (26, 44),
            (37, 44),
        ],
        lambda: chest(*wood): [(3, 27), (4, 27), (3, 26), (5, 27), (16, 4), (15, 4), (60, 30)],
        lambda: chest("#a8503a", GOLD): [(52, 4), (54, 4), (56, 4), (58, 4), (60, 6), (60, 8), (60, 10)],
        lambda: chest("#a83a48", GOLD, (2, 2)): [(31, 3)],
        lambda: chest(*wood, (3, 2)): [(4, 6), (12, 11)],
        lambda: chest(*stone, (1, 2)): [(x, y) for x in (5, 13, 16) for y in (35, 39)],
    }
    for pieces, cells in furniture.items():
        for x, y in cells:
            place(level, pieces(), x, y)


def _mark_up(level):
    for x, y in (52, 9), (53, 38):
        for column, row in np.ndindex(3, 3):
            level.put("surface", x - 1 + column, y - 1 + row, teleporter(column, row))
    exit_id = level.add_point("vault", 52, 9)
    level.add_point(
        "teleporter", 53, 38, "link", properties=[{"name": "to", "type": "object", "value": exit_id}]
    )
    level.add_point("player", 31, 43)
    for name, (*box, is_open) in DOORS.items():
        fields = {"gid": door_leaf(box[2] == 1, name == LOCKED_DOOR), "width": 16, "height": 16}
        properties = {"open": is_open} | ({"key": KEY} if name == LOCKED_DOOR else {})
        for x, y in cells_of(level.box(*box)):
            level.put("surface", x, y, threshold(box[2] == 1))
            level.add_object(
                name,
                "door",
                x,
                y + 1,
                **fields,
                properties=listed(properties.items()),
            )
    for name, ((x, y), *rest) in PATROLS.items():
        route = [{"x": 16 * (to_x - x), "y": 16 * (to_y - y)} for to_x, to_y in ((x, y), *rest)]
        level.add_object(name, "patrol", x + 0.5, y + 0.5, polyline=route)
