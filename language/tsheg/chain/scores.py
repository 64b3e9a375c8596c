"""From an item's features to a score for each label."""

import numpy as np

from tsheg.chain.lanes import LANES, add_lanes
from tsheg.chain.model import ARITY, Chain, Items
from tsheg.compiled import Array, kernel

OUTSIDE = 0xFFFFFFFF  # what a template reads beyond either end of a sequence
MULTIPLIER = 0x9E3779B1
BLOCK = 256  # items hashed at a time, so that scratch space is small for a sequence of any length


@kernel
def hash_features(chain: Chain, items: Items, first: int, limit: int, begin: int, end: int, rows: Array) -> None:
    """Set `rows[template, i]` to the weight row of item `begin + i` of the sequence `first:limit`."""
    templates, columns = chain.templates, items.columns
    bucket_mask = len(chain.weights) - 1
    for template in range(len(templates)):
        for item in range(begin, end):
            key = template + 1
            for cell in range(ARITY):
                column, at = templates[template, cell, 0], item + templates[template, cell, 1]
                if column < 0:
                    break
                value = columns[at, column] if first <= at < limit else OUTSIDE
                key = (key * MULTIPLIER + value) & 0xFFFFFFFF
            key = ((key ^ key >> 16) * MULTIPLIER) & 0xFFFFFFFF
            rows[template, item - begin] = (key ^ key >> 15) & bucket_mask


@kernel
def new_rows(chain: Chain, length: int) -> Array:
    return np.empty((len(chain.templates), length), np.uint32)


@kernel
def add_weights(chain: Chain, items: Items, begin: int, end: int, rows: Array, scores: Array, at: int) -> None:
    """Fill `scores` from row `at` for items `begin:end`, whose weight rows are in `rows`."""
    weights, labels, width = chain.weights, chain.masks.shape[1], chain.weights.shape[1]
    for item in range(begin, end):
        for label in range(width):
            scores[at + item - begin, label] = chain.masks[items.mask[item], label] if label < labels else 0
    # Most rows miss the cache. In this order no addition waits for another, so the misses overlap.
    for template in range(len(rows)):
        for item in range(end - begin):
            for lane in range(0, width, LANES):
                add_lanes(scores, (at + item) * width + lane, weights, rows[template, item] * width + lane)
    for item in range(begin, end):
        for dimension in range(items.dense.shape[1]):
            value = items.dense[item, dimension]
            for label in range(labels):
                scores[at + item - begin, label] += value * chain.dense_weights[dimension, label]


@kernel
def score_sequence(chain: Chain, items: Items, first: int, limit: int, rows: Array, scores: Array) -> None:
    for begin in range(first, limit, BLOCK):
        end = min(begin + BLOCK, limit)
        hash_features(chain, items, first, limit, begin, end, rows)
        add_weights(chain, items, begin, end, rows, scores, begin - first)
