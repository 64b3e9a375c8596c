"""TEI: each text as its source has it, with the title and author from its header."""

import re

from lxml import etree

from tsheg_pipelines.read.books.book import (
    Element,
    any_space,
    book_record,
    cut_out,
    drop,
    mark,
    mark_notes,
    name_of,
    text_of,
)
from tsheg_pipelines.read.cuts import boilerplate, hidden, page_mark
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, is_prose, laid_out, scripted
from tsheg_pipelines.read.records import Records, UnreadableError

_PRINTED_LINE, _NO_BREAK = "\x85", "\u1680"  # white space that no text uses, so that the layout may remove it
_FROM, _TO = "\ufde5", "\ufde6"  # noncharacters
_DELETED_SPAN = re.compile(f"{_FROM}([^{_FROM}{_TO}]*+){_TO}")
_BLOCKS = (
    "p ab head lg item cell div u speaker stage trailer byline dateline salute signed opener closer castItem "
    "titlePart docAuthor docDate docImprint zone entry sense"
)
_MARKS = dict.fromkeys(_BLOCKS.split(), PARAGRAPH) | {"l": LINE, "line": _PRINTED_LINE, "space": " "}
_BREAKS, _CHOICES, _NOTES = any_space("lb pb cb milestone"), any_space("choice app subst"), any_space("note figure")
_EDITORIAL = any_space("fw figDesc gap witDetail wit index listApp")
_AS_IN_THE_SOURCE = any_space("lem sic orig abbr")
_SCRIPT = re.compile(r"\b(su[pb])(?:er)?(?:script)?\b")
_PAGES = re.compile("page|pb|fol|leaf|side", re.IGNORECASE)  # a milestone's units


def records_of(root: Element) -> Records:
    works = [(work, body) for work in root.iter(*any_space("TEI TEI.2")) if (body := _body(work)) is not None]
    if not works:
        detail = f"it is XML, but no TEI text, PAGE or ALTO (its root is <{name_of(root)[:100]}>)"
        raise UnreadableError(f"{detail}. Save its text as JSONL", "no_text")
    for number, (work, body) in enumerate(works, 1):
        titles = "{*}teiHeader//{*}titleStmt/{*}"
        about = {name: text_of(work.find(titles + name)) for name in ("title", "author")}
        yield book_record(_draft(body), about, _laid_out, number)


def _body(work: Element) -> Element | None:
    """A transcription may be kept page by page, in place of a text."""
    text, pages = work.find("{*}text"), work.find("{*}sourceDoc")
    return pages if pages is not None and not text_of(text).strip() else text


def _draft(body: Element) -> str:
    drop(body, ["{*}binaryObject"])
    for element in body.iter(*_BREAKS, "{*}surface"):
        element.text = _sign_of(element) + (element.text or "")
    etree.strip_tags(body, "{*}rdgGrp")
    for choice in body.iter(*_CHOICES):  # the white space between readings is no part of any
        choice.text = None
        for reading in choice:
            reading.tail = None
    for styled in body.iter("{*}hi"):
        if not len(styled) and (script := _SCRIPT.search(styled.get("rend", styled.get("rendition", "")))):
            styled.text = scripted(styled.text or "", script[1])
    mark(body, _MARKS)
    _mark_deleted_spans(body)
    cut_out((each for each in body.iter("{*}del") if name_of(each.getparent()) != "restore"), hidden)
    cut_out(body.iter(*_EDITORIAL), boilerplate)
    cut_out((div for div in body.iter("{*}div") if div.get("type") in ("contents", "toc")), boilerplate)
    cut_out((each for choice in body.iter(*any_space("choice app")) for each in _variants(choice)), boilerplate)
    mark_notes(body.iter(*_NOTES))
    return _DELETED_SPAN.sub(lambda span: hidden(span[1]), text_of(body)).replace(_FROM, "").replace(_TO, "")


def _mark_deleted_spans(body: Element) -> None:
    """A long deletion runs from one empty element to another."""
    spans = {span.get("spanTo", "").lstrip("#"): span for span in body.iter("{*}delSpan")}
    for anchor in body.iter() if spans else ():
        if (span := spans.get(anchor.get("{http://www.w3.org/XML/1998/namespace}id"))) is not None:
            span.text, anchor.tail = _FROM, _TO + (anchor.tail or "")


def _sign_of(element: Element) -> str:
    name = name_of(element)
    starts_page = name in ("pb", "surface") or (name == "milestone" and _PAGES.match(element.get("unit", "")))
    gap = _NO_BREAK if element.get("break") == "no" else _PRINTED_LINE * (name == "lb")
    return gap + page_mark(element.get("n", "")) if starts_page else gap


def _variants(choice: Element) -> list[Element]:
    """All readings but the source's own, or else the first. An apparatus that stands apart only repeats the text."""
    readings = [each for each in choice if name_of(each) not in ("note", "t")]
    kept = next(choice.iterchildren(*_AS_IN_THE_SOURCE), next(iter(readings), None))
    return [each for each in readings if each is not kept or choice.get("from")]


def _laid_out(text: str) -> str:
    if _NO_BREAK in text:
        text = "".join(piece.strip(f" \t\n{_PRINTED_LINE}") for piece in text.split(_NO_BREAK))
    return laid_out(PARAGRAPH.join(map(_joined, filter(None, map(str.strip, text.split(PARAGRAPH))))))


def _joined(paragraph: str) -> str:
    """A printed line's end is a wrap in prose, but not in verse."""
    if _PRINTED_LINE not in paragraph:
        return flowed(paragraph)
    lines = [line for line in (each.strip(" \t\n") for each in paragraph.split(_PRINTED_LINE)) if line]
    is_wrapped = LINE in paragraph or is_prose(lines)
    return flowed(("\n" if is_wrapped else LINE).join(lines))
