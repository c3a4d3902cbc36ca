"""`find_path` takes a short cut where it can, and must answer as the queue does wherever that ends."""

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Outcome
from navdemo.navigation.system import query_context_of
from navdemo.search import tuning
from tests.oracles import Oracle


@pytest.mark.parametrize("cache_size", [0, 8])
@pytest.mark.parametrize("beyond", [-1, 0, 1])
def test_a_path_at_the_limit_of_its_room_is_whole_and_outlasts_the_next(beyond, cache_size):
    y, x = np.indices((170, 100))
    grid = Grid((y % 2 == 1) & (x != np.where(y % 4 == 1, 99, 0)))
    winding = [
        (x, y) for y in range(170) for x in range(100)[:: -1 if y & 2 else 1] if not grid.blocked[y, x]
    ]
    navigation, way = (
        NavigationSystem(grid, cache_size=cache_size),
        winding[: tuning.LONGEST_DIRECT_PATH + beyond],
    )
    ways = way, way[::-1], way
    paths = [navigation.find_path(each[0], each[-1]) for each in ways]
    assert all(np.array_equal(path.cells, each) for path, each in zip(paths, ways, strict=True))
    assert (navigation.stats.searches, navigation.stats.cache_hits) == ((2, 1) if cache_size else (3, 0))


def test_a_search_that_outgrows_its_open_list_is_exact_and_counts_once(monkeypatch):
    monkeypatch.setattr(tuning, "OPEN_LIST_CAPACITY", 16)
    grid = Grid(np.zeros((40, 40)), costs=np.random.default_rng(0).integers(1, 9, (40, 40)))
    navigation = NavigationSystem(grid)
    Oracle.of(grid).check(navigation.find_path((0, 0), (39, 39)), (0, 0), (39, 39))
    assert len(query_context_of(navigation).searcher.state.open_list.entries) > 16
    assert navigation.stats.searches == 1


@pytest.mark.parametrize("closest", [False, True])
@pytest.mark.parametrize("cell", [tuple, list, iter, np.array, lambda pair: tuple(np.array(pair))])
def test_a_cell_is_any_pair_of_integers_and_none_counts_from_the_far_side(cell, closest):
    navigation = NavigationSystem(Grid(np.zeros((3, 4))))
    assert navigation.find_path(cell((0, 1)), cell((3, 1)), closest=closest).cost == 3
    for outside in (-1, 1), (1, -1), (4, 1), (1, 3):
        assert navigation.find_path(cell(outside), cell((3, 1)), closest=closest).outcome is Outcome.OFF_MAP
