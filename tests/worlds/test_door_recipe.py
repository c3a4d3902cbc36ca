"""The manual's way to take a steered player through doors."""

import math

import pytest

import navdemo
from tests.support import ROOT
from tests.test_docs import FENCE, text_of
from tests.worlds.building import door, room, spawn, world_of

pytestmark = [pytest.mark.parametrize("hz", [10, 60]), pytest.mark.parametrize("avoidance", [True, "tiles"])]
UP, DOWN = (0, 1), (0, -1)


class Player:
    """It starts in the street, three cells below its door."""

    def __init__(self, level, avoidance, hz):
        samples = FENCE.findall(text_of(ROOT / "docs" / "village.md"))
        code = next(code for _, code in samples if "keys" in code)
        code = code.replace('navdemo.load_world("town.world")', "level")
        code = code.replace("System(level.grid)", "System(level.grid), avoidance=avoidance")
        code = code.replace('level.maps["bakery"].point("oven")', 'level.maps["street"].center_of((4, 3))')
        exec(code, names := {"level": level, "avoidance": avoidance})
        self.level, self.hz, self.maps = level, hz, ["street"]
        self.hero, self.update = names["hero"], names["update"]

    def hold(self, seconds, keys, until=None):
        for _ in range(seconds * self.hz):
            self.update(1 / self.hz, keys if self.maps[-1] != until else (0, 0))
            self.maps.extend({self.level.map_at(self.hero.position).name} - {self.maps[-1]})


def test_it_goes_in_turns_round_on_the_mat_and_comes_out_by_an_idler(tmp_path, fresh_world, avoidance, hz):
    street, bakery = [room(9, 30), door(4, 0, "bakery", 2, 4)], [room(5, 5), door(2, 4, "street", 4, 1)]
    player = Player(world_of(tmp_path, street=street, bakery=bakery), avoidance, hz)
    player.hold(3, UP, until="bakery")
    _, idler = spawn(player.level.maps["street"].center_of((4, 1)))
    player.hold(3, DOWN, until="street")
    assert player.maps == ["street", "bakery", "street"]
    assert math.dist(idler.position, player.hero.position) > 0.95 * 2 * idler.radius


def test_a_key_that_is_held_takes_it_up_the_stairs_once(tmp_path, fresh_world, avoidance, hz):
    street, loft = [room(9, 9), door(4, 0, "loft", 4, 0)], [room(9, 9), door(4, 0, "street", 4, 0)]
    player = Player(world_of(tmp_path, street=street, loft=loft), avoidance, hz)
    player.hold(3, UP)
    assert player.maps == ["street", "loft"]
    player.hold(1, (0, 0))
    player.hold(2, UP)
    assert player.maps == ["street", "loft", "street"]


def test_a_locked_door_does_nothing_until_it_has_the_key(tmp_path, fresh_world, avoidance, hz):
    street = [room(9, 9), door(4, 0, "loft", 2, 2, key="iron"), door(8, 8, "loft", 4, 4)]
    player = Player(world_of(tmp_path, street=street, loft=[room(5, 5)]), avoidance, hz)
    player.hold(5, UP)
    assert (player.maps, player.hero.cell) == (["street"], player.level.grid.links[0].from_cell)
    player.hero.profile = navdemo.Profile(keys=["iron"])
    player.hold(1, UP)
    assert player.maps == ["street", "loft"]


@pytest.mark.parametrize("hindrance", ["talk", "villager"])
def test_only_a_wall_sends_it_back_out_from_the_mat(tmp_path, fresh_world, avoidance, hz, hindrance):
    street, bakery = [room(9, 9), door(4, 0, "bakery", 2, 4)], [room(5, 5), door(2, 4, "street", 4, 1)]
    player = Player(world_of(tmp_path, street=street, bakery=bakery), avoidance, hz)
    spawn(player.level.maps["bakery"].center_of((2, 3)), speed=0, radius=8)
    player.hold(3, UP, until="bakery")
    player.hero.paused = hindrance == "talk"
    player.hold(1, DOWN if hindrance == "talk" else UP)
    assert player.maps == ["street", "bakery"]


def test_a_lock_on_the_far_side_bars_it_too(tmp_path, fresh_world, avoidance, hz):
    street, loft = [room(9, 9), door(4, 0, "loft", 2, 4)], [room(5, 5), door(2, 4, "street", 4, 1)]
    player = Player(level := world_of(tmp_path, street=street, loft=loft), avoidance, hz)
    level.grid.add_obstacle(level.grid.links[0].to_cell, key="night")
    player.hold(3, UP)
    assert player.maps == ["street"]
    player.hero.profile = navdemo.Profile(keys=["night"])
    player.hold(1, UP)
    assert player.maps == ["street", "loft"]
