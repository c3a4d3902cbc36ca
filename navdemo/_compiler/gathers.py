"""Lanes in memory: the fields of several rows at once, and short lists on the stack."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from navdemo._compiler import memory
from navdemo._compiler.arguments import Reference, is_rows, item_of_reference, type_of_item
from navdemo._compiler.integers import INT, LONG
from navdemo._compiler.lanes import (
    INTEGERS,
    POINTS,
    REALS,
    SINGLES,
    TRUTHS,
    VECTORS,
    Lanes,
    lanes_for,
    vector_of,
)
from navdemo._compiler.registry import LIST_LENGTH, WIDTH, Function


class LaneRows(types.Type):  # type: ignore[misc]
    """What indexing `Rows` by lanes gives: their `Reference` and the indices."""

    def __init__(self, whole: Reference) -> None:
        super().__init__(f"{whole.name}.lanes")
        self.whole = whole


class Places(types.Type):  # type: ignore[misc]
    """Each lane's address of a record, or of a field that is an array."""

    def __init__(self, held: Any) -> None:
        super().__init__(f"places of {held}")
        self.held = held


class LaneList(types.Type):  # type: ignore[misc]
    def __init__(self, item: Lanes) -> None:
        super().__init__(f"list of {item}")
        self.item = item


@register_model(LaneRows)
class _LaneRowsModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LaneRows) -> None:
        super().__init__(manager, kind, [("whole", kind.whole), ("indices", INTEGERS)])


@register_model(Places)
@register_model(LaneList)
class _PointersModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        is_list = isinstance(kind, LaneList)
        layout = kind.item.layout.as_pointer() if is_list else ir.ArrayType(cgutils.voidptr_t, WIDTH)
        super().__init__(manager, kind, layout)


def _read_as(held: Any) -> Any:
    if isinstance(held, types.Record | types.NestedArray):
        return Places(held)
    return POINTS if held == types.complex128 else lanes_for(held)


def _moved(builder: Any, places: Any, offset: Any) -> list[Any]:
    return [builder.gep(place, [offset]) for place in cgutils.unpack_tuple(builder, places, WIDTH)]


def _shuffled(builder: Any, one: Any, other: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(one, other, ir.VectorType(INT, len(order))(order))


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    one, other = _joined(builder, vectors[:half]), _joined(builder, vectors[half:])
    return _shuffled(builder, one, other, list(range(2 * one.type.count)))


def _quads(builder: Any, places: list[Any], kind: Any) -> list[Any]:
    return [builder.load(builder.bitcast(place, kind.as_pointer()), align=4) for place in places]


def _word(builder: Any, record: Any, places: Any, offset: int) -> Any:
    """Four words of each record are loaded and transposed. LLVM shares that among their fields."""
    first = min(offset // 16 * 16, record.size - 16)
    quads = _quads(builder, _moved(builder, places, LONG(first)), ir.VectorType(SINGLES.element, 4))
    rows = [_joined(builder, quads[row::4]) for row in range(4)]
    pair, item = divmod((offset - first) // 4, 2)

    def mixed(one: Any, other: Any, own: list[tuple[int, int]]) -> Any:
        order = [quad + side * WIDTH + word for quad in range(0, WIDTH, 4) for side, word in own]
        return _shuffled(builder, one, other, order)

    interleaved = [(0, 2 * pair), (1, 2 * pair), (0, 2 * pair + 1), (1, 2 * pair + 1)]
    halves = mixed(rows[0], rows[1], interleaved), mixed(rows[2], rows[3], interleaved)
    return mixed(*halves, [(side, 2 * item + word) for side in range(2) for word in range(2)])


def _gather(builder: Any, record: Any, places: Any, name: str) -> Any:
    held, offset = record.typeof(name), record.offset(name)
    kind = _read_as(held)
    if isinstance(kind, Places):
        return cgutils.pack_array(builder, _moved(builder, places, LONG(offset)))
    if kind == POINTS:
        points = _quads(builder, _moved(builder, places, LONG(offset)), ir.VectorType(ir.DoubleType(), 2))
        return _joined(builder, points)
    size = 1 if kind == TRUTHS else held.bitwidth // 8
    if record.size < 16 or record.size % 4 or size > (8 if kind == VECTORS else 4):
        raise TypeError(f"lanes cannot read {name}: it has 64 bits, or its record under four whole words")
    word = _word(builder, record, places, offset)
    if kind == VECTORS:
        return cgutils.pack_array(builder, [word, _word(builder, record, places, offset + 4)])
    if kind == REALS:
        return word
    bits = builder.bitcast(word, INTEGERS.layout)
    if size < 4:  # Every platform is little-endian.
        bits = builder.shl(bits, INTEGERS.layout(8 * (4 - offset % 4 - size)))
        shift = builder.ashr if getattr(held, "signed", False) else builder.lshr
        bits = shift(bits, INTEGERS.layout(8 * (4 - size)))
    return builder.icmp_unsigned("!=", bits, INTEGERS.layout(0)) if kind == TRUTHS else bits


def _scatter(context: Any, builder: Any, held: Any, places: list[Any], tag: str, lanes: Any) -> None:
    kind = lanes_for(held)
    parts = cgutils.unpack_tuple(builder, lanes, 2) if kind == VECTORS else [lanes]
    for lane, place in enumerate(places):
        items = [builder.extract_element(part, INT(lane)) for part in parts]
        value = cgutils.make_anonymous_struct(builder, items) if kind == VECTORS else items[0]
        memory.store(builder, held, context.cast(builder, value, kind.scalar, held), place, tag)


@templates.infer_getattr
class _Records(templates.AttributeTemplate):  # type: ignore[misc]
    key = LaneRows

    def generic_resolve(self, kind: LaneRows, name: str) -> Any:
        item = type_of_item(kind.whole, name)
        return Places(item.dtype) if isinstance(item, types.Array) else item


@lower_getattr_generic(LaneRows)  # type: ignore[untyped-decorator]
def _records(context: Any, builder: Any, kind: LaneRows, rows: Any, name: str) -> Any:
    words, indices = cgutils.unpack_tuple(builder, rows, 2)
    item = item_of_reference(context, builder, kind.whole, words, name)
    if not isinstance(array := type_of_item(kind.whole, name), types.Array):
        return item
    get_item = context.get_function(operator.getitem, array.dtype(array, types.int32))
    records = (get_item(builder, (item, builder.extract_element(indices, INT(i)))) for i in range(WIDTH))
    return cgutils.pack_array(builder, [builder.bitcast(record, cgutils.voidptr_t) for record in records])


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = Places

    def generic_resolve(self, kind: Places, name: str) -> Any:
        return _read_as(kind.held.typeof(name)) if name in getattr(kind.held, "fields", ()) else None


@lower_getattr_generic(Places)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, kind: Places, places: Any, name: str) -> Any:
    return _gather(builder, kind.held, places, name)


@lower_setattr_generic(Places)  # type: ignore[untyped-decorator]
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> Any:
    record = signature.args[0].held
    places = _moved(builder, arguments[0], LONG(record.offset(name)))
    _scatter(context, builder, record.typeof(name), places, memory.tag_of_field(record, name), arguments[1])


def _item_type(whole: Any, index: Any) -> Any:
    if is_rows(whole) and index == INTEGERS:
        return LaneRows(whole)
    if isinstance(whole, Places | LaneList) and isinstance(index, types.Integer):
        return whole.item if isinstance(whole, LaneList) else _read_as(whole.held.dtype)
    return None


@templates.infer_global(operator.getitem)
class _GetItem(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, positional: Any, named: Any) -> Any:
        whole, index = positional
        item = _item_type(whole, index)
        return item and item(whole, index if index == INTEGERS else types.int64)


@templates.infer_global(operator.setitem)
class _SetItem(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, positional: Any, named: Any) -> Any:
        whole, index, _ = positional
        item = _item_type(whole, index)
        return types.none(whole, types.int64, item) if isinstance(item, Lanes) else None


@lower_builtin(operator.getitem, Reference, Lanes)  # type: ignore[untyped-decorator]
def _lane_rows(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, arguments)


@lower_builtin(operator.getitem, Places, types.Integer)  # type: ignore[untyped-decorator]
@lower_builtin(operator.setitem, Places, types.Integer, Lanes)  # type: ignore[untyped-decorator]
def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    places, index, *value = arguments
    array = signature.args[0].held
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, LONG(array.nitems))
    places = _moved(builder, places, builder.mul(index, LONG(array.dtype.bitwidth // 8)))
    if value:
        return _scatter(context, builder, array.dtype, places, array.dtype.name, *value)
    items = (memory.load(context, builder, array.dtype, place, array.dtype.name) for place in places)
    return vector_of(
        builder, [context.cast(builder, item, array.dtype, signature.return_type.scalar) for item in items]
    )


@lower_builtin(operator.getitem, LaneList, types.Integer)  # type: ignore[untyped-decorator]
@lower_builtin(operator.setitem, LaneList, types.Integer, Lanes)  # type: ignore[untyped-decorator]
def _listed(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    items, index, *value = arguments
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, LONG(LIST_LENGTH))
    place = builder.gep(items, [index])
    if not value:
        return builder.load(place)
    builder.store(*value, place)
    return context.get_dummy_value()


def _new_list(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.return_type
    items = cgutils.alloca_once(builder, ir.ArrayType(kind.item.layout, LIST_LENGTH))
    for index in range(LIST_LENGTH):
        builder.store(arguments[0], builder.gep(items, [INT(0), INT(index)]))
    return builder.gep(items, [INT(0), INT(0)])


def _lanes_from(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values, first = arguments
    last = builder.sub(context.make_array(signature.args[0])(context, builder, values).nitems, LONG(1))
    get_item = context.get_function(operator.getitem, types.int32(*signature.args))
    indices = (builder.add(first, LONG(lane)) for lane in range(WIDTH))
    kept = [builder.select(builder.icmp_signed("<", index, last), index, last) for index in indices]
    return vector_of(builder, [get_item(builder, (values, index)) for index in kept])


# As in `instructions.py`.
INSTRUCTIONS: dict[str, tuple[Function, Function]] = {
    "lanes_from": (lambda values, first: INTEGERS(values, types.int64), _lanes_from),
    "new_list": (lambda value: LaneList(lanes_for(value))(lanes_for(value)), _new_list),
}
