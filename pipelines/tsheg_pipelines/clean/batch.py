"""A batch of documents: the forms in which filters see it, and the few parts of it that Python needs to look at.

Most text is plain Tibetan, which is not worth a regular expression's time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.atoms import Atoms
from tsheg.text.codepoints import Texts, from_arrow, slices, to_arrow
from tsheg.text.runs import LANES, copy_run, within

EXCERPT = 1000  # code points of a rejected text that are kept
_ALL = (1 << LANES) - 1


class Documents(NamedTuple):
    """A shard's cleaned documents in three forms. The table has the columns of `CLEANED`."""

    table: pa.Table
    texts: Texts
    atoms: Atoms


class Rejection(NamedTuple):
    reason: str
    applies: Array  # for each document
    detail: Callable[[int], str]  # given its row


def hinted(texts: pa.Array, hint: str, decoded: Texts | None = None) -> Array:
    """`hint` must need something but Tibetan letters, tshegs, shads and spaces, and only eight of those beside it.

    It may also pass over any number of spaces, or of all those alike.
    """
    shortened = to_arrow(Texts(*_shortened(*decoded or from_arrow(texts))))
    return np.asarray(pc.and_(pc.match_substring_regex(shortened, hint), texts.is_valid()))


@inner_kernel
def _is_plain(codes: Array, at: int) -> bool:
    tibetan = within(codes, at, 0x0F0B, 0x0F14) | within(codes, at, 0x0F40, 0x0FBC)
    return tibetan != 0 and tibetan | within(codes, at, 0x20, 0x20) == _ALL


@kernel
def _shortened(codes: Array, bounds: Array) -> tuple[Array, Array]:
    """Without each plain block of codes that lies between two others."""
    out, shorter, count = np.empty(len(codes), np.int32), np.zeros_like(bounds), 0
    for text in range(len(bounds) - 1):
        done, limit, plain = bounds[text], bounds[text + 1], 0
        for at in range(done, limit - LANES + 1, LANES):
            plain = plain + 1 if _is_plain(codes, at) else 0
            if plain == 3:
                count = copy_run(codes, done, at - LANES, out, count)
            done = at if plain >= 3 else done
        shorter[text + 1] = count = copy_run(codes, done, limit, out, count)
    return out[:count], shorter


def stretches(texts: pa.Array, reach: int) -> tuple[pa.Array, Array, Array]:
    """The parts that lie within `reach` of anything but plain Tibetan, with the row and the offset of each."""
    codes, bounds = from_arrow(texts)
    rows, starts, ends = _stretches(codes, bounds, reach).T
    return slices(codes, starts, ends), rows, starts - bounds[rows]


@kernel
def _stretches(codes: Array, bounds: Array, reach: int) -> Array:
    found, count = np.empty((len(codes) // reach + len(bounds), 3), np.int64), 0
    for text in range(len(bounds) - 1):
        first, limit, covered = bounds[text], bounds[text + 1], -1
        for at in range(first, limit, LANES):
            if at + LANES <= limit and _is_plain(codes, at):
                continue
            start = max(first, at - reach)
            if start > covered:
                found[count, 0], found[count, 1] = text, start
                count += 1
            covered = min(limit, at + LANES + reach)
            found[count - 1, 2] = covered
    return found[:count]


def replaced(texts: pa.Array, rows: Array, newer: pa.Array) -> pa.Array:
    if not len(rows):
        return texts
    order = np.arange(len(texts))
    order[rows] = len(texts) + np.arange(len(rows))
    return pa.concat_arrays([texts, newer]).take(order)
