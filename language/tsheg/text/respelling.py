"""Which syllables of some texts are read otherwise than they are written.

Python looks at each distinct spelling once, and no more at those that it has found to be plain.
"""

from functools import cache
from itertools import chain, repeat
from operator import ne
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.characters import ATTACHED, LETTER, SHAD, SPACE, TSHEG, VISARGA, class_of
from tsheg.text.codepoints import Texts, slices
from tsheg.text.runs import spelling_at
from tsheg.text.spellings import Spelling, usual_pairs, usual_spelling

_LONGEST = 32  # code points; a longer run of letters is no syllable
_WIDEST_BREAK = 4
_TABLE_BITS = 16
_FIRST_VOWEL, _LAST_VOWEL, _FIRST_SUBJOINED, _LAST_SUBJOINED, _NEWLINE = map(ord, "\u0f71\u0f7e\u0f90\u0fbc\n")
_REVERSED_GIGU, _TSHEG, _SHAD, _SA, _ACHUNG, _I = map(ord, "\u0f80་།སའ\u0f72")
_MULTIPLIER = 0x5851F42D4C957F2D
_UNKNOWN = -1  # in place of a number in `_known_pairs`, for a spelling that is not known to be plain

# Spellings that are read as they are written. The top of a key is its slot, which holds the rest and the spelling's
# number. An entry is one word, so threads need no lock.
_PLAIN = np.zeros(1 << _TABLE_BITS, np.int64)


class SyllableIndex(NamedTuple):
    """The syllables that may be read otherwise, for their spelling or for their neighbour's."""

    start: Array
    end: Array  # before any tsheg
    spelling: Array  # an index into `examples`, where a spelling may have more than one place
    examples: Array  # [3, n]: for each spelling, the start and the end of a syllable that has it, and its key


def index_syllables(texts: Texts) -> SyllableIndex | None:
    found = _index(texts.codes, texts.bounds, _PLAIN, _known_pairs()[1])
    return found and SyllableIndex(*found)


@inner_kernel
def _may_be_a_suffix(codes: Array, at: int, limit: int) -> bool:
    """Whether a letter stands at `at` alone, before ས or as འི, with a tsheg or a shad after that."""
    if at + 1 >= limit or class_of(codes[at]) != LETTER:
        return False
    end = at + 1 + (codes[at + 1] == _SA or (codes[at] == _ACHUNG and codes[at + 1] == _I))
    return end < limit and TSHEG <= class_of(codes[end]) <= SHAD


@inner_kernel
def _past_break(codes: Array, at: int, limit: int) -> int:
    """The end of the white space at `at`, if what follows cannot start a syllable; or else `at`."""
    end, lines = at, 0
    while end < limit and end - at < _WIDEST_BREAK and class_of(codes[end]) >= SPACE:
        lines += codes[end] == _NEWLINE
        end += 1
    if end == limit or lines > 1:
        return at
    code = codes[end]
    if _FIRST_VOWEL <= code <= _LAST_VOWEL or _FIRST_SUBJOINED <= code <= _LAST_SUBJOINED or code == _REVERSED_GIGU:
        return end
    if end == at + 1 and codes[at] in (0x20, 0xA0) and _may_be_a_suffix(codes, end, limit):
        return end
    return end if class_of(code) == TSHEG and end + 1 < limit and class_of(codes[end + 1]) == LETTER else at


@inner_kernel
def _key(codes: Array, start: int, end: int) -> int:
    key = np.uint64(1)  # unsigned, since the compiler may assume that a signed product never overflows
    for at in range(start, end):
        key = key * np.uint64(_MULTIPLIER) + np.uint64(codes[at])
    return int(np.int64(key))


@inner_kernel
def _is_visarga_at_a_break(codes: Array, at: int, limit: int) -> bool:
    """With a tsheg or a shad after it, a visarga stands for no other sign."""
    if at == limit or class_of(codes[at]) != VISARGA:
        return False
    return at + 1 == limit or not TSHEG <= class_of(codes[at + 1]) <= SHAD


@inner_kernel
def _syllable_end(codes: Array, start: int, limit: int) -> int:
    """The end of the letters and marks from `start`, with any that only a break inside a syllable parts."""
    end, past = start - 1, start
    while past > end:
        while past < limit and class_of(codes[past]) <= ATTACHED:
            past += 1
        end, past = past, _past_break(codes, past, limit)
    return end + _is_visarga_at_a_break(codes, end, limit)


@inner_kernel
def _only_shads(codes: Array, start: int, end: int) -> bool:
    """Whether a shad or two, after any tsheg, are all that lies between two places."""
    start += codes[start] == _TSHEG
    return bool(0 < end - start <= 2 and codes[start] == _SHAD and codes[end - 1] == _SHAD)


@inner_kernel
def _past_a_shad(codes: Array, at: int, limit: int) -> int:
    shad = at + (at < limit and codes[at] == 0x20)
    return shad + 1 if shad < limit and codes[shad] == _SHAD else at


@kernel
def _syllables(codes: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """Each one's start, end and key."""
    most, count = len(codes) + 1, 0
    starts, ends, keys = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.int64)
    for text in range(len(bounds) - 1):
        at, limit, first = bounds[text], bounds[text + 1], count
        while at < limit:
            start = at
            key, end = spelling_at(codes, start, limit)
            is_vowel = _FIRST_VOWEL <= codes[start] <= _LAST_VOWEL
            if key and not is_vowel and (codes[np.uint64(end)] == _TSHEG or class_of(codes[end]) == SHAD):
                at = end + 1
            elif class_of(codes[start]) > ATTACHED and not _is_visarga_at_a_break(codes, start, limit):
                at += 1
                continue
            else:
                if is_vowel and count > first and _only_shads(codes, ends[count - 1], start):
                    start, end = starts[count - 1], _past_a_shad(codes, start + 1, limit)  # it belongs before them
                    count -= 1
                else:
                    end = _syllable_end(codes, start, limit)
                key, at = _key(codes, start, end), end
                if end - start > _LONGEST:
                    continue
            starts[count], ends[count], keys[count] = start, end, np.uint64(key) * np.uint64(_MULTIPLIER)
            count += 1
    return starts[:count], ends[:count], keys[:count]


@inner_kernel
def _slot(key: int) -> int:
    return key >> 64 - _TABLE_BITS & (1 << _TABLE_BITS) - 1


@inner_kernel
def _number(plain: Array, key: int) -> int:
    number = plain[_slot(key)] ^ key << _TABLE_BITS
    return int(number - 1) if number >> _TABLE_BITS == 0 else _UNKNOWN


@kernel
def _remember(plain: Array, examples: Array, numbers: Array, changed: Array) -> None:
    for spelling, key in enumerate(examples[2]):
        if not changed[spelling]:
            plain[_slot(key)] = key << _TABLE_BITS | numbers[spelling] + 1


@kernel
def _index(codes: Array, bounds: Array, plain: Array, is_pair: Array) -> tuple[Array, Array, Array, Array] | None:
    starts, ends, keys = _syllables(codes, bounds)
    count, follows, following = 0, False, _number(plain, keys[0]) if len(keys) else 0
    for at in range(len(keys)):
        number, following = following, _number(plain, keys[at + 1]) if at + 1 < len(keys) else 0
        leads = is_pair[number, following]
        if number == _UNKNOWN or leads or follows:
            starts[count], ends[count], keys[count] = starts[at], ends[at], keys[at]
            count += 1
        follows = leads
    if not count:
        return None

    spellings, examples, distinct = np.empty(count, np.int32), np.empty((3, count), np.int64), 0
    latest = np.full(1 << _TABLE_BITS if count > 100 else 128, -1, np.int32)  # the last spelling in each slot
    for at in range(count):
        slot = _slot(keys[at]) & len(latest) - 1
        if latest[slot] < 0 or examples[2, latest[slot]] != keys[at]:
            examples[0, distinct], examples[1, distinct], examples[2, distinct] = starts[at], ends[at], keys[at]
            latest[slot], distinct = distinct, distinct + 1
        spellings[at] = latest[slot]
    return starts[:count], ends[:count], spellings, examples[:, :distinct].copy()


class Respellings(NamedTuple):
    """`codes[start[i]:end[i]]` is read as `spellings[choice[i]]`."""

    start: Array
    end: Array
    choice: Array
    spellings: list[Spelling]


def respellings_in(texts: Texts) -> Respellings | None:
    if (index := index_syllables(texts)) is None:
        return None
    written = slices(texts.codes, index.examples[0], index.examples[1]).to_pylist()
    usual = list(map(usual_spelling, written))
    read = [spelling.text for spelling in usual]
    changed = np.array(list(map(ne, read, written)), bool)
    numbers = np.array(list(map(_known_pairs()[0].get, read, repeat(0))), np.int64)
    _remember(_PLAIN, index.examples, numbers, changed)
    chosen, at = index.spelling, changed[index.spelling]
    for syllables, spelling in _paired(texts, index, usual, numbers):
        chosen[syllables], at[syllables] = len(usual), True
        usual.append(spelling)
    return Respellings(index.start[at], index.end[at], chosen[at], usual) if at.any() else None


@cache
def _known_pairs() -> tuple[dict[str, int], Array]:
    """A number from 1 for each syllable of the usual pairs, and by two such numbers whether they may be a pair."""
    numbers = {text: at for at, text in enumerate(dict.fromkeys(chain.from_iterable(usual_pairs())), 1)}
    is_pair = np.zeros((len(numbers) + 2,) * 2, bool)
    for first, second in usual_pairs():
        is_pair[np.ix_([numbers[first], _UNKNOWN], [numbers[second], _UNKNOWN])] = True
    return numbers, is_pair


def _paired(texts: Texts, index: SyllableIndex, usual: list[Spelling], numbers: Array) -> list[tuple[Array, Spelling]]:
    """Syllables that their neighbours change, and what to. `numbers` are those of the usual spellings."""
    firsts = _find_pairs(texts, index, numbers, _known_pairs()[1])
    if not len(firsts):
        return []
    pairs, which = np.unique(index.spelling[[firsts, firsts + 1]], axis=1, return_inverse=True)
    found, kept = [], [firsts[:0]]
    for number, pair in enumerate(pairs.T):
        old = [usual[each] for each in pair]
        new = usual_pairs()[written := (old[0].text, old[1].text)]
        if new == written:
            kept.append(firsts[which == number])
        for side, (text, (was, origins)) in enumerate(zip(new, old, strict=True)):
            if text != was:  # an affix is at the end, so the two are matched from there
                moved = ((0,) * len(text) + origins)[-len(text) :]
                found.append((firsts[which == number] + side, Spelling(text, (0, *moved[1:]))))
    return [(np.setdiff1d(syllables, np.concatenate(kept)), spelling) for syllables, spelling in found]


@kernel
def _find_pairs(texts: Texts, index: SyllableIndex, numbers: Array, is_pair: Array) -> Array:
    """The first syllable of each pair that only a tsheg parts. `numbers` are those of the index's spellings."""
    firsts, count, text = np.empty(len(index.start), np.int32), 0, 0
    for first in range(len(index.start) - 1):
        one, other, end = numbers[index.spelling[first]], numbers[index.spelling[first + 1]], index.end[first]
        if is_pair[one, other] and index.start[first + 1] == end + 1 and class_of(texts.codes[end]) == TSHEG:
            while texts.bounds[text + 1] <= index.start[first]:
                text += 1
            firsts[count] = first
            count += end + 1 < texts.bounds[text + 1]
    return firsts[:count]
