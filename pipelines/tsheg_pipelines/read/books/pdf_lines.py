"""A PDF page's lines, by where their letters stand. PDFium breaks a line at every vowel sign that is drawn raised."""

import ctypes
import math
import re
from functools import partial
from typing import Any, NamedTuple

from pypdfium2 import raw

from tsheg_pipelines.read.lines import scripted

_MARKS = "\u0f35\u0f37\u0f39\u0f71-\u0f87\u0f8d-\u0fbc"
_STRETCH = re.compile(f"[^\r\n]+(?:\r\n(?=[{_MARKS}])[^\r\n]+)*")
_DOUBTFUL = re.compile(f" (?:(?=[{_MARKS}་])|(?<=[་\u0f40-\u0fbc] )(?=[\u0f40-\u0f6c]))|\r\n(?=[^{_MARKS}])|[0-9༠-༩]+")
_MAY_END_A_CLAUSE = re.compile("[ཀགཤ][\u0f71-\u0f80]? $")  # no shad is written after these, only a gap
_CLOSING_SHAD = re.compile("[^ །]།$")
_TIBETAN, _BEYOND_16_BITS = re.compile("[\u0f00-\u0fff]"), re.compile("[\U00010000-\U0010ffff]")
_TURNS = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}


class Line(NamedTuple):
    text: str
    left: float  # these two are shares of the page's width
    right: float
    height: float  # of its baseline, in points
    size: float


class TextLayer:
    """Places count UTF-16 units of the page's text."""

    def __init__(self, page: Any) -> None:
        self._owner = page.get_textpage()
        self._layer, self._width, self._turn = self._owner.raw, page.get_width() or 1, _TURNS[page.get_rotation()]
        self._x, self._y, self._matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        self.text: str = _BEYOND_16_BITS.sub(_as_pair, self._owner.get_text_range(errors="replace"))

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
                text = _DOUBTFUL.sub(partial(self._settled, start, size), whole) if is_tibetan else whole
                text = text.replace("\r\n", "").replace("\ufffe", "").strip()
                lines.append(Line(text, left / self._width, self._origin(last)[0] / self._width, y, size))
        return lines

    def _settled(self, start: int, size: float, found: re.Match[str]) -> str:
        """A space or a break that PDFium made up goes, and so does the small number of a note."""
        text, at = found.string, found.start()
        if found[0].isspace() and self._origin(start + found.end())[0] - self._origin(start + at - 1)[0] > 3 * size:
            return " "  # between a table's cells
        if found[0] == "\r\n":
            return " " * bool(_CLOSING_SHAD.search(text, max(at - 2, 0), at))  # the break may stand for a space
        if found[0] == " ":
            is_real = _MAY_END_A_CLAUSE.search(text, max(at - 2, 0), at + 1) or not self._is_generated(start + at)
            return " " if is_real and "ཀ" <= text[at + 1] <= "ཬ" else ""
        small = found.end()
        while small > max(at, 1) and self._size(start + small - 1) < 0.8 * size:
            small -= 1
        if small == at and _TIBETAN.match(text[:at].rstrip()[-1:]):
            return ""
        return text[at:small] + scripted(text[small : found.end()], "sup")

    def _index(self, place: int) -> int:
        return int(raw.FPDFText_GetCharIndexFromTextIndex(self._layer, place))

    def _is_generated(self, place: int) -> bool:
        return bool(raw.FPDFText_IsGenerated(self._layer, self._index(place)) == 1)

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
