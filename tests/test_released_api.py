"""A program written against a release keeps working: its names, arguments, defaults and flags all remain."""

import pytest

from navdemo.app.cli import main
from tests.conftest import require_display
from tests.public_api import MODULES, describe
from tests.support import ROOT

RELEASED = (ROOT / "tests" / "released_api.txt").read_text(encoding="utf-8").splitlines()
FLAGS = {"run": "--frames --headless --npcs --screenshot --seed", "inspect": "--json --png"}


@pytest.mark.parametrize("module", MODULES)
def test_all_that_was_released_is_still_there_and_needs_nothing_new(module):
    if module == "navdemo.render":
        require_display()
    released, now = {line for line in RELEASED if line.split()[0] == module}, set(describe(module))
    assert released
    assert sorted(released - now) == []
    assert [
        line for line in now - released if line.endswith("needed") and line.split("(")[0] in released
    ] == []


@pytest.mark.parametrize(("command", "flags"), FLAGS.items())
def test_the_released_flags_are_still_there(command, flags, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(flags.split()) <= set(capsys.readouterr().out.replace("]", " ").replace("[", " ").split())
