"""Short ways to put a query to a system and wait for the answer."""

from collections import namedtuple

import numpy as np

from navdemo import Grid, NavigationSystem, Outcome, Path
from navdemo.grid.access import geometry_of
from navdemo.navigation.path_queue import Asked
from navdemo.navigation.queries import Nearest, Purpose
from navdemo.navigation.system import path_queue_of, region_map_of
from navdemo.search.nearby import NearbyRequest
from tests.support import shared

PATIENCE = 100_000  # Updates.

Flee, Wander = namedtuple("Flee", "threat distance"), namedtuple("Wander", "home distance seed")


def wait_for(navigation, request):
    for _ in range(PATIENCE):
        if request.done:
            return request.path
        navigation.update()
    raise AssertionError("the request was never served")


def submit(
    navigation, starts, goals, *, keys=None, priorities=0, profile=None, closest=False, purpose=Purpose.REPAIR
):
    """Submit trips in cells to the path queue, under keys 0, 1, 2... unless told otherwise."""
    geometry, count = geometry_of(navigation.grid), len(starts)
    starts, goals = (geometry.nodes_of(np.broadcast_to(cells, (count, 2))) for cells in (starts, goals))
    keys = np.array(range(count) if keys is None else keys, np.int32)
    priorities = np.broadcast_to(priorities, count).astype(np.int32)
    asked = np.rec.fromarrays([keys, starts, goals, priorities, keys * 0], Asked.dtype)
    path_queue_of(navigation).submit(asked, profile, closest, purpose)


def collect(navigation):
    """What is ready in the path queue, as a dict from key to Path."""
    answers, geometry = path_queue_of(navigation).collect(), geometry_of(navigation.grid)
    routes = np.split(geometry.cells_of(answers.nodes), answers.offsets[1:-1])
    return {
        int(key): Path(Outcome(outcome), cells, float(cost), geometry, 0.0)
        for key, outcome, cost, cells in zip(
            answers.keys, answers.outcomes, answers.costs, routes, strict=False
        )
    }


def drain(navigation):
    """Update until nothing is pending. Returns the queue's paths by key."""
    paths = {}
    for _ in range(PATIENCE):
        navigation.update()
        paths |= collect(navigation)
        if not navigation.stats.pending:
            return paths
    raise AssertionError("the queue never emptied")


def ask_all(navigation, starts, goals, **options):
    submit(navigation, starts, goals, **options)
    paths = drain(navigation)
    return [paths[key] for key in range(len(starts))]


def node(navigation, cell):
    return geometry_of(navigation.grid).node_of(cell)


def submit_query(navigation, key, start, query, priority, profile, purpose=Purpose.REPAIR):
    """Any kind, from a node."""
    if isinstance(query, Flee | Wander):
        seed, flees = getattr(query, "seed", 0), isinstance(query, Flee)
        row = 0, key, start, query[0], priority, query.distance, seed, flees
        path_queue_of(navigation).submit_nearby(np.array([row], NearbyRequest.dtype), profile, purpose)
    else:
        path_queue_of(navigation).submit_query(key, start, query, priority, profile, purpose)


def ask_one(navigation, start, query, profile=None):
    submit_query(navigation, 0, node(navigation, start), query, 0, profile)
    return drain(navigation)[0]


def nearest_of(nodes, closest=False):
    return Nearest(np.array(nodes, np.int32).tobytes(), closest)


def moving_ai(name):
    """A system on a benchmark map, and the cells of its largest region."""
    rows = shared(f"movingai/{name}.map").read_text().splitlines()[4:]
    navigation = NavigationSystem(Grid([[mark not in ".GS" for mark in row] for row in rows]))
    regions = region_map_of(navigation)
    return navigation, np.argwhere(regions == np.bincount(regions[regions >= 0]).argmax())[:, ::-1]
