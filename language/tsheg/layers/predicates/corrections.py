"""Corrections to predicate spans."""

from collections.abc import Sequence

import numpy as np

from tsheg.compiled import Arrays
from tsheg.corrections.sentences import Corrected, tokens_of
from tsheg.layers.pos.tagger import pos_from
from tsheg.layers.predicates.features import BEGIN, INSIDE, OUTSIDE, spans_of
from tsheg.layers.predicates.model import predicate_items
from tsheg.learners.chain import chain_from
from tsheg.learners.fine_tuning import UNKNOWN, Targets, nudged_weights
from tsheg.learners.viterbi import decode
from tsheg.text.atoms import atoms_of


def corrected_predicates(arrays: Arrays, tagger_arrays: Arrays, sentences: Sequence[Corrected]) -> Arrays:
    tokens = tokens_of(sentences)
    tagger, atoms, chain = pos_from(tagger_arrays), atoms_of(tokens.sentences), chain_from(arrays)
    words = tagger.describe(tokens)
    items = predicate_items(tagger, tokens, atoms, words, tagger.tag(words))
    origins = tokens.sentences.bounds.tolist()
    # A span whose words are the model's own keeps the model's edges, which may lie inside a word.
    finer = {}
    for first, last in zip(*spans_of(decode(chain, items)), strict=True):
        number = int(np.searchsorted(atoms.bounds, first, "right")) - 1
        span = atoms.start[first] - origins[number], atoms.start[last] + 1 - origins[number]
        finer[number, sentences[number].right.whole_words(span)] = first, last + 1
    wanted = np.full(len(atoms.key), OUTSIDE)
    for number, (_, _, right, _) in enumerate(sentences):
        for span in right.by_rule + right.predicates:
            edges = np.searchsorted(atoms.start, np.add(span, origins[number]))
            first, limit = finer.get((number, right.whole_words(span)), edges)
            wanted[first:limit] = INSIDE if span in right.predicates else UNKNOWN
            wanted[first : min(first + 1, limit)] = BEGIN if span in right.predicates else UNKNOWN
    return arrays | {"weights": nudged_weights(chain, items, Targets(np.eye(3, dtype=bool), wanted))}
