"""Code in lanes gives each row what the same code gives it in plain Python."""

import pytest

from tests.compiler.support import Clone, needs_numba

pytestmark = needs_numba

KERNELS = """
    import math
    from typing import Annotated

    from navdemo._kernel import Ints, Record, Rows, View, kernel, subkernel
    from navdemo._kernel.lanes import WIDTH, any_lane, clamp, highest_lane, lanes_from, new_list, where
    from navdemo._kernel.vectors import dot, left_of, norm, unit

    class Given(Record):
        point: complex
        vector: Annotated[complex, "c8"]
        number: Annotated[float, "f4"]
        friends: Annotated[Ints, "3i4"]
        count: Annotated[int, "u1"]
        flag: bool

    class Found(Record):
        vector: Annotated[complex, "c8"]
        number: Annotated[float, "f4"]
        sorted: Annotated[Ints, "3i4"]
        flag: bool

    class Row(View):
        given: Given
        found: Found

    @subkernel
    def work(rows, index):
        given = rows[index].given
        found = rows[index].found
        pull = 0j
        least = new_list(99)
        for i in range(highest_lane(given.count)):
            key = where(i < given.count, given.friends[i], 99)
            offset = rows[given.friends[i]].given.point - given.point
            pull += left_of(unit(offset)) * (i < given.count)
            for place in range(3):
                least[place], key = min(least[place], key), max(least[place], key)
        for place in range(3):
            found.sorted[place] = least[place] | int(abs(given.number) * 4) * 128
        found.vector = where(given.flag, pull, -given.vector)
        found.number = clamp(dot(pull, given.vector), -0.5, 0.5) / math.sqrt(1 + norm(given.vector))
        found.flag = (not given.flag) & (given.number >= 0) | (given.count == 2)
        if any_lane(given.number > 1):
            found.number += given.number > 1

    @kernel
    def for_all(rows: Rows[Row], indices: Ints) -> None:
        for first in range(0, len(indices), WIDTH):
            work(rows, lanes_from(indices, first))

    @kernel
    def branching(rows: Rows[Row], indices: Ints) -> int:
        return 1 if rows[lanes_from(indices, 0)].given.flag else 2
"""

ROWS = """if True:
    import numpy as np
    from navdemo._kernel import rows_class
    from navdemo.kernels import *

    rng = np.random.default_rng(0)
    given = Given.zeros(40)
    given["point"] = 1e6 + rng.normal(size=80).view(complex)
    given["vector"], given["number"] = rng.normal(size=80).view(complex), rng.normal(size=40)
    given["friends"], given["count"] = rng.integers(40, size=(40, 3)), rng.integers(4, size=40)
    given["flag"] = rng.random(40) < 0.5
    indices = rng.permutation(40)[:27].astype(np.int32)
    compiled, plain = (rows_class(Row)(given, Found.zeros(40)) for _ in range(2))
"""


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "clone")
    clone.write("kernels", KERNELS)
    return clone


def test_each_lane_gets_what_python_computes_however_far_from_the_origin(clone):
    program = """
    for_all(compiled, indices)
    for index in indices:
        work(plain, index)
    for name in Found.dtype.names:
        np.testing.assert_allclose(compiled.found[name], plain.found[name], atol=1e-6)
    print(np.count_nonzero(plain.found["sorted"].any(axis=1)))
    """
    assert clone.answer(ROWS + program) == "27"


@pytest.mark.slow
def test_bounds_checks_cover_every_lane(clone):
    program = "    indices[13] = 40; for_all(compiled, indices)"
    assert "IndexError" in clone.answer(ROWS + program, NUMBA_BOUNDSCHECK=1)


@pytest.mark.slow
def test_a_branch_on_lanes_does_not_compile(clone):
    assert "lanes of truths" in clone.answer(ROWS + "    print(branching(compiled, indices))")
