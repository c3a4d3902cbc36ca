"""The types of `_kernel/lanes.py`, and their arithmetic. They are LLVM's vectors, for any processor."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_cast
from numba.core.typeconv import Conversion
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_getattr_generic, models, register_model

from navdemo._compiler.integers import BIT, INT, LONG
from navdemo._compiler.registry import WIDTH, Function

SINGLES = ir.VectorType(ir.FloatType(), WIDTH)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, scalar: Any, layout: Any) -> None:
        super().__init__(f"lanes of {name}")
        self.scalar = scalar
        self.layout = layout

    def unify(self, context: Any, other: Any) -> Any:
        return widest_of(self, other)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if widest_of(self, other) == self else None


TRUTHS = Lanes("truths", types.boolean, ir.VectorType(BIT, WIDTH))
INTEGERS = Lanes("integers", types.int32, ir.VectorType(INT, WIDTH))
REALS = Lanes("reals", types.float32, SINGLES)
VECTORS = Lanes("vectors", types.complex64, ir.ArrayType(SINGLES, 2))
POINTS = Lanes("points", types.complex128, ir.VectorType(ir.DoubleType(), 2 * WIDTH))  # x and y in turn.
_BY_WIDTH = TRUTHS, INTEGERS, REALS, VECTORS, POINTS


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.layout)


def lanes_for(kind: Any) -> Any:
    families = zip((types.Boolean, types.Integer, types.Float, types.Complex), _BY_WIDTH, strict=False)
    own = kind if isinstance(kind, Lanes) else None
    return next((lanes for family, lanes in families if isinstance(kind, family)), own)


def widest_of(*kinds: Any) -> Any:
    """The lanes that hold them all, or None unless they are numbers and some are lanes."""
    lanes = list(map(lanes_for, kinds))
    if None in lanes or not any(isinstance(kind, Lanes) for kind in kinds):
        return None
    return max(lanes, key=_BY_WIDTH.index)


def vector_of(builder: Any, items: list[Any]) -> Any:
    vector = ir.VectorType(items[0].type, len(items))(ir.Undefined)
    for index, item in enumerate(items):
        vector = builder.insert_element(vector, item, INT(index))
    return vector


def _vectors_of(builder: Any, pairs: Any) -> Any:
    """From singles that are x and y in turn."""
    orders = (ir.VectorType(INT, WIDTH)(list(range(part, 2 * WIDTH, 2))) for part in range(2))
    return cgutils.pack_array(builder, [builder.shuffle_vector(pairs, pairs, order) for order in orders])


def _parts(builder: Any, value: Any) -> Any:
    return cgutils.unpack_tuple(builder, value, 2)


@lower_cast(types.Boolean, Lanes)  # type: ignore[untyped-decorator]
@lower_cast(types.Number, Lanes)  # type: ignore[untyped-decorator]
def _in_every_lane(context: Any, builder: Any, given: Any, kind: Lanes, value: Any) -> Any:
    value = context.cast(builder, value, given, kind.scalar)
    if kind == POINTS:
        return vector_of(builder, _parts(builder, value) * WIDTH)
    if kind == VECTORS:
        parts = [vector_of(builder, [part] * WIDTH) for part in _parts(builder, value)]
        return cgutils.pack_array(builder, parts)
    return vector_of(builder, [value] * WIDTH)


@lower_cast(Lanes, Lanes)  # type: ignore[untyped-decorator]
def _widen(context: Any, builder: Any, given: Lanes, kind: Lanes, value: Any) -> Any:
    if given == TRUTHS and kind in (INTEGERS, REALS):
        return builder.select(value, kind.layout(1), kind.layout(0))
    if (given, kind) == (INTEGERS, REALS):
        return builder.sitofp(value, SINGLES)
    raise TypeError(f"{given} cannot be used as {kind}")


@templates.infer_getattr
class _Parts(templates.AttributeTemplate):  # type: ignore[misc]
    key = Lanes

    def generic_resolve(self, kind: Lanes, name: str) -> Any:
        return REALS if kind == VECTORS and name in ("real", "imag") else None


@lower_getattr_generic(Lanes)  # type: ignore[untyped-decorator]
def _part(context: Any, builder: Any, kind: Lanes, value: Any, name: str) -> Any:
    return builder.extract_value(value, int(name == "imag"))


def call_llvm(builder: Any, name: str, result: Any, value: Any) -> Any:
    suffix = f"v{WIDTH}{'f32' if value.type == SINGLES else 'i32'}"
    kind = ir.FunctionType(result, [value.type])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), [value]
    )


_Code = Callable[..., Any]  # Of a builder and the operands.
_Form = tuple[Any, _Code]  # A signature.


def _instruction(name: str, *first: str) -> _Code:
    return lambda builder, *operands: getattr(builder, name)(*first, *operands)


def _by_parts(name: str) -> _Code:
    """A real operand counts for both parts."""

    def code(builder: Any, *operands: Any) -> Any:
        pairs = ([each, each] if each.type == SINGLES else _parts(builder, each) for each in operands)
        parts = [getattr(builder, name)(*each) for each in zip(*pairs, strict=True)]
        return cgutils.pack_array(builder, parts)

    return code


def _offsets(builder: Any, one: Any, other: Any) -> Any:
    return _vectors_of(
        builder, builder.fptrunc(builder.fsub(one, other), ir.VectorType(SINGLES.element, 2 * WIDTH))
    )


def _arithmetic(name: str) -> list[_Form]:
    return [
        (INTEGERS(INTEGERS, INTEGERS), _instruction(name)),
        (REALS(REALS, REALS), _instruction(f"f{name}")),
    ]


def _comparisons(sign: str) -> list[_Form]:
    return [
        (TRUTHS(INTEGERS, INTEGERS), _instruction("icmp_signed", sign)),
        (TRUTHS(REALS, REALS), _instruction("fcmp_unordered" if sign == "!=" else "fcmp_ordered", sign)),
    ]


def _choices(sign: str) -> list[_Form]:
    """As Python chooses. The processors' own minimum and maximum differ on NaN and on -0."""

    def choice(compare: _Code) -> _Code:
        return lambda builder, one, other: builder.select(compare(builder, other, one), other, one)

    return [(form.args[0](*form.args), choice(compare)) for form, compare in _comparisons(sign)]


def _logic(name: str) -> list[_Form]:
    return [(kind(kind, kind), _instruction(name)) for kind in (TRUTHS, INTEGERS)]


def _declare(forms: list[_Form], *functions: Function) -> None:
    """The first form is taken that is wide enough. Nothing widens to a vector but a plain number."""

    def fits(given: Any, wanted: Lanes) -> bool:
        lanes = lanes_for(given)
        if wanted in (VECTORS, POINTS):
            return bool(given == wanted or isinstance(given, types.Complex))
        return lanes is not None and _BY_WIDTH.index(lanes) <= _BY_WIDTH.index(wanted)

    def generic(self: Any, positional: Any, named: Any) -> Any:
        signatures = (form for form, _ in forms if len(form.args) == len(positional))
        fitting = (form for form in signatures if all(map(fits, positional, form.args)))
        return next(fitting, None) if widest_of(*positional) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return next(code for form, code in forms if form.args == signature.args)(builder, *arguments)

    for function in functions:
        templates.infer_global(function)(type("OnLanes", (templates.AbstractTemplate,), {"generic": generic}))
        lower_builtin(function, *[Lanes] * len(forms[0][0].args))(generate)


_declare([*_arithmetic("add"), (VECTORS(VECTORS, VECTORS), _by_parts("fadd"))], operator.add, operator.iadd)
_declare(
    [
        *_arithmetic("sub"),
        (VECTORS(VECTORS, VECTORS), _by_parts("fsub")),
        (VECTORS(POINTS, POINTS), _offsets),
    ],
    operator.sub,
    operator.isub,
)
_declare([*_arithmetic("mul"), (VECTORS(VECTORS, REALS), _by_parts("fmul"))], operator.mul)
_declare([(REALS(REALS, REALS), _instruction("fdiv"))], operator.truediv)
_declare([(REALS(REALS), _instruction("fneg")), (VECTORS(VECTORS), _by_parts("fneg"))], operator.neg)
_declare(_comparisons("<"), operator.lt)
_declare(_comparisons("<="), operator.le)
_declare(_comparisons(">"), operator.gt)
_declare(_comparisons(">="), operator.ge)
_declare(_comparisons("=="), operator.eq)
_declare(_comparisons("!="), operator.ne)
_declare(_choices("<"), min)
_declare(_choices(">"), max)
_declare(_logic("and_"), operator.and_, operator.iand)
_declare(_logic("or_"), operator.or_, operator.ior)
_declare([(TRUTHS(TRUTHS), _instruction("not_"))], operator.not_)
_declare([(REALS(REALS), lambda builder, value: call_llvm(builder, "fabs", SINGLES, value))], abs)
_declare([(REALS(REALS), lambda builder, value: call_llvm(builder, "sqrt", SINGLES, value))], math.sqrt)
_declare([(INTEGERS(REALS), lambda builder, value: builder.fptosi(value, INTEGERS.layout))], int)
_declare([(VECTORS(REALS, REALS), lambda builder, *parts: cgutils.pack_array(builder, parts))], complex)


def _type_of_where(condition: Any, then: Any, otherwise: Any) -> Any:
    if kind := widest_of(condition, then, otherwise):
        return kind(TRUTHS, kind, kind)
    widest = max(lanes_for(then), lanes_for(otherwise), key=_BY_WIDTH.index)
    kind = (types.boolean, types.int64, types.float64, types.complex128)[_BY_WIDTH.index(widest)]
    return kind(types.boolean, kind, kind)


def _where(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    condition, then, otherwise = arguments
    if signature.return_type != VECTORS:
        return builder.select(condition, then, otherwise)
    pairs = zip(_parts(builder, then), _parts(builder, otherwise), strict=True)
    return cgutils.pack_array(builder, [builder.select(condition, *pair) for pair in pairs])


def _any_lane(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], bits), bits(0))


def _highest_lane(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.sext(call_llvm(builder, "vector.reduce.smax", INT, arguments[0]), LONG)


# As in `instructions.py`.
INSTRUCTIONS: dict[str, tuple[Function, Function]] = {
    "in_lanes": (lambda value: lanes_for(value)(lanes_for(value)), lambda *given: given[-1][0]),
    "where": (_type_of_where, _where),
    "any_lane": (lambda condition: types.boolean(TRUTHS), _any_lane),
    "highest_lane": (lambda value: types.int64(INTEGERS), _highest_lane),
}
