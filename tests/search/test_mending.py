"""Leading a path round what has closed it."""

import itertools
import math

import pytest

from navdemo import NavigationSystem
from navdemo.grid.access import geometry_of
from navdemo.navigation.system import pathfinder_of, query_context_of
from navdemo.search.work import UNLIMITED, Meter
from tests.navigation.scenes import Scene
from tests.support import draw


def mend(navigation, cells, profile=None, allowance=UNLIMITED):
    geometry, table = geometry_of(navigation.grid), pathfinder_of(navigation, profile).table
    nodes, cost = query_context_of(navigation).searcher.mend(
        table, geometry.nodes_of(cells), allowance, Meter()
    )
    return [tuple(cell) for cell in geometry.cells_of(nodes).tolist()], cost


def test_it_backs_out_of_a_passage_that_has_become_a_dead_end():
    grid, at = draw("""
        S...d.G
        .#####.
        .......
    """)
    navigation = NavigationSystem(grid)
    cells = navigation.find_path(at["S"], at["G"]).cells
    grid.block(at["d"])
    assert mend(navigation, cells) == ([(0, 0), (0, 1), *((x, 2) for x in range(7)), (6, 1), (6, 0)], 10)
    assert mend(navigation, cells, allowance=1) == ([], math.inf)


@pytest.mark.parametrize("seed", range(60))
def test_a_mended_path_can_be_walked_keeps_its_ends_and_has_no_loop(seed):
    scene = Scene(seed)
    navigation = NavigationSystem(scene.grid)
    for _ in range(8):
        paths = [navigation.find_path(scene.cell(), scene.cell(), profile=scene.profile) for _ in range(20)]
        scene.edit()
        scene.edit()
        oracle = scene.oracle()
        is_plain = not (scene.links or scene.barred)
        for path in filter(None, paths):
            ends = tuple(path.cells[0]), tuple(path.cells[-1])
            cells, cost = mend(navigation, path.cells, scene.profile)
            if cells:
                assert (cells[0], cells[-1]) == ends
                assert len(set(cells)) == len(cells)
                assert all(step in oracle.edges for step in itertools.pairwise(cells))
                assert cost == pytest.approx(oracle.price(cells))
            elif is_plain:  # Otherwise the only way may be over a link, or lie behind a ledge.
                assert oracle.cost_between(*ends) == math.inf
