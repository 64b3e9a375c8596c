"""Predicates: verbal spans from the profile's CRF, and by rule for adjectives and where a bundle has no CRF.

Each rule returns its spans' first and last tokens.
"""

import numpy as np

from tsheg.batch import Batch, Columns
from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.layers.lemmas.model import lemmatizer_from
from tsheg.layers.pos.model import tagged_words
from tsheg.layers.pos.tagger import LAST, LENGTH, WORD, PosTagger
from tsheg.layers.pos.upos import tag_keys
from tsheg.layers.predicates.features import (
    ADJECTIVE,
    CONTINUATIVE,
    DEGREE,
    EXISTENTIAL,
    FOLLOWER,
    FOLLOWING_NOUN,
    LIGHT,
    LINKING,
    MOOD_WORD,
    NEGATION,
    PHRASE,
    PUNCTUATION,
    QUALITY,
    TERMINATIVE,
    VERB,
    VERBAL_NOUN,
    classes_of,
    spans_of,
    syllable_items,
)
from tsheg.layers.predicates.structure import Spans, predicates_of
from tsheg.layers.student.model import WordStates, word_states
from tsheg.learners.chain import Chain, Items, chain_from
from tsheg.learners.viterbi import decode
from tsheg.profiles import PROFILES
from tsheg.segmenter.tokens import Tokens
from tsheg.text.atoms import Atoms
from tsheg.text.lexicon import flags_of


@inner_kernel
def _next_verb(classes: Array, words: Array, verb: int, limit: int) -> int:
    """The verb that carries on the predicate of `verb`, or `verb` itself."""
    at, link = verb + 1, 0
    if at < limit and classes[at] in (TERMINATIVE, CONTINUATIVE):
        at, link = at + 1, classes[at]
    at += at < limit and classes[at] == NEGATION
    if at >= limit or classes[at] not in (VERB, FOLLOWER, VERBAL_NOUN, FOLLOWING_NOUN):
        return verb
    flags, finite = flags_of(PHRASE, words[at, WORD]), classes[at] in (VERB, FOLLOWER)
    if link == TERMINATIVE:
        joins = flags & LIGHT != 0
    elif link == CONTINUATIVE:
        joins = flags & (LINKING | EXISTENTIAL) != 0
    elif classes[verb] in (VERBAL_NOUN, FOLLOWING_NOUN):
        joins = flags & LINKING != 0
    else:
        joins = finite or classes[at] == FOLLOWING_NOUN
    return at if joins else verb


@kernel
def verbal_spans(classes: Array, words: Items) -> tuple[Array, Array]:
    """A chain of verbs whose last is finite, with a negation before it and a mood word after it."""
    firsts, lasts = np.empty(len(classes), np.int64), np.empty(len(classes), np.int64)
    count = 0
    for sentence in range(len(words.starts)):
        at, limit = words.starts[sentence], words.ends[sentence]
        while at < limit:
            first = at
            at += classes[at] == NEGATION and at + 1 < limit
            if classes[at] not in (VERB, FOLLOWER, VERBAL_NOUN, FOLLOWING_NOUN):
                at = first + 1
                continue
            verb = -1
            while verb < at:
                verb, at = at, _next_verb(classes, words.columns, at, limit)
            if classes[at] in (VERB, FOLLOWER):
                at += at + 1 < limit and classes[at + 1] == MOOD_WORD
                firsts[count], lasts[count] = first, at
                count += 1
            at += 1
    return firsts[:count], lasts[:count]


@kernel
def adjectival_spans(classes: Array, words: Items) -> tuple[Array, Array]:
    """An adjective that ends a clause. Most only describe a noun, so there must be a sign that this one asserts."""
    firsts, lasts = np.empty(len(classes), np.int64), np.empty(len(classes), np.int64)
    count = 0
    for sentence in range(len(words.starts)):
        begin, limit = words.starts[sentence], words.ends[sentence]
        for at in range(begin + 1, limit):
            last = at + (at + 1 < limit and classes[at + 1] == MOOD_WORD)
            if (last + 1 < limit and classes[last + 1] != PUNCTUATION) or classes[at - 1] == PUNCTUATION:
                continue
            bare_stem = flags_of(PHRASE, words.columns[at, LAST]) & QUALITY != 0
            before = at - 1 - (at > begin + 1 and classes[at - 1] == TERMINATIVE)
            graded, negated = classes[before] == DEGREE, classes[at - 1] == NEGATION
            if classes[at] == ADJECTIVE:
                asserts = graded or negated or last > at or (bare_stem and words.columns[at, LENGTH] == 1)
            else:
                asserts = bare_stem and (graded or classes[at] == VERB)
            if asserts:
                firsts[count], lasts[count] = at - negated, last
                count += 1
    return firsts[:count], lasts[:count]


def verbal_predicates(batch: Batch) -> tuple[Array, Array] | None:
    """The first and the last atom of each span, if the bundle has a model for them. Ask through `batch.shared`."""
    if (model := batch.models.get(PROFILES[batch.profile].predicates or "")) is None:
        return None  # as for classical text in the first release's bundles
    tagger, words, tags, _ = batch.shared(tagged_words)
    chain, tokens, atoms = chain_from(model), batch.tokens, batch.atoms
    states = batch.shared(word_states) if len(chain.dense_weights) else None
    items = with_votes(chain, predicate_items(tagger, tokens, atoms, words, tags), states, tokens, atoms)
    return spans_of(decode(chain, items))


def find_predicates(batch: Batch) -> Columns:
    tokens, atoms, found = batch.tokens, batch.atoms, batch.shared(verbal_predicates)
    _, words, _, classes = batch.shared(tagged_words)
    verbal = found or _as_atoms(tokens, atoms, *verbal_spans(classes, words))
    spans = _with_adjectives(verbal, _as_atoms(tokens, atoms, *adjectival_spans(classes, words)))
    lemmatizer, origins = lemmatizer_from(batch.models["verbs"], batch.profile), batch.sentences["start"].to_numpy()
    return {"predicates": predicates_of(spans, tokens, atoms, classes, lemmatizer, origins, by_rule=found is None)}


def predicate_items(pos: PosTagger, tokens: Tokens, atoms: Atoms, words: Items, tags: Array) -> Items:
    return syllable_items(tokens, atoms, words, tag_keys(pos.tags)[tags], classes_of(pos.tags)[tags], pos.lexicon)


def with_votes(chain: Chain, items: Items, states: WordStates | None, tokens: Tokens, atoms: Atoms) -> Items:
    """With the student's scores, for a CRF that weighs them."""
    return items._replace(dense=states.span_scores(tokens, atoms)) if states and len(chain.dense_weights) else items


def _as_atoms(tokens: Tokens, atoms: Atoms, firsts: Array, lasts: Array) -> tuple[Array, Array]:
    """Spans of tokens as spans of atoms. One that starts in the last atom of the one before it is dropped."""
    first, last = (np.searchsorted(atoms.start, tokens.start[edge], "right") - 1 for edge in (firsts, lasts))
    last = np.maximum(last, np.searchsorted(atoms.start, tokens.end[lasts]) - 1)
    apart = first > np.append(-1, last[:-1])
    return first[apart], last[apart]


def _with_adjectives(verbal: tuple[Array, Array], adjectival: tuple[Array, Array]) -> Spans:
    """An adjectival span is kept only where it overlaps no other."""
    free = np.searchsorted(verbal[0], adjectival[1], "right") == np.searchsorted(verbal[1], adjectival[0])
    first, last = (np.append(edges, more[free]) for edges, more in zip(verbal, adjectival, strict=True))
    order = np.argsort(first)
    return Spans(first[order], last[order], order >= len(verbal[0]))
