import esper
import numpy as np
import pytest

import navdemo
from tests.game import Game


@pytest.fixture(autouse=True)
def world():
    """A fresh esper world for each test."""
    esper.switch_world("test")
    yield
    esper.switch_world("default")
    for name in esper.list_worlds():
        if name != "default":
            esper.delete_world(name)


@pytest.fixture(params=[True, False], ids=["avoidance", "no avoidance"])
def avoidance(request):
    return request.param


@pytest.fixture(params=range(4), ids=["east", "south", "west", "north"])
def turned(request):
    """Draws a map turned by so many right angles, with all the cells of each letter."""

    def scene(text, **options):
        rows = np.rot90(np.array([list(row) for row in text.split()]), request.param)
        costs, tile = np.where(rows == "~", 300, 1), (1, 24)[request.param % 2]
        game = Game(navdemo.Grid(rows == "#", costs=costs, tile_size=tile), **options)
        cells = {mark: [(int(x), int(y)) for y, x in np.argwhere(rows == mark)] for mark in set(text)}
        return game, cells, tile

    return scene
