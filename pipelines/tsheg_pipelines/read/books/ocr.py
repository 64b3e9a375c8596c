"""The XML that OCR programs write, PAGE and ALTO: its regions in reading order, with their lines joined."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PureWindowsPath
from typing import NamedTuple

from tsheg_pipelines.read.books.book import Element, book_record, name_of
from tsheg_pipelines.read.cuts import boilerplate, note, page_mark
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, is_prose
from tsheg_pipelines.read.records import Records

_FURNITURE = {"header", "footer", "page-number", "signature-mark", "catch-word", "TopMargin", "BottomMargin"}
_NOTES = {"footnote", "footnote-continued", "endnote", "marginalia", "caption", "LeftMargin", "RightMargin"}
_SET_APART = {"heading", "cell", "credit", "TOC-entry"}
_TSHEGS = ("་", "༌")
# Transkribus and eScriptorium keep these in the `custom` attribute.
_CUSTOM_INDEX, _CUSTOM_TYPE = re.compile(r"readingOrder \{index:(\d+)"), re.compile(r"structure \{type:([\w-]+)")


class Region(NamedTuple):
    kind: str
    lines: list[str]


class Page(NamedTuple):
    label: str
    regions: list[Region]


def records_of(root: Element) -> Records:
    pieces, runs_on = [], False
    for label, regions in FORMATS[name_of(root)](root):
        pieces.append(page_mark(label))
        for kind, lines in regions:
            if kind in _FURNITURE or kind in _NOTES:
                pieces.append((boilerplate if kind in _FURNITURE else note)(_joined(lines)))
            elif lines:
                pieces += ["" if runs_on and kind not in _SET_APART else PARAGRAPH, _joined(lines)]
                runs_on = kind not in _SET_APART and lines[-1].endswith(_TSHEGS)
    yield book_record("".join(pieces), {})


def _joined(lines: list[str]) -> str:
    """A line that stops after a tsheg goes on in the next. So does any line of prose."""
    gap = "\n" if is_prose(lines) else LINE
    return "".join(line if line.endswith(_TSHEGS) else line + gap for line in lines)


def _filled(lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(str.strip, lines)))


def _ranks(names: Iterable[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(filter(None, names))}


def _in_order(elements: Iterable[Element], ranks: dict[str, int]) -> list[Element]:
    """An element ranks as the nearest one round it that the reading order names. The rest come last."""

    def rank(element: Element) -> int:
        names = (each.get("id", each.get("ID")) for each in chain([element], element.iterancestors()))
        return next((ranks[name] for name in names if name in ranks), len(ranks))

    return sorted(elements, key=rank)


def _page_xml(root: Element) -> Iterator[Page]:
    for number, page in enumerate(root.iter("{*}Page"), 1):
        ranks = _ranks(name for order in page.iterchildren("{*}ReadingOrder") for name in _references(order))
        texts = (each for region in _by_index(page) for each in region.iter("{*}TextRegion", "{*}TableCell"))
        regions = [Region(_kind_of(region), _lines_of(region)) for region in _in_order(texts, ranks)]
        printed = (line for kind, lines in regions if kind == "page-number" for line in lines)
        yield Page(next(printed, PureWindowsPath(page.get("imageFilename", "")).stem or str(number)), regions)


def _by_index(elements: Iterable[Element]) -> list[Element]:
    def index(element: Element) -> int:
        custom = _CUSTOM_INDEX.search(element.get("custom", ""))
        digits = element.get("index", custom[1] if custom else "")[:9]
        return int(digits) if digits.isdecimal() else 10**9

    return sorted(elements, key=index)


def _references(group: Element) -> Iterator[str]:
    waiting = [group]
    while waiting:
        element = waiting.pop()
        yield element.get("regionRef", "")
        waiting += reversed(_by_index(element))


def _kind_of(region: Element) -> str:
    if name_of(region.getparent()) == "TableRegion":
        return "cell"
    custom = _CUSTOM_TYPE.search(region.get("custom", ""))
    return str(region.get("type", custom[1] if custom else ""))


def _lines_of(region: Element) -> list[str]:
    """A region's own text repeats that of its lines, and a line's that of its words."""
    lines = _filled(
        _reading_of(line) or flowed("\n".join(map(_reading_of, line.iterchildren("{*}Word"))))
        for line in _by_index(region.iterchildren("{*}TextLine"))
    )
    return lines if lines or region.find("{*}TextRegion") is not None else _filled(_reading_of(region).split("\n"))


def _reading_of(element: Element) -> str:
    """The best of its readings."""
    readings = _by_index(element.iterchildren("{*}TextEquiv"))
    texts = (each.findtext("{*}Unicode") or each.findtext("{*}PlainText") or "" for each in readings)
    return next(iter(_filled(texts)), "")


def _alto(root: Element) -> Iterator[Page]:
    ranks = _ranks(each.get("REF", "") for each in root.iter("{*}ElementRef"))
    for number, page in enumerate(root.iter("{*}Page"), 1):
        kinds = {block: name_of(space) for space in page for block in space.iter("{*}TextBlock")}
        blocks = _in_order(kinds, ranks)
        regions = [Region(kinds[block], _filled(map(_alto_line, block.iter("{*}TextLine")))) for block in blocks]
        yield Page(page.get("PRINTED_IMG_NR") or page.get("PHYSICAL_IMG_NR") or str(number), regions)


def _alto_line(line: Element) -> str:
    return flowed("\n".join(map(_alto_word, line.iterchildren("{*}String"))))


def _alto_word(word: Element) -> str:
    """One that a line's end parts is given whole at both of its halves."""
    if word.get("SUBS_TYPE") in ("HypPart1", "HypPart2") and (whole := word.get("SUBS_CONTENT")):
        return str(whole) if word.get("SUBS_TYPE") == "HypPart1" else ""
    return str(word.get("CONTENT", ""))


FORMATS = {"PcGts": _page_xml, "alto": _alto}
