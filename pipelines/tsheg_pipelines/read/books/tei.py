"""TEI: each text as its source has it, with the title and author from its header."""

from typing import IO

from tsheg_pipelines.read.books.book import (
    LARGEST_MARKUP,
    Element,
    any_space,
    book_record,
    drop,
    mark,
    parsed,
    text_of,
    with_notes_last,
)
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, is_prose, laid_out
from tsheg_pipelines.read.records import Records, UnreadableError

_PRINTED_LINE = "\ufdd2"  # a noncharacter
_BLOCKS = "p ab head lg item cell div speaker stage trailer byline dateline salute signed titlePart docAuthor"
_MARKS = dict.fromkeys(_BLOCKS.split(), PARAGRAPH) | {"l": LINE, "lb": _PRINTED_LINE, "space": " "}
_UNSEEN = any_space("fw del figDesc gap binaryObject witDetail")
_AS_IN_THE_SOURCE = any_space("lem sic orig abbr")


def records_of(stream: IO[bytes]) -> Records:
    root = parsed(stream.read(LARGEST_MARKUP + 1))
    works = [work for work in root.iter(*any_space("TEI TEI.2")) if work.find("{*}text") is not None]
    if not works:
        name = root.tag.rpartition("}")[2][:100]
        raise UnreadableError(f"it is XML, but no TEI text (its root is <{name}>). Save its text as JSONL", "no_text")
    for number, work in enumerate(works, 1):
        title, author = (
            text_of(work.find(f"{{*}}teiHeader//{{*}}titleStmt/{{*}}{name}")) for name in ("title", "author")
        )
        yield book_record(_text(work.find("{*}text")), number, title=title, author=author)


def _text(body: Element) -> str:
    drop(body, _UNSEEN)
    for choice in reversed(list(body.iter(*any_space("choice app subst")))):
        _choose(choice)
    mark(body, _MARKS)
    text = with_notes_last(body, any_space("note figure"))
    return laid_out(PARAGRAPH.join(map(_joined, filter(None, map(str.strip, text.split(PARAGRAPH))))))


def _choose(choice: Element) -> None:
    """Of several readings one stays, and none of the white space between them."""
    readings = [each for each in choice if not each.tag.endswith("note")]
    kept = next(choice.iterchildren(*_AS_IN_THE_SOURCE), readings[0] if readings else None)
    choice.text = None
    for each in choice:
        each.tail = None
    for each in readings:
        if each is not kept:
            each.clear()


def _joined(paragraph: str) -> str:
    """A printed line's end is a wrap in prose, but not in verse."""
    if _PRINTED_LINE not in paragraph:
        return flowed(paragraph)
    lines = [line for line in (each.strip(" \t\n") for each in paragraph.split(_PRINTED_LINE)) if line]
    is_wrapped = LINE in paragraph or is_prose(lines)
    return flowed(("\n" if is_wrapped else LINE).join(lines))
