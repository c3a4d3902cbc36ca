"""Writes the function through which Python calls a kernel. In C it would read:

    PyObject *entry(PyObject *context, PyObject *arguments) {
        if (!unpack(arguments)) return context[REFUSE](arguments);
        release the GIL; run the kernel; take the GIL;
        return raised ? context[RERAISE](raised) : Py_BuildValue(result);
    }

It uses only Python's stable ABI, and reads arrays as numpy's own macros do. The buffer protocol would spell
out the dtype of every array in every call.
"""

import functools
import itertools
import zlib
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import callconv, cgutils

from navdemo._compiler.arguments import place_of, read, words_in
from navdemo._compiler.integers import BIT, INT, LONG
from navdemo._compiler.registry import Kernel
from navdemo._compiler.signature import BYTEARRAY, FIRST_DTYPE, NDARRAY, REFUSE, RERAISE, Fields, Parameter

_POINTER = cgutils.voidptr_t
_DOUBLE = ir.DoubleType()
_NULL = _POINTER(None)
_UNPACKER = ir.FunctionType(BIT, [_POINTER, _POINTER, LONG.as_pointer(), LONG])

# The leading fields of numpy's PyArrayObject, which are part of its ABI.
_ARRAY = {
    "references": LONG,
    "type": _POINTER,
    "data": _POINTER,
    "dimensions": INT,
    "shape": LONG.as_pointer(),
    "strides": _POINTER,
    "base": _POINTER,
    "dtype": _POINTER,
    "flags": INT,
}
_CONTIGUOUS_ALIGNED_WRITEABLE = 0x0001 | 0x0100 | 0x0400
_METH_VARARGS = 1
_PY_EQ = 2


def entry_module(target: Any, kernel: Kernel, compiled: Any) -> Any:
    """A module with one public function, which has the kernel's name and binds its entry to a context."""
    module = target.create_module(kernel.name)
    two_objects = ir.FunctionType(_POINTER, [_POINTER, _POINTER])
    entry = ir.Function(module, two_objects, "entry")
    _Writer(target, entry).write_entry(kernel.signature.parameters, compiled)
    _Writer(target, ir.Function(module, two_objects, kernel.name)).write_bind(entry, kernel.function.__name__)
    return module


class _Writer:
    def __init__(self, target: Any, function: Any) -> None:
        self._target = target
        self._function = function
        self._builder = ir.IRBuilder(function.append_basic_block())
        self._dtype_places = itertools.count(FIRST_DTYPE)

    @functools.cached_property
    def _refusal(self) -> Any:
        """The block to which a wrong argument leads."""
        return self._builder.append_basic_block()

    def write_bind(self, entry: Any, name: str) -> None:
        method = ir.Constant.literal_struct([self._text(name), entry, INT(_METH_VARARGS), _NULL])
        definition = cgutils.global_constant(self._builder, "method", method)
        context = self._function.args[1]
        self._builder.ret(self._call(_POINTER, "PyCMethod_New", definition, context, _NULL, _NULL))

    def write_entry(self, parameters: Fields, compiled: Any) -> None:
        builder = self._builder
        arguments = self._function.args[1]
        with builder.goto_block(self._refusal):
            self._call(ir.VoidType(), "PyErr_Clear")
            self._return_call(REFUSE, "(O)", arguments)
        words = builder.alloca(LONG, words_in(parameters))
        self._unpack(parameters, arguments, words)
        # Its code takes the words never to change, so it must not be mixed with the code that sets them.
        run = ir.Function(builder.module, ir.FunctionType(_POINTER, [_POINTER, words.type]), "run")
        run.attributes.add("noinline")
        _Writer(self._target, run).write_run(parameters, compiled)
        builder.ret(builder.call(run, [self._function.args[0], words]))

    def write_run(self, parameters: Fields, compiled: Any) -> None:
        builder = self._builder
        signature = compiled.signature
        words = self._function.args[1]
        values = cgutils.unpack_tuple(builder, read(self._target, builder, parameters, words))
        thread = self._call(_POINTER, "PyEval_SaveThread")
        status, result = self._target.call_internal_no_propagate(builder, compiled.fndesc, signature, values)
        self._call(ir.VoidType(), "PyEval_RestoreThread", thread)

        with cgutils.if_unlikely(builder, status.is_error):
            raised = builder.load(status.excinfoptr)
            data = builder.extract_value(raised, callconv.PICKLE_BUF_IDX)
            size = builder.sext(builder.extract_value(raised, callconv.PICKLE_BUFSZ_IDX), LONG)
            self._return_call(RERAISE, "(N)", self._call(_POINTER, "PyBytes_FromStringAndSize", data, size))
        layout, parts = self._pack(signature.return_type, result)
        builder.ret(self._call(_POINTER, "Py_BuildValue", self._text(layout), more=parts))

    def write_unpacker(self, parameter: Parameter) -> None:
        """The body of `bool unpack(context, given, words, dtype_place)`, for a number or any array."""
        builder = self._builder
        _, given, words, dtype_place = self._function.args
        with builder.goto_block(self._refusal):
            builder.ret(cgutils.false_bit)
        parts = (
            self._array(given, dtype_place) if parameter is np.ndarray else [self._number(parameter, given)]
        )
        for index, part in enumerate(parts):
            builder.store(part, builder.bitcast(builder.gep(words, [LONG(index)]), part.type.as_pointer()))
        builder.ret(cgutils.true_bit)

    def _unpack(self, parameter: Parameter, given: Any, words: Any) -> None:
        """Check the object `given`, and lay it out at `words`."""
        if isinstance(parameter, Fields):
            count = len(parameter.items) + parameter.is_view
            self._require_equal(self._call(LONG, "PyTuple_Size", given), LONG(count))
            (self._unpack_once if parameter.is_view else self._unpack_items)(parameter, given, words)
            return
        kind, place = (
            (np.ndarray, next(self._dtype_places)) if isinstance(parameter, np.dtype) else (parameter, 0)
        )
        unpack = cgutils.get_or_insert_function(self._function.module, _UNPACKER, f"unpack.{kind.__name__}")
        if unpack.is_declaration:
            unpack.attributes.add("noinline")  # A kernel may take a hundred items.
            _Writer(self._target, unpack).write_unpacker(kind)
        self._require(self._builder.call(unpack, [self._function.args[0], given, words, LONG(place)]))

    def _unpack_items(self, fields: Fields, given: Any, words: Any) -> None:
        for index, (name, item) in enumerate(fields.items.items()):
            self._unpack(item, self._item(given, LONG(index)), place_of(self._builder, fields, name, words))

    def _unpack_once(self, view: Fields, given: Any, words: Any) -> None:
        """Rows have a hundred items and serve many calls, so their last keeps the words, after a tag."""
        builder = self._builder
        tag = LONG(zlib.crc32(f"{view.kind.__module__}.{view.kind.__qualname__}".encode()))
        size = 8 * words_in(view)
        kept = self._item(given, LONG(len(view.items)))
        kind = builder.load(builder.gep(builder.bitcast(kept, _POINTER.as_pointer()), [LONG(1)]))
        self._require_equal(kind, self._item(self._function.args[0], LONG(BYTEARRAY)))

        def contents() -> Any:
            return builder.bitcast(self._call(_POINTER, "PyByteArray_AsString", kept), LONG.as_pointer())

        is_new = builder.icmp_unsigned("!=", self._call(LONG, "PyByteArray_Size", kept), LONG(8 + size))
        with cgutils.if_unlikely(builder, is_new):
            self._unpack_items(view, given, words)
            self._require_equal(self._call(INT, "PyByteArray_Resize", kept, LONG(8 + size)), INT(0))
            builder.store(tag, start := contents())
            cgutils.raw_memcpy(builder, builder.gep(start, [LONG(1)]), words, LONG(size), 1)
        self._require_equal(builder.load(start := contents()), tag)
        cgutils.raw_memcpy(builder, words, builder.gep(start, [LONG(1)]), LONG(size), 1)

    def _number(self, parameter: Parameter, given: Any) -> Any:
        if parameter is bool:
            truth = self._call(INT, "PyObject_IsTrue", given)
            self._require(self._builder.icmp_signed(">=", truth, INT(0)))
            return self._builder.zext(truth, LONG)
        if parameter is int:
            number = self._call(LONG, "PyLong_AsLongLong", given)
            may_have_failed = self._builder.icmp_signed("==", number, LONG(-1))
        else:
            number = self._call(_DOUBLE, "PyFloat_AsDouble", given)
            may_have_failed = self._builder.fcmp_ordered("==", number, _DOUBLE(-1))
        with cgutils.if_unlikely(self._builder, may_have_failed):
            self._require_equal(self._call(_POINTER, "PyErr_Occurred"), _NULL)
        return number

    def _array(self, given: Any, dtype_place: Any) -> list[Any]:
        """Its data and its length."""
        builder = self._builder
        context = self._function.args[0]
        header = builder.bitcast(given, ir.LiteralStructType(_ARRAY.values()).as_pointer())

        def field(name: str) -> Any:
            return builder.load(cgutils.gep_inbounds(builder, header, 0, list(_ARRAY).index(name)))

        ndarray = self._item(context, LONG(NDARRAY))
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", field("type"), ndarray)):
            self._require_equal(self._call(INT, "PyType_IsSubtype", field("type"), ndarray), INT(1))
        dtype = self._item(context, dtype_place)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", field("dtype"), dtype)):
            is_same = self._call(INT, "PyObject_RichCompareBool", field("dtype"), dtype, INT(_PY_EQ))
            self._require_equal(is_same, INT(1))
        self._require_equal(field("dimensions"), INT(1))
        flags = INT(_CONTIGUOUS_ALIGNED_WRITEABLE)
        self._require_equal(builder.and_(field("flags"), flags), flags)
        return [field("data"), builder.load(field("shape"))]

    def _pack(self, kind: Any, value: Any) -> tuple[str, list[Any]]:
        """The format and the values from which `Py_BuildValue` makes a result."""
        builder = self._builder
        kind = types.unliteral(kind)
        if kind == types.none:
            return "", []
        if kind == types.boolean:
            truth = builder.zext(value, LONG)  # Right as well where C's long is the lower half.
            return "N", [self._call(_POINTER, "PyBool_FromLong", truth)]
        if isinstance(kind, types.Integer):
            return "L" if kind.signed else "K", [self._target.cast(builder, value, kind, types.int64)]
        if isinstance(kind, types.Float):
            return "d", [self._target.cast(builder, value, kind, types.float64)]
        if isinstance(kind, types.BaseAnonymousTuple):
            items = [self._pack(item, builder.extract_value(value, index)) for index, item in enumerate(kind)]
            return f"({''.join(layout for layout, _ in items)})", [
                part for _, parts in items for part in parts
            ]
        raise TypeError(f"{builder.module.name} returns {kind}, which is no number or plain tuple")

    def _require(self, condition: Any) -> None:
        met = self._builder.append_basic_block()
        self._builder.cbranch(condition, met, self._refusal).set_weights([99, 1])
        self._builder.position_at_end(met)

    def _require_equal(self, value: Any, wanted: Any) -> None:
        self._require(self._builder.icmp_unsigned("==", value, wanted))

    def _return_call(self, place: int, layout: str, argument: Any) -> None:
        callee = self._item(self._function.args[0], LONG(place))
        text = self._text(layout)
        self._builder.ret(self._call(_POINTER, "PyObject_CallFunction", callee, text, more=[argument]))

    def _item(self, items: Any, index: Any) -> Any:
        return self._call(_POINTER, "PyTuple_GetItem", items, index)

    def _text(self, text: str) -> Any:
        return self._target.insert_const_string(self._function.module, text)

    def _call(self, result: Any, name: str, *arguments: Any, more: list[Any] | None = None) -> Any:
        """Call a function of Python's. `more` is for those that take any number of arguments."""
        kind = ir.FunctionType(result, [argument.type for argument in arguments], var_arg=more is not None)
        function = cgutils.get_or_insert_function(self._function.module, kind, name)
        return self._builder.call(function, [*arguments, *(more or ())])
