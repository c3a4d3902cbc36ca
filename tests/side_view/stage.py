"""A side view in miniature. Lengths are tiles, y is down, and places are those of feet."""

import esper
import numpy as np
import pytest

from navdemo import Profile
from tests.game import Game
from tests.side_view.caves import Cave

BOX = 0.6, 0.9
PHYSICS = {"gravity": (0, 50), "jump_height": 2.4, "air_speed": 6}
JUMPER = Profile(**PHYSICS)
FLOOR = f"{'.' * 24} " * 3 + f"a..........c...........b {'#' * 24}"
LEDGE = """
    .............
    .............
    ...a.........
    .#######.....
    .............
    .............
    ............b
    #############
"""
at_each_rate = pytest.mark.parametrize("dt", [0.1, 1 / 60])


class Stage(Game):
    """Small letters in `rows` are air, and name the places at their bottoms. / and \\ are slopes."""

    def __init__(self, rows, **options):
        self.cave = Cave(rows)
        grid = self.cave.grid()
        for (y, x), mark in np.ndenumerate(self.cave.rows):
            if mark in "/\\":
                grid.add_shape([(x, y + 1), (x + 1, y + 1), (x + (mark == "/"), y)])
        super().__init__(grid, **options)
        self.at = {mark: (x + 0.5, y + 1 - BOX[1] / 2) for (y, x), mark in np.ndenumerate(self.cave.rows)}
        self.events = []
        self._handlers = [lambda entity, name=name: self.events.append(name) for name in ("jumped", "landed")]
        for name, handler in zip(("on_jumped", "on_landed"), self._handlers, strict=True):
            esper.set_handler(name, handler)

    def add(self, place, goal=None, **options):
        place, goal = (self.at[each] if isinstance(each, str) else each for each in (place, goal))
        return self.spawn(place, goal=goal, **{"profile": JUMPER, "box": BOX, "speed": 5} | options)
