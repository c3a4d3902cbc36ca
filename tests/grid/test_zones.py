"""The set of zones on each node, against plain sets of cells."""

import itertools
import pickle

import pytest

from navdemo import Grid
from navdemo.grid.access import geometry_of, handle_of, move_table_of, zone_sets_of
from tests.navigation.scenes import Scene


@pytest.mark.parametrize("seed", range(10))
def test_two_nodes_share_a_number_just_when_they_share_their_zones(seed):
    scene, cells_of = Scene(seed, largest=8), {}
    grid, random, geometry = scene.grid, scene.random, geometry_of(scene.grid)
    for _ in range(30):
        if not cells_of or random.random() < 0.4:
            cells = scene.cells()
            cells_of[grid.add_zone(cells)] = set(cells)
        elif random.random() < 0.7:
            zone = random.choice(grid.zones)
            zone.enabled = not zone.enabled
        else:
            (zone := random.choice(grid.zones)).remove()
            assert set(zone.cells) == cells_of.pop(zone)
        sets, meanings = zone_sets_of(grid), {}
        assert grid.zones == tuple(cells_of)
        for cell in itertools.product(range(grid.width), range(grid.height)):
            number = sets.by_node[geometry.node_of(cell)]
            expected = [zone for zone, cells in cells_of.items() if zone.enabled and cell in cells]
            assert [handle_of(grid, each) for each in sets.members(number)] == expected
            assert meanings.setdefault(number, expected) == expected
            assert (number == 0) == (not expected)
        assert len(set(map(tuple, meanings.values()))) == len(meanings)
        assert len(sets) == len(meanings.keys() - {0})


def test_zones_take_no_memory_until_there_is_one_and_never_touch_a_move_table():
    grid = Grid([[0, 0]])
    table, sets = move_table_of(grid), zone_sets_of(grid)
    assert (len(sets.by_node), sets.version) == (0, 0)
    grid.add_zone((0, 0)).remove()
    assert (table.version, grid.blocked.any(), sets.version) == (0, False, 2)


def test_a_removed_zone_stays_removed_and_a_copy_keeps_its_own():
    grid = Grid([[0]])
    zone = grid.add_zone((0, 0))
    twin = pickle.loads(pickle.dumps(grid))
    zone.remove()
    with pytest.raises(ValueError, match="Zone was removed"):
        zone.enabled = True
    assert (zone_sets_of(grid).by_node.any(), zone_sets_of(twin).by_node.any()) == (False, True)
