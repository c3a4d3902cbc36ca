import copy
import pickle

import numpy as np
import pytest

import navdemo
from navdemo.tiled.level import document_of


@pytest.fixture(
    params=[copy.deepcopy, lambda level: pickle.loads(pickle.dumps(level))], ids=["copy", "pickle"]
)
def duplicate(request):
    return request.param


def test_a_copys_doors_and_links_switch_its_own_grid(duplicate):
    level = navdemo.load_level("dungeon", rules=navdemo.Rules(decide=lambda thing: None))
    before, twin = level.grid.blocked.copy(), duplicate(level)
    ends = [level.grid.cell_at(level.point(name)) for name in ("player", "vault")]
    twin.links["teleporter"].enabled = False
    assert [navdemo.NavigationSystem(one.grid).reachable(*ends) for one in (level, twin)] == [True, False]
    twin.doors["crypt door"].enabled = False
    twin.objects[0].properties["seen"] = True
    assert twin.grid.blocked.sum() < before.sum()
    assert np.array_equal(level.grid.blocked, before)
    assert "seen" not in level.objects[0].properties


@pytest.mark.parametrize("name", ["town", "isometric", "hexagonal"])
def test_a_copy_has_the_same_map(duplicate, name):
    level = navdemo.load_level(name)
    twin = duplicate(level)
    assert np.array_equal(twin.grid.costs, level.grid.costs)
    assert (twin.objects, twin.grid.center_of((3, 5))) == (level.objects, level.grid.center_of((3, 5)))
    for ours, theirs in zip(document_of(level).layers, document_of(twin).layers, strict=True):
        assert np.array_equal(ours.indices, theirs.indices)
