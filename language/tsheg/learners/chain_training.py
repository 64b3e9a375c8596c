"""Two ways to train a chain from labels that may be partly known: as a CRF, and as an averaged perceptron.

CRFsuite, which the paper's experiment uses, takes neither partial labels nor millions of items.
"""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.learners.chain import Answers, Chain, Items, new_block, score_with_dropout
from tsheg.learners.viterbi import advantages, forward, trace_back

_NEGLIGIBLE = 2e-3  # a gradient that is not worth its writes to memory


def train_likelihood(start: Chain, items: Items, answers: Answers, epochs: int, rate: float, dropout: float) -> Chain:
    chain = start._replace(weights=start.weights.copy(), transitions=start.transitions.copy())
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(items.starts)) for _ in range(epochs)])
    _likelihood_epoch(chain, items, answers, order, rate, dropout)
    return chain


@kernel
def _expect(steps: Array, odds: Array, sign: float, scratch: Array, of_labels: Array, of_steps: Array) -> None:
    """Forward-backward. Add `sign` times the probability of each label, and of each transition."""
    length, labels = odds.shape
    forward, backward = scratch[0], scratch[1]
    for at in range(length):
        total = 1e-300
        for label in range(labels):
            reach = 0.0 if at else steps[labels, label]
            for before in range(labels if at else 0):
                reach += forward[at - 1, before] * steps[before, label]
            forward[at, label] = reach * odds[at, label]
            total += forward[at, label]
        for label in range(labels):
            forward[at, label] /= total
    for at in range(length - 1, -1, -1):
        total, last = 1e-300, at == length - 1
        for label in range(labels):
            reach = steps[label, labels] if last else 0.0
            for after in range(0 if last else labels):
                reach += steps[label, after] * odds[at + 1, after] * backward[at + 1, after]
            backward[at, label] = reach
            total += reach * forward[at, label]
        for label in range(labels):
            backward[at, label] /= total
            share = sign * forward[at, label]
            of_labels[at, label] += share * backward[at, label]
            for after in range(0 if last else labels):
                of_steps[label, after] += (
                    share * steps[label, after] * odds[at + 1, after] * backward[at + 1, after] / total
                )


@kernel
def _likelihood_epoch(chain: Chain, items: Items, answers: Answers, order: Array, rate: float, dropout: float) -> None:
    np.random.seed(0)
    block, labels = new_block(chain, items), chain.masks.shape[1]
    odds, scratch = np.empty((len(block.scores), labels)), np.empty((2, len(block.scores), labels))
    squares, step_squares = np.ones(len(chain.weights), np.float32), np.ones((labels, labels))
    for step, sequence in enumerate(order):
        rows = answers.row[items.starts[sequence] : items.ends[sequence]]
        score_with_dropout(chain, items, sequence, dropout, block)
        steps, now = np.exp(chain.transitions.astype(np.float64)), rate * min(1, 2 * (1 - step / len(order)))
        of_labels, of_steps = np.zeros((len(rows), labels)), np.zeros((labels, labels))
        for at in range(len(rows)):
            top = block.scores[at, :labels].max()
            for label in range(labels):
                odds[at, label] = np.exp(np.float64(block.scores[at, label] - top))
        _expect(steps, odds[: len(rows)], -1.0, scratch, of_labels, of_steps)
        for at, row in enumerate(rows):
            for label in range(labels):
                odds[at, label] *= 1.0 if answers.allowed[row, label] else 1e-30
        _expect(steps, odds[: len(rows)], 1.0, scratch, of_labels, of_steps)
        for at in range(len(rows)):
            square = 0.0
            for label in range(labels):
                square += of_labels[at, label] ** 2
            for row in block.rows[: len(block.rows) * (square > _NEGLIGIBLE**2), at]:
                if row:
                    squares[row] += square
                    for label in range(labels):
                        chain.weights[row, label] += now * of_labels[at, label] / np.sqrt(squares[row])
        for label in range(labels):
            for after in range(labels):
                step_squares[label, after] += of_steps[label, after] ** 2
                chain.transitions[label, after] += now * of_steps[label, after] / np.sqrt(step_squares[label, after])


_FOUND, _RIGHT = range(2)
_BARRED = 1e5  # less than what forbids a label, so that an impossible answer gives way to the model's masks
_STEPS_A_BOUND = 256  # the search is pruned by transitions that are at most this old


class Schedule(NamedTuple):
    epochs: int
    margin: float  # by how much each right label must win
    dropout: float  # the share of features hidden at each visit


def train_perceptron(start: Chain, items: Items, answers: Answers, schedule: Schedule, seed: int = 0) -> Chain:
    """Continue from `start`, and return the average of the weights over all steps."""
    chain = start._replace(weights=start.weights.copy(), transitions=start.transitions.copy())
    # The average is the last weights less each update in proportion to how late it came.
    late = chain._replace(weights=np.zeros_like(chain.weights), transitions=np.zeros_like(chain.transitions))
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(items.starts)) for _ in range(schedule.epochs)])
    _perceptron_epoch(chain, late, items, answers, order, schedule.margin, schedule.dropout, seed)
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
def _perceptron_epoch(
    chain: Chain, late: Chain, items: Items, answers: Answers, order: Array, margin: float, dropout: float, seed: int
) -> None:
    np.random.seed(seed)
    block = new_block(chain, items)
    scores, labels, gains = block.scores, chain.masks.shape[1], advantages(chain.transitions)
    best, paths = np.empty_like(scores), np.empty((2, len(scores)), np.uint8)
    for step, sequence in enumerate(order):
        if step % _STEPS_A_BOUND == 0:
            gains = advantages(chain.transitions)
        rows = answers.row[items.starts[sequence] : items.ends[sequence]]
        score_with_dropout(chain, items, sequence, dropout, block)
        for at, row in enumerate(rows):
            for label in range(labels):
                scores[at, label] -= margin * answers.allowed[row, label]
        forward(chain.transitions, gains, scores, len(rows), best)
        trace_back(chain.transitions, best, labels, len(rows) - 1, paths, _FOUND)
        wrong = False
        for at, row in enumerate(rows):
            wrong |= not answers.allowed[row, paths[_FOUND, at]]
        if wrong:  # learn the best path among those that are allowed
            for at, row in enumerate(rows):
                for label in range(labels):
                    scores[at, label] -= _BARRED * (not answers.allowed[row, label])
            forward(chain.transitions, gains, scores, len(rows), best)
            trace_back(chain.transitions, best, labels, len(rows) - 1, paths, _RIGHT)
            _update(chain, block.rows, paths[_RIGHT, : len(rows)], paths[_FOUND], 1.0)
            _update(late, block.rows, paths[_RIGHT, : len(rows)], paths[_FOUND], step / len(order))
