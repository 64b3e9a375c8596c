"""The network on a CPU, compiled, with no need for torch.

A BLAS would sum in an order that depends on the matrix's size. Here each row's sum has one order, so a
unit's scores are the same to the last bit in any batch.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.layers.refiner.compact.rows import EMPTY, EPSILON, PAIR_AFTER, PAIR_BEFORE, STEM_ID, SYLLABLE_ID, Rows
from tsheg.segmenter.labels import LABELS
from tsheg.simd import greater, leading, load, plus, store, times

_WIDE = binding.get_host_cpu_features().get("avx512f", False)
_TILE_LANES, _VECTORS = (16, 4) if _WIDE else (8, 2)
TILE_ROWS, TILE_COLUMNS = 6, _TILE_LANES * _VECTORS  # as many sums as the registers hold


def _add_tile(_: Any, out: Any, at: Any, left: Any, start: Any, right: Any, column: Any) -> Any:
    """Add to the tile of `out` at flat index `at` the product of rows of `left` and columns of `right`.

    A row starts at flat index `start` and has `len(right)` values, so it may run on into the next rows.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, index = ir.VectorType(ir.FloatType(), _TILE_LANES), context.get_value_type(types.intp)
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_TILE_LANES}f32"
        )

        def matrix(argument: int) -> tuple[Any, Any]:
            array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
            height, width = cgutils.unpack_tuple(builder, array.shape)
            origin = builder.gep(array.data, [arguments[argument + 1]])
            return lambda row, column: builder.gep(origin, [builder.add(builder.mul(row, width), column)]), height

        def lanes(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        (out_at, _), (left_at, _), (right_at, depth) = matrix(0), matrix(2), matrix(4)
        cells = [(row, block) for row in range(TILE_ROWS) for block in range(_VECTORS)]
        homes = {(row, block): lanes(out_at(index(row), index(block * _TILE_LANES))) for row, block in cells}
        sums = {cell: cgutils.alloca_once_value(builder, builder.load(homes[cell], align=4)) for cell in cells}
        with cgutils.for_range(builder, depth) as loop:
            weights = [
                builder.load(lanes(right_at(loop.index, index(b * _TILE_LANES))), align=4) for b in range(_VECTORS)
            ]
            for row in range(TILE_ROWS):
                value = builder.load(left_at(index(row), loop.index))
                first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _TILE_LANES)(None))
                for block, weight in enumerate(weights):
                    total = sums[row, block]
                    builder.store(builder.call(fused, [spread, weight, builder.load(total)]), total)
        for cell in cells:
            builder.store(builder.load(sums[cell]), homes[cell], align=4)

    if all(array.dtype == types.float32 and array.layout == "C" for array in (out, left, right)):
        return types.void(out, types.intp, left, types.intp, right, types.intp), generate
    return None


add_tile = intrinsic(_add_tile)


_WINDOW = 30 * TILE_ROWS  # rows at a time: they stay in the cache, and a unit may have any length
_LANES = 8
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
def _add_product(out: Array, left: Array, right: Array, rows: int) -> None:
    for column in range(0, out.shape[1], TILE_COLUMNS):
        for row in range(0, rows, TILE_ROWS):
            add_tile(out, row * out.shape[1] + column, left, row * left.shape[1], right, column)


@inner_kernel
def _embed(weights: Weights, ids: Array, flags: Array, rows: Array) -> None:
    half, quarter = weights.syllables.shape[1], weights.pairs.shape[1]
    for row in range(len(ids)):
        out, syllable, stem = rows[row], weights.syllables[ids[row, SYLLABLE_ID]], weights.syllables[ids[row, STEM_ID]]
        before, after = weights.pairs[ids[row, PAIR_BEFORE]], weights.pairs[ids[row, PAIR_AFTER]]
        for at in range(half):
            out[at] = syllable[at] + stem[at]
        for at in range(quarter):
            out[half + at], out[half + quarter + at] = before[at], after[at]
        for at in range(len(out)):
            out[at] += weights.profile[at]
        bits = flags[row]
        while bits:
            start, bits = leading(~bits) * len(out), bits & bits - 1
            for at in range(0, len(out), _LANES):
                store(out, at, plus(load(out, at, _LANES), load(weights.flags, start + at, _LANES)))


@inner_kernel
def _normalize(row: Array, out: Array) -> None:
    squares = times(load(row, 0, _LANES), load(row, 0, _LANES))
    for at in range(_LANES, len(row), _LANES):
        squares = plus(squares, times(load(row, at, _LANES), load(row, at, _LANES)))
    store(out, 0, squares)
    total = (out[0] + out[1]) + (out[2] + out[3]) + ((out[4] + out[5]) + (out[6] + out[7]))
    scale = np.float32(1) / np.sqrt(total / np.float32(len(row)) + np.float32(EPSILON))
    for at in range(0, len(row), _LANES):
        store(out, at, times(load(row, at, _LANES), scale))


@inner_kernel
def _copy(source: Array, start: int, target: Array, at: int, count: int) -> None:
    for lane in range(0, count, _LANES):
        store(target, at + lane, load(source, start + lane, _LANES))


@inner_kernel
def _block(weights: Weights, layer: int, rows: Array, chosen: Array, normal: Array, scratch: _Scratch) -> None:
    """Add one residual block to the `chosen` rows. Row i's window is the three rows from `normal[i]`."""
    (windows, wide, sums), width = scratch, rows.shape[1]
    for place, row in enumerate(chosen):
        _copy(normal, row * width, windows, place * 3 * width, 3 * width)
        _copy(weights.widen_bias, layer * wide.shape[1], wide, place * wide.shape[1], wide.shape[1])
        _copy(rows, row * width, sums, place * width, width)
    _add_product(wide, windows, weights.widen[layer], len(chosen))
    for at in range(0, len(chosen) * wide.shape[1], _LANES):
        store(wide, at, greater(load(wide, at, _LANES), np.float32(0)))
    _add_product(sums, wide, weights.narrow[layer], len(chosen))
    for place, row in enumerate(chosen):
        _copy(sums, place * width, rows, row * width, width)


@inner_kernel
def _score(labels: Array, row: Array, out: Array) -> None:
    for at in range(len(row)):
        for label in range(LABELS):
            out[label] += row[at] * labels[at, label]


@kernel
def forward(weights: Weights, given: Rows) -> Array:
    """A score for each label of each wanted atom."""
    (ids, flags, wanted), (layers, hidden, width) = given, weights.narrow.shape
    scores, done = np.zeros((len(wanted), LABELS), np.float32), 0
    away = np.full(len(ids), layers + 1)  # from the nearest wanted row; a deeper layer needs fewer rows
    for row in wanted:
        for near in range(max(row - layers, 0), min(row + layers + 1, len(ids))):
            away[near] = min(away[near], abs(near - row))
    height = min(_WINDOW, (len(ids) // TILE_ROWS + 1) * TILE_ROWS)  # clearing a whole window costs a short text most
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
