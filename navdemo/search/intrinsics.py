"""Processor instructions that numba has no spelling for. LLVM lowers them for any target."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Shorts: TypeAlias = NDArray[np.uint16]

LANES = 32  # Of 16 bits each: one cache line.


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(types.int64), generate


def _widest_gap(typing_context: Any, values: Any, first: Any, second: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        short = ir.IntType(16)
        vector = ir.VectorType(short, LANES)
        data = context.make_array(values)(context, builder, arguments[0]).data
        one, other = (
            builder.load(builder.bitcast(builder.gep(data, [at]), vector.as_pointer()), align=2)
            for at in arguments[1:3]
        )
        above = builder.icmp_unsigned(">", one, other)
        gaps = builder.sub(builder.select(above, one, other), builder.select(above, other, one))
        zeros = ir.Constant(vector, None)
        limit = builder.insert_element(zeros, builder.trunc(arguments[3], short), ir.IntType(32)(0))
        limits = builder.shuffle_vector(limit, zeros, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))
        wanted = builder.icmp_signed("<", ir.Constant(vector, list(range(LANES))), limits)
        greatest = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(short, [vector]), f"llvm.vector.reduce.umax.v{LANES}i16"
        )
        return builder.zext(builder.call(greatest, [builder.select(wanted, gaps, zeros)]), ir.IntType(64))

    return types.int64(values, types.int64, types.int64, types.int64), generate


def _at(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read = context.get_function(operator.getitem, array.dtype(array, types.uint64))
        return read(builder, arguments)

    return array.dtype(array, types.int64), generate


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, address = ir.IntType(32), ir.IntType(8).as_pointer()
        data = context.make_array(array)(context, builder, arguments[0]).data
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [address], ir.FunctionType(ir.VoidType(), [address, word, word, word])
        )
        builder.call(
            hint, [builder.bitcast(builder.gep(data, [arguments[1]]), address), word(0), word(3), word(1)]
        )
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


# lowest_bit(bits): the position of the lowest set bit. `bits` must not be 0.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)

# widest_gap(values, first, second, count): the greatest |values[first + i] - values[second + i]| for i below
# `count`. It reads LANES values from each place whatever the count.
widest_gap: Callable[[Shorts, int, int, int], int] = intrinsic(_widest_gap)

# at(array, index): array[index] without the test for a negative index, which inner loops cannot afford.
at: Callable[[NDArray[Any], int], Any] = intrinsic(_at)

# prefetch(array, index): begin loading an element, so that several waits for memory overlap.
prefetch: Callable[[NDArray[Any], int], None] = intrinsic(_prefetch)

# signed(value): an unsigned integer as a plain one. numba makes a float of any mix of the two.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
