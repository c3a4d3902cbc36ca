import pytest

import navdemo
from navdemo import NavigationSystem, Profile
from tests.worlds.building import at, cell_in, door, own_cell, room, world_of

HUT = "#####|#...#|#...#|#####"


def ends_of(level, link):
    return [own_cell(level, cell)[1] for cell in link.from_cells], own_cell(level, link.to_cell)


@pytest.mark.parametrize(
    ("entry", "cells"),
    [
        (at(2, 1), [(2, 1)]),
        (at(1, 1, width=3), [(1, 1), (2, 1), (3, 1)]),
        (at(0, 2, width=3), [(1, 2), (2, 2)]),
        (at(2, 3), [(2, 2)]),
        (at(1, 0, width=2), [(1, 1), (2, 1)]),
        (at(2, 4), [(2, 2)]),
        (at(1, -1, width=3), [(1, 1), (2, 1), (3, 1)]),
        ({"x": 40, "y": 24, "point": True}, [(2, 1)]),
    ],
)
def test_an_exit_begins_on_the_floor_under_it_or_else_beside_it(tmp_path, entry, cells):
    options = {"exits": lambda name, _: ("b", (3, 2)) if name == "a" else None}
    level = world_of(tmp_path, options, a=[HUT, entry], b=[HUT])
    (link,) = level.grid.links
    assert ends_of(level, link) == (cells, ("b", (3, 2)))
    assert (link.cost, link.both_ways, link.from_cell) == (1, False, link.from_cells[0])


@pytest.mark.parametrize(
    ("answer", "cell"),
    [
        (("b", "bed"), (3, 1)),
        (("maps/B.tmj", [1, 2]), (1, 2)),
        (("b", "door"), (2, 2)),
        (("b", (4, 1)), (3, 1)),
    ],
)
def test_it_lands_on_a_free_cell(tmp_path, answer, cell):
    options = {"exits": lambda name, _: answer if name == "a" else None}
    level = world_of(tmp_path, options, a=[HUT, at(1, 1)], b=[HUT, at(3, 1, "bed"), at(2, 3, "door")])
    assert own_cell(level, level.grid.links[0].to_cell) == ("b", cell)


def test_the_function_sees_each_object_as_its_map_alone_has_it(tmp_path):
    seen = []
    level = world_of(
        tmp_path, {"exits": lambda *given: seen.append(given)}, a=[HUT, at(1, 1)], b=[HUT, at(2, 1)]
    )
    assert seen == [(name, *navdemo.load_level(tmp_path / f"{name}.tmj").objects) for name in "ab"]
    assert not level.grid.links


@pytest.mark.parametrize(
    ("properties", "others", "cell"),
    [
        ({"map": "b", "spawn": "bed"}, [at(3, 1, "bed")], (3, 1)),
        ({"map_name": "b.tmj", "start_x": 3, "start_y": "2"}, [], (3, 2)),
        ({"act1": "transition_teleport b.tmj,2,2,0.3"}, [], (2, 2)),
        ({"leads_to": "b"}, [at(1, 1, "player"), at(3, 2, to="a")], (3, 2)),
        ({"leads_to": "b"}, [at(3, 2, to="a"), at(2, 2, "from a")], (2, 2)),
        ({"leads_to": "b"}, [at(1, 2, "chest"), at(2, 1, "player")], (2, 1)),
    ],
)
def test_without_a_function_properties_say_where_it_leads(tmp_path, properties, others, cell):
    level = world_of(tmp_path, a=[HUT, at(1, 1, "way", **properties)], b=[HUT, *others])
    assert ends_of(level, level.maps["a"].links["way"]) == ([(1, 1)], ("b", cell))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "properties", [{"area": "a"}, {"say": "Go to b"}, {"act": "remember home:b.tmj 1 1"}]
)
def test_a_mention_of_a_map_is_no_exit(tmp_path, properties):
    assert not world_of(tmp_path, a=[HUT, at(1, 1, **properties)], b=[HUT, at(1, 1, "player")]).grid.links


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (door(1, 1, "attic", 1, 1, "way"), "no map is named 'attic'"),
        (door(1, 1, "b", 50, 1, "way"), r"no free cell by cell \(50, 1\) of 'b'"),
        (at(1, 1, "way", map="b"), "names no place in 'b'"),
        (door(30, 1, "b", 1, 1, "way"), "no free cell to begin in"),
    ],
)
def test_one_that_leads_nowhere_is_a_warning(tmp_path, entry, reason):
    with pytest.warns(UserWarning, match=f"a.tmj: the exit object 1 'way' leads nowhere: .*{reason}"):
        assert not world_of(tmp_path, a=[HUT, entry], b=[HUT]).grid.links


def test_so_is_one_that_names_no_object(tmp_path):
    with pytest.warns(UserWarning, match="'b' has no object named 'bed'"):
        world_of(tmp_path, {"exits": lambda *_: ("b", "bed")}, a=[HUT, at(1, 1)], b=[HUT])


def test_a_wide_exit_is_switched_and_keyed_as_one(tmp_path):
    level = world_of(
        tmp_path,
        a=[HUT, door(1, 1, "b", 1, 1, "arch", width=3)],
        b=[HUT, door(1, 2, "a", 1, 2, width=3, key="brass")],
    )
    navigation, there, back = (
        NavigationSystem(level.grid),
        cell_in(level, "b", (2, 1)),
        cell_in(level, "a", (2, 2)),
    )
    for profile in None, Profile(flies=True):
        for enabled in True, False, True:
            level.links["arch"].enabled = enabled
            assert bool(navigation.find_path(back, there, profile=profile)) == enabled
        assert not navigation.find_path(there, back, profile=profile)
    assert navigation.find_path(there, back, profile=Profile(keys=["brass"]))
    level.links["arch"].remove()
    assert not navigation.reachable(back, there)


def test_exits_of_one_name_in_a_file_with_no_ids_all_have_handles(tmp_path):
    entries = [door(x, 1, "b", 1, 1, "portal") | {"id": 0} for x in (1, 2, 3)]
    level = world_of(tmp_path, a=[HUT, *entries], b=[HUT])
    assert tuple(level.links.values()) == level.grid.links
    assert len(level.links) == 3


def test_a_flyer_takes_no_link_within_its_realm(tmp_path):
    level = world_of(tmp_path, a=["#" + "." * 19, door(1, 0, "a", 19, 0)], b=[HUT])
    ends = [cell_in(level, "a", (x, 0)) for x in (1, 19)]
    costs = [
        NavigationSystem(level.grid).find_path(*ends, profile=each).cost
        for each in (None, Profile(flies=True))
    ]
    assert costs == [1, 18]


@pytest.mark.parametrize(
    "entry", [at(4, 1, "to inn"), at(4, 1, "door_to_inn"), at(4, 1, "portal", kind="inn")]
)
@pytest.mark.parametrize("mark", [at(2, 2, "from yard"), at(2, 2, "start point", state="yard")])
def test_a_name_or_a_class_makes_an_exit_and_an_npcs_home_does_not(tmp_path, entry, mark):
    level = world_of(
        tmp_path,
        yard=[room(5, 3), entry, at(1, 1, "npc", home="inn")],
        inn=[room(5, 3), at(0, 0, "spawn"), mark],
    )
    (link,) = level.grid.links
    assert (own_cell(level, link.from_cell), own_cell(level, link.to_cell)) == (
        ("yard", (4, 1)),
        ("inn", (2, 2)),
    )
    assert level.maps["inn"].cell_at(level.grid.center_of(link.to_cell)) == (2, 2)


def test_a_function_may_leave_the_landing_to_the_rules(tmp_path):
    options = {"exits": lambda _, entry: ("inn", None) if entry.name == "hatch" else None}
    level = world_of(
        tmp_path, options, yard=[room(5, 3), at(4, 1, "hatch")], inn=[room(5, 3), at(3, 2, "spawn")]
    )
    assert own_cell(level, level.links["hatch"].to_cell) == ("inn", (3, 2))
