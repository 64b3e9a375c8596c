"""Learn the part-of-speech tagger and the predicate CRF."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tsheg.chain.crf import train_crf
from tsheg.chain.model import quantized, untrained
from tsheg.chain.perceptron import Schedule, train_perceptron
from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, Span
from tsheg.segment.tokens import Tokens, tokens_in
from tsheg.tag import pos, predicates
from tsheg.tag.tagger import tag_words
from tsheg.tag.upos import FOREIGN_WORD, NUMBER, PUNCTUATION
from tsheg.text.atoms import SYLLABLE
from tsheg.text.codepoints import from_strings
from tsheg.training.spans import flat_spans

_POS_BITS, _POS_STEP = 17, 1.0
_POS_SCHEDULE = Schedule(epochs=12, margin=15, dropout=0.1)
_CRF_BITS, _CRF_STEP = 19, 1 / 512
_CRF_L1, _CRF_L2, _CRF_ITERATIONS = 0.1, 0.5, 150
MOST_TAGS = 250  # a label is one byte


def train_pos(gold: Sequence[GoldDocument], sentences: pa.Table, verb_stems: Array) -> pos.PosTagger:
    """`sentences` gives the gold documents' sentence edges; the words are the gold's."""
    texts = from_strings([document.text for document in gold])
    starts, ends = flat_spans(texts, [document.words for document in gold])
    edges = texts.bounds[sentences["document"].to_numpy()] + sentences["start"].to_numpy()
    bounds = np.unique(np.append(np.searchsorted(starts, edges), len(starts)))
    by_sentence = texts._replace(bounds=np.append(starts[bounds[:-1]], len(texts.codes)).astype(np.int64))
    words = pos.word_items(Tokens(by_sentence, bounds, starts, ends), verb_stems)

    tagged = [tag for document in gold for tag in document.xpos]
    tags = sorted({*tagged, NUMBER, FOREIGN_WORD, PUNCTUATION})
    allowed = pos.allowed_tags(tags)
    labels = np.searchsorted(tags, tagged)
    labels = np.where(allowed[words.mask, labels], labels, allowed.argmax(axis=1)[words.mask]).astype(np.uint8)
    chain = train_perceptron(untrained(pos.TEMPLATES, _POS_BITS, allowed), words, labels, _POS_SCHEDULE)
    return pos.PosTagger(quantized(chain, _POS_STEP), verb_stems, tags)


def train_predicates(
    gold: Sequence[GoldDocument], sentences: pa.Table, tagger: pos.PosTagger
) -> predicates.PredicateTagger:
    """Learn from predicted words and tags, which is what the CRF will be given."""
    tokens = tokens_in(sentences)
    _, atoms, syllables = tag_words(tagger, tokens)
    documents = from_strings([document.text for document in gold])
    origins = documents.bounds[sentences["document"].to_numpy()] + sentences["start"].to_numpy()
    positions = atoms.start + np.repeat(origins - tokens.sentences.bounds[:-1], np.diff(atoms.bounds))

    def span_of_each_atom(spans: list[list[Span]]) -> Array:
        covering = np.zeros(len(documents.codes), np.int32)
        for number, (start, end) in enumerate(zip(*flat_spans(documents, spans), strict=True), 1):
            covering[start:end] = number
        return np.where(atoms.kind == SYLLABLE, covering[positions], 0)

    span = span_of_each_atom([document.predicates for document in gold])
    goes_on = span == np.append(0, span[:-1])
    labels = np.where(span == 0, predicates.OUTSIDE, np.where(goes_on, predicates.INSIDE, predicates.BEGIN))

    # An unsure span is cut out, and the stretches on either side of it are kept.
    sure = span_of_each_atom([document.unsure for document in gold]) == 0
    cuts = np.union1d(atoms.bounds, np.flatnonzero(np.diff(sure)) + 1)
    kept = sure[cuts[:-1]]
    syllables = syllables._replace(starts=cuts[:-1][kept], ends=cuts[1:][kept])
    chain = untrained(predicates.TEMPLATES, _CRF_BITS, predicates.ALLOWED, predicates.FOLLOWS)
    chain = train_crf(chain, syllables, labels, _CRF_L1, _CRF_L2, _CRF_ITERATIONS)
    return predicates.PredicateTagger(quantized(chain, _CRF_STEP))
