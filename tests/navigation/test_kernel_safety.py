"""Kernels index without checks, so run the tests once with them."""

import pytest

from tests.compiler.support import needs_numba, printed


@pytest.mark.long
@needs_numba
def test_no_kernel_leaves_its_arrays():
    tests = (
        "tests/search",
        "tests/navigation",
        "-k",
        "not kernel_safety and not moving_ai and not ten_thousand",
    )
    cases = "--thorough", "--cases=12"  # Twelve seeds cover every diagonal rule and every shape.
    printed("-m", "pytest", "-qx", "-p", "no:cacheprovider", *cases, *tests, NUMBA_BOUNDSCHECK=1)
