"""Products of complex numbers, as the crowd's vectors need them.

numba would scale a vector by making the factor complex, which is three times the work, and its product
differs by the version of Python that it runs in. Its own `*` is left alone, since a game may use numba too.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typing import templates
from numba.extending import lower_builtin

from navdemo._compiler.lanes import widest_of

_VECTOR = types.complex128
_FACTOR = types.float64
_PRODUCTS = operator.mul, operator.imul


def _times(one: Any, other: Any) -> Any:
    """What `*` means in a kernel."""
    return one * other


@register_pass(mutates_CFG=False, analysis_only=False)
class ReplaceProducts(FunctionPass):  # type: ignore[misc]
    _name = "navdemo_replace_products"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for expression in block.find_exprs():
                if expression.op in ("binop", "inplace_binop") and expression.fn in _PRODUCTS:
                    expression.fn = expression.immutable_fn = _times
        return True


@templates.infer_global(_times)
class _Product(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, positional: Any, named: Any) -> Any:
        kinds = [_VECTOR if isinstance(each, types.Complex) else _FACTOR for each in positional]
        if _VECTOR in kinds and not widest_of(*positional):
            return _VECTOR(*kinds)
        return self.context.resolve_function_type(operator.mul, tuple(map(types.unliteral, positional)), {})


@lower_builtin(_times, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if signature.return_type != _VECTOR:
        return context.get_function(operator.mul, signature)(builder, arguments)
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
