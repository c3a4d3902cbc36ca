"""In a kernel an index counts from the start. Anywhere else numba is left as it was."""

import ast
import inspect
import textwrap

import pytest

from navdemo._compiler.registry import KERNELS, SUBKERNELS
from tests.compiler.support import Clone, needs_numba

KERNEL = """
    from navdemo._kernel import Floats, kernel

    @kernel
    def element(values: Floats, index: int) -> float:
        return values[index]
"""


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "clone")
    clone.write("kernels", KERNEL)
    return clone


def test_no_kernel_spells_out_an_index_from_the_end():
    functions = [*SUBKERNELS, *(kernel.function for kernel in KERNELS.values())]
    indices = [
        (function.__qualname__, ast.unparse(node.slice))
        for function in functions
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function))))
        if isinstance(node, ast.Subscript)
    ]
    assert len(indices) > len(functions)
    assert [(name, index) for name, index in indices if index[0] == "-" and index[1:].isdigit()] == []


@pytest.mark.slow
@needs_numba
def test_bounds_checks_refuse_an_index_past_either_end_even_beside_an_extension(clone):
    site = clone.install()
    for index, beyond in (-1, "0.0"), (2, "3.0"):
        program = f"import numpy, navdemo.kernels as k; print(k.element(numpy.arange(4.0)[1:3], {index}))"
        assert clone.answer(program, PYTHONPATH=site) == beyond
        error = clone.answer(program, PYTHONPATH=site, NUMBA_BOUNDSCHECK=1)
        assert "IndexError: index is out of bounds\nRaised in the kernel element" in error


@pytest.mark.slow
@needs_numba
def test_a_games_own_numba_code_still_counts_from_the_end(clone):
    program = """
        import numba, numpy as np
        from navdemo.kernels import element

        @numba.njit
        def exchange(values, index):
            values[index], values[index - 1] = values[index - 1], values[index]

        values = np.arange(8.0)[4:]
        element(values, 0)
        exchange(values, -1)
        print(values.tolist())
    """
    assert clone.answer(textwrap.dedent(program)) == "[4.0, 5.0, 7.0, 6.0]"


@pytest.mark.slow
@needs_numba
def test_a_games_own_numba_code_multiplies_as_it_did_before_a_kernel_was_compiled(clone):
    program = """
        import numba, numpy as np
        from navdemo.kernels import element

        def products():
            multiply = numba.njit(lambda one, other: one * other)
            pairs = [(np.complex64(1 + 2j), np.complex64(3j)), (np.complex64(0.1j), np.float32(3))]
            pairs += [(complex(np.inf, 1), 2.0), (3, 4)]
            return repr([multiply(*pair) for pair in pairs]), repr(multiply.nopython_signatures)

        before = products()
        element(np.zeros(1), 0)
        print(products() == before)
    """
    assert clone.answer(textwrap.dedent(program)) == "True"
