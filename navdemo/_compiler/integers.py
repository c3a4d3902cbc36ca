"""LLVM's integer types."""

from llvmlite import ir

BIT, BYTE, SHORT, INT, LONG = map(ir.IntType, (1, 8, 16, 32, 64))
