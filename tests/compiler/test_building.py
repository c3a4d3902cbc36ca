"""Small kernels through the whole compiler: what they compute, when they are stale, and what is refused."""

import pytest

from navdemo._compiler.platforms import PLATFORMS, this_platform
from tests.compiler.support import BUILD, WITHOUT_NUMBA, Clone, needs_numba

pytestmark = needs_numba

KERNELS = """
    import math
    from typing import Annotated, NamedTuple

    import numpy as np

    from navdemo._kernel import Floats, Ints, Record, Table, kernel, subkernel, subroutine
    from navdemo.near import (
        FACTOR,
    )

    PRIMES = np.array([2, 3, 5])

    class Body(Record):
        mass: Annotated[float, "f4"]
        place: Annotated[Floats, "2f8"]

    class Inner(NamedTuple):
        bodies: Table[Body]
        is_on: bool

    class Outer(NamedTuple):
        inner: Inner
        span: tuple[int, float]

    @kernel
    def scaled(number: int) -> int:
        return number * FACTOR

    @subkernel
    def shifted(number: int, by: int = 100) -> int:
        return number + by

    @subroutine
    def length(x: float, y: float) -> float:
        return math.sqrt(x * x + y * y)

    @kernel
    def mixed(outer: Outer, counts: Ints) -> tuple[tuple[int, int, int], float, bool]:
        body, (index, real) = outer.inner.bodies[1], outer.span
        body.mass = real
        counts[:] = 9
        whole = scaled(index), shifted(PRIMES[1 - index]), shifted(by=1, number=counts[0])
        return whole, length(body.place[0], body.place[1]), not outer.inner.is_on

    @kernel
    def wait_for_another_thread(flags: Ints, same_flags: Ints) -> None:
        flags[0] = 1
        while same_flags[1] == 0:
            flags[2] += 1
"""
USE_ALL = """
import copy, threading
import numpy as np
from navdemo.kernels import *

bodies, counts = np.zeros(2, copy.deepcopy(Body.dtype)).view(np.recarray), np.zeros(3, np.int32)
bodies.place[1] = 3, 4
print(mixed(Outer(Inner(bodies, np.True_), (np.int8(-1), -1)), counts), bodies.mass, counts)

flags = np.zeros(3, np.int32)
waiter = threading.Thread(target=wait_for_another_thread, args=(flags, flags))
waiter.start()
while not flags[0]:  # With the GIL held, this would never run again.
    pass
flags[1] = 1
waiter.join()
"""
SCALED = "from navdemo.kernels import scaled; print(scaled(3))"


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "clone")
    clone.write("far", "FACTOR = 2")
    clone.write("near", "from navdemo import far\nFACTOR = far.FACTOR")
    clone.write("unrelated", "")
    clone.write("kernels", KERNELS)
    return clone


@pytest.mark.slow
def test_both_ways_pass_every_kind_of_value_and_release_the_gil(clone):
    expected = "((-2, 105, 10), 5.0, False) [ 0. -1.] [9 9 9]"
    site = clone.install()
    assert clone.answer(WITHOUT_NUMBA + USE_ALL, PYTHONPATH=site) == expected
    assert clone.answer(USE_ALL, NAVDEMO_JIT=1) == expected


@pytest.mark.slow
def test_the_extension_serves_a_clone_until_the_source_of_its_kernels_changes(clone):
    site = clone.install()
    clone.write("unrelated", "EDITED = True")
    assert clone.answer(WITHOUT_NUMBA + SCALED, PYTHONPATH=site) == "6"
    clone.write("far", "FACTOR = 5")
    refusal = clone.answer(WITHOUT_NUMBA + SCALED, PYTHONPATH=site)
    assert "ImportError: navdemo.kernels.scaled is not compiled from its present source" in refusal
    assert clone.answer(SCALED, PYTHONPATH=site) == "15"


@pytest.mark.slow
def test_a_later_run_needs_no_numba_and_a_stale_or_damaged_cache_is_compiled_again(clone):
    program = SCALED + "; import sys; print('numba' in sys.modules, end='')"
    assert clone.answer(program).split() == ["6", "True"]
    assert clone.answer(program).split() == ["6", "False"]
    clone.write("far", "FACTOR = 5")
    assert clone.answer(program).split() == ["15", "True"]
    for damage in (lambda data: b"", lambda data: data[:-40] + bytes(byte ^ 1 for byte in data[-40:])):
        for file in (clone.package / "__pycache__" / "kernels").iterdir():
            file.write_bytes(damage(file.read_bytes()))
        assert clone.answer(program).split() == ["15", "True"]


@pytest.mark.slow
def test_an_edit_while_a_program_runs_is_not_taken_for_compiled(clone):
    edit = "import navdemo.kernels; open('navdemo/far.py', 'w').write('FACTOR = 5')\n"
    assert clone.answer(edit + SCALED) == "6"
    assert clone.answer(SCALED) == "15"


@pytest.mark.parametrize(("array", "answer"), [("body", "2.0"), ("secret", "Unknown attribute 'secret'")])
def test_a_kernel_reads_the_arrays_of_its_view_and_no_other(clone, array, answer):
    viewer = f"""
    from navdemo._kernel import Rows, View, rows_class

    class Seen(View):
        body: Body

    class Whole(Seen):
        secret: Body

    @kernel
    def mass(rows: Rows[Seen]) -> float:
        return rows[1].{array}.mass
    """
    clone.write("kernels", KERNELS + viewer)
    program = "bodies = Body.zeros(2); bodies['mass'] = 1, 2; print(mass(rows_class(Seen)(bodies)))"
    assert answer in clone.answer(f"from navdemo.kernels import *; {program}")


def test_kernels_run_where_the_cache_cannot_be_written(clone):
    (clone.package / "__pycache__").touch()
    assert clone.answer(SCALED) == "6"


@pytest.mark.slow
def test_disabling_the_jit_is_refused_unless_the_kernels_are_compiled_already(clone):
    assert "unset NUMBA_DISABLE_JIT" in clone.answer(SCALED, NUMBA_DISABLE_JIT=1)
    assert clone.answer(SCALED, NUMBA_DISABLE_JIT=1, PYTHONPATH=clone.install()) == "6"


@pytest.mark.slow
def test_a_kernel_that_needs_the_maths_library_fails_the_build(clone):
    terms = "math.sin(x) + math.cos(y) + math.hypot(x, y) + math.atan2(x, y) + math.exp(x) + x**y + x % y"
    clone.write(
        "kernels", f"{KERNELS}\n    @kernel\n    def wave(x: float, y: float) -> float: return {terms}"
    )
    run = clone.python(*BUILD, clone.root, this_platform())
    assert run.returncode
    complaint = run.stderr.splitlines()[-1].partition("wave needs")[2].partition("which")[0]
    assert [
        name for name in ("sin", "cos", "hypot", "atan2", "exp", "pow", "frem") if name not in complaint
    ] == []


@pytest.mark.parametrize(
    ("flag", "instruction"),
    [("contract", "fmul {} double %x, %x"), ("afn", "call {} double @llvm.sqrt.f64(double %x)")],
)
def test_code_that_llvm_may_round_as_it_likes_is_refused(flag, instruction):
    from llvmlite.binding import parse_assembly

    from navdemo._compiler.backend import require_portable

    code = f"define double @f(double %x) {{{{ %y = {instruction}  ret double %y }}}}"
    require_portable(parse_assembly(code.format("")), "f")
    with pytest.raises(ValueError, match=f"f needs .*{flag}"):
        require_portable(parse_assembly(code.format(flag)), "f")


@pytest.mark.long
def test_every_platform_links(clone):
    total = """
    @kernel
    def total(values: Floats) -> float:  # LLVM vectorises this for ARM64 only.
        result = 0.0
        for i in range(len(values)):
            result += math.sqrt(values[i])
        return result
    """
    clone.write("kernels", KERNELS + total)
    headers = {"linux": b"\x7fELF", "win32": b"MZ", "darwin": b"\xcf\xfa\xed\xfe"}
    for name, platform in PLATFORMS.items():
        run = clone.python(*BUILD, clone.root, name)
        assert run.returncode == 0, run.stderr
        assert (clone.root / f"_compiled{platform.suffix}").read_bytes().startswith(headers[platform.system])
