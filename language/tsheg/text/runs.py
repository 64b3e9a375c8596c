"""Quick ways over plain Tibetan, eight characters at a time. Each may stop early, and none checks its bounds."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tsheg.compiled import Array, inner_kernel
from tsheg.simd import bits_above, leading, load, plus

# Between bytes and code points, eight at a time. None of these checks its bounds.

LANES = 8
_BYTE, _CODE, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_CODES, _UTF8 = ir.VectorType(_CODE, LANES), ir.VectorType(_BYTE, 3 * LANES)


def _operation(result: Any, operands: Any, emit: Callable[..., Any]) -> Any:
    """`emit` is given a builder, each array as a pointer to its data, and each integer as it is."""
    arrays = [each for each in operands if isinstance(each, types.Array)]
    if any(each.layout != "C" or each.dtype not in (types.int32, types.uint8) for each in arrays):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return emit(builder, *given)

    return result(*(each if isinstance(each, types.Array) else types.int64 for each in operands)), generate


def _at(builder: Any, data: Any, at: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_CODE, len(order))(order))


def _low_bytes(_: Any, codes: Any, at: Any) -> Any:
    """The low byte of each code from `at`, the first lowest."""

    def emit(builder: Any, codes: Any, at: Any) -> Any:
        own = builder.load(_at(builder, codes, at, _CODES), align=1)
        return builder.bitcast(builder.trunc(own, ir.VectorType(_BYTE, LANES)), _WORD)

    return _operation(types.int64, (codes, at), emit)


def _decode_triples(_: Any, utf8: Any, at: Any, codes: Any, to: Any) -> Any:
    """Decode as if each character had three bytes, as Tibetan's have. A bit for each whose first byte says so."""

    def emit(builder: Any, utf8: Any, at: Any, codes: Any, to: Any) -> Any:
        own = builder.load(_at(builder, utf8, at, _UTF8), align=1)
        parts = [builder.zext(_shuffled(builder, own, [*range(n, 3 * LANES, 3)]), _CODES) for n in range(3)]
        code = builder.and_(parts[0], _CODES(0x0F))
        for part in parts[1:]:
            code = builder.or_(builder.shl(code, _CODES(6)), builder.and_(part, _CODES(0x3F)))
        builder.store(code, _at(builder, codes, to, _CODES), align=1)
        is_triple = builder.icmp_unsigned("==", builder.lshr(parts[0], _CODES(4)), _CODES(0xE))
        return builder.zext(builder.bitcast(is_triple, ir.IntType(LANES)), _WORD)

    return _operation(types.int64, (utf8, at, codes, to), emit)


def _encode_triples(_: Any, codes: Any, at: Any, utf8: Any, to: Any) -> Any:
    """Encode as if each character took three bytes."""

    def emit(builder: Any, codes: Any, at: Any, utf8: Any, to: Any) -> None:
        own, packed = builder.load(_at(builder, codes, at, _CODES), align=1), _CODES(0x8080E0)
        for place in range(3):
            part = builder.and_(builder.lshr(own, _CODES(12 - 6 * place)), _CODES(0x3F))
            packed = builder.or_(packed, builder.shl(part, _CODES(8 * place)))
        spread = builder.bitcast(packed, ir.VectorType(_BYTE, 4 * LANES))
        triples = _shuffled(builder, spread, [n for n in range(4 * LANES) if n % 4 < 3])
        builder.store(triples, _at(builder, utf8, to, _UTF8), align=1)

    return _operation(types.void, (codes, at, utf8, to), emit)


low_bytes, decode_triples, encode_triples = map(intrinsic, (_low_bytes, _decode_triples, _encode_triples))


# Quick ways over plain Tibetan, which is nearly all of a text. Each may stop early; the caller's slow way goes on.

_LEAST = -(1 << 31)


@inner_kernel
def within(codes: Array, at: int, first: int, last: int) -> int:
    """A bit for each of LANES codes from `at` that lies between `first` and `last`, both included."""
    moved = plus(load(codes, at, LANES), _LEAST - first)  # so that one comparison tests both ends
    return int(bits_above(moved, _LEAST + last - first) ^ (1 << LANES) - 1)


@inner_kernel
def spelling_at(codes: Array, at: int, limit: int) -> tuple[int, int]:
    """Up to eight letters and usual marks, a byte each, and their end. It is 0 if fewer than two codes follow them."""
    if at + LANES > len(codes):
        return 0, at
    length = leading(bits_above(load(codes, at, LANES), 0x0F3F))  # the next syllable waits for this alone
    usual = within(codes, at, 0x0F40, 0x0F6C) | within(codes, at, 0x0F71, 0x0F7E) | within(codes, at, 0x0F90, 0x0FBC)
    spelling = low_bytes(codes, at) & (1 << 4 * length << 4 * length) - 1  # one shift could not reach 64
    return spelling if leading(usual) >= length and at + length + 2 <= limit else 0, at + length


@inner_kernel
def past_tibetan(codes: Array, at: int, limit: int, spaces_too: bool) -> int:
    """The end of a run from the Tibetan block."""
    while at + LANES <= limit:
        length = leading(within(codes, at, 0x0F00, 0x0FFF) | within(codes, at, 0x20, 0x20) * spaces_too)
        if length < LANES:
            return int(at + length)
        at += LANES
    return at


@inner_kernel
def copy_run(codes: Array, start: int, end: int, out: Array, at: int) -> int:
    """Write `codes[start:end]` from `out[at]`, and return the end. Numba's own slice assignment is far slower."""
    source, target = codes[start:end], out[at:]
    for position in range(len(source)):
        target[position] = source[position]
    return at + len(source)
