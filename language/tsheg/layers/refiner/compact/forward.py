"""The network on a CPU, compiled, with no need for torch.

A BLAS would sum in an order that depends on the matrix's size. Here each row's sum has one order, so a
unit's scores are the same to the last bit in any batch.
"""

from typing import NamedTuple

import numpy as np
from llvmlite import binding

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.layers.refiner.compact.rows import EMPTY, EPSILON, PAIR_AFTER, PAIR_BEFORE, STEM_ID, SYLLABLE_ID, Rows
from tsheg.segmenter.labels import LABELS
from tsheg.simd import greater, leading, load, plus, prefetch, store, times, times_plus

# As many sums as the registers hold.
_TILE_ROWS, _TILE_COLUMNS = 6, 64 if binding.get_host_cpu_features().get("avx512f", False) else 16
_WINDOW = 30 * _TILE_ROWS  # rows at a time: they stay in the cache, and a unit may have any length
_LANES, _STRIDE = 8, 64  # every width is a multiple of the second
_Scratch = tuple[Array, Array, Array]


class Weights(NamedTuple):
    """All float32, for one profile. Widths are multiples of 64."""

    syllables: Array
    pairs: Array
    flags: Array
    profile: Array
    widen: Array
    widen_bias: Array
    narrow: Array
    labels: Array


@inner_kernel
def _add_tile(out: Array, left: Array, right: Array, row: int, column: int) -> None:
    """Each row's sums have a name, which keeps them in registers."""
    width = out.shape[1]
    at = row * width + column
    a, b = load(out, at, _TILE_COLUMNS), load(out, at + width, _TILE_COLUMNS)
    c, d = load(out, at + 2 * width, _TILE_COLUMNS), load(out, at + 3 * width, _TILE_COLUMNS)
    e, f = load(out, at + 4 * width, _TILE_COLUMNS), load(out, at + 5 * width, _TILE_COLUMNS)
    rows = left[row:]
    for step in range(len(right)):
        weights = load(right, step * width + column, _TILE_COLUMNS)
        a, b = times_plus(weights, rows[0, step], a), times_plus(weights, rows[1, step], b)
        c, d = times_plus(weights, rows[2, step], c), times_plus(weights, rows[3, step], d)
        e, f = times_plus(weights, rows[4, step], e), times_plus(weights, rows[5, step], f)
    for sums in (a, b, c, d, e, f):
        store(out, at, sums)
        at += width


@inner_kernel
def _add_product(out: Array, left: Array, right: Array, rows: int) -> None:
    for column in range(0, out.shape[1], _TILE_COLUMNS):
        for row in range(0, rows, _TILE_ROWS):
            _add_tile(out, left, right, row, column)


@inner_kernel
def _embed(weights: Weights, ids: Array, flags: Array, rows: Array) -> None:
    half, quarter = weights.syllables.shape[1], weights.pairs.shape[1]
    for row in range(len(ids)):
        prefetch(weights.pairs, ids[row, PAIR_AFTER] * quarter)
        prefetch(weights.pairs, ids[row, PAIR_AFTER] * quarter + quarter - 1)
    for row in range(len(ids)):
        out, syllable, stem = rows[row], weights.syllables[ids[row, SYLLABLE_ID]], weights.syllables[ids[row, STEM_ID]]
        before, after = weights.pairs[ids[row, PAIR_BEFORE]], weights.pairs[ids[row, PAIR_AFTER]]
        for at in range(0, half, _LANES):
            store(out, at, plus(load(syllable, at, _LANES), load(stem, at, _LANES)))
        for at in range(0, quarter, _LANES):
            store(out, half + at, load(before, at, _LANES))
            store(out, half + quarter + at, load(after, at, _LANES))
        for at in range(0, len(out), _LANES):
            store(out, at, plus(load(out, at, _LANES), load(weights.profile, at, _LANES)))
        bits = flags[row]
        while bits:
            start, bits = leading(~bits) * len(out), bits & bits - 1
            for at in range(0, len(out), _STRIDE):
                store(out, at, plus(load(out, at, _STRIDE), load(weights.flags, start + at, _STRIDE)))


@inner_kernel
def _normalize(row: Array, out: Array) -> None:
    squares = times(load(row, 0, _LANES), load(row, 0, _LANES))
    for at in range(_LANES, len(row), _LANES):
        squares = plus(squares, times(load(row, at, _LANES), load(row, at, _LANES)))
    store(out, 0, squares)
    total = (out[0] + out[1]) + (out[2] + out[3]) + ((out[4] + out[5]) + (out[6] + out[7]))
    scale = np.float32(1) / np.sqrt(total / np.float32(len(row)) + np.float32(EPSILON))
    for at in range(0, len(row), _STRIDE):
        store(out, at, times(load(row, at, _STRIDE), scale))


@inner_kernel
def _copy(source: Array, start: int, target: Array, at: int, count: int) -> None:
    for lane in range(0, count, _STRIDE):
        store(target, at + lane, load(source, start + lane, _STRIDE))


@inner_kernel
def _block(weights: Weights, layer: int, rows: Array, chosen: Array, normal: Array, scratch: _Scratch) -> None:
    """Add one residual block to the `chosen` rows. Row i's window is the three rows from `normal[i]`."""
    (windows, wide, sums), width = scratch, rows.shape[1]
    for place, row in enumerate(chosen):
        _copy(normal, row * width, windows, place * 3 * width, 3 * width)
        _copy(weights.widen_bias, layer * wide.shape[1], wide, place * wide.shape[1], wide.shape[1])
        _copy(rows, row * width, sums, place * width, width)
    _add_product(wide, windows, weights.widen[layer], len(chosen))
    for at in range(0, len(chosen) * wide.shape[1], _STRIDE):
        store(wide, at, greater(load(wide, at, _STRIDE), np.float32(0)))
    _add_product(sums, wide, weights.narrow[layer], len(chosen))
    for place, row in enumerate(chosen):
        _copy(sums, place * width, rows, row * width, width)


@inner_kernel
def _score(labels: Array, row: Array, out: Array) -> None:
    sums = load(out, 0, LABELS)
    for at in range(len(row)):
        sums = plus(sums, times(load(labels, at * LABELS, LABELS), row[at]))
    store(out, 0, sums)


@kernel
def forward(weights: Weights, given: Rows) -> Array:
    """A score for each label of each wanted atom."""
    (ids, flags, wanted), (layers, hidden, width) = given, weights.narrow.shape
    scores, done = np.zeros((len(wanted), LABELS), np.float32), 0
    away = np.full(len(ids), layers + 1)  # from the nearest wanted row; a deeper layer needs fewer rows
    for row in wanted:
        for near in range(max(row - layers, 0), min(row + layers + 1, len(ids))):
            away[near] = min(away[near], abs(near - row))
    height = min(_WINDOW, (len(ids) // _TILE_ROWS + 1) * _TILE_ROWS)  # clearing a whole window costs a short text most
    rows, normal = np.zeros((height, width), np.float32), np.zeros((height + 2, width), np.float32)
    chosen, windows = np.empty(height, np.int64), np.zeros((height, 3 * width), np.float32)
    scratch = windows, np.zeros((height, hidden), np.float32), np.zeros((height, width), np.float32)
    # Each layer sees one row further, so that many rows at a window's edge are there only to be seen.
    for begin in range(0, len(ids), _WINDOW - 2 * layers):
        first, limit = max(begin - layers, 0), min(begin - layers + _WINDOW, len(ids))
        _embed(weights, ids[first:limit], flags[first:limit], rows)
        for layer in range(layers):
            count = 0
            for row in range(limit - first):
                if ids[first + row, SYLLABLE_ID] == EMPTY:
                    normal[row + 1] = 0
                elif away[first + row] <= layers - layer:
                    _normalize(rows[row], normal[row + 1])
                    chosen[count] = row
                    count += away[first + row] < layers - layer
            _block(weights, layer, rows, chosen[:count], normal, scratch)
        while done < len(wanted) and wanted[done] < begin + _WINDOW - 2 * layers:
            _normalize(rows[wanted[done] - first], normal[1])
            _score(weights.labels, normal[1], scores[done])
            done += 1
    return scores
