"""The manual's way to take a steered player through doors."""

import pytest

from tests.support import ROOT
from tests.test_docs import FENCE, text_of
from tests.worlds.building import door, room, spawn, world_of


@pytest.mark.parametrize("hz", [10, 60])
@pytest.mark.parametrize("avoidance", [True, "tiles"])
def test_it_goes_in_turns_round_on_the_mat_and_comes_out_beside_an_idler(
    tmp_path, fresh_world, avoidance, hz
):
    street, bakery = [room(9, 30), door(4, 0, "bakery", 2, 4)], [room(5, 5), door(2, 4, "street", 4, 1)]
    level = world_of(tmp_path, street=street, bakery=bakery)
    street = level.maps["street"]
    code = next(code for _, code in FENCE.findall(text_of(ROOT / "docs" / "village.md")) if "keys" in code)
    code = code.replace('navdemo.load_world("town.world")', "level")
    code = code.replace("System(level.grid)", "System(level.grid), avoidance=avoidance")
    code = code.replace('level.maps["bakery"].point("oven")', "start")
    exec(code, game := {"level": level, "avoidance": avoidance, "start": street.center_of((4, 3))})
    maps = ["street"]

    def play(seconds, keys, until=None):
        for _ in range(seconds * hz):
            game["update"](1 / hz, keys if maps[-1] != until else (0, 0))
            maps.extend({level.map_at(game["hero"].position).name} - {maps[-1]})

    play(3, (0, 1), until="bakery")
    spawn(street.center_of((4, 1)))
    play(3, (0, -1))
    assert maps == ["street", "bakery", "street"]
