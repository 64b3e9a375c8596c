"""Parts of speech in context: a linear chain over words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.chain.model import Chain, Items, Template, items_of, window
from tsheg.chain.viterbi import decode
from tsheg.compiled import Array, kernel
from tsheg.segment.tokens import Tokens
from tsheg.tag.upos import FOREIGN_WORD, NUMBER, PUNCTUATION
from tsheg.text.characters import DIGIT, IDEOGRAPH, LETTER, TSHEG, class_of
from tsheg.text.keys import describe_word
from tsheg.text.lexicon import flags_of

# TENSES and LAST_TENSES hold the verb table's flags for the first and the last syllable.
WORD, FIRST, LAST, LENGTH, TENSES, LAST_TENSES, LAST_LETTER = range(7)
_COLUMNS = 7
_SEEN, _UNSEEN, _NUMBER, _FOREIGN, _SIGN = range(5)  # masks

# Flags of the tagger's lexicon.
ANY_TENSE = 0b1111
SEEN = 1 << 4  # a word in the training data
NOUN_ENDING = 1 << 5  # two syllables that make a noun, though the second alone is a verb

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
]


class PosTagger(NamedTuple):
    chain: Chain
    lexicon: Array
    tags: Sequence[str]

    def tag(self, words: Items) -> Array:
        """An index into `tags` for each word."""
        return decode(self.chain, words)


def allowed_tags(tags: Sequence[str], is_open: Array) -> Array:
    """The gold has no digits or foreign words, so what is not a Tibetan word is tagged by its kind.

    A word that the gold lacks is no particle: it can take only a tag that `is_open`.
    """
    names = np.array(tags)
    tibetan = names != PUNCTUATION
    return np.array([tibetan, tibetan & is_open, names == NUMBER, names == FOREIGN_WORD, names == PUNCTUATION])


def word_items(tokens: Tokens, lexicon: Array) -> Items:
    """One sequence for each sentence."""
    columns, masks = _describe(*tokens.sentences, tokens.bounds, tokens.start, tokens.end, tokens.kinds(), lexicon)
    return items_of(columns, masks, tokens.bounds[:-1], tokens.bounds[1:])


@kernel
def _describe(
    codes: Array, text_bounds: Array, bounds: Array, starts: Array, ends: Array, kinds: Array, lexicon: Array
) -> tuple[Array, Array]:
    columns, masks = np.zeros((len(starts), _COLUMNS), np.uint32), np.zeros(len(starts), np.uint8)
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            kind, end = kinds[token], ends[token]
            if kind != LETTER:
                masks[token] = _NUMBER if kind == DIGIT else _FOREIGN if kind <= IDEOGRAPH else _SIGN
                columns[token, WORD] = columns[token, LAST] = masks[token]
                continue
            word, first, last, length = describe_word(codes, starts[token], end, text_bounds[sentence + 1])
            while class_of(codes[end - 1]) == TSHEG:
                end -= 1
            columns[token, WORD], columns[token, FIRST], columns[token, LAST] = word, first, last
            columns[token, LENGTH], columns[token, LAST_LETTER] = min(length, 4), codes[end - 1]
            flags = flags_of(lexicon, word)
            masks[token] = _SEEN if flags & SEEN else _UNSEEN
            columns[token, TENSES] = flags_of(lexicon, first) & ANY_TENSE
            columns[token, LAST_TENSES] = flags & NOUN_ENDING or flags_of(lexicon, last) & ANY_TENSE
    return columns, masks
