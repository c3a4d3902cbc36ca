"""The rim of `within`, which is found without reading the disc that it bounds."""

import numpy as np
import pytest

import navdemo
from navdemo._kernel.vectors import pair
from navdemo.crowd.agents.profile_data import stand_at, to_world
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.orders.claims import Claims
from navdemo.crowd.planning.queries import QueryMaker
from navdemo.crowd.planning.requests import Planned
from tests.crowd.bench import blank_crowd

GRIDS = {
    "squares": lambda: navdemo.Grid(np.zeros((30, 40))),
    "oblongs": lambda: navdemo.Grid(np.zeros((30, 40)), tile_size=(8, 24)),
    "hexagons": lambda: navdemo.load_level("hexagonal").grid,
}


@pytest.mark.parametrize("shape", GRIDS)
def test_the_rim_is_every_node_within_a_step_of_the_edge(shape):
    state, group = blank_crowd(grid := GRIDS[shape]())
    agents = state.rows(Planned, group)
    plane, random = state.geometry.plane, np.random.default_rng(0)
    centres = np.array([stand_at(agents.profile, node) for node in range(state.geometry.node_count)])
    for _ in range(200):
        point, radius = complex(*random.uniform(-20, 70, 2)), random.choice([1, 10, 60]) * random.random()
        agents.target["point"][0], agents.target["radius"][0] = point, radius
        agents.request["relation"][0], agents.request["world"][0] = (
            Relation.WITHIN,
            to_world(agents.profile, point),
        )
        depths = radius - abs(centres - point)
        expected = np.flatnonzero((depths >= 0) & (depths < np.hypot(plane.cell_width, plane.cell_height)))
        query = QueryMaker(agents, state.geometry, {}, Claims(), np.zeros(len(centres), bool)).query_of(0)
        rim = query.nodes[1:] if hasattr(query, "nodes") else np.zeros(0, int)
        assert rim[depths[rim] >= 0].tolist() == expected.tolist()
        for node in rim[depths[rim] < 0]:  # It is the only way into a range round a wall.
            is_open = np.isfinite(agents.profile.moves.cost)
            beside = abs(centres - centres[node]) < 1.001
            assert not grid.is_free(pair(agents.request["world"][0]))
            assert depths[node] >= -1
            assert not (is_open & beside & (depths >= 0)).any()
