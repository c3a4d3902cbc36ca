"""The README's command runs the tests that matter most in every mode, and every seed that once failed."""

import itertools

import pytest

from tests.compiler.support import printed
from tests.modes import MODES

IN_EVERY_MODE = [
    "tests/ecs/test_random_play.py::test_random_play_keeps_every_promise",
    "tests/saves/test_exact.py::test_a_game_that_is_restored_again_and_again_equals_one_that_never_was",
    "tests/saves/test_bad_saves.py::test_a_forged_save_is_refused_or_safe_to_play",
]
WITH_KEPT_SEEDS = "tests/ecs/test_edges.py::test_a_lone_walker_gets_wherever_dijkstra_can"


@pytest.mark.parametrize("options", [[], ["--cases=1"]])
def test_no_mode_and_no_kept_seed_is_left_out(options):
    listing = "-m", "pytest", "--collect-only", "-q", "-p", "no:cacheprovider", *options
    lines = printed(*listing, *IN_EVERY_MODE, WITH_KEPT_SEEDS, PYTEST_ADDOPTS="").splitlines()
    for test, mode in itertools.product(IN_EVERY_MODE, MODES):
        assert sum(line.startswith(test) and str(mode) in line for line in lines) == 1
    assert any(line.startswith(WITH_KEPT_SEEDS) and "4407" in line for line in lines)


def test_any_two_choices_meet_in_some_mode():
    for one, other in itertools.combinations(zip(*MODES, strict=True), 2):
        assert set(zip(one, other, strict=True)) == set(itertools.product(one, other))
