"""Which shad units start a sentence: those after a final particle or a finite verb."""

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.atoms import PARAGRAPH, SYLLABLE, Atoms
from tsheg.text.characters import CLOSE_QUOTE, HEAD_MARK, IDEOGRAPH, PLAIN_QUOTE, SHAD, STOP
from tsheg.text.keys import join
from tsheg.text.lexicon import (
    AFTER_QUOTE,
    AFTER_VERB,
    AUXILIARY,
    BOUND,
    CONNECTIVE,
    EDGE_WORDS,
    ENDS_SPEECH,
    FINAL,
    GRAMMAR,
    IMPERATIVE,
    NEGATION,
    NOT_ALONE,
    NOT_FINAL,
    QUESTION,
    QUOTATIVE,
    VOCATIVE,
    flags_of,
)

# Flags of the verb lexicon that a bundle holds.
FINITE = 1
STEM = 2  # more often a noun, but a verb when negated
COMPOUND = 4  # two syllables that end a noun, though the second alone is a verb

_ACHUNG, _TA, _DA, _NA, _MA, _RA, _LA, _SA, _SHORTHAND_GS, _O, _SUBJOINED_HA = map(ord, "འཏདནམརལསཊ\u0f7c\u0fb7")
_SHADS_OF_A_SECTION = 4
_LONGEST_ADDRESS = 6  # syllables; in so short a unit, ལགས follows a name and is no copula


@inner_kernel
def _is_finite(atoms: Atoms, verbs: Array, atom: int, first: int) -> bool:
    key = atoms.key[atom]
    grammar = flags_of(GRAMMAR, key)
    previous = int(atoms.key[atom - 1]) if atom > first else 0
    pair = join(previous, int(key))
    listed = flags_of(EDGE_WORDS, key) | flags_of(EDGE_WORDS, pair)
    if listed & (FINAL | NOT_FINAL):
        return not listed & NOT_FINAL
    if grammar & (AUXILIARY | CONNECTIVE):
        return grammar & AUXILIARY != 0
    if flags_of(verbs, pair) & COMPOUND:
        return False
    return flags_of(verbs, key) & (FINITE | STEM if flags_of(GRAMMAR, previous) & NEGATION else FINITE) != 0


@inner_kernel
def _repeats_last_letter(codes: Array, atoms: Atoms, atom: int) -> bool:
    """Whether a syllable starts with the suffix letter of the one before it, as final particles do."""
    if atoms.kind[atom - 1] != SYLLABLE or atoms.body_end[atom - 1] - atoms.start[atom - 1] < 2:
        return False
    suffix, letter = codes[atoms.body_end[atom - 1] - 1], codes[atoms.start[atom]]
    if letter == _TA:  # it follows a second suffix ད that is no longer written
        return suffix in (_DA, _NA, _RA, _LA)
    return bool(letter == (_SA if suffix == _SHORTHAND_GS else suffix))


@inner_kernel
def closes_sentence(codes: Array, atoms: Atoms, verbs: Array, first: int, limit: int) -> bool:
    last, shads = limit - 1, 0
    while last >= first and atoms.kind[last] > IDEOGRAPH:
        if atoms.kind[last] == STOP:
            return True
        shads += atoms.kind[last] == SHAD
        last -= 1
    if last < first or atoms.kind[last] != SYLLABLE:
        return False
    if shads >= _SHADS_OF_A_SECTION:
        return True
    while atoms.kind[first] > IDEOGRAPH:
        first += 1
    listed = flags_of(EDGE_WORDS, atoms.key[last])
    whole = join(int(atoms.key[first]) if last > first else 0, int(atoms.key[last]))
    if (last - first < 2 and flags_of(EDGE_WORDS, whole) & NOT_ALONE) or (
        listed & VOCATIVE and last - first < _LONGEST_ADDRESS
    ):
        return False
    start, end = atoms.start[last], atoms.body_end[last]
    if end - start >= 2 and codes[end - 2] == _ACHUNG and codes[end - 1] == _O:
        return True
    if end - start >= 2 and codes[end - 2] == _ACHUNG and codes[end - 1] == _MA:
        if end - start == 2:
            return last > first and _is_finite(atoms, verbs, last - 1, first)
        return flags_of(verbs, atoms.stem[last]) & FINITE != 0
    if last > first:
        grammar = flags_of(GRAMMAR, atoms.key[last])
        letter_and_o = end - start == 2 or (end - start == 3 and codes[start + 1] == _SUBJOINED_HA)
        if _repeats_last_letter(codes, atoms, last):
            if letter_and_o and codes[end - 1] == _O:
                return True
            if grammar & QUESTION:  # after a noun it means "or"
                return _is_finite(atoms, verbs, last - 1, first)
        if listed & AFTER_VERB and _is_finite(atoms, verbs, last - 1, first):
            return True
        if grammar & IMPERATIVE:  # after a noun it means "a"
            return _is_finite(atoms, verbs, last - 1, first)
    return _is_finite(atoms, verbs, last, first)


_FOOTNOTE_MARK = 3  # atoms
_LONGEST_SENTENCE = 8192  # atoms; the next unit starts another


@inner_kernel
def _quotes_a_clause(atoms: Atoms, limit: int) -> bool:
    """Whether the quote before `limit` closes on a shad or on a word that ends speech, so that it is no mere name."""
    return bool(atoms.kind[limit - 2] == SHAD or flags_of(EDGE_WORDS, atoms.key[limit - 2]) & ENDS_SPEECH)


@kernel
def sentence_bounds(codes: Array, atoms: Atoms, units: Array, verbs: Array) -> Array:
    """Sentence `i` has units `bounds[i]` to `bounds[i + 1]`. No sentence spans two texts."""
    bounds = np.empty(len(units), np.int64)
    count = text = 0
    for unit in range(len(units) - 1):
        first = word = units[unit]
        while atoms.bounds[text + 1] <= first:
            text += 1
        while word + 1 < units[unit + 1] and atoms.kind[word] > IDEOGRAPH:
            word += 1
        # A footnote's number may stand between a quotation and its quotative.
        syllable = word
        while syllable + 1 < min(units[unit + 1], word + _FOOTNOTE_MARK) and atoms.kind[syllable] != SYLLABLE:
            syllable += 1
        opening = flags_of(GRAMMAR, atoms.key[syllable])
        if (
            first == atoms.bounds[text]
            or atoms.kind[first] == HEAD_MARK
            or first - units[bounds[count - 1]] >= _LONGEST_SENTENCE
        ):
            starts = True
        elif opening & QUOTATIVE:
            starts = False
        elif atoms.gap[first] == PARAGRAPH:
            starts = True
        elif (opening & BOUND and syllable == word) or atoms.kind[word] > IDEOGRAPH:
            starts = False
        elif atoms.kind[first - 1] in (CLOSE_QUOTE, PLAIN_QUOTE):
            goes_on = word == first and flags_of(EDGE_WORDS, atoms.key[word]) & AFTER_QUOTE
            starts = not goes_on and (
                _quotes_a_clause(atoms, first) or closes_sentence(codes, atoms, verbs, units[unit - 1], first)
            )
        else:
            starts = closes_sentence(codes, atoms, verbs, units[unit - 1], first)
        if starts:
            bounds[count] = unit
            count += 1
    bounds[count] = len(units) - 1
    return bounds[: count + 1]
