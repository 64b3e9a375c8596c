"""Each match, with the text on both sides and what is needed to cite it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_app.search.row_groups import Array, Place, Query, Ranges, Result, RowGroup, flags, scan, view
from tsheg_app.search.scope import Scope
from tsheg_app.search.sorting import first_in_order, sort_keys
from tsheg_app.search.syllables import Syllables

_CONTEXT = 60  # code points
_LETTERS = "".join(map(chr, (0xF35, 0xF37, 0xF39, *range(0xF40, 0xFBD))))
_BATCH = 4096  # lines
_SORTED_BATCH = 100_000
_OF_A_DOCUMENT = ["site", "date", "title", "url", "source", "source_id"]
_MARKS = ["removed.list.element.start", "removed.list.element.label"]


class Line(NamedTuple):
    left: str
    match: str
    right: str
    doc_id: str
    sentence: int  # the `index` of the one that it starts in
    start: int  # in the document's text
    end: int
    site: str | None
    date: str | None
    title: str | None
    url: str | None
    source: str
    source_id: str | None
    page: str | None  # the label of the last page or folio mark before it


class Concordance(NamedTuple):
    total: int
    lines: list[Line]
    notes: list[str]  # on how the query was understood, and on what it left out


class Note(NamedTuple):
    """A remark on a result. With `matches`, it tells of what another query or the `undated` filter would give."""

    text: str
    matches: int | None = None
    query: str | None = None
    undated: bool = False

    def __str__(self) -> str:
        return self.text if self.matches is None else f"{self.matches:,} {self.text}"


def ending(text: str, most: int) -> str:
    """The end of a text, cut between syllables."""
    return text if len(text) <= most else text[-most:].lstrip(_LETTERS).removeprefix("་")


def opening(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rstrip(_LETTERS) or text[:most]


def _pages(documents: pa.Table, owners: Array, starts: Array) -> list[str | None]:
    """Builds of earlier releases did not record where their marks stood."""
    if "removed" not in documents.column_names:
        return [None] * len(starts)
    lists = documents["removed"].combine_chunks()
    is_page = pc.is_valid(lists.flatten().field("label"))
    marks, holders = lists.flatten().filter(is_page), view(lists.value_parent_indices())[flags(is_page)]
    places = (holders.astype(np.int64) << 32) + view(marks.field("start"))
    following = np.searchsorted(places, (owners.astype(np.int64) << 32) + starts, "right")
    has_page, labels = np.append(-1, holders)[following] == owners, marks.field("label")
    return [labels[at - 1].as_py() if has else None for at, has in zip(following.tolist(), has_page, strict=True)]


def _with_context(group: RowGroup, row: int, start: int, end: int) -> tuple[str, str, str]:
    """The context runs on into the sentences on either side. White space is shown as spaces."""
    texts, owners, starts = group.column("text"), group.owners, group.derived(_sentence_starts)
    text, first, after = texts[row].as_py(), row, row + 1
    while start - starts[first] < _CONTEXT and first and owners[first - 1] == owners[row]:
        first -= 1
        text = texts[first].as_py().ljust(starts[first + 1] - starts[first]) + text
    origin = starts[first]
    while origin + len(text) < end + _CONTEXT and after < len(starts) and owners[after] == owners[row]:
        text = text.ljust(starts[after] - origin) + texts[after].as_py()
        after += 1
    text, start, end = text.replace("\n", " "), start - origin, end - origin
    return ending(text[:start], _CONTEXT), text[start:end], opening(text[end:], _CONTEXT)


def _sentence_starts(group: RowGroup) -> list[int]:
    return list(group.numbers("start").tolist())


def lines_of(group: RowGroup, spans: Ranges) -> Iterator[Line]:
    """`spans` count characters."""
    documents = group.of_documents(["doc_id", *_OF_A_DOCUMENT, *_MARKS])
    facts = cache(lambda owner: [documents[name][owner].as_py() for name in ("doc_id", *_OF_A_DOCUMENT)])
    for first in range(0, len(spans.row), _BATCH):
        batch = spans.take(slice(first, first + _BATCH))
        owners, indexes = group.owners[batch.row], group.numbers("index")[batch.row]
        numbers = (each.tolist() for each in (*batch, owners, indexes))
        for row, start, end, owner, index, page in zip(*numbers, _pages(documents, owners, batch.start), strict=True):
            doc_id, *origin = facts(owner)
            yield Line._make((*_with_context(group, row, start, end), doc_id, index, start, end, *origin, page))


class Search:
    """One query over one part of a build. Its `total` and its notes are known once its lines have been read."""

    def __init__(self, places: Sequence[Place], scope: Scope, query: Query) -> None:
        self._places, self._scope, self._query = places, scope, query
        self.total = self._undated = 0

    def _scan(self, work: Callable[[RowGroup, Ranges], Result]) -> Iterator[tuple[int, Result]]:
        """For each place that has matches, its number and the work done on them."""

        def counted(group: RowGroup) -> tuple[int, int, Result | None]:
            found = placed = self._query.find(group)
            if self._scope.omits_undated and len(found.row):
                placed = found.take(~group.per_sentence(self._scope.is_undated)[found.row])
            return len(placed.row), len(found.row) - len(placed.row), work(group, placed) if len(placed.row) else None

        self.total = self._undated = 0
        scope = replace(self._scope, undated=None) if self._scope.omits_undated else self._scope
        for number, (count, undated, result) in enumerate(scan(self._places, scope, counted)):
            self.total += count
            self._undated += undated
            if result is not None:
                yield number, result

    def count(self) -> int:
        list(self._scan(lambda group, found: None))
        return self.total

    def lines(self, start: int, end: int, side: str | None) -> Iterator[Line]:
        """Those from `start` to `end`, in the order of the build or of their context on one side."""
        if side:
            yield from self._lines_at(self._ranked(side, end)[start:])
            return
        for _, (group, found) in self._scan(lambda group, found: (group, found)):
            before = self.total - len(found.row)
            if len((shown := found.take(slice(max(start - before, 0), max(end - before, 0)))).row):
                yield from lines_of(group, self._query.in_characters(group, shown))

    def _ranked(self, side: str, most: int) -> pa.Table:
        """Where the first `most` matches are."""

        def keyed(group: RowGroup, found: Ranges) -> pa.Table:
            spans = self._query.in_characters(group, found)
            return pa.table(sort_keys(group, spans, side) | spans._asdict())

        tables: list[pa.Table] = []
        for number, table in self._scan(keyed):
            tables.append(table.append_column("place", [np.full(len(table), number)]))
            if sum(map(len, tables)) > 2 * most + _SORTED_BATCH:
                tables = [first_in_order(tables, most)]
        return first_in_order(tables, most) if tables else pa.table({})

    def _lines_at(self, matches: pa.Table) -> Iterator[Line]:
        for first in range(0, len(matches), _SORTED_BATCH):
            batch = matches[first : first + _SORTED_BATCH]
            numbers, *edges = (view(batch[name].combine_chunks()) for name in ("place", *Ranges._fields))
            lines, needed = dict[int, Line](), np.unique(numbers)
            groups = scan((self._places[at] for at in needed), self._scope, lambda group: (group, group.column("text")))
            for number, (group, _) in zip(needed, groups, strict=True):
                here = np.flatnonzero(numbers == number)
                lines.update(zip(here.tolist(), lines_of(group, Ranges(*edges).take(here)), strict=True))
            yield from (lines[at] for at in range(len(batch)))

    def notes(self) -> list[Note]:
        notes = [Note(text) for text in self._query.notes]
        if self._undated:
            more = "more match is in a document" if self._undated == 1 else "more matches are in documents"
            notes.append(Note(f"{more} whose date is missing or too vague.", self._undated, undated=True))
        for text in self._query.plain_forms(self.total + self._undated):
            if (count := Search(self._places, self._scope, Syllables(text, [])).count()) > self.total:
                found = f"{'match' if count == 1 else 'matches'} of the plain query {text}"
                notes.append(
                    Note(f"{found}, which finds those syllables however they are cut into words.", count, text)
                )
        return notes
