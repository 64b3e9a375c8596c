"""A plain query: syllables in a row, however they are cut into words."""

import re
from functools import cache, cached_property

import numpy as np
import pyarrow as pa

from tsheg_app.search.row_groups import Array, Ranges, RowGroup

_TSHEG, _SPACE, _SHADS, _EMPHASIS = "་", " \n", "།༎༏༐༑༔", "\u0f35\u0f37"
_VISARGA = "\u0f7f"  # it ends its syllable, with no tsheg
GAPS = _TSHEG + _SPACE + _SHADS
_LETTERS = ("ཀ\u0f7e", "\u0f80\u0f84", "\u0f90\u0fbc", "\u0f39", *_EMPHASIS)
_FOREIGN = ("AZ", "az", "09")
_DIGITS = ("༠༩",)
_RUN = re.compile(f"[{GAPS}]+|[ཀ-\u0fbc]+|[A-Za-z0-9]+|.")
ACHUNG_AFFIXES = ("འི", "འིས", "འོ", "འང", "འམ", "འིའོ", "འིའང", "འིའམ")
_HIDES_ACHUNG = re.compile("[ཀ-\u0fbc]འ$")
_ENDS_OPEN = re.compile("(?:[\u0f71-\u0f7d\u0f80\u0f90-\u0fbc]|(?<![ཀ-\u0fbc])[ཀ-ཬ])$")


@cache
def _table(ranges: tuple[str, ...]) -> Array:
    """For each first byte, and then for each character of the Tibetan block."""
    characters = (chr(code) for code in (*range(0x100), *range(0xF00, 0x1000)))
    return np.array([any(each[0] <= character <= each[-1] for each in ranges) for character in characters])


class Utf8:
    """Positions count bytes. Text `i` runs from `edges[i]` to `edges[i + 1]`."""

    def __init__(self, texts: pa.StringArray) -> None:
        _, offsets, data = texts.buffers()
        self.edges = np.frombuffer(offsets, np.int32, len(texts) + 1)
        self._bytes = np.frombuffer(data, np.uint8, self.edges[-1])

    def find(self, character: str) -> Array:
        """The places where it may be, by its last byte: Tibetan letters share the other two."""
        code = character.encode()
        return np.flatnonzero(self._bytes[len(code) - 1 :] == code[-1])

    def at_edge(self, places: Array) -> Array:
        """Whether a text starts or ends there."""
        return np.asarray(self.edges.take(np.searchsorted(self.edges, places), mode="clip") == places)

    def last_rows(self, spans: Ranges) -> Array:
        """The text that each span ends in."""
        rows, beyond = spans.row.copy(), np.flatnonzero(spans.end > self.edges[spans.row + 1])
        rows[beyond] = np.searchsorted(self.edges[:-1], spans.end[beyond]) - 1
        return rows

    def holding(self, places: Array, text: str) -> Array:
        """Which of the places, by number, have that text."""
        code, found = text.encode(), None
        for offset in reversed(range(len(code))):
            fits = np.flatnonzero(self._bytes.take(places + offset, mode="clip") == code[offset])
            places, found = places[fits], fits if found is None else found[fits]
            if not len(found):
                break
        return np.arange(len(places)) if found is None else found

    def within(self, places: Array, ranges: tuple[str, ...]) -> Array:
        """Whether the character there lies in one of the ranges of ASCII or Tibetan: a first and a last character."""
        first, second, third = (self._bytes.take(places + offset, mode="clip") for offset in range(3))
        is_tibetan = (first == 0xE0) & (second >> 2 == 0xBC >> 2)
        return np.asarray(
            _table(ranges).take(np.where(is_tibetan, 0x100 + (second << 6 | third & 0x3F).astype(int), first))
        )

    def skip(self, places: Array, characters: str) -> Array:
        """Each place, moved past any run of those characters."""
        places, moving = places.copy(), np.arange(len(places))
        while len(
            moving := moving[self.within(places[moving], tuple(characters)) & (places[moving] < len(self._bytes))]
        ):
            places[moving] += np.where(self._bytes[places[moving]] < 0x80, 1, 3)
        return places

    @cached_property
    def _leads(self) -> tuple[Array, Array]:
        """A bit for each byte that starts a character, in words of 64, and how many stand before each word."""
        bits = np.packbits(self._bytes.view(np.int8) >= -0x40, bitorder="little")
        words = np.append(bits, np.zeros(8 - len(bits) % 8, np.uint8)).view("<u8")
        return words, np.append(0, np.cumsum(np.bitwise_count(words), dtype=np.int64))

    def characters_before(self, places: Array) -> Array:
        words, before = self._leads
        below = (np.uint64(1) << (places & 63).astype(np.uint64)) - np.uint64(1)
        return np.asarray(before[places >> 6] + np.bitwise_count(words[places >> 6] & below))


def _class_of(character: str) -> tuple[str, ...]:
    """What would make it part of a longer syllable, word or number."""
    kinds = (_LETTERS, _FOREIGN, _DIGITS)
    return next((kind for kind in kinds if any(each[0] <= character <= each[-1] for each in kind)), ())


class Syllables:
    """The last syllable may carry an affix. ས and ར are also ordinary last letters, so there the words decide."""

    def __init__(self, text: str, notes: list[str]) -> None:
        self.notes = notes
        self._text = text.translate(dict.fromkeys(map(ord, _EMPHASIS)))
        self.crosses_sentences = not all(_class_of(each) or each in (_TSHEG, _VISARGA) for each in self._text)
        hides = bool(_HIDES_ACHUNG.search(self._text))
        self._host = self._text[:-1] if hides else self._text
        self._endings, self._doubtful = ["འ" if hides else ""], list[str]()
        if hides or _ENDS_OPEN.search(self._text):
            self._endings += ACHUNG_AFFIXES
            # མཁས is a word of its own, but ནམ་མཁས can only be ནམ་མཁའ.
            (self._endings if hides and _TSHEG in self._text else self._doubtful).extend("སར")

    def find(self, group: RowGroup) -> Ranges:
        text = Utf8(group.column("text"))
        start, end = self._hosts(text)
        row = np.repeat(np.arange(len(group.chosen)), np.diff(np.searchsorted(start, text.edges)))
        fits = group.chosen[row] & (end <= text.edges[row + 1])
        if self.crosses_sentences:
            # Its sentences may each stand elsewhere too, and yet nowhere else together. So it is never a repeat.
            last = text.last_rows(Ranges(row, start, end))
            fits |= (last > row) & (group.owners[last] == group.owners[row]) & group.in_scope[row]
        if (kind := _class_of(self._text[0])) and self._text not in ACHUNG_AFFIXES:
            width = len(self._text[0].encode())
            fits &= (start == text.edges[row]) | ~text.within(start - width, kind)
        hosts = Ranges(row, start, end).take(fits)
        found = self._ends(text, hosts, self._endings) > 0
        if len(unsure := np.flatnonzero(self._ends(text, hosts, self._doubtful))):
            row, _, end = _in_characters(group, text, hosts.take(unsure))
            found[unsure] |= group.numbers("token_ends")[group.tokens_at(row, end - 1)] == end
        return hosts.take(found)

    def _hosts(self, text: Utf8) -> tuple[Array, Array]:
        start = end = text.find(self._host[0])
        for run in _RUN.findall(self._host):
            if run[0] not in GAPS:
                for letter in run:
                    fits = text.holding(end, letter)
                    start, end = start[fits], _past_emphasis(text, end[fits] + len(letter.encode()))
                if self.crosses_sentences:  # but never inside a syllable
                    inside = end[:, None] - np.cumsum([len(each.encode()) for each in run[:0:-1]], dtype=int)
                    fits = np.flatnonzero(~text.at_edge(inside).any(axis=1))
                    start, end = start[fits], end[fits]
            else:
                # A tsheg may have a line break after it. A space alone is punctuation, unless the query has one too.
                after = text.skip(end, GAPS if run.strip(_TSHEG + _SPACE) else _TSHEG + _SPACE)
                fits = text.within(end, (_TSHEG,)) if run == _TSHEG else (after > end) | text.at_edge(end)
                fits |= text.within(end - 3, (_VISARGA,))
                start, end = start[fits], after[fits]
        return start, end

    def _ends(self, text: Utf8, hosts: Ranges, endings: list[str]) -> Array:
        """Where each host ends with one of the endings, or 0."""
        ends, limit, kind = np.zeros_like(hosts.end), text.edges[text.last_rows(hosts) + 1], _class_of(self._text[-1])
        starting = {letter: text.holding(hosts.end, letter) for letter in {ending[:1] for ending in endings}}
        for ending in endings:
            fits = starting[ending[:1]]
            if not len(fits := fits[text.holding(hosts.end[fits], ending)]):
                continue
            end = _past_emphasis(text, hosts.end[fits] + len(ending.encode()))
            goes_on = text.within(end, (*kind, _VISARGA) if kind == _LETTERS else kind)
            whole = (end == limit[fits]) | ((end < limit[fits]) & ~goes_on)
            ends[fits[whole]] = end[whole]
        return ends

    def in_characters(self, group: RowGroup, found: Ranges) -> Ranges:
        """With the affix, so that a syllable is shown whole."""
        text = Utf8(group.column("text"))
        return _in_characters(group, text, found._replace(end=self._ends(text, found, self._endings + self._doubtful)))

    def in_tokens(self, group: RowGroup, found: Ranges) -> Ranges:
        row, start, end = _in_characters(group, Utf8(group.column("text")), found)
        return Ranges(row, group.tokens_at(row, start), group.tokens_at(row, end - 1) + 1)

    def plain_forms(self, total: int) -> list[str]:
        return []


def _past_emphasis(text: Utf8, places: Array) -> Array:
    for mark in _EMPHASIS:
        places[text.holding(places, mark)] += len(mark.encode())
    return places


def _in_characters(group: RowGroup, text: Utf8, found: Ranges) -> Ranges:
    shifts = group.numbers("start") - text.characters_before(text.edges[:-1])
    start, end = text.characters_before(found.start), text.characters_before(found.end)
    return Ranges(found.row, start + shifts[found.row], end + shifts[text.last_rows(found)])
