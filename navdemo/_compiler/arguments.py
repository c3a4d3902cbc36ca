"""A kernel's arguments in memory, and the types through which its code reads them.

The entry lays them out as 64-bit words: one for a number, and two for an array, its data and its length. A
NamedTuple stays there, and is passed as a pointer. numba would copy all of it into each call, and the
crowd's arrays are hundreds of words, which are slow to compile and to pass.
"""

import functools
import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_getattr_generic, models, register_model

from navdemo._compiler.integers import BIT, LONG
from navdemo._compiler.signature import Fields, Parameter

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


class Reference(types.Type):  # type: ignore[misc]
    """A NamedTuple or the `Rows` of a view, among the arguments."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(f"{fields.kind.__module__}.{fields.kind.__qualname__}")
        self.fields = fields


class Row(types.Type):  # type: ignore[misc]
    """What indexing `Rows` gives: their `Reference` and the index, which applies to its arrays."""

    def __init__(self, whole: Reference) -> None:
        super().__init__(f"{whole.name}.row")
        self.whole = whole


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, LONG.as_pointer())


@register_model(Row)
class _RowModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Row) -> None:
        super().__init__(manager, kind, [("whole", kind.whole), ("index", types.int64)])


def type_of(parameter: Parameter) -> Any:
    if isinstance(parameter, Fields):
        is_plain = parameter.kind is tuple
        return (
            types.Tuple(tuple(map(type_of, parameter.items.values()))) if is_plain else Reference(parameter)
        )
    return _array_of(parameter) if isinstance(parameter, np.dtype) else _SCALARS[parameter]


@functools.cache
def _array_of(dtype: np.dtype[Any]) -> Any:
    return numba.from_dtype(dtype)[::1]


def words_in(parameter: Parameter) -> int:
    if isinstance(parameter, Fields):
        return sum(map(words_in, parameter.items.values()))
    return 2 if isinstance(parameter, np.dtype) else 1


def place_of(builder: Any, fields: Fields, name: str, words: Any) -> Any:
    """Where one item of a tuple lies."""
    before = list(fields.items.values())[: list(fields.items).index(name)]
    return builder.gep(words, [LONG(sum(map(words_in, before)))], inbounds=True)


def read(context: Any, builder: Any, parameter: Parameter, words: Any) -> Any:
    """The value that lies at `words`."""
    kind = type_of(parameter)

    def load(index: int, as_type: Any) -> Any:
        word = builder.load(builder.bitcast(builder.gep(words, [LONG(index)]), as_type.as_pointer()))
        # No write to an array alters it.
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    if isinstance(kind, Reference):
        return words
    if isinstance(parameter, Fields):
        places = (place_of(builder, parameter, name, words) for name in parameter.items)
        items = [read(context, builder, *each) for each in zip(parameter.items.values(), places, strict=True)]
        return context.make_tuple(builder, kind, items)
    if isinstance(parameter, np.dtype):
        layout = context.data_model_manager[kind]
        size = LONG(parameter.itemsize)
        length = load(1, LONG)
        array = ir.Constant(layout.get_value_type(), None)
        parts = {
            "data": load(0, layout.get_model(layout.get_field_position("data")).get_value_type()),
            "nitems": length,
            "itemsize": size,
            "shape": cgutils.pack_array(builder, [length]),
            "strides": ir.Constant.literal_array([size]),
        }
        for name, part in parts.items():
            array = builder.insert_value(array, part, layout.get_field_position(name))
        return array
    return builder.trunc(load(0, LONG), BIT) if parameter is bool else load(0, context.get_value_type(kind))


def is_rows(kind: Any) -> bool:
    return isinstance(kind, Reference) and kind.fields.is_view


def type_of_item(kind: Reference, name: str) -> Any:
    return type_of(kind.fields.items[name]) if name in kind.fields.items else None


@templates.infer_getattr
class _ReferenceItems(templates.AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        item = type_of_item(kind, name)
        # mypy would not know the fields of a whole array, so a kernel must go by rows.
        return None if is_rows(kind) and isinstance(item, types.Array) else item


@templates.infer_getattr
class _RowItems(templates.AttributeTemplate):  # type: ignore[misc]
    key = Row

    def generic_resolve(self, kind: Row, name: str) -> Any:
        item = type_of_item(kind.whole, name)
        return item.dtype if isinstance(item, types.Array) else item


@templates.infer_global(operator.getitem)
class _RowOfRows(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, positional: Any, named: Any) -> Any:
        rows, index = positional
        return Row(rows)(rows, types.int64) if is_rows(rows) and isinstance(index, types.Integer) else None


@lower_builtin(operator.getitem, Reference, types.Integer)  # type: ignore[untyped-decorator]
def _row_of_rows(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, arguments)


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def item_of_reference(context: Any, builder: Any, kind: Reference, words: Any, name: str) -> Any:
    return read(context, builder, kind.fields.items[name], place_of(builder, kind.fields, name, words))


@lower_getattr_generic(Row)  # type: ignore[untyped-decorator]
def _item_of_row(context: Any, builder: Any, kind: Row, row: Any, name: str) -> Any:
    item = item_of_reference(context, builder, kind.whole, builder.extract_value(row, 0), name)
    if not isinstance(array := type_of_item(kind.whole, name), types.Array):
        return item
    get_item = context.get_function(operator.getitem, array.dtype(array, types.int64))
    return get_item(builder, (item, builder.extract_value(row, 1)))
