"""Quick ways over plain Tibetan, which is nearly all of a text, eight characters at a time.

Each may stop early, and its caller's slow way then goes on. None checks its bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tsheg.compiled import Array, inner_kernel
from tsheg.simd import Vector, bits_above, leading, load, plus, shuffled, store

LANES = 8
_UTF8_LANES = 3 * LANES
_BYTE, _CODES = ir.IntType(8), ir.VectorType(ir.IntType(32), LANES)
_LEAST = -(1 << 31)


def _low_bytes(_: Any, codes: Any) -> Any:
    """The low byte of each code, the first lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.trunc(*arguments, ir.VectorType(_BYTE, LANES)), ir.IntType(64))

    return types.int64(Vector(types.int32, LANES)), generate


def _from_triples(_: Any, utf8: Any) -> Any:
    """A code for every three bytes. It is from 0 to 0xFFFF only if the first of them says that there are three."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        codes, *rest = (
            builder.zext(shuffled(builder, arguments[0], range(n, _UTF8_LANES, 3)), _CODES) for n in range(3)
        )
        for part in rest:
            codes = builder.or_(builder.shl(codes, _CODES(6)), builder.and_(part, _CODES(0x3F)))
        return builder.sub(codes, _CODES(0xE0000))

    return Vector(types.int32, LANES)(Vector(types.uint8, _UTF8_LANES)), generate


def _to_triples(_: Any, codes: Any) -> Any:
    """UTF-8, as if each character took three bytes, as Tibetan's do."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        packed = _CODES(0x8080E0)
        for place in range(3):
            part = builder.and_(builder.lshr(*arguments, _CODES(12 - 6 * place)), _CODES(0x3F))
            packed = builder.or_(packed, builder.shl(part, _CODES(8 * place)))
        utf8 = builder.bitcast(packed, ir.VectorType(_BYTE, 4 * LANES))
        return shuffled(builder, utf8, [n for n in range(4 * LANES) if n % 4 < 3])

    return Vector(types.uint8, _UTF8_LANES)(Vector(types.int32, LANES)), generate


low_bytes, from_triples, to_triples = map(intrinsic, (_low_bytes, _from_triples, _to_triples))


@inner_kernel
def within(codes: Array, at: int, first: int, last: int) -> int:
    """A bit for each of LANES codes from `at` that lies between `first` and `last`, both included."""
    moved = plus(load(codes, at, LANES), _LEAST - first)  # so that one comparison tests both ends
    return int(bits_above(moved, _LEAST + last - first) ^ (1 << LANES) - 1)


@inner_kernel
def decode_triples(utf8: Array, at: int, codes: Array, to: int) -> int:
    """Write LANES codes from `to`, and return how many in a row are right."""
    store(codes, to, from_triples(load(utf8, at, _UTF8_LANES)))
    return int(leading(within(codes, to, 0, 0xFFFF)))


@inner_kernel
def encode_triples(codes: Array, at: int, utf8: Array, to: int) -> int:
    """Write LANES characters from `to`, and return how many in a row are right."""
    store(utf8, to, to_triples(load(codes, at, LANES)))
    return int(leading(within(codes, at, 0x800, 0xFFFF)))


@inner_kernel
def spelling_at(codes: Array, at: int, limit: int) -> tuple[int, int]:
    """Up to eight letters and usual marks, a byte each, and their end. It is 0 if fewer than two codes follow them."""
    if at + LANES > len(codes):
        return 0, at
    length = leading(bits_above(load(codes, at, LANES), 0x0F3F))  # the next syllable waits for this alone
    usual = within(codes, at, 0x0F40, 0x0F6C) | within(codes, at, 0x0F71, 0x0F7E) | within(codes, at, 0x0F90, 0x0FBC)
    spelling = low_bytes(load(codes, at, LANES)) & (1 << 4 * length << 4 * length) - 1  # one shift could not reach 64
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
