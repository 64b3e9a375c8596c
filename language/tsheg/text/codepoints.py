"""Arrow strings as flat arrays of code points, and back. Every kernel works on this form."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel
from tsheg.text.runs import LANES, copy_run, decode_triples, encode_triples


class Texts(NamedTuple):
    """Text `i` is `codes[bounds[i]:bounds[i + 1]]`."""

    codes: Array
    bounds: Array


def from_strings(strings: Iterable[str]) -> Texts:
    strings = list(strings)
    codes = np.frombuffer(bytearray("".join(strings), "utf-32-le"), "<i4")
    return Texts(codes, np.array([0, *accumulate(map(len, strings))], np.int64))


def combined(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def from_arrow(strings: pa.Array | pa.ChunkedArray) -> Texts:
    strings = combined(strings)
    _, offsets, data = strings.cast(pa.string()).buffers()
    edges = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    utf8 = np.frombuffer(data or b"", np.uint8)
    utf8.flags.writeable = False  # One compiled version, whoever owns the buffer.
    return Texts(*_decode(utf8, edges.astype(np.int64)))


def to_arrow(texts: Texts) -> pa.StringArray:
    return slices(texts.codes, texts.bounds[:-1], texts.bounds[1:])


def slices(codes: Array, starts: Array, ends: Array) -> pa.StringArray:
    """One string for each `codes[start:end]`."""
    utf8, offsets = _encode(codes, starts.astype(np.int64, copy=False), ends.astype(np.int64, copy=False))
    return pa.StringArray.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(utf8))


def gather(codes: Array, starts: Array, ends: Array) -> Texts:
    """One text for each `codes[start:end]`."""
    return Texts(*_gather(codes, starts.astype(np.int64, copy=False), ends.astype(np.int64, copy=False)))


@kernel
def _gather(codes: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    out, bounds = np.empty(ends.sum() - starts.sum(), np.int32), np.zeros(len(starts) + 1, np.int64)
    for text in range(len(starts)):
        bounds[text + 1] = copy_run(codes, starts[text], ends[text], out, bounds[text])
    return out, bounds


@kernel
def _decode(utf8: Array, edges: Array) -> tuple[Array, Array]:
    # The exact size, since malloc maps a block of over 32 MB afresh each time, which would cost more than decoding.
    used, size = utf8[edges[0] : edges[-1]], np.int32(0)
    for at in range(len(used)):
        size = np.int32(size + (np.int8(used[at]) >= -0x40))
    codes = np.empty(size + LANES, np.int32)
    bounds = np.zeros(len(edges), np.int64)
    count = 0
    for text in range(len(edges) - 1):
        at, limit = edges[text], edges[text + 1]
        while at < limit and count < size:  # bytes that are not UTF-8 could give more
            if at + 3 * LANES <= limit:
                length = decode_triples(utf8, at, codes, count)
                if length == LANES:
                    at, count = at + 3 * LANES, count + LANES
                    continue
                at, count = at + 3 * length, count + length
            lead = utf8[at]
            if lead >> 4 == 0xE:
                codes[count] = (lead & 0x0F) << 12 | (utf8[at + 1] & 0x3F) << 6 | utf8[at + 2] & 0x3F
                at += 3
            elif lead < 0x80:
                codes[count] = lead
                at += 1
            elif lead < 0xE0:
                codes[count] = (lead & 0x1F) << 6 | utf8[at + 1] & 0x3F
                at += 2
            else:
                high = (lead & 0x07) << 18 | (utf8[at + 1] & 0x3F) << 12
                codes[count] = high | (utf8[at + 2] & 0x3F) << 6 | utf8[at + 3] & 0x3F
                at += 4
            count += 1
        bounds[text + 1] = count
    return codes[:count], bounds


@kernel
def _encode(codes: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    utf8 = np.empty(4 * (ends.sum() - starts.sum()) + 3 * LANES, np.uint8)
    offsets = np.zeros(len(starts) + 1, np.int32)
    at = 0
    for text in range(len(starts)):
        position, limit = starts[text], ends[text]
        while position < limit:
            if position + LANES <= len(codes):
                length = min(encode_triples(codes, position, utf8, at), limit - position)
                if length == LANES:
                    position, at = position + LANES, at + 3 * LANES
                    continue
                position, at = position + length, at + 3 * length
                if position == limit:
                    break
            code, position = codes[position], position + 1
            if 0x800 <= code < 0x10000:
                utf8[at] = 0xE0 | code >> 12
                utf8[at + 1] = 0x80 | code >> 6 & 0x3F
                utf8[at + 2] = 0x80 | code & 0x3F
                at += 3
            elif code < 0x80:
                utf8[at] = code
                at += 1
            elif code < 0x800:
                utf8[at] = 0xC0 | code >> 6
                utf8[at + 1] = 0x80 | code & 0x3F
                at += 2
            else:
                utf8[at] = 0xF0 | code >> 18
                utf8[at + 1] = 0x80 | code >> 12 & 0x3F
                utf8[at + 2] = 0x80 | code >> 6 & 0x3F
                utf8[at + 3] = 0x80 | code & 0x3F
                at += 4
        offsets[text + 1] = at
    return utf8[:at], offsets
