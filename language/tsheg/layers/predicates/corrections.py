"""Corrections to predicate spans."""

from collections.abc import Mapping, Sequence

import numpy as np

from tsheg.compiled import Arrays
from tsheg.corrections.sentences import Corrected, tokens_of
from tsheg.layers.pos.tagger import pos_from
from tsheg.layers.predicates import PREDICATES
from tsheg.layers.predicates.features import BEGIN, INSIDE, OUTSIDE, spans_of
from tsheg.layers.predicates.model import predicate_items, with_votes
from tsheg.layers.student.model import states_of
from tsheg.learners.chain import chain_from
from tsheg.learners.fine_tuning import UNKNOWN, Targets, fine_tuned_chain
from tsheg.learners.viterbi import decode
from tsheg.profiles import PROFILES
from tsheg.text.atoms import atoms_of


def correct_predicates(models: Mapping[str, Arrays], sentences: Sequence[Corrected]) -> dict[str, Arrays]:
    profile = PROFILES[sentences[0].profile]
    if profile.predicates is None or profile.predicates not in models:
        return {}
    arrays, tokens = models[profile.predicates], tokens_of(sentences)
    tagger, atoms, chain = pos_from(models[profile.pos]), atoms_of(tokens.sentences), chain_from(arrays)
    words = tagger.describe(tokens)
    tags = tagger.tag(words)
    states = states_of(models, sentences[0].profile, words, tags, tagger.tags)
    items = with_votes(chain, predicate_items(tagger, tokens, atoms, words, tags), states, tokens, atoms)
    origins = tokens.sentences.bounds.tolist()
    # A span whose words are the model's own keeps the model's edges, which may lie inside a word.
    finer = {}
    for first, last in zip(*spans_of(decode(chain, items)), strict=True):
        number = int(np.searchsorted(atoms.bounds, first, "right")) - 1
        span = atoms.start[first] - origins[number], atoms.start[last] + 1 - origins[number]
        finer[number, sentences[number].right.whole_words(span)] = first, last + 1
    wanted = np.full(len(atoms.key), OUTSIDE)
    for number, (_, _, right, _) in enumerate(sentences):
        for start, end, _, by_rule in sorted(right.spans[PREDICATES.column], key=lambda span: not span.is_unsure):
            edges = np.searchsorted(atoms.start, np.add((start, end), origins[number]))
            first, limit = finer.get((number, right.whole_words((start, end))), edges)
            wanted[first:limit] = UNKNOWN if by_rule else INSIDE
            wanted[first : min(first + 1, limit)] = UNKNOWN if by_rule else BEGIN
    weights = fine_tuned_chain(chain, items, Targets(np.eye(3, dtype=bool), wanted))
    return {profile.predicates: arrays | {"weights": weights}}
