"""The folio and line markers of e-texts."""

import re
from itertools import pairwise

from tsheg_pipelines.clean.batch import Removal, removal

_FOLIO = r"(?:[0-9]{1,4}x?[abAB]|[༠-༩]{1,4}[ནབ])(?:[.:][0-9༠-༩]{1,2})?"
_MARKER = rf"\[{_FOLIO}\]|\{{D[0-9]{{1,5}}[a-z]?(?:-[0-9]{{1,3}})?\}}|@[0-9]{{2,4}}[AB]\b"
MARKER_HINT = rf"{_MARKER}|\n[ \t]*[\[(]?[0-9༠-༩]{{1,5}}[.)\]]?[ \t]*[ཀ-ཬ།][^\n]*[་༌] ?\r*\n"

_ANY = re.compile(_MARKER)
# A line of nothing but markers starts a page, and takes the blank lines around it along.
_PAGE_BREAK = re.compile(
    rf"(?:\A|(?<=[^\r\n]))(?:[\r\n]{{0,8}}^[ \t]{{0,8}}(?:{_MARKER})+[ \t\r]*$)++\s*", re.MULTILINE
)
_VARIANT = re.compile(
    r"[{(]([\u0f0b\u0f40-\u0fbc]{0,60}),[\u0f0b\u0f40-\u0fbc]{0,60}[})]"
)  # as printed, then as an editor has it
_LINE_NUMBER = re.compile(r"^[ \t]{0,8}[\[(]?(\d{1,5})[.)\]]?[ \t]*(?=[\u0f00-\u0f1f\u0f40-\u0fbc])", re.MULTILINE)
_FEWEST_NUMBERED_LINES = 5


def without_markers(text: str) -> tuple[str, list[Removal]]:
    markers = _ANY.findall(text)
    if markers:
        text, variants = _VARIANT.subn(r"\1", _ANY.sub("", _PAGE_BREAK.sub("\n", text)))
        return text, [removal("marker", len(markers) + variants, " ".join(markers[:200]))]
    if _has_line_numbers(text):
        text, count = _LINE_NUMBER.subn("", text)
        return text, [removal("marker", count)]
    return text, []


def _has_line_numbers(text: str) -> bool:
    """Numbered items end in a shad. Numbered lines count up too, but many stop in mid-clause."""
    numbers = [int(number) for number in _LINE_NUMBER.findall(text)]
    lines = [line for line in map(str.rstrip, text.split("\n")) if line]
    counting = sum(after == before + 1 for before, after in pairwise(numbers))
    unfinished = sum(line[-1] in "་༌" for line in lines)
    return len(numbers) >= _FEWEST_NUMBERED_LINES and 3 * counting >= 2 * len(lines) and 3 * unfinished >= len(lines)
