"""Which syllables of some texts are read otherwise than they are written. Each distinct spelling is looked at once."""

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


class SyllableIndex(NamedTuple):
    start: Array
    end: Array  # before any tsheg
    spelling: Array  # an index into `examples`, where a spelling may have more than one place
    examples: Array  # [n, 2]: for each spelling, the start and the end of a syllable that has it


def index_syllables(texts: Texts) -> SyllableIndex:
    return SyllableIndex(*_index(texts.codes, texts.bounds))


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
def _index(codes: Array, bounds: Array) -> tuple[Array, Array, Array, Array]:
    most = len(codes) + 1
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    spellings, examples = np.empty(most, np.int32), np.empty((most, 2), np.int32)
    mask = (1 << _TABLE_BITS if most > 500 else 1 << 10) - 1
    known, numbers = np.zeros(mask + 1, np.int64), np.empty(mask + 1, np.int32)
    count = distinct = held = 0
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
            slot = key * _MULTIPLIER >> 64 - _TABLE_BITS & mask
            while known[slot] != key and known[slot]:
                slot = slot + 1 & mask
            if not known[slot]:
                if 2 * held > mask:  # the table starts again
                    known[:], held = 0, 0
                known[slot], numbers[slot], examples[distinct, 0], examples[distinct, 1] = key, distinct, start, end
                distinct, held = distinct + 1, held + 1
            starts[count], ends[count], spellings[count] = start, end, numbers[slot]
            count += 1
    return starts[:count], ends[:count], spellings[:count], examples[:distinct]


class Respellings(NamedTuple):
    """`codes[start[i]:end[i]]` is read as `spellings[choice[i]]`."""

    start: Array
    end: Array
    choice: Array
    spellings: list[Spelling]


def respellings_in(texts: Texts) -> Respellings:
    index = index_syllables(texts)
    written = slices(texts.codes, *index.examples.T).to_pylist()
    usual = list(map(usual_spelling, written))
    read = [spelling.text for spelling in usual]
    chosen, paired = index.spelling, _paired(texts, index, usual, read)
    if read == written and not paired:
        return Respellings(chosen[:0], chosen[:0], chosen[:0], [])
    changed = np.array([*map(ne, read, written), *[True] * len(paired)], bool)
    if paired:
        chosen = chosen.copy()
        for syllables, spelling in paired:
            chosen[syllables] = len(usual)
            usual.append(spelling)
    at = np.flatnonzero(changed[chosen])
    used, choice = np.unique(chosen[at], return_inverse=True)
    return Respellings(index.start[at], index.end[at], choice, [usual[number] for number in used])


@cache
def _known_pairs() -> tuple[dict[str, int], Array]:
    """A number from 1 for each syllable of the usual pairs, and by two such numbers whether they are a pair."""
    numbers = {text: at for at, text in enumerate(dict.fromkeys(chain.from_iterable(usual_pairs())), 1)}
    is_pair = np.zeros((len(numbers) + 1,) * 2, bool)
    for first, second in usual_pairs():
        is_pair[numbers[first], numbers[second]] = True
    return numbers, is_pair


def _paired(texts: Texts, index: SyllableIndex, usual: list[Spelling], read: list[str]) -> list[tuple[Array, Spelling]]:
    """Syllables that their neighbours change, and what to. `read` is the text of each usual spelling."""
    numbers, is_pair = _known_pairs()
    firsts = _find_pairs(texts, index, np.array(list(map(numbers.get, read, repeat(0))), np.int64), is_pair)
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
