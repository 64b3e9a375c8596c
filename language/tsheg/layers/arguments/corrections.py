"""Corrections to arguments."""

from collections.abc import Mapping, Sequence

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.corrections.sentences import Corrected, tokens_of
from tsheg.layers.arguments import ARGUMENTS, ROLES
from tsheg.layers.arguments.features import words_of
from tsheg.layers.arguments.model import OVERRIDE_LABELS, OVERRIDES, ROWS, argument_model_from, find_links, pairs_of
from tsheg.layers.pos.tagger import pos_from
from tsheg.layers.student.model import states_of
from tsheg.learners.fine_tuning import UNKNOWN, Targets, fine_tuned, group_margins
from tsheg.profiles import PROFILES


def correct_arguments(models: Mapping[str, Arrays], sentences: Sequence[Corrected]) -> dict[str, Arrays]:
    profile = PROFILES[sentences[0].profile]
    arrays, tokens, tagger = models[profile.arguments], tokens_of(sentences), pos_from(models[profile.pos])
    items = tagger.describe(tokens)
    tags = tagger.tag(items)
    words, states = (
        words_of(items, tags, tagger.tags),
        states_of(models, sentences[0].profile, items, tags, tagger.tags),
    )
    pairs = pairs_of(words, find_links(argument_model_from(arrays), words, states))
    labels, unjudged = {}, list[int]()
    for first, sentence in zip(tokens.bounds.tolist(), sentences, strict=False):
        numbers = {word: number for number, word in enumerate(sentence.right.words, first)}
        for verb, head, role in sentence.links(sentence.right, ARGUMENTS.column):
            labels[numbers[verb], numbers[head]] = ROLES.index(role) + 1
        unjudged += map(numbers.__getitem__, sentence.unjudged(ARGUMENTS.column))
    wanted = [labels.get(pair, 0) for pair in zip(pairs.verb.tolist(), pairs.head.tolist(), strict=True)]
    is_open = np.isin(pairs.verb, unjudged) | np.isin(pairs.head, unjudged)
    targets = Targets(np.eye(OVERRIDE_LABELS, dtype=bool), np.where(is_open, UNKNOWN, np.array(wanted, np.int64)))

    def margins_of(overrides: Array) -> Array:
        return group_margins(pairs.scores(overrides), targets)

    before = arrays.get(OVERRIDES, np.zeros((ROWS, OVERRIDE_LABELS), np.float32))
    after = fine_tuned(before, pairs.rows, targets, margins_of(before) < 0, margins_of)
    return {} if after is before else {profile.arguments: arrays | {OVERRIDES: after}}
