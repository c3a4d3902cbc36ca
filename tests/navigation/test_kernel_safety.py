"""Kernels index without checks and are called without dispatch, so run the tests once with both."""

import os
import subprocess
import sys

from tests.support import ROOT

CHECKED_RUN = """
import collections, itertools, sys
import pytest
import navdemo
from navdemo._kernel import KERNELS, compile_packages
from navdemo.search.direct import ENTRY_POINTS

compile_packages("grid", "search", "navigation")
for kernel in KERNELS:
    if kernel.overloads:
        kernel.disable_compile()  # An argument of another type now raises.
        ENTRY_POINTS[kernel] = kernel

class FirstCases:
    # Twelve seeds cover every diagonal rule and every shape.
    def pytest_collection_modifyitems(self, items):
        counts = collections.defaultdict(itertools.count)
        items[:] = [item for item in items if next(counts[item.originalname]) < 12]

sys.exit(pytest.main(sys.argv[1:], [FirstCases()]))
"""


def test_no_kernel_leaves_its_arrays_or_meets_a_new_type(tmp_path):
    tests = [
        "tests/search",
        "tests/navigation",
        "-k",
        "not kernel_safety and not moving_ai and not ten_thousand",
    ]
    run = subprocess.run(
        [sys.executable, "-c", CHECKED_RUN, "-qx", "-p", "no:cacheprovider", *tests],
        cwd=ROOT,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-3000:] + run.stderr[-3000:]
