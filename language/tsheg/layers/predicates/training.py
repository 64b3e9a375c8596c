"""Learn a profile's predicate CRF from gold spans."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, Span
from tsheg.layers.pos.learning import TaggingText, linked_gold
from tsheg.layers.predicates.features import ALLOWED, BEGIN, FOLLOWS, INSIDE, OUTSIDE, TEMPLATES
from tsheg.layers.predicates.model import predicate_items
from tsheg.learners.chain import Chain, Items, quantized, untrained
from tsheg.learners.chain_training import train_likelihood
from tsheg.profiles import PROFILES
from tsheg.segmenter.tokens import Tokens
from tsheg.text.codepoints import from_strings
from tsheg.training.gold_labels import BY_TEACHER, GOLD, RELATED
from tsheg.training.labelled import answers_of, flat_spans
from tsheg.training.train import Training


def gold_shifts(gold: Sequence[GoldDocument], sentences: pa.Table, tokens: Tokens) -> Array:
    """What to add to a position in each sentence to get its place in all the gold's text, end to end."""
    origins = np.cumsum([0, *(len(document.text) for document in gold)])
    return np.asarray(
        origins[sentences["document"].to_numpy()] + sentences["start"].to_numpy() - tokens.sentences.bounds[:-1]
    )


def labelled(gold: Sequence[GoldDocument], items: Items, positions: Array) -> tuple[Items, Array]:
    """`positions` are where the items start in the gold's text. An unsure span is cut out of its sequence."""
    documents = from_strings([document.text for document in gold])

    def span_of_each_item(spans: list[list[Span]]) -> Array:
        covering = np.zeros(len(documents.codes), np.int32)
        for number, (start, end) in enumerate(zip(*flat_spans(documents, spans), strict=True), 1):
            covering[start:end] = number
        return np.where(items.mask == 0, covering[positions], 0)

    span = span_of_each_item([document.predicates for document in gold])
    labels = np.where(span == 0, OUTSIDE, np.where(span == np.append(0, span[:-1]), INSIDE, BEGIN))
    sure = span_of_each_item([document.unsure for document in gold]) == 0
    cuts = np.union1d(np.append(items.starts, len(span)), np.flatnonzero(np.diff(sure)) + 1)
    kept = sure[cuts[:-1]]
    return items._replace(starts=cuts[:-1][kept], ends=cuts[1:][kept]), labels


_BITS, _STEP = 19, 1 / 128
_EPOCHS, _RATE, _DROPOUT = 10, 0.05, 0.3
_RELATED_EPOCHS, _RELATED_SHARE = 3, 0.6  # the two kinds of gold draw their spans a little differently
_TEACHER_EPOCHS, _FINAL_EPOCHS, _FINAL_RATE = 2, 2, 0.02


def train_predicates(gold: Items, related: Items, by_teacher: Items, bits: Array) -> Chain:
    """All choose among the same syllables. `bits` has one for each label that a syllable may have."""
    answers, blank = answers_of(bits, INSIDE + 1), untrained(TEMPLATES, _BITS, ALLOWED, FOLLOWS)
    if len(by_teacher.starts):
        start = train_likelihood(blank, by_teacher, answers, _TEACHER_EPOCHS, _RATE, _DROPOUT)
        return quantized(train_likelihood(start, gold, answers, _FINAL_EPOCHS, _FINAL_RATE, _DROPOUT), _STEP)
    start = train_likelihood(blank, related, answers, _RELATED_EPOCHS, _RATE, _DROPOUT)
    start = start._replace(weights=start.weights * np.float32(_RELATED_SHARE))
    return quantized(train_likelihood(start, gold, answers, _EPOCHS, _RATE, _DROPOUT), _STEP)


def learn_predicates(training: Training) -> None:
    for profile, documents in linked_gold(training.gold).items():
        if documents and (name := PROFILES[profile].predicates):
            training.begin(name, sum(len(document.text) for document in documents))
            text = training.shared(TaggingText, profile)
            sentences, tagger, words, tags = text.predicted
            syllables = predicate_items(tagger, sentences.tokens, sentences.atoms, words, tags)
            sets = (text.linked(syllables, origin) for origin in (GOLD, RELATED, BY_TEACHER))
            training.models[name] = train_predicates(*sets, bits=text.labelled.predicates)._asdict()
