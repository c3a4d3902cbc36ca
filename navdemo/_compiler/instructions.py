"""The code for each function that is marked `@intrinsic`. LLVM lowers it for any processor."""

import functools
import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from navdemo._compiler import gathers, lanes
from navdemo._compiler.integers import INT, LONG, SHORT
from navdemo._compiler.registry import LANES, Function

_RUN = ir.VectorType(SHORT, LANES)
_CACHE_LINE = 64  # Bytes.
_ZEROS = ir.Constant(_RUN, None)


def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.true_bit)


def _runs(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Pointers to the two runs of lanes that the first three arguments name."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return [builder.bitcast(builder.gep(data, [start]), _RUN.as_pointer()) for start in arguments[1:3]]


def _in_every_lane(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_ZEROS, builder.trunc(value, SHORT), INT(0))
    return builder.shuffle_vector(first, _ZEROS, ir.Constant(ir.VectorType(INT, LANES), None))


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", ir.Constant(_RUN, list(range(LANES))), _in_every_lane(builder, count))


def _widest_gap(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    one, other = (builder.load(run, align=2) for run in _runs(context, builder, signature, arguments))
    above = builder.icmp_unsigned(">", one, other)
    gaps = builder.sub(builder.select(above, one, other), builder.select(above, other, one))
    greatest = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(SHORT, [_RUN]), f"llvm.vector.reduce.umax.v{LANES}i16"
    )
    wanted = builder.select(_first_lanes(builder, arguments[3]), gaps, _ZEROS)
    return builder.zext(builder.call(greatest, [wanted]), LONG)


def _narrow_gaps(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    runs = _runs(context, builder, signature, arguments)
    source, target = (builder.load(run, align=2) for run in runs)
    add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_RUN, [_RUN, _RUN]), f"llvm.uadd.sat.v{LANES}i16"
    )
    limits = builder.call(add, [source, _in_every_lane(builder, arguments[4])])
    above = builder.and_(builder.icmp_unsigned(">", target, limits), _first_lanes(builder, arguments[3]))
    builder.store(builder.select(above, limits, target), runs[1], align=2)
    return builder.icmp_unsigned("!=", builder.bitcast(above, ir.IntType(LANES)), ir.IntType(LANES)(0))


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = arguments
    data = context.make_array(signature.args[0])(context, builder, array).data
    size = getattr(signature.args[0].dtype, "size", 1)  # Only a record can lie on several cache lines.
    return _prefetch_bytes(context, builder, builder.gep(data, [index]), size)


def _prefetch_record(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _prefetch_bytes(context, builder, arguments[0], signature.args[0].size)


def _prefetch_bytes(context: Any, builder: Any, start: Any, size: int) -> Any:
    address = builder.bitcast(start, cgutils.voidptr_t)
    hint = builder.module.declare_intrinsic(
        "llvm.prefetch", [address.type], ir.FunctionType(ir.VoidType(), [address.type, INT, INT, INT])
    )
    last = size - math.gcd(size, _CACHE_LINE)
    for offset in sorted({*range(0, size, _CACHE_LINE), last}):
        place = builder.gep(address, [LONG(offset)])
        builder.call(hint, [place, INT(0), INT(3), INT(1)])  # To read, into every level of the cache.
    return context.get_dummy_value()


# By name: the signature for given types of argument, and the code.
_INSTRUCTIONS: dict[str, tuple[Function, Function]] = {
    "lowest_bit": (lambda bits: types.int64(types.int64), _lowest_bit),
    "widest_gap": (lambda values, first, second, count: types.int64(values, *[types.int64] * 3), _widest_gap),
    "narrow_gaps": (
        lambda values, source, target, count, gap: types.boolean(values, *[types.int64] * 4),
        _narrow_gaps,
    ),
    "prefetch_record": (lambda record: types.none(record), _prefetch_record),
    "prefetch": (lambda array, index: types.none(array, types.int64), _prefetch),
    **lanes.INSTRUCTIONS,
    **gathers.INSTRUCTIONS,
}


@functools.cache
def declare(function: Function) -> None:
    signature_for, generate = _INSTRUCTIONS[function.__name__]
    type_callable(function)(lambda context: signature_for)
    lower_builtin(function, types.VarArg(types.Any))(generate)
