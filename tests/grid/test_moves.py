"""Move tables against the oracle's own account of the steps, and their journals."""

import numpy as np
import pytest

from navdemo import Grid, Profile
from navdemo.grid.grid import move_table_of
from navdemo.grid.moves import STEP_U, STEP_V
from tests.navigation.scenes import Scene


def steps_of(table):
    """Every allowed step, as a pair of cells."""
    moves, cells_of = table.moves, table.geometry.cells_of
    nodes, steps = np.nonzero(np.unpackbits(moves.neighbour_mask[:, None], axis=1, bitorder="little"))
    ends = nodes + np.take(STEP_V, steps) * moves.stride + np.take(STEP_U, steps)
    return set(zip(*(map(tuple, cells_of(side).tolist()) for side in (nodes, ends)), strict=True))


@pytest.mark.parametrize("seed", range(40))
def test_an_edited_table_has_the_oracles_steps_and_its_journal_covers_each_change(seed):
    scene = Scene(seed)
    table = move_table_of(scene.grid, scene.profile)
    for _ in range(12):
        version, steps, cost = table.version, table.moves.neighbour_mask.copy(), table.moves.cost.copy()
        scene.edit()
        changes = table.changes_since(version)
        listed = [node for change in changes if not change.link for node in change.nodes.tolist()]
        assert sorted(listed) == np.flatnonzero(cost != table.moves.cost).tolist()
        assert any(change.dearer for change in changes) >= (table.moves.cost > cost).any()
        assert any(change.cheaper for change in changes) >= (table.moves.cost < cost).any()
        for v, u in zip(
            *np.divmod(np.flatnonzero(steps != table.moves.neighbour_mask), table.moves.stride), strict=True
        ):
            left, top, right, bottom = changes[0].box
            assert (left <= u <= right, top <= v <= bottom) == (True, True)
    scene.links.clear()
    oracle = scene.oracle()
    assert steps_of(table) == set(oracle.edges)
    assert np.array_equal(table.geometry.as_map(table.moves.cost), oracle.cost)
    assert table.least_cost <= oracle.cost.min()


def test_an_edit_that_changes_nothing_leaves_no_trace():
    grid = Grid([[0, 1]])
    table = move_table_of(grid, Profile())
    grid.block((1, 0))
    grid.set_cost((1, 0), 5)
    grid.unblock([])
    assert table.version == 0


def test_no_switch_changes_a_relaxed_table():
    grid = Grid([[0, 0, 0]])
    link = grid.add_link((0, 0), (2, 0), cost=1, both_ways=False)
    table = move_table_of(grid, Profile(), relaxed=True)
    version, link.enabled = table.version, False
    grid.add_obstacle((1, 0))
    assert (table.version, len(table.moves.link_cost)) == (version, 2)


def test_a_reader_too_far_behind_is_told_to_start_over():
    grid = Grid([[0]])
    table, door = move_table_of(grid, Profile()), grid.add_obstacle((0, 0))
    for _ in range(1100):
        door.enabled = not door.enabled
    assert table.changes_since(0) is None
    assert [change.dearer for change in table.changes_since(table.version - 2)] == [False, True]
