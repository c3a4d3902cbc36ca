"""A profile's first use: its tables are built within the budget, or at once for a caller who waits."""

import numpy as np
import pytest

from navdemo import Grid, NavigationSystem, Profile
from navdemo.navigation.system import path_queue_of, pathfinder_of
from tests.navigation.memory import array_bytes

PROFILES = [Profile(size=3), Profile(elsewhere=2), Profile(size=2, elsewhere=2)]


@pytest.mark.parametrize("profile", PROFILES)
def test_updates_build_a_table_that_was_asked_for_even_when_the_queue_is_busy(profile):
    random = np.random.default_rng(0)
    navigation = NavigationSystem(Grid(np.zeros((300, 300)), costs=random.uniform(1, 5, (300, 300))))
    for y in range(200):
        navigation.request((0, y), (60, y + 60))
    queue = path_queue_of(navigation)
    table = queue.hold_table(profile)
    assert not table.is_built
    for _ in range(8):
        navigation.update()
        assert queue.spent <= 1.05 * queue.frame_budget
    assert table.is_built
    assert 0 < navigation.stats.pending < 200


@pytest.mark.parametrize("profile", PROFILES)
def test_a_caller_who_waits_gets_the_table_at_once_with_the_edits_made_meanwhile(profile):
    navigation = NavigationSystem(Grid(np.zeros((300, 300))), budget_ms=0.1)
    table = path_queue_of(navigation).hold_table(profile)
    navigation.update()
    navigation.grid.block([(150, y) for y in range(300)])
    assert not table.is_built
    assert not navigation.find_path((5, 5), (290, 5), profile=profile)
    assert navigation.find_path((5, 5), (100, 5), profile=profile).cost == 95 * (profile.elsewhere or 1)


def test_a_small_map_is_built_when_asked_for():
    navigation = NavigationSystem(Grid(np.zeros((64, 64))))
    assert all(path_queue_of(navigation).hold_table(profile).is_built for profile in PROFILES)


@pytest.mark.parametrize("profile", PROFILES[:2])
def test_a_second_profile_takes_at_most_25_bytes_a_cell(profile):
    navigation = NavigationSystem(Grid(np.random.default_rng(0).random((400, 400)) < 0.02), memory_mb=0)
    before = array_bytes(navigation)
    navigation.find_path((5, 5), (390, 390), profile=profile, closest=True)
    assert 20 < (array_bytes(navigation) - before) / 400**2 <= 25


def test_a_new_profile_leaves_the_others_their_landmarks_until_prepare_shares_them_out():
    navigation = NavigationSystem(Grid(np.zeros((60, 60))), memory_mb=0.5)
    navigation.prepare()
    navigation.request((5, 5), (50, 50), profile=Profile(elsewhere=2))

    def counts():
        return [pathfinder_of(navigation, each).landmarks.distances.ready for each in (None, PROFILES[1])]

    for _ in range(20):
        navigation.update()
        assert counts()[0] == 32
    navigation.prepare()
    assert counts() == [17, 17]
