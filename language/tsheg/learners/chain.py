"""A linear-chain model, the items (syllables or words) that it labels, and the score of each label.

Sequences are short, so several are scored at once, side by side with a gap between them. That makes the loops long
enough for SIMD, and lets many reads of the weights miss the cache together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, Arrays, inner_kernel, kernel, unsigned
from tsheg.simd import converted, load, plus, store, times

LANES = 8  # labels that one SIMD vector holds
ARITY = 3  # how many cells a template may join
FORBIDDEN = np.float32(-1e30)
_CLIPPED = 2e-5  # the share of a model's weights that may be too large for their type

Template = Sequence[tuple[int, int]]  # (column, offset) cells whose values are hashed together; offsets reach 2


class Items(NamedTuple):
    """Sequence `i` has items `starts[i]` to `ends[i]`."""

    columns: Array  # uint32 [item, column]: the values that templates read
    dense: Array  # float32 [item, dimension]: real-valued features; there may be none
    mask: Array  # uint8 [item]: the row of `Chain.masks` that applies
    starts: Array
    ends: Array


class Chain(NamedTuple):
    templates: Array  # int32 [template, ARITY, (column, offset)]; column -1 is an unused cell
    weights: Array  # [bucket, label]: a power of two of buckets, padded to whole LANES; integers once trained
    dense_weights: Array  # float32 [dimension, label]
    transitions: Array  # float32 [from, to]; the last row is the start, the last column the end
    masks: Array  # float32 [mask, label]: 0 or FORBIDDEN


def chain_from(arrays: Arrays) -> Chain:
    return Chain(*(arrays[field] for field in Chain._fields))


class Answers(NamedTuple):
    """What training may take for right. An item whose label is unknown, or partly known, has several."""

    row: Array  # [item]: the row of `allowed` that applies
    allowed: Array  # bool [row, label]


def items_of(columns: Array, mask: Array, starts: Array, ends: Array, dense: Array | None = None) -> Items:
    dense = np.empty((len(columns), 0), np.float32) if dense is None else dense
    return Items(columns, dense, mask, starts.astype(np.int64), ends.astype(np.int64))


def chosen(items: Items, sequences: Array) -> Items:
    return items._replace(starts=items.starts[sequences], ends=items.ends[sequences])


def window(column: int, *offsets: int) -> Template:
    return [(column, offset) for offset in offsets]


def untrained(
    templates: Sequence[Template], bits: int, allowed: Array, follows: Array | None = None, dimensions: int = 0
) -> Chain:
    """A model of zeros. `allowed[mask, label]` and `follows[from, to]` say what may be predicted."""
    cells = np.full((len(templates), ARITY, 2), (-1, 0), np.int32)
    for row, template in zip(cells, templates, strict=True):
        row[: len(template)] = template
    labels = allowed.shape[1]
    follows = np.ones((labels + 1, labels + 1), bool) if follows is None else follows
    return Chain(
        cells,
        np.zeros((1 << bits, -(-labels // LANES) * LANES), np.float32),
        np.zeros((dimensions, labels), np.float32),
        np.where(follows, 0, FORBIDDEN).astype(np.float32),
        np.where(allowed, 0, FORBIDDEN).astype(np.float32),
    )


def quantized(chain: Chain, step: float) -> Chain:
    """The same model in units of `step`, with integer weights: smaller, and summed exactly."""
    weights = np.rint(chain.weights / step)
    # In bytes, twice as many stay in the cache, which is worth more than a few of the largest.
    kind = np.iinfo(np.int8 if np.count_nonzero(abs(weights) > 127) <= _CLIPPED * weights.size else np.int16)
    return chain._replace(
        weights=weights.clip(-kind.max, kind.max).astype(kind.dtype),
        dense_weights=(chain.dense_weights / step).astype(np.float32),
        transitions=np.maximum(np.rint(chain.transitions / np.float64(step)), FORBIDDEN).astype(np.float32),
    )


OUTSIDE = 0xFFFFFFFF  # what a template reads beyond either end of a sequence
GAP = 2  # places between sequences: as far as a template may look
BLOCK = 256  # places that are scored together, unless one sequence is longer
_MULTIPLIER = np.uint32(0x9E3779B1)


class Block(NamedTuple):
    """Scratch space. The first sequence starts at place 0, and each other one GAP after the end of the last."""

    cells: Array  # [column, GAP + place]
    is_read: Array  # [column]: whether a template reads it
    rows: Array  # [template, place]: rows of the weights
    scores: Array  # [place, label]
    masks: Array  # the chain's, with as many labels as its weights have
    dense_weights: Array  # likewise


@kernel
def _padded(rows: Array, width: int) -> Array:
    padded = np.zeros((len(rows), width), np.float32)
    for row in range(len(rows)):
        for label in range(rows.shape[1]):
            padded[row, label] = rows[row, label]
    return padded


@kernel
def new_block(chain: Chain, items: Items) -> Block:
    places = BLOCK
    for sequence in range(len(items.starts)):
        places = max(places, items.ends[sequence] - items.starts[sequence] + GAP)
    is_read = np.zeros(items.columns.shape[1] + 1, np.bool_)
    for column in chain.templates[:, :, 0].flat:
        is_read[column] = True
    return Block(
        np.full((items.columns.shape[1], places + 2 * GAP), OUTSIDE, np.uint32),
        is_read,
        np.empty((len(chain.templates), places), np.uint32),
        np.empty((places, chain.weights.shape[1]), np.float32),
        _padded(chain.masks, chain.weights.shape[1]),
        _padded(chain.dense_weights, chain.weights.shape[1]),
    )


@inner_kernel
def block_end(items: Items, first: int) -> int:
    """The sequence after the last that fits in a block with `first`."""
    limit, places = first + 1, items.ends[first] - items.starts[first] + GAP
    while limit < len(items.starts) and places + items.ends[limit] - items.starts[limit] + GAP <= BLOCK:
        limit, places = limit + 1, places + items.ends[limit] - items.starts[limit] + GAP
    return limit


@inner_kernel
def hash_features(chain: Chain, items: Items, first: int, limit: int, block: Block) -> int:
    """Fill `block.rows` for the sequences `first:limit`, and return how many places they take."""
    places, columns, cells = 0, items.columns, block.cells
    for sequence in range(first, limit):
        start, length = items.starts[sequence], items.ends[sequence] - items.starts[sequence]
        for column in range(len(cells)):
            target, source = cells[column, GAP + places :], columns[start:, column]
            for at in range(length * block.is_read[column]):
                target[at] = source[at]
            for at in range(length, length + GAP):
                target[at] = OUTSIDE
        places += length + GAP
    bucket_mask = np.uint32(len(chain.weights) - 1)
    for template in range(len(chain.templates)):
        # A cell that is not used reads any column, and counts for nothing.
        used = chain.templates[template]
        one, two, three = (
            cells[used[0, 0], GAP + used[0, 1] :],
            cells[used[1, 0], GAP + used[1, 1] :],
            cells[used[2, 0], GAP + used[2, 1] :],
        )
        of_three = np.uint32(used[2, 0] >= 0)
        of_two = np.uint32(_MULTIPLIER if of_three else used[1, 0] >= 0)
        of_one = np.uint32(of_two * _MULTIPLIER if of_two else 1)
        keys, seed = block.rows[template], np.uint32(np.uint32(template + 1) * of_one * _MULTIPLIER)
        for at in range(places):
            key = np.uint32(seed + one[at] * of_one + two[at] * of_two + three[at] * of_three)
            key = np.uint32((key ^ key >> np.uint32(16)) * _MULTIPLIER)
            keys[at] = (key ^ key >> np.uint32(15)) & bucket_mask
    return places


@inner_kernel
def add_weights(chain: Chain, items: Items, first: int, limit: int, block: Block) -> None:
    """Fill `block.scores` from `block.rows`."""
    weights, scores, width = chain.weights, block.scores, chain.weights.shape[1]
    places, rows = 0, block.rows
    for sequence in range(first, limit):
        for item in range(items.starts[sequence], items.ends[sequence] + GAP):
            mask = block.masks[items.mask[unsigned(item)] if item < items.ends[sequence] else 0]
            for lane in range(0, width, LANES):
                store(scores, places * width + lane, load(mask, lane, LANES))
            places += 1
    for lane in range(0, width, LANES):
        for template in range(len(rows)):  # no read waits for another, so many miss the cache at once
            chosen = rows[template]
            for at in range(places):
                weight = converted(load(weights, chosen[at] * width + lane, LANES), np.float32)
                store(scores, at * width + lane, plus(load(scores, at * width + lane, LANES), weight))
    places = 0
    for sequence in range(first, limit if items.dense.shape[1] else first):
        for item in range(items.starts[sequence], items.ends[sequence]):
            for lane in range(0, width, LANES):
                sums = load(scores, places * width + lane, LANES)
                for dimension, value in enumerate(items.dense[item]):
                    sums = plus(sums, times(load(block.dense_weights, dimension * width + lane, LANES), value))
                store(scores, places * width + lane, sums)
            places += 1
        places += GAP


@kernel
def score_with_dropout(chain: Chain, items: Items, sequence: int, dropout: float, block: Block) -> None:
    """For training: a share of the features read row 0, which is never updated."""
    length = hash_features(chain, items, sequence, sequence + 1, block) - GAP
    for _ in range(int(dropout * length * len(block.rows) + np.random.random())):
        cell = int(np.random.random() * length * len(block.rows))
        block.rows[cell // length, cell % length] = 0
    add_weights(chain, items, sequence, sequence + 1, block)


@inner_kernel
def score_block(chain: Chain, items: Items, first: int, block: Block) -> int:
    """Score as many sequences from `first` as fit, and return the next."""
    limit = block_end(items, first)
    hash_features(chain, items, first, limit, block)
    add_weights(chain, items, first, limit, block)
    return limit
