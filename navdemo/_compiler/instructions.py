"""The code for each function that is marked `@intrinsic`. LLVM lowers it for any processor."""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from navdemo._compiler.registry import LANES, Function

_SHORT, _WORD, _LONG = ir.IntType(16), ir.IntType(32), ir.IntType(64)


def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.true_bit)


def _widest_gap(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values, first, second, count = arguments
    vector = ir.VectorType(_SHORT, LANES)
    data = context.make_array(signature.args[0])(context, builder, values).data
    one, other = (
        builder.load(builder.bitcast(builder.gep(data, [start]), vector.as_pointer()), align=2)
        for start in (first, second)
    )
    above = builder.icmp_unsigned(">", one, other)
    gaps = builder.sub(builder.select(above, one, other), builder.select(above, other, one))
    zeros = ir.Constant(vector, None)
    limit = builder.insert_element(zeros, builder.trunc(count, _SHORT), _WORD(0))
    limits = builder.shuffle_vector(limit, zeros, ir.Constant(ir.VectorType(_WORD, LANES), None))
    wanted = builder.icmp_signed("<", ir.Constant(vector, list(range(LANES))), limits)
    greatest = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_SHORT, [vector]), f"llvm.vector.reduce.umax.v{LANES}i16"
    )
    return builder.zext(builder.call(greatest, [builder.select(wanted, gaps, zeros)]), _LONG)


def _at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    return context.get_function(operator.getitem, array.dtype(array, types.uint64))(builder, arguments)


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = arguments
    data = context.make_array(signature.args[0])(context, builder, array).data
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    hint = builder.module.declare_intrinsic(
        "llvm.prefetch", [address.type], ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
    )
    builder.call(
        hint, [address, _WORD(0), _WORD(3), _WORD(1)]
    )  # To read, into every level of the data cache.
    return context.get_dummy_value()


# By name: the signature for given types of argument, and the code.
_INSTRUCTIONS: dict[str, tuple[Function, Function]] = {
    "lowest_bit": (lambda bits: types.int64(types.int64), _lowest_bit),
    "widest_gap": (lambda values, first, second, count: types.int64(values, *[types.int64] * 3), _widest_gap),
    "at": (lambda array, index: array.dtype(array, types.int64), _at),
    "prefetch": (lambda array, index: types.none(array, types.int64), _prefetch),
}


@functools.cache
def declare(function: Function) -> None:
    signature_for, generate = _INSTRUCTIONS[function.__name__]
    type_callable(function)(lambda context: signature_for)
    lower_builtin(function, types.VarArg(types.Any))(generate)
