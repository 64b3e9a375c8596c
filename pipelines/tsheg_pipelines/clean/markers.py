"""The folio, page and line markers of e-texts, and their editors' marks."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.codepoints import Texts, from_arrow
from tsheg_pipelines.clean.batch import Removal, Removed, edited, removal
from tsheg_pipelines.clean.whitespace import tidy, unwrapped

# The marks of the Derge e-texts and of OpenPecha's HFML. What they enclose stays, as it was printed.

ID = "[\U00030d40-\U000f4271]?"  # HFML may number each mark with one such character
_SYLLABLES = "[\u0f0b\u0f0c\u0f40-\u0fbc]{0,60}"
HFML_HINT = f"<{ID}(?:k[1-4]|au|[dgmqy])[ༀ-࿚]"

_TITLE = re.compile(rf"<{ID}(?:k[1-4]|au)([^<>]{{1,2000}})>|\({ID}(?:k[1-4]|au)([^()]{{1,2000}})\)")
_APPARATUS = re.compile(rf"<{ID}d(?![a-zA-Z])|d>(?<![a-zA-Z]d>)")  # a list of variants, apart from the text
_SPAN = re.compile(rf"<{ID}[gmqy](?![a-zA-Z])|[gmqy]>(?<![a-zA-Z].>)|#{ID}(?=[ༀ-࿚\r\n])")
_VARIANT = re.compile(rf"[{{(<]{ID}({_SYLLABLES}),{_SYLLABLES}[}})>]")  # as printed, then as an editor has it
_DOUBTFUL = re.compile(rf"\[{ID}(?:\? ?)?([\u0f0b-\u0f14\u0f40-\u0fbc ]{{1,200}})\]")


def without_editors_marks(text: str) -> tuple[str, int]:
    total = 0
    for pattern, kept in [
        (_VARIANT, r"\1"),
        (_DOUBTFUL, r"\1"),
        (_APPARATUS, "\n\n"),
        (_SPAN, ""),
        (_TITLE, r"\n\n\1\2\n\n"),
    ]:
        text, count = pattern.subn(kept, text)
        total += count
    return text, total


# Page numbers in brackets, which e-texts put wherever a page ended. Numbers of items and years look the same.

_NUMBER = r"[༼\[][0-9༠-༩]{1,3}[༽\]]|\([༠-༩]{1,3}\)"
PAGE_NUMBER_HINT = rf"[་༌ཀ-ྼ]\s*(?:{_NUMBER})\s*[ཀ-ཬ༄]"

_PATTERN = re.compile(_NUMBER)
_LAST_SYLLABLE, _FIRST_SYLLABLE = re.compile(r"([ཀ-ྼ]+)[་༌]?\s*\Z"), re.compile(r"\s*(?:༄[༄༅།\s]*)?([ཀ-ྼ]+)")
_FEWEST, _SHORTEST_PAGE, _SHORTEST_LINE = 3, 300, 30  # the last two in code points


def page_numbers(text: str) -> list[re.Match[str]]:
    runs: list[list[re.Match[str]]] = []
    awaited: dict[tuple[str, int], list[re.Match[str]]] = {}  # by bracket and number
    for found in _PATTERN.finditer(text):
        bracket, number = found[0][0], int(found[0][1:-1])
        if not (
            run := awaited.pop((bracket, number), None) or awaited.pop((bracket, number - 1), None)
        ):  # a blank page
            runs.append(run := [])
        run.append(found)
        awaited[bracket, number + 1] = run
    counts = Counter(found[0] for run in runs for found in run)
    pages = (run for run in runs if not _are_notes(run[0][0], counts) and _are_pages(run))
    return sorted((found for run in pages for found in run), key=lambda found: found.start())


def _are_pages(run: list[re.Match[str]]) -> bool:
    """They count up, far apart, and fall in mid-clause among any words."""
    if len(run) < _FEWEST:
        return False
    text, gap = run[0].string, median(after.start() - before.end() for before, after in pairwise(run))
    sides = [
        (_LAST_SYLLABLE.search(text, max(0, each.start() - 20), each.start()), _FIRST_SYLLABLE.match(text, each.end()))
        for each in run
    ]
    within = [(before[1], after[1]) for before, after in sides if before and after]
    is_varied = all(2 * len(set(side)) > min(len(within), 20) for side in zip(*within, strict=True))
    if gap >= _SHORTEST_PAGE:
        return is_varied and 4 * len(within) >= max(len(run), 5)
    return is_varied and gap >= _SHORTEST_LINE and int(run[0][0][1:-1]) > 2 and 3 * len(within) > 2 * len(run)


def _are_notes(first: str, counts: Counter[str]) -> bool:
    """Two of three signs: the marks have a Western bracket, a list repeats them, and they start at one."""
    return (first[0] != "༼") + (counts[first] > 1) + (int(first[1:-1]) <= 2) >= 2


_FOLIO = r"(?:[0-9]{1,4}x?[abAB]|[༠-༩]{1,4}[ནབ])(?:[.:][0-9༠-༩]{1,2})?"
_CATALOGUE = rf"\{{{ID}[DT][0-9]{{1,5}}[a-z]?(?:-[0-9]{{1,3}}[a-z]?)?\}}"
_MARKER = rf"\[{ID}{_FOLIO}\]|{_CATALOGUE}|@[0-9]{{2,4}}[AB]\b"
_NUMBERED_LINE = r"\n[ \t]*[\[(]?[0-9༠-༩]{1,5}[.)\]]?[ \t]*[ཀ-ཬ།][^\n]*[་༌] ?\r*\n"
_HINT = f"{_MARKER}|{_NUMBERED_LINE}|{HFML_HINT}|{PAGE_NUMBER_HINT}"
_OF_WRAPPED_TEXT = rf"[\r\n][ \t]*(?:{_MARKER})|{_NUMBERED_LINE}"

_ANY, _HFML = re.compile(_MARKER, re.ASCII), re.compile(HFML_HINT)
_GAP = "\ufdd0"  # a noncharacter, where a marker stood
_ACIP = re.compile(r"(?<=\S)(\s*+)@[0-9]{2,4}[AB]\s*+[༄༅*#]++[། \xa0,]*+")  # each leaf starts with a head mark
# A line of nothing but markers starts a page, and takes the blank lines around it along.
_PAGE_BREAK = re.compile(rf"(?:\A|(?<=[^\r\n]))(?:[\r\n]{{0,8}}^[ \t]{{0,8}}{_GAP}+[ \t\r]*$)++\s*", re.MULTILINE)
_IN_MID_CLAUSE = re.compile(rf"([་༌]) ?(\r?\n)?(?:{_GAP}[ \t]*+)++")
_HEAD_MARK = re.compile(
    rf"((?<=[^\r\n]{{40}}[་༌]) ?\r?\n?(?:{_GAP} *+)++)[༄༅]++[། \xa0]*+(?=[ཀ-ཬ])"
)  # not after a title
_FOR_A_TSHEG = re.compile(rf"{_GAP}(?<=[ཀ-ྼ].)(?=[ཀ-ཬ])")
_LINE_NUMBER = re.compile(r"^[ \t]{0,8}[\[(]?(\d{1,5})[.)\]]?[ \t]*(?=[\u0f00-\u0f1f\u0f40-\u0fbc])", re.MULTILINE)
_FEWEST_NUMBERED_LINES = 5


def unmarked(texts: pa.Array, removed: Removed, may_cut: Array | bool = True) -> Texts:
    """Tidy paragraphs. A text with markers at the starts of its lines is known to be wrapped."""
    tidied = tidy(from_arrow(edited(texts, _HINT, without_markers, removed, may_cut)))
    is_wrapped = np.zeros(len(texts), bool)
    if rows := list(removed):
        is_wrapped[rows] = pc.match_substring_regex(texts.take(rows), _OF_WRAPPED_TEXT).to_numpy(False)
    return Texts(*unwrapped(*tidied, is_wrapped))


def without_markers(text: str) -> tuple[str, list[Removal]]:
    markers, pages, marks = _ANY.findall(text), page_numbers(text), 0
    if not markers and _has_line_numbers(text):
        text, count = _LINE_NUMBER.subn("", text)
        return text, [removal("marker", count)]
    if pages:
        edges = [0, *(edge for page in pages for edge in page.span()), len(text)]
        text = _FOR_A_TSHEG.sub(
            f"་{_GAP}", _GAP.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        )
    if markers or pages:
        text = _ANY.sub(_GAP, _ACIP.sub(rf"\1{_GAP}", text) if "@" in text else text)
        text = _HEAD_MARK.sub(r"\1", _PAGE_BREAK.sub(f"\n{_GAP}", text))
        text = _IN_MID_CLAUSE.sub(r"\1\2", text).replace(_GAP, "")
    if markers or _HFML.search(text):
        text, marks = without_editors_marks(text)
    markers += [page[0] for page in pages]
    return text, [removal("marker", len(markers) + marks, " ".join(markers[:200]))] * bool(markers or marks)


def _has_line_numbers(text: str) -> bool:
    """Numbered items end in a shad. Numbered lines count up too, but many stop in mid-clause."""
    numbers = [int(number) for number in _LINE_NUMBER.findall(text)]
    lines = [line for line in map(str.rstrip, text.split("\n")) if line]
    counting = sum(after == before + 1 for before, after in pairwise(numbers))
    unfinished = sum(line[-1] in "་༌" for line in lines)
    return len(numbers) >= _FEWEST_NUMBERED_LINES and 3 * counting >= 2 * len(lines) and 3 * unfinished >= len(lines)
