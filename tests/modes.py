"""The ways in which a crowd can be run. A test with a `mode` runs in each, however few of its cases run."""

import itertools
from typing import NamedTuple

import pytest


class Mode(NamedTuple):
    avoidance: bool | str
    diagonals: str
    has_tight_budget: bool

    def __str__(self):
        mover = {True: "discs", False: "no avoidance", "tiles": "tiles"}[self.avoidance]
        return f"{mover}, {self.diagonals}, {'tight' if self.has_tight_budget else 'default'} budget"


# Any two choices meet in at least one of these.
MODES = [
    Mode(avoidance, diagonals, has_tight_budget=(row + column) % 2 == 1)
    for (row, avoidance), (column, diagonals) in itertools.product(
        enumerate([True, False, "tiles"]), enumerate(["both_free", "one_free", "never", "always"])
    )
]
DEFAULT_MODE = MODES[0]

in_every_mode = pytest.mark.parametrize("mode", MODES, ids=str)
with_each_mover = pytest.mark.parametrize("mode", MODES[::5], ids=str)
MOVERS = pytest.mark.parametrize("mover", [True, False, "tiles"], ids=["discs", "no avoidance", "tiles"])
RATES = pytest.mark.parametrize("hz", [10, 60, 144])
