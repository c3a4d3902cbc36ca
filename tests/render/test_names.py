"""What drawing makes of a level's names and exits."""

from navdemo.render.level_layers import layers_named
from navdemo.tiled.level import document_of
from navdemo.tiled.level_map import swinging_door
from tests.tiled.maps import box, loader, objects, props, tiles


def test_a_layer_is_found_by_any_spelling(tmp_path):
    layers = document_of(loader(tmp_path)(tiles(".#", "cafe\u0301 "))).layers
    assert layers_named(layers, "café") == layers


def test_a_door_to_another_map_keeps_its_picture_though_it_is_open(tmp_path):
    front = box(0, 16, 16, 16, gid=3, name="front", type="door", properties=props(map="street"))
    level = loader(tmp_path)(
        tiles("..#"), objects(front, box(16, 16, 16, 16, gid=3, name="back", type="door"))
    )
    assert [swinging_door(*level.maps.values(), entry) for entry in document_of(level).objects] == [
        None,
        level.doors["back"],
    ]
