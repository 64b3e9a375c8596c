"""SIMD vectors as values in kernels, for rows so short that Numba would not vectorise a loop over them.

Positions index an array as if it were flat, and are not checked. A number beside a vector stands for each lane.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_INDEX, _WORD = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def _place(context: Any, builder: Any, array_type: Any, arguments: Any, count: int) -> Any:
    data, at = context.make_array(array_type)(context, builder, arguments[0]).data, arguments[1]
    return builder.bitcast(builder.gep(data, [at]), ir.VectorType(data.type.pointee, count).as_pointer())


def shuffled(builder: Any, vector: Any, order: Sequence[int]) -> Any:
    """For an intrinsic: these lanes of `vector`."""
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(list(order)))


def _spread(builder: Any, number: Any, like: Any) -> Any:
    return shuffled(builder, builder.insert_element(like.type(None), number, _INDEX(0)), [0] * like.type.count)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """`count` must be a constant."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_place(context, builder, array, arguments, count.literal_value), align=1)

    if array.layout == "C" and isinstance(count, types.IntegerLiteral):
        return Vector(array.dtype, count.literal_value)(array, types.intp, count), generate
    return None


def _store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _place(context, builder, array, arguments, vector.count), align=1)

    fits = array.layout == "C" and array.dtype == vector.dtype
    return (types.void(array, types.intp, vector), generate) if fits else None


def _part(_: Any, vector: Any, first: Any, count: Any) -> Any:
    """`count` lanes from `first`. Both must be constants."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return shuffled(builder, arguments[0], range(first.literal_value, first.literal_value + count.literal_value))

    if isinstance(first, types.IntegerLiteral) and isinstance(count, types.IntegerLiteral):
        return Vector(vector.dtype, count.literal_value)(vector, first, count), generate
    return None


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring a place into the cache, and go on without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = builder.bitcast(_place(context, builder, array, arguments, 1), cgutils.voidptr_t)
        to_read, to_keep, data = map(_INDEX, (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, to_read, to_keep, data)

    return types.void(array, types.intp), generate


def _converted(_: Any, vector: Any, kind: Any) -> Any:
    """Signed integers as wider ones or as floats, such as `np.int16`; or floats as integers, rounded towards 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if kind.dtype == vector.dtype:
            return arguments[0]
        from_float, to_float = (isinstance(each.dtype, types.Float) for each in (vector, kind))
        convert = builder.fptosi if from_float else builder.sitofp if to_float else builder.sext
        return convert(arguments[0], context.get_value_type(signature.return_type))

    return Vector(kind.dtype, vector.count)(vector, kind), generate


def _lanewise(emit: Callable[[Any, bool, Any, Any], Any], result: Any = None) -> Any:
    """`emit` is given a builder, whether the lanes are floats, and two vectors."""

    def operation(_: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first, second = arguments
            second = second if other == one else _spread(builder, second, first)
            return emit(builder, isinstance(one.dtype, types.Float), first, second)

        return (result or one)(one, one if isinstance(other, Vector) else one.dtype), generate

    return intrinsic(operation)


def _times_plus(_: Any, vector: Any, number: Any, total: Any) -> Any:
    """Of float32, and rounded only once where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, factor, addend = arguments
        name = f"llvm.fmuladd.v{vector.count}f32"
        return _call(builder, name, lanes.type, lanes, _spread(builder, factor, lanes), addend)

    return vector(vector, types.float32, vector), generate


def _paired(_: Any, vector: Any) -> Any:
    """Each two int16 lanes as one of int32."""
    pairs = Vector(types.int32, vector.count // 2)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(*arguments, context.get_value_type(pairs))

    return pairs(vector), generate


def _pairs_times_plus(_: Any, weights: Any, pair: Any, sums: Any) -> Any:
    """Each int32 sum gains two int16 weights times the two halves of `pair`. On x86 that is one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, halves, total = arguments
        factors = builder.bitcast(_spread(builder, halves, total), lanes.type)
        products = builder.mul(*(builder.sext(each, ir.VectorType(_INDEX, weights.count)) for each in (lanes, factors)))
        return builder.add(
            total, builder.add(*(shuffled(builder, products, range(n, weights.count, 2)) for n in (0, 1)))
        )

    return sums(weights, types.int32, sums), generate


def _above(builder: Any, floats: bool, one: Any, other: Any) -> Any:
    return (builder.fcmp_ordered if floats else builder.icmp_signed)(">", one, other)


def _bits_above(builder: Any, floats: bool, one: Any, other: Any) -> Any:
    return builder.zext(builder.bitcast(_above(builder, floats, one, other), ir.IntType(one.type.count)), _WORD)


def _first_greatest(_: Any, vector: Any) -> Any:
    """The first lane that holds the greatest of some signed integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (lanes,) = arguments
        name = f"llvm.vector.reduce.smax.v{vector.count}{lanes.type.element}"
        greatest = _spread(builder, _call(builder, name, lanes.type.element, lanes), lanes)
        equal = builder.bitcast(builder.icmp_signed("==", lanes, greatest), ir.IntType(vector.count))
        first = builder.cttz(equal, cgutils.true_bit)
        return (builder.trunc if vector.count > _WORD.width else builder.zext)(first, _WORD)

    return types.int64(vector), generate


def _lane_sum(_: Any, vector: Any) -> Any:
    """Of a power of two of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (lanes,) = arguments
        while half := lanes.type.count // 2:
            lanes = builder.fadd(*(shuffled(builder, lanes, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(lanes, _INDEX(0))

    return vector.dtype(vector), generate


def _leading(_: Any, bits: Any) -> Any:
    """How many of the lowest bits are set, in a row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(builder.not_(*arguments), cgutils.false_bit)

    return types.int64(types.int64), generate


load, part = map(intrinsic(prefer_literal=True), (_load, _part))
store, prefetch, paired, pairs_times_plus = map(intrinsic, (_store, _prefetch, _paired, _pairs_times_plus))
converted, times_plus, first_greatest, leading = map(intrinsic, (_converted, _times_plus, _first_greatest, _leading))
lane_sum = intrinsic(_lane_sum)
plus = _lanewise(lambda builder, floats, *both: (builder.fadd if floats else builder.add)(*both))
times = _lanewise(lambda builder, floats, *both: (builder.fmul if floats else builder.mul)(*both))
over = _lanewise(lambda builder, floats, *both: builder.fdiv(*both))
lesser = _lanewise(lambda builder, floats, *both: builder.select(_above(builder, floats, *both), *both[::-1]))
xor = _lanewise(lambda builder, floats, *both: builder.xor(*both))
greater = _lanewise(lambda builder, floats, *both: builder.select(_above(builder, floats, *both), *both))
bits_above = _lanewise(_bits_above, types.int64)  # one for each of up to 64 lanes
