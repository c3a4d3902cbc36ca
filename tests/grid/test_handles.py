"""What was put on a map can be read back from it."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

from navdemo import Grid
from tests.navigation.scenes import SHAPES, Scene


@pytest.mark.parametrize("shape", sorted(set(SHAPES)))
def test_a_handle_gives_its_arguments_even_after_it_is_removed(shape):
    grid = Scene(0, shape=shape).grid
    door = grid.add_obstacle([(3, 2), (1, 2), (2, 0), (1, 2)], key="red")
    link = grid.add_link((3, 1), (0, 2), cost=4, both_ways=False)
    for _ in range(2):
        assert (door.cells, door.key) == (((2, 0), (1, 2), (3, 2)), "red")
        assert (link.from_cell, link.to_cell, link.cost, link.both_ways, link.key) == (
            (3, 1),
            (0, 2),
            4,
            False,
            None,
        )
        door.remove()
        link.remove()


def test_a_grid_lists_the_very_handles_that_are_on_it_oldest_first():
    grid = Grid(np.zeros((3, 3)))
    first, link, second, third = (
        grid.add_obstacle((2, 2)),
        grid.add_link((0, 0), (2, 2), cost=1),
        grid.add_obstacle((1, 1)),
        grid.add_obstacle((0, 0)),
    )
    first.enabled = False
    second.remove()
    assert (grid.obstacles, grid.links) == ((first, third), (link,))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_lists_handles_that_switch_the_copy(duplicate):
    grid = Grid([[0]])
    twin, door = duplicate((grid, grid.add_obstacle((0, 0))))
    assert twin.obstacles == (door,)
    door.remove()
    assert (twin.blocked.item(), grid.blocked.item(), len(grid.obstacles)) == (False, True, 1)


def test_handles_of_removed_things_do_not_pile_up():
    grid, handles = Grid([[0]]), weakref.WeakSet()
    for _ in range(100):
        handles.add(tower := grid.add_obstacle((0, 0)))
        tower.remove()
    gc.collect()
    assert len(handles) < 3
