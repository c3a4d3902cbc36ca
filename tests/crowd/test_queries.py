"""The rim of `within`, which is found without reading the disc that it bounds."""

import numpy as np
import pytest

import navdemo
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
    state, group = blank_crowd(GRIDS[shape]())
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
        assert (query.nodes[1:].tolist() if hasattr(query, "nodes") else []) == expected.tolist()
