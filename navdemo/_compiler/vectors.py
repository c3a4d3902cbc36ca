"""Products of complex numbers, as the crowd's vectors need them.

numba would scale a vector by making the factor complex, which is three times the work, and its product
differs by the version of Python that it runs in.
"""

import functools
import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin

_VECTOR, _FACTOR = types.complex128, types.float64


class _Product(templates.AbstractTemplate):  # type: ignore[misc]
    metadata = {"target": "cpu"}  # noqa: RUF012  # This puts it before numba's own.

    def generic(self, positional: Any, named: Any) -> Any:
        kinds = [_VECTOR if isinstance(each, types.Complex) else _FACTOR for each in positional]
        are_numbers = all(isinstance(each, types.Number | types.Boolean) for each in positional)
        return _VECTOR(*kinds) if are_numbers and _VECTOR in kinds else None


def _product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector, other = arguments if signature.args[0] == _VECTOR else arguments[::-1]
    x, y = cgutils.unpack_tuple(builder, vector, 2)
    if _FACTOR in signature.args:
        parts = builder.fmul(x, other), builder.fmul(y, other)
    else:
        u, v = cgutils.unpack_tuple(builder, other, 2)
        parts = (
            builder.fsub(builder.fmul(x, u), builder.fmul(y, v)),
            builder.fadd(builder.fmul(x, v), builder.fmul(y, u)),
        )
    return cgutils.make_anonymous_struct(builder, parts)


@functools.cache
def declare() -> None:
    for function in operator.mul, operator.imul:
        templates.infer_global(function)(_Product)
        for kinds in (_VECTOR, _FACTOR), (_FACTOR, _VECTOR), (_VECTOR, _VECTOR):
            lower_builtin(function, *kinds)(_product)
