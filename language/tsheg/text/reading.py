"""Texts as the models read them, in the usual spelling, and the way back to positions and tokens in what was
written.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.characters import DIGIT, TSHEG, class_of
from tsheg.text.codepoints import Texts, from_strings
from tsheg.text.respelling import respellings_in
from tsheg.text.runs import copy_run

_LAST = np.iinfo(np.int64).max
_NO_MARKS = np.empty((2, 0), np.int64)


class Reading(NamedTuple):
    written: Texts
    texts: Texts
    marks: Array = _NO_MARKS  # [2, n]: positions that match in `written` and `texts`, which run level between them
    through_spellings: bool = True

    @property
    def differs(self) -> bool:
        return self.texts is not self.written

    def without_written_codes(self) -> "Reading":
        """Positions can still be moved, in half of the memory."""
        return self._replace(written=Texts(np.empty(0, np.int32), self.written.bounds)) if self.differs else self

    def as_written(self, positions: Array) -> Array:
        """A character that is not read goes with the one before it."""
        return _moved(positions, self.marks[1], self.marks[0]) if self.differs else positions

    def as_read(self, positions: Array) -> Array:
        """A character that is not written goes with the one before it."""
        return _moved(positions, self.marks[0], self.marks[1]) if self.differs else positions


def reading_of(texts: Texts, through_spellings: bool = True) -> Reading:
    if not through_spellings:
        return Reading(texts, texts, _NO_MARKS, through_spellings)
    if (found := respellings_in(texts)) is None:
        return Reading(texts, texts)
    start, end, choice, spellings = found
    usual = from_strings([spelling.text for spelling in spellings])
    origins = np.fromiter(chain.from_iterable(spelling.origins for spelling in spellings), np.int32)
    codes, bounds, marks = _respell(texts, start, end, choice, usual, origins)
    return Reading(texts, Texts(codes, bounds), marks)


@kernel
def _moved(positions: Array, source: Array, target: Array) -> Array:
    """Quick where the positions are nearly in order."""
    moved, mark = np.empty(len(positions), np.int32), 0
    for number, position in enumerate(positions):
        while source[mark + 1] <= position:
            mark += 1
        while source[mark] > position:
            mark -= 1
        moved[number] = min(target[mark] + position - source[mark], target[mark + 1])
    return moved


@kernel
def _respell(
    texts: Texts, starts: Array, ends: Array, choices: Array, usual: Texts, origins: Array
) -> tuple[Array, Array, Array]:
    codes, added = texts.codes, 0
    for choice in choices:
        added += usual.bounds[choice + 1] - usual.bounds[choice]
    out, marks = np.empty(len(codes) + added, np.int32), np.zeros((2, added + len(starts) + 2), np.int64)
    done, at, mark = 0, 0, 1
    for number in range(len(starts) + 1):
        at = copy_run(codes, done, starts[number] if number < len(starts) else len(codes), out, at)
        if number < len(starts):
            for letter in range(usual.bounds[choices[number]], usual.bounds[choices[number] + 1]):
                out[at], marks[0, mark], marks[1, mark] = usual.codes[letter], starts[number] + origins[letter], at
                at, mark = at + 1, mark + 1
            done = ends[number]
            marks[0, mark], marks[1, mark] = done, at
            mark += 1
    marks[0, mark] = marks[1, mark] = _LAST
    return out[:at], _moved(texts.bounds.astype(np.int32), marks[0], marks[1]).astype(np.int64), marks


_PA, _BA, _RA, _SA, _O = map(ord, "པབརས\u0f7c")


def written_tokens(reading: Reading, starts: Array, ends: Array) -> tuple[Array, Array]:
    if not reading.through_spellings:
        return starts, ends
    starts, ends = starts.astype(np.int32, copy=False), ends.astype(np.int32, copy=False)
    starts, ends = with_ordinals_cut(reading.texts, starts, ends)
    return moved_tokens(reading.marks, starts, ends) if reading.differs else (starts, ends)


@kernel
def moved_tokens(marks: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Tokens of a reading that differs, where they are written."""
    starts, ends = _moved(starts, marks[1], marks[0]), _moved(ends, marks[1], marks[0])
    count = 0
    for token in range(len(starts)):  # a fused particle's first letter may have been taken for an affix too
        starts[count], ends[count] = starts[token], ends[token]
        count += starts[token] < ends[token]
    return starts[:count], ends[:count]


@inner_kernel
def _ordinals_affix(codes: Array, start: int, end: int) -> int:
    """Where the affix of པར, པས, བས, པོར or པོས starts, or 0. After a number, བར is "until"."""
    end -= class_of(codes[end - 1]) == TSHEG
    if end - start == 2 and codes[start] == _BA:
        return end - 1 if codes[end - 1] == _SA else 0
    is_suffix = codes[start] == _PA and (end - start == 2 or (end - start == 3 and codes[start + 1] == _O))
    return end - 1 if is_suffix and codes[end - 1] in (_RA, _SA) else 0


@kernel
def with_ordinals_cut(texts: Texts, starts: Array, ends: Array) -> tuple[Array, Array]:
    """The gold has next to no digits, so no model learns that ༥་པར has an affix as ལྔ་པར has."""
    codes, most = texts.codes, len(starts) + len(starts) // 2
    new_starts, new_ends = np.empty(most, np.int32), np.empty(most, np.int32)
    count, after_number = 0, False
    for token, start in enumerate(starts):
        cut = _ordinals_affix(codes, start, ends[token]) if after_number and start - ends[token - 1] < 2 else 0
        if cut and texts.bounds[np.searchsorted(texts.bounds, start)] != start:
            new_starts[count], new_ends[count] = start, cut
            count, start = count + 1, cut
        new_starts[count], new_ends[count] = start, ends[token]
        count += 1
        after_number = class_of(codes[start]) == DIGIT and class_of(codes[min(start + 1, ends[token] - 1)]) >= DIGIT
    return new_starts[:count], new_ends[:count]
