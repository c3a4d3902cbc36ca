"""How kernels read and write the elements of arrays and the fields of records.

numba's own code for these is long, tests every index for being negative, and leaves LLVM to assume that any
write changes everything. Here an index counts from the start, and each access names what it touches
(type-based alias analysis): a field of one type of record, or an element of one type of number. So a kernel
must not be given the same memory as two types.
"""

import functools
import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.np import arrayobj

from navdemo._compiler.integers import BYTE, LONG
from navdemo._compiler.library import Library


def _tag(builder: Any, name: str) -> Any:
    kind = builder.module.add_metadata([name, builder.module.add_metadata(["navdemo"]), LONG(0)])
    return builder.module.add_metadata([kind, kind, LONG(0)])


def load(context: Any, builder: Any, kind: Any, place: Any, name: str, align: int | None = None) -> Any:
    value = builder.load(builder.bitcast(place, context.get_data_type(kind).as_pointer()), align=align)
    value.set_metadata("tbaa", _tag(builder, name))
    return builder.icmp_unsigned("!=", value, BYTE(0)) if kind == types.boolean else value


def store(builder: Any, kind: Any, value: Any, place: Any, name: str, align: int | None = None) -> None:
    value = builder.zext(value, BYTE) if kind == types.boolean else value
    access = builder.store(value, builder.bitcast(place, value.type.as_pointer()), align=align)
    access.set_metadata("tbaa", _tag(builder, name))


def _is_scalar(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean)


def _is_flat(kind: Any) -> bool:
    return bool(kind.ndim == 1 and kind.is_c_contig)


def _is_ours(context: Any) -> bool:
    """A game may compile code of its own with numba, in the same process."""
    return isinstance(context.active_code_library, Library)


def _place_of_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index_kind, *_ = signature.args
    array, index, *_ = arguments
    layout = context.data_model_manager[kind]
    index = context.cast(builder, index, index_kind, types.int64)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, layout.get(builder, array, "nitems"))
    return builder.gep(layout.get(builder, array, "data"), [index])


def _get_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    if not (_is_ours(context) and _is_flat(kind)):
        return arrayobj.getitem_arraynd_intp(context, builder, signature, arguments)
    place = _place_of_element(context, builder, signature, arguments)
    return load(context, builder, kind.dtype, place, kind.dtype.name) if _is_scalar(kind.dtype) else place


def _set_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    if not (_is_ours(context) and _is_flat(kind) and _is_scalar(kind.dtype)):
        return arrayobj.setitem_array(context, builder, signature, arguments)
    value = context.cast(builder, arguments[2], signature.args[2], kind.dtype)
    place = _place_of_element(context, builder, signature, arguments)
    store(builder, kind.dtype, value, place, kind.dtype.name)
    return context.get_dummy_value()


def tag_of_field(kind: Any, name: str) -> str:
    return f"{name} at {kind.offset(name)} of {kind.size}"


def _field_of(builder: Any, kind: Any, record: Any, name: str) -> tuple[Any, str, int | None]:
    """Its place, its tag's name and its alignment."""
    place = builder.gep(record, [LONG(0), LONG(kind.offset(name))], inbounds=True)
    return place, tag_of_field(kind, name), None if kind.aligned else 1


def _get_field(context: Any, builder: Any, kind: Any, record: Any, name: str) -> Any:
    if not (_is_ours(context) and _is_scalar(kind.typeof(name))):
        return arrayobj.record_getattr(context, builder, kind, record, name)
    return load(context, builder, kind.typeof(name), *_field_of(builder, kind, record, name))


def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> Any:
    kind, given = signature.args
    if not (_is_ours(context) and _is_scalar(kind.typeof(name))):
        return arrayobj.record_setattr(context, builder, signature, arguments, name)
    value = context.cast(builder, arguments[1], given, kind.typeof(name))
    store(builder, kind.typeof(name), value, *_field_of(builder, kind, arguments[0], name))


@functools.cache
def declare(target: Any) -> None:
    target.refresh()  # numba's own code is registered first, so that this replaces it.
    lower_builtin(operator.getitem, types.Array, types.Integer)(_get_element)
    lower_builtin(operator.setitem, types.Array, types.Integer, types.Any)(_set_element)
    lower_getattr_generic(types.Record)(_get_field)
    lower_setattr_generic(types.Record)(_set_field)
