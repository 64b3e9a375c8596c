"""Parts of speech in context: a linear chain over words, and its search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, Arrays, inner_kernel, kernel
from tsheg.layers.pos.clusters import WIDE_CLUSTERS
from tsheg.layers.pos.upos import FOREIGN_WORD, NUMBER, PUNCTUATION, WORD_CLASSES, upos_of
from tsheg.learners.chain import (
    GAP,
    Chain,
    Items,
    Template,
    block_end,
    chain_from,
    hash_features,
    items_of,
    new_block,
    window,
)
from tsheg.learners.viterbi import advantages, decode
from tsheg.segmenter.tokens import Tokens, Types, kinds_of
from tsheg.segmenter.user_words import CLASS_SHIFT
from tsheg.simd import bits_above, converted, first_greatest, greater, leading, load, plus, prefetch, store
from tsheg.text.characters import DIGIT, IDEOGRAPH, LETTER, TSHEG, class_of
from tsheg.text.keys import describe_word
from tsheg.text.lexicon import flags_of

# TENSES and LAST_TENSES hold the verb table's flags for the first and the last syllable.
WORD, FIRST, LAST, LENGTH, TENSES, LAST_TENSES, LAST_LETTER, LISTED, CLUSTER, WIDE_CLUSTER, ENDING = range(11)
_COLUMNS = 11
_SEEN, _UNSEEN, _NO_VERB, _NUMBER, _FOREIGN, _SIGN = range(6)  # masks; one for each of WORD_CLASSES follows

# Flags of the tagger's lexicon.
ANY_TENSE = 0b1111
SEEN = 1 << 4  # a word in the training data
NOUN_ENDING = 1 << 5  # two syllables that make a noun, though the second alone is a verb
LISTED_SHIFT = 6  # then a flag for any listed word, and one for each of these classes
LISTED_CLASSES = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "PRON", "NUM")
_FOREIGN_LETTERS = tuple(map(ord, "ཊཋཌཎཥ\u0f71\u0fa5"))
_NO_WORDS = np.zeros(1, np.int64)

TEMPLATES: list[Template] = [
    *(window(WORD, offset) for offset in (-2, -1, 0, 1, 2)),
    window(WORD, -1, 0),
    window(WORD, 0, 1),
    window(FIRST, 0),
    window(LAST, 0),
    window(LAST, -1),
    [(LAST, 0), (TENSES, 0), (LENGTH, 0)],
    [(TENSES, 0), (LAST_TENSES, 0), (LENGTH, 0)],
    [(FIRST, 0), (LAST_TENSES, 0), (LENGTH, 0)],
    [(WORD, 1), (LAST_TENSES, 0), (LENGTH, 0)],
    [(WORD, 0), (LAST_TENSES, -1), (LENGTH, -1)],
    [(WORD, 0), (LAST_TENSES, 1), (TENSES, 1)],
    [(WORD, 0), (LAST_LETTER, -1)],
    [(LISTED, 0), (LENGTH, 0)],
    [(LISTED, 0), (LAST, 0)],
    window(CLUSTER, 0),
    window(ENDING, 0),
    [(WIDE_CLUSTER, -1), (WIDE_CLUSTER, 0)],
    [(WIDE_CLUSTER, 0), (WIDE_CLUSTER, 1)],
]


class PosTagger(NamedTuple):
    chain: Chain
    lexicon: Array
    tags: Sequence[str]
    clusters: Array  # a table from words, as `cluster_words` makes it
    common: Array  # a table from the commonest words to their masks, which favour the tags that they may have

    def describe(self, tokens: Tokens, types: Types | None = None) -> Items:
        """One sequence for each sentence."""
        codes, types = tokens.sentences.codes, types or tokens.types()
        kinds = kinds_of(codes, types.start, types.end)
        described = _describe(codes, types, kinds, self.lexicon, self.clusters, self.common)
        columns, masks = (each.take(types.of_token, axis=0) for each in described)
        return items_of(columns, masks, tokens.bounds[:-1], tokens.bounds[1:])

    def tag(self, words: Items) -> Array:
        """An index into `tags` for each word."""
        return decode(self.chain, words)


def pos_arrays(tagger: PosTagger) -> Arrays:
    tags = np.frombuffer(" ".join(tagger.tags).encode(), np.uint8)
    tables = {"lexicon": tagger.lexicon, "clusters": tagger.clusters, "common": tagger.common}
    return tagger.chain._asdict() | tables | {"tags": tags}


def pos_from(arrays: Arrays) -> PosTagger:
    clusters, common = (arrays.get(name, _NO_WORDS) for name in ("clusters", "common"))  # older bundles lack them
    tags = arrays["tags"].tobytes().decode().split()
    return PosTagger(chain_from(arrays), arrays["lexicon"], tags, clusters, common)


def allowed_tags(tags: Sequence[str], is_open: Array) -> Array:
    """The gold has no digits or foreign words, so what is not a Tibetan word is tagged by its kind.

    A word that the gold lacks is no particle: it can take only a tag that `is_open`. If it is short, and
    the verb table lacks it too, it is no verb.
    """
    names = np.array(tags)
    tibetan = names != PUNCTUATION
    no_verb = np.array([not tag.startswith(("v.", "n.v.")) for tag in tags])
    by_kind = [
        tibetan,
        tibetan & is_open,
        tibetan & is_open & no_verb,
        names == NUMBER,
        names == FOREIGN_WORD,
        names == PUNCTUATION,
    ]
    by_class = [np.array([upos_of(tag, auxiliary="VERB") == name for tag in tags]) for name in WORD_CLASSES]
    return np.array([row if row.any() else tibetan for row in by_kind + by_class])


@kernel
def with_listed_classes(words: Items, tokens: Tokens, user_words: Array) -> Items:
    """Hold each word to the class that the user's list gives it."""
    masks, (codes, text_bounds) = words.mask.copy(), tokens.sentences
    for sentence in range(len(words.starts)):
        for token in range(words.starts[sentence], words.ends[sentence]):
            key = describe_word(codes, tokens.start[token], tokens.end[token], text_bounds[sentence + 1])[0]
            listed = flags_of(user_words, key) >> CLASS_SHIFT
            if listed:
                masks[token] = _SIGN + listed
    return Items(words.columns, words.dense, masks, words.starts, words.ends)


@inner_kernel
def _ending(codes: Array, start: int, end: int, length: int, clusters: Array) -> int:
    """Of a long or a rare word: whether it has a foreign letter, or else the cluster of its last two syllables."""
    tshegs, tail = 0, start
    for at in range(end - 1, start - 1, -1):
        if codes[at] in _FOREIGN_LETTERS:
            return 1
        tshegs += class_of(codes[at]) == TSHEG
        tail = at + 1 if tshegs == min(length - 1, 2) and tail == start else tail
    return 2 + flags_of(clusters, describe_word(codes, tail, end, 0)[0]) // WIDE_CLUSTERS


@kernel
def _describe(
    codes: Array, types: Types, kinds: Array, lexicon: Array, clusters: Array, common: Array
) -> tuple[Array, Array]:
    starts, ends = types.start, types.end
    columns, masks = np.zeros((len(starts), _COLUMNS), np.uint32), np.zeros(len(starts), np.uint8)
    for token in range(len(starts)):
        kind, end = kinds[token], ends[token]
        if kind != LETTER:
            masks[token] = _NUMBER if kind == DIGIT else _FOREIGN if kind <= IDEOGRAPH else _SIGN
            columns[token, WORD] = columns[token, LAST] = masks[token]
            columns[token, WIDE_CLUSTER] = WIDE_CLUSTERS + masks[token]
            continue
        word, first, last, length = describe_word(codes, starts[token], end, end + types.is_host[token])
        while class_of(codes[end - 1]) == TSHEG:
            end -= 1
        columns[token, WORD], columns[token, FIRST], columns[token, LAST] = word, first, last
        columns[token, LENGTH], columns[token, LAST_LETTER] = min(length, 4), codes[end - 1]
        flags, cluster = flags_of(lexicon, word), flags_of(clusters, word)
        columns[token, CLUSTER], columns[token, WIDE_CLUSTER] = divmod(cluster, WIDE_CLUSTERS)
        if length > 2 or not cluster:
            columns[token, ENDING] = _ending(codes, starts[token], end, length, clusters)
        columns[token, LISTED] = flags >> LISTED_SHIFT
        columns[token, TENSES] = flags_of(lexicon, first) & ANY_TENSE
        columns[token, LAST_TENSES] = flags & NOUN_ENDING or flags_of(lexicon, last) & ANY_TENSE
        may_be_verb = length > 2 or columns[token, TENSES] or columns[token, LAST_TENSES]
        masks[token] = flags_of(common, word) or (_SEEN if flags & SEEN else _UNSEEN if may_be_verb else _NO_VERB)
    return columns, masks


_STORED = 80  # weights in a row: the SOAS tags, padded
_MOST, _REST, WIDTH = 64, _STORED - 64, 128  # vectors are quick only with a power of two of lanes
_AHEAD = 4  # words whose weights are fetched before their turn
_RANGE = 4000  # no score goes beyond it
_FORBIDDEN = -3 * _RANGE


class Rows(NamedTuple):
    """A chain's arrays as rows of integers. The last row of `onward` and of `backward` is a sequence's edge."""

    weights: Array  # int8, so that more of them stay in the cache
    masks: Array
    onward: Array  # [from, to]
    backward: Array  # [to, from]
    gains: Array  # [a, b]: the most that b can gain on a at the next step


def rows_of(chain: Chain) -> Rows | None:
    """None for a chain of another shape, or whose sums might not fit."""
    weights, steps, labels = chain.weights, chain.transitions, chain.masks.shape[1]
    if weights.dtype.kind != "i" or weights.shape[1] != _STORED or (steps != np.rint(steps)).any():
        return None
    if max(weights.max(), -1 - int(weights.min())) > 127 or 128 * len(chain.templates) + 3 * abs(steps).max() > _RANGE:
        return None
    parts = np.maximum(chain.masks, _FORBIDDEN), steps[:, :labels], steps.T[:, :labels], advantages(steps)
    padded = (
        np.pad(part, ((0, 0), (0, WIDTH - labels)), constant_values=fill)
        for part, fill in zip(parts, (_FORBIDDEN, 0, 0, 0), strict=True)
    )
    return Rows(weights.astype(np.int8, copy=False), *(np.ascontiguousarray(part, np.int16) for part in padded))


@inner_kernel
def _score(weights: Array, features: Array, places: int, scores: Array) -> None:
    for at in range(places):
        for template in range(len(features)):
            ahead = features[template, min(at + _AHEAD, places - 1)] * _STORED
            prefetch(weights, ahead)
            prefetch(weights, ahead + _STORED - 1)
        row = features[0, at] * _STORED
        most, rest = (
            converted(load(weights, row, _MOST), np.int16),
            converted(load(weights, row + _MOST, _REST), np.int16),
        )
        for template in range(1, len(features)):
            row = features[template, at] * _STORED
            most = plus(most, converted(load(weights, row, _MOST), np.int16))
            rest = plus(rest, converted(load(weights, row + _MOST, _REST), np.int16))
        store(scores, at * WIDTH, most)
        store(scores, at * WIDTH + _MOST, rest)


@inner_kernel
def _forward(rows: Rows, masks: Array, best: Array) -> None:
    """Add to each score the best way there, measured from the leader. Only tags that could overtake it are tried."""
    reach = load(rows.onward, (len(rows.onward) - 1) * WIDTH, WIDTH)
    for at, mask in enumerate(masks):
        scores = plus(plus(reach, load(best, at * WIDTH, WIDTH)), load(rows.masks, mask * WIDTH, WIDTH))
        scores = greater(scores, _FORBIDDEN)  # or the padding would sink further with each use
        store(best, at * WIDTH, scores)
        leader = first_greatest(scores)
        top, reach = best[at, leader], load(rows.onward, leader * WIDTH, WIDTH)
        most = bits_above(plus(load(best, at * WIDTH, _MOST), load(rows.gains, leader * WIDTH, _MOST)), top)
        rest = plus(load(best, at * WIDTH + _MOST, _REST), load(rows.gains, leader * WIDTH + _MOST, _REST))
        for first, rivals in ((0, most), (_MOST, bits_above(rest, top))):
            while rivals:
                rival, rivals = first + leading(~rivals), rivals & rivals - 1
                reach = greater(reach, plus(load(rows.onward, rival * WIDTH, WIDTH), best[at, rival] - top))


@kernel
def best_tags(chain: Chain, rows: Rows, items: Items) -> Array:
    tags, block = np.zeros(len(items.mask), np.uint8), new_block(chain, items)
    best, scored, place = np.zeros((block.rows.shape[1], WIDTH), np.int16), 0, 0
    for sequence in range(len(items.starts)):
        if sequence == scored:
            scored, place = block_end(items, sequence), 0
            _score(rows.weights, block.rows, hash_features(chain, items, sequence, scored, block), best)
        first, length = items.starts[sequence], items.ends[sequence] - items.starts[sequence]
        _forward(rows, items.mask[first : first + length], best[place:])
        tag = len(rows.backward) - 1
        for at in range(length - 1, -1, -1):
            tag = first_greatest(plus(load(best, (place + at) * WIDTH, WIDTH), load(rows.backward, tag * WIDTH, WIDTH)))
            tags[first + at] = tag
        place += length + GAP
    return tags
