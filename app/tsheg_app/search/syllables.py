"""A plain query: syllables in a row, however they are cut into words."""

import re

import numpy as np

from tsheg_app.search.row_groups import Array, RowGroup, Spans, Utf8

_TSHEG, _SPACE, _SHADS, _EMPHASIS = "་", " \n", "།༎༏༐༑༔", "\u0f35\u0f37"
_VISARGA = "\u0f7f"  # it ends its syllable, with no tsheg
GAPS = _TSHEG + _SPACE + _SHADS
_LETTERS = ("ཀ\u0f7e", "\u0f80\u0f84", "\u0f90\u0fbc", "\u0f39", *_EMPHASIS)
_FOREIGN = ("AZ", "az", "09")
_DIGITS = ("༠༩",)
_PIECE = re.compile(f"[{GAPS}]+|.")
ACHUNG_AFFIXES = ("འི", "འིས", "འོ", "འང", "འམ", "འིའོ", "འིའང", "འིའམ")
_HIDES_ACHUNG = re.compile("[ཀ-\u0fbc]འ$")
_ENDS_OPEN = re.compile("(?:[\u0f71-\u0f7d\u0f80\u0f90-\u0fbc]|(?<![ཀ-\u0fbc])[ཀ-ཬ])$")


def _class_of(character: str) -> tuple[str, ...]:
    """What would make it part of a longer syllable, word or number."""
    kinds = (_LETTERS, _FOREIGN, _DIGITS)
    return next((kind for kind in kinds if any(each[0] <= character <= each[-1] for each in kind)), ())


class Syllables:
    """The last syllable may carry an affix. ས and ར are also ordinary last letters, so there the words decide."""

    def __init__(self, text: str, notes: list[str]) -> None:
        self.notes, self.columns = notes, {"text"}
        self._text = text.translate(dict.fromkeys(map(ord, _EMPHASIS)))
        hides = bool(_HIDES_ACHUNG.search(self._text))
        self._host = self._text[:-1] if hides else self._text
        self._endings, self._doubtful = ["འ" if hides else ""], list[str]()
        if hides or _ENDS_OPEN.search(self._text):
            self._endings += ACHUNG_AFFIXES
            # མཁས is a word of its own, but ནམ་མཁས can only be ནམ་མཁའ.
            (self._endings if hides and _TSHEG in self._text else self._doubtful).extend("སར")

    def find(self, group: RowGroup) -> Spans:
        text = Utf8(group.column("text"))
        start, end = self._hosts(text)
        row = np.repeat(np.arange(len(group.chosen)), np.diff(np.searchsorted(start, text.edges)))
        fits = group.chosen[row] & (end <= text.edges[row + 1])
        if (kind := _class_of(self._text[0])) and self._text not in ACHUNG_AFFIXES:
            width = len(self._text[0].encode())
            fits &= (start == text.edges[row]) | ~text.within(start - width, kind)
        hosts = Spans(row, start, end).take(fits)
        found = self._ends(text, hosts, self._endings) > 0
        if len(unsure := np.flatnonzero(self._ends(text, hosts, self._doubtful))):
            found[unsure] |= _ends_a_token(group, _in_characters(text, hosts.take(unsure)))
        return hosts.take(found)

    def _hosts(self, text: Utf8) -> tuple[Array, Array]:
        start = end = text.find(self._host[0])
        for piece in _PIECE.findall(self._host):
            if piece[0] not in GAPS:
                fits = text.holding(end, piece)
                start, end = start[fits], _past_emphasis(text, end[fits] + len(piece.encode()))
            else:
                # A tsheg may have a line break after it. A space alone is punctuation, unless the query has one too.
                after = text.skip(end, GAPS if piece.strip(_TSHEG + _SPACE) else _TSHEG + _SPACE)
                fits = text.within(end, (_TSHEG,)) if piece == _TSHEG else after > end
                fits |= text.within(end - 3, (_VISARGA,))
                start, end = start[fits], after[fits]
        return start, end

    def _ends(self, text: Utf8, hosts: Spans, endings: list[str]) -> Array:
        """Where each host ends with one of the endings, or 0."""
        ends, limit, kind = np.zeros_like(hosts.end), text.edges[hosts.row + 1], _class_of(self._text[-1])
        starting = {letter: text.holding(hosts.end, letter) for letter in {ending[:1] for ending in endings}}
        for ending in endings:
            own = starting[ending[:1]]
            if not len(own := own[text.holding(hosts.end[own], ending)]):
                continue
            end = _past_emphasis(text, hosts.end[own] + len(ending.encode()))
            goes_on = text.within(end, (*kind, _VISARGA) if kind == _LETTERS else kind)
            whole = (end == limit[own]) | ((end < limit[own]) & ~goes_on)
            ends[own[whole]] = end[whole]
        return ends

    def in_characters(self, group: RowGroup, found: Spans) -> Spans:
        """With the affix, so that a syllable is shown whole."""
        text = Utf8(group.column("text"))
        return _in_characters(text, found._replace(end=self._ends(text, found, self._endings + self._doubtful)))

    def in_tokens(self, group: RowGroup, found: Spans) -> Spans:
        row, start, end = _in_characters(Utf8(group.column("text")), found)
        ends, origins = _token_ends(group)
        first, last = (np.searchsorted(ends, origins[row] + edge, "right") for edge in (start, end - 1))
        return Spans(row, first, last + 1)


def _past_emphasis(text: Utf8, places: Array) -> Array:
    for mark in _EMPHASIS:
        places[text.holding(places, mark)] += len(mark.encode())
    return places


def _in_characters(text: Utf8, found: Spans) -> Spans:
    origin = text.characters_before(text.edges[found.row])
    return Spans(found.row, text.characters_before(found.start) - origin, text.characters_before(found.end) - origin)


def _token_ends(group: RowGroup) -> tuple[Array, Array]:
    """Each token's end and each sentence's start, on one rising scale."""
    scale = np.arange(len(group.chosen)) << 32
    return group.per_token(scale) + group.numbers("token_ends"), scale + group.numbers("start")


def _ends_a_token(group: RowGroup, found: Spans) -> Array:
    ends, origins = _token_ends(group)
    wanted = origins[found.row] + found.end
    return np.asarray(ends.take(np.searchsorted(ends, wanted), mode="clip") == wanted)
