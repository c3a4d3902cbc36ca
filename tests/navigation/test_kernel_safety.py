"""Kernels index without checks, so run the tests once with them."""

from tests.compiler.support import needs_numba, printed

CHECKED_RUN = """
import collections, itertools, sys
import pytest

class FirstCases:
    # Twelve seeds cover every diagonal rule and every shape.
    def pytest_collection_modifyitems(self, items):
        counts = collections.defaultdict(itertools.count)
        items[:] = [item for item in items if next(counts[item.originalname]) < 12]

sys.exit(pytest.main(sys.argv[1:], [FirstCases()]))
"""


@needs_numba
def test_no_kernel_leaves_its_arrays():
    tests = (
        "tests/search",
        "tests/navigation",
        "-k",
        "not kernel_safety and not moving_ai and not ten_thousand",
    )
    printed("-c", CHECKED_RUN, "-qx", "-p", "no:cacheprovider", *tests, NUMBA_BOUNDSCHECK=1)
