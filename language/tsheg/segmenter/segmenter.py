"""One profile's segmenter: the n best paths of a shad unit form a lattice, and its shortest path gives the words."""

from typing import NamedTuple, Protocol

import numpy as np

from tsheg.compiled import Array, Arrays, kernel
from tsheg.learners.chain import GAP, Chain, Items, chain_from, new_block, score_block
from tsheg.learners.viterbi import advantages, best_paths, forward, trace_back
from tsheg.segmenter.features import KEY, LISTED, SEEN, STEM, syllable_items
from tsheg.segmenter.labels import BEGIN, END, END_AFFIXED, LABELS, MIDDLE
from tsheg.text.atoms import Atoms
from tsheg.text.keys import join
from tsheg.text.lexicon import flags_of

N_BEST = 8
SUREST = 10_000.0  # the margin of a unit that can be cut in only one way
_EDGE = LABELS  # in place of a label, before a sequence and after it


@kernel
def shortest_path(
    transitions: Array, scores: Array, columns: Array, paths: Array, dictionary: Array, penalty: float, out: Array
) -> None:
    """Write the labels of the cheapest chain of words drawn from `paths`.

    A word costs its perceptron score, negated, plus `penalty` if the dictionary lacks it.
    A node is a position and the label before it, because words meet through a transition.
    """
    length = len(columns)
    cost = np.full((length + 1, LABELS + 1), np.inf)
    source = np.empty((length + 1, LABELS), np.int64)
    cost[0, _EDGE] = 0
    word_starts = np.zeros(len(paths), np.int64)
    for last in range(length):
        for path in range(len(paths)):
            label, first = paths[path, last], word_starts[path]
            if label < END:
                continue
            word_starts[path] = last + 1
            word, weight = 0, -float(scores[last, label])
            for at in range(first, last):
                word = join(word, int(columns[at, KEY]))
                weight -= scores[at, paths[path, at]] + transitions[paths[path, at], paths[path, at + 1]]
            word = join(word, int(columns[last, STEM if label >= END_AFFIXED else KEY]))
            weight += 0 if flags_of(dictionary, word) & (LISTED | SEEN) else penalty
            for before in range(END, LABELS + 1):
                total = cost[first, before] - transitions[before, paths[path, first]] + weight
                if total < cost[last + 1, label]:
                    cost[last + 1, label], source[last + 1, label] = total, first << 3 | before

    end, label = length, END
    for other in range(END + 1, LABELS):
        if cost[end, other] - transitions[other, _EDGE] < cost[end, label] - transitions[label, _EDGE]:
            label = other
    while end:
        first, before = source[end, label] >> 3, source[end, label] & 7
        for at in range(first, end - 1):
            out[at] = MIDDLE if at > first else BEGIN
        out[end - 1] = label
        end, label = first, before


@kernel
def label_units(chain: Chain, items: Items, dictionary: Array, penalty: float, labels: Array) -> Array:
    """Set `labels` for the atoms of every sequence in `items`, and return each one's margin: how sure it is."""
    margins = np.empty(len(items.starts), np.float32)
    block, scored, place = new_block(chain, items), 0, 0
    best, paths, queue = (
        np.empty_like(block.scores),
        np.empty((N_BEST, len(block.scores)), np.uint8),
        np.empty((N_BEST, 4)),
    )
    transitions, gains = chain.transitions, advantages(chain.transitions)
    for unit in range(len(items.starts)):
        first, limit = items.starts[unit], items.ends[unit]
        if unit == scored:
            scored, place = score_block(chain, items, unit, block), 0
        scores, place = block.scores[place:], place + limit - first + GAP
        forward(transitions, gains, scores, limit - first, best)
        margins[unit] = min(trace_back(transitions, best, LABELS, limit - first - 1, paths, 0), SUREST)
        # A detour that loses more than the penalty is not worth the unknown word that it avoids.
        if penalty and margins[unit] <= penalty:
            found = best_paths(transitions, best, limit - first, penalty, paths, queue)
            columns = items.columns[first:limit]
            shortest_path(transitions, scores, columns, paths[:found], dictionary, penalty, labels[first:limit])
        else:
            for atom in range(first, limit):
                labels[atom] = paths[0, atom - first]
    return margins


class Labeller(Protocol):
    def label(self, codes: Array, atoms: Atoms, starts: Array, ends: Array, labels: Array) -> Array:
        """Set `labels` for the atoms of the shad units `starts[i]:ends[i]`, and return the baseline's margins."""


class Segmenter(NamedTuple):
    chain: Chain
    dictionary: Array
    unknown_word_penalty: float

    def label(self, codes: Array, atoms: Atoms, starts: Array, ends: Array, labels: Array) -> Array:
        return self.label_items(self.items(codes, atoms, starts, ends), labels)

    def items(self, codes: Array, atoms: Atoms, starts: Array, ends: Array) -> Items:
        return syllable_items(codes, atoms, starts, ends, self.dictionary)

    def label_items(self, items: Items, labels: Array) -> Array:
        return label_units(self.chain, items, self.dictionary, float(self.unknown_word_penalty), labels)


def segmenter_arrays(segmenter: Segmenter) -> Arrays:
    penalty = np.array([segmenter.unknown_word_penalty])
    return segmenter.chain._asdict() | {"dictionary": segmenter.dictionary, "unknown_word_penalty": penalty}


def segmenter_from(arrays: Arrays) -> Segmenter:
    return Segmenter(chain_from(arrays), arrays["dictionary"], float(arrays["unknown_word_penalty"][0]))
