"""Which syllables of some texts are read otherwise than they are written. Each distinct spelling is looked at once."""

from functools import cache
from itertools import chain, repeat
from operator import ne
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.characters import ATTACHED, LETTER, SHAD, SPACE, TSHEG, class_of
from tsheg.text.codepoints import Texts, slices
from tsheg.text.runs import spelling_at
from tsheg.text.spellings import Spelling, usual_pairs, usual_spelling

_LONGEST = 32  # code points; a longer run of letters is no syllable
_WIDEST_BREAK = 4
_TABLE_BITS = 16
_FIRST_VOWEL, _LAST_VOWEL, _FIRST_SUBJOINED, _LAST_SUBJOINED, _NEWLINE = map(ord, "\u0f71\u0f7e\u0f90\u0fbc\n")
_REVERSED_GIGU, _TSHEG = 0x0F80, 0x0F0B
_MULTIPLIER = 0x5851F42D4C957F2D


class SyllableIndex(NamedTuple):
    start: Array
    end: Array  # before any tsheg
    spelling: Array  # an index into `examples`, where a spelling may have more than one place
    examples: Array  # for each spelling, a syllable that has it


def index_syllables(texts: Texts) -> SyllableIndex:
    return SyllableIndex(*_index(texts.codes, texts.bounds))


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
    return end if class_of(code) == TSHEG and end + 1 < limit and class_of(codes[end + 1]) == LETTER else at


@inner_kernel
def _any_syllable(codes: Array, start: int, limit: int) -> tuple[int, int]:
    """A key and an end for the letters and marks from `start`, with any that only a break inside a syllable parts."""
    key, end, past = 1, start, start + 1
    while past > end:
        while past < limit and class_of(codes[past]) <= ATTACHED:
            past += 1
        for at in range(end, past):
            key = key * _MULTIPLIER + codes[at]
        end, past = past, _past_break(codes, past, limit)
    return key, end


@kernel
def _index(codes: Array, bounds: Array) -> tuple[Array, Array, Array, Array]:
    most = len(codes) // 2 + len(bounds) + 1
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    spellings, examples = np.empty(most, np.int32), np.empty(most, np.int32)
    mask = (1 << _TABLE_BITS if most > 500 else 1 << 10) - 1
    known, numbers = np.zeros(mask + 1, np.int64), np.empty(mask + 1, np.int32)
    count = distinct = held = 0
    for text in range(len(bounds) - 1):
        at, limit = bounds[text], bounds[text + 1]
        while at < limit:
            start = at
            key, end = spelling_at(codes, start, limit)
            if key and (codes[np.uint64(end)] == _TSHEG or class_of(codes[end]) == SHAD):
                at = end + 1
            elif class_of(codes[start]) > ATTACHED:
                at += 1
                continue
            else:
                key, end = _any_syllable(codes, start, limit)
                at = end
                if end - start > _LONGEST:
                    continue
            slot = key * _MULTIPLIER >> 64 - _TABLE_BITS & mask
            while known[slot] != key and known[slot]:
                slot = slot + 1 & mask
            if not known[slot]:
                if 2 * held > mask:  # the table starts again
                    known[:], held = 0, 0
                known[slot], numbers[slot], examples[distinct] = key, distinct, count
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
    written = slices(texts.codes, index.start[index.examples], index.end[index.examples]).to_pylist()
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
