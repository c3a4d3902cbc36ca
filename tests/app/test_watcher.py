"""What the viewer watches after a reload that failed."""

import pytest

import navdemo
from navdemo.app.watcher import Watcher
from tests.tiled.maps import document, objects, tiles, tileset, write


def looks(watcher):
    return [watcher.has_changed() for _ in range(3)].count(True)


@pytest.mark.parametrize("is_begun", [False, True])
@pytest.mark.parametrize("part", ["tileset", "template"])
def test_a_file_that_a_failed_load_needed_is_watched(tmp_path, part, is_begun):
    late = tmp_path / "late.json"
    if part == "tileset":
        content, level = tileset(), document(tiles(".#"), tilesets=[{"firstgid": 1, "source": late.name}])
    else:
        content, level = {"object": {}}, document(tiles(".#"), objects({"template": late.name}))
    if is_begun:
        write(late, '{"na')
    watcher = Watcher([path := write(tmp_path / "map.tmj", level)])
    with pytest.raises(navdemo.LevelError) as refusal:
        navdemo.load_level(path)
    watcher.watch_too(refusal.value.files)
    assert looks(watcher) == 1  # It may have been finished since the load.
    watcher.watch_too(refusal.value.files)
    assert looks(watcher) == 0
    write(late, content)
    assert looks(watcher) == 1
    assert navdemo.load_level(path).grid.blocked.sum() == 1
