import json

import numpy as np
import pytest

import navdemo
from navdemo import NavigationSystem, Status
from tests.modes import with_each_mover
from tests.support import shared
from tests.worlds import games
from tests.worlds.building import Oracle, cell_in, own_cell, play, spawn

EXITS = {"tuxemon": (302, 3), "stolen-crown": (41, 5), "pydew-uzh": (7, 3), "community-rpg": (10, 0)}


def oracle_for(game, level):
    grids = {file.stem: games.alone(file).grid for file in games.files_of(game)}
    offsets = {
        entry["fileName"].removesuffix(".tmx"): (entry["x"] // 16, entry["y"] // 16)
        for file in (shared("worlds") / game).rglob("*.world")
        for entry in json.loads(file.read_text())["maps"]
    }
    ends = [(cell, link.to_cell) for link in level.grid.links for cell in link.from_cells]
    return Oracle(grids, offsets, [[own_cell(level, cell) for cell in each] for each in ends])


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("game", games.GAMES)
def test_routes_cost_what_they_do_over_the_maps_loaded_singly(game):
    level, warned = games.load(game)
    assert (len(level.links), sum("leads nowhere" in each for each in warned)) == EXITS[game]
    oracle, rng = oracle_for(game, level), np.random.default_rng(0)
    assert level.grid.blocked.size <= 2 * sum(len(each.zone.cells) for each in level.maps.values())
    navigation = NavigationSystem(level.grid)
    for turn, start in enumerate(rng.choice(len(oracle.places), 12)):
        if turn == 4:
            navigation.prepare()
        costs = oracle.costs_from(oracle.places[start])
        for goal in rng.choice(len(costs), 25):
            path = navigation.find_path(*(cell_in(level, *oracle.places[each]) for each in (start, goal)))
            assert path.cost == pytest.approx(costs[goal])


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_world")
@with_each_mover
@pytest.mark.parametrize("game", games.GAMES)
def test_agents_get_there(game, mode):
    level, _ = games.load(game)
    grid, rng = level.grid, np.random.default_rng(1)
    crowd = navdemo.install(navigation := NavigationSystem(grid), avoidance=mode.avoidance)
    landings = sorted({link.to_cell for link in grid.links})
    agents = []
    for start in rng.permutation(landings)[:12].tolist():
        reached = np.argwhere(navigation.distance_map(start) < np.inf)[:, ::-1]
        goal = grid.center_of(reached[rng.integers(len(reached))])
        agents.append(spawn(grid.center_of(start), 12 * grid.tile_size[0], goal=goal)[1])
    play(120, 20, lambda: (crowd.statuses == Status.ARRIVED).all())
    assert [agent.status for agent in agents] == [Status.ARRIVED] * len(agents)


@pytest.mark.slow
@pytest.mark.parametrize("game", ["tuxemon", "community-rpg"])
def test_two_games_need_no_function(game):
    stated, guessed = (games.load(game, **options)[0] for options in ({}, {"exits": None}))
    assert [(each.from_cells, each.to_cell) for each in guessed.grid.links] == [
        (each.from_cells, each.to_cell) for each in stated.grid.links
    ]
