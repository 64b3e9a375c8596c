"""A PDF page's lines, by where their letters stand. PDFium breaks a line at every vowel sign that is drawn raised."""

import ctypes
import math
import re
from functools import partial
from typing import Any, NamedTuple

from pypdfium2 import raw

from tsheg_pipelines.read.cuts import boilerplate, uncut
from tsheg_pipelines.read.lines import scripted

_MARKS = "\u0f35\u0f37\u0f39\u0f71-\u0f87\u0f8d-\u0fbc"
_NOTHING = "\ufffe"  # PDFium's sign for a hyphen at a line's end, and ours for a copy
_STRETCH = re.compile(f"[^\r\n]+(?:\r\n(?=[{_MARKS}])[^\r\n]+)*")
# PDFium guesses at spaces and breaks, and goes wrong beside a mark, which is drawn back over its letter.
_DOUBTFUL = re.compile(
    f" (?:(?=[{_MARKS}་])|(?<=[{_MARKS}] )|(?<=[་\u0f40-\u0f6c] )(?=[\u0f40-\u0f6c])) *+(?:\r\n)?|\r\n|[0-9༠-༩]+"
)
# Some programs map two glyphs to one vowel, and some to one whole stack.
_REPEATED = re.compile(f"([ཀ-ཬ][{_MARKS}]++)་?\\1|([\u0f72\u0f74\u0f7a\u0f7c])(?: |\r\n)?\\2")
_UNSPACED = re.compile(f"[{_MARKS}་]")
_ON_A_LETTER = {*re.findall(f"[{_MARKS}]", "".join(map(chr, range(0x0F00, 0x1000)))), *"\r\n ", _NOTHING}
_TALLEST_STACK = 8
_GAP, _GAP_AFTER_TSHEG, _GAP_BETWEEN_CELLS = 0.1, 0.2, 2.5  # of the font's size. Lines are justified after tshegs
_TIBETAN, _BEYOND_16_BITS = re.compile("[\u0f00-\u0fff]"), re.compile("[\U00010000-\U0010ffff]")
_TURNS = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}


class Line(NamedTuple):
    text: str
    left: float  # these two are shares of the page's width
    right: float
    height: float  # of its baseline, in points
    size: float
    draft: str  # the text with its cuts


class TextLayer:
    """Places count UTF-16 units of the page's text."""

    def __init__(self, page: Any) -> None:
        self._owner = page.get_textpage()
        self._layer, self._width, self._turn = self._owner.raw, page.get_width() or 1, _TURNS[page.get_rotation()]
        self._x, self._y, self._matrix, self._box = (
            ctypes.c_double(),
            ctypes.c_double(),
            raw.FS_MATRIX(),
            raw.FS_RECTF(),
        )
        (cos, sin), (left, bottom, right, top) = self._turn, page.get_bbox()
        self.middle: float = (cos * (bottom + top) - sin * (left + right)) / 2  # a height, as a line's is
        self.text: str = _BEYOND_16_BITS.sub(_as_pair, self._owner.get_text_range(errors="replace"))
        self._is_aligned = len(self.text) == self._owner.count_chars()
        self.text = _REPEATED.sub(self._once, self.text)

    def lines(self) -> list[Line]:
        starts: list[tuple[int, float, float, float]] = []
        for stretch in _STRETCH.finditer(self.text):
            x, y = self._origin(stretch.start())
            if not starts or abs(y - starts[-1][2]) > 0.7 * starts[-1][3]:
                starts.append((stretch.start(), x, y, self._size(stretch.start())))
        lines, is_tibetan = [], bool(_TIBETAN.search(self.text))
        limits = [*(each[0] for each in starts[1:]), len(self.text)]
        for (start, left, y, size), limit in zip(starts, limits, strict=False):
            if whole := self.text[start:limit].rstrip():
                last = start + len(whole) - 1
                size = max(size, self._size(last))
                draft = _DOUBTFUL.sub(partial(self._settled, start, size), whole) if is_tibetan else whole
                draft = draft.replace("\r\n", "").replace(_NOTHING, "").strip()
                right = self._origin(last)[0] / self._width
                if text := uncut(draft).strip():
                    lines.append(Line(text, left / self._width, right, y, size, draft))
        return lines

    def _once(self, found: re.Match[str]) -> str:
        """A copy that is drawn over the first is blanked, so that all places hold."""
        if stack := found[1]:
            first, copy, size = found.end(1) - 1, found.end() - 1, len(stack)
            is_later = self._origin(copy)[0] > self._origin(first)[0] + 0.1
            is_copy = is_later and self._extent(copy)[1] < self._extent(first)[1] + 0.01
        else:  # one glyph that stands for both is a Sanskrit vowel
            size, is_copy = len(found[0]) - 1, self._origin(found.end() - 1) != self._origin(found.start())
        return found[0][:-size] + _NOTHING * size if is_copy else found[0]

    def _settled(self, start: int, size: float, found: re.Match[str]) -> str:
        """White space stays if there is a gap on the page. The small number of a note goes."""
        text, at = found.string, found.start()
        if found[0].isspace():
            least = _GAP_AFTER_TSHEG if text[at - 1] == "་" else _GAP
            least = _GAP_BETWEEN_CELLS if _UNSPACED.match(text, found.end()) else least
            return " " * self._is_gap(start + at - 1, start + found.end(), least * size)
        small = found.end()
        while small > max(at, 1) and self._size(start + small - 1) < 0.8 * size:
            small -= 1
        if small == at and _TIBETAN.match(text[:at].rstrip()[-1:]):
            return boilerplate(found[0])
        return text[at:small] + scripted(text[small : found.end()], "sup")

    def _is_gap(self, before: int, after: int, least: float) -> bool:
        """Whether two characters stand that far apart. A mark that overhangs its letter does not count."""
        letter = before
        while letter > max(0, before - _TALLEST_STACK) and self.text[letter] in _ON_A_LETTER:
            letter -= 1
        edge, following = self._extent(letter)[1], self._extent(after)[0]
        for mark in range(letter + 1, before + 1):
            if following - edge > least and not self.text[mark].isspace():
                left, right = self._extent(mark)
                edge = right if left > edge - 0.01 else edge
        return following - edge > least

    def _index(self, place: int) -> int:
        return place if self._is_aligned else int(raw.FPDFText_GetCharIndexFromTextIndex(self._layer, place))

    def _extent(self, place: int) -> tuple[float, float]:
        """Where a character starts and ends along its line."""
        raw.FPDFText_GetLooseCharBox(self._layer, self._index(place), box := self._box)
        cos, sin = self._turn
        one, other = cos * box.left + sin * box.bottom, cos * box.right + sin * box.top
        return (one, other) if one < other else (other, one)

    def _origin(self, place: int) -> tuple[float, float]:
        """As the page is shown, which may be turned."""
        raw.FPDFText_GetCharOrigin(self._layer, self._index(place), self._x, self._y)
        (cos, sin), x, y = self._turn, self._x.value, self._y.value
        return (cos * x + sin * y, cos * y - sin * x) if math.isfinite(x + y) else (0, 0)

    def _size(self, place: int) -> float:
        raw.FPDFText_GetMatrix(self._layer, index := self._index(place), self._matrix)
        size = raw.FPDFText_GetFontSize(self._layer, index) * math.hypot(self._matrix.c, self._matrix.d)
        return float(abs(size)) if math.isfinite(size) else 0


def _as_pair(character: re.Match[str]) -> str:
    code = ord(character[0]) - 0x10000
    return chr(0xD800 + (code >> 10)) + chr(0xDC00 + (code & 0x3FF))
