"""Which text each profile's tagger learns from, and the tagged words that later layers learn from in turn."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, Arrays
from tsheg.gold.documents import GoldDocument
from tsheg.gold.sets import Gold
from tsheg.gold.wordlists import TENSES, forms_by_tense
from tsheg.layers.pos import tagger as pos
from tsheg.layers.pos.clusters import cluster_words
from tsheg.layers.pos.training import (
    TaggedText,
    in_longer_words,
    listed_flags,
    tagged_text,
    train_tagger,
    with_negations,
)
from tsheg.learners.chain import Items, chosen
from tsheg.loaded import Models
from tsheg.profiles import PROFILES
from tsheg.segmenter.segmenter import segmenter_from
from tsheg.text.lexicon import keys_of, keys_with
from tsheg.text.sentences import COMPOUND
from tsheg.training.gold_labels import GOLD, RELATED, gold_tags, tagged_words
from tsheg.training.labelled import Labelled, unlabelled
from tsheg.training.sentences import Sentences, in_sentences
from tsheg.training.train import Training

_FOLDS = 2


def linked_gold(gold: Gold) -> dict[str, Sequence[GoldDocument]]:
    """Each profile's documents with verbs and their links."""
    return {"modern": gold.predicates, "classical": gold.classical_predicates}


def _teaches_tags(gold: Gold, profile: str) -> bool:
    return bool(gold.classical and (profile == "classical" or linked_gold(gold)[profile]))


def learn_tags(training: Training) -> None:
    for profile, linked in linked_gold(training.gold).items():
        if _teaches_tags(training.gold, profile):
            text, name = training.shared(TaggingText, profile), PROFILES[profile].pos
            training.begin(name, len(text.labelled.codes))
            # The later models read the clusters too, so they change only together.
            is_new = training.raw and linked
            clusters = training.shared(_clusters) if is_new else pos.pos_from(training.arrays(name)).clusters
            training.models[name] = pos.pos_arrays(text.tagger(clusters))


def _clusters(training: Training) -> Array:
    segmenter, verbs = segmenter_from(training.arrays("modern")), training.arrays("verbs")["lexicon"]
    tokens = (in_sentences(unlabelled(texts), segmenter, verbs, right_words=False).tokens for texts in training.raw)
    return cluster_words(np.concatenate([each.keys() for each in tokens]))


def lexicon_flags(gold: Gold, arrays: Callable[[str], Arrays]) -> dict[int, Array]:
    """Without a verb table or word lists, the old tagger's are kept."""
    old = arrays("pos-classical")["lexicon"]
    flags = {1 << bit: keys_with(old, 1 << bit) for bit in (*range(TENSES), *range(pos.LISTED_SHIFT, 16))}
    flags[pos.NOUN_ENDING] = keys_with(arrays("verbs")["lexicon"], COMPOUND)
    if gold.verbs:
        flags |= {1 << tense: keys_of(forms) for tense, forms in enumerate(forms_by_tense(gold.verbs))}
    return flags | listed_flags(gold.word_lists) if gold.word_lists else flags


class Predicted(NamedTuple):
    sentences: Sentences
    tagger: pos.PosTagger
    words: Items
    tags: Array


class TaggingText:
    """What a profile's tagger and the layers after it learn from. Ask through `training.shared`."""

    def __init__(self, training: Training, profile: str) -> None:
        self._training, self._profile = training, profile
        is_retagged = profile == "modern" and _teaches_tags(training.gold, profile)
        sets = _with_longer_words(training) if is_retagged else training.sets
        self.labelled, self.origins = gold_tags(sets, profile)
        self._tagged_text: TaggedText | None = None

    def _sentences(self, right_words: bool) -> Sentences:
        arrays = self._training.arrays
        return in_sentences(
            self.labelled, segmenter_from(arrays(self._profile)), arrays("verbs")["lexicon"], right_words
        )

    def tagger(self, clusters: Array) -> pos.PosTagger:
        gold, choices, sentences = self._training.gold, self._training.choices, self._sentences(right_words=True)
        flags, common = lexicon_flags(gold, self._training.arrays), gold.common_words.get(self._profile, ())
        self._tagged_text = tagged_text(sentences, self.origins == GOLD, choices, flags, clusters, common)
        return train_tagger(self._tagged_text)

    @cached_property
    def predicted(self) -> Predicted:
        """The later models must learn from tags no better than those they will be given."""
        sentences = self._sentences(right_words=False)
        tagger = pos.pos_from(self._training.arrays(PROFILES[self._profile].pos))
        words = tagger.describe(sentences.tokens)
        tags = tagger.tag(words)
        if self._tagged_text:
            # By content, since two sets may hold the same sentence.
            folds = np.add.reduceat(sentences.atoms.key, sentences.atoms.bounds[:-1]) % _FOLDS
            for fold in range(_FOLDS):
                theirs = np.repeat(folds == fold, words.ends - words.starts)
                tags[theirs] = train_tagger(self._tagged_text, np.flatnonzero(folds == fold)).tag(words)[theirs]
        return Predicted(sentences, tagger, words, tags)

    def linked_characters(self) -> int:
        atoms = self.labelled.atoms()
        return int((atoms.end - atoms.start)[self.labelled.linked & (self.origins != RELATED)].sum())

    def linked(self, items: Items, *origins: int) -> Items:
        """The sentences whose links are whole, of each origin in turn."""
        bounds, known = self.predicted.sentences.atoms.bounds, self.labelled.linked
        sequences = (self.labelled.sequences(bounds, known & (self.origins == origin)) for origin in origins)
        return chosen(items, np.concatenate([np.unique(each) for each in sequences]))


def _with_longer_words(training: Training) -> dict[str, Labelled]:
    documents, nouns = training.gold.classical, keys_with(training.arrays("verbs")["lexicon"], COMPOUND)
    sentences = Models(training.arrays).segment(pa.array([each.text for each in documents]), "modern")
    joined = in_longer_words(documents, sentences, nouns) + with_negations(training.gold.by_teacher, nouns)
    longer = tagged_words(joined, training.choices)
    return training.sets | {"classical": longer.labelled}
