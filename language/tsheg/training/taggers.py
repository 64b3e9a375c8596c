"""Learn the part-of-speech tagger and the predicate CRF."""

from collections.abc import Mapping, Sequence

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
from tsheg.text.lexicon import keys_of, lexicon_of_keys
from tsheg.training.spans import flat_spans, words_of

_POS_BITS, _POS_STEP = 17, 1.0
_POS_SCHEDULE = Schedule(epochs=8, margin=15, dropout=0.1)
_CRF_BITS, _CRF_STEP = 19, 1 / 512
_CRF_L1, _CRF_L2, _CRF_ITERATIONS = 0.1, 0.5, 150
_WORDS_OF_AN_OPEN_CLASS = 40
MOST_TAGS = 250  # a label is one byte


def with_negation_joined(document: GoldDocument, nouns: Array) -> GoldDocument:
    """The modern profile makes one word of a negation and its verb, so the tagger must meet such words.

    `nouns` are the keys of nouns that are spelt the same way, such as མི་རིགས.
    """
    joined = GoldDocument(document.name, document.text)
    for (start, end), tag in zip(document.words, document.xpos, strict=True):
        negated = joined.xpos[-1:] == ["neg"] and tag.startswith(("v.", "n.v.")) and joined.words[-1][1] == start
        if negated and keys_of([document.text[joined.words[-1][0] : end]])[0] not in nouns:
            start = joined.words.pop()[0]
            joined.xpos.pop()
        joined.words.append((start, end))
        joined.xpos.append(tag)
    return joined


def train_pos(gold: Sequence[GoldDocument], sentences: pa.Table, verbs: Mapping[int, Array]) -> pos.PosTagger:
    """`sentences` gives the gold documents' sentence edges; the words are the gold's.

    `verbs` holds the keys for each of the lexicon's flags that concern verbs.
    """
    lexicon = lexicon_of_keys({**verbs, pos.SEEN: keys_of(words_of(gold))})
    texts = from_strings([document.text for document in gold])
    starts, ends = flat_spans(texts, [document.words for document in gold])
    edges = texts.bounds[sentences["document"].to_numpy()] + sentences["start"].to_numpy()
    bounds = np.unique(np.append(np.searchsorted(starts, edges), len(starts)))
    by_sentence = texts._replace(bounds=np.append(starts[bounds[:-1]], len(texts.codes)).astype(np.int64))
    words = pos.word_items(Tokens(by_sentence, bounds, starts, ends), lexicon)

    tagged = [tag for document in gold for tag in document.xpos]
    tags = sorted({*tagged, NUMBER, FOREIGN_WORD, PUNCTUATION})
    labels = np.searchsorted(tags, tagged)
    distinct = np.bincount(np.unique([labels, words.columns[:, pos.WORD]], axis=1)[0], minlength=len(tags))
    allowed = pos.allowed_tags(tags, distinct >= min(_WORDS_OF_AN_OPEN_CLASS, distinct.max() // 2))
    labels = np.where(allowed[words.mask, labels], labels, allowed.argmax(axis=1)[words.mask]).astype(np.uint8)
    chain = train_perceptron(untrained(pos.TEMPLATES, _POS_BITS, allowed), words, labels, _POS_SCHEDULE)
    return pos.PosTagger(quantized(chain, _POS_STEP), lexicon, tags)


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
