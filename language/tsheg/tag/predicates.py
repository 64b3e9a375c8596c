"""Predicates: a CRF over syllables that reads the words and tags around each one.

Labelling syllables frees a predicate's edges from any one segmentation.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.chain.model import Chain, Items, Template, items_of, window
from tsheg.chain.viterbi import decode
from tsheg.compiled import Array, kernel
from tsheg.segment.tokens import Tokens
from tsheg.tag.pos import ANY_TENSE, WORD
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.grammar import EXISTENTIAL, GRAMMAR, LINKING, NEGATION
from tsheg.text.lexicon import flags_of

OUTSIDE, BEGIN, INSIDE = range(3)
ALLOWED = np.array([[True, True, True], [True, False, False]])  # for a syllable; for any other atom
FOLLOWS = np.ones((4, 4), bool)
FOLLOWS[[OUTSIDE, 3], INSIDE] = False

KINDS = ("verbal", "linking", "existential")
PREDICATE = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("kind", pa.string()), ("head", pa.int32())])

# WORDS and TAGS are five columns each: the syllable's own word, and two words to either side.
KEY, PLACE, TENSES, WORDS, TAGS = 0, 1, 2, 5, 10
_COLUMNS = 13


def _around(column: int, *offsets: int) -> Template:
    return [(column + offset, 0) for offset in offsets]


TEMPLATES: list[Template] = [
    # Sha and Pereira's chunking template, which the paper takes for its baseline.
    *(_around(WORDS, offset) for offset in (-2, -1, 0, 1, 2)),
    *(_around(WORDS, offset, offset + 1) for offset in (-1, 0)),
    *(_around(TAGS, offset) for offset in (-2, -1, 0, 1, 2)),
    *(_around(TAGS, offset, offset + 1) for offset in (-2, -1, 0, 1)),
    *(_around(TAGS, offset, offset + 1, offset + 2) for offset in (-2, -1, 0)),
    # What tells the syllables of one word apart.
    *(window(KEY, offset) for offset in (-1, 0, 1, 2)),
    *(window(KEY, offset, offset + 1) for offset in (-1, 0, 1)),
    [(PLACE, 0), (TAGS, 0)],
    [(PLACE, 0), (TENSES, 0)],
    [(TENSES, 0), (KEY, 1)],
]


class PredicateTagger(NamedTuple):
    chain: Chain

    def find(self, tokens: Tokens, atoms: Atoms, syllables: Items, origins: Array) -> pa.ListArray:
        """Each sentence's predicates, with offsets counted from its entry in `origins`."""
        labels = decode(self.chain, syllables)
        firsts = np.flatnonzero(labels == BEGIN)
        lasts = np.flatnonzero((labels != OUTSIDE) & (np.append(labels[1:], OUTSIDE) != INSIDE))
        sentence = np.searchsorted(atoms.bounds, firsts, "right") - 1
        shift = origins[sentence] - tokens.sentences.bounds[sentence]
        heads, kinds = _heads(atoms.key, atoms.stem, firsts, lasts)
        fields = [
            (atoms.start[firsts] + shift).astype(np.int32),
            (atoms.body_end[lasts] + shift).astype(np.int32),
            pa.array(KINDS).take(kinds),
            (_tokens_at(tokens, atoms.start[heads]) - tokens.bounds[sentence]).astype(np.int32),
        ]
        bounds = np.searchsorted(firsts, atoms.bounds).astype(np.int32)
        return pa.ListArray.from_arrays(bounds, pa.StructArray.from_arrays(fields, fields=list(PREDICATE)))


def syllable_items(tokens: Tokens, atoms: Atoms, words: Items, tags: Array, lexicon: Array) -> Items:
    """One sequence for each sentence. `tags` holds a number for each word's tag."""
    columns = _describe(atoms, tokens.bounds, tokens.start, tokens.end, words.columns, tags, lexicon)
    return items_of(columns, (atoms.kind != SYLLABLE).view(np.uint8), atoms.bounds[:-1], atoms.bounds[1:])


def _tokens_at(tokens: Tokens, positions: Array) -> Array:
    return np.searchsorted(tokens.start, positions, "right") - 1


@kernel
def _heads(keys: Array, stems: Array, firsts: Array, lasts: Array) -> tuple[Array, Array]:
    """The headword is the first syllable after any negation, and gives the predicate its kind."""
    heads, kinds = firsts.copy(), np.zeros(len(firsts), np.uint8)
    for predicate, first in enumerate(firsts):
        if first < lasts[predicate] and flags_of(GRAMMAR, keys[first]) & NEGATION:
            heads[predicate] += 1
        grammar = flags_of(GRAMMAR, keys[heads[predicate]]) | flags_of(GRAMMAR, stems[heads[predicate]])
        kinds[predicate] = 1 if grammar & LINKING else 2 if grammar & EXISTENTIAL else 0
    return heads, kinds


@kernel
def _describe(
    atoms: Atoms, bounds: Array, starts: Array, ends: Array, words: Array, tags: Array, lexicon: Array
) -> Array:
    columns = np.zeros((len(atoms.key), _COLUMNS), np.uint32)
    for sentence in range(len(bounds) - 1):
        token, limit = bounds[sentence], bounds[sentence + 1]
        for atom in range(atoms.bounds[sentence], atoms.bounds[sentence + 1]):
            while token + 1 < limit and ends[token] <= atoms.start[atom]:
                token += 1
            columns[atom, KEY] = atoms.key[atom]
            columns[atom, TENSES] = flags_of(lexicon, atoms.key[atom]) & ANY_TENSE
            opens, spare = starts[token] == atoms.start[atom], ends[token] - atoms.end[atom]
            columns[atom, PLACE] = opens + 2 * (spare == 0) + 4 * (spare < 0)
            for offset in range(max(-2, bounds[sentence] - token), min(3, limit - token)):
                columns[atom, WORDS + offset] = words[token + offset, WORD]
                columns[atom, TAGS + offset] = tags[token + offset]
    return columns
