"""Shad units: the stretches between shads, written or implied, each with its own punctuation."""

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel, unsigned
from tsheg.text.affixes import last_letter
from tsheg.text.atoms import BLANK, PARAGRAPH, SYLLABLE, TOUCHING, Atoms
from tsheg.text.characters import (
    CLOSE_BRACKET,
    CLOSE_QUOTE,
    CLOSE_TITLE,
    HEAD_MARK,
    IDEOGRAPH,
    OPEN_BRACKET,
    OPEN_QUOTE,
    OPEN_TITLE,
    PLAIN_QUOTE,
    SHAD,
    STOP,
    TSHEG,
)
from tsheg.text.lexicon import AFTER_QUOTE, EDGE_WORDS, ENDS_SPEECH, flags_of

_KA, _GA, _SHA = map(ord, "ཀགཤ")
_CLOSERS = (CLOSE_QUOTE, CLOSE_BRACKET, CLOSE_TITLE)
_LONGEST_ASIDE = 80  # atoms; past this, an opening bracket is taken to have lost its partner
_LONGEST_UNIT = 2048  # atoms; text with no shad is cut anyway, so that no model meets an endless sequence


def unit_bounds(codes: Array, atoms: Atoms, quotes_close: bool = True) -> Array:
    """Unit `i` has atoms `bounds[i]` to `bounds[i + 1]`. No unit spans two texts.

    The first release's bundles were never given a unit that a quote closes.
    """
    return find_units(codes, atoms, quotes_close)


@inner_kernel
def _closer(kinds: Array, gaps: Array, opener: int, limit: int) -> int:
    """The atom that closes a title or a bracket, or `opener` if none does soon."""
    depth = 0
    for atom in range(opener, min(limit, opener + _LONGEST_ASIDE)):
        if atom > opener and gaps[atom] == PARAGRAPH:
            break
        depth += int(kinds[atom] == kinds[opener]) - int(kinds[atom] == kinds[opener] + 1)
        if depth == 0:
            return atom
    return opener


@inner_kernel
def _implies_shad(codes: Array, atoms: Atoms, atom: int, limit: int) -> bool:
    """After ཀ, ག or ཤ with nothing subjoined, the shad is left out and a space does its work."""
    start, end = atoms.start[atom], atoms.end[atom]
    last = last_letter(codes, start, end)
    if last < start or codes[last] not in (_KA, _GA, _SHA):
        return False
    if last + 1 < end and codes[last + 1] >= 0x0F8D and codes[last + 1] <= 0x0FBC:
        return False
    for following in range(atom + 1, limit):
        if atoms.gap[following] >= BLANK:
            return True
        if atoms.kind[following] not in _CLOSERS and atoms.kind[following] != PLAIN_QUOTE:
            break
    return False


@inner_kernel
def _ends_speech(atoms: Atoms, quote: int, limit: int) -> bool:
    """Whether a closing quote does a shad's work: a clause ends before it, and nothing goes on from it."""
    if quote + 1 == limit or not flags_of(EDGE_WORDS, atoms.key[quote - 1]) & ENDS_SPEECH:
        return False
    if atoms.kind[quote + 1] == SYLLABLE:
        return not flags_of(EDGE_WORDS, atoms.key[quote + 1]) & AFTER_QUOTE
    return atoms.kind[quote + 1] in (OPEN_QUOTE, PLAIN_QUOTE)


@kernel
def find_units(codes: Array, atoms: Atoms, quotes_close: bool) -> Array:
    kinds, gaps = atoms.kind, atoms.gap
    bounds = np.empty(len(kinds) + 1, np.int64)
    count, aside_end = 0, -1
    has_words = closing = in_quote = False
    for text in range(len(atoms.bounds) - 1):
        limit = atoms.bounds[text + 1]
        for atom in range(atoms.bounds[text], limit):
            kind, at = int(kinds[unsigned(atom)]), unsigned(atom)
            is_plain = (kind == SYLLABLE) & (gaps[at] != PARAGRAPH) & (atoms.end[at] > atoms.body_end[at])
            if is_plain & has_words & (not closing) & (atom - bounds[count - 1] < _LONGEST_UNIT):
                continue  # most atoms
            in_quote &= gaps[atom] != PARAGRAPH
            if kind == PLAIN_QUOTE:
                hangs_on = gaps[atom] == TOUCHING and (atom + 1 == limit or gaps[atom + 1] != TOUCHING)
                in_quote = not (in_quote or hangs_on)
                kind = OPEN_QUOTE if in_quote else CLOSE_QUOTE
            if (
                gaps[atom] == PARAGRAPH
                or (closing and kind not in _CLOSERS and kind not in (SHAD, STOP, TSHEG))
                or (kind == HEAD_MARK and has_words and atom > aside_end)
                or atom - bounds[count - 1] >= _LONGEST_UNIT
            ):
                bounds[count] = atom
                count += 1
                has_words = closing = False
            has_words |= kind <= IDEOGRAPH
            if atom <= aside_end:
                continue
            if kind == OPEN_TITLE or (kind == OPEN_BRACKET and has_words):
                aside_end = _closer(kinds, gaps, atom, limit)
            elif kind in (SHAD, STOP):
                closing = has_words
            elif kind == CLOSE_QUOTE and quotes_close and has_words:
                closing |= _ends_speech(atoms, atom, limit)
            elif kind == SYLLABLE and atoms.end[atom] == atoms.body_end[atom]:
                closing = _implies_shad(codes, atoms, atom, limit)
    bounds[count] = len(kinds)
    return bounds[: count + 1]
