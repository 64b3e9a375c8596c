"""Frequency lists: of all words, of a query's matches, and of those by source or over time."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_app.search.attributes import Values, tokens_in, words
from tsheg_app.search.row_groups import Array, Place, Query, Ranges, RowGroup, scan
from tsheg_app.search.scope import Scope, part_of

_PENDING_ROWS = 2_000_000


def tally(values: Values, **tokens: Array) -> pa.Table:
    """Each `value` that is a word, with its uses among each selection of the tokens."""
    counts = {name: np.bincount(values.codes[which], minlength=len(values.names)) for name, which in tokens.items()}
    return pa.table({"value": values.names, **counts}).filter(values.is_word & np.any(list(counts.values()), axis=0))


def summed(tallies: Iterable[pa.Table], keys: int = 1) -> pa.Table:
    """Rows that agree in their first columns are added up as they come."""

    def merged(tables: list[pa.Table]) -> pa.Table:
        names = tables[0].column_names
        sums = pa.concat_tables(tables).group_by(names[:keys]).aggregate([(name, "sum") for name in names[keys:]])
        return sums.rename_columns(names)

    pending: list[pa.Table] = []
    for table in tallies:
        pending.append(table)
        if sum(map(len, pending[1:])) > max(_PENDING_ROWS, len(pending[0])):
            pending = [merged(pending)]
    return merged(pending)


def best(table: pa.Table, by: str, name: str) -> pa.Table:
    """The greatest first, and with `value` under its own name."""
    return table.sort_by([(by, "descending"), ("value", "ascending")]).rename_columns({"value": name})


def per_million(counts: Any, size: Any) -> Array:
    return np.asarray(np.round(np.asarray(counts) * 1e6 / np.maximum(size, 1), 2))


def words_by_sentence(group: RowGroup) -> Array:
    values = group.derived(words)
    return np.add.reduceat(values.is_word.take(values.codes), group.bounds[:-1], dtype=np.int64) * group.chosen


def spellings(values: Values, found: Ranges) -> pa.StringArray:
    """For each match, its tokens' values with spaces between them."""
    tokens, bounds = tokens_in(found)
    return pc.binary_join(pa.ListArray.from_arrays(bounds, values.names.take(values.codes[tokens])), " ")


def spelt_out(values: Values, found: Ranges) -> pa.Table:
    """The matches, counted by their spellings."""
    if (found.end - found.start == 1).all():
        counts = np.bincount(values.codes[found.start], minlength=len(values.names))
        return pa.table({"value": values.names, "count": counts}).filter(counts > 0)
    counted = pc.value_counts(spellings(values, found))
    return pa.table({"value": counted.field(0), "count": counted.field(1)})


def distribution(places: Iterable[Place], scope: Scope, query: Query, by: str) -> pa.Table:
    """Only the records that have a match are listed, each with its file, since two files may use one id."""

    def by_document(group: RowGroup) -> Iterable[tuple[dict[str, Any], int, float]]:
        counts = np.bincount(group.owners[query.find(group).row], minlength=len(group.documents))
        sizes = np.bincount(group.owners, words_by_sentence(group))
        return zip(group.documents, counts.tolist(), sizes.tolist(), strict=True)

    names = [by, "source"] if by == "record" else [by]
    counts, sizes = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for documents in scan(places, scope, by_document):
        for document, count, size in documents:
            part = tuple(part_of(document, name) for name in names)
            counts[part] += count
            sizes[part] += int(size)
    listed = +counts if by == "record" else counts + sizes
    parts = sorted(listed, key=None if by in ("year", "month") else lambda part: (-counts[part], part))
    found, of = (np.array([each[part] for part in parts], np.int64) for each in (counts, sizes))
    labels = {name: pa.array([part[at] for part in parts], pa.string()) for at, name in enumerate(names)}
    return pa.table(labels | {"count": found, "words": of, "per_million": per_million(found, of)})
