"""Which cuts the perceptron is unsure of, and its best labels once another model has had a say on those."""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.learners.chain import GAP, LANES, Chain, Items, new_block, score_block
from tsheg.learners.viterbi import advantages, forward, trace_back
from tsheg.segmenter.labels import BEGIN, END, END_AFFIXED, LABELS
from tsheg.simd import greater, load, plus, store


class Doubts(NamedTuple):
    scores: Array  # the perceptron's, [atom, label], padded; unset outside the sequences
    doubtful: Array  # for each atom, whether a cut at either side of it, or its affix, is in doubt


@inner_kernel
def _lead(before: Array, after: Array, at: int) -> float:
    """Of the three things that an atom may do, by how much the best beats the next."""
    goes_on = max(before[at, BEGIN] + after[BEGIN], before[at, BEGIN + 1] + after[BEGIN + 1])
    ends = max(before[at, END] + after[END], before[at, END + 1] + after[END + 1])
    cut = max(before[at, END_AFFIXED] + after[END_AFFIXED], before[at, END_AFFIXED + 1] + after[END_AFFIXED + 1])
    return float(max(goes_on, ends, cut) - max(min(goes_on, ends), min(max(goes_on, ends), cut)))


@kernel
def doubts_of(chain: Chain, items: Items, gate: float) -> Doubts:
    """A cut is in doubt if the best path leads the best that decides it otherwise by less than `gate`."""
    scores, doubtful = np.empty((len(items.mask), LANES), np.float32), np.zeros(len(items.mask), np.bool_)
    block, scored, place = new_block(chain, items), 0, 0
    transitions, gains, best = chain.transitions, advantages(chain.transitions), np.empty_like(block.scores)
    after, backward = np.empty(LANES, np.float32), np.zeros((LABELS + 1, LANES), np.float32)
    for following in range(LABELS + 1):
        for label in range(LABELS):
            backward[following, label] = transitions[label, following]
    for unit in range(len(items.starts)):
        first, limit = items.starts[unit], items.ends[unit]
        if unit == scored:
            scored, place = score_block(chain, items, unit, block), 0
        unit_scores, place = block.scores[place:], place + limit - first + GAP
        forward(transitions, gains, unit_scores, limit - first, best)
        store(after, 0, load(backward, LABELS * LANES, LANES))
        for atom in range(limit - 1, first - 1, -1):
            if _lead(best, after, atom - first) < gate:
                doubtful[atom] = doubtful[min(atom + 1, limit - 1)] = True
            store(scores, atom * LANES, load(unit_scores, (atom - first) * LANES, LANES))
            reach = plus(load(backward, 0, LANES), after[0] + scores[atom, 0])
            for following in range(1, LABELS):
                onward = after[following] + scores[atom, following]
                reach = greater(reach, plus(load(backward, following * LANES, LANES), onward))
            store(after, 0, reach)  # the sums are whole numbers, which float32 holds exactly for the longest unit
    return Doubts(scores, doubtful)


@kernel
def label_with_votes(transitions: Array, items: Items, doubts: Doubts, votes: Array, labels: Array) -> Array:
    """`votes` are added to the scores of the doubtful atoms, in order. Set `labels`, and return each unit's margin."""
    margins, gains, voted, longest = np.empty(len(items.starts), np.float32), advantages(transitions), 0, 0
    for unit in range(len(items.starts)):
        longest = max(longest, items.ends[unit] - items.starts[unit])
    scores, best = np.empty((longest, LANES), np.float32), np.empty((longest, LANES), np.float32)
    path = np.empty((1, longest), np.uint8)
    for unit in range(len(items.starts)):
        first, length = items.starts[unit], items.ends[unit] - items.starts[unit]
        for at in range(length):
            store(scores, at * LANES, load(doubts.scores, (first + at) * LANES, LANES))
            if doubts.doubtful[first + at]:
                for label in range(LABELS):
                    scores[at, label] += votes[voted, label]
                voted += 1
        forward(transitions, gains, scores, length, best)
        margins[unit] = trace_back(transitions, best, LABELS, length - 1, path, 0)
        for at in range(length):
            labels[first + at] = path[0, at]
    return margins
