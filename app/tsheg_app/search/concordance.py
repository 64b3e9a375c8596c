"""Each match, with the text on both sides, which is cut between syllables."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tsheg_app.search.row_groups import Place, Query, RowGroup, Spans, scan
from tsheg_app.search.scope import Scope


def ending(text: str, most: int) -> str:
    return text if len(text) <= most else text[-most:].split("་", 1)[-1]


def opening(text: str, most: int) -> str:
    return text if len(text) <= most else text[: text.rfind("་", 0, most) + 1 or most]


_CONTEXT = 60  # code points
_BATCH = 4096


class Line(NamedTuple):
    left: str
    match: str
    right: str
    doc_id: str
    sentence: int  # its `index`
    start: int  # in the document's text
    end: int
    site: str | None
    date: str | None
    title: str | None
    url: str | None


class Concordance(NamedTuple):
    total: int
    lines: list[Line]
    notes: list[str]  # on how the query was understood


def lines_of(group: RowGroup, spans: Spans) -> Iterator[Line]:
    """`spans` count characters. The context runs on into the sentences on either side."""
    texts, owners = group.column("text"), group.owners
    for first in range(0, len(spans.row), _BATCH):
        for row, start, end in zip(*(each[first : first + _BATCH].tolist() for each in spans), strict=True):
            text, document, origin = (
                texts[row].as_py(),
                group.documents[owners[row]],
                group.column("start")[row].as_py(),
            )
            left, right, before, after = text[:start], text[end:], row - 1, row + 1
            while len(left) < _CONTEXT and before >= 0 and owners[before] == owners[row]:
                left, before = f"{texts[before].as_py()} {left}", before - 1
            while len(right) < _CONTEXT and after < len(texts) and owners[after] == owners[row]:
                right, after = f"{right} {texts[after].as_py()}", after + 1
            shown = (
                each.replace("\n", " ") for each in (ending(left, _CONTEXT), text[start:end], opening(right, _CONTEXT))
            )
            place = document["doc_id"], group.column("index")[row].as_py(), origin + start, origin + end
            yield Line._make((*shown, *place, *(document[name] for name in ("site", "date", "title", "url"))))


def found_in(places: Iterable[Place], scope: Scope, query: Query) -> Iterator[tuple[RowGroup, Spans]]:
    return scan(places, scope, lambda group: (group, query.find(group)))


def page_of(places: Iterable[Place], scope: Scope, query: Query, start: int, end: int) -> Concordance:
    """In the order of the build, and in one pass with the total."""
    total, lines = 0, list[Line]()
    for group, found in found_in(places, scope, query):
        if len((shown := found.take(slice(max(start - total, 0), max(end - total, 0)))).row):
            lines += lines_of(group, query.in_characters(group, shown))
        total += len(found.row)
    return Concordance(total, lines, query.notes)
