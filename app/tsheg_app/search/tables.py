"""A table by the name that the command and the dashboard know it by, and its rows for a terminal, a spreadsheet or a
program.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from tsheg.errors import SettingsError
from tsheg_app.progress import printable
from tsheg_app.search.corpus import Filters, Searchable
from tsheg_app.search.counting import UNDATED
from tsheg_app.search.queries import as_pattern, escaped


def table_for(
    corpus: Searchable, name: str, query: str, by: str | None, window: tuple[int, int], filters: Filters
) -> pa.Table:
    match name:
        case "frequencies":
            return corpus.frequencies(query, by or "word", **filters)
        case "distribution":
            return corpus.distribution(query, by or "site", **filters)
        case "collocations":
            return corpus.collocations(query, by or "word", *window, **filters)
        case "arguments":
            return corpus.arguments(query, **filters)
        case "keywords":
            return corpus.keywords(by or "word", **filters)
    raise SettingsError(f"there is no table of {name}.")


def uses_of(name: str, row: dict[str, Any], query: str, by: str) -> dict[str, str] | None:
    """The query and the filters whose lines lie behind a row of such a table, where there are such."""
    (column, value), *_ = row.items()
    match name:
        case "distribution" if column in ("year", "month"):
            return {"q": query, "since": value, "until": value} if value != UNDATED else None
        case "distribution":
            return {"q": query, column: value}
        case "arguments":
            verb = as_pattern(query, "lemma").strip()
            has_head = f'{value}="{escaped(row["head"])}"'
            return {"q": f"[({verb[1:-1]}) & {has_head}]"} if re.fullmatch(r"\[[^]]+]", verb) else None
    return {"q": " ".join(f'[{by}="{escaped(each)}"]' for each in value.split(" "))}


Rows = Iterable[Sequence[Any]]

_FORMULA = re.compile(r"\s*[-=+@－＝＋＠]|[\t\r]")


def rows_of(table: pa.Table) -> Rows:
    return (row for batch in table.to_batches(4096) for row in zip(*batch.to_pydict().values(), strict=True))


def written(names: Sequence[str], rows: Rows, to: str) -> Iterator[bytes]:
    if to == "jsonl":
        lines: Iterable[str] = (
            json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) + "\n" for row in rows
        )
    elif to == "text":
        lines = _for_reading(names, rows)
    else:
        lines = _for_spreadsheets(chain([names], rows), "," if to == "csv" else "\t")
    return map(str.encode, lines)


def _for_reading(names: Sequence[str], rows: Rows) -> Iterator[str]:
    """No terminal can line Tibetan up, so a match is set off by brackets."""
    if "match" in names:
        rows = (
            (f"{doc_id[:12]}:{sentence}", f"{left}⟦{match}⟧{right}")
            for left, match, right, doc_id, sentence, *_ in rows
        )
    else:
        rows = chain([names], rows)
    return ("\t".join(printable(str(cell)) for cell in row) + "\n" for row in rows)


def _for_spreadsheets(rows: Rows, separator: str) -> Iterator[str]:
    """The BOM says that it is UTF-8. An apostrophe keeps a cell from being run as a formula."""
    yield "\ufeff"
    writer = csv.writer(line := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
        yield line.getvalue()
        line.seek(0)
        line.truncate()
