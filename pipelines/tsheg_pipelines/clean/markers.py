"""The folio, page and line marks of e-texts, and their editors' marks. Prose has such signs, so each needs evidence."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.codepoints import Texts, to_arrow
from tsheg_pipelines.clean.batch import hinted
from tsheg_pipelines.clean.cuts import Draft, Edit
from tsheg_pipelines.clean.whitespace import GAP, tidy, unwrapped

MARKER = "marker"
Match = re.Match[str]

# Folio marks, such as [12b.3] and @012B, and catalogue numbers, such as {D1}.

_ID = "[\U00030d40-\U0010fffd]?"  # OpenPecha's HFML may number each mark with one such character
_SIDE = r"[0-9]{1,4}x?[abAB]|[༠-༩]{1,4}[ནབ]"
_FOLIO = rf"\[{_ID}({_SIDE})([.:][0-9༠-༩]{{1,2}})?\]"
_ACIP_FOLIO = r"@([0-9]{2,4}[AB])()\b"
_CATALOGUE = rf"\{{{_ID}[DT][0-9]{{1,5}}[a-z]?(?:-[0-9]{{1,3}}[a-z]?)?\}}"
_FOLIOS = [re.compile(_FOLIO), re.compile(_ACIP_FOLIO, re.ASCII)]
_CATALOGUES = re.compile(_CATALOGUE)
_LEAF_HEAD = re.compile(r"[ \r\n]*+[༄༅]++[། \xa0]*+(?=[ཀ-ཬ])")
_ACIP_LEAF_HEAD = re.compile(r"\s*+[༄༅*#]++[། \xa0,]*+")
_IN_MID_CLAUSE = re.compile(r"[^\r\n]{40}[་༌]\s*(?:\[[^\]]{1,12}\]\s*)*\Z")  # a short line may be a title
_SHORTEST_PAGE, _SHORTEST_LINE = 300, 30  # code points


def _folios(text: str) -> list[Match]:
    """Those of each style, if they are the text's own and not references to another's."""
    return [mark for style in _FOLIOS if _are_folios(marks := list(style.finditer(text))) for mark in marks]


def _are_folios(marks: list[Match]) -> bool:
    """They follow each other as sides do, and they open lines or have text between them."""
    if not marks:
        return False
    text, sample = marks[0].string, marks[:200]
    if len(marks) == 1:
        mark = marks[0]
        has_a_line = _opens_line(mark) and (bool(mark[2]) or text[mark.end() : mark.end() + 1] in "\r\n")
        return has_a_line or not text[: mark.start()].strip() or bool(_LEAF_HEAD.match(text, mark.end()))
    steps = [_side_number(after[1]) - _side_number(before[1]) for before, after in pairwise(sample)]
    are_in_order = 3 * sum(0 <= step <= 3 for step in steps) >= 2 * len(steps)
    gap = median(after.start() - before.end() for before, after in pairwise(sample))
    if 2 * sum(map(_opens_line, sample)) > len(sample):
        return are_in_order or gap >= _SHORTEST_PAGE or any(mark[2] for mark in sample)
    least_gap = _SHORTEST_LINE if len(marks) > 2 or _opens_line(marks[0]) else _SHORTEST_PAGE
    return are_in_order and any(steps) and gap >= least_gap


def _opens_line(mark: Match) -> bool:
    before = mark.string[max(0, mark.start() - 8) : mark.start()].rstrip(" \t\ufeff")
    return not before or before[-1] in "\r\n\f"


def _side_number(label: str) -> int:
    return 2 * int(label[:-1].rstrip("x")) + (label[-1] in "bBབ")


def _without_mark(mark: Match, label: str) -> Edit:
    """Where a page ends in mid-clause, the next leaf's head mark and any blank line go with its number."""
    text, (start, end) = mark.string, mark.span()
    is_acip = text[start] == "@"
    head = (_ACIP_LEAF_HEAD if is_acip else _LEAF_HEAD).match(text, end)
    if head or text.endswith(("\n\n", "\n\r\n"), 0, start):
        near = max(0, start - 80)
        before = text[near:start].rstrip()
        in_mid_clause = before.endswith(("་", "༌")) if is_acip else bool(_IN_MID_CLAUSE.search(before))
        if head and (in_mid_clause or (is_acip and before)):
            end = head.end()
        if in_mid_clause and before[-1] in "་༌" and text.count("\n", near + len(before), start) > 1:
            start = near + len(before)
    return Edit(start, end, MARKER, GAP, label)


# Page numbers in brackets, which e-texts put wherever a page ended. Numbers of items and years look the same.

_NUMBER = r"[༼\[][0-9༠-༩]{1,3}[༽\]]|\([༠-༩]{1,3}\)"
PAGE_NUMBER_HINT = rf"[་༌ཀ-ྼ]\s*(?:{_NUMBER})\s*[ཀ-ཬ༄]"
_NUMBERS = re.compile(r"[༼\[(](?:(?<!\()[0-9༠-༩]{1,3}[༽\]]|(?<=\()[༠-༩]{1,3}\))")
_LAST_SYLLABLE, _FIRST_SYLLABLE = re.compile(r"([ཀ-ྼ]+)(?:[་༌]\s*)?\Z"), re.compile(r"\s*(?:༄[༄༅།\s]*)?([ཀ-ྼ]+)")
_FOR_A_TSHEG = re.compile(r"[ཀ-ྼ][^ཀ-ྼ]+[ཀ-ཬ]")
_FEWEST_PAGES = 3


def _page_numbers(text: str) -> Iterator[Edit]:
    runs: list[list[Match]] = []
    awaited: dict[tuple[str, int], list[Match]] = {}  # by bracket and number
    for found in _NUMBERS.finditer(text):
        bracket, number = found[0][0], int(found[0][1:-1])
        run = awaited.pop((bracket, number), None) or awaited.pop((bracket, number - 1), None)  # after a blank page
        if not run:
            runs.append(run := [])
        run.append(found)
        awaited[bracket, number + 1] = run
    counts = Counter(found[0] for run in runs for found in run)
    for run in runs:
        for page in run if not _are_notes(run[0][0], counts) and _are_pages(run) else ():
            edit = _without_mark(page, page[0][1:-1])
            is_for_a_tsheg = page.start() and _FOR_A_TSHEG.fullmatch(text, page.start() - 1, page.end() + 1)
            yield edit._replace(replacement="་") if is_for_a_tsheg else edit


def _are_pages(run: list[Match]) -> bool:
    """They count up, far apart, and fall in mid-clause among any words."""
    if len(run) < _FEWEST_PAGES:
        return False
    text, gap = run[0].string, median(after.start() - before.end() for before, after in pairwise(run))
    sides = [
        (_LAST_SYLLABLE.search(text, max(0, each.start() - 20), each.start()), _FIRST_SYLLABLE.match(text, each.end()))
        for each in run
    ]
    within = [(before[1], after[1]) for before, after in sides if before and after]
    is_varied = all(map(_is_varied, zip(*within, strict=True)))
    if gap >= _SHORTEST_PAGE:
        return is_varied and 4 * len(within) >= max(len(run), 5)
    return is_varied and gap >= _SHORTEST_LINE and int(run[0][0][1:-1]) > 2 and 3 * len(within) > 2 * len(run)


def _is_varied(syllables: tuple[str, ...]) -> bool:
    """A number that belongs to the text has the same word beside it each time, such as "year" or "article"."""
    return 2 * len(set(syllables)) > min(len(syllables), 20)


def _are_notes(first: str, counts: Counter[str]) -> bool:
    """Two of three signs: the marks have a Western bracket, a list repeats them, and they start at one."""
    return (first[0] != "༼") + (counts[first] > 1) + (int(first[1:-1]) <= 2) >= 2


# The lines that converters and OCR programs write between pages: "-- page 3 --", "[Page 3]", "3 of 20", "- 3 -".

_RULE = r"[-–—=_*#~<>\[\](){}|!/ \t]"
_PAGE_WORD = r"(?:[Pp]age|PAGE|[Pp]g?\.|第|ཤོག་(?:གྲངས|ངོས|ལྷེ)[་།]?)"
_OF_ALL_PAGES = r" ?(?:of|/) ?[0-9]{1,4}| ?[页頁]"
_PAGE_LINE = rf"({_RULE}{{0,80}})({_PAGE_WORD}[ :_#-]{{0,2}})?([0-9༠-༩]{{1,4}})({_OF_ALL_PAGES})?({_RULE}{{0,80}})"
_PAGE_LINE_HINT = rf"(?:^|[\n\f]){_PAGE_LINE}\r*(?:\n|$)"
_PAGE_LINES = re.compile(rf"\n\f?{_PAGE_LINE}(?=\r*(?:\n|\Z))")
_WRAP, _SPACES = re.compile(r"[་༌] ?\r*\n[ཀ-ཬ]"), re.compile(r"\s*")


def _page_lines(text: str) -> Iterator[Edit]:
    """Such a line says "page" between rules. With only one of those signs, the numbers must also count up."""
    lines = [line for line in _PAGE_LINES.finditer(f"\n{text}") if line[2] or line[4] or _is_ruled(line)]
    numbers = [int(line[3]) for line in lines]
    counting = sum(0 < after - before <= 2 for before, after in pairwise(numbers))
    count_up = counting > 0 and 2 * counting >= len(lines)
    is_wrapped = bool(lines and _WRAP.search(text))
    for line in lines:
        start, end = line.start(), line.end() - 1
        before = text[max(0, start - 80) : start].rstrip()
        in_mid_clause = bool(_IN_MID_CLAUSE.search(before))
        is_named = bool(line[2] or (line[4] and ("/" not in line[4] or _is_ruled(line))))
        if (is_named and (count_up or _is_ruled(line))) or (count_up and _break_clauses(lines)):
            if in_mid_clause and not is_wrapped and (spaces := _SPACES.match(text, end)):
                start, end = max(0, start - 80) + len(before), spaces.end()
            yield Edit(start, end, MARKER, GAP, line[3])


def _is_ruled(line: Match) -> bool:
    """Round brackets are no rule: they cite the page of a quotation."""
    return bool(line[1].strip("( \t") and line[5].strip())


def _break_clauses(lines: list[Match]) -> bool:
    """The numbers of a poem's verses never stand in mid-clause."""
    befores = [line.string[max(0, line.start() - 80) : line.start()] for line in lines[:20]]
    return lines[0][1].strip()[:1] in ("", *"-–—") and 4 * sum(bool(_IN_MID_CLAUSE.search(b)) for b in befores) >= len(
        befores
    )


# Numbers down the margin.

_NUMBERED_LINE = r"\n[ \t]*[\[(]?[0-9༠-༩]{1,5}[.)\]]?[ \t]*[ཀ-ཬ།][^\n]*[་༌] ?\r*\n"
_LINE_NUMBER = re.compile(r"\n([ \t]{0,8}[\[(]?(\d{1,5})[.)\]]?[ \t]*)(?=[\u0f00-\u0f1f\u0f40-\u0fbc])(.*)")
_INNER_SHAD = re.compile(r"[།༔][ །]*[ཀ-ཬ]")
_COUNTING_WORD = re.compile(r"(?:ལོ(?:ར|འི)?|ཟླ|ཚེས|ཉིན|པ(?:ར|འི)?)[་།]")
_FEWEST_NUMBERED_LINES = 5


def _line_numbers(text: str) -> list[Edit]:
    """They count up through prose that runs on from line to line. Years, days and the items of a list do not."""
    numbered = list(_LINE_NUMBER.finditer(f"\n{text}"))
    if len(numbered) < _FEWEST_NUMBERED_LINES:
        return []
    numbers, lines = [int(each[2]) for each in numbered], [each[3].rstrip() for each in numbered]
    counting = sum(after == before + 1 for before, after in pairwise(numbers))
    if 3 * counting < 2 * sum(bool(line.strip()) for line in text.split("\n")) or min(numbers) >= 1000:
        return []
    unfinished, run_on = sum(line[-1] in "་༌" for line in lines), sum(bool(_INNER_SHAD.search(line)) for line in lines)
    dates = sum(bool(_COUNTING_WORD.match(line)) for line in lines)
    if 3 * min(unfinished, run_on) < len(lines) or 2 * dates > len(lines):
        return []
    return [Edit(each.start(1) - 1, each.end(1) - 1, MARKER) for each in numbered]


# The marks of the Derge e-texts' editors and of HFML. What they enclose stays, as it was printed.

_SYLLABLES = "[\u0f0b\u0f0c\u0f40-\u0fbc]{0,60}"
_HFML_HINT = f"<{_ID}(?:k[1-4]|au|[dgmqy])[ༀ-࿚]"
_HFML = re.compile(_HFML_HINT)
_VARIANT = re.compile(rf"[{{(<]{_ID}({_SYLLABLES}),({_SYLLABLES})[}})>]")  # as printed, then as an editor has it
_DOUBTFUL = re.compile(rf"\[{_ID}(?:\? ?)?([\u0f0b-\u0f14\u0f40-\u0fbc ]{{1,200}})\]")
_NOTE_SIGN = re.compile(rf"#{_ID}(?=[ༀ-࿚\r\n])")
_TITLES = [
    re.compile(rf"<{_ID}(?:k[1-4]|au)((?:[^<>]|<[^<>]{{1,200}}>){{1,2000}}+)>"),
    re.compile(rf"\({_ID}(?:k[1-4]|au)((?:[^()]|\([^()]{{1,200}}\)){{1,2000}}+)\)"),
]
_OPENING_TAG, _CLOSING_TAG = re.compile(rf"<{_ID}([dgmqy])(?![a-zA-Z])"), re.compile(r">(?<=([dgmqy])>)(?<![a-zA-Z].>)")
_APART = {"d": "\n\n"}  # a list of variants is no part of the text beside it


def _editors_marks(text: str) -> Iterator[Edit]:
    enclosing = [(each, "") for each in _VARIANT.finditer(text) if _are_readings(each[1], each[2])]
    enclosing += [(each, "") for each in _DOUBTFUL.finditer(text)]
    enclosing += [(each, "\n\n") for style in _TITLES for each in style.finditer(text)]
    for each, gap in enclosing:
        yield Edit(each.start(), each.start(1), MARKER, gap)
        yield Edit(each.end(1), each.end(), MARKER, gap)
    yield from (Edit(*sign.span(), MARKER) for sign in _NOTE_SIGN.finditer(text))
    yield from (Edit(*tag.span(), MARKER, _APART.get(tag[1], "")) for tag in _OPENING_TAG.finditer(text))
    yield from (Edit(tag.start(1), tag.end(), MARKER, _APART.get(tag[1], "")) for tag in _CLOSING_TAG.finditer(text))


def _are_readings(printed: str, corrected: str) -> bool:
    """Two readings of one place are a syllable each, or much alike. Two items of a list are neither."""
    is_short = all("་" not in each.strip("་") for each in (printed, corrected))
    return is_short or not (printed and corrected) or SequenceMatcher(None, printed, corrected).ratio() > 0.55


_MARK = f"{_FOLIO}|{_CATALOGUE}|{_ACIP_FOLIO}"
_HINT = f"{_MARK}|{_NUMBERED_LINE}|{_HFML_HINT}|{PAGE_NUMBER_HINT}|{_PAGE_LINE_HINT}"
_OF_WRAPPED_TEXT = rf"[\r\n][ \t]*(?:{_MARK})|{_NUMBERED_LINE}"


def marks_in(text: str) -> list[Edit]:
    folios, numbers = _folios(text), list(_CATALOGUES.finditer(text))
    # Any e-text may have folio marks, and a catalogue opens each line with a number.
    has_its_number = bool(numbers) and bool(folios or (len(numbers) == 1 and _opens_line(numbers[0])))
    is_edition = has_its_number or any(mark[2] for mark in folios) or bool(_HFML.search(text))
    edits = [_without_mark(mark, mark[1]) for mark in folios]
    if is_edition:
        edits += [Edit(*number.span(), MARKER, GAP) for number in numbers]
        edits += _editors_marks(text)
    edits += [] if folios else _line_numbers(text)
    edits += [*_page_numbers(text), *_page_lines(text)]
    apart: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit.start):
        if not apart or edit.start >= apart[-1].end:
            apart.append(edit)
    return apart


def unmarked(draft: Draft, may_cut: Array | bool = True) -> Texts:
    """Cut the draft's marks, and give its texts as tidy paragraphs. Marks that open lines show that they are wraps."""
    written = draft.texts
    draft.cut(
        {
            row: marks_in(written[row].as_py())
            for row in np.flatnonzero(may_cut & hinted(written, _HINT, draft.codes)).tolist()
        }
    )
    rows = np.unique(draft.cuts["row"].filter(pc.equal(draft.cuts["kind"], MARKER)).to_numpy())
    is_wrapped = np.zeros(len(written), bool)
    is_wrapped[rows] = pc.match_substring_regex(written.take(rows), _OF_WRAPPED_TEXT).to_numpy(False)
    return Texts(*unwrapped(*tidy(draft.codes), is_wrapped))


def without_markup(text: str) -> str:
    return str(to_arrow(unmarked(Draft(pa.array([text]))))[0].as_py())
