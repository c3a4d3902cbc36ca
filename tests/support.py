"""What many tests need: maps drawn as text, and things that a machine may lack."""

import os
import pathlib
import sys

import numpy as np
import pytest

import navdemo

ROOT = pathlib.Path(__file__).parent.parent


def draw(text, **options):
    """A Grid from rows of text: '#' is a wall and a digit is a cost. Also the cells of its letters."""
    rows = np.array([list(row) for row in text.split()])
    costs = np.array([[float(mark) if mark.isdigit() else 1.0 for mark in row] for row in rows])
    marks = {str(rows[y, x]): (int(x), int(y)) for y, x in np.argwhere(np.char.isalpha(rows))}
    return navdemo.Grid(rows == "#", costs=costs, **options), marks


def require(available, reason):
    """Skip where something is missing, except in CI, which must run everything."""
    if not available:
        if os.environ.get("CI"):
            pytest.fail(f"CI may not skip: {reason}")
        pytest.skip(reason)


def shared(name):
    """A file or folder of third-party test data, which is kept beside the checkout and not in it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():  # Even in CI, which cannot install it.
        pytest.skip(f"the third-party test data {name} is not beside the checkout")
    return path


def list_faults(faults_in):
    """The command line of a fuzzer, which takes the first seed and a count."""
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        for fault in faults_in(seed)[:1]:
            print(seed, fault, flush=True)


def direction(angle):
    """As a complex number. Wine 8 lacks the function that `np.exp` would call."""
    return np.cos(angle) + 1j * np.sin(angle)
