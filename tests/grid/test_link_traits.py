"""Each link step of a move table says which link it belongs to."""

import pickle

import numpy as np
import pytest

from navdemo import Grid, Profile
from navdemo.crowd.following.corridor import NO_LINK, link_between
from navdemo.grid.access import handle_of, move_table_of
from navdemo.grid.links import ANY_NUMBER


@pytest.mark.parametrize("seed", range(10))
def test_a_path_takes_the_cheapest_and_then_oldest_link_however_they_were_switched(seed):
    random, grid = np.random.default_rng(seed), Grid(np.zeros((1, 3)))
    table = move_table_of(grid, Profile(keys=["held"]))
    for turn in range(40):
        if grid.links and random.random() < 0.5:
            link = random.choice(grid.links)
            link.remove() if random.random() < 0.3 else setattr(link, "enabled", not link.enabled)
        else:
            a, b, _ = random.permutation(3)
            options = {
                "cost": random.integers(1, 3),
                "both_ways": random.random() < 0.5,
                "duration": turn / 2,
            }
            grid.add_link(
                (a, 0),
                (b, 0),
                capacity=turn % 3 or None,
                key=random.choice([None, "held", "lost"]),
                **options,
            )
        grid, table = pickle.loads(pickle.dumps((grid, table)))
        for a, b in ((0, 0), (1, 0)), ((2, 0), (0, 0)):
            usable = [link for link in grid.links if link.enabled and link.key != "lost"]
            usable = [
                link
                for link in usable
                if (link.from_cell, link.to_cell) in [(a, b), (b, a)][: 1 + link.both_ways]
            ]
            index = link_between(table.moves, *map(table.geometry.node_of, (a, b)))
            assert (index == NO_LINK) == (not usable)
            if usable:
                best, (link_id, capacity, duration) = (
                    min(usable, key=lambda link: link.cost),
                    table.moves.link_traits[index],
                )
                assert (handle_of(grid, link_id), capacity, duration) == (
                    best,
                    best.capacity or ANY_NUMBER,
                    best.duration,
                )


@pytest.mark.parametrize(
    "options", [{"duration": -1}, {"duration": np.inf}, {"capacity": 0}, {"capacity": 1.5}]
)
def test_a_bad_duration_or_capacity_adds_nothing(options):
    grid = Grid([[0, 0]])
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        grid.add_link((0, 0), (1, 0), cost=1, **options)
    assert grid.links == ()
