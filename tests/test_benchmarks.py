"""The benchmarks are too slow to run here, but they must keep up with the names that they use."""

import importlib

import pytest

from benchmarks.__main__ import descriptions, main
from tests.conftest import require_display


@pytest.mark.parametrize("name", descriptions())
def test_each_can_be_imported_and_says_how_to_run_it(name, capsys):
    main(name, "--help")
    assert f"python -m benchmarks {name}" in capsys.readouterr().out
    if name == "drawing":
        require_display()
    try:
        benchmark = importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name.startswith(("navdemo", "benchmarks", "tests")):
            raise
        pytest.skip(f"it is set beside {error.name}, of the bench extra")
    assert callable(benchmark.main)


def test_an_unknown_name_gets_the_list(capsys):
    with pytest.raises(SystemExit, match="no benchmark called pahts"):
        main("pahts")
    assert "\npaths " in capsys.readouterr().out
