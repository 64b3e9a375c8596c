"""A table by the name that the command and the dashboard know it by, and rows for a terminal, a sheet or a program."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa

from tsheg.layers import LEMMAS
from tsheg_app.progress import printable
from tsheg_app.search.concordance import Line, Note
from tsheg_app.search.corpus import LINK_TABLES, LISTS, Filters, Searchable
from tsheg_app.search.narrowing import Narrowing
from tsheg_app.search.queries import as_pattern, exactly
from tsheg_app.search.scope import PARTS, one_of

# What each table can be counted by, or narrowed to. The first is the default.
TABLES: dict[str, Sequence[str]] = {
    "frequencies": LISTS,
    "distribution": PARTS,
    "collocations": LISTS,
    **{name: ("", *shape.labels) for name, shape in LINK_TABLES.items()},
    "keywords": LISTS,
}
WITHOUT_QUERY = ("frequencies", "keywords")
_FORMULA = re.compile(r"\s*[-=+@－＝＋＠]|[\t\r]")


class Question(NamedTuple):
    table: str
    query: str
    by: str
    window: tuple[int, int]

    def answer(self, corpus: Searchable, filters: Filters) -> pa.Table:
        match self.table:
            case "frequencies":
                return corpus.frequencies(self.query, self.by, **filters)
            case "distribution":
                return corpus.distribution(self.query, self.by, **filters)
            case "collocations":
                return corpus.collocations(self.query, self.by, *self.window, **filters)
            case "keywords":
                return corpus.keywords(self.by, **filters)
        return corpus.links(self.table, self.query, self.by, **filters)

    def notes(self, corpus: Searchable, filters: Filters) -> list[Note]:
        notes = []
        if self.table == "keywords" and self.query:
            notes.append(Note("The query is not used: keywords compare all that the filters choose with the rest."))
        if count := corpus.undated_documents(**filters):
            documents = "1 document" if count == 1 else f"{count:,} documents"
            notes.append(Note(f"The dates leave out {documents} whose date is missing or too vague.", undated=True))
        return notes

    def lines_behind(self, row: dict[str, Any]) -> tuple[str, list[Narrowing]]:
        """A query, and what narrows it to as many lines as the row's `count`."""
        names = [(column, value) for column, value in row.items() if isinstance(value, str)]
        value = names[-1][1]
        if self.table == "distribution":
            return self.query, [Narrowing("in", *name) for name in names]
        if self.table == "collocations":
            return self.query, [Narrowing("near", self.by, value, self.window)]
        if self.table in LINK_TABLES:
            return as_pattern(self.query, LEMMAS.attribute), [Narrowing("with", names[0][1], value)]
        if self.table == "frequencies" and self.query:
            return self.query, [Narrowing("spelt", self.by, value)]
        return exactly(self.by, value), []


def question_for(table: str, query: str, by: str | None, window: tuple[int, int]) -> Question:
    one_of("show", table, ["lines", *TABLES])
    return Question(table, query, by or TABLES[table][0], window)


def rows_of(table: pa.Table) -> Iterable[Sequence[Any]]:
    return (row for batch in table.to_batches(4096) for row in zip(*batch.to_pydict().values(), strict=True))


def written(names: Sequence[str], rows: Iterable[Sequence[Any]], to: str) -> Iterator[bytes]:
    if to == "jsonl":
        lines: Iterable[str] = (
            json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) + "\n" for row in rows
        )
    elif to == "text":
        lines = _for_reading(names, rows)
    else:
        lines = _for_spreadsheets(chain([names], rows), "," if to == "csv" else "\t")
    return map(str.encode, lines)


def _for_reading(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """No terminal can line Tibetan up, so a match is set off by brackets."""
    rows = map(_cited, map(Line._make, rows)) if names == Line._fields else chain([names], rows)
    return ("\t".join(printable(str(cell)) for cell in row) + "\n" for row in rows)


def _cited(line: Line) -> list[str]:
    place, context = f"{line.doc_id[:12]}:{line.sentence}", f"{line.left}⟦{line.match}⟧{line.right}"
    return [place, context, line.source, line.source_id or "", line.page or ""]


def _for_spreadsheets(rows: Iterable[Sequence[Any]], separator: str) -> Iterator[str]:
    """The BOM says that it is UTF-8. An apostrophe keeps a cell from being run as a formula."""
    yield "\ufeff"
    writer = csv.writer(line := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
        yield line.getvalue()
        line.seek(0)
        line.truncate()
