"""Averaged structured perceptron, with a margin and feature dropout."""

from typing import NamedTuple

import numpy as np

from tsheg.chain.model import Chain, Items
from tsheg.chain.scores import add_weights, hash_features, new_block
from tsheg.chain.viterbi import forward, trace_back
from tsheg.compiled import Array, kernel


class Schedule(NamedTuple):
    epochs: int
    margin: float  # by how much each right label must win
    dropout: float  # the share of features hidden at each visit


def train_perceptron(start: Chain, items: Items, gold: Array, schedule: Schedule, seed: int = 0) -> Chain:
    """Continue from `start`, and return the average of the weights over all steps."""
    chain = start._replace(weights=start.weights.copy(), transitions=start.transitions.copy())
    # The average is the last weights less each update in proportion to how late it came.
    late = chain._replace(weights=np.zeros_like(chain.weights), transitions=np.zeros_like(chain.transitions))
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(items.starts)) for _ in range(schedule.epochs)])
    _learn(chain, late, items, gold, order, schedule.margin, schedule.dropout, seed)
    return chain._replace(weights=chain.weights - late.weights, transitions=chain.transitions - late.transitions)


@kernel
def _update(chain: Chain, rows: Array, right: Array, wrong: Array, amount: float) -> None:
    before_right = before_wrong = edge = chain.masks.shape[1]
    for at in range(len(right) + 1):
        now_right, now_wrong = (int(right[at]), int(wrong[at])) if at < len(right) else (edge, edge)
        if now_right != now_wrong:
            for row in rows[:, at]:
                if row:
                    chain.weights[row, now_right] += amount
                    chain.weights[row, now_wrong] -= amount
        if now_right != now_wrong or before_right != before_wrong:
            chain.transitions[before_right, now_right] += amount
            chain.transitions[before_wrong, now_wrong] -= amount
        before_right, before_wrong = now_right, now_wrong


@kernel
def _learn(
    chain: Chain, late: Chain, items: Items, gold: Array, order: Array, margin: float, dropout: float, seed: int
) -> None:
    np.random.seed(seed)
    block = new_block(chain, items)
    rows, scores = block.rows, block.scores
    best, path = np.empty_like(scores), np.empty((1, len(scores)), np.uint8)
    labels = chain.masks.shape[1]
    no_pruning = np.full((labels, labels), np.inf, np.float32)
    for step, sequence in enumerate(order):
        first, limit = items.starts[sequence], items.ends[sequence]
        length = limit - first
        hash_features(chain, items, sequence, sequence + 1, block)
        for template in range(len(rows)):
            for at in range(length):
                if np.random.random() < dropout:
                    rows[template, at] = 0  # never updated, so it stays empty
        add_weights(chain, items, sequence, sequence + 1, block)
        for at in range(length):
            scores[at, gold[first + at]] -= margin
        forward(chain.transitions, no_pruning, scores, length, best)
        trace_back(chain.transitions, best, labels, length - 1, path, 0)
        _update(chain, rows, gold[first:limit], path[0], 1.0)
        _update(late, rows, gold[first:limit], path[0], step / len(order))
