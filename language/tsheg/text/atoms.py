"""Text cut into atoms: syllables, numbers, foreign words and single signs.

Every character but white space lies in exactly one atom. A syllable keeps its tshegs.
"""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel, signed, unsigned
from tsheg.text.affixes import achung_affix, affix_start
from tsheg.text.characters import (
    ATTACHED,
    DIGIT,
    FOREIGN,
    HEAD_MARK,
    HONORIFIC,
    IDEOGRAPH,
    LETTER,
    LINE_BREAK,
    MARK,
    PUNCTUATION,
    SPACE,
    SYMBOL,
    TSHEG,
    VISARGA,
    class_of,
)
from tsheg.text.codepoints import Texts
from tsheg.text.keys import host_key, syllable_key
from tsheg.text.lexicon import AFTER_NUMBER, BEFORE_NUMBER, GRAMMAR, HONOURED, flags_of
from tsheg.text.runs import spelling_at
from tsheg.text.wraps import AFTER_TSHEG, NEVER, ends_line, shortest_wrapped_line

SYLLABLE = LETTER  # an atom's kind is the class of its first character

# What stands between an atom and the one before it. Only the first two can lie inside a word.
TOUCHING, WRAP, BLANK, PARAGRAPH = range(4)

_SEVEN, _GA, _SA, _TSHEG, _SHAD, _FIRST_LETTER = map(ord, "༧གས་།ཀ")
_MEMO_BITS = 13
_VOWELS = tuple(map(ord, "\u0f72\u0f74\u0f7a\u0f7c"))
_INSIDE_NUMBER = tuple(map(ord, ".,:།"))
_INSIDE_FOREIGN = tuple(map(ord, ".:/@_-'&=?#%+~"))


class Atoms(NamedTuple):
    """Text `i` has atoms `bounds[i]` to `bounds[i + 1]`. Positions index the texts' `codes`."""

    bounds: Array
    start: Array
    body_end: Array  # before any tshegs
    end: Array
    kind: Array
    gap: Array
    key: Array  # a syllable's key; for other atoms, their kind
    cut: Array  # where an affix could start, or 0
    stem: Array  # the key of the host before that cut, or else `key`


def atoms_of(texts: Texts, wrapped: bool = False) -> Atoms:
    """With `wrapped`, every single line break is a wrap; otherwise each text is judged by its lines."""
    return Atoms(*scan_atoms(texts.codes, texts.bounds, wrapped))


@inner_kernel
def _skip(codes: Array, at: int, limit: int, kind: int) -> int:
    while at < limit and (class_of(codes[at]) == kind or class_of(codes[at]) == ATTACHED):
        at += 1
    return at


@inner_kernel
def _lost_space(codes: Array, at: int, limit: int) -> bool:
    """Whether a new syllable starts at `at`, straight after a vowel and a final ག.

    Only a space follows ག at the end of a clause, and when that is lost, two syllables run together.
    """
    if codes[at - 2] not in _VOWELS or class_of(codes[at]) != LETTER or codes[at] == _SA:
        return False
    end = at + 1
    while end < min(limit, at + 4) and class_of(codes[end]) <= MARK:
        end += 1
    return achung_affix(codes, at - 1, end) != at


@inner_kernel
def _syllable_end(codes: Array, at: int, limit: int) -> int:
    start = at
    while at < limit and class_of(codes[at]) <= ATTACHED:
        if at > start + 2 and codes[at - 1] == _GA and _lost_space(codes, at, limit):
            return at
        at += 1
    return _skip(codes, at, limit, VISARGA)


@inner_kernel
def _other_end(codes: Array, at: int, limit: int, kind: int) -> int:
    if kind == DIGIT:
        at = _skip(codes, at, limit, DIGIT)
        while at + 1 < limit and codes[at] in _INSIDE_NUMBER and class_of(codes[at + 1]) == DIGIT:
            at = _skip(codes, at + 1, limit, DIGIT)
    elif kind == FOREIGN:  # an address or a name such as COVID-19 stays whole
        for ahead in range(at, limit):
            if class_of(codes[ahead]) in (FOREIGN, ATTACHED) or 0x30 <= codes[ahead] <= 0x39:
                at = ahead + 1
            elif codes[ahead] not in _INSIDE_FOREIGN:
                break
    elif kind in (IDEOGRAPH, HEAD_MARK, TSHEG):
        at = _skip(codes, at, limit, kind)
    else:  # a run of one sign, such as an ellipsis or a rule, is one atom
        first, at = codes[at], at + 1
        while kind in (PUNCTUATION, SYMBOL) and at < limit and codes[at] == first:
            at += 1
    return _skip(codes, at, limit, ATTACHED)


@inner_kernel
def _is_honorific(codes: Array, at: int, limit: int, previous_key: int) -> bool:
    """Whether the sign at `at` honours the name that follows. The digit ༧ often stands in for it."""
    if at + 1 == limit or class_of(codes[at + 1]) != LETTER:
        return False
    if codes[at] != _SEVEN:
        return class_of(codes[at]) == HONORIFIC
    following = flags_of(GRAMMAR, syllable_key(codes, at + 1, _syllable_end(codes, at + 1, limit)))
    counts = following & AFTER_NUMBER or flags_of(GRAMMAR, previous_key) & BEFORE_NUMBER
    return following & HONOURED != 0 or not counts


@inner_kernel
def _gap(codes: Array, start: int, end: int, line_length: int, shortest_wrap: int) -> tuple[int, bool]:
    """The kind of the white space `codes[start:end]`, and whether it holds a line break."""
    breaks = 0
    for at in range(start, end):
        breaks += ends_line(codes, at, end)
    if breaks == 0:
        return BLANK, False
    after_tsheg = class_of(codes[start - 1]) in (TSHEG, VISARGA)
    if shortest_wrap == AFTER_TSHEG:
        wraps = after_tsheg and class_of(codes[start]) == LINE_BREAK
    else:
        wraps = shortest_wrap != NEVER and line_length >= shortest_wrap
    if breaks > 1 or not wraps:
        return PARAGRAPH, True
    return WRAP if after_tsheg else BLANK, True


@inner_kernel
def _spelling(codes: Array, at: int, limit: int) -> tuple[int, int, int]:
    """A plain syllable's spelling, and its end before and after any tsheg. Anything else spells 0."""
    spelling, body_end = spelling_at(codes, at, limit)
    if not spelling:
        return 0, at, at
    after, next_one = codes[np.uint64(body_end)], codes[np.uint64(body_end + 1)]
    if after == _TSHEG and (np.uint32(next_one - _FIRST_LETTER) < 0x2D or next_one == _SHAD):
        return spelling, body_end, body_end + 1
    return spelling if after == _SHAD else 0, body_end, body_end


@kernel
def scan_atoms(codes: Array, text_bounds: Array, wrapped: bool) -> tuple[Array, ...]:
    """The fields of `Atoms`."""
    size = len(codes)
    starts, body_ends, ends = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    kinds, gaps, cuts = np.empty(size, np.uint8), np.empty(size, np.uint8), np.empty(size, np.int32)
    keys, stems = np.empty(size, np.uint32), np.empty(size, np.uint32)
    bounds = np.zeros_like(text_bounds)
    # A few thousand spellings make up nearly all text, so each is analysed once: its key, its stem and its cut.
    slots = 1 << _MEMO_BITS if size > 1000 else 64  # clearing them all would cost a short text most
    spellings, analyses = np.zeros(slots, np.int64), np.empty((slots, 4), np.uint32)
    n = 0
    for text in range(len(text_bounds) - 1):
        at, limit = text_bounds[text], text_bounds[text + 1]
        shortest_wrap = 1 if wrapped else shortest_wrapped_line(codes, at, limit)
        gap, line_start, key = PARAGRAPH, at, 0
        while at < limit:
            start = at
            spelling, body_end, end = _spelling(codes, at, limit)
            slot = signed(unsigned(spelling) * unsigned(0x5851F42D4C957F2D)) >> (64 - _MEMO_BITS) & slots - 1
            if spelling and spellings[slot] == spelling:
                key, stems[n], host = analyses[slot, 0], analyses[slot, 1], analyses[slot, 2]
                starts[n], body_ends[n], ends[n], cuts[n] = start, body_end, end, (start + host) * (host > 0)
                kinds[n], gaps[n], keys[n] = SYLLABLE, gap, key
                at, gap, n = end, TOUCHING, n + 1
                continue
            kind = class_of(codes[at])
            if kind >= SPACE:
                while at < limit and class_of(codes[at]) >= SPACE:
                    at += 1
                broken = True
                if n > bounds[text]:
                    gap, broken = _gap(codes, start, at, start - line_start, shortest_wrap)
                line_start, key = at if broken else line_start, 0 if gap == PARAGRAPH else key
                continue
            if kind == ATTACHED:  # nothing precedes it, so it goes with a syllable that follows
                at = _skip(codes, at, limit, ATTACHED)
                kind = LETTER if at < limit and class_of(codes[at]) <= MARK else SYMBOL
            elif (kind == HONORIFIC or codes[at] == _SEVEN) and _is_honorific(codes, at, limit, key):
                at, kind = at + 1, LETTER
            cuts[n] = 0
            if kind <= VISARGA:
                first, kind = at, SYLLABLE
                at = _syllable_end(codes, at, limit)
                key = stem = syllable_key(codes, first, at)
                cut = affix_start(codes, first, at)
                if cut < at and class_of(codes[cut]) == LETTER:
                    cuts[n], stem = cut, host_key(codes, first, cut)
            else:
                kind = SYMBOL if kind == HONORIFIC else kind
                at = at if at > start else _other_end(codes, at, limit, kind)
                key = stem = kind
            if spelling and kind == SYLLABLE and at == body_end:
                spellings[slot], analyses[slot, 0], analyses[slot, 1] = spelling, key, stem
                analyses[slot, 2] = max(cuts[n] - start, 0)
            body_ends[n] = at
            if kind <= IDEOGRAPH:
                at = _skip(codes, at, limit, TSHEG)
            starts[n], ends[n], kinds[n], gaps[n], keys[n], stems[n] = start, at, kind, gap, key, stem
            ran_on = kind == SYLLABLE and at < limit and codes[at - 1] == _GA and class_of(codes[at]) == LETTER
            gap = BLANK if ran_on else TOUCHING
            n += 1
        bounds[text + 1] = n
    return bounds, starts[:n], body_ends[:n], ends[:n], kinds[:n], gaps[:n], keys[:n], cuts[:n], stems[:n]
