from navdemo import NavigationSystem
from navdemo.app.simulation import mainland
from navdemo.app.watcher import Watcher
from tests.support import draw


def test_npcs_live_only_where_they_can_get_to_and_back_from():
    grid, at = draw("h..#a#b#c")
    grid.add_link(at["h"], at["a"], cost=1)
    grid.add_link(at["h"], at["b"], cost=1, both_ways=False)
    assert mainland(NavigationSystem(grid))[:, 0].tolist() == [0, 1, 2, 4]


def test_a_save_is_reported_once_when_it_has_stopped_changing(tmp_path):
    file = tmp_path / "level.tmj"
    watcher, seen = Watcher([file]), []
    for text in None, "half", "half and half", None, None:
        if text:
            file.write_text(text)
        seen.append(watcher.has_changed())
    assert seen == [False, False, False, True, False]
