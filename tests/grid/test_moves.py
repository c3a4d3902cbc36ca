"""Move tables against the oracle's own account of the steps, and their journals."""

import numpy as np
import pytest

from navdemo import Grid, Profile
from navdemo.grid.access import begin_move_table, move_table_of
from navdemo.grid.journal import CHUNK
from navdemo.grid.plane import STEP_U, STEP_V
from tests.navigation.scenes import Scene


def steps_of(table):
    """Every allowed step, as a pair of cells."""
    moves, cells_of = table.moves, table.geometry.cells_of
    nodes, steps = np.nonzero(np.unpackbits(moves.neighbour_mask[:, None], axis=1, bitorder="little"))
    ends = nodes + np.take(STEP_V, steps) * moves.stride + np.take(STEP_U, steps)
    return set(zip(*(map(tuple, cells_of(side).tolist()) for side in (nodes, ends)), strict=True))


def sides_of(table):
    return np.resize(table.moves.edges, len(table.floor))  # Zeros, if there are none.


def boxed(table, changes):
    """By node, whether it is in the box of any of `changes`."""
    inside = np.zeros((table.geometry.plane.rows, table.moves.stride), bool)
    for left, top, right, bottom in changes[["left", "top", "right", "bottom"]].tolist():
        assert max(right - left, bottom - top) < CHUNK + 2
        inside[top : bottom + 1, left : right + 1] = True
    return inside.ravel()


@pytest.mark.parametrize("seed", range(40))
def test_an_edited_table_has_the_oracles_steps_and_its_journal_covers_each_change(seed):
    scene = Scene(seed)
    table = move_table_of(scene.grid, scene.profile)
    for _ in range(12):
        version, steps, cost = table.version, table.moves.neighbour_mask.copy(), table.moves.cost.copy()
        sides = sides_of(table)
        scene.edit()
        changes = table.changes_since(version)
        is_changed = (cost != table.moves.cost) | (sides != sides_of(table))
        assert np.array_equal(np.unique(table.journal.nodes_in(changes)), np.flatnonzero(is_changed))
        now = table.moves.cost
        for kind, nodes in {
            "dearer": now > cost,
            "closed": (now > cost) & (now == np.inf),
            "cheaper": now < cost,
            "opened": (now < cost) & (cost == np.inf),
        }.items():
            assert boxed(table, changes[changes[kind]])[nodes].all()
        assert boxed(table, changes)[steps != table.moves.neighbour_mask].all()
    scene.links.clear()
    oracle = scene.oracle()
    assert steps_of(table) == set(oracle.edges)
    assert np.array_equal(table.geometry.as_map(table.moves.cost), oracle.cost)
    assert table.least_cost <= oracle.cost.min()
    shortfall = np.maximum(table.base_cost - oracle.cost, 0).sum()
    assert table.discount >= shortfall * table.moves.diagonal_length - 1e-9


@pytest.mark.parametrize("seed", range(40))
def test_a_table_built_in_slices_honours_the_edits_made_meanwhile(seed):
    scene = Scene(seed)
    table, slices = begin_move_table(scene.grid, scene.profile), 0
    while not table.is_built:
        assert table.build(len(table.floor) // 2) < len(table.floor)
        scene.edit()
        slices += 1
    assert slices > 10
    assert len(table.moves.link_cost) == sum(len(steps) * link.enabled for link, steps in scene.links.items())
    scene.links.clear()
    assert steps_of(table) == set(scene.oracle().edges)
    assert np.array_equal(table.geometry.as_map(table.moves.cost), scene.oracle().cost)
    assert table.least_cost <= table.moves.cost.min()


def test_far_apart_cells_and_the_ends_of_a_link_get_small_boxes_of_their_own():
    grid = Grid(np.zeros((100, 100)))
    table = move_table_of(grid)
    grid.block([(2, 3), (90, 80)])
    grid.set_cost((50, 50), 3)
    grid.add_link((5, 90), (90, 5), cost=1)
    kinds = ["left", "top", "right", "bottom", "version", "dearer", "closed", "cheaper", "opened", "link"]
    assert table.changes_since(0)[kinds].tolist() == [
        (2, 3, 4, 5, 1, True, True, False, False, False),
        (90, 80, 92, 82, 1, True, True, False, False, False),
        (50, 50, 52, 52, 2, True, False, False, False, False),
        (5, 90, 7, 92, 3, False, False, True, False, True),
        (90, 5, 92, 7, 3, False, False, True, False, True),
    ]


def test_twin_links_are_switched_apart_and_stay_sorted():
    grid = Grid([[0, 0, 0]])
    table = move_table_of(grid)
    links = [
        grid.add_link((0, 0), (x, 0), cost=cost, both_ways=False) for x, cost in [(2, 5), (2, 4), (1, 9)] * 2
    ]
    links[1].remove()
    links[2].enabled = False
    assert table.moves.link_cost.tolist() == [9, 4, 5, 5]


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


def test_the_journal_is_bounded_and_a_reader_far_behind_still_gets_small_boxes():
    grid = Grid(np.zeros((40, 40)))
    table, door = move_table_of(grid, Profile()), grid.add_obstacle((0, 0))
    grid.block((30, 30))
    for _ in range(1500):
        door.enabled = not door.enabled
    changes = table.changes_since(1)
    assert len(changes) < 1100
    assert boxed(table, changes).sum() == 18
    assert set(table.journal.nodes_in(changes)) == {*map(table.geometry.node_of, [(0, 0), (30, 30)])}
    assert table.changes_since(table.version - 2)["dearer"].tolist() == [False, True]


@pytest.mark.parametrize("order", "CF")
def test_cells_may_come_in_any_order_and_layout_and_more_than_once(order):
    grid, cells = Grid(np.zeros((9, 70))), [(69, 8), (0, 0), (33, 4), (0, 0), (32, 4)]
    table, obstacle = move_table_of(grid), grid.add_obstacle(np.array(cells, order=order))
    closed = np.argwhere(table.geometry.as_map(table.floor) == np.inf)[:, ::-1]
    assert closed.tolist() == [[0, 0], [32, 4], [33, 4], [69, 8]]
    obstacle.remove()
    with pytest.raises(ValueError, match=r"cell \(3, 9\) is off"):
        grid.block(np.array([*cells, (3, 9)], order=order))
    grid.block((5, 5))
    assert grid.blocked.sum() == 1
